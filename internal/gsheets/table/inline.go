package table

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// maxSkippedRows is how many rows without cells take the bytes of a request.
const maxSkippedRows = 40

// block is the cells that one request writes in some columns. It leaves alone each row for which it has none.
type block struct {
	top, left int
	rows      []sheetcell.Row
}

func (b *block) bottom() int { return b.top + len(b.rows) }

// writeInline sets the cells that edits bring along. The edits are in batch order.
// Rows share requests for as long as their receipt has no gap, even if they differ in their columns.
func (t *Table) writeInline(edits []Edit) (requests []gsheets.Request) {
	type columns struct{ left, count int }
	mostSkipped := maxSkippedRows
	// Google may refuse a request that passes over a protected cell.
	if t.Locks != nil {
		mostSkipped = 0
	}
	var blocks []*block
	open := map[columns]*block{}
	for i, edit := range edits {
		if !edit.inline || edit.pasted {
			continue
		}
		if i > 0 && edit.Row != edits[i-1].Row+1 {
			clear(open)
		}
		for _, r := range runs(sheetcell.Sequence(len(edit.Columns)), edit.Columns) {
			b := open[columns{r.to, r.count}]
			if b == nil || edit.Row-b.bottom() > mostSkipped {
				b = &block{top: edit.Row, left: r.to}
				blocks = append(blocks, b)
				open[columns{r.to, r.count}] = b
			}
			b.rows = append(b.rows, make([]sheetcell.Row, edit.Row-b.bottom())...)
			b.rows = append(b.rows, edit.from.cells[0][r.from:r.from+r.count])
		}
	}
	for _, b := range blocks {
		requests = append(requests, gsheets.WriteCells(t.ID, b.top, b.left, b.rows))
	}
	return requests
}

// formatInline makes the dates show as dates that some edits write to the same columns of neighbouring rows.
func (t *Table) formatInline(edits []Edit) []gsheets.Request {
	fresh := slices.ContainsFunc(edits, func(edit Edit) bool { return edit.fresh })
	return t.formatDatesAmong(edits[0].Columns, edits[0].Row, len(edits), fresh)
}

// bringsNewDate reports whether a write puts a date where none was seen.
func (t *Table) bringsNewDate(seen sheetcell.Row, columns []int, cells sheetcell.Row) bool {
	for i, column := range columns {
		field := slices.Index(t.Own, column)
		isDate := field >= 0 && dateFormats[t.Fields[field].Kind] != nil && cells[i].Kind == sheetcell.Number
		if isDate && seen.At(column).Kind != sheetcell.Number {
			return true
		}
	}
	return false
}
