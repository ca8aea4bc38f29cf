package agent

import (
	"errors"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Syncs returns how each sync stands. An entry that names no tab is also there by itself, for the listing of its tabs.
func (r *Running) Syncs() (syncs []status.SyncStatus) {
	for _, l := range r.listers {
		syncs = append(syncs, l.board.Status(time.Time{}))
	}
	for _, w := range r.all() {
		syncs = append(syncs, w.status())
	}
	return syncs
}

// SyncsAfter is Running.Syncs for the reports of Once.
func (a *Agent) SyncsAfter(reports []Report) (syncs []status.SyncStatus) {
	for _, report := range reports {
		if report.sync.Spreadsheet == "" {
			return nil // no sync was begun
		}
		syncs = append(syncs, report.standing())
	}
	for _, entry := range a.Syncs {
		isListing := func(s status.SyncStatus) bool { return s.Table == "" && s.Spreadsheet == entry.Spreadsheet }
		if entry.Tab == "" && !slices.ContainsFunc(syncs, isListing) {
			syncs = append(syncs, Report{sync: firstStatus(entry)}.standing())
		}
	}
	return syncs
}

// identity has the part of a status that names a pair.
func identity(pair *cycle.Pair, seen *status.Sighting) status.SyncStatus {
	s := firstStatus(pair.Settings)
	s.Tab = pair.Title
	s.Table = pair.TableName
	s.QualifiedTable = qualifiedName(pair)
	if seen != nil {
		s.SpreadsheetTitle = seen.SpreadsheetTitle
	}
	return s
}

func (r Report) standing() status.SyncStatus {
	s := r.sync
	if r.Tab != "" {
		s.Tab = r.Tab
	}
	s.Halt = r.Halt
	s.HeldRows = len(r.Held)
	switch {
	case errors.Is(r.Err, store.ErrBusy):
		s.State = status.Standby
	case r.Err != nil:
		s.State = status.Failing
		s.FailedAt = calls.Blamed(r.Err)
	case r.Halt.Plan != "":
		s.State = status.Halted
	case r.Held != nil:
		s.State = status.Holding
	default:
		s.State = status.InStep
	}
	return s
}
