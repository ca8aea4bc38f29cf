package store

import (
	"context"
	"fmt"

	"github.com/sheetsync/sheetsync/internal/fault"
)

// Setting is a text of the config that only a store can check. Without Text, the config does not have it.
type Setting struct {
	Text string
	// Place starts a message about it, such as "sync.yaml:7: where".
	Place string
}

// Refusef returns a fault.Refusal that starts with the setting's place.
func (s Setting) Refusef(format string, args ...any) error {
	return fault.Refusal(s.Place + " " + fmt.Sprintf(format, args...))
}

// Selection is what one tab has of its table. The zero value is all rows, as they are.
type Selection struct {
	// Where is the condition that the tab's rows meet.
	Where Setting
	// SoftDelete names the column that marks a row as deleted.
	SoftDelete Setting
	Lookups    []Lookup
}

// HidesRows reports whether the table may have rows that the tab does not show.
func (s Selection) HidesRows() bool { return s.Where.Text != "" || s.SoftDelete.Text != "" }

// First returns one of its settings, if it has any.
func (s Selection) First() (first Setting, found bool) {
	switch {
	case s.Where.Text != "":
		return s.Where, true
	case s.SoftDelete.Text != "":
		return s.SoftDelete, true
	case len(s.Lookups) > 0:
		return s.Lookups[0].Name, true
	}
	return first, false
}

// Lookup has a foreign key's column shown as the name of the row that it refers to.
type Lookup struct {
	Column string
	// Name is the column of the other table that names its rows.
	Name Setting
}

// Refusef returns a fault.Refusal that starts with the lookup's place.
func (l Lookup) Refusef(format string, args ...any) error {
	return l.Name.Refusef("cannot serve for %s: %s", l.Column, fmt.Sprintf(format, args...))
}

// Owner tells the records of one tab from those of other tabs that have the same table.
type Owner struct {
	// Tab is a text that is the same at each start, and differs between tabs.
	Tab string
	// Apart is set if other tabs may have the table too, so that a tab which has no records yet gets its own.
	Apart bool
	// Saved reports whether it was this tab that saved a state.
	Saved func(state []byte) bool
}

// Selector is a Database in which several tabs can each have a part of one table.
type Selector interface {
	// Select returns the database as one tab has it, which is a Selected and serves for that table only. It makes no call.
	Select(table string, selection Selection, owner Owner) Database
}

// Selected is a Database that Select returned.
type Selected interface {
	// Whole returns the one that it was selected from. sameRecords is set once it is known that both have the same for the table.
	Whole() (whole Database, sameRecords bool)
}

// Whole returns the database that another was selected from, or else that one itself.
func Whole(database Database) Database {
	if selected, is := database.(Selected); is {
		database, _ = selected.Whole()
	}
	return database
}

// Sliced is a Table that may have rows which it does not show.
type Sliced interface {
	// Outside takes the keys of rows that a read did not return, and returns those whose rows exist all the same.
	// It reads none of their other values.
	Outside(ctx context.Context, view View, keys []string) ([]string, error)
}

// Outside is that of Sliced, for any table.
func Outside(ctx context.Context, table Table, view View, keys []string) ([]string, error) {
	if sliced, is := table.(Sliced); is && len(keys) > 0 {
		return sliced.Outside(ctx, view, keys)
	}
	return nil, nil
}
