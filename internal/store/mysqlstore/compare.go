package mysqlstore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
)

const (
	// restFactor bounds the server's time: after a scan, Changes makes no other for so many times as long.
	restFactor = 20
	// mostDoubtful is how many changed rows Changes names. Beyond that, a Read serves better.
	mostDoubtful = 5000
)

// comparer serves the views that are read again and again. Its zero value has nothing to compare with.
type comparer struct {
	cache rowCache
	// glimpsed has the rows that the caller has read by key or written since the last scan, and nil for those that were absent.
	// One that has since gone back to what the cache has is news to the caller, though no checksum shows it.
	glimpsed map[string]merge.Row
	// overrun is set if more has changed since the last Read than Changes names.
	overrun   bool
	restUntil time.Time
}

// read returns all rows of the open transaction's snapshot.
func (c *comparer) read(ctx context.Context, s *session, v *view, maxRows int) (rows []merge.Row, err error) {
	if !c.cache.isOf(v) {
		c.cache = rowCache{view: v}
	}
	c.glimpsed = nil
	c.overrun = false
	if time.Since(c.cache.fetchedAt) < trustFor {
		defer c.restAfter(time.Now())
		_, err = c.cache.update(ctx, s, maxRows)
		return c.cache.rows, err
	}
	// The rows come first, since their limit spares a table that is far too long from being scanned.
	if err := c.cache.refill(ctx, s, maxRows); err != nil {
		return nil, err
	}
	if exceeds(len(c.cache.rows), maxRows) {
		return nil, errTooLong
	}
	defer c.restAfter(time.Now())
	c.cache.sums, err = s.bucketChecksums(ctx, v)
	return c.cache.rows, err
}

// changes returns the keys of the rows that differ in the open transaction's snapshot, unless the server is to rest.
func (c *comparer) changes(ctx context.Context, s *session, v *view, maxRows int) (keys []string, missed bool, err error) {
	if c.overrun || !c.cache.isOf(v) {
		return nil, true, nil
	}
	if time.Now().Before(c.restUntil) {
		return nil, false, nil
	}
	defer c.restAfter(time.Now())
	keys, err = c.cache.update(ctx, s, maxRows)
	if err != nil && !errors.Is(err, errTooLong) {
		return nil, false, err
	}
	keys = append(keys, c.takeOutdatedGlimpses()...)
	slices.Sort(keys)
	keys = slices.Compact(keys)
	c.overrun = err != nil || len(keys) > mostDoubtful
	if c.overrun {
		return nil, true, nil
	}
	return keys, false, nil
}

func (c *comparer) restAfter(began time.Time) {
	c.restUntil = time.Now().Add(restFactor * time.Since(began))
}

// glimpse notes a row that the caller is shown between two scans.
func (c *comparer) glimpse(v *view, key string, row merge.Row) {
	if c.overrun || !c.cache.isOf(v) {
		return
	}
	if c.glimpsed == nil {
		c.glimpsed = map[string]merge.Row{}
	}
	c.glimpsed[key] = row
	c.overrun = len(c.glimpsed) > mostDoubtful
}

// glimpseWrites notes the rows that some writes have left.
func (c *comparer) glimpseWrites(v *view, writes []merge.Write, outcomes []merge.Outcome) {
	for i, outcome := range outcomes {
		if outcome.Later || outcome.Moved || outcome.Refused != "" {
			continue
		}
		if old := writes[i].Old; old != nil {
			c.glimpse(v, old.Key(v.key), nil)
		}
		if outcome.Stored != nil && !outcome.Left {
			c.glimpse(v, outcome.Stored.Key(v.key), outcome.Stored)
		}
	}
}

// takeOutdatedGlimpses returns the keys of the glimpsed rows that the cache has otherwise, and forgets all.
func (c *comparer) takeOutdatedGlimpses() (keys []string) {
	glimpsed := c.glimpsed
	c.glimpsed = nil
	if len(glimpsed) == 0 {
		return nil
	}
	for _, row := range c.cache.rows {
		key := row.Key(c.cache.view.key)
		if seen, ok := glimpsed[key]; ok && !slices.Equal(seen, row) {
			keys = append(keys, key)
		}
		delete(glimpsed, key)
	}
	for key, seen := range glimpsed {
		if seen != nil {
			keys = append(keys, key)
		}
	}
	return keys
}
