package tablefile

import (
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// cellStyle is what a number's format says about it.
type cellStyle struct {
	kind valuetype.Kind
	// code is set by a format that gives whole numbers leading zeros or hyphens.
	code bool
}

var (
	// Quoted and escaped text, colours and locales say nothing of a format's kind.
	formatLiterals = lazy.Regexp(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|(?i:general|am/pm)`)
	showsDay       = lazy.Regexp(`(?i)[dy]|mmm`)
	showsClock     = lazy.Regexp(`(?i)[hs]`)
	// Conditions and the quoting of marks are not displayed.
	formatSyntax = lazy.Regexp(`\[[^\]]*\]|[\\"]`)
)

func (w *worksheet) styleAt(address string) (cellStyle, error) {
	plain := cellStyle{kind: valuetype.Any}
	id, err := w.file.GetCellStyle(w.name, address)
	if err != nil {
		return plain, err
	}
	if known, seen := w.styles[id]; seen {
		return known, nil
	}
	style, err := w.file.GetStyle(id)
	if err != nil {
		return plain, err
	}
	pattern := builtInPattern(style.NumFmt)
	found := plain
	if style.CustomNumFmt != nil {
		found.code = isCodeFormat(*style.CustomNumFmt)
		pattern = formatLiterals().ReplaceAllString(*style.CustomNumFmt, "")
	}
	switch day, clock := showsDay().MatchString(pattern), showsClock().MatchString(pattern); {
	case day && clock:
		found.kind = valuetype.Timestamp
	case day:
		found.kind = valuetype.Date
	case clock:
		found.kind = valuetype.Time
	}
	w.styles[id] = found
	return found, nil
}

// builtInPattern stands for the formats of dates and times that ECMA-376 numbers, in section 18.8.30.
func builtInPattern(id int) string {
	switch {
	case id == 22:
		return "d h"
	case 18 <= id && id <= 21, 32 <= id && id <= 35, 45 <= id && id <= 47:
		return "h"
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return "d"
	}
	return ""
}

// isCodeFormat reports whether a format is one such as 00000, 00000\-0000 or (###) ###-####.
// With a digit for each #, its first section reads like the numbers that it displays.
func isCodeFormat(format string) bool {
	first, _, _ := strings.Cut(formatSyntax().ReplaceAllString(format, ""), ";")
	return valuetype.ShowsCode(strings.ReplaceAll(first, "#", "1"))
}
