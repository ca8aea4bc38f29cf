package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/store"
)

// synced is a table of the config that has been synced before.
type synced struct {
	store.Binding

	entry Settings
}

// fullName tells apart tables of one name, in different databases or pods.
func fullName(entry Settings, table string) string {
	return entry.Spreadsheet + "/" + cmp.Or(entry.Tab, table)
}

func (t synced) fullName() string { return fullName(t.entry, t.Table) }

func fullNames(tables []synced) (names []string) {
	for _, t := range tables {
		names = append(names, t.fullName())
	}
	return names
}

// synced lists them, or only the one with a name. It makes no call to Google.
func (a *Agent) synced(ctx context.Context, only string) (tables []synced, err error) {
	// An entry that names a table has the first claim to it.
	entries := slices.Clone(a.Syncs)
	slices.SortStableFunc(entries, func(a, b Settings) int { return min(1, len(b.Tab)) - min(1, len(a.Tab)) })
	for _, entry := range entries {
		bindings, err := entry.Database.Bindings(ctx)
		if err != nil {
			return nil, err
		}
		for _, b := range bindings {
			covered := (entry.Tab != "" && b.Table == entry.NamedTable()) || (entry.Tab == "" && b.Spreadsheet == entry.Spreadsheet)
			listed := entry.Tab == "" &&
				slices.ContainsFunc(tables, func(t synced) bool { return t.Table == b.Table && sameDatabase(t.entry, entry) })
			if t := (synced{b, entry}); covered && !listed && !b.OtherTab && (only == "" || only == b.Table || only == t.fullName()) {
				tables = append(tables, t)
			}
		}
	}
	switch {
	case only != "" && tables == nil:
		return nil, fmt.Errorf("this config has not synced a table or a pod resource named %s; check --table", only)
	case only != "" && len(tables) > 1:
		return nil, fmt.Errorf("%d syncs are named %s; give --table one of %q", len(tables), only, fullNames(tables))
	}
	return tables, nil
}

// Conflicts visits the conflict log of each table, or of the one named. A limit above 0 takes only the newest of each.
func (a *Agent) Conflicts(ctx context.Context, table string, limit int, visit func(table string, c store.LoggedConflict) error) error {
	tables, err := a.synced(ctx, table)
	for i := 0; err == nil && i < len(tables); i++ {
		t := tables[i]
		err = t.entry.Database.Conflicts(
			ctx,
			t.Table,
			store.Page{Newest: limit},
			func(c store.LoggedConflict) error { return visit(t.Table, c) },
		)
	}
	return err
}

// Archive visits the rows that were taken out of each table and its tab, as Conflicts visits the log.
func (a *Agent) Archive(ctx context.Context, table string, limit int, visit func(table string, row store.LoggedRow) error) error {
	tables, err := a.synced(ctx, table)
	for i := 0; err == nil && i < len(tables); i++ {
		t := tables[i]
		err = t.entry.Database.Archive(
			ctx,
			t.Table,
			store.Page{Newest: limit},
			func(row store.LoggedRow) error { return visit(t.Table, row) },
		)
	}
	return err
}
