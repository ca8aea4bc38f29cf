package valuetype

import (
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/numeral"
)

// People keep postcodes, phone numbers and the like as whole numbers, with a format such as 00000-0000
// that supplies the leading zeros and the marks. The value of such a code is the text that it displays.

var (
	// Groups of digits with a hyphen between two of them are no amount in any locale.
	hyphenated = lazy.Regexp(`^\(?\d[\d .)]*(-\d[\d .]*)+$`)
	// Spaces and points may mark thousands, but not after a leading zero. One point alone may come before decimals.
	zeroInGroups = lazy.Regexp(`^(0\d*( \d+)+|\(0\d*\) ?\d[\d ]*|0\d*(\.\d+){2,})$`)
	// A format may also add letters, as in ID-1234 and A007.
	lettered = lazy.Regexp(`^(\pL+-\d+|[\pL#]*0\d+[\pL-]*)$`)
)

// HasLeadingZero reports whether a text is digits with a zero in front, such as 00501.
func HasLeadingZero(text string) bool {
	return len(text) > 1 && text[0] == '0' && numeral.AllDigits(text)
}

// ShowsCode reports whether a whole number is displayed as a code, such as 00501, 01234-5678, 06 12 34 or ID-0042.
func ShowsCode(shown string) bool {
	if numeral.AllDigits(shown) {
		return HasLeadingZero(shown)
	}
	return hyphenated().MatchString(shown) || zeroInGroups().MatchString(shown) || lettered().MatchString(shown)
}

// ShowsDigits reports whether a text displays a whole number with all its digits, and no others but leading zeros.
// It does not if the format has rounded the number, as 00 shows 1.5 as 02.
func ShowsDigits(shown, number string) bool {
	digits := strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, shown)
	return numeral.AllDigits(number) && strings.TrimLeft(digits, "0") == strings.TrimLeft(number, "0")
}
