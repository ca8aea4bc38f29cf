package push

import (
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/keyed"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
)

// spareRows are left under the header of a new tab, for people to type in.
const spareRows = 100

// textFormat keeps what people type from being taken for a number or a date.
var textFormat = &sheets.NumberFormat{Type: "TEXT"}

// SetUpTab gives an empty tab its header, or makes the tab if there is none.
func (w *Writer) SetUpTab(ctx context.Context, tab *grid.Tab, title string, fields []normalize.Column) error {
	if tab.Info != nil {
		if err := w.unguideWiped(ctx, tab); err != nil {
			return err
		}
	}
	// The headers go by their text from here on.
	w.Memory.State.Header = nil
	t, step, err := w.roomForHeader(ctx, tab, title, len(fields)+1)
	if err != nil {
		return err
	}
	t.Fields = fields
	t.Own = slices.Repeat([]int{-1}, len(fields))
	header, err := w.Editor.AddColumns(t)
	if err != nil {
		return err
	}
	step.Requests = slices.Concat(step.Requests, header.Requests, table.FormatNew(t.ID, fields), keepAsText(t, fields, 0))
	step.Adds += header.Adds
	if err := w.Editor.Apply(ctx, []table.Step{step}); err != nil {
		return err
	}
	// Pins that are placed before the next reading save another. Those that the tab had have moved with its top row.
	w.Editor.Pin(t.ID)
	w.Editor.Unpin(t.ID)
	if err := w.Editor.Refresh(ctx); err != nil {
		return err
	}
	return w.Editor.Apply(ctx, []table.Step{{}})
}

// roomForHeader returns the step that makes the tab, or opens a row at its top.
func (w *Writer) roomForHeader(ctx context.Context, tab *grid.Tab, title string, columns int) (*table.Table, table.Step, error) {
	if tab.Info != nil {
		t, err := w.attach(ctx, tab)
		if err != nil {
			return nil, table.Step{}, err
		}
		// A row of its own overwrites nothing, even if the old cells have just been pasted back.
		return t, t.OpenTopRow(), nil
	}
	t := &table.Table{Tab: gsheets.Tab{ID: gsheets.NewID(), Rows: 1 + spareRows, Columns: columns}, HeaderRow: -1}
	step := table.Step{Requests: []gsheets.Request{gsheets.AddTab(t.ID, title, t.Rows, t.Columns)}, Adds: t.Cells()}
	w.Memory.State.Tab = &t.ID
	if err := w.Memory.Save(ctx); err != nil {
		return nil, step, err
	}
	return t, step, w.Fence.Enter(ctx, w.Editor)
}

func keepAsText(t *table.Table, fields []normalize.Column, left int) (requests []gsheets.Request) {
	top := max(1, t.Top())
	for i, field := range fields {
		if field.Kind == valuetype.String && top < t.Rows {
			column := gsheets.Range{Tab: t.ID, Top: top, Left: left + i, Right: left + i + 1}
			requests = append(requests, gsheets.SetNumberFormat(column, textFormat))
		}
	}
	return requests
}

// NewColumns are columns to add after the tab's last header.
type NewColumns struct {
	Fields []normalize.Column
	// Cells go under the first, if there are any.
	Cells []sheetcell.Row
	// Cleared are columns whose header the same batch writes back.
	Cleared []binding.Column
}

// AddColumns adds them in one batch.
func (w *Writer) AddColumns(ctx context.Context, tab *grid.Tab, columns NewColumns) error {
	t, err := w.attach(ctx, tab)
	if err != nil {
		return err
	}
	t.Fields = columns.Fields
	t.Own = slices.Repeat([]int{-1}, len(columns.Fields))
	w.sweep()
	step, err := w.Editor.AddFilledColumns(ctx, t, columns.Cells)
	if err != nil {
		return err
	}
	var headers []gsheets.Request
	for _, c := range columns.Cleared {
		headers = append(headers, gsheets.WriteText(t.ID, tab.HeaderRow, c.At, [][]string{{c.Header}}))
	}
	step.Requests = slices.Concat(headers, step.Requests, keepAsText(t, columns.Fields, t.HeaderEnd()))
	if columns.Cells == nil && columns.Fields != nil {
		step.Requests = append(step.Requests, w.dropInheritedRules(t, len(columns.Fields))...)
	}
	w.forgetGuides(columns.Fields)
	return w.Editor.Apply(ctx, []table.Step{step})
}

// RenameHeaders replaces each header that still has its old text.
func (w *Writer) RenameHeaders(ctx context.Context, tab *grid.Tab, renames []binding.RenameHeader) error {
	t, err := w.attach(ctx, tab)
	if err != nil {
		return err
	}
	w.sweep() // receipts have copies of the cleared cells
	step := table.Step{Table: t}
	for _, r := range renames {
		step.Requests = append(step.Requests, gsheets.ReplaceText(tab.Info.ID, tab.HeaderRow, r.At, r.From, r.To))
	}
	return w.Editor.Apply(ctx, []table.Step{step})
}

// ClearKeys empties the key cell of as many of some rows as fit in a batch.
func (w *Writer) ClearKeys(ctx context.Context, tab *grid.Tab, layout *binding.Layout, rows []int) error {
	_, err := w.send(ctx, tab, layout, func(b *builder) error {
		for i := 0; i < len(rows) && !b.patch.Full(); i++ {
			entry := b.aim(rows[i], "")
			b.set(&entry, layout.KeyAt[0], sheetcell.Cell{}, nil)
			b.write(entry)
		}
		return nil
	})
	return err
}

// ClearColumns empties as much of some columns as fits in a batch. What people typed there and the store lacks goes to the conflict log.
func (w *Writer) ClearColumns(
	ctx context.Context,
	tab *grid.Tab,
	layout *binding.Layout,
	columns []int,
	stored *keyed.Map[merge.Row],
) error {
	// A checkbox cannot be emptied, so the columns lose their guides first.
	if err := w.Guide(ctx, tab, layout, false); err != nil {
		return err
	}
	parsed := map[int]merge.SheetRow{}
	for _, row := range tab.Parsed {
		parsed[row.Number] = row
	}
	var unsaved []merge.Conflict
	_, err := w.send(ctx, tab, layout, func(b *builder) error {
		for number := tab.HeaderRow + 1; number < len(tab.Rows) && !b.patch.Full(); number++ {
			row := parsed[number]
			entry := b.aim(number, row.Key)
			for _, column := range columns {
				if at := layout.Columns[column].At; tab.Rows[number].At(at).Typed() && b.table.MayPatchCell(number, at) {
					b.set(&entry, at, sheetcell.Cell{}, nil)
					w.keepUnsaved(b, row, column, stored.At(row.Key))
				}
			}
			if entry.Cells != nil {
				b.write(entry)
			}
		}
		unsaved = b.update.Conflicts
		return nil
	})
	if err == nil {
		w.Board.Record(nil, unsaved, status.Counts{})
		w.Log.Changes("", status.Tally{Conflicts: len(unsaved)})
	}
	return err
}

// keepUnsaved logs a cell that is about to be cleared, unless it came from the store.
func (w *Writer) keepUnsaved(b *builder, row merge.SheetRow, column int, stored merge.Row) {
	if row.Values == nil {
		return
	}
	c := b.layout.Columns[column]
	known := w.Memory.Base.Known(row.Key)
	value := row.Values[column]
	// A status may quote the column's values.
	if strings.Contains(known.Note, c.Header) {
		known.Note = ""
		known.Shown = false
		b.update.SetBase(row.Key, known)
	}
	if value == "" || (known.Values != nil && known.Values[column] == value) || (stored != nil && stored[column] == value) {
		return
	}
	b.update.Conflicts = append(b.update.Conflicts, merge.Conflict{
		Key: row.Key, Column: c.Name, Winner: merge.Store, Lost: value, Reason: "the column was taken out of the tab",
	})
	// So that it is not logged again if the batch does not land.
	if known.Values != nil {
		known.Values = slices.Clone(known.Values)
		known.Values[column] = value
		b.update.SetBase(row.Key, known)
	}
}

// RemoveOwn removes the status column, which findStatus looks for, and our guides, hidden tabs and marks.
// It leaves what may hold a person's text, or rows that were hit by mistake.
func (w *Writer) RemoveOwn(ctx context.Context, findStatus func(*gsheets.Tab, int) (*grid.Tab, int, error)) error {
	state := &w.Memory.State
	before := w.Editor.Book.Tab(*state.Tab)
	err := w.Editor.Persist(ctx, func() error {
		if state.Pending == nil {
			w.sweep()
		}
		for _, tab := range w.notesCopies() {
			w.Editor.Discard(tab)
		}
		info := w.Editor.Book.Tab(*state.Tab)
		if info == nil {
			return w.Editor.Fence(ctx)
		}
		t := &table.Table{Tab: *info, HeaderRow: min(state.HeaderRow, info.Rows-1)}
		if err := w.Editor.Attach(ctx, t); err != nil {
			return err
		}
		tab, at, err := findStatus(info, t.HeaderRow)
		if err == nil {
			err = w.removeGuides(ctx, tab, t)
		}
		if err != nil || at < 0 || t.Columns == 1 {
			return err
		}
		if grid.AnyCell(tab.Rows[:t.HeaderRow], at, grid.IsPeoples) || grid.AnyCell(tab.Body(), at, grid.IsPeoples) {
			w.Log.Warn("The status column stays, since it holds text that the sync did not write", "column", sheetcell.ColumnLetters(at))
			return nil
		}
		return w.Editor.Apply(ctx, []table.Step{{Table: t, Requests: []gsheets.Request{gsheets.Columns.Delete(t.ID, at, 1)}}})
	})
	if err == nil && before != nil && before.Serials[state.Stream] > 0 {
		_, err = w.Editor.Client.Batch(ctx, gsheets.DeleteSerial(state.Stream), gsheets.Load{})
	}
	return errors.Join(err, w.Editor.Close(ctx, err == nil))
}
