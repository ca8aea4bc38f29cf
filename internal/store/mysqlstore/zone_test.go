package mysqlstore_test

import (
	"fmt"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
)

// Run with TZ=Europe/Berlin, the servers' own zone changes at these moments too.
func TestTimestampsAreExactAroundBothChangesOfTheClocks(t *testing.T) {
	forward, back := time.Date(2020, 3, 29, 1, 0, 0, 0, time.UTC), time.Date(2020, 10, 25, 1, 0, 0, 0, time.UTC)
	moments := []time.Time{time.Unix(1, 0).UTC()}
	for _, change := range []time.Time{forward, back} {
		for halfHours := -3; halfHours <= 3; halfHours++ {
			at := change.Add(time.Duration(halfHours) * 30 * time.Minute)
			moments = append(moments, at.Add(-time.Second), at)
		}
	}
	for _, zone := range []string{"named", "-09:30", "SYSTEM"} {
		t.Run(zone, func(t *testing.T) {
			each(t, func(f *fixture) {
				if zone == "named" {
					f.zoneWithSummer(forward, back)
				} else {
					f.connectAs(f.dsn + "?time_zone=" + url.QueryEscape("'"+zone+"'"))
				}
				s := f.table("k TIMESTAMP NOT NULL PRIMARY KEY, at TIMESTAMP NULL")
				var inserts, updates, removals []merge.Write
				var inserted, updated []string
				for i, key := range moments {
					other := moments[len(moments)-1-i]
					k, o := key.Format(time.DateTime), other.Format(time.DateTime)
					inserts = append(inserts, insert(k, o))
					updates = append(updates, update(k+"|"+o, k+"|"+k))
					removals = append(removals, remove(k, k))
					inserted = append(inserted, fmt.Sprint(key.Unix(), other.Unix()))
					updated = append(updated, fmt.Sprint(key.Unix(), key.Unix()))
				}
				const all = "SELECT CONCAT(UNIX_TIMESTAMP(k), ' ', UNIX_TIMESTAMP(at)) FROM t ORDER BY UNIX_TIMESTAMP(k)"
				s.commit(inserts...)
				f.holds(all, inserted...)
				f.exec("DELETE FROM sync_history")
				s.commit(updates...)
				f.holds(all, updated...)
				f.equal(s.commit(removals...), slices.Repeat(list("deleted"), len(moments)))
				f.holds(all)
				s.undo(true)
				f.holds(all, inserted...)
			})
		})
	}
}
