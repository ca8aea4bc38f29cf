package agent_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// protect shuts the agent out of a range, which has the fields of a GridRange, until lift is called.
func (w *world) protect(cells string, more ...string) (lift func()) {
	const request = `{"addProtectedRange":{"protectedRange":{"protectedRangeId":5,"range":{%s"sheetId":TAB},%s"editors":{"users":["a@example.com"]}}}}`
	w.do(fmt.Sprintf(request, cells, strings.Join(more, "")))
	return func() { w.do(`{"deleteProtectedRange":{"protectedRangeId":5}}`) }
}

func inColumn(at int) string {
	return fmt.Sprintf(`"startColumnIndex":%d,"endColumnIndex":%d,`, at, at+1)
}

func inRow(row int) string { return fmt.Sprintf(`"startRowIndex":%d,"endRowIndex":%d,`, row, row+1) }

// blocks wants a run to hold something with each of these texts and no more, and a second run to write nothing.
func (w *world) blocks(texts ...string) {
	w.Helper()
	report := w.once()
	w.must(report.Err)
	if len(report.Held) != len(texts) {
		w.Fatalf("it holds %q, want %q", report.Held, texts)
	}
	for i, text := range texts {
		w.contains(report.Held[i], text, "Data > Protect sheets and ranges")
	}
	writes := w.server.Stats().Writes
	w.same("what a second run holds", w.once().Held, report.Held)
	w.same("its writes", w.server.Stats().Writes-writes, 0)
}

func TestAProtectedCellBlocksOnlyItself(t *testing.T) {
	story(t, func(w *world) {
		w.orders()
		lift := w.protect(inRow(2) + inColumn(2))
		w.exec("UPDATE orders SET qty = qty + 1; UPDATE orders SET item = 'fig' WHERE id = 2; INSERT INTO orders VALUES (4, 'jam', 40)")
		w.set("B2", "oat")
		if plan := w.plan(); strings.Contains(plan, `"21"`) {
			w.Errorf("a dry run would write the protected cell: %s", plan)
		}
		w.blocks("Orders row 3: qty is not synced")
		w.same("the tab", w.lines("id", "item", "qty"), []string{"1 oat 11", "2 fig 20", "3 tea 31", "4 jam 40"})
		w.contains(w.lines("_status")[1], "qty is not synced", "protected")
		w.same("its color", w.fillAt(2, 3), "#ffcccc")

		w.set("B3", "nut")
		w.blocks("Orders row 3: qty is not synced")
		lift()
		w.settle()
		w.both("id, item, qty", "1 oat 11", "2 nut 21", "3 tea 31", "4 jam 40")
		w.same("statuses", w.lines("_status"), []string{"-", "-", "-", "-"})
		w.same("conflicts", len(w.conflicts()), 0)
	})
}

func TestRowsComeAndGoBesideAProtectedColumn(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		w.do(`{"appendDimension":{"sheetId":TAB,"dimension":"COLUMNS","length":1}}`)
		w.set("E5", "a note beside no record")
		w.protect(inColumn(4))
		w.exec("DELETE FROM orders WHERE id = 2; INSERT INTO orders VALUES (4, 'jam', 40), (5, 'fig', NULL)")
		w.contains(w.plan(), "add row 4 to the tab")
		w.settle()
		w.same("the tab", w.lines("id", "item", "qty"), []string{"1 rye 10", "- - -", "3 tea 30", "- - -", "4 jam 40", "5 fig -"})
		w.same("rows of the table", w.count("orders"), "4")
	})
}

func TestAProtectedColumnOfOursCatchesUp(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		lift := w.protect(inColumn(2))
		w.exec("DELETE FROM orders WHERE id = 2; INSERT INTO orders VALUES (4, 'jam', 40)")
		w.blocks("row 3: This row is not synced: it is to leave", "row 5: qty is not synced")
		w.same("the tab", w.lines("id", "item", "qty"), []string{"1 rye 10", "2 bun 20", "3 tea 30", "4 jam -"})
		lift()
		w.settle()
		w.both("id, item, qty", "1 rye 10", "3 tea 30", "4 jam 40")
	})
}

func TestARowTypedWhereABlankOneIsFilledIsKept(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		w.protect(inColumn(3))
		w.exec("INSERT INTO orders VALUES (4, 'jam', 40)")
		w.beforeEdit(func() { w.set("B5", "fig", 50) })
		w.settle()
		w.both("id, item, qty", "1 rye 10", "2 bun 20", "3 tea 30", "4 jam 40", "5 fig 50")
	})
}

func TestAProtectedKeyHoldsOnlyNewRows(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		lift := w.protect(inColumn(0))
		w.exec("INSERT INTO orders VALUES (4, 'jam', 40); UPDATE orders SET qty = 11 WHERE id = 1")
		w.set("B5", "fig", 50)
		w.blocks("row 5: a new row is given a key", "Orders: 1 of the database's rows cannot be added")
		w.same("the tab", w.lines("id", "qty"), []string{"1 11", "2 20", "3 30", "- 50"})
		lift()
		w.settle()
		w.both("id, item, qty", "1 rye 11", "2 bun 20", "3 tea 30", "4 jam 40", "5 fig 50")
	})
}

func TestAProtectedHeaderKeepsOutOnlyNewColumns(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.exec("CREATE TABLE orders (id INT PRIMARY KEY, qty INT); INSERT INTO orders VALUES (1, 10), (2, 20), (3, 30)")
		w.fill(row{"id", "qty"}, row{1, 10}, row{7, 70})
		lift := w.protect(inRow(0))
		w.blocks("Orders: the tab lacks a column")
		w.exec("DELETE FROM orders WHERE id = 3; UPDATE orders SET qty = 11 WHERE id = 1")
		w.blocks("Orders: the tab lacks a column")
		w.both("id, qty", "1 11", "2 20", "7 70")
		w.same("ranges", w.ranges(), "[A] []")
		lift()
		w.settle()
		w.same("ranges", w.ranges(), "[A] [C C]")
	})
}

func TestTheOpenCellsOfAProtectedTabAreSynced(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		lift := w.protect("", `"unprotectedRanges":[{`+inColumn(2)+`"sheetId":TAB}],`)
		w.exec("UPDATE orders SET item = 'oat', qty = 11 WHERE id = 1")
		w.blocks("row 2: item is not synced")
		w.same("the tab", w.lines("item", "qty", "_status")[0], "rye 11 -")

		// The filter cannot be lifted, and a row that it hides cannot be copied to a receipt.
		w.sheet.Filter(tab, 1, "bun")
		w.exec("UPDATE orders SET qty = 21 WHERE id = 2")
		w.set("C4", 31)
		w.blocks("row 2: item is not synced", "row 3: qty is not synced")
		lift()
		w.settle()
		w.both("id, item, qty", "1 oat 11", "2 bun 21", "3 tea 31")
	})
}

func TestARunningSyncWaitsOutAProtectionCheaply(t *testing.T) {
	memoryStory(t, sandbox.Options{Quota: 60}, func(w *world) {
		w.agent.Google.RequestsPerMinute = 60
		w.orders()
		w.run()
		time.Sleep(5 * time.Minute)
		lift := w.protect(inColumn(2))
		w.write("UPDATE orders SET qty = 11 WHERE id = 1; INSERT INTO orders VALUES (4, 'jam', NULL); DELETE FROM orders WHERE id = 2")
		w.wantIdleMinute()
		w.same("the state", w.status().State, status.Holding)
		w.same("the tab", w.lines("id", "qty"), []string{"1 10", "2 20", "3 30", "4 -"})
		lift()
		time.Sleep(30 * time.Second)
		w.both("id, qty", "1 11", "3 30", "4 -")
		w.same("the state", w.status().State, status.InStep)
	})
}

func TestNotesComeBackToASliceBesideAProtectedColumn(t *testing.T) {
	serverStory(t, func(w *world) {
		w.where("qty > 0")
		w.orders()
		w.do(`{"appendDimension":{"sheetId":TAB,"dimension":"COLUMNS","length":2}}`)
		w.sync.AddColumns = new(false)
		w.sheet.Set(tab, "E1", []row{{"mine"}, {"call back"}})
		w.exec("UPDATE orders SET qty = 0 WHERE id = 1")
		w.settle()
		w.protect(inColumn(5))
		w.exec("UPDATE orders SET qty = 1 WHERE id = 1")
		w.settle()
		w.same("the tab", w.lines("id", "mine"), []string{"2 -", "3 -", "1 call back"})
	})
}

func TestAColumnIsHiddenAroundItsProtectedCells(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		lift := w.protect(inRow(2) + inColumn(2))
		w.sync.Columns = []string{"id", "item"}
		w.set("B2", "oat")
		w.exec("UPDATE orders SET item = 'fig', qty = 31 WHERE id = 3")
		for range 2 {
			w.holdsOne("qty is no longer to be shown", "clear column C by hand")
		}
		w.same("the tab", w.lines("item", "qty (not synced)"), []string{"oat -", "bun 20", "fig -"})
		lift()
		w.set("C3", nil)
		w.settle()
		w.set("C3", "a note")
		w.settle()
		w.same("the table", w.query("SELECT item, qty FROM orders ORDER BY id"), []string{"oat 10", "bun 20", "fig 31"})
	})
}

func TestAMisdirectedWriteThatIsProtectedSinceIsNoEdit(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		w.exec("UPDATE orders SET qty = 11 WHERE id = 1")
		var lift func()
		sorted := false
		w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			switch {
			case !sorted && bytes.Contains(call.Body, []byte("_sheetsync receipt")):
				sorted = true
				w.set("C4", 33)
				w.sheet.Sort(tab, 0, true)
			case sorted && lift == nil:
				lift = func() {} // protecting is a call too
				lift = w.protect(inRow(1) + inColumn(2))
			}
			return sandbox.NoFault
		})
		w.blocks("row 2: qty is not synced")
		w.same("the table", w.query("SELECT qty FROM orders ORDER BY id"), []string{"11", "20", "30"})
		w.same("the tab", w.lines("id", "qty"), []string{"3 11", "2 20", "1 11"})
		lift()
		w.settle()
		w.both("id, qty", "1 11", "2 20", "3 30")
		conflicts := w.conflicts()
		if len(conflicts) != 1 || conflicts[0].Lost != "33" {
			w.Errorf("the edit that was overwritten is not logged once: %+v", conflicts)
		}
	})
}
