package probe

import (
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

// pasteOver pastes the values of some one-cell rows over others, and returns the tab that got them.
func pasteOver(b *trial, old, fresh []row, wrap func(to tab, paste *request) []*request) tab {
	from, to := b.addPair(fresh, old)
	b.do(wrap(to, edits.PasteValues(from.Area(0, 0, len(fresh), 1), to.Area(0, 0, len(fresh), 1)))...)
	return to
}

func alone(_ tab, paste *request) []*request { return []*request{paste} }

var pasteProbes = []probe{
	{
		"paste-keeps-text",
		"PASTE_VALUES keeps text such as =1+1 or 007 as text",
		"check fails, and so does a write that finds changed text among the rows that it samples",
		func(b *trial) finding {
			texts := []row{{"=1+1"}, {"007"}, {"'x"}, {"1-2"}, {"TRUE"}, {"+47 22"}}
			return expect(b.values(pasteOver(b, make([]row, len(texts)), texts, alone)), texts)
		},
	},
	{
		"paste-clears", "a paste clears cells whose source is blank", "old values stay in place of nulls",
		func(b *trial) finding {
			to := pasteOver(b, []row{{"old"}, {"old"}}, []row{{"new"}, {nil}}, alone)
			return expect(b.values(to), []row{{"new"}})
		},
	},
	{
		"paste-keeps-format", "PASTE_VALUES leaves the number format of its target", "dates show as plain numbers",
		func(b *trial) finding {
			to := pasteOver(b, []row{{edits.Date("2020-01-01")}}, []row{{edits.Serial("2024-02-29")}}, alone)
			return expect(b.shown(to), []row{{"2024-02-29"}})
		},
	},
	{
		"paste-keeps-numbers",
		"a number stays one when it is pasted into the plain-text format",
		"such a column holds text, and an overwrite of several batches fails",
		func(b *trial) finding {
			to := pasteOver(b, []row{{nil}}, []row{{7}}, func(to tab, paste *request) []*request {
				return []*request{formatAs(to.Area(0, 0, 1, 1), "TEXT"), paste}
			})
			return expect(b.values(to), []row{{7}})
		},
	},
	{
		"paste-stays-in-grid", "a paste past the edge of the grid is refused", "",
		func(b *trial) finding {
			from, to := b.addPair([]row{{1}, {2}}, []row{{nil}})
			return b.expectRefusal(edits.PasteValues(from.Area(0, 0, 2, 1), to.Area(0, 0, 2, 1)))
		},
	},
	{
		"paste-skips-filtered", "a paste passes over rows that a filter hides", "",
		func(b *trial) finding {
			to := pasteOver(
				b,
				[]row{{"header"}, {"hide"}, {"show"}},
				[]row{{"header"}, {"new"}, {"new"}},
				func(to tab, paste *request) []*request {
					b.do(to.Filter("hide"))
					return []*request{paste}
				},
			)
			return expect(b.values(to), []row{{"header"}, {"hide"}, {"new"}})
		},
	},
	{
		"filter-lifted",
		"a batch can clear a filter, paste into every row, and set the filter again without a sort",
		"rows of a filtered tab keep old values, or move",
		func(b *trial) finding {
			fresh := []row{{"header"}, {"a"}, {"c"}, {"b"}}
			to := pasteOver(b, []row{{"header"}, {"hide"}, {"show"}, {"hide"}}, fresh, func(to tab, paste *request) []*request {
				sorting := to.Filter("hide")
				sorting.SetBasicFilter.Filter.SortSpecs = edits.ByFirstColumnDescending()
				b.do(sorting)
				return []*request{to.ClearFilter(), paste, to.Filter("hide")}
			})
			return expect(
				object{"rows": b.values(to), "filtered": b.sheet(to, "basicFilter").BasicFilter != nil},
				object{"rows": fresh, "filtered": true},
			)
		},
	},
	{
		"filter-absent", "clearing the filter of a tab that has none is accepted", "every write to an existing tab fails",
		func(b *trial) finding {
			to := pasteOver(
				b,
				[]row{{"old"}},
				[]row{{"new"}},
				func(to tab, paste *request) []*request { return []*request{to.ClearFilter(), paste} },
			)
			return expect(b.values(to), []row{{"new"}})
		},
	},
	{
		"paste-whole-cells", "PASTE_NORMAL carries formulas and number formats", "a note that moves with its record loses its format",
		func(b *trial) finding {
			from, to := b.addPair([]row{{formula("=3/2")}, {edits.Date("2024-02-29")}}, []row{{nil}, {nil}})
			b.do(edits.Paste(from.Area(0, 0, 2, 1), to.Area(0, 0, 2, 1), "PASTE_NORMAL"))
			return expect(b.column(to, valueAndFormat), b.column(from, valueAndFormat))
		},
	},
	{
		"paste-over-itself", "PASTE_VALUES onto an overlapping range, higher up or lower down, takes the values as they were",
		"rows that have shifted are found wrong, and after two tries all rows are written",
		func(b *trial) finding {
			t := b.addTab(row{1, 1}, row{2, 2}, row{3, 3}, row{4, 4})
			b.do(edits.PasteValues(t.Area(0, 0, 3, 1), t.Area(1, 0, 3, 1)), edits.PasteValues(t.Area(1, 1, 3, 1), t.Area(0, 1, 3, 1)))
			return expect(b.values(t), []row{{1, 2}, {1, 3}, {2, 4}, {3, 4}})
		},
	},
	{
		"paste-reaches-hidden", "a paste writes to rows that were hidden by hand", "such rows keep their old values, and the run fails",
		func(b *trial) finding {
			fresh := []row{{"new"}, {"new"}}
			to := pasteOver(b, []row{{"old"}, {"old"}}, fresh, func(to tab, paste *request) []*request {
				b.do(&request{UpdateDimensionProperties: &sheets.UpdateDimensionPropertiesRequest{
					Range: to.Line("ROWS", 1), Properties: &sheets.DimensionProperties{HiddenByUser: true}, Fields: "hiddenByUser",
				}})
				return []*request{paste}
			})
			return expect(b.values(to), fresh)
		},
	},
	{
		"paste-repeats-row", "PASTE_FORMAT and PASTE_DATA_VALIDATION repeat one row over many",
		"appended rows lack the look and the checkboxes of the last record",
		func(b *trial) finding {
			t := b.addTab(row{edits.Date("2020-01-01")}, row{1}, row{2})
			first, rest := t.Area(0, 0, 1, 1), t.Area(1, 0, 2, 1)
			b.do(setRule(first, checkbox()), edits.Paste(first, rest, "PASTE_FORMAT"), edits.Paste(first, rest, "PASTE_DATA_VALIDATION"))
			cell := object{"dataValidation": checkbox(), "userEnteredFormat": object{"numberFormat": object{"type": "DATE"}}}
			return expect(b.column(t, "dataValidation.condition,userEnteredFormat.numberFormat.type"), []object{cell, cell, cell})
		},
	},
}
