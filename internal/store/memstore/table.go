package memstore

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// openTable implements store.Table.
type openTable struct {
	database *Database
	name     string
	locked   bool
	// returned is how many entries of the log the last read has returned.
	returned int
}

// with runs work under the database's lock. The table has no columns if there is none.
func (t *openTable) with(ctx context.Context, work func(*Data, *records) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer t.database.lock()()
	return work(cmp.Or(t.database.tables[t.name], &Data{}), t.database.recordsOf(t.name))
}

// withView is with for a table that still has a view's columns.
func (t *openTable) withView(ctx context.Context, view store.View, work func(*Data, *records) error) error {
	return t.with(ctx, func(data *Data, kept *records) error {
		if slices.ContainsFunc(view.Columns, func(name string) bool { return data.Column(name) == nil }) {
			return store.ErrChanged
		}
		return work(data, kept)
	})
}

func (t *openTable) Close() error {
	defer t.database.lock()()
	if t.locked {
		delete(t.database.locked, t.name)
		t.locked = false
	}
	return nil
}

func (t *openTable) Describe(ctx context.Context) (schema store.Schema, err error) {
	err = t.with(ctx, func(data *Data, _ *records) error {
		schema.Created = data.created
		if data.Key != nil {
			schema.Keys = [][]string{slices.Clone(data.Key)}
		}
		for _, c := range data.Columns {
			c.Required = c.NotNull && c.Default == nil && !c.Assigned
			c.NeverBlank = c.NotNull && c.Domain.Class != valuetype.TextClass
			c.TrueOrFalse = c.NotNull && c.Domain.Class == valuetype.BooleanClass
			schema.Columns = append(schema.Columns, c.Column)
		}
		return nil
	})
	return schema, err
}

func (t *openTable) Create(ctx context.Context, columns []store.Column, key []string) error {
	return t.with(ctx, func(data *Data, _ *records) error {
		if data.Columns != nil {
			return store.ErrChanged
		}
		made := &Data{Key: key, created: true}
		for _, c := range columns {
			isKey := slices.Contains(key, c.Name)
			column := store.Column{Name: c.Name, Domain: c.Domain, Assigned: c.Assigned, Ours: !isKey}
			made.Columns = append(made.Columns, Column{Column: column, NotNull: isKey})
		}
		t.database.tables[t.name] = made
		return nil
	})
}

func (t *openTable) AddColumn(ctx context.Context, column store.Column) error {
	return t.with(ctx, func(data *Data, _ *records) error {
		if data.Columns == nil || data.Column(column.Name) != nil {
			return store.ErrChanged
		}
		data.Columns = append(data.Columns, Column{Column: store.Column{Name: column.Name, Domain: column.Domain, Ours: true}})
		return nil
	})
}

func (t *openTable) WidenColumn(ctx context.Context, column store.Column) error {
	return t.with(ctx, func(data *Data, _ *records) error {
		c := data.Column(column.Name)
		if c == nil || !c.Ours {
			return store.ErrChanged
		}
		c.Domain = column.Domain
		return nil
	})
}

// Watch keeps a log in place of triggers.
func (t *openTable) Watch(ctx context.Context, key []string, triggers bool) (watching store.Watching, err error) {
	if !triggers {
		key = nil
	}
	err = t.with(ctx, func(_ *Data, kept *records) error {
		watching = store.Watching{Logged: triggers, Altered: !slices.Equal(kept.logKey, key)}
		if t.locked {
			kept.logKey = slices.Clone(key)
		}
		return nil
	})
	return watching, err
}

func (t *openTable) Load(ctx context.Context, visit func(key string, row []byte) error) (state []byte, err error) {
	err = t.with(ctx, func(_ *Data, kept *records) error {
		state = bytes.Clone(kept.state)
		for key, row := range kept.base {
			if err := visit(key, row); err != nil {
				return err
			}
		}
		return nil
	})
	return state, err
}

func (t *openTable) ForgetHistory(ctx context.Context, age time.Duration) error {
	return t.with(ctx, func(_ *Data, kept *records) error {
		kept.history = slices.DeleteFunc(kept.history, func(e history.Entry) bool { return time.Since(e.At) > age })
		return nil
	})
}

func (t *openTable) Read(ctx context.Context, view store.View) (snapshot store.Snapshot, err error) {
	err = t.withView(ctx, view, func(data *Data, kept *records) error {
		if view.MaxRows > 0 && len(data.Rows) > view.MaxRows {
			return fault.Refusef("table %s has more than %d rows", t.name, view.MaxRows)
		}
		snapshot = t.changes(kept)
		for _, row := range data.Rows {
			snapshot.Rows = append(snapshot.Rows, shown(row, view.Columns))
		}
		return nil
	})
	return snapshot, err
}

func (t *openTable) Changes(ctx context.Context, view store.View) (snapshot store.Snapshot, err error) {
	err = t.withView(ctx, view, func(_ *Data, kept *records) error {
		snapshot = t.changes(kept)
		return nil
	})
	return snapshot, err
}

func (t *openTable) changes(kept *records) store.Snapshot {
	snapshot := store.Snapshot{Halt: kept.binding.Halt, Serial: kept.serial}
	for _, logged := range kept.log {
		logged.Age = time.Since(logged.at)
		snapshot.Changes = append(snapshot.Changes, logged.Change)
	}
	t.returned = len(kept.log)
	return snapshot
}

func (t *openTable) ReadKeys(ctx context.Context, view store.View, keys []string) (rows []merge.Row, err error) {
	err = t.withView(ctx, view, func(data *Data, _ *records) error {
		all := data.byKey(keyNames(view))
		for _, key := range keys {
			if row, found := all[key]; found {
				rows = append(rows, shown(row, view.Columns))
			}
		}
		return nil
	})
	return rows, err
}

func keyNames(view store.View) (names []string) {
	for _, column := range view.Key {
		names = append(names, view.Columns[column])
	}
	return names
}

// Reach finds nothing, since no row refers to another here.
func (t *openTable) Reach(_ context.Context, _ store.View, rows []merge.Row) ([]store.Reach, bool, error) {
	return make([]store.Reach, len(rows)), false, nil
}

func (t *openTable) Commit(ctx context.Context, view store.View, writes []merge.Write, record func([]merge.Outcome) store.Ledger) error {
	return t.withView(ctx, view, func(data *Data, kept *records) error {
		c := commit{data: data, kept: kept, view: view, key: keyNames(view)}
		kept.take(record(c.applyAll(writes)))
		kept.log = kept.log[t.returned:]
		t.returned = 0
		kept.writes++
		return nil
	})
}
