package mysqlstore

import (
	"context"
	"sync"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// shortestRest is the least time between two runs of one reader.
const shortestRest = time.Second

// run is how one run of a report's query ended.
type run struct {
	rows *result
	err  error
	// restUntil is the soonest that the server is to get the next.
	restUntil time.Time
}

// pace keeps the rest after a slow run, failed or not, across a report's readers, since each failure of the sync opens a new one.
type pace struct {
	mu   sync.Mutex
	slow run
	// took is set by a run, to the time for which the server worked on it.
	took time.Duration
}

// next returns a new run, or the last one while the server rests from that.
func (p *pace) next(ctx context.Context, query func(context.Context) (*result, error)) run {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Now().Before(p.slow.restUntil) {
		return p.slow
	}
	p.slow, p.took = run{}, 0
	rows, err := query(ctx)
	rest := restFactor * p.took
	next := run{rows: rows, err: err, restUntil: time.Now().Add(max(rest, shortestRest))}
	if rest > shortestRest && ctx.Err() == nil {
		p.slow = next
	}
	return next
}

// rerunner is a store.Reader that has to run a query again to learn of any change. Between runs it answers from the last.
// Unless a view is read Again, one run serves throughout, so that a single sync ends even if no two runs are alike.
type rerunner struct {
	pace *pace
	run  func(context.Context) (*result, error)
	last run
	// described is the result that Describe last told of, and read that of the last Read.
	described store.Schema
	read      *result
	// used is set if rows were asked for since the last Describe.
	used bool
}

func (r *rerunner) refresh(ctx context.Context, again bool) error {
	hasRows := r.last.err == nil && r.last.rows != nil
	if (hasRows && !again) || time.Now().Before(r.last.restUntil) {
		return r.last.err
	}
	next := r.pace.next(ctx, r.run)
	if hasRows && next.err == nil && next.rows.equal(r.last.rows) {
		next.rows = r.last.rows
	}
	r.last = next
	return next.err
}

// Describe runs the query again only if its columns were of no use, as when the config names one that a view has yet to get.
func (r *rerunner) Describe(ctx context.Context) (store.Schema, error) {
	if err := r.refresh(ctx, !r.used); err != nil {
		return store.Schema{}, err
	}
	r.used = false
	r.described = r.last.rows.schema()
	return r.described, nil
}

func (r *rerunner) Read(ctx context.Context, view store.View) (snapshot store.Snapshot, err error) {
	r.used = true
	if err := r.refresh(ctx, view.Again); err != nil {
		return snapshot, err
	}
	if !r.last.rows.schema().Equal(r.described) {
		return snapshot, store.ErrChanged
	}
	r.read = r.last.rows
	snapshot.Rows, err = r.read.pick(r.read.rows, view)
	return snapshot, err
}

// Changes names no rows, since their order may have changed too.
func (r *rerunner) Changes(ctx context.Context, view store.View) (store.Snapshot, error) {
	r.used = true
	err := r.refresh(ctx, view.Again)
	return store.Snapshot{Missed: r.last.rows != r.read}, err
}

// ReadKeys gives the rows as the last Read found them.
func (r *rerunner) ReadKeys(_ context.Context, view store.View, keys []string) ([]merge.Row, error) {
	if r.read == nil {
		return nil, store.ErrChanged
	}
	var rows []merge.Row
	for _, key := range keys {
		if place := r.read.places.At(key); place > 0 {
			rows = append(rows, r.read.rows[place-1])
		}
	}
	return r.read.pick(rows, view)
}

func (r *rerunner) Close() error { return nil }
