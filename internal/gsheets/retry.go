package gsheets

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/wait"
)

const (
	shortestTimeout = 30 * time.Second
	// Google gives up on a call after 180 s.
	longestTimeout = 190 * time.Second
	// Half the slowest rates reported, to turn a call's size into time.
	slowCellsPerSecond = 20_000
	slowBytesPerSecond = 125_000
	// A small call has been reported to take up to a second.
	slowSmallCall = 3 * time.Second

	maxFaults         = 10 // about two minutes of back-off
	faultsBeforeSplit = 3
	// A shared batch is split sooner, since other tabs wait for it.
	overloadsBeforeParting = 2
	maxQuotaWait           = 15 * time.Minute
)

// call describes a call to the retry loop.
type call struct {
	write        bool
	cells, bytes int
	// divisible lets the call end early with ErrTooMuch.
	divisible bool
	// shared lets it end early with errSplit.
	shared bool
	// alone keeps a resend from overlapping the call. Google does not run writes
	// one at a time, so the request that guards a batch might let both copies through.
	alone bool
	// replyBytes is a guess at the size of a read's reply, or 0.
	replyBytes int
	// spilled has a read look for results, though it meets no formula.
	spilled bool
}

func (c call) workTime() time.Duration {
	return time.Duration(max(c.cells/slowCellsPerSecond, c.bytes/slowBytesPerSecond)) * time.Second
}

func (c call) timeout() time.Duration {
	if c.alone {
		return longestTimeout
	}
	return shortestTimeout + c.workTime()
}

// outlast waits for Google to be done with a call that failed without its verdict.
func (c call) outlast(ctx context.Context, sent time.Time, r failedAttempt) error {
	if !c.alone || r.unsent || r.status == http.StatusInternalServerError || r.status == http.StatusServiceUnavailable {
		return nil
	}
	return wait.For(ctx, time.Until(sent.Add(min(slowSmallCall+c.workTime(), longestTimeout))))
}

// attempts is what one call has been through.
type attempts struct {
	call    call
	delays  *wait.Backoff
	timeout time.Duration
	// overloads counts those of the faults that may come of too much in one call.
	faults, overloads int
	refusedTokens     int
	quotaWait         time.Duration
	withoutGzip       bool
}

// Name is who a call is waiting for.
const Name = "Google"

const quotaIsUsedUp = "this minute's quota is used up"

// do runs attempt until it succeeds or fails for good.
func (c *Client) do(ctx context.Context, shape call, attempt func(context.Context) error) (err error) {
	if c.settings.Credentials == (Credentials{}) {
		return fault.Errorf(fault.Config, "there are no credentials for Google; check the config's credentials")
	}
	tried := &attempts{call: shape, delays: wait.NewBackoff(500*time.Millisecond, 32*time.Second, 2), timeout: shape.timeout()}
	watched := calls.Begin(ctx, Name, c.allCalls)
	defer func() { watched.End(err) }()
	for {
		watched.Expect(0, quotaIsUsedUp)
		if err := c.Pacer().wait(ctx, shape.write); err != nil {
			return err
		}
		if !shape.write {
			c.ownReads.Add(1)
		}
		sent := time.Now()
		watched.ExpectReply(shape.workTime())
		limited, cancel := context.WithTimeout(ctx, min(tried.timeout, longestTimeout))
		err := attempt(limited)
		timedOut := limited.Err() != nil
		cancel()
		if err == nil {
			if tried.withoutGzip {
				c.settings.Notify("A gzipped request was refused, and accepted without gzip; sending the rest uncompressed")
			}
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		watched.Failed(failedAttemptOf(err).String())
		if err := c.prepareResend(ctx, tried, err, sent, timedOut); err != nil {
			return err
		}
	}
}

// prepareResend deals with a failed attempt. It returns nil once the call may be sent again.
func (c *Client) prepareResend(ctx context.Context, tried *attempts, err error, sent time.Time, timedOut bool) error {
	failure := failedAttemptOf(err)
	overQuota := failure.status == http.StatusTooManyRequests
	switch {
	case failure.retryAfter > maxQuotaWait && (overQuota || !failure.final()):
		pause := failure.retryAfter.Round(time.Second)
		return fault.Errorf(fault.Transient, "Google asks for a pause of %s; try again after that: %s", pause, failure)
	case overQuota:
		return c.pauseForQuota(tried, failure)
	case failure.status == http.StatusUnauthorized && !failure.ofToken && tried.refusedTokens < 3:
		tried.refusedTokens++
		c.tokens.forget()
		return nil
	case errors.Is(err, errReplyTooLarge) || failure.tooLarge():
		return fault.Errorf(fault.System, "%w: %s", ErrTooLarge, failure)
	case mayBeGzipsFault(err, failure) && !tried.withoutGzip:
		tried.withoutGzip = true
		c.gzip.off.Store(true)
		return nil
	case failure.final():
		if tried.withoutGzip && failure.status == http.StatusBadRequest && !refusedPart().MatchString(failure.message) {
			c.gzip.off.Store(false) // it was not the cause
		}
		return asBadRequest(c.explain(failure, tried.call.write), failure, tried.faults > 0)
	}
	if err := tried.call.outlast(ctx, sent, failure); err != nil {
		return err
	}
	if err := wait.For(ctx, failure.retryAfter); err != nil {
		return err
	}
	if err := tried.countFault(failure, timedOut); err != nil {
		return err
	}
	c.settings.Notify("A call to Google failed and will be sent again: %s", failure)
	return wait.For(ctx, tried.delays.Next())
}

func (c *Client) pauseForQuota(tried *attempts, failure failedAttempt) error {
	if tried.quotaWait > maxQuotaWait {
		return fault.Errorf(fault.Transient, "Google's quota has been used up for %d minutes, probably by other programs "+
			"with the same account or Cloud project; try again later, or give this one credentials of its own: %s",
			int(tried.quotaWait.Minutes()), failure)
	}
	pause := failure.untilWindowEnds(tried.delays.Next())
	c.settings.Notify("Google's quota is used up; waiting %s", pause.Round(time.Second))
	tried.quotaWait += pause
	c.Pacer().budget(tried.call.write).pause(pause)
	return nil
}

// countFault returns an error if the call is to be split, or given up.
func (a *attempts) countFault(failure failedAttempt, timedOut bool) error {
	a.faults++
	tooSlow := timedOut || failure.status == http.StatusGatewayTimeout
	// Too much in one call shows as a plain 500 or a timeout; other faults are outages.
	if tooSlow || failure.status == http.StatusInternalServerError {
		a.overloads++
	}
	// A smaller read costs nothing but a call, and another try at a whole batch costs minutes.
	if (timedOut && !a.call.write) || (tooSlow && a.call.alone) {
		a.overloads = faultsBeforeSplit
	}
	if timedOut {
		a.timeout *= 2
	}
	lastChance := a.faults >= maxFaults-1 && failure.status != 0
	switch {
	case a.call.shared && a.overloads >= overloadsBeforeParting:
		return errSplit
	case a.call.divisible && (a.overloads >= faultsBeforeSplit || lastChance):
		return fault.Errorf(fault.Transient, "%w: %s", ErrTooMuch, failure)
	case a.faults >= maxFaults:
		return fault.Errorf(fault.Transient,
			"Google did not answer properly in %d attempts; check the network and try again later: %s", a.faults, failure)
	}
	return nil
}

// untilWindowEnds returns how long to wait after a 429. The recorded ones have
// no Retry-After, and only the newer ones say when the window began.
func (r failedAttempt) untilWindowEnds(fallback time.Duration) time.Duration {
	if r.retryAfter > 0 {
		return max(r.retryAfter, fallback)
	}
	start, err := strconv.ParseInt(r.metadata["window_start_time"], 10, 64)
	if err != nil {
		return fallback
	}
	// The bounds cover a clock that differs from Google's.
	return min(max(time.Until(time.Unix(start, 0).Add(QuotaWindow)), fallback), QuotaWindow)
}
