// Package grid is one reading of a tab: its cells at one moment, and what can be told from them alone. It makes no call.
package grid

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Tab is a tab's cells at one moment.
type Tab struct {
	// Info is nil if the tab was deleted, or is yet to be made.
	Info  *gsheets.Tab
	Title string
	Rows  []sheetcell.Packed
	// HeaderRow is -1 until the header is found. GroupRows is how many rows of group headings are above it.
	HeaderRow, GroupRows int
	// Formulas has those of the rows that were read. HasFormulas is set if any row is known to have one.
	Formulas    map[int]gsheets.Formulas
	HasFormulas bool
	// Spilled has the columns that array formulas fill. A write there would break the formula, and a copy differs from the cell.
	Spilled []int
	// Formatted has all cells with their formats, if the reading was in detail. Info has then come with it too.
	Formatted gsheets.FormattedCells
	// Only has the rows that a partial cycle is about, in order. Few others have then been read.
	Only []int

	// The rest is set by parsing. End is the row after the last with values.
	Columns []merge.Column
	Parsed  []merge.SheetRow
	End     int

	// totals are found when they are first needed.
	totals *header.Footer
}

// SetHeader says where the header is.
func (t *Tab) SetHeader(row, groupRows int) {
	t.HeaderRow = row
	t.GroupRows = groupRows
	t.totals = nil
}

// Keep adds a row that was read.
func (t *Tab) Keep(number int, cells sheetcell.Row, formulas gsheets.Formulas) {
	for len(t.Rows) <= number {
		t.Rows = append(t.Rows, sheetcell.Packed{})
	}
	t.Rows[number] = sheetcell.Pack(cells)
	if formulas == nil {
		return
	}
	if t.Formulas == nil {
		t.Formulas = map[int]gsheets.Formulas{}
	}
	t.Formulas[number] = formulas
	t.HasFormulas = true
}

// Row returns a copy of a row's cells, or nil for one that was not read.
func (t *Tab) Row(number int) sheetcell.Row { return t.packed(number).Unpack(nil) }

// Cell returns one cell, which is empty in a row that was not read.
func (t *Tab) Cell(number, at int) sheetcell.Cell { return t.packed(number).At(at) }

func (t *Tab) packed(number int) sheetcell.Packed {
	if number < 0 || number >= len(t.Rows) {
		return sheetcell.Packed{}
	}
	return t.Rows[number]
}

// Head returns the rows from the top to the last that is or may be the header.
func (t *Tab) Head() header.Head {
	first := slices.IndexFunc(t.Rows, func(row sheetcell.Packed) bool { return header.HasCell(row.Unpack(nil)) })
	end := max(first+header.SearchRows, t.HeaderRow+1)
	rows := make([]sheetcell.Row, min(end, len(t.Rows)))
	for number := range rows {
		rows[number] = t.Row(number)
	}
	return t.Info.Head(0, 0, rows)
}

// Body returns the rows under the header.
func (t *Tab) Body() []sheetcell.Packed { return t.Rows[min(t.HeaderRow+1, len(t.Rows)):] }

// Each visits the rows that are to be merged, and in a whole reading those above them too. A row's memory is reused for the next.
func (t *Tab) Each(visit func(int, sheetcell.Row) bool) {
	if t.Only == nil {
		Unpacked(t.Rows)(visit)
	}
	for _, number := range t.Only {
		if !visit(number, t.Row(number)) {
			return
		}
	}
}

// Spills reports whether an array formula fills a column.
func (t *Tab) Spills(at int) bool { return slices.Contains(t.Spilled, at) }

// Width is that of the longest row.
func (t *Tab) Width() (width int) {
	for _, row := range t.Rows {
		width = max(width, row.Len())
	}
	return width
}

// HeaderTexts returns what tells the columns apart: each header's value, after its group's heading.
func (t *Tab) HeaderTexts() []string {
	if t.GroupRows == 0 {
		return Texts(t.Row(t.HeaderRow))
	}
	return t.Head().Texts(header.Span{Top: t.HeaderRow - t.GroupRows, Row: t.HeaderRow})
}

// Header is HeaderTexts with one for each column of the grid.
func (t *Tab) Header() []string { return t.padded(t.HeaderTexts()) }

// LastHeaderRow is Header without the groups, as a receipt copies it.
func (t *Tab) LastHeaderRow() []string { return t.padded(Texts(t.Row(t.HeaderRow))) }

func (t *Tab) padded(texts []string) []string {
	if t.Info == nil {
		return texts
	}
	width := max(t.Info.Columns, t.Width())
	return append(texts, make([]string, max(0, width-len(texts)))...)
}

// HoldsEntries reports whether a column has anything under its header but formulas and unticked boxes.
func (t *Tab) HoldsEntries(at int) bool { return AnyCell(t.Body(), at, IsEntry) }

// HoldsClearable reports whether a column has an entry under the header that no protected range keeps there.
func (t *Tab) HoldsClearable(at int) bool {
	for i, row := range t.Body() {
		if IsEntry(row.At(at)) && (t.Info == nil || t.Info.MayPatchCell(t.HeaderRow+1+i, at)) {
			return true
		}
	}
	return false
}

// ClearColumn takes a column's entries out of this reading, and out of its copies, which share their rows.
func (t *Tab) ClearColumn(at int) {
	body := t.Body()
	for i, row := range Unpacked(body) {
		if row.At(at).Typed() {
			row[at] = sheetcell.Cell{}
			body[i] = sheetcell.Pack(row)
		}
	}
}

// IsBare reports whether new rows can be added without a look at people's columns.
func (t *Tab) IsBare() bool {
	hasRecords := t.End > t.HeaderRow+1
	isEmpty := t.Only == nil && len(t.Rows) <= t.HeaderRow+1
	return !t.HasFormulas && (hasRecords || isEmpty)
}
