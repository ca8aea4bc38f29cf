package agent

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/agent/schedule"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// New tabs are looked for every searchEvery, and after a hint at most every searchGap.
const searchEvery, searchGap = 10 * time.Second, 3 * time.Second

// lister stands for an entry that names no tab.
type lister struct {
	entry Settings
	// search has the tabs listed again.
	search wait.Bell
	log    *status.Log
	// board is shown only while the tabs cannot be listed.
	board *status.Board
}

func newLister(entry Settings, id int, log *slog.Logger) *lister {
	first := firstStatus(entry)
	first.ID = id
	first.Tab = "Every tab"
	first.State = status.Starting
	board := status.NewBoard(first)
	return &lister{entry: entry, search: wait.NewBell(), log: status.NewLog(log.With("spreadsheet", entry.Spreadsheet)), board: board}
}

// show tells how a listing went.
func (l *lister) show(err error) {
	if err == nil {
		l.board.Rest(status.InStep, store.Halt{}, nil)
		l.log.End("failure")
		return
	}
	message := "Could not list the tabs, and will try again: " + err.Error()
	l.board.Fail(message)
	l.log.Once(slog.LevelError, "failure", message)
}

// supervise keeps a worker running for each visible tab.
func (r *Running) supervise(ctx context.Context, l *lister) {
	type job struct {
		table string
		stop  func()
	}
	google := r.accounts.client(l.entry)
	group := r.accounts.newGroup(l.entry)
	jobs := map[int64]job{}
	// A tab that appears after the first listing is new, so someone may still be typing it.
	listedBefore := false
	for {
		pairs, err := r.agent.pairs(ctx, google, l.entry)
		if ctx.Err() == nil {
			l.show(err)
		}
		for id, j := range jobs {
			// A tab that has no table yet takes the name for one from its newest title.
			if err == nil && !slices.ContainsFunc(pairs, func(p *cycle.Pair) bool { return p.FoundTab == id && p.TableName == j.table }) {
				j.stop()
				delete(jobs, id)
			}
		}
		var found []*worker
		for _, pair := range pairs {
			if _, exists := jobs[pair.FoundTab]; exists {
				continue
			}
			w := r.newWorker(pair, listedBefore)
			w.search = l.search
			w.board.Update(func(s *status.SyncStatus) { s.TabID = pair.FoundTab })
			found = append(found, w)
		}
		for _, w := range found {
			jobs[w.pair.FoundTab] = job{w.pair.TableName, r.start(ctx, w)}
		}
		listedBefore = listedBefore || err == nil
		if wait.For(ctx, searchGap) != nil {
			return
		}
		due := time.Now().Add(max(l.entry.Poll, searchEvery) - searchGap)
		group.Await(ctx, schedule.Want{Poll: due, Idle: true}, l.search, time.Time{})
		if ctx.Err() != nil {
			return
		}
	}
}
