package suite

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // a live spreadsheet may be in any zone

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/acceptance/suite/fence"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

type (
	request = sheets.Request
	row     = edits.Row
	tab     = edits.Tab
)

// book is one case's share of a spreadsheet, seen through Google's own client.
type book struct {
	*site
	ctx   context.Context
	fence *fence.Fence
	http  *http.Client
	api   *sheets.SpreadsheetsService
	// prefix starts every title and name. Methods take and return them without it.
	prefix string
	// abort ends the case after a call that should not have failed.
	abort func(error)
}

// A case takes a minute or so at Google's pace, and go test's timeout skips cleanups.
const timeToTidyUp = 3 * time.Minute

func openBook(t *testing.T, at *site) *book {
	t.Helper()
	if err := errors.Join(shunCache(), running.Err()); err != nil {
		t.Fatal(err)
	}
	if deadline, limited := t.Deadline(); limited && at.sandbox == nil && time.Until(deadline) < timeToTidyUp {
		t.Fatal("too little time is left to finish and tidy up; run with -timeout 1h")
	}
	ctx, stop := context.WithCancel(running)
	b := &book{site: at, ctx: ctx, fence: fence.New(at.Upstream), prefix: "acceptance_" + strings.ToLower(rand.Text()[:8]) + "_"}
	b.abort = func(err error) { t.Helper(); t.Fatal(err) }
	b.http = &http.Client{Transport: &oauth2.Transport{Source: at.tokens, Base: b.fence}, Timeout: 4 * time.Minute}
	service, err := sheets.NewService(ctx, option.WithHTTPClient(b.http), option.WithEndpoint(at.API.Scheme+"://"+at.API.Host))
	b.must(err)
	b.api = service.Spreadsheets
	t.Cleanup(func() {
		stop()
		if at.sandbox != nil {
			return
		}
		if err := b.removeAll(); err != nil {
			t.Errorf("tidy up: %v; delete the tabs whose titles start with %q yourself", err, b.prefix)
		}
	})
	return b
}

func (b *book) must(err error) {
	if err != nil {
		b.abort(err)
	}
}

func statusOf(err error) int {
	if refusal, refused := errors.AsType[*googleapi.Error](err); refused {
		return refusal.Code
	}
	return 0
}

// removeAll deletes all that is inside the fence, the connector's hidden tabs too.
func (b *book) removeAll() (err error) {
	// The waits add up to more than a quota's minute.
	for _, wait := range []time.Duration{0, 5 * time.Second, 20 * time.Second, 45 * time.Second} {
		time.Sleep(wait)
		var inside *sheets.Spreadsheet
		if inside, err = b.api.Get(b.spreadsheet).Fields("sheets.properties(sheetId,title),namedRanges").Do(); err == nil {
			if requests := b.removals(inside); len(requests) > 0 {
				err = b.send(context.Background(), requests...)
			}
		}
		if status := statusOf(err); err == nil || status == http.StatusForbidden || status == http.StatusNotFound {
			break
		}
	}
	return err
}

// removals goes by names as well, so that a fault in the fence cannot cost a person a tab.
func (b *book) removals(inside *sheets.Spreadsheet) (requests []*request) {
	for _, named := range inside.NamedRanges {
		if strings.HasPrefix(named.Name, b.prefix) {
			requests = append(requests, &request{DeleteNamedRange: &sheets.DeleteNamedRangeRequest{NamedRangeId: named.NamedRangeId}})
		}
	}
	for _, sheet := range inside.Sheets {
		if title := sheet.Properties.Title; strings.HasPrefix(title, b.prefix) || strings.HasPrefix(title, "_sheetsync") {
			requests = append(requests, tab{ID: sheet.Properties.SheetId}.Delete())
		}
	}
	return requests
}

// patiently repeats a call that was refused because others used up the quota.
func patiently[T any](b *book, call func(...googleapi.CallOption) (T, error)) (T, error) {
	for attempt := 1; ; attempt++ {
		reply, err := call()
		if statusOf(err) != http.StatusTooManyRequests || attempt == 6 {
			return reply, err
		}
		select {
		case <-time.After(15 * time.Second):
		case <-b.ctx.Done():
		}
	}
}

func fetch[T any](b *book, call func(...googleapi.CallOption) (T, error)) T {
	reply, err := patiently(b, call)
	b.must(err)
	return reply
}

func (b *book) batch(ctx context.Context, requests []*request) *sheets.SpreadsheetsBatchUpdateCall {
	return b.api.BatchUpdate(b.spreadsheet, &sheets.BatchUpdateSpreadsheetRequest{Requests: requests}).Context(ctx)
}

// send makes exactly one call.
func (b *book) send(ctx context.Context, requests ...*request) error {
	_, err := b.batch(ctx, requests).Do()
	return err
}

func (b *book) do(requests ...*request) { fetch(b, b.batch(b.ctx, requests).Do) }

func newID() int64 { return 1 + mathrand.Int64N(math.MaxInt32-1) }

func (b *book) newTab(name string) tab { return tab{ID: newID(), Title: b.prefix + name} }

// addTab adds a tab that its rows fill exactly.
func (b *book) addTab(name string, rows ...row) tab {
	columns := 1
	for _, cells := range rows {
		columns = max(columns, len(cells))
	}
	t := b.newTab(name)
	b.do(t.Add(len(rows), columns), t.Set(0, 0, rows...))
	return t
}

func (b *book) sheets() []*sheets.Sheet {
	all := fetch(b, b.api.Get(b.spreadsheet).Fields("sheets(properties,basicFilter)").Context(b.ctx).Do).Sheets
	return slices.DeleteFunc(all, func(sheet *sheets.Sheet) bool { return sheet.Properties.Title == b.prefix+blankTab })
}

func (b *book) bare(text string) string { return strings.ReplaceAll(text, b.prefix, "") }

// names lists the tabs, hidden ones too.
func (b *book) names() (names []string) {
	for _, sheet := range b.sheets() {
		names = append(names, b.bare(sheet.Properties.Title))
	}
	return names
}

func (b *book) sheet(name string) *sheets.Sheet {
	for _, sheet := range b.sheets() {
		if b.bare(sheet.Properties.Title) == name {
			return sheet
		}
	}
	b.abort(errors.New("there is no tab " + name))
	return nil
}

// find returns a tab that the connector made.
func (b *book) find(name string) tab {
	properties := b.sheet(name).Properties
	return tab{ID: properties.SheetId, Title: properties.Title}
}

func (b *book) render(title, option string) []row {
	return fetch(b, b.api.Values.Get(b.spreadsheet, edits.Quoted(title)+"!A:ZZZ").ValueRenderOption(option).Context(b.ctx).Do).Values
}

// values gives formulas' results, dates as serial numbers, and inner blanks as "".
func (b *book) values(name string) []row { return b.render(b.prefix+name, "UNFORMATTED_VALUE") }

// shown gives the text on display.
func (b *book) shown(name string) []row { return b.render(b.prefix+name, "FORMATTED_VALUE") }

// localTime spells an instant in the spreadsheet's own time zone.
func (b *book) localTime(instant string) string {
	zone, err := time.LoadLocation(fetch(b, b.api.Get(b.spreadsheet).Fields("properties.timeZone").Context(b.ctx).Do).Properties.TimeZone)
	b.must(err)
	at, err := time.Parse(time.RFC3339, instant)
	b.must(err)
	return at.In(zone).Format(time.DateTime)
}
