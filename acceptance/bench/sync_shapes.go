package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/mysqld"
)

const syncShapeHeader = "| Shape | First sync | Data MB | Calls | CPU s | Peak MiB | Seconds | CPU s per MB | Times plain " +
	"|\n|---|---|--:|--:|--:|--:|--:|--:|--:|"

// field is a kind of column, of the type that a sync gives such cells, so that a copy can be compared with it.
type field struct {
	sqlType string
	value   func(*rand.Rand) any
}

// syncShape is some tables that have an id, and then the fields in turn.
type syncShape struct {
	name                  string
	tables, rows, columns int
	fields                []field
}

func textField(length int, words ...string) field {
	return field{"MEDIUMTEXT", func(random *rand.Rand) any {
		picked := make([]string, length)
		for i := range picked {
			picked[i] = words[random.IntN(len(words))]
		}
		return strings.Join(picked, " ")
	}}
}

func timeField(sqlType, layout string) field {
	return field{sqlType, func(random *rand.Rand) any { return time.Unix(random.Int64N(2e9), 0).UTC().Format(layout) }}
}

func (f field) filledOnceIn(rows int) field {
	return field{f.sqlType, func(random *rand.Rand) any {
		if random.IntN(rows) > 0 {
			return nil
		}
		return f.value(random)
	}}
}

func syncShapes() []syncShape {
	words := strings.Fields("parcel invoice harbour delayed weekly return carton express")
	integer := field{"BIGINT", func(random *rand.Rand) any { return random.IntN(100_000) }}
	boolean := field{"BOOLEAN", func(random *rand.Rand) any { return random.IntN(2) > 0 }}
	moment := timeField("DATETIME(6)", time.DateTime)
	plain := []field{
		textField(2, words...),
		textField(3, words...),
		integer,
		integer,
		boolean,
		moment,
		textField(1, words...),
		textField(5, words...),
		textField(4, words...),
	}
	return []syncShape{
		{"Plain", 1, 50_000, 10, plain},
		// InnoDB allows no more columns, and they fit its rows only if some are narrow.
		{"1,017 columns", 1, 1000, 1017, []field{integer, boolean}},
		{"40 kB cells", 1, 400, 2, []field{textField(5300, words...)}},
		{"Mostly empty rows", 1, 30_000, 100, []field{textField(2, words...).filledOnceIn(25), integer.filledOnceIn(25)}},
		{"CJK", 1, 25_000, 10, []field{textField(4, strings.Fields("東京都 株式会社 注文番号 配送済み 北京市 订单确认 서울특별시 배송완료")...)}},
		{"Escapes", 1, 25_000, 10, []field{textField(4, `"quoted"`, `C:\temp\new`, "line\nbreak\t.", "it's", "<b>&", "😀")}},
		{"Dates", 1, 40_000, 13, []field{moment, timeField("DATE", time.DateOnly), timeField("TIME(6)", time.TimeOnly)}},
		{"50 tabs", 50, 1000, 10, plain},
	}
}

// benchSyncShapes syncs each shape's tables to new tabs, and those tabs to new tables.
func benchSyncShapes(b *bench) error {
	return b.onServer(func(server *mysqld.Server) error {
		var plain [2]float64
		for n, shape := range syncShapes() {
			var samples [2][]result
			var megabytes float64
			for range b.runs {
				both, size, err := b.syncThereAndBack(server, shape)
				if err != nil {
					return fmt.Errorf("%s: %w", shape.name, err)
				}
				samples[0], samples[1], megabytes = append(samples[0], both[0]), append(samples[1], both[1]), float64(size)/1e6
			}
			for i, way := range []string{"table to new tab", "tab to new table"} {
				r := median(samples[i])
				cost := r.cpu / megabytes
				if n == 0 {
					plain[i] = cost
				} else {
					b.atMost(shape.name+", "+way+", times the plain CPU per MB", cost/plain[i], 3)
				}
				fmt.Printf(
					"| %s | %s | %.1f | %.0f | %.3f | %.0f | %.3f | %.3f | %.1f |\n",
					shape.name,
					way,
					megabytes,
					r.calls,
					r.cpu,
					r.memory,
					r.seconds,
					cost,
					cost/plain[i],
				)
			}
		}
		return nil
	})
}

func (b *bench) syncThereAndBack(server *mysqld.Server, shape syncShape) (both [2]result, size int, err error) {
	db, err := emptyDatabase(server)
	if err != nil {
		return both, 0, err
	}
	defer db.Close()
	google, err := b.startSandbox(benchCase{noQuota: true})
	if err != nil {
		return both, 0, err
	}
	defer google.stop()
	for n := range shape.tables {
		filled, err := b.fillShape(db, fmt.Sprint("source_", n), shape)
		size += filled
		if err != nil {
			return both, 0, err
		}
	}
	for i, prefix := range []string{"source_", "copy_"} {
		var syncs []string
		for n := range shape.tables {
			syncs = append(
				syncs,
				syncEntry(google.spreadsheet, fmt.Sprint("Tab ", n), mysqlTableKey(server.DSN("bench"), fmt.Sprint(prefix, n), "")),
			)
		}
		config, err := b.writeSyncs("requests_per_minute: 1000000", syncs...)
		if err != nil {
			return both, 0, err
		}
		if both[i], err = b.measureSync(google, config); err != nil {
			return both, 0, err
		}
	}
	for n := range shape.tables {
		source, sourceErr := b.sumTable(db, fmt.Sprint("source_", n), shape)
		copied, copyErr := b.sumTable(db, fmt.Sprint("copy_", n), shape)
		if err := errors.Join(sourceErr, copyErr); err != nil {
			return both, 0, err
		} else if source != copied {
			return both, 0, fmt.Errorf("table %d has the sum %d, and its copy %d", n, source, copied)
		}
	}
	return both, size, nil
}

// fillShape makes a table, and returns the bytes that its rows would take as CSV.
func (b *bench) fillShape(db *sql.DB, table string, shape syncShape) (size int, err error) {
	columns := "id BIGINT PRIMARY KEY"
	for column := range shape.columns - 1 {
		columns += fmt.Sprintf(", field_%d %s", column, shape.fields[column%len(shape.fields)].sqlType)
	}
	if _, err := db.ExecContext(b.ctx, "CREATE TABLE "+table+" ("+columns+")"); err != nil {
		return 0, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	placeholders := ",(?" + strings.Repeat(",?", shape.columns-1) + ")"
	var values []any
	for id, sent := 1, 0; id <= shape.rows; id++ {
		values = append(values, id)
		size = size + len(fmt.Sprint(id)) + shape.columns
		for column := range shape.columns - 1 {
			value := shape.fields[column%len(shape.fields)].value(random)
			values = append(values, value)
			if value != nil {
				size += len(fmt.Sprint(value))
			}
		}
		if size-sent > 500_000 || id == shape.rows {
			if _, err := db.ExecContext(
				b.ctx,
				"INSERT INTO "+table+" VALUES "+strings.Repeat(placeholders, len(values)/shape.columns)[1:],
				values...); err != nil {
				return 0, err
			}
			values, sent = values[:0], size
		}
	}
	return size, nil
}

func (b *bench) sumTable(db *sql.DB, table string, shape syncShape) (sum uint64, err error) {
	columns := "id"
	for column := range shape.columns - 1 {
		columns += fmt.Sprintf(", IFNULL(field_%d, 'NULL')", column)
	}
	err = db.QueryRowContext(b.ctx, "SELECT SUM(CRC32(CONCAT_WS(',', "+columns+"))) FROM "+table).Scan(&sum)
	return sum, err
}
