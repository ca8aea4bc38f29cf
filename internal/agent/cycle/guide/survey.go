package guide

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
)

// run is neighbouring cells of a column that are alike in all that matters to their rule.
type run struct {
	top, bottom int
	kind
}

type kind struct {
	// help is that of our rule, if the cells have one.
	help string
	// theirs is set if they have a person's rule, or are protected.
	theirs bool
	// boolean is set if they hold TRUE or FALSE.
	boolean bool
}

// survey has the runs of some columns, which cover the rows from top to bottom.
type survey struct {
	tab         *gsheets.Tab
	top, bottom int
	runs        map[int][]run
}

const (
	// pageCells keeps a reply to about 15 MB.
	pageCells = 100_000
	// So does verifiedBytes, where each value of a rule takes valueBytes beside its text.
	verifiedBytes, valueBytes = 15_000_000, 30
)

func (s *survey) cells(at int, r run) gsheets.Range {
	return gsheets.Range{Tab: s.tab.ID, Top: r.top, Bottom: r.bottom, Left: at, Right: at + 1}
}

// read finds the runs of some columns.
func (s *survey) read(ctx context.Context, client *gsheets.Client, columns []int) error {
	s.runs = map[int][]run{}
	if len(columns) == 0 {
		return nil
	}
	pageRows := max(1, pageCells/len(columns))
	for top := s.top; top < s.bottom; top += pageRows {
		page := run{top: top, bottom: min(top+pageRows, s.bottom)}
		var ranges []gsheets.Range
		kinds := map[int][]kind{}
		for _, at := range columns {
			ranges = append(ranges, s.cells(at, page))
			kinds[at] = make([]kind, page.bottom-top)
		}
		err := client.ReadRules(ctx, ranges, false, func(row, at int, cell gsheets.RuledCell) {
			if row >= top && row-top < len(kinds[at]) {
				kinds[at][row-top] = kindOf(cell)
			}
		})
		if err != nil {
			return err
		}
		for at, column := range kinds {
			for i, k := range column {
				s.add(at, top+i, k)
			}
		}
	}
	return nil
}

func kindOf(cell gsheets.RuledCell) kind {
	switch {
	case cell.Rule.Type == "":
		return kind{boolean: cell.Boolean != nil}
	case isMarked(cell.Rule):
		return kind{help: cell.Rule.Help, boolean: cell.Boolean != nil}
	}
	return kind{theirs: true}
}

func (s *survey) add(at, row int, k kind) {
	if !s.tab.MayEditCell(row, at) {
		k = kind{theirs: true}
	}
	runs := s.runs[at]
	if last := len(runs) - 1; last >= 0 && runs[last].kind == k {
		runs[last].bottom++
		return
	}
	s.runs[at] = append(runs, run{row, row + 1, k})
}

// verify takes the rules whose values a person has changed out of the runs that are about to be replaced.
// Google repeats a list for each cell, so of a long run with a long list it reads only the first cells, which stand for the rest.
func (s *survey) verify(ctx context.Context, client *gsheets.Client, isReplaced func(at int, r run) bool, listBytes int) error {
	var ranges []gsheets.Range
	for at, runs := range s.runs {
		for _, r := range runs {
			if r.help != "" && isReplaced(at, r) {
				ranges = append(ranges, s.cells(at, r))
			}
		}
	}
	if ranges == nil {
		return nil
	}
	mostCells := min(pageCells, verifiedBytes/listBytes)
	for i, r := range ranges {
		ranges[i].Bottom = min(r.Bottom, r.Top+max(1, mostCells/len(ranges)))
	}
	type cell struct{ row, at int }
	changed := map[cell]bool{}
	for some := range slices.Chunk(ranges, mostCells) {
		err := client.ReadRules(ctx, some, true, func(row, at int, seen gsheets.RuledCell) {
			changed[cell{row, at}] = !isUnchanged(seen.Rule)
		})
		if err != nil {
			return err
		}
	}
	unverified := s.runs
	s.runs = map[int][]run{}
	for at, runs := range unverified {
		for _, r := range runs {
			isChanged := false
			for row := r.top; row < r.bottom; row++ {
				if found, wasRead := changed[cell{row, at}]; wasRead {
					isChanged = found
				}
				if isChanged {
					s.add(at, row, kind{theirs: true})
				} else {
					s.add(at, row, r.kind)
				}
			}
		}
	}
	return nil
}
