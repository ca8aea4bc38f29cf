package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// placeholderKey matches what stands in a new row's key cell until the store has numbered it.
var placeholderKey = regexp.MustCompile(`^new-[a-z2-7]{8}-[0-9a-z]+$`)

// Parse reads each row under the header as the table's columns would have it, and leaves the result in the tab.
func (r *Reader) Parse(ctx context.Context, tab *grid.Tab, layout *binding.Layout, m *memory.Memory) error {
	base := m.Base
	if tab.Only == nil {
		tab.Columns = mergeColumns(tab, layout)
	}
	labels := newLabelReader(layout, m, r.Lookups)
	labels.label(tab.Columns)
	if layout.Wiped {
		return nil
	}
	if err := r.readShownNumbers(ctx, tab, layout); err != nil {
		return err
	}
	own := layout.Positions()
	p := parser{layout: layout, base: base, shown: r.shown, labels: labels, scratch: make(merge.Row, len(own))}
	tab.Parsed = make([]merge.SheetRow, 0, cmp.Or(len(tab.Only), len(tab.Rows)))
	for number, cells := range tab.Each {
		row := merge.SheetRow{Number: number, StatusTaken: grid.IsPeoples(cells.At(layout.StatusAt))}
		if !row.StatusTaken {
			row.Status = cells.At(layout.StatusAt).String()
		}
		hasKeyCell := slices.ContainsFunc(layout.KeyAt, func(at int) bool { return cells.At(at).Kind != sheetcell.Empty })
		filled := hasKeyCell || grid.HasEntries(cells, own)
		if filled {
			p.parseRow(&row, cells)
			row.Annotated = layout.Report && base.Values(row.Key) == nil && isAnnotated(cells, own, layout.StatusAt)
		}
		switch {
		// A record that the table has stays one, however it is edited.
		case tab.IsTotal(number) && base.Values(row.Key) == nil:
			r.tellOfTotals(number)
			// A total that heads the records stays above the first.
			if tab.Formulas[number] != nil && tab.Totals().Top == 0 {
				tab.End = max(tab.End, number+1)
			}
		case number > layout.HeaderRow:
			if filled {
				tab.End = max(tab.End, number+1)
			}
			if filled || row.Status != "" {
				tab.Parsed = append(tab.Parsed, row)
			}
		// Rows above the header would otherwise pass for deleted.
		case number < layout.HeaderRow && p.isKnownRecord(row):
			return fault.Refusef("tab %q has a record in row %d, above its header, as after a sort that took in the header; "+
				"move the header back to the top", tab.Title, number+1)
		}
	}
	return p.resolveTyped(ctx, tab)
}

// isAnnotated reports whether a row has an entry of people's, outside our columns.
func isAnnotated(cells sheetcell.Row, own []int, statusAt int) bool {
	for at, cell := range cells {
		if grid.IsEntry(cell) && !slices.Contains(own, at) && (at != statusAt || grid.IsPeoples(cell)) {
			return true
		}
	}
	return false
}

func (r *Reader) tellOfTotals(row int) {
	if !r.Log.HasSaid("totals") {
		r.Log.Once(slog.LevelInfo, "totals", fmt.Sprintf("Row %d is a total, so it is not synced", row+1))
	}
}

// mergeColumns describes the columns to a merge, which has to know those that formulas fill.
func mergeColumns(tab *grid.Tab, layout *binding.Layout) (columns []merge.Column) {
	formulas := map[int]int{}
	records := 0
	for i, row := range grid.Unpacked(tab.Body()) {
		if tab.IsTotal(tab.HeaderRow + 1 + i) {
			continue
		}
		for at := range row {
			if row[at].Formula {
				formulas[at]++
			}
		}
		if slices.ContainsFunc(row, grid.IsEntry) {
			records++
		}
	}
	for column, c := range layout.Columns {
		computed := (2*formulas[c.At] > records && !layout.Report) || tab.Spills(c.At)
		columns = append(columns, merge.Column{
			Name:       c.Name,
			Header:     c.Header,
			Policy:     c.Policy,
			NeverBlank: c.NeverBlank,
			Minted:     c.Mint != "",
			ReadOnly:   c.IsLocked(),
			Generated:  c.ReadOnly || c.NoUpdate && c.NoInsert && !slices.Contains(layout.Key, column),
			SetOnce:    c.NoUpdate && !c.NoInsert && !c.OneWay,
			Formula:    computed && !layout.Wiped && !slices.Contains(layout.Key, column),
		})
	}
	return columns
}

// parser turns cells into values.
type parser struct {
	layout  *binding.Layout
	base    merge.Base
	shown   shownNumbers
	labels  *labelReader
	scratch merge.Row
}

// isKnownRecord reports whether a row has a key of the base, and shares more than that with it.
func (p *parser) isKnownRecord(row merge.SheetRow) bool {
	known := p.base.Values(row.Key)
	if row.Fault != "" || len(known) < 2 {
		return false
	}
	shared := 0
	for column, value := range row.Values {
		if value != "" && value == known[column] {
			shared++
		}
	}
	return shared > 1 || slices.Equal(row.Values, known)
}

// parseRow fills in a row's key and values. One that is as its base has it shares that memory.
func (p *parser) parseRow(row *merge.SheetRow, cells sheetcell.Row) {
	layout := p.layout
	clear(p.scratch)
	row.Values = p.scratch
	if slices.ContainsFunc(cells, func(cell sheetcell.Cell) bool { return cell.Formula }) {
		row.Marks = make([]merge.Mark, len(layout.Columns))
	}
	if first := cells.At(layout.KeyAt[0]); layout.Assigned() && first.Kind == sheetcell.Text && placeholderKey.MatchString(first.Text) {
		row.Key = first.Text
		row.Placeholder = true
	} else {
		for _, column := range layout.Key {
			p.parseCell(row, column, cells, merge.Known{})
		}
		if row.Fault == "" && !layout.Keyless(row.Values) {
			row.Key = row.Values.Key(layout.Key)
		}
	}
	known := p.base.Known(row.Key)
	base := known.Values
	for column := range layout.Columns {
		cell := cells.At(layout.Columns[column].At)
		if (cell.Kind != sheetcell.Empty || cell.Formula) && !slices.Contains(layout.Key, column) {
			p.parseCell(row, column, cells, known)
		}
	}
	if !slices.Equal(base, p.scratch) {
		row.Values = slices.Clone(p.scratch)
		return
	}
	row.Values = base
	// A key outlasts the reading, and as a part of its cells would keep them all in memory.
	if first := base[layout.Key[0]]; first == row.Key {
		row.Key = first
	}
}

func (p *parser) parseCell(row *merge.SheetRow, column int, cells sheetcell.Row, known merge.Known) {
	base := known.Values
	c := &p.layout.Columns[column]
	cell, isKey := cells.At(c.At), slices.Contains(p.layout.Key, column)
	oneWay := c.IsLocked() && !isKey
	// A report replaces a formula as it does any other edit.
	if p.layout.Report && !cell.Spilled {
		cell.Formula = false
	}
	value, err := parseExactly(c, cell)
	switch {
	case cell.IsError():
		err = errors.New("its formula has no result")
	case cell.Formula && oneWay:
		err = errors.New("the column is read-only, so remove the formula")
	case cell.Kind == sheetcell.Number && c.Domain.Class == valuetype.TextClass:
		if shown := p.shown[shownNumberAt(p.layout, cells, c.At)]; shown != "" {
			value = shown
			if !isKey && (base == nil || base[column] != shown) {
				value = withYear(shown, cell)
			}
		}
	}
	value, err = p.labels.read(row, column, cell, known, value, err)
	switch {
	case base != nil && !cell.Formula && (value != base[column] || err != nil) && stillShows(cell, base[column], err != nil):
		row.Values[column] = base[column]
	case err == nil && cell.Formula:
		row.Values[column] = c.Domain.Round(value)
		row.Marks[column] = merge.Computed
	case err == nil:
		row.Values[column] = value
	case cell.Formula && !isKey:
		row.Marks[column] = merge.Unknown
		row.Remark = fmt.Sprintf("%s is not synced: %v.", c.Header, err)
	default:
		// What is typed in a read-only column is replaced anyway.
		row.Values[column] = cell.String()
		if row.Fault == "" && !oneWay {
			row.Fault = fmt.Sprintf("%s: %v", c.Header, err)
		}
	}
}

// parseExactly refuses a typed number that a column of ours would round. The column is widened for it, or else its row waits.
func parseExactly(c *binding.Column, cell sheetcell.Cell) (string, error) {
	value, err := c.Domain.Parse(cell)
	if err != nil || !c.Ours || cell.Formula || c.Domain.Class != valuetype.DecimalClass {
		return value, err
	}
	if _, fraction, _ := strings.Cut(value, "."); len(fraction) > c.Domain.Scale {
		return "", fmt.Errorf("%s has more than the column's %d decimals; round it, or have the column widened",
			merge.Quote(value), c.Domain.Scale)
	}
	return value, nil
}

// stillShows spots a cell that nobody edited, though it no longer reads as its base: Google
// may drop control characters, and the column may have got a type that refuses the old value.
func stillShows(cell sheetcell.Cell, base string, refused bool) bool {
	if refused {
		return base != "" && (cell.String() == base || cell == valuetype.Domain{Class: valuetype.DateTimeClass}.Cell(base))
	}
	return cell.Kind == sheetcell.Text && len(cell.Text) < len(base) && cell.Text == strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, base)
}
