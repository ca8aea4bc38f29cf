package push

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/formula"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Reorder moves rows together with people's cells. lastKey is that of the lowest row that moves. It needs no receipt, since it
// overwrites nothing. It returns a fault.Refusal if something that people have built is in the way.
func (w *Writer) Reorder(ctx context.Context, tab *grid.Tab, layout *binding.Layout, order table.Reordering, lastKey string) (err error) {
	if order.Anchored, err = anchoredColumns(tab, layout); err != nil {
		return err
	}
	t, err := w.attach(ctx, tab)
	if err != nil {
		return err
	}
	bottom := order.Top + len(order.Places)
	if !t.MayShiftRows(order.Top, bottom) {
		return fault.Refusal("a protected range is in the way; " + unprotect)
	}
	for _, merged := range t.Merges {
		if merged.Bottom-merged.Top > 1 && merged.Top < bottom && merged.Bottom > order.Top {
			return fault.Refusef("%s is merged over several rows; unmerge it", cellName(merged.Top, merged.Left))
		}
	}
	w.sweep()
	w.unsure = true
	step, err := w.Editor.Reorder(ctx, t, order)
	// If rows were deleted since the reading, a total has moved up among those that are sorted.
	if err == nil && tab.Totals().Rows != nil {
		err = w.confirmKey(ctx, t, layout, bottom-1, lastKey)
	}
	if err == nil {
		err = w.Editor.Apply(ctx, []table.Step{step})
	}
	if gsheets.IsObstacle(err) {
		return fault.Refusal(err.Error())
	}
	w.unsure = err != nil
	return err
}

// confirmKey returns table.ErrAgain unless a row has a key.
func (w *Writer) confirmKey(ctx context.Context, t *table.Table, layout *binding.Layout, row int, key string) error {
	values, err := w.Editor.Client.Read(ctx, []gsheets.Range{{Tab: t.ID, Top: row, Bottom: row + 1}}, t.Columns)
	if err != nil {
		return err
	}
	found := make(merge.Row, len(layout.Columns))
	err = gsheets.EachRow(values, func(_ int, cells sheetcell.Row) error {
		for _, column := range layout.Key {
			c := &layout.Columns[column]
			found[column], _ = c.Domain.Parse(cells.At(c.At)) // a cell that cannot be read is not the key
		}
		return nil
	})
	if err == nil && found.Key(layout.Key) != key {
		return table.ErrAgain
	}
	return err
}

// anchoredColumns returns those with a formula that would mean something else in another row, such as a sum or a running total.
// The columns without a header beside them stay too, since they hold the labels of such a block.
func anchoredColumns(tab *grid.Tab, layout *binding.Layout) (anchored []int, err error) {
	header := tab.HeaderTexts()
	// firstRows has the row of each column's first such formula.
	firstRows := map[int]int{}
	for _, at := range tab.Spilled {
		firstRows[at] = tab.HeaderRow + 1
	}
	for row, formulas := range tab.Formulas {
		for at, text := range formulas {
			first, met := firstRows[at]
			if row <= tab.HeaderRow || (met && first <= row) || tab.IsTotal(row) || slices.Contains(layout.Positions(), at) {
				continue
			}
			if f := formula.Parse(text, row, tab.Title); !f.OfItsRecord() || f.CopiedTo(row+1) != f.MovedTo(row+1, nil) {
				firstRows[at] = row
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(firstRows)) {
		if grid.HeaderAt(header, at) != "" && hasEntries(tab, at) {
			return nil, fault.Refusef("the formula in %s must stay in its row, and the other cells of its column must move; "+
				"give it a column of its own, or put a $ before each row that it names outside its own", cellName(firstRows[at], at))
		}
		anchored = append(anchored, at)
		for _, step := range []int{-1, 1} {
			for beside := at + step; beside >= 0 && grid.HeaderAt(header, beside) == "" && hasEntries(tab, beside); beside += step {
				anchored = append(anchored, beside)
			}
		}
	}
	return anchored, nil
}

// hasEntries reports whether anything is typed in a column between the header and the totals.
func hasEntries(tab *grid.Tab, at int) bool {
	for row := tab.HeaderRow + 1; row < tab.End; row++ {
		if grid.IsEntry(tab.Cell(row, at)) && !tab.IsTotal(row) {
			return true
		}
	}
	return false
}

func cellName(row, at int) string { return sheetcell.ColumnLetters(at) + strconv.Itoa(row+1) }
