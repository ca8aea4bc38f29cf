package store

import (
	"context"

	"github.com/sheetsync/sheetsync/internal/merge"
)

// Source is where the rows of a report come from. Nothing is ever written there. It is safe for concurrent use.
type Source interface {
	Traits() Traits
	// Open returns a reader, or a fault.Refusal if the config does not suit the source.
	Open(ctx context.Context) (Reader, error)
}

// Reader is the part of a Table that only reads, with the same promises, as of one that is Compared. Its Schema always has
// columns, and a key. Its snapshots have no Halt and no Serial.
type Reader interface {
	Describe(ctx context.Context) (Schema, error)
	Read(ctx context.Context, view View) (Snapshot, error)
	Changes(ctx context.Context, view View) (Snapshot, error)
	ReadKeys(ctx context.Context, view View, keys []string) ([]merge.Row, error)
	Close() error
}
