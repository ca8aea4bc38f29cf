package probe

import (
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

// formulaAfter puts a formula in B1 of a tab of five rows, and reads it back after a batch.
// It must have no comma, for which some locales want a semicolon.
func formulaAfter(b *trial, text formula, changes func(tab) []*request) any {
	t := b.addTab(row{"header", text}, row{1}, row{2}, row{3}, row{4})
	b.do(changes(t)...)
	return b.render(t, "FORMULA")[0][1]
}

func setRowCount(t tab, count int64) *request {
	properties := &sheets.SheetProperties{SheetId: t.ID, GridProperties: &sheets.GridProperties{RowCount: count}}
	return &request{UpdateSheetProperties: &sheets.UpdateSheetPropertiesRequest{Properties: properties, Fields: "gridProperties.rowCount"}}
}

var referenceProbes = []probe{
	{
		"reference-moves-down", "a range, open-ended or not, moves down when a row is inserted at its first row", "",
		func(b *trial) finding {
			return expect(formulaAfter(b, "=SUM(A2:A5)+SUM(A2:A)", func(t tab) []*request {
				return []*request{t.InsertRow(1, false)}
			}), "=SUM(A3:A6)+SUM(A3:A)")
		},
	},
	{
		"range-widens",
		"a range widens when a row is inserted above its last row",
		"a range that reached the end of the grid misses new rows",
		func(b *trial) finding {
			return expect(formulaAfter(b, "=SUM(A2:A5)", func(t tab) []*request {
				return []*request{t.InsertRow(4, true)}
			}), "=SUM(A2:A6)")
		},
	},
	{
		"moved-edge",
		"a range that was widened stays so when its last row is moved back up, and a reference to that row returns with it",
		"a range that reached the end of the grid misses new rows",
		func(b *trial) finding {
			return expect(formulaAfter(b, "=SUM(A2:A5)+A5", func(t tab) []*request {
				back := &sheets.MoveDimensionRequest{Source: t.Line("ROWS", 6), DestinationIndex: 4}
				return []*request{t.InsertRow(4, true), t.InsertRow(4, true), {MoveDimension: back}}
			}), "=SUM(A2:A7)+A5")
		},
	},
	{
		"cut-grid-shrinks-range", "a lower rowCount shrinks a range, and a higher one does not restore it", "",
		func(b *trial) finding {
			return expect(formulaAfter(b, "=SUM(A2:A5)", func(t tab) []*request {
				return []*request{setRowCount(t, 3), setRowCount(t, 5)}
			}), "=SUM(A2:A3)")
		},
	},
	{
		"repeat-moves-references",
		"repeatCell moves a formula's relative references from the range's first cell on",
		"a formula that is filled down refers to the wrong row",
		func(b *trial) finding {
			t := b.addTab(row{"header", nil}, row{1}, row{2})
			b.do(edits.Fill(t.Area(1, 1, 2, 1), formula("=A2*$A$2")))
			return expect(b.render(t, "FORMULA"), []row{{"header"}, {1, "=A2*$A$2"}, {2, "=A3*$A$2"}})
		},
	},
	{
		"paste-formulas-overlap",
		"PASTE_FORMULA onto an overlapping range lower down takes values and formulas as they were, keeps text as text, and leaves formats",
		"cells that move down in a tab are repeated or changed",
		func(b *trial) finding {
			t := b.addTab(row{"007", nil}, row{formula("=B2")}, row{"=1+1"}, row{7}, row{edits.Date("2020-01-01")})
			b.do(edits.Paste(t.Area(0, 0, 4, 1), t.Area(1, 0, 4, 1), "PASTE_FORMULA"))
			want := edits.RowData(
				[]row{{"007", "007", formula("=B3"), "=1+1", edits.Formatted{Number: 7, Kind: "DATE", Pattern: "yyyy-mm-dd"}}},
			)
			return expect(b.column(t, valueAndFormat), want[0].Values)
		},
	},
	{
		"reference-past-the-edge", "a copied reference that lands past the last row becomes #REF!", "",
		func(b *trial) finding {
			t := b.addTab(row{nil, formula("=A2")}, row{1})
			b.do(edits.Paste(t.Area(0, 1, 1, 1), t.Area(1, 1, 1, 1), "PASTE_NORMAL"))
			return expect(b.render(t, "FORMULA")[1], row{1, "=#REF!"})
		},
	},
}
