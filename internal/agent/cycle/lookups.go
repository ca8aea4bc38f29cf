package cycle

import (
	"context"
	"errors"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/lookup"
)

// checkLookups finds a bad one before a first sync adds anything to the database. Later each cycle would.
func (p *Pair) checkLookups(ctx context.Context) error {
	if len(p.Selection.Lookups) == 0 {
		return nil
	}
	table, err := p.Database.Peek(ctx, p.TableName)
	if err != nil {
		return err
	}
	schema, err := table.Describe(ctx)
	if err == nil {
		err = lookup.NewSet(p.Selection).Open(ctx, table, schema)
	}
	if err == nil {
		in := binding.Input{Config: p.bindingConfig(), Subject: p.Subject(), Schema: schema}
		err = in.CheckLookups()
	}
	return errors.Join(err, table.Close())
}
