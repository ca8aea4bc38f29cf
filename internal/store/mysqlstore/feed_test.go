package mysqlstore_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
	"github.com/sheetsync/sheetsync/internal/testenv"
)

const missed = "missed"

// fed is a table without triggers, whose changes come from the binary log.
type fed struct {
	*synced
	// marker is a table whose changes show that the earlier ones have come.
	marker *synced
}

// newFed returns a function that makes such tables.
func (f *fixture) newFed() func(columns string) fed {
	f.app.SetMaxOpenConns(1)
	f.permit()
	f.exec("CREATE TABLE marker (id INT AUTO_INCREMENT PRIMARY KEY)")
	f.listen("marker", following)
	marker, made := f.open("marker"), 0
	marker.read()
	return func(columns string) fed {
		made++
		f.exec(fmt.Sprintf("CREATE TABLE t%d (%s)", made, columns))
		s := fed{f.open("t" + itoa(made)), marker}
		s.catchUp()
		s.read()
		return s
	}
}

func (s *synced) news() store.Snapshot {
	s.Helper()
	snapshot, err := s.store.Changes(s.Context(), s.view)
	s.ok(err)
	s.save(store.Ledger{})
	return snapshot
}

func (s fed) catchUp() {
	s.Helper()
	s.exec("INSERT INTO marker VALUES ()")
	s.eventually("the binary log", func() bool { return s.marker.news().Changes != nil })
}

// after runs statements, in which $t is the table, and returns what the binary log makes of them.
func (s fed) after(table, statements string) (told []string) {
	s.Helper()
	s.exec(strings.ReplaceAll(statements, "$t", table))
	s.catchUp()
	snapshot := s.news()
	if snapshot.Missed {
		s.read()
		return list(missed)
	}
	for _, change := range snapshot.Changes {
		told = append(told, change.Key+" "+cmp.Or(strings.Join(change.Columns, "+"), "any"))
	}
	return told
}

func TestChangesFromTheBinaryLog(t *testing.T) {
	eachLogging(t, func(t *testing.T, server *mysqltest.Server) {
		for name, scenario := range map[string]func(*fixture){
			"writes": fedWrites, "keys": fedKeys, "columns": fedColumns, "row images": fedImages, "compressed": fedCompressed,
			"unknown rows": fedUnknownRows, "own writes": fedOwnWrites, "visible late": fedLate, "gap": fedGap,
			"records apart": fedApart,
		} {
			t.Run(name, func(t *testing.T) { scenario(newFixture(t, server)) })
		}
	})
}

const everyWrite = `INSERT INTO $t VALUES (1, 'bob', 1); UPDATE $t SET name = 'Bob'; UPDATE $t SET name = 'Bob ', score = 1.0000001;
	UPDATE $t SET name = name; UPDATE $t SET name = NULL; UPDATE $t SET id = 2; DELETE FROM $t`

var everyChange = list("1 any", "1 name", "1 name+score", "1 name", "1 any", "2 any", "2 any")

func fedWrites(f *fixture) {
	s := f.newFed()(people)
	watching, err := s.store.Watch(f.Context(), list("id"), false)
	f.ok(err)
	f.equal(watching, store.Watching{Logged: true})
	f.holds(triggersOnIt)
	f.equal(s.after("t1", everyWrite), everyChange)
	f.equal(s.after("t1", "BEGIN; INSERT INTO $t (id) VALUES (3); ROLLBACK; FLUSH BINARY LOGS"), list())

	// A change is dated by its commit, and is returned until a commit forgets it.
	f.exec("BEGIN; INSERT INTO t1 (id) VALUES (4); DO SLEEP(0.1)")
	committed := time.Now()
	f.exec("COMMIT")
	s.catchUp()
	const pause = 50 * time.Millisecond
	time.Sleep(pause)
	for range 2 {
		if age := s.read().Changes[0].Age; age < pause || age > time.Since(committed) {
			f.Errorf("the change is %v old", age)
		}
	}
}

func fedKeys(f *fixture) {
	table := f.newFed()
	keys := [][2]string{
		{
			"TINYINT",
			"-128",
		},
		{"TINYINT UNSIGNED", "255"},
		{"SMALLINT UNSIGNED", "65535"},
		{"MEDIUMINT UNSIGNED", "16777215"},
		{"MEDIUMINT", "-5"},
		{"INT UNSIGNED ZEROFILL", "42"},
		{"INT UNSIGNED", "4294967295"},
		{"BIGINT UNSIGNED", "18446744073709551615"},
		{"BOOLEAN", "1"},
		{
			"BIT(64)",
			"18446744073709551615",
		},
		{"BIT(1)", "1"},
		{"YEAR", "2155"},
		{"YEAR", "0"},
		{"DECIMAL(30,10)", "-12345678901234567890.05"},
		{
			"DOUBLE",
			"1e300",
		},
		{"DATE", "'0000-00-00'"},
		{"DATE", "'2027-01-02'"},
		{"TIME(3)", "'-838:00:01.5'"},
		{"DATETIME(6)", "'0001-01-02 03:04:05.06'"},
		{"TIMESTAMP(2)", "'2027-01-02 03:04:05.5'"},
		{"CHAR(90)", "'é😀 '"},
		{"VARCHAR(9)", `'"é, '`},
		{"VARCHAR(9) CHARSET latin1", "'é€'"},
		{
			"VARCHAR(9) CHARSET utf8mb3",
			"'é'",
		},
		{"BINARY(4)", "x'ff2000'"},
		{"VARBINARY(4)", "x'00ff00'"},
		{"ENUM('a', 'é')", "'é'"},
		{"SET('a', 'b', 'c')", "'c,a'"},
	}
	f.exec("SET sql_mode = '', time_zone = '+05:00'")
	made := 0
	for part := range slices.Chunk(keys, 7) {
		var columns, names, values []string
		for i, key := range part {
			names = append(names, "k"+itoa(i))
			columns, values = append(columns, names[i]+" "+key[0]), append(values, key[1])
		}
		slices.Reverse(names)
		s := table(strings.Join(columns, ",") + ", PRIMARY KEY (" + strings.Join(names, ",") + ")")
		made++
		f.equal(
			s.after("t"+itoa(made), "INSERT INTO $t VALUES ("+strings.Join(values, ",")+")"),
			list(s.read().Rows[0].Key(s.view.Key)+" any"),
		)
	}
	undecoded := [][2]string{{"VARCHAR(9) CHARSET utf16", "'a'"}, {"VARCHAR(9) CHARSET latin1", "x'81'"}, {"ENUM('a')", "'wrong'"}}
	if !f.isMySQL() {
		undecoded = append(undecoded, [2]string{"INET6", "'::1'"})
	}
	for _, key := range undecoded {
		made++
		f.equal(table("k "+key[0]+" PRIMARY KEY").after("t"+itoa(made), "INSERT INTO $t VALUES ("+key[1]+")"), list(missed))
	}
}

func fedColumns(f *fixture) {
	table := f.newFed()
	s := table("doc JSON, shape POINT, body LONGBLOB, secret INT INVISIBLE, twice INT AS (secret * 2), id INT PRIMARY KEY")
	f.equal(s.after("t1", `INSERT INTO $t (id, doc, shape) VALUES (1, '{"a": [1.5, "long enough"]}', POINT(1, 2));
		UPDATE $t SET shape = POINT(2, 1), body = 'x'`), list("1 any", "1 shape+body"))
	if f.isMySQL() {
		f.exec("SET binlog_row_value_options = PARTIAL_JSON")
	} else {
		f.equal(table("v TEXT COMPRESSED, id INT PRIMARY KEY").after("t2", "INSERT INTO $t VALUES (NULL, 1)"), list(missed))
	}
	f.equal(s.after("t1", "UPDATE $t SET doc = JSON_SET(doc, '$.a[0]', 2)"), list("1 doc"))
	f.equal(s.after("t1", "UPDATE $t SET body = REPEAT('x', 5000000)"), list(missed))
}

func fedImages(f *fixture) {
	table := f.newFed()
	s := table("id INT PRIMARY KEY, name TEXT, score FLOAT")
	for _, image := range list("MINIMAL", "NOBLOB") {
		f.exec("SET binlog_row_image = " + image)
		f.equal(s.after("t1", everyWrite), everyChange)
	}
	// Such an image has only the primary key.
	s = table("id INT PRIMARY KEY, code INT NOT NULL UNIQUE, v INT")
	s.view.Key = []int{1}
	s.read()
	f.equal(s.after("t2", "SET binlog_row_image = MINIMAL; INSERT INTO $t VALUES (1, 7, 0)"), list("7 any"))
	f.equal(s.after("t2", "UPDATE $t SET v = 1"), list(missed))
}

func fedCompressed(f *fixture) {
	s := f.newFed()(people)
	if f.isMySQL() {
		f.exec("SET binlog_transaction_compression = 1")
	} else {
		f.exec("SET GLOBAL log_bin_compress = 1, GLOBAL log_bin_compress_min_len = 10")
		defer f.exec("SET GLOBAL log_bin_compress = 0")
	}
	f.equal(s.after("t1", "BEGIN; "+everyWrite+"; COMMIT; CREATE TABLE another (id INT)"), everyChange)
	f.equal(s.after("t1", "TRUNCATE TABLE $t"), list(missed))
}

func fedUnknownRows(f *fixture) {
	s := f.newFed()(people)
	for _, statements := range list(
		"INSERT INTO $t (id) SELECT 1 + n + 10000 * m FROM "+numbers(4)+", (SELECT 0 m UNION SELECT 1 UNION SELECT 2) more",
		"TRUNCATE $t",
		"SET binlog_format = STATEMENT; INSERT INTO $t (id) VALUES (1); SET binlog_format = ROW",
		"XA START 'x'; UPDATE $t SET id = 2; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'",
	) {
		f.equal(s.after("t1", statements), list(missed))
	}
	f.equal(s.after("t1", "UPDATE $t SET name = 'a'"), list("2 name"))
	// The write may not have been visible to the first comparison.
	f.eventually("a second comparison", func() bool { return s.news().Missed })
	s.read()
	f.equal(s.news().Missed, false)

	f.exec("ALTER TABLE t1 MODIFY score FLOAT FIRST")
	s.describe()
	f.equal(s.after("t1", "DO 0"), list(missed))
	f.equal(s.after("t1", "UPDATE $t SET score = 5"), list("2 score"))
}

func fedOwnWrites(f *fixture) {
	table := f.newFed()
	f.exec("CREATE TABLE t (" + people + "); CREATE TRIGGER own AFTER INSERT ON t FOR EACH ROW INSERT INTO t1 VALUES (NEW.id)")
	audit := table("id INT PRIMARY KEY")
	s := fed{f.open("t"), audit.marker}
	s.read()
	_, err := s.try(store.Ledger{Base: map[string][]byte{"1": {1}}}, insert("1", "", ""))
	f.ok(err)
	f.equal(s.after("t", "INSERT INTO $t (id) VALUES (6)"), list("6 any"))
	f.equal(audit.after("t1", "DO 0"), list("1 any", "6 any"))
}

// fedLate wants a key named again until its write is sure to be visible, and then no more.
func fedLate(f *fixture) {
	s := f.newFed()(people)
	start := time.Now()
	f.equal(s.after("t1", "INSERT INTO $t (id) VALUES (1)"), list("1 any"))
	clock, heard, namedLate := testenv.NewClock(f), time.Now(), false
	f.eventually("the last repeat", func() bool {
		allDue := clock.Since(heard) > lastEcho+quiet
		snapshot := s.news()
		f.equal(len(snapshot.Changes), 0)
		namedLate = namedLate || slices.Equal(snapshot.Doubtful, list("1")) && time.Since(start) > lastEcho
		return namedLate && allDue
	})
	clock.Sleep(quiet)
	f.equal(s.news(), store.Snapshot{})
}

func fedGap(f *fixture) {
	s := f.newFed()(people)
	f.exec("KILL " + f.dumps("follower_" + f.database())[0] + "; INSERT INTO t1 (id) VALUES (1)")
	f.eventually("word of the gap", func() bool { return s.news().Missed })
}
