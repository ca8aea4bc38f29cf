package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cluster"
	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// isPlaced reports whether any instance may run an entry's syncs, so that package cluster decides which.
func isPlaced(entry Settings) bool {
	_, coordinates := entry.Database.(store.Coordinator)
	return coordinates
}

// newPlacement has the instances meet in the config's first database that can decide between them. It returns nil if there is none.
func (r *Running) newPlacement() *cluster.Placement {
	var coordinator store.Coordinator
	var entries []string
	for _, entry := range r.agent.Syncs {
		if coordinator == nil {
			coordinator, _ = entry.Database.(store.Coordinator)
		}
		entries = append(entries, fmt.Sprintf("%q %q %q", entry.Spreadsheet, entry.Tab, entry.Table))
	}
	if coordinator == nil {
		return nil
	}
	slices.Sort(entries)
	return &cluster.Placement{
		Coordinator: coordinator,
		Config:      fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, entries))),
		Syncs:       r.placed,
		Changed:     r.rebalance,
		Counted:     r.counted,
		Log:         r.agent.Log,
	}
}

func (r *Running) placed() (syncs []cluster.Sync) {
	for _, w := range r.all() {
		if !isPlaced(w.pair.Settings) {
			continue
		}
		syncs = append(syncs, cluster.Sync{
			Spreadsheet: w.pair.Spreadsheet,
			Assignment:  w.assignment,
			State:       w.board.State(),
			StandBy:     func() { w.standBy(runsElsewhere) },
		})
	}
	return syncs
}

// counted takes the number of instances.
func (r *Running) counted(instances int) {
	r.instances.Store(int32(instances))
	r.accounts.share(r.agent.Syncs, instances)
}

// changed follows a sync's coming or going. It asks for the hints of the spreadsheets that this instance works on.
func (r *Running) changed() {
	r.relaying.Lock()
	defer r.relaying.Unlock()
	if r.agent.Relay != nil {
		var spreadsheets []string
		for _, w := range r.all() {
			if !w.isStandby() {
				spreadsheets = append(spreadsheets, w.pair.Spreadsheet)
			}
		}
		r.agent.Relay.Own(spreadsheets)
	}
	r.rebalance.Ring()
	r.mirror.Ring()
}

const (
	// haltsEvery is how often the halts of the syncs that run elsewhere are read.
	haltsEvery = 2 * time.Second
	// layoutLasts is how long the layout of such a sync serves for hints.
	layoutLasts = 10 * time.Second
)

// mirrorStandbys shows what the stores know of the syncs that run elsewhere, so that any instance can take a verdict or a hint.
func (r *Running) mirrorStandbys(ctx context.Context) {
	layoutsRead := map[*worker]time.Time{}
	for ctx.Err() == nil {
		standbys := slices.DeleteFunc(r.all(), func(w *worker) bool { return !w.isStandby() })
		if len(standbys) == 0 {
			clear(layoutsRead)
			select {
			case <-r.mirror:
			case <-ctx.Done():
			}
			continue
		}
		limited, cancel := context.WithTimeout(ctx, cluster.Timeout)
		bindings := map[store.Database][]store.Binding{}
		for _, w := range standbys {
			database := recordKeeper(w.pair.Database)
			if _, read := bindings[database]; !read {
				bindings[database], _ = database.Bindings(limited) // the owner reports a store that fails
			}
			for _, b := range bindings[database] {
				if b.Table == w.pair.TableName && b.Spreadsheet == w.pair.Spreadsheet {
					layoutsRead[w] = w.mirror(limited, b, layoutsRead[w])
				}
			}
		}
		cancel()
		_ = wait.For(ctx, haltsEvery) // the loop sees the end of the context
	}
}

// recordKeeper returns the whole database if that has the same records, so that one call serves all its tables.
func recordKeeper(database store.Database) store.Database {
	if selected, is := database.(store.Selected); is {
		if whole, sameRecords := selected.Whole(); sameRecords {
			return whole
		}
	}
	return database
}

// mirror shows the binding of a sync on standby, and its layout if hints want a newer one. It returns when that was last read.
func (w *worker) mirror(ctx context.Context, b store.Binding, read time.Time) time.Time {
	var layout status.Layout
	_, hinted := w.inbox.Peek()
	wanted := read.IsZero() || (hinted.After(read) && time.Since(read) > layoutLasts)
	if coordinator, coordinates := w.pair.Database.(store.Coordinator); coordinates && wanted {
		text, _ := coordinator.SavedState(ctx, w.pair.TableName) // no text decodes to no layout
		if saved, err := memory.DecodeState(text); err == nil && saved.Header != nil {
			layout = cycle.HintLayout(&saved.Saved)
			read = time.Now()
		}
	}
	w.board.Mirror(b, layout)
	return read
}
