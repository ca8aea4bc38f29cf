package table

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

// Op is what an edit does to its row. Receipts store these names.
type Op string

const (
	opWrite  Op = "write"
	opClear  Op = "clear"
	opDelete Op = "delete"
	opInsert Op = "insert" // only to undo a delete
)

// phase orders a batch so that no edit shifts the row of a later one.
func (op Op) phase() int { return slices.Index([]Op{opWrite, opClear, opDelete, opInsert}, op) }

// Edit is a change to one row, which is found by its position.
type Edit struct {
	Op  Op  `json:"op"`
	Row int `json:"row"`
	// Columns are people's columns that the edit writes. Nil means all of ours.
	Columns []int `json:"columns,omitempty"`
	// Before is what we take the row to hold, in our columns and in Columns.
	Before sheetcell.Digest `json:"before,omitzero"`
	// Wrote is what the written columns hold afterwards.
	Wrote sheetcell.Digest `json:"wrote,omitzero"`
	// Few is set for a write of only some of our cells. Wrote then follows from the row that it has met.
	Few *FewCells `json:"few,omitzero"`
	// Formulas has the text of those among the notes that it takes or brings, by column. A copy
	// would shift their references to other tabs. As bytes they keep the journal in ASCII.
	Formulas map[int][]byte `json:"formulas,omitempty"`

	from Source
	// inline is set for a patch's write, whose cells go in the batch itself unless it is pasted. fresh is set if its dates need their
	// formats.
	inline, pasted, fresh bool
	// into has the columns that an insert fills.
	into   []int
	weight `json:"-"`
}

// weight is how much an edit copies, beside its number of cells.
type weight struct{ long, bytes int }

// TextBytes is the size of the row's text.
func (w weight) TextBytes() int { return w.bytes }

func weigh(row sheetcell.Row) (w weight) {
	for _, cell := range row {
		if cell.Kind == sheetcell.Text {
			w.bytes += len(cell.Text)
		}
		if len(cell.Text) >= normalize.LongCellBytes {
			w.long++
		}
	}
	return w
}

// maxReceiptBytes bounds the memory that checking a receipt takes.
const maxReceiptBytes = 16 << 20

// Seen is a row as it was read.
type Seen struct {
	Row    int
	Digest sheetcell.Digest
	weight
}

// See sums up a row for a later edit of our columns.
func (t *Table) See(row int, cells sheetcell.Row) Seen {
	return Seen{row, sheetcell.DigestOf(cells, t.Own), weigh(cells)}
}

// Update returns the edit that replaces a record by a staged one, which has this LooseDigestOf.
func (s Seen) Update(from Source, wrote sheetcell.Digest, longCells int) Edit {
	return Edit{Op: opWrite, Row: s.Row, Before: s.Digest, Wrote: wrote, from: from, weight: weight{s.long + longCells, s.bytes}}
}

// Delete returns the edit that removes the row. Notes in it are kept for ReturnNotes.
func (s Seen) Delete() Edit {
	return Edit{Op: opDelete, Row: s.Row, Before: s.Digest, weight: s.weight}
}

func (e Edit) written(own []int) []int {
	if e.Columns == nil {
		return own
	}
	return e.Columns
}

// continues reports whether one request can serve both edits.
func (e Edit) continues(previous Edit) bool {
	return e.Op == previous.Op && e.inline == previous.inline && e.pasted == previous.pasted && e.Row == previous.Row+1 &&
		slices.Equal(e.Columns, previous.Columns) && slices.Equal(e.Few.columns(), previous.Few.columns()) &&
		e.from.Tab == previous.from.Tab && (e.from.Tab == 0 || e.from.Top == previous.from.Top+1) &&
		(e.from.cells == nil || e.Op != opInsert)
}

// EditSteps returns the steps that make the edits, each with a receipt that
// takes no more than the free cells given.
func (e *Editor) EditSteps(t *Table, edits []Edit, room int) (steps []Step) {
	// Deleting from the bottom up keeps the positions of later steps true.
	slices.SortFunc(edits, func(a, b Edit) int {
		if a.Op == opDelete && b.Op == opDelete {
			return b.Row - a.Row
		}
		return inBatchOrder(a, b)
	})
	perRun := len(t.Strips(t.Own, 0, 0)) + len(t.formatDates(0, 0, false)) + 1
	// Beside its rows, a receipt has the header, and a journal of far fewer cells.
	most := max(1, min(e.Limits.EditedRows, e.Limits.Cells/(2*t.Columns), room/t.Columns*9/10-2))
	for len(edits) > 0 {
		n := 1
		requests := perRun
		long := edits[0].long
		bytes := edits[0].bytes
		for ; n < min(most, len(edits)); n++ {
			if !edits[n].continues(edits[n-1]) && !edits[n-1].continues(edits[n]) {
				requests += perRun + len(edits[n].Columns) + max(0, len(edits[n].Few.columns())-1)
			}
			requests += len(edits[n].Formulas)
			long, bytes = long+edits[n].long, bytes+edits[n].bytes
			if requests > e.Limits.Requests || long > e.Limits.LongCells || bytes > maxReceiptBytes {
				break
			}
		}
		step := t.editStep(edits[:n], 0)
		step.Divisible = n > 1
		steps = append(steps, step)
		edits = edits[n:]
	}
	return steps
}

func inBatchOrder(a, b Edit) int { return cmp.Or(a.Op.phase()-b.Op.phase(), a.Row-b.Row) }

// editStep copies the rows to a receipt and then edits them, in one batch.
func (t *Table) editStep(edits []Edit, undoes int64) Step {
	slices.SortStableFunc(edits, inBatchOrder)
	journal := storedJournal{Own: t.Own, Retired: t.Retired, Boxes: t.boxes, Loose: true, Edits: edits}
	text, _ := json.Marshal(journal) // numbers and fixed names always encode
	receipt, requests := t.newReceipt(len(edits), 0, undoes, text)
	step := t.copyAndEdit(edits, receipt, requests, nil)
	step.receipt = receipt
	return step
}

// copyAndEdit takes edits in batch order, the requests that make their receipt, and any that follow their writes.
func (t *Table) copyAndEdit(edits []Edit, receipt *gsheets.Tab, requests, afterWrites []gsheets.Request) Step {
	step := Step{Table: t, Pastes: true, Cells: 2 * len(edits) * t.Columns, Adds: receipt.Cells()}

	rows := make([]int, len(edits))
	for i, edit := range edits {
		rows[i] = edit.Row
		if edit.Op == opInsert {
			rows[i] = -1
		}
	}
	for _, r := range runs(sheetcell.Sequence(len(edits)), rows) {
		requests = append(requests, gsheets.PasteAll.Copy(t.wholeRows(r.to, r.to+r.count), receipt.ID, r.from+1, 0))
	}

	writes := t.writeInline(edits)
	var deletes []gsheets.Request
	var inserts [][]Edit
	written := Expectation{Tab: t.ID, Columns: t.Own}
	for start, end := 0, 1; start < len(edits); start, end = end, end+1 {
		for end < len(edits) && edits[end].continues(edits[end-1]) {
			end++
		}
		first, count := edits[start], end-start
		step.LongCells += first.long
		for _, edit := range edits[start+1 : end] {
			step.LongCells += edit.long
			first.from.cells = append(first.from.cells, edit.from.cells...)
		}
		switch first.Op {
		case opWrite:
			if first.pasted {
				writes = append(writes, t.pasteRun(edits[start:end], receipt.ID, 1+len(edits))...)
			}
			if first.inline {
				writes = append(writes, t.formatInline(edits[start:end])...)
				continue
			}
			if first.Few != nil {
				writes = append(writes, t.writeFew(edits[start:end])...)
				continue
			}
			writes = append(writes, t.paste(first.from, count, first.Row, first.written(t.Own), false)...)
			written.Samples = append(written.Samples, t.expect(first.from, count, first.Row).Samples...)
			for _, edit := range edits[start:end] {
				writes = append(writes, t.enterFormulas(edit)...)
			}
		case opClear:
			for _, strip := range t.Strips(first.written(t.Own), first.Row, first.Row+count) {
				writes = append(writes, gsheets.Clear(strip))
			}
		case opDelete:
			deletes = append(deletes, gsheets.Rows.Delete(t.ID, first.Row, count))
			for _, edit := range edits[start:end] {
				step.deleted = append(step.deleted, edit.Row)
			}
		case opInsert:
			inserts = append(inserts, edits[start:end])
		}
	}
	rowsBefore := t.Rows
	slices.Reverse(deletes)
	step.Requests = slices.Concat(requests, writes, afterWrites, t.spareRowsFor(step.deleted), deletes)
	step.Expects = []Expectation{written.afterDeleting(step.deleted)}
	step.Adds += (t.Rows - rowsBefore) * t.Columns
	step.Frees += len(step.deleted) * t.Columns
	for _, row := range slices.Backward(step.deleted) {
		t.resized(row, -1)
	}
	t.End = max(t.Top(), t.End-len(step.deleted))
	for _, group := range inserts {
		at := min(max(group[0].Row, t.Top()+1), t.Floor())
		step.Requests = slices.Concat(
			step.Requests,
			t.insertRows(at, len(group)),
			t.paste(group[0].from, len(group), at, group[0].into, true),
		)
		step.Adds += len(group) * t.Columns
	}
	step.Resizes = len(step.deleted) > 0 || len(inserts) > 0
	return step
}

func (t *Table) enterFormulas(edit Edit) (requests []gsheets.Request) {
	for _, column := range slices.Sorted(maps.Keys(edit.Formulas)) {
		cell := gsheets.Range{Tab: t.ID, Top: edit.Row, Bottom: edit.Row + 1, Left: column, Right: column + 1}
		requests = append(requests, gsheets.Fill(cell, string(edit.Formulas[column])))
	}
	return requests
}
