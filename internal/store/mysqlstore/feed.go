package mysqlstore

import (
	"slices"
	"sync"
	"time"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/sheetsync/sheetsync/internal/store"
)

// maxFed is how many changes are kept for a table. Beyond that, all its rows are compared.
const maxFed = 20_000

// feeds takes changes from the follower of the binary log to the stores of tables without triggers.
// It is safe for concurrent use.
type feeds struct {
	mu sync.Mutex
	// byRecords has one for each sync, by the name of its records.
	byRecords map[string]*feed
	// following is set while events come, and position is the end of the last one.
	following bool
	position  gomysql.Position
}

// feed is what the binary log has told of one table, for one sync.
type feed struct {
	target target
	shape  *rowShape
	// fresh are the changes that no commit has forgotten. The first told of them have been returned.
	fresh []fedChange
	told  int
	// doubtful are forgotten changes that may not have been visible when their rows were read.
	doubtful []fedChange
	// missedAt is the time of the last write whose rows are unknown. It is zero once a read is sure to have shown that.
	missedAt time.Time
	// compared is set if all rows have been read since.
	compared bool
}

// fedChange is dated by its arrival. That is never before its commit, so an error favours the table.
// An event's own time is that of the statement's start, in whole seconds, by another clock.
type fedChange struct {
	store.Change
	arrived time.Time
	// echoes is how many had passed when it was last returned.
	echoes int
}

func (f *feed) miss() {
	*f = feed{target: f.target, shape: f.shape, missedAt: time.Now()}
}

// setFollowing marks the start or the end of a gap.
func (fs *feeds) setFollowing(following bool) {
	fs.mu.Lock()
	fs.following = following
	fs.mu.Unlock()
	fs.miss(everyTable)
}

func (fs *feeds) isFollowing() bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.following
}

func (fs *feeds) advance(to gomysql.Position) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.position = to
}

func (fs *feeds) hasReached(position gomysql.Position) bool {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.position.Compare(position) >= 0
}

// miss notes that unknown rows of some tables may have changed.
func (fs *feeds) miss(changed func(table string) bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byRecords {
		if changed(f.target.name) {
			f.miss()
		}
	}
}

// with lends a sync's feed, if it has one.
func (fs *feeds) with(records string, use func(*feed)) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.byRecords[records]; f != nil {
		use(f)
	}
}

func (fs *feeds) has(records string) (found bool) {
	fs.with(records, func(*feed) { found = true })
	return found
}

// withEach lends each feed of a table.
func (fs *feeds) withEach(table string, use func(*feed)) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, f := range fs.byRecords {
		if f.target.name == table {
			use(f)
		}
	}
}

// shapeOf returns nil if nobody wants the table's changes.
func (fs *feeds) shapeOf(table string) (shape *rowShape) {
	fs.withEach(table, func(f *feed) { shape = f.shape })
	return shape
}

// subscribe has the table's rows decoded from now on. It reports whether they were not, or in another way.
func (fs *feeds) subscribe(t target, v *view) (isNew bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.byRecords[t.records]; f != nil && f.shape.isOf(v) {
		return false
	}
	if fs.byRecords == nil {
		fs.byRecords = map[string]*feed{}
	}
	fs.byRecords[t.records] = &feed{target: t, shape: newRowShape(v)}
	return true
}

func (fs *feeds) unsubscribe(records string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	delete(fs.byRecords, records)
}

// add takes a committed transaction's changes, and the shape by which they were decoded, or nil if they were not.
func (f *feed) add(shape *rowShape, changes []store.Change) {
	if !f.shape.decodesLike(shape) || len(f.fresh)+len(f.doubtful)+len(changes) > maxFed {
		f.miss()
		return
	}
	now := time.Now()
	for _, change := range changes {
		f.fresh = append(f.fresh, fedChange{Change: change, arrived: now})
	}
}

// beginComparison comes before a read of all rows.
func (f *feed) beginComparison() {
	f.missedAt = notAfter(f.missedAt, time.Now())
	f.compared = true
	if echoesSince(f.missedAt, time.Now()) == len(echoes) {
		f.missedAt = time.Time{}
	}
}

// needsComparison asks for one after a missed write, and for another if the write may not have been visible to the first.
func (f *feed) needsComparison() bool {
	return !f.missedAt.IsZero() && (!f.compared || echoesSince(f.missedAt, time.Now()) == len(echoes))
}

// hasOlder reports whether a fresh change has waited for so long.
func (f *feed) hasOlder(age time.Duration) bool {
	return len(f.fresh) > 0 && time.Since(f.fresh[0].arrived) > age
}

// tell adds the changes to a snapshot whose reading began at a time. Unless they are dated, they count as just made.
func (f *feed) tell(snapshot *store.Snapshot, began time.Time, dated bool) {
	now := time.Now()
	for i := range f.fresh {
		c := &f.fresh[i]
		c.arrived = notAfter(c.arrived, now)
		c.echoes = echoesSince(c.arrived, began)
		change := c.Change
		if dated {
			change.Age = now.Sub(c.arrived)
		}
		snapshot.Changes = append(snapshot.Changes, change)
	}
	f.told = len(f.fresh)
	for i := range f.doubtful {
		c := &f.doubtful[i]
		if passed := echoesSince(c.arrived, began); passed > c.echoes {
			c.echoes = passed
			snapshot.Doubtful = append(snapshot.Doubtful, c.Key)
		}
	}
	f.doubtful = slices.DeleteFunc(f.doubtful, fedChange.isSettled)
	snapshot.Missed = snapshot.Missed || f.needsComparison()
}

// forget ends the changes that were last returned.
func (f *feed) forget() {
	f.doubtful = slices.DeleteFunc(append(f.doubtful, f.fresh[:f.told]...), fedChange.isSettled)
	f.fresh = slices.Delete(f.fresh, 0, f.told)
	f.told = 0
}

func (c fedChange) isSettled() bool { return c.echoes == len(echoes) }

// echoesSince counts the repeats of a wake-up that fall between two times.
func echoesSince(start, end time.Time) int {
	for i, pause := range echoes {
		start = start.Add(pause)
		if end.Before(start) {
			return i
		}
	}
	return len(echoes)
}

func notAfter(t, limit time.Time) time.Time {
	if t.After(limit) {
		return limit
	}
	return t
}
