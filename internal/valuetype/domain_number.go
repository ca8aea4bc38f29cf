package valuetype

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/numeral"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// isPlainDecimal reports whether text is digits, with a sign and a fraction at most.
func isPlainDecimal(text string) bool {
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return numeral.AllDigits(whole) && (!pointed || numeral.AllDigits(fraction))
}

// trimFraction drops the zeros that end a fraction, and then a bare point.
func trimFraction(text string) string {
	if text[len(text)-1] != '0' || !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func canonicalDecimal(stored string) string {
	if !isPlainDecimal(stored) {
		if number, ok := numeral.ParseDecimal(stored); ok && number.Spellable() {
			return number.Plain()
		}
		return stored
	}
	text := trimFraction(stored)
	if digits := strings.TrimPrefix(text, "-"); text == "-0" || (len(digits) > 1 && digits[0] == '0' && digits[1] != '.') {
		return numeral.NewDecimal(text).Plain()
	}
	return text
}

func canonicalFloat(stored string) string {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	var buffer [32]byte
	if spelled := appendFloat(buffer[:0], number); string(spelled) != stored {
		return string(spelled)
	}
	return stored
}

func appendFloat(dst []byte, number float64) []byte {
	if number == 0 {
		return append(dst, '0') // not -0
	}
	return jsontext.AppendFloat(dst, number, 64)
}

// decimalCell is a number if Sheets shows all its digits.
func decimalCell(value string) sheetcell.Cell {
	if len(value) > numeral.SafeDigits {
		d := numeral.NewDecimal(value)
		if len(d.Digits) > numeral.SafeDigits || d.Exponent > numeral.SafeDigits || d.Exponent < -numeral.MaxExponent/2 {
			return sheetcell.TextCell(value)
		}
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return sheetcell.TextCell(value)
	}
	return sheetcell.Cell{Kind: sheetcell.Number, Number: number}
}

func (d Domain) parseNumber(cell sheetcell.Cell) (string, error) {
	if cell.Kind == sheetcell.Number {
		return d.spellDouble(cell)
	}
	number, err := typedNumber(cell, d.Class == IntegerClass)
	if err != nil {
		return "", err
	}
	if d.Class == IntegerClass && !number.IsWhole() {
		return "", refuse(cell, "is not a whole number")
	}
	if number.Spellable() && d.Class != FloatClass {
		return number.Plain(), nil
	}
	if double, ok := numeral.ParseDouble([]byte(number.String())); ok && number.Spellable() {
		return string(appendFloat(nil, double)), nil
	}
	return "", refuse(cell, "is out of range")
}

// Below this, 15 digits leave three for a fraction, so only noise rounds to a whole number.
const maxNoisyInteger = 1e12

func (d Domain) spellDouble(cell sheetcell.Cell) (string, error) {
	var buffer [32]byte
	switch number := cell.Number; {
	case d.Class == FloatClass:
		return string(appendFloat(buffer[:0], number)), nil
	case numeral.IsSafeInteger(number):
		return strconv.FormatInt(int64(number), 10), nil
	case math.Abs(number) >= numeral.FirstUnsafeInteger:
		return "", refuse(cell, "has more digits than a number cell keeps; enter it as text, with ' in front")
	}
	// Sheets shows 15 digits. What lies beyond is noise, as in 0.1 + 0.2.
	value := plainText(cell)
	if len(value) > numeral.SafeDigits {
		value = numeral.NewDecimal(strconv.FormatFloat(cell.Number, 'e', numeral.SafeDigits-1, 64)).Plain()
	}
	if d.Class == IntegerClass && (strings.Contains(value, ".") || math.Abs(cell.Number) >= maxNoisyInteger) {
		return "", refuse(cell, "is not a whole number")
	}
	return value, nil
}

var (
	// Its groups are a sign, a currency, a sign, the digits, an exponent and a unit.
	numberParts = lazy.Regexp(`^([+-]?) ?(\p{Sc}?) ?([+-]?)([\d.,](?:[\d.,' ]*[\d.,])?)([eE][+-]?\d{1,6})? ?(%|\p{Sc})?$`)
	// In India, groups but the last have two digits.
	groupedDigits = lazy.Regexp(`^[1-9]\d{0,2}(_\d{3})+$|^[1-9]\d?(_\d\d)+_\d{3}$`)
	oneGroup      = lazy.Regexp(`^[1-9]\d{0,2}[.,]\d{3}$`)
	numberMarks   = strings.NewReplacer("−", "-", "’", "'")
)

// typedNumber reads a number as people write it in any locale.
func typedNumber(cell sheetcell.Cell, whole bool) (numeral.Decimal, error) {
	if isPlainDecimal(cell.Text) && (!whole || !strings.Contains(cell.Text, ".")) {
		return numeral.NewDecimal(cell.Text), nil
	}
	text := strings.TrimPrefix(numberMarks.Replace(singleSpaced(cell.Text)), "'")
	if inner, ok := strings.CutPrefix(text, "("); ok && strings.HasSuffix(inner, ")") {
		text = "-" + strings.TrimSuffix(inner, ")") // as accountants write it
	}
	parts := numberParts().FindStringSubmatch(text)
	if parts == nil || len(parts[1]+parts[3]) > 1 || (parts[2] != "" && parts[6] != "") {
		return numeral.Decimal{}, refuse(cell, "is not a number")
	}
	sign := strings.TrimPrefix(parts[1]+parts[3], "+")
	digits := parts[4]
	exponent := parts[5]
	unit := parts[2] + parts[6]
	// A lone point is the database's own spelling, unless decimals would be odd there.
	if money := unit != "" &&
		unit != "%"; oneGroup().MatchString(digits) && exponent == "" &&
		(whole || money || strings.Contains(digits, ",")) {
		head, tail := sign+digits[:len(digits)-4], digits[len(digits)-3:]
		return numeral.Decimal{}, refuse(cell, "could be %s or %s; write it as one of those", head+tail, trimFraction(head+"."+tail))
	}
	digits, ok := ungroup(digits)
	if !ok {
		return numeral.Decimal{}, refuse(cell, "is not a number")
	}
	number := numeral.NewDecimal(sign + digits + exponent)
	if unit == "%" && number.Sign != 0 {
		number.Exponent -= 2
	}
	return number, nil
}

// ungroup drops the marks between thousands, and makes the decimal mark a point.
func ungroup(text string) (string, bool) {
	whole, fraction := text, ""
	if at := strings.LastIndexAny(text, ".,"); at >= 0 && strings.IndexByte(text, text[at]) == at {
		whole, fraction = text[:at], text[at+1:]
		if !numeral.AllDigits(fraction) {
			return whole, text[at:] == "." && numeral.AllDigits(whole)
		}
	}
	if at := strings.IndexAny(whole, ".,' "); at >= 0 {
		mark := whole[at : at+1]
		if !groupedDigits().MatchString(strings.ReplaceAll(whole, mark, "_")) {
			return "", false
		}
		whole = strings.ReplaceAll(whole, mark, "")
	}
	return whole + "." + fraction, true
}
