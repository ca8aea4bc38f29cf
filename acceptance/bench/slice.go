package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sheetsync/sheetsync/internal/mysqld"
)

const (
	sliceHeader = "| Table's rows | Changes by | First sync s | Both ways: p50, p95 s | Reads a minute | Peak MiB |\n|--:|---|--:|--:|--:|--:|"

	// The slice has every sliceStride-th row, so that each is on another page of the table.
	sliceRows, sliceStride = 1000, 2000
	// outsideEvery is the time between the application's writes to rows outside the slice.
	outsideEvery = 20 * time.Millisecond
)

// sliceCost is what a slice is to have in common with a table of its size.
type sliceCost struct{ p95, peak float64 }

// benchSlice times a slice of a large table beside a table of the slice's size, at Google's quota and with modelled latency.
func benchSlice(b *bench) error {
	return b.onServer(func(server *mysqld.Server) error {
		for way, binlog := range []bool{false, true} {
			name := []string{"checksums", "binary log"}[way]
			c := liveCase{rows: sliceRows, quota: true, modelled: true, binlog: binlog}
			whole, err := b.timeSlice(server, c, name)
			if err != nil {
				return err
			}
			c.where = "region = 0"
			slice, err := b.timeSlice(server, c, name)
			if err != nil {
				return err
			}
			b.atMost("slice by "+name+", p95 as a multiple of the small table's", slice.p95/whole.p95, 1.2)
			b.atMost("slice by "+name+", memory as a multiple of the small table's", slice.peak/whole.peak, 1.2)
		}
		return nil
	}, mysqld.BinlogArgs...)
}

func (b *bench) timeSlice(server *mysqld.Server, c liveCase, name string) (cost sliceCost, err error) {
	err = b.withTables(server, c, func(l *live) error {
		rows, err := l.spreadOut()
		if err != nil {
			return err
		}
		if err := b.syncTables(l, server.Addr); err != nil {
			return err
		}
		outside, stop := context.WithCancel(l.ctx)
		written := make(chan error)
		go func() { written <- l.writeOutside(outside) }()
		reads := l.google.Stats().Reads
		timed, err := l.editFor(b.duration, l.editors())
		stop()
		var memory gauges
		if err := errors.Join(err, <-written, memory.sample(l)); err != nil {
			return err
		}
		b.wantNoHarm(quotaCase{name: fmt.Sprint(rows, " rows by ", name)}, timed.lost, l.google.Stats().RateLimited)
		cost = sliceCost{percentile(timed.both(), 0.95).Seconds(), memory.peak}
		fmt.Printf("| %d | %s | %.1f | %s | %.0f | %.0f |\n", rows, name, l.firstSync.seconds, spread(timed.both()),
			float64(l.google.Stats().Reads-reads)/b.duration.Minutes(), memory.peak)
		return nil
	})
	return cost, err
}

// spreadOut leaves gaps between the ids, and for a slice fills them with copies in other regions. It returns the table's rows.
func (l *live) spreadOut() (rows int, err error) {
	l.stride = sliceStride
	_, err = l.db.Exec("UPDATE orders SET id = id * ? ORDER BY id DESC; "+
		"ALTER TABLE orders ADD region INT NOT NULL DEFAULT 0, ADD INDEX (region)", sliceStride)
	if err == nil && l.where != "" {
		_, err = l.db.Exec(`CREATE TABLE originals SELECT * FROM orders;
			CREATE TABLE steps SELECT id DIV ? AS step FROM orders UNION SELECT id DIV ? + ? FROM orders;
			SET sql_log_bin = 0;
			INSERT INTO orders SELECT id - step, name, email, amount, quantity, active, updated_at, postcode, note, meta, step
				FROM originals, steps WHERE step < ? ORDER BY 1;
			SET sql_log_bin = 1; ANALYZE TABLE orders`, sliceStride, sliceStride, sliceRows, sliceStride)
	}
	if err != nil {
		return 0, err
	}
	return l.count(ordersTable)
}

// writeOutside keeps changing rows that the tab does not have. In the small table they do not exist.
func (l *live) writeOutside(ctx context.Context) error {
	ticker := time.NewTicker(outsideEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		id := rand.N(sliceRows)*sliceStride + 1 + rand.N(sliceStride-1)
		if _, err := l.db.Exec("UPDATE orders SET quantity = quantity + 1 WHERE id = ?", id); err != nil {
			return err
		}
	}
}
