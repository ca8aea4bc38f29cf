package cycle

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// notInReport is why a row that people have added to a report is held.
const notInReport = "this tab is a report, which has no such row; move it to another tab, or delete it"

// reportForbids is all that a sheet could do to its store.
func reportForbids() map[merge.Op]string {
	const report = "this tab is a report"
	return map[merge.Op]string{merge.Insert: notInReport, merge.Update: report, merge.Delete: report}
}

// describeReport adds what the merge of a report needs.
func (p *planner) describeReport(in *merge.Input, tab *grid.Tab) {
	own := p.layout.Positions()
	in.Report = true
	in.Top = p.layout.HeaderRow + 1
	in.IsVacant = func(number int) bool {
		footer := tab.FooterTop()
		isInside := number < len(tab.Rows) && (footer == 0 || number < footer)
		return isInside && !tab.IsTotal(number) && sheetcell.Blank(tab.Row(number), own)
	}
}

// recallNotes gives a report that starts without its records the notes on the rows that had left it.
func (s *session) recallNotes(ctx context.Context, _ *round) (Ending, error) {
	if !s.pair.Report || !s.memory.First {
		return goOn, nil
	}
	return goOn, s.writer.RecallNotes(ctx)
}

// changeZone has a report matched afresh, since its cells would read differently under the config's time zone. It goes on as findTab.
func (p *planner) changeZone(ctx context.Context) (*gsheets.Tab, error) {
	update := p.memory.Begin()
	update.ForgetBase()
	p.memory.State.Zone = p.pair.zone().String()
	if err := update.Save(ctx); err != nil {
		return nil, err
	}
	return p.findTab(ctx)
}

// reportStream marks the hidden tabs of a report. It is the same without the saved state, so that a run which has lost that
// takes over from the last one, and tidies up after it.
func (p *Pair) reportStream() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte("report\x00"+sheetcell.Fold(p.Tab))))
}

// earlierRuns takes the runs that have a lease tab for a report now, and returns those that the sync may take over from. They are its
// own, and those that it met at its start. One that came later has another state file, and the two must not keep ousting each other.
func (u *unsaved) earlierRuns(present []string) map[string]bool {
	if u.succeeds == nil {
		u.succeeds = map[string]bool{}
		for _, run := range present {
			u.succeeds[run] = true
		}
	}
	return u.succeeds
}
