package probe

import (
	"bytes"
	"fmt"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

var readProbes = []probe{
	{
		"filters-are-echoed",
		"each range of a read by data filter comes with the filter as it was sent",
		"every write that reads a tab fails",
		func(b *trial) finding {
			t := b.addTab(row{"a"}, row{"b"})
			areas := []*sheets.GridRange{t.Area(0, 0, 1, 1), t.Area(1, 0, 1, 1)}
			answers := object{}
			for _, match := range fetch[sheets.BatchGetValuesByDataFilterResponse](b, readByFilter(areas...)).ValueRanges {
				for i, area := range areas {
					if same(match.DataFilters, filtersFor(area)) {
						answers[fmt.Sprint("filter ", i+1)] = match.ValueRange.Values
					}
				}
			}
			return expect(answers, object{"filter 1": []row{{"a"}}, "filter 2": []row{{"b"}}})
		},
	},
	{
		"filter-reply-order", "the ranges of a read by data filter need not come in the order asked", "",
		func(b *trial) finding {
			t := b.addTab(row{"1"}, row{"2"}, row{"3"}, row{"4"})
			asked := readByFilter(t.Area(2, 0, 1, 1), t.Area(0, 0, 1, 1), t.Area(3, 0, 1, 1), t.Area(1, 0, 1, 1))
			var order row
			for _, match := range fetch[sheets.BatchGetValuesByDataFilterResponse](b, asked).ValueRanges {
				order = append(order, match.ValueRange.Values[0][0])
			}
			if same(order, row{"3", "1", "4", "2"}) {
				return finding{Differs, "they came in the order asked"}
			}
			return finding{Holds, "rows 3, 1, 4 and 2 came as " + encode(order)}
		},
	},
	{
		"grid-data-values", "grid data gives the same values as a plain read", "a two-way sync could take a cell for edited",
		func(b *trial) finding {
			t := b.addTab(row{"007"}, row{" a\n"}, row{0.1 + 1e-16}, row{1e21}, row{false}, row{edits.Timestamp("2024-02-29 01:02:03")})
			var values []row
			for _, cell := range b.column(t, "effectiveValue") {
				for _, value := range plain(cell.EffectiveValue).(object) {
					values = append(values, row{value})
				}
			}
			return expect(values, b.values(t))
		},
	},
	{
		"grid-data-structure", "a read of a whole tab by data filter has its filter, merges and protections",
		"a two-way sync could reset a filter, or miss what is in its way", wholeTabHasStructure,
	},
	{
		"replies-keep-markup", "replies spell < > & = and ' as they are, and not as JSON escapes", "",
		func(b *trial) finding {
			const markup = "<>&='"
			reply := b.call(readByName("FORMATTED_VALUE", b.addTab(row{markup}).Range("A1")))
			return expect(object{"unescaped": bytes.Contains(reply.Body, []byte(markup))}, object{"unescaped": true})
		},
	},
}

func wholeTabHasStructure(b *trial) finding {
	t := b.addTab(row{"header", nil, nil}, row{"a"})
	b.do(
		&request{SetBasicFilter: &sheets.SetBasicFilterRequest{Filter: &sheets.BasicFilter{Range: t.Area(0, 0, 2, 1)}}},
		&request{MergeCells: &sheets.MergeCellsRequest{Range: t.Area(0, 1, 1, 2), MergeType: "MERGE_ALL"}},
		// One that only warns cannot keep the tab from being deleted.
		&request{AddProtectedRange: &sheets.AddProtectedRangeRequest{
			ProtectedRange: &sheets.ProtectedRange{Range: t.Area(1, 1, 1, 1), WarningOnly: true},
		}},
	)
	const fields = "sheets(properties.sheetId,basicFilter,merges,protectedRanges.range,data.rowData.values.effectiveValue)"
	body := encode(sheets.GetSpreadsheetByDataFilterRequest{DataFilters: filtersFor(&sheets.GridRange{SheetId: t.ID})})
	sheet := sheetIn(fetch[*sheets.Spreadsheet](b, gsheets.RawCall{Path: ":getByDataFilter", Fields: fields, Body: []byte(body)}), t)
	return expect(
		object{"filter": sheet.BasicFilter != nil, "merges": len(sheet.Merges), "protections": len(sheet.ProtectedRanges)},
		object{"filter": true, "merges": 1, "protections": 1},
	)
}
