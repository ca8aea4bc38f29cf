package table

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Reordering is a new order for some rows of a table.
//
// It is carried out by a sort, on a column of numbers that lasts for that batch only. References and ranges then stay as they are,
// where they would follow rows that are moved. And if people have just rearranged the rows, each is still left whole.
type Reordering struct {
	// Places has, for each row from Top on, the row to which it is to go.
	Top    int
	Places []int
	// Anchored are the columns that must stay as they are.
	Anchored []int
	// Exact numbers every row. Otherwise rows that stay together may share a number, which assumes that Google's sort is stable.
	Exact bool
}

// shortestRun is how many rows must stay together for one request to be shorter than their numbers.
const shortestRun = 20

// Reorder returns the step for an attached table. It uploads the numbers first if they are many.
func (e *Editor) Reorder(ctx context.Context, t *Table, r Reordering) (Step, error) {
	strips := t.Strips(others(r.Anchored, t.Columns), r.Top, r.Top+len(r.Places))
	// A sort that is not stable must not part the cells of a row.
	r.Exact = r.Exact || len(strips) > 1
	step := Step{Table: t, Pastes: true, Adds: t.Rows, Frees: t.Rows}
	number := func(column int) []gsheets.Request { return r.numbering(t.ID, column) }
	var staging int64
	if r.cost()*len(strips) > maxUnstagedCells {
		var err error
		if staging, err = e.stage(ctx, t.Stream, numberCells(r.Places)); err != nil {
			return Step{}, err
		}
		number = func(column int) []gsheets.Request {
			return []gsheets.Request{
				gsheets.PasteValues.Copy(gsheets.Range{Tab: staging, Bottom: len(r.Places), Right: 1}, t.ID, r.Top, column),
			}
		}
	}
	for _, strip := range strips {
		column := strip.Right
		strip.Right++
		step.Requests = append(step.Requests, gsheets.Columns.Insert(t.ID, column, 1, true))
		step.Requests = append(step.Requests, number(column)...)
		step.Requests = append(step.Requests, gsheets.Sort(strip, column), gsheets.Columns.Delete(t.ID, column, 1))
	}
	if staging != 0 {
		step.Requests = append(step.Requests, gsheets.DeleteTab(staging))
		step.Frees += len(r.Places)
	}
	return step, nil
}

// sharing returns the runs of rows that share a number. Each has its place in Places as from.
func (r Reordering) sharing() []run {
	if r.Exact {
		return nil
	}
	return slices.DeleteFunc(
		runs(sheetcell.Sequence(len(r.Places)), r.Places),
		func(together run) bool { return together.count < shortestRun },
	)
}

// cost is the size of numbering, in cells.
func (r Reordering) cost() int {
	cells := len(r.Places)
	for _, together := range r.sharing() {
		cells += shortestRun - together.count
	}
	return cells
}

func (r Reordering) numbering(tab int64, column int) (requests []gsheets.Request) {
	done := 0
	for _, together := range append(r.sharing(), run{from: len(r.Places)}) {
		if together.from > done {
			requests = append(requests, gsheets.WriteCells(tab, r.Top+done, column, numberCells(r.Places[done:together.from])))
		}
		done = together.from + together.count
		if together.count > 0 {
			cells := gsheets.Range{Tab: tab, Top: r.Top + together.from, Bottom: r.Top + done, Left: column, Right: column + 1}
			requests = append(requests, gsheets.FillNumber(cells, float64(together.to)))
		}
	}
	return requests
}

func numberCells(numbers []int) []sheetcell.Row {
	rows := make([]sheetcell.Row, len(numbers))
	for i, number := range numbers {
		rows[i] = sheetcell.Row{{Kind: sheetcell.Number, Number: float64(number)}}
	}
	return rows
}
