package header

import (
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/formula"
	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

const (
	// FooterRows is how many filled rows after a total may belong to it.
	FooterRows = 10
	// MostWords is how many cells of a total may hold words.
	MostWords = 2
)

// sumOfTableColumn is how the footer of one of Google's tables reads, as in =SUM(Orders[Amount]).
var sumOfTableColumn = lazy.Regexp(`^=(SUM|SUBTOTAL|AVERAGE|COUNTA?|MIN|MAX)\([^()]*\[`)

var bareLabel = lazy.Regexp(`(?i)^\s*(grand |sub)?totals?:?\s*$`)

// Line is a row under a header that is not blank.
type Line struct {
	Number int
	Cells  sheetcell.Row
	// Formulas has the text of each, by column.
	Formulas map[int]string
}

// Frame is what the totals of a table depend on.
type Frame struct {
	// Tab is its title, and Top the row under the header.
	Tab string
	Top int
	// Header has the text over each column. Cells without one are beside the table, and do not count.
	Header []string
}

// Footer is the rows that are no records, since they sum up other rows or follow from such a sum.
type Footer struct {
	Rows []int
	// Top is the first of the rows that come after the last record, or 0 if there are none.
	// Covered is then the row after the last one that the total adds up.
	Top, Covered int
}

func (f Frame) has(column int) bool { return column < len(f.Header) && !IsBlank(f.Header[column]) }

// Footer looks among some neighbouring lines, in order. last is set if the table ends with them.
func (f Frame) Footer(lines []Line, last bool) (footer Footer) {
	for i := 0; i < len(lines); i++ {
		if f.sumsRowsBelow(lines, i) {
			footer.Rows = append(footer.Rows, lines[i].Number)
			continue
		}
		covered := f.covered(lines, i)
		if covered == 0 {
			continue
		}
		start := len(footer.Rows)
		footer.Rows = append(footer.Rows, lines[i].Number)
		for i+1 < len(lines) && (f.follows(lines[i+1], footer.Rows[start:]) || f.covered(lines, i+1) > 0) {
			i++
			footer.Rows = append(footer.Rows, lines[i].Number)
		}
		rest := lines[i+1:]
		if !last || slices.ContainsFunc(rest, func(l Line) bool { return !f.isRemark(l) }) {
			continue
		}
		// Right under a total, a lone text may be the start of a record.
		if len(rest) > 0 && rest[0].Number == lines[i].Number+1 {
			continue
		}
		for _, remark := range rest {
			footer.Rows = append(footer.Rows, remark.Number)
		}
		footer.Top, footer.Covered = footer.Rows[start], covered
		break
	}
	return footer
}

// entries counts the words and values that are typed in a line, and stops once they are more than a total has.
// labelled is set if one of the words is such as Total.
func (f Frame) entries(l Line) (words, values int, labelled bool) {
	for column, cell := range l.Cells {
		_, computed := l.Formulas[column]
		switch {
		case !f.has(column) || computed || cell.Formula || isUnticked(cell) || !isFilled(cell):
		case isValue(cell):
			values++
		default:
			words++
			labelled = labelled || isTotalLabel(cell.Text)
		}
		if values > 0 || words > MostWords {
			break
		}
	}
	return words, values, labelled
}

// isBare reports whether a line has no more typed in it than a label.
func (f Frame) isBare(l Line) bool {
	words, values, labelled := f.entries(l)
	return values == 0 && (words <= 1 || (words == MostWords && labelled))
}

func (f Frame) isRemark(l Line) bool {
	words, values, _ := f.entries(l)
	return words <= 1 && values == 0 && len(l.Formulas) == 0
}

// covered returns the row after those that a line sums up, or 0 if it is no total.
func (f Frame) covered(lines []Line, i int) (bottom int) {
	l := lines[i]
	if len(l.Formulas) == 0 || !f.isBare(l) {
		return 0
	}
	_, _, labelled := f.entries(l)
	for column, text := range l.Formulas {
		parsed := formula.Parse(text, l.Number, f.Tab)
		top, end, sums := parsed.RowsAbove()
		if !sums && l.Number > f.Top && (isCalledTotal(l, parsed) || sumOfTableColumn().MatchString(text)) {
			// Its range has a name, or is computed.
			top = f.Top
			end = l.Number
			sums = true
		}
		if !f.has(column) || !sums || end < f.Top || (top > f.Top && !labelled) || f.isFilledDown(lines, i, column, parsed) {
			continue
		}
		if bottom == 0 || end < bottom {
			bottom = end
		}
	}
	return bottom
}

// sumsRowsBelow reports whether a line is a total above its records, as one is that people freeze under the header.
func (f Frame) sumsRowsBelow(lines []Line, i int) bool {
	l := lines[i]
	_, _, labelled := f.entries(l)
	if !f.isBare(l) || (!labelled && l.Number > f.Top) {
		return false
	}
	for column, text := range l.Formulas {
		parsed := formula.Parse(text, l.Number, f.Tab)
		summed, below := parsed.ColumnBelow()
		sums := (below && f.has(summed) && !parsed.RefersTo(l.Number)) || (l.Number == f.Top && isCalledTotal(l, parsed))
		if sums && f.has(column) && !f.isFilledDown(lines, i, column, parsed) {
			return true
		}
	}
	return false
}

// isCalledTotal reports whether a line's label is just the word Total, and one of its formulas works on other rows of the tab.
func isCalledTotal(l Line, parsed formula.Formula) bool {
	return !parsed.ReadsOtherTabs() && !parsed.IsConstant() && !parsed.RefersTo(l.Number) &&
		slices.ContainsFunc(l.Cells, func(cell sheetcell.Cell) bool { return IsBareTotalLabel(cell.Text) })
}

// isFilledDown spots a running total, which its neighbours have too.
func (f Frame) isFilledDown(lines []Line, i, column int, own formula.Formula) bool {
	for _, other := range []int{i - 1, i + 1} {
		if other < 0 || other >= len(lines) {
			continue
		}
		text, computed := lines[other].Formulas[column]
		if computed && formula.Parse(text, lines[other].Number, f.Tab).Shape() == own.Shape() {
			return true
		}
	}
	return false
}

// follows reports whether a line is computed from some totals, as a tax is.
func (f Frame) follows(l Line, totals []int) bool {
	if !f.isBare(l) {
		return false
	}
	for column, text := range l.Formulas {
		if f.has(column) && slices.ContainsFunc(totals, formula.Parse(text, l.Number, f.Tab).NamesCellIn) {
			return true
		}
	}
	return false
}

// Filled reports whether a row has anything under the header.
func (f Frame) Filled(cells sheetcell.Row) bool {
	for column, cell := range cells {
		if cell.Kind != sheetcell.Empty && f.has(column) && (cell.Kind != sheetcell.Boolean || cell.Text == "true") {
			return true
		}
	}
	return false
}

// MayBeFooter reports whether a line could be part of a footer, for a caller that has not read its neighbours.
func (f Frame) MayBeFooter(l Line) bool {
	_, _, labelled := f.entries(l)
	return f.isBare(l) && (labelled || len(l.Formulas) > 0)
}

// AwaitsSum reports whether a line has nothing but the word Total, in a table that has room for more.
func (f Frame) AwaitsSum(l Line) bool {
	text := slices.IndexFunc(l.Cells, isFilled)
	return l.Cells.Filled() == 1 && len(f.Header) > 1 && IsBareTotalLabel(l.Cells[text].Text)
}

// MayEndFooter reports whether a table's last row could be a total, or a remark under one.
func (f Frame) MayEndFooter(cells sheetcell.Row) bool { return f.isBare(Line{Cells: cells}) }

// MayBeTotal reports whether a row's formulas are worth reading, given its values alone.
func (f Frame) MayBeTotal(cells sheetcell.Row) bool { return f.SumColumn(cells) >= 0 }

// SumColumn takes a row's values, and returns a column that has a formula if the row is a total. It returns -1 if the row cannot be one.
func (f Frame) SumColumn(cells sheetcell.Row) int {
	words, found := 0, -1
	for column, cell := range cells {
		switch {
		case !f.has(column) || !isFilled(cell) || isUnticked(cell):
		case !isValue(cell) && !strings.HasPrefix(cell.Text, "#"):
			words++
		case found < 0:
			found = column
		}
	}
	if words > MostWords {
		return -1
	}
	return found
}

func isUnticked(cell sheetcell.Cell) bool {
	return cell.Kind == sheetcell.Boolean && cell.Text == "false"
}

// isTotalLabel reports whether a text is short, and has a word such as Total, Totals or Subtotal.
func isTotalLabel(text string) bool {
	const longest = 40
	return len(text) <= longest && strings.Contains(strings.ToLower(text), "total")
}

// IsBareTotalLabel reports whether a text is nothing but such a word.
func IsBareTotalLabel(text string) bool { return bareLabel().MatchString(text) }
