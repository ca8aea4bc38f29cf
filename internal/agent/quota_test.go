package agent_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// manySyncs adds some, and runs them until they are in step.
func (w *world) manySyncs(syncs, spreadsheets int) []*sandbox.Spreadsheet {
	sheets := w.addSyncs(syncs, spreadsheets)
	w.run()
	time.Sleep(5 * time.Minute)
	return sheets
}

// addSyncs makes tables t0, t1 and so on, spread over some spreadsheets.
func (w *world) addSyncs(syncs, spreadsheets int) (sheets []*sandbox.Spreadsheet) {
	w.agent.Google.RequestsPerMinute = 60
	pattern := *w.sync
	w.agent.Syncs = nil
	for i := range syncs {
		if i < spreadsheets {
			w.sheet = w.server.Create("many")
		} else {
			w.sheet = sheets[i%spreadsheets]
		}
		name := fmt.Sprint("t", i)
		pattern.Spreadsheet, pattern.Tab, pattern.Table, sheets = w.sheet.ID, name, name, append(sheets, w.sheet)
		w.agent.Syncs = append(w.agent.Syncs, pattern)
		w.exec("CREATE TABLE " + name + " (id INT PRIMARY KEY, qty INT); INSERT INTO " + name + " VALUES (1, 0)")
	}
	return sheets
}

func TestIdlePollingLeavesHalfOfTheReads(t *testing.T) {
	for _, c := range []struct {
		spreadsheets int
		formula      bool
		within       time.Duration
	}{{1, false, agent.DefaultPoll}, {1, true, agent.DefaultPoll}, {8, false, 20 * time.Second}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			memoryStory(t, sandbox.Options{Quota: 60}, func(w *world) {
				sheets := w.manySyncs(8, c.spreadsheets)
				if c.formula {
					sheets[0].Set("t0", "E1", []row{{nil}, {sandbox.Formula("=1+1")}})
				}
				for range 3 {
					before := w.server.Stats()
					time.Sleep(time.Minute)
					if after := w.server.Stats(); after.Reads-before.Reads > 30 || after.Writes != before.Writes {
						w.Errorf("an idle minute took %d reads and %d writes", after.Reads-before.Reads, after.Writes-before.Writes)
					}
				}
				for i, sheet := range sheets {
					sheet.Set(fmt.Sprint("t", i), "B2", []row{{7}})
				}
				time.Sleep(c.within + time.Second/2)
				for i := range sheets {
					w.same("an edit that only a poll finds", w.query(fmt.Sprint("SELECT qty FROM t", i)), []string{"7"})
				}
				w.same("refused calls", w.server.Stats().RateLimited, 0)
			})
		})
	}
}

func TestBusySyncsStarveNoOther(t *testing.T) {
	memoryStory(t, sandbox.Options{Quota: 60}, func(w *world) {
		sheets := w.manySyncs(6, 6)
		for second := range 240 {
			for i := range 5 {
				w.exec(fmt.Sprintf("UPDATE t%d SET qty = qty + 1", i))
				w.signals.wake(fmt.Sprint("t", i))
			}
			if second == 150 {
				sheets[5].Set("t5", "B2", []row{{7}})
			}
			time.Sleep(time.Second)
			if second == 210 {
				w.same("the quiet sync's edit", w.query("SELECT qty FROM t5"), []string{"7"})
			}
		}
		for i := range 5 {
			if shown := sheets[i].Values(fmt.Sprint("t", i))[1][1].(float64); shown < 180 {
				w.Errorf("tab %d has come only to %v of 240", i, shown)
			}
		}
		w.same("refused calls", w.server.Stats().RateLimited, 0)
	})
}

func (w *world) wantIdleMinute() {
	w.Helper()
	time.Sleep(3 * time.Minute)
	before := w.server.Stats()
	time.Sleep(time.Minute)
	if after := w.server.Stats(); after.Reads-before.Reads > 30 || after.Writes != before.Writes {
		w.Errorf("an idle minute took %d reads and %d writes", after.Reads-before.Reads, after.Writes-before.Writes)
	}
}

func TestDeletedTabPollsWithinTheBudget(t *testing.T) {
	storyWith(t, sandbox.Options{Quota: 60}, func(w *world) {
		sheet := w.manySyncs(3, 1)[0]
		for _, title := range []string{"t1", "t2"} {
			grid, _ := sheet.Tab(title)
			w.must(sheet.Do(fmt.Sprintf(`{"deleteSheet":{"sheetId":%d}}`, grid.ID)))
		}
		w.wantIdleMinute()
	})
}

func TestHaltWithNoRowForItsStatusPollsWithinTheBudget(t *testing.T) {
	storyWith(t, sandbox.Options{Quota: 60}, func(w *world) {
		w.agent.Google.RequestsPerMinute = 60
		w.orders()
		w.run()
		time.Sleep(time.Minute)
		grid, _ := w.sheet.Tab(tab)
		w.do(
			`{"updateSheetProperties":{"properties":{"sheetId":TAB,"gridProperties":{"frozenRowCount":0}},"fields":"gridProperties.frozenRowCount"}}`,
		)
		w.sheet.DeleteRows(tab, 1, grid.Rows-1)
		w.wantIdleMinute()
		w.same("the state", w.status().State, status.Halted)
	})
}

func TestRefusedTabsPollWithinTheBudget(t *testing.T) {
	storyWith(t, sandbox.Options{Quota: 60}, func(w *world) {
		w.agent.Google.RequestsPerMinute, w.sync.Tab, w.sync.Table = 60, "", ""
		w.fill(row{"id", "item"}, row{1, "rye"})
		for i := range 5 {
			name := fmt.Sprint("t", i)
			w.exec("CREATE TABLE " + name + " (id INT PRIMARY KEY)")
			w.sheet.AddTab(name, 0, 0)
			w.sheet.Set(name, "A1", []row{{"id"}, {1}})
		}
		w.run()
		w.wantIdleMinute()
	})
}

func TestProtectedTabLeavesTheQuotaToOthers(t *testing.T) {
	storyWith(t, sandbox.Options{Quota: 60}, func(w *world) {
		sheets := w.manySyncs(2, 2)
		grid, _ := sheets[0].Tab("t0")
		w.must(
			sheets[0].Do(
				fmt.Sprintf(
					`{"addProtectedRange":{"protectedRange":{"range":{"sheetId":%d},"editors":{"users":["a@example.com"]}}}}`,
					grid.ID,
				),
			),
		)
		w.exec("UPDATE t0 SET qty = 1")
		time.Sleep(3 * time.Minute)
		reads := w.server.Stats().Reads
		time.Sleep(2 * time.Minute)
		w.same("whether half of the reads are free", w.server.Stats().Reads-reads <= 60, true)
		w.same("the state", w.status().State, status.Holding)
	})
}

func TestTabsShareTheReadForOneHint(t *testing.T) {
	storyWith(t, sandbox.Options{Quota: 60}, func(w *world) {
		w.sync.Poll = time.Hour
		w.manySyncs(8, 1)
		reads := w.server.Stats().Reads
		w.running.Hint(status.Hint{Spreadsheet: w.sheet.ID, Tab: -1})
		time.Sleep(10 * time.Second)
		w.same("reads", w.server.Stats().Reads-reads, 1)
	})
}

func TestHintedEditBesideBusySyncs(t *testing.T) {
	memoryStory(t, sandbox.Options{Quota: 60}, func(w *world) {
		sheets, slowest := w.manySyncs(4, 1), 0
		edited, value := -1, 0
		for second := range 300 {
			for i := range 3 {
				w.exec(fmt.Sprintf("UPDATE t%d SET qty = qty + 1", i))
				w.signals.wake(fmt.Sprint("t", i))
			}
			if edited < 0 && second%7 == 0 {
				edited, value = second, value+1
				sheets[3].Set("t3", "B2", []row{{value}})
				w.running.Hint(
					status.Hint{Spreadsheet: w.sheet.ID, Tab: w.running.Status().Syncs[3].TabID, Top: 1, Bottom: 2, Left: 1, Right: 2},
				)
			}
			time.Sleep(time.Second)
			if edited >= 0 && w.query("SELECT qty FROM t3")[0] == fmt.Sprint(value) {
				slowest, edited = max(slowest, second+1-edited), -1
			}
		}
		if slowest > 15 {
			w.Errorf("a hinted edit took %d s", slowest)
		}
	})
}

func TestTabsThatBecomeTablesShareTheirReads(t *testing.T) {
	const tabs = 20
	memoryStory(t, sandbox.Options{Quota: 60}, func(w *world) {
		w.addSyncs(tabs, 1)
		for i := range w.agent.Syncs {
			sync := &w.agent.Syncs[i]
			sync.Table = "new_" + sync.Tab
			w.sheet.AddTab(sync.Tab, 1000, 26)
			w.sheet.Set(sync.Tab, "A1", []row{{"id", "qty"}, {1, i}})
		}
		w.run()
		time.Sleep(5 * time.Second)
		for i, sync := range w.agent.Syncs {
			w.same("a table", w.query("SELECT id, qty FROM "+sync.Table), []string{fmt.Sprint("1 ", i)})
		}
		if reads := w.server.Stats().Reads; reads >= tabs {
			w.Errorf("%d tabs took %d reads: %v", tabs, reads, w.server.Stats().Methods)
		}
	})
}
