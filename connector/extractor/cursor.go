package extractor

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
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
	// Bands describe the values under the mark. Unsent is set if some of their rows may never have been sent.
	Bands  bands `json:"bands,omitzero"`
	Unsent bool  `json:"unsent,omitzero"`
}

// peak is the highest value of one sort, such as the highest number, in the cursor's column of a table.
type peak struct {
	value jsontext.Value
	order normalize.Cursor
}

// cursor selects the rows whose cell in one column is higher than any before, or has turned up under a mark that was too high.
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
	fallbacks            [3]fallback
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
	c.begun = true
	for _, scale := range []normalize.Scale{normalize.NumberScale, normalize.MomentScale} {
		c.moveMark(scale)
	}
	for t := range c.previewed {
		t.cursors = gsheets.Grid{}
	}
}

// moveMark sets a mark to the highest value of its scale. It goes down too, once a mistyped value has been corrected.
func (c *cursor) moveMark(scale normalize.Scale) {
	from, next := c.from.Marks[scale], &c.next.Marks[scale]
	last := peak{from.Value, c.fromOrder[scale]}
	var highest peak
	for t := range c.previewed {
		if p := t.peaks[scale]; p.order.Compare(highest.order) > 0 {
			highest = p
		}
	}
	// A mark stays if its row was just updated, and so is too recent to be the peak.
	for t := range c.previewed {
		if t.recent[scale].Compare(last.order) >= 0 && last.order.Compare(highest.order) > 0 {
			highest = last
		}
	}
	if highest.value == nil {
		*next = mark{Value: from.Value, Bands: from.Bands, Unsent: from.Unsent}
		c.nextOrder[scale] = last.order
		return
	}
	f := fallbackFrom(from, c.valuesUnder(last.order, scale), highest.order.Compare(last.order) < 0)
	c.fallbacks[scale] = f
	c.nextOrder[scale] = highest.order
	next.Value = highest.value
	next.Bands = divide(c.valuesUnder(highest.order, scale))
	unwatched := from.Value != nil && len(from.Bands) == 0
	next.Unsent = !f.sendsAll() && (from.Unsent || unwatched || f.tooLow > 0)
}

// valuesUnder returns the previewed cursors of a scale that are lower than a limit.
func (c *cursor) valuesUnder(limit normalize.Cursor, scale normalize.Scale) (values []float64) {
	for t := range c.previewed {
		for i := range t.cursors.Rows() {
			if order, its := normalize.OrderOf(t.cursors.Row(i).At(0)); its == scale && order.Compare(limit) < 0 {
				values = append(values, order.Float())
			}
		}
	}
	return values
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
	if order.Compare(c.fromOrder[scale]) < 0 {
		return c.fallbacks[scale].sends(order)
	}
	return !c.sent.take(rec.hash)
}

func (c *cursor) finish(t *table, tab bookmarked, _ func([]byte) error, warn func(string, ...any)) (any, error) {
	c.begin()
	for _, f := range c.fallbacks {
		if f.needed {
			warn("rows may have been added under the highest value of cursor %q, so they are sent, and some others again; "+
				"if that value is mistyped, correct it", c.next.Cursor)
		}
		if f.tooLow > 0 && !f.sendsAll() {
			warn("rows whose cursor %q is lower than all before are not sent (%d in all); "+
				"to get them, raise their cursor or clear the stream's state", c.next.Cursor, f.tooLow)
		}
	}
	c.next.bookmarked = tab
	return checkSize(t, c.next)
}
