package mysqlstore

import (
	"context"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
)

// Rest returns how long it is until Changes scans the table again.
func Rest(table store.Table) time.Duration { return time.Until(table.(*openTable).comparer.restUntil) }

// RightsLast is how long the account's rights are not looked at again.
const RightsLast = rightsLast

// Elapse makes the table's last scan, fetch and look at its rights so much older.
func Elapse(table store.Table, d time.Duration) {
	table.(*openTable).rightsReadAt = table.(*openTable).rightsReadAt.Add(-d)
	c := &table.(*openTable).comparer
	c.restUntil = c.restUntil.Add(-d)
	c.cache.fetchedAt = c.cache.fetchedAt.Add(-d)
}

// BytesSent returns what the server has sent over the table's connection.
func BytesSent(ctx context.Context, table store.Table) (int, error) {
	rows, err := table.(*openTable).texts(ctx, "SHOW SESSION STATUS LIKE 'Bytes_sent'")
	if err != nil {
		return 0, err
	}
	return int(number(rows[0][1])), nil
}

// LimitTime replaces the time limit of a report.
func LimitTime(report store.Source, limit time.Duration) { report.(*source).timeLimit = limit }
