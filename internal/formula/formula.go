// Package formula tells what a person's formula is about, from the cells that it
// refers to, and spells it for another row. It evaluates nothing.
package formula

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Formula is the text of a formula, and the row that it stands in.
type Formula struct {
	text, tab  string
	row        int
	references []reference
	// hasName is set if it uses a named range or a table, and makesList if its result may fill many rows.
	hasName, makesList bool
	// asksRow is set if it has ROW(), which is about its own row.
	hasFunction, asksRow bool
}

// Parse reads a formula in a row, counted from 0, of the tab with this title. It takes any text.
func Parse(text string, row int, tab string) Formula {
	f := Formula{text: text, tab: tab, row: row}
	(&scanner{Formula: &f}).scan()
	return f
}

// Shape is equal for a formula and its copies in other rows.
func (f Formula) Shape() string {
	return f.respell(func(_ reference, c corner) (string, string) {
		if c.relative() {
			return "", "[" + strconv.Itoa(c.row-f.row) + "]"
		}
		return "", ""
	})
}

// CopiedTo returns the text that filling down, or up, gives another row.
func (f Formula) CopiedTo(row int) string {
	return f.respell(func(_ reference, c corner) (string, string) {
		if c.relative() {
			return "", strconv.Itoa(c.row + row - f.row + 1)
		}
		return "", ""
	})
}

// MovedTo returns the text for a formula whose record is now in another row. Only
// its references to that record change. columns has the new place of each column of its tab, or -1.
func (f Formula) MovedTo(row int, columns []int) string {
	return f.respell(func(r reference, c corner) (letters, digits string) {
		if r.elsewhere {
			return "", ""
		}
		if !c.letters.empty() && c.column < len(columns) && columns[c.column] >= 0 {
			letters = sheetcell.ColumnLetters(columns[c.column])
		}
		if c.relative() && c.row == f.row {
			digits = strconv.Itoa(row + 1)
		}
		return letters, digits
	})
}

// SurvivesMove reports whether each column that it names has a new place, as MovedTo takes them.
func (f Formula) SurvivesMove(columns []int) bool {
	isLost := func(c corner) bool { return !c.letters.empty() && (c.column >= len(columns) || columns[c.column] < 0) }
	return !slices.ContainsFunc(f.references, func(r reference) bool { return !r.elsewhere && slices.ContainsFunc(r.corners, isLost) })
}

// AfterInsert returns the formula with the rows that it names with a $ as they are once rows were inserted in its tab.
// With stretch, a range that ended just above them takes them in.
func (f Formula) AfterInsert(at, count int, stretch bool) Formula {
	text := f.respell(func(r reference, c corner) (string, string) {
		stretched := stretch && c.row == at-1 && len(r.corners) > 1 && c == r.corners[1] && r.corners[0].row < c.row
		if r.elsewhere || c.digits.empty() || !c.fixedRow || (c.row < at && !stretched) {
			return "", ""
		}
		return "", strconv.Itoa(c.row + count + 1)
	})
	return Parse(text, f.row, f.tab)
}

// respell replaces the parts of each corner for which change returns a text.
func (f Formula) respell(change func(reference, corner) (letters, digits string)) string {
	var text strings.Builder
	copied := 0
	replace := func(p part, with string) {
		if with != "" {
			text.WriteString(f.text[copied:p.start])
			text.WriteString(with)
			copied = p.end
		}
	}
	for _, r := range f.references {
		for _, c := range r.corners {
			letters, digits := change(r, c)
			replace(c.letters, letters)
			replace(c.digits, digits)
		}
	}
	text.WriteString(f.text[copied:])
	return text.String()
}

func (f Formula) hasCorner(matches func(reference, corner) bool) bool {
	return slices.ContainsFunc(f.references, func(r reference) bool {
		return slices.ContainsFunc(r.corners, func(c corner) bool { return matches(r, c) })
	})
}

// Varies reports whether a copy in another row would give another result.
func (f Formula) Varies() bool {
	return f.asksRow || f.hasCorner(func(_ reference, c corner) bool { return c.relative() })
}

// RefersTo reports whether it names a row of its tab without a $, alone or as the edge of a bounded range.
func (f Formula) RefersTo(row int) bool {
	return f.hasCorner(func(r reference, c corner) bool { return !r.elsewhere && !r.open && c.relative() && c.row == row })
}

// NamesCellIn reports whether it refers to a single cell in a row of its tab, and so breaks if that row is deleted.
func (f Formula) NamesCellIn(row int) bool {
	return f.hasCorner(func(r reference, c corner) bool { return !r.elsewhere && len(r.corners) == 1 && c.row == row })
}

// ReadsItsRow reports whether it uses its own row's number, or its cell in a column that counts.
// The edge of a range over several rows, as in =SUM(B2:B99), is no such use.
func (f Formula) ReadsItsRow(counts func(column int) bool) bool {
	return !f.makesList && (f.asksRow || f.hasCorner(func(r reference, c corner) bool {
		first := r.corners[0]
		inOneRow := first.row == r.corners[len(r.corners)-1].row && !r.open
		return !r.elsewhere && c.relative() && c.row == f.row && (inOneRow || first.fixedRow) && counts(c.column)
	}))
}

// IsConstant reports whether it is plain arithmetic, such as =100+20.
func (f Formula) IsConstant() bool {
	return f.references == nil && !f.hasName && !f.hasFunction && !f.makesList
}

// MakesList reports whether its result may fill many rows.
func (f Formula) MakesList() bool { return f.makesList }

// Block is some cells of a tab. It counts from 0, and has its last row and column.
type Block struct{ Top, Bottom, Left, Right int }

// FixedBlocks returns the cells and ranges of its tab whose rows it names with a $.
func (f Formula) FixedBlocks() (blocks []Block) {
	for _, r := range f.references {
		first, last := r.corners[0], r.corners[len(r.corners)-1]
		if !r.elsewhere && !r.open && first.fixedRow && last.fixedRow && first.column >= 0 {
			blocks = append(blocks, Block{first.row, last.row, first.column, last.column})
		}
	}
	return blocks
}

// CrossesRows reports whether it refers to other rows by their distance, as a running total does.
func (f Formula) CrossesRows() bool {
	return f.hasCorner(func(r reference, c corner) bool { return !r.elsewhere && c.relative() && (r.open || c.row != f.row) })
}

// Fragile reports whether inserting rows nearby may leave it unlike its copies.
func (f Formula) Fragile() bool {
	return f.CrossesRows() || f.hasCorner(func(r reference, c corner) bool {
		return !r.elsewhere && c.relative() && (r.corners[0].fixedRow || r.corners[len(r.corners)-1].fixedRow)
	})
}

// FitsAnyRow reports whether a copy higher up would still refer to cells that exist.
func (f Formula) FitsAnyRow() bool {
	return !f.hasCorner(func(_ reference, c corner) bool { return c.relative() && c.row < f.row })
}

// OfItsRecord reports whether it is about the record in its row, as =B5*2 and =100+20 are,
// and not about the table, as =SUM(B2:B) and an ARRAYFORMULA are.
func (f Formula) OfItsRecord() bool {
	if f.makesList || f.CrossesRows() {
		return false
	}
	hasRange := slices.ContainsFunc(f.references, func(r reference) bool { return len(r.corners) > 1 })
	return f.RefersTo(f.row) || (!hasRange && !f.hasName)
}

// NamesOnlyItsRow reports whether each cell that it names is in its own row, so that no change to other rows or tabs would rewrite it.
func (f Formula) NamesOnlyItsRow() bool {
	return !slices.ContainsFunc(f.references, func(r reference) bool {
		return r.elsewhere || r.open || slices.ContainsFunc(r.corners, func(c corner) bool { return !c.relative() || c.row != f.row })
	})
}

// TotalEnd returns the row after the bounded range with which it covers all the rows from
// top to bottom, if it stands under that range. Otherwise it returns 0.
func (f Formula) TotalEnd(top, bottom int) int {
	for _, r := range f.references {
		if r.elsewhere || r.open || len(r.corners) == 1 {
			continue
		}
		if first, last := r.corners[0].row, r.corners[1].row; first <= top && last >= max(top, bottom-1) && last < f.row {
			return last + 1
		}
	}
	return 0
}

// RowsAbove returns the rows of a range of its tab that ends above it, as in a total. bottom is just outside them.
func (f Formula) RowsAbove() (top, bottom int, found bool) {
	for _, r := range f.references {
		if !r.elsewhere && !r.open && len(r.corners) > 1 && r.corners[1].row < f.row && !f.makesList {
			return r.corners[0].row, r.corners[1].row + 1, true
		}
	}
	return 0, 0, false
}

// ColumnBelow returns the first column of a range of its tab that starts below it, as in a total above its records.
func (f Formula) ColumnBelow() (column int, found bool) {
	for _, r := range f.references {
		if !r.elsewhere && len(r.corners) > 1 && r.corners[0].row > f.row && r.corners[0].column >= 0 && !f.makesList {
			return r.corners[0].column, true
		}
	}
	return 0, false
}

// ReadsOtherTabs reports whether it refers to cells of another tab.
func (f Formula) ReadsOtherTabs() bool {
	return slices.ContainsFunc(f.references, func(r reference) bool { return r.elsewhere })
}
