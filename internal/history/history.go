// Package history describes what the sheet has changed in a store, and works
// out what takes that back. It does no I/O, so every store undoes by the same rules.
package history

import (
	"maps"
	"slices"
	"time"
)

// Values are cells by column, exactly as the store has them. Nil is NULL.
type Values map[string]*string

// Action is what a change did to its row.
type Action string

// The actions, as the history spells them.
const (
	Insert Action = "insert"
	Update Action = "update"
	Delete Action = "delete"
)

// Entry is one change that the sheet made to one row.
type Entry struct {
	// ID is higher for each later entry of a table.
	ID     int64
	At     time.Time
	Action Action
	// Key is the row's key after the change, and OldKey before it. They differ only if the key was retyped.
	Key, OldKey string
	// Editor is empty unless a hint named one.
	Editor string
	// Old and New have the written columns of an update, and the whole row of a delete or an insert.
	// Old is nil for an insert, and if the application has erased the row since.
	Old, New Values
	Undone   bool
	// Undoing is set while an undo is under way in a store without transactions, whose rows may show it already.
	Undoing bool
}

// Span picks the entries from a moment on.
type Span struct {
	Since time.Time
	// From and Through, unless they are 0, are the IDs of the first and the last.
	From, Through int64
	// Newest, if it is above 0, has a listing take only so many of those. An undo takes all.
	Newest int
}

// Covers reports whether an entry is within the span's bounds.
func (s Span) Covers(e Entry) bool {
	return !e.At.Before(s.Since) && e.ID >= s.From && (s.Through == 0 || e.ID <= s.Through)
}

// Related counts the rows of other tables that go or come with a row, by table.
type Related struct {
	// Rows are deleted with it, and Links only lose their reference to it.
	Rows, Links map[string]int
}

// Tables names those that have any such rows.
func (r Related) Tables() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.Rows)), maps.Keys(r.Links))
	slices.Sort(names)
	return slices.Compact(names)
}
