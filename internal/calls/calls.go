// Package calls shows what a piece of work is waiting for, while it waits.
//
// Work carries a Watch in its context. Whatever calls another machine notes each call there, from its first attempt to its last.
package calls

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sheetsync/sheetsync/internal/wait"
)

// Patience is how long a call may fail, or be late, before that is worth telling.
const Patience = 5 * time.Second

const forever = 100 * 365 * 24 * time.Hour

// Wait is a call that is not going well. The zero value is none.
type Wait struct {
	// For is who was called, as in "waiting for Google".
	For string
	Why string
	// Since is when the trouble began.
	Since time.Time
}

// Watch has the calls that are under way. It is safe for concurrent use, and the zero value is ready.
type Watch struct {
	mu sync.Mutex
	// underWay has each call's trouble, which counts only from its due time on.
	underWay map[*Call]trouble
	// active is when a call last ended, and answered when one last succeeded.
	active, answered time.Time
	// failures has the last of each who was called.
	failures map[string]error
}

type trouble struct {
	Wait
	due time.Time
}

type watchKey struct{}

// In returns a context whose calls the watch sees.
func (w *Watch) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, watchKey{}, []*Watch{w})
}

// ForAll returns a context whose calls are seen by the watches of all the others, on whose behalf they are made.
func ForAll(ctx context.Context, others []context.Context) context.Context {
	var watches []*Watch
	for _, other := range others {
		watches = append(watches, watchesOf(other)...)
	}
	return context.WithValue(ctx, watchKey{}, watches)
}

func watchesOf(ctx context.Context) []*Watch {
	watches, _ := ctx.Value(watchKey{}).([]*Watch)
	return watches
}

// Longest returns the longest wait.
func (w *Watch) Longest() Wait {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.longest(time.Time{})
}

// Outage is Longest for the waits during which no call at all has succeeded.
func (w *Watch) Outage() Wait {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.longest(w.answered)
}

func (w *Watch) longest(notBefore time.Time) (found Wait) {
	now := time.Now()
	for _, t := range w.underWay {
		counts := !now.Before(t.due) && !t.Since.Before(notBefore)
		if counts && (found.Since.IsZero() || t.Since.Before(found.Since)) {
			found = t.Wait
		}
	}
	return found
}

// LastActive returns the last moment at which a call was under way.
func (w *Watch) LastActive() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.underWay) > 0 {
		return time.Now()
	}
	return w.active
}

// Call is one call with all its attempts, used from one goroutine.
type Call struct {
	watches []*Watch
	trouble trouble
	failed  bool
}

// Begin notes a call in the context's watch, if it has one, and in any others.
func Begin(ctx context.Context, whom string, others ...*Watch) *Call {
	c := &Call{watches: slices.Concat(others, watchesOf(ctx)), trouble: trouble{Wait: Wait{For: whom}}}
	c.ExpectReply(0)
	return c
}

// Compute notes work that calls nobody and has limits of its own. It counts as activity, and never as a wait.
func Compute(ctx context.Context) (done func()) {
	c := Begin(ctx, "")
	c.Expect(forever, "")
	return func() { c.End(nil) }
}

// ExpectReply notes that an attempt has gone out, which may well take so long.
func (c *Call) ExpectReply(usual time.Duration) { c.Expect(usual, "it has not answered") }

// Expect notes a step that may well take so long, and what to say if it takes longer. An earlier failure says more, and stands.
func (c *Call) Expect(usual time.Duration, whyLate string) {
	if c.failed {
		return
	}
	c.trouble.Since = time.Now()
	c.trouble.Why = whyLate
	c.trouble.due = c.trouble.Since.Add(usual + Patience)
	c.show()
}

// Failed notes that an attempt has failed, and that another is to follow.
func (c *Call) Failed(why string) {
	c.failed = true
	c.trouble.Why = why
	c.trouble.due = wait.Earlier(c.trouble.due, c.trouble.Since.Add(Patience))
	c.show()
}

func (c *Call) show() {
	for _, w := range c.watches {
		w.mu.Lock()
		if w.underWay == nil {
			w.underWay = map[*Call]trouble{}
		}
		w.underWay[c] = c.trouble
		w.mu.Unlock()
	}
}

// End takes the call's result.
func (c *Call) End(err error) {
	for _, w := range c.watches {
		w.mu.Lock()
		delete(w.underWay, c)
		w.active = time.Now()
		switch {
		case err == nil:
			w.answered = w.active
		case w.failures == nil:
			w.failures = map[string]error{c.trouble.For: err}
		default:
			w.failures[c.trouble.For] = err
		}
		w.mu.Unlock()
	}
}
