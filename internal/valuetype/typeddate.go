package valuetype

import (
	"strconv"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// typedDate is a date and a time of day as a person gave them.
type typedDate struct {
	// wall is what the clock showed, as a time in UTC.
	wall   time.Time
	offset time.Duration
	zoned  bool
}

// shown returns the cell as a reason quotes it: a person sees no serial number.
func (t typedDate) shown(cell sheetcell.Cell) sheetcell.Cell {
	if cell.Kind == sheetcell.Number {
		return sheetcell.TextCell(t.wall.Format(dateTimeLayout))
	}
	return cell
}

// In each, the groups are three parts of the date and then the rest of the text.
var (
	yearFirst  = lazy.Regexp(`^(\d{4})[-/. ](\d\d?|[a-z]{3,9})[-/. ](\d\d?)(\D.*)?$`)
	yearLast   = lazy.Regexp(`^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})(\D.*)?$`)
	dayFirst   = lazy.Regexp(`^(\d\d?)(?:st|nd|rd|th)?[-/. ]*(?:of )?([a-z]{3,9})[-/., ]*(\d{4})(\D.*)?$`)
	monthFirst = lazy.Regexp(`^([a-z]{3,9})[-/. ]*(\d\d?)(?:st|nd|rd|th)?[-/, ]+(\d{4})(\D.*)?$`)
)

var (
	weekdayPrefix = lazy.Regexp(`^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* `)
	// Its groups are the clock, then the name of UTC, and an offset's sign, hours and minutes.
	timeSuffix = lazy.Regexp(
		`^(?:t|,? (?:at )?)(\d[\d:.,]*(?: ?[ap]\.?m\.?)?) ?(z|utc|gmt)?(?:([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?)?$`,
	)
	// Its groups are the sign, hours, minutes, seconds, their fraction, and a or p.
	clockParts = lazy.Regexp(`^(-?)(\d{1,3})(?::([0-5]\d)(?::([0-5]\d)([.,]\d+)?)?)?(?: ?([ap])\.?m\.?)?$`)
)

func tidy(text string) string { return strings.ToLower(strings.TrimPrefix(singleSpaced(text), "'")) }

// numberIn takes a few digits, or none for 0.
func numberIn(digits string) int {
	number, _ := strconv.Atoi(digits)
	return number
}

// monthIn takes a number, or an English name or its start. It returns 0 for neither.
func monthIn(text string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), text) {
			return month
		}
	}
	return time.Month(numberIn(text))
}

// readDate reads a date, with or without a time, in any spelling that has one meaning.
func readDate(cell sheetcell.Cell) (typedDate, error) {
	if m, kind, ok := ParseMoment(cell.Text); ok && kind != Instant {
		return typedDate{wall: m.Time}, nil
	}
	text, weekday := tidy(cell.Text), ""
	if parts := weekdayPrefix().FindStringSubmatch(text); parts != nil {
		text, weekday = text[len(parts[0]):], parts[1]
	}
	year, monthText, day, rest, either := splitDate(text)
	month := monthIn(monthText)
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	typed, ok := readTimeOn(date, rest)
	switch {
	case !ok || monthText == "" || date.Month() != month || date.Day() != day:
		return typedDate{}, refuse(cell, "is not a date")
	case either:
		swapped := time.Date(year, time.Month(day), int(month), 0, 0, 0, 0, time.UTC)
		return typedDate{}, refuse(
			cell,
			"could be %s or %s; write %s or %s",
			month,
			swapped.Month(),
			date.Format(time.DateOnly),
			swapped.Format(time.DateOnly),
		)
	case !strings.HasPrefix(strings.ToLower(date.Weekday().String()), weekday):
		return typedDate{}, refuse(cell, "names the wrong day; %s is a %s", date.Format(time.DateOnly), date.Weekday())
	}
	return typed, nil
}

// splitDate sets either if the month and the day could be the other way round.
func splitDate(text string) (year int, month string, day int, rest string, either bool) {
	if p := yearFirst().FindStringSubmatch(text); p != nil {
		return numberIn(p[1]), p[2], numberIn(p[3]), p[4], false
	}
	if p := monthFirst().FindStringSubmatch(text); p != nil {
		return numberIn(p[3]), p[1], numberIn(p[2]), p[4], false
	}
	if p := dayFirst().FindStringSubmatch(text); p != nil {
		return numberIn(p[3]), p[2], numberIn(p[1]), p[4], false
	}
	p := yearLast().FindStringSubmatch(text)
	if p == nil {
		return 0, "", 0, "", false
	}
	const months = 12
	first, second := numberIn(p[1]), numberIn(p[2])
	if first > months {
		return numberIn(p[3]), p[2], first, p[4], false
	}
	return numberIn(p[3]), p[1], second, p[4], second <= months && first != second
}

// readTimeOn reads what follows a date.
func readTimeOn(date time.Time, text string) (typedDate, bool) {
	if text == "" {
		return typedDate{wall: date}, true
	}
	parts := timeSuffix().FindStringSubmatch(text)
	if parts == nil {
		return typedDate{}, false
	}
	clock, ok := readDuration(parts[1])
	typed := typedDate{wall: date.Add(clock), zoned: parts[2]+parts[3] != ""}
	typed.offset = time.Duration(numberIn(parts[4]))*time.Hour + time.Duration(numberIn(parts[5]))*time.Minute
	if parts[3] == "-" {
		typed.offset = -typed.offset
	}
	return typed, ok && clock < oneDay
}

// readDuration reads a time of day, such as 9:30 or 9 pm, or a length of time, such as -100:00:00.
func readDuration(text string) (time.Duration, bool) {
	parts := clockParts().FindStringSubmatch(tidy(text))
	if parts == nil {
		return 0, false
	}
	negative := parts[1] != ""
	hours := numberIn(parts[2])
	half := parts[6]
	switch {
	case half == "" && parts[3] == "", half != "" && (negative || hours < 1 || hours > 12):
		return 0, false
	case half == "a":
		hours %= 12
	case half == "p":
		hours = hours%12 + 12
	}
	nanos, _ := (&timeReader{text: parts[5]}).fraction()
	seconds := (hours*60+numberIn(parts[3]))*60 + numberIn(parts[4])
	duration := time.Duration(seconds)*time.Second + time.Duration(nanos)
	if negative {
		duration = -duration
	}
	return duration, duration.Abs() < endOfTimes
}
