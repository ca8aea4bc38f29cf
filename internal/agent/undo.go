package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/history"
)

// History visits what the sheet has changed in each table, or in the one named, oldest first.
// A limit above 0 takes only the newest of each.
func (a *Agent) History(
	ctx context.Context,
	table string,
	span history.Span,
	limit int,
	visit func(table string, e history.Entry) error,
) error {
	span.Newest = limit
	tables, err := a.synced(ctx, table)
	for i := 0; err == nil && i < len(tables); i++ {
		t := tables[i]
		err = t.history(ctx, span, func(e history.Entry) error { return visit(t.Table, e) })
	}
	return err
}

func (t synced) history(ctx context.Context, span history.Span, visit func(history.Entry) error) error {
	return t.entry.Database.History(ctx, t.Table, span, func(e history.Entry) error {
		// A whole row has the columns that the tab does not show, too.
		if e.Action != history.Update {
			e.Old = withoutSecrets(e.Old)
			e.New = withoutSecrets(e.New)
		}
		return visit(e)
	})
}

// Undo takes back what the sheet has changed in a table. It calls confirm with the steps that it would take, newest first,
// unless there are none, and goes on if that returns nil. Changes that the sheet makes meanwhile are left alone.
// It returns the steps as they were taken.
func (a *Agent) Undo(ctx context.Context, table string, span history.Span, confirm func([]history.Step) error) ([]history.Step, error) {
	tables, err := a.synced(ctx, table)
	if err != nil {
		return nil, err
	}
	if len(tables) != 1 {
		return nil, errors.New("an undo is about one sync; name it with --table")
	}
	t := tables[0]
	if t.entry.Report {
		return nil, fmt.Errorf(
			"tab %q has direction: to_sheet, under which nothing is written to its store, not even by an undo",
			t.entry.Tab,
		)
	}
	key, err := t.savedKey(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", t.entry.Database.Traits().Table, t.Table, err)
	}
	steps, err := t.entry.Database.Undo(ctx, t.Table, key, span, false)
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	if err := confirm(steps); err != nil {
		return nil, err
	}
	span.Through = steps[0].ID
	return t.entry.Database.Undo(ctx, t.Table, key, span, true)
}

// savedKey returns the columns of the key by which the table was last synced.
func (t synced) savedKey(ctx context.Context) ([]string, error) {
	table, err := t.entry.Database.Peek(ctx, t.Table)
	if err != nil {
		return nil, err
	}
	text, err := table.Load(ctx, func(string, []byte) error { return nil })
	if err := errors.Join(err, table.Close()); err != nil {
		return nil, err
	}
	if text == nil {
		return nil, errors.New("it has not been synced yet, so there is nothing to undo")
	}
	saved, err := memory.DecodeState(text)
	return saved.Key, err
}

// notShown stands for the value of a column whose name looks like a secret's.
const notShown = "(not shown)"

func withoutSecrets(values history.Values) history.Values {
	values = maps.Clone(values)
	for name, value := range values {
		if value != nil && binding.LooksSecret(name) {
			values[name] = new(notShown)
		}
	}
	return values
}
