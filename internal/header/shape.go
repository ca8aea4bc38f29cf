package header

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/numeral"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

const (
	// maxTitleRows is how many rows may stand right over a header. More are a table of their own.
	maxTitleRows = 6
	// A lone cell of so many words is a title, and no column's name.
	titleWords = 3
)

// Some renders give a date, or any number, as the text that it displays. It counts as a value all the same.
var displayedValue = lazy.Regexp(`(?i)^[-+(]?\p{Sc}?\s?\d[\d\s.,:/%)\-\x{a0}]*(\p{Sc}|[ap]m)?$|` +
	`^((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b[\d\s.,:\-]*([ap]m)?$`)

func isFilled(cell sheetcell.Cell) bool { return sheetcell.Row{cell}.Filled() > 0 }

// isValue reports whether a cell holds a number, a date or a boolean.
func isValue(cell sheetcell.Cell) bool {
	if cell.Kind != sheetcell.Text {
		return cell.Kind != sheetcell.Empty
	}
	return len(cell.Text) < 50 && strings.ContainsFunc(cell.Text, unicode.IsDigit) && displayedValue().MatchString(cell.Text)
}

// StartsAsWord reports whether a text surely displays no number or date. It is quick, and misses some.
func StartsAsWord(text []byte) bool {
	first, _ := utf8.DecodeRune(text)
	if first != '{' && !unicode.IsLetter(first) {
		return false
	}
	if len(text) < 3 {
		return true
	}
	const lowerCase = 0x20
	switch string([]byte{text[0] | lowerCase, text[1] | lowerCase, text[2] | lowerCase}) {
	case "jan",
		"feb",
		"mar",
		"apr",
		"may",
		"jun",
		"jul",
		"aug",
		"sep",
		"oct",
		"nov",
		"dec",
		"mon",
		"tue",
		"wed",
		"thu",
		"fri",
		"sat",
		"sun":
		return !numeral.HasDigit(text) || bytes.IndexByte(text, '@') >= 0
	}
	return true
}

func isWord(cell sheetcell.Cell) bool { return isFilled(cell) && !isValue(cell) }

// allWords reports whether a row could be all names. A run of years could.
func allWords(row sheetcell.Row) bool {
	var years []float64
	for _, cell := range row {
		if isValue(cell) {
			years = append(years, cell.Number)
		}
	}
	for i, year := range years {
		if len(years) == 1 || year < 1900 || year > 2200 || year != years[0]+float64(i) {
			return false
		}
	}
	return row.Filled() > 0
}

// line is a row that is not blank.
type line struct {
	cells          sheetcell.Row
	number, filled int
	allWords       bool
}

// byShape takes the first row, unless a wider table starts below it.
func (h Head) byShape() (row int, unclear bool) {
	var lines []line
	for i, cells := range h.Rows {
		if filled := cells.Filled(); filled > 0 {
			lines = append(lines, line{cells, h.Top + i, filled, allWords(cells)})
		}
	}
	if lines == nil {
		return h.Top, false
	}
	if i := standsApart(lines); i > 0 {
		return lines[i].number, false
	}
	for {
		wider := startOfWider(lines)
		if wider < 0 {
			return lines[0].number, unclear
		}
		titles, unsure := h.areTitles(lines[:wider], lines[wider:])
		unclear = unclear || unsure
		if !titles {
			return lines[0].number, unclear
		}
		lines = lines[wider:]
	}
}

// standsApart finds a header over values that has a blank row above it, and only a few narrower lines, which are no table.
func standsApart(lines []line) int {
	widest := lines[0].filled
	for i := 1; i < min(len(lines), maxTitleRows+1); i++ {
		l := lines[i]
		if l.filled > widest && l.number > lines[i-1].number+1 && l.allWords && headsValues(lines[i:]) && !isTable(lines[:i]) {
			return i
		}
		widest = max(widest, l.filled)
	}
	return -1
}

func isTable(lines []line) bool {
	return lines[0].filled > 1 && lines[0].allWords && headsValues(lines)
}

// startOfWider finds the first line that is wider than all above it, and is not
// alone in that, as a footer or a row with a remark beside it is.
func startOfWider(lines []line) int {
	above := lines[0].filled
	for i := 1; i < len(lines); i++ {
		if lines[i].filled <= above {
			continue
		}
		below := lines[i+1 : min(i+4, len(lines))]
		wide := slices.ContainsFunc(below, func(l line) bool { return l.filled > above })
		// A table may have few rows so far, or none, and those with gaps.
		young := above == 1 && i <= 2 && lines[i].allWords && (len(below) == 0 || headsValues(lines[i:]))
		if wide || young {
			return i
		}
	}
	return -1
}

// areTitles reports whether the lines above a wider table are titles, and whether that is only a guess.
func (h Head) areTitles(above, table []line) (titles, unsure bool) {
	first := table[0]
	if continues(above[0], slices.Concat(above[1:], table), first) {
		return false, false
	}
	apart := first.number > above[len(above)-1].number+1
	likeHeader := first.allWords && headsValues(table)
	// wide are the lines that have several cells.
	wide := slices.DeleteFunc(slices.Clone(above), func(l line) bool { return l.filled < 2 })
	allLabelled := !slices.ContainsFunc(wide, func(l line) bool { return !isLabelled(l.cells) })
	switch {
	case len(wide) == 0:
		return h.areLoneCellsTitles(above, table, apart, likeHeader)
	case first.allWords && allLabelled:
		return true, false
	case len(above) > maxTitleRows || isTable(above):
		return false, first.allWords && (apart || likeHeader)
	case likeHeader || (apart && first.allWords):
		return true, len(wide) > 1
	}
	// The table's first line looks like data, under a header with gaps.
	return false, first.allWords && 2*above[0].filled <= first.filled
}

// areLoneCellsTitles is areTitles for lines of one cell each. apart is set if a blank
// row follows them, and likeHeader if the table starts with words over values.
func (h Head) areLoneCellsTitles(above, table []line, apart, likeHeader bool) (titles, unsure bool) {
	first := table[0]
	switch {
	case len(above) > maxTitleRows && (!apart || !likeHeader):
		return false, first.allWords && (apart || likeHeader)
	case apart, likeHeader, h.wideMerges(above[0].number) != nil, wordsIn(above[0].cells) >= titleWords:
		return true, false
	case len(above) <= 3 && first.allWords && (slices.ContainsFunc(first.cells, isValue) || headsMarkedColumn(table)):
		// The only values in a line of all words are a run of years.
		return true, false
	}
	// Name over Ann | Oslo | NO looks just like Staff over Name | City | Country.
	return len(above) <= 3 && (first.allWords || first.filled > 2), true
}

// headsMarkedColumn reports whether a plain word in the first line stands over nothing but links, addresses or codes.
func headsMarkedColumn(lines []line) bool {
	for column, name := range lines[0].cells {
		var marks []string
		for _, below := range lines[1:] {
			if cell := below.cells.At(column); isFilled(cell) {
				marks = append(marks, markOf(cell))
			}
		}
		// One digit in one cell may be chance.
		enough := len(marks) > 1 || (len(marks) == 1 && marks[0] != "code")
		if isFilled(name) && markOf(name) == "" && enough && !slices.Contains(marks, "") {
			return true
		}
	}
	return false
}

// isLabelled spots a line such as "Client: | Acme".
func isLabelled(row sheetcell.Row) bool {
	return strings.HasSuffix(strings.TrimSpace(row[slices.IndexFunc(row, isFilled)].Text), ":")
}

func wordsIn(row sheetcell.Row) (count int) {
	for _, cell := range row {
		count += len(strings.Fields(cell.Text))
	}
	return count
}

// continues reports whether the first line of a wider table is only one more record under a header:
// it has an address or a code in a column where most lines have one and the header has none.
func continues(header line, records []line, first line) bool {
	for column, name := range header.cells {
		mark := markOf(first.cells.At(column))
		// Further right, a value may be a year that heads its column.
		mayBeName := mark == "value" && column > slices.IndexFunc(first.cells, isFilled)
		if !isWord(name) || mark == "" || mark == markOf(name) || mayBeName {
			continue
		}
		alike := 0
		for _, record := range records {
			if markOf(record.cells.At(column)) == mark {
				alike++
			}
		}
		if 2*alike > len(records) {
			return true
		}
	}
	return false
}

// markOf returns what sets an address or a code apart from a column's name, or "".
func markOf(cell sheetcell.Cell) string {
	switch {
	case strings.Contains(cell.Text, "://"):
		return "link"
	case strings.Contains(cell.Text, "@"):
		return "address"
	case isValue(cell):
		return "value"
	case strings.ContainsFunc(cell.Text, unicode.IsDigit):
		return "code"
	}
	return ""
}

// headsValues reports whether a word in the first line stands over a value.
func headsValues(lines []line) bool {
	for _, below := range lines[1:] {
		for column, cell := range below.cells {
			if isValue(cell) && isWord(lines[0].cells.At(column)) {
				return true
			}
		}
	}
	return false
}
