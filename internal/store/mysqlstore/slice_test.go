package mysqlstore_test

import (
	"testing"

	"github.com/sheetsync/sheetsync/internal/store"
)

func TestASliceThatMovesWithTheClockIsReadAtOneMoment(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (0), (1), (2), (3), (4), (5), (6)")
		selection := store.Selection{Where: store.Setting{Text: "id = MICROSECOND(NOW(6)) % 7"}}
		table, err := f.db.Select("t", selection, store.Owner{}).Open(f.Context(), "t")
		f.ok(err)
		defer table.Close()
		seen := map[string]bool{}
		for range 30 {
			snapshot, err := table.Read(f.Context(), store.View{Columns: list("id"), Key: []int{0}, Again: true})
			f.ok(err)
			f.equal(len(snapshot.Rows), 1)
			seen[snapshot.Rows[0][0]] = true
		}
		if len(seen) == 1 {
			f.Error("the clock stayed stopped")
		}
	})
}
