package web

import (
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// statusView is a status.Status as it leaves the process, without secrets. page/types.d.ts mirrors it.
type statusView struct {
	// Run differs after each start of the agent, and so may the syncs' IDs.
	Run string `json:"run"`
	// Now is the agent's time as it sends the status.
	Now       time.Time  `json:"now,omitzero"`
	Syncs     []syncView `json:"syncs"`
	Reads     int        `json:"reads"`
	Writes    int        `json:"writes"`
	Quota     int        `json:"quota"`
	Webhook   bool       `json:"webhook"`
	Instances int        `json:"instances"`
	// Broker is nil if there is none, and else says whether it works.
	Broker *bool `json:"broker,omitempty"`
}

type syncView struct {
	ID               int          `json:"id"`
	Spreadsheet      string       `json:"spreadsheet"`
	SpreadsheetTitle string       `json:"spreadsheetTitle"`
	Link             string       `json:"link"`
	Tab              string       `json:"tab"`
	NamedTab         string       `json:"namedTab"`
	Report           bool         `json:"report"`
	Table            string       `json:"table"`
	QualifiedTable   string       `json:"qualifiedTable"`
	Kind             string       `json:"kind"`
	Database         string       `json:"database"`
	Address          string       `json:"address"`
	Zone             string       `json:"zone"`
	State            status.State `json:"state"`
	Standby          string       `json:"standby,omitempty"`
	Wait             waitView     `json:"wait,omitzero"`
	Waking           string       `json:"waking"`
	Lag              float64      `json:"lagSeconds"`
	Compared         time.Time    `json:"compared,omitzero"`
	Hinted           time.Time    `json:"hinted,omitzero"`
	Rows             int          `json:"rows"`
	Held             []string     `json:"held"`
	HeldRows         int          `json:"heldRows"`
	Halt             haltView     `json:"halt,omitzero"`
	Ended            []endedView  `json:"ended"`
	Error            string       `json:"error,omitempty"`
	Recent           []eventView  `json:"recent"`
	Counts           countsView   `json:"counts"`
}

type waitView struct {
	For   string    `json:"for"`
	Why   string    `json:"why"`
	Since time.Time `json:"since"`
}

type haltView struct {
	Plan    string        `json:"plan"`
	Reason  string        `json:"reason"`
	Verdict merge.Verdict `json:"verdict,omitempty"`
	Since   time.Time     `json:"since,omitzero"`
	Rows    int           `json:"rows"`
	// Approve and Reject say what each would do.
	Approve string `json:"approve"`
	Reject  string `json:"reject"`
}

type endedView struct {
	Plan    string        `json:"plan"`
	Since   time.Time     `json:"since,omitzero"`
	At      time.Time     `json:"at"`
	Verdict merge.Verdict `json:"verdict,omitempty"`
}

type eventView struct {
	At     time.Time `json:"at"`
	To     string    `json:"to"`
	Kind   string    `json:"kind"`
	Key    string    `json:"key"`
	Detail string    `json:"detail"`
	Editor string    `json:"editor"`
}

type countsView struct {
	ToTable         int `json:"toTable"`
	ToTab           int `json:"toTab"`
	Conflicts       int `json:"conflicts"`
	Hints           int `json:"hints"`
	Failures        int `json:"failures"`
	FullCycles      int `json:"fullCycles"`
	SignalledCycles int `json:"signalledCycles"`
}

func (s *Server) viewOf(current status.Status) statusView {
	view := statusView{
		Run:       s.run,
		Syncs:     each(current.Syncs, s.syncView),
		Reads:     current.Reads,
		Writes:    current.Writes,
		Quota:     current.Quota,
		Webhook:   s.settings.WebhookSecret != "",
		Instances: current.Instances,
	}
	if s.settings.Broker != nil {
		view.Broker = new(s.settings.Broker())
	}
	return view
}

func (s *Server) syncView(sync status.SyncStatus) syncView {
	p := newPresenter(sync, s.settings)
	view := syncView{
		ID:               sync.ID,
		Spreadsheet:      sync.Spreadsheet,
		SpreadsheetTitle: p.short(sync.SpreadsheetTitle),
		Link:             s.settings.SpreadsheetLink(sync.Spreadsheet, sync.TabID),
		Tab:              p.short(sync.Tab),
		NamedTab:         p.short(sync.NamedTab),
		Report:           sync.Report,
		Table:            p.short(sync.Table),
		QualifiedTable:   p.short(sync.QualifiedTable),
		Kind:             sync.Kind,
		Database:         p.short(sync.Database),
		Address:          p.short(sync.Address),
		Zone:             p.zone.String(),
		State:            sync.State,
		Standby:          p.short(sync.Standby),
		Waking:           p.short(sync.Waking),
		Lag:              sync.Lag.Round(time.Millisecond).Seconds(),
		Compared:         p.local(sync.Compared),
		Hinted:           p.local(sync.Hinted),
		Rows:             sync.Rows,
		Held:             each(sync.Held, p.short),
		HeldRows:         sync.HeldRows,
		Halt:             p.haltView(sync.Halt, sync.QualifiedTable),
		Error:            p.message(sync.Error),
		Counts:           countsView(sync.Counts),
		Ended: each(sync.Halt.Detailed().Ended, func(e store.EndedHalt) endedView {
			return endedView{e.Plan, p.local(e.Since), p.local(e.At), e.Verdict}
		}),
		Recent: each(sync.Recent, func(e status.Event) eventView {
			return eventView{p.local(e.At), e.To, e.Kind, p.short(e.Key), p.short(e.Detail), p.short(e.Editor)}
		}),
	}
	if wait := sync.Wait; wait.For != "" {
		view.Wait = waitView{wait.For, p.short(wait.Why), p.local(wait.Since)}
	}
	return view
}

func (p presenter) haltView(halt store.Halt, table string) haltView {
	if halt.Plan == "" {
		return haltView{}
	}
	details := halt.Detailed()
	view := haltView{
		Plan:    halt.Plan,
		Reason:  p.short(halt.Reason),
		Verdict: halt.Verdict,
		Since:   p.local(details.Since),
		Approve: p.message(details.Preview.Describe(merge.Approve, table)),
		Reject:  p.message(details.Preview.Describe(merge.Reject, table)),
	}
	if details.Preview != nil {
		view.Rows = details.Preview.HaltedRows
	}
	return view
}
