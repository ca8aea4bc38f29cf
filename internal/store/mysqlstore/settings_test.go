package mysqlstore_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
)

// zone defines a time zone that goes from +02:00 to +01:00 at some moment, and
// gives it to the agent's address and to the application's one connection.
func (f *fixture) zone(fallsBack time.Time) { f.zoneWithSummer(time.Unix(1000000, 0), fallsBack) }

// zoneWithSummer is zone for one that is at +01:00 until its summer starts.
func (f *fixture) zoneWithSummer(start, end time.Time) {
	name := "Test/" + f.database()
	f.app.SetMaxOpenConns(1)
	f.exec(`INSERT INTO mysql.time_zone (use_leap_seconds) VALUES ('N'); SET @id = LAST_INSERT_ID();
		INSERT INTO mysql.time_zone_name VALUES (?, @id);
		INSERT INTO mysql.time_zone_transition_type VALUES (@id, 0, 3600, 0, 'W'), (@id, 1, 7200, 1, 'S');
		INSERT INTO mysql.time_zone_transition VALUES (@id, ?, 1), (@id, ?, 0); SET time_zone = ?`, name, start.Unix(), end.Unix(), name)
	f.connectAs(f.dsn + "?time_zone=" + url.QueryEscape("'"+name+"'"))
}

func TestWritesSeeTheApplicationsClock(t *testing.T) {
	t.Parallel()
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for lead := 2 * time.Second; !writeAcrossAChangeOfOffset(newFixture(t, server), lead); {
			lead *= 2
		}
	})
}

// writeAcrossAChangeOfOffset writes before and after the zone's offset changes, which it does in about lead.
// It returns false if the first writes came too late.
func writeAcrossAChangeOfOffset(f *fixture, lead time.Duration) bool {
	f.exec(
		`CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, made DATETIME DEFAULT NOW() ON UPDATE NOW(), seen DATETIME, utc DATETIME);
		CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW SET NEW.seen = NOW(), NEW.utc = UTC_TIMESTAMP();
		CREATE TRIGGER b BEFORE UPDATE ON t FOR EACH ROW SET NEW.seen = NOW(), NEW.utc = UTC_TIMESTAMP()`,
	)
	f.ok(f.openStore("t").Close())
	change := time.Now().Add(lead).Truncate(time.Second)
	f.zone(change)
	s := f.open("t")
	s.view.Columns = list("id", "at")
	const ahead = "SELECT CONCAT(TIMESTAMPDIFF(MINUTE, utc, made), ' ', TIMESTAMPDIFF(MINUTE, utc, seen)) FROM t ORDER BY id"
	f.equal(s.commit(insert("1", "")), list("1|"))
	f.equal(s.commit(insert("2", "2020-01-01 00:00:00")), list("2|2020-01-01 00:00:00"))
	if time.Now().After(change) {
		return false
	}
	f.holds(ahead, "120 120", "120 120")

	time.Sleep(time.Until(change.Add(50 * time.Millisecond)))
	f.equal(s.commit(update("1|", "1|2020-01-01 00:00:00")), list("1|2020-01-01 00:00:00"))
	f.equal(s.commit(update("2|2020-01-01 00:00:00", "2|")), list("2|"))
	f.holds(ahead, "60 60", "60 60")
	return true
}

func TestTimestampsAreExactInARepeatedHour(t *testing.T) {
	each(t, func(f *fixture) {
		f.zone(time.Date(2020, 10, 25, 1, 0, 0, 0, time.UTC))
		// Both are 02:30 in the zone.
		const early, late = "2020-10-25 00:30:00.5", "2020-10-25 01:30:00.5"
		s := f.table("k TIMESTAMP(1) NOT NULL PRIMARY KEY, at TIMESTAMP(1) NULL, n INT").watch()
		f.equal(s.commit(insert(early, late, "1"), insert(late, early, "2"), insert("1970-01-01 00:00:01", "2038-01-19 03:14:07", "3"),
			insert("1969-12-31 23:30:00", "", "4"), insert("2020-10-25", "", "5")),
			list(early+"|"+late+"|1", late+"|"+early+"|2", "1970-01-01 00:00:01|2038-01-19 03:14:07|3",
				"k: is not a value that this column can hold", "k: is not a value that this column can hold"))
		f.holds("SELECT UNIX_TIMESTAMP(k) FROM t ORDER BY n", "1603585800.5", "1603589400.5", "1.0")
		f.equal(s.commit(update(early+"|"+late+"|1", early+"|"+early+"|1"), update(late+"|"+early+"|2", late+"|"+late+"|2")),
			list(early+"|"+early+"|1", late+"|"+late+"|2"))

		f.exec("UPDATE t SET n = n + 10 WHERE n < 3")
		f.equal(s.changes(), list(early+" n", late+" n"))
		// This moves a value to the first 02:30, or to the second, whichever the server takes it for.
		f.exec("UPDATE t SET at = '2020-10-25 02:30:00.5' WHERE n > 10")
		f.equal(len(s.changes()), 1)

		row := s.read().Rows[2]
		f.equal(s.commit(remove(row...)), list("deleted"))
		f.holds("SELECT CONCAT(row_key, ' ', JSON_UNQUOTE(JSON_EXTRACT(row_json, '$.k'))) FROM sync_archive", late+" "+late+"00000")
		f.holds("SELECT n FROM t ORDER BY n", "3", "11")
	})
}

func TestARepeatedHourIsReadAndArchivedExactly(t *testing.T) {
	each(t, func(f *fixture) {
		f.zone(time.Date(2020, 10, 25, 1, 0, 0, 0, time.UTC))
		const early, late = "2020-10-25 00:30:00", "2020-10-25 01:30:00"
		s := f.table(
			"id INT PRIMARY KEY, a TIMESTAMP NULL, b TIMESTAMP NULL, boss INT, FOREIGN KEY (boss) REFERENCES t (id) ON DELETE CASCADE",
		)
		both := "|" + early + "|" + late + "|"
		s.commit(insert("1", early, late, ""), insert("2", early, late, ""))
		f.equal(s.commit(update("2"+both, "2"+both+"1")), list("2"+both+"1"))
		f.equal(s.commit(remove(s.read().Rows[0]...)), list("deleted"))
		f.holds("SELECT side FROM sync_archive WHERE row_json LIKE '%"+early+"%"+late+"%' ORDER BY id", "cascade", "store")
	})
}

func TestTriggersSeeTheZonesOtherSeason(t *testing.T) {
	each(t, func(f *fixture) {
		f.zone(time.Date(2020, 10, 25, 1, 0, 0, 0, time.UTC))
		s := f.table(
			"id INT PRIMARY KEY, local DATETIME, at TIMESTAMP NULL",
			"CREATE TRIGGER own BEFORE INSERT ON t FOR EACH ROW SET NEW.at = NEW.local",
		)
		f.equal(s.commit(insert("1", "2020-07-01 12:00:00", "")), list("1|2020-07-01 12:00:00|2020-07-01 10:00:00"))
	})
}

func TestATimestampIsWrittenInTheApplicationsZone(t *testing.T) {
	each(t, func(f *fixture) {
		f.zone(time.Date(2020, 10, 25, 1, 0, 0, 0, time.UTC))
		s := f.table(
			"id INT PRIMARY KEY, at TIMESTAMP NULL",
			"CREATE TABLE seen (n SERIAL, id INT, local DATETIME)",
			"CREATE TRIGGER a AFTER INSERT ON t FOR EACH ROW INSERT INTO seen (id, local) VALUES (NEW.id, NEW.at)",
			"CREATE TRIGGER b AFTER UPDATE ON t FOR EACH ROW INSERT INTO seen (id, local) VALUES (NEW.id, NEW.at)",
		)
		wantSeen := func(want ...string) {
			f.Helper()
			f.holds("SELECT CONCAT(id, ' ', local) FROM seen WHERE id <> 3 ORDER BY n", want...)
			f.exec("DELETE FROM seen")
		}
		const summer, winter, repeated, justBefore = "2020-07-01 10:00:00", "2020-12-01 10:00:00", "2020-10-25 01:30:00", "2020-10-24 23:59:59"
		f.equal(
			s.commit(
				insert("1", summer),
				insert("2", winter),
				insert("3", repeated),
				insert("4", justBefore),
				insert("5", "2200-01-01 00:00:00"),
			),
			list("1|"+summer, "2|"+winter, "3|"+repeated, "4|"+justBefore, "at: is not a value that this column can hold"),
		)
		wantSeen("1 2020-07-01 12:00:00", "2 2020-12-01 11:00:00", "4 2020-10-25 01:59:59")

		f.equal(s.commit(update("2|"+winter, "2|"+summer)), list("2|"+summer))
		wantSeen("2 2020-07-01 12:00:00")

		// Ctrl+Z brings rows back from the archive.
		f.equal(s.commit(remove("1", summer), remove("3", repeated)), list("deleted", "deleted"))
		f.equal(s.commit(insert("1", summer), insert("3", repeated)), list("1|"+summer, "3|"+repeated))
		wantSeen("1 2020-07-01 12:00:00")

		f.exec("DELETE FROM sync_history")
		f.equal(s.commit(update("3|"+repeated, "3|"), update("1|"+summer, "1|")), list("3|", "1|"))
		f.exec("DELETE FROM seen")
		f.equal(s.undo(true), list("update 1", "update 3"))
		wantSeen("1 2020-07-01 12:00:00")
		f.holds("SELECT UNIX_TIMESTAMP(at) FROM t WHERE id = 3", "1603589400")
	})
}

func TestZeroDatesFollowTheApplicationsMode(t *testing.T) {
	each(t, func(f *fixture) {
		f.connectAs(f.dsn + "?sql_mode='NO_ZERO_DATE,NO_ZERO_IN_DATE'")
		s := f.table("id INT PRIMARY KEY, day DATE")
		restore := insert("3", "0000-00-00")
		restore.Op = merge.Restore
		const notHeld = "day: is not a value that this column can hold"
		f.equal(s.commit(insert("1", "0000-00-00"), insert("2", "2027-00-01"), restore, insert("4", "2000-10-10")),
			list(notHeld, notHeld, "3|0000-00-00", "4|2000-10-10"))
	})
}

func TestTriggersCountChangedRows(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT PRIMARY KEY, n INT", "CREATE TABLE flags (up INT)", "INSERT INTO flags VALUES (1)",
			"CREATE TRIGGER own BEFORE INSERT ON t FOR EACH ROW BEGIN UPDATE flags SET up = 1; SET NEW.n = ROW_COUNT(); END")
		f.equal(s.commit(insert("1", "")), list("1|0"))
	})
}

func TestATriggersTotalLosesNoWrite(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table(
			"id INT PRIMARY KEY, cart INT, n INT, KEY (cart)",
			"CREATE TABLE carts (id INT PRIMARY KEY, total INT)",
			"INSERT INTO carts VALUES (1, 0), (2, 0)",
			"INSERT INTO t VALUES (1, 1, 0), (2, 2, 0), (3, 2, 0), (4, 3, 0), (5, 4, 0), (6, 5, 0)",
			`CREATE TRIGGER own AFTER UPDATE ON t FOR EACH ROW BEGIN
				UPDATE carts SET total = (SELECT SUM(n) FROM t WHERE cart = NEW.cart) WHERE id = NEW.cart;
			END`,
		)
		tx := f.begin("INSERT INTO t VALUES (7, 2, 100); UPDATE carts SET total = total + 100 WHERE id = 2")
		done := make(chan error)
		go func() {
			_, err := s.try(store.Ledger{}, update("1|1|0", "1|1|1"), update("2|2|0", "2|2|1"))
			done <- err
		}()
		f.untilWaiting("UPDATE carts")
		f.ok(tx.Commit())
		f.ok(<-done)
		f.holds("SELECT total FROM carts ORDER BY id", "1", "101")
	})
}

func TestAVirtualColumnShowsWhatTheApplicationSees(t *testing.T) {
	each(t, func(f *fixture) {
		f.zone(time.Date(2020, 10, 25, 1, 0, 0, 0, time.UTC))
		s := f.table("k TIMESTAMP NOT NULL PRIMARY KEY, day DATE AS (DATE(k)) VIRTUAL")
		s.commit(insert("2020-07-01 22:30:00", blank))
		f.equal(s.read().Rows, []merge.Row{{"2020-07-01 22:30:00", "2020-07-02"}})
		f.equal(s.commit(remove("2020-07-01 22:30:00", "2020-07-02")), list("deleted"))
	})
}
