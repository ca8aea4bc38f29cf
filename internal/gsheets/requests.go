package gsheets

import (
	"bytes"
	"fmt"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Request is one step of a batch, as JSON. That is a quarter of the size of the
// generated type, which counts when a dedup plans 100,000 of them.
type Request []byte

func encode(request sheets.Request) Request {
	text, _ := request.MarshalJSON() // only a number that is not finite could fail
	return text
}

// Range is a block of a tab, zero-based and half-open. A Bottom or Right of
// zero means the edge of the grid.
type Range struct {
	Tab    int64 `json:"sheetId"`
	Top    int   `json:"startRowIndex"`
	Bottom int   `json:"endRowIndex,omitzero"`
	Left   int   `json:"startColumnIndex"`
	Right  int   `json:"endColumnIndex,omitzero"`
}

func (r Range) grid() *sheets.GridRange {
	return &sheets.GridRange{
		SheetId:       r.Tab,
		StartRowIndex: int64(r.Top), EndRowIndex: int64(r.Bottom),
		StartColumnIndex: int64(r.Left), EndColumnIndex: int64(r.Right),
	}
}

func rangeOf(r *sheets.GridRange) Range {
	return Range{r.SheetId, int(r.StartRowIndex), int(r.EndRowIndex), int(r.StartColumnIndex), int(r.EndColumnIndex)}
}

// Dimension is rows or columns.
type Dimension string

// The dimensions, as the API spells them.
const (
	Rows    Dimension = "ROWS"
	Columns Dimension = "COLUMNS"
)

// Span returns count rows or columns from start.
func (d Dimension) Span(tab int64, start, count int) *sheets.DimensionRange {
	return &sheets.DimensionRange{
		SheetId: tab, Dimension: string(d), StartIndex: int64(start), EndIndex: int64(start + count),
		ForceSendFields: []string{"StartIndex"},
	}
}

// Insert adds rows or columns before start. They take the format of the one
// before them or the one after; at the end of the grid it must be the former.
func (d Dimension) Insert(tab int64, start, count int, likeBefore bool) Request {
	return encode(
		sheets.Request{InsertDimension: &sheets.InsertDimensionRequest{Range: d.Span(tab, start, count), InheritFromBefore: likeBefore}},
	)
}

// Append adds rows or columns at the end of the grid, wherever that is by then.
func (d Dimension) Append(tab int64, count int) Request {
	return encode(sheets.Request{AppendDimension: &sheets.AppendDimensionRequest{SheetId: tab, Dimension: string(d), Length: int64(count)}})
}

// Delete removes rows or columns.
func (d Dimension) Delete(tab int64, start, count int) Request {
	return encode(sheets.Request{DeleteDimension: &sheets.DeleteDimensionRequest{Range: d.Span(tab, start, count)}})
}

// MoveUp moves one row or column to a lower place. References to it follow it.
func (d Dimension) MoveUp(tab int64, from, to int) Request {
	return encode(sheets.Request{MoveDimension: &sheets.MoveDimensionRequest{Source: d.Span(tab, from, 1), DestinationIndex: int64(to)}})
}

// AddTab adds a visible tab at the end. It fails if the id or the title is in use.
func AddTab(tab int64, title string, rows, columns int) Request {
	return addTab(tab, title, rows, columns, false)
}

func addTab(tab int64, title string, rows, columns int, hidden bool) Request {
	return encode(sheets.Request{AddSheet: &sheets.AddSheetRequest{Properties: &sheets.SheetProperties{
		SheetId: tab, Title: title, Hidden: hidden,
		GridProperties: &sheets.GridProperties{RowCount: int64(rows), ColumnCount: int64(columns)},
	}}})
}

// DeleteTab removes a tab. It fails if there is none.
func DeleteTab(tab int64) Request {
	return encode(sheets.Request{DeleteSheet: &sheets.DeleteSheetRequest{SheetId: tab}})
}

func updateTab(properties *sheets.SheetProperties, fields string) Request {
	// Here Google tells an id of zero, which most first tabs have, from none.
	properties.ForceSendFields = []string{"SheetId"}
	return encode(sheets.Request{UpdateSheetProperties: &sheets.UpdateSheetPropertiesRequest{Properties: properties, Fields: fields}})
}

// SetRows grows or cuts a tab to a number of rows.
func SetRows(tab int64, rows int) Request {
	return updateTab(
		&sheets.SheetProperties{SheetId: tab, GridProperties: &sheets.GridProperties{RowCount: int64(rows)}},
		"gridProperties.rowCount",
	)
}

// FreezeHeader freezes the first row. The tab needs a second.
func FreezeHeader(tab int64) Request {
	return updateTab(
		&sheets.SheetProperties{SheetId: tab, GridProperties: &sheets.GridProperties{FrozenRowCount: 1}},
		"gridProperties.frozenRowCount",
	)
}

// SetTitle renames a tab, and hides or shows it.
func SetTitle(tab int64, title string, hidden bool) Request {
	return updateTab(&sheets.SheetProperties{SheetId: tab, Title: title, Hidden: hidden}, "title,hidden")
}

// Paste says what a copy carries.
type Paste string

// The kinds of paste, as the API spells them.
const (
	PasteValues Paste = "PASTE_VALUES"
	// PasteEntries carries values and formulas, but no formats.
	PasteEntries Paste = "PASTE_FORMULA"
	PasteFormats Paste = "PASTE_FORMAT"
	PasteRules   Paste = "PASTE_DATA_VALIDATION"
	PasteAll     Paste = "PASTE_NORMAL"
)

// Copy pastes a bounded range at a place. Rows that a filter hides break it.
func (p Paste) Copy(from Range, tab int64, top, left int) Request {
	return p.Repeat(from, Range{tab, top, top + from.Bottom - from.Top, left, left + from.Right - from.Left})
}

// Repeat pastes a bounded range all over one whose size is a multiple of its own.
func (p Paste) Repeat(from, to Range) Request {
	// This is by far the commonest request, and the generated type encodes slowly.
	const area = `{"sheetId":%d,"startRowIndex":%d,"endRowIndex":%d,"startColumnIndex":%d,"endColumnIndex":%d}`
	return fmt.Appendf(nil, `{"copyPaste":{"source":`+area+`,"destination":`+area+`,"pasteType":"%s"}}`,
		from.Tab, from.Top, from.Bottom, from.Left, from.Right, to.Tab, to.Top, to.Bottom, to.Left, to.Right, p)
}

// Clear empties cells, and keeps their formats.
func Clear(r Range) Request {
	return encode(sheets.Request{UpdateCells: &sheets.UpdateCellsRequest{Range: r.grid(), Fields: "userEnteredValue"}})
}

// Fill enters a formula in the first cell of a range, and copies of it in the others.
func Fill(r Range, formula string) Request {
	cell := &sheets.CellData{UserEnteredValue: &sheets.ExtendedValue{FormulaValue: &formula}}
	return encode(sheets.Request{RepeatCell: &sheets.RepeatCellRequest{Range: r.grid(), Cell: cell, Fields: "userEnteredValue"}})
}

// WriteCells writes rows of typed values inside the grid. Text is never parsed, and a row without cells stays as it is.
func WriteCells(tab int64, top, left int, rows []sheetcell.Row) Request {
	return withRows(fmt.Appendf(nil, `{"updateCells":{"start":{"sheetId":%d,"rowIndex":%d,"columnIndex":%d}`, tab, top, left), rows)
}

// WriteText is WriteCells for text.
func WriteText(tab int64, top, left int, rows [][]string) Request {
	return WriteCells(tab, top, left, textRows(rows))
}

// AppendText writes literal text below a tab's last value, adding rows as needed.
func AppendText(tab int64, rows [][]string) Request {
	return withRows(fmt.Appendf(nil, `{"appendCells":{"sheetId":%d`, tab), textRows(rows))
}

func textRows(texts [][]string) []sheetcell.Row {
	rows := make([]sheetcell.Row, len(texts))
	for i, row := range texts {
		for _, text := range row {
			rows[i] = append(rows[i], sheetcell.TextCell(text))
		}
	}
	return rows
}

// withRows completes a request. A batch may hold 100,000 cells, and the generated type encodes slowly.
func withRows(text []byte, rows []sheetcell.Row) Request {
	text = append(text, `,"fields":"userEnteredValue","rows":[`...)
	for _, row := range rows {
		if len(row) == 0 {
			text = append(text, "{},"...)
			continue
		}
		text = append(text, `{"values":[`...)
		for _, cell := range row {
			if cell.Kind == sheetcell.Empty {
				text = append(text, "{},"...)
				continue
			}
			text = append(append(text, `{"userEnteredValue":{"`...), valueNames[cell.Kind]...)
			text = append(cell.AppendJSON(append(text, `":`...)), "}},"...)
		}
		text = append(bytes.TrimSuffix(text, comma), "]},"...)
	}
	return append(bytes.TrimSuffix(text, comma), "]}}"...)
}

var valueNames = [...]string{sheetcell.Text: "stringValue", sheetcell.Number: "numberValue", sheetcell.Boolean: "boolValue"}

func format(r Range, format *sheets.CellFormat, fields string) Request {
	return encode(
		sheets.Request{
			RepeatCell: &sheets.RepeatCellRequest{Range: r.grid(), Cell: &sheets.CellData{UserEnteredFormat: format}, Fields: fields},
		},
	)
}

// Embolden makes cells bold.
func Embolden(r Range) Request {
	return format(r, &sheets.CellFormat{TextFormat: &sheets.TextFormat{Bold: true}}, "userEnteredFormat.textFormat.bold")
}

// SetLink makes cells lead to an address.
func SetLink(r Range, address string) Request {
	return format(
		r,
		&sheets.CellFormat{TextFormat: &sheets.TextFormat{Link: &sheets.Link{Uri: address}}},
		"userEnteredFormat.textFormat.link",
	)
}

// SetNumberFormat sets a number format; nil removes it.
func SetNumberFormat(r Range, number *sheets.NumberFormat) Request {
	return format(r, &sheets.CellFormat{NumberFormat: number}, "userEnteredFormat.numberFormat")
}

// SetPopup gives cells a note, which shows while the pointer is over them.
func SetPopup(r Range, text string) Request {
	return encode(
		sheets.Request{RepeatCell: &sheets.RepeatCellRequest{Range: r.grid(), Cell: &sheets.CellData{Note: text}, Fields: "note"}},
	)
}

// ClearFormat removes all formatting.
func ClearFormat(r Range) Request { return format(r, nil, "userEnteredFormat") }
