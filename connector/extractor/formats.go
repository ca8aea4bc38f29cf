package extractor

import (
	"context"
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/numeral"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A whole number's format can make it a code, such as 00501, or a price. Only the text that it displays tells.

// shownColumn is a column whose displayed text is still to be read.
type shownColumn struct {
	table  *table
	column int
	// see takes the text of each cell that is no total, and not just digits without a leading zero.
	see func(shown string)
}

// wholeNumbers is what a column's numbers say about whether its formats are worth a call.
type wholeNumbers struct {
	// found is set by a whole number that is not negative, and hasOthers by any other number.
	found, hasOthers bool
	lastRow          int
}

// see takes a plain cell.
func (n *wholeNumbers) see(row int, value []byte) {
	switch {
	case !jsonscan.IsNumber(value):
	case numeral.AllDigits(value):
		n.found = true
	default:
		n.hasOthers = true
	}
	n.lastRow = row
}

// headNumbers returns what the numbers in a column of the head say.
func (t *table) headNumbers(column int) (numbers wholeNumbers) {
	for i := range t.head.Rows() {
		numbers.see(t.headTop+i, t.head.Row(i).At(column))
	}
	return numbers
}

// earlyShownColumns returns the columns whose formats may be needed later. Reading them with the head spares a call.
func (t *table) earlyShownColumns() (columns []int) {
	if t.wanted != nil || t.binding.Fields == nil || t.head.Rows() < headRows {
		return nil
	}
	for column := range t.width() {
		if numbers := t.headNumbers(column); numbers.found && !numbers.hasOthers {
			columns = append(columns, column)
		}
	}
	return columns
}

// surveyShowsFormats reports whether the survey has read all that a column's formats can say.
func (t *table) surveyShowsFormats(column int, numbers wholeNumbers) bool {
	_, wasRead := t.shownColumns[column]
	return wasRead || t.shownToEnd || numbers.lastRow < t.headTop+headRows
}

// seeSurveyed gives the column the text of the rows that the survey read.
func (c shownColumn) seeSurveyed() {
	t := c.table
	grid, column := t.shownHead, c.column
	if whole, wasRead := t.shownColumns[column]; wasRead {
		grid, column = whole, 0
	}
	for number := t.header + 1; number < t.headTop+grid.Rows(); number++ {
		c.seeCell(number, grid.Row(number-t.headTop).At(column))
	}
}

func (c shownColumn) seeCell(row int, shown []byte) {
	// Nearly all are plain digits, which say nothing, and are not worth decoding.
	if len(shown) > 2 && shown[1] != '0' && numeral.AllDigits(shown[1:len(shown)-1]) {
		return
	}
	if _, isTotal := slices.BinarySearch(c.table.totals, row); !isTotal {
		c.see(sheetcell.CellOf(shown).Text)
	}
}

// readShown gives columns the text of all their rows. Those of one spreadsheet share their calls.
func (x *extractor) readShown(ctx context.Context, columns []shownColumn) error {
	bySpreadsheet := map[string][]shownColumn{}
	for _, c := range columns {
		bySpreadsheet[c.table.overflow] = append(bySpreadsheet[c.table.overflow], c)
	}
	for _, overflow := range slices.Sorted(maps.Keys(bySpreadsheet)) {
		client := x.Client
		if overflow != "" {
			client = client.For(overflow, x.Out.Infof)
		}
		if err := x.readShownIn(ctx, client, bySpreadsheet[overflow]); err != nil {
			return err
		}
	}
	return nil
}

func (x *extractor) readShownIn(ctx context.Context, client *gsheets.Client, columns []shownColumn) error {
	extents := make([]gsheets.Extent, len(columns))
	for i, c := range columns {
		extents[i] = gsheets.Extent{Rows: c.table.end - c.table.header - 1, RowWeight: 1}
	}
	for next := (gsheets.Position{}); next.Index < len(extents); {
		plan := gsheets.PageLimits{Weight: x.PageCells, Packed: true}.Cut(extents, next)
		var areas []gsheets.Area
		for _, piece := range plan.Pieces {
			c := columns[piece.Index]
			top := c.table.header + 1 + piece.Offset
			areas = append(areas, columnOf(c.table.rows(top, top+piece.Rows), c.column))
		}
		grids, err := client.ViewAll(ctx, gsheets.Shown, areas)
		if err != nil {
			return err
		}
		for n, grid := range grids {
			for i := range grid.Rows() {
				columns[plan.Pieces[n].Index].seeCell(areas[n].Top+i, grid.Row(i).At(0))
			}
		}
		next = plan.Next
	}
	return nil
}
