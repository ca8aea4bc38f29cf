package statefile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Records is the part of a store.Database that needs nothing but its file. That is about one table, whatever name it is asked for by.
type Records struct{ File *File }

// Lock takes the agent's lock, or returns store.ErrBusy.
func (r Records) Lock() (unlock func() error, err error) {
	unlock, err = r.File.Lock()
	return unlock, r.busy(err)
}

func (r Records) busy(err error) error {
	if errors.Is(err, ErrLocked) {
		return fmt.Errorf("%w, with the state file %s", store.ErrBusy, r.File.path)
	}
	return err
}

// Head returns the file's, which is zero if there is none.
func (r Records) Head() (head Head, err error) {
	err = r.File.View(func(tx Tx) error { return tx.Get(HeadName, &head) })
	return head, err
}

// Load implements store.Saved.
func (r Records) Load(_ context.Context, visit func(key string, row []byte) error) (state []byte, err error) {
	err = r.File.View(func(tx Tx) error {
		state = slices.Clone(tx.Bytes(stateName))
		return tx.EachRow(Base, visit)
	})
	return state, err
}

// Bindings implements store.Database.
func (r Records) Bindings(context.Context) (bindings []store.Binding, err error) {
	err = r.File.View(func(tx Tx) error {
		var head Head
		err := tx.Get(HeadName, &head)
		bindings = []store.Binding{{Table: head.Name, Spreadsheet: head.Spreadsheet, Tab: head.Tab, Halt: store.Halt(head.Halt)}}
		return err
	})
	return bindings, err
}

// Decide implements store.Database.
func (r Records) Decide(ctx context.Context, _, plan string, verdict merge.Verdict) (found store.Halt, err error) {
	if bindings, err := r.Bindings(ctx); err != nil || bindings == nil {
		return found, err
	}
	err = r.File.Update(func(tx Tx) error {
		var head wholeHead
		err := tx.Get(HeadName, &head)
		found = store.Halt(head.Halt)
		if err != nil || !found.Awaits(plan) {
			return err
		}
		head.Halt.Verdict = verdict
		return tx.Set(HeadName, head)
	})
	return found, err
}

// Conflicts implements store.Database.
func (r Records) Conflicts(_ context.Context, _ string, page store.Page, visit func(store.LoggedConflict) error) error {
	// All are read first, since a pager must not keep the agent out of the file.
	entries, err := Entries[LoggedConflict](r.File, Conflicts, page.Through, page.Newest)
	for i := 0; err == nil && i < len(entries); i++ {
		e := entries[i].Entry
		err = visit(store.LoggedConflict{Conflict: merge.Conflict(e.Conflict), ID: entries[i].Number, At: e.At})
	}
	return err
}

// Archive implements store.Database.
func (r Records) Archive(_ context.Context, _ string, page store.Page, visit func(store.LoggedRow) error) error {
	entries, err := Entries[ArchivedRow[struct{}]](r.File, Archive, page.Through, page.Newest)
	for i := 0; err == nil && i < len(entries); i++ {
		e := entries[i].Entry
		row := store.ArchivedRow{Key: e.Key, Values: e.Values}
		err = visit(store.LoggedRow{ArchivedRow: row, ID: entries[i].Number, From: e.From, At: e.At})
	}
	return err
}

// Uninstall implements store.Database.
func (r Records) Uninstall(context.Context, string) error { return r.busy(r.File.Remove()) }
