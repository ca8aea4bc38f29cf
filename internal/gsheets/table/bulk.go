package table

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A cell takes five times the bytes in a batch that it takes in an upload. So where a bulk patch writes the same
// columns of many neighbouring rows, it uploads those cells and pastes them. A paste that went wrong would pass for
// people's edits, so the same batch copies what the paste has left to the end of the receipt, where each cell is checked.

const (
	// The first cells of a run go in the batch, so that a short run is spared the requests of a paste.
	leadingCells = 40
	// pastedCellBytes is what a pasted cell counts for. It bounds the journal, which has every cell.
	pastedCellBytes = 16
)

// StopPasting is for when a paste has gone wrong. Later patches bring all their cells along.
func (e *Editor) StopPasting() { e.doubtsPastes = true }

// takesPastes reports whether records can be pasted over. A paste skips filtered rows, and may not cover a part of a merged cell.
func (t *Table) takesPastes() bool {
	return !t.KeepsFilter && !slices.ContainsFunc(t.Merges, func(merged gsheets.Range) bool { return merged.Bottom > t.Top() })
}

// pastesNext reports whether the patch's next write, of so many cells, is to be pasted.
// One column alone would save too little time to be worth four more calls of the quota.
func (p *Patch) pastesNext(cells int) bool {
	hasRoom := p.cells+6*p.table.Columns <= p.room
	return p.Bulk && p.mayPaste && cells > 1 && p.runCells >= leadingCells && hasRoom
}

// stageWrites uploads the cells of the edits that are to be pasted, and returns how many edits those are.
// If there are too few to make up for the calls, they go in the batch after all.
func (p *Patch) stageWrites(ctx context.Context, edits []Edit) (count int, err error) {
	var pasted []*Edit
	var cells, width int
	for i := range edits {
		if edit := &edits[i]; edit.pasted {
			pasted = append(pasted, edit)
			cells += len(edit.Columns)
			width = max(width, len(edit.Columns))
		}
	}
	if cells <= maxUnstagedCells {
		for _, edit := range pasted {
			edit.pasted = false
		}
		return 0, nil
	}
	records := make([]sheetcell.Row, len(pasted))
	for i, edit := range pasted {
		records[i] = make(sheetcell.Row, width)
		copy(records[i], edit.from.cells[0])
	}
	tab, err := p.stage(ctx, records)
	if err != nil {
		return 0, err
	}
	for i, edit := range pasted {
		edit.from = Source{Tab: tab, Top: i}
	}
	return len(pasted), nil
}

// pasteRun pastes the staged cells of some edits that continue each other, and copies the result to the receipt from a row on.
func (t *Table) pasteRun(edits []Edit, receiptTab int64, resultsTop int) []gsheets.Request {
	first, count := edits[0], len(edits)
	columns := runs(sheetcell.Sequence(len(first.Columns)), first.Columns)
	requests := t.copyColumns(gsheets.PasteValues, first.from, columns, count, first.Row)
	for _, strip := range t.Strips(first.Columns, first.Row, first.Row+count) {
		requests = append(requests, gsheets.PasteAll.Copy(strip, receiptTab, resultsTop+first.from.Top, strip.Left))
	}
	return requests
}

// readPasted returns what the paste left for each entry of the journal that has one, by the entry's index.
func (e *Editor) readPasted(ctx context.Context, tab *gsheets.Tab, journal *receipt.Journal) (map[int]sheetcell.Row, error) {
	entries, columns := journal.Staged()
	if entries == nil {
		return nil, nil
	}
	width := slices.Max(columns) + 1
	results := make(map[int]sheetcell.Row, len(entries))
	for _, entry := range entries {
		results[entry] = make(sheetcell.Row, width)
	}
	// People may have cut a receipt that was left for a while.
	top := 1 + len(journal.Entries)
	columns = slices.DeleteFunc(columns, func(column int) bool { return column >= tab.Columns })
	strips := (&Table{Tab: *tab}).Strips(columns, top, min(tab.Rows, top+len(entries)))
	err := e.Client.Scan(ctx, strips, func(i, row int, cells sheetcell.Row) error {
		copyStrip(results[entries[row-top]], cells, strips[i])
		return nil
	})
	return results, err
}
