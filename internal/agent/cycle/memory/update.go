package memory

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Update is a ledger in the making. Its changes to the base are made in memory at once.
type Update struct {
	store.Ledger

	memory *Memory
}

// Begin starts an update.
func (m *Memory) Begin() *Update { return &Update{store.Ledger{Base: map[string][]byte{}}, m} }

// SetBase replaces what is known of a row.
func (u *Update) SetBase(key string, known merge.Known) {
	m := u.memory
	m.touched(key)
	if known.Values != nil && known.Former == "" {
		known.Former = m.Base.Known(key).Former
	}
	u.Base[key] = encodeKnown(known)
	if known.Empty() {
		m.Base.Delete(key)
	} else {
		m.Base.Set(key, known)
	}
}

// AdvanceBase is SetBase for a row that one side has changed, whose values so far are remembered.
func (u *Update) AdvanceBase(key string, known merge.Known, changedBy merge.Side) {
	old := u.memory.Base.Known(key)
	if old.Values != nil && known.Values != nil && !slices.Equal(old.Version(), known.Version()) {
		known.Former = old.Former.With(old.Version(), u.memory.State.Names(), changedBy)
	}
	u.SetBase(key, known)
}

// TakeBack takes rows for never shown, so that they are appended again. They keep their notes.
func (u *Update) TakeBack(keys ...string) {
	for _, key := range keys {
		u.SetBase(key, merge.Known{Note: u.memory.Base.Known(key).Note})
	}
}

// ForgetBase has the two sides matched afresh.
func (u *Update) ForgetBase() {
	u.ClearBase = true
	u.memory.First = true
	u.memory.State.StoreHasWon = false
	clear(u.Base)
	u.memory.Base.Clear()
	clear(u.memory.Notes)
	u.memory.NotesCopied = false
}

// CountChange raises the serial number, unless it has yet to catch up with the tab's.
func (u *Update) CountChange() {
	if serial := &u.memory.Serial; serial.Known && !serial.Rewound() {
		serial.InStore++
		u.Serial = serial.InStore
	}
}

// EndRewind accepts the store as it is.
func (u *Update) EndRewind() {
	if serial := &u.memory.Serial; serial.Rewound() {
		serial.InStore = serial.InTab
		u.Serial = serial.InStore
	}
}

// AddState has the state saved with the update.
func (u *Update) AddState() {
	m := u.memory
	u.State = m.State.encode()
	m.IsSaved = true
	m.savedRowOrder = m.State.RowOrder
}

// Save commits the update together with the state.
func (u *Update) Save(ctx context.Context) error {
	m := u.memory
	u.AddState()
	if m.State.Tab != nil {
		u.Binding = &store.Binding{Spreadsheet: m.State.Spreadsheet, Tab: *m.State.Tab}
	}
	err := m.table.Commit(ctx, store.View{}, nil, func([]merge.Outcome) store.Ledger { return u.Ledger })
	if err != nil {
		return &StaleError{err}
	}
	return nil
}

// StaleError is a failure after which the memory is no longer what the store has saved.
// It does not wrap its cause, so that nobody takes it for one that leaves the memory usable.
type StaleError struct{ Cause error }

func (e *StaleError) Error() string { return e.Cause.Error() }
