package push

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A protected cell keeps what a misdirected write has left there. The base takes that too, so that it passes for no edit.
// The cell then lags behind the store like any other that is protected, and holds its row.

// spareRepair takes such cells out of a misdirected write, and reports whether there were any.
// It leaves in those of the key, of people's own columns and of rows without a base, since no merge would put them right.
func (w *Writer) spareRepair(
	update *memory.Update,
	tab *grid.Tab,
	layout *binding.Layout,
	write *receipt.MisdirectedWrite,
	repair receipt.Repair,
) (spared bool) {
	row := w.recordOf(tab, repair)
	for n, at := range repair.To {
		if tab.Info.MayPatchCell(repair.Row, at) {
			continue
		}
		from := repair.From[n]
		column := slices.Index(layout.Positions(), at)
		switch {
		case at == layout.StatusAt && !grid.IsPeoples(write.Before.At(from)):
		case row != nil && column >= 0 && !slices.Contains(layout.Key, column):
			w.acceptInBase(update, &layout.Columns[column], column, row, write.Before.At(from))
		default:
			continue
		}
		write.Cells = slices.DeleteFunc(write.Cells, func(cell receipt.Write) bool { return cell.At == from })
		write.Done = len(write.Cells) == 0
		spared = true
	}
	return spared
}

// recordOf returns the row that a repair is for, if it is sure to be that one and has a base.
func (w *Writer) recordOf(tab *grid.Tab, repair receipt.Repair) *merge.SheetRow {
	i, found := slices.BinarySearchFunc(tab.Parsed, repair.Row, func(row merge.SheetRow, number int) int { return row.Number - number })
	if !found || !repair.Unique || w.Memory.Base.Values(tab.Parsed[i].Key) == nil {
		return nil
	}
	return &tab.Parsed[i]
}

// acceptInBase enters a cell as the tab has it. If the write has taken an edit from it, that is logged.
func (w *Writer) acceptInBase(update *memory.Update, c *binding.Column, column int, row *merge.SheetRow, before sheetcell.Cell) {
	known := w.Memory.Base.Known(row.Key)
	if !receipt.Alike(before, c.Domain.Cell(known.AsShown()[column])) {
		update.Conflicts = append(update.Conflicts, merge.Conflict{
			Key:    row.Key,
			Column: c.Name,
			Winner: merge.Store,
			Kept:   known.Values[column],
			Lost:   w.Memory.Spell(c.Header, before),
			Reason: "a write hit the wrong row, and the cell is protected now",
		})
	}
	known.Values = slices.Clone(known.Values)
	known.Values[column] = row.Values[column]
	known.Labels = known.Labels.With(column, row.Labels.At(column))
	update.SetBase(row.Key, known)
}
