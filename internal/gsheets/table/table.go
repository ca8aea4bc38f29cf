package table

import (
	"slices"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

// Table is a tab seen as rows under a header. Some of its columns are ours, and
// the rest belong to people.
type Table struct {
	gsheets.Tab
	Stream string
	// Fields are our columns, with the kind of the typed cells in them.
	Fields []normalize.Column
	// Former reports whether a field had a column in an earlier run. Only then is
	// a header in another letter case taken for it, and not for a column of people's.
	// On a tab that is new to us there is no telling, and any field may match.
	Former func(header string) bool
	// Wrote reports whether we are sure to have written a column with this header.
	Wrote func(header string) bool
	// LostFields is set if we wrote fields that the stream no longer has, whether or not their columns are left.
	LostFields bool
	// ShortHead has Open read only a few rows at the top. It reads more if the first does not name every field.
	ShortHead bool
	// LooseNames lets any field match a header in another spelling, and names such as column_B match the columns that they were made for.
	LooseNames bool
	// Replacing is set if all rows are about to be replaced. Open then looks for totals among all of them.
	Replacing bool
	// Staged, if set, is what Open must find in the staging tab before any of it is pasted.
	Staged *Expectation

	// Peeks are rows that Open is to read in passing, for Peeked.
	Peeks []Span
	// Unsorted puts new columns last, even if the headers are in alphabetical order.
	Unsorted bool
	// Order is that of new columns among themselves.
	Order Order
	// PeopleAddRows is set if they type records under the last one.
	PeopleAddRows bool
	// StartsWithBox is set if the first row has a checkbox in one of our columns. Copying blank rows down would strew its FALSE.
	StartsWithBox bool
	// BlankRules has, for some columns, the rule that an inserted blank row gets in place of its neighbour's checkbox.
	BlankRules map[int]gsheets.Rule
	// KeepsFilter is set if this account may not lift the filter. Only rows that a receipt has just copied may then be written.
	KeepsFilter bool
	// Bare is set if their columns are known to hold no formula, and nothing that an append must work around.
	Bare bool

	// The rest is set by Open, or by a caller of Attach.

	// HeaderRow is -1 for an empty tab.
	HeaderRow int
	Header    []string
	// Own has the column of each field, or -1.
	Own []int
	// End is the row after the last with anything in our columns.
	End int
	// Repeated lists the header cells that name a field a second time.
	Repeated []string
	// Retired are the columns of fields that have left the stream.
	Retired []int
	// Footer is the first row that belongs to the totals under the records, or 0. BuriedTotal is a total with records under it, or 0.
	Footer, BuriedTotal int

	// formats are those of the first row, for each field.
	formats []*sheets.NumberFormat
	// seen is the first reading of Open.
	seen  gsheets.FormattedCells
	pins  *pins
	foot  foot
	boxes boxes
	// headTop is where the search for the header starts.
	headTop int
	// lastHeaderRow has the values of that row alone, as a receipt copies it. Header has the names, with any group headings.
	lastHeaderRow []string
	// lastRecord has cells of the row before End.
	lastRecord sheetcell.Row
	// headerCells and footerCells are those in our columns.
	headerCells, footerCells sheetcell.Row
}

// Top returns the first row under the header.
func (t *Table) Top() int { return t.HeaderRow + 1 }

// Peeked returns one of the rows of Peeks.
func (t *Table) Peeked(row int) sheetcell.Row { return t.seen.Row(row) }

// Record appends a row's cells in our columns to dst, in the order of Fields.
func (t *Table) Record(dst, row sheetcell.Row) sheetcell.Row { return pick(dst, row, t.Own) }

func pick(dst, row sheetcell.Row, columns []int) sheetcell.Row {
	for _, column := range columns {
		dst = append(dst, row.At(column))
	}
	return dst
}

// OwnRange returns the smallest range that holds our columns of some rows.
func (t *Table) OwnRange(top, bottom int) gsheets.Range {
	return gsheets.Range{Tab: t.ID, Top: top, Bottom: bottom, Left: max(0, slices.Min(t.Own)), Right: slices.Max(t.Own) + 1}
}

func (t *Table) wholeRows(top, bottom int) gsheets.Range {
	return gsheets.Range{Tab: t.ID, Top: top, Bottom: bottom, Right: t.Columns}
}

// Strips returns a range for each run of neighbouring columns, left to right.
func (t *Table) Strips(columns []int, top, bottom int) (ranges []gsheets.Range) {
	columns = slices.Sorted(slices.Values(columns))
	for _, r := range runs(columns, columns) {
		ranges = append(ranges, gsheets.Range{Tab: t.ID, Top: top, Bottom: bottom, Left: r.to, Right: r.to + r.count})
	}
	return ranges
}

// Covering returns ranges like shape that cover the rows, which are in order.
// Reading a few rows too many is cheaper than asking for another range.
func Covering(shape gsheets.Range, rows []int) (ranges []gsheets.Range) {
	const gap = 32
	for _, row := range rows {
		if last := len(ranges) - 1; last >= 0 && row < ranges[last].Bottom+gap {
			ranges[last].Bottom = row + 1
			continue
		}
		shape.Top, shape.Bottom = row, row+1
		ranges = append(ranges, shape)
	}
	return ranges
}

// others returns the columns below width that are not in own.
func others(own []int, width int) (columns []int) {
	taken := make([]bool, width)
	for _, column := range own {
		if column >= 0 {
			taken[column] = true
		}
	}
	for column, isOwn := range taken {
		if !isOwn {
			columns = append(columns, column)
		}
	}
	return columns
}

// run is a stretch of columns that one paste can carry.
type run struct{ from, to, count int }

// runs pairs two lists of columns, skipping those that go to -1.
func runs(from, to []int) (list []run) {
	for i, column := range to {
		if column < 0 {
			continue
		}
		if last := len(list) - 1; last >= 0 && list[last].from+list[last].count == from[i] && list[last].to+list[last].count == column {
			list[last].count++
		} else {
			list = append(list, run{from[i], column, 1})
		}
	}
	return list
}
