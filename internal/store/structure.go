package store

import (
	"context"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// Structure is the part of a Table that is about its columns.
type Structure interface {
	// Describe returns the table as it is now. It is cheap enough for every cycle.
	Describe(ctx context.Context) (Schema, error)
	// Create makes the table. Of each column it takes Name, Domain and Assigned.
	Create(ctx context.Context, columns []Column, key []string) error
	// AddColumn adds a nullable column, or returns a fault.Refusal, as it does rather than keep the application waiting.
	AddColumn(ctx context.Context, column Column) error
	// WidenColumn gives a column that is Ours a domain that holds all its values. It refuses like AddColumn.
	WidenColumn(ctx context.Context, column Column) error
	// Watch makes the triggers that log the table's changes, or removes them, and is cheap if there is nothing
	// to do. On a table from Peek it only tells whether it would.
	Watch(ctx context.Context, key []string, triggers bool) (Watching, error)
}

// Schema is a table's structure. It has no columns if there is no such table.
type Schema struct {
	Columns []Column
	// Keys are the sets of columns that are unique and never NULL, the primary key first.
	Keys [][]string
	// Created is set if Create made the table.
	Created bool
	// IgnoresCase is set if a column may be named in any letter case.
	IgnoresCase bool
	// NoDeletes is why the store would refuse any delete, in words for the sheet.
	NoDeletes string
}

// Index returns the position of the column with this name, or -1. A store that ignores letter case may
// keep apart names that Go folds together, such as s and ſ, so the exact name comes first.
func (s Schema) Index(name string) int {
	at := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name })
	if at >= 0 || !s.IgnoresCase {
		return at
	}
	return slices.IndexFunc(s.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Has reports whether the table has a column with this name.
func (s Schema) Has(name string) bool { return s.Index(name) >= 0 }

// Equal reports whether two schemas would be synced alike.
func (s Schema) Equal(other Schema) bool {
	return s.Created == other.Created && s.NoDeletes == other.NoDeletes &&
		slices.EqualFunc(s.Keys, other.Keys, slices.Equal) &&
		slices.EqualFunc(s.Columns, other.Columns, Column.equal)
}

// Column is a column of a table.
type Column struct {
	Name   string
	Domain valuetype.Domain
	// Required is set if a new row must have a value for it.
	Required bool
	// NeverBlank is set if it takes neither NULL nor an empty value.
	NeverBlank bool
	// TrueOrFalse is set for a boolean that cannot be NULL.
	TrueOrFalse bool
	// Assigned is set if the store numbers the rows that come without a value for it.
	Assigned bool
	// Mint is set for a column of the key in which a new row, if it has no value, is given one that starts with this.
	Mint string
	// ReadOnly is set if the store computes it, or if its type cannot be written from a cell. The log tells Why, if that is set.
	ReadOnly bool
	Why      string
	// NoUpdate is set if the sync has no right to change it in a row, and NoInsert if it has none to give it to a new row.
	NoUpdate, NoInsert bool
	// Ours is set if Create or AddColumn made it, outside the key, and nobody has redefined it since.
	Ours bool
}

func (c Column) equal(other Column) bool {
	sameRole := c.Required == other.Required && c.Assigned == other.Assigned && c.ReadOnly == other.ReadOnly && c.Ours == other.Ours
	sameType := c.Domain.Class == other.Domain.Class && c.Domain.Scale == other.Domain.Scale && c.TrueOrFalse == other.TrueOrFalse
	sameRights := c.NoUpdate == other.NoUpdate && c.NoInsert == other.NoInsert
	sameValues := c.NeverBlank == other.NeverBlank && slices.Equal(c.Domain.Choices, other.Domain.Choices)
	return c.Name == other.Name && sameRole && sameRights && sameType && sameValues
}

// Names returns the name of each column.
func Names(columns []Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// Watching is how a store learns of others' writes.
type Watching struct {
	// Logged is set if Changes tells of them. Otherwise only a comparison finds them.
	Logged bool
	// Compared is set if nothing is Logged, but Changes finds them by comparing, for a View with Again. To spare the
	// server it may put that off and report nothing new, so it can be called often. Read puts nothing off.
	Compared bool
	// Altered is set if triggers were made or removed. Obstacle is why that has to wait.
	Altered  bool
	Obstacle string
	// Backlog is set if the log may have entries that the last Read did not return.
	Backlog bool
}
