package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/time/rate"
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/normalize"
)

// A tab of the probe's has its own id after this prefix. So a person's tab, or one that they have copied or renamed, is never taken for
// one.
const titlePrefix = normalize.ReservedPrefix + " probe "

// Room is how many cells all the probes add to the spreadsheet, at most.
const Room = 150_000

// workspace is one run's hidden tabs, and its calls.
type workspace struct {
	client  *gsheets.Client
	private *privacy
	quota   int
	// reads and writes spread the calls evenly, and leave a quarter of the quota to others.
	reads, writes *rate.Limiter
	calls         atomic.Int64

	// anchor is there for as long as the run may go on. A batch that adds a tab needs it, and so cannot land after the run has ended.
	anchor tab
	// own has the ids of the tabs that the run may have added.
	own map[int64]bool
	// others has those of all other tabs. Some probes delete a tab that was never added, whose id must be nobody's.
	others map[int64]bool
}

func newWorkspace(ctx context.Context, google gsheets.Settings, private *privacy) (*workspace, error) {
	client, err := gsheets.New(ctx, google)
	quota := google.RequestsPerMinute
	limiter := func() *rate.Limiter { return rate.NewLimiter(rate.Limit(quota)*0.75/60, max(racers, quota/10)) }
	return &workspace{
		client:  client,
		private: private,
		quota:   quota,
		reads:   limiter(),
		writes:  limiter(),
		own:     map[int64]bool{},
		others:  map[int64]bool{},
	}, err
}

func (w *workspace) newTab() tab {
	id := gsheets.NewID()
	for w.others[id] {
		id = gsheets.NewID()
	}
	w.own[id] = true
	return tabWithID(id)
}

func tabWithID(id int64) tab { return tab{ID: id, Title: fmt.Sprint(titlePrefix, id), Hidden: true} }

// open removes the tabs of other runs, dead or alive, and proves that the account may write and the spreadsheet has room.
func (w *workspace) open(ctx context.Context) error {
	return repeat(ctx, mayPass, func() error {
		// They go first and by themselves, so that they are gone even if there is then no room.
		if err := w.remove(ctx, func(int64) bool { return true }); err != nil {
			return err
		}
		w.anchor = w.newTab()
		_, err := w.call(ctx, batchOf(w.anchor.Add(Room, 1), setRowCount(w.anchor, 1)))
		if full, isFull := errors.AsType[*gsheets.FullError](err); isFull {
			return tooFull(full)
		}
		return err
	})
}

// mayPass reports whether a write could succeed after another look at the tabs.
func mayPass(err error) bool { return isUnanswered(err) || refusalIn(err) != nil }

func tooFull(full *gsheets.FullError) error {
	return fmt.Errorf("the probes need room for %d cells, but %w", Room, full)
}

// close removes the run's tabs. Their metadata, tables and protections go with them.
func (w *workspace) close(ctx context.Context) error {
	if len(w.own) == 0 {
		return nil
	}
	return repeat(ctx, mayPass, func() error {
		return w.remove(ctx, func(id int64) bool { return w.own[id] })
	})
}

// remove deletes the chosen ones among the tabs of all runs.
func (w *workspace) remove(ctx context.Context, chosen func(id int64) bool) error {
	ids, err := w.list(ctx)
	var deletions []*request
	for _, id := range ids {
		if chosen(id) {
			deletions = append(deletions, tabWithID(id).Delete())
		}
	}
	if len(deletions) > 0 {
		_, err = w.call(ctx, batchOf(deletions...))
	}
	return err
}

func (w *workspace) checkIntact(ctx context.Context) error {
	ids, err := w.list(ctx)
	if err == nil && !slices.Contains(ids, w.anchor.ID) {
		return errors.New("its hidden tabs were deleted, probably by another probe of this spreadsheet; run one at a time")
	}
	return err
}

// list returns the tabs of any run. It notes people's titles, to keep them out of the output.
func (w *workspace) list(ctx context.Context) (ids []int64, err error) {
	reply, err := w.call(ctx, gsheets.RawCall{Fields: "properties.title,namedRanges.name,sheets.properties(sheetId,title)"})
	if err != nil {
		return nil, err
	}
	var spreadsheet sheets.Spreadsheet
	if json.Unmarshal(reply.Body, &spreadsheet) != nil || spreadsheet.Properties == nil {
		return nil, errors.New("the reply is not from the Sheets API; check any proxy")
	}
	w.private.addName(spreadsheet.Properties.Title)
	for _, named := range spreadsheet.NamedRanges {
		w.private.addName(named.Name)
	}
	for _, sheet := range spreadsheet.Sheets {
		switch p := sheet.Properties; {
		case p == nil:
		case p.Title == tabWithID(p.SheetId).Title:
			ids = append(ids, p.SheetId)
		default:
			w.others[p.SheetId] = true
			w.private.addName(p.Title)
		}
	}
	return ids, nil
}

// call does not wait for the limiters, which is up to the probes. So tidying up starts at once.
func (w *workspace) call(ctx context.Context, call gsheets.RawCall) (gsheets.RawReply, error) {
	w.calls.Add(1)
	return w.client.Raw(ctx, call)
}

func refusalIn(err error) *gsheets.RawRefusal {
	refusal, _ := errors.AsType[*gsheets.RawRefusal](err)
	return refusal
}

func batchOf(requests ...*request) gsheets.RawCall {
	return write(":batchUpdate", "spreadsheetId", sheets.BatchUpdateSpreadsheetRequest{Requests: requests})
}

func write(path, fields string, body any) gsheets.RawCall {
	return gsheets.RawCall{Path: path, Fields: fields, Body: []byte(encode(body)), Write: true}
}
