package extractor

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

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
	// Bands describe the values under the mark. Near has the records under it whose values are above NearAbove.
	Bands     bands   `json:"bands,omitzero"`
	Near      hashes  `json:"near,omitzero"`
	NearAbove float64 `json:"near_above,omitzero"`
	// UnsentUnder is set if the rows under that value were too old to be sent.
	UnsentUnder *float64 `json:"unsent_under,omitzero"`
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
	// fallbacks and near are not set for a scale without a peak.
	fallbacks [3]*fallback
	near      [3]nearRecords
	// mayHaveHidden is set if a mark without bands was higher than any row.
	mayHaveHidden bool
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
		*next = from
		next.Rows = nil
		c.nextOrder[scale] = last.order
		return
	}
	markIsGone := highest.order.Compare(last.order) < 0
	f := fallbackFrom(from, c.valuesUnder(last.order, scale), markIsGone)
	if markIsGone && len(from.Bands) == 0 {
		if c.hasDistantDate(last.order, scale) {
			f.releasedUnder = math.Inf(1)
		} else {
			c.mayHaveHidden = true
		}
	}
	c.fallbacks[scale] = f
	c.nextOrder[scale] = highest.order
	values := c.valuesUnder(highest.order, scale)
	slices.Sort(values)
	c.near[scale] = newNearRecords(values)
	*next = mark{Value: highest.value, Bands: divide(values), NearAbove: c.near[scale].above}
	if f.waitingUnder != lowest {
		next.UnsentUnder = &f.waitingUnder
	}
}

// hasDistantDate reports whether a row has this cursor, and that is a date over a year ahead.
// Earlier releases took such a date as their mark, and sent no row after that.
func (c *cursor) hasDistantDate(date normalize.Cursor, scale normalize.Scale) bool {
	for t := range c.previewed {
		if !date.After(time.Now().AddDate(1, 0, 0), t.previewsDates) {
			continue
		}
		for i := range t.cursors.Rows() {
			if order, its := normalize.OrderOf(t.cursors.Row(i).At(0)); its == scale && order.Compare(date) == 0 {
				return true
			}
		}
	}
	return false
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
	m, f := &c.next.Marks[scale], c.fallbacks[scale]
	if order.Compare(c.nextOrder[scale]) >= 0 {
		m.Rows = m.Rows.with(rec.hash)
	} else if f != nil {
		c.near[scale].see(order.Float(), rec.hash)
	}
	if order.Compare(c.fromOrder[scale]) >= 0 {
		return !c.sent.take(rec.hash)
	}
	// The records of a mark are under it if someone has raised its value in the state.
	if f == nil || !f.picks(order.Float(), rec.hash) || c.sent.take(rec.hash) {
		return false
	}
	f.sent++
	return true
}

func (c *cursor) finish(t *table, tab bookmarked, _ func([]byte) error, warn func(string, ...any)) (any, error) {
	c.begin()
	for scale, f := range c.fallbacks {
		if f == nil {
			continue
		}
		c.next.Marks[scale].Near = c.near[scale].hashes()
		if f.sent > 0 {
			warn("rows have turned up under the highest value of cursor %q, and are sent (%d in all); "+
				"if that value is mistyped, correct it", c.next.Cursor, f.sent)
		} else if f.tooLow > 0 {
			warn("rows whose cursor %q is lower than all before are not sent (%d in all); "+
				"to get them, raise their cursor or clear the stream's state", c.next.Cursor, f.tooLow)
		}
	}
	if c.mayHaveHidden {
		warn("the saved value of cursor %q is higher than any in the tab, so later reads go on from the highest there; "+
			"if it was mistyped, clear the stream's state to get the rows that it hid", c.next.Cursor)
	}
	c.next.bookmarked = tab
	return checkSize(t, c.next)
}
