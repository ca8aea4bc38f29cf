package book

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox/locale"
	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// Window is the part of a tab that a person looks at, and what they have selected. It may reach past the grid.
type Window struct {
	Tab                      int
	Top, Left, Rows, Columns int
	// Frozen is how many of the tab's first rows are shown above the others.
	Frozen int
	// Row and Column are selected if they have ids.
	Row, Column Line
}

// Screen is what a Window shows at one moment.
type Screen struct {
	Rows    []ScreenRow `json:"rows"`
	Columns []Line      `json:"columns"`
	// Row and Column are where the selected ones are now, in the window or not. They are nil if they have gone.
	Row    *Line `json:"row"`
	Column *Line `json:"column"`
	// Selected has the selected cell. If only a row is selected, it has that row's cells up to its last value.
	Selected []ScreenCell `json:"selected"`
	// Choices are those of the selected cell's dropdown.
	Choices []string `json:"choices"`
}

// ScreenRow is part of a row, as a person sees it.
type ScreenRow struct {
	Line
	Cells []ScreenCell `json:"cells"`
}

// ScreenCell is a cell on display.
type ScreenCell struct {
	Text string `json:"text"`
	// Entry is what to type to get the same value.
	Entry  string `json:"entry"`
	Number bool   `json:"number,omitempty"`
	Bold   bool   `json:"bold,omitempty"`
	// Box is set for a checkbox that holds TRUE or FALSE.
	Box      bool `json:"box,omitempty"`
	Ticked   bool `json:"ticked,omitempty"`
	Dropdown bool `json:"dropdown,omitempty"`
	// Fill and Ink are the colors that a conditional format gives it, such as #ff0000.
	Fill string `json:"fill,omitempty"`
	Ink  string `json:"ink,omitempty"`
}

// Title returns the spreadsheet's name.
func (tx *Tx) Title() string { return tx.properties.Title }

// HasValues reports whether there is such a tab, with a value in any cell.
func (tx *Tx) HasValues(tab int) bool {
	t := tx.tabWithID(tab)
	for i := 0; t != nil && i < t.rows.len(); i++ {
		if t.rows.at(i).filled(t.whole().columns) > 0 {
			return true
		}
	}
	return false
}

// Screen needs Book.Write, since it gives ids to the lines that it shows.
func (tx *Tx) Screen(w Window) (screen Screen) {
	t := tx.tabWithID(w.Tab)
	if t == nil {
		return screen
	}
	body := area{t, span{w.Top, w.Top + w.Rows}, span{w.Left, w.Left + w.Columns}}.within(t.whole())
	for _, rows := range []span{{0, min(w.Frozen, t.rows.len())}, body.rows} {
		for i := rows.start; i < rows.end; i++ {
			screen.Rows = append(screen.Rows, ScreenRow{tx.see(t, wire.Rows, i), tx.screenCells(t, i, body.columns)})
		}
	}
	for column := body.columns.start; column < body.columns.end; column++ {
		screen.Columns = append(screen.Columns, tx.see(t, wire.Columns, column))
	}
	screen.Row = t.selected(wire.Rows, w.Row)
	screen.Column = t.selected(wire.Columns, w.Column)
	if screen.Row == nil {
		return screen
	}
	r := t.rows.at(screen.Row.Index)
	columns := span{0, r.filled(t.whole().columns)}
	if screen.Column != nil {
		columns = span{screen.Column.Index, screen.Column.Index + 1}
		screen.Choices = choices(tx.styles.styles[r.at(columns.start).style].DataValidation)
	}
	screen.Selected = tx.screenCells(t, screen.Row.Index, columns)
	return screen
}

func (t *tab) selected(dimension wire.Dimension, seen Line) *Line {
	index, err := t.find(dimension, seen)
	if seen.ID == 0 || err != nil {
		return nil
	}
	return &Line{index, seen.ID}
}

// ScreenCell returns one cell, which is blank if it does not exist.
func (tx *Tx) ScreenCell(at wire.GridCoordinate) ScreenCell {
	a, err := tx.from(at)
	if err != nil {
		return ScreenCell{}
	}
	return tx.screenCell(a.tab, at.RowIndex, at.ColumnIndex)
}

func (tx *Tx) screenCells(t *tab, index int, columns span) []ScreenCell {
	cells := []ScreenCell{}
	for column := columns.start; column < columns.end; column++ {
		cells = append(cells, tx.screenCell(t, index, column))
	}
	return cells
}

func (tx *Tx) screenCell(t *tab, index, column int) ScreenCell {
	c := t.rows.at(index).at(column)
	format := tx.styles.effectiveFormat(c)
	seen := ScreenCell{Text: tx.shown(c), Entry: tx.entry(c), Number: c.effective().kind == number, Bold: *format.TextFormat.Bold}
	rule := tx.styles.styles[c.style].DataValidation
	seen.Dropdown = isList(rule) && rule.ShowCustomUI
	seen.Box = unticked(rule).kind == boolean && (c.kind == boolean || c.kind == blank)
	seen.Ticked = seen.Box && c.number != 0
	if look := tx.conditionalLook(t, index, column); look != nil {
		seen.Fill = hexColor(look.BackgroundColor)
		seen.Ink = hexColor(valueOr(look.TextFormat, wire.TextFormat{}).ForegroundColor)
	}
	return seen
}

func hexColor(c *wire.Color) string {
	if c == nil {
		return ""
	}
	channel := func(v float32) int { return int(v*255 + 0.5) }
	return fmt.Sprintf("#%02x%02x%02x", channel(c.Red), channel(c.Green), channel(c.Blue))
}

func (tx *Tx) entry(c cell) string {
	switch format := tx.styles.numberFormat(c.style); {
	case c.kind == number && !locale.IsDate(format):
		return tx.locale().Punctuate(strconv.FormatFloat(c.number, 'f', -1, 64))
	case c.kind == text:
		if value, _ := tx.locale().Parse(c.text); value != wire.String(c.text) || strings.HasPrefix(c.text, "=") {
			return "'" + c.text
		}
		return c.text
	case c.kind == formula:
		return c.text
	}
	return tx.shown(c)
}
