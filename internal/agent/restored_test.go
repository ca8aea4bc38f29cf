package agent_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sheetsync/sheetsync/internal/merge"
)

func TestTableRestoredWithoutTheRecordsHalts(t *testing.T) {
	for _, verdict := range []merge.Verdict{merge.Approve, merge.Reject} {
		t.Run(string(verdict), func(t *testing.T) {
			serverStory(t, func(w *world) {
				w.leastRights("restored_"+string(verdict), "SELECT, INSERT, UPDATE, DELETE ON "+w.databaseName()+".*")
				w.thirtyOrders()
				const all = "SELECT * FROM orders ORDER BY id"
				old := w.query(all)
				w.exec("CREATE TABLE backup SELECT * FROM orders")
				w.sheet.Set(tab, "B2", slices.Repeat([]row{{"paid"}}, 12))
				w.exec("UPDATE orders SET qty = 1000 + id WHERE id BETWEEN 13 AND 24; INSERT INTO orders VALUES (31, 'new', 1)")
				stepper := w.stepper(0)
				w.finish(stepper)
				newer := w.query(all)

				w.exec("DELETE FROM orders; INSERT INTO orders SELECT * FROM backup")
				stepper.Check(w.Context())
				stepper.React(w.Context())
				w.contains(w.finish(stepper).Halt.Reason, "24 rows of the table are as they were earlier")
				stepper.Kill()
				plan := w.halts("as after a backup was restored")
				w.same("the tab while halted", w.lines("id", "item", "qty"), newer)
				w.wantEffects("remove 1 of 31 rows from the tab, and overwrite cells in 24 of 31 rows of the tab",
					"overwrite cells in 24 of 30 rows of T, and add 1 row to T")
				w.contains(w.lines("_status")[0], "reject --plan "+plan+"` to keep the tab's newer values on both sides",
					"approve --plan "+plan+"` to give the tab the older values too")
				w.decide(verdict, plan)
				if verdict == merge.Approve {
					var lost []string
					for _, conflict := range w.conflicts() {
						lost = append(lost, conflict.Lost)
					}
					w.same("the overwritten values in the conflict log", len(lost), 24)
					w.contains(fmt.Sprint(lost), "paid", "1013", "1024")
				}
				w.both("id, item, qty", map[merge.Verdict][]string{merge.Approve: old, merge.Reject: newer}[verdict]...)
				w.same("the statuses", slices.Compact(w.lines("_status")), []string{"-"})
			})
		})
	}
}

func TestEachSignOfARestoredTableHalts(t *testing.T) {
	for name, sinceBackup := range map[string]func(w *world){
		"people's edits to one column": func(w *world) { w.sheet.Set(tab, "B2", slices.Repeat([]row{{"paid"}}, 30)) },
		"writes and a new row":         func(w *world) { w.exec("UPDATE orders SET qty = 0; INSERT INTO orders VALUES (31, 'new', 1)") },
		"writes to unrelated columns": func(w *world) {
			w.exec("UPDATE orders SET qty = 0 WHERE id < 15; UPDATE orders SET item = 'paid' WHERE id >= 15")
		},
	} {
		t.Run(name, func(t *testing.T) {
			oneServerStory(t, func(w *world) {
				w.thirtyOrders()
				w.exec("CREATE TABLE backup SELECT * FROM orders")
				sinceBackup(w)
				w.settle()
				w.exec("DROP TABLE orders; CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY) SELECT * FROM backup")
				w.halts("30 rows of the table are as they were earlier")
			})
		})
	}
}

func TestOrdinaryWritesThatLeadBackAreNoRestore(t *testing.T) {
	write := func(w *world, statements ...string) {
		for _, statement := range statements {
			w.exec(statement)
			w.settle()
		}
	}
	for name, play := range map[string]func(w *world){
		"a status in all rows": func(w *world) {
			write(w, "UPDATE orders SET item = 'open'", "UPDATE orders SET item = 'busy'", "UPDATE orders SET item = 'open'")
		},
		"numbers in a few rows, and then in more": func(w *world) {
			for _, last := range []int{10, 20, 30} {
				write(w, fmt.Sprint("UPDATE orders SET qty = qty + 100 * id WHERE id <= ", last),
					fmt.Sprint("UPDATE orders SET qty = qty - 100 * id WHERE id <= ", last))
			}
		},
		"a trigger that keeps the old values": func(w *world) {
			write(w, "CREATE TRIGGER keep BEFORE UPDATE ON orders FOR EACH ROW SET NEW.item = OLD.item")
			w.sheet.Set(tab, "B2", slices.Repeat([]row{{"oops"}}, 30))
			w.settle()
		},
		"a bulk update that the application takes back": func(w *world) {
			write(w, "UPDATE orders SET qty = qty * 100", "UPDATE orders SET qty = qty / 100")
		},
		"counters that a job resets while it deletes a row": func(w *world) {
			write(w, "UPDATE orders SET qty = 0", "UPDATE orders SET qty = id", "UPDATE orders SET qty = 0; DELETE FROM orders WHERE id = 1")
		},
		"values that a job clears and computes again": func(w *world) {
			write(w, "UPDATE orders SET qty = NULL", "UPDATE orders SET qty = id + 99")
		},
		"a status that people set and a job resets": func(w *world) {
			write(w, "UPDATE orders SET item = 'failed'")
			w.sheet.Set(tab, "B2", slices.Repeat([]row{{"retry"}}, 30))
			w.settle()
			write(w, "UPDATE orders SET item = 'failed'")
		},
		"an undo": func(w *world) {
			w.sheet.Set(tab, "B2", slices.Repeat([]row{{"oops"}}, 30))
			w.settle()
			w.same("what the undo skipped", w.undo(ever), []string(nil))
			w.settle()
			w.same("the edits that are left", w.count("orders WHERE item = 'oops'"), "0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			oneServerStory(t, func(w *world) {
				w.thirtyOrders()
				play(w)
				w.both("id, item, qty", w.query("SELECT * FROM orders ORDER BY id")...)
			})
		})
	}
}
