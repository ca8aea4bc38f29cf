package binding

import (
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Layout says which column of the tab shows which of the table. It holds until the header or the schema changes.
type Layout struct {
	// Columns are in the order of the base's values.
	Columns []Column
	// Key has positions in Columns, and KeyAt in the tab.
	Key, KeyAt []int
	// GroupRows is how many rows of group headings are above HeaderRow.
	HeaderRow, GroupRows int
	// Header has a text for each column, and labels that text as displayed.
	Header []string
	labels []string
	// StatusAt is -1 until the tab has that column.
	StatusAt int
	// Wiped is set if the tab or all its cells are gone.
	Wiped bool
	// Report is that of the Config.
	Report bool

	// absent are the table's columns that the tab lacks, and adding the tab's for which the table is to get one.
	absent []store.Column
	adding []int
}

// Column is a column of the table, and where the tab shows it.
type Column struct {
	store.Column

	At     int
	Header string
	// OneWay is set if the config makes it read-only.
	OneWay bool
	Policy merge.Policy
}

// IsLocked reports whether people's edits to the column are put back, for any reason.
func (c Column) IsLocked() bool { return c.OneWay || c.ReadOnly || c.NoUpdate }

// FindsHeaderIn reports whether a new reading has the same header in the same place, and if so marks it there.
func (l *Layout) FindsHeaderIn(tab *grid.Tab) bool {
	if l.Wiped || len(tab.Rows) <= l.HeaderRow {
		return false
	}
	tab.SetHeader(l.HeaderRow, l.GroupRows)
	if slices.Equal(tab.HeaderTexts(), l.Header) {
		return true
	}
	tab.SetHeader(-1, 0)
	return false
}

// View returns the columns as the store is asked for them.
func (l *Layout) View() store.View {
	view := store.View{Key: l.Key, MaxRows: min(store.MaxRows, store.MaxCells/(len(l.Columns)+1))}
	for _, c := range l.Columns {
		view.Columns = append(view.Columns, c.Name)
	}
	return view
}

// Assigned reports whether the store numbers new rows.
func (l *Layout) Assigned() bool { return len(l.Key) == 1 && l.Columns[l.Key[0]].Assigned }

// Keyless reports whether a row lacks its key, or a part of it that we would make up.
func (l *Layout) Keyless(row merge.Row) bool {
	hasAny := false
	for _, column := range l.Key {
		if row[column] != "" {
			hasAny = true
		} else if l.Columns[column].Mint != "" {
			return true
		}
	}
	return !hasAny
}

// Positions returns where each column is in the tab.
func (l *Layout) Positions() (positions []int) {
	for _, c := range l.Columns {
		positions = append(positions, c.At)
	}
	return positions
}

// LastHeaderRow returns the header as a receipt will copy it.
func (l *Layout) LastHeaderRow(tab *grid.Tab) []string {
	if l.GroupRows == 0 {
		return l.Header
	}
	cells := tab.Row(l.HeaderRow)
	row := append(grid.Texts(cells), make([]string, len(l.Header))...)
	// The status column may have been added since the tab was read.
	if l.StatusAt >= len(tab.HeaderTexts()) && cells.At(l.StatusAt).Kind == sheetcell.Empty {
		row[l.StatusAt] = l.Header[l.StatusAt]
	}
	return row[:len(l.Header)]
}

// LacksHeaders reports whether the tab has yet to get a column, or to get a header back.
func (l *Layout) LacksHeaders() bool { return l.StatusAt < 0 || l.absent != nil || l.cleared() != nil }

// LacksColumns reports whether the tab has yet to get one for a column of the table.
func (l *Layout) LacksColumns() bool { return l.absent != nil }

// IsComplete reports whether both sides have all their columns.
func (l *Layout) IsComplete() bool { return !l.LacksHeaders() && l.adding == nil }

// cleared returns the columns whose header someone has deleted.
func (l *Layout) cleared() (columns []Column) {
	for _, c := range l.Columns {
		if grid.HeaderAt(l.Header, c.At) == "" {
			columns = append(columns, c)
		}
	}
	return columns
}

// WithStatus returns the layout after the tab has got a status column at some position.
func (l *Layout) WithStatus(at int, header string) *Layout {
	after := *l
	after.StatusAt = at
	after.Header = slices.Concat(l.Header[:at], []string{header})
	return &after
}

// IsReadOnly reports whether the config has left no cell to edit. A key that can be retyped does not count, unless there is nothing else.
func (l *Layout) IsReadOnly() bool {
	if !slices.ContainsFunc(l.Columns, func(c Column) bool { return c.OneWay }) {
		return false
	}
	for i, c := range l.Columns {
		counts := !slices.Contains(l.Key, i) || len(l.Key) == len(l.Columns)
		if counts && !c.OneWay && !c.ReadOnly {
			return false
		}
	}
	return true
}

// Spell gives some columns of a row for a message, with their old values if there are any.
func (l *Layout) Spell(columns []int, old, fresh merge.Row) string {
	var parts []string
	for _, column := range columns {
		part := l.Columns[column].Name
		if old != nil {
			part += " " + merge.Quote(old[column]) + " ->"
		}
		parts = append(parts, part+" "+merge.Quote(fresh[column]))
	}
	return strings.Join(parts, ", ")
}
