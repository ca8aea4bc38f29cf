package table

import (
	"context"
	"maps"

	"github.com/sheetsync/sheetsync/internal/gsheets"
)

// Open finds the header, our columns and the last row of each table, and undoes
// any edit that went wrong. It belongs inside Persist.
func (e *Editor) Open(ctx context.Context, tables []*Table) error {
	if len(tables) == 0 {
		return nil
	}
	if err := e.attach(ctx, tables); err != nil {
		return err
	}
	for _, t := range tables {
		t.startNearPin()
		t.ShortHead = t.ShortHead && t.mayHaveShortHead()
	}
	formattedByTab, err := e.readFormatted(ctx, tables, (*Table).ends)
	if err != nil {
		return err
	}
	pinned := true
	for _, t := range tables {
		formatted, answered := formattedByTab[t.ID]
		if !answered {
			return ErrAgain
		}
		t.seen = formatted
		if t.ShortHead && !t.beginsWithHeader(formatted) {
			t.ShortHead = false
			pinned = false
			continue
		}
		if t.looksFurther(formatted) {
			pinned = false
			continue
		}
		if err := t.readHeader(formatted); err != nil {
			return err
		}
		if t.Staged != nil {
			if err := t.Staged.check(formattedByTab[t.Staged.Tab]); err != nil {
				return err
			}
		}
		if row := max(0, t.HeaderRow); row != t.pins.headerRow {
			e.pins[t.ID], pinned = &pins{headerRow: row}, false
		}
	}
	if !pinned {
		return e.Open(ctx, tables)
	}
	if err := e.findEnds(ctx, tables); err != nil {
		return err
	}
	if moved, err := e.findLowHeads(ctx, tables); err != nil {
		return err
	} else if moved {
		return e.Open(ctx, tables)
	}
	if err := e.findFooters(ctx, tables); err != nil {
		return err
	}
	return e.settle(ctx, tables)
}

// ends returns the first rows of the table, its footer and its last row, and the staged rows to check.
func (t *Table) ends() []gsheets.Range {
	t.headTop = min(t.headTop, t.Rows-1)
	rows := t.headEnd()
	ranges := []gsheets.Range{t.wholeRows(t.headTop, rows)}
	for _, native := range t.Tables {
		if native.HasFooter && native.Bottom > rows && native.Bottom < t.Rows {
			ranges = append(ranges, t.wholeRows(native.Bottom-1, native.Bottom))
		}
	}
	for _, peek := range t.Peeks {
		if top, bottom := max(peek.Top, rows), min(peek.Bottom(), t.Rows-1); top < bottom {
			ranges = append(ranges, t.wholeRows(top, bottom))
		}
	}
	if t.Rows > rows {
		ranges = append(ranges, t.wholeRows(t.Rows-1, t.Rows))
	}
	if t.Staged != nil {
		ranges = append(ranges, t.Staged.ranges()...)
	}
	return ranges
}

// readFormatted reads some bounded ranges of each table, in as few calls as their size allows.
func (e *Editor) readFormatted(
	ctx context.Context,
	tables []*Table,
	rangesOf func(*Table) []gsheets.Range,
) (map[int64]gsheets.FormattedCells, error) {
	formattedByTab := map[int64]gsheets.FormattedCells{}
	var ranges []gsheets.Range
	cells := 0
	for i, t := range tables {
		for _, r := range rangesOf(t) {
			ranges = append(ranges, r)
			cells += (r.Bottom - r.Top) * (r.Right - r.Left)
		}
		if cells >= gsheets.MaxFormattedCells || i == len(tables)-1 {
			some, err := e.Client.ReadFormatted(ctx, ranges)
			if err != nil {
				return nil, err
			}
			maps.Copy(formattedByTab, some)
			ranges, cells = nil, 0
		}
	}
	return formattedByTab, nil
}
