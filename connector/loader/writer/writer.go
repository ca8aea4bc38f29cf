// Package writer is a run that writes: it reads a source's messages, stages their records, and decides when to commit.
//
// A state is echoed only after the commit that covers it. Before its first record, a run finishes what earlier ones have left.
package writer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sheetsync/sheetsync/connector/loader"
	"github.com/sheetsync/sheetsync/connector/loader/changes"
	"github.com/sheetsync/sheetsync/connector/loader/deleted"
	"github.com/sheetsync/sheetsync/connector/loader/held"
	"github.com/sheetsync/sheetsync/connector/loader/overflow"
	"github.com/sheetsync/sheetsync/connector/loader/sequence"
	"github.com/sheetsync/sheetsync/connector/loader/states"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/wait"
	"github.com/sheetsync/sheetsync/protocol"
)

// Settings configure a run.
type Settings struct {
	// Destination says where the streams are written, and Streams how.
	Destination overflow.Settings
	Streams     stream.Options
	// Progress, if set, hears the number of records read so far.
	Progress func(records int)
}

// run is one Write.
type run struct {
	out      *protocol.Emitter
	limits   loader.Limits
	progress func(records int)

	set *overflow.Set
	// feeds has one for each stream, by its number.
	feeds []*feed
	byID  map[protocol.StreamID]*feed
	held  held.Store
	// states wait for their echo.
	states states.Queue

	// These count what waits for the next commit.
	appendCells, changeBytes, textBytes int
	// heldBytes is Limits.HeldBytes, or more for large tabs.
	heldBytes int

	scratch      []byte
	scratchRow   sheetcell.Row
	foreignLines int
	// resumes is set if a stream carries on after the rows of an earlier attempt.
	resumes bool
	// sourceFailed is set by an error trace.
	sourceFailed bool
	// These two are read by the goroutine that logs progress.
	records    atomic.Int64
	inputEnded atomic.Bool
}

// feed is a stream, with what the input has said of it so far.
type feed struct {
	*sequence.Sequence
	// sinceCommit counts only the records that wait to be appended.
	records, sinceState, sinceCommit int
	hasOwnState, hasGlobalState      bool
	status                           protocol.StreamStatus
	counts                           changes.Counts
	// checkpoints is set for a refresh whose states are acknowledged before it is published.
	checkpoints bool
	// firstHeld is when the first row was held, and heldAtLastLook the bytes when the clock was last read.
	firstHeld      time.Time
	heldAtLastLook int
	lookedAtTab    bool
	// namedUndeclared is how many dropped fields a warning has named.
	namedUndeclared int
}

// Write reads messages until the input ends, and echoes their states.
func Write(ctx context.Context, settings Settings, catalog protocol.Catalog, input io.Reader) ([]Summary, error) {
	reader := protocol.NewReader(input)
	defer reader.Close()
	return WriteMessages(ctx, settings, catalog, reader)
}

// WriteMessages is Write for messages that need no parsing.
func WriteMessages(ctx context.Context, settings Settings, catalog protocol.Catalog, input Messages) ([]Summary, error) {
	r, err := newRun(settings, catalog)
	if err != nil {
		return nil, err
	}
	err = r.do(ctx, func(ctx context.Context) error { return r.consume(ctx, input) })
	return summarize(r.out, r.feeds), err
}

func newRun(settings Settings, catalog protocol.Catalog) (*run, error) {
	out := settings.Destination.Out
	streams := make([]*stream.Stream, len(catalog.Streams))
	namesakes := map[string]int{}
	for i, configured := range catalog.Streams {
		var err error
		if streams[i], err = stream.New(i, configured, settings.Streams, out); err != nil {
			return nil, fault.Errorf(fault.Config, "stream %s: %w", configured.ID(), err)
		}
		namesakes[configured.ID().Name]++
	}
	r := &run{
		out:      out,
		limits:   settings.Destination.Limits,
		progress: settings.Progress,
		set:      overflow.New(settings.Destination, streams),
		byID:     map[protocol.StreamID]*feed{},
	}
	for _, s := range r.set.Sequences {
		f, id := &feed{Sequence: s}, s.Stream.ID()
		r.feeds = append(r.feeds, f)
		r.byID[id] = f
		// A source may leave out the namespace where the name alone is clear.
		if namesakes[id.Name] == 1 {
			r.byID[protocol.StreamID{Name: id.Name}] = f
		}
	}
	return r, nil
}

// do does the work between finishing what earlier runs left and tidying up.
func (r *run) do(parent context.Context, work func(context.Context) error) error {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	defer r.states.Close()
	defer r.held.Close()
	var progress sync.WaitGroup
	progress.Go(func() { r.logProgress(ctx) })
	err := r.prepare(ctx)
	if err == nil {
		err = work(ctx)
	}
	stop()
	progress.Wait()
	if err != nil {
		r.recordFailure(parent, err)
	}
	if errors.Is(err, table.ErrNoRoom) && r.resumes {
		err = fmt.Errorf("%w. Or start a new refresh: unlike this retry, it needs no room for the new rows beside the old", err)
	}
	r.tidyUp(parent, err == nil)
	return err
}

// prepare readies each stream for its first record.
func (r *run) prepare(ctx context.Context) error {
	if err := r.set.Open(ctx); err != nil {
		return err
	}
	if err := r.recoverEarlierRuns(ctx); err != nil {
		return err
	}
	for _, f := range r.feeds {
		// The summary leaves out the work of earlier runs.
		f.counts, f.Stream.NewColumns = changes.Counts{}, nil
		// Their deletions are stored by now, and an overwrite must not take them for its own.
		f.Stream.Deleted = deleted.Keys{}
		// Rows that an earlier attempt staged have decided the zone.
		if f.Parts.Empty() {
			if err := r.set.First().ChooseZone(ctx, f.First().Target); err != nil {
				return err
			}
		}
		r.startHolding(f)
	}
	r.sizeCommits()
	return nil
}

// recordFailure leaves in the spreadsheets what the next run should know of this one's failure.
func (r *run) recordFailure(ctx context.Context, failure error) {
	for _, l := range r.set.Loaders() {
		_ = l.Staging.Wait() // the uploads were cancelled, and the failure is known
	}
	if _, isFull := errors.AsType[*overflow.FullError](failure); isFull {
		_ = r.set.ForgetPlannedParts(ctx) // the next run does so too
	}
	if _, isMismatch := errors.AsType[*table.MismatchError](failure); !isMismatch {
		return
	}
	for _, l := range r.set.Loaders() {
		if err := l.MarkSpoiled(ctx); err != nil {
			r.out.Warnf("The staged rows could not be checked, so refresh the streams from the start: %v", err)
			return
		}
	}
}

const (
	// A signal must end the process within 15 s.
	tidyWhenStopped = 10 * time.Second
	// This is enough to wait out the quota.
	tidyAfterFailure = 90 * time.Second
)

// tidyUp gives up the leases, even if the run was stopped before or is stopped meanwhile.
func (r *run) tidyUp(parent context.Context, succeeded bool) {
	ctx, stop := wait.Outlive(parent, tidyWhenStopped)
	defer stop()
	if !succeeded {
		ctx, stop = context.WithTimeout(ctx, tidyAfterFailure)
		defer stop()
	}
	r.set.Close(ctx, succeeded)
}
