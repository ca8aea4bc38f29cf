package mysqlstore_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

func TestWritesCompareExactlyWhateverTheCollation(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table(
			"k VARCHAR(9) PRIMARY KEY, a VARCHAR(9), b VARCHAR(9)",
			"INSERT INTO t VALUES ('other', 'a', 'B'), ('same', 'A', 'b'), ('edited', 'a', 'B'), ('CASE', 'a', 'b'), ('new', 'x', 'y'), ('go', 'a', 'b'), ('old', 'a', 'b')",
		)
		f.equal(s.commit(
			update(
				"other|a|b",
				"other|1|b",
			),
			update("same|a|b", "same|1|b"),
			update("case|a|b", "case|1|b"),
			update("gone|a|b", "gone|1|b"),
			remove("edited", "a", "b"),
			remove("go", "a", "b"),
			update("old|a|b", "renamed|a|2"),
			insert("new", "1", "2"),
			insert("NEW", "1", "2"),
			insert("go", "1", "2"),
		), list("other|1|B", "moved", "moved", "moved", "moved", "deleted", "renamed|a|2", "moved", `k: another row already has "NEW"`, "go|1|2"))
		f.holds("SELECT CONCAT(k, a, b) FROM t ORDER BY k", "CASEab", "editedaB", "go12", "newxy", "other1B", "renameda2", "sameAb")
	})
}

func TestStoredIsWhatTheServerMadeOfIt(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table(
			"id INT PRIMARY KEY, price DECIMAL(6,2) DEFAULT 9, twice DECIMAL(7,2) AS (price * 2) STORED, note VARCHAR(9) NOT NULL, next INT DEFAULT (id + 1)",
			"CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW SET NEW.note = UPPER(COALESCE(NEW.note, 'none'))",
		)
		f.equal(s.commit(insert("1", "1.005", "7", "a", blank), insert("2", blank, blank, blank, blank), insert("3", "", blank, "", "")),
			list("1|1.01|2.02|A|2", "2|9|18|NONE|3", "3||||"))
		f.holds("SELECT CONCAT(price IS NULL, note = '') FROM t WHERE id = 3", "11")
		f.equal(s.commit(update("1|1.01|2.02|A|2", "1|1.01|5|A|2")), list("twice: cannot be changed from the sheet"))
	})
}

func TestRefusals(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec("CREATE TABLE customers (id INT PRIMARY KEY); INSERT INTO customers VALUES (1)")
		s := f.table(
			`id INT PRIMARY KEY, email VARCHAR(9) UNIQUE, qty TINYINT NOT NULL CHECK (qty <> 13), customer_id INT,
			old VARCHAR(9) CHARACTER SET latin1, size ENUM('s','m'), doc JSON, day DATE, at TIMESTAMP NULL, raw VARBINARY(1), tags SET('a','b'),
			FOREIGN KEY (customer_id) REFERENCES customers (id), CONSTRAINT apart CHECK (qty <> id)`,
			"INSERT INTO t (id, email, qty) VALUES (1, 'a@b.c', 0)",
			"CREATE TRIGGER veto BEFORE INSERT ON t FOR EACH ROW IF NEW.qty = 42 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'Ask Ann first'; END IF",
		)
		var writes []merge.Write
		var want []string
		for i, test := range [][3]string{
			{"email", "a@b.c", `email: another row already has "a@b.c"`},
			{"email", "0123456789", "email: is longer than 9 characters"},
			{"email", "\xff", "email: is not valid text"},
			{"qty", blank, "a new row needs a value in qty"},
			{"qty", "", "qty: needs a value"},
			{"qty", "128", "qty: is outside the range that this column can hold"},
			{"qty", "1 OR 1", "qty: is not a number"},
			{"qty", "13", "qty: breaks the rule (qty <> 13)"},
			{"qty", "116", "id, qty: breaks the rule (qty <> id)"},
			{"qty", "42", "Ask Ann first"},
			{"customer_id", "2", "customer_id: there is no such row in customers"},
			{"old", "😀", "old: has a character that this column cannot hold"},
			{"size", "1", "size: must be one of s, m"},
			{"tags", "3", "tags: must be one of a, b"},
			{"doc", "{", "doc: is not valid JSON"},
			{"day", "2027-02-30", "day: is not a value that this column can hold"},
			{"at", "1960-01-01 00:00:00", "at: is not a value that this column can hold"},
			{"raw", "0x0102", "raw: is longer than 1 bytes"},
			{"raw", "0x'", "raw: must be bytes in the form 0x00ff"},
		} {
			bad := slices.Repeat(list(blank), len(s.view.Columns))
			good := slices.Clone(bad)
			bad[0], bad[2], good[0], good[2] = itoa(100+2*i), "1", itoa(101+2*i), "1"
			bad[slices.Index(s.view.Columns, test[0])] = test[1]
			writes, want = append(writes, insert(bad...), insert(good...)), append(want, test[2], good[0]+"||1||||||||")
		}
		f.equal(s.commit(writes...), want)
		f.holds("SELECT COUNT(*) FROM t", itoa(1+len(writes)/2))

		f.exec("UPDATE t SET customer_id = 1")
		f.equal(f.open("customers").commit(remove("1")), list("rows in t still refer to this row"))
		f.holds("SELECT COUNT(*) FROM sync_archive", "0")
	})
}

func TestAKeyThatWouldBeStoredDifferentlyIsUndone(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table(
			"k CHAR(9) CHARACTER SET latin1 PRIMARY KEY",
			"CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW SET NEW.k = UPPER(NEW.k)",
		)
		const changed = "k: the database would change this key; check its capitals, spaces and digits"
		f.equal(s.commit(insert("A"), insert("b"), insert("C "), insert("😀"), insert("D")),
			list("A", changed, changed, "k: has a character that this column cannot hold", "D"))
		f.equal(s.commit(update("A", "E ")), list(changed))
		f.holds("SELECT k FROM t", "A", "D")
	})
}

func TestAssignedKeys(t *testing.T) {
	for name, test := range map[string]struct{ params, trigger string }{
		"plain":          {},
		"in steps":       {params: "?auto_increment_increment=7"},
		"by a trigger":   {trigger: "SET NEW.id = 1000 + (NEW.n * 37) % 101"},
		"some by either": {trigger: "IF NEW.n % 9 = 4 THEN SET NEW.id = 100000 - NEW.n * 500; END IF"},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(f *fixture) {
				f.connectAs(f.dsn + test.params)
				s := f.table("id INT AUTO_INCREMENT PRIMARY KEY, n INT UNIQUE").watch()
				if test.trigger != "" {
					f.exec("CREATE TRIGGER own BEFORE INSERT ON t FOR EACH ROW " + test.trigger)
				}
				var writes []merge.Write
				for n := range 50 {
					writes = append(writes, insert(blank, itoa(n)))
				}
				got := s.commit(writes...)
				f.equal(got, f.column("SELECT CONCAT(id, '|', n) FROM t ORDER BY n"))
			})
		})
	}
}

func TestAssignedKeysBesideAnotherWriter(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT AUTO_INCREMENT PRIMARY KEY, n DECIMAL(9,0)").watch()
		stop, stopped := make(chan struct{}), make(chan error)
		go func() {
			for {
				_, err := f.app.Exec("INSERT INTO t (n) VALUES (-1)")
				select {
				case <-stop:
					stopped <- err
					return
				default:
				}
			}
		}()
		var writes []merge.Write
		for n := range 1200 {
			writes = append(writes, insert("", itoa(n)+".1"))
		}
		got := s.commit(writes...)
		close(stop)
		f.ok(<-stopped)
		f.equal(got, f.column("SELECT CONCAT(id, '|', n) FROM t WHERE n >= 0 ORDER BY n"))
	})
}

func TestKeyZeroStaysZero(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT AUTO_INCREMENT PRIMARY KEY")
		f.equal(s.commit(insert(blank), insert("0"), insert("-9"), insert(blank)), list("1", "0", "-9", "3"))
	})
}

func TestWritesThatDependOnEachOther(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT PRIMARY KEY, boss INT, desk INT UNIQUE, FOREIGN KEY (boss) REFERENCES t (id)")
		var inserts, moves, deletes []merge.Write
		for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(60) {
			id, boss := itoa(n), itoa(max(n-1, 0))
			if n == 0 {
				boss = ""
			}
			inserts, deletes = append(inserts, insert(id, boss, id)), append(deletes, remove(id, boss, itoa(n+1)))
			moves = append(moves, update(id+"|"+boss+"|"+id, id+"|"+boss+"|"+itoa(n+1)))
		}
		s.commit(inserts...)
		f.holds("SELECT COUNT(*) FROM t", "60")
		f.equal(
			s.commit(update("1|0|1", "1|0|2"), update("2|1|2", "2|1|1")),
			list(`desk: another row already has "2"`, `desk: another row already has "1"`),
		)
		s.commit(moves...)
		f.holds("SELECT COUNT(*) FROM t WHERE desk = id + 1", "60")
		s.commit(deletes...)
		f.holds("SELECT COUNT(*) FROM t", "0")
	})
}

func TestDeletedRowsAreArchivedWhole(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table(
			"id INT PRIMARY KEY, boss INT, note TEXT, raw BLOB, ratio FLOAT, hidden BIT(4) INVISIBLE, FOREIGN KEY (boss) REFERENCES t (id) ON DELETE CASCADE",
			`INSERT INTO t (id, boss, note, raw, ratio, hidden) VALUES (1, NULL, '', x'00ff', 16777215, 5), (2, 1, '"😀', '', NULL, NULL), (3, 1, '', '', 0, 0)`,
		)
		s.view.Columns = list("id", "note")
		outcomes, err := s.try(store.Ledger{Archive: []store.ArchivedRow{{Key: "7", Values: map[string]string{"Note": "it's", "Id": "7"}}}},
			remove("1", ""), remove("2", `"😀`), update("3|", "3|late"))
		f.ok(err)
		f.equal(outcomes, []merge.Outcome{{}, {}, {Moved: true}})
		f.holds("SELECT CONCAT_WS(' ', table_name, side, row_key, row_json) FROM sync_archive ORDER BY id",
			`t cascade 1 {"id":"3","boss":"1","note":"","raw":"0x","ratio":"0","hidden":"0"}`,
			`t store 1 {"id":"1","boss":null,"note":"","raw":"0x00ff","ratio":"1.6777215e+07","hidden":"5"}`,
			`t store 2 {"id":"2","boss":"1","note":"\"😀","raw":"0x","ratio":null,"hidden":null}`,
			`t sheet 7 {"Id":"7","Note":"it's"}`)
		var listed []map[string]string
		f.ok(f.db.Archive(f.Context(), "t", store.Page{}, func(row store.LoggedRow) error {
			listed = append(listed, row.Values)
			return nil
		}))
		f.equal(listed[:2], []map[string]string{
			{"t.id": "3", "t.boss": "1", "t.note": "", "t.raw": "0x", "t.ratio": "0", "t.hidden": "0"},
			{"id": "1", "note": "", "raw": "0x00ff", "ratio": "1.6777215e+07", "hidden": "5"},
		})
	})
}

func TestLockedRowsAreLeftWithoutWaiting(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("a INT, b VARCHAR(9), n INT, PRIMARY KEY (a, b)", "INSERT INTO t VALUES (1, 'x', 0), (2, 'x', 0), (3, 'x', 0), (4, 'x', 0), (5, 'x', 0)").
			watch()
		f.exec("UPDATE t SET n = 1; UPDATE t SET n = 0")
		f.begin("UPDATE t SET n = 5 WHERE a = 1 AND b = 'x'; DELETE FROM t WHERE a = 2 AND b = 'x'")
		s.read()
		before := f.status(lockWaits)
		f.equal(
			s.commit(
				update("1|x|0", "1|x|1"),
				update("3|x|0", "3|x|1"),
				remove("2", "x", "0"),
				remove("4", "x", "0"),
				remove("5", "x", "0"),
			),
			list("moved", "3|x|1", "moved", "deleted", "deleted"),
		)
		if waits := f.status(lockWaits) - before; waits > 0 {
			f.Errorf("it waited for a lock %d times", waits)
		}
	})
}

// It does not run in parallel, since the server counts the waits of all tests.
func TestLockWaitsAreBounded(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT PRIMARY KEY, boss INT, FOREIGN KEY (boss) REFERENCES t (id)", "INSERT INTO t VALUES (1, NULL)")
		f.begin("SELECT id FROM t WHERE id = 1 FOR UPDATE")
		writes := []merge.Write{insert("2", "1"), insert("3", "")}
		for n := range 3000 {
			writes = append(writes, insert(itoa(4+n), "1"))
		}
		before := f.status(lockWaits)
		f.equal(s.commit(writes...), append(list("moved", "3|"), slices.Repeat(list("moved"), 3000)...))
		// A wait lasts a second, so one for each row would take an hour.
		if waits := f.status(lockWaits) - before; waits > 15 {
			f.Errorf("it waited for a lock %d times", waits)
		}
	})
}

// untilWaiting returns once a statement that starts so is waiting for a row's lock.
func (f *fixture) untilWaiting(statement string) {
	f.Helper()
	running := "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '" + statement + "%'"
	f.eventually(statement+" to wait", func() bool { return len(f.column(running)) > 0 && f.status("Innodb_row_lock_current_waits") > 0 })
}

func TestADeadlockChangesNothing(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT PRIMARY KEY, n INT", "INSERT INTO t VALUES (1, 0)")
		// The server picks the smaller transaction to roll back.
		tx := f.begin("INSERT INTO t VALUES (2, 0), (3, 0), (4, 0), (5, 0), (6, 0), (7, 0), (8, 0), (9, 0)")
		failed := make(chan error)
		go func() {
			_, err := s.try(store.Ledger{State: []byte("x")}, update("1|0", "1|1"), insert("2", "1"))
			failed <- err
		}()
		f.untilWaiting("INSERT INTO `t`")
		_, err := tx.Exec("UPDATE t SET n = n + 10 WHERE id = 1")
		f.is(<-failed, store.ErrChanged)
		f.ok(err)
		f.ok(tx.Commit())
		state, _ := s.load()
		f.equal(state == nil, true)
		f.equal(s.commit(update("1|10", "1|11")), list("1|11"))
	})
}

func TestAChangedTableIsNeitherReadNorWritten(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT AUTO_INCREMENT PRIMARY KEY, n INT")
		f.exec("INSERT INTO t VALUES (70, 1)")
		f.equal(len(s.read().Rows), 1)
		for _, change := range list("ALTER TABLE t MODIFY n BOOLEAN", "ALTER TABLE t RENAME COLUMN n TO m", "DROP TABLE t") {
			f.exec(change)
			_, err := s.store.Read(f.Context(), s.view)
			f.is(err, store.ErrChanged)
			_, err = s.try(store.Ledger{}, insert("1", "1"))
			f.is(err, store.ErrChanged)
			s.describe()
		}
		f.equal(s.schema, store.Schema{})
	})
}

func TestRowsAreReadInTheOrderOfTheirKeys(t *testing.T) {
	each(t, func(f *fixture) {
		f.equal(f.table("id INT PRIMARY KEY", "INSERT INTO t VALUES (10), (9)").read().Rows, []merge.Row{{"9"}, {"10"}})
	})
}

func TestManyWritesOfEachKind(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("a VARCHAR(9), b INT, note VARCHAR(9), PRIMARY KEY (a, b)")
		var inserts, updates, deletes []merge.Write
		for n := range 1500 {
			key := "k" + itoa(n%7) + "|" + itoa(n) + "|"
			inserts, updates = append(inserts, insert(strings.Split(key, "|")...)), append(updates, update(key, key+itoa(n/3)))
			deletes = append(deletes, remove(updates[n].New...))
		}
		s.commit(inserts...)
		s.commit(updates...)
		f.holds("SELECT COUNT(*) FROM t WHERE note = b DIV 3", "1500")
		s.commit(deletes[1:]...)
		f.holds("SELECT b FROM t", "0")
		f.holds("SELECT COUNT(DISTINCT row_key) FROM sync_archive", "1499")
	})
}
