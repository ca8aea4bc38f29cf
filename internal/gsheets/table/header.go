package table

import (
	"context"
	"errors"
	"slices"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

// headEnd returns the row after those that are read to find the header. The last may be the first record.
func (t *Table) headEnd() int {
	if t.ShortHead {
		return shortHeadRows
	}
	return min(t.Rows, t.headTop+header.SearchRows+1)
}

const shortHeadRows = 3

// mayHaveShortHead leaves out small tabs, whose head shows their end too.
func (t *Table) mayHaveShortHead() bool {
	return t.pins.headerRow == 0 && t.headTop == 0 && t.FrozenRows <= 1 && t.Rows > header.SearchRows+1
}

// beginsWithHeader reports whether the first row names every field.
func (t *Table) beginsWithHeader(formatted gsheets.FormattedCells) bool {
	_, found, ok := t.findHeader(formatted)
	return ok && found.Row == 0 && found.Known == len(t.Fields)
}

// startNearPin starts the search just above the row where the header was last found, if that is far down.
func (t *Table) startNearPin() {
	const slack = 10
	if t.headTop == 0 && t.pins.headerRow >= header.SearchRows {
		t.headTop = t.pins.headerRow - slack
	}
}

func (t *Table) findHeader(formatted gsheets.FormattedCells) (head header.Head, found header.Found, ok bool) {
	var rows []sheetcell.Row
	for row := t.headTop; row < min(t.Rows, t.headTop+header.SearchRows); row++ {
		rows = append(rows, formatted.Row(row))
	}
	names := normalize.Schema{Columns: t.Fields}.Headers()
	head = t.Head(t.headTop, 0, rows)
	head.Shown = func(row, column int) string {
		cell := formatted.At(row, column)
		// A format must not hide a name that is spelled out.
		if cell.Shown == "" || (cell.Shown != cell.String() && slices.Contains(names, cell.String())) {
			return cell.String()
		}
		return cell.Shown
	}
	found, ok = header.Find(
		head,
		header.Names{Expected: len(names), In: func(texts []string, row int) int { return header.Matched(t.match(texts, row)) }},
	)
	return head, found, ok
}

// looksFurther moves the head down past blank rows, if the header may be below it.
func (t *Table) looksFurther(formatted gsheets.FormattedCells) bool {
	if header.HasCell(formatted.Row(t.headTop)) || t.headEnd() == t.Rows {
		return false
	}
	if _, found, ok := t.findHeader(formatted); !ok || 2*found.Known > len(t.Fields) {
		return false
	}
	for !header.HasCell(formatted.Row(t.headTop)) {
		t.headTop++
	}
	return true
}

var errFound = errors.New("found")

// findLowHeads moves the head of each table that has nothing in it, but something further down.
func (e *Editor) findLowHeads(ctx context.Context, tables []*Table) (moved bool, err error) {
	for _, t := range tables {
		if t.HeaderRow >= 0 || t.End == 0 {
			continue
		}
		before := t.headTop
		err := e.Client.Scan(ctx, []gsheets.Range{t.wholeRows(0, t.End)}, func(_, row int, cells sheetcell.Row) error {
			if !header.HasCell(cells) {
				return nil
			}
			t.headTop = row
			return errFound
		})
		switch {
		case err != nil && !errors.Is(err, errFound):
			return false, err
		case t.headTop == before:
			return false, t.noHeader()
		}
		moved = true
	}
	return moved, nil
}

// readHeader takes the row that names the fields. If none names any, they have all changed, and it goes by the look of the rows.
func (t *Table) readHeader(formatted gsheets.FormattedCells) error {
	t.HeaderRow = -1
	t.Header = nil
	t.Own = t.match(nil, 0)
	head, found, ok := t.findHeader(formatted)
	if ok {
		t.HeaderRow = found.Row
		t.Header = padded(head.Texts(found.Span), t.Columns)
		t.Own = t.match(t.Header, found.Row)
		t.matchUnnamed()
	}
	t.lastHeaderRow = padded(texts(formatted.Row(t.HeaderRow)), len(t.Header))
	isValue := func(cell gsheets.FormattedCell) bool {
		return cell.Kind == sheetcell.Number || cell.Kind == sheetcell.Boolean
	}
	wasWritten := func(field normalize.Column) bool { return t.Former(field.Header()) }
	if ok && found.Known == 0 && (slices.ContainsFunc(formatted[t.HeaderRow], isValue) || slices.ContainsFunc(t.Fields, wasWritten)) {
		return t.noHeader()
	}
	if found.Unclear {
		return fault.Errorf(fault.Config, "it is not clear whether row %d of tab %q is its header, and no row names a field such as %q; "+
			"freeze the rows down to the header (View > Freeze), "+
			"or else delete or empty the tab", found.Row+1, t.Title, t.Fields[0].Header())
	}
	t.UseFormats(formatted)
	t.Retired = t.retiredIn(t.Header)
	t.findBoxes(formatted, t.Top(), t.Rows-1)
	t.headerCells = t.Record(nil, formatted.Row(t.HeaderRow))
	t.Footer = 0
	if native := t.native(); native != nil && native.HasFooter {
		t.Footer = native.Bottom - 1
		t.footerCells = t.Record(nil, formatted.Row(t.Footer))
	}
	t.Repeated = nil
	named := map[string]int{}
	for i, column := range t.Own {
		named[t.Fields[i].Header()] = column
	}
	for column, text := range t.Header {
		if own, isField := named[text]; isField && own != column {
			t.Repeated = append(t.Repeated, sheetcell.CellName(t.HeaderRow, column))
		}
	}
	return nil
}

func padded(texts []string, width int) []string {
	return append(texts, make([]string, max(0, width-len(texts)))...)
}

// findBoxes notes the checkboxes in some rows of people's columns that have values of their own.
func (t *Table) findBoxes(formatted gsheets.FormattedCells, rows ...int) {
	t.boxes = boxes{}
	for _, column := range others(t.Own, t.Columns) {
		for _, row := range rows {
			if text := formatted.At(row, column).Unticked; text != "" {
				t.boxes[column] = []byte(text)
			}
		}
	}
}

func (t *Table) noHeader() error {
	return fault.Errorf(fault.Config, "tab %q holds data, but none of its first %d rows is a header that names a field such as %q; "+
		"if it was sorted away, renamed or deleted, put it back on top, "+
		"or else delete or empty the tab", t.Title, header.SearchRows, t.Fields[0].Header())
}

func missing(own []int) int { return len(own) - header.Matched(own) }

// match gives each field the first column with its exact name, or failing that with its name as a person may have typed it.
// texts are those of a header that ends in a row.
func (t *Table) match(texts []string, row int) []int {
	names := normalize.Schema{Columns: t.Fields}.Headers()
	claim := header.Claiming(map[int]bool{})
	repeated := slices.Repeat([]int{-1}, len(names))
	if t.LooseNames {
		repeated = header.MatchRepeated(names, texts, normalize.Naming{}.Names(texts, row, 0))
	}
	isRepeated := map[int]bool{}
	for _, column := range repeated {
		isRepeated[column] = true
	}
	own := header.Match(names, texts, func(field, column int, exact bool) bool {
		allowed := exact || t.LooseNames || t.Marker.ID == 0 || t.Former(names[field])
		return allowed && repeated[field] < 0 && !isRepeated[column] && claim(field, column, exact)
	})
	for field, column := range repeated {
		own[field] = max(own[field], column)
	}
	return own
}

// matchUnnamed gives a field such as column_B that column, if it has no header. The tab must have
// some other field under its header, or else it is not the table that the name was made for.
func (t *Table) matchUnnamed() {
	if !t.LooseNames || header.Matched(t.Own) == 0 {
		return
	}
	for column, name := range (normalize.Naming{}).Names(t.Header, t.HeaderRow, 0) {
		if !header.IsBlank(t.Header[column]) || slices.Contains(t.Own, column) {
			continue
		}
		if field := slices.IndexFunc(t.Fields, func(f normalize.Column) bool { return f.Name == name }); field >= 0 && t.Own[field] < 0 {
			t.Own[field] = column
			t.Header[column] = name
		}
	}
}
