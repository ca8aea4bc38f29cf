package agent_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent"
	changes "github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/store/reportstore"
)

const (
	largestFirst = "SELECT id, item, qty FROM orders ORDER BY qty DESC, id"
	notInReport  = "Not saved: this tab is a report, which has no such row; move it to another tab, or delete it"
)

// report makes the sync a report of a query, or else of the table. It returns the path of the state file.
func (w *world) report(query string) (state string) {
	database, err := mysqlstore.New(w.dsn)
	w.must(err)
	report := mysqlstore.Report{Table: store.Setting{Text: "orders"}, Selection: w.sync.Selection}
	if query != "" {
		report = mysqlstore.Report{Query: store.Setting{Text: query, Place: "query"}, Key: []string{"id"}}
	}
	state = filepath.Join(w.TempDir(), "orders.state")
	w.sync.Database, w.sync.Report, w.sync.AddColumns = reportstore.New(database.Source(report), state), true, nil
	return state
}

// notedReport shows four rows, largest first, with a note on each in column E.
func (w *world) notedReport() (state string) {
	w.Helper()
	w.exec(`CREATE TABLE orders (id INT PRIMARY KEY, item VARCHAR(20), qty INT);
		INSERT INTO orders VALUES (1, 'rye', 10), (2, 'bun', 20), (3, 'tea', 30), (4, 'jam', 40)`)
	state = w.report(largestFirst)
	w.settle()
	w.do(`{"appendDimension":{"sheetId":TAB,"dimension":"COLUMNS","length":6}}`)
	w.sheet.Set(tab, "E1", []row{{"note"}, {"n4"}, {"n3"}, {"n2"}, {"n1"}})
	w.settle()
	w.shows("4 jam 40 n4", "3 tea 30 n3", "2 bun 20 n2", "1 rye 10 n1")
	return state
}

func (w *world) shows(want ...string) {
	w.Helper()
	w.same("the tab", w.lines("id", "item", "qty", "note"), want)
}

func TestAReportPutsBackWhatPeopleDo(t *testing.T) {
	serverStory(t, func(w *world) {
		w.notedReport()
		for name, act := range map[string]func(){
			"an edit":       func() { w.set("B2", "x", "no number") },
			"a formula":     func() { w.set("C3", sandbox.Formula("=1/0")) },
			"a new key":     func() { w.set("A3", 99) },
			"another's key": func() { w.set("A2", 1) },
			"a sort":        func() { w.sheet.Sort(tab, 1, false) },
			"cleared rows":  func() { w.sheet.Set(tab, "A3", []row{{nil, nil, nil}, {nil, nil, nil}}) },
			"all rows cleared": func() {
				w.do(`{"updateCells":{"range":{"sheetId":TAB,"startRowIndex":1,"endColumnIndex":3},"fields":"*"}}`)
			},
		} {
			w.Log(name)
			act()
			w.settle()
			w.shows("4 jam 40 n4", "3 tea 30 n3", "2 bun 20 n2", "1 rye 10 n1")
		}
		w.sheet.DeleteRows(tab, 1, 3)
		w.settle()
		w.shows("4 jam 40 -", "3 tea 30 -", "2 bun 20 -", "1 rye 10 n1")

		// A copy of a row does not keep its record from being updated.
		w.set("A6", 4, "jam", 40)
		w.same("the held rows", len(w.once().Held), 1)
		w.exec("UPDATE orders SET qty = 5 WHERE id = 4")
		w.same("the held rows", len(w.once().Held), 1)
		w.shows("3 tea 30 -", "2 bun 20 -", "1 rye 10 n1", "4 jam 5 -", "4 jam 40 -")

		w.sheet.AddTab("Other", 0, 0)
		w.do(`{"deleteSheet":{"sheetId":TAB}}`)
		w.settle()
		w.same("the new tab", w.lines("id", "_status"), []string{"3 -", "2 -", "1 -", "4 -"})
		w.same("the table", w.query("SELECT * FROM orders"), []string{"1 rye 10", "2 bun 20", "3 tea 30", "4 jam 5"})
		w.same("the database", w.query("SHOW TABLES"), []string{"orders"})
	})
}

func TestAReportFollowsItsQuery(t *testing.T) {
	serverStory(t, func(w *world) {
		w.notedReport()
		w.set("F1", "taxed", "so far", "rate")
		w.set("H2", 0.2, "all", sandbox.Formula("=SUM(C2:C5)"))
		for number := 2; number <= 5; number++ {
			w.set(
				fmt.Sprint("F", number),
				sandbox.Formula(fmt.Sprintf("=C%d*$H$2", number)),
				sandbox.Formula(fmt.Sprintf("=SUM(C$2:C%d)", number)),
			)
		}
		w.sheet.Filter(tab, 1, "bun")
		w.exec("UPDATE orders SET qty = 50 - qty")
		var plan bytes.Buffer
		w.must(w.agent.DryRun(w.Context(), &plan)[0].Err)
		w.contains(plan.String(), "put the tab's rows in the query's order")
		w.settle()
		w.shows("1 rye 40 n1", "2 bun 30 n2", "3 tea 20 n3", "4 jam 10 n4")
		for address, want := range map[string]any{
			"F2": sandbox.Formula("=C2*$H$2"), "H2": 0.2,
			"G3": sandbox.Formula("=SUM(C$2:C3)"), "I2": "all", "J2": sandbox.Formula("=SUM(C2:C5)"),
		} {
			w.same(address, w.sheet.Cell(tab, address).Value, want)
		}
		w.do(`{"updateCells":{"range":{"sheetId":TAB,"startColumnIndex":5},"fields":"*"}}`)

		w.exec("RENAME TABLE orders TO away")
		w.fails("query failed on the server", "doesn't exist")
		w.exec("CREATE TABLE orders LIKE away")
		w.settle()
		w.shows()
		w.exec("INSERT INTO orders SELECT * FROM away")
		w.settle()
		w.exec("INSERT INTO orders VALUES (5, 'oat', 25), (6, 'fig', 99)")
		w.settle()
		w.shows("6 fig 99 -", "1 rye 40 n1", "2 bun 30 n2", "5 oat 25 -", "3 tea 20 n3", "4 jam 10 n4")
	})
}

func TestWhatKeepsAReportFromBeingSorted(t *testing.T) {
	serverStory(t, func(w *world) {
		w.notedReport()
		const hide = `{"updateDimensionProperties":{"range":{"sheetId":TAB,"dimension":"ROWS","startIndex":2,"endIndex":3},` +
			`"properties":{"hiddenByUser":%t},"fields":"hiddenByUser"}}`
		w.do(fmt.Sprintf(hide, true))
		w.exec("UPDATE orders SET qty = 50 - qty")
		w.must(w.once().Err)
		w.shows("1 rye 40 n1", "3 tea 20 n3", "2 bun 30 n2", "4 jam 10 n4")
		w.contains(w.log.String(), "cannot move hidden rows")

		w.do(fmt.Sprintf(hide, false))
		w.set("E2", sandbox.Formula("=C3-C4"))
		w.settle()
		w.contains(w.log.String(), "the formula in E2 must stay in its row")
		w.set("E2", "n1")

		const cells = `{"sheetId":TAB,"startRowIndex":2,"endRowIndex":4,"startColumnIndex":6,"endColumnIndex":7}`
		w.do(`{"mergeCells":{"range":` + cells + `,"mergeType":"MERGE_ALL"}}`)
		w.must(w.once().Err)
		w.contains(w.log.String(), "G3 is merged over several rows")
		w.do(`{"unmergeCells":{"range":` + cells + `}}`)

		w.do(
			`{"addProtectedRange":{"protectedRange":{"protectedRangeId":5,"range":` + cells + `,"editors":{"users":["owner@example.com"]}}}}`,
		)
		w.must(w.once().Err)
		w.contains(w.log.String()[strings.LastIndex(w.log.String(), "not in the query's order"):], "protected")
		w.do(`{"deleteProtectedRange":{"protectedRangeId":5}}`)

		w.set("A6", "Total", nil, sandbox.Formula("=SUM(C2:C5)"))
		w.settle()
		w.shows("1 rye 40 n1", "2 bun 30 n2", "3 tea 20 n3", "4 jam 10 n4", "Total - =SUM(C2:C5) -")

		// A row goes after the reading, so that the total stands where the last record was.
		w.exec("UPDATE orders SET qty = 50 - qty")
		var edited, deleted bool
		w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			if edited && !deleted {
				w.sheet.DeleteRows(tab, 2, 1)
				deleted = true
			}
			edited = edited || bytes.Contains(call.Body, []byte("updateCells"))
			return sandbox.NoFault
		})
		w.settle()
		w.shows("4 jam 40 n4", "3 tea 30 n3", "2 bun 20 -", "1 rye 10 n1", "Total - =SUM(C2:C5) -")
	})
}

func TestAReportCanLoseItsStateFile(t *testing.T) {
	serverStory(t, func(w *world) {
		state := w.notedReport()
		w.set("E3", nil)
		w.set("A6", 77, "mine")
		killed := w.stepper(0)
		w.exec("UPDATE orders SET item = 'ham' WHERE id = 4")
		w.finish(killed)
		killed.Kill()
		w.must(os.Remove(state))
		w.set("B7", "no key")
		w.exec("DELETE FROM orders WHERE id IN (2, 3); UPDATE orders SET qty = 99 WHERE id = 1")
		w.must(w.once().Err)
		w.shows("1 rye 99 n1", "2 bun 20 n2", "4 ham 40 n4", "77 mine - -", "- no key - -")
		w.same("the statuses", w.lines("_status"), []string{"-", notInReport, "-", notInReport, notInReport})
		w.same("the tabs", len(w.sheet.Tabs()), 2)

		writes := w.server.Stats().Writes
		w.must(os.Remove(state))
		w.must(w.once().Err)
		w.same("the writes of a fresh match with no news", w.server.Stats().Writes, writes)
	})
}

func TestNotesOnRowsThatLeftAReportOutlastItsState(t *testing.T) {
	for name, forget := range map[string]func(w *world, state string){
		"a lost file":  func(w *world, state string) { w.must(os.Remove(state)) },
		"another zone": func(w *world, _ string) { w.sync.Zone = time.FixedZone("east", 3600) },
	} {
		t.Run(name, func(t *testing.T) {
			serverStory(t, func(w *world) {
				state := w.notedReport()
				long := strings.Repeat("é", 40_000)
				w.set("E2", long)
				w.set("E5", nil)
				w.do(`{"repeatCell":{"range":{"sheetId":TAB,"startRowIndex":4,"endRowIndex":5,"startColumnIndex":1,"endColumnIndex":2},
					"cell":{"note":"ask first"},"fields":"note"}}`)
				w.exec("CREATE TABLE away SELECT * FROM orders")
				for _, id := range []int{4, 3} {
					w.exec("DELETE FROM orders WHERE id = ?", id)
					w.settle()
				}
				forget(w, state)
				w.exec("DELETE FROM orders WHERE id = 1")
				w.settle()
				w.shows("2 bun 20 n2")

				w.exec("REPLACE INTO orders SELECT * FROM away")
				w.settle()
				w.shows("4 jam 40 "+long, "3 tea 30 n3", "2 bun 20 n2", "1 rye 10 -")
				w.same("the pop-up note", w.sheet.Cell(tab, "B5").Note, "ask first")
				w.same("the tabs once no note is away", len(w.sheet.Tabs()), 2)

				w.exec("DELETE FROM orders WHERE id = 3")
				w.settle()
				_, err := w.agent.Uninstall(w.Context(), "")
				w.must(err)
				w.same("the tabs after an uninstall", len(w.sheet.Tabs()), 2)
			})
		})
	}
}

func TestTheCopyOfAReportsNotesIsMended(t *testing.T) {
	for name, harm := range map[string]func(w *world, title string){
		"deleted": func(w *world, title string) {
			hidden, _ := w.sheet.Tab(title)
			w.do(fmt.Sprintf(`{"deleteSheet":{"sheetId":%d}}`, hidden.ID))
		},
		"edited": func(w *world, title string) { w.sheet.Set(title, "A1", []row{{"what is this?"}}) },
	} {
		t.Run(name, func(t *testing.T) {
			oneServerStory(t, func(w *world) {
				state := w.notedReport()
				w.exec("DELETE FROM orders WHERE id = 3")
				w.settle()
				stepper := w.stepper(0)
				w.finish(stepper)
				for _, other := range w.sheet.Tabs() {
					if strings.Contains(other.Title, "notes") {
						harm(w, other.Title)
					}
				}
				writesAnHourLater := func() int {
					time.Sleep(time.Hour)
					before := w.server.Stats().Writes
					w.must(w.finish(stepper).Err)
					return w.server.Stats().Writes - before
				}
				w.same("the copy is written anew", writesAnHourLater() > 0, true)
				w.same("the writes of an idle report", writesAnHourLater(), 0)
				stepper.Kill()

				w.must(os.Remove(state))
				w.exec("INSERT INTO orders VALUES (3, 'tea', 30)")
				w.settle()
				w.shows("4 jam 40 n4", "3 tea 30 n3", "2 bun 20 n2", "1 rye 10 n1")
			})
		})
	}
}

func TestTheLaterOfTwoStateFilesKeepsAReport(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.notedReport()
		w.run()
		first := w.running
		time.Sleep(time.Minute)
		w.agent = &agent.Agent{Google: w.agent.Google, Syncs: slices.Clone(w.agent.Syncs), Log: w.agent.Log}
		w.sync = &w.agent.Syncs[0]
		w.report(largestFirst)
		stopSecond := w.run()
		for qty := range 6 {
			w.set("B2", "typed")
			w.exec("UPDATE orders SET qty = ? WHERE id = 1", qty)
			time.Sleep(time.Minute)
		}
		w.contains(first.Status().Syncs[0].Error, "another state file")
		second := w.status()
		w.same("the second's error, name and kind", row{second.Error, second.QualifiedTable, second.Report}, row{"", "orders", true})
		w.same("times that one was ousted", strings.Count(w.log.String(), "lost its hold") <= 1, true)
		w.shows("4 jam 40 n4", "3 tea 30 n3", "2 bun 20 n2", "1 rye 5 n1")

		stopSecond()
		w.exec("UPDATE orders SET qty = 7 WHERE id = 2")
		time.Sleep(10 * time.Minute)
		w.shows("4 jam 40 n4", "3 tea 30 n3", "2 bun 7 n2", "1 rye 5 n1")
	})
}

func TestAReportOfATableBesideItsTwoWaySync(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(
			"CREATE TABLE orders (id INT PRIMARY KEY, at TIMESTAMP NULL); INSERT INTO orders VALUES (1, FROM_UNIXTIME(0.5 * 86400)), (2, NULL)",
		)
		edited := *w.sync
		edited.Tab = "Edited"
		state := w.report("")
		w.agent.Syncs = agent.Select(append(w.agent.Syncs, edited))
		w.sync = &w.agent.Syncs[0]
		syncBoth := func() {
			for range 2 {
				for _, report := range w.agent.Once(w.Context()) {
					w.must(report.Err)
				}
			}
		}
		syncBoth()
		w.sheet.Sort(tab, 0, true)
		w.sheet.Set("Edited", "A4", []row{{3}})
		w.sync.Zone = time.FixedZone("east", 6*3600)
		syncBoth()
		w.same("the report, in a person's order", w.lines("id", "at", "_status"), []string{"2 - -", "1 25569.75 -", "3 - -"})

		// Without its records, it still shows only the columns that it had.
		w.exec("ALTER TABLE orders ADD wage INT")
		w.must(os.Remove(state))
		syncBoth()
		w.same("the header", w.header(), row{"id", "at", "_status"})

		name := w.sheet.ID + "/" + tab
		_, err := w.agent.Undo(w.Context(), name, changes.Span{}, nil)
		w.contains(fmt.Sprint(err), "has direction: to_sheet")
		_, err = w.agent.Uninstall(w.Context(), name)
		w.must(err)
		_, err = os.Stat(state)
		w.same("the state file is gone", os.IsNotExist(err), true)
		w.same("the header", w.header(), row{"id", "at"})
		w.same("the other sync's history", w.query("SELECT COUNT(*) FROM sync_history"), []string{"1"})
	})
}

func TestARunningReportWritesOnlyWhatChanged(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(`CREATE TABLE digits (n INT); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
			CREATE TABLE orders (id INT PRIMARY KEY, item TEXT, qty INT)
			SELECT a.n * 100 + b.n * 10 + c.n AS id, 'thing' AS item, a.n * 100 + b.n * 10 + c.n AS qty FROM digits a, digits b, digits c`)
		w.report(largestFirst)
		stepper := w.stepper(0)
		w.finish(stepper)
		var sent int
		w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			sent += strings.Count(string(call.Body), "userEnteredValue\":")
			return sandbox.NoFault
		})
		w.exec("UPDATE orders SET qty = 5000 WHERE id = 0")
		w.finish(stepper)
		w.same("the first row while the server rests", w.lines("id")[0], "999")
		time.Sleep(time.Second)
		stepper.Check(w.Context())
		stepper.React(w.Context())
		w.finish(stepper)
		w.same("the tab", w.lines("id"), w.query("SELECT id FROM orders ORDER BY qty DESC"))
		w.same("the values sent, of which two are for the sort", sent, 3)

		// The order changes again before the last sort is checked.
		for id := 1; id <= 2; id++ {
			w.exec("UPDATE orders SET qty = 5000 + id WHERE id = ?", id)
			time.Sleep(time.Second)
			stepper.Step(w.Context())
		}
		w.same("the tab", w.lines("id")[:4], []string{"2", "1", "0", "999"})
		w.same("the values sent", sent, 9)
	})
}

func TestAReportWithALookup(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(`CREATE TABLE shops (id INT PRIMARY KEY, name TEXT); INSERT INTO shops VALUES (1, 'North'), (2, 'South');
			CREATE TABLE orders (id INT PRIMARY KEY, shop INT, FOREIGN KEY (shop) REFERENCES shops (id)); INSERT INTO orders VALUES (7, 1), (8, 2)`)
		w.sync.Selection.Lookups = []store.Lookup{{Column: "shop", Name: store.Setting{Text: "name"}}}
		w.report("")
		w.settle()
		w.sheet.Set(tab, "B2", []row{{"South"}, {"Nowhere"}})
		w.exec("UPDATE shops SET name = 'Arctic' WHERE id = 1")
		w.settle()
		w.same("the tab", w.lines("id", "shop"), []string{"7 Arctic", "8 South"})
		w.same("the table", w.query("SELECT * FROM orders"), []string{"7 1", "8 2"})
	})
}

// People sort and type between any two calls, while rows come, go and change places.
func TestAReportKeepsNotesWithTheirRowsInARace(t *testing.T) {
	serverStory(t, func(w *world) {
		w.notedReport()
		w.exec(
			"RENAME TABLE orders TO stock; ALTER TABLE stock ADD shown BOOL DEFAULT TRUE; CREATE VIEW orders AS SELECT * FROM stock WHERE shown",
		)
		const seed = 1
		random := rand.New(rand.NewPCG(seed, 0))
		w.server.Intercept(func(sandbox.Call) sandbox.Fault {
			switch random.IntN(12) {
			case 0:
				w.sheet.Sort(tab, random.IntN(3), random.IntN(2) == 0)
			case 1:
				if rows := len(w.sheet.Values(tab)); rows > 1 {
					w.set(fmt.Sprint("B", 2+random.IntN(rows-1)), "typed")
				}
			}
			return sandbox.NoFault
		})
		stepper := w.stepper(0)
		for range 60 {
			w.exec("UPDATE stock SET qty = ?, shown = ? WHERE id = ?", random.IntN(99), random.IntN(3) > 0, 1+random.IntN(4))
			time.Sleep(4 * time.Second)
			stepper.Step(w.Context())
			if random.IntN(10) == 0 {
				stepper.Kill()
			}
		}
		w.server.Intercept(nil)
		stepper.End()
		w.exec("UPDATE stock SET shown = TRUE")
		w.settle()
		w.shows(w.query("SELECT id, item, qty, CONCAT('n', id) FROM orders ORDER BY qty DESC, id")...)
	})
}
