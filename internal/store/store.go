// Package store is the contract between the agent and whatever a tab is synced with.
//
// A store has three jobs, each with its own interfaces: the rows and columns of people's tables, the records that the
// agent keeps about them, and, if several instances can reach it, deciding between those. Package storetest checks the
// promises that are made here.
package store

import (
	"context"
	"errors"
)

// ErrBusy marks a table that another agent is syncing.
var ErrBusy = errors.New("another agent is running this sync")

// ErrChanged marks a call that did nothing, because the table's columns changed
// since Describe or because it lost a race. The table is still usable, unless a Commit had called record.
var ErrChanged = errors.New("the table changed")

// Database holds tables, and the agent's records about them. It is safe for
// concurrent use. Only Open and Uninstall add or remove anything of ours.
type Database interface {
	Records

	Traits() Traits
	// Open takes the table's lock, or returns ErrBusy. The table need not exist.
	Open(ctx context.Context, table string) (Table, error)
	// Peek returns the table without its lock. It changes nothing, and only
	// Load, Describe, Watch, Read, Reach and Close may be called on it.
	Peek(ctx context.Context, table string) (Table, error)
	// Listen calls wake soon after another writer's change to the table has become visible, until the
	// context ends, and rides out lost connections. It may wake for nothing. It tells say how it listens,
	// at the start and whenever that changes. Neither function blocks.
	Listen(ctx context.Context, table string, wake func(), say func(how string))
	// Uninstall removes all that we added for the table, triggers first, and our
	// own tables once no sync needs them. It returns ErrBusy like Open.
	Uninstall(ctx context.Context, table string) error
}

// Table is one open table, used from one goroutine. After an error that is neither ErrChanged nor a
// fault.Refusal, its lock may be lost and a commit may or may not have happened: close it, and open it again.
type Table interface {
	Structure
	Rows
	Saved

	// Close gives up the lock.
	Close() error
}

// Traits are what sets a kind of store apart.
type Traits struct {
	// Table and Store are what messages call the thing that a tab is synced with, and where that is kept.
	Table, Store string
	// Name and Address tell this store from others, as "shop" and "db.example.com:3306" do. Either may be empty, and neither has a login.
	Name, Address string
	// RecordsIn names the place of the agent's records, if the config has them apart from the tables.
	RecordsIn string
	// WinsFirstSync is set if the first sync takes the store's rows alone. Otherwise it takes those of both sides.
	WinsFirstSync bool
	// Local is set if the lock and the records are in a file, which other machines may not see.
	Local bool
	// MostWrites is how many a commit is given, unless it is 0.
	MostWrites int
	// Queried is set if the config's query names each column, so that all are chosen.
	Queried bool
	// Ordered is set if the tab is to keep all its rows in the order of Read.
	Ordered bool
	// KeyAdvice, if it is set, tells a person how to make some columns a key of a table. Without columns, the key is a new one.
	KeyAdvice func(table string, columns []string) string
}
