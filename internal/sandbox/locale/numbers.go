package locale

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// IsDate reports whether a format shows numbers as dates or times.
func IsDate(format wire.NumberFormat) bool {
	return format.Type == "DATE" || format.Type == "TIME" || format.Type == "DATE_TIME"
}

// Show returns the text that a cell with this format displays for a number.
func (l *Locale) Show(n float64, format wire.NumberFormat) string {
	pattern := format.Pattern
	if pattern == "" {
		pattern = l.patterns[format.Type]
	}
	if pattern == "" || format.Type == "TEXT" || pattern == "@" || strings.EqualFold(pattern, "general") {
		return l.Punctuate(automatic(n))
	}
	sections := scan(pattern)
	if IsDate(format) {
		return l.showDate(n, sections[0])
	}
	switch {
	case n < 0 && len(sections) > 1:
		return l.showNumber(-n, sections[1])
	case n == 0 && len(sections) > 2:
		return l.showNumber(n, sections[2])
	case n < 0:
		return "-" + l.showNumber(-n, sections[0])
	}
	return l.showNumber(n, sections[0])
}

// ShowText returns what a cell with this format displays for text. Only a last
// section with an @ in it applies to text.
func ShowText(text string, format wire.NumberFormat) string {
	if !strings.Contains(format.Pattern, "@") {
		return text
	}
	var shown strings.Builder
	sections, applies := scan(format.Pattern), false
	for _, p := range sections[len(sections)-1] {
		if !p.literal && p.text[:min(1, len(p.text))] == "@" {
			p.text = strings.Repeat(text, len(p.text))
			applies = true
		}
		shown.WriteString(p.text)
	}
	if !applies {
		return text
	}
	return shown.String()
}

// automatic shows a number that has no format: whole numbers up to 15 digits,
// and fractions to ten digits, as 0.0009765625 is in the recordings.
func automatic(n float64) string {
	size := math.Abs(n)
	if size >= 1e15 || size != 0 && size < 1e-9 {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(n, 'E', 5, 64), "E")
		return trimFraction(mantissa) + "E" + exponent
	}
	decimals := 10
	if size >= 1 {
		decimals = max(0, 9-int(math.Log10(size)))
	}
	return trimFraction(strconv.FormatFloat(n, 'f', decimals, 64))
}

func trimFraction(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// piece is literal text in a pattern, or else a run of one character or a [bracket].
type piece struct {
	text    string
	literal bool
}

// scan cuts a pattern into its sections, and those into pieces.
func scan(pattern string) [][]piece {
	sections := [][]piece{nil}
	for pattern != "" {
		var p piece
		switch first := pattern[:1]; {
		case first == ";":
			sections = append(sections, nil)
			pattern = pattern[1:]
			continue
		case first == `"`:
			p.literal = true
			p.text, pattern, _ = strings.Cut(pattern[1:], `"`)
		case first == "[":
			p.text, pattern, _ = strings.Cut(pattern, "]")
		case first == `\` && len(pattern) > 1:
			p, pattern = piece{text: pattern[1:2], literal: true}, pattern[2:]
		case len(pattern) >= 5 && strings.EqualFold(pattern[:5], "am/pm"):
			p.text, pattern = "am/pm", pattern[5:]
		default:
			end := 1
			for end < len(pattern) && pattern[end] == pattern[0] {
				end++
			}
			p.text, pattern = pattern[:end], pattern[end:]
		}
		last := len(sections) - 1
		sections[last] = append(sections[last], p)
	}
	return sections
}

func (l *Locale) showNumber(n float64, pieces []piece) string {
	var before, digits, after string
	// inner has the literals that stand between placeholders, by their offset in digits.
	inner := map[int]string{}
	for _, p := range pieces {
		switch {
		case !p.literal && p.text[0] == '[':
		case !p.literal && (strings.ContainsAny(p.text, "0#?.,") || digits != "" && after == "" && strings.ContainsAny(p.text, "Ee+")):
			if after != "" {
				inner[len(digits)] = after
				after = ""
			}
			digits += p.text
		case digits == "":
			before += p.text
		default:
			after += p.text
		}
		if !p.literal && p.text == "%" {
			n *= 100
		}
	}
	if digits == "" {
		return before
	}
	number := fillDigits(n, digits)
	shown := l.Punctuate(number)
	// Going from the right keeps the offsets of the others true.
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(inner))) {
		place := offsetIn(number, digits, at)
		shown = shown[:place] + inner[at] + shown[place:]
	}
	return before + shown + after
}

// offsetIn takes an offset in placeholders, and returns the one in the filled number that is as far from the decimal point.
func offsetIn(number, placeholders string, at int) int {
	whole, _, _ := strings.Cut(number, ".")
	wholePlaces, _, _ := strings.Cut(placeholders, ".")
	return max(0, min(len(whole)+at-len(wholePlaces), len(number)))
}

// fillDigits writes a non-negative number into placeholders such as #,##0.00 or 0.0E+00.
func fillDigits(n float64, placeholders string) string {
	placeholders, _, scientific := strings.Cut(strings.ToUpper(placeholders), "E")
	wholePlaces, fractionPlaces, point := strings.Cut(placeholders, ".")
	if scientific {
		return strconv.FormatFloat(n, 'E', len(fractionPlaces), 64)
	}
	// Spreadsheets round halves away from zero, and strconv to even.
	if scale := math.Pow10(len(fractionPlaces)); n*scale < 1e15 {
		n = math.Round(n*scale) / scale
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(n, 'f', len(fractionPlaces), 64), ".")
	whole = strings.TrimLeft(whole, "0")
	fraction = strings.TrimRight(fraction, "0")
	whole = strings.Repeat("0", max(0, strings.Count(wholePlaces, "0")-len(whole))) + whole
	fraction += strings.Repeat("0", max(0, strings.Count(fractionPlaces, "0")-len(fraction)))
	if strings.Contains(wholePlaces, ",") {
		for at := len(whole) - 3; at > 0; at -= 3 {
			whole = whole[:at] + "," + whole[at:]
		}
	}
	if point {
		return whole + "." + fraction
	}
	return whole
}
