package extractor

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/normalize"
)

// cursorPosition is the state of a read by cursor. It has one mark for each sort of value, such as numbers or
// texts, so that a stray text in a column of numbers can never outrank them.
type cursorPosition struct {
	Version int    `json:"version"`
	Cursor  string `json:"cursor"`
	// Marks are by normalize.Scale.
	Marks [3]mark `json:"marks"`
	bookmarked
}

// mark is the highest value that the cursor had before a read began, and the records that have that value or a higher one.
// The records are kept since a new row may have the same value, such as the same day. Values that have no order all count as equal.
type mark struct {
	Value jsontext.Value `json:"value,omitzero"`
	Rows  hashes         `json:"rows,omitzero"`
}

// peak is the highest value of one sort, such as the highest number, in the cursor's column of a table.
type peak struct {
	value jsontext.Value
	order normalize.Cursor
}

// cursor selects the rows whose cell in one column is higher than any before.
type cursor struct {
	// column is -1 in a table that was written before the stream had the cursor's field.
	column int
	// begun is set by the first record, after which the marks stay as they are.
	begun bool
	// previewed has the column that each table's peaks were read from. An entry
	// stays until a row of that table confirms that the cursor is still in that column.
	previewed map[*table]int
	// from is where the last run ended, and sent are the records that it had there.
	from, next cursorPosition
	sent       tally
	// fromOrder and nextOrder are the values of the marks, parsed.
	fromOrder, nextOrder [3]normalize.Cursor
}

func newCursor(path []string, position []byte) (*cursor, error) {
	if len(path) > 1 {
		return nil, errors.New("cursor_field is nested, but a cursor must be a column; choose one")
	}
	c := &cursor{sent: tally{}, previewed: map[*table]int{}, next: cursorPosition{Version: positionVersion, Cursor: path[0]}}
	if err := decodePosition(position, &c.from); err != nil {
		return nil, err
	}
	if c.from.Cursor != path[0] {
		c.from = cursorPosition{}
	}
	for scale, m := range c.from.Marks {
		c.sent.add(m.Rows)
		c.fromOrder[scale], _ = normalize.OrderOf(m.Value)
	}
	return c, nil
}

func (c *cursor) prepare(t *table, fields []field) error {
	c.column = t.match([]string{c.next.Cursor})[0]
	if c.column < 0 && !t.predates(c.next.Cursor) {
		return fault.Errorf(
			fault.Config,
			"stream %q has no column for its cursor %q; restore the header, or choose another cursor",
			t.name,
			c.next.Cursor,
		)
	}
	// Displayed text does not sort, so the cursor is read as a value whatever its declared type.
	t.serial, t.onlyShown = true, false
	if column, unproven := c.previewed[t]; c.begun && unproven && column != c.column {
		return fault.Errorf(fault.Transient, "the columns of stream %q moved while it was being read; run the sync again", t.name)
	}
	// A survey that is begun again has new tables.
	maps.DeleteFunc(c.previewed, func(other *table, _ int) bool { return other != t && !slices.Contains(t.siblings, other) })
	if !c.begun && c.column >= 0 {
		t.previews = true
		t.previewColumn = c.column
		t.previewsDates = slices.ContainsFunc(fields, func(f field) bool { return f.name == c.next.Cursor && f.declared.HasDates() })
		c.previewed[t] = c.column
	}
	return nil
}

// begin sets the marks to the cursors as they were before any row was read. Were the marks
// to rise with the rows, an edit further down would hide one in a page already read.
func (c *cursor) begin() {
	if c.begun {
		return
	}
	c.begun, c.nextOrder = true, c.fromOrder
	for scale := range c.next.Marks {
		m := &c.next.Marks[scale]
		m.Value = c.from.Marks[scale].Value
		for t := range c.previewed {
			if p := t.peaks[scale]; p.order.Compare(c.nextOrder[scale]) > 0 {
				m.Value, c.nextOrder[scale] = p.value, p.order
			}
		}
	}
}

func (c *cursor) isNew(rec *record, r row) bool {
	c.begin()
	delete(c.previewed, r.part.table)
	var value []byte
	if c.column >= 0 {
		value = r.at(c.column).Serial
	}
	order, scale := normalize.OrderOf(value)
	if m := &c.next.Marks[scale]; order.Compare(c.nextOrder[scale]) >= 0 {
		m.Rows = m.Rows.with(rec.hash)
	}
	return order.Compare(c.fromOrder[scale]) >= 0 && !c.sent.take(rec.hash)
}

func (c *cursor) finish(t *table, tab bookmarked, _ func([]byte) error, _ func(string, ...any)) (any, error) {
	c.begin()
	c.next.bookmarked = tab
	return checkSize(t, c.next)
}
