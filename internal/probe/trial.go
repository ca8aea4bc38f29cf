package probe

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"sync"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

type (
	request = sheets.Request
	row     = edits.Row
	tab     = edits.Tab
	formula = edits.Formula
)

// trial is what a probe works with. A call that fails ends the probe.
type trial struct {
	space      *workspace
	ctx        context.Context
	useUpQuota bool
}

func (b *trial) must(err error) {
	if err != nil {
		panic(stopped{err})
	}
}

// together makes a few calls at the same moment.
func (b *trial) together(calls ...gsheets.RawCall) ([]gsheets.RawReply, []error) {
	for _, call := range calls {
		limiter := b.space.reads
		if call.Write {
			limiter = b.space.writes
		}
		if !call.Unpaced {
			b.must(limiter.Wait(b.ctx))
		}
	}
	replies := make([]gsheets.RawReply, len(calls))
	failures := make([]error, len(calls))
	var running sync.WaitGroup
	for i, call := range calls {
		running.Go(func() { replies[i], failures[i] = b.space.call(b.ctx, call) })
	}
	running.Wait()
	return replies, failures
}

// all is together for calls that must succeed.
func (b *trial) all(calls ...gsheets.RawCall) []gsheets.RawReply {
	replies, failures := b.together(calls...)
	b.must(errors.Join(failures...))
	return replies
}

func (b *trial) call(call gsheets.RawCall) gsheets.RawReply { return b.all(call)[0] }

func decode[T any](b *trial, reply gsheets.RawReply) (value T) {
	b.must(json.Unmarshal(reply.Body, &value))
	return value
}

func fetch[T any](b *trial, call gsheets.RawCall) T { return decode[T](b, b.call(call)) }

// anchored ties a batch that adds a tab to the run's anchor.
func (b *trial) anchored(requests ...*request) []*request {
	if slices.ContainsFunc(requests, func(r *request) bool { return r.AddSheet != nil }) {
		return append(slices.Clone(requests), b.space.anchor.Hide())
	}
	return requests
}

func (b *trial) do(requests ...*request) { b.call(batchOf(b.anchored(requests...)...)) }

// refusal makes a call that may be invalid, and returns nil if it is not.
func (b *trial) refusal(call gsheets.RawCall) *gsheets.RawRefusal {
	_, failures := b.together(call)
	refusal := refusalIn(failures[0])
	if refusal == nil {
		b.must(failures[0])
	}
	return refusal
}

func (b *trial) refuses(requests ...*request) bool {
	return b.refusal(batchOf(b.anchored(requests...)...)) != nil
}

// expectRefusal holds if Google refuses a batch.
func (b *trial) expectRefusal(requests ...*request) finding {
	if refusal := b.refusal(batchOf(requests...)); refusal != nil {
		return finding{Holds, b.space.private.hide(refusal.Error())}
	}
	return finding{Differs, "it was accepted"}
}

func (b *trial) newTab() tab { return b.space.newTab() }

// addTabs adds tabs that their rows fill exactly.
func (b *trial) addTabs(contents ...[]row) (tabs []tab) {
	var requests []*request
	for _, rows := range contents {
		columns := 1
		for _, cells := range rows {
			columns = max(columns, len(cells))
		}
		t := b.newTab()
		tabs = append(tabs, t)
		requests = append(requests, t.Add(len(rows), columns), t.Set(0, 0, rows...))
	}
	b.do(requests...)
	return tabs
}

func (b *trial) addTab(rows ...row) tab { return b.addTabs(rows)[0] }

func (b *trial) addPair(first, second []row) (tab, tab) {
	tabs := b.addTabs(first, second)
	return tabs[0], tabs[1]
}

// enter writes values from A1 on, as "RAW" or as "USER_ENTERED".
func enter(t tab, option string, rows ...row) gsheets.RawCall {
	data := []*sheets.ValueRange{{Range: t.Range("A1"), Values: rows}}
	return write("/values:batchUpdate", "spreadsheetId", sheets.BatchUpdateValuesRequest{ValueInputOption: option, Data: data})
}

func readByName(option string, ranges ...string) gsheets.RawCall {
	query := url.Values{"ranges": ranges, "valueRenderOption": {option}}
	return gsheets.RawCall{Path: "/values:batchGet", Fields: "valueRanges.values", Query: query}
}

func filtersFor(areas ...*sheets.GridRange) (filters []*sheets.DataFilter) {
	for _, area := range areas {
		filters = append(filters, &sheets.DataFilter{GridRange: area})
	}
	return filters
}

func readByFilter(areas ...*sheets.GridRange) gsheets.RawCall {
	body := encode(sheets.BatchGetValuesByDataFilterRequest{DataFilters: filtersFor(areas...)})
	return gsheets.RawCall{Path: "/values:batchGetByDataFilter", Fields: "valueRanges(dataFilters,valueRange.values)", Body: []byte(body)}
}

func (b *trial) render(t tab, option string) []row {
	return fetch[sheets.BatchGetValuesResponse](b, readByName(option, edits.Quoted(t.Title))).ValueRanges[0].Values
}

// values gives formulas' results, dates as serial numbers, and inner blanks as "".
func (b *trial) values(t tab) []row { return b.render(t, "UNFORMATTED_VALUE") }

// shown gives the text on display.
func (b *trial) shown(t tab) []row { return b.render(t, "FORMATTED_VALUE") }

// sheet reads some fields of a tab.
func (b *trial) sheet(t tab, fields string) *sheets.Sheet {
	call := gsheets.RawCall{Fields: "sheets(properties.sheetId," + fields + ")", Query: url.Values{"ranges": {edits.Quoted(t.Title)}}}
	return sheetIn(fetch[*sheets.Spreadsheet](b, call), t)
}

// sheetIn goes by the id, so that no other tab gets into the report, whatever a reply holds. It returns nil if the tab is not there.
func sheetIn(spreadsheet *sheets.Spreadsheet, t tab) *sheets.Sheet {
	for _, sheet := range spreadsheet.Sheets {
		if sheet.Properties.SheetId == t.ID {
			return sheet
		}
	}
	return nil
}

// column describes the cells of a tab's first column, down to the last that has one of the fields.
func (b *trial) column(t tab, fields string) (cells []sheets.CellData) {
	for _, data := range b.sheet(t, "data.rowData.values("+fields+")").Data {
		for _, rowData := range data.RowData {
			cell := sheets.CellData{}
			if len(rowData.Values) > 0 {
				cell = *rowData.Values[0]
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

const valueAndFormat = "userEnteredValue,userEnteredFormat.numberFormat"
