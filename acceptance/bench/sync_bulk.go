package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/mysqld"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// Each UPDATE changes half of the table's rows.
const bulkRows, cellsPerOrder = 50_000, 10

// checksumRest outlasts the agent's rest after it has fetched the rows of the last UPDATE, which would otherwise count towards the next.
const checksumRest = 30 * time.Second

// bulkCase is a clause of an UPDATE.
type bulkCase struct{ name, sql string }

var (
	bulkRowSets = []bulkCase{{"in one run", fmt.Sprint("ORDER BY id LIMIT ", bulkRows)}, {"every other", "WHERE id % 2 = 0"}}
	bulkColumns = []bulkCase{
		{"one column", "quantity = quantity + 1"},
		{"three columns", "quantity = quantity + 1, email = CONCAT('x', email), updated_at = updated_at + INTERVAL id SECOND"},
	}
)

const bulkHeader = "| Case | Calls | MB sent | Seconds until shown, modelled | Times the baseline |\n|---|--:|--:|--:|--:|"

// benchSyncBulk times a running agent from an UPDATE's commit until the batch that shows the last of it is answered.
// The baseline is the model's time to take in the changed rows.
func benchSyncBulk(b *bench) error {
	baseline := bulkRows * cellsPerOrder / sandbox.GoogleLatency.WriteCells
	return b.onServer(func(server *mysqld.Server) error {
		return b.withLive(server, liveCase{rows: 2 * bulkRows, quota: true, modelled: true}, func(l *live) error {
			for _, rows := range bulkRowSets {
				for _, columns := range bulkColumns {
					name := fmt.Sprintf("%d rows, %s, %s", bulkRows, rows.name, columns.name)
					r, err := l.timeUpdate(fmt.Sprintf("UPDATE %s SET %s %s", l.table, columns.sql, rows.sql))
					if err != nil {
						return err
					}
					fmt.Printf("| %s | %.0f | %.1f | %.1f | %.1f |\n", name, r.calls, r.megabytes, r.seconds, r.seconds/baseline)
					b.atMost(name+", times the modelled seconds to write those rows", r.seconds/baseline, 2)
				}
			}
			return nil
		})
	})
}

// timeUpdate takes a statement that changes quantities. It starts when the agent is at rest.
func (l *live) timeUpdate(statement string) (r result, err error) {
	if err := l.await("the sync to be in step", time.Second, func() (bool, error) { return l.inStep(), nil }); err != nil {
		return r, err
	}
	if err := wait.For(l.ctx, checksumRest); err != nil {
		return r, err
	}
	before := l.google.Stats()
	if _, err := l.db.Exec(statement); err != nil {
		return r, err
	}
	start := time.Now()
	quantities, err := l.quantities(l.pair)
	if err != nil {
		return r, err
	}
	row := 1 // each id is the number of its row
	err = l.await("the update to show", 100*time.Millisecond, func() (bool, error) {
		for row <= l.rows && l.number(row, quantityColumn) == quantities[row] {
			row++
		}
		return row > l.rows, nil
	})
	if err != nil {
		return r, err
	}
	// The sandbox applies a batch at once and then delays its reply, but Google cannot show cells before it has them.
	err = l.await("the batch's reply", 10*time.Millisecond, func() (bool, error) {
		return !slices.ContainsFunc(l.google.Calls(), func(call sandbox.Call) bool { return call.Write && call.Status == 0 }), nil
	})
	after := l.google.Stats()
	r.seconds = time.Since(start).Seconds()
	r.calls = float64(after.Calls - before.Calls)
	r.megabytes = float64(after.BodyBytes-before.BodyBytes) / 1e6
	return r, err
}
