package valuetype

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

const (
	dateTimeLayout = time.DateTime + ".999999999"
	offsetLayout   = dateTimeLayout + "Z07:00"
	oneDay         = 24 * time.Hour
	// MySQL's TIME ends just before this.
	endOfTimes = 839 * time.Hour
	// noSuchDay follows a stored date such as February 31, to tell it from a typing error.
	noSuchDay = " (no such day)"
)

// MySQL can be set to store any such date, also with zero for its month or day.
var storableDate = lazy.Regexp(`^\d{4}-(0\d|1[0-2])-([0-2]\d|3[01])( ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{0,5}[1-9])?)?$`)

func hasZeroPart(date string) bool { return strings.Contains(date, "-00") }

func (d Domain) zone() *time.Location { return cmp.Or(d.Zone, time.UTC) }

func (d Domain) dateCell(value string) sheetcell.Cell {
	m, _, ok := ParseMoment(value)
	if !ok {
		if hasZeroPart(value) {
			return sheetcell.TextCell(value)
		}
		return sheetcell.TextCell(value + noSuchDay)
	}
	t, unique := m.Time, true
	if d.Class == InstantClass && d.zone() != time.UTC {
		t = t.In(d.zone())
		_, _, passes := instantsAt(wallClock(t), d.zone())
		unique = passes == 1
	}
	if year := t.Year(); unique && year >= FirstYear && year <= lastYear {
		if serial, exact := timeSerial(t); exact {
			return sheetcell.Cell{Kind: sheetcell.Number, Number: serial}
		}
	}
	if d.Class == InstantClass {
		return sheetcell.TextCell(spellWithOffset(t))
	}
	return sheetcell.TextCell(value)
}

func spellWithOffset(t time.Time) string {
	// Old local times have offsets with seconds, which ISO 8601 cannot spell.
	if _, offset := t.Zone(); offset%60 != 0 || !fourDigitYear(t) {
		t = t.UTC()
	}
	return t.Format(offsetLayout)
}

func fourDigitYear(t time.Time) bool {
	year := t.Year()
	return year >= 0 && year <= lastYear
}

func offsetOf(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// wallClock returns what a clock in t's zone shows, as a time in UTC.
func wallClock(t time.Time) time.Time { return t.UTC().Add(offsetOf(t)) }

// instantsAt finds when a zone's clocks show wall: once, or around a change of the clocks, never or twice.
func instantsAt(wall time.Time, zone *time.Location) (first, last time.Time, passes int) {
	for _, near := range [...]time.Duration{-oneDay, oneDay} {
		t := wall.Add(-offsetOf(wall.Add(near).In(zone))).In(zone)
		if !wallClock(t).Equal(wall) || (passes == 1 && t.Equal(first)) {
			continue
		}
		last = t
		if passes == 0 {
			first = t
		}
		passes++
	}
	return first, last, passes
}

func (d Domain) parseDate(cell sheetcell.Cell) (string, error) {
	typed, err := dateOf(cell)
	if err != nil {
		value, marked := strings.CutSuffix(cell.Text, noSuchDay)
		if !storableDate().MatchString(value) || marked == hasZeroPart(value) {
			return "", err
		}
		switch hasTime := len(value) > len(time.DateOnly); {
		case d.Class == DateClass && hasTime:
			return "", err
		case d.Class != DateClass && !hasTime:
			value += " 00:00:00"
		}
		return value, nil
	}
	t := typed.wall
	switch {
	case d.Class == DateClass:
		if t.Unix()%secondsPerDay != 0 || t.Nanosecond() != 0 {
			return "", refuse(typed.shown(cell), "has a time of day, but the column holds only dates")
		}
		return t.Format(time.DateOnly), nil
	case d.Class == DateTimeClass:
		// With the offset that the sheet's zone has, to convert and not to are the same.
		if typed.zoned && offsetOf(t.Add(-typed.offset).In(d.zone())) != typed.offset {
			return "", refuse(cell, "has a time zone, but the column holds none; leave it out")
		}
	case typed.zoned:
		t = t.Add(-typed.offset)
	case d.zone() != time.UTC:
		first, last, passes := instantsAt(t, d.zone())
		if passes == 0 {
			return "", refuse(typed.shown(cell), "does not exist in %s, where the clocks skip it", d.zone())
		}
		if passes > 1 {
			return "", refuse(
				typed.shown(cell),
				"happens twice in %s; write %s or %s",
				d.zone(),
				spellWithOffset(first),
				spellWithOffset(last),
			)
		}
		t = first.UTC()
	}
	if !fourDigitYear(t) {
		return "", refuse(cell, "is out of range")
	}
	return t.Format(dateTimeLayout), nil
}

// dateOf reads a serial number, or a date in any clear spelling.
func dateOf(cell sheetcell.Cell) (typedDate, error) {
	if cell.Kind != sheetcell.Number {
		return readDate(cell)
	}
	wall, ok := serialDate(cell.Number)
	if !ok {
		return typedDate{}, refuse(cell, "is not a date")
	}
	return typedDate{wall: wall}, nil
}

// serialDate refuses the day that Sheets gives to a time that is typed without a date.
func serialDate(serial float64) (time.Time, bool) {
	if serial < firstSerial || serial >= endSerial || (serial >= 0 && serial < 1) {
		return time.Time{}, false
	}
	wall := SerialTime(serial, time.UTC)
	return wall, fourDigitYear(wall)
}

func serialDuration(serial float64) (time.Duration, bool) {
	if math.Abs(serial) > endOfTimes.Hours() {
		return 0, false
	}
	duration := time.Duration(math.Round(serial*microsPerDay)) * time.Microsecond
	return duration, duration.Abs() < endOfTimes
}

func parseTime(cell sheetcell.Cell) (string, error) {
	duration, ok := serialDuration(cell.Number)
	if cell.Kind != sheetcell.Number {
		duration, ok = readDuration(cell.Text)
	}
	if !ok {
		return "", refuse(cell, "is not a time")
	}
	return spellDuration(duration), nil
}

func spellDuration(duration time.Duration) string {
	if duration < 0 {
		return "-" + spellDuration(-duration)
	}
	clock := time.Time{}.Add(duration).Format(time.TimeOnly + ".999999999")
	if duration < oneDay {
		return clock
	}
	return fmt.Sprint(int(duration/time.Hour), clock[2:])
}

func (d Domain) roundSeconds(value string) string {
	unit := time.Second / time.Duration(math.Pow10(min(d.Scale, 9)))
	if d.Class == TimeClass {
		if duration, ok := readDuration(value); ok && duration.Round(unit).Abs() < endOfTimes {
			return spellDuration(duration.Round(unit))
		}
	} else if m, _, ok := ParseMoment(value); ok && fourDigitYear(m.Time.Round(unit)) {
		return m.Time.Round(unit).Format(dateTimeLayout)
	}
	return value
}
