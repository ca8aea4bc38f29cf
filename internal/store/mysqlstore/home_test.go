package mysqlstore_test

import (
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// recordsRights are those that the documentation lists for the database of mysql.records.
const recordsRights = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP"

// connectApart connects with our tables in the database of another fixture.
func (f *fixture) connectApart(dsn string, records *fixture) {
	f.connectAs(dsn)
	f.ok(f.db.KeepRecordsIn(records.database()))
}

// leastRights connects as an account that has a database for its records, and beside that only some grants.
func (f *fixture) leastRights(grants ...string) (user string, records *fixture) {
	f.Helper()
	records = newFixture(f, f.server)
	user, _ = records.account("least", recordsRights)
	for _, grant := range grants {
		f.exec("GRANT " + grant + " TO " + user)
	}
	name, _, _ := strings.Cut(user, "@")
	f.connectApart(name+":hunter2"+strings.TrimPrefix(f.dsn, "root"), records)
	return user, records
}

func (f *fixture) undoAll(table string) (skipped []string) {
	f.Helper()
	steps, err := f.db.Undo(f.Context(), table, list("id"), history.Span{}, true)
	f.ok(err)
	for _, step := range steps {
		skipped = append(skipped, step.Skipped)
	}
	return skipped
}

func TestRecordsInAnotherDatabase(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec("SET GLOBAL log_bin_trust_function_creators = 1")
		f.Cleanup(func() { f.exec("SET GLOBAL log_bin_trust_function_creators = 0") })
		f.exec("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0), (2, 0)")
		_, records := f.leastRights("SELECT, INSERT, UPDATE, DELETE, TRIGGER ON t")

		peeked, err := f.db.Peek(f.Context(), "t")
		f.ok(err)
		f.ok(peeked.Close())
		records.holds(allTables)

		s := f.open("t").watch()
		ear := f.listen("t", polling)
		f.exec("UPDATE t SET n = 5 WHERE id = 1")
		ear.await()
		f.equal(s.changes(), list("1 n"))
		f.equal(s.commit(update("1|5", "1|6"), remove("2", "0"), insert("3", "3")), list("1|6", "deleted", "3|3"))
		s.save(store.Ledger{State: []byte("x"), Halt: &store.Halt{Plan: "p"}, Conflicts: []merge.Conflict{{Key: "1"}}})
		f.holds(allTables, "t")
		records.holds("SELECT row_json FROM "+f.database()+"_sync_archive", `{"id":"2","n":"0"}`)

		_, err = f.db.Decide(f.Context(), "t", "p", merge.Approve)
		f.ok(err)
		f.equal(s.read().Halt.Verdict, merge.Approve)
		f.equal(f.undoAll("t"), list("", "", ""))
		f.holds("SELECT CONCAT(id, n) FROM t", "15", "20")

		ear.stop()
		f.ok(s.store.Close())
		f.ok(f.db.Uninstall(f.Context(), "t"))
		records.holds(allTables)
		f.holds(triggersOnIt)
	})
}

func TestApplicationsShareADatabaseForRecords(t *testing.T) {
	each(t, func(records *fixture) {
		// The first keeps its records with its rows. The others' names differ only after what fits in a table's name.
		applications := []*fixture{records}
		for _, end := range list("a", "b") {
			name := records.database() + strings.Repeat("é", 40) + end
			records.exec("CREATE DATABASE " + name)
			records.Cleanup(func() { records.exec("DROP DATABASE " + name) })
			f := *records
			f.connectApart(strings.TrimSuffix(records.dsn, records.database())+name, records)
			applications = append(applications, &f)
		}
		var opened []*synced
		for n, f := range applications {
			s := f.open("t")
			s.save(store.Ledger{State: []byte(itoa(n)), Base: map[string][]byte{itoa(n): {1}}})
			opened = append(opened, s)
		}
		records.ok(opened[1].store.Close())
		records.ok(opened[1].db.Uninstall(records.Context(), "t"))
		for _, n := range []int{0, 2} {
			state, base := opened[n].load()
			records.equal(string(state), itoa(n))
			records.equal(base, map[string][]byte{itoa(n): {1}})
		}
		records.equal(len(records.column(allTables)), 14)
	})
}

func TestRecordsThatAreElsewhereAreNotStartedAfresh(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT PRIMARY KEY")
		s.save(store.Ledger{State: []byte("x"), Base: map[string][]byte{"1": {1}}})
		f.ok(s.store.Close())

		from, goBack := f, "take mysql.records out"
		for _, to := range []*fixture{newFixture(f, f.server), newFixture(f, f.server), f} {
			f.connectApart(f.dsn, to)
			_, err := f.db.Peek(f.Context(), "t")
			f.refused(err, goBack)
			_, err = f.db.Bindings(f.Context())
			f.refused(err, goBack)
			f.refused(f.db.Uninstall(f.Context(), "t"), goBack)
			_, err = f.db.Open(f.Context(), "new")
			f.refused(err, "are in database "+from.database())

			_, move, _ := strings.Cut(err.Error(), "move them: ")
			f.exec(move)
			s = f.open("t")
			state, base := s.load()
			f.equal(string(state), "x")
			f.equal(base, map[string][]byte{"1": {1}})
			f.ok(s.store.Close())
			from, goBack = to, "set mysql.records to "+to.database()
		}
	})
}

func TestAMissingDatabaseForRecords(t *testing.T) {
	each(t, func(f *fixture) {
		f.ok(f.db.KeepRecordsIn("nowhere"))
		_, err := f.db.Open(f.Context(), "t")
		f.fails(err, "CREATE DATABASE IF NOT EXISTS `nowhere`; GRANT "+recordsRights+" ON `nowhere`.* TO 'root'@")
		f.refused(f.db.KeepRecordsIn("records "), "cannot be the name of a database")
	})
}

// fedApart wants our own writes told from the application's, although the base is in another database.
func fedApart(f *fixture) {
	f.exec("CREATE TABLE t (" + people + "); CREATE TABLE marker (id INT AUTO_INCREMENT PRIMARY KEY)")
	f.leastRights("SELECT, INSERT ON t", "SELECT ON marker", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*")
	f.listen("marker", following)
	s := fed{f.open("t"), f.open("marker")}
	s.marker.read()
	s.catchUp()
	s.read()
	_, err := s.try(store.Ledger{Base: map[string][]byte{"1": {1}}}, insert("1", "", ""))
	f.ok(err)
	s.save(store.Ledger{State: []byte("x")})
	f.equal(s.after("t", "INSERT INTO $t (id) VALUES (6)"), list("6 any"))
}
