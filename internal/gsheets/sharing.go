package gsheets

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// The quota counts calls, whatever their size. So clients of one spreadsheet that make the same kind of call at about the same
// time make it together. A call goes out only after all its parts were asked for, so each client could as well have made it alone.

// settleTime lets the clients that were woken together all get to work.
const settleTime = 5 * time.Millisecond

// sharers are the clients of one spreadsheet that share their calls.
type sharers struct {
	mu sync.Mutex
	// members has the clients that are at work or in a call, and joined counts all that have ever been.
	members map[*sharer]bool
	joined  int
	// open has the gathering that takes more parts, for each kind of call.
	open map[string]any
	// changed is closed and replaced when a member starts a call or stops work.
	changed chan struct{}
}

func newSharers() *sharers {
	return &sharers{members: map[*sharer]bool{}, open: map[string]any{}, changed: make(chan struct{})}
}

// sharer is one client among them. Its fields are guarded by their lock.
type sharer struct {
	all *sharers
	// patience is how long a call waits for this client, which is zero while it is not at work.
	patience time.Duration
	// calls counts those that it is in. late is set if it has let one go without it, until its next.
	calls int
	late  bool
}

func (s *sharer) update(change func()) {
	all := s.all
	all.mu.Lock()
	defer all.mu.Unlock()
	change()
	all.members[s] = true
	if s.patience == 0 && s.calls == 0 {
		delete(all.members, s)
	}
	close(all.changed)
	all.changed = make(chan struct{})
}

// Sharing is For, for a client that shares its calls with the others that were made so for that spreadsheet.
func (c *Client) Sharing(spreadsheet string, notify func(format string, args ...any)) *Client {
	found, _ := c.sharers.LoadOrStore(spreadsheet, newSharers())
	other := c.For(spreadsheet, notify)
	other.sharer = &sharer{all: found.(*sharers)}
	other.sharer.update(func() { other.sharer.all.joined++ })
	return other
}

// Sharers returns how many clients have shared this one's calls, itself included.
func (c *Client) Sharers() int {
	if c.sharer == nil {
		return 1
	}
	all := c.sharer.all
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.joined
}

// AtWork has the calls of the spreadsheet's other clients wait for this one's next, for so long at most, until rest is called.
func (c *Client) AtWork(patience time.Duration) (rest func()) {
	s := c.sharer
	if s == nil {
		return func() {}
	}
	s.update(func() {
		s.patience = patience
		s.late = false
	})
	return func() { s.update(func() { s.patience = 0 }) }
}

// awaited returns how much longer to wait for the members that are at work and in no call, and what tells of a change.
func (all *sharers) awaited(waited time.Duration) (left time.Duration, changed <-chan struct{}) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for s := range all.members {
		if s.calls == 0 && !s.late {
			left = max(left, s.patience-waited)
			s.late = s.patience <= waited
		}
	}
	return left, all.changed
}

// awaitMembers returns once nobody is worth waiting for.
func (all *sharers) awaitMembers(ctx context.Context) {
	began := time.Now()
	for wait.For(ctx, settleTime) == nil {
		left, changed := all.awaited(time.Since(began))
		if left == 0 {
			return
		}
		select {
		case <-changed:
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
}

// sharedCall is a kind of call whose parts, of type Q, can go together. Each gets an answer of type A.
type sharedCall[Q, A any] struct {
	kind  string
	write bool
	// weight returns the share of one call that a part takes. One that takes more than a quarter goes alone, so as to hold up no other.
	weight func(Q) float64
	// send makes the call, with one answer for all the parts.
	send func(ctx context.Context, parts []Q) (A, error)
	// blame, if set, returns the part that a failure is about, and the error of the others, or nil to send those again.
	blame func(failure error, parts []Q) (index int, found bool, others error)
}

// part is what one client has asked for.
type part[Q, A any] struct {
	ctx      context.Context
	question Q
	answer   A
	err      error
	answered chan struct{}
}

type gathering[Q, A any] struct {
	parts  []*part[Q, A]
	weight float64
	// ctx ends when no client waits any more, which waiting counts.
	ctx     context.Context
	cancel  context.CancelFunc
	waiting atomic.Int32
}

// make returns the answer to a part. If the context ends first, the part may still be sent with the others.
func (k sharedCall[Q, A]) make(ctx context.Context, c *Client, question Q) (answer A, err error) {
	s := c.sharer
	if s == nil {
		return k.send(ctx, []Q{question})
	}
	alone := k.weight(question) > 0.25
	s.update(func() {
		s.calls++
		s.late = false
		alone = alone || s.all.joined == 1
	})
	defer s.update(func() { s.calls-- })
	if alone {
		return k.send(ctx, []Q{question})
	}
	p := &part[Q, A]{ctx: ctx, question: question, answered: make(chan struct{})}
	leave := k.join(c, p)
	defer leave()
	select {
	case <-p.answered:
		return p.answer, p.err
	case <-ctx.Done():
		return answer, context.Cause(ctx)
	}
}

// join adds a part to the open gathering, or opens one.
func (k sharedCall[Q, A]) join(c *Client, p *part[Q, A]) (leave func()) {
	all := c.sharer.all
	all.mu.Lock()
	defer all.mu.Unlock()
	g, _ := all.open[k.kind].(*gathering[Q, A])
	if g == nil || g.waiting.Load() == 0 || g.weight+k.weight(p.question) > 1 {
		g = &gathering[Q, A]{}
		g.ctx, g.cancel = context.WithCancel(context.Background())
		all.open[k.kind] = g
		go k.gather(p.ctx, c, g)
	}
	g.parts = append(g.parts, p)
	g.weight += k.weight(p.question)
	g.waiting.Add(1)
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if g.waiting.Add(-1) == 0 {
			g.cancel()
		}
	}
}

// gather sends a gathering once it is complete. first is the context of the client that opened it.
func (k sharedCall[Q, A]) gather(first context.Context, c *Client, g *gathering[Q, A]) {
	all := c.sharer.all
	all.awaitMembers(g.ctx)
	// More parts can join for as long as the quota holds the call back anyway.
	watched := calls.Begin(first, Name, c.allCalls)
	watched.Expect(0, quotaIsUsedUp)
	c.Pacer().budget(k.write).awaitRoom(g.ctx)
	watched.End(context.Canceled) // nothing was answered
	all.mu.Lock()
	if all.open[k.kind] == g {
		delete(all.open, k.kind)
	}
	all.mu.Unlock()
	k.deliver(g.ctx, g.parts, false)
}

// errSplit ends a shared call that Google keeps failing on, perhaps for the sake of one part. It may have been applied.
var errSplit = errors.New("the parts of the call must go apart")

// deliver answers the parts. If one of them spoils the call, the others go without it.
// resent is set if they were in an earlier call that may have been applied.
func (k sharedCall[Q, A]) deliver(ctx context.Context, parts []*part[Q, A], resent bool) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *part[Q, A]) bool { return p.ctx.Err() != nil })
	if len(parts) == 0 {
		return
	}
	var questions []Q
	var contexts []context.Context
	for _, p := range parts {
		questions = append(questions, p.question)
		contexts = append(contexts, p.ctx)
	}
	answer, err := k.send(calls.ForAll(ctx, contexts), questions)
	finish := func(parts []*part[Q, A], err error) {
		for _, p := range parts {
			p.answer = answer
			p.err = err
			close(p.answered)
		}
	}
	refusal, isRefusal := errors.AsType[*badRequestError](err)
	if isRefusal {
		resent = resent || refusal.resent
		refusal.resent = resent
	}
	keptFailing := errors.Is(err, errSplit)
	onePartMayBeToBlame := isRefusal || keptFailing || errors.Is(err, ErrTooLarge)
	if len(parts) == 1 || !onePartMayBeToBlame {
		finish(parts, err)
		return
	}
	if k.blame != nil {
		if index, found, othersErr := k.blame(err, questions); found {
			finish(parts[index:index+1], err)
			others := slices.Delete(parts, index, index+1)
			if othersErr != nil {
				finish(others, othersErr)
			} else {
				k.deliver(ctx, others, resent)
			}
			return
		}
	}
	resent = resent || keptFailing
	var halves sync.WaitGroup
	halves.Go(func() { k.deliver(ctx, parts[:len(parts)/2], resent) })
	halves.Go(func() { k.deliver(ctx, parts[len(parts)/2:], resent) })
	halves.Wait()
}
