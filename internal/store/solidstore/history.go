package solidstore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// change is an entry of the history as the state file keeps it. Its number there is its ID.
type change struct {
	At     time.Time      `json:"at"`
	Action history.Action `json:"action"`
	Key    string         `json:"key"`
	OldKey string         `json:"oldKey"`
	Editor string         `json:"editor,omitzero"`
	Old    history.Values `json:"old,omitzero"`
	New    history.Values `json:"new,omitzero"`
	Undone bool           `json:"undone,omitzero"`
	Trace  *mapping.Trace `json:"trace,omitzero"`
}

func (c change) entry(id int64) history.Entry {
	return history.Entry{
		ID:     id,
		At:     c.At,
		Action: c.Action,
		Key:    c.Key,
		OldKey: c.OldKey,
		Editor: c.Editor,
		Old:    c.Old,
		New:    c.New,
		Undone: c.Undone,
	}
}

// newChange describes a write that leads from the store's table to another.
func (s *openTable) newChange(view store.View, w merge.Write, e mapping.Edit, after *mapping.Table) change {
	c := change{
		At: time.Now().UTC(), Key: cmp.Or(e.New, e.Old), OldKey: cmp.Or(e.Old, e.New), Editor: w.Editor,
		Old: valuesOf(s.table, e.Old), New: valuesOf(after, e.New), Trace: e.Trace,
	}
	switch {
	case e.Old == "":
		c.Action = history.Insert
	case e.New == "":
		c.Action = history.Delete
	default:
		c.Action = history.Update
		for name := range c.Old {
			if !slices.Contains(w.Columns, slices.Index(view.Columns, name)) {
				delete(c.Old, name)
				delete(c.New, name)
			}
		}
	}
	return c
}

// valuesOf returns a row's whole cells, with nil for a blank one, or nil if there is no such row.
func valuesOf(table *mapping.Table, key string) history.Values {
	row := table.WholeRow(key)
	if row == nil {
		return nil
	}
	values := history.Values{}
	for i, c := range table.Columns {
		values[c.Name] = nil
		if row[i] != "" {
			values[c.Name] = &row[i]
		}
	}
	return values
}

// readHistory returns the entries of a span, newest first, and their traces by ID. A limit above 0 takes only so many.
func (d *Database) readHistory(span history.Span, limit int) (entries []history.Entry, traces map[int64]*mapping.Trace, err error) {
	traces = map[int64]*mapping.Trace{}
	err = d.File.View(func(tx statefile.Tx) error {
		undoing, err := entriesBeingUndone(tx)
		if err != nil {
			return err
		}
		for id, text := range tx.NewestFirst(statefile.History) {
			var c change
			if err := statefile.Decode(text, &c); err != nil {
				return err
			}
			entry := c.entry(id)
			if !span.Covers(entry) {
				continue
			}
			entry.Undoing = undoing[id]
			entries = append(entries, entry)
			traces[id] = c.Trace
			if len(entries) == limit {
				break
			}
		}
		return nil
	})
	return entries, traces, err
}

// History implements store.Database.
func (d *Database) History(_ context.Context, _ string, span history.Span, visit func(history.Entry) error) error {
	entries, _, err := d.readHistory(span, span.Newest)
	for i := len(entries) - 1; err == nil && i >= 0; i-- {
		err = visit(entries[i])
	}
	return err
}

func (s *openTable) ForgetHistory(_ context.Context, age time.Duration) error {
	var expired []int64
	err := s.File.View(func(tx statefile.Tx) error {
		for id, text := range tx.NewestFirst(statefile.History) {
			var c struct {
				At time.Time `json:"at"`
			}
			if err := statefile.Decode(text, &c); err != nil {
				return err
			}
			if time.Since(c.At) > age {
				expired = append(expired, id)
			}
		}
		return nil
	})
	if err != nil || expired == nil {
		return err
	}
	return s.File.Update(func(tx statefile.Tx) (err error) {
		for i := 0; err == nil && i < len(expired); i++ {
			err = tx.Delete(statefile.History, expired[i])
		}
		return err
	})
}
