package sparql

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
)

// momentParts is a set of the parts of a date and a time.
type momentParts uint8

const (
	yearPart momentParts = 1 << iota
	monthPart
	dayPart
	clockPart

	dateParts = yearPart | monthPart | dayPart
	allParts  = dateParts | clockPart
)

func (p momentParts) has(others momentParts) bool { return p&others == others }

// momentType is one of XML Schema's datatypes for dates and times.
type momentType struct {
	parts momentParts
	// layout spells it without a zone, with Y, M, D and C for the year, the month, the day and the clock.
	layout string
	syntax func() *regexp.Regexp
}

// Package time's parser knows neither 24:00:00 nor years beyond four digits, and accepts forms that XML Schema does not.
func newMomentType(layout string) momentType {
	t := momentType{layout: layout}
	for i, letter := range "YMDC" {
		if strings.ContainsRune(layout, letter) {
			t.parts |= 1 << i
		}
	}
	t.syntax = lazy.Regexp("^" + strings.NewReplacer(
		"Y", `(?P<year>-?(?:[1-9]\d{4,7}|\d{4}))`,
		"M", `(?P<month>\d\d)`,
		"D", `(?P<day>\d\d)`,
		"C", `(?P<hour>[01]\d|2[0-4]):(?P<minute>[0-5]\d):(?P<second>[0-5]\d)(?:\.\d+)?`,
	).Replace(layout) + `(?P<zone>Z|[-+](?:0\d|1[0-3]):[0-5]\d|[-+]14:00)?$`)
	return t
}

var momentTypes = map[string]momentType{
	xsdDateTime:      newMomentType("Y-M-DTC"),
	xsdDateTimeStamp: newMomentType("Y-M-DTC"),
	xsdDate:          newMomentType("Y-M-D"),
	xsdTime:          newMomentType("C"),
	xsdYearMonth:     newMomentType("Y-M"),
	xsdYear:          newMomentType("Y"),
	xsdMonthDay:      newMomentType("--M-D"),
	xsdMonth:         newMomentType("--M"),
	xsdDay:           newMomentType("---D"),
}

// widestZone is how many seconds a zone can be from UTC.
const widestZone = 14 * 3600

// moment is the start of a date or a time.
type moment struct {
	parts    momentParts
	clock    time.Time // as written, to the whole second, and taken for UTC
	fraction string    // see fractionOfSecond
	zoned    bool
	offset   int // in seconds
}

func (m moment) instant() int64 { return m.clock.Unix() - int64(m.offset) }

func parseMoment(t rdf.Term) (moment, bool) {
	kind, known := momentTypes[t.Datatype]
	if !known {
		return moment{}, false
	}
	match := kind.syntax().FindStringSubmatch(t.Value)
	if match == nil {
		return moment{}, false
	}
	number := func(name string, absent int) int {
		at := kind.syntax().SubexpIndex(name)
		if at < 0 {
			return absent
		}
		n, _ := strconv.Atoi(match[at])
		return n
	}
	const leapYear = 1972 // so that --02-29 is valid
	month := time.Month(number("month", 1))
	day := time.Date(number("year", leapYear), month, number("day", 1), 0, 0, 0, 0, time.UTC)
	clock := time.Duration(number("hour", 0)*3600+number("minute", 0)*60+number("second", 0)) * time.Second
	zone := match[len(match)-1]
	m := moment{parts: kind.parts, fraction: fractionOfSecond(t.Value), zoned: zone != "", offset: offsetOf(zone)}
	pastMidnight := clock > 24*time.Hour || clock == 24*time.Hour && m.fraction != ""
	if day.Month() != month || pastMidnight || t.Datatype == xsdDateTimeStamp && !m.zoned {
		return moment{}, false
	}
	if kind.parts == clockPart {
		clock %= 24 * time.Hour
	}
	m.clock = day.Add(clock)
	return m, true
}

// offsetOf reads a zone such as -05:30. "Z" and "" are 0.
func offsetOf(zone string) int {
	if len(zone) <= 1 {
		return 0
	}
	hours, _ := strconv.Atoi(zone[:3])
	minutes, _ := strconv.Atoi(zone[:1] + zone[4:])
	return hours*3600 + minutes*60
}

// fractionOfSecond returns the digits after a time's point, without zeros at the end, so that they compare as text.
func fractionOfSecond(text string) string {
	_, rest, _ := strings.Cut(text, ".")
	if zone := strings.IndexAny(rest, "Z+-"); zone >= 0 {
		rest = rest[:zone]
	}
	return strings.TrimRight(rest, "0")
}

// spell returns the usual spelling of those parts of the moment that a layout has.
func (m moment) spell(layout string) string {
	var text []byte
	for _, letter := range []byte(layout) {
		switch letter {
		case 'Y':
			text = fmt.Appendf(text, "%.4d", m.clock.Year())
		case 'M':
			text = m.clock.AppendFormat(text, "01")
		case 'D':
			text = m.clock.AppendFormat(text, "02")
		case 'C':
			text = append(m.clock.AppendFormat(text, time.TimeOnly), strings.TrimSuffix("."+m.fraction, ".")...)
		default:
			text = append(text, letter)
		}
	}
	if m.zoned {
		text = m.clock.In(time.FixedZone("", m.offset)).AppendFormat(text, "Z07:00")
	}
	return string(text)
}

// castToMoment keeps the parts that a datatype has, and the zone. It adds none, except that a date starts at midnight.
func castToMoment(datatype string) *function {
	kind := momentTypes[datatype]
	return unary(func(t rdf.Term) rdf.Term {
		m, ok := parseMoment(castSource(t, datatype))
		if m.parts == dateParts && kind.parts == allParts {
			m.parts = allParts
		}
		if !ok || !m.parts.has(kind.parts) || datatype == xsdDateTimeStamp && !m.zoned {
			return rdf.Term{}
		}
		return rdf.NewLiteral(m.spell(kind.layout), datatype)
	})
}

func partOfMoment(needed momentParts, part func(time.Time) int) *function {
	return unary(func(t rdf.Term) rdf.Term {
		m, ok := parseMoment(t)
		return when(ok && m.parts.has(needed), newInteger(part(m.clock)))
	})
}

func seconds(t rdf.Term) rdf.Term {
	m, ok := parseMoment(t)
	text := strings.TrimSuffix(strconv.Itoa(m.clock.Second())+"."+m.fraction, ".")
	return when(ok && m.parts.has(clockPart), rdf.NewLiteral(text, xsdDecimal))
}
