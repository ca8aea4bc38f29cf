package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sheetsync/sheetsync/internal/broker"
	"github.com/sheetsync/sheetsync/internal/web"
)

// keepInStepUntilStopped returns errStopped after a signal, even if the syncs could not tidy up.
func (r *agentRun) keepInStepUntilStopped(ctx context.Context) error {
	err := stopWithin(ctx, syncStopTime, func() error { return r.keepInStep(ctx) })
	if ctx.Err() == nil {
		return err
	}
	if errors.Is(err, errUntidy) {
		r.Log.Warn("Could not tidy up", "error", err)
	}
	return errStopped
}

// keepInStep syncs until the context ends, and serves if the config says where.
func (r *agentRun) keepInStep(ctx context.Context) error {
	if r.web.Listen == "" {
		running, err := r.Start(ctx)
		if err != nil {
			return err
		}
		defer r.startAlerts(ctx, running)()
		running.Wait()
		return nil
	}
	server, err := r.listen()
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Fprintln(r.stdout, "Status page:", server.Link())
	if r.web.WebhookSecret != "" {
		fmt.Fprintln(r.stdout, "Webhook:    ", server.WebhookURL())
	}
	return r.serve(ctx, server)
}

// listen takes the port for the agent's syncs.
func (r *agentRun) listen() (*web.Server, error) {
	settings := r.web
	settings.Redact, settings.Log = r.secrets.Redact, r.Log
	if settings.SpreadsheetLink == nil {
		settings.SpreadsheetLink = spreadsheetLink
	}
	if r.broker != nil {
		settings.Broker = func() bool { return r.broker.Status().Working }
	}
	for _, entry := range r.Syncs {
		settings.Spreadsheets = append(settings.Spreadsheets, entry.Spreadsheet)
	}
	return web.Listen(settings)
}

// serve runs the agent behind a server, until the context ends or the server fails.
func (r *agentRun) serve(ctx context.Context, server *web.Server) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if r.broker != nil {
		r.Relay = r.broker
	}
	running, err := r.Start(ctx)
	if err != nil {
		return err
	}
	defer r.startAlerts(ctx, running)()
	var relaying sync.WaitGroup
	defer relaying.Wait()
	if r.broker != nil {
		relaying.Go(func() { r.broker.Run(ctx, running.Relayed, r.logBroker) })
	}
	err = server.Serve(ctx, running)
	stop()
	running.Wait()
	return err
}

func (r *agentRun) logBroker(status broker.Status) {
	if status.Working {
		r.Log.Info(status.Text)
	} else {
		r.Log.Warn(status.Text)
	}
}
