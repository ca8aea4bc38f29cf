// Package edits builds requests in the types of Google's own client, for the probes and the acceptance suite.
// It shares nothing with the requests that the product sends, so that the two cannot share a mistake.
package edits

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/api/sheets/v4"
)

type (
	// Row holds strings, which stay text, numbers, booleans, nil, formulas and formatted numbers.
	Row = []any
	// Formula is the text of one, with its equals sign.
	Formula string
	// Formatted is a number with a number format.
	Formatted struct {
		Number        float64
		Kind, Pattern string
	}
)

// Serial counts the days from Google's epoch to a date, with or without a time.
func Serial(moment string) float64 {
	at, err := time.Parse(time.DateTime[:len(moment)], moment)
	if err != nil {
		panic(err)
	}
	return float64(at.Unix()-time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Unix()) / (24 * 60 * 60)
}

// Date returns a day such as 2024-02-29, formatted as one.
func Date(day string) Formatted { return Formatted{Serial(day), "DATE", "yyyy-mm-dd"} }

// Timestamp is Date with a time of day.
func Timestamp(moment string) Formatted {
	return Formatted{Serial(moment), "DATE_TIME", "yyyy-mm-dd hh:mm:ss"}
}

func cellData(value any) *sheets.CellData {
	cell := &sheets.CellData{UserEnteredValue: &sheets.ExtendedValue{}}
	switch entered := cell.UserEnteredValue; value := value.(type) {
	case nil:
		cell.UserEnteredValue = nil
	case string:
		entered.StringValue = &value
	case int:
		entered.NumberValue = new(float64(value))
	case float64:
		entered.NumberValue = &value
	case bool:
		entered.BoolValue = &value
	case Formula:
		entered.FormulaValue = new(string(value))
	case Formatted:
		entered.NumberValue = &value.Number
		cell.UserEnteredFormat = &sheets.CellFormat{NumberFormat: &sheets.NumberFormat{Type: value.Kind, Pattern: value.Pattern}}
	default:
		panic(fmt.Sprintf("a cell cannot hold a %T", value))
	}
	return cell
}

// Tab builds requests. Its rows and columns count from 0.
type Tab struct {
	ID    int64
	Title string
	// Hidden is how Add makes it.
	Hidden bool
}

// Range returns some of its cells in A1 notation.
func (t Tab) Range(cells string) string { return Quoted(t.Title) + "!" + cells }

// Quoted returns a title as A1 notation spells it.
func Quoted(title string) string { return "'" + strings.ReplaceAll(title, "'", "''") + "'" }

// Add adds the tab.
func (t Tab) Add(rows, columns int) *sheets.Request {
	grid := &sheets.GridProperties{RowCount: int64(rows), ColumnCount: int64(columns)}
	return &sheets.Request{
		AddSheet: &sheets.AddSheetRequest{
			Properties: &sheets.SheetProperties{SheetId: t.ID, Title: t.Title, Hidden: t.Hidden, GridProperties: grid},
		},
	}
}

// Delete deletes the tab.
func (t Tab) Delete() *sheets.Request {
	return &sheets.Request{DeleteSheet: &sheets.DeleteSheetRequest{SheetId: t.ID}}
}

// Hide hides the tab.
func (t Tab) Hide() *sheets.Request {
	properties := &sheets.SheetProperties{SheetId: t.ID, Hidden: true}
	return &sheets.Request{UpdateSheetProperties: &sheets.UpdateSheetPropertiesRequest{Properties: properties, Fields: "hidden"}}
}

// RowData returns rows as a request or a reply holds them.
func RowData(rows []Row) []*sheets.RowData {
	data := make([]*sheets.RowData, len(rows))
	for i, cells := range rows {
		data[i] = &sheets.RowData{}
		for _, value := range cells {
			data[i].Values = append(data[i].Values, cellData(value))
		}
	}
	return data
}

// Set writes values and number formats from a cell on.
func (t Tab) Set(top, left int, rows ...Row) *sheets.Request {
	start := &sheets.GridCoordinate{SheetId: t.ID, RowIndex: int64(top), ColumnIndex: int64(left)}
	return &sheets.Request{
		UpdateCells: &sheets.UpdateCellsRequest{
			Start:  start,
			Rows:   RowData(rows),
			Fields: "userEnteredValue,userEnteredFormat.numberFormat",
		},
	}
}

// AppendRows writes below the last row that has data.
func (t Tab) AppendRows(rows ...Row) *sheets.Request {
	return &sheets.Request{
		AppendCells: &sheets.AppendCellsRequest{
			SheetId: t.ID,
			Rows:    RowData(rows),
			Fields:  "userEnteredValue,userEnteredFormat.numberFormat",
		},
	}
}

// Area returns a block of cells.
func (t Tab) Area(top, left, rows, columns int) *sheets.GridRange {
	return &sheets.GridRange{
		SheetId:          t.ID,
		StartRowIndex:    int64(top),
		EndRowIndex:      int64(top + rows),
		StartColumnIndex: int64(left),
		EndColumnIndex:   int64(left + columns),
	}
}

// Line returns one of the "ROWS" or "COLUMNS".
func (t Tab) Line(dimension string, index int) *sheets.DimensionRange {
	return &sheets.DimensionRange{
		SheetId:         t.ID,
		Dimension:       dimension,
		StartIndex:      int64(index),
		EndIndex:        int64(index + 1),
		ForceSendFields: []string{"StartIndex"},
	}
}

// InsertRow inserts one that looks like the row before it, or like the one after.
func (t Tab) InsertRow(index int, likeBefore bool) *sheets.Request {
	return &sheets.Request{InsertDimension: &sheets.InsertDimensionRequest{Range: t.Line("ROWS", index), InheritFromBefore: likeBefore}}
}

// DeleteRow deletes one.
func (t Tab) DeleteRow(index int) *sheets.Request {
	return &sheets.Request{DeleteDimension: &sheets.DeleteDimensionRequest{Range: t.Line("ROWS", index)}}
}

// GrowByARow adds one at the end of the grid.
func (t Tab) GrowByARow() *sheets.Request {
	return &sheets.Request{AppendDimension: &sheets.AppendDimensionRequest{SheetId: t.ID, Dimension: "ROWS", Length: 1}}
}

// Filter sets a basic filter that hides the rows whose first cell shows a text.
func (t Tab) Filter(hidden string) *sheets.Request {
	specs := []*sheets.FilterSpec{
		{ForceSendFields: []string{"ColumnIndex"}, FilterCriteria: &sheets.FilterCriteria{HiddenValues: []string{hidden}}},
	}
	return &sheets.Request{
		SetBasicFilter: &sheets.SetBasicFilterRequest{
			Filter: &sheets.BasicFilter{Range: &sheets.GridRange{SheetId: t.ID}, FilterSpecs: specs},
		},
	}
}

// ClearFilter removes the basic filter.
func (t Tab) ClearFilter() *sheets.Request {
	return &sheets.Request{ClearBasicFilter: &sheets.ClearBasicFilterRequest{SheetId: t.ID}}
}

// ByFirstColumnDescending is the order of SortDescending.
func ByFirstColumnDescending() []*sheets.SortSpec {
	return []*sheets.SortSpec{{SortOrder: "DESCENDING", ForceSendFields: []string{"DimensionIndex"}}}
}

// SortDescending sorts by column A.
func SortDescending(area *sheets.GridRange) *sheets.Request {
	return &sheets.Request{SortRange: &sheets.SortRangeRequest{Range: area, SortSpecs: ByFirstColumnDescending()}}
}

// Fill gives every cell one value.
func Fill(area *sheets.GridRange, value any) *sheets.Request {
	return &sheets.Request{RepeatCell: &sheets.RepeatCellRequest{Range: area, Cell: cellData(value), Fields: "userEnteredValue"}}
}

// PasteValues copies only values.
func PasteValues(from, to *sheets.GridRange) *sheets.Request { return Paste(from, to, "PASTE_VALUES") }

// Paste copies what a type such as PASTE_FORMAT stands for.
func Paste(from, to *sheets.GridRange, pasteType string) *sheets.Request {
	return &sheets.Request{CopyPaste: &sheets.CopyPasteRequest{Source: from, Destination: to, PasteType: pasteType}}
}

// AddMetadata creates developer metadata with no value.
func AddMetadata(id int64, at *sheets.DeveloperMetadataLocation) *sheets.Request {
	entry := &sheets.DeveloperMetadata{MetadataId: id, MetadataKey: "sheetsync_probe", Location: at, Visibility: "DOCUMENT"}
	return &sheets.Request{CreateDeveloperMetadata: &sheets.CreateDeveloperMetadataRequest{DeveloperMetadata: entry}}
}
