package normalize

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/numeral"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// Cursor is a row's place in its record's history. The zero value is null.
type Cursor struct {
	cell sheetcell.Cell
	kind valuetype.Kind
	zone *time.Location
}

// Cursor returns the row's cursor.
func (id *Identity) Cursor(row sheetcell.Row) Cursor {
	if id.cursor == nil {
		return Cursor{}
	}
	return id.CursorIn(id.cell(row, *id.cursor))
}

// CursorIn returns the cursor whose Cell this is.
func (id *Identity) CursorIn(cell sheetcell.Cell) Cursor {
	if id.cursor == nil || cell.Text == airbyteNull {
		return Cursor{}
	}
	return Cursor{cell, id.cursor.kind, id.zone}
}

// Cell returns the cursor's value.
func (c Cursor) Cell() sheetcell.Cell { return c.cell }

// Compare orders two cursors of one stream: as instants if both are times, as
// numbers if both are numbers, and else as text. Null is below all. Other text is
// below any time, and values that do not fit the declared type are all equal,
// since their text need not sort.
func (c Cursor) Compare(other Cursor) int {
	if c.cell.Kind == sheetcell.Empty || other.cell.Kind == sheetcell.Empty {
		return compareFlags(c.cell.Kind != sheetcell.Empty, other.cell.Kind != sheetcell.Empty)
	}
	if c.cell.Kind == sheetcell.Number && other.cell.Kind == sheetcell.Number {
		return cmp.Compare(c.cell.Number, other.cell.Number)
	}
	// Many sources declare their timestamps as plain strings, so any text may be one.
	if c.kind != valuetype.Numeric {
		a, aHasOffset, aFits := c.moment()
		b, bHasOffset, bFits := other.moment()
		if aFits && bFits {
			// Two times without an offset compare as written, even in an hour that clocks skip.
			if aHasOffset && !bHasOffset {
				b = c.inZone(b)
			} else if bHasOffset && !aHasOffset {
				a = c.inZone(a)
			}
			return a.Compare(b)
		}
		if c.kind.Temporal() || (aFits != bFits && c.cell.Kind != sheetcell.Number && other.cell.Kind != sheetcell.Number) {
			return compareFlags(aFits, bFits)
		}
	}
	if c.kind != valuetype.String || c.cell.Kind == sheetcell.Number || other.cell.Kind == sheetcell.Number {
		a, aFits := numeral.ParseDecimal(c.cell.String())
		b, bFits := numeral.ParseDecimal(other.cell.String())
		if aFits && bFits {
			return a.Compare(b)
		}
		if c.kind == valuetype.Numeric {
			return compareFlags(aFits, bFits)
		}
	}
	return strings.Compare(c.cell.String(), other.cell.String())
}

func (c Cursor) String() string { return c.cell.String() }

// Unordered reports whether the cursor has a value that does not fit its declared
// type, so that Compare cannot tell it from another such.
func (c Cursor) Unordered() bool {
	fits := true
	switch {
	case c.cell.Kind == sheetcell.Empty:
	case c.kind == valuetype.Numeric && c.cell.Kind != sheetcell.Number:
		_, fits = numeral.ParseDecimal(c.cell.Text)
	case c.kind.Temporal():
		_, _, fits = c.moment()
	}
	return !fits
}

// moment reads a time without an offset, as a date cell is, as if it were in UTC.
func (c Cursor) moment() (m valuetype.Moment, hasOffset, ok bool) {
	if c.cell.Kind == sheetcell.Number {
		m, ok = valuetype.CellMoment(c.cell, c.kind, time.UTC)
		return m, false, ok
	}
	m, written, ok := valuetype.ParseDeclared(c.cell.Text, c.kind)
	return m, written == valuetype.Instant, ok
}

// inZone places a timestamp without an offset in the tab's zone. Its text then
// equals the date cell that it becomes, and so does the text of an instant.
func (c Cursor) inZone(m valuetype.Moment) valuetype.Moment {
	if c.zone != nil && (c.kind == valuetype.Timestamp || c.kind == valuetype.Instant) {
		t := m.Time
		m.Time = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), c.zone)
	}
	return m
}

// Scale is what a cell can be ordered by, whatever its field is declared as.
type Scale int

// Other text has no order that can be trusted: "10" and "1/2/2027" sort low.
const (
	NoScale Scale = iota
	NumberScale
	MomentScale
)

// OrderOf returns the cursor in a cell, given as JSON with dates as numbers. It
// compares only with cursors on the same scale.
func OrderOf(value []byte) (Cursor, Scale) {
	cell := sheetcell.CellOf(value)
	if _, isNumber := numeral.ParseDecimal(cell.Text); isNumber || cell.Kind == sheetcell.Number {
		return Cursor{cell: cell, kind: valuetype.Numeric}, NumberScale
	}
	if _, _, isMoment := valuetype.ParseMoment(cell.Text); isMoment {
		return Cursor{cell: cell, kind: valuetype.Instant}, MomentScale
	}
	return Cursor{}, NoScale
}

// After reports whether the cursor is a moment later than the limit. A number counts as a date cell if numbersAreDates is set.
func (c Cursor) After(limit time.Time, numbersAreDates bool) bool {
	if c.kind == valuetype.Numeric && (!numbersAreDates || c.cell.Kind != sheetcell.Number) {
		return false
	}
	m, _, isMoment := c.moment()
	return isMoment && m.Time.After(limit)
}

// Float places a cursor that OrderOf gave on its scale, as nearly as a finite double can. A moment counts seconds from 1970.
func (c Cursor) Float() float64 {
	switch {
	case c.cell.Kind == sheetcell.Number:
		return c.cell.Number
	case c.kind == valuetype.Numeric:
		number, _ := strconv.ParseFloat(c.cell.Text, 64) // one that is too large gives an infinity
		return max(-math.MaxFloat64, min(number, math.MaxFloat64))
	}
	m, _, _ := c.moment()
	return float64(m.Time.UnixMicro()) / 1e6
}

func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
