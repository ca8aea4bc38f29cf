package table

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// fewestSkimmedRows keeps a small receipt from taking a second call after a miss.
const fewestSkimmedRows = 400

// skim reads only the columns of a large receipt that can prove a hit. Unless they prove all, the whole of it is needed for the repair.
func (e *Editor) skim(ctx context.Context, tab *gsheets.Tab, journal *receipt.Journal) (met receipt.Copy, allHit bool, err error) {
	columns := journal.ProvingColumns()
	rows := len(journal.Entries)
	// People may have cut a receipt that was left for a while.
	if columns == nil || 2*len(columns) > tab.Columns || slices.Max(columns) >= tab.Columns || rows < fewestSkimmedRows ||
		rows >= tab.Rows {
		return met, false, nil
	}
	header := gsheets.Range{Tab: tab.ID, Bottom: 1, Right: tab.Columns}
	ranges := append((&Table{Tab: *tab}).Strips(columns, 1, 1+rows), header)
	met.Rows = make([]sheetcell.Row, rows)
	width := slices.Max(columns) + 1
	err = e.Client.Scan(ctx, ranges, func(i, row int, cells sheetcell.Row) error {
		if row == 0 {
			met.Header = slices.Clone(cells)
			return nil
		}
		if met.Rows[row-1] == nil {
			met.Rows[row-1] = make(sheetcell.Row, width)
		}
		copyStrip(met.Rows[row-1], cells, ranges[i])
		return nil
	})
	// To take every status for a person's can only turn a hit into a miss.
	return met, err == nil && journal.Judge(met, func(sheetcell.Cell) bool { return true }).AllHit(), err
}

// copyStrip copies the cells of a row that are in a range's columns.
func copyStrip(to, from sheetcell.Row, strip gsheets.Range) {
	for column := strip.Left; column < strip.Right; column++ {
		to[column] = from.At(column)
	}
}
