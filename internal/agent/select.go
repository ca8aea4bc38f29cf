package agent

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Select returns a config's entries, each with its database as its tab has it: with the tab's rows and the tab's records.
func Select(entries []Settings) []Settings {
	selected := slices.Clone(entries)
	for i, entry := range entries {
		selector, selects := store.Whole(entry.Database).(store.Selector)
		if !selects || entry.Tab == "" {
			continue
		}
		owner := store.Owner{
			Tab:   tabName(entry.Spreadsheet, entry.Tab),
			Apart: entry.Selection.Where.Text != "" || sharesTable(entry, entries),
		}
		owner.Saved = func(text []byte) bool {
			state, err := memory.DecodeState(text)
			return err == nil && tabName(state.Spreadsheet, state.Named) == owner.Tab
		}
		selected[i].Database = selector.Select(entry.NamedTable(), entry.Selection, owner)
	}
	return selected
}

func tabName(spreadsheet, title string) string { return spreadsheet + "/" + sheetcell.Fold(title) }

// sharesTable reports whether another tab syncs with an entry's table, perhaps under another account.
func sharesTable(entry Settings, entries []Settings) bool {
	return slices.ContainsFunc(entries, func(other Settings) bool {
		ours, theirs := entry.Database.Traits(), other.Database.Traits()
		sameTable := other.NamedTable() == entry.NamedTable() && theirs.Name == ours.Name && theirs.Address == ours.Address
		return sameTable && !other.Report && tabName(other.Spreadsheet, other.Tab) != tabName(entry.Spreadsheet, entry.Tab)
	})
}

// sameDatabase reports whether two entries have the same one, whatever each selects of it.
func sameDatabase(a, b Settings) bool { return store.Whole(a.Database) == store.Whole(b.Database) }
