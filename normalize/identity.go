package normalize

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/numeral"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// DeletedField marks a record that stands for a deleted row.
const DeletedField = "_ab_cdc_deleted_at"

// airbyteNull is how Airbyte's Python connector wrote null into a cell.
const airbyteNull = "None"

// Identity finds the key, the cursor and the deletion mark in a row. It works
// on cells, so that a new record and a stored row are judged alike.
type Identity struct {
	// Restore returns the whole text of a cut cell, to look inside long JSON.
	Restore func(cell string) string

	key             []field
	cursor, deleted *field
	zone            *time.Location
	rule            string
}

// field is a column, or a path into the JSON that it holds.
type field struct {
	column int
	path   []string
	kind   valuetype.Kind
}

// WithFields returns the schema with a column for each path that it lacks.
func (s Schema) WithFields(paths ...[]string) Schema {
	var columns []Column
	for _, path := range paths {
		if len(path) > 0 {
			columns = append(columns, Column{path[0], valuetype.Any})
		}
	}
	if s.WholeRecord || columns == nil {
		return s
	}
	return s.With(columns...)
}

// NewIdentity takes the paths of a stream's key and cursor. Either may be
// empty. Paths outside the schema's columns are ignored.
func NewIdentity(schema Schema, options valuetype.Options, key [][]string, cursor []string) *Identity {
	schema.document = sync.OnceValue(schema.document) // for all the paths
	id := &Identity{
		cursor:  schema.field(cursor),
		deleted: schema.field([]string{DeletedField}),
		zone:    cmp.Or(options.Zone, time.UTC),
	}
	for _, path := range key {
		f := schema.field(path)
		if f == nil {
			id.key = nil // a part of a key would merge different records
			break
		}
		id.key = append(id.key, *f)
	}
	zone := ""
	if id.cursor != nil && id.cursor.kind == valuetype.Instant {
		zone = id.zone.String()
	}
	rule, _ := json.Marshal([]any{key, cursor, zone}, jsonscan.Lenient) // texts always encode
	id.rule = string(rule)
	return id
}

// Rule returns a text that is equal for identities whose keys and cursors can be compared. Stored digests depend on it.
func (id *Identity) Rule() string { return id.rule }

// CursorIsInKey reports whether the cursor is one of the key's fields.
func (id *Identity) CursorIsInKey() bool {
	return id.cursor != nil &&
		slices.ContainsFunc(id.key, func(f field) bool { return f.column == id.cursor.column && slices.Equal(f.path, id.cursor.path) })
}

func (s Schema) field(path []string) *field {
	if len(path) == 0 {
		return nil
	}
	name, inner := path[0], path[1:]
	if s.WholeRecord {
		name, inner = RecordColumn, path
	}
	column := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
	if column < 0 {
		return nil
	}
	return &field{column, inner, s.kindAt(path)}
}

// IgnoreDeletions makes DeletedField an ordinary column, which marks nothing.
func (id *Identity) IgnoreDeletions() { id.deleted = nil }

// Columns returns the columns that the identity looks at, in order.
func (id *Identity) Columns() []int { return id.keyColumnsAnd(id.deleted, id.cursor) }

// KeyColumns returns those of the key.
func (id *Identity) KeyColumns() []int { return id.keyColumnsAnd() }

// IndexColumns returns those that Key and Deleted look at.
func (id *Identity) IndexColumns() []int { return id.keyColumnsAnd(id.deleted) }

func (id *Identity) keyColumnsAnd(others ...*field) (columns []int) {
	for _, f := range id.key {
		columns = append(columns, f.column)
	}
	for _, f := range others {
		if f != nil {
			columns = append(columns, f.column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Nested reports whether the identity looks inside the JSON of a cell.
func (id *Identity) Nested() bool {
	return slices.ContainsFunc(id.key, func(f field) bool { return len(f.path) > 0 }) || (id.cursor != nil && len(id.cursor.path) > 0)
}

// Key returns a text that is equal for rows of one record. It is empty when
// the whole key is.
func (id *Identity) Key(row sheetcell.Row) string {
	key := make([]byte, 0, 64)
	blank := true
	for _, f := range id.key {
		part := id.canonical(id.cell(row, f), f.kind)
		blank = blank && part == ""
		key = append(append(strconv.AppendInt(key, int64(len(part)), 10), ':'), part...)
	}
	if blank {
		return ""
	}
	return string(key)
}

// canonical gives a value one spelling, whether it was stored typed or as text.
func (id *Identity) canonical(cell sheetcell.Cell, kind valuetype.Kind) string {
	if kind.Temporal() {
		if m, ok := valuetype.CellMoment(cell, kind, id.zone); ok {
			return "@" + m.String()
		}
	}
	if cell.Kind == sheetcell.Number {
		return "#" + numeral.SpellNumber(cell.Number)
	}
	// Where text is allowed, "None" may be a real key.
	if cell.Kind == sheetcell.Empty || (cell.Text == airbyteNull && (kind == valuetype.Numeric || kind.Temporal())) {
		return ""
	}
	// Outside a numeric column, "1.0" and "1" are different texts, and only the
	// plain spelling stands for the number.
	if number, ok := numeral.ParseDecimal(cell.Text); ok && (kind == valuetype.Numeric || isPlainSpelling(cell.Text)) {
		return "#" + number.String()
	}
	return "'" + cell.Text
}

func isPlainSpelling(number string) bool {
	trailingZero := strings.Contains(number, ".") && strings.HasSuffix(number, "0")
	return !trailingZero && number != "-0" && !strings.ContainsAny(number, "eE")
}

// Deleted reports whether the row stands for a deleted record.
func (id *Identity) Deleted(row sheetcell.Row) bool {
	if id.deleted == nil {
		return false
	}
	cell := id.cell(row, *id.deleted)
	return cell.Kind != sheetcell.Empty && cell.Text != airbyteNull
}

func (id *Identity) cell(row sheetcell.Row, f field) sheetcell.Cell {
	cell := row.At(f.column)
	if len(f.path) == 0 {
		return cell
	}
	if id.Restore != nil && sheetcell.OverflowID(cell.Text) != "" {
		cell.Text = id.Restore(cell.Text)
	}
	value := jsontext.Value(cell.Text)
	for _, name := range f.path {
		var members map[string]jsontext.Value
		if json.Unmarshal(value, &members, jsonscan.Lenient) != nil || members[name] == nil {
			return sheetcell.Cell{}
		}
		value = members[name]
	}
	// A number inside JSON is never a date's serial number.
	cell = sheetcell.DecodeCell(value)
	if cell.Kind == sheetcell.Number && f.kind.Temporal() {
		return sheetcell.TextCell(string(value))
	}
	return cell
}
