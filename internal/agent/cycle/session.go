package cycle

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/pull"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// session carries out what its planner finds, for as long as it holds the table's lock.
type session struct {
	*planner

	options   Options
	writer    *push.Writer
	puller    *pull.Puller
	structure *restructurer

	// index is nil unless the next cycle can be partial.
	index *rowIndex
	// watching is how the store learns of its changes.
	watching store.Watching
	// news has the rows that the store has named once as changed, and that no cycle has read in the tab since.
	news storeNews
	// alone is set once no other state file is known to have the tab.
	alone bool
}

func newSession(p *planner, options Options, fence push.Fence) *session {
	writer := &push.Writer{Editor: p.editor, Fence: fence, Subject: p.subject, Memory: p.memory, Board: options.Board, Log: p.log}
	writer.Receipts = p.editor.ReadReceipt
	if options.Customize != nil {
		options.Customize(writer)
	}
	p.editor.Lease.Entitled = writer.Fence.Confirm
	structure := &restructurer{
		pair:     p.pair,
		table:    p.table,
		memory:   p.memory,
		reader:   p.reader,
		writer:   writer,
		log:      p.log,
		attempts: &p.unsaved.attempts,
	}
	return &session{planner: p, options: options, writer: writer, puller: p.newPuller(options.Board), structure: structure}
}

// run reads both sides once, and does all that can be done about them. expectWrites is as for push.Writer.Recover.
func (s *session) run(ctx context.Context, request Request, expectWrites bool) (Outcome, error) {
	// A slow store would make this sync miss the read that its spreadsheet's others share, so that comes first where it can.
	readsFirst := request.Whole && s.layout != nil && s.memory.State.Pending == nil
	if !readsFirst {
		if err := s.describe(ctx); err != nil {
			return Outcome{}, err
		}
	}
	partial := !request.Whole && s.indexed() && s.layout != nil
	// Positions are trusted again only after a cycle that has gone as planned.
	index := s.index
	s.index = nil
	switch {
	case partial:
		return s.runPartial(ctx, index, request)
	case request.StoreOnly:
		return Outcome{Ending: Surprised, Empty: true}, nil
	}
	s.news = storeNews{}
	s.unsaved.timeline.BeginWhole()
	if err := s.occupy(ctx); err != nil {
		return Outcome{}, err
	}
	if err := s.writer.Recover(ctx, expectWrites); err != nil {
		return Outcome{}, err
	}
	began := time.Now()
	tab, err := s.readTab(ctx, request.Detailed)
	if err == nil && readsFirst {
		err = s.describe(ctx)
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := s.runWhole(ctx, tab)
	if err != nil || outcome.Ending != Done {
		return outcome, err
	}
	return outcome, s.memory.SettleRenames(ctx, began)
}

func (s *session) indexed() bool { return s.index != nil && !s.writer.Unsure() }

// occupy keeps two state files from syncing one tab. One that sees the other's lease tab, before or after it adds its own, backs off.
func (s *session) occupy(ctx context.Context) error {
	if !s.subject.Traits.Local || s.alone {
		return nil
	}
	if s.options.Running {
		if err := s.writer.Occupy(ctx); err != nil {
			return err
		}
	}
	if err := s.checkUnoccupied(); err != nil {
		return errors.Join(err, s.writer.EndLease(ctx))
	}
	s.alone = true
	return nil
}

// checkSerial ends a session whose store has been restored from a backup, since the base in memory is no longer the saved one.
func (s *session) checkSerial(ctx context.Context, inStore int64) error {
	if inStore < s.memory.Serial.InStore {
		restored := fmt.Errorf("%w: it was restored from a backup", store.ErrChanged)
		return &memory.StaleError{Cause: errors.Join(restored, s.writer.Mark(ctx))}
	}
	s.noteSerial(inStore)
	return nil
}

// input is mergeInput with all the hints so far.
func (s *session) input(tab *grid.Tab, snapshot store.Snapshot) merge.Input {
	hints := s.unsaved.hints
	s.unsaved.hints = nil
	// An edit that the reading has seen may have been hinted at only since.
	if s.options.LateHints != nil {
		hints = append(hints, s.options.LateHints()...)
	}
	in := s.mergeInput(tab, snapshot, hints)
	lasted := in.Lasted
	// A row is given its key only once it has been still, so it need not wait again.
	in.Lasted = func(w merge.Wait) bool { return (w.For == merge.Draft && s.writer.HasMinted(w.ID)) || lasted(w) }
	return in
}

func (s *session) sighting() *status.Sighting {
	seen := &status.Sighting{TabID: gsheets.NoTab, SpreadsheetTitle: s.editor.Book.Title, Rows: s.memory.Base.Len()}
	if tab := s.memory.State.Tab; tab != nil {
		seen.TabID = *tab
	}
	if s.layout != nil && !s.layout.Wiped {
		seen.Layout = HintLayout(&s.memory.State.Saved)
	}
	return seen
}

// tidy comes before the table is closed.
func (s *session) tidy(ctx context.Context) (err error) {
	if !s.writer.Unsure() {
		err = errors.Join(s.memory.SaveRowOrder(ctx), s.writer.Mark(ctx))
	}
	return errors.Join(err, s.writer.EndLease(ctx))
}
