package book

import (
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox/refs"
	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// How references follow a change, each with the kind of evidence that there is for it:
//
//   - Insert a row at row 2: A2:A9, A2:A, A:A become A3:A10, A3:A, A:A (reported).
//   - Insert a row at row 9: A2:A9, A2:A8 become A2:A10, A2:A8 (reported).
//   - Delete rows 5 to 9: A2:A9, A7 become A2:A4, #REF! (reported).
//   - Lower rowCount to 4: A2:A9, A7 become A2:A4, #REF! (assumed).
//   - Move row 9 up to row 5: A2:A9, A9 become A2:A9, A5 (assumed).
//   - Rename the tab Old to New one: Old!A1 become 'New one'!A1 (reported).
//   - Duplicate the tab Old as Twin: Old!A1 become Twin!A1, in the copy (reported).
//   - repeatCell, in the range's second row: A2, A$2 become A3, A$2 (documented).
//   - Paste or sort a formula two rows up: A5, A$5, A2 become A3, A$5, #REF! (assumed).

// lineChange is an insertion, a deletion or a move that formulas have yet to follow.
// They follow a run of changes in one pass, since a batch may delete thousands of rows one by one.
type lineChange struct {
	dimension wire.Dimension
	shift     shift
}

// noteLineChange leaves a change for updateReferences.
func (tx *Tx) noteLineChange(t *tab, dimension wire.Dimension, change shift) {
	if !slices.ContainsFunc(tx.tabs, func(t *tab) bool { return t.hadFormulas }) {
		return
	}
	if tx.unfollowed == nil {
		tx.unfollowed = map[*tab][]lineChange{}
	}
	tx.unfollowed[t] = append(tx.unfollowed[t], lineChange{dimension, change})
}

// ignoresFormulas reports whether a request may run while references are out of date.
func ignoresFormulas(r *wire.Request) bool {
	if r.UpdateCells != nil {
		return !slices.ContainsFunc(r.UpdateCells.Rows, hasFormula)
	}
	return r.InsertDimension != nil || r.DeleteDimension != nil || r.MoveDimension != nil ||
		r.CreateDeveloperMetadata != nil || r.DeleteDeveloperMetadata != nil
}

func hasFormula(r wire.RowData) bool {
	return slices.ContainsFunc(r.Values, func(c wire.CellData) bool {
		return c.UserEnteredValue != nil && c.UserEnteredValue.FormulaValue != nil
	})
}

// updateReferences makes the formulas of every tab follow the changes that were noted.
func (tx *Tx) updateReferences() {
	if len(tx.unfollowed) == 0 {
		return
	}
	for _, home := range tx.tabs {
		tx.rewriteReferences(home, func(r refs.Reference) (refs.Reference, bool) {
			return followed(r, tx.unfollowed[tx.referredTab(home, r)])
		})
	}
	tx.unfollowed = nil
}

// referredTab returns nil for a title that no tab has.
func (b *Book) referredTab(home *tab, r refs.Reference) *tab {
	if r.Tab == "" {
		return home
	}
	return b.tabTitled(r.Tab)
}

func (tx *Tx) rewriteReferences(t *tab, change func(refs.Reference) (refs.Reference, bool)) {
	if !t.hadFormulas {
		return
	}
	for i := range t.rows.len() {
		for column := range t.rows.at(i).width() {
			c := t.rows.at(i).cells[column]
			if c.kind != formula {
				continue
			}
			if fresh := refs.Rewrite(c.text, change); fresh != c.text {
				tx.editRow(t, i, 0).cells[column].text = fresh
			}
		}
	}
}

// retitleReferences makes the formulas of one tab name another title.
func (tx *Tx) retitleReferences(home *tab, old, fresh string) {
	tx.rewriteReferences(home, func(r refs.Reference) (refs.Reference, bool) {
		if strings.EqualFold(r.Tab, old) {
			r.Tab = fresh
		}
		return r, true
	})
}

func followed(r refs.Reference, changes []lineChange) (_ refs.Reference, exists bool) {
	for _, change := range changes {
		e := &r.Rows
		if change.dimension == wire.Columns {
			e = &r.Columns
		}
		if *e == (refs.Extent{}) {
			continue
		}
		before := spanOf(*e)
		after := change.shift(before)
		if after.len() <= 0 {
			return r, false
		}
		if after == before {
			continue
		}
		*e = covering(*e, after)
		// Google writes a range that has shrunk to one cell as that cell.
		if after.len() < before.len() && isOneLine(r.Rows) && isOneLine(r.Columns) {
			r.Range = false
		}
	}
	return r, true
}

func isOneLine(e refs.Extent) bool { return e[0] == e[1] && e[0].Number > 0 }

func spanOf(e refs.Extent) span {
	low, high := min(e[0].Number, e[1].Number), max(e[0].Number, e[1].Number)
	if low == 0 {
		return span{max(high-1, 0), endless}
	}
	return span{low - 1, high}
}

// covering moves the ends of an extent to a span, in the order in which they were typed.
func covering(e refs.Extent, s span) refs.Extent {
	first, last := &e[0], &e[1]
	if first.Number == 0 || last.Number != 0 && last.Number < first.Number {
		first, last = last, first
	}
	first.Number = s.start + 1
	if last.Number != 0 {
		last.Number = s.end
	}
	return e
}

// copied returns a cell as it is in a copy on the tab home, so many rows down and columns across.
func (b *Book) copied(c cell, home *tab, down, across int) cell {
	if c.kind != formula {
		return c
	}
	c.text = refs.Rewrite(c.text, func(r refs.Reference) (refs.Reference, bool) {
		rows, columns := endless, endless
		if t := b.referredTab(home, r); t != nil && !b.rules.Assume.ReferencesPassTheEdge {
			rows = t.rows.len()
			columns = t.columns
		}
		var rowsExist, columnsExist bool
		r.Rows, rowsExist = offset(r.Rows, down, rows)
		r.Columns, columnsExist = offset(r.Columns, across, columns)
		return r, rowsExist && columnsExist && max(r.Columns[0].Number, r.Columns[1].Number) <= maxColumns
	})
	return c
}

// offset moves the ends that no "$" fixes. A range may then reach past the last of the grid's lines, but not start there.
func offset(e refs.Extent, distance, lines int) (_ refs.Extent, exists bool) {
	moved := e
	for i, end := range e {
		if end.Number == 0 || end.Fixed {
			continue
		}
		moved[i].Number += distance
		if moved[i].Number < 1 {
			return e, false
		}
	}
	return moved, moved == e || spanOf(moved).start < lines
}
