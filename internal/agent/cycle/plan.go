package cycle

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/keyed"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// mergeInput describes both sides to package merge. hints are those about edits that the reading may have seen.
func (p *planner) mergeInput(tab *grid.Tab, snapshot store.Snapshot, hints []status.Hint) merge.Input {
	layout := p.layout
	m := p.memory
	seen := p.unsaved.timeline
	seen.NoteChanges(snapshot.Changes)
	p.dateEdits(tab, hints)
	in := merge.Input{
		Columns:            tab.Columns,
		Key:                layout.Key,
		Assigned:           layout.Assigned(),
		Base:               m.Base,
		Sheet:              tab.Parsed,
		Store:              keyed.New[merge.Row](len(snapshot.Rows)),
		Order:              make([]string, 0, len(snapshot.Rows)),
		MaxDeletes:         p.pair.MaxDeletes,
		Wiped:              layout.Wiped,
		First:              m.First,
		StoreWinsFirstSync: p.storeWins(),
		Table:              p.subject.Traits.Table,
		StoreName:          p.subject.Traits.Store,
		Rewound:            m.Serial.Rewound(),
		Halted:             m.State.Findings,
		Forbidden:          p.forbidden(),
		Effects:            p.effects.ByKey,
		Undone:             m.Undone,
		Reverted:           m.Reverted,
		Purged:             m.State.Purged,
	}
	if p.pair.Report {
		p.describeReport(&in, tab)
	}
	in.Lasted = func(w merge.Wait) bool {
		if w.For == merge.Draft {
			return seen.Lasted(w, p.pair.DraftGrace)
		}
		return p.lasted(w)
	}
	in.SheetIsLater = func(key string, column int) bool { return seen.SheetIsLater(key, layout.Columns[column].Name) }
	in.Refusal = func(row *merge.SheetRow) string { return p.unsaved.refusals.Reason(row, seen.Reading()) }
	for i, row := range snapshot.Rows {
		if layout.Keyless(row) {
			continue
		}
		// Most rows are as their base has them, and need not be in memory twice.
		key := row.Key(layout.Key)
		if base := m.Base.Values(key); slices.Equal(base, row) {
			snapshot.Rows[i] = base
			key = base.Key(layout.Key)
		}
		in.Store.Set(key, snapshot.Rows[i])
		in.Order = append(in.Order, key)
	}
	seen.NoteRows(in, snapshot.Changes)
	return in
}

// forbidden says why, for each thing that the sheet may not do to the table.
func (p *planner) forbidden() map[merge.Op]string {
	if p.pair.Report {
		return reportForbids()
	}
	reasons := map[merge.Op]string{
		merge.Insert: "this tab may not add rows",
		merge.Update: "this tab may not change cells",
		merge.Delete: "this tab may not delete rows",
	}
	switch {
	case p.pair.Allow != nil || p.layout.IsReadOnly():
		maps.DeleteFunc(reasons, func(op merge.Op, _ string) bool { return slices.Contains(p.pair.Allow, op) })
		return reasons
	case p.memory.Schema.NoDeletes != "":
		return map[merge.Op]string{merge.Delete: p.memory.Schema.NoDeletes}
	case p.effects.Blind:
		return map[merge.Op]string{
			merge.Delete: "the sync cannot see the whole " + p.subject.Traits.Store + ", so it cannot know what else would go; " +
				"to delete all the same, name delete under allow in its config",
		}
	}
	return nil
}

// planWhole plans a second time if the first plan raises questions that the store has answers to.
func (p *planner) planWhole(ctx context.Context, in *merge.Input, halt store.Halt) (merge.Plan, error) {
	if err := p.reader.Lookups.Learn(ctx, *in); err != nil {
		return merge.Plan{}, err
	}
	in.Previous = p.memory.RowOrder
	if halt.Verdict == merge.Approve {
		// They may have grown since they were shown.
		p.effects.ByKey = nil
		in.Effects = nil
	}
	if err := p.learnOutside(ctx, in); err != nil {
		return merge.Plan{}, err
	}
	plan := merge.New(*in)
	reaches, err := p.effects.Learn(ctx, p.table, p.layout.View(), *in, plan.Gone)
	if err != nil {
		return plan, err
	}
	undone, err := p.learnUndone(ctx, plan.Accident)
	if err != nil || (!reaches && !undone) {
		return plan, err
	}
	in.Effects = p.effects.ByKey
	in.Forbidden = p.forbidden()
	in.Undone = p.memory.Undone
	in.Reverted = p.memory.Reverted
	return merge.New(*in), nil
}

// learnUndone looks in the history if the table seems to have been emptied or restored, and reports whether an undo may have done that.
func (p *planner) learnUndone(ctx context.Context, accident *merge.Accident) (news bool, err error) {
	inStore := accident.Has(merge.TableEmptied) || accident.Has(merge.TableRewound)
	if !inStore || (accident.ID == p.undoneFor && time.Since(p.undoneAt) < time.Minute) {
		return false, nil
	}
	keys := map[string]bool{}
	reverted := map[string]bool{}
	err = p.pair.Database.History(ctx, p.subject.Name, history.Span{}, func(e history.Entry) error {
		if !e.Undone && !e.Undoing {
			delete(keys, e.Key)
			return nil
		}
		reverted[e.Key] = true
		if e.Action == history.Insert || e.Key != e.OldKey {
			keys[e.Key] = true
		}
		return nil
	})
	p.memory.Undone = keys
	p.memory.Reverted = reverted
	p.undoneAt = time.Now()
	p.undoneFor = accident.ID
	return len(reverted) > 0, err
}
