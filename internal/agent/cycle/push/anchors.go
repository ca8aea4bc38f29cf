package push

import (
	"maps"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/formula"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// anchoredColumns returns those of people's that a sort must leave out: the ones with a formula that would mean something else in
// another row, such as a sum or a running total, and the ones with cells that formulas name with a $, such as a tax rate.
// The columns without a header beside them stay too, since they hold the labels of such a block.
func anchoredColumns(tab *grid.Tab, layout *binding.Layout) ([]int, error) {
	header, own := tab.HeaderTexts(), layout.Positions()
	immovable, named := surveyFormulas(tab)
	var anchored []int
	for _, at := range slices.Sorted(maps.Keys(immovable)) {
		switch {
		case slices.Contains(own, at):
		case grid.HeaderAt(header, at) != "" && hasEntries(tab, at, 0, tab.End):
			return nil, fault.Refusef("the formula in %s must stay in its row, and the other cells of its column must move; "+
				"give it a column of its own, or put a $ before each row that it names outside its own", cellName(immovable[at], at))
		default:
			anchored = append(anchored, at)
		}
	}
	for block := range named {
		for at := block.Left; at <= min(block.Right, tab.Info.Columns-1); at++ {
			// A range over all records is about their notes.
			isBeside := grid.HeaderAt(header, at) == "" || block.Bottom < tab.End-1
			isAlone := !hasEntries(tab, at, 0, block.Top) && !hasEntries(tab, at, block.Bottom+1, tab.End)
			if isBeside && isAlone && block.Top < tab.End && block.Bottom > tab.HeaderRow && !slices.Contains(own, at) {
				anchored = append(anchored, at)
			}
		}
	}
	for _, at := range slices.Clone(anchored) {
		for _, step := range []int{-1, 1} {
			for next := at + step; next >= 0 && grid.HeaderAt(header, next) == "" && hasEntries(tab, next, 0, tab.End); next += step {
				anchored = append(anchored, next)
			}
		}
	}
	return anchored, nil
}

// surveyFormulas returns, by column, the first row among the records whose formula cannot move, and the cells that are named with a $.
func surveyFormulas(tab *grid.Tab) (immovable map[int]int, named map[formula.Block]bool) {
	immovable, named = map[int]int{}, map[formula.Block]bool{}
	for _, at := range tab.Spilled {
		immovable[at] = tab.HeaderRow + 1
	}
	for row, formulas := range tab.Formulas {
		for at, text := range formulas {
			f := formula.Parse(text, row, tab.Title)
			for _, block := range f.FixedBlocks() {
				named[block] = true
			}
			if first, met := immovable[at]; row <= tab.HeaderRow || (met && first <= row) || tab.IsTotal(row) {
				continue
			}
			// A sort shifts every relative reference, as a copy does.
			if !f.OfItsRecord() || f.CopiedTo(row+1) != f.MovedTo(row+1, nil) {
				immovable[at] = row
			}
		}
	}
	return immovable, named
}

// hasEntries reports whether anything is typed in a column of some rows, apart from the header and the totals.
func hasEntries(tab *grid.Tab, at, top, bottom int) bool {
	for row := max(top, tab.HeaderRow+1); row < min(bottom, tab.End); row++ {
		if grid.IsEntry(tab.Cell(row, at)) && !tab.IsTotal(row) {
			return true
		}
	}
	return false
}

func cellName(row, at int) string { return sheetcell.ColumnLetters(at) + strconv.Itoa(row+1) }
