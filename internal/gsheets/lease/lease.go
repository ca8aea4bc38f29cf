// Package lease makes each batch of a run happen at most once, and only while
// the run is still entitled to write.
//
// Google has no request ids and no locks. So a run owns one hidden tab, its
// lease tab, and every batch deletes it and adds the next. A batch that is sent
// twice fails the second time, the list of tabs shows whether it landed, and
// whoever deletes the lease tab shuts the run out for good. That tab also says
// what the run writes to, and until when it should be taken as alive.
//
// A lease from New lasts for a Term, and renews itself. A standing lease, from
// NewStanding, is for a run that holds a lock elsewhere, such as in its database.
// It has no term, and ends when the next holder of that lock deletes its tab.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/wait"
)

const (
	// Term is how long a silent run is taken as alive.
	Term       = 2 * time.Minute
	renewAfter = 40 * time.Second
	// never is the end of a standing lease, in Unix seconds.
	never = 1 << 33
)

// Lease is one run's right to write. It is safe for concurrent use.
type Lease struct {
	// ID names the run.
	ID string
	// Entitled, if set, is asked before each batch whether the lock of a standing lease is still held.
	// A run that has lost it would otherwise take its successor for dead.
	Entitled func(context.Context) error
	// Meanwhile, if set, is called now and then while a batch is overdue. The batch returns only after it has.
	Meanwhile Meanwhile
	// Target, if set, names what the run works on, so that a run which took another lock for the same work notices it. See Occupant.
	Target string
	// Succeeds, if set, has the only runs on its stream that a standing lease takes for dead. Any other is an Occupant.
	Succeeds map[string]bool

	client *gsheets.Client
	// standing is set if a lock elsewhere decides who may write.
	standing bool
	claims   Claims
	started  int64
	// alive ends with the lease, and stops its renewal.
	alive context.Context
	stop  context.CancelFunc
	sent  atomic.Int64 // batches, landed or not
	held  atomic.Bool
	// queued is set while the lease tab only keeps a place among rivals.
	queued atomic.Bool
	// first is set for good once no rival can come before this run.
	first atomic.Bool

	// judging guards the fields below.
	judging sync.Mutex
	ticket  int
	clock   clock

	// turn is a lock whose wait can be cancelled. It guards the fields below.
	turn     chan struct{}
	leaseTab int64 // its id, which is zero before the first batch
	renewed  time.Time
}

// New returns a lease, which takes effect with its first batch.
func New(client *gsheets.Client, claims Claims) *Lease {
	l := &Lease{
		ID:      strings.ToLower(rand.Text()[:10]),
		client:  client,
		claims:  claims,
		started: time.Now().UnixMilli(),
		ticket:  1,
		clock:   clock{received: time.Now(), date: time.Now()},
		turn:    make(chan struct{}, 1),
	}
	l.alive, l.stop = context.WithCancel(context.Background())
	return l
}

// NewStanding returns a lease for a run that holds some other lock on a stream.
// It needs no renewal, and takes every earlier run on that stream for dead.
func NewStanding(client *gsheets.Client, stream string) *Lease {
	var claims Claims
	claims.Add(stream, true)
	l := New(client, claims)
	l.standing = true
	return l
}

func (l *Lease) locked(ctx context.Context, work func() error) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Batch is some requests, with the areas that their reply is to bring.
type Batch struct {
	Requests []gsheets.Request
	Load     gsheets.Load
	LookAt   []gsheets.Area
	// Replaces, unless it is 0, is a tab that the requests add while they delete another, which each later batch would delete too.
	// That does the job of a new lease tab, so a standing lease keeps the one that it has.
	Replaces int64
}

// Batch applies the requests exactly once and returns nil, or returns an error.
// After ErrRejected, ErrTooMuch or a FullError they have not been applied, and
// cannot be once another batch has. It returns the areas to look at as the
// batch left them, unless its reply was lost.
func (l *Lease) Batch(ctx context.Context, batch Batch) (seen map[int64]gsheets.FormattedCells, err error) {
	err = l.locked(ctx, func() (err error) {
		seen, err = l.send(ctx, batch)
		return err
	})
	return seen, err
}

// guard returns a batch's requests with those that make it fail on a second use, and without the lease tab.
// The tab proof is there once it has landed, and next is the lease tab from then on.
func (l *Lease) guard(batch Batch) (requests []gsheets.Request, proof, next int64) {
	var check []gsheets.Request
	if l.standing && l.leaseTab != 0 && batch.Replaces != 0 {
		check = append(check, gsheets.Clear(gsheets.Range{Tab: l.leaseTab, Bottom: 1, Right: 1}))
		return slices.Concat(check, batch.Requests), batch.Replaces, l.leaseTab
	}
	if l.leaseTab != 0 {
		check = append(check, gsheets.DeleteTab(l.leaseTab))
	}
	marker := gsheets.Marker{Role: gsheets.RoleRun, Tab: gsheets.NewID(), Run: l.ID, ID: gsheets.NewID()}.WithDetail(l.holder())
	title := gsheets.OwnTitle("run", l.ID, strconv.FormatInt(l.sent.Add(1), 10))
	// The new lease tab comes last, so that the requests can first free cells in a full spreadsheet.
	return slices.Concat(check, batch.Requests, gsheets.AddOwnTab(marker, title, 1, 1)), marker.Tab, marker.Tab
}

func (l *Lease) send(ctx context.Context, batch Batch) (map[int64]gsheets.FormattedCells, error) {
	if l.Entitled != nil {
		if err := l.Entitled(ctx); err != nil {
			return nil, err
		}
	}
	now := time.Now()
	requests, proof, next := l.guard(batch)
	var seen map[int64]gsheets.FormattedCells
	failure := l.sendWatched(ctx, proof, batch.Load, func(ctx context.Context) (err error) {
		seen, err = l.client.Batch(ctx, requests, batch.Load, batch.LookAt...)
		return err
	})
	if gsheets.IsObstacle(failure) {
		return nil, failure
	}
	if failure != nil {
		// The failure may be that of a resend, whose first copy landed.
		book, err := l.client.Book(ctx)
		switch {
		case err != nil:
			return nil, err
		case book.Tab(proof) != nil: // it has landed
		case l.leaseTab == 0 || book.Tab(l.leaseTab) != nil:
			return nil, failure
		default:
			return nil, fault.Errorf(fault.Transient, "this run lost its hold on the spreadsheet: another run took it for dead, "+
				"or someone deleted a hidden %q tab; run the sync again", gsheets.OwnTitle("run"))
		}
	}
	if !l.held.Swap(true) && !l.standing {
		go l.keepAlive(l.alive)
	}
	l.leaseTab = next
	l.renewed = now
	return seen, nil
}

func (l *Lease) keepAlive(ctx context.Context) {
	for wait.For(ctx, renewAfter/4) == nil {
		// If renewing fails for good, so does the run's next batch, which reports it.
		_ = l.locked(ctx, func() error {
			if ctx.Err() != nil || time.Since(l.renewed) < renewAfter {
				return ctx.Err()
			}
			_, err := l.send(ctx, Batch{})
			return err
		})
	}
}

// Held reports whether a batch has landed.
func (l *Lease) Held() bool { return l.held.Load() }

// Tried reports whether a batch was sent, and so may have left tabs.
func (l *Lease) Tried() bool { return l.sent.Load() > 0 }

// Release ends the lease, with requests that only tidy up.
func (l *Lease) Release(ctx context.Context, requests []gsheets.Request) error {
	return l.locked(ctx, func() error {
		l.stop()
		if l.leaseTab == 0 {
			return errors.New("the lease is not held")
		}
		_, err := l.client.Batch(ctx, append(requests, gsheets.DeleteTab(l.leaseTab)), gsheets.Load{})
		return err
	})
}

// Abandon stops renewing the lease, without a call.
func (l *Lease) Abandon() { l.stop() }
