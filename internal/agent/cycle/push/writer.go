// Package push is the tab's side of a cycle: it shows the store's news, and changes the tab's columns.
//
// A batch that edits rows is saved before it is sent, and leaves a receipt. Only what hit its mark advances the
// base, and what hit anything else is put back before the next merge. So an agent may be killed between any two calls.
package push

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Writer writes to one tab, from one goroutine.
type Writer struct {
	Editor *table.Editor
	Fence  Fence
	// Receipts reads what the pending batch met.
	Receipts func(ctx context.Context, tab *gsheets.Tab, journal *receipt.Journal) (receipt.Copy, error)
	Subject  binding.Subject
	Memory   *memory.Memory
	Board    *status.Board
	Log      *status.Log

	// unsure is set if a batch may still be on its way, or columns have moved, until Recover has looked.
	unsure bool
	// minted is in each key that the last batch made up.
	minted string
	// formats are those of the first record, which new rows get too.
	formats     gsheets.FormattedCells
	formatsRead time.Time
	marks       marks
	guiding     guiding
	protection  protection
	// copyChecked is when the copy of a report's notes was last read or written.
	copyChecked time.Time
}

// Unsure reports whether Recover has to look at the spreadsheet before any position is trusted.
func (w *Writer) Unsure() bool { return w.unsure }

// MarkUnsure has the next cycle do so.
func (w *Writer) MarkUnsure() { w.unsure = true }

// ForgetFormats is for when columns may have moved.
func (w *Writer) ForgetFormats() { w.formats = nil }

// HasMinted reports whether a text has a key that the last batch made up.
func (w *Writer) HasMinted(text string) bool {
	return w.minted != "" && strings.Contains(text, w.minted)
}

// attach returns the tab as it is now, ready for a batch. If it returns table.ErrAgain, the tab must be read anew.
func (w *Writer) attach(ctx context.Context, tab *grid.Tab) (*table.Table, error) {
	t, err := w.tableOf(ctx, tab)
	if err != nil {
		return nil, err
	}
	if err := w.Memory.EnsureSaved(ctx); err != nil {
		return nil, err
	}
	if err := w.Editor.Attach(ctx, t); !errors.Is(err, table.ErrAgain) || t.HeaderRow < 0 {
		return t, err
	}
	// The pins were placed only now. They agree with the reading if the header still does, which is far less to read.
	values, err := w.Editor.Client.Read(ctx, []gsheets.Range{{Tab: t.ID, Top: t.HeaderRow, Bottom: t.Top()}}, t.Columns)
	if err != nil {
		return nil, err
	}
	var header []string
	err = gsheets.EachRow(values, func(_ int, cells sheetcell.Row) error {
		header = grid.Texts(cells)
		return nil
	})
	if err != nil || !slices.Equal(header, grid.Texts(tab.Row(tab.HeaderRow))) {
		w.Editor.Unpin(t.ID)
		return nil, cmp.Or(err, table.ErrAgain)
	}
	if t, err = w.tableOf(ctx, tab); err != nil {
		return nil, err
	}
	return t, w.Editor.Attach(ctx, t)
}

func (w *Writer) tableOf(ctx context.Context, tab *grid.Tab) (*table.Table, error) {
	refresh := w.Editor.RefreshUnlessRenewed
	// A repair copies from a receipt, which only a new list of the tabs has.
	if w.Memory.State.NeedsRepair() {
		refresh = w.Editor.Refresh
	}
	if err := refresh(ctx); err != nil {
		return nil, err
	}
	info := w.Editor.Book.Tab(*w.Memory.State.Tab)
	if info == nil || info.Columns < len(tab.Row(tab.HeaderRow)) || info.Rows < tab.End {
		return nil, table.ErrAgain
	}
	return &table.Table{
		Tab:           *info,
		Stream:        w.Memory.State.Stream,
		Unsorted:      true,
		PeopleAddRows: true,
		KeepsFilter:   info.IsLockedWhole(),
		Bare:          tab.IsBare(),
		HeaderRow:     tab.HeaderRow,
		Header:        tab.Header(),
		End:           max(tab.End, tab.HeaderRow+1),
		Footer:        tab.FooterTop(),
	}, nil
}

// sweep has the next batch delete the hidden tabs that nothing needs any more.
func (w *Writer) sweep() {
	state := &w.Memory.State
	for _, role := range []gsheets.Role{gsheets.RoleReceipt, gsheets.RoleStaging} {
		for _, tab := range w.Editor.Marked(state.Stream, role) {
			if !slices.ContainsFunc(state.Damage, func(d receipt.Damage) bool { return d.Receipt == tab.ID }) {
				w.Editor.Discard(tab)
			}
		}
	}
}
