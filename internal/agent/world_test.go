package agent_test

import (
	"bytes"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"hash/crc32"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/memstore"
	"github.com/sheetsync/sheetsync/internal/store/memstore/memsql"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
)

type row = []any

// world is a sandbox, a database and an agent that syncs tab Orders with table orders.
// Its clock is synctest's, so grace periods and back-off take no time.
type world struct {
	*testing.T
	server *sandbox.Server
	sheet  *sandbox.Spreadsheet
	dsn    string
	db     *sql.DB
	// memory stands in for those two, if it is set.
	memory *memstore.Database
	agent  *agent.Agent
	// sync is the agent's only entry, which a test may change between runs.
	sync    *agent.Settings
	signals *signalledDatabase
	running *agent.Running
	log     sharedLog
	// sabotage takes a safeguard from each stepper, to show what is lost without it.
	sabotage func(*push.Writer)
}

// sharedLog takes the lines of several loggers.
type sharedLog struct {
	mu sync.Mutex
	bytes.Buffer
}

func (l *sharedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Buffer.Write(line)
}

// signalledDatabase wakes its listeners when a test says so. A wait for the binlog would stop synctest's clock.
type signalledDatabase struct {
	store.Database
	mu    sync.Mutex
	wakes map[string]func()
}

func (d *signalledDatabase) Listen(_ context.Context, table string, wake func(), say func(string)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wakes[table] = wake
	say("a test")
}

func (d *signalledDatabase) wake(table string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wakes[table]()
}

const tab = "Orders"

var everyServer = flag.Bool("every-server", false, "run the stories that run in memory on each kind of server too, not on one")

// story runs a test on a store in memory, and on a server. The kinds of server take turns.
func story(t *testing.T, test func(w *world)) { storyWith(t, sandbox.Options{}, test) }

func storyWith(t *testing.T, options sandbox.Options, test func(w *world)) {
	t.Run("memory", func(t *testing.T) { memoryStory(t, options, test) })
	t.Run("server", func(t *testing.T) { storyOn(t, serversInTurn(t), options, test) })
}

// oneServerStory is for a story that needs MySQL, but is about the agent.
func oneServerStory(t *testing.T, test func(w *world)) {
	storyOn(t, serversInTurn(t), sandbox.Options{}, test)
}

func serversInTurn(t *testing.T) []mysqltest.Program {
	programs := mysqltest.Programs(t)
	if *everyServer {
		return programs
	}
	turn := int(crc32.ChecksumIEEE([]byte(t.Name()))) % len(programs)
	return programs[turn : turn+1]
}

func memoryStory(t *testing.T, options sandbox.Options, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := newSheetWorld(t, options)
		w.useMemory()
		test(w)
	})
}

// serverStory is for a story that needs more of MySQL than package memsql has, or looks into the tables that the store keeps for itself.
func serverStory(t *testing.T, test func(w *world)) { serverStoryWith(t, sandbox.Options{}, test) }

func serverStoryWith(t *testing.T, options sandbox.Options, test func(w *world)) {
	storyOn(t, mysqltest.Programs(t), options, test)
}

func storyOn(t *testing.T, programs []mysqltest.Program, options sandbox.Options, test func(w *world)) {
	for _, program := range programs {
		t.Run(string(program.Flavour), func(t *testing.T) {
			dsn := mysqltest.Shared(t, program).NewDatabase(t)
			synctest.Test(t, func(t *testing.T) { test(newWorld(t, dsn, options)) })
		})
	}
}

func (w *world) useMemory() {
	w.memory = &memstore.Database{}
	w.signals.Database = w.memory
}

func newWorld(t *testing.T, dsn string, options sandbox.Options) *world {
	w := newSheetWorld(t, options)
	w.connect(dsn)
	return w
}

func (w *world) connect(dsn string) {
	database, err := mysqlstore.New(dsn)
	w.must(err)
	w.dsn, w.db, w.signals.Database = dsn, mysqltest.Connect(w, dsn), database
}

// newSheetWorld has no database yet.
func newSheetWorld(t *testing.T, options sandbox.Options) *world {
	w := &world{T: t, server: sandbox.New(options), signals: &signalledDatabase{wakes: map[string]func(){}}}
	w.sheet = w.server.Create("test")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the agent's log:\n%s", &w.log)
		}
	})
	w.agent = &agent.Agent{
		Google: gsheets.Settings{
			Endpoint:          gsheets.Endpoint{BaseURL: "http://sandbox.test", Transport: w.server.Transport()},
			Credentials:       gsheets.Credentials{ClientID: "id", ClientSecret: "secret", RefreshToken: "token"},
			RequestsPerMinute: 60_000,
		},
		Syncs: []agent.Settings{{
			Spreadsheet: w.sheet.ID, Tab: tab, Database: w.signals, Table: "orders", AddColumns: new(true), Conflicts: merge.LastWriteWins,
			DraftGrace: agent.DefaultDraftGrace, DeleteGrace: agent.DefaultDeleteGrace,
		}},
		Log: slog.New(slog.NewTextHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	w.sync = &w.agent.Syncs[0]
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) exec(statements string, args ...any) {
	w.Helper()
	if w.memory != nil {
		w.cells(statements, args...)
		return
	}
	_, err := w.db.Exec(statements, args...)
	w.must(err)
}

// cells returns a query's rows, with "-" for NULL.
func (w *world) cells(query string, args ...any) (all [][]string) {
	w.Helper()
	if w.memory != nil {
		return w.cellsInMemory(query, args...)
	}
	rows, err := w.db.Query(query, args...)
	w.must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	w.must(err)
	for rows.Next() {
		values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		w.must(rows.Scan(targets...))
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = value.String
			if !value.Valid {
				texts[i] = "-"
			}
		}
		all = append(all, texts)
	}
	w.must(rows.Err())
	return all
}

func (w *world) cellsInMemory(query string, args ...any) (all [][]string) {
	w.Helper()
	rows, err := memsql.Run(w.memory, query, args...)
	w.must(err)
	for _, values := range rows {
		texts := slices.Repeat([]string{"-"}, len(values))
		for i, value := range values {
			if value != nil {
				texts[i] = *value
			}
		}
		all = append(all, texts)
	}
	return all
}

// query returns each row as a line, with spaces between its values.
func (w *world) query(query string, args ...any) (lines []string) {
	w.Helper()
	for _, cells := range w.cells(query, args...) {
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines
}

// fill makes the tab, with these rows from A1 on.
func (w *world) fill(rows ...row) {
	w.sheet.AddTab(tab, 0, 0)
	w.sheet.Set(tab, "A1", rows)
}

func (w *world) set(address string, values ...any) { w.sheet.Set(tab, address, []row{values}) }

// lines returns the tab's rows under a header in its first row, in some columns, with "-" for an empty cell.
func (w *world) lines(headers ...string) (lines []string) {
	w.Helper()
	values := w.sheet.Values(tab)
	if len(values) == 0 {
		w.Fatal("the tab is missing or empty")
	}
	for _, cells := range values[1:] {
		var picked []string
		for _, header := range headers {
			switch at := slices.Index(values[0], any(header)); {
			case at < 0:
				w.Fatalf("the header %v lacks %q", values[0], header)
			case at >= len(cells) || cells[at] == nil:
				picked = append(picked, "-")
			default:
				picked = append(picked, fmt.Sprint(cells[at]))
			}
		}
		lines = append(lines, strings.Join(picked, " "))
	}
	return lines
}

// once syncs until settled, and returns the only report.
func (w *world) once() agent.Report {
	w.Helper()
	reports := w.agent.Once(w.Context())
	if len(reports) != 1 {
		w.Fatalf("got the reports %v, want one", reports)
	}
	return reports[0]
}

// settle syncs, and wants all to be in step, so that a second run writes nothing.
func (w *world) settle() {
	w.Helper()
	if report := w.once(); report.Err != nil || report.Held != nil || report.Halt.Plan != "" {
		w.Fatalf("the sync did not settle: %+v", report)
	}
	writes := w.server.Stats().Writes
	if report := w.once(); report.Err != nil || w.server.Stats().Writes != writes {
		w.Fatalf("a second run made %d writes, and reported %+v", w.server.Stats().Writes-writes, report)
	}
}

// stepper returns the sync as a running agent has it, to be driven one cycle at a time.
func (w *world) stepper(batchCells int) *agent.Stepper {
	stepper, err := agent.NewStepper(w.Context(), w.agent, func(writer *push.Writer) {
		if batchCells > 0 {
			writer.Editor.Limits.Cells = batchCells
		}
		if w.sabotage != nil {
			w.sabotage(writer)
		}
	})
	w.must(err)
	w.Cleanup(stepper.Kill)
	return stepper
}

// finish runs cycles until the sync has settled.
func (w *world) finish(stepper *agent.Stepper) (report agent.Report) {
	w.Helper()
	for range 200 {
		var settled bool
		report, settled = stepper.Step(w.Context())
		if settled {
			return report
		}
		time.Sleep(agent.DefaultPoll)
	}
	w.Fatalf("the sync does not settle: %+v", report)
	return report
}

func (w *world) conflicts() (all []merge.Conflict) {
	w.Helper()
	w.must(w.agent.Conflicts(w.Context(), "", 0, func(_ string, c store.LoggedConflict) error {
		all = append(all, c.Conflict)
		return nil
	}))
	return all
}

func (w *world) same(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func (w *world) contains(text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.Errorf("%q lacks %q", text, word)
		}
	}
}

// orders syncs a table of three rows into a new tab, whose columns are id, item, qty and _status.
func (w *world) orders() {
	w.Helper()
	w.exec(`CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(20) NOT NULL, qty INT);
		INSERT INTO orders VALUES (1, 'rye', 10), (2, 'bun', 20), (3, 'tea', 30)`)
	w.settle()
}

// both wants the same lines of the tab and of the table, which is read in the order of its first column.
func (w *world) both(columns string, want ...string) {
	w.Helper()
	w.same("the table", w.query("SELECT "+columns+" FROM orders ORDER BY 1"), want)
	w.same("the tab", slices.Sorted(slices.Values(w.lines(strings.Split(columns, ", ")...))), slices.Sorted(slices.Values(want)))
}

func (w *world) header() []any { return w.sheet.Values(tab)[0] }

// do applies requests as a person, with TAB for the tab's id.
func (w *world) do(requests string) {
	w.Helper()
	grid, _ := w.sheet.Tab(tab)
	w.must(w.sheet.Do(strings.ReplaceAll(requests, "TAB", fmt.Sprint(grid.ID))))
}

// fails wants the sync to fail with an error that has these words.
func (w *world) fails(words ...string) {
	w.Helper()
	report := w.once()
	if report.Err == nil {
		w.Fatalf("the sync did not fail: %+v", report)
	}
	w.contains(report.Err.Error(), words...)
}

// beforeEdit acts once, between the agent's reading and the batch that edits rows.
func (w *world) beforeEdit(act func()) {
	w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
		if act != nil && bytes.Contains(call.Body, []byte("_sheetsync receipt")) {
			act()
			act = nil
		}
		return sandbox.NoFault
	})
}
