package mysqlstore

import (
	"context"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/sheetsync/sheetsync/internal/wait"
)

const (
	followingPhrase = "following the binary log"
	pollingPhrase   = "polling the change log, since "
	comparingPhrase = "comparing checksums, since "
	waitingPhrase   = "waiting for a connection to MySQL"

	// recheck is the longest time between two tries of the binary log.
	recheck = time.Minute
)

// relay passes the server's news to an audience, over one connection at a time.
type relay struct {
	audience
	stop context.CancelFunc
	done chan struct{}

	poller poller
	// obstacle is why the binary log is not followed. It is tried again at retryAt.
	obstacle string
	retryAt  time.Time
	retries  *backoff.ExponentialBackOff
	// polling is set if the last connection polled to its end, so that the next has missed nothing.
	polling bool
}

// Listen implements store.Database. It also wakes at the start, and after each gap.
func (d *Database) Listen(ctx context.Context, table string, wake func(), say func(how string)) {
	l := &listener{table: table, wake: wake, say: say}
	l.records = func() string { return d.recordsOf(table) }
	d.mu.Lock()
	if d.relay == nil {
		d.relay = d.startRelay(context.WithoutCancel(ctx))
	}
	r := d.relay
	r.add(l)
	d.mu.Unlock()

	<-ctx.Done()

	d.mu.Lock()
	defer d.mu.Unlock()
	if r.remove(l) == 0 {
		r.stop()
		<-r.done
		d.relay = nil
	}
}

func pausesUpTo(longest time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     200 * time.Millisecond,
		RandomizationFactor: 0.2,
		Multiplier:          2,
		MaxInterval:         longest,
	}
}

func (d *Database) startRelay(ctx context.Context) *relay {
	r := &relay{done: make(chan struct{}), poller: poller{feeds: &d.feeds}, retries: pausesUpTo(recheck)}
	ctx, r.stop = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		reconnects := pausesUpTo(2 * time.Second)
		for ctx.Err() == nil {
			// The stores meet the same fault, and report it.
			if r.serve(ctx, d) == nil {
				reconnects.Reset()
				continue
			}
			r.say(waitingPhrase)
			r.polling, r.retryAt = false, time.Time{}
			_ = wait.For(ctx, reconnects.NextBackOff()) // the loop sees the end of the context
		}
	}()
	return r
}

// serve follows the binary log while that lasts, or polls until it is time to try it again.
// Each turn has a new connection, since an open one does not get rights that are granted on *.*.
func (r *relay) serve(ctx context.Context, d *Database) error {
	s, err := d.connect(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	if began := time.Now(); !began.Before(r.retryAt) {
		b := &binlog{config: d.config, session: s, audience: &r.audience, feeds: &d.feeds}
		if r.obstacle, err = b.follow(ctx); err != nil {
			return err
		}
		if time.Since(began) > recheck {
			r.retries.Reset()
		}
		r.retryAt = time.Now().Add(r.retries.NextBackOff())
		if b.begun {
			r.polling = false
			return nil
		}
	}
	how, err := s.howPolled(ctx, r.obstacle)
	if err != nil {
		return err
	}
	r.sayEach(how)
	if !r.polling {
		r.polling = true
		r.wake(everyTable)
	}
	return r.poller.poll(ctx, s, &r.audience, r.retryAt)
}

// howPolled tells the tables that polling serves from those of which the log has nothing.
func (s *session) howPolled(ctx context.Context, obstacle string) (how func(table string) string, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	triggers, err := s.triggers(ctx, triggerPrefix, "")
	return func(table string) string {
		if slices.ContainsFunc(triggers, func(t trigger) bool { return t.table == s.fold(table) }) {
			return pollingPhrase + obstacle
		}
		return comparingPhrase + obstacle
	}, err
}
