// Package alert tells a chat when a sync needs a person, and when it is well again.
//
// It only looks at the syncs' status, so a receiver that is slow or dead costs them nothing. Nothing is queued: each message has all that
// differs from what the receiver last took. Its text is made of kinds, counts and names, and never of an error's or a reason's own
// words, which may quote cells.
package alert

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/wait"
)

const (
	lookEvery = time.Second
	// News waits for gatherFor, so that syncs with one cause share a message. Good news waits up to awaitOthers while other
	// syncs have yet to recover, since each tries again at its own time.
	gatherFor, awaitOthers = 3 * time.Second, time.Minute
	// After a burst of messages there is one for each messageGap.
	burst, messageGap = 5, 2 * time.Minute

	firstRetry, longestRetry = 2 * time.Second, 5 * time.Minute
	// A command that is about to exit gives the receiver parting in all, for partingTries.
	parting, partingTries = 3 * time.Second, 2
)

// Alerter watches the syncs of one agent. Call Watch or Conclude, once.
type Alerter struct {
	Receiver *Receiver
	// Dir keeps what has been told. It is empty if there is no such place.
	Dir string
	// Redact takes secrets out of a name.
	Redact func(string) string
	Log    *status.Log

	records map[string]*record
}

// bulletin has the syncs that each kind of news is about.
type bulletin map[news][]*record

// Watch tells of the syncs until the context ends, and then returns at once.
func (a *Alerter) Watch(ctx context.Context, syncs func() []status.SyncStatus) {
	limiter := rate.NewLimiter(rate.Every(messageGap), burst)
	retries := wait.NewBackoff(firstRetry, longestRetry, 2)
	var newsSince, retryAt time.Time
	for wait.For(ctx, lookEvery) == nil {
		now := time.Now()
		a.observe(syncs(), now, false)
		b := a.bulletin(now)
		if len(b) == 0 {
			newsSince = time.Time{}
			continue
		}
		newsSince = wait.Earlier(newsSince, now)
		if now.Sub(newsSince) < a.gathering(b) || now.Before(retryAt) || limiter.Tokens() < 1 {
			continue
		}
		pause, err := a.send(ctx, b)
		switch {
		case err == nil:
			limiter.Allow()
			retries.Reset()
			newsSince = time.Time{}
		case ctx.Err() == nil:
			retryAt = time.Now().Add(max(retries.Next(), min(pause, longestRetry)))
			a.warn(err, "it will be tried again")
		}
	}
}

// Conclude tells how the syncs stand at the end of a command, as far as that is news.
func (a *Alerter) Conclude(ctx context.Context, syncs []status.SyncStatus) {
	now := time.Now()
	a.observe(syncs, now, true)
	for _, r := range a.records {
		if r.isTold() {
			a.save(r) // the next run must know that its trouble was still there
		}
	}
	b := a.bulletin(now)
	if len(b) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, parting)
	defer cancel()
	pause, err := a.send(ctx, b)
	for try := 1; err != nil && try < partingTries && pause < parting && wait.For(ctx, max(pause, time.Second/2)) == nil; try++ {
		pause, err = a.send(ctx, b)
	}
	if err != nil {
		a.warn(err, "the next run tries again")
	}
}

func (a *Alerter) observe(syncs []status.SyncStatus, now time.Time, final bool) {
	if a.records == nil {
		a.records = map[string]*record{}
	}
	unseen := maps.Clone(a.records)
	for _, s := range syncs {
		name := nameOf(s)
		delete(unseen, name)
		if a.records[name] == nil {
			// Until the sync is known to run here, its file may be in use by another instance on this machine.
			if s.State == status.Starting || s.State == status.Standby {
				continue
			}
			a.records[name] = a.load(s)
		}
		r := a.records[name]
		r.absent, r.final = false, final
		r.observe(s, now)
		if r.settle(now) {
			a.save(r)
		}
	}
	for name, r := range unseen {
		r.vanish()
		if !r.isTold() {
			delete(a.records, name)
		}
	}
}

func (a *Alerter) bulletin(now time.Time) bulletin {
	var records []*record
	for _, name := range slices.Sorted(maps.Keys(a.records)) {
		records = append(records, a.records[name])
	}
	b := bulletin{}
	// Syncs that fail together do not all begin in the same second.
	outage := slices.ContainsFunc(records, func(r *record) bool { return r.due(failing, now) })
	for _, r := range records {
		for _, trouble := range troubles {
			joins := trouble == failing && outage && r.untold(failing) && !r.sync.Unclaimed
			if joins || r.due(trouble, now) {
				b[trouble] = append(b[trouble], r)
			}
		}
		if ending := r.ending(now); ending != "" {
			b[ending] = append(b[ending], r)
		}
	}
	return b
}

// gathering returns how long a bulletin waits for more news.
func (a *Alerter) gathering(b bulletin) time.Duration {
	if slices.ContainsFunc(troubles, func(trouble news) bool { return b[trouble] != nil }) {
		return gatherFor
	}
	ending := slices.Concat(b[well], b[moved], b[gone])
	hasFailed := func(r *record) bool { return r.courses[failing].Told }
	for _, r := range a.records {
		if hasFailed(r) && !slices.Contains(ending, r) && slices.ContainsFunc(ending, hasFailed) {
			return awaitOthers
		}
	}
	return gatherFor
}

func (a *Alerter) send(ctx context.Context, b bulletin) (pause time.Duration, err error) {
	if pause, err := a.Receiver.post(ctx, b.text(a.Redact)); err != nil {
		return pause, err
	}
	a.Log.End("alert")
	a.Log.Info("Sent an alert")
	for n, records := range b {
		for _, r := range records {
			r.told(n)
			a.save(r)
		}
	}
	return 0, nil
}

func (a *Alerter) warn(cause error, next string) {
	a.Log.Once(slog.LevelWarn, "alert", fmt.Sprintf("Could not send an alert to alert_url, and %s: %v", next, cause))
}
