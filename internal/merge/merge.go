// Package merge works out what brings a tab and a store back in step, cell by
// cell, from the two and their base. It does no I/O and reads no clock.
//
// The base is what the sheet is known to hold. So a cell that differs from it
// was edited by a person, and Pull takes it to the store. Once the base has
// caught up, a stored value that differs from it was changed in the store,
// and Push shows it.
package merge

import (
	"strconv"
	"strings"
)

// Row has a value for each synced column, in the spelling of its valuetype.Domain.
type Row []string

// Key returns the text that identifies the row by some of its columns.
func (r Row) Key(columns []int) string {
	if len(columns) == 1 {
		return r[columns[0]]
	}
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = strconv.Quote(r[column])
	}
	return strings.Join(parts, ", ")
}

// SplitKey undoes Key for a key of so many columns. It returns nil if the text is no such key.
func SplitKey(key string, columns int) (parts Row) {
	if columns == 1 {
		return Row{key}
	}
	for range columns {
		quoted, err := strconv.QuotedPrefix(key)
		if err != nil {
			return nil
		}
		part, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		parts = append(parts, part)
		key = strings.TrimPrefix(key[len(quoted):], ", ")
	}
	return parts
}

// Op is what a write does to a row of the store.
type Op uint8

// A Restore is the insert of a row that the store once had.
const (
	Keep Op = iota
	Delete
	Update
	Insert
	Restore
)

// Write is a change to one row of the store.
type Write struct {
	Op Op
	// Old is the row as it was read, for Delete and Update.
	Old Row
	// New has the values to write in Columns. An empty value means NULL where
	// that is allowed, and otherwise empty text. Columns that an Insert or a
	// Restore leaves out take their default. An Update may change the key.
	New     Row
	Columns []int
	// Editor is who made the edit, if that is known.
	Editor string
	// Approved is set for a Delete that may delete or unlink other rows. Without it, such a Delete is Moved.
	Approved bool
}

// Outcome is what became of a write. It was applied unless Moved, Later or Refused is set.
type Outcome struct {
	// Stored is the row as the store now has it, after an applied write other than a Delete.
	Stored Row
	// Left is set if the write has taken the row out of those that the tab shows.
	Left bool
	// Moved is set if the row has changed since it was read, or is locked.
	Moved bool
	// Later is set if the commit had no room for it, so that the next is to try it.
	Later bool
	// Refused says, in plain words for the sheet, why the store does not take the write.
	Refused string
	// Costly is set if trying it again may cost the application something, as when a trigger takes an id of another table.
	Costly bool
	// Spread is set if the write has changed other rows too, which Changes will name.
	Spread bool
}

// Side is the sheet or the store.
type Side string

// The sides, as the conflict log spells them.
const (
	Sheet Side = "sheet"
	Store Side = "store"
)

// Conflict is a value that lost to another.
type Conflict struct {
	Key string
	// Column is empty if a deletion lost to an edit.
	Column     string
	Winner     Side
	Kept, Lost string
	Reason     string
}

// Policy picks the winner where both sides changed one cell.
type Policy string

// The policies, as the config spells them.
const (
	LastWriteWins Policy = "last_write_wins"
	SheetWins     Policy = "sheet_wins"
	StoreWins     Policy = "store_wins"
)

// Verdict is a person's answer to a halt.
type Verdict string

// Approve lets the changes through, and Reject takes them back.
const (
	Approve Verdict = "approve"
	Reject  Verdict = "reject"
)
