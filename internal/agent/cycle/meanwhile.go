package cycle

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/pull"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets/lease"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// sidePulls takes people's edits to the store while a batch goes unanswered, which can last three minutes.
//
// It works only from readings that the batch had not changed, and leaves alone the rows that the cycle still means to write.
// If the batch then hits other rows, its receipt has them as they were pulled, and they are put back as ever.
type sidePulls struct {
	planner *planner
	puller  *pull.Puller
	// waiting is the plan of the cycle that sent the batch.
	waiting merge.Plan
	input   func(*grid.Tab, store.Snapshot) merge.Input

	// ran is set once the store has been read. The cycle's index is then out of date.
	ran bool
	err error
}

// read returns nil if the tab cannot be read, or needs more than a merge. The next cycle meets the same cause.
func (s *sidePulls) read(ctx context.Context) *grid.Tab {
	p := s.planner
	info := p.editor.Book.Tab(*p.memory.State.Tab)
	if s.err != nil || info == nil || p.memory.State.NeedsRepair() {
		return nil
	}
	p.unsaved.timeline.BeginReading()
	tab, err := p.reader.Whole(ctx, info, false)
	if err != nil || !p.layout.FindsHeaderIn(tab) || p.reader.Parse(ctx, tab, p.layout, p.memory) != nil {
		return nil
	}
	if p.bindingInput(tab).Widenings() != nil {
		return nil
	}
	return tab
}

func (s *sidePulls) pull(ctx context.Context, tab *grid.Tab) error {
	p := s.planner
	s.ran = true
	snapshot, err := p.table.Read(ctx, p.view())
	if err != nil || snapshot.Serial < p.memory.Serial.InStore {
		return err
	}
	// The base has the rows that the batch adds, which would pass for deleted.
	if batch := p.memory.State.Pending; batch != nil {
		for i, key := range batch.Appended {
			tab.Parsed = append(tab.Parsed, merge.SheetRow{Number: len(tab.Rows) + i, Key: key, Values: p.memory.Base.Values(key)})
		}
	}
	in := s.input(tab, snapshot)
	plan, err := p.planWhole(ctx, &in, store.Halt{})
	if err != nil {
		return err
	}
	busy := s.waiting.WrittenKeys()
	plan.Pulls = slices.DeleteFunc(plan.Pulls, func(each merge.Pull) bool { return busy[each.Key] || busy[pull.RowKey(each)] })
	if plan.HasPulls() {
		pulled, err := s.puller.Pull(ctx, p.layout, in, plan)
		p.effects.Forget(pulled.Moved)
		if err != nil {
			return err
		}
		plan = merge.New(in)
	}
	p.unsaved.timeline.Finish(in, plan.Edited)
	return nil
}

// meanwhile returns the work for the lease. The store gets the cycle's context, since the batch's answer must not cut a commit short.
func (s *sidePulls) meanwhile(cycle context.Context) lease.Meanwhile {
	return func(unanswered context.Context) func() {
		tab := s.read(unanswered)
		if tab == nil {
			return nil
		}
		return func() { s.err = s.pull(cycle, tab) }
	}
}
