package gsheets

import (
	"slices"

	"google.golang.org/api/sheets/v4"
)

// Lock is a protected range that this account may not edit.
type Lock struct {
	Range
	Except []Range
}

func (t *Tab) readLocks(protected []*sheets.ProtectedRange) {
	for _, p := range protected {
		if p.Range == nil || p.RequestingUserCanEdit || p.WarningOnly {
			continue
		}
		lock := Lock{Range: rangeOf(p.Range)}
		for _, open := range p.UnprotectedRanges {
			lock.Except = append(lock.Except, rangeOf(open))
		}
		t.Locks = append(t.Locks, lock)
	}
}

// HasColumn reports whether a column crosses the range.
func (r Range) HasColumn(column int) bool {
	return r.Left <= column && (r.Right == 0 || column < r.Right)
}

// IsLocked reports whether a column has cells, from a row on, that this account may not edit.
func (t *Tab) IsLocked(column, top int) bool {
	return slices.ContainsFunc(t.Locks, func(lock Lock) bool {
		excepted := slices.ContainsFunc(lock.Except, func(open Range) bool { return open.HasColumn(column) })
		return lock.HasColumn(column) && (lock.Bottom == 0 || lock.Bottom > top) && !excepted
	})
}

// overlaps takes ranges of one tab.
func (r Range) overlaps(other Range) bool {
	before := func(start, end int) bool { return end == 0 || start < end }
	return before(r.Top, other.Bottom) && before(other.Top, r.Bottom) && before(r.Left, other.Right) && before(other.Left, r.Right)
}

func (r Range) covers(other Range) bool {
	reaches := func(end, otherEnd int) bool { return end == 0 || (otherEnd != 0 && otherEnd <= end) }
	return r.Top <= other.Top && r.Left <= other.Left && reaches(r.Bottom, other.Bottom) && reaches(r.Right, other.Right)
}

// MayEdit reports whether this account may edit all of a range.
func (t *Tab) MayEdit(r Range) bool {
	for _, lock := range t.Locks {
		if lock.overlaps(r) && !slices.ContainsFunc(lock.Except, func(open Range) bool { return open.covers(r) }) {
			return false
		}
	}
	return true
}

// MayEditCell is MayEdit for one cell.
func (t *Tab) MayEditCell(row, column int) bool {
	return t.MayEdit(Range{Top: row, Bottom: row + 1, Left: column, Right: column + 1})
}

// MayPatchCell also asks whether the row can be copied to a receipt, which it cannot if a filter hides it and may not be lifted.
func (t *Tab) MayPatchCell(row, column int) bool {
	mayBeHidden := t.Filter != nil && len(t.Filter.FilterSpecs)+len(t.Filter.Criteria) > 0 && t.IsLockedWhole()
	return !mayBeHidden && t.MayEditCell(row, column)
}

// IsLockedWhole reports whether the tab itself is protected, so that this account may at most edit some of its cells.
func (t *Tab) IsLockedWhole() bool {
	return slices.ContainsFunc(t.Locks, func(lock Lock) bool { return lock.Range == Range{Tab: lock.Tab} })
}

// MayShiftRows reports whether this account may delete or move some rows, or insert others among them. A bottom of zero is the edge.
func (t *Tab) MayShiftRows(top, bottom int) bool {
	return !t.IsLockedWhole() && t.MayEdit(Range{Top: top, Bottom: bottom})
}

// MayInsertColumn reports whether a new column would be outside all that this account may not edit.
func (t *Tab) MayInsertColumn(at int) bool {
	return !slices.ContainsFunc(t.Locks, func(lock Lock) bool { return lock.Left < at && lock.HasColumn(at) })
}
