package table

import (
	"context"
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

const (
	// Batches of 9 MB have been reported to pass, and those over 10 MB to fail.
	maxPatchBytes = 8 << 20
	// What a cell and a request take in a batch, beside their text.
	cellBytes, requestBytes = 56, 250
	// More new cells than this are cheaper to upload and paste.
	maxUnstagedCells = 20_000
	// So many cells are copied to a receipt, and read from there, in the time that the requests for a lone row take to send.
	maxBridgedCells = 75
)

// Patch is one batch of changes to a tab in which people edit our columns too.
// Undoing it whole would take their edits back, so the caller keeps the journal
// and judges the receipt.
type Patch struct {
	// Bulk is set for so many writes that the size of the batch decides how long they take.
	// Its receipt then bridges small gaps, long runs are pasted, and a date that replaces another keeps that cell's format.
	Bulk bool
	// AfterWrites are requests that find the cells written, and no row deleted or added yet.
	AfterWrites []gsheets.Request

	editor *Editor
	table  *Table
	edits  []Edit
	added  []sheetcell.Row
	// unfilled has, for some columns, the added rows that are to get no formula there.
	unfilled map[int][]int
	notes    []placedNote
	// staged are the tabs into which cells were uploaded.
	staged []gsheets.Tab
	// lastWritten are the columns of the last Write, and runCells the cells of the writes that it continues and its own.
	lastWritten []int
	runCells    int
	mayPaste    bool

	requests, cells, room int
	weight
}

// NewPatch starts a patch for an attached table.
func (e *Editor) NewPatch(t *Table) *Patch {
	return &Patch{editor: e, table: t, room: e.Free() - 1, unfilled: map[int][]int{}, mayPaste: t.takesPastes() && !e.doubtsPastes}
}

// Empty reports whether the patch changes nothing.
func (p *Patch) Empty() bool { return len(p.edits)+len(p.added) == 0 }

// TakesRecords reports whether Append may be called. People's formulas are filled
// down as they were read, so not in a batch that shifts them by deleting rows.
func (p *Patch) TakesRecords() bool {
	return p.table.Bare || !slices.ContainsFunc(p.edits, func(edit Edit) bool { return edit.Op == opDelete })
}

// Full reports whether further changes must wait for another patch.
func (p *Patch) Full() bool {
	limits := p.editor.Limits
	return !p.Empty() && (p.requests >= limits.Requests || p.bytes >= maxPatchBytes || p.long >= limits.LongCells ||
		p.cells >= limits.Cells || p.cells+3*p.table.Columns > p.room)
}

// add takes an edit of a row that holds seen, and whose new cells weigh written.
func (p *Patch) add(edit Edit, seen sheetcell.Row, written weight) {
	requests := p.requestsFor(edit)
	p.requests += requests
	p.bytes += requests * requestBytes
	p.edits = append(p.edits, edit)
	p.cells += p.table.Columns
	p.long = p.long + weigh(seen).long + written.long
	p.bytes += written.bytes
	if !edit.pasted {
		p.bytes += cellBytes * len(edit.Columns)
		return
	}
	p.bytes += pastedCellBytes * len(edit.Columns)
	p.cells += 2 * len(edit.Columns) // they are pasted, and copied again
	p.room -= 2 * p.table.Columns    // for the staged row, and the result in the receipt
}

// requestsFor estimates how many requests an edit adds.
func (p *Patch) requestsFor(edit Edit) int {
	alone := 1 + max(1, len(edit.Columns), len(edit.into))
	if len(p.edits) == 0 {
		return alone
	}
	last := p.edits[len(p.edits)-1]
	switch {
	case edit.continues(last), last.continues(edit):
		return 0
	case edit.pasted:
		return 3 * len(edit.Columns)
	case !edit.inline || !last.inline || edit.Row != last.Row+1:
		return alone
	case edit.fresh || !slices.Equal(edit.Columns, p.lastWritten):
		return len(edit.Columns)
	}
	return 0
}

// Write sets some cells of a row that was seen to hold seen.
func (p *Patch) Write(row int, seen sheetcell.Row, columns []int, cells sheetcell.Row) {
	edit := Edit{Op: opWrite, Row: row, Columns: columns, from: Source{cells: []sheetcell.Row{cells}}, inline: true}
	edit.fresh = !p.Bulk || p.table.bringsNewDate(seen, columns, cells)
	if !p.extendsRun(edit) {
		p.runCells = 0
	}
	edit.pasted = p.pastesNext(len(columns))
	p.add(edit, seen, weigh(cells))
	p.lastWritten = columns
	p.runCells += len(columns)
}

// extendsRun reports whether a write is to the same columns as the last edit, in the next row.
func (p *Patch) extendsRun(write Edit) bool {
	if len(p.edits) == 0 {
		return false
	}
	last := p.edits[len(p.edits)-1]
	write.pasted = last.pasted
	return write.continues(last)
}

// GapAbove returns the rows between the last write and the next, if it saves time to Pass them.
func (p *Patch) GapAbove(row int) Span {
	if !p.Bulk || len(p.edits) == 0 {
		return Span{}
	}
	top := p.edits[len(p.edits)-1].Row + 1
	cells := (row - top) * p.table.Columns
	if cells < 0 || cells > maxBridgedCells || p.cells+cells+3*p.table.Columns > p.room {
		return Span{}
	}
	return Span{Top: top, Count: row - top}
}

// Pass has the receipt copy a row that stays as it is, so that the rows around it can share their requests.
func (p *Patch) Pass(row int, seen sheetcell.Row) {
	p.add(Edit{Op: opWrite, Row: row, inline: true}, seen, weight{bytes: len("{},")})
}

// Delete removes a row.
func (p *Patch) Delete(row int, seen sheetcell.Row) {
	p.add(Edit{Op: opDelete, Row: row}, seen, weight{})
}

// Kept is a row of an earlier receipt.
type Kept struct {
	Receipt int64
	Index   int
	Cells   sheetcell.Row
}

// source pastes from the receipt, which brings back formulas and formats too, unless someone has deleted it.
func (p *Patch) source(kept Kept, columns []int) Source {
	if p.editor.Book.Tab(kept.Receipt) == nil {
		return Source{cells: []sheetcell.Row{pick(nil, kept.Cells, columns)}}
	}
	return Source{Tab: kept.Receipt, Top: kept.Index + 1, columns: columns}
}

// Restore copies some columns of a kept row to others of the table.
func (p *Patch) Restore(row int, seen sheetcell.Row, kept Kept, from, to []int) {
	edit := Edit{Op: opWrite, Row: row, Columns: to, from: p.source(kept, from)}
	p.add(edit, seen, weigh(kept.Cells))
}

// Return inserts a kept row. into has the place of each of its columns, or -1.
func (p *Patch) Return(row int, kept Kept, into []int) {
	p.add(Edit{Op: opInsert, Row: row, from: p.source(kept, sheetcell.Sequence(len(into))), into: into}, nil, weigh(kept.Cells))
	p.cells += p.table.Columns
}

// Append adds a record, which has a cell for each field, after the last. It gets
// the formulas that are filled down to it, except in some columns.
func (p *Patch) Append(record sheetcell.Row, except []int) {
	for _, column := range except {
		rows := p.unfilled[column]
		if len(rows) == 0 || rows[len(rows)-1] != len(p.added)-1 {
			p.requests++
		}
		p.unfilled[column] = append(rows, len(p.added))
	}
	p.added = append(p.added, record)
	p.long += weigh(record).long
	p.cells += p.table.Columns
	p.room -= len(record) // for its staged copy
}

// Prepare uploads what the patch needs, and returns its step and the receipt that this will leave.
// The journal has an entry for each edit, as they were given. Prepare puts them in the order of the receipt's rows.
func (p *Patch) Prepare(ctx context.Context, journal *receipt.Journal) (step Step, receiptTab *gsheets.Tab, err error) {
	t, edits := p.table, make([]Edit, len(p.edits))
	order := sheetcell.Sequence(len(edits))
	slices.SortStableFunc(order, func(a, b int) int { return inBatchOrder(p.edits[a], p.edits[b]) })
	for i, given := range order {
		edits[i] = p.edits[given]
	}
	pasted, err := p.stageWrites(ctx, edits)
	if err != nil {
		return Step{}, nil, err
	}
	entries := make([]receipt.Entry, len(order))
	for i, given := range order {
		entries[i] = journal.Entries[given]
		entries[i].Staged = edits[i].pasted
	}
	journal.Entries = entries
	receiptTab, requests := t.newReceipt(len(edits), pasted, 0, nil)
	step = t.copyAndEdit(edits, receiptTab, requests, p.AfterWrites)
	planned := p.editor.Book
	if len(p.added) > 0 {
		adding, err := p.appendStep(ctx)
		if err != nil {
			return Step{}, nil, err
		}
		step = step.Then(adding)
	}
	if p.staged == nil {
		step.Planned = planned
	}
	for _, staged := range p.staged {
		step.Requests = append(step.Requests, gsheets.DeleteTab(staged.ID))
		step.Frees += staged.Cells()
	}
	step.Cells, step.Divisible = p.cells, len(p.edits)+len(p.added) > 1
	step.patchReceipt = receiptTab
	return step, receiptTab, nil
}

func (p *Patch) appendStep(ctx context.Context) (step Step, err error) {
	t := p.table
	from := Source{cells: p.added}
	bytes := p.bytes
	for _, record := range p.added[:min(len(p.added), maxUnstagedCells)] {
		bytes += weigh(record).bytes + cellBytes*len(record)
	}
	if len(p.added)*len(t.Fields) > maxUnstagedCells || bytes > maxPatchBytes {
		from = Source{Samples: samplesOf(p.added)}
		if from.Tab, err = p.stage(ctx, p.added); err != nil {
			return Step{}, err
		}
	}
	if err := p.editor.ReadFeet(ctx, []*Table{t}); err != nil {
		return Step{}, err
	}
	top := t.End
	step = t.Append(from, len(p.added))
	for _, column := range slices.Sorted(maps.Keys(p.unfilled)) {
		if c := t.foot.survey.columns[column]; c == nil || !c.extends {
			continue
		}
		for _, r := range runs(p.unfilled[column], p.unfilled[column]) {
			step.Requests = append(
				step.Requests,
				gsheets.Clear(gsheets.Range{Tab: t.ID, Top: top + r.to, Bottom: top + r.to + r.count, Left: column, Right: column + 1}),
			)
		}
	}
	for _, note := range p.notes {
		step.Requests = append(step.Requests, note.requests(t, top)...)
	}
	return step, nil
}

// stage uploads records of one length to a tab that the patch's step will delete.
func (p *Patch) stage(ctx context.Context, records []sheetcell.Row) (tab int64, err error) {
	tab, err = p.editor.stage(ctx, p.table.Stream, records)
	p.staged = append(p.staged, gsheets.Tab{ID: tab, Rows: len(records), Columns: len(records[0])})
	return tab, err
}

// Landed is for when the patch's step has been applied. That has deleted its staging tabs, which the book may still list.
func (p *Patch) Landed() {
	for _, staged := range p.staged {
		p.editor.Book.Forget(staged.ID)
	}
}
