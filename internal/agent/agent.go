// Package agent keeps tabs and tables in step, in both directions. It has the commands, and supervises the syncs of a running agent.
//
// The work is below it: package cycle syncs one tab, schedule says when, cluster says on which instance, and status shows how it goes.
package agent

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/agent/schedule"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/store"
)

// The defaults of a config. Settings take every value as it is.
const (
	// DefaultPoll is how often a sync whose Poll is zero looks while nothing happens.
	DefaultPoll        = schedule.IdlePoll
	DefaultDraftGrace  = 2 * time.Second
	DefaultDeleteGrace = 10 * time.Second
	DefaultKeepHistory = 90 * 24 * time.Hour
)

// Settings describe one entry of the config.
type Settings = cycle.Settings

// Agent runs the syncs of one config. Those of one account share its quota, and all fail apart.
type Agent struct {
	// Google is without Spreadsheet and Notify, which each sync sets.
	Google gsheets.Settings
	Syncs  []Settings
	// ConfigPath is the absolute path of the config, for the commands that messages advise. It may be empty.
	ConfigPath string
	Log        *slog.Logger
	// Relay may be nil.
	Relay Relay
}

// Relay passes hints to the instances that run syncs of their spreadsheets. Neither method blocks.
type Relay interface {
	Publish(status.Hint)
	// Own names all the spreadsheets whose hints this instance wants, in any order and perhaps repeatedly.
	Own(spreadsheets []string)
}

// Report is how a sync stands after a command.
type Report struct {
	Tab, Table string
	// Kind is what its store calls a table.
	Kind string
	// Held has a line for each row that cannot be synced as it is.
	Held []string
	Halt store.Halt
	// Advice gives the reason for the halt, and the commands that end it.
	Advice string
	Err    error

	// sync names it as a status does.
	sync status.SyncStatus
}

func newReport(pair *cycle.Pair, outcome cycle.Outcome) Report {
	sync := identity(pair, outcome.Seen)
	return Report{
		Tab:   outcome.Title,
		Table: sync.Table,
		Kind:  sync.Kind,
		Held:  outcome.Held,
		Halt:  outcome.Halt,
		Err:   outcome.Err,
		sync:  sync,
	}
}

// options returns a log, a client and a board of a pair's own.
func (a *Agent) options(google *gsheets.Client, pair *cycle.Pair) cycle.Options {
	first := identity(pair, nil)
	first.State = status.Starting
	log := status.NewLog(a.Log.With("tab", pair.Title, first.Kind, pair.TableName))
	board := status.NewBoard(first)
	return cycle.Options{Client: google.Sharing(pair.Spreadsheet, warnings(log.Logger)), Log: log, Board: board}
}

// firstStatus has what the config says of all the syncs of an entry.
func firstStatus(entry Settings) status.SyncStatus {
	traits := entry.Database.Traits()
	return status.SyncStatus{
		Spreadsheet: entry.Spreadsheet,
		NamedTab:    entry.Tab,
		Report:      entry.Report,
		Kind:        traits.Table,
		Database:    traits.Name,
		Address:     traits.Address,
		Zone:        entry.Zone,
		TabID:       gsheets.NoTab,
	}
}

func warnings(log *slog.Logger) func(format string, args ...any) {
	return func(format string, args ...any) { log.Warn(fmt.Sprintf(format, args...)) }
}

// mostAtOnce keeps a command within the 151 connections that a server allows by default.
const mostAtOnce = 50

// each does some work on every pair that is wanted, on so many at once, and returns the reports in the order of the config.
func (a *Agent) each(
	ctx context.Context,
	atOnce int,
	wanted func(*cycle.Pair) bool,
	work func(*cycle.Pair, cycle.Options) cycle.Outcome,
) []Report {
	accounts, err := a.newAccounts(ctx)
	if err != nil {
		return []Report{{Err: err}}
	}
	var slots []*Report
	var jobs []func() error
	for _, entry := range a.Syncs {
		google := accounts.client(entry)
		pairs, err := a.pairs(ctx, google, entry)
		if err != nil {
			err = fmt.Errorf("list the tabs of spreadsheet %s: %w", entry.Spreadsheet, err)
			slots = append(slots, &Report{Err: err, sync: firstStatus(entry)})
		}
		for _, pair := range pairs {
			if !wanted(pair) {
				continue
			}
			slot := &Report{}
			slots = append(slots, slot)
			options := a.options(google, pair)
			jobs = append(jobs, func() error {
				*slot = newReport(pair, work(pair, options))
				advisor := a.newAdvisor(pair)
				slot.Advice = advisor.onHalt(slot.Halt)
				slot.Err = advisor.onError(slot.Err)
				return nil
			})
		}
	}
	// None starts before all are there, so that they share their first calls.
	var running errgroup.Group
	running.SetLimit(atOnce)
	for _, job := range jobs {
		running.Go(job)
	}
	_ = running.Wait() // failures are in the reports
	var reports []Report
	for _, slot := range slots {
		reports = append(reports, *slot)
	}
	return reports
}

func everyPair(*cycle.Pair) bool { return true }

// Once syncs until each sync is done or has failed, waiting out grace periods.
func (a *Agent) Once(ctx context.Context) []Report {
	return a.each(ctx, mostAtOnce, everyPair, func(pair *cycle.Pair, options cycle.Options) cycle.Outcome {
		var watch calls.Watch
		outcome := cycle.New(pair, options).RunUntilDone(watch.In(ctx))
		outcome.Err = watch.Blame(outcome.Err)
		return outcome
	})
}

// DryRun prints what Once would do, and changes nothing.
func (a *Agent) DryRun(ctx context.Context, out io.Writer) []Report {
	return a.each(ctx, 1, everyPair, func(pair *cycle.Pair, options cycle.Options) cycle.Outcome {
		fmt.Fprintf(out, "Tab %q and %s:\n", pair.Title, pair.Subject())
		return cycle.DryRun(ctx, *pair, options.Client, out)
	})
}
