// Package cycle keeps one tab and its table in step, one cycle at a time.
//
// A cycle reads both sides, has package merge plan, commits people's edits to the store together with the base, and then
// sends the store's news to the tab. A partial cycle does so only for the rows that were signalled or are waiting.
// It returns one Outcome. When to run the next is for package schedule to decide.
package cycle

import (
	"context"
	"errors"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/pull"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/read"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/timeline"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// Options are what a sync needs beside its pair.
type Options struct {
	Client *gsheets.Client
	Log    *status.Log
	Board  *status.Board

	// Running is set for an agent that keeps running, whose other instances may then take the sync over.
	Running bool
	// ReadsAgain is set if many cycles will follow, so that the store should fetch only what has changed.
	ReadsAgain bool
	// BeingTyped is set if people may still be typing the tab's first rows.
	BeingTyped bool
	// LateHints, if set, returns the hints that have come since the cycle began.
	LateHints func() []status.Hint
	// Opened, if set, hears that the table's lock has been taken.
	Opened func()
	// Customize, if set, may replace the parts and limits of each new writer.
	Customize func(*push.Writer)
}

// Sync is one tab and its table, used from one goroutine.
type Sync struct {
	pair    *Pair
	options Options
	unsaved *unsaved
	repeats repeats

	// session is nil while the table is not open.
	session *session
	// ownRun is the lease of the last session that had one, and rowOrder the order of the rows as that left them.
	ownRun   string
	rowOrder []string
	// failing is set from a failure until the sync is at rest again.
	failing bool
}

// unsaved is what a sync has seen and tried. It outlasts a session, and is never saved.
type unsaved struct {
	// title and size are the tab's as last seen, and held the lines of the last cycle that read it.
	title      string
	size       read.Size
	held       []string
	beingTyped bool
	timeline   *timeline.Timeline
	refusals   pull.Refusals
	attempts   attempts
	lastSort   lastSort
	// hints are those that no merge has seen yet.
	hints []status.Hint
	// succeeds is what earlierRuns returns. It is nil until a report is opened.
	succeeds map[string]bool
}

func newUnsaved(pair *Pair, options Options) *unsaved {
	return &unsaved{title: pair.Title, beingTyped: options.BeingTyped, timeline: timeline.New(), refusals: pull.Refusals{}}
}

// New returns a sync that has not opened its table yet.
func New(pair *Pair, options Options) *Sync {
	return &Sync{pair: pair, options: options, unsaved: newUnsaved(pair, options)}
}

// MaxHints is how many may wait for one sync.
const MaxHints = 2000

// Run runs one cycle.
func (s *Sync) Run(ctx context.Context, request Request) Outcome {
	l := s.unsaved
	if !request.StoreOnly {
		l.timeline.BeginCycle()
	}
	l.hints = append(l.hints, request.Hints[:min(len(request.Hints), MaxHints-len(l.hints))]...)
	var outcome Outcome
	err := s.open(ctx)
	if err == nil {
		outcome, err = s.runCycle(ctx, request)
	}
	switch {
	case errors.Is(err, store.ErrBusy):
		outcome.Ending = Locked
		l.succeeds = nil // whoever has the lock has the same records, and is dead once this sync gets it
	case err != nil:
		outcome.Ending = Failed
		s.failing = true
	case !outcome.Ending.Again():
		s.failing = false
	}
	outcome.Err = err
	return s.complete(outcome)
}

// runCycle turns the failures that another cycle may get past into endings, and closes a session that any other has spoilt.
func (s *Sync) runCycle(ctx context.Context, request Request) (Outcome, error) {
	before := s.session.memory.Progress
	outcome, err := s.session.run(ctx, request, s.options.Running && !s.failing)
	outcome.Progressed = s.session.memory.Progress > before
	if m := s.session.memory; outcome.Progressed || err != nil {
		s.unsaved.size.Grow(m.Base.Len() * len(m.State.Columns))
	}
	if err == nil {
		err = s.repeats.count(outcome.Ending, outcome.Progressed)
	} else {
		outcome.Ending, err = s.retry(ctx, err)
	}
	if err == nil {
		return outcome, nil
	}
	s.repeats = repeats{}
	if !fault.IsRefusal(err) {
		s.session.writer.MarkUnsure()
		// Another instance may have had the lock meanwhile, and seen a row come back.
		if s.session.writer.Fence.Confirm(ctx) != nil {
			s.unsaved.timeline = timeline.New()
		}
		s.close(ctx, ctx.Err() != nil)
	}
	return outcome, err
}

// retry returns the ending for a failure that a fresh reading may get past, and else the error to end with.
func (s *Sync) retry(ctx context.Context, failure error) (Ending, error) {
	writer := s.session.writer
	_, isStale := errors.AsType[*memory.StaleError](failure)
	setback, err := allowRetry(&s.repeats.setbacks, failure, &writer.Editor.Limits)
	switch {
	case setback == table.NoSetback:
		return Failed, err
	case setback != table.Moved:
		s.options.Log.Debug("Reading the tab again", "cause", failure)
		writer.MarkUnsure()
		return Rejected, nil
	case isStale:
		s.close(ctx, false)
	}
	return Overtaken, nil
}

// complete adds how the sync stands to an outcome.
func (s *Sync) complete(outcome Outcome) Outcome {
	outcome.Title = s.unsaved.title
	outcome.Size = s.unsaved.size
	if !outcome.Empty {
		s.unsaved.held = outcome.Held
	}
	outcome.Due, outcome.WholeDue = s.unsaved.timeline.Due()
	if outcome.Ending == Done && !outcome.Due.IsZero() {
		outcome.Ending = Waiting
	}
	if s.session == nil {
		return outcome
	}
	outcome.Seen = s.session.sighting()
	outcome.Indexed = s.session.indexed()
	outcome.HasOpenRows = outcome.Indexed && s.session.index.hasOpen()
	outcome.TabIsMissing = s.session.tabIsMissing
	outcome.Watching = s.session.watching
	return outcome
}

const (
	// Patience is the longest that the calls of a spreadsheet's other syncs wait for this one's, so as to go together.
	Patience = 250 * time.Millisecond
	// StartingPatience takes its place while a sync is opened and set up, which is slow work for a store.
	StartingPatience = 2 * time.Second
)

// RunUntilDone runs whole cycles until nothing is left to do or to wait for, and closes the sync.
func (s *Sync) RunUntilDone(ctx context.Context) Outcome {
	rest := s.options.Client.AtWork(StartingPatience)
	defer rest()
	defer s.Close(ctx)
	for {
		outcome := s.Run(ctx, Request{Whole: true, Detailed: true})
		switch {
		case outcome.Ending == Waiting:
			rest()
			outcome.Err = wait.For(ctx, time.Until(outcome.Due))
			s.options.Client.AtWork(StartingPatience)
			if outcome.Err != nil {
				outcome.Ending = Failed
				return outcome
			}
		case !outcome.Ending.Again():
			outcome.Held = append(outcome.Held, s.unsaved.attempts.refusedLines()...)
			return outcome
		}
	}
}

// open starts a session, unless there is one.
func (s *Sync) open(ctx context.Context) error {
	if s.session != nil {
		return nil
	}
	open := s.pair.Database.Open
	if coordinator, shared := s.pair.Database.(store.Coordinator); shared && s.options.Running {
		open = coordinator.OpenLeased
	}
	planner, err := openPlanner(ctx, s.pair, s.options, s.unsaved, open)
	if err != nil {
		return err
	}
	if s.rowOrder != nil {
		planner.memory.RowOrder = s.rowOrder
	}
	lock, _ := planner.table.(store.Leased)
	s.session = newSession(planner, s.options, push.LockFence{Lock: lock, OwnRun: s.ownRun})
	return nil
}

// Close tidies the spreadsheet and gives up the table's lock. A later Run opens it again.
func (s *Sync) Close(ctx context.Context) { s.close(ctx, true) }

// Drop gives up the lock as the end of the process would, with no call to Google. The next session tidies up.
func (s *Sync) Drop() { s.close(context.Background(), false) }

// tidyTimeout leaves time to give up the lock before a stopped process exits.
const tidyTimeout = 10 * time.Second

func (s *Sync) close(ctx context.Context, tidy bool) {
	if s.session == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	var err error
	if tidy {
		err = s.session.tidy(ctx)
	}
	if err = errors.Join(err, s.session.table.Close()); err != nil && tidy {
		s.options.Log.Warn("Could not tidy up", "error", err)
	}
	lease := s.session.editor.Lease
	if lease.Held() {
		s.ownRun = lease.ID
	}
	if lease.Tried() && s.unsaved.succeeds != nil {
		s.unsaved.succeeds[lease.ID] = true
	}
	s.rowOrder = s.session.memory.RowOrder
	s.session = nil
}

// Forget drops what another instance's work will make untrue. The sync must be closed.
func (s *Sync) Forget() {
	s.unsaved.timeline = timeline.New()
	s.unsaved.hints = nil
	clear(s.unsaved.refusals)
	s.rowOrder = nil
	s.ownRun = ""
	s.failing = false
	s.options.Log.EndAll()
}
