package mysqlstore

import (
	"context"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

var (
	decimalShape  = lazy.Regexp(`^-?\d{1,65}(\.\d{1,38})?$`)
	dateShape     = lazy.Regexp(`^\d{4}-(0\d|1[0-2])-([0-2]\d|3[01])$`)
	dateTimeShape = lazy.Regexp(`^\d{4}-(0\d|1[0-2])-([0-2]\d|3[01]) ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?$`)
	timeShape     = lazy.Regexp(`^-?([0-7]?\d\d|8[0-2]\d|83[0-8]):[0-5]\d:[0-5]\d(\.\d{1,6})?$`)
)

// search is how the row with a key can be found. A key takes the last of the ways that its parts need.
type search uint8

const (
	byIndex search = iota
	// byScan is for a value that a row may have, but that the server cannot be asked for.
	byScan
	// inVain is for a value that no row has. The server might fail on it, scan the table, or find none of its list.
	inVain
)

func (c *column) searchFor(value string) search {
	class, possible := c.Domain.Class, true
	switch {
	case value == "" && c.dataType == "enum" && !c.holdsEmpty():
		return byScan // what a lax SQL mode stores for a wrong choice
	case value == "":
		possible = c.holdsEmpty()
	case sheetcell.IsShortened(value):
		return byScan
	case c.isFinerThanHeld(value):
		return inVain
	case class == valuetype.IntegerClass, class == valuetype.BooleanClass:
		possible = c.fitsWord(c.numeral(value))
	case class == valuetype.DecimalClass:
		possible = decimalShape().MatchString(value)
	case class == valuetype.FloatClass:
		_, err := strconv.ParseFloat(value, 64)
		possible = err == nil && isNumeral(value)
	case class == valuetype.BinaryClass:
		possible = isHex(value)
	case class == valuetype.EnumClass, class == valuetype.SetClass:
		possible = c.offers(value)
	case class == valuetype.TimeClass:
		possible = timeShape().MatchString(value) && !strings.Contains(value, "838:59:59.")
	case class == valuetype.DateClass:
		return searchForDay(dateShape(), value)
	case class == valuetype.DateTimeClass, class == valuetype.InstantClass:
		return searchForDay(dateTimeShape(), value)
	}
	if !possible || !utf8.ValidString(value) || sheetcell.Shorten(value) != value {
		return inVain
	}
	return byIndex
}

// fitsWord reports whether an integer fits 64 bits of the column's kind. MariaDB scans the table for a wider one.
func (c *column) fitsWord(numeral string) bool {
	_, err := strconv.ParseInt(numeral, 10, 64)
	if c.unsigned {
		_, err = strconv.ParseUint(numeral, 10, 64)
	}
	return err == nil && isNumeral(numeral)
}

// isFinerThanHeld reports whether the server would round the value, perhaps out of the column's range.
func (c *column) isFinerThanHeld(value string) bool {
	_, fraction, _ := strings.Cut(value, ".")
	scaled := []valuetype.Class{valuetype.DecimalClass, valuetype.TimeClass, valuetype.DateTimeClass, valuetype.InstantClass}
	return slices.Contains(scaled, c.Domain.Class) && len(fraction) > c.Domain.Scale
}

// searchForDay allows for 30 February, which a lax SQL mode stores and MySQL refuses to compare.
func searchForDay(shape *regexp.Regexp, value string) search {
	if !shape.MatchString(value) {
		return inVain
	}
	if _, err := time.Parse(time.DateOnly, value[:len(zeroDate)]); err != nil && !strings.HasPrefix(value, zeroDate) {
		return byScan
	}
	return byIndex
}

// sought returns a row for each key that the table may have, with only the key filled in.
func (v *view) sought(keys []string) (rows []merge.Row, scan bool) {
	for _, key := range keys {
		parts := merge.SplitKey(key, len(v.key))
		row, way := make(merge.Row, len(v.columns)), byIndex
		for i, part := range parts {
			row[v.key[i]] = part
			way = max(way, v.keyColumns[i].searchFor(part))
		}
		if parts != nil && way != inVain {
			rows = append(rows, row)
			scan = scan || way == byScan
		}
	}
	return rows, scan
}

// keyBatches cuts rows into runs whose keys make a statement of about a size.
func (v *view) keyBatches(rows []merge.Row, size int) iter.Seq[[]merge.Row] {
	return func(yield func([]merge.Row) bool) {
		for len(rows) > 0 {
			n := 0
			for used := 0; n < min(len(rows), v.batchRows()) && used < size; n++ {
				for _, at := range v.key {
					used += len(rows[n][at]) + maxNameLength
				}
			}
			if !yield(rows[:n]) {
				return
			}
			rows = rows[n:]
		}
	}
}

// ReadKeys implements store.Table.
func (s *openTable) ReadKeys(ctx context.Context, of store.View, keys []string) (rows []merge.Row, err error) {
	defer annotate(&err, "read rows of", s.name)
	v, err := s.view(ctx, of)
	if err != nil {
		return nil, err
	}
	if rows, err = s.readKeys(ctx, v, keys); err != nil {
		return nil, err
	}
	// Backwards, since only the first place of a repeated key has its row.
	for place, row := range slices.Backward(rows) {
		s.comparer.glimpse(v, keys[place], row)
	}
	return slices.DeleteFunc(rows, func(row merge.Row) bool { return row == nil }), nil
}

// readKeys returns the row of each key in its place, or nil there. It may return no places if it finds no row.
func (s *openTable) readKeys(ctx context.Context, v *view, keys []string) (rows []merge.Row, err error) {
	sought, scan := v.sought(keys)
	if len(sought) == 0 {
		return nil, nil
	}
	zone := s.inZone()
	if slices.ContainsFunc(v.keyColumns, (*column).isInstant) {
		// Only a fixed offset names each instant, but a generated column may read differently there.
		scan = scan || slices.ContainsFunc(v.columns, func(c *column) bool { return c.generated })
		if !scan {
			if zone, _, err = s.fixedZone(ctx); err != nil {
				return nil, err
			}
		}
	}
	var statements []string
	if scan {
		statements = []string{v.selectAll(0)}
	} else {
		// Quoting may double a key.
		for some := range v.keyBatches(sought, s.batchLimit()/2) {
			statements = append(statements, v.selectCovering(some))
		}
	}
	statements[len(statements)-1] += "; COMMIT"

	places := make(map[string]int, len(keys))
	for i, key := range slices.Backward(keys) {
		places[key] = i
	}
	rows = make([]merge.Row, len(keys))
	err = s.begin(ctx, zone+beginSnapshot, "")
	for i := 0; err == nil && i < len(statements); i++ {
		err = s.query(ctx, statements[i], func(fields [][]byte) error {
			row := v.row(fields)
			if place, wanted := places[row.Key(v.key)]; wanted {
				rows[place] = row
			}
			return nil
		})
	}
	if err != nil {
		return nil, s.abandon(ctx, err)
	}
	return rows, nil
}
