// Package reportstore is the store of a report: its rows come from a source that is only read, and its records are in a state file.
package reportstore

import (
	"context"
	"errors"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

const onlyRead = fault.Refusal("a report writes nothing to its database")

// Database is the one table of a report, whatever name it is asked for by.
type Database struct {
	statefile.Records

	source store.Source
}

// New connects to nothing, and opens no file.
func New(source store.Source, statePath string) *Database {
	return &Database{Records: statefile.Records{File: statefile.At(statePath)}, source: source}
}

// Traits implements store.Database.
func (d *Database) Traits() store.Traits {
	traits := d.source.Traits()
	traits.WinsFirstSync = true
	traits.Local = true
	return traits
}

// Open implements store.Database.
func (d *Database) Open(_ context.Context, table string) (store.Table, error) {
	unlock, err := d.Lock()
	if err != nil {
		return nil, err
	}
	return d.open(table, unlock)
}

// Peek implements store.Database.
func (d *Database) Peek(_ context.Context, table string) (store.Table, error) {
	return d.open(table, func() error { return nil })
}

func (d *Database) open(table string, unlock func() error) (store.Table, error) {
	head, err := d.Head()
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	return &openTable{Records: d.Records, source: d.source, name: table, unlock: unlock, head: head}, nil
}

// Listen implements store.Database.
func (d *Database) Listen(ctx context.Context, _ string, _ func(), say func(how string)) {
	say("asking again and again, with rests that spare the server")
	<-ctx.Done()
}

// History implements store.Database. The sheet changes nothing, so it is empty.
func (d *Database) History(context.Context, string, history.Span, func(history.Entry) error) error {
	return nil
}

// Undo implements store.Database.
func (d *Database) Undo(context.Context, string, []string, history.Span, bool) ([]history.Step, error) {
	return nil, onlyRead
}

type openTable struct {
	statefile.Records

	source store.Source
	name   string
	unlock func() error
	// head is as last saved. A report never halts, so no command adds a verdict to it.
	head statefile.Head
	// reader is nil until the table is described, so that the records can be had without the source.
	reader store.Reader
}

func (t *openTable) Close() (err error) {
	if t.reader != nil {
		err = t.reader.Close()
	}
	return errors.Join(err, t.unlock())
}

func (t *openTable) Describe(ctx context.Context) (store.Schema, error) {
	if t.reader == nil {
		reader, err := t.source.Open(ctx)
		if err != nil {
			return store.Schema{}, err
		}
		t.reader = reader
	}
	return t.reader.Describe(ctx)
}

func (t *openTable) Read(ctx context.Context, view store.View) (store.Snapshot, error) {
	return t.withRecords(t.reader.Read(ctx, view))
}

func (t *openTable) Changes(ctx context.Context, view store.View) (store.Snapshot, error) {
	return t.withRecords(t.reader.Changes(ctx, view))
}

func (t *openTable) withRecords(snapshot store.Snapshot, err error) (store.Snapshot, error) {
	snapshot.Halt = store.Halt(t.head.Halt)
	snapshot.Serial = t.head.Serial
	return snapshot, err
}

func (t *openTable) ReadKeys(ctx context.Context, view store.View, keys []string) ([]merge.Row, error) {
	return t.reader.ReadKeys(ctx, view, keys)
}

// Parents implements store.Referring.
func (t *openTable) Parents(ctx context.Context, lookup store.Lookup) (store.Parents, error) {
	return store.ParentsIn(ctx, t.reader, lookup)
}

func (t *openTable) Commit(_ context.Context, _ store.View, writes []merge.Write, record func([]merge.Outcome) store.Ledger) error {
	if len(writes) > 0 {
		return onlyRead
	}
	ledger := statefile.NewLedger[struct{}](record(nil))
	return t.File.Update(func(tx statefile.Tx) (err error) {
		t.head, err = ledger.Enter(tx, t.name)
		return err
	})
}

func (t *openTable) Watch(context.Context, []string, bool) (store.Watching, error) {
	return store.Watching{Compared: true}, nil
}

func (t *openTable) Reach(_ context.Context, _ store.View, rows []merge.Row) ([]store.Reach, bool, error) {
	return make([]store.Reach, len(rows)), false, nil
}

func (t *openTable) ForgetHistory(context.Context, time.Duration) error { return nil }

func (t *openTable) Create(context.Context, []store.Column, []string) error { return onlyRead }

func (t *openTable) AddColumn(context.Context, store.Column) error { return onlyRead }

func (t *openTable) WidenColumn(context.Context, store.Column) error { return onlyRead }
