package agent_test

import (
	"cmp"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/mysqld"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
)

var histories = flag.Int("histories", 0, "how many histories a race test runs on each store for each way to notice changes")

// historiesOr returns how many histories were asked for, or else a test's usual number.
func historiesOr(usual int) int { return cmp.Or(*histories, usual) }

// noticing is a way in which the agent learns of the table's changes.
type noticing string

const (
	byTriggers   noticing = "triggers"
	byBinlog     noticing = "binlog"
	byComparison noticing = "neither"
)

func TestRace(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for _, way := range []noticing{byTriggers, byBinlog, byComparison} {
			t.Run(string(way), func(t *testing.T) {
				events := []string{"repair", "conflict", "crash", "fault", "cascade", "slow commit", "paste", "partial cycle", "wrong hint"}
				if way != byComparison {
					events = append(events, "logged change")
				} else {
					events = append(events, "compared change")
				}
				race(t, historiesOr(21), onMySQL(t, server, way), 10, events...)
			})
		}
	})
}

// followBinlog returns a database whose binary log is being read. Call it outside any
// synctest bubble, since a goroutine that waits for the server would stop the bubble's clock.
func followBinlog(t *testing.T, server *mysqltest.Server) (dsn string, database store.Database) {
	if server.Flavour == mysqltest.MariaDB {
		server = mysqltest.Private(t, server.Flavour, mysqld.BinlogArgs...)
	}
	dsn = server.NewDatabase(t)
	database, err := mysqlstore.New(dsn)
	if err != nil {
		t.Fatal(err)
	}
	said := make(chan string, 1)
	var listening sync.WaitGroup
	t.Cleanup(listening.Wait)
	listening.Go(func() {
		database.Listen(t.Context(), "any", func() {}, func(how string) {
			select {
			case said <- how:
			default:
			}
		})
	})
	if how := <-said; how != "following the binary log" {
		t.Fatal(how)
	}
	return dsn, database
}

// countingDatabase counts the partial cycles that the store's log has named a row for.
type countingDatabase struct {
	store.Database
	h *history
}

type countingStore struct {
	store.Table
	h *history
}

func (d countingDatabase) Open(ctx context.Context, table string) (store.Table, error) {
	opened, err := d.Database.Open(ctx, table)
	if err != nil {
		return nil, err
	}
	return countingStore{opened, d.h}, nil
}

func (s countingStore) Outside(ctx context.Context, view store.View, keys []string) ([]string, error) {
	return store.Outside(ctx, s.Table, view, keys)
}

func (s countingStore) Changes(ctx context.Context, view store.View) (store.Snapshot, error) {
	snapshot, err := s.Table.Changes(ctx, view)
	if len(snapshot.Changes) > 0 && !snapshot.Missed {
		s.h.count("logged change")
	}
	if len(snapshot.Doubtful) > 0 && !snapshot.Missed {
		s.h.count("compared change")
	}
	return snapshot, err
}

// onMySQL has a table whose key MySQL assigns, and one whose key people type.
func onMySQL(t *testing.T, server *mysqltest.Server, way noticing) func(*history) application {
	var dsn string
	var followed store.Database
	if way == byBinlog {
		dsn, followed = followBinlog(t, server)
	} else {
		dsn = server.NewDatabase(t)
	}
	return onDatabase(t, dsn, followed, way)
}

// onDatabase takes the store to use, unless that is nil.
func onDatabase(t *testing.T, dsn string, database store.Database, way noticing) func(*history) application {
	const rest = `tag VARCHAR(20) NOT NULL, a VARCHAR(40), b VARCHAR(40), c VARCHAR(40), parent INT,
		FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE`
	_, err := mysqltest.Connect(t, dsn).Exec(`CREATE TABLE parents (id INT PRIMARY KEY);
		CREATE TABLE numbered (id BIGINT AUTO_INCREMENT PRIMARY KEY, ` + rest + `);
		CREATE TABLE named (id VARCHAR(20) PRIMARY KEY, ` + rest + ")")
	if err != nil {
		t.Fatal(err)
	}
	return func(h *history) application {
		h.connect(dsn)
		if database != nil {
			h.signals.Database = database
		}
		h.sync.Database, h.sync.Triggers = countingDatabase{h.sync.Database, h}, way == byTriggers
		h.sync.Table = pick(h, "numbered", "numbered", "named")
		h.exec("DELETE FROM numbered; DELETE FROM named; DELETE FROM parents; INSERT INTO parents VALUES (0), (1), (2), (3)")
		for _, own := range h.query(`SHOW TABLES LIKE 'sync\_%'`) {
			h.exec("DELETE FROM " + own)
		}
		return &mysqlApplication{h: h, table: h.sync.Table, via: h.db}
	}
}

type mysqlApplication struct {
	h     *history
	table string
	via   interface {
		Exec(query string, args ...any) (sql.Result, error)
	}
	slow *slowTransaction
}

// slowTransaction has made its write, which others see only once it commits.
type slowTransaction struct {
	*sql.Tx
	tag       string
	committed func()
}

func (m *mysqlApplication) recordsWhere(where string) (records []record) {
	for _, cells := range m.h.cells("SELECT id, tag, IFNULL(a, ''), IFNULL(b, ''), IFNULL(c, '') FROM " + m.table + where + " ORDER BY tag") {
		records = append(records, record{"id": cells[0], "tag": cells[1], "a": cells[2], "b": cells[3], "c": cells[4]})
	}
	return records
}

func (m *mysqlApplication) records() []record { return m.recordsWhere("") }

func (m *mysqlApplication) unlocked() []record {
	return slices.DeleteFunc(m.records(), func(r record) bool { return m.slow != nil && r["tag"] == m.slow.tag })
}

func (m *mysqlApplication) exec(statement string, args ...any) {
	_, err := m.via.Exec(statement, args...)
	m.h.must(err)
}

func (m *mysqlApplication) insert(r record) {
	m.exec(
		"INSERT INTO "+m.table+" (id, tag, a, b, parent) VALUES (NULLIF(?, ''), ?, ?, ?, ?)",
		m.typedKey(r["tag"]),
		r["tag"],
		r["a"],
		r["b"],
		m.h.random.IntN(4),
	)
}

func (m *mysqlApplication) update(r record, column, value string) {
	m.exec("UPDATE "+m.table+" SET "+column+" = NULLIF(?, '') WHERE id = ?", value, r["id"])
}

func (m *mysqlApplication) remove(r record) { m.exec("DELETE FROM "+m.table+" WHERE id = ?", r["id"]) }

func (m *mysqlApplication) typedKey(tag string) string {
	if m.table == "named" {
		return "k" + tag
	}
	return ""
}

func (m *mysqlApplication) quirks() []func() { return []func(){m.cascade, m.beginSlow, m.rest} }

// cascade deletes rows without firing a trigger.
func (m *mysqlApplication) cascade() {
	h := m.h
	parent := h.random.IntN(4)
	if doomed := m.recordsWhere(fmt.Sprint(" WHERE parent = ", parent)); m.slow == nil && doomed != nil {
		h.count("cascade")
		m.exec("DELETE FROM parents WHERE id = ?; INSERT INTO parents VALUES (?)", parent, parent)
		for _, r := range doomed {
			h.note("store: delete %v", r)
			h.deleted(merge.Store, r["tag"], r)
		}
	}
}

func (m *mysqlApplication) beginSlow() {
	h := m.h
	r, found := h.pickInStore()
	if !found || m.slow != nil {
		return
	}
	tx, err := h.db.Begin()
	h.must(err)
	inside := &mysqlApplication{h: h, table: m.table, via: tx}
	h.note("store: begin")
	if h.chance(0.3) {
		m.slow = &slowTransaction{Tx: tx, committed: h.insertBy(inside.insert)}
	} else {
		m.slow = &slowTransaction{tx, r["tag"], h.updateBy(inside.update, r, pick(h, edited...))}
	}
}

func (m *mysqlApplication) rest() {
	if m.slow != nil {
		m.h.count("slow commit")
		m.h.must(m.slow.Commit())
		m.slow.committed()
		m.slow = nil
	}
}

func (m *mysqlApplication) checksums() []string {
	return m.h.query("CHECKSUM TABLE " + m.table + ", sync_base, sync_state, sync_conflicts, sync_archive")
}

// A transaction leaves nothing half done, to be settled at opening or looked for in the end.
func (m *mysqlApplication) opening() func(error) { return func(error) {} }
func (m *mysqlApplication) inspect()             {}
