// Package read reads a sync's tab, and turns its cells into the values of the table's columns. It writes nothing.
package read

import (
	"context"
	"errors"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/lookup"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Reader reads one tab, from one goroutine.
type Reader struct {
	Client *gsheets.Client
	Log    *status.Log
	// Last is the size of the tab, which each whole reading brings up to date.
	Last    *Size
	Lookups *lookup.Set

	shown shownNumbers
}

// Whole reads all of a tab. If detailed is set and the tab is small, its structure and formats come in the same call.
func (r *Reader) Whole(ctx context.Context, info *gsheets.Tab, detailed bool) (*grid.Tab, error) {
	tab := &grid.Tab{Info: info, Title: info.Title, HeaderRow: -1}
	size := Size{known: true, formatBytes: r.Last.formatBytes}
	keep := func(number int, row sheetcell.Row, formulas gsheets.Formulas) error {
		size.add(row)
		if number > store.MaxRows+header.SearchRows || size.Cells > store.MaxCells {
			return fault.Refusef("tab %q has more than %d rows or %d cells, which is the most that is synced; "+
				"make it smaller, but note that a synced row which leaves the tab is deleted on the other side too",
				info.Title, store.MaxRows, store.MaxCells)
		}
		for at, cell := range row {
			if cell.Spilled && !tab.Spills(at) {
				tab.Spilled = append(tab.Spilled, at)
			}
		}
		tab.Keep(number, row, formulas)
		return nil
	}
	err := gsheets.ErrTooMuch
	if detailed && r.Last.mayBeSmall(info.Cells(), r.Client.Sharers()) {
		var bytes int
		bytes, err = r.readDetailed(ctx, tab, keep)
		if err == nil {
			size.formatBytes = max(0, bytes-size.valuesInDetail())
		} else if errors.Is(err, gsheets.ErrTooLarge) {
			size.formatBytes = mostFormatBytes
		}
	}
	if errors.Is(err, gsheets.ErrTooMuch) {
		err = r.readValues(ctx, tab, keep)
	}
	if size.Cells > 0 || err == nil {
		size.HasFormulas = tab.HasFormulas
		*r.Last = size
	}
	return tab, err
}

type rowVisitor = func(number int, row sheetcell.Row, formulas gsheets.Formulas) error

func (r *Reader) readDetailed(ctx context.Context, tab *grid.Tab, visit rowVisitor) (bytes int, err error) {
	cells := max(r.Last.likelyCells(tab.Info.Cells()), r.Last.CellsInDetail())
	detailed, err := r.Client.ReadDetailed(ctx, tab.Info.ID, min(cells, smallCells))
	if err != nil {
		return 0, err
	}
	tab.Info = detailed.Tab
	tab.Title = detailed.Tab.Title
	tab.Formatted = detailed.Cells
	return detailed.Bytes, detailed.Cells.EachRow(visit)
}

func (r *Reader) readValues(ctx context.Context, tab *grid.Tab, visit rowVisitor) error {
	values, err := r.Client.Read(ctx, []gsheets.Range{{Tab: tab.Info.ID}}, r.Last.likelyCells(tab.Info.Cells()))
	if err != nil {
		return err
	}
	return gsheets.EachRowWithFormulas(values, visit)
}

// Rows reads some rows into a tab that has none yet, in one call.
func (r *Reader) Rows(ctx context.Context, tab *grid.Tab, wanted []int) error {
	slices.Sort(wanted)
	fetch := r.Client.Read
	if tab.Spilled != nil {
		fetch = r.Client.ReadSpilled
	}
	values, err := fetch(ctx, table.Covering(gsheets.Range{Tab: tab.Info.ID}, wanted), len(wanted)*tab.Info.Columns)
	if err != nil {
		return err
	}
	tab.Rows = make([]sheetcell.Packed, wanted[len(wanted)-1]+1)
	keepWanted := func(number int, cells sheetcell.Row, formulas gsheets.Formulas) error {
		if _, isWanted := slices.BinarySearch(wanted, number); isWanted {
			tab.Keep(number, cells, formulas)
		}
		return nil
	}
	for i := range values {
		if err := gsheets.EachRowWithFormulas(values[i:i+1], keepWanted); err != nil {
			return err
		}
	}
	return nil
}
