package store

import (
	"context"
	"time"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// Saved is the part of a Table that is about what the agent has saved with it. Rows.Commit does the saving.
type Saved interface {
	// Load visits the base, and returns the state last saved, or nil. It may reuse row.
	Load(ctx context.Context, visit func(key string, row []byte) error) (state []byte, err error)
	// ForgetHistory deletes the entries of the history that are older than age.
	ForgetHistory(ctx context.Context, age time.Duration) error
}

// Records is the part of a Database that people's commands use. It needs no table's lock.
type Records interface {
	// Bindings lists the tables for which a state is saved, or that we created.
	Bindings(ctx context.Context) ([]Binding, error)
	// Decide returns the table's halt as it finds it, and records a verdict if that Awaits one on this plan. So the first stands.
	Decide(ctx context.Context, table, plan string, verdict merge.Verdict) (found Halt, err error)
	// Conflicts visits the table's conflict log, oldest first.
	Conflicts(ctx context.Context, table string, page Page, visit func(LoggedConflict) error) error
	// Archive visits the rows that were taken out of either side, as Conflicts visits its log.
	Archive(ctx context.Context, table string, page Page, visit func(LoggedRow) error) error
	// History visits what the sheet has changed in the table, oldest first.
	History(ctx context.Context, table string, span history.Span, visit func(history.Entry) error) error
	// Undo takes back the entries that are not undone yet, newest first, and marks them. It writes as an application
	// does, so it needs no lock, and a running agent shows the result in the tab. key names the key's columns.
	// Without apply it changes nothing, and returns the steps that it would take.
	Undo(ctx context.Context, table string, key []string, span history.Span, apply bool) ([]history.Step, error)
}

// Page is a part of a log. The zero value is all of it.
type Page struct {
	// Through, unless it is 0, is the ID of the last entry.
	Through int64
	// Newest, if it is above 0, takes only so many.
	Newest int
}

// Covers reports whether the entry with an ID is within the page's bound.
func (p Page) Covers(id int64) bool { return p.Through == 0 || id <= p.Through }

// Binding ties a table to a tab.
type Binding struct {
	Table       string
	Spreadsheet string
	Tab         int64
	// Created is set if the table that now has this name was made by Create.
	Created bool
	Halt    Halt
	// OtherTab is set, and Table empty, for records that another tab has to itself. See Selector.
	OtherTab bool
}

// Ledger is what the agent records. Nil members leave things as they are.
type Ledger struct {
	// State may be larger than one packet.
	State []byte
	// Binding gives Spreadsheet and Tab.
	Binding *Binding
	// Halt replaces the halt, as Halt.Replacing says.
	Halt *Halt
	// ClearBase empties the base before Base is applied.
	ClearBase bool
	// Base has rows to save, by key. A nil row is removed.
	Base      map[string][]byte
	Conflicts []merge.Conflict
	// Showing has the keys of rows whose values are about to be sent to the sheet, for a store that needs more than those to restore a row.
	Showing []string
	// Archive has rows that were taken out of the sheet. The store archives its own, whole, as it deletes them.
	Archive []ArchivedRow
	// Erased has the keys of rows that the application has deleted. The history and the conflict log forget the values that it gave them.
	Erased []string
	// Serial, if it is not 0, replaces the number by which a store that was restored from a backup is known.
	Serial int64
}

// ArchivedRow is a row of the sheet, by header.
type ArchivedRow struct {
	Key    string
	Values map[string]string
}

// LoggedConflict is an entry of the conflict log.
type LoggedConflict struct {
	merge.Conflict
	// ID is higher for each later entry.
	ID int64
	At time.Time
}

// LoggedRow is an entry of the archive.
type LoggedRow struct {
	ArchivedRow
	// ID is higher for each later entry.
	ID int64
	// From is the side that the row was taken out of.
	From merge.Side
	At   time.Time
	// Nulls names the columns that were NULL, which Values lacks.
	Nulls []string
}

// AllValues returns the row's values together with its NULLs.
func (r LoggedRow) AllValues() history.Values {
	values := history.Values{}
	for column, value := range r.Values {
		values[column] = &value
	}
	for _, column := range r.Nulls {
		values[column] = nil
	}
	return values
}
