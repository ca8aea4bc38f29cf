package probe

import (
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

var cellProbes = []probe{
	{
		"empty-string", "an empty stringValue leaves an empty cell, which appendCells does not count as data", "",
		func(b *trial) finding {
			t := b.addTab(row{"first"}, row{""}, row{nil})
			b.do(t.AppendRows(row{"appended"}))
			return expect(b.values(t), []row{{"first"}, {"appended"}})
		},
	},
	{
		"rows-without-cells",
		"updateCells from a start passes over a row for which it has no cells",
		"a sync that changes scattered rows writes to other rows too",
		func(b *trial) finding {
			t := b.addTab(row{"a"}, row{"b"}, row{"c"})
			b.do(t.Set(0, 0, row{"x"}, row{}, row{"z"}))
			return expect(b.values(t), []row{{"x"}, {"b"}, {"z"}})
		},
	},
	{
		"raw-keeps-format", "a RAW write keeps the cell's number format", "",
		func(b *trial) finding {
			t := b.addTab(row{edits.Date("2020-01-01")})
			b.call(enter(t, "RAW", row{edits.Serial("2024-02-29")}))
			return expect(b.shown(t), []row{{"2024-02-29"}})
		},
	},
	{
		"control-characters",
		`NUL, other control characters and \r\n read back as they were written`,
		"such text changes, and dedup cannot match a key that has it",
		func(b *trial) finding {
			texts := []row{{"a\x00b"}, {"a\x01\x1b\x7fb"}, {"a\r\nb"}, {"a\rb"}, {"a\tb\n"}, {"a\u0085\u2028b"}}
			t := b.addTab(make([]row, len(texts))...)
			b.call(enter(t, "RAW", texts...))
			return expect(b.values(t), texts)
		},
	},
	{
		"inserted-rows-inherit",
		"an inserted row takes the format of the neighbor that was asked for, also at the end of the grid",
		"new rows look like the header, or lack a format that a person chose",
		func(b *trial) finding {
			t := b.addTab(row{"header"}, row{edits.Date("2020-01-01")})
			day := edits.Serial("2024-02-29")
			b.do(t.InsertRow(2, true), t.InsertRow(1, false), edits.Fill(t.Area(1, 0, 3, 1), day))
			return expect(b.shown(t), []row{{"header"}, {"2024-02-29"}, {"2024-02-29"}, {"2024-02-29"}})
		},
	},
	{
		"appended-rows-inherit", "a row added by appendDimension takes the format of the last", "",
		func(b *trial) finding {
			t := b.addTab(row{edits.Date("2020-01-01")})
			b.do(t.GrowByARow(), edits.Fill(t.Area(1, 0, 1, 1), edits.Serial("2024-02-29")))
			return expect(b.shown(t), []row{{"2020-01-01"}, {"2024-02-29"}})
		},
	},
	{
		"array-formula",
		"read as formulas, the cells that an ARRAYFORMULA fills are empty",
		"they pass for a person's notes, and an overwrite fails",
		func(b *trial) finding {
			t, filled := addArrayFormula(b)
			if !filled {
				return untried(notEvaluated)
			}
			return expect(b.render(t, "FORMULA")[1], row{2})
		},
	},
	{
		"array-formula-copied", "a copy of a cell that an ARRAYFORMULA filled is empty",
		"when dedup deletes its row, the value is kept as an unplaced note",
		func(b *trial) finding {
			t, filled := addArrayFormula(b)
			if !filled {
				return untried(notEvaluated)
			}
			to := b.newTab()
			b.do(to.Add(1, 2), edits.Paste(t.Area(1, 0, 1, 2), to.Area(0, 0, 1, 2), "PASTE_NORMAL"))
			return expect(b.render(to, "FORMULA"), []row{{2}})
		},
	},
	{
		"inserted-columns-inherit", "an inserted column takes the format of its neighbor", "",
		func(b *trial) finding {
			t := b.addTab(row{edits.Date("2020-01-01")})
			insert := &sheets.InsertDimensionRequest{Range: t.Line("COLUMNS", 1), InheritFromBefore: true}
			b.do(&request{InsertDimension: insert}, edits.Fill(t.Area(0, 1, 1, 1), edits.Serial("2024-02-29")))
			return expect(b.shown(t), []row{{"2020-01-01", "2024-02-29"}})
		},
	},
	{
		"numbers-are-exact", "a number is kept as the double that was sent", "a DOUBLE, or a time's microseconds, comes back changed",
		func(b *trial) finding {
			numbers := row{0.30000000000000004, 45351.04309027779, 9007199254740991.0, -1.2345678901234567e-100, 1.2345678901234567e300}
			t := b.addTab(make(row, len(numbers)), numbers)
			b.call(enter(t, "RAW", numbers))
			return expect(b.values(t), []row{numbers, numbers})
		},
	},
	{
		"plain-text-keeps-entry", "a cell in the plain-text format keeps 007 as text when it is entered as if typed",
		"a two-way sync stores a typed 007 as 7",
		func(b *trial) finding {
			t := b.addTab(row{nil})
			b.do(formatAs(t.Area(0, 0, 1, 1), "TEXT"))
			b.call(enter(t, "USER_ENTERED", row{"007"}))
			return expect(b.values(t), []row{{"007"}})
		},
	},
	{
		"replace-parses", "findReplace treats its result as if it were typed", "",
		func(b *trial) finding {
			t := b.addTab(row{"x12"})
			b.do(&request{FindReplace: &sheets.FindReplaceRequest{Range: t.Area(0, 0, 1, 1), Find: "x", Replacement: "3"}})
			return expect(b.values(t), []row{{312}})
		},
	},
}

func formatAs(area *sheets.GridRange, kind string) *request {
	cell := &sheets.CellData{UserEnteredFormat: &sheets.CellFormat{NumberFormat: &sheets.NumberFormat{Type: kind}}}
	return &request{RepeatCell: &sheets.RepeatCellRequest{Range: area, Cell: cell, Fields: "userEnteredFormat.numberFormat"}}
}

const notEvaluated = "the formula was not evaluated, as in the sandbox"

// addArrayFormula adds a tab whose B1 is to fill B2.
func addArrayFormula(b *trial) (t tab, filled bool) {
	t = b.addTab(row{1, formula("=ARRAYFORMULA(A1:A2*10)")}, row{2})
	return t, same(b.values(t), []row{{1, 10}, {2, 20}})
}
