package push

import (
	"context"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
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
