package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/normalize"
)

// pairs returns a pair for each tab that an entry stands for.
func (a *Agent) pairs(ctx context.Context, google *gsheets.Client, entry Settings) (pairs []*cycle.Pair, err error) {
	if entry.Tab != "" {
		return []*cycle.Pair{namedPair(entry)}, nil
	}
	book, err := google.For(entry.Spreadsheet, warnings(a.Log.With("spreadsheet", entry.Spreadsheet))).Book(ctx)
	if err != nil {
		return nil, err
	}
	tables, named, err := a.claimsOn(ctx, book, entry)
	if err != nil {
		return nil, err
	}
	for _, tab := range book.Tabs {
		if !tab.Grid || cycle.IsOwnTab(tab) || named[tab.ID] || (tab.Hidden && tables[tab.ID] == "") {
			continue
		}
		table := cmp.Or(tables[tab.ID], normalize.ColumnName(tab.Title))
		reserved := slices.ContainsFunc(a.Syncs, func(other Settings) bool {
			return other.Tab != "" && sameDatabase(other, entry) && strings.EqualFold(other.NamedTable(), table)
		})
		pairs = append(pairs, &cycle.Pair{Settings: entry, TableName: table, Title: tab.Title, FoundTab: tab.ID, Reserved: reserved})
	}
	return pairs, nil
}

func namedPair(entry Settings) *cycle.Pair {
	return &cycle.Pair{Settings: entry, TableName: entry.NamedTable(), Title: entry.Tab}
}

// claimsOn returns, by tab, the tables that we have made for an entry that names no tab, and the tabs that other entries name.
func (a *Agent) claimsOn(
	ctx context.Context,
	book *gsheets.Book,
	entry Settings,
) (tables map[int64]string, named map[int64]bool, err error) {
	tables = map[int64]string{}
	named = map[int64]bool{}
	for _, other := range a.Syncs {
		if other.Spreadsheet != entry.Spreadsheet {
			continue
		}
		if tab := book.TabTitled(other.Tab); tab != nil {
			named[tab.ID] = true
		}
		bindings, err := other.Database.Bindings(ctx)
		if err != nil {
			return nil, nil, err
		}
		for _, b := range bindings {
			switch {
			case b.Spreadsheet != entry.Spreadsheet:
			case other.Tab != "":
				named[b.Tab] = named[b.Tab] || b.Table == other.NamedTable()
			case other.Database == entry.Database && b.Created:
				tables[b.Tab] = b.Table
			}
		}
	}
	return tables, named, nil
}
