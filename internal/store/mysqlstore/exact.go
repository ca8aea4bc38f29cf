package mysqlstore

import (
	"context"
	"encoding/hex"
	"slices"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// A cell shows a value rounded or cut, and cannot tell NULL from empty text. The
// archive and the history keep exact values, from which a row can be made again.

// exactList selects a FLOAT with all its digits, and a shape as the bytes that the server keeps. A prefix qualifies the names.
func exactList(columns []*column, prefix string) string {
	return joinMap(columns, ",", func(c *column) string {
		switch {
		case c.dataType == "float":
			return prefix + c.quoted + " + 0e0"
		case c.isShape():
			return prefix + c.quoted
		}
		return c.shown(prefix + c.quoted)
	})
}

// exactValues takes the fields of exactList. Each value is the server's own text for it, or bytes as 0x00ff.
func exactValues(columns []*column, fields [][]byte) history.Values {
	values := make(history.Values, len(columns))
	for i, c := range columns {
		switch {
		case fields[i] == nil:
			values[c.Name] = nil
		case c.Domain.Class == valuetype.BinaryClass || c.isShape():
			values[c.Name] = new("0x" + hex.EncodeToString(fields[i]))
		default:
			values[c.Name] = new(string(fields[i]))
		}
	}
	return values
}

// exactJSON spells values in the order of the table's columns.
func (t *table) exactJSON(values history.Values) string {
	object := []byte{'{'}
	for _, c := range t.columns {
		value, has := values[c.Name]
		if !has {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = jsonscan.Quote(object, c.Name)
		object = append(object, ':')
		if value == nil {
			object = append(object, "null"...)
		} else {
			object = jsonscan.Quote(object, *value)
		}
	}
	return string(object) + "}"
}

// only returns the values of some columns.
func only(values history.Values, columns []*column) history.Values {
	some := make(history.Values, len(columns))
	for _, c := range columns {
		if value, has := values[c.Name]; has {
			some[c.Name] = value
		}
	}
	return some
}

// literal spells an exact value.
func (c *column) literal(value *string) string {
	switch {
	case value == nil:
		return "NULL"
	case *value == "":
		return "''"
	case c.isShape() && isHex(*value):
		return "x'" + (*value)[2:] + "'"
	}
	return string(c.appendValue(nil, *value))
}

// assignments spells the SET list for those of the values that the table still has and takes.
func (t *table) assignments(values history.Values) string {
	columns := slices.DeleteFunc(t.columnsIn(values), func(c *column) bool { return c.generated })
	return joinMap(columns, ",", func(c *column) string { return c.quoted + "=" + c.literal(values[c.Name]) })
}

// readExact returns some columns of the rows that have the keys of others, by key. lock is a locking clause, or empty.
func (s *session) readExact(
	ctx context.Context,
	v *view,
	columns []*column,
	sought []merge.Row,
	lock string,
) (map[string]history.Values, error) {
	list := v.keyList("")
	if len(columns) > 0 {
		list += "," + exactList(columns, "")
	}
	found := make(map[string]history.Values, len(sought))
	for rows := range v.keyBatches(sought, s.batchLimit()/2) {
		query := v.appendMatch([]byte("SELECT "+list+" FROM "+v.byKey+" WHERE "), rows...)
		err := s.query(ctx, string(query)+lock, func(fields [][]byte) error {
			found[v.keyIn(fields)] = exactValues(columns, fields[len(v.key):])
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
