// Package table changes tabs that people are editing at the same time.
//
// Google has no compare-and-swap, so any position may be stale by the time it is
// used. Three things make that safe. Pins fail a batch if the header row or a
// column has moved. New rows push down what is in their place, and overwrite
// nothing. An edit of existing rows first copies them to a receipt, and is undone
// if they were the wrong ones.
//
// What people built around a table keeps its meaning: references stay, notes
// follow their records, and formulas that were filled down reach new rows.
package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/lease"
)

// Limits bound the spreadsheet and each batch.
type Limits struct {
	// BookCells is the most cells that the spreadsheet may have.
	BookCells int
	// Cells and LongCells bound what one batch copies.
	Cells, LongCells int
	// Requests and EditedRows bound the size of a batch's body.
	Requests, EditedRows int
}

// DefaultLimits keep a batch to half of Google's hidden ceiling on long cells,
// and far inside its time limit. A batch that fails all the same is halved.
var DefaultLimits = Limits{BookCells: 20_000_000, Cells: 2_000_000, LongCells: 100_000, Requests: 12_000, EditedRows: 20_000}

// Editor changes one spreadsheet for one run, from one goroutine.
type Editor struct {
	Client *gsheets.Client
	Lease  *lease.Lease
	Limits Limits
	// Book is the structure as last read.
	Book *gsheets.Book
	// Notify hears why the run has to wait, and Warn of what it has to do without.
	Notify, Warn func(format string, args ...any)

	used     int // cells, once the trash is gone
	halvings int
	// trash and evicted ride on the next batch.
	trash   map[int64]bool
	evicted []string
	atClose []gsheets.Request
	pins    map[int64]*pins
	// pinsProven is set once pins have guarded a batch. Until then a refusal puts them in doubt, and a second gives them up.
	pinsProven, pinsDoubted, pinsRefused bool
	warnedOfLock                         map[gsheets.Range]bool
	// withNotes has the stream of each receipt that was found right, and is kept for its notes.
	withNotes map[int64]string
	// renewed is when Renew last took a tab, unless a batch has been sent since.
	renewed time.Time
	// broughtBack has what the reply to the last batch held, by tab.
	broughtBack map[int64]gsheets.FormattedCells
	// readsReceipts is set once Google seems to have refused to bring one back.
	readsReceipts bool
	// doubtsPastes is set by StopPasting.
	doubtsPastes bool
}

// NewEditor starts from a book that was just read, and waits for rival runs. The editor must be closed even if that fails.
func NewEditor(ctx context.Context, e Editor) (*Editor, error) {
	e.trash = map[int64]bool{}
	e.pins = map[int64]*pins{}
	e.withNotes = map[int64]string{}
	e.warnedOfLock = map[gsheets.Range]bool{}
	_, err := e.awaitRivals(ctx)
	return &e, err
}

// Refresh reads the structure anew. It returns ErrAgain if it had to wait for
// another run, since all that was read before is then out of date.
func (e *Editor) Refresh(ctx context.Context) error {
	if err := e.readBook(ctx); err != nil {
		return err
	}
	waited, err := e.awaitRivals(ctx)
	if err == nil && waited {
		return ErrAgain
	}
	return err
}

const (
	// A renewed tab serves for renewalLasts, since a filter that is set after it was read is lost.
	renewalLasts = time.Second
	// The other tabs matter only for their cells. Their count serves for bookLasts, as long as ampleCells are free.
	bookLasts  = 10 * time.Minute
	ampleCells = 1_000_000
)

// Renew takes the structure of the only tab that the editor changes, which has just come with a reading of its cells.
func (e *Editor) Renew(tab *gsheets.Tab) {
	if old := e.Book.Tab(tab.ID); old != nil {
		e.used += tab.Cells() - old.Cells()
		e.Book.Replace(tab)
		e.renewed = time.Now()
	}
}

// RefreshUnlessRenewed is Refresh, unless Renew has brought all that the next batch needs to know.
func (e *Editor) RefreshUnlessRenewed(ctx context.Context) error {
	isFresh := time.Since(e.renewed) < renewalLasts && time.Since(e.Book.Received) < bookLasts
	// Another run may have deleted the tabs of dead runs since.
	if isFresh && e.Free() >= ampleCells && e.evicted == nil {
		return nil
	}
	return e.Refresh(ctx)
}

// readBook keeps the last reading if it fails.
func (e *Editor) readBook(ctx context.Context) error {
	book, err := e.Client.Book(ctx)
	if err == nil {
		e.Book = book
	}
	return err
}

// sweep counts the cells of the last reading, and has the next batch delete what dead runs have left.
func (e *Editor) sweep(dead []string) {
	e.used = e.Book.Cells()
	e.evicted = dead
	maps.DeleteFunc(e.withNotes, func(receipt int64, _ string) bool { return e.Book.Tab(receipt) == nil })
	doomed := slices.Collect(maps.Keys(e.trash))
	for _, run := range dead {
		for _, tab := range lease.Leftovers(e.Book, run) {
			doomed = append(doomed, tab.ID)
		}
	}
	clear(e.trash)
	for _, id := range doomed {
		if tab := e.Book.Tab(id); tab != nil && !e.isOfLiveRun(tab, dead) {
			e.Discard(tab)
		}
	}
}

// isOfLiveRun reports whether a tab belongs to another run that is not among the dead. It may be in the trash if that run had seemed dead.
func (e *Editor) isOfLiveRun(tab *gsheets.Tab, dead []string) bool {
	run := tab.Marker.Run
	return run != "" && run != e.Lease.ID && !slices.Contains(dead, run)
}

// Discard has the next batch delete a tab.
func (e *Editor) Discard(tab *gsheets.Tab) {
	if !e.trash[tab.ID] {
		e.trash[tab.ID] = true
		e.used -= tab.Cells()
	}
}

// Marked returns a stream's tabs of one role, without the discarded ones.
func (e *Editor) Marked(stream string, role gsheets.Role) (tabs []*gsheets.Tab) {
	for _, tab := range e.Book.OfStream(stream) {
		if tab.Marker.Role == role && !e.trash[tab.ID] {
			tabs = append(tabs, tab)
		}
	}
	return tabs
}

// Free returns how many more cells the spreadsheet can take.
func (e *Editor) Free() int {
	if !e.Lease.Held() {
		return e.Limits.BookCells - e.used - 1 // for the lease tab's one cell
	}
	return e.Limits.BookCells - e.used
}

// ErrNoRoom marks the errors of NoRoom.
var ErrNoRoom = errors.New("the spreadsheet is full")

// NoRoomError is an ErrNoRoom with the number of cells that would have to be freed.
type NoRoomError struct{ Lacking int }

func (e *NoRoomError) Error() string { return ErrNoRoom.Error() }
func (e *NoRoomError) Unwrap() error { return ErrNoRoom }

// NoRoom is the error for work that needs more than the free cells.
func (e *Editor) NoRoom(need int) error {
	return fault.Errorf(fault.Config, "%w: this needs at least %d more cells, and only %d of the limit of %d are free. "+
		"Empty cells count, and new rows need room beside the old ones until they are in place. No record was removed. "+
		"Delete unused tabs, rows or columns, sync fewer streams or fields, use another spreadsheet, "+
		"or raise max_cells if it is below Google's limit",
		&NoRoomError{need - e.Free()}, need, max(0, e.Free()), e.Limits.BookCells)
}

func (e *Editor) tidyUp() (requests []gsheets.Request) {
	for _, id := range slices.Sorted(maps.Keys(e.trash)) {
		requests = append(requests, gsheets.DeleteTab(id))
	}
	for _, run := range e.evicted {
		requests = append(requests, unpin(run, "")...)
	}
	return requests
}

// send applies requests as one batch, with whatever was waiting for one.
func (e *Editor) send(ctx context.Context, requests []gsheets.Request, load gsheets.Load) error {
	_, err := e.sendAndLook(ctx, lease.Batch{Requests: requests, Load: load})
	return err
}

// sendAndLook is send with the areas as the batch left them, unless its reply was lost.
func (e *Editor) sendAndLook(ctx context.Context, batch lease.Batch) (map[int64]gsheets.FormattedCells, error) {
	if !e.Lease.Held() {
		e.used++
	}
	pinning, placed := e.placePins()
	e.renewed = time.Time{}
	onlyPins := len(pinning) > 0 && len(batch.Requests) == 0
	batch.Requests = slices.Concat(e.tidyUp(), pinning, batch.Requests)
	seen, err := e.Lease.Batch(ctx, batch)
	e.broughtBack = nil
	if err != nil {
		e.doubtPins(err, onlyPins)
		return nil, err
	}
	placed()
	e.tidied()
	return seen, nil
}

// tidied is for when the requests of tidyUp have landed.
func (e *Editor) tidied() {
	for id := range e.trash {
		e.Book.Forget(id)
	}
	clear(e.trash)
	e.evicted = nil
}

// Join takes the lease if it is not held yet, and reads the book under it.
func (e *Editor) Join(ctx context.Context) error {
	if !e.Lease.Held() {
		if err := e.Persist(ctx, func() error { return e.send(ctx, nil, gsheets.Load{}) }); err != nil {
			return err
		}
	}
	if err := e.Refresh(ctx); !errors.Is(err, ErrAgain) {
		return err
	}
	return nil
}

// AtClose has some requests go with the end of the lease. They are dropped if that does not go smoothly.
func (e *Editor) AtClose(requests []gsheets.Request) { e.atClose = append(e.atClose, requests...) }

// Close removes what the run no longer needs, and ends its lease. Unless the run
// left nothing but trash, it looks for its tabs first.
func (e *Editor) Close(ctx context.Context, tidy bool) (err error) {
	e.Lease.Abandon()
	if !e.Lease.Tried() {
		return nil
	}
	if tidy && e.Lease.Release(ctx, slices.Concat(e.atClose, e.tidyUp(), unpin(e.Lease.ID, ""))) == nil {
		return nil
	}
	// A batch that was cut off may still land, and change the lease tab.
	for range 3 {
		var book *gsheets.Book
		if book, err = e.Client.Book(ctx); err != nil {
			break
		}
		var requests []gsheets.Request
		dead := e.Lease.Others(book).Dead
		for _, tab := range book.Tabs {
			if tab.Marker.Run == e.Lease.ID || (e.trash[tab.ID] && !e.isOfLiveRun(tab, dead)) {
				requests = append(requests, gsheets.DeleteTab(tab.ID))
			}
		}
		if len(requests) == 0 {
			return nil
		}
		if _, err = e.Client.Batch(ctx, append(requests, unpin(e.Lease.ID, "")...), gsheets.Load{}); !errors.Is(err, gsheets.ErrRejected) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("remove this run's hidden tabs, which the next run will do: %w", err)
	}
	return nil
}
