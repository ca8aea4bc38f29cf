package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store"
)

// selectFrom returns a database as one entry, alone in its config, has it.
func selectFrom(database store.Database, entry agent.Settings) store.Database {
	entry.Database = database
	return agent.Select([]agent.Settings{entry})[0].Database
}

// reload takes up the sync's selection, as a new start of the agent would.
func (w *world) reload() { w.signals.Database = selectFrom(w.signals.Database, *w.sync) }

func (w *world) where(condition string) {
	w.sync.Selection.Where = store.Setting{Text: condition, Place: "sync.yaml:7: where"}
	w.reload()
}

// openOrders syncs the open ones of five orders into a new tab, whose columns are id, item, state, _status and note.
func (w *world) openOrders() {
	w.Helper()
	w.exec(`CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(20) NOT NULL UNIQUE, state VARCHAR(9) DEFAULT 'open');
		INSERT INTO orders VALUES (1, 'rye', 'open'), (2, 'caviar', 'closed'), (3, 'tea', 'open'), (4, 'truffle', NULL), (5, 'bun', 'open')`)
	w.sync.AddColumns = nil
	w.where("state = 'open'")
	w.settle()
}

func (w *world) items(want ...string) {
	w.Helper()
	w.same("the tab", w.lines("item"), want)
}

func (w *world) holds(words ...string) {
	w.Helper()
	report := w.once()
	w.must(report.Err)
	w.contains(strings.Join(report.Held, "\n"), words...)
}

func TestRowsEnterAndLeaveASlice(t *testing.T) {
	serverStory(t, func(w *world) {
		w.openOrders()
		w.items("rye", "tea", "bun")
		w.set("C2", "closed")
		w.exec("UPDATE orders SET state = 'open' WHERE id = 2; UPDATE orders SET state = 'sent' WHERE id = 3")
		w.settle()
		w.items("bun", "caviar")
		w.same("the table", w.query("SELECT state FROM orders ORDER BY id"), []string{"closed", "open", "sent", "-", "open"})

		w.exec("UPDATE orders SET state = 'sent' WHERE state = 'open'")
		w.settle()
		w.items()
		w.same("what an undo skips", w.undo(time.Time{}), []string(nil))
		w.settle()
		w.items("rye")
		w.same("conflicts", len(w.conflicts()), 0)
	})
}

func TestNotesComeBackWithTheirRow(t *testing.T) {
	serverStory(t, func(w *world) {
		w.openOrders()
		w.do(`{"appendDimension":{"sheetId":TAB,"dimension":"COLUMNS","length":3}}`)
		w.set("E1", "note", "call on")
		w.set("E3", "=no formula", 46388)
		w.do(`{"updateCells":{"start":{"sheetId":TAB,"rowIndex":2,"columnIndex":4},"fields":"userEnteredValue",
			"rows":[{"values":[{"userEnteredValue":{"stringValue":"=no formula"}}]}]}}`)
		w.do(`{"repeatCell":{"range":{"sheetId":TAB,"startRowIndex":2,"endRowIndex":3,"startColumnIndex":5,"endColumnIndex":6},
			"cell":{"userEnteredFormat":{"numberFormat":{"type":"DATE","pattern":"yyyy-mm-dd"}}},"fields":"userEnteredFormat"}}`)
		w.do(`{"repeatCell":{"range":{"sheetId":TAB,"startRowIndex":2,"endRowIndex":3,"startColumnIndex":1,"endColumnIndex":2},
			"cell":{"note":"loose leaf"},"fields":"note"}}`)
		w.exec("UPDATE orders SET state = 'closed' WHERE id = 3")
		w.settle()
		w.items("rye", "bun")
		w.contains(w.query("SELECT row_json FROM sync_archive")[0], "=no formula")

		w.insertColumn(0, "mine")
		w.exec("UPDATE orders SET state = 'open' WHERE id IN (2, 3)")
		w.settle()
		w.same("the notes", w.lines("item", "note"), []string{"rye -", "bun -", "caviar -", "tea =no formula"})
		w.same("the date", w.sheet.Cell(tab, "G5").Formatted, "2027-01-01")
		w.same("the note over a cell", w.sheet.Cell(tab, "C5").Note, "loose leaf")
		w.same("the base", w.count("sync_base"), "4")
	})
}

func TestFormulasOfARowThatComesBack(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.openOrders()
		w.do(`{"appendDimension":{"sheetId":TAB,"dimension":"COLUMNS","length":5}}`)
		w.set("E1", "sum", "twice", "rate", "orphan", "filled")
		w.set("E3", sandbox.Formula("=12+30"), sandbox.Formula("=E3*2"), 0.5, sandbox.Formula("=G3*2"), 7)
		// An array formula fills the last column, and a receipt has such a cell as a plain value.
		w.set("I2", sandbox.Formula("=7*1"))
		plain := w.agent.Google.Transport
		w.agent.Google.Transport = spilling{plain}
		w.exec("UPDATE orders SET state = 'closed' WHERE id = 3")
		w.settle()

		w.agent.Google.Transport = plain
		w.dropColumn(6)
		w.insertColumn(0, "mine")
		w.exec("UPDATE orders SET state = 'open' WHERE id = 3")
		w.settle()
		w.same("the row", w.lines("item", "sum", "twice", "orphan")[2], "tea =12+30 =F4*2 -")
		w.same("a copy of the array formula's result", w.sheet.Cell(tab, "I4").Value == 7.0, false)
	})
}

func TestSheetReachesNoRowOutsideItsSlice(t *testing.T) {
	serverStory(t, func(w *world) {
		w.openOrders()
		table, counter := w.query("SELECT * FROM orders"), w.counter()
		w.set("A2", 4)
		w.sheet.Set(tab, "A5", [][]any{{2}, {nil, "jam", "closed"}, {-6, "fig", "closed"}})
		w.holds("row 2", "does not show")
		const key, outside = "Not saved: id: belongs to a row that this tab does not show; use another, or delete this row",
			"Not saved: a row with these values would not be among those that this tab shows; correct it, or delete it"
		w.same("the statuses", w.lines("_status"), []string{key, "-", "-", key, outside, outside})
		w.same("the table", w.query("SELECT * FROM orders"), table)
		w.same("the counter", w.counter(), counter)
		w.nowhere("caviar")
		w.nowhere("truffle")

		w.set("A2", 1)
		w.sheet.DeleteRows(tab, 6, 1)
		w.sheet.DeleteRows(tab, 4, 1)
		w.set("C5", "open")
		w.settle()
		w.items("rye", "tea", "bun", "jam")
	})
}

func TestEditToARowThatHasLeftIsHeld(t *testing.T) {
	serverStory(t, func(w *world) {
		w.openOrders()
		w.exec("UPDATE orders SET state = 'closed' WHERE id IN (1, 3, 5)")
		w.set("B2", "spelt")
		w.set("B3", "chai")
		w.sheet.DeleteRows(tab, 3, 1)
		w.holds(merge.EditedOutside)
		w.same("the table", w.query("SELECT item FROM orders WHERE id IN (1, 3, 5) ORDER BY id"), []string{"rye", "tea", "bun"})

		w.set("B2", "rye")
		w.exec("UPDATE orders SET state = 'open' WHERE id = 3")
		w.settle()
		w.items("chai")
		w.same("the edit", w.query("SELECT item FROM orders WHERE id = 3"), []string{"chai"})
	})
}

func TestDeleteDoesNotCascadeOutOfASlice(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(`CREATE TABLE orders (id INT PRIMARY KEY, item VARCHAR(20), part_of INT,
				FOREIGN KEY (part_of) REFERENCES orders (id) ON DELETE CASCADE);
			INSERT INTO orders VALUES (1, 'box', NULL), (2, 'caviar', 1), (3, 'tea', NULL), (4, 'rye', NULL)`)
		w.where("part_of IS NULL")
		w.settle()
		w.sheet.DeleteRows(tab, 1, 2)
		w.settle()
		w.same("the table", w.query("SELECT item FROM orders ORDER BY id"), []string{"box", "caviar", "rye"})
		w.contains(strings.Join(w.lines("item", "_status"), "\n"), "box Not deleted: rows that this tab does not show would change")
	})
}

func TestNewRowIsJudgedByTheNumberThatItWillGet(t *testing.T) {
	serverStory(t, func(w *world) {
		w.openOrders()
		w.where("id BETWEEN 5 AND 6")
		w.settle()
		w.sheet.Set(tab, "B3", [][]any{{"jam"}, {"fig"}})
		w.holds("would not be among")
		w.same("the new rows", w.query("SELECT id, item FROM orders WHERE id > 5"), []string{"6 jam"})
		w.exec("INSERT INTO orders (item) VALUES ('nut')")
		w.same("the next number", w.query("SELECT MAX(id) FROM orders"), []string{"7"})
	})
}

func TestChangingWhereDeletesNothing(t *testing.T) {
	serverStory(t, func(w *world) {
		all := w.thirtyOrders()
		for _, step := range []struct {
			where string
			rows  int
		}{{"id <= 2", 2}, {"WHERE id > 20 -- the newest\n;", 10}, {"FALSE", 0}, {"", 30}} {
			w.where(step.where)
			w.settle()
			w.same("rows where "+step.where, len(w.lines("id")), step.rows)
			w.same("the table's rows", w.count("orders"), fmt.Sprint(len(all)))
		}
		w.same("the records", w.query("SELECT table_name FROM sync_bindings"), []string{"orders"})
	})
}

func TestSliceKeepsItsRecordsWithoutWhere(t *testing.T) {
	serverStory(t, func(w *world) {
		w.openOrders()
		w.set("B2", "spelt")
		w.settle()
		w.sheet.Rename(tab, "Open")
		w.sync.Tab = "Open"
		w.reload()
		w.fails("under another title", "put that title back")

		w.sheet.Rename("Open", tab)
		w.sync.Tab = tab
		w.exec("DELETE FROM orders WHERE id = 3")
		w.where("")
		w.undo(time.Time{})
		w.settle()
		w.items("rye", "bun", "caviar", "truffle")
	})
}

func TestEmptiedTableHaltsASliceToo(t *testing.T) {
	serverStory(t, func(w *world) {
		w.openOrders()
		w.exec("TRUNCATE orders")
		w.halts("3 rows are gone from the table")
	})
}

func TestTabsShareATable(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(`CREATE TABLE orders (id INT PRIMARY KEY, region VARCHAR(9));
			INSERT INTO orders VALUES (1, 'north'), (2, 'south'), (3, 'north')`)
		w.settle()
		entries := slices.Repeat([]agent.Settings{*w.sync}, 3)
		for i, title := range []string{tab, "north", "south"} {
			entries[i].Tab, entries[i].Database, entries[i].Triggers = title, w.signals.Database, false
			if i > 0 {
				entries[i].Selection.Where.Text = "region = '" + title + "'"
			}
		}
		w.agent.Syncs = agent.Select(entries)
		syncAll := func(want string) {
			w.Helper()
			for range 2 {
				for _, report := range w.agent.Once(w.Context()) {
					w.must(report.Err)
				}
			}
			w.same("the tabs", fmt.Sprint(w.sheet.Values(tab)[1:], w.sheet.Values("north")[1:], w.sheet.Values("south")[1:]), want)
		}
		syncAll("[[1 north] [2 south] [3 north]] [[1 north] [3 north]] [[2 south]]")
		w.sheet.Set("north", "B2", [][]any{{"south"}})
		syncAll("[[1 south] [2 south] [3 north]] [[3 north]] [[2 south] [1 south]]")

		_, err := w.agent.Records(w.Context(), "orders")
		w.contains(fmt.Sprint(err), "3 syncs are named orders", w.sheet.ID+"/north")
		records, err := w.agent.Records(w.Context(), "")
		w.must(err)
		w.same("entries of the history", []int{records[0].History, records[1].History, records[2].History}, []int{0, 1, 0})
		_, err = w.agent.Uninstall(w.Context(), w.sheet.ID+"/north")
		w.must(err)
		w.same("the records that are left", w.count("sync_bindings"), "2")
		_, err = w.agent.Uninstall(w.Context(), "")
		w.must(err)
		w.same("the tables", w.query("SHOW TABLES"), []string{"orders"})
	})
}

func TestBadSelectionIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	serverStory(t, func(w *world) {
		w.where("TRUE")
		w.fails("sync.yaml:7: where", "has no table orders")
		w.exec("CREATE TABLE orders (id INT PRIMARY KEY, state VARCHAR(9), gone DATETIME NOT NULL)")
		for _, condition := range []string{"stat = 'open'", "id = 1) OR (TRUE", "TRUE; DROP TABLE orders", "TRUE LIMIT 5", "id = ?", "1 /*"} {
			w.where(condition)
			w.fails("sync.yaml:7: where is not a condition on the rows of orders", "such as status = 'open'")
		}
		w.where("")
		for column, words := range map[string]string{"nosuch": "one of id, state, gone", "id": "cannot set", "state": "BOOLEAN", "gone": "NULL"} {
			w.softDelete(column)
			w.fails("sync.yaml:8: soft_delete", words)
		}
		w.same("the tables", w.query("SHOW TABLES"), []string{"orders"})
		w.same("writes to the spreadsheet", w.server.Stats().Writes, 0)
	})
}

func TestWritesOutsideASliceCostNoCall(t *testing.T) {
	serverStory(t, func(w *world) {
		w.sync.Triggers = true
		w.openOrders()
		w.sync.Poll = time.Hour
		w.run()
		time.Sleep(time.Minute)
		reads := w.server.Stats().Reads
		w.write("UPDATE orders SET item = 'roe' WHERE id = 2; INSERT INTO orders VALUES (9, 'oyster', 'closed')")
		time.Sleep(time.Minute)
		w.same("reads", w.server.Stats().Reads, reads)
		w.same("entries of the log", w.count("sync_log"), "0")
		w.write("UPDATE orders SET state = IF(id = 1, 'closed', 'open') WHERE id IN (1, 9)")
		time.Sleep(time.Minute)
		w.items("tea", "bun", "oyster")
	})
}
