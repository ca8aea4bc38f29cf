package main

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/alert"
)

func (r *agentRun) newAlerter() *alert.Alerter {
	alerter := &alert.Alerter{Receiver: r.alerts, Redact: r.secrets.Redact, Log: status.NewLog(r.Log)}
	if cache, err := os.UserCacheDir(); err == nil {
		alerter.Dir = filepath.Join(cache, "sheetsync", "alerts")
	}
	return alerter
}

// startAlerts watches a running agent until the context ends, if the config asks for that. It returns what waits for the end.
func (r *agentRun) startAlerts(ctx context.Context, running *agent.Running) (wait func()) {
	var watching sync.WaitGroup
	if r.alerts != nil {
		watching.Go(func() { r.newAlerter().Watch(ctx, running.Syncs) })
	}
	return watching.Wait
}

// syncOnce alerts after it has printed, and not if a signal has cut the run short.
func (r *agentRun) syncOnce(ctx context.Context) error {
	reports := r.Once(ctx)
	outcome := r.conclude(reports, "in step")
	if r.alerts != nil && ctx.Err() == nil {
		r.newAlerter().Conclude(ctx, r.SyncsAfter(reports))
	}
	return outcome
}
