package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Report says what a report shows.
type Report struct {
	// Either Table names a table or a view, or Query is as CheckQuery returned it.
	Table, Query store.Setting
	// Key is nil for a table's own. KeyPlace starts a message about it.
	Key       []string
	KeyPlace  store.Setting
	Selection store.Selection
}

// queryTimeLimit is how long the server may work on one statement of a report.
const queryTimeLimit = time.Minute

// source implements store.Source.
type source struct {
	Report

	database  *Database
	timeLimit time.Duration
	pace      pace
}

// Source returns the rows of a report. It makes no call.
func (d *Database) Source(report Report) store.Source {
	return &source{Report: report, database: d, timeLimit: queryTimeLimit}
}

func (r *source) isQuery() bool { return r.Query.Text != "" }

func (r *source) Traits() store.Traits {
	traits := r.database.Traits()
	traits.MostWrites = 0
	traits.KeyAdvice = nil
	if r.isQuery() {
		traits.Table = "query"
		traits.Queried = true
		traits.Ordered = true
	}
	return traits
}

// connect returns a session in which the server refuses any write, even by a function, and ends a statement at the time limit.
func (r *source) connect(ctx context.Context) (*session, error) {
	s, err := r.database.connect(ctx)
	if err != nil {
		return nil, err
	}
	s.readOnly = true
	limit := fmt.Sprintf("max_execution_time = %d", r.timeLimit.Milliseconds())
	if s.mariaDB {
		limit = fmt.Sprintf("max_statement_time = %f", r.timeLimit.Seconds())
	}
	if err := s.exec(ctx, "SET SESSION TRANSACTION READ ONLY; SET SESSION "+limit); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// Open reads a table by its checksums if a unique index vouches for the key. Anything else is selected whole, again and again.
func (r *source) Open(ctx context.Context) (store.Reader, error) {
	if r.isQuery() {
		return &rerunner{pace: &r.pace, run: r.runQuery}, nil
	}
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	table := reportedTable{r.tableIn(s), r}
	indexed, err := table.isIndexed(ctx)
	if indexed && err == nil {
		return table, nil
	}
	if err = errors.Join(err, s.close()); err != nil {
		return nil, err
	}
	if lookups := r.Selection.Lookups; len(lookups) > 0 {
		return nil, lookups[0].Name.Refusef(
			"needs an InnoDB table whose key has a unique index; remove lookups, and join the names in a query",
		)
	}
	return &rerunner{pace: &r.pace, run: r.runTable}, nil
}

// tableIn returns the table without any records of ours.
func (r *source) tableIn(s *session) *openTable {
	return &openTable{session: s, target: s.target(r.Table.Text), selection: r.Selection, feeds: &r.database.feeds}
}

func (r *source) noSuchTable() error {
	return r.Table.Refusef("names no table or view that the MySQL account can see in database %s; correct it, or grant SELECT on it",
		r.database.config.DBName)
}

// keyAmong returns the positions of the key's columns.
func (r *source) keyAmong(names []string) ([]int, error) {
	key := header.Match(r.Key, names, nil)
	if lacking := slices.Index(key, -1); lacking >= 0 {
		return nil, r.KeyPlace.Refusef("names %q, but the report has only %s; correct it", r.Key[lacking], strings.Join(names, ", "))
	}
	return key, nil
}

// reportedTable is a table that is read as for a two-way sync.
type reportedTable struct {
	*openTable

	source *source
}

func (t reportedTable) isIndexed(ctx context.Context) (bool, error) {
	engines, err := t.texts(ctx, "SELECT engine FROM information_schema.tables"+aboutTable(t.name))
	if err != nil || len(engines) == 0 || !strings.EqualFold(engines[0][0], "InnoDB") {
		return false, err
	}
	// With rights on single columns, the account may not see the table's own key.
	if err := t.refresh(ctx); err != nil || t.table == nil || !slices.ContainsFunc(t.table.uniques, index.identifies) {
		return false, err
	}
	schema, err := t.Describe(ctx)
	if err != nil || t.source.Key == nil {
		return true, err
	}
	key, err := t.source.keyAmong(store.Names(schema.Columns))
	return slices.ContainsFunc(schema.Keys, func(unique []string) bool {
		isOutside := func(name string) bool { return !slices.Contains(key, schema.Index(name)) }
		return len(unique) == len(key) && !slices.ContainsFunc(unique, isOutside)
	}), err
}

// Describe takes a table that is gone for a failure, and none for our own: a two-way sync may have made it, but for another tab.
func (t reportedTable) Describe(ctx context.Context) (store.Schema, error) {
	schema, err := t.openTable.Describe(ctx)
	if (err == nil && schema.Columns == nil) || isDenied(err) {
		return schema, t.source.noSuchTable()
	}
	schema.Created = false
	for i := range schema.Columns {
		schema.Columns[i].Ours = false
		schema.Columns[i].Why = "" // a report needs no right to write
	}
	return schema, err
}

// runTable selects all rows of a view, or of a table that checksums do not serve.
func (r *source) runTable(ctx context.Context) (*result, error) {
	return r.inSession(ctx, r.Table, func(ctx context.Context, s *session) (*result, error) {
		opened := r.tableIn(s)
		quoted := quoteName(opened.name)
		var kinds, facts [][]string
		err := s.query(ctx, "SELECT table_type FROM information_schema.tables"+aboutTable(opened.name)+"; "+selectColumns(opened.name),
			collect(&kinds), collect(&facts))
		if err != nil {
			return nil, err
		}
		if len(kinds) == 0 {
			return nil, r.noSuchTable()
		}
		rows, err := r.newTableResult(facts)
		if err != nil {
			return nil, err
		}
		var condition string
		if r.Selection.Where.Text != "" {
			if condition, err = opened.checkWhere(ctx, &table{quoted: quoted}, r.Selection.Where); err != nil {
				return nil, err
			}
		}
		return rows, s.selectInto(ctx, rows, quoted, condition, kinds[0][0] == "VIEW")
	})
}

// selectInto fills a result with the rows of a table or a view that meet a condition, which may be empty.
func (s *session) selectInto(ctx context.Context, rows *result, quoted, condition string, isView bool) error {
	// MySQL may take a view's TIMESTAMP through the zone's clock before asUTC gets it, so that is read as a query's is.
	local := isView && !s.mariaDB
	list := joinMap(rows.columns, ",", func(c *column) string {
		if local && c.isInstant() {
			return c.quoted
		}
		return c.shown(c.quoted)
	})
	statement := "SELECT " + list + " FROM " + quoted
	if condition != "" {
		statement += " WHERE " + condition
	}
	// A view may have an order of its own.
	if !isView {
		statement += " ORDER BY " + joinMap(rows.key, ",", func(at int) string { return fmt.Sprint(at + 1) })
	}
	err := s.fetch(ctx, statement, func(metadata) (visitor, error) { return rows.add, nil })
	if err != nil || !local {
		return err
	}
	return s.shiftToUTC(ctx, statement, rows)
}

func (r *source) newTableResult(facts [][]string) (*result, error) {
	var columns []*column
	var primary []int
	for _, fact := range facts {
		c := newColumn(fact, "")
		if c.unreadable || (c.invisible && !c.primary) {
			continue
		}
		// The server's description of the choices may be garbled, and nothing is checked against them.
		c.Domain = asText(c.Domain)
		if c.primary {
			primary = append(primary, len(columns))
		}
		columns = append(columns, c)
	}
	switch {
	case columns == nil:
		return nil, r.noSuchTable()
	case r.Key != nil:
		return r.newResult(columns)
	case primary == nil:
		return nil, r.Table.Refusef(
			"names a view, or a table without a key; add key to the sync, with the columns that tell its rows apart",
		)
	}
	return newResult(columns, primary, r.Table), nil
}

func (r *source) newResult(columns []*column) (*result, error) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	key, err := r.keyAmong(names)
	return newResult(columns, key, r.KeyPlace), err
}
