package solidstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// maxIdleRounds is how many rounds in a row may be overtaken by others' writes. Halving a refused patch takes some too.
const maxIdleRounds = 30

// undoing is the state of a store that takes changes back. Such a store commits as the agent does, but with a journal of its own, and it
// leaves the base alone. To a running agent it is just one more application.
type undoing struct {
	// traces and marks are those of the commit in hand, by the index of its write.
	traces map[int]*mapping.Trace
	marks  []mark
	// done has the steps that were taken, by the ID of their entry.
	done map[int64]history.Step
}

// mark says that a write takes an entry back, but for some columns.
type mark struct {
	ID   int64    `json:"id"`
	Kept []string `json:"kept,omitempty"`
}

// Undo implements store.Database. A commit has one write for a row, so a row's entries are taken back in as many rounds.
func (d *Database) Undo(ctx context.Context, table string, _ []string, span history.Span, apply bool) (steps []history.Step, err error) {
	s, err := d.newStore(table, nil)
	if err != nil {
		return nil, err
	}
	s.undo = &undoing{done: map[int64]history.Step{}}
	s.refusedWrites = &refusedWrites{}
	s.journalName, s.progressName = undoJournalName, undoProgressName
	if _, err := s.Describe(ctx); err != nil {
		return nil, err
	}
	finishEarlier := s.imagineRecovery
	if apply {
		unlock, err := d.File.LockForUndo()
		if errors.Is(err, statefile.ErrLocked) {
			return nil, fmt.Errorf("another undo is running with the state file %s; wait for it to end", d.settings.StatePath)
		} else if err != nil {
			return nil, err
		}
		defer unlock() //nolint:errcheck // the end of the process frees it too
		finishEarlier = s.recover
	}
	if err := finishEarlier(ctx); err != nil {
		return nil, err
	}
	entries, traces, err := d.readHistory(span, 0)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e history.Entry) bool { return e.Undone })
	skipped, err := s.takeBack(ctx, entries, traces, apply)
	if err != nil {
		return nil, fmt.Errorf("%w; run the undo again to finish it", err)
	}
	maps.Copy(skipped, s.undo.done)
	return slices.SortedFunc(maps.Values(skipped), func(a, b history.Step) int { return cmp.Compare(b.ID, a.ID) }), nil
}

// takeBack goes on until no step is left to take, and returns those that it skips.
func (s *openTable) takeBack(
	ctx context.Context,
	entries []history.Entry,
	traces map[int64]*mapping.Trace,
	apply bool,
) (map[int64]history.Step, error) {
	refused := map[int64]history.Step{}
	for idle := 0; idle < maxIdleRounds; idle++ {
		if apply {
			if err := s.refresh(ctx); err != nil {
				return nil, err
			}
		}
		next, skipped := s.nextSteps(entries, refused)
		if next == nil {
			return skipped, nil
		}
		decided := len(s.undo.done) + len(refused)
		outcomes, err := s.takeSteps(ctx, next, traces, apply)
		if err != nil && !errors.Is(err, store.ErrChanged) {
			return nil, err
		}
		for i, outcome := range outcomes {
			if outcome.Refused != "" {
				refused[next[i].ID] = history.Step{Entry: next[i].Entry, Skipped: outcome.Refused}
			}
		}
		if len(s.undo.done)+len(refused) > decided {
			idle = 0
		}
	}
	return nil, errors.New("the pod kept changing")
}

// nextSteps plans what is left against the table as it is. It returns the newest step of each row, and the steps that are skipped.
func (s *openTable) nextSteps(
	entries []history.Entry,
	refused map[int64]history.Step,
) (next []history.Step, skipped map[int64]history.Step) {
	var left []history.Entry
	for _, e := range entries {
		step, done := s.undo.done[e.ID]
		switch {
		case refused[e.ID].Skipped != "":
		case !done:
			left = append(left, e)
		case len(step.Kept) > 0:
			// The cells that it left alone must still stop the older entries.
			e.Key = e.OldKey
			e.Old = maps.Clone(e.Old)
			maps.DeleteFunc(e.Old, func(column string, _ *string) bool { return !slices.Contains(step.Kept, column) })
			left = append(left, e)
		}
	}
	rows := map[string]history.Values{}
	for _, key := range history.Keys(left) {
		rows[key] = valuesOf(s.table, key)
	}
	skipped = maps.Clone(refused)
	busy := map[string]bool{}
	for _, step := range history.Plan(left, rows) {
		if _, done := s.undo.done[step.ID]; done || step.Skipped != "" {
			skipped[step.ID] = step
			continue
		}
		if !busy[step.Key] && !busy[step.OldKey] {
			next = append(next, step)
		}
		busy[step.Key], busy[step.OldKey] = true, true
	}
	return next, skipped
}

// takeSteps commits steps of different rows. Without apply, only the store's own table changes.
func (s *openTable) takeSteps(
	ctx context.Context,
	steps []history.Step,
	traces map[int64]*mapping.Trace,
	apply bool,
) (outcomes []merge.Outcome, err error) {
	view := store.View{Key: s.mapping.Key}
	var all []int
	for i, c := range s.mapping.Columns {
		view.Columns = append(view.Columns, c.Name)
		all = append(all, i)
	}
	writes := make([]merge.Write, len(steps))
	s.undo.traces, s.undo.marks = map[int]*mapping.Trace{}, make([]mark, len(steps))
	for i, step := range steps {
		writes[i] = reverse(step, view, s.table.Row(step.Key, all))
		s.undo.traces[i], s.undo.marks[i] = traces[step.ID], mark{step.ID, step.Kept}
	}
	if apply {
		err = s.Commit(ctx, view, writes, func(got []merge.Outcome) store.Ledger {
			outcomes = got
			return store.Ledger{}
		})
		return outcomes, err
	}
	plan, err := s.table.Plan(ctx, mapping.Request{Columns: all, Writes: writes, Reversing: s.undo.traces, Check: s.check})
	if err != nil {
		return nil, err
	}
	s.adopt(plan.After, nil)
	for i, e := range plan.Edits {
		if e.Changes != nil {
			s.undo.done[steps[i].ID] = steps[i]
		}
	}
	return plan.Outcomes, nil
}

// reverse returns the write that takes a step, given its row as it is now.
func reverse(step history.Step, view store.View, now merge.Row) merge.Write {
	if step.Action == history.Insert {
		return merge.Write{Op: merge.Delete, Old: now}
	}
	w := merge.Write{Op: merge.Update, Old: now, New: slices.Clone(now)}
	values := step.PutBack
	if step.Action == history.Delete {
		w, values = merge.Write{Op: merge.Insert, New: make(merge.Row, len(view.Columns))}, step.Old
	}
	for i, name := range view.Columns {
		if value, written := values[name]; written {
			w.New[i] = *cmp.Or(value, new(""))
			w.Columns = append(w.Columns, i)
		}
	}
	return w
}

// noteDone enters the step that a mark stands for, and returns its entry unless that has expired.
func (u *undoing) noteDone(tx statefile.Tx, m mark) (c change, found bool, err error) {
	if found, err = tx.Entry(statefile.History, m.ID, &c); !found || err != nil {
		return c, false, err
	}
	step := history.Step{Entry: c.entry(m.ID), Kept: m.Kept}
	if c.Action == history.Update {
		step.PutBack = maps.Clone(c.Old)
		maps.DeleteFunc(step.PutBack, func(column string, _ *string) bool { return slices.Contains(m.Kept, column) })
	}
	u.done[m.ID] = step
	return c, true, nil
}

// entriesBeingUndone returns the IDs of those that an undo's journal is about.
func entriesBeingUndone(tx statefile.Tx) (map[int64]bool, error) {
	var j journal
	err := tx.Get(undoJournalName, &j)
	ids := map[int64]bool{}
	for _, m := range j.Entries.Marks {
		ids[m.ID] = true
	}
	return ids, err
}

// saveMarks marks the entries that a commit has taken back, and ends its journal.
func (s *openTable) saveMarks(e entries) error {
	return s.File.Update(func(tx statefile.Tx) error {
		for _, m := range e.Marks {
			c, found, err := s.undo.noteDone(tx, m)
			if found {
				c.Undone = true
				err = tx.Replace(statefile.History, m.ID, c)
			}
			if err != nil {
				return err
			}
		}
		return errors.Join(unarchive(tx, slices.Collect(maps.Keys(e.Back))), s.endJournal(tx))
	})
}

// imagineRecovery gives a preview the table that there will be once an undo that was cut off is finished.
func (s *openTable) imagineRecovery(ctx context.Context) error {
	var j *journal
	err := s.File.View(func(tx statefile.Tx) (err error) {
		j, err = s.readJournal(tx)
		return err
	})
	if err != nil || j == nil || !s.hasResourcesOf(j) {
		return err
	}
	for resource, document := range s.documents {
		if j.writesTo(resource) > 0 {
			j.review(resource, document, s.survey(j, document))
			j.Sent = false
		}
	}
	table, err := s.tableWith(ctx, j.Writes)
	if err != nil {
		return err
	}
	s.adopt(table, nil)
	return s.File.View(func(tx statefile.Tx) error {
		for _, m := range j.Entries.Marks {
			if _, _, err := s.undo.noteDone(tx, m); err != nil {
				return err
			}
		}
		return nil
	})
}
