package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/sheetsync/sheetsync/acceptance/workload"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/mysqld"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/sandbox/trigger"
)

// The places of columns in the tab.
const idColumn, amountColumn, quantityColumn = 0, 3, 4

const (
	// patience is how long a change may take before it counts as never arriving.
	patience = 5 * time.Minute
	// defaultQuota is Google's, for reads and for writes in a minute.
	defaultQuota = 60
)

type liveCase struct {
	rows int
	// Each of spreadsheets has so many tabs, and instances of the agent share them. Zero stands for one.
	spreadsheets, tabs, instances int
	// binlog gives the agent's account the right to follow it.
	binlog, hints, modelled bool
	// triggers is the setting of that name.
	triggers bool
	// quota is Google's, and otherwise there is none.
	quota bool
	// baseline has a plain loop in place of the agent.
	baseline bool
	// where is the setting of that name.
	where string
}

// pair is a tab and the table that it is synced with.
type pair struct {
	sheet        *sandbox.Spreadsheet
	title, table string
	// tab is known once the tab has been filled.
	tab int
	// stride is the distance between the ids of its rows, if that is more than 1.
	stride int
}

// id returns that of the row with an index in the tab.
func (p *pair) id(row int) int { return row * max(1, p.stride) }

// live is a running agent, between stores and tabs that are in step. The
// sandbox is in this process, so that looking at a cell costs no quota and next to no time.
type live struct {
	liveCase
	// pair is the first of pairs, and in most cases the only one.
	*pair
	pairs []*pair
	// ctx ends with the agent, so that nothing waits for a dead one.
	ctx  context.Context
	fail context.CancelCauseFunc

	db *sql.DB
	// database is the name of db, and of the agent's account.
	database string
	google   *sandbox.Server
	api      *httptest.Server
	// fromGoogle counts the bytes of replies, and written the values handed out.
	fromGoogle, written atomic.Int64

	agents  []*agentProcess
	trigger *trigger.Trigger
	// firstSync lasts from the agent's start until all tabs show their rows.
	firstSync result
}

// withSandbox gives run the spreadsheets of a case, as yet without tabs or an agent, and tidies after it.
func (b *bench) withSandbox(c liveCase, run func(*live) error) error {
	options := sandbox.Options{AllowAnonymous: c.baseline}
	if c.modelled {
		options.Latency = sandbox.GoogleLatency
	}
	if c.quota {
		options.Quota = defaultQuota
	}
	l := &live{liveCase: c, google: sandbox.New(options)}
	l.ctx, l.fail = context.WithCancelCause(b.ctx)
	for range max(1, c.spreadsheets) {
		sheet := l.google.Create("Bench")
		for range max(1, c.tabs) {
			p := &pair{sheet: sheet, title: ordersTab, table: ordersTable}
			if n := len(l.pairs); n > 0 {
				p.title += strconv.Itoa(n)
				p.table += strconv.Itoa(n)
			}
			l.pairs = append(l.pairs, p)
		}
	}
	l.pair = l.pairs[0]
	l.api = httptest.NewServer(countReplies(l.google, &l.fromGoogle))
	defer l.api.Close()
	err := run(l)
	l.stop()
	if err == nil {
		return nil
	}
	for _, agent := range l.agents {
		err = fmt.Errorf("%w\n%s", err, agent.endOfLog())
	}
	return fmt.Errorf("%+v: %w", c, err)
}

func (l *live) stop() {
	for _, agent := range l.agents {
		agent.stop()
	}
	l.fail(nil)
}

// databases counts those that were made, since cases share a server.
var databases atomic.Int64

// withTables is withSandbox with a database, which has a table of orders for each pair.
func (b *bench) withTables(server *mysqld.Server, c liveCase, run func(*live) error) error {
	name := fmt.Sprint("live", databases.Add(1))
	statements := "CREATE DATABASE %[1]s CHARACTER SET utf8mb4; CREATE USER %[1]s@'127.0.0.1'; " +
		"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, TRIGGER ON %[1]s.* TO %[1]s@'127.0.0.1'; " +
		// With a binary log, the server otherwise lets only administrators make triggers.
		"SET GLOBAL log_bin_trust_function_creators = 1"
	if c.binlog {
		statements += "; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %[1]s@'127.0.0.1'"
	}
	if err := server.Exec(fmt.Sprintf(statements, name)); err != nil {
		return err
	}
	db, err := sql.Open("mysql", server.DSN(name+"?interpolateParams=true&multiStatements=true"))
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxIdleConns(2 * writers)
	return b.withSandbox(c, func(l *live) error {
		l.db = db
		l.database = name
		for _, p := range l.pairs {
			if _, err := b.insertOrders(db, p.table, ordersOf(c.rows)); err != nil {
				return err
			}
		}
		return run(l)
	})
}

func ordersOf(rows int) workload.Workload {
	return workload.Workload{Name: fmt.Sprint(rows, " orders"), Streams: 1, Records: rows}
}

// withLive calls run once an agent has filled new tabs from tables.
func (b *bench) withLive(server *mysqld.Server, c liveCase, run func(*live) error) error {
	return b.withTables(server, c, func(l *live) error {
		if err := b.syncTables(l, server.Addr); err != nil {
			return err
		}
		return run(l)
	})
}

// withAgent calls run once an agent has filled a new tab from a store, given its key in the config.
func (b *bench) withAgent(c liveCase, store string, run func(*live) error) error {
	return b.withSandbox(c, func(l *live) error {
		if err := b.startSyncs(l, syncEntry(l.sheet.ID, l.title, store)); err != nil {
			return err
		}
		return run(l)
	})
}

// syncTables is startSyncs for the tables, given the address at which the agent finds the server.
func (b *bench) syncTables(l *live, address string) error {
	dsn := fmt.Sprintf("%[1]s@tcp(%[2]s)/%[1]s", l.database, address)
	var entries []string
	for _, p := range l.pairs {
		store := fmt.Sprintf("%s, triggers: %t", mysqlTableKey(dsn, p.table, l.where), l.triggers)
		entries = append(entries, syncEntry(p.sheet.ID, p.title, store))
	}
	if err := b.startSyncs(l, entries...); err != nil {
		return err
	}
	// The server, and not the agent, is the witness of how it listens.
	return l.await(fmt.Sprint("the agent to follow the binary log: ", l.binlog), 100*time.Millisecond, func() (bool, error) {
		followers, err := l.count("information_schema.processlist WHERE user = ? AND command LIKE 'Binlog Dump%'", l.database)
		return followers > 0 == l.binlog, err
	})
}

// startSyncs starts the agent with these entries in its config, and waits until all are in step.
func (b *bench) startSyncs(l *live, entries ...string) error {
	token := rand.Text()
	secret := rand.Text()
	settings := `listen: "127.0.0.1:0", status_token: ` + token
	if l.hints {
		settings += ", webhook_secret: " + secret
	}
	if !l.quota {
		settings += ", requests_per_minute: 1000000"
	}
	config, err := b.writeSyncs(settings, entries...)
	if err != nil {
		return err
	}
	start := time.Now()
	for range max(1, l.instances) {
		agent, err := b.startAgent(config, l.api.URL, token, l.fail)
		if err != nil {
			return err
		}
		l.agents = append(l.agents, agent)
	}
	l.trigger = &trigger.Trigger{URL: l.agents[0].url + "/webhook", Secret: secret}
	for _, p := range l.pairs {
		err := l.await("the first sync of "+p.title, 100*time.Millisecond, func() (bool, error) {
			tab, exists := p.sheet.Tab(p.title)
			p.tab = tab.ID
			return exists && p.number(l.rows, idColumn) == p.id(l.rows), nil
		})
		if err != nil {
			return err
		}
	}
	l.firstSync = result{seconds: time.Since(start).Seconds(), calls: float64(l.google.Stats().Calls)}
	return l.await("all syncs to be in step", 250*time.Millisecond, func() (bool, error) { return l.inStep(), nil })
}

// inStep is false also while an agent does not answer.
func (l *live) inStep() bool {
	syncs := 0
	for _, agent := range l.agents {
		syncs += agent.states(l.ctx)[status.InStep]
	}
	return syncs == len(l.pairs)
}

var errGaveUp = errors.New("gave up waiting")

// await looks less often as time goes by, which adds at most a hundredth to a delay.
func (l *live) await(what string, every time.Duration, done func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < patience; {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := l.sleep(max(every, time.Since(start)/100)); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w for %s", errGaveUp, what)
}

func (l *live) sleep(length time.Duration) error {
	select {
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	case <-time.After(length):
		return nil
	}
}

func (l *live) count(from string, args ...any) (n int, err error) {
	err = l.db.QueryRow("SELECT COUNT(*) FROM "+from, args...).Scan(&n)
	return n, err
}

// number returns the whole number in a cell, or 0.
func (p *pair) number(row, column int) int {
	return wholeNumber(p.sheet.ScreenCell(p.tab, row, column).Entry)
}

func wholeNumber(text string) int {
	n, _ := strconv.ParseFloat(text, 64)
	return int(n)
}

// act is a person's action in a tab, with its hint if the case has them.
func (l *live) act(p *pair, action sandbox.Action) (sandbox.Outcome, error) {
	action.Tab = p.tab
	found, err := p.sheet.Act(action)
	action.Row = found.Row
	if err == nil && l.hints {
		err = l.trigger.Fire(l.ctx, p.sheet, action)
	}
	return found, err
}

func typing(row, column, value int) sandbox.Action {
	return sandbox.Action{Verb: sandbox.Type, Row: row, Column: column, Text: strconv.Itoa(value)}
}

// newValue returns a number that no cell has held.
func (l *live) newValue() int { return 1_000_000 + int(l.written.Add(1)) }
