package mysqlstore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/keyed"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// maxResultBytes bounds the text that a report holds.
const maxResultBytes = 512 << 20

var errResultTooLarge = errors.New("more than a report can hold")

// result is the rows of one run of a report, in their order.
type result struct {
	*view

	// keySetting is what an error about the key points at.
	keySetting store.Setting
	// rawBits is set if the server sends each BIT as its bytes.
	rawBits bool
	rows    []merge.Row
	bytes   int
	// places has the position of each key's row, from 1 on, once the keys are checked.
	places *keyed.Map[int]
}

func newResult(columns []*column, key []int, keySetting store.Setting) *result {
	return &result{view: &view{columns: columns, key: key}, keySetting: keySetting}
}

func (r *result) parse(fields [][]byte) merge.Row {
	if r.rawBits {
		fields = withBitsAsNumbers(r.columns, fields)
	}
	return r.row(fields)
}

// add is the visitor of the rows.
func (r *result) add(fields [][]byte) error {
	for _, at := range r.key {
		if fields[at] == nil {
			return r.keySetting.Refusef("must tell the rows apart, but %s is NULL in row %d of the result; "+
				"leave such rows out, or give them a value with COALESCE", r.columns[at].Name, len(r.rows)+1)
		}
	}
	row := r.parse(fields)
	for _, value := range row {
		r.bytes += len(value)
	}
	r.rows = append(r.rows, row)
	switch most := min(store.MaxRows, store.MaxCells/(len(row)+1)); {
	case len(r.rows) > most:
		return fmt.Errorf("%w, which is %d rows of %d columns", errResultTooLarge, most, len(row))
	case r.bytes > maxResultBytes:
		return fmt.Errorf("%w, which is %d MiB", errResultTooLarge, maxResultBytes>>20)
	}
	return nil
}

// checkKeys comes after the last row.
func (r *result) checkKeys() error {
	r.places = keyed.New[int](len(r.rows))
	for i, row := range r.rows {
		key := row.Key(r.key)
		if first := r.places.At(key); first > 0 {
			return r.keySetting.Refusef("must tell the rows apart, but rows %d and %d of the result both have %s; "+
				"add a column to the key, or group the rows", first, i+1, merge.Quote(key))
		}
		r.places.Set(key, i+1)
	}
	return nil
}

func (r *result) schema() store.Schema {
	schema := store.Schema{Keys: make([][]string, 1), IgnoresCase: true}
	for _, c := range r.columns {
		schema.Columns = append(schema.Columns, store.Column{Name: c.Name, Domain: c.Domain, ReadOnly: true})
	}
	for _, at := range r.key {
		schema.Keys[0] = append(schema.Keys[0], r.columns[at].Name)
	}
	return schema
}

func (r *result) equal(other *result) bool {
	return r.schema().Equal(other.schema()) && slices.EqualFunc(r.rows, other.rows, slices.Equal)
}

// pick returns some of its rows with the columns of a view, which are the very rows if those are all.
func (r *result) pick(rows []merge.Row, of store.View) ([]merge.Row, error) {
	schema := r.schema()
	if slices.Equal(of.Columns, store.Names(schema.Columns)) {
		return rows, nil
	}
	from := make([]int, len(of.Columns))
	for i, name := range of.Columns {
		from[i] = schema.Index(name)
	}
	if slices.Contains(from, -1) {
		return nil, store.ErrChanged
	}
	picked := make([]merge.Row, len(rows))
	for i, row := range rows {
		picked[i] = make(merge.Row, len(from))
		for column, at := range from {
			picked[i][column] = row[at]
		}
	}
	return picked, nil
}
