package mysqlstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/store"
)

var _ store.Cascading = (*openTable)(nil)

// FinishReturns implements store.Cascading.
func (s *openTable) FinishReturns(ctx context.Context) (left map[string]history.Related, err error) {
	defer annotate(&err, "bring back the relatives of rows of", s.name)
	refused, err := s.finishReturns(ctx)
	if err != nil {
		return nil, s.abandon(ctx, err)
	}
	left = map[string]history.Related{}
	for key, rows := range refused {
		left[key] = relatedIn(rows)
	}
	return left, nil
}

// finishReturns restores the relatives that bringBack has left, in short transactions. Those that are
// refused for good stay in the archive, and are returned by the key of their row.
func (s *openTable) finishReturns(ctx context.Context) (refused map[string][]archivedRow, err error) {
	if s.allReturned {
		return nil, nil
	}
	pending, err := s.returning(ctx)
	if err != nil || len(pending) == 0 {
		s.allReturned = err == nil
		return nil, err
	}
	var roots, rows []archivedRow
	keys := map[int64]string{}
	for _, d := range pending {
		roots = append(roots, d.row)
		rows = append(rows, d.relatives...)
		for _, row := range d.relatives {
			keys[row.id] = d.key
		}
	}
	r := s.newReviver()
	if err := r.await(ctx, rows); err != nil {
		return nil, err
	}
	// A row may need one of a later transaction.
	for tried := 0; len(rows) != tried; {
		tried = len(rows)
		if rows, err = r.restoreInTurns(ctx, rows); err != nil {
			return nil, err
		}
	}
	out := s.script(ctx)
	r.unarchive(out, roots)
	if err := out.finish(); err != nil {
		return nil, err
	}
	s.allReturned, refused = true, map[string][]archivedRow{}
	for _, row := range rows {
		refused[keys[row.id]] = append(refused[keys[row.id]], row)
	}
	return refused, nil
}

// returning lists the deletes whose row is back without some of its relatives.
func (s *openTable) returning(ctx context.Context) (pending []deletion, err error) {
	keys := map[string]bool{}
	err = s.query(
		ctx,
		"SELECT row_key FROM "+s.rowsIn(s.own, archiveRole)+" AND side = "+quoteText(returningSide),
		func(fields [][]byte) error {
			keys[string(fields[0])] = true
			return nil
		},
	)
	if err != nil {
		return nil, err
	}
	deletions, err := s.deletions(ctx, keys)
	for _, some := range deletions {
		pending = append(pending, slices.DeleteFunc(some, func(d deletion) bool { return d.row.side != returningSide })...)
	}
	slices.SortFunc(pending, func(a, b deletion) int { return int(a.row.id - b.row.id) })
	return pending, err
}

// restoreInTurns tries each row once, and waits a little for those that the application has locked.
func (r *reviver) restoreInTurns(ctx context.Context, rows []archivedRow) (left []archivedRow, err error) {
	for some := range slices.Chunk(rows, revivedAtOnce) {
		refused, err := r.restoreInOne(ctx, some)
		for try := 0; isLocked(err); try++ {
			if try == lockedRounds {
				return nil, fmt.Errorf("%w: the application keeps a row locked that they need", store.ErrChanged)
			}
			if err := r.store.exec(ctx, "ROLLBACK; DO SLEEP("+lockedPause+")"); err != nil {
				return nil, err
			}
			refused, err = r.restoreInOne(ctx, some)
		}
		if err != nil {
			return nil, err
		}
		left = append(left, refused...)
	}
	return left, nil
}

// restoreInOne is one transaction. It locks the archive's entries, since an undo and the agent may both be at work.
func (r *reviver) restoreInOne(ctx context.Context, entries []archivedRow) (left []archivedRow, err error) {
	if _, err := r.store.beginWrites(ctx, r.store.inZone()); err != nil {
		return nil, err
	}
	rows, err := r.store.loadArchived(ctx, entries, " FOR UPDATE")
	if err != nil {
		return nil, err
	}
	back, left, err := r.restore(ctx, rows)
	if err != nil {
		return nil, err
	}
	if err := r.correct(ctx, back, false); err != nil {
		return nil, err
	}
	out := r.store.script(ctx)
	r.unarchive(out, back)
	out.add("COMMIT")
	return left, out.finish()
}
