package valuetype

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/numeral"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// sorts is a set of the sorts of value that a cell can hold.
type sorts uint16

const (
	integers sorts = 1 << iota
	fractions
	booleans
	dates
	times
	timestamps
	durations
	// words are any other text.
	words

	numbers = integers | fractions
	moments = dates | timestamps
	clocks  = times | durations
)

func (s sorts) within(others sorts) bool { return s != 0 && s&^others == 0 }

// Inference works out a column's type from all its cells: as a field, and as a column of a store.
type Inference struct {
	// Row, if the caller sets it before each cell, lets Odd say where cells are.
	Row int

	// typed has the sort of each typed cell, and words. asText has that of each text that stands
	// for a value which no typed cell can hold, such as a 19-digit number. It fits in with typed cells.
	typed, asText  sorts
	filled, errors bool
	room           room
	display        display
	census         census
}

// display is what the formats of whole numbers say about them.
type display struct {
	// fraction is set by a format with decimals, a currency or a percent sign.
	fraction bool
	// threeZeros is set by 5.000, which has decimals unless some number is in thousands.
	threeZeros, thousands bool
	// code is set by 007 or 123-45.
	code bool
}

// Filled reports whether the column has any cell that is not empty.
func (in *Inference) Filled() bool { return in.filled }

// See takes a cell's Plain and Serial views.
func (in *Inference) See(v View) {
	switch {
	case v.IsError():
		in.filled, in.errors = true, true
	case v.IsDate():
		serial, _ := numeral.ParseDouble(v.Serial)
		in.seeNumber(serial, dateSort(v.Plain, serial))
	case jsonscan.IsText(v.Plain):
		in.seeText(jsonscan.Unquote(v.Plain))
	default:
		in.SeeCell(sheetcell.CellOf(v.Plain), Any)
	}
}

// SeeCell takes a cell. format is Date, Time or Timestamp if it is a number that is formatted so.
func (in *Inference) SeeCell(cell sheetcell.Cell, format Kind) {
	switch {
	case cell.Kind == sheetcell.Empty:
	case cell.IsError():
		in.filled, in.errors = true, true
	case cell.Kind == sheetcell.Text:
		in.seeText([]byte(cell.Text))
	case cell.Kind == sheetcell.Boolean:
		in.add(booleans)
	default:
		in.seeNumber(cell.Number, numberSort(cell.Number, format))
	}
}

// SeeDisplayed takes a number that is formatted as a date or a time, and the text that it displays.
func (in *Inference) SeeDisplayed(serial float64, displayed string) {
	in.seeNumber(serial, dateSort([]byte(displayed), serial))
}

func (in *Inference) add(sort sorts) {
	in.filled = true
	in.typed |= sort
	in.census.add(sort, in.Row)
}

func (in *Inference) seeNumber(number float64, sort sorts) {
	in.add(sort)
	in.room.takeNumber(number, sort)
	if sort == integers && number != 0 && int64(number)%1000 == 0 {
		in.display.thousands = true
	}
}

func (in *Inference) seeText(text []byte) {
	if len(bytes.TrimFunc(text, isBlank)) == 0 {
		in.filled = true
		return
	}
	sort := textSort(text)
	if sort != words {
		in.filled = true
		in.asText |= sort
		in.room.takeText(string(text), sort)
		return
	}
	in.add(words)
}

func numberSort(number float64, format Kind) sorts {
	switch {
	case format == Time && number >= 0 && number < 1:
		return times
	case format == Time, format.Temporal() && (number < firstSerial || number >= endSerial):
		return durations
	case format == Date && number == math.Trunc(number):
		return dates
	case format.Temporal():
		return timestamps
	case number == math.Trunc(number) && math.Abs(number) < 1<<63:
		// A larger integer would overflow the column that a database gives it.
		return integers
	}
	return fractions
}

// longestDuration is in days. Below it, a cell that does not show its year is a duration.
const longestDuration = 10_000

// ShowsYear reports whether the text that a date cell displays has all of its year.
func ShowsYear(displayed string, serial float64) bool {
	return strings.Contains(displayed, strconv.Itoa(SerialTime(serial, time.UTC).Year()))
}

func dateSort(displayed []byte, serial float64) sorts {
	switch {
	case serial >= 0 && serial < 1:
		return times
	case serial < firstSerial || serial >= endSerial || (serial < longestDuration && !ShowsYear(string(displayed), serial)):
		return durations
	case serial != math.Trunc(serial) || bytes.IndexByte(displayed, ':') >= 0:
		return timestamps
	}
	return dates
}

// needsText reports whether a number is written to a cell as text, since a number cell would change it or hide digits.
func needsText(number numeral.Decimal, text []byte) bool {
	return len(number.Digits) > numeral.SafeDigits || number.Exponent > numeral.SafeDigits || !numeral.FitsDouble(text)
}

// textSort returns words, unless the text is how a value is written that no typed cell can hold.
func textSort(text []byte) sorts {
	if !numeral.IsDigit(text[0]) && text[0] != '-' {
		return words
	}
	if len(text) > numeral.SafeDigits && !numeral.HasExponent(text) {
		if number, isNumber := numeral.ParseDecimal(string(text)); isNumber && needsText(number, text) {
			if _, err := strconv.ParseInt(string(text), 10, 64); err == nil {
				return integers
			}
			return fractions
		}
	}
	if _, kind, isMoment := ParseMoment(string(text)); isMoment && kind != Instant {
		if _, exact := dateSerial(string(text), kind, time.UTC); !exact && kind == Date {
			return dates
		} else if !exact {
			return timestamps
		}
	}
	if bytes.Count(text, []byte(":")) == 2 && len(text) <= len("-838:59:59.999999") && showsAsText(TimeClass, string(text)) {
		return durations
	}
	return words
}

var (
	// Whole numbers show only zeros as decimals. Three of them may be a group of digits.
	showsFraction = lazy.Regexp(`%|\p{Sc}|[.,](00?|0000+)\D*$|,.*\.000\D*$|\..*,000\D*$`)
	threeZeros    = lazy.Regexp(`[.,]000\D*$`)
)

// WantsShown reports whether the text that the column's cells display could change its type.
func (in *Inference) WantsShown() bool { return in.typed == integers }

// SeeShown takes the text that one of the column's cells displays. They may come in any order.
func (in *Inference) SeeShown(text string) {
	switch {
	case ShowsCode(text):
		in.display.code = true
	case numeral.AllDigits(text):
	case showsFraction().MatchString(text):
		in.display.fraction = true
	case threeZeros().MatchString(text):
		in.display.threeZeros = true
	}
}

// sorts returns all that the column holds, with what its formats say. Numbers that are shown as codes count as words.
func (in *Inference) sorts() sorts {
	d, all := in.display, in.typed|in.asText
	switch {
	case in.typed&^words == 0, in.WantsShown() && d.code:
		return words
	case in.WantsShown() && (d.fraction || (d.threeZeros && !d.thousands)):
		return all | fractions
	}
	return all
}

// Type returns the narrowest type that fits every cell. Errors fit any.
func (in *Inference) Type(o Options) Type {
	switch all := in.sorts(); {
	case o.AllText:
		return StringType
	case all == integers:
		return IntegerType
	case all.within(numbers):
		return NumberType
	case all == booleans:
		return BooleanType
	case all == dates:
		return DateType
	case all == times:
		return TimeType
	case all.within(moments) && o.Zone != nil:
		return InstantType
	case all.within(moments):
		return TimestampType
	case all.within(clocks), in.typed&^words == 0 && !in.errors:
		return StringType
	}
	return ExactType
}
