package read

import (
	"context"
	"fmt"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// InferTypes types some columns of the tab from all their cells, and their formats. The names are for the log.
func (r *Reader) InferTypes(ctx context.Context, tab *grid.Tab, columns []int, names []string) (map[int]valuetype.Domain, error) {
	// Only its format tells a date from a number.
	plain, err := r.view(ctx, tab, gsheets.Plain, columns, func(i int) bool { return grid.AnyCell(tab.Body(), columns[i], grid.IsNumber) })
	if err != nil {
		return nil, err
	}
	inferences := make([]valuetype.Inference, len(columns))
	for i, at := range columns {
		infer(&inferences[i], tab, at, plain[i])
	}
	shown, err := r.view(ctx, tab, gsheets.Shown, columns, func(i int) bool { return inferences[i].WantsShown() })
	if err != nil {
		return nil, err
	}
	domains := map[int]valuetype.Domain{}
	for i, at := range columns {
		in := &inferences[i]
		for n := range shown[i].Rows() {
			if !tab.IsTotal(tab.HeaderRow + 1 + n) {
				in.SeeShown(sheetcell.CellOf(shown[i].Row(n).At(0)).Text)
			}
		}
		if odd := in.Odd(func(row int) string { return gsheets.CellAddress(tab.Title, row, at) }); odd != "" {
			r.Log.Warn(fmt.Sprintf("The column %s %s, so the table keeps it as text", names[i], odd))
		}
		domains[at] = in.Domain()
	}
	return domains, nil
}

// infer takes a column's plain render, in which a date is the text that it displays.
func infer(in *valuetype.Inference, tab *grid.Tab, at int, plain gsheets.Grid) {
	// If rows were sorted between the two readings, a number may meet one of these.
	texts := map[string]bool{}
	for row := tab.HeaderRow + 1; row < len(tab.Rows) && plain.Rows() > 0; row++ {
		if cell := tab.Rows[row].At(at); cell.Kind == sheetcell.Text {
			texts[cell.Text] = true
		}
	}
	for row := tab.HeaderRow + 1; row < len(tab.Rows); row++ {
		cell := tab.Rows[row].At(at)
		if cell.Kind == sheetcell.Empty || tab.IsTotal(row) {
			continue
		}
		in.Row = row
		displayed := sheetcell.CellOf(plain.Row(row - tab.HeaderRow - 1).At(0))
		if cell.Kind == sheetcell.Number && displayed.Kind == sheetcell.Text && !texts[displayed.Text] {
			in.SeeDisplayed(cell.Number, displayed.Text)
		} else {
			in.SeeCell(cell, valuetype.Any)
		}
	}
}

// view returns, for each of the columns that is wanted, its cells under the header.
func (r *Reader) view(
	ctx context.Context,
	tab *grid.Tab,
	render gsheets.Render,
	columns []int,
	wanted func(i int) bool,
) ([]gsheets.Grid, error) {
	var asked []int
	var areas []gsheets.Area
	for i, at := range columns {
		if wanted(i) {
			column := gsheets.Range{Top: tab.HeaderRow + 1, Bottom: len(tab.Rows), Left: at, Right: at + 1}
			asked = append(asked, i)
			areas = append(areas, gsheets.Area{Title: tab.Info.Title, Range: column})
		}
	}
	grids, err := r.Client.ViewShared(ctx, render, areas)
	cells := make([]gsheets.Grid, len(columns))
	for n, area := range areas {
		cells[asked[n]] = grids[area]
	}
	return cells, err
}
