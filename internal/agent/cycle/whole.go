package cycle

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// round is what one cycle has read and planned.
type round struct {
	tab      *grid.Tab
	snapshot store.Snapshot
	in       merge.Input
	plan     merge.Plan
	halt     store.Halt
	index    *rowIndex
	blocked  push.Blocked
}

// runWhole compares all of both sides.
func (s *session) runWhole(ctx context.Context, tab *grid.Tab) (Outcome, error) {
	r := &round{tab: tab}
	steps := []func(context.Context, *round) (Ending, error){
		s.bindTab, s.recallNotes, s.repairTab, s.readStore, s.tendColumns, s.planAll,
	}
	for _, step := range steps {
		if ending, err := step(ctx, r); ending != goOn || err != nil {
			return Outcome{Ending: ending}, err
		}
	}
	outcome, err := s.apply(ctx, r)
	if err != nil {
		return outcome, err
	}
	return outcome, s.guideEditors(ctx, r.tab, outcome)
}

// bindTab finds the layout, and makes the changes of structure that have to come before any merge.
func (s *session) bindTab(ctx context.Context, r *round) (Ending, error) {
	plan, err := s.bindAndTell(ctx, r.tab)
	if err != nil {
		return Failed, err
	}
	changed, err := s.structure.apply(ctx, plan)
	// The reading that a table was made from serves to fill it, which saves reading a large tab again.
	if err == nil && createsTable(plan) {
		if err := s.describe(ctx); err != nil {
			return Failed, err
		}
		if s.memory.Schema.Columns == nil {
			return Failed, store.ErrChanged // it is gone already
		}
		return s.bindTab(ctx, r)
	}
	r.tab = plan.Tab
	switch {
	case err != nil:
		return Failed, err
	case changed:
		s.tabIsMissing = false
		s.layout = nil
		return Restructured, nil
	case s.layout == nil:
		return Done, nil
	}
	return goOn, nil
}

func createsTable(plan binding.Plan) bool {
	return slices.ContainsFunc(plan.Changes, func(change binding.Change) bool {
		_, creates := change.(binding.CreateTable)
		return creates
	})
}

func (s *session) bindAndTell(ctx context.Context, tab *grid.Tab) (binding.Plan, error) {
	header := s.memory.State.Header
	plan, err := s.bind(ctx, s.bindingInput(tab))
	for _, note := range plan.Notes {
		s.log.Once(note.Level, note.Topic, note.Message)
	}
	if plan.Rebinding == nil {
		return plan, err
	}
	s.writer.ForgetFormats()
	if header != nil && !slices.Equal(header, s.memory.State.Header) {
		s.editor.Unpin(*s.memory.State.Tab)
	}
	return plan, err
}

// repairTab parses the rows, and takes out of them whatever our own writes have left by mistake.
func (s *session) repairTab(ctx context.Context, r *round) (Ending, error) {
	if err := s.parse(ctx, r.tab); err != nil {
		return Failed, err
	}
	s.warnOfTakenStatus(r.tab)
	switch result, err := s.writer.Repair(ctx, r.tab, s.layout, s.lasted); {
	case err != nil:
		return Failed, err
	case result == push.Repaired:
		return Repaired, nil
	case result == push.RepairMissed:
		return Missed, nil
	case result == push.RowIsMissing:
		return Waiting, nil
	}
	if !s.memory.State.Numbered || s.layout.Wiped {
		return goOn, nil
	}
	if blank := s.layout.NumberedBlankRows(r.tab); blank != nil {
		return FollowUp, s.writer.ClearKeys(ctx, r.tab, s.layout, blank)
	}
	s.memory.State.Numbered = false
	return goOn, s.memory.Save(ctx)
}

// warnOfTakenStatus names the first cell in which a person's text keeps a status from being shown.
func (s *session) warnOfTakenStatus(tab *grid.Tab) {
	i := slices.IndexFunc(tab.Parsed, func(row merge.SheetRow) bool { return row.StatusTaken })
	if i < 0 {
		s.log.End("taken status")
		return
	}
	cell := fmt.Sprintf("%s!%s%d", tab.Title, sheetcell.ColumnLetters(s.layout.StatusAt), tab.Parsed[i].Number+1)
	s.log.Once(slog.LevelWarn, "taken status", cell+" holds text that the sync did not write, so that row shows no status; "+
		"clear the cell, or rename the column to keep it as your own")
}

func (s *session) readStore(ctx context.Context, r *round) (_ Ending, err error) {
	view := s.view()
	view.Base = s.memory.Base
	if r.snapshot, err = s.table.Read(ctx, view); err != nil {
		return Failed, err
	}
	if err := s.checkSerial(ctx, r.snapshot.Serial); err != nil {
		return Failed, err
	}
	r.in = s.input(r.tab, r.snapshot)
	return goOn, nil
}

// tendColumns does the first job that the columns need ahead of a merge.
func (s *session) tendColumns(ctx context.Context, r *round) (Ending, error) {
	if leaving := s.memory.State.Leaving(); leaving != nil && !s.layout.Wiped {
		if slices.ContainsFunc(leaving, func(column int) bool { return r.tab.HoldsClearable(s.layout.Columns[column].At) }) {
			return FollowUp, s.writer.ClearColumns(ctx, r.tab, s.layout, leaving, r.in.Store)
		}
		s.layout = nil // the next one lets go of them
		return FollowUp, nil
	}
	isCleared := func(c binding.Bound) bool { return c.Leaving && !r.tab.HoldsEntries(c.At) }
	if !s.layout.Wiped && slices.ContainsFunc(s.memory.State.Former, isCleared) {
		s.layout = nil // the next one sees that a person has cleared its protected cells
		return FollowUp, nil
	}
	columns := s.bindingInput(r.tab)
	if renames := s.writer.Unprotected(r.tab, columns.Renames()); len(renames) > 0 {
		return Restructured, s.structure.renameHeaders(ctx, r.tab, renames)
	}
	if dropped, err := s.puller.DropStaleCells(ctx, r.in); dropped || err != nil {
		return FollowUp, err
	}
	// Cells that an accident has moved say nothing about a column's type.
	if r.snapshot.Halt.Plan == "" {
		if widened, err := s.structure.widen(ctx, r.tab, columns.Widenings()); widened || err != nil {
			return Restructured, err
		}
	}
	if s.layout.IsComplete() {
		s.unsaved.attempts.succeeded()
	}
	return goOn, nil
}

// planAll plans the merge, and deals with an accident or the verdict on one.
func (s *session) planAll(ctx context.Context, r *round) (_ Ending, err error) {
	saved := r.snapshot.Halt
	r.in.FirstFill = s.memory.First && s.memory.Schema.Created && r.in.Store.Len() == 0 && len(r.in.Sheet) > 0
	if r.plan, err = s.planWhole(ctx, &r.in, saved); err != nil {
		return Failed, err
	}
	s.options.Board.Update(func(shown *status.SyncStatus) { shown.Compared = time.Now() })
	if judged := judgedFindings(r.plan.Accident, saved, s.memory.State.Findings); len(judged) > 0 {
		s.unsaved.timeline.Finish(r.in, r.plan.Edited)
		return FollowUp, s.takeVerdict(ctx, &r.in, judged, saved)
	}
	if r.halt, err = s.noteHalt(ctx, &r.in, r.plan.Accident, saved); err != nil {
		return Failed, err
	}
	if r.in.FirstFill {
		s.puller.FirstFill = true
	}
	r.index = newIndex(r.tab, slices.ContainsFunc(r.snapshot.Rows, s.layout.Keyless))
	return goOn, s.puller.PruneHistory(ctx, s.pair.KeepHistory)
}
