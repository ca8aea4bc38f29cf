package table

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
)

const (
	// footRecords is how many of the last records show which formulas are filled down.
	footRecords = 20
	// maxBlankCells bounds the blank rows under a table that an append reads and copies.
	maxBlankCells = 100_000
)

// foot is what lies around the end of a table, where new rows go.
type foot struct {
	// blankUntil is the row up to which new records can take the place of blank ones.
	blankUntil int
	// anchored columns hold something that must stay in its cell, such as an ARRAYFORMULA.
	anchored map[int]bool
	// unstyled columns cannot give their look to new rows.
	unstyled map[int]bool
	survey   *survey
}

// ReadFeet looks at people's columns around the end of each table that is to get new rows.
func (e *Editor) ReadFeet(ctx context.Context, tables []*Table) error {
	var unread []*Table
	for _, t := range tables {
		t.newFoot()
		if !t.Bare && t.Top() < t.Rows && len(t.peoplesColumns()) > 0 {
			unread = append(unread, t)
		}
	}
	formattedByTab, err := e.readFormatted(ctx, unread, func(t *Table) []gsheets.Range {
		top, bottom := t.footRows()
		if top <= t.Top()+1 {
			return []gsheets.Range{t.wholeRows(t.HeaderRow, bottom)}
		}
		return []gsheets.Range{t.wholeRows(t.HeaderRow, t.Top()+1), t.wholeRows(top, bottom)}
	})
	if err != nil {
		return err
	}
	for _, t := range unread {
		t.readFoot(formattedByTab[t.ID], e.Lease.Others(e.Book).Company)
	}
	return nil
}

// newFoot starts from what the tab's structure says.
func (t *Table) newFoot() {
	f := foot{
		blankUntil: min(t.Floor(), t.End+maxBlankCells/t.Columns),
		anchored:   map[int]bool{},
		unstyled:   map[int]bool{},
		survey:     newSurvey(t),
	}
	// Someone who is typing a new row would find a record under their cursor.
	if t.PeopleAddRows && (t.End > t.Top() || t.StartsWithBox) {
		f.blankUntil = t.End
	}
	own := map[int]bool{}
	for _, column := range t.Own {
		own[column] = true
	}
	for column := range t.Columns {
		isOwn, inTheWay := own[column], t.IsLocked(column, t.End)
		for _, merge := range t.Merges {
			if !merge.HasColumn(column) || merge.Bottom < max(t.End, t.Top()+1) {
				continue
			}
			f.unstyled[column] = true
			inTheWay = inTheWay || merge.Bottom > t.End
			if isOwn && merge.Bottom > t.End {
				f.blankUntil = min(f.blankUntil, merge.Top)
			}
		}
		f.anchored[column] = inTheWay && !isOwn
		f.unstyled[column] = f.unstyled[column] || inTheWay || t.ColumnTypes[column] != ""
	}
	f.blankUntil = max(f.blankUntil, t.End)
	t.foot = f
}

func (t *Table) footRows() (top, bottom int) {
	return max(t.Top(), t.End-footRecords), min(t.Rows, max(t.foot.blankUntil, t.End+footRecords))
}

// readFoot works out where new rows can go. shared is set if another run appends to the tab as well.
func (t *Table) readFoot(formatted gsheets.FormattedCells, shared bool) {
	f, columns := &t.foot, t.peoplesColumns()
	top, bottom := t.footRows()
	t.findBoxes(formatted, t.Top(), t.End-1)
	for row := top; row < bottom; row++ {
		f.survey.see(row, formatted.Row(row), formatted.Formulas(row), columns)
	}
	f.survey.judge(top, t.End)
	if covered := f.survey.totalEnd(t.Top(), t.End); covered > 0 {
		f.blankUntil = min(f.blankUntil, covered)
	}
	t.findLandmarks(formatted, t.Top(), columns)
	for row := max(t.End, t.Top()+1); row < f.blankUntil; row++ {
		if hasNotes := t.findLandmarks(formatted, row, columns); hasNotes {
			f.blankUntil = row // they are pushed down, since beside a new record they would pass for its own
		}
	}
	for _, column := range columns {
		// An array formula there may fill the column with empty text, which does not show in a reading.
		hasArray := formatted.At(t.HeaderRow, column).Formula
		// Formulas or checkboxes that were prepared for some of the blank rows stay in their cells, and new records fill those rows.
		// If they reach the last blank row, they move down, so that they still do afterwards.
		lastFormula := f.survey.columns[column].lastFilled()
		hasSomeFormulas := lastFormula >= t.End && lastFormula < f.blankUntil-1 && !shared
		hasSomeBoxes := formatted.At(t.modelRow(), column).Checkbox && !formatted.At(f.blankUntil-1, column).Checkbox
		f.anchored[column] = f.anchored[column] || hasArray || hasSomeFormulas || hasSomeBoxes
	}
}

// findLandmarks anchors the columns that have one in a row, and reports whether the row has notes.
func (t *Table) findLandmarks(formatted gsheets.FormattedCells, row int, columns []int) (hasNotes bool) {
	f := &t.foot
	cells := formatted.Row(row)
	formulas := formatted.Formulas(row)
	for _, column := range columns {
		text, isFormula := formulas[column]
		if t.boxes.vacant(cells, column) || (isFormula && f.survey.columns[column].isFilled(t.parse(text, row).Shape())) {
			continue
		}
		// Nothing can be pushed out of the first row along with the references to it.
		isFirst := row == t.Top() && t.End == t.Top()
		if f.survey.isNote(row, column, cells, formulas) && !isFirst {
			hasNotes = true
		} else if row >= t.End || cells.At(column).Formula {
			f.anchored[column] = true
		}
	}
	return hasNotes
}

// modelRow is the one that new rows are to look like.
func (t *Table) modelRow() int { return max(t.End-1, t.Top()) }

// peoplesColumns returns those that hold no field, now or in the past.
func (t *Table) peoplesColumns() []int {
	return others(slices.Concat(t.Own, t.Retired), t.Columns)
}
