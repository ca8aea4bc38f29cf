package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// waitForPager is for a listing, whose reader may take long.
const waitForPager = "SET net_write_timeout = 3600"

// Conflicts implements store.Database.
func (d *Database) Conflicts(ctx context.Context, table string, page store.Page, visit func(store.LoggedConflict) error) (err error) {
	defer annotate(&err, "list the conflicts of", table)
	return d.entries(ctx, table, conflictsRole, conflictColumns, page, func(id int64, at time.Time, f [][]byte) error {
		return visit(store.LoggedConflict{ID: id, At: at, Conflict: merge.Conflict{
			Key: string(f[0]), Column: string(f[1]), Winner: merge.Side(f[2]), Kept: string(f[3]), Lost: string(f[4]), Reason: string(f[5]),
		}})
	})
}

// Archive implements store.Database. A row that went in a cascade has the name of its table before each column's.
func (d *Database) Archive(ctx context.Context, table string, page store.Page, visit func(store.LoggedRow) error) (err error) {
	defer annotate(&err, "list the archive of", table)
	return d.entries(
		ctx,
		table,
		archiveRole,
		"logged_at, row_key, side, cascaded_to, row_json",
		page,
		func(id int64, at time.Time, f [][]byte) error {
			var values map[string]*string
			if err := json.Unmarshal(f[3], &values); err != nil {
				return err
			}
			row := store.LoggedRow{
				ID:          id,
				At:          at,
				From:        merge.Side(f[1]),
				ArchivedRow: store.ArchivedRow{Key: string(f[0]), Values: map[string]string{}},
			}
			for name, value := range values {
				if len(f[2]) > 0 {
					name = string(f[2]) + "." + name
				}
				if value != nil {
					row.Values[name] = *value
				} else {
					row.Nulls = append(row.Nulls, name)
				}
			}
			slices.Sort(row.Nulls)
			return visit(row)
		},
	)
}

// entries visits a table's entries in one of our logs. The first of the columns is their time.
func (d *Database) entries(
	ctx context.Context,
	table string,
	log role,
	columns string,
	page store.Page,
	visit func(int64, time.Time, [][]byte) error,
) error {
	return d.withRecords(ctx, table, func(s *session, own ownTables, t target) error {
		if own[log] == "" {
			return nil
		}
		rows := t.rowsIn(own, log)
		if page.Through != 0 {
			rows += fmt.Sprint(" AND id <= ", page.Through)
		}
		query := waitForPager + "; SELECT id, " + columns + " FROM " + rows + onlyNewest(page.Newest, rows) + " ORDER BY id"
		return s.query(ctx, query, func(f [][]byte) error {
			at, err := time.Parse(time.DateTime, string(f[1]))
			if err != nil {
				return err
			}
			return visit(number(f[0]), at, f[2:])
		})
	})
}

// onlyNewest goes on with the condition that picks some rows of a log, so that it takes only so many. A count of 0 takes all.
func onlyNewest(count int, rows string) string {
	if count <= 0 {
		return ""
	}
	return fmt.Sprintf(" AND id >= COALESCE((SELECT id FROM %s ORDER BY id DESC LIMIT %d, 1), 0)", rows, count-1)
}
