// Package lookup has the names that a tab shows in place of a foreign key's ids, and finds the id that a typed name stands for.
//
// It only reads the store. Everything else in a cycle goes by the ids, and takes the names for labels.
package lookup

import (
	"context"
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// Set is the lookups of one open table, used from one goroutine.
type Set struct {
	selection store.Selection
	// described is the table as the store had it when the columns were made.
	described store.Schema
	// columns is nil until the table is described.
	columns []*Column
}

// NewSet returns one that knows no names yet.
func NewSet(selection store.Selection) *Set { return &Set{selection: selection} }

// Of returns the lookup of a column, or nil.
func (s *Set) Of(name string) *Column {
	for _, c := range s.columns {
		if c.name == name {
			return c
		}
	}
	return nil
}

// Describe returns a schema as the tab has it, in which each lookup is a column of text that offers its names as choices.
// It reads the names again unless the store is to rest, and reports whether any label has changed.
func (s *Set) Describe(ctx context.Context, table store.Table, schema store.Schema) (_ store.Schema, changed bool, err error) {
	if len(s.selection.Lookups) == 0 {
		return schema, false, nil
	}
	if s.columns == nil || !schema.Equal(s.described) {
		changed = true
		if err := s.Open(ctx, table, schema); err != nil {
			return schema, false, err
		}
	}
	schema.Columns = slices.Clone(schema.Columns)
	for _, c := range s.columns {
		if err := c.refresh(ctx); err != nil {
			return schema, false, err
		}
		changed = changed || c.changed
		c.changed = false
		schema.Columns[schema.Index(c.name)].Domain = valuetype.Domain{Class: valuetype.TextClass, Choices: c.choices}
	}
	return schema, changed, nil
}

// Open finds the table that each lookup refers to, or refuses one. It reads no names.
func (s *Set) Open(ctx context.Context, table store.Table, schema store.Schema) error {
	s.columns = nil
	var columns []*Column
	for _, lookup := range s.selection.Lookups {
		c, err := s.openColumn(ctx, table, schema, lookup)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(columns, func(other *Column) bool { return other.name == c.name }) {
			return lookup.Refusef("that column has another lookup; remove one of the two")
		}
		columns = append(columns, c)
	}
	s.described = schema
	s.columns = columns
	return nil
}

func (s *Set) openColumn(ctx context.Context, table store.Table, schema store.Schema, lookup store.Lookup) (*Column, error) {
	at := schema.Index(lookup.Column)
	switch {
	case schema.Columns == nil:
		return nil, lookup.Refusef("the table does not exist; correct its name, or create it with its foreign key")
	case at < 0:
		return nil, lookup.Refusef("the table has no such column; use the table's own name for it, or remove the lookup")
	case binding.LooksSecret(lookup.Name.Text):
		return nil, lookup.Refusef("%q looks like a secret, and the tab would show it for every row of the other table; "+
			"choose another column", lookup.Name.Text)
	}
	parents, err := store.ParentsIn(ctx, table, lookup)
	if err != nil {
		return nil, err
	}
	c := newColumn(schema.Columns[at], parents)
	if c.isOwn && s.selection.HidesRows() {
		return nil, lookup.Refusef("it refers to the table itself, and would show the names of rows that where or soft_delete " +
			"keeps out of the tab; remove the lookup")
	}
	return c, nil
}

// Learn reads the names that a merge's stored rows need, and that are not known yet.
func (s *Set) Learn(ctx context.Context, in merge.Input) error {
	for at, column := range in.Columns {
		c := s.Of(column.Name)
		if c == nil {
			continue
		}
		ids := map[string]bool{}
		for _, row := range in.Store.All {
			ids[row[at]] = true
		}
		if in.Scope == nil {
			clear(c.wanted)
		}
		if err := c.learn(ctx, ids); err != nil {
			return err
		}
	}
	return nil
}

// AfterWrites is Learn for when the tab's edits have been stored. Where the table refers to itself, those may have changed
// names, which it reports.
func (s *Set) AfterWrites(ctx context.Context, in merge.Input) (changed bool, err error) {
	for _, c := range s.columns {
		if !c.isOwn {
			continue
		}
		maps.DeleteFunc(c.searched, func(_ string, s search) bool { return s.found == nil })
		if err := c.load(ctx); err != nil {
			return false, err
		}
		changed = changed || c.changed
	}
	return changed, s.Learn(ctx, in)
}
