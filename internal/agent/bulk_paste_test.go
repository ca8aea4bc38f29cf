package agent_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

const pastedRows, pastedFillers = 700, 28

// syncWideTable returns the assignments that change all its filler columns.
func (w *world) syncWideTable(rows int) (raiseFillers string) {
	w.Helper()
	var fillers, raises, values []string
	for i := range pastedFillers {
		fillers = append(fillers, fmt.Sprintf("n%d INT DEFAULT 0", i))
		raises = append(raises, fmt.Sprintf("n%d = 1", i))
	}
	for id := 1; id <= rows; id++ {
		values = append(values, fmt.Sprintf("(%d, 'old', 'kept')", id))
	}
	w.exec("CREATE TABLE orders (id INT PRIMARY KEY, code VARCHAR(20), kept VARCHAR(20), due DATE, " + strings.Join(fillers, ", ") + ")")
	w.exec("INSERT INTO orders (id, code, kept) VALUES " + strings.Join(values, ","))
	w.settle()
	return strings.Join(raises, ", ")
}

// updateAllRows syncs a wide table, and then changes all but one of its columns. It returns the id, code, kept and n27 of each row.
func (w *world) updateAllRows() (want []string) {
	w.Helper()
	w.exec("UPDATE orders SET due = '2027-02-03', " + w.syncWideTable(pastedRows))
	for id := 1; id <= pastedRows; id++ {
		code := []string{"007", "=1+1", "x"}[id%3] + fmt.Sprint(id)
		w.exec("UPDATE orders SET code = ? WHERE id = ?", code, id)
		want = append(want, fmt.Sprintf("%d %s kept 1", id, code))
	}
	return want
}

// wantAllRows checks both sides, in any order of the tab's rows.
func (w *world) wantAllRows(want []string) {
	w.Helper()
	w.same("the table", w.query("SELECT id, code, kept, n27 FROM orders ORDER BY 1"), want)
	w.same("the tab", slices.Sorted(slices.Values(w.lines("id", "code", "kept", "n27"))), slices.Sorted(slices.Values(want)))
}

// stagingTitle returns the title of the one staging tab.
func (w *world) stagingTitle() string {
	tabs := w.sheet.Tabs()
	return tabs[slices.IndexFunc(tabs, func(t sandbox.Tab) bool { return strings.Contains(t.Title, "staging") })].Title
}

func TestBulkUpdateOfNeighbouringRowsIsPasted(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		want := w.updateAllRows()
		w.sheet.Filter(tab, 0, "5", "300")
		before := w.server.Stats().BodyBytes
		w.settle()
		w.wantAllRows(want)
		grid, _ := w.sheet.Tab(tab)
		w.same("a date", w.sheet.ScreenCell(grid.ID, 400, 3).Text, "2027-02-03")
		if sent := w.server.Stats().BodyBytes - before; sent > 10*pastedRows*pastedFillers {
			w.Errorf("%d bytes were sent, which is over 10 for a cell", sent)
		}
	})
}

func TestWrongPasteOfABulkUpdateNeverReachesTheTable(t *testing.T) {
	const clearFormats = `{"repeatCell":{"range":{"sheetId":TAB,"startColumnIndex":1,"endColumnIndex":2},"fields":"userEnteredFormat"}}`
	const hideRows = `{"updateDimensionProperties":{"range":{"sheetId":TAB,"dimension":"ROWS","startIndex":100,"endIndex":103},` +
		`"properties":{"hiddenByUser":true},"fields":"hiddenByUser"}}`
	for name, c := range map[string]struct {
		assume sandbox.Assumptions
		act    func(w *world)
	}{
		"text is parsed":          {sandbox.Assumptions{PasteParsesText: true}, func(w *world) { w.do(clearFormats) }},
		"hidden rows are skipped": {sandbox.Assumptions{PasteSkipsHiddenRows: true}, func(w *world) { w.do(hideRows) }},
		"the staged cells change": {act: func(w *world) { w.sheet.Set(w.stagingTitle(), "A200", []row{{"wrong", ""}}) }},
		"a sort":                  {act: func(w *world) { w.sheet.Sort(tab, 0, true) }},
	} {
		t.Run(name, func(t *testing.T) {
			memoryStory(t, sandbox.Options{Assume: c.assume}, func(w *world) {
				want := w.updateAllRows()
				w.beforeEdit(func() { c.act(w) })
				w.settle()
				w.wantAllRows(want)
				w.same("the conflicts", w.conflicts(), []merge.Conflict{})
			})
		})
	}
}

func TestSuccessorChecksThePasteOfABulkUpdate(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		want := w.updateAllRows()
		sent := false
		w.beforeEdit(func() {
			sent = true
			w.sheet.Set(w.stagingTitle(), "A200", []row{{"wrong"}})
		})
		w.signals.Database = failingDatabase{w.memory, func([]merge.Write) bool { return sent }}
		w.fails("the connection was lost")
		w.signals.Database = w.memory
		w.settle()
		w.wantAllRows(want)
	})
}

func TestPastedBulkUpdateKeepsWhatItOverwroteUnseen(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		want := w.updateAllRows()
		w.beforeEdit(func() { w.set("B301", "mine") })
		w.settle()
		w.wantAllRows(want)
		conflict := merge.Conflict{
			Key:    "300",
			Column: "code",
			Winner: merge.Store,
			Kept:   "007300",
			Lost:   "mine",
			Reason: "changed on both sides",
		}
		w.same("the conflicts", w.conflicts(), []merge.Conflict{conflict})
	})
}

func TestBulkUpdateIsNotPastedOverMergedCells(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		want := w.updateAllRows()
		w.do(`{"appendDimension":{"sheetId":TAB,"dimension":"COLUMNS","length":2}}`)
		w.merge(50, 33, 1, 2)
		w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			if bytes.Contains(call.Body, []byte("_sheetsync staging")) {
				w.Error("cells were staged")
			}
			return sandbox.NoFault
		})
		w.settle()
		w.wantAllRows(want)
	})
}

func TestPastesOfDifferentWidthsFitANearlyFullSpreadsheet(t *testing.T) {
	memoryStory(t, sandbox.Options{MaxCells: 190_000}, func(w *world) {
		w.exec("UPDATE orders SET " + w.syncWideTable(1500) + " WHERE id <= 750")
		w.exec("UPDATE orders SET code = 'new', kept = 'new' WHERE id > 750")
		want := w.query("SELECT id, code, kept, n27 FROM orders ORDER BY 1")
		w.settle()
		w.wantAllRows(want)
	})
}
