// Package binding decides which column of a tab shows which column of a table.
//
// Bind is a pure function. It takes the saved binding, the table's schema and one reading of the tab, and returns a
// Layout, and the changes of structure that either side needs, as data. A cycle carries those out, and a dry run prints
// them. Where Bind lacks a fact that takes a call, it returns a Question, and is called again with the answer.
package binding

import (
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// Config is what a sync's settings say about columns, which they name as in the table or by their header.
type Config struct {
	Key, Columns, ReadOnly []string
	// AddColumns and NewColumns are nil if the config does not say.
	AddColumns, NewColumns *bool
	Conflicts              merge.Policy
	ColumnConflicts        map[string]merge.Policy
	Lookups                []store.Lookup
	// EveryTab is set if the config names no tab, so that an empty one is no mistake.
	EveryTab bool
	// Report makes every column read-only.
	Report bool
}

// Subject is what a tab is synced with.
type Subject struct {
	Name   string
	Traits store.Traits
}

// String names it in a message, such as "table orders".
func (s Subject) String() string { return s.Traits.Table + " " + s.Name }

// StartAfresh is in each message about a sync that can go on in no other way. Package agent adds the steps, since only it knows
// the flags that name this sync and no other.
const StartAfresh = "start afresh by the steps below"

// StartAfresh returns that phrase.
func (Subject) StartAfresh() string { return StartAfresh }

// Input is all that a binding depends on. Nothing in it is changed.
type Input struct {
	Config  Config
	Subject Subject
	Schema  store.Schema
	Saved   Saved
	Base    merge.Base
	Tab     *grid.Tab
	// Layout is the last one, unless the schema has changed since.
	Layout *Layout

	// First is set until the first merge, and StoreWins while that is to take the store's rows alone.
	First, StoreWins bool
	// BeingTyped is set if people may still be typing the tab's first rows.
	BeingTyped bool
	// Repairing is set while a write that missed may have left our values in other columns.
	Repairing bool
	// Misplaced has the keys of rows that were appended under the wrong headers, which are no evidence.
	Misplaced map[string]bool

	// Lasted reports whether something has been seen for a whole grace period.
	Lasted func(merge.Wait) bool
	// Postponed reports whether the store has lately refused the change with this Attempt.
	Postponed func(attempt string) bool

	Answers Answers
}

// Question is a fact that Bind needs, and that takes a call. It is one of the Needs types.
type Question interface{ isQuestion() }

type (
	// NeedsStoredValues asks for Answers.Stored of a view's columns.
	NeedsStoredValues struct{ View store.View }
	// NeedsFreshTab asks for the tab's merges and frozen rows as they are now, and then Answers.TabIsFresh.
	NeedsFreshTab struct{}
	// NeedsLabels asks for Answers.Labels of a range.
	NeedsLabels struct{ Range gsheets.Range }
	// NeedsTypes asks for Answers.Types of some columns of Plan.Tab, which are to get these names.
	NeedsTypes struct {
		At    []int
		Names []string
	}
	// NeedsAnyRow asks for Answers.TableHasRows.
	NeedsAnyRow struct{ Key store.View }
)

func (NeedsStoredValues) isQuestion() {}
func (NeedsFreshTab) isQuestion()     {}
func (NeedsLabels) isQuestion()       {}
func (NeedsTypes) isQuestion()        {}
func (NeedsAnyRow) isQuestion()       {}

// Answers are those to the questions so far.
type Answers struct {
	// Stored counts each value of some of the table's columns.
	Stored     map[string]map[string]int
	TabIsFresh bool
	// Labels has header rows as they are displayed.
	Labels map[gsheets.Range]gsheets.FormattedCells
	// Types has what all their cells say of some of the tab's columns.
	Types        map[int]valuetype.Domain
	TableHasRows *bool
}

// HasRows reports whether the tab is known to hold any row of a base.
func HasRows(base merge.Base) bool {
	for _, known := range base.All {
		if known.Values != nil {
			return true
		}
	}
	return false
}

// resolve returns the columns that a setting names. Today's headers have no say, since any editor can change them.
func (in *Input) resolve(setting string, given []string) (resolved []string, err error) {
	all := store.Names(in.Schema.Columns)
	for i, column := range header.Match(given, all, nil) {
		if column < 0 {
			return nil, fault.Refusef("%s names %q, but %s has only %s; correct the config",
				setting, given[i], in.Subject, strings.Join(all, ", "))
		}
		resolved = append(resolved, all[column])
	}
	return resolved, nil
}

// DomainOf returns that of a table's column, or that of text if the table has lost it.
func DomainOf(schema store.Schema, name string) valuetype.Domain {
	if at := schema.Index(name); at >= 0 {
		return schema.Columns[at].Domain
	}
	return valuetype.Domain{}
}
