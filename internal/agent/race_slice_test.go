package agent_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
	"github.com/sheetsync/sheetsync/internal/testenv"
)

// Any value with an exclamation mark takes its row out of the slice. So one that the application wrote was never inside, and is a secret.
// It has two, since in the server's replies the next field's length may be the byte of one.
const inSlice = "CONCAT_WS('', a, b, c) NOT LIKE '%!%'"

var secretValue = regexp.MustCompile(`[\w.]*store\d+!!`)

func TestRaceOfASlice(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for _, way := range []noticing{byTriggers, byBinlog, byComparison} {
			t.Run(string(way), func(t *testing.T) {
				events := []string{
					"left by the store",
					"left by the sheet",
					"left under a write",
					"came back",
					"outside key",
					"crash",
					"partial cycle",
				}
				race(t, historiesOr(36)/4, onSlice(t, server, way), 10, events...)
			})
		}
	})
}

// onSlice has the agent reach the server through a proxy that sees all it is sent, unless it follows the binary log, which has every row.
func onSlice(t *testing.T, server *mysqltest.Server, way noticing) func(*history) application {
	dsn := server.NewDatabase(t)
	config, _ := mysql.ParseDSN(dsn)
	proxy := testenv.NewProxy(t, config.Addr)
	var database store.Database
	database, _ = mysqlstore.New(strings.Replace(dsn, config.Addr, proxy.Address(), 1))
	if way == byBinlog {
		dsn, database = followBinlog(t, server)
	}
	direct, _ := mysqlstore.New(dsn)
	setUp := onDatabase(t, dsn, database, way)
	return func(h *history) application {
		s := &slicing{mysqlApplication: setUp(h).(*mysqlApplication), proxy: proxy, wasOutside: map[string]bool{}}
		h.slice = s
		proxy.TakeReplies()
		h.sync.Selection.Where.Text = inSlice
		h.signals.Database = guardedDatabase{selectFrom(database, *h.sync), s}
		s.direct = selectFrom(direct, *h.sync)
		h.exec("INSERT INTO " + s.table + " (id, tag, a) VALUES (-1, 'stranger', 'store0!!')")
		return s
	}
}

// slicing is an application whose rows enter and leave the tab's slice. One of them, the stranger, never enters.
type slicing struct {
	*mysqlApplication
	proxy *testenv.Proxy
	// direct is for the undo command, which may read any row.
	direct     store.Database
	wasOutside map[string]bool
}

func (s *slicing) connectUndo() (store.Database, func()) { return s.direct, func() {} }

func (s *slicing) records() []record { return s.recordsWhere(" WHERE tag <> 'stranger'") }

func (s *slicing) unlocked() []record {
	return slices.DeleteFunc(s.mysqlApplication.unlocked(), func(r record) bool { return r["tag"] == "stranger" })
}

func (s *slicing) quirks() []func() {
	return append(s.mysqlApplication.quirks(), s.bringOneBack, s.bringOneBack, s.typeOutsideKey)
}

func (s *slicing) outsideValue(side merge.Side, tag, column string) string {
	s.h.count("left by the " + string(side))
	s.wasOutside[tag] = true
	return fmt.Sprintf("%s.%s.%s%d!!", tag, column, side, s.h.values)
}

func isOutside(r record) bool { return strings.Contains(r["a"]+r["b"]+r["c"], "!") }

// insideValue is nextValue for one that keeps no row out.
func (s *slicing) insideValue(side merge.Side, tag, column string) string {
	s.h.values++
	return fmt.Sprintf("%s.%s.%s%d", tag, column, side, s.h.values)
}

func (s *slicing) bringOneBack() {
	if outside := slices.DeleteFunc(s.unlocked(), func(r record) bool { return !isOutside(r) }); len(outside) > 0 {
		s.h.count("came back")
		s.bringBack(pick(s.h, outside...))
	}
}

func (s *slicing) bringBack(r record) {
	for _, column := range edited {
		if strings.Contains(r[column], "!") {
			s.write(r, column, s.insideValue(merge.Store, r["tag"], column))
		}
	}
}

// takeOutUnder sometimes takes a row out of the slice just as the agent is about to write to it.
func (s *slicing) takeOutUnder(writes []merge.Write) {
	h, w := s.h, pick(s.h, writes...)
	for _, r := range s.unlocked() {
		if w.Old != nil && r["id"] == w.Old[0] && h.actions > 0 && h.chance(0.3) {
			h.count("left under a write")
			h.values++
			column := pick(h, edited...)
			s.write(r, column, s.outsideValue(merge.Store, r["tag"], column))
		}
	}
}

func (s *slicing) write(r record, column, value string) {
	s.h.note("store: %s.%s %q -> %q", r["tag"], column, r[column], value)
	s.update(r, column, value)
	s.h.wrote(merge.Store, r["tag"], column, r[column], value)
}

func (s *slicing) typeOutsideKey() {
	s.h.count("outside key")
	number := s.h.blankRow()
	s.h.typeIn(number, "id", "-1")
	s.h.typeIn(number, "b", ".b.intruder")
}

func (s *slicing) checkUnseen(where string, text []byte) {
	if secret := secretValue.Find(text); secret != nil {
		s.h.fault("%s has %q, from outside the slice", where, secret)
	}
}

// end checks that the tab has the slice's rows, and others only if they are held. Then all rows enter it, to be judged as ever.
func (s *slicing) end(stepper *agent.Stepper) {
	h := s.h
	// While a key is repeated, a missing row at its place is left undecided.
	for _, r := range h.sheetRecords() {
		if r.cells["id"] == "-1" {
			h.set(fmt.Sprint("A", r.number+1), make(row, len(h.sheet.Values(h.title)[0]))...)
		}
	}
	h.finish(stepper)
	var shown, inside []string
	for _, r := range h.sheetRecords() {
		if len(r.cells) > 0 && !strings.HasPrefix(r.cells["_status"], merge.HeldPrefix) {
			shown = append(shown, r.cells["tag"])
		}
	}
	for _, r := range s.records() {
		if !isOutside(r) {
			inside = append(inside, r["tag"])
		}
		s.bringBack(r)
	}
	slices.Sort(shown)
	if !slices.Equal(shown, slices.Sorted(slices.Values(inside))) {
		h.fault("the tab has the rows %v, and the slice %v", shown, inside)
	}
	s.tidySheet()
	// To delete a row that has left the slice deletes nothing.
	for tag := range s.wasOutside {
		h.broughtBack[tag] = true
	}
	h.finish(stepper)
}

// tidySheet has a person replace each value that keeps a row out.
func (s *slicing) tidySheet() {
	h := s.h
	for _, r := range h.sheetRecords() {
		for _, column := range edited {
			if old := r.cells[column]; strings.Contains(old, "!") {
				value := s.insideValue(merge.Sheet, r.cells["tag"], column)
				h.note("sheet: row %d %q -> %q", r.number, old, value)
				h.typeIn(r.number, column, value)
				h.wrote(merge.Sheet, r.cells["tag"], column, old, value)
			}
		}
	}
}

func (s *slicing) inspect() {
	s.checkUnseen("a reply of the database", s.proxy.TakeReplies())
	s.checkUnseen("the tab", fmt.Append(nil, s.h.sheet.Values(s.h.title)))
}

func (s *slicing) outsideRows() []string {
	return s.h.query("SELECT * FROM " + s.table + " WHERE NOT (" + inSlice + ") ORDER BY id")
}

// guardedDatabase checks that no commit changes a row outside the slice, or adds one.
type guardedDatabase struct {
	store.Database
	s *slicing
}

type guardedStore struct {
	store.Table
	s *slicing
}

func (d guardedDatabase) Open(ctx context.Context, table string) (store.Table, error) {
	opened, err := d.Database.Open(ctx, table)
	return guardedStore{opened, d.s}, err
}

func (g guardedStore) Outside(ctx context.Context, view store.View, keys []string) ([]string, error) {
	return store.Outside(ctx, g.Table, view, keys)
}

func (g guardedStore) Commit(ctx context.Context, view store.View, writes []merge.Write, record func([]merge.Outcome) store.Ledger) error {
	if len(writes) == 0 {
		return g.Table.Commit(ctx, view, writes, record)
	}
	g.s.takeOutUnder(writes)
	before, left := g.s.outsideRows(), 0
	err := g.Table.Commit(ctx, view, writes, func(outcomes []merge.Outcome) store.Ledger {
		for i, outcome := range outcomes {
			if outcome.Left && writes[i].Op == merge.Update {
				left++
			}
		}
		return record(outcomes)
	})
	after := g.s.outsideRows()
	changed := slices.ContainsFunc(before, func(row string) bool { return !slices.Contains(after, row) })
	if changed || len(after) > len(before)+left {
		g.s.h.fault("a commit of %v changed the rows outside the slice from %q to %q", writes, before, after)
	}
	return err
}
