package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// trustFor is how long checksums stand in for rows. Then all are fetched, in case a change has left its checksum as it was.
const trustFor = time.Hour

// rowCache is the rows of one moment, with the checksums that the server gave for them at that moment.
type rowCache struct {
	view *view
	// rows are in the order of the key. Read hands this slice out, so a change makes a new one.
	rows []merge.Row
	// buckets has that of each row.
	buckets []uint16
	sums    *checksums
	// fetchedAt is when all rows were last fetched.
	fetchedAt time.Time
}

func (c *rowCache) isOf(v *view) bool {
	return c.view != nil && c.view.table == v.table && c.view.list == v.list && slices.Equal(c.view.key, v.key)
}

// fetched is the rows of some buckets, in the order of the key.
type fetched struct {
	rows    []merge.Row
	buckets []uint16
	// changed has the keys of rows that came, went or differ. It stops growing at one more than mostDoubtful.
	changed []string
	// rearranged is set if any came or went.
	rearranged bool
}

func (f *fetched) noteChange(key string) {
	if len(f.changed) <= mostDoubtful {
		f.changed = append(f.changed, key)
	}
}

// fetch reads the rows of some buckets. For one that has not changed it keeps the cached row, whose memory the caller shares.
func (c *rowCache) fetch(ctx context.Context, s *session, wanted *bucketSet, maxRows int) (f fetched, err error) {
	v := c.view
	unmet := map[string]int{}
	for i, row := range c.rows {
		if wanted[c.buckets[i]] {
			unmet[row.Key(v.key)] = i
		}
	}
	condition := ""
	if *wanted != everyBucket() {
		condition = v.bucket() + " IN (" + wanted.list() + ")"
	}
	query := "SELECT " + v.list + ", " + v.bucket() + " FROM " + v.table.quoted + v.where(condition) + v.inKeyOrder(maxRows)
	err = s.query(ctx, query, func(fields [][]byte) error {
		row := v.row(fields)
		key := row.Key(v.key)
		at, cached := unmet[key]
		delete(unmet, key)
		if cached && slices.Equal(row, c.rows[at]) {
			row = c.rows[at]
		} else {
			f.noteChange(key)
		}
		f.rearranged = f.rearranged || !cached
		f.rows = append(f.rows, row)
		f.buckets = append(f.buckets, uint16(number(fields[len(v.columns)])))
		return nil
	})
	for key := range unmet {
		f.noteChange(key)
		f.rearranged = true
	}
	return f, err
}

// refill fetches all rows, and leaves the checksums to the caller.
func (c *rowCache) refill(ctx context.Context, s *session, maxRows int) error {
	all := everyBucket()
	f, err := c.fetch(ctx, s, &all, maxRows)
	c.rows = f.rows
	c.buckets = f.buckets
	c.fetchedAt = time.Now()
	return err
}

// errMiscounted would take a server that puts a row in one bucket and then in another.
var errMiscounted = fmt.Errorf("%w: its rows do not add up to its checksums", store.ErrChanged)

// errTooLong marks a table that has more rows than the view allows.
var errTooLong = errors.New("the table has too many rows")

// update brings the cache up to the open transaction's snapshot, and returns keys as fetched.changed has them.
func (c *rowCache) update(ctx context.Context, s *session, maxRows int) (changed []string, err error) {
	total, err := s.tableChecksum(ctx, c.view)
	if err != nil {
		return nil, err
	}
	if exceeds(total.rows, maxRows) {
		return nil, errTooLong
	}
	if total == c.sums.total() {
		return nil, nil
	}
	sums, err := s.bucketChecksums(ctx, c.view)
	if err != nil {
		return nil, err
	}
	stale := sums.differing(c.sums)
	if stale == (bucketSet{}) {
		return nil, errMiscounted
	}
	f, err := c.fetch(ctx, s, &stale, 0)
	if err != nil {
		return nil, err
	}
	places, err := c.placesFor(ctx, s, &stale, f, total.rows)
	if err != nil {
		return nil, err
	}
	c.sums = sums
	return f.changed, c.splice(&stale, f, places, total.rows)
}

// placesFor returns the place of each fetched row among all. It asks the server only if it must, since that takes another scan.
func (c *rowCache) placesFor(ctx context.Context, s *session, stale *bucketSet, f fetched, total int) (places []int, err error) {
	switch {
	case len(f.rows) == total:
		return sheetcell.Sequence(total), nil
	case f.rearranged || total != len(c.rows):
		return s.placesOf(ctx, c.view, stale)
	}
	for place, bucket := range c.buckets {
		if stale[bucket] {
			places = append(places, place)
		}
	}
	return places, nil
}

// splice puts the fetched rows in their places, and the rows of the other buckets between them.
func (c *rowCache) splice(stale *bucketSet, f fetched, places []int, total int) error {
	if len(places) != len(f.rows) {
		return errMiscounted
	}
	rows := make([]merge.Row, 0, total)
	buckets := make([]uint16, 0, total)
	next := 0
	takeFetched := func() {
		for ; next < len(places) && places[next] == len(rows); next++ {
			rows = append(rows, f.rows[next])
			buckets = append(buckets, f.buckets[next])
		}
	}
	takeFetched()
	for i, bucket := range c.buckets {
		if !stale[bucket] {
			rows = append(rows, c.rows[i])
			buckets = append(buckets, bucket)
			takeFetched()
		}
	}
	if len(rows) != total || next != len(places) {
		return errMiscounted
	}
	c.rows = rows
	c.buckets = buckets
	return nil
}
