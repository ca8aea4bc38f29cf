package agent_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
)

func (w *world) databaseName() string { return w.dsn[strings.LastIndex(w.dsn, "/")+1:] }

// keepRecordsIn has the agent connect anew. Without a name, the records are with the rows.
func (w *world) keepRecordsIn(records, dsn string) {
	database, err := mysqlstore.New(dsn)
	w.must(err)
	if records != "" {
		w.must(database.KeepRecordsIn(records))
	}
	w.signals.Database = database
}

// leastRights has the agent connect as a new account, which has a new database for its records, and some grants.
func (w *world) leastRights(name string, grants ...string) (records string) {
	records = name + "_" + w.databaseName()
	user := records + "@'127.0.0.1'"
	w.exec(fmt.Sprintf("CREATE DATABASE %[1]s; CREATE USER %[2]s; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP ON %[1]s.* TO %[2]s",
		records, user))
	for _, grant := range grants {
		w.exec("GRANT " + grant + " TO " + user)
	}
	w.keepRecordsIn(records, records+strings.TrimPrefix(w.dsn, "root"))
	return records
}

func TestAnAccountWithRightsOnSingleColumns(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(`CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(20), qty INT, price INT DEFAULT 9, cost INT DEFAULT 4);
			INSERT INTO orders (item, qty) VALUES ('rye', 10), ('bun', 20), ('tea', 30)`)
		w.leastRights("least", "SELECT (id, item, qty, price), UPDATE (qty), INSERT (item, qty) ON orders")
		w.settle()
		w.same("the header", w.header(), row{"id", "item", "qty", "price", "_status"})

		w.set("B2", "oat", 11, 1)
		w.set("B5", "jam", 40, 2)
		w.do(`[{"deleteDimension": {"range": {"sheetId": TAB, "dimension": "ROWS", "startIndex": 2, "endIndex": 3}}}]`)
		w.exec("UPDATE orders SET qty = 31 WHERE id = 3")
		w.settle()
		w.both("id, item, qty, price", "1 rye 11 9", "2 bun 20 9", "3 tea 31 9", "4 jam 40 9")
		w.contains(strings.Join(w.lines("id", "_status"), "\n"), "the database does not allow this sync to delete rows")
		var lost []string
		for _, c := range w.conflicts() {
			lost = append(lost, c.Lost+": "+c.Reason)
		}
		w.same(
			"what was put back",
			lost,
			[]string{"oat: the column is read-only", "1: the column is read-only", "2: the column is read-only"},
		)
		w.same("the application's tables", w.query("SHOW TABLES"), []string{"orders"})
	})
}

// The new account cannot see the old records, so only the tab can tell of them.
func TestRecordsThatTheAccountCannotSeeAreNotStartedAfresh(t *testing.T) {
	serverStory(t, func(w *world) {
		const onOrders = "SELECT, INSERT, UPDATE, DELETE ON orders"
		// Both sides are alike from the start, so that no row is ever written.
		w.exec("CREATE TABLE orders (id INT PRIMARY KEY, item TEXT); INSERT INTO orders VALUES (1, 'rye'), (2, 'bun'), (3, 'tea')")
		w.fill(row{"id", "item"}, row{1, "rye"}, row{2, "bun"}, row{3, "tea"})
		w.settle()

		move := func(records string) {
			w.Helper()
			least := w.signals.Database
			w.fails("was synced with another mysql.records")
			w.contains(fmt.Sprint(w.agent.DryRun(w.Context(), io.Discard)[0].Err), "was synced with another mysql.records")
			w.keepRecordsIn(records, w.dsn)
			_, statements, _ := strings.Cut(w.once().Err.Error(), "move them: ")
			w.exec(statements)
			w.signals.Database = least
			w.settle()
		}
		w.exec("DELETE FROM orders WHERE id = 2")
		move(w.leastRights("first", onOrders))
		w.both("id, item", "1 rye", "3 tea")

		// No row changes here, and the tab must still learn of the new place.
		second := w.leastRights("second", onOrders)
		move(second)
		w.keepRecordsIn("first_"+w.databaseName(), "first_"+w.databaseName()+strings.TrimPrefix(w.dsn, "root"))
		w.fails("was synced with another mysql.records")

		w.exec("DROP DATABASE " + second)
		w.keepRecordsIn("", w.dsn)
		w.fails("sheetsync sync uninstall --table orders")
		_, err := w.agent.Uninstall(w.Context(), "orders")
		w.must(err)
		w.settle()
	})
}
