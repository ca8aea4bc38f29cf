// Package wait has ways to wait: a pause that a context can cut short, the pause that a server asks for, and a bell.
package wait

import (
	"context"
	"time"
)

// For waits for d, or returns the cause of the context's end.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// UntilBeat shortens a pause so that it ends on a full second. Those who wait for the same thing then wake together, and can share a call.
func UntilBeat(pause time.Duration) time.Duration {
	return time.Until(time.Now().Add(pause).Truncate(time.Second))
}

// Outlive returns a context that ends some time after its parent, for the same cause. It is for tidying up.
func Outlive(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	unwatch := context.AfterFunc(parent, func() {
		_ = For(ctx, d) // if ctx has ended already, it keeps its cause
		cancel(context.Cause(parent))
	})
	return ctx, func() {
		unwatch()
		cancel(nil)
	}
}

// Earlier returns the earlier of two moments, where zero stands for never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Later returns the later of two moments.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
