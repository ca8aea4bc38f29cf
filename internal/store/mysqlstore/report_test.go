package mysqlstore_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
)

func queried(query string) mysqlstore.Report {
	return mysqlstore.Report{Query: store.Setting{Text: query, Place: "query"}, Key: list("id"), KeyPlace: store.Setting{Place: "key"}}
}

func tabled(name string, key ...string) mysqlstore.Report {
	return mysqlstore.Report{Table: store.Setting{Text: name, Place: "table"}, Key: key, KeyPlace: store.Setting{Place: "key"}}
}

// fetch reads all of a source once.
func (f *fixture) fetch(source store.Source) (store.Schema, []merge.Row, error) {
	reader, err := source.Open(f.Context())
	if err != nil {
		return store.Schema{}, nil, err
	}
	defer reader.Close()
	schema, err := reader.Describe(f.Context())
	if err != nil {
		return schema, nil, err
	}
	snapshot, err := reader.Read(f.Context(), store.View{Columns: store.Names(schema.Columns), Key: []int{schema.Index(schema.Keys[0][0])}})
	return schema, snapshot.Rows, err
}

func (f *fixture) shows(report mysqlstore.Report, want ...string) {
	f.Helper()
	_, rows, err := f.fetch(f.db.Source(report))
	f.ok(err)
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	f.equal(lines, want)
}

func (f *fixture) refusesReport(report mysqlstore.Report, saying string) {
	f.Helper()
	_, _, err := f.fetch(f.db.Source(report))
	f.refused(err, saying)
}

func TestAQueryAndAViewSpellEachTypeAsItsTableDoes(t *testing.T) {
	each(t, func(f *fixture) {
		f.connectAs(f.dsn + lenient)
		var columns []string
		rows := make([]merge.Row, 4)
		for i := range rows {
			rows[i] = merge.Row{itoa(i + 1)}
		}
		for n, kind := range types {
			columns = append(columns, fmt.Sprintf("c%d %s NULL", n, kind.sql))
			for i := range rows {
				rows[i] = append(rows[i], append(kind.values, "", "", "", "")[i])
			}
		}
		table := f.table("id INT PRIMARY KEY, "+strings.Join(columns, ", "), "CREATE VIEW v AS SELECT * FROM t")
		for _, row := range rows {
			table.commit(insert(row...))
		}
		want := table.read().Rows
		f.equal(len(want), len(rows))
		for _, report := range []mysqlstore.Report{queried("SELECT * FROM t ORDER BY id"), tabled("v", "id"), tabled("t")} {
			schema, got, err := f.fetch(f.db.Source(report))
			f.ok(err)
			f.equal(got, want)
			for at, c := range table.schema.Columns {
				for _, row := range want {
					f.equal(schema.Columns[at].Domain.Cell(row[at]), c.Domain.Cell(row[at]))
				}
			}
		}
	})
}

func TestAQuerysTimestampsAreExactInARepeatedHour(t *testing.T) {
	each(t, func(f *fixture) {
		f.zone(time.Date(2020, 10, 25, 1, 0, 0, 0, time.UTC))
		// Both are 02:30 in the zone.
		const early, late, winter = "2020-10-25 00:30:00.5", "2020-10-25 01:30:00.5", "2020-12-01 00:00:00"
		f.exec(`SET time_zone = '+00:00'; CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP(1) NULL, other TIMESTAMP NULL);
			INSERT INTO t VALUES (1, ?, NULL), (2, ?, ?), (3, ?, NULL)`, early, late, winter, winter)
		f.shows(queried("SELECT id AS id, at, other, HOUR(at) AS h FROM t ORDER BY h, id DESC -- local"),
			"3|"+winter+"||1", "2|"+late+"|"+winter+"|2", "1|"+early+"||2")
		f.shows(
			queried("WITH few AS (SELECT * FROM t) SELECT at AS id, id AS n FROM few ORDER BY n DESC LIMIT 1, 2"),
			late+"|2",
			early+"|1",
		)
		f.shows(
			queried("(SELECT id, at FROM t WHERE id = 2) UNION ALL (SELECT id, at FROM t WHERE id = 1) ORDER BY id"),
			"1|"+early,
			"2|"+late,
		)
		f.exec("CREATE VIEW v AS SELECT id, at FROM t WHERE id < 3 ORDER BY id; CREATE VIEW w AS SELECT DISTINCT id, at FROM v ORDER BY id")
		f.shows(tabled("v", "id"), "1|"+early, "2|"+late)
		f.shows(tabled("w", "id"), "1|"+early, "2|"+late)
	})
}

func TestAReportNeedsOnlySelect(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(`CREATE TABLE t (id INT PRIMARY KEY, code CHAR(1), mood ENUM('😀', 'no'), secret INT);
			INSERT INTO t VALUES (1, 'b', '😀', 7), (2, 'a', 'no', 8);
			CREATE TABLE old (id INT PRIMARY KEY, n INT) ENGINE=MyISAM; INSERT INTO old VALUES (2, 0), (1, 0);
			CREATE VIEW v AS SELECT code, secret * 2 AS twice FROM t ORDER BY code`)
		user, dsn := f.account("reader", "")
		f.exec("GRANT SELECT ON v TO " + user)
		f.connectAs(dsn)
		f.shows(tabled("v", "Code"), "a|16", "b|14")
		f.refusesReport(tabled("v"), "table names a view, or a table without a key; add key")
		f.refusesReport(tabled("v", "id"), `key names "id", but the report has only code, twice`)
		f.refusesReport(tabled("t"), "table names no table or view that the MySQL account can see")
		f.refusesReport(queried("SELECT id FROM t"), "query reads what the MySQL account may not")
		sliced := tabled("v", "code")
		sliced.Selection.Where = store.Setting{Text: "twice > 14 -- large", Place: "where"}
		f.shows(sliced, "a|16")
		sliced.Selection.Where.Text = "nothing = 1"
		f.refusesReport(sliced, "where is not a condition")

		f.exec("GRANT SELECT (code, mood) ON t TO " + user)
		f.shows(tabled("t", "code"), "a|no", "b|😀")
		f.exec("GRANT SELECT (id) ON t TO " + user + "; GRANT SELECT ON old TO " + user)
		f.shows(tabled("t"), "1|b|😀", "2|a|no")
		f.shows(tabled("t", "code"), "2|a|no", "1|b|😀")
		f.shows(tabled("old"), "1|0", "2|0")
		f.refusesReport(tabled("old", "n"), `key must tell the rows apart, but rows 1 and 2 of the result both have "0"`)
		sliced = tabled("t")
		sliced.Selection.Where = store.Setting{Text: "code = 'a'", Place: "where"}
		f.shows(sliced, "2|a|no")
		f.holds("SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1", "old", "t", "v")
	})
}

// The account may do anything, and the queries have not been through CheckQuery.
func TestTheServerLetsNoQueryWrite(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(`CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); CREATE TABLE plain (id INT) ENGINE=MyISAM`)
		for _, table := range list("t", "plain") {
			f.exec(
				"CREATE FUNCTION fill_" + table + "() RETURNS INT DETERMINISTIC BEGIN INSERT INTO " + table + " VALUES (9); RETURN 1; END",
			)
			f.refusesReport(queried("SELECT fill_"+table+"() AS id"), "query would write to the database")
		}
		file := filepath.Join(f.TempDir(), "out")
		for _, query := range list("SELECT id FROM t; DELETE FROM t", "DELETE FROM t", "WITH x AS (SELECT 1) DELETE FROM t", "DROP TABLE t",
			"SELECT id FROM t INTO OUTFILE '"+file+"'", "SELECT id INTO DUMPFILE '"+file+"' FROM t") {
			_, _, err := f.fetch(f.db.Source(queried(query)))
			f.refused(err, "query ")
			if strings.Contains(err.Error(), "secure-file-priv") {
				f.Errorf("%s was stopped only by a setting of the server", query)
			}
		}
		f.refusesReport(queried("SELECT id FROM t FOR UPDATE"), "query would write to the database")
		_, err := os.Stat(file)
		f.is(err, os.ErrNotExist)
		f.holds("SELECT id FROM t UNION ALL SELECT id FROM plain", "1")
	})
}

func TestCheckQuery(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT 1; -- done\n":                           "SELECT 1",
		"# why;\n(select ';', `into`, t.into) ;;":       "# why;\n(select ';', `into`, t.into) ",
		`WITH a AS (SELECT 'it\'s; for update') SELECT`: `WITH a AS (SELECT 'it\'s; for update') SELECT`,
		"SELECT 1--1; SELECT 2":                         "has several statements",
		"SELECT 1 --\n; DO 1":                           "has several statements",
		"SHOW TABLES":                                   "must start with SELECT",
		"SELECT 1 INTO @a":                              "has INTO",
		"SELECT 1 /*!50000 FOR SHARE */":                "has a comment that starts with /*!",
		"SELECT * FROM t FOR /* now */ SHARE":           "would lock rows",
		"SELECT * FROM t\nlock in share mode":           "would lock rows",
	} {
		got, err := mysqlstore.CheckQuery(query)
		if (err == nil && got != want) || (err != nil && !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%q gave %q and %v, want %q", query, got, err, want)
		}
	}
}

func TestWhatAQueryMayGive(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)")
		f.shows(
			queried(
				"WITH few AS (SELECT id FROM t WHERE id < 3) SELECT id, id / 4, NULL AS n, 'a' = 'A' FROM few ORDER BY id DESC LIMIT 2 -- top",
			),
			"2|0.5||1",
			"1|0.25||1",
		)
		f.shows(queried("SELECT 1 AS id, LENGTH(GROUP_CONCAT(REPEAT('x', 999) SEPARATOR '')) FROM t"), "1|9990")
		f.shows(queried("SELECT id FROM t WHERE id < 0"))
		f.refusesReport(queried("SELECT NULLIF(id, 1) AS id FROM t"), "key must tell the rows apart, but id is NULL in row 2")
		f.refusesReport(queried("SELECT id, id AS ID FROM t"), `query has two columns named "ID"`)
		f.refusesReport(queried("SELECT id, POINT(1, 2) AS p FROM t"), "put that in ST_AsText()")
		f.refusesReport(queried("SELECT nothing FROM t"), "query failed on the server (Unknown column 'nothing'")
		// This one fails after its first rows.
		f.refusesReport(queried("SELECT id, (SELECT 1 FROM t AS u WHERE u.id < t.id - 3) FROM t"), "query failed on the server (Subquery")
		wide := "SELECT a.id"
		for n := range 599 {
			wide += ", NULL AS c" + itoa(n)
		}
		f.refusesReport(
			queried(wide+" FROM t a, t b, t c, t d, t e"),
			"query gives more than a report can hold, which is 19966 rows of 600",
		)
	})
}

func TestASlowQueryIsEndedAndNotRunAgainSoon(t *testing.T) {
	each(t, func(f *fixture) {
		const limit = 200 * time.Millisecond
		source := f.db.Source(queried("SELECT /*+ MAX_EXECUTION_TIME(99000) */ 1 AS id, SLEEP(60) AS slow_report"))
		mysqlstore.LimitTime(source, limit)
		_, _, err := f.fetch(source)
		f.refused(err, "query takes longer than 0.2 seconds")
		running := "SELECT id FROM information_schema.processlist WHERE info LIKE '%AS slow_' 'report'"
		for began := time.Now(); f.column(running) != nil; time.Sleep(10 * time.Millisecond) {
			if time.Since(began) > 10*time.Second {
				f.Fatal("the server goes on with the query")
			}
		}
		// With time enough, another run would not fail.
		mysqlstore.LimitTime(source, time.Hour)
		_, _, err = f.fetch(source)
		f.refused(err, "query takes longer than 0.2 seconds")

		// The server has the limit too, should the agent be gone.
		limited := map[bool]string{true: "@@max_execution_time", false: "@@max_statement_time * 1000"}[f.isMySQL()]
		f.shows(queried("SELECT "+limited+" AS id"), "60000")
	})
}
