package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/agent/schedule"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// Running is an agent that syncs until its context ends. It logs every failure, and tries again.
type Running struct {
	agent    *Agent
	accounts *accounts
	groups   map[groupKey]*schedule.Group
	// listers look for the tabs of the entries that name none.
	listers []*lister
	// rebalance and mirror both ring if a sync has come to this instance or left it.
	rebalance, mirror wait.Bell
	// instances is how many were last seen.
	instances atomic.Int32
	// syncing ends before done, which also covers what serves the syncs.
	syncing, done sync.WaitGroup
	// relaying keeps the relay from hearing of two changes in the wrong order.
	relaying sync.Mutex

	mu      sync.Mutex
	workers map[int]*worker
	lastID  int
}

type groupKey struct {
	spreadsheet string
	client      *gsheets.Client
}

// Run is Start, then Wait.
func (a *Agent) Run(ctx context.Context) error {
	running, err := a.Start(ctx)
	if err == nil {
		running.Wait()
	}
	return err
}

// Start starts the syncs.
func (a *Agent) Start(ctx context.Context) (*Running, error) {
	accounts, err := a.newAccounts(ctx)
	if err != nil {
		return nil, err
	}
	r := &Running{
		agent:     a,
		accounts:  accounts,
		groups:    map[groupKey]*schedule.Group{},
		workers:   map[int]*worker{},
		rebalance: wait.NewBell(),
		mirror:    wait.NewBell(),
	}
	r.counted(1)
	for i, entry := range a.Syncs {
		if key := (groupKey{entry.Spreadsheet, accounts.client(entry)}); r.groups[key] == nil {
			r.groups[key] = accounts.newGroup(entry)
		}
		if entry.Tab == "" {
			r.listers = append(r.listers, newLister(entry, -1-i, a.Log))
		}
	}
	// None starts before all are there, so that they share their first calls.
	var named []*worker
	for _, entry := range a.Syncs {
		if entry.Tab != "" {
			named = append(named, r.newWorker(namedPair(entry), false))
		}
	}
	for _, w := range named {
		r.start(ctx, w)
	}
	for _, l := range r.listers {
		r.syncing.Go(func() { r.supervise(ctx, l) })
	}
	r.done.Go(func() { r.mirrorStandbys(ctx) })
	// Others must not take this instance for gone while it tidies up.
	placing, leave := context.WithCancel(context.WithoutCancel(ctx))
	if placement := r.newPlacement(); placement != nil {
		r.done.Go(func() { placement.Run(placing) })
	}
	r.done.Go(func() {
		r.syncing.Wait()
		leave()
	})
	return r, nil
}

// Wait returns once the context has ended and all is tidied.
func (r *Running) Wait() { r.done.Wait() }

func (r *Running) newWorker(pair *cycle.Pair, beingTyped bool) *worker {
	options := r.agent.options(r.accounts.client(pair.Settings), pair)
	options.Running = true
	options.ReadsAgain = true
	options.BeingTyped = beingTyped
	w := newWorker(pair, options, r.changed)
	w.advisor = r.agent.newAdvisor(pair)
	return w
}

// start runs a worker, and returns what stops it and waits for that.
func (r *Running) start(ctx context.Context, w *worker) (stop func()) {
	r.mu.Lock()
	r.lastID++
	id := r.lastID
	w.board.Update(func(s *status.SyncStatus) { s.ID = id })
	r.workers[id] = w
	r.mu.Unlock()
	switch {
	case w.pair.RunsOn != "":
		w.standBy(fmt.Sprintf("the instance %q runs this sync", w.pair.RunsOn))
	case !isPlaced(w.pair.Settings):
		w.assignment.Begin()
	}
	r.changed()
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	r.syncing.Go(func() {
		defer close(stopped)
		w.serve(ctx, r.groups[groupKey{w.pair.Spreadsheet, r.accounts.client(w.pair.Settings)}])
		r.mu.Lock()
		delete(r.workers, id)
		r.mu.Unlock()
		r.changed()
	})
	return func() {
		cancel()
		<-stopped
	}
}

// all returns the workers in the order in which they started.
func (r *Running) all() (workers []*worker) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(r.workers)) {
		workers = append(workers, r.workers[id])
	}
	return workers
}

// Hint wakes the syncs that a hint may be about, wherever they run, and never blocks. known is false if no sync has that spreadsheet.
func (r *Running) Hint(h status.Hint) (layout status.Layout, known bool) {
	layout, elsewhere := r.deliver(h)
	if elsewhere && r.agent.Relay != nil {
		r.agent.Relay.Publish(h)
	}
	return layout, slices.ContainsFunc(r.agent.Syncs, func(entry Settings) bool { return entry.Spreadsheet == h.Spreadsheet })
}

// Relayed takes a hint that another instance has passed on, and never blocks.
func (r *Running) Relayed(h status.Hint) { r.deliver(h) }

// deliver wakes the syncs that run here, and reports whether the hint may be about one that does not.
func (r *Running) deliver(h status.Hint) (layout status.Layout, elsewhere bool) {
	tabIsKnown := false
	for _, w := range r.all() {
		isOwn, standby := w.take(h)
		elsewhere = elsewhere || standby
		if isOwn {
			layout = w.board.Layout()
			tabIsKnown = true
		}
	}
	for _, l := range r.listers {
		if l.entry.Spreadsheet == h.Spreadsheet && !tabIsKnown {
			// Another instance may have found the tab already.
			elsewhere = elsewhere || r.instances.Load() > 1
			l.search.Ring()
		}
	}
	return layout, elsewhere
}

// Status returns how the syncs stand.
func (r *Running) Status() status.Status {
	all := status.Status{Instances: int(r.instances.Load())}
	for _, pacer := range r.accounts.pacers {
		reads, writes := pacer.Usage()
		all.Reads += reads
		all.Writes += writes
		all.Quota += r.agent.Google.RequestsPerMinute
	}
	// A listing of tabs is shown only while it fails.
	all.Syncs = slices.DeleteFunc(r.Syncs(), func(s status.SyncStatus) bool { return s.ID < 0 && s.State != status.Failing })
	return all
}
