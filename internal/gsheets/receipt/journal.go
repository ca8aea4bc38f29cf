// Package receipt finds out what a batch really hit, and how to put back what it hit by mistake.
//
// Google edits rows by position, and people may sort a tab between our reading and our batch. So each batch that
// edits rows first copies them to a hidden tab, its receipt. A Journal says what the batch was meant to hit, Judge
// holds that against the copy, and a Finder tells where each row that was hit by mistake is now.
// The package makes no call: package table writes and reads the tabs.
//
// A sync's state stores Journal and Damage as JSON, so the names in their tags are part of its format.
package receipt

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Journal says what a batch was meant to hit. All its columns are those of the tab.
type Journal struct {
	// Header is the one that the batch expected. Without it the columns are taken to be in place.
	Header []string `json:"header"`
	// Own are the columns that hold the records.
	Own []int `json:"own"`
	// Compared are those of them that a copy keeps as they are.
	Compared []int `json:"compared"`
	KeyAt    []int `json:"keyAt"`
	// StatusAt is the column of a sync's own messages, or -1.
	StatusAt int `json:"statusAt"`
	// Entries are in the order of the receipt's rows.
	Entries []Entry `json:"intents"`
}

// Entry is a change to one row. If Cells is nil, it deletes the row if Removes is set, and else inserts one.
type Entry struct {
	Row int `json:"row"`
	// Key names the record for the caller.
	Key string `json:"key"`
	// The row is the right one if its key cells have Identity, or its Compared cells Content.
	Identity sheetcell.Digest `json:"identity"`
	Content  sheetcell.Digest `json:"content"`
	Cells    []Write          `json:"cells"`
	// Removes is set if the record leaves the tab, even if its row is only emptied.
	Removes bool `json:"removes"`
	// Adds is set if it writes a record that the tab lacks to a blank row.
	Adds bool `json:"adds"`
	// Formulas has the text of those that go with a deleted row or are written over.
	Formulas map[int][]byte `json:"formulas,omitempty"`
	// Typed has the columns of a removed row in which a person had changed one of our cells.
	Typed []int `json:"typed,omitempty"`
	// Repairs identifies the misdirected write, in the newest Damage, that this change undoes.
	Repairs *int `json:"mends"`
	// Staged is set if its Cells are uploaded first and then pasted. The receipt also has what that has left.
	Staged bool `json:"staged,omitzero"`

	// Pastes is set for a write whose cells come from another tab, so that Cells cannot list them.
	Pastes bool `json:"-"`
	// AlsoCompared are further columns that Content covers.
	AlsoCompared []int `json:"-"`
}

// Write is a change to one cell.
type Write struct {
	At int `json:"at"`
	// Was is what the cell was seen to hold.
	Was  sheetcell.Digest `json:"was"`
	Cell sheetcell.Cell   `json:"cell"`
	// Value is what the caller is to remember of the cell once it is written, if anything.
	Value *string `json:"value"`
}

func (e Entry) writes() bool { return e.Cells != nil || e.Pastes }

// Passing returns the entry for a row that the batch only copies: a write of no cells.
func Passing(row int) Entry { return Entry{Row: row, Cells: []Write{}} }

func (e Entry) passes() bool { return e.Cells != nil && len(e.Cells) == 0 }

// Inserts reports whether the entry adds a row.
func (e Entry) Inserts() bool { return !e.writes() && !e.Removes }

// Deletes reports whether the entry takes its row out of the grid.
func (e Entry) Deletes() bool { return !e.writes() && e.Removes }

// Aim starts the entry for a row that was seen to hold some cells.
func (j *Journal) Aim(row int, key string, seen sheetcell.Row) Entry {
	entry := Entry{Row: row, Key: key, Content: sheetcell.DigestOf(seen, j.Compared)}
	lacksKey := slices.ContainsFunc(j.KeyAt, func(at int) bool { return !seen.At(at).Typed() })
	if !lacksKey {
		entry.Identity = sheetcell.DigestOf(seen, j.KeyAt)
	}
	return entry
}

// Deleted returns the rows that the batch deletes, in order.
func (j *Journal) Deleted() (rows []int) {
	for _, entry := range j.Entries {
		if entry.Deletes() {
			rows = append(rows, entry.Row)
		}
	}
	return rows
}

// Staged returns the indexes of the entries that are, and the columns that they write.
func (j *Journal) Staged() (entries, columns []int) {
	for i, entry := range j.Entries {
		if entry.Staged {
			entries = append(entries, i)
			columns = withColumnsOf(entry, columns)
		}
	}
	return entries, columns
}

// withColumnsOf adds those that an entry writes, unless they are there.
func withColumnsOf(entry Entry, columns []int) []int {
	for _, w := range entry.Cells {
		if !slices.Contains(columns, w.At) {
			columns = append(columns, w.At)
		}
	}
	return columns
}
