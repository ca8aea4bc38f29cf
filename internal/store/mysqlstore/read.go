package mysqlstore

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/wait"
)

const (
	// A change that is younger than datedAge counts as just made, which saves a query.
	datedAge = 20 * time.Millisecond
	// catchUpWait is how long a read waits for the follower of the binary log.
	catchUpWait = 100 * time.Millisecond
)

// Read implements store.Table.
func (s *openTable) Read(ctx context.Context, of store.View) (_ store.Snapshot, err error) {
	defer annotate(&err, "read", s.name)
	return s.snapshot(ctx, of, true)
}

// Changes implements store.Table.
func (s *openTable) Changes(ctx context.Context, of store.View) (_ store.Snapshot, err error) {
	defer annotate(&err, "read the changes to", s.name)
	return s.snapshot(ctx, of, false)
}

func (s *openTable) snapshot(ctx context.Context, of store.View, withRows bool) (snapshot store.Snapshot, err error) {
	s.seen = nil
	v, err := s.view(ctx, of)
	if err != nil {
		return snapshot, err
	}
	began := time.Now()
	fed := s.prepareFeed(v, withRows)
	var statements []string
	var visitors []visitor
	if withRows && !of.Again {
		statements = append(statements, v.selectAll(of.MaxRows))
		visitors = append(visitors, func(fields [][]byte) error {
			snapshot.Rows = append(snapshot.Rows, v.row(fields))
			return nil
		})
	}
	log := newChangeReader(v)
	var halts [][]string
	if s.own[logRole] != "" && s.own[bindingsRole] != "" {
		statements = append(statements, s.selectChanges(), "SELECT "+haltColumns(s.own)+" FROM "+s.rowsIn(s.own, bindingsRole))
		visitors = append(visitors, log.visit, collect(&halts))
	}
	if s.own[stateRole] != "" {
		statements = append(statements, s.selectSerial(s.own))
		visitors = append(visitors, func(fields [][]byte) error {
			snapshot.Serial = number(fields[0])
			return nil
		})
	}
	if err = s.begin(ctx, s.inZone()+beginSnapshot, ""); err != nil {
		return store.Snapshot{}, s.abandon(ctx, err)
	}
	switch {
	case of.Again && withRows:
		err = s.atOneMoment(ctx, v.slice, func() (err error) {
			snapshot.Rows, err = s.comparer.read(ctx, s.session, v, of.MaxRows)
			return err
		})
	case of.Again && !s.isLogged():
		err = s.atOneMoment(ctx, v.slice, func() (err error) {
			snapshot.Doubtful, snapshot.Missed, err = s.comparer.changes(ctx, s.session, v, of.MaxRows)
			return err
		})
	}
	if err == nil {
		err = s.query(ctx, strings.Join(append(statements, "COMMIT"), "; "), visitors...)
	}
	if errors.Is(err, errTooLong) || err == nil && exceeds(len(snapshot.Rows), of.MaxRows) {
		err = refusef("table %s has more than %d rows, which is all that the spreadsheet has room for; "+
			"sync fewer rows with `where`, or fewer columns with `columns`", s.name, of.MaxRows)
	}
	if err != nil {
		// The cache may have changes that the caller has not been told of.
		s.comparer = comparer{}
		return store.Snapshot{}, s.abandon(ctx, err)
	}
	if len(halts) > 0 {
		snapshot.Halt = haltOf(halts[0])
	}
	snapshot.Changes, s.seen = log.changes, log.ids
	s.watch.backlog = len(log.ids) == maxChanges
	if s.watch.backlog {
		// The entries that were not read may be later ones for the same cells.
		for i := range snapshot.Changes {
			snapshot.Changes[i].Age = 0
		}
	}
	if fed {
		return snapshot, s.addFed(ctx, &snapshot, began)
	}
	return snapshot, nil
}

// prepareFeed comes before each read, and reports whether the table's changes are to come from the binary log.
func (s *openTable) prepareFeed(v *view, withRows bool) bool {
	if !s.locked || s.watch.triggered {
		return false
	}
	isNew := s.feeds.subscribe(s.target, v)
	if withRows {
		s.feeds.with(s.records, (*feed).beginComparison)
	} else if isNew && s.feeds.isFollowing() {
		s.feeds.with(s.records, (*feed).miss)
	}
	return true
}

// addFed dates changes only if the follower is not behind, since a later write to the same cell may be on its way.
func (s *openTable) addFed(ctx context.Context, snapshot *store.Snapshot, began time.Time) (err error) {
	dated := false
	s.feeds.with(s.records, func(f *feed) { dated = f.hasOlder(datedAge) })
	if dated {
		if dated, err = s.awaitFollower(ctx); err != nil {
			return err
		}
	}
	s.feeds.with(s.records, func(f *feed) { f.tell(snapshot, began, dated) })
	return nil
}

func (s *openTable) awaitFollower(ctx context.Context) (caughtUp bool, err error) {
	end, obstacle, err := s.binlogEnd(ctx)
	if err != nil || obstacle != "" {
		return false, err
	}
	for start := time.Now(); !s.feeds.hasReached(end); {
		if err := wait.For(ctx, time.Millisecond); err != nil || time.Since(start) > catchUpWait {
			return false, err
		}
	}
	return true, nil
}

// exceeds reports whether so many rows are more than a view's MaxRows.
func exceeds(rows, limit int) bool { return limit > 0 && rows > limit }

func (v *view) selectAll(limit int) string {
	return "SELECT " + v.list + v.from() + v.inKeyOrder(limit)
}

// inKeyOrder ends a query. It takes one row more than a limit above 0, to show that the table is longer.
func (v *view) inKeyOrder(limit int) string {
	if limit > 0 {
		return " ORDER BY " + v.keyOrder() + " LIMIT " + strconv.FormatUint(uint64(limit)+1, 10)
	}
	return " ORDER BY " + v.keyOrder()
}

// keyOrder names the table too, so that no alias in a query is taken for a column.
func (v *view) keyOrder() string {
	return joinMap(v.keyColumns, ",", func(c *column) string { return v.table.quoted + "." + c.quoted })
}
