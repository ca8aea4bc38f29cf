package push

import (
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/guide"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// builder makes a patch, and the journal by which its receipt is judged.
type builder struct {
	patch  *table.Patch
	layout *binding.Layout
	tab    *grid.Tab
	table  *table.Table
	batch  *memory.Batch
	update *memory.Update
	// notes are those on the rows that have left the tab.
	notes map[string][]memory.Note
	// nonce goes into each key that it makes up.
	nonce string
	// followUp is set if the batch will leave work for another cycle.
	followUp bool
	// guides are those that the tab has.
	guides guide.Set
}

// bulkRows is how many scattered rows take about as long to send as a call takes anyway.
const bulkRows = 200

// take moves as much of the plan into the patch as fits. What is left keeps its positions.
func (b *builder) take(in merge.Input, plan *merge.Plan, editor *table.Editor) error {
	b.patch.Bulk = len(plan.Pushes) >= bulkRows
	for ; len(plan.Pushes) > 0 && !b.patch.Full(); plan.Pushes = plan.Pushes[1:] {
		push := plan.Pushes[0]
		known := in.Base.Known(push.Key)
		b.bridge(b.patch.GapAbove(push.Row.Number))
		b.push(push, in.Store.At(push.Key))
		b.followUp = b.followUp || push.Stamp || push.Shared || (known.Note != "" && !known.Shown)
	}
	removals := len(plan.Removals)
	for last := removals - 1; last >= 0 && !b.patch.Full(); last-- {
		b.remove(plan.Removals[last], removals)
		// It may have repeated another row's key, which is then held no longer.
		b.followUp = b.followUp || len(plan.Held) > 0
		plan.Removals = plan.Removals[:last]
	}
	if !b.patch.TakesRecords() {
		return nil
	}
	// Half a table would hide that it does not fit.
	if need := len(plan.Appends) * b.table.Columns; need > 0 && need > editor.Free() {
		if b.patch.Empty() {
			return fault.Refusal(editor.NoRoom(need).Error())
		}
		return nil
	}
	for ; len(plan.Appends) > 0 && !b.patch.Full(); plan.Appends = plan.Appends[1:] {
		key := plan.Appends[0]
		b.append(key, in.Store.At(key), in.Base.Known(key))
	}
	return nil
}

// bridge has the receipt copy some rows that are not written.
func (b *builder) bridge(gap table.Span) {
	for row := gap.Top; row < gap.Bottom(); row++ {
		b.patch.Pass(row, b.tab.Row(row))
		b.batch.Entries = append(b.batch.Entries, receipt.Passing(row))
	}
}

// show returns the text that stands for a value in the tab, and has the batch tell the base if that is a label.
func (b *builder) show(column int, value string) string {
	c := &b.tab.Columns[column]
	if c.Label != nil && !slices.Contains(b.batch.Labelled, column) {
		b.batch.Labelled = append(b.batch.Labelled, column)
	}
	return c.Show(value)
}

// aim starts the journal's entry for a row.
func (b *builder) aim(row int, key string) receipt.Entry {
	return b.batch.Aim(row, key, b.tab.Row(row))
}

// set adds a cell to an entry. value is what the base is then to hold, if anything.
func (b *builder) set(entry *receipt.Entry, at int, cell sheetcell.Cell, value *string) {
	was := sheetcell.DigestOf(sheetcell.Row{b.tab.Cell(entry.Row, at)}, []int{0})
	entry.Cells = append(entry.Cells, receipt.Write{At: at, Was: was, Cell: cell, Value: value})
}

// write adds an entry's cells to the patch.
func (b *builder) write(entry receipt.Entry) {
	slices.SortFunc(entry.Cells, func(a, b receipt.Write) int { return a.At - b.At })
	columns := make([]int, len(entry.Cells))
	cells := make(sheetcell.Row, len(entry.Cells))
	for i, w := range entry.Cells {
		columns[i] = w.At
		cells[i] = w.Cell
	}
	b.patch.Write(entry.Row, b.tab.Row(entry.Row), columns, cells)
	b.batch.Entries = append(b.batch.Entries, entry)
}

func (b *builder) push(push merge.Push, stored merge.Row) {
	entry := b.aim(push.Row.Number, push.Key)
	if push.Adds {
		entry.Adds = true
		b.putBackIn(&entry)
	}
	if push.Shared {
		entry.Identity = 0
	}
	for _, column := range push.Columns {
		c := &b.layout.Columns[column]
		b.set(&entry, c.At, c.Domain.Cell(b.show(column, stored[column])), &stored[column])
		if formula, replaces := b.tab.Formulas[entry.Row][c.At]; replaces {
			if entry.Formulas == nil {
				entry.Formulas = map[int][]byte{}
			}
			entry.Formulas[c.At] = []byte(formula)
			b.followUp = true // the row is to tell of it
		}
	}
	if push.Stamp {
		b.stamp(&entry, push.Row.Values)
	}
	if push.Status != push.Row.Status && !push.Row.StatusTaken {
		b.set(&entry, b.layout.StatusAt, sheetcell.TextCell(push.Status), nil)
	}
	b.write(entry)
}

// stamp gives a new row a placeholder key, or else the parts of its key that it lacks.
func (b *builder) stamp(entry *receipt.Entry, values merge.Row) {
	name := b.nonce + "-" + strconv.FormatInt(int64(entry.Row), 36)
	for _, column := range b.layout.Key {
		switch c := &b.layout.Columns[column]; {
		case b.layout.Assigned():
			b.set(entry, c.At, sheetcell.TextCell("new-"+name), nil)
		case c.Mint != "" && values[column] == "":
			b.set(entry, c.At, sheetcell.TextCell(c.Mint+name), nil)
		}
	}
}

// remove deletes a row, which is one of so many, or only empties our cells if people's formulas need it or some of it is protected.
func (b *builder) remove(removal merge.Removal, removals int) {
	entry := b.aim(removal.Row.Number, removal.Key)
	entry.Removes = true
	if removal.Leaves {
		b.batch.Leaving = append(b.batch.Leaving, removal.Key)
		b.batch.Spilled = b.tab.Spilled
	}
	entry.Identity = 0
	for _, column := range removal.Typed {
		entry.Typed = append(entry.Typed, b.layout.Columns[column].At)
	}
	cells := b.tab.Row(entry.Row)
	needed, formulas := b.table.JudgeDeletion(entry.Row, removals, b.tab.Formulas)
	// Where few rows are left, blank ones are inserted in their place.
	needsSpare := b.table.End-b.table.Top()-removals < 2
	mayDelete := b.table.MayShiftRows(entry.Row, entry.Row+1) && (!needsSpare || b.table.MayShiftRows(b.table.Top(), 0))
	if !needed && mayDelete {
		entry.Formulas = formulas
		b.patch.Delete(entry.Row, cells)
		b.batch.Entries = append(b.batch.Entries, entry)
		return
	}
	for _, at := range append(slices.Clone(b.batch.Own), b.layout.StatusAt) {
		peoplesStatus := at == b.layout.StatusAt && grid.IsPeoples(cells.At(at))
		if at >= 0 && !cells.At(at).Formula && !peoplesStatus && b.table.MayEditCell(entry.Row, at) {
			b.set(&entry, at, b.emptied(entry.Row, at), nil)
		}
	}
	b.write(entry)
}

// append enters the row in the base at once. That is taken back if the batch does not land.
func (b *builder) append(key string, stored merge.Row, known merge.Known) {
	record := make(sheetcell.Row, len(b.table.Fields))
	field := 0
	known.Values = stored
	var unfilled []int
	for column, value := range stored {
		if b.tab.Columns[column].Formula {
			// A formula's result would replace the value that the application has given.
			if value != "" {
				unfilled = append(unfilled, b.layout.Columns[column].At)
			}
			b.followUp = true
			known.Values = slices.Clone(known.Values)
			known.Values[column] = ""
			continue
		}
		shown := b.show(column, value)
		if value != "" {
			record[field] = b.layout.Columns[column].Domain.Cell(shown)
		}
		if b.tab.Columns[column].Label != nil {
			known.Labels = known.Labels.With(column, shown)
		}
		field++
	}
	b.patch.Append(record, unfilled)
	b.putBack(b.notes[key])
	b.update.SetBase(key, known)
	b.batch.Appended = append(b.batch.Appended, key)
	b.followUp = b.followUp || known.Note != ""
}
