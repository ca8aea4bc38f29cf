package gsheets

import "google.golang.org/api/sheets/v4"

// Sort orders the rows of a range by one of its columns, which is counted from the tab's first. No reference follows them.
// Hidden rows stay in place.
func Sort(r Range, column int) Request {
	spec := &sheets.SortSpec{DimensionIndex: int64(column), SortOrder: "ASCENDING", ForceSendFields: []string{"DimensionIndex"}}
	return encode(sheets.Request{SortRange: &sheets.SortRangeRequest{Range: r.grid(), SortSpecs: []*sheets.SortSpec{spec}}})
}

// FillNumber enters one number in all cells of a range.
func FillNumber(r Range, number float64) Request {
	cell := &sheets.CellData{UserEnteredValue: &sheets.ExtendedValue{NumberValue: &number}}
	return encode(sheets.Request{RepeatCell: &sheets.RepeatCellRequest{Range: r.grid(), Cell: cell, Fields: "userEnteredValue"}})
}
