package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Records counts what uninstalling a sync would delete for good.
type Records struct {
	// Table is its name for --table, and Kind what its store calls it.
	Table, Kind                  string
	History, Conflicts, Archived int
}

// Records returns those of each table that has been synced, or of the one named.
func (a *Agent) Records(ctx context.Context, only string) (all []Records, err error) {
	tables, err := a.synced(ctx, only)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		database := t.entry.Database
		r := Records{Table: t.Table, Kind: database.Traits().Table}
		if slices.ContainsFunc(tables, func(other synced) bool { return other.Table == t.Table && other.entry.Database != database }) {
			r.Table = t.fullName()
		}
		err := errors.Join(
			database.History(ctx, t.Table, history.Span{}, counter[history.Entry](&r.History)),
			database.Conflicts(ctx, t.Table, store.Page{}, counter[store.LoggedConflict](&r.Conflicts)),
			database.Archive(ctx, t.Table, store.Page{}, counter[store.LoggedRow](&r.Archived)),
		)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}

func counter[T any](count *int) func(T) error {
	return func(T) error {
		*count++
		return nil
	}
}

// Uninstall removes what the syncs added, all or that of one table, and returns a report for each that it is done with.
func (a *Agent) Uninstall(ctx context.Context, table string) (done []Report, err error) {
	tables, err := a.synced(ctx, table)
	if err != nil {
		return nil, err
	}
	accounts, err := a.newAccounts(ctx)
	if err != nil {
		return nil, err
	}
	// A sync that was refused has no state, and may still have left our empty tables.
	for _, entry := range a.Syncs {
		listed := slices.ContainsFunc(
			tables,
			func(t synced) bool { return t.Table == entry.NamedTable() && t.entry.Database == entry.Database },
		)
		if table == "" && entry.Tab != "" && !listed {
			err = errors.Join(err, entry.Database.Uninstall(ctx, entry.NamedTable()))
		}
	}
	for _, t := range tables {
		pair := &cycle.Pair{Settings: t.entry, TableName: t.Table, Title: t.entry.Tab, FoundTab: gsheets.NoTab}
		if t.Spreadsheet != "" {
			pair.Spreadsheet = t.Spreadsheet
			pair.FoundTab = t.Tab
		}
		if failure := cycle.Uninstall(ctx, pair, a.options(accounts.client(pair.Settings), pair)); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", pair.Subject(), failure))
		} else {
			done = append(done, Report{Table: t.Table, Kind: t.entry.Database.Traits().Table})
		}
	}
	return done, err
}
