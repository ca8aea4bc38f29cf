package binding

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Saved is what a sync remembers of its columns. It is a part of the saved state, so its tags are a stored format.
type Saved struct {
	Key []string `json:"key"`
	// Columns are in the order of the base's values.
	Columns   []Bound  `json:"columns"`
	HeaderRow int      `json:"headerRow"`
	Header    []string `json:"header"`
	// StatusAt is the position in Header of the status column, or -1. A state without it means the first _status there.
	StatusAt *int `json:"statusAt"`
	// Offered are the table's columns that were there at the first sync or have been shown since.
	Offered []string `json:"offered,omitempty"`
	// Hidden are those that are not shown now.
	Hidden []string `json:"hidden,omitempty"`
	// Awaited are columns that we are about to add to either side, each with the one header that it may be bound to.
	Awaited []Bound `json:"awaited,omitempty"`
	// Former are columns of the tab that were synced, until the table or the config dropped them.
	Former []Bound `json:"former,omitempty"`
	// Retired has the headers of those in a state of version 1.
	Retired []string `json:"retired"`
}

// Bound ties a column of the table to one of the tab.
type Bound struct {
	Name   string `json:"name"`
	Header string `json:"header"`
	// At is its position in the tab, and Ordinal that in the table.
	At      int `json:"at"`
	Ordinal int `json:"ordinal"`
	// Stale is set for a former column that is synced again, until the store has won its cells.
	Stale bool `json:"stale"`
	// Leaving is set for a column that is no longer to be shown, until its cells have been cleared.
	// Protected cells are left to a person, and the column is among the former ones meanwhile.
	Leaving bool `json:"leaving"`

	// inBase is its position in the base's rows, counted from 1, or 0 if they lack it. It is set only during Bind.
	inBase int
}

// workingCopy shares nothing that Bind changes.
func (s *Saved) workingCopy() Saved {
	c := *s
	c.Key = slices.Clone(s.Key)
	c.Columns = slices.Clone(s.Columns)
	c.Awaited = slices.Clone(s.Awaited)
	c.Former = slices.Clone(s.Former)
	for i := range c.Columns {
		c.Columns[i].inBase = i + 1
	}
	return c
}

// Index returns the position of a column in the base, or -1.
func (s *Saved) Index(name string) int { return indexOf(s.Columns, name) }

// Names returns those of the base's columns.
func (s *Saved) Names() []string { return namesOf(s.Columns) }

// Await notes the one header that a column may be bound to, once both exist.
func (s *Saved) Await(name, header string) {
	others := slices.DeleteFunc(slices.Clone(s.Awaited), func(b Bound) bool { return b.Name == name })
	s.Awaited = slices.Concat(others, []Bound{{Name: name, Header: header}})
}

// StatusColumn returns the position of the status column in the saved header, or -1.
func (s *Saved) StatusColumn() int {
	switch {
	case s.StatusAt == nil:
		return slices.IndexFunc(s.Header, func(text string) bool { return sheetcell.Fold(text) == grid.StatusHeader })
	case *s.StatusAt >= len(s.Header):
		return -1
	}
	return *s.StatusAt
}

// Leaving returns the columns of the base whose cells are to be cleared.
func (s *Saved) Leaving() (columns []int) {
	for column, b := range s.Columns {
		if b.Leaving {
			columns = append(columns, column)
		}
	}
	return columns
}

func (s *Saved) keyView(maxRows int) store.View {
	return store.View{Columns: s.Key, Key: sheetcell.Sequence(len(s.Key)), MaxRows: maxRows}
}

func namesOf(columns []Bound) (names []string) {
	for _, b := range columns {
		names = append(names, b.Name)
	}
	return names
}

func indexOf(columns []Bound, name string) int {
	return slices.IndexFunc(columns, func(b Bound) bool { return b.Name == name })
}
