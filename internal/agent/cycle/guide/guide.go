// Package guide works out what helps a tab's editors: dropdowns, checkboxes, warnings on the key and on read-only columns,
// and a color for held rows. It reads the tab, and returns requests without sending them.
//
// Each guide carries a mark by which it is known as ours and unchanged, and nothing else is ever replaced or removed.
// A column gets each guide once. So one that a person has removed stays away.
package guide

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// Set is the guides of a tab. It is a part of the saved state, so its tags are a stored format.
type Set struct {
	Tab     int64    `json:"tab"`
	Columns []Column `json:"columns"`
	// StatusAt is the position of the status column, if it is highlighted.
	StatusAt *int `json:"statusAt"`
}

// Column is the guides of one that has any.
type Column struct {
	// Name is the store's name for it, and At its position in the tab.
	Name string `json:"name"`
	At   int    `json:"at"`
	// Rule is the help text of its dropdown or its checkboxes, which differs for each list of choices.
	Rule string `json:"rule"`
	// ListBytes is about what Google sends for the choices of one cell.
	ListBytes int `json:"listBytes"`
	// Warning is the description of its protected range.
	Warning string `json:"warning"`

	// choices are those of its dropdown. They are not saved.
	choices []string
}

// Equal reports whether two sets have the same guides in the same places.
func (s Set) Equal(other Set) bool {
	same := func(a, b Column) bool {
		return a.Name == b.Name && a.At == b.At && a.Rule == b.Rule && a.Warning == b.Warning
	}
	return s.statusAt() == other.statusAt() && slices.EqualFunc(s.Columns, other.Columns, same)
}

func (s Set) statusAt() int {
	if s.StatusAt == nil {
		return -1
	}
	return *s.StatusAt
}

// Of returns the guides of a column, which may be none.
func (s Set) Of(name string) Column {
	if i := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return s.Columns[i]
	}
	return Column{}
}

// On returns the set if it is about a tab, and else an empty one.
func (s Set) On(tab int64) Set {
	if s.Tab != tab {
		return Set{Tab: tab}
	}
	return s
}

// Following returns the guides of a tab's synced columns where a layout has those, which may have moved since the guides were placed.
func (s Set) Following(tab int64, layout *binding.Layout) Set {
	now := Set{Tab: tab}
	for _, column := range layout.Columns {
		if c := s.On(tab).Of(column.Name); c.Name != "" {
			c.At = column.At
			now.Columns = append(now.Columns, c)
		}
	}
	return now
}

// Without returns the set without a column that the tab has lost.
func (s Set) Without(name string) Set {
	s.Columns = slices.DeleteFunc(slices.Clone(s.Columns), func(c Column) bool { return c.Name == name })
	return s
}

// HasBoxes reports whether the column has checkboxes.
func (c Column) HasBoxes() bool { return c.Rule == checkbox.Help }

// Wanted returns the guides for a tab that was read whole. Those for cells that this account may not edit stay as they were placed.
// The columns in leaving are no longer to be shown.
func Wanted(tab *grid.Tab, info *gsheets.Tab, layout *binding.Layout, leaving []int, placed Set) Set {
	wanted := Set{Tab: info.ID}
	top := layout.HeaderRow + 1
	if top >= info.Rows {
		return placed
	}
	isOpen := func(at int) bool { return info.MayEdit(gsheets.Range{Top: top, Left: at, Right: at + 1}) }
	for i, column := range layout.Columns {
		c := For(column, slices.Contains(layout.Key, i))
		// Google refuses a rule in a typed column of its tables, and a checkbox would stand in an array formula's way.
		if info.ColumnTypes[c.At] != "" || tab.Columns[i].Formula {
			c.Rule = ""
		}
		was := placed.Of(c.Name)
		if !isOpen(c.At) {
			c.Warning = was.Warning
		}
		if was.Rule == "" && !info.MayEditCell(top, c.At) && !info.MayEditCell(info.Rows-1, c.At) {
			c.Rule = ""
		}
		if (c.Rule != "" || c.Warning != "") && !slices.Contains(leaving, i) {
			wanted.Columns = append(wanted.Columns, c)
		}
	}
	if layout.StatusAt >= 0 && (isOpen(layout.StatusAt) || placed.StatusAt != nil) {
		wanted.StatusAt = new(layout.StatusAt)
	}
	return wanted
}

// For returns the guides that a column's type and role call for.
func For(column binding.Column, isKey bool) Column {
	c := Column{Name: column.Name, At: column.At}
	switch {
	case isKey:
		c.Warning = warningMark + merge.Excerpt(c.Name, longestName) + " tells which record a row is"
	case column.IsLocked():
		c.Warning = warningMark + merge.Excerpt(c.Name, longestName) + " is read-only, so edits are put back"
	}
	switch {
	case column.OneWay, column.ReadOnly, column.NoUpdate && column.NoInsert:
	// An unticked box in the key would make a record of a row that is cleared.
	case column.TrueOrFalse && !isKey:
		c.Rule = checkbox.Help
	case column.Domain.Choices != nil && column.Domain.Class != valuetype.SetClass:
		c.choices = offered(column.Domain.Choices)
		c.Rule = dropdown(c.choices).Help
		for _, choice := range c.choices {
			c.ListBytes += valueBytes + len(choice)
		}
	}
	return c
}
