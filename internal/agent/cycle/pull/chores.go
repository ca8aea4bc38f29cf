package pull

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// FinishReturns completes the rows that Ctrl+Z has brought back, and reports whether any has a new status.
func (p *Puller) FinishReturns(ctx context.Context) (noted bool, err error) {
	table, cascades := p.Table.(store.Cascading)
	if !cascades {
		return false, nil
	}
	left, err := table.FinishReturns(ctx)
	if err != nil || len(left) == 0 {
		return false, err
	}
	update := p.Memory.Begin()
	for key, related := range left {
		tables := strings.Join(related.Tables(), " and ")
		known := p.Memory.Base.Known(key)
		known.Note = "Back without related rows of " + tables + ", which the database no longer takes. They stay in the archive."
		known.Shown = false
		update.SetBase(key, known)
		p.Log.Warn(known.Note, "key", key)
	}
	return true, update.Save(ctx)
}

// PruneHistory deletes what is too old to be undone, about once an hour. A zero age keeps all.
func (p *Puller) PruneHistory(ctx context.Context, age time.Duration) error {
	if age == 0 || time.Since(p.pruned) < min(time.Hour, age) {
		return nil
	}
	p.pruned = time.Now()
	return p.Table.ForgetHistory(ctx, age)
}

// Watch adds or removes our triggers, and returns how the store learns of its changes.
// It comes after the pulls, so that a first sync's rows fire no trigger.
func (p *Puller) Watch(ctx context.Context, triggers bool) (store.Watching, error) {
	watching, err := p.Table.Watch(ctx, p.Memory.State.Key, triggers)
	if err != nil {
		return watching, err
	}
	done := "Removed sheetsync's triggers, since `triggers` is not set"
	failure := "Could not remove sheetsync's triggers, and will try again while the sync goes on: "
	if triggers {
		done = "Added the triggers that log the table's changes"
		failure = "Could not add the triggers, and will try again while the sync goes on without them: "
	}
	if watching.Altered {
		p.Log.Info(done)
	}
	if watching.Obstacle == "" {
		p.Log.End("triggers")
	} else {
		p.Log.Once(slog.LevelWarn, "triggers", failure+watching.Obstacle)
	}
	if watching.Backlog {
		p.Timeline.WakeAt(time.Now(), true)
	}
	return watching, nil
}

// DropStaleCells has the store win the columns that are synced again, whose cells nothing has kept up to date.
// The base takes those cells, so that the store's values are news. It reports whether there were any such columns.
func (p *Puller) DropStaleCells(ctx context.Context, in merge.Input) (some bool, err error) {
	update := p.Memory.Begin()
	for column := range p.Memory.State.Columns {
		bound := &p.Memory.State.Columns[column]
		if !bound.Stale {
			continue
		}
		bound.Stale = false
		some = true
		for _, row := range in.Sheet {
			known := p.Memory.Base.Known(row.Key)
			if known.Values == nil || row.Mark(column) != merge.Typed {
				continue
			}
			value := row.Values[column]
			known.Values = slices.Clone(known.Values)
			known.Values[column] = value
			known.Labels = known.Labels.With(column, row.Labels.At(column))
			update.SetBase(row.Key, known)
			if stored := in.Store.At(row.Key); value != "" && stored != nil && value != stored[column] {
				update.Conflicts = append(update.Conflicts, merge.Conflict{
					Key:    row.Key,
					Column: bound.Name,
					Winner: merge.Store,
					Kept:   stored[column],
					Lost:   value,
					Reason: "the column was not synced for a time",
				})
			}
		}
	}
	if !some {
		return false, nil
	}
	if err := update.Save(ctx); err != nil {
		return true, err
	}
	p.Board.Record(nil, update.Conflicts, status.Counts{})
	p.Log.Changes("", status.Tally{Conflicts: len(update.Conflicts)})
	return true, nil
}
