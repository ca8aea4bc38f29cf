// Package status has what a running agent shows of itself, and the hints that it takes.
// It is all that the web pages and the broker know of the agent.
package status

import (
	"time"

	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/store"
)

// State is what a sync is doing.
type State string

// A sync that is Holding has rows that wait for a person, and is otherwise in step. One that is Waiting has a Wait.
const (
	Starting State = "starting"
	InStep   State = "in step"
	Syncing  State = "syncing"
	Waiting  State = "waiting"
	Holding  State = "holding rows"
	Halted   State = "halted"
	Failing  State = "failing"
	Standby  State = "standby"
)

// Status is how a running agent stands. The agent changes nothing in it afterwards.
type Status struct {
	Syncs []SyncStatus
	// Reads and Writes are this instance's calls to Google in the last minute, and Quota the most of either that all its accounts allow.
	Reads, Writes, Quota int
	// Instances is how many were last seen to run the config, with this one.
	Instances int
}

// SyncStatus is how one sync stands.
type SyncStatus struct {
	// ID names the sync to Answer, for as long as the agent runs.
	ID                      int
	Spreadsheet, Tab, Table string
	// NamedTab is the title that the config gives, if any.
	NamedTab string
	// Report is set if rows go only to the tab.
	Report bool
	// SpreadsheetTitle is empty until it is known.
	SpreadsheetTitle string
	// Kind is what its store calls a table. Database and Address tell that store from others, and QualifiedTable is as "shop.orders".
	Kind, Database, Address, QualifiedTable string
	// Zone is the one in which the tab shows times. Nil means UTC.
	Zone *time.Location
	// TabID is -1 until the tab is known.
	TabID int64
	State State
	// Standby says, in that state, who runs the sync.
	Standby string
	// Unclaimed is set from a standby until this instance has the table's lock.
	Unclaimed bool
	// Waking says how the agent learns of the table's changes.
	Waking string
	// Lag is the age of what may be unsynced: the time since both sides were last read whole, and all that was found was done.
	Lag time.Duration
	// Wait is set while Google or the store keeps the sync waiting, also beside Holding, Halted and Failing.
	Wait calls.Wait
	// Stuck is set, with Failing, if the sync makes no progress and is waiting for nothing.
	Stuck bool
	// Compared is when both sides were last read whole, and Hinted when the last hint came. Either may be zero.
	Compared, Hinted time.Time
	Rows             int
	// Held has a line for each of the first held rows, of HeldRows in all.
	Held     []string
	HeldRows int
	// Halt keeps its details after it has ended. They are shared, and never changed.
	Halt  store.Halt
	Error string
	// FailedAt is who was called, if that Error came from a call.
	FailedAt string
	// Recent has the newest few, newest last.
	Recent []Event
	Counts Counts
}

// Event is a change that a sync has made to one row.
type Event struct {
	At time.Time
	// To is "table" or "tab", and Kind "insert", "update" or "delete".
	To, Kind string
	Key      string
	// Detail has the columns of an update and their new values, cut short.
	Detail string
	// Editor is who made the edit, if a hint said so.
	Editor string
}

// Counts are totals since the agent started.
type Counts struct {
	// ToTable and ToTab count changed rows.
	ToTable, ToTab, Conflicts   int
	Hints, Failures             int
	FullCycles, SignalledCycles int
}
