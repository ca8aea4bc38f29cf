package mysqlstore_test

import (
	"bytes"
	"errors"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
)

// documentedRights are those that docs/sync/mysql.md asks for.
const documentedRights = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, TRIGGER"

func eachPrivate(t *testing.T, args []string, test func(f *fixture)) {
	for _, program := range mysqltest.Programs(t) {
		t.Run(string(program.Flavour), func(t *testing.T) { test(newFixture(t, mysqltest.Private(t, program.Flavour, args...))) })
	}
}

func TestAddresses(t *testing.T) {
	f := &fixture{TB: t}
	for dsn, secrets := range map[string][]string{
		"ann:p@ss/w:rd@tcp(127.0.0.1:1)/shop?parseTime=true": list("p@ss/w:rd"),
		"ann@unix(/nowhere/socket)/shop":                     nil,
		"mysql://ann:p%40ss@[::1]:1/shop?ssl-mode=REQUIRED":  list("p%40ss", "p@ss"),
		"mysql://127.0.0.1:1/shop":                           nil,
	} {
		db, err := mysqlstore.New(dsn)
		f.ok(err)
		f.equal(db.Secrets(), secrets)
	}
	for dsn, saying := range map[string]string{
		"":                                                  "names no database",
		"ann:hunter2@tcp(127.0.0.1)/":                       "names no database",
		"mysql://ann:hunter2@127.0.0.1":                     "names no database",
		"ann:hunter2@127.0.0.1/shop":                        "not valid",
		"ann:hunter2/x@tcp(127.0.0.1)":                      "not valid",
		"ann:hunter2@/shop?strict=true":                     "value for strict",
		"ann:hunter2@tcp(127.0.0.1)/shop?timeout=5":         "value for timeout",
		"mysql://ann:hunter2@127.0.0.1/shop?tls=custom":     "value for tls",
		"ann@/shop?Password=hunter2":                        "before the @",
		"ann@/shop;pwd=hunter2":                             "before the @",
		"ann:a/b?hunter2=%zz":                               "not valid",
		"ann:hunter2@tcp(127.0.0.1)/shop?loc=Europe/Lisbon": "%2F",
		"mysql://ann:hunter2@127.0.0.1/shop?ssl-mode=on":    "unknown ssl-mode",
		"ann:hunter2@/shop?ssl-ca=":                         "empty ssl-ca",
		"mysql://ann:hunter2@127.0.0.1/shop?ssl-mode=":      "empty ssl-mode",
		"ann:hunter2@/shop?ssl-ca=absent.pem":               "read the ssl-ca",
		"ann:hunter2@/shop?ssl-ca=dsn.go":                   "has no certificate",
		"ann:hunter2@/shop?ssl-ca=ca.pem&ssl-mode=REQUIRED": "checks no certificate",
		"mysql://ann:hunter2%zz@127.0.0.1/shop":             "not valid",
		"mysql://ann:1/hunter2@127.0.0.1/shop":              "not valid",
		"mysql://127.0.0.1/shop?password=hunter2":           "before the @",
		"mysql://ann:1/hunter2?x@127.0.0.1/shop":            "not valid",
		"postgres://ann:hunter2@127.0.0.1/shop":             "not valid",
	} {
		_, err := mysqlstore.New(dsn)
		f.fails(err, saying)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v shows the password", err)
		}
	}
}

func TestConnectionErrorsSayWhatToDo(t *testing.T) {
	each(t, func(f *fixture) {
		_, dsn := f.account("reader", "SELECT")
		for dsn, saying := range map[string]string{
			strings.Replace(dsn, "hunter2", "hunter22", 1):                     "check the user and the password",
			dsn + "?useSSL=false":                                              "a parameter of the MySQL address",
			dsn + "?ssl-cert=client.pem":                                       "a parameter of the MySQL address",
			dsn + "?time_zone='Mars%2FOlympus'":                                "time zone tables",
			f.server.DSN("absent"):                                             "create the database",
			"mysql://" + strings.NewReplacer("tcp(", "", ")", "").Replace(dsn): "grant the account",
		} {
			f.connectAs(dsn)
			_, err := f.db.Open(f.Context(), "t")
			f.fails(err, saying)
			f.equal(strings.Contains(err.Error(), "hunter2"), false)
		}
	})
}

func TestAnApplicationsAddressServes(t *testing.T) {
	each(t, func(f *fixture) {
		f.connectAs(
			" " + f.dsn + "?readTimeout=1ns&writeTimeout=1ns&maxAllowedPacket=100&compress=true&clientFoundRows=true&interpolateParams=true" +
				"&multiStatements=false&collation=latin1_swedish_ci&tinyInt1IsBool=true&character_set_results=latin1&ssl-mode=PREFERRED\n",
		)
		s := f.table("id INT PRIMARY KEY, paid BOOL, note TEXT CHARACTER SET utf8mb4")
		f.equal(s.commit(insert("1", "2", "😀")), list("1|2|😀"))
		f.equal(s.commit(update("1|2|😀", "1|true|é")), list("1|true|é"))
	})
}

func TestTheServersOwnAuthority(t *testing.T) {
	each(t, func(f *fixture) {
		if !f.isMySQL() {
			f.Skip("only MySQL makes a certificate for itself")
		}
		file := func(name string) string { return "ssl-ca=" + url.QueryEscape(f.column("SELECT @@datadir")[0]+name) }
		f.connectAs(f.dsn + "?ssl-mode=verify_ca&" + file("ca.pem"))
		f.ok(f.openStore("t").Close())
		for _, parameters := range list("ssl-mode=VERIFY_CA", "ssl-mode=VERIFY_CA&"+file("client-cert.pem"), "ssl-mode=VERIFY_IDENTITY&"+file("ca.pem"), file("ca.pem")) {
			f.connectAs(f.dsn + "?" + parameters)
			_, err := f.db.Open(f.Context(), "t")
			f.fails(err, "give the server's authority")
		}
	})
}

func TestAnErrorWithNoClassHoldsUpOneRow(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table(
			"id INT PRIMARY KEY, n INT",
			"CREATE TRIGGER own AFTER INSERT ON t FOR EACH ROW IF NEW.n = 1 THEN UPDATE t SET n = 2; END IF",
		)
		outcomes := s.commit(insert("1", "1"), insert("2", "0"))
		f.fails(errors.New(outcomes[0]), "error 1442")
		f.equal(outcomes[1], "2|0")
	})
}

func TestTheServersOwnTroubleRefusesNoRow(t *testing.T) {
	each(t, func(f *fixture) {
		s := f.table("id INT PRIMARY KEY", `CREATE TRIGGER own BEFORE INSERT ON t FOR EACH ROW
			BEGIN DECLARE code INT DEFAULT NEW.id; SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = code, MESSAGE_TEXT = 'trouble'; END`)
		// A full disk shows as any of the first six.
		for _, code := range list("3", "1021", "1026", "1114", "1534", "1598", "1041", "1290", "1637") {
			_, err := s.try(store.Ledger{}, insert(code))
			f.fails(err, "Error "+code+" ")
		}
	})
}

func TestEncryptionSurvivesSpellingTheSettingsOut(t *testing.T) {
	for mode, want := range map[string][2]bool{"PREFERRED": {false, true}, "REQUIRED": {false, false}, "VERIFY_IDENTITY": {true, false}} {
		dsn := "ann@tcp(127.0.0.1)/shop?ssl-mode=" + mode
		for range 2 {
			db, err := mysqlstore.New(dsn)
			if err != nil {
				t.Fatal(err)
			}
			config := db.Config()
			if config.TLS == nil || [2]bool{!config.TLS.InsecureSkipVerify, config.AllowFallbackToPlaintext} != want {
				t.Errorf("%s is not %s", dsn, mode)
			}
			dsn = config.FormatDSN()
		}
	}
}

func TestTimeoutsOfTheAddress(t *testing.T) {
	for parameters, want := range map[string][2]time.Duration{
		"":                                 {10 * time.Minute, time.Minute},
		"?readTimeout=2m&writeTimeout=40s": {2 * time.Minute, 40 * time.Second},
		"?readTimeout=1s&writeTimeout=1s":  {30 * time.Second, 30 * time.Second},
	} {
		db, err := mysqlstore.New("ann@/shop" + parameters)
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]time.Duration{db.Config().ReadTimeout, db.Config().WriteTimeout}; got != want {
			t.Errorf("%q gives %v, want %v", parameters, got, want)
		}
	}
}

func TestMissingRights(t *testing.T) {
	each(t, func(f *fixture) {
		user, dsn := f.account("limited", "SELECT, CREATE")
		f.exec(
			"CREATE TABLE t (id INT PRIMARY KEY, mood ENUM('😀','🙁') COLLATE utf8mb4_bin); INSERT INTO t VALUES (1, '😀'), (2, NULL); GRANT UPDATE ON t TO " + user,
		)
		f.ok(f.openStore("t").Close())
		f.grantOwn(user)
		f.connectAs(dsn)
		s := f.open("t")
		// MySQL looks at its binary log first.
		f.fails(errors.New(s.tryWatch()), map[bool]string{true: "error 1419", false: "grant it TRIGGER"}[f.isMySQL()])
		f.refused(s.store.AddColumn(f.Context(), store.Column{Name: "more"}), "grant it ALTER")
		const notHeld = "mood: is not a value that this column can hold"
		f.equal(s.schema.Columns[1], store.Column{Name: "mood", NoInsert: true})
		f.equal(
			s.commit(update("1|😀", "1|🙁"), update("2|", "2|1"), update("2|", "2|glad"), remove("2", ""), insert("3", "")),
			list(
				"1|🙁",
				notHeld,
				notHeld,
				"the database does not allow this sync to delete rows",
				"the database does not allow this sync to add rows",
			),
		)
	})
}

func TestDocumentedRightsWithABinaryLog(t *testing.T) {
	eachPrivate(t, list("--log-bin=binlog", "--server-id=1"), func(f *fixture) {
		_, dsn := f.account("agent", documentedRights)
		f.connectAs(dsn)
		s := f.open("t")
		f.ok(s.store.Create(f.Context(), []store.Column{{Name: "id", Assigned: true}}, list("id")))
		f.ok(s.store.AddColumn(f.Context(), store.Column{Name: "note"}))
		s.describe()
		f.fails(errors.New(s.tryWatch()), "error 1419")
		f.equal(s.commit(insert("", "a"), insert("", "b")), list("1|a", "2|b"))
		f.ok(s.store.Close())

		// An administrator's triggers serve an account that cannot make its own.
		f.connectAs(f.dsn)
		f.ok(f.open("t").watch().store.Close())
		f.connectAs(dsn)
		f.ok(f.open("t").watch().store.Close())
		f.connectAs(f.dsn)
		f.ok(f.db.Uninstall(f.Context(), "t"))
		f.connectAs(dsn)

		f.exec("SET GLOBAL log_bin_trust_function_creators = 1")
		s = f.open("t").watch()
		f.exec("UPDATE t SET note = 'c' WHERE id = 1")
		f.equal(s.changes(), list("1 note"))
		f.equal(s.commit(update("1|c", "1|d"), remove("2", "b")), list("1|d", "deleted"))
		f.ok(s.store.Close())
		f.ok(f.db.Uninstall(f.Context(), "t"))
		f.holds(allTables, "t")

		f.exec("SET GLOBAL read_only = 1")
		_, err := f.db.Open(f.Context(), "t")
		f.fails(err, "point the MySQL address at the primary")
	})
}

func TestAwkwardServerSettings(t *testing.T) {
	args := list("--max-allowed-packet=65536", "--character-set-server=latin1", "--default-time-zone=+09:00", "--autocommit=0",
		"--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH", "--transaction-isolation=SERIALIZABLE", "--completion-type=RELEASE",
		"--default-storage-engine=MyISAM", "--innodb-rollback-on-timeout", "--lower-case-table-names=1")
	eachPrivate(t, args, func(f *fixture) {
		f.connectAs(
			f.dsn + "?parseTime=true&charset=latin1&sql_select_limit=1&sql_safe_updates=1&foreign_key_checks=0&loc=Local&columnsWithAlias=true",
		)
		f.exec("SET GLOBAL autocommit = 1, GLOBAL completion_type = 0, SESSION autocommit = 1, SESSION completion_type = 0")
		f.exec(
			"CREATE TABLE T (k CHAR(9) PRIMARY KEY, at TIMESTAMP NULL, note MEDIUMTEXT) ENGINE=InnoDB; INSERT INTO t VALUES ('a', '2027-01-02 09:00:00', '')",
		)
		s := f.open("T").watch()
		f.exec("SET GLOBAL autocommit = 0, GLOBAL completion_type = 2")
		f.ok(s.store.Close())
		s = f.open("t").watch()
		f.holds(triggersOnIt, "t", "t", "t")

		writes := []merge.Write{insert("big", "", strings.Repeat("😀", 20_000))}
		for n := range 200 {
			writes = append(writes, insert(itoa(n), "", strings.Repeat(`'\`, 500)))
		}
		outcomes, err := s.try(store.Ledger{State: bytes.Repeat([]byte{'\''}, 300_000)}, writes...)
		f.ok(err)
		f.equal(outcomes[0].Refused, "this row is too large for the database")
		rows := s.read().Rows
		f.equal(rows[0], writes[1].New)
		f.equal(rows[200:], []merge.Row{{"a", "2027-01-02 00:00:00", ""}})
		state, _ := s.load()
		f.equal(len(state), 300_000)

		f.exec("UPDATE t SET note = REPEAT('\"', 60000) WHERE k LIKE 'a%'")
		f.equal(s.changes(), list("a note"))
		f.equal(
			s.commit(remove(s.read().Rows[200]...)),
			list("this row is too large to archive, so it can be deleted only in the database"),
		)

		f.exec("CREATE TABLE clock (id INT PRIMARY KEY, made DATETIME DEFAULT NOW()) ENGINE=InnoDB")
		clock := f.open("clock")
		clock.commit(insert("1", blank))
		f.exec("SET GLOBAL time_zone = '-03:30'")
		clock.commit(insert("2", blank))
		f.holds("SELECT ROUND(TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), made) / 1800) FROM clock ORDER BY id", "18", "-7")

		f.exec(`CREATE TABLE notes (id INT, body TEXT, FOREIGN KEY (id) REFERENCES clock (id) ON DELETE CASCADE) ENGINE=InnoDB;
			INSERT INTO notes VALUES (1, REPEAT('"', 60000)), (2, '')`)
		clock.view.Columns = list("id")
		f.equal(clock.commit(remove("1"), remove("2")),
			list("this row, with those that would go along, is too large to archive, so it can be deleted only in the database", "deleted"))

		wide := "CREATE TABLE wide (id INT PRIMARY KEY"
		for n := range 600 {
			wide += ", " + strings.Repeat("c", 40) + itoa(n) + " INT"
		}
		f.exec(wide + ") ENGINE=InnoDB")
		f.fails(errors.New(f.open("wide").tryWatch()), "max_allowed_packet")

		f.begin("INSERT INTO t (k) VALUES ('held')")
		_, err = s.try(store.Ledger{}, update("0||"+rows[0][2], "0||x"), insert("held", "", ""))
		f.is(err, store.ErrChanged)
		f.equal(s.read().Rows[0], rows[0])
	})
}

func TestAStoreDiesWithItsConnection(t *testing.T) {
	eachPrivate(t, nil, func(f *fixture) {
		s := f.table("id INT PRIMARY KEY")
		_, err := s.try(store.Ledger{State: []byte("saved")}, insert("1"))
		f.ok(err)
		err = s.store.Commit(f.Context(), s.view, []merge.Write{insert("2")}, func([]merge.Outcome) store.Ledger {
			f.server.Kill()
			return store.Ledger{State: []byte("lost")}
		})
		f.fails(err, "connection to MySQL was lost")
		f.equal(errors.Is(err, store.ErrChanged), false)
		_, err = f.db.Open(f.Context(), "t")
		f.fails(err, "check that the server is running")

		f.ok(f.server.Start())
		_, err = s.try(store.Ledger{}, insert("3"))
		f.fails(err, "connection to MySQL was lost")
		s = f.open("t")
		f.equal(s.read().Rows, []merge.Row{{"1"}})
		state, _ := s.load()
		f.equal(string(state), "saved")
	})
}

func TestAnIdleStoreKeepsItsConnectionAlive(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, server)
			pings := func() string {
				var name, count string
				f.ok(f.app.QueryRow("SHOW GLOBAL STATUS LIKE 'Com_admin_commands'").Scan(&name, &count))
				return count
			}
			f.openStore("t")
			before := pings()
			time.Sleep(time.Minute)
			if pings() == before {
				t.Error("no heartbeat in a minute")
			}
		})
	})
}

func TestOnlyAConnectionToAnotherMachineIsEncryptedUnasked(t *testing.T) {
	for dsn, want := range map[string]bool{
		"u@tcp(db.example:3306)/shop":                   true,
		"mysql://u@192.0.2.1/shop":                      true,
		"u@tcp(db.example:3306)/shop?tls=false":         false,
		"u@tcp(db.example:3306)/shop?ssl-mode=DISABLED": false,
		"u@tcp(localhost:3306)/shop":                    false,
		"u@tcp([::1]:3306)/shop":                        false,
		"u@unix(/run/mysqld/mysqld.sock)/shop":          false,
	} {
		database, err := mysqlstore.New(dsn) // which connects to nothing
		if err != nil {
			t.Fatal(err)
		}
		if config := database.Config(); (config.TLS != nil) != want || config.AllowFallbackToPlaintext != want {
			t.Errorf("%s has the TLS settings %v, and falls back: %t", dsn, config.TLS, config.AllowFallbackToPlaintext)
		}
	}
}
