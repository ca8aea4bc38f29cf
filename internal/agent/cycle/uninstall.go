package cycle

import (
	"context"
	"errors"
	"fmt"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets"
)

// Uninstall removes what a sync has added. It starts with the database, where the triggers are, so that it works without Google.
// The pair's FoundTab is the tab that the table is bound to, or gsheets.NoTab.
func Uninstall(ctx context.Context, pair *Pair, options Options) error {
	table, err := pair.Database.Peek(ctx, pair.TableName)
	if err != nil {
		return err
	}
	p := newPlanner(pair, options, newUnsaved(pair, options), table)
	readable := p.load(ctx) == nil
	if err := errors.Join(table.Close(), pair.Database.Uninstall(ctx, pair.TableName)); err != nil {
		return err
	}
	if readable && !p.memory.IsSaved {
		return p.forgetMoved(ctx)
	}
	if !readable || p.memory.State.Tab == nil {
		return nil
	}
	if err := removeFromTab(ctx, p); err != nil {
		return fmt.Errorf("the %s is done, but delete the %s column and the hidden %q tabs yourself: %w",
			p.subject.Traits.Store, grid.StatusHeader, gsheets.OwnTitle("…"), err)
	}
	return nil
}

func removeFromTab(ctx context.Context, p *planner) error {
	book, err := p.reader.Client.Book(ctx)
	if err != nil {
		return err
	}
	if err := p.newEditor(ctx, book); err != nil {
		return err
	}
	writer := &push.Writer{Editor: p.editor, Memory: p.memory, Log: p.log}
	return writer.RemoveOwn(ctx, func(info *gsheets.Tab, headerRow int) (*grid.Tab, int, error) {
		tab, err := p.reader.Whole(ctx, info, false)
		if err != nil {
			return nil, -1, err
		}
		tab.SetHeader(headerRow, 0)
		return tab, p.bindingInput(tab).FindStatus(), nil
	})
}
