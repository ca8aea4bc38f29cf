package binding

import (
	"fmt"
	"log/slog"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
)

// Plan is what Bind has decided.
type Plan struct {
	// Question is set if Bind must be called again, with the answer.
	Question Question
	// Tab is the input's, with its header found.
	Tab *grid.Tab
	// Layout is nil if there is nothing to merge yet.
	Layout *Layout
	// Rebinding is nil unless the layout is a new one.
	Rebinding *Rebinding
	// Changes are to be made before any merge.
	Changes []Change
	// BeingTyped is set if the tab was found without rows, so that those which appear may be only its first few.
	BeingTyped bool
	// Notes come with an error too.
	Notes []Note
}

// Rebinding is what has to be saved for a new layout.
type Rebinding struct {
	Saved Saved
	// From has, for each column, its position in the base so far, or -1. It is nil if columns were at most added at the end.
	From []int
	// KeyChanged is set if the base's keys no longer name its rows.
	KeyChanged bool
}

// Note says how things stand. It is said once, until another on its topic replaces it.
type Note struct {
	Topic   string
	Level   slog.Level
	Message string
	// Phrase is what a dry run says of it, if anything.
	Phrase string
}

// Change is a change to the structure of the tab or the table.
type Change interface {
	// Phrase says what would be done, such as `add the column qty to the table`.
	Phrase() string
}

// NewHeaders are columns for the tab.
type NewHeaders struct {
	Fields []normalize.Column
	// Status is the header of the last field, if that is the status column.
	Status string
}

// SetUpTab gives an empty tab its header, or makes the tab.
type SetUpTab struct {
	NewHeaders

	Title string
	// Columns are those of the table that it will show.
	Columns []Column
	// Key reads the rows that the tab will then get.
	Key store.View
}

// Phrase implements Change.
func (c SetUpTab) Phrase() string {
	return fmt.Sprintf("set up tab %q with the columns %q", c.Title, normalize.Schema{Columns: c.Fields}.Headers())
}

// NewTable is the outline of a table that is to be made.
type NewTable struct {
	Name       string
	Names, Key []string
	// Records are the rows of the tab that it will get.
	Records []int
}

// Phrase implements Change.
func (t NewTable) Phrase() string {
	return fmt.Sprintf("create table %s with the columns %q and the key %q, and insert %d rows", t.Name, t.Names, t.Key, len(t.Records))
}

// NumberRows gives a tab a key column, so that a table can be made for it. The first field is the key.
type NumberRows struct {
	NewTable
	NewHeaders
}

// CreateTable makes the table for a tab.
type CreateTable struct {
	NewTable

	Columns []store.Column
	// Saved is the binding from then on.
	Saved Saved
}

// AddKeyHeader gives the tab a column for the table's key.
type AddKeyHeader struct {
	NewHeaders

	Key string
}

// Phrase implements Change.
func (c AddKeyHeader) Phrase() string {
	return fmt.Sprintf("add the column %q to the tab, and then match its rows", c.Key)
}

// AddColumn gives the table a column for a header.
type AddColumn struct {
	Column store.Column
	Header string
	At     int
}

// Phrase implements Change.
func (c AddColumn) Phrase() string {
	return fmt.Sprintf("add the column %s to the table", c.Column.Name)
}

// Attempt names the change from one cycle to the next.
func (c AddColumn) Attempt() string {
	return fmt.Sprintf("add a column for the header %q to the table", c.Header)
}

// WidenColumn gives a column of ours a type that holds what people have typed in it.
type WidenColumn struct {
	Column Column
	To     valuetype.Domain
	// Words are the texts that it refuses, if it is to become text for them.
	Words []string
}

// Phrase implements Change.
func (c WidenColumn) Phrase() string {
	return fmt.Sprintf("%s, so that it holds what is typed under %q", c.Attempt(), c.Column.Header)
}

// Attempt names the change from one cycle to the next.
func (c WidenColumn) Attempt() string {
	return fmt.Sprintf("widen the column %s of the table", c.Column.Name)
}

// RenameHeader marks a column as no longer synced, or takes that mark off.
type RenameHeader struct {
	At            int
	From, To, Why string
}

// Phrase implements Change.
func (c RenameHeader) Phrase() string { return c.Attempt() + ", " + c.Why }

// Attempt names the change from one cycle to the next.
func (c RenameHeader) Attempt() string {
	return fmt.Sprintf("rename the header %q to %q", c.From, c.To)
}
