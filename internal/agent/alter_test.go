package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
)

func TestColumnWaitsForAnOpenTransaction(t *testing.T) {
	serverStory(t, func(w *world) {
		w.orders()
		backup, err := w.db.Begin()
		w.must(err)
		defer func() { _ = backup.Rollback() }()
		_, err = backup.Exec("SELECT * FROM orders")
		w.must(err)
		w.sheet.Set(tab, "E1", []row{{"note"}, {"soon"}})
		report := w.once()
		w.must(report.Err)
		w.contains(fmt.Sprint(report.Held), `The header "note" is not synced`, "an open transaction")

		w.log.Reset()
		stepper := w.stepper(0)
		w.finish(stepper)
		w.set("C2", 11)
		w.exec("UPDATE orders SET qty = 21 WHERE id = 2")
		w.finish(stepper)
		w.both("id, qty", "1 11", "2 21", "3 30")
		w.same("warnings", strings.Count(w.log.String(), "an open transaction, such as a backup's"), 1)

		w.must(backup.Commit())
		w.finish(stepper)
		w.same("columns before the next try", len(w.columnTypes()), 3)
		time.Sleep(time.Minute)
		w.finish(stepper)
		w.both("id, note", "1 soon", "2 -", "3 -")
	})
}

func TestNewColumnWaitsUntilItsCellsAreStill(t *testing.T) {
	serverStory(t, func(w *world) {
		w.orders()
		w.exec("INSERT INTO orders VALUES (4, 'jam', 40), (5, 'oat', 50)")
		stepper := w.stepper(0)
		w.finish(stepper)
		for i, cell := range []any{"hours", 2, 3, 4, 5, 1.5} {
			w.set(fmt.Sprint("E", i+1), cell)
			stepper.Step(w.Context())
			time.Sleep(3 * time.Second)
		}
		w.same("columns while it is typed", len(w.columnTypes()), 3)
		w.finish(stepper)
		w.same("the new column", w.columnTypes()[3:], []string{"hours decimal"})
	})
}

func TestOnlyOurColumnIsWidened(t *testing.T) {
	serverStory(t, func(w *world) {
		w.orders()
		w.sheet.Set(tab, "E1", []row{{"hours"}, {2}, {3}})
		w.settle()
		w.set("E4", 1.5)
		w.settle()
		w.set("E3", 0.123456789012)
		w.settle()
		w.same("the table", w.query("SELECT hours + 0e0 FROM orders"), []string{"2", "0.123456789012", "1.5"})
		w.same("the tab", w.lines("hours"), []string{"2", "0.123456789012", "1.5"})
		w.same("conflicts", len(w.conflicts()), 0)

		w.set("C2", 1.5)
		w.contains(fmt.Sprint(w.once().Held), "qty")
		w.same("the application's column", w.columnTypes()[2], "qty int")
	})
}

func TestOurColumnThatCannotBeWidenedRoundsNothing(t *testing.T) {
	serverStory(t, func(w *world) {
		w.fill(row{"id", "rate", "hours"}, row{1, 0.5, 1}, row{2, 0.25, 2})
		w.settle()
		w.sync.AddColumns = new(false)
		w.set("B2", 0.123456789012)
		w.set("C3", 1.5)
		w.contains(fmt.Sprint(w.once().Held), `rate: "0.123456789012" has more than the column's 10 decimals`, "is not a whole number")
		w.same("the table", w.query("SELECT rate + 0e0, hours FROM orders"), []string{"0.5 1", "0.25 2"})

		w.sync.AddColumns = nil
		w.settle()
		w.same(
			"the table once it is widened",
			w.query("SELECT rate + 0e0, hours + 0e0 FROM orders"),
			[]string{"0.123456789012 1", "0.25 1.5"},
		)
	})
}

func TestColumnBecomesTextOnlyForSeveralWords(t *testing.T) {
	serverStory(t, func(w *world) {
		w.fill(row{"id", "size"}, row{1, 38}, row{2, 40}, row{3}, row{4}, row{5})
		w.settle()
		w.set("B4", "S")
		w.same("held rows", len(w.once().Held), 1)
		w.same("after one word", w.columnTypes()[1], "size bigint")

		const format = `{"repeatCell":{"range":{"sheetId":TAB,"startRowIndex":1,"endRowIndex":2,"startColumnIndex":1,"endColumnIndex":2},
			"cell":{"userEnteredFormat":{"numberFormat":{"type":"NUMBER","pattern":"%s"}}},"fields":"userEnteredFormat.numberFormat"}}`
		w.do(fmt.Sprintf(format, "0000"))
		w.sheet.Set(tab, "B5", []row{{"M"}, {"XL"}})
		w.contains(fmt.Sprint(w.once().Held), `Orders!B2 would change from "38" to "0038"`)

		w.do(fmt.Sprintf(format, "0"))
		w.settle()
		w.both("id, size", "1 38", "2 40", "3 S", "4 M", "5 XL")
		w.same("conflicts", len(w.conflicts()), 0)
	})
}

func TestHintedDecimalsAreNotRoundedBeforeTheColumnIsWidened(t *testing.T) {
	serverStory(t, func(w *world) {
		w.fill(row{"id", "rate"}, row{1, 0.5})
		stepper := w.stepper(0)
		w.finish(stepper)
		w.set("B2", 0.123456789012)
		stepper.Hint(status.Hint{Top: 1, Bottom: 2, Left: 1, Right: 2})
		stepper.React(w.Context())
		w.finish(stepper)
		w.same("the table", w.query("SELECT rate + 0e0 FROM orders"), []string{"0.123456789012"})
	})
}
