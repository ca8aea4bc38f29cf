package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cluster"
	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/agent/schedule"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// worker runs one sync of a running agent whenever that is this instance's, and shows how it goes.
type worker struct {
	pair       *cycle.Pair
	sync       *cycle.Sync
	client     *gsheets.Client
	log        *status.Log
	board      *status.Board
	inbox      *schedule.Inbox
	assignment *cluster.Assignment
	progress   progress
	advisor    advisor
	// loggedPlan is that of the halt which the log last told of.
	loggedPlan string
	// changed tells the agent that the sync has come to this instance or left it.
	changed func()
	// search, unless it is nil, has the entry's tabs listed again.
	search wait.Bell
}

func newWorker(pair *cycle.Pair, options cycle.Options, changed func()) *worker {
	w := &worker{
		pair:       pair,
		client:     options.Client,
		log:        options.Log,
		board:      options.Board,
		inbox:      schedule.NewInbox(),
		assignment: cluster.NewAssignment(),
		changed:    changed,
	}
	options.LateHints = func() []status.Hint {
		signals, _ := w.inbox.Peek()
		return signals.Hints
	}
	options.Opened = func() {
		w.board.StepIn()
		changed() // a standby may have ended in a failure, before the lock was got
	}
	w.sync = cycle.New(pair, options)
	return w
}

// serve runs the sync in each of its terms, until the context ends. Only that cuts a cycle short.
func (w *worker) serve(ctx context.Context, group *schedule.Group) {
	run := func(term context.Context) {
		w.progress.restart()
		if w.board.State() == status.Starting {
			w.log.Info("Syncing")
		}
		var listening sync.WaitGroup
		listening.Go(func() { w.listen(term) })
		loop := schedule.Loop{Poll: w.pair.Poll, Inbox: w.inbox, Group: group, Client: w.client, CatchingUp: w.assignment.CatchingUp}
		loop.Cycle = func(request cycle.Request, since time.Time) cycle.Outcome { return w.runCycle(ctx, request, since) }
		loop.Run(term)
		rest := w.client.AtWork(cycle.Patience)
		w.sync.Close(ctx)
		rest()
		listening.Wait()
		if ctx.Err() == nil {
			w.sync.Forget()
			w.standBy(runsElsewhere)
		}
	}
	w.assignment.Serve(ctx, run, w.changed)
}

func (w *worker) listen(ctx context.Context) {
	w.pair.Database.Listen(ctx, w.pair.TableName, w.inbox.TableChanged, func(how string) {
		w.log.Info("Listening for the "+w.pair.Database.Traits().Table+"'s changes", "how", how)
		w.board.Update(func(s *status.SyncStatus) { s.Waking = how })
	})
}

// runCycle runs one, and shows how it ended. since is when its first signal came.
func (w *worker) runCycle(ctx context.Context, request cycle.Request, since time.Time) cycle.Outcome {
	w.board.Begin(since)
	outcome := w.sync.Run(w.progress.begin(ctx), request)
	defer w.progress.end(outcome.Ending, request.Whole)
	if _, hasRival := errors.AsType[cycle.RivalError](outcome.Err); hasRival {
		w.search.Ring()
	}
	switch {
	case ctx.Err() != nil:
	case outcome.Ending == cycle.Locked:
		w.sync.Forget()
		w.standBy(outcome.Err.Error())
	default:
		w.assignment.Cycled(outcome.Ending.Again())
		w.show(outcome, request.Whole)
	}
	return outcome
}

func (w *worker) show(outcome cycle.Outcome, whole bool) {
	w.board.ShowTab(outcome.Title, outcome.Seen)
	w.board.Update(func(s *status.SyncStatus) {
		if whole {
			s.Counts.FullCycles++
		} else if !outcome.Empty {
			s.Counts.SignalledCycles++
		}
	})
	switch {
	case errors.Is(outcome.Err, cycle.ErrTabGone):
		w.board.Fail(outcome.Err.Error())
		w.log.Once(slog.LevelInfo, "failure", "The tab was deleted; its table stays as it is")
	case outcome.Err != nil:
		message := w.advisor.onError(outcome.Err).Error()
		service := calls.Blamed(w.progress.calls.Blame(outcome.Err))
		w.board.Update(func(s *status.SyncStatus) { s.FailedAt = service })
		w.board.Fail(message)
		w.log.Once(slog.LevelError, "failure", "The sync failed, and will be tried again: "+message)
		// Only a cycle that has got as far as a plan knows of the halt.
		if outcome.Halt.Details != nil {
			w.board.ShowHalt(outcome.Halt)
			w.logHalt(outcome.Halt)
		}
	case outcome.Ending.Again():
		w.board.Begin(time.Now()) // what is left may have to wait for a turn, and no signal need have told of it
	default:
		w.showRest(outcome)
	}
}

func (w *worker) showRest(outcome cycle.Outcome) {
	state := status.InStep
	switch {
	case outcome.Halt.Plan != "":
		state = status.Halted
	case outcome.Held != nil:
		state = status.Holding
	case !outcome.Due.IsZero() || !outcome.WholeDue.IsZero():
		state = status.Syncing
	}
	if tookOver := w.board.Rest(state, outcome.Halt, outcome.Held); tookOver {
		w.log.Info("Took over the sync, and has caught up")
	}
	w.logHalt(outcome.Halt)
	if w.log.HasSaid("failure") {
		w.log.Info("The sync works again")
		w.log.End("failure")
	}
	if len(outcome.Held) == 0 {
		w.log.End("held")
	} else {
		w.log.Once(slog.LevelWarn, "held", fmt.Sprintf("Rows are held (%d), such as %s", len(outcome.Held), outcome.Held[0]))
	}
}

// logHalt tells of each plan once, though the numbers in its advice may change.
func (w *worker) logHalt(halt store.Halt) {
	if halt.Plan != "" && halt.Plan != w.loggedPlan {
		w.log.Warn("Halted: " + w.advisor.onHalt(halt) + ". Other changes go on.")
	}
	w.loggedPlan = halt.Plan
}

const runsElsewhere = "another instance runs this sync"

// standBy shows that the sync runs somewhere else. It may be called from any goroutine, as may the methods below.
func (w *worker) standBy(why string) {
	news := w.board.StandBy(why)
	w.inbox.Take() // signals that nothing deals with would show as a lag
	if news {
		w.log.Info("Standing by: " + why)
		w.changed()
	}
}

func (w *worker) isStandby() bool { return w.board.State() == status.Standby }

func (w *worker) status() status.SyncStatus {
	signals, lastHint := w.inbox.Peek()
	shown := w.board.Status(signals.Since)
	shown.Hinted = lastHint
	w.progress.show(&shown, w.client.Outage())
	return shown
}

// take passes a hint on if it may be about this sync. It reports whether it is sure to be, and whether the sync then runs elsewhere.
func (w *worker) take(h status.Hint) (isOwn, elsewhere bool) {
	concerned := false
	w.board.Update(func(s *status.SyncStatus) {
		concerned = s.Spreadsheet == h.Spreadsheet && (h.Tab == gsheets.NoTab || s.TabID == gsheets.NoTab || s.TabID == h.Tab)
		isOwn = concerned && s.TabID == h.Tab && h.Tab != gsheets.NoTab
		elsewhere = concerned && s.State == status.Standby
		if concerned && !elsewhere {
			s.Counts.Hints++
		}
	})
	if elsewhere {
		w.inbox.HintPassed()
	} else if concerned {
		w.inbox.Hint(h)
	}
	return isOwn, elsewhere
}
