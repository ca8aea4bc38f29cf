package book

import (
	"cmp"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// cellWriter applies the masked fields of CellData to cells.
type cellWriter struct {
	tx     *Tx
	mask   wire.Mask
	values bool
	blend  func(old, update styleID) styleID
}

func (tx *Tx) cellWriter(fields string) (cellWriter, error) {
	mask, err := updateMask[wire.CellData](fields)
	return cellWriter{tx: tx, mask: mask, values: mask.Has("userEnteredValue"), blend: tx.styles.blender(mask)}, err
}

func (w cellWriter) prepare(data wire.CellData) (c cell, err error) {
	if w.values {
		c, err = w.tx.fromExtended(data.UserEnteredValue)
	}
	if format := data.UserEnteredFormat; format != nil && format.NumberFormat != nil &&
		format.NumberFormat.Type == "" && format.NumberFormat.Pattern != "" {
		return c, wire.Invalid("NumberFormat.type must be specified when writing a number format.")
	}
	c.style = w.tx.styles.intern(data)
	return c, cmp.Or(err, checkBoxRule(data.DataValidation), w.tx.checkListRule(data.DataValidation))
}

func (w cellWriter) put(old, update cell) cell {
	old.style = w.blend(old.style, update.style)
	if !w.values {
		return old
	}
	if update.kind != blank {
		w.tx.work.Written++
		w.tx.weigh(update)
	}
	return w.tx.store(old, update)
}

// write puts rows at the top left of an area. With fill, the rest of the area is cleared.
func (w cellWriter) write(a area, rows []wire.RowData, fill bool) error {
	if len(rows) > a.rows.len() {
		return wire.Invalid("Attempting to write row: %d, beyond the last requested row of: %d", a.rows.end, a.rows.end-1)
	}
	if !fill {
		a.rows.end = a.rows.start + len(rows)
	}
	var given row
	for i := range a.rows.len() {
		given.cells = given.cells[:0]
		if i < len(rows) {
			for _, data := range rows[i].Values {
				c, err := w.prepare(data)
				if err != nil {
					return err
				}
				given.cells = append(given.cells, c)
			}
		}
		if given.width() > a.columns.len() {
			return wire.Invalid("Attempting to write column: %d, beyond the last requested column of: %d", a.columns.end, a.columns.end-1)
		}
		index, columns := a.rows.start+i, a.columns
		if !fill {
			columns.end = columns.start + given.width()
		}
		line := area{a.tab, span{index, index + 1}, columns}
		if err := cmp.Or(w.tx.mayEdit(line), w.tx.mayRestyle(line, w.mask)); err != nil {
			return err
		}
		w.tx.rewrite(a.tab, index, columns.start, columns.end, func(column int, old cell) cell {
			return w.put(old, given.at(column-columns.start))
		})
	}
	return nil
}

func (tx *Tx) updateCells(r *wire.UpdateCellsRequest) error {
	w, err := tx.cellWriter(r.Fields)
	if err != nil {
		return err
	}
	var a area
	if r.Start != nil {
		a, err = tx.from(*r.Start)
	} else {
		a, err = tx.clipped(r.Range)
	}
	if err != nil {
		return err
	}
	return w.write(a, r.Rows, r.Start == nil)
}

func (tx *Tx) appendCells(r *wire.AppendCellsRequest) error {
	w, badMask := tx.cellWriter(r.Fields)
	t, noTab := tx.grid(r.SheetID)
	if err := cmp.Or(badMask, noTab); err != nil {
		return err
	}
	top := t.rows.len()
	for top > 0 && t.rows.at(top-1).filled(span{0, t.columns}) == 0 {
		top--
	}
	a := t.band(wire.Rows, span{top, top + len(r.Rows)})
	if err := tx.growToHold(a); err != nil {
		return err
	}
	return w.write(a, r.Rows, false)
}

// filled returns the column after the last value within the span, or 0 if there is none.
func (r *row) filled(columns span) int {
	for end := min(columns.end, r.width()); end > columns.start; end-- {
		if r.cells[end-1].kind != blank {
			return end
		}
	}
	return 0
}

func (tx *Tx) setDataValidation(r *wire.SetDataValidationRequest) error {
	repeat := wire.RepeatCellRequest{Range: r.Range, Cell: wire.CellData{DataValidation: r.Rule}, Fields: "dataValidation"}
	return tx.repeat(&repeat, r.FilteredRowsIncluded)
}

func (tx *Tx) repeat(r *wire.RepeatCellRequest, filteredRowsToo bool) error {
	w, badMask := tx.cellWriter(r.Fields)
	a, badRange := tx.editable(r.Range)
	update, badCell := w.prepare(r.Cell)
	if err := cmp.Or(badMask, badRange, badCell); err != nil {
		return err
	}
	if err := tx.mayRestyle(a, w.mask); err != nil {
		return err
	}
	for i := a.rows.start; i < a.rows.end; i++ {
		if filteredRowsToo || !tx.filteredOut(a.tab, i) {
			tx.rewrite(a.tab, i, a.columns.start, a.columns.end, func(column int, old cell) cell {
				return w.put(old, tx.copied(update, a.tab, i-a.rows.start, column-a.columns.start))
			})
		}
	}
	return nil
}
