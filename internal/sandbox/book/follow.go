package book

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// shift says where a run of lines is after a change. One that is gone comes back empty.
type shift func(span) span

// insertion stretches a run only if the new lines fall strictly inside it.
func insertion(inserted span) shift {
	return func(s span) span {
		if s.end > inserted.start && s.end != endless {
			s.end += inserted.len()
		}
		if s.start >= inserted.start {
			s.start += inserted.len()
		}
		return s
	}
}

func deletion(deleted span) shift {
	edge := func(i int) int {
		if i <= deleted.start || i == endless {
			return i
		}
		return max(deleted.start, i-deleted.len())
	}
	return func(s span) span { return span{edge(s.start), edge(s.end)} }
}

// movement carries along the runs inside the moved lines, whose first ends up at landing.
func movement(moved span, landing int) shift {
	return func(s span) span {
		if moved.covers(s) {
			return span{s.start - moved.start + landing, s.end - moved.start + landing}
		}
		return insertion(span{landing, landing + moved.len()})(deletion(moved)(s))
	}
}

// edgesFollowing is a move in which a run reaches from wherever its first line goes to
// wherever its last line goes, unless those two change places.
func edgesFollowing(move shift) shift {
	return func(s span) span {
		after := span{move(span{s.start, s.start + 1}).start, endless}
		if s.end != endless {
			after.end = move(span{s.end - 1, s.end}).end
		}
		if after.len() <= 0 {
			return move(s)
		}
		return after
	}
}

// shifted returns where a range is after a change, or nil if none of it is left.
func shifted(r wire.GridRange, dimension wire.Dimension, change shift) *wire.GridRange {
	start, end := &r.StartRowIndex, &r.EndRowIndex
	if dimension == wire.Columns {
		start, end = &r.StartColumnIndex, &r.EndColumnIndex
	}
	s := change(span{valueOr(*start, 0), valueOr(*end, endless)})
	if *start != nil {
		*start = &s.start
	}
	if *end != nil {
		*end = &s.end
	}
	if s.len() <= 0 {
		return nil
	}
	return &r
}

// follow keeps all that is attached to a tab's lines with those lines, but for formulas.
func (tx *Tx) follow(t *tab, dimension wire.Dimension, change shift) {
	each := func(ranges []wire.GridRange) (left []wire.GridRange) {
		for _, r := range ranges {
			if moved := shifted(r, dimension, change); moved != nil {
				left = append(left, *moved)
			}
		}
		return left
	}
	t.merges = slices.DeleteFunc(each(t.merges), func(r wire.GridRange) bool { return t.area(r).size() == 1 })
	t.tables = shiftedTables(t.tables, dimension, change)

	for i, p := range t.protected {
		t.protected[i].Range = shifted(*p.Range, dimension, change)
		t.protected[i].UnprotectedRanges = each(p.UnprotectedRanges)
	}
	t.protected = slices.DeleteFunc(t.protected, func(p wire.ProtectedRange) bool { return p.Range == nil })

	for i, rule := range t.conditional {
		t.conditional[i].Ranges = each(rule.Ranges)
	}
	t.conditional = slices.DeleteFunc(t.conditional, func(rule wire.ConditionalFormatRule) bool { return rule.Ranges == nil })

	for i, n := range tx.named {
		if n.Range.SheetID == t.id {
			tx.named[i].Range = shifted(*n.Range, dimension, change)
		}
	}
	tx.named = slices.DeleteFunc(tx.named, func(n wire.NamedRange) bool { return n.Range == nil })

	lost := false
	for i := range tx.metadata {
		if e := &tx.metadata[i]; e.tab == t && e.dimension == dimension {
			s := change(span{e.index, e.index + 1})
			e.index = s.start
			if s.len() == 0 {
				e.index, lost = -1, true
			}
		}
	}
	if lost {
		tx.dropMetadata(func(e entry) bool { return e.index < 0 })
	}

	if t.filter != nil {
		t.filter = shiftedFilter(*t.filter, dimension, change)
	}
}

func shiftedFilter(filter wire.BasicFilter, dimension wire.Dimension, change shift) *wire.BasicFilter {
	filter.Range = shifted(*filter.Range, dimension, change)
	if filter.Range == nil {
		return nil
	}
	if dimension == wire.Rows {
		return &filter
	}
	sorts, specs := filter.SortSpecs, filter.FilterSpecs
	filter.SortSpecs, filter.FilterSpecs = nil, nil
	for _, sort := range sorts {
		column := valueOr(sort.DimensionIndex, 0)
		if s := change(span{column, column + 1}); s.len() > 0 {
			filter.SortSpecs = append(filter.SortSpecs, wire.SortSpec{DimensionIndex: &s.start, SortOrder: sort.SortOrder})
		}
	}
	for _, spec := range specs {
		if s := change(span{*spec.ColumnIndex, *spec.ColumnIndex + 1}); s.len() > 0 {
			filter.FilterSpecs = append(filter.FilterSpecs, wire.FilterSpec{ColumnIndex: &s.start, FilterCriteria: spec.FilterCriteria})
		}
	}
	return &filter
}
