// Package memory is what a sync remembers from one cycle and one process to the next: the base, which is the rows as the tab is known to
// hold them, and the state.
//
// What it holds is what the store has saved, or is about to. So after a failure to save, it is dropped and loaded anew.
package memory

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Memory is that of one sync while it holds the table's lock.
type Memory struct {
	State State
	Base  merge.Base
	// Notes has those on the rows that have left the tab, by key. They are no part of the base, whose size says what is an accident.
	Notes map[string][]Note
	// NotesCopied is set while they are as they were last copied to the spreadsheet.
	NotesCopied bool
	// IsSaved is set once the state is in the store, and First until the first merge.
	IsSaved, First bool
	Serial         Serial

	// Schema is the table as last described.
	Schema store.Schema
	// RowOrder has the keys in the order of the tab.
	RowOrder []string
	// Undone has the rows that the sheet added and an undo has removed. However many they are, that is no accident.
	Undone map[string]bool
	// Reverted has the rows in which an undo has taken back any change.
	Reverted map[string]bool
	// Progress counts the commits and batches that have synced rows, and the changes of structure that have been made.
	Progress int

	table store.Table
	// touched hears of each row whose base is set.
	touched       func(key string)
	savedRowOrder []string
}

// Load reads a table's memory. If it has none, that starts with a spreadsheet and a time zone.
func Load(ctx context.Context, table store.Table, spreadsheet, zone string, touched func(key string)) (*Memory, error) {
	m := &Memory{Base: merge.NewBase(), Notes: map[string][]Note{}, table: table, touched: touched}
	text, err := table.Load(ctx, func(key string, row []byte) error {
		if noted, isNotes := strings.CutPrefix(key, notesPrefix); isNotes {
			return m.loadNotes(noted, row)
		}
		known, err := decodeKnown(row)
		m.Base.Set(key, known)
		return err
	})
	if err != nil {
		return nil, err
	}
	m.IsSaved = text != nil
	m.State = State{Version: stateVersion, Stream: strings.ToLower(rand.Text()[:16]), Spreadsheet: spreadsheet, Zone: zone}
	if m.IsSaved {
		if m.State, err = DecodeState(text); err != nil {
			return nil, err
		}
	}
	m.RowOrder = m.State.RowOrder
	m.savedRowOrder = m.State.RowOrder
	m.State.RowOrder = nil
	m.First = m.Base.Len() == 0 && !m.State.StoreHasWon
	m.padBase()
	return m, nil
}

// padBase gives each row a value for the columns that were added after it was saved.
func (m *Memory) padBase() {
	for key, known := range m.Base.All {
		if lacking := len(m.State.Columns) - len(known.Values); known.Values != nil && lacking > 0 {
			known.Values = append(known.Values, make(merge.Row, lacking)...)
			m.Base.Set(key, known)
		}
	}
}

// HasRows reports whether the tab is known to hold any row.
func (m *Memory) HasRows() bool { return binding.HasRows(m.Base) }

// Save saves the state.
func (m *Memory) Save(ctx context.Context) error { return m.Begin().Save(ctx) }

// EnsureSaved comes before any batch, since only the state tells our hidden tabs from others'.
func (m *Memory) EnsureSaved(ctx context.Context) error {
	if m.IsSaved {
		return nil
	}
	return m.Save(ctx)
}

// SaveRowOrder is for the end of a session.
func (m *Memory) SaveRowOrder(ctx context.Context) error {
	if !m.IsSaved || slices.Equal(m.RowOrder, m.savedRowOrder) {
		return nil
	}
	m.State.RowOrder = m.RowOrder
	return m.Save(ctx)
}

// Rebind takes a new binding, moves the base's values to match, and saves what has changed.
func (m *Memory) Rebind(ctx context.Context, r *binding.Rebinding) error {
	before := m.State.encode()
	m.State.Saved = r.Saved
	if r.From != nil || r.KeyChanged {
		m.State.Deleted = nil
	}
	update := m.Begin()
	if r.KeyChanged && m.Base.Len() > 0 {
		update.ForgetBase()
	}
	for key, known := range m.Base.All {
		if known.Values == nil || r.From == nil {
			continue
		}
		old := known.Values
		known.Labels = known.Labels.Moved(r.From)
		known.Values = make(merge.Row, len(r.From))
		for column, from := range r.From {
			if from >= 0 {
				known.Values[column] = old[from]
			}
		}
		update.SetBase(key, known)
	}
	m.padBase()
	if m.IsSaved && r.From == nil && !update.ClearBase && bytes.Equal(before, m.State.encode()) {
		return nil
	}
	return update.Save(ctx)
}

// AddColumns binds columns that the table has just got, and saves that.
func (m *Memory) AddColumns(ctx context.Context, columns []binding.Bound) error {
	m.State.Columns = append(m.State.Columns, columns...)
	m.padBase()
	return m.Save(ctx)
}

// Spell returns a cell under some header as its column reads it, so that a date is no serial number.
func (m *Memory) Spell(header string, cell sheetcell.Cell) string {
	i := slices.IndexFunc(m.State.Columns, func(b binding.Bound) bool { return b.Header == header })
	if i < 0 {
		return cell.String()
	}
	value, err := binding.DomainOf(m.Schema, m.State.Columns[i].Name).Parse(cell)
	if err != nil {
		return cell.String()
	}
	return value
}

// Serial counts a sync's changes to either side. The store has the number, and the tab a copy that is never ahead of it.
// So a store with a lower one has been restored from a backup, and its base would make all later changes look like new edits.
type Serial struct {
	// InStore is the store's number, once Known is set.
	InStore, InTab int64
	Known          bool
}

// Rewound reports whether the store is behind the tab.
func (s Serial) Rewound() bool { return s.Known && s.InStore < s.InTab }
