package table

import (
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Google moves a reference down when rows are inserted at its first row, and widens
// one only when they are inserted inside it. So rows are never inserted at the first
// row under the header, and are inserted above a last row, not below it.

// Floor returns the row at which the room for records ends.
func (t *Table) Floor() int {
	if t.Footer > 0 {
		return t.Footer
	}
	return t.Rows
}

// insertRows adds rows at exactly this place, in the format of the records around them and not of the header.
func (t *Table) insertRows(at, count int) []gsheets.Request {
	likeBefore := at > t.Top() || at >= t.Rows
	requests := []gsheets.Request{gsheets.Rows.Insert(t.ID, at, count, likeBefore)}
	if likeBefore && at == t.Top() {
		requests = append(requests, gsheets.ClearFormat(gsheets.Range{Tab: t.ID, Top: at, Bottom: at + count}))
	}
	t.resized(at, count)
	return requests
}

// resized notes that rows were inserted at a place, or deleted if count is negative.
func (t *Table) resized(at, count int) {
	t.Rows += count
	if t.Footer > 0 && at <= t.Footer {
		t.Footer += count
	}
	t.Tables = slices.Clone(t.Tables)
	for i, native := range t.Tables {
		if at <= native.Top {
			t.Tables[i].Top += count
		}
		if at < native.Bottom {
			t.Tables[i].Bottom += count
		}
	}
}

// growth is how rows were added. The rows from at on have moved down, and with widens a range that ended just above takes them in.
type growth struct {
	at       int
	widens   bool
	requests []gsheets.Request
}

// extend adds rows where some end, at bottom, so that the ranges which ended there take them in. They go in above
// the last of those rows. If that is a record, it is then moved back up, with the references to it alone.
func (t *Table) extend(bottom, count int) growth {
	last := bottom - 1
	isRecord := last < t.End
	merged := slices.ContainsFunc(t.Merges, func(m gsheets.Range) bool { return m.Top <= last && last < m.Bottom && m.Bottom-m.Top > 1 })
	if last <= t.Top() || last < t.FrozenRows || merged {
		at := max(bottom, min(t.Top()+1, t.Floor()))
		return growth{at: at, requests: t.insertRows(at, count)}
	}
	// Rows that take their format from below need a row there, so this fails if the grid has just become shorter.
	g := growth{at: last, requests: []gsheets.Request{gsheets.Rows.Insert(t.ID, last, count, false)}}
	if isRecord {
		g = growth{at: bottom, widens: true, requests: append(g.requests, gsheets.Rows.MoveUp(t.ID, last+count, last))}
	}
	t.resized(g.at, count)
	return g
}

// styleLikeModel gives the blank rows that count records are about to fill the formats and rules of the last record, as inserted rows would
// have. Where people add rows, only an empty table has its blank ones filled, and those keep what people have given them.
func (t *Table) styleLikeModel(count int) (requests []gsheets.Request) {
	model := t.modelRow()
	bottom := min(t.End+count, t.foot.blankUntil)
	if bottom <= model+1 || t.PeopleAddRows {
		return nil
	}
	columns := slices.DeleteFunc(
		sheetcell.Sequence(t.Columns),
		func(column int) bool { return t.foot.unstyled[column] || !t.hasHeader(column) },
	)
	for _, from := range t.Strips(columns, model, model+1) {
		to := from
		to.Top, to.Bottom = model+1, bottom
		requests = append(requests, gsheets.PasteFormats.Repeat(from, to), gsheets.PasteRules.Repeat(from, to))
	}
	return requests
}

// shiftDown leaves count blank rows at top, by copying the cells from there to an inserted gap down by as many.
// Those cells were blank when they were read, but this loses nothing if they no longer are. Unlike
// inserting the rows at top, it leaves references to them where they are.
func (t *Table) shiftDown(top, gap, count int, columns []int) (requests []gsheets.Request) {
	for _, strip := range t.Strips(columns, top, gap) {
		vacated := strip
		vacated.Bottom = min(gap, top+count)
		requests = append(requests, gsheets.PasteEntries.Copy(strip, t.ID, top+count, strip.Left), gsheets.Clear(vacated))
	}
	return requests
}

// openRows returns the step that makes count rows for new records at the end, with the formulas that are filled down to there.
func (t *Table) openRows(count int) (step Step) {
	f := &t.foot
	step.Requests = t.styleLikeModel(count)
	grown := t.extend(f.blankUntil, count)
	gap := grown.at
	step.Requests = append(step.Requests, grown.requests...)
	if gap > t.End {
		moving := slices.DeleteFunc(sheetcell.Sequence(t.Columns), func(column int) bool { return f.anchored[column] })
		step.Requests = append(step.Requests, t.shiftDown(t.End, gap, count, moving)...)
		step.Cells = (gap - t.End) * len(moving)
	}
	for column, c := range f.survey.columns {
		if f.anchored[column] {
			c.makeGap(gap, count)
		} else {
			c.makeGap(t.End, count)
		}
	}
	f.survey.followInsert(gap, count, grown.widens)
	step.Requests = append(step.Requests, f.survey.fillDown(t.End, t.End+count, true)...)
	t.End += count
	f.blankUntil += count
	step.Requests = append(step.Requests, t.widenNativeTable(t.End)...)
	return step
}

// OpenTopRow returns the step that makes a row for a header in a tab that was read as empty.
func (t *Table) OpenTopRow() Step {
	gap := max(1, min(t.Rows-1, maxBlankCells/t.Columns))
	requests := append(t.insertRows(gap, 1), t.shiftDown(0, gap, 1, sheetcell.Sequence(t.Columns))...)
	return Step{Table: t, Requests: requests, Pastes: true, Resizes: true, Adds: t.Columns}
}

// spareRowsFor returns the requests that keep two rows under the header while some are deleted. A range
// that loses all its rows is gone for good, and one that is left with a single row cannot be widened.
// So if nine of ten records go, one blank row is first added after the tenth.
func (t *Table) spareRowsFor(deleted []int) (requests []gsheets.Request) {
	if len(deleted) == 0 {
		return nil
	}
	bottom := min(t.Floor(), max(t.End, t.Top()+2))
	lacking := min(2, bottom-t.Top()) - (bottom - t.Top() - len(deleted))
	switch {
	case lacking <= 0 || slices.Max(deleted) >= t.End:
	case bottom > t.End:
		requests = append(t.insertRows(t.End, lacking), t.unbox(t.End, lacking)...)
	default:
		grown := t.extend(t.End, lacking)
		requests = slices.Concat(grown.requests, t.unbox(grown.at, lacking))
	}
	// Google refuses to delete the last row that is not frozen.
	if t.Rows-len(deleted) <= max(t.FrozenRows, t.Top()) {
		requests = append(requests, gsheets.Rows.Append(t.ID, 1))
		t.Rows++
	}
	return requests
}

// unbox gives BlankRules to rows that the same batch has inserted, and takes out the FALSE that they have inherited.
func (t *Table) unbox(top, count int) (requests []gsheets.Request) {
	for _, column := range slices.Sorted(maps.Keys(t.BlankRules)) {
		cells := gsheets.Range{Tab: t.ID, Top: top, Bottom: top + count, Left: column, Right: column + 1}
		requests = append(requests, gsheets.SetRule(cells, t.BlankRules[column]), gsheets.Clear(cells))
	}
	return requests
}
