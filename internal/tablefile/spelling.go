package tablefile

import (
	"fmt"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/secret"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// The two ways to write a number, and the two to write a date, as the flags spell them.
const (
	decimalPoint, decimalComma = "point", "comma"
	dayFirst, monthFirst       = "dmy", "mdy"
	datesAsText                = "text"
)

// example is a field, and its line.
type example struct {
	line int
	text string
}

func (e example) seen() bool { return e.line > 0 }

func (e *example) note(text string, line int) {
	if !e.seen() {
		*e = example{line, strings.Clone(text)}
	}
}

// spelling is what a column's fields say about which of two ways it is written in.
type spelling struct {
	// usual is the first field that can be read only with a decimal point, or only with the day first.
	// other is the first that can be read only the other way, and either the first that can be read both ways.
	usual, other, either example
	// hasDecimals is set by a number that can be read in one way only and has its decimal mark, as 1,5 has and 1.100.200 has not.
	hasDecimals bool
	// isOther is the way that was chosen.
	isOther bool
	// respelled is set by a date that is not ISO 8601.
	respelled bool
	// noCentury is the first date such as 1/2/27, if the order of day and month was given.
	noCentury example
}

func (s *spelling) isMixed() bool { return s.usual.seen() && s.other.seen() }

func (s *spelling) note(text string, line int, fitsUsual, fitsOther bool) {
	switch {
	case fitsUsual && fitsOther:
		s.either.note(text, line)
	case fitsUsual:
		s.usual.note(text, line)
	case fitsOther:
		s.other.note(text, line)
	}
}

// A leading zero or a bare exponent, as in 12E3, makes a code. Four groups of digits without decimals may be an IP address.
var (
	withPoint = lazy.Regexp(`^-?(0|[1-9]\d*|[1-9]\d{0,2}((,\d{3})+|(['’]\d{3})+))(\.\d+([eE][+-]?\d{1,3})?|[eE][+-]\d{1,3})?$`)
	withComma = lazy.Regexp(
		`^-?((0|[1-9]\d*|[1-9]\d{0,2}([. \x{a0}\x{202f}]\d{3})+),\d+([eE][+-]?\d{1,3})?|[1-9]\d{0,2}((\.\d{3}){1,2}|([\x{a0}\x{202f}]\d{3})+))$`,
	)
)

// plainNumber reports whether a text is digits with at most a sign and a point, and where that point is.
func plainNumber(text string) (point int, plain bool) {
	digits := strings.TrimPrefix(text, "-")
	point = -1
	for i := range len(digits) {
		if digits[i] == '.' && point < 0 && i > 0 && i < len(digits)-1 {
			point = i
		} else if digits[i] < '0' || digits[i] > '9' {
			return 0, false
		}
	}
	return point, digits != "" && (digits[0] != '0' || len(digits) == 1 || point == 1)
}

// pointMayGroup reports whether the one point among some digits could mark thousands, as in 1.200.
func pointMayGroup[T string | []byte](digits T, point int) bool {
	return point > 0 && point <= 3 && len(digits) == point+4 && digits[0] != '0'
}

// pointIsDecimal reports whether a file's form says that 1.200 has decimals: commas are between its fields,
// which they are not where people write a decimal comma.
func pointIsDecimal(delimiter rune, columns int) bool { return delimiter == ',' && columns > 1 }

// readNumber returns a field as a JSON number, by either way that it fits.
func (s *spelling) readNumber(text string, line int, given string) (number string, isNumber bool) {
	point, plain := plainNumber(text)
	digits := strings.TrimPrefix(text, "-")
	fitsPoint, fitsComma := plain, plain && pointMayGroup(digits, point)
	switch {
	case plain && point < 0:
		return text, true
	case !plain && (digits == "" || digits[0] < '0' || digits[0] > '9' || strings.ContainsAny(text, ":/")):
		return "", false
	case !plain:
		fitsPoint = withPoint().MatchString(text)
		fitsComma = withComma().MatchString(text)
	}
	fitsPoint, fitsComma = fitsPoint && given != decimalComma, fitsComma && given != decimalPoint
	s.note(text, line, fitsPoint, fitsComma)
	if !s.hasDecimals && fitsPoint != fitsComma {
		s.hasDecimals = (fitsPoint && strings.Contains(text, ".")) || (fitsComma && strings.Contains(text, ","))
	}
	switch {
	case plain && fitsPoint:
		return text, true
	case !fitsPoint && !fitsComma:
		return "", false
	}
	return string((&spelling{isOther: !fitsPoint}).appendNumber(nil, []byte(text))), true
}

// appendNumber drops the marks between groups of digits, and makes the decimal mark a point.
func (s *spelling) appendNumber(dst, field []byte) []byte {
	mark := byte('.')
	if s.isOther {
		mark = ','
	}
	for _, c := range field {
		switch {
		case c == mark:
			dst = append(dst, '.')
		case ('0' <= c && c <= '9') || c == '-' || c == '+' || c|0x20 == 'e':
			dst = append(dst, c)
		}
	}
	return dst
}

var (
	yearLast = lazy.Regexp(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})(\D.*)?$`)
	hasYear  = lazy.Regexp(`\d{4}`)
	// shortYear is a date whose century is not known.
	shortYear = lazy.Regexp(`^\d\d?[-/.] ?\d\d?[-/.] ?\d\d( .*)?$`)
)

// longestDate is in bytes.
const longestDate = 50

// respellDate returns a date in any clear spelling as ISO 8601, or "".
func respellDate(text string) string {
	iso, err := valuetype.Domain{Class: valuetype.DateTimeClass}.Parse(sheetcell.TextCell(text))
	switch {
	case err != nil:
		return ""
	case !strings.Contains(text, ":"):
		return strings.TrimSuffix(iso, " 00:00:00")
	}
	return iso
}

// bothOrders returns a date with its year last as it reads with the day first, and with the month first.
func bothOrders(text string) (asDayFirst, asMonthFirst string, yearIsLast bool) {
	p := yearLast().FindStringSubmatch(text)
	if p == nil {
		return "", "", false
	}
	return respellDate(p[3] + "-" + p[2] + "-" + p[1] + p[4]), respellDate(p[3] + "-" + p[1] + "-" + p[2] + p[4]), true
}

// readDate returns a field as ISO 8601, by either way that it fits, or "".
func (s *spelling) readDate(text string, line int, given string) string {
	if given == datesAsText || len(text) > longestDate {
		return ""
	}
	if !hasYear().MatchString(text) {
		if given != "" && shortYear().MatchString(text) {
			s.noCentury.note(text, line)
		}
		return ""
	}
	s.respelled = true
	asDayFirst, asMonthFirst, yearIsLast := bothOrders(text)
	if !yearIsLast {
		return respellDate(text)
	}
	if asDayFirst == asMonthFirst {
		return asDayFirst
	}
	fitsDay, fitsMonth := asDayFirst != "" && given != monthFirst, asMonthFirst != "" && given != dayFirst
	s.note(text, line, fitsDay, fitsMonth)
	switch {
	case fitsDay:
		return asDayFirst
	case fitsMonth:
		return asMonthFirst
	}
	return ""
}

// asISO takes a field of a column of dates.
func (s *spelling) asISO(field []byte) []byte {
	if !s.respelled {
		return field
	}
	text := string(field)
	if _, kind := valuetype.MomentCell(text); kind != valuetype.Any {
		return field
	}
	asDayFirst, asMonthFirst, yearIsLast := bothOrders(text)
	switch {
	case !yearIsLast:
		return []byte(respellDate(text))
	case s.isOther:
		return []byte(asMonthFirst)
	}
	return []byte(asDayFirst)
}

// numberClues are what a whole file says about how its numbers are written.
type numberClues struct {
	delimiter rune
	columns   int
	// points and commas are set by a number that can be read only with that decimal mark.
	// pointDecimals and commaDecimals are set if such a number also has the mark.
	points, commas               bool
	pointDecimals, commaDecimals bool
}

func (t *Table) numberClues(delimiter rune) numberClues {
	clues := numberClues{delimiter: delimiter, columns: len(t.columns)}
	for _, c := range t.columns {
		switch s := &c.decimals; {
		case !c.isNumeric() || s.isMixed():
		case s.usual.seen():
			clues.points = true
			clues.pointDecimals = clues.pointDecimals || s.hasDecimals
		case s.other.seen():
			clues.commas = true
			clues.commaDecimals = clues.commaDecimals || s.hasDecimals
		}
	}
	return clues
}

// chooseSpellings decides how each column of numbers or dates is written, or refuses.
func (t *Table) chooseSpellings(options Options, delimiter rune) error {
	clues := t.numberClues(delimiter)
	for _, c := range t.columns {
		var err error
		switch {
		case c.decimals.isMixed():
			t.notef(
				"Column %q has both %q and %q, so it is text",
				secret.Excerpt(c.name, 100),
				c.decimals.usual.text,
				c.decimals.other.text,
			)
		case c.dates.isMixed():
			t.notef("Column %q has both %q and %q, so it is text", secret.Excerpt(c.name, 100), c.dates.usual.text, c.dates.other.text)
		case c.dates.noCentury.seen():
			t.notef("Column %q is text in spite of --dates, since %q in line %d does not say its century; "+
				"save the file with years of four digits", secret.Excerpt(c.name, 100), c.dates.noCentury.text, c.dates.noCentury.line)
		case c.isNumeric():
			err = c.decimals.chooseDecimals(options.Decimal, clues)
		case c.inferred().Temporal():
			err = c.dates.chooseDates()
		}
		if err != nil {
			return fmt.Errorf("in column %q, %w", secret.Excerpt(c.name, 100), err)
		}
	}
	return nil
}

// chooseDecimals takes the value of the flag, if it was given.
func (s *spelling) chooseDecimals(given string, clues numberClues) error {
	const advice = "say which with --decimal point or --decimal comma"
	const mayBeCode = "%q in line %d could be a number in thousands, or a code; " +
		"for a number add --decimal %s, and to keep it as text --decimal %s"
	switch {
	case given != "":
		s.isOther = given == decimalComma
	case s.other.seen() && !clues.commaDecimals:
		return fmt.Errorf(mayBeCode, s.other.text, s.other.line, decimalComma, decimalPoint)
	case s.other.seen() && clues.delimiter == ',':
		return fmt.Errorf("%q in line %d could be a number with a decimal comma, or text; %s", s.other.text, s.other.line, advice)
	case s.usual.seen() && !clues.pointDecimals && clues.delimiter == ';':
		return fmt.Errorf(mayBeCode, s.usual.text, s.usual.line, decimalPoint, decimalComma)
	case s.other.seen(), s.usual.seen(), !s.either.seen():
		s.isOther = s.other.seen()
	case clues.points != clues.commas:
		s.isOther = clues.commas
	case !pointIsDecimal(clues.delimiter, clues.columns) || strings.Contains(s.either.text, ","):
		return fmt.Errorf("%q in line %d could have decimals or thousands; %s", s.either.text, s.either.line, advice)
	}
	return nil
}

func (s *spelling) chooseDates() error {
	if s.either.seen() && !s.usual.seen() && !s.other.seen() {
		return fmt.Errorf(
			"%q in line %d could have its day or its month first; "+
				"say which with --dates dmy or --dates mdy, or keep it as text with --dates text",
			s.either.text,
			s.either.line,
		)
	}
	s.isOther = s.other.seen()
	return nil
}
