package probe

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

var batchProbes = []probe{
	{
		"rollback", "a batch that deletes a missing tab changes nothing", "a retry could double rows",
		func(b *trial) finding {
			t := b.addTab(row{"before"})
			refused := b.refuses(t.Set(0, 0, row{"after"}), b.newTab().Delete())
			return expect(object{"refused": refused, "rows": b.values(t)}, object{"refused": true, "rows": []row{{"before"}}})
		},
	},
	{
		"receipt",
		"a batch can add a hidden tab, copy rows to it as they are, and then edit them",
		"a dedup edit that a sort sent to the wrong row would go unnoticed",
		func(b *trial) finding {
			t, receipt := b.addTab(row{"a", 1}, row{"b", 2}, row{"c", 3}), b.newTab()
			b.do(
				receipt.Add(2, 2),
				edits.PasteValues(t.Area(0, 0, 2, 2), receipt.Area(0, 0, 2, 2)),
				t.Set(0, 0, row{"edited"}),
				t.DeleteRow(1),
			)
			return expect(
				object{"receipt": b.values(receipt), "rows": b.values(t)},
				object{"receipt": []row{{"a", 1}, {"b", 2}}, "rows": []row{{"edited", 1}, {"c", 3}}})
		},
	},
	{
		"reply-holds-cells",
		"a batch's reply holds the cells of 100 responseRanges as they are after the batch",
		"the check of a paste fails, or sees old values",
		replyHoldsCells,
	},
	{
		"reply-holds-new-tab", "a batch's reply can hold the cells of a tab that the batch adds",
		"a two-way sync checks each of its writes in a further call",
		func(b *trial) finding {
			t := b.newTab()
			cells := cellsAfter(b, t, []string{t.Range("A1:A1")}, t.Add(1, 1), t.Set(0, 0, row{"new"}))
			return expect(cells, object{"1": edits.RowData([]row{{"new"}})})
		},
	},
	{
		"bad-reply-range",
		"a batch that asks for a missing tab in its reply changes nothing",
		"a batch that was applied passes for refused",
		func(b *trial) finding {
			t := b.addTab(row{"before"})
			refused := b.refusal(batchWithReply([]string{b.newTab().Range("A1")}, t.Set(0, 0, row{"after"}))) != nil
			return expect(object{"refused": refused, "rows": b.values(t)}, object{"refused": true, "rows": []row{{"before"}}})
		},
	},
	{
		"refusal-names-request", "the refusal of a batch gives the number of the request at fault",
		"one tab's bad request holds up the tabs that share its batch",
		func(b *trial) finding {
			harmless := b.space.anchor.Hide()
			refusal := b.refusal(batchOf(harmless, harmless, b.newTab().Delete(), harmless))
			if refusal == nil {
				return finding{Differs, "the deletion of a missing tab was accepted"}
			}
			return holdsIf(refusal.Request == 2, "for request 2, "+b.space.private.hide(refusal.Error()))
		},
	},
	{
		"cell-limit-wording", "the refusal to add too many cells is in English, and gives the limit",
		"a full spreadsheet is recognised only if the limit is 10 or 20 million cells", overfill,
	},
}

// replyHoldsCells asks for every other row, so that no two ranges can be joined.
func replyHoldsCells(b *trial) finding {
	const samples = 100
	t := b.addTab(slices.Repeat([]row{{"old"}}, 2*samples)...)
	var fresh []row
	var ranges []string
	want := object{}
	for i := range samples {
		fresh = append(fresh, row{"skipped"}, row{i})
		ranges = append(ranges, t.Range(fmt.Sprintf("A%d:A%[1]d", len(fresh))))
		want[fmt.Sprint(len(fresh))] = edits.RowData([]row{{i}})
	}
	return expect(cellsAfter(b, t, ranges, t.Set(0, 0, fresh...)), want)
}

func batchWithReply(ranges []string, requests ...*request) gsheets.RawCall {
	const fields = "updatedSpreadsheet.sheets(properties.sheetId,data(startRow,rowData.values.userEnteredValue))"
	return write(":batchUpdate", fields, sheets.BatchUpdateSpreadsheetRequest{
		Requests: requests, IncludeSpreadsheetInResponse: true, ResponseIncludeGridData: true, ResponseRanges: ranges,
	})
}

// cellsAfter returns the ranges that a batch's reply brings back, by their first row.
func cellsAfter(b *trial, t tab, ranges []string, requests ...*request) object {
	reply := fetch[sheets.BatchUpdateSpreadsheetResponse](b, batchWithReply(ranges, b.anchored(requests...)...))
	cells := object{}
	for _, data := range sheetIn(reply.UpdatedSpreadsheet, t).Data {
		cells[fmt.Sprint(data.StartRow+1)] = data.RowData
	}
	return cells
}

// overfill ends its batch with a request that must fail, so that the tab is not added even if Google has room for it.
func overfill(b *trial) finding {
	refusal := b.refusal(batchOf(b.anchored(b.newTab().Add(100_000, 1000), b.newTab().Delete())...))
	if refusal == nil {
		return finding{Differs, "100 million cells were accepted"}
	}
	_, understood := errors.AsType[*gsheets.FullError](refusal)
	return holdsIf(understood && strings.Contains(refusal.Words, "limit of"), b.space.private.hide(refusal.Error()))
}
