package extractor

import (
	"context"

	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
)

// noTab is no tab's id.
const noTab = -1

// table is the tab or range that holds a stream in one spreadsheet.
type table struct {
	name string
	// notation is that of a range. Without one, the stream is the whole of a tab.
	notation string
	// target is the tab, or the range in A1 notation. It has noTab for a named range, and for what was not found.
	target gsheets.Range
	// title is that of the tab at the last survey that found it.
	title string
	// required is set if the stream fails without this table.
	required bool
	// hash is the stream's key in the first spreadsheet's list of overflow tabs, if write made the tab.
	hash string
	// siblings are all the tables of a stream that goes on in other spreadsheets.
	// overflow is the id of this table's spreadsheet, or "" in the first.
	siblings []*table
	overflow string
	// givenHeader counts from 1, and is 0 if the header is to be found.
	givenHeader int
	// wanted are the fields that the catalog expects, which tell the header from a title.
	wanted []string
	consumer
	finished bool
	// suspect is set once a survey has found the table unreadable. A second survey must confirm that.
	suspect bool
	// unwitnessed is set once Google has failed to send a whole column, so that pages cannot be checked against one.
	unwitnessed bool
	warnings    []string

	layout
}

// consumer takes a stream's rows, table by table.
type consumer interface {
	// start follows each survey, and sets the table's needs. After the first,
	// the rows come again from the top.
	start(t *table) error
	row(ctx context.Context, r row) error
	// leave follows a table's last row, or its failure. It returns the failure that stands.
	leave(t *table, failure error) error
	// finish is called once. Its error, unlike failure, ends the whole run.
	finish(t *table, failure error) error
}

// layout is what a survey finds, which is the reading of a table's first rows.
type layout struct {
	// absent says why there is no table, unless it is required, and failure why it cannot be read.
	absent  string
	failure error
	// unclear is set if the failure is that another row could be the header.
	unclear bool

	// resolved is the range as the spreadsheet gave it, and area the part of that inside the grid.
	resolved gsheets.Range
	area     gsheets.Area
	// end is the row after the last of the area.
	end     int
	binding binding.Binding
	cells   valuetype.Options

	// head holds the first rows from headTop on, and shownHead their displayed text. If shownToEnd is set, that has all rows.
	headTop         int
	head, shownHead gsheets.Grid
	shownToEnd      bool
	// shownColumns has the displayed text of some whole columns, from headTop on.
	shownColumns map[int]gsheets.Grid
	header       int
	// nativeFooter is the last row of Google's table with this header, if that is its footer, or else 0.
	nativeFooter int
	// totals has the rows that were left out so far.
	totals []int
	// headers and names have an entry for each column of the area.
	headers, names []string

	needs
}

// needs say which renders a table's cells are read in.
type needs struct {
	// fields decide, page by page, which renders it takes to read them.
	fields []field
	// serial always asks for dates as numbers, and onlyShown for nothing but displayed text.
	serial, onlyShown bool
	// infers asks for dates as numbers in any page that has text.
	infers bool
	// key lists columns that are known to tell rows apart.
	key []int
	// previews is set if the highest values of previewColumn are needed before any page is fetched.
	previews      bool
	previewColumn int
	// previewsDates is set if the numbers in that column may be dates.
	previewsDates bool
	// peaks has those values, one for each normalize.Scale.
	peaks [3]peak
	// recent has the highest moments that are no peaks, since they have passed in only some zones.
	recent [3]normalize.Cursor
	// cursors is the whole of that column.
	cursors gsheets.Grid
}

func (t *table) readable() bool { return t.absent == "" && t.failure == nil }

func (t *table) width() int { return t.area.Right - t.area.Left }

// rows returns the area's rows from top to bottom. At the end it stays open, for
// the rows that have been pushed down since the survey.
func (t *table) rows(top, bottom int) gsheets.Area {
	area := t.area
	area.Top = top
	if bottom < t.end {
		area.Bottom = bottom
	}
	return area
}

// column returns all of a column that is under the header.
func (t *table) column(column int) gsheets.Area { return columnOf(t.rows(t.header+1, t.end), column) }

func columnOf(area gsheets.Area, column int) gsheets.Area {
	area.Left, area.Right = area.Left+column, area.Left+column+1
	return area
}

func (t *table) address(r row, column int) string {
	return gsheets.CellAddress(t.area.Title, r.number, t.area.Left+column)
}

// eachHeadCell visits the cells under the header that the survey read.
func (t *table) eachHeadCell(visit func(column int, v valuetype.View)) {
	for i := t.header - t.headTop + 1; i < t.head.Rows(); i++ {
		plain, shown := t.head.Row(i), t.shownHead.Row(i)
		for column := range plain.Len() {
			if value := plain.At(column); value != nil {
				visit(column, valuetype.View{Plain: value, Shown: shown.At(column)})
			}
		}
	}
}

// row is a row of a table, in the renders that were fetched.
type row struct {
	// number counts from 0 at the top of the tab.
	number               int
	plain, serial, shown gsheets.GridRow
	part                 *part
}

// isPlain reports whether a cell's plain render is all there is to it: it is no date, and has no displayed text.
func (r *row) isPlain(column int) bool {
	if r.part.usesStrip {
		return !r.part.dated[column] && !r.part.hasShown
	}
	return !r.serial.Has(column) && !r.part.hasShown
}

// at returns a cell. Its Plain is nil if it is empty.
func (r *row) at(column int) valuetype.View {
	v := valuetype.View{Plain: r.plain.At(column), Serial: r.serial.At(column), Shown: r.shown.At(column)}
	if r.part.usesStrip && r.part.dated[column] {
		v.Serial = r.part.strip.at(r.number, column)
	}
	return v
}
