package gsheets

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// FormattedCells is a few rows of a tab by their number, with the formats of their cells.
type FormattedCells map[int][]FormattedCell

// FormattedCell is a cell's value, and the number format that was set on it.
type FormattedCell struct {
	sheetcell.Cell
	Format *sheets.NumberFormat
	// Shown is the text on display.
	Shown string
	// Entered is the text of its formula, if it has one of its own.
	Entered string
	// Checkbox is set if it shows as one. Unticked is what it then holds when it is not ticked, if a person has chosen that.
	Checkbox bool
	Unticked string
	// Popup is the note that shows over it. Only ReadNotes reads that.
	Popup string
	// Help is the help text of its rule. ReadDetailed gives that in place of Unticked.
	Help string
}

// Row returns the values of a row.
func (g FormattedCells) Row(row int) sheetcell.Row {
	cells := make(sheetcell.Row, len(g[row]))
	for column, cell := range g[row] {
		cells[column] = cell.Cell
	}
	return cells
}

// Formulas returns those of a row.
func (g FormattedCells) Formulas(row int) Formulas {
	formulas := Formulas{}
	for column, cell := range g[row] {
		if cell.Entered != "" {
			formulas[column] = cell.Entered
		}
	}
	return formulas
}

// EachRow visits the rows that are not empty, in order, as EachRowWithFormulas gives them.
func (g FormattedCells) EachRow(visit func(row int, cells sheetcell.Row, formulas Formulas) error) error {
	for _, row := range slices.Sorted(maps.Keys(g)) {
		cells := g.Row(row)
		for len(cells) > 0 && cells[len(cells)-1] == (sheetcell.Cell{}) {
			cells = cells[:len(cells)-1]
		}
		if len(cells) == 0 {
			continue
		}
		formulas := g.Formulas(row)
		if len(formulas) == 0 {
			formulas = nil
		}
		if err := visit(row, cells, formulas); err != nil {
			return err
		}
	}
	return nil
}

// At returns a cell, which is empty if it was not read.
func (g FormattedCells) At(row, column int) FormattedCell {
	if column < 0 || column >= len(g[row]) {
		return FormattedCell{}
	}
	return g[row][column]
}

// MaxFormattedCells keeps a reply of grid data to about 15 MB.
const MaxFormattedCells = 200_000

const (
	formattedFields = "userEnteredValue(formulaValue),effectiveValue,userEnteredFormat(numberFormat)"
	enteredFields   = "userEnteredValue,effectiveValue,formattedValue,userEnteredFormat(numberFormat),"
	// detailedFields leave out the values of rules, since Google repeats all the choices of a dropdown for each of its cells.
	detailedFields = enteredFields + "dataValidation(inputMessage,condition(type))"
	ruledFields    = enteredFields + "dataValidation(condition(type,values(userEnteredValue)))"
)

func gridFields(cellFields string) string {
	return "sheets(properties(sheetId)," + dataFields(cellFields) + ")"
}

func dataFields(cellFields string) string {
	return "data(startRow,startColumn,rowData(values(" + cellFields + ")))"
}

// ReadFormatted reads small ranges that share no row, and returns them by tab. Grid
// data is several times the size of plain values.
func (c *Client) ReadFormatted(ctx context.Context, ranges []Range) (map[int64]FormattedCells, error) {
	reply, err := c.readGridData(ctx, ranges, ruledFields)
	reply.hasEntries = true
	return reply.byTab(), err
}

// ReadShown is ReadFormatted without Checkbox and Spilled.
func (c *Client) ReadShown(ctx context.Context, ranges []Range) (map[int64]FormattedCells, error) {
	reply, err := c.readGridData(ctx, ranges, formattedFields+",formattedValue")
	return reply.byTab(), err
}

// ReadNotes is ReadFormatted with only Format and Popup.
func (c *Client) ReadNotes(ctx context.Context, ranges []Range) (map[int64]FormattedCells, error) {
	reply, err := c.readGridData(ctx, ranges, "note,userEnteredFormat(numberFormat)")
	return reply.byTab(), err
}

// gridData is a reply. The generated types take several times as long to decode.
type gridData struct {
	Tabs []struct {
		Properties struct {
			ID int64 `json:"sheetId"`
		} `json:"properties"`
		Blocks []struct {
			Top  int `json:"startRow"`
			Left int `json:"startColumn"`
			Rows []struct {
				Cells cellList `json:"values"`
			} `json:"rowData"`
		} `json:"data"`
	} `json:"sheets"`

	// hasEntries is set if typed values were asked for, so that a value without one is spilled.
	hasEntries bool
}

// cellList is the cells of a row.
type cellList []cellData

// spareCellLists are long enough already. Growing each row's own list would leave several times its size as garbage.
var spareCellLists = sync.Pool{New: func() any { return new([]cellData) }}

func (l *cellList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	spare := spareCellLists.Get().(*[]cellData)
	defer spareCellLists.Put(spare)
	err := json.UnmarshalDecode(decoder, spare)
	*l = slices.Clone(*spare)
	return err
}

type cellData struct {
	Entered *struct {
		Formula string `json:"formulaValue"`
	} `json:"userEnteredValue"`
	Value struct {
		Text    string   `json:"stringValue"`
		Number  *float64 `json:"numberValue"`
		Boolean *bool    `json:"boolValue"`
		Error   *struct {
			Message string `json:"message"`
		} `json:"errorValue"`
	} `json:"effectiveValue"`
	Format struct {
		Number *sheets.NumberFormat `json:"numberFormat"`
	} `json:"userEnteredFormat"`
	Shown string `json:"formattedValue"`
	Popup string `json:"note"`
	Rule  struct {
		Help      string `json:"inputMessage"`
		Strict    bool   `json:"strict"`
		Condition struct {
			Type   string `json:"type"`
			Values []struct {
				Text string `json:"userEnteredValue"`
			} `json:"values"`
		} `json:"condition"`
	} `json:"dataValidation"`
}

// mostSharedGridCells keeps a shared reply of grid data to about 15 MB.
const mostSharedGridCells = 100_000

// likelyCells takes a range that is open to the right for one of a hundred columns.
func (r Range) likelyCells() int {
	return max(1, r.Bottom-r.Top) * (cmp.Or(r.Right, r.Left+100) - r.Left)
}

// shareOf returns how much some ranges or areas take of a call that has room for so many cells.
func shareOf[R interface{ likelyCells() int }](ranges []R, room int) float64 {
	cells := 0
	for _, r := range ranges {
		cells += r.likelyCells()
	}
	return float64(cells) / float64(room)
}

func gridWeight(ranges []Range) float64 { return shareOf(ranges, mostSharedGridCells) }

func (c *Client) readGridData(ctx context.Context, ranges []Range, cellFields string) (gridData, error) {
	shared := sharedCall[[]Range, gridData]{
		kind:   cellFields,
		weight: gridWeight,
		send: func(ctx context.Context, parts [][]Range) (gridData, error) {
			return getByRanges(ctx, c, slices.Concat(parts...), gridFields(cellFields), call{}, decodeGridData)
		},
	}
	return shared.make(ctx, c, ranges)
}

func decodeGridData(text []byte) (reply gridData, err error) {
	if json.Unmarshal(text, &reply) != nil || len(reply.Tabs) == 0 {
		return gridData{}, errNotGoogle
	}
	return reply, nil
}

// getByRanges reads some fields of the tabs that the ranges are in.
func getByRanges[T any](
	ctx context.Context,
	c *Client,
	ranges []Range,
	fields string,
	shape call,
	decode func([]byte) (T, error),
) (reply T, err error) {
	body, err := json.Marshal(map[string]any{"dataFilters": filtersOf(ranges), "includeGridData": true})
	if err != nil {
		return reply, err
	}
	replyLimit := largestReply
	if shape.divisible {
		replyLimit = maxPageBytes
	}
	err = c.do(ctx, shape, func(ctx context.Context) error {
		text, err := c.post(ctx, ":getByDataFilter", fields, [][]byte{body}, 0, replyLimit)
		if err == nil {
			reply, err = decode(text)
		}
		return err
	})
	return reply, err
}

func (d gridData) byTab() map[int64]FormattedCells {
	formattedByTab := map[int64]FormattedCells{}
	for _, tab := range d.Tabs {
		formatted := FormattedCells{}
		for _, block := range tab.Blocks {
			for offset, row := range block.Rows {
				cells := make([]FormattedCell, block.Left, block.Left+len(row.Cells))
				for _, cell := range row.Cells {
					cells = append(cells, cell.formatted(d.hasEntries))
				}
				formatted[block.Top+offset] = cells
			}
		}
		formattedByTab[tab.Properties.ID] = formatted
	}
	return formattedByTab
}

func (d cellData) formatted(hasEntries bool) FormattedCell {
	cell := sheetcell.TextCell(d.Value.Text)
	switch {
	case d.Value.Number != nil:
		cell = sheetcell.Cell{Kind: sheetcell.Number, Number: *d.Value.Number}
	case d.Value.Boolean != nil:
		cell = sheetcell.Cell{Kind: sheetcell.Boolean, Text: strconv.FormatBool(*d.Value.Boolean)}
	case d.Value.Error != nil:
		// This is how the values API spells an error.
		cell = sheetcell.TextCell(cmp.Or(d.Shown, "#ERROR!") + " (" + d.Value.Error.Message + ")")
	}
	formula := ""
	if d.Entered != nil {
		formula = d.Entered.Formula
	}
	isCheckbox := d.Rule.Condition.Type == "BOOLEAN"
	// A box that nobody has ticked may have a value that was never entered.
	untouchedBox := isCheckbox && d.Value.Boolean != nil && !*d.Value.Boolean
	cell.Spilled = hasEntries && d.Entered == nil && cell.Kind != sheetcell.Empty && !untouchedBox
	cell.Formula = formula != "" || cell.Spilled
	formatted := FormattedCell{
		Cell:     cell,
		Format:   d.Format.Number,
		Shown:    d.Shown,
		Popup:    d.Popup,
		Entered:  formula,
		Checkbox: isCheckbox,
		Help:     d.Rule.Help,
	}
	if values := d.Rule.Condition.Values; formatted.Checkbox && len(values) == 2 {
		formatted.Unticked = values[1].Text
	}
	return formatted
}
