package mysqlstore_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
)

const (
	denied     = "the database does not allow this sync to "
	partlyRead = denied + "read every column, so the row could not be archived, and can be deleted only in the database"

	guarded = `CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, b INT UNIQUE, c INT, secret VARCHAR(9) DEFAULT 'hush');
		INSERT INTO t (id, b, c) VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)`
	guardedRows = "SELECT CONCAT_WS('|', id, b, c, secret) FROM t ORDER BY id"
)

// rights spells what the account may do with each column.
func (s *synced) rights() (columns []string) {
	for _, c := range s.schema.Columns {
		columns = append(columns, c.Name+map[bool]string{false: " update"}[c.NoUpdate]+map[bool]string{false: " insert"}[c.NoInsert])
	}
	return columns
}

func TestGrantsOnSingleColumns(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(guarded)
		user, _ := f.leastRights("SELECT (id, b, c), UPDATE (b), INSERT (b, c) ON t")
		s := f.open("t")
		f.equal(s.rights(), list("id", "b update insert", "c insert"))
		f.equal(s.schema.NoDeletes, denied+"delete rows")
		f.equal(
			s.commit(
				update("1|1|1", "1|5|1"),
				update("2|2|2", "2|2|5"),
				remove("3", "3", "3"),
				insert("", "4", "4"),
				insert("9", "9", "9"),
			),
			list("1|5|1", denied+"make this change", denied+"delete rows", "4|4|4", "id: "+denied+"give it to a new row; clear the cell"),
		)
		f.holds(guardedRows, "1|5|1|hush", "2|2|2|hush", "3|3|3|hush", "4|4|4|hush")

		// The row is locked without waiting, and compared under that lock.
		open := f.begin("UPDATE t SET secret = 'x' WHERE id = 2")
		f.equal(s.commit(update("2|2|2", "2|6|2"), update("3|0|3", "3|7|3")), list("moved", "moved"))
		f.ok(open.Rollback())

		f.equal(f.undoAll("t"), list(denied+"delete rows", ""))
		f.holds("SELECT b FROM t WHERE id = 1", "1")

		// Without the right to name the id, a row cannot be tried under another, so it is not tried often.
		outcomes, err := s.try(store.Ledger{}, insert("", "2", "0"))
		f.ok(err)
		f.equal([]any{outcomes[0].Refused, outcomes[0].Costly}, []any{`b: another row already has "2"`, true})

		f.exec("GRANT INSERT (id), UPDATE (c) ON t TO " + user)
		_, err = s.try(store.Ledger{}, update("1|1|1", "1|1|0"))
		f.is(err, store.ErrChanged)
		s.describe()
		f.equal(s.rights(), list("id insert", "b update insert", "c update insert"))
		f.equal(
			s.commit(insert("", "2", "0"), insert("", "8", "8"), insert("50", "", "")),
			list(`b: another row already has "2"`, "6|8|8",
				"id: is ahead of the numbers that the database has given out; clear the cell, and the sync fills it in"),
		)

		f.exec("ALTER TABLE t MODIFY c DECIMAL(5,1), ADD needed INT NOT NULL")
		_, err = s.store.Read(f.Context(), s.view)
		f.is(err, store.ErrChanged)
		s.describe()
		f.equal(s.commit(insert("", "9", "9")), list("a new row needs a value in a column that this sync may not read"))
	})
}

func TestARowThatCannotBeArchivedWholeIsNotDeleted(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(guarded + "; ALTER TABLE t ADD unseen INT INVISIBLE")
		// The account sees the column that it may not read, since it may write it.
		user, records := f.leastRights("SELECT (id, b, c), INSERT, UPDATE, DELETE ON t")
		s := f.open("t")
		f.equal(s.view.Columns, list("id", "b", "c"))
		f.equal(s.commit(remove("1", "1", "1"), insert("4", "4", "4")), list(partlyRead, "4|4|4"))
		f.equal(f.undoAll("t"), list(partlyRead))

		regrant := func(statement string) {
			f.exec(statement + " " + user)
			mysqlstore.Elapse(s.store, mysqlstore.RightsLast)
			s.describe()
		}
		regrant("GRANT SELECT (secret) ON t TO")
		f.equal(s.commit(remove("1", "1", "1", "hush")), list(partlyRead))
		regrant("GRANT SELECT (unseen) ON t TO")
		f.equal(s.commit(remove("1", "1", "1", "hush")), list("deleted"))
		archived := "SELECT row_json FROM " + f.database() + "_sync_archive"
		records.holds(archived, `{"id":"1","b":"1","c":"1","secret":"hush","unseen":null}`)

		// Nor does a part of it come back, which would take the rest out of the archive.
		regrant("REVOKE SELECT (secret) ON t FROM")
		f.equal(s.commit(insert("1", "1", "1")), list(denied+"read every column of the deleted row; restore it from the archive by hand"))
		f.equal(len(records.column(archived)), 1)
	})
}

func TestARowWhoseChildrenCannotBeArchivedWholeIsNotDeleted(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(`CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2);
			CREATE TABLE child (id INT, secret INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO child VALUES (1, 7)`)
		f.leastRights("SELECT, DELETE ON t", "SELECT (id), SHOW VIEW ON child")
		told := f.open("t").commit(remove("1"), remove("2"))
		f.equal(strings.Contains(told[0], "every column of the rows that would change with this one"), true)
		f.equal(told[1], "deleted")
		f.holds("SELECT secret FROM child", "7")
	})
}

func TestShowViewLetsARowsParentBeLockedWithoutWaiting(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(`CREATE TABLE parent (id INT PRIMARY KEY, n INT); INSERT INTO parent VALUES (1, 0);
			CREATE TABLE t (id INT PRIMARY KEY, p INT, secret INT, FOREIGN KEY (p) REFERENCES parent (id)); INSERT INTO t (id) VALUES (1)`)
		f.leastRights("SELECT (id, p), UPDATE (p), SHOW VIEW ON t", "SELECT (id) ON parent")
		s := f.open("t")
		open := f.begin("UPDATE parent SET n = 1")
		// A write that waited for the lock would get it.
		time.AfterFunc(800*time.Millisecond, func() { _ = open.Rollback() })
		f.equal(s.commit(update("1|", "1|1")), list("moved"))
	})
}

func TestRightsThatComeFromARole(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(guarded)
		role := "role_" + f.database()
		f.exec("CREATE ROLE " + role + "; GRANT SELECT (id, b, c), UPDATE (b) ON t TO " + role)
		user, _ := f.leastRights(role)
		f.exec("SET DEFAULT ROLE " + role + map[bool]string{true: " TO ", false: " FOR "}[f.isMySQL()] + user)
		s := f.open("t")
		f.equal(s.rights(), list("id", "b update", "c"))
		f.equal(s.commit(update("1|1|1", "1|5|1"), insert("", "4", "4")), list("1|5|1", denied+"add rows"))
	})
}

func TestATableThatCannotBeReadIsNotTakenForMissing(t *testing.T) {
	each(t, func(f *fixture) {
		f.exec(guarded + "; CREATE TABLE u LIKE t; CREATE TABLE v LIKE t")
		f.leastRights("SELECT (b, c) ON t", "INSERT ON u")
		for table, saying := range map[string]string{"t": "grant it SELECT on those of the primary key", "u": "grant it SELECT", "v": "denied"} {
			_, err := f.openStore(table).Describe(f.Context())
			f.fails(err, saying)
		}
	})
}
