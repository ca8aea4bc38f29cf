package cycle

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// learnOutside asks the store which of the base's rows that it no longer shows are still there.
func (p *planner) learnOutside(ctx context.Context, in *merge.Input) (err error) {
	var keys []string
	for key, known := range in.InScope {
		if known.Values != nil && in.Store.At(key) == nil {
			keys = append(keys, key)
		}
	}
	// A report cannot tell a row that was deleted from one that may come back.
	outside := keys
	if !p.pair.Report {
		outside, err = store.Outside(ctx, p.table, p.layout.View(), keys)
	}
	in.Outside = make(map[string]bool, len(outside))
	for _, key := range outside {
		in.Outside[key] = true
	}
	return err
}

// splitChanges sets apart the logged changes to rows that a slice's tab does not have. Most are outside the slice, and no reason to
// read the tab, so they are only doubtful.
func (s *session) splitChanges(snapshot store.Snapshot) (changes []store.Change, doubtful []string) {
	if !s.pair.Selection.HidesRows() {
		return slices.Clone(snapshot.Changes), snapshot.Doubtful
	}
	doubtful = slices.Clone(snapshot.Doubtful)
	for _, change := range snapshot.Changes {
		if s.memory.Base.Values(change.Key) == nil {
			doubtful = append(doubtful, change.Key)
		} else {
			changes = append(changes, change)
		}
	}
	return changes, doubtful
}

// forgetChanges has the store forget the changes of a snapshot that has led to nothing.
func (s *session) forgetChanges(ctx context.Context, snapshot store.Snapshot) error {
	if len(snapshot.Changes) == 0 {
		return nil
	}
	return s.table.Commit(ctx, store.View{}, nil, func([]merge.Outcome) store.Ledger { return store.Ledger{} })
}
