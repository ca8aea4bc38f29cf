package cycle

import (
	"context"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/guide"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
)

// guideEditors ends a whole cycle. The guides wait until the rows are done with, and for the verdict on a halt.
func (s *session) guideEditors(ctx context.Context, tab *grid.Tab, outcome Outcome) error {
	if outcome.Ending != Done || outcome.Halt.Plan != "" || s.layout == nil {
		return nil
	}
	return s.writer.Guide(ctx, tab, s.layout, s.options.Running)
}

// showGuides says what guideEditors would do.
func (d *dryRun) showGuides(ctx context.Context, tab *grid.Tab, addsStatus bool) (err error) {
	if d.layout.Wiped {
		return nil
	}
	layout := d.layout
	if addsStatus {
		layout = layout.WithStatus(len(layout.Header), grid.StatusHeader)
	}
	in := push.GuideInput(&d.memory.State, tab.Info, tab, layout)
	if in.Wanted.Equal(in.Placed) {
		return nil
	}
	if in.Found, err = d.reader.Client.ReadGuides(ctx, tab.Info.ID); err != nil {
		return err
	}
	plan, err := guide.NewPlan(ctx, d.reader.Client, in)
	d.wouldEach(plan.Phrases)
	return err
}

func (d *dryRun) wouldEach(phrases []string) {
	for _, phrase := range phrases {
		d.would("%s", phrase)
	}
}
