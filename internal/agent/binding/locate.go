package binding

import (
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A column that was renamed is known by its values. Metadata would follow a
// column that is dragged, but not one that is cut and pasted.
const (
	// Below doubtful, a column may not be the one that its header names. From convincing on, it is the one that it looks like.
	doubtful, convincing = 0.5, 0.8
	noEvidence           = -1
)

// overlap returns the share of a bound column's known values that are among some others, which are counted.
func (in *Input) overlap(column Bound, others map[string]int) float64 {
	used := map[string]int{}
	shared, total := 0, 0
	for key, known := range in.Base.All {
		if known.Values == nil || in.Misplaced[key] {
			continue
		}
		value := known.Values[column.inBase-1]
		if value == "" {
			continue
		}
		total++
		if used[value] < others[value] {
			used[value]++
			shared++
		}
	}
	if total == 0 {
		return noEvidence
	}
	return float64(shared) / float64(total)
}

// locator finds the bound columns under a header that has changed.
type locator struct {
	in     *Input
	header []string
	// old has the earlier headers, folded.
	old       map[string]bool
	positions []int
	taken     map[int]bool
	// known has the base of each row under the header, once the key is found. Misplaced rows have none.
	known []merge.Row
}

// locate returns where each bound column is in the tab, or -1.
func locate(in *Input, before *Saved, statusAt int) []int {
	columns := in.Saved.Columns
	// Any other column that is headed like the status column has been given a new name.
	taken := map[int]bool{statusAt: true}
	l := &locator{in: in, header: in.Tab.Header(), old: map[string]bool{}, positions: make([]int, len(columns)), taken: taken}
	lacksHeader := func(column Bound) bool { return grid.HeaderAt(l.header, column.At) == "" }
	if slices.Equal(in.Tab.HeaderTexts(), before.Header) && !slices.ContainsFunc(columns, lacksHeader) {
		for i, column := range columns {
			l.positions[i] = column.At
		}
		return l.positions
	}
	for at, text := range before.Header {
		if at != before.StatusColumn() {
			l.old[sheetcell.Fold(text)] = text != ""
		}
	}
	var key []int
	for _, name := range in.Saved.Key {
		key = append(key, in.Saved.Index(name))
	}
	rest := sheetcell.Sequence(len(columns))
	if !slices.Contains(key, -1) {
		l.locateAll(key)
		l.matchRows(key)
		rest = slices.DeleteFunc(rest, func(i int) bool { return slices.Contains(key, i) })
	}
	l.locateAll(rest)
	return l.positions
}

// matchRows looks up each row in the base, now that the key's columns have been found.
func (l *locator) matchRows(key []int) {
	for _, cells := range l.in.Tab.Body() {
		values := make(merge.Row, len(key))
		for n, i := range key {
			values[n] = l.read(l.in.Saved.Columns[i], cells.At(l.positions[i]))
		}
		var known merge.Row
		if key := values.Key(sheetcell.Sequence(len(key))); !l.in.Misplaced[key] {
			known = l.in.Base.Known(key).AsShown()
		}
		l.known = append(l.known, known)
	}
}

func (l *locator) read(column Bound, cell sheetcell.Cell) string {
	value, _ := DomainOf(l.in.Schema, column.Name).Parse(cell) // a cell that cannot be read is no evidence
	return value
}

// agreement says how far a column of the tab holds a bound column's values, row by row once the key is found.
func (l *locator) agreement(column Bound, at int) float64 {
	rows := l.in.Tab.Body()
	held, same := map[string]int{}, map[string]int{}
	if l.known == nil {
		for _, cells := range rows {
			held[l.read(column, cells.At(at))]++
		}
		return l.in.overlap(column, held)
	}
	var total, agreeing int
	var commonest string
	for n, known := range l.known {
		if known == nil || known[column.inBase-1] == "" {
			continue
		}
		value := known[column.inBase-1]
		held[value]++
		total++
		if held[value] > held[commonest] {
			commonest = value
		}
		if l.read(column, rows[n].At(at)) == value {
			same[value]++
			agreeing++
		}
	}
	share := func(part, whole int) float64 { return float64(part) / float64(whole) }
	// Any two columns of mostly unticked boxes agree, so the other rows must agree too.
	switch most := held[commonest]; {
	case total == 0, most == total && total > 1 && share(agreeing, total) >= doubtful:
		return noEvidence
	case most > 1 && most < total && 4*most > total:
		return min(share(same[commonest], most), share(agreeing-same[commonest], total-most))
	}
	return share(agreeing, total)
}

// best returns the free and eligible column that agrees most, or -1. It prefers the old position among equals.
func (l *locator) best(column Bound, least float64, eligible func(at int) bool) (found int, highest float64) {
	found, highest = -1, least
	for at := range l.header {
		if l.taken[at] || !eligible(at) {
			continue
		}
		if share := l.agreement(column, at); share > highest || (share == highest && (found < 0 || at == column.At)) {
			found, highest = at, share
		}
	}
	return found, highest
}

func (l *locator) isNew(at int) bool { return !l.old[sheetcell.Fold(l.header[at])] }

func (l *locator) assign(i, at int) {
	l.positions[i] = at
	l.taken[at] = true
}

// locateAll goes by the headers, unless the values show that two were swapped, or that one is now over an empty column.
func (l *locator) locateAll(columns []int) {
	contested := l.byHeader(columns)
	l.byValues(columns, contested)
	for _, i := range columns {
		if l.positions[i] >= 0 {
			continue
		}
		column := l.in.Saved.Columns[i]
		at, likely := contested[i]
		if !likely && grid.HeaderAt(l.header, column.At) != "" && l.isNew(column.At) {
			// A new header in the old position takes less to pass for a new name.
			share := l.agreement(column, column.At)
			at = column.At
			likely = share == noEvidence || share >= doubtful
		}
		if likely && !l.taken[at] {
			l.assign(i, at)
		}
	}
}

// byHeader finds the columns whose header is still there. It returns, unassigned, those whose values speak against it.
func (l *locator) byHeader(columns []int) (contested map[int]int) {
	contested = map[int]int{}
	for _, i := range columns {
		column := l.in.Saved.Columns[i]
		named := func(at int) bool {
			return at < len(l.header) && sheetcell.Fold(l.header[at]) == sheetcell.Fold(column.Header)
		}
		at, share := column.At, float64(noEvidence)
		if !named(at) || l.taken[at] {
			at, share = l.best(column, noEvidence, named)
		}
		l.positions[i] = -1
		switch {
		case at < 0:
		case share != noEvidence && share < doubtful:
			contested[i] = at
		default:
			l.assign(i, at)
		}
	}
	return contested
}

// byValues finds the remaining columns where their values are convincing.
func (l *locator) byValues(columns []int, contested map[int]int) {
	open := slices.Collect(maps.Values(contested))
	isFilled := func(cell sheetcell.Cell) bool { return cell.Kind != sheetcell.Empty }
	for _, i := range columns {
		if l.positions[i] >= 0 {
			continue
		}
		under, hasHeader := contested[i]
		filled := hasHeader && grid.AnyCell(l.in.Tab.Body(), under, isFilled)
		// A key that has swapped headers has no other column to go by.
		isSwappedKey := hasHeader && l.known == nil
		at, _ := l.best(l.in.Saved.Columns[i], convincing, func(at int) bool {
			return (l.isNew(at) && !filled) || slices.Contains(open, at) || (isSwappedKey && !l.isNew(at))
		})
		l.assign(i, at)
	}
}
