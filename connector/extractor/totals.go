package extractor

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/formula"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
)

func (t *table) frame() header.Frame {
	return header.Frame{Tab: t.title, Top: t.header + 1, Header: t.headers}
}

// stretch is some filled rows of a part, one of which may be a total.
type stretch struct {
	part *part
	// rows are indexes in the part's body.
	rows []int
	// last is set if the table may end with them.
	last bool
}

// findTotals sets the totals of each part. A total's values do not give it away, but none of its numbers is typed.
// So one call reads a column or two as they were entered, and a second reads the rows that have a formula there.
// A part in which every row has more words than a total needs neither.
func (x *extractor) findTotals(ctx context.Context, parts []*part) error {
	var areas []gsheets.Area
	columns := make([][]int, len(parts))
	for i, p := range parts {
		columns[i] = p.sumColumns()
		for _, column := range columns[i] {
			areas = append(areas, columnOf(p.area(), column))
		}
	}
	grids, err := x.Client.ViewAll(ctx, gsheets.Entered, areas)
	if err != nil {
		return err
	}
	var stretches []stretch
	for i, p := range parts {
		stretches = append(stretches, p.stretchesAround(p.computedRows(columns[i], grids))...)
		grids = grids[len(columns[i]):]
	}
	areas = nil
	for _, s := range stretches {
		areas = append(areas, s.part.table.rows(s.part.top+s.rows[0], s.part.top+s.rows[len(s.rows)-1]+1))
	}
	grids, err = x.Client.ViewAll(ctx, gsheets.Entered, areas)
	for i := 0; err == nil && i < len(grids); i++ {
		err = stretches[i].judge(grids[i])
	}
	return err
}

// sumColumns returns some columns, such that any total in the part has a formula in one of them.
func (p *part) sumColumns() (columns []int) {
	frame := p.table.frame()
	for i := p.firstRecord(); i < p.body.Rows(); i++ {
		cells := p.body.Row(i)
		covered := slices.ContainsFunc(columns, func(column int) bool { return jsonscan.IsNumber(cells.At(column)) })
		if covered || p.table.hasManyWords(cells) {
			continue
		}
		if column := frame.SumColumn(cellsOf(cells)); column >= 0 && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// hasManyWords rules out most records without decoding their cells.
func (t *table) hasManyWords(cells gsheets.GridRow) bool {
	words := 0
	for column := 0; column < cells.Len() && words <= header.MostWords; column++ {
		if value := cells.At(column); jsonscan.IsText(value) && header.StartsAsWord(value[1:]) && t.hasHeader(column) {
			words++
		}
	}
	return words > header.MostWords
}

// computedRows returns, in order, the rows that look like a total and were not typed in one of some columns.
// entered starts with a grid for each of those.
func (p *part) computedRows(columns []int, entered []gsheets.Grid) (rows []int) {
	frame := p.table.frame()
	for i := p.firstRecord(); i < p.body.Rows() && len(columns) > 0; i++ {
		computed := false
		for n, column := range columns {
			typed, value := entered[n].Row(i).At(0), p.body.Row(i).At(column)
			// A number also differs if rows have moved since the body was read, which judge finds out.
			computed = computed || bytes.HasPrefix(typed, []byte(`"=`)) || bytes.HasPrefix(typed, []byte(`"\u003d`)) ||
				(jsonscan.IsNumber(value) && !bytes.Equal(typed, value))
		}
		if computed && frame.MayBeTotal(cellsOf(p.body.Row(i))) {
			rows = append(rows, i)
		}
	}
	return rows
}

// stretchesAround returns some rows with the filled one above each, which tells a total from a running one, and
// with those below that may follow from it. The stretches are in order.
func (p *part) stretchesAround(rows []int) (found []stretch) {
	frame := p.table.frame()
	isFilled := func(i int) bool { return frame.Filled(cellsOf(p.body.Row(i))) }
	for len(rows) > 0 {
		s := stretch{part: p}
		i := rows[0] - 1
		for i >= p.firstRecord() && !isFilled(i) {
			i--
		}
		i = max(i, p.firstRecord())
		// It goes on until a row is too far from the last of the given ones to belong to it.
		for distance := 0; i < p.body.Rows() && distance <= header.FooterRows; i++ {
			switch {
			case len(rows) > 0 && rows[0] == i:
				rows = rows[1:]
				distance = 0
			case isFilled(i):
				distance++
			default:
				continue
			}
			s.rows = append(s.rows, i)
		}
		s.last = i == p.body.Rows() && (p.last() || p.body.Rows() <= p.bottom-p.top)
		found = append(found, s)
	}
	return found
}

// judge takes the rows from the stretch's first on, as they were entered.
func (s stretch) judge(entered gsheets.Grid) error {
	p := s.part
	var lines []header.Line
	for _, i := range s.rows {
		values, typed := p.body.Row(i), entered.Row(i-s.rows[0])
		line := header.Line{Number: p.top + i, Cells: cellsOf(typed), Formulas: map[int]string{}}
		for column, cell := range line.Cells {
			switch same := bytes.Equal(typed.At(column), values.At(column)); {
			case same || cell.Kind != sheetcell.Text:
			case cell.Text[0] == '=':
				line.Formulas[column] = cell.Text
			case p.render == gsheets.Plain:
				return errMoved
			}
		}
		lines = append(lines, line)
	}
	p.totals = append(p.totals, p.table.frame().Footer(lines, s.last).Rows...)
	return nil
}

// isTotal also knows the footer of one of Google's tables.
func (p *part) isTotal(row int) bool {
	_, found := slices.BinarySearch(p.totals, row)
	return found || (row > 0 && row == p.table.nativeFooter)
}

// headHasDates takes a column under the header with dates as numbers, and reports whether the head has only dates for those numbers.
func (t *table) headHasDates(column int, serials gsheets.Grid) (found bool) {
	top := t.header + 1 - t.headTop
	for i := top; i < t.head.Rows(); i++ {
		v := valuetype.View{Plain: t.head.Row(i).At(column), Serial: serials.Row(i - top).At(0)}
		if jsonscan.IsNumber(v.Plain) {
			return false
		}
		found = found || v.IsDate()
	}
	return found
}

// findPeaks takes the cursor's column. A total in it would outrank every record, so the highest numbers are looked at as they were entered.
func (x *extractor) findPeaks(ctx context.Context, t *table, column gsheets.Grid) error {
	type candidate struct {
		peak
		row int
	}
	var highest []candidate
	t.cursors = column
	t.previewsDates = t.previewsDates || t.headHasDates(t.previewColumn, column)
	// A date without a zone has surely passed once it has in the last zone, which is 12 hours behind.
	passed := time.Now().Add(-12 * time.Hour)
	// The first zone is 14 hours ahead.
	future := time.Now().Add(14 * time.Hour)
	for i := range column.Rows() {
		value := column.Row(i).At(0)
		order, scale := normalize.OrderOf(value)
		switch {
		case order.After(passed, t.previewsDates):
			// As the peak, a mistyped date such as 2072 would hide every new row until then.
			if !order.After(future, t.previewsDates) && order.Compare(t.recent[scale]) > 0 {
				t.recent[scale] = order
			}
		case scale != normalize.NumberScale:
			if order.Compare(t.peaks[scale].order) > 0 {
				t.peaks[scale] = peak{slices.Clone(value), order}
			}
		case len(highest) <= header.FooterRows || order.Compare(highest[0].order) > 0:
			at, _ := slices.BinarySearchFunc(
				highest,
				order,
				func(c candidate, order normalize.Cursor) int { return c.order.Compare(order) },
			)
			highest = slices.Insert(highest, at, candidate{peak{value, order}, t.header + 1 + i})
			highest = highest[max(0, len(highest)-header.FooterRows-1):]
		}
	}
	var areas []gsheets.Area
	for _, c := range highest {
		areas = append(areas, columnOf(t.rows(c.row, c.row+1), t.previewColumn))
	}
	cells, err := x.Client.ViewAll(ctx, gsheets.Entered, areas)
	for i, grid := range cells {
		text, row := sheetcell.CellOf(grid.Row(0).At(0)).Text, highest[i].row
		parsed := formula.Parse(text, row, t.title)
		isOwn := !bytes.HasPrefix(grid.Row(0).At(0), []byte(`"=`)) || parsed.OfItsRecord()
		// The lowest of many will do if all the others are formulas, since a cursor that is too low costs only a longer state.
		if i == 0 && len(highest) > header.FooterRows || isOwn && row != t.nativeFooter {
			t.peaks[normalize.NumberScale] = peak{slices.Clone(highest[i].value), highest[i].order}
		}
	}
	return err
}
