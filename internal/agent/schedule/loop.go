// Package schedule decides when a sync's next cycle runs, and whether it is whole.
//
// Signals ask for a cycle, and a poll finds what they miss. A cycle that reads the tab waits for its spreadsheet's turn at the quota.
// The store has no quota, so it is asked for news in between.
package schedule

import (
	"context"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// lockRetry is the time between tries for a table's lock.
const lockRetry = time.Second

// Loop runs the cycles of one sync, for one stretch of time in which that is this instance's.
type Loop struct {
	// Poll is zero if the config leaves it to the activity.
	Poll   time.Duration
	Inbox  *Inbox
	Group  *Group
	Client *gsheets.Client
	// Cycle runs one. since is when the oldest signal came that it is to deal with, if any.
	Cycle func(request cycle.Request, since time.Time) cycle.Outcome
	// CatchingUp reports whether the sync has just been taken over, and so need not wait its turn.
	CatchingUp func() bool
}

// Run returns when the context ends. It never cuts a cycle short.
func (l *Loop) Run(ctx context.Context) {
	times := newTimetable(l.Poll)
	patience := cycle.StartingPatience
	rest := l.Client.AtWork(patience)
	defer rest()
	var since time.Time
	for request := (cycle.Request{Whole: true, Detailed: true}); ctx.Err() == nil; {
		signals := l.take(&request, times)
		since = wait.Earlier(since, signals.Since)
		began := time.Now()
		readsBefore := l.Client.Reads()
		outcome := l.Cycle(request, since)
		times.note(request, outcome, began, l.Client.Pacer().ReadTime(l.Client.Reads()-readsBefore-1))
		if !outcome.Ending.Again() && outcome.Ending != cycle.Failed {
			since = time.Time{}
		}
		if !outcome.Ending.Again() && outcome.Ending != cycle.Locked {
			patience = cycle.Patience
		}
		rest()
		request = l.await(ctx, times)
		l.Client.AtWork(patience)
	}
}

// take adds to a request the signals that it is to deal with, which may be more than those that it was made for.
func (l *Loop) take(request *cycle.Request, times *timetable) Signals {
	if request.StoreOnly {
		return l.Inbox.TakeStored()
	}
	signals := l.Inbox.Take()
	request.Hints = signals.Hints
	request.Whole = request.Whole || times.needsWhole(signals) || !times.last.Indexed
	return signals
}

// await returns the next cycle to run, once it may.
func (l *Loop) await(ctx context.Context, times *timetable) cycle.Request {
	if times.last.Ending == cycle.Locked {
		// The syncs of a spreadsheet try together, so that they share the calls of a takeover.
		_ = wait.For(ctx, wait.UntilBeat(lockRetry)) // Run sees the end of the context
		return cycle.Request{Whole: true, Detailed: true}
	}
	for ctx.Err() == nil {
		signals, lastHint := l.Inbox.Peek()
		times.lastHint = lastHint
		check := times.nextCheck(signals)
		if hasCome(check, time.Now()) {
			return cycle.Request{StoreOnly: true}
		}
		want := times.want(signals)
		want.CatchUp = l.CatchingUp()
		if turn, granted := l.Group.Await(ctx, want, l.Inbox.bell, check); granted {
			return cycle.Request{Whole: times.wantsWhole(), Detailed: want.Detailed || turn.Detailed}
		}
	}
	return cycle.Request{}
}
