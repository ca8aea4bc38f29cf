package mysqlstore

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// sharedBytes is the longest value that shares its memory with the rest of its
// row. A longer one may be shortened, and the row must not keep it alive.
const sharedBytes = 4096

// view is an store.View of a described table.
type view struct {
	table      *table
	slice      slice
	columns    []*column
	key        []int
	keyColumns []*column
	// list selects the columns.
	list string
	// byKey is the table, to be searched by its key and never scanned: a scan waits for others' locks.
	byKey string
	base  merge.Base

	text []byte
}

func (t *table) named(names []string) ([]*column, error) {
	columns := make([]*column, len(names))
	for i, name := range names {
		columns[i] = t.column(name)
		if columns[i] == nil {
			return nil, fmt.Errorf("%w: it has no column %q", store.ErrChanged, name)
		}
	}
	return columns, nil
}

func (s *openTable) view(ctx context.Context, of store.View) (*view, error) {
	if err := s.described(ctx); err != nil {
		return nil, err
	}
	columns, err := s.table.named(of.Columns)
	if err != nil {
		return nil, err
	}
	v := &view{table: s.table, slice: s.table.slice, columns: columns, key: of.Key, base: of.Base}
	v.list = joinMap(columns, ",", func(c *column) string { return c.shown(c.quoted) })
	for _, at := range of.Key {
		v.keyColumns = append(v.keyColumns, columns[at])
	}
	outsideKey := func(c *column) bool { return !slices.Contains(v.keyColumns, c) }
	for _, unique := range s.table.uniques {
		if unique.identifies() && !slices.ContainsFunc(unique.columns, outsideKey) {
			v.byKey = s.table.quoted + " FORCE INDEX (" + quoteName(unique.name) + ")"
			return v, nil
		}
	}
	return nil, refusef("table %s may have several rows with the same (%s); make those columns NOT NULL and UNIQUE, or choose another key",
		s.name, columnNames(v.keyColumns))
}

func columnNames(columns []*column) string {
	return joinMap(columns, ", ", func(c *column) string { return c.Name })
}

// row takes fields that start with those of list. Its values share one allocation.
func (v *view) row(fields [][]byte) merge.Row {
	fields, v.text = fields[:len(v.columns)], v.text[:0]
	for _, field := range fields {
		if field != nil && len(field) <= sharedBytes {
			v.text = append(v.text, field...)
		}
	}
	text, row := string(v.text), make(merge.Row, len(fields))
	for i, field := range fields {
		switch {
		case len(field) > sharedBytes:
			row[i] = v.columns[i].spell(string(field))
		case field != nil:
			row[i] = v.columns[i].spell(text[:len(field)])
			text = text[len(field):]
		}
	}
	if v.base.Len() == 0 {
		return row
	}
	if known := v.base.Values(row.Key(v.key)); slices.Equal(known, row) {
		return known
	}
	return row
}

// keyList selects the key. A prefix qualifies the names.
func (v *view) keyList(prefix string) string {
	return joinMap(v.keyColumns, ",", func(c *column) string { return c.shown(prefix + c.quoted) })
}

// keyIn takes fields that start with those of keyList.
func (v *view) keyIn(fields [][]byte) string {
	row := make(merge.Row, len(v.columns))
	for i, at := range v.key {
		row[at] = v.columns[at].spell(string(fields[i]))
	}
	return row.Key(v.key)
}

// appendMatch spells the condition that the key of one of the rows meets. Under
// a collation other keys may meet it too, but the table holds only one of them.
func (v *view) appendMatch(sql []byte, rows ...merge.Row) []byte {
	if len(v.key) == 1 {
		sql = append(append(sql, v.keyColumns[0].quoted...), " IN ("...)
		for _, row := range rows {
			sql = append(v.keyColumns[0].appendSought(sql, row[v.key[0]]), ',')
		}
		return append(sql[:len(sql)-1], ')')
	}
	for i, row := range rows {
		if i > 0 {
			sql = append(sql, " OR "...)
		}
		for j, c := range v.keyColumns {
			if j > 0 {
				sql = append(sql, " AND "...)
			}
			sql = c.appendSought(append(append(sql, c.quoted...), '='), row[v.key[j]])
		}
	}
	return sql
}

// covering returns a condition that the keys of the rows meet, and perhaps a
// few more: the server reads a range much faster than a list.
func (v *view) covering(rows []merge.Row) string {
	if len(v.key) > 1 || v.keyColumns[0].Domain.Class != valuetype.IntegerClass || v.keyColumns[0].dataType == "year" {
		return string(v.appendMatch(nil, rows...))
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, row := range rows {
		n, err := strconv.ParseInt(row[v.key[0]], 10, 64)
		if err != nil {
			return string(v.appendMatch(nil, rows...))
		}
		low, high = min(low, n), max(high, n)
	}
	if uint64(high-low) >= 2*uint64(len(rows)) {
		return string(v.appendMatch(nil, rows...))
	}
	return fmt.Sprintf("%s BETWEEN %d AND %d", v.keyColumns[0].quoted, low, high)
}

func (v *view) selectCovering(rows []merge.Row) string {
	return "SELECT " + v.list + " FROM " + v.byKey + v.where(v.covering(rows))
}

// batchRows is the most keys in a statement. The server tries a row against each composite key in turn.
func (v *view) batchRows() int {
	if len(v.key) > 1 {
		return 200
	}
	return 2000
}
