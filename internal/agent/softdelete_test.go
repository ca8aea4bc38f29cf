package agent_test

import (
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
)

func (w *world) softDelete(column string) {
	w.sync.Selection.SoftDelete = store.Setting{Text: column, Place: "sync.yaml:8: soft_delete"}
	w.reload()
}

func TestSoftDelete(t *testing.T) {
	for _, marker := range []struct{ definition, unset, set string }{
		{"TIMESTAMP NULL", "NULL", "'2020-01-01'"},
		{"BOOLEAN NOT NULL", "0", "1"},
	} {
		t.Run(marker.definition, func(t *testing.T) {
			serverStory(t, func(w *world) {
				w.exec(`CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(20), qty INT, gone ` + marker.definition + `);
					CREATE TABLE parts (order_id INT, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
					INSERT INTO orders VALUES (1, 'rye', 1, ` + marker.unset + `), (2, 'caviar', 2, ` + marker.set + `), (3, 'tea', 3, ` + marker.unset + `);
					INSERT INTO parts VALUES (1)`)
				marked := func(want ...string) {
					w.Helper()
					w.same("the marked rows", w.query("SELECT item FROM orders WHERE gone > 0 ORDER BY id"), want)
				}
				w.softDelete("Gone")
				w.settle()
				w.same("the header", w.header(), row{"id", "item", "qty", "_status"})
				w.items("rye", "tea")

				takeBack := w.deleteRows(1, 1)
				w.set("B3", "jam")
				w.settle()
				marked("rye", "caviar")
				w.same("rows and parts", []string{w.count("orders"), w.count("parts")}, []string{"4", "1"})
				takeBack()
				w.settle()
				marked("caviar")
				w.items("rye", "tea", "jam")

				w.deleteRows(2, 1)
				w.settle()
				w.sheet.Set(tab, "A4", [][]any{{2, "caviar", 2}, {3}})
				w.holds("row 4", "row 5", "does not show")
				marked("caviar", "tea")

				w.sheet.DeleteRows(tab, 3, 2)
				w.same("what an undo skips", w.undo(time.Time{}), []string(nil))
				w.settle()
				marked("caviar", "jam")
				w.items("rye", "tea")
			})
		})
	}
}

func TestSoftDeleteTakesOverAColumnThatWasShown(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(
			"CREATE TABLE orders (id INT PRIMARY KEY, item VARCHAR(20), gone BOOLEAN); INSERT INTO orders VALUES (1, 'rye', 0), (2, 'bun', 1)",
		)
		w.sync.AddColumns = nil
		w.settle()
		w.softDelete("gone")
		w.settle()
		w.items("rye")
		w.same("the table", w.query("SELECT item, gone FROM orders"), []string{"rye 0", "bun 1"})
	})
}

func TestSliceWithLeastRights(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(
			`CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(20), state CHAR(4) DEFAULT 'open', cost INT, gone DATETIME);
			INSERT INTO orders (item, state) VALUES ('rye', 'open'), ('caviar', 'sent'), ('tea', 'open'), ('bun', 'open')`,
		)
		w.leastRights("slice", "SELECT (id, item, state, gone), INSERT (id, item, state), UPDATE (item, state, gone) ON orders")
		w.where("cost > 0")
		w.fails("sync.yaml:7: where reads what the MySQL account may not", "grant it SELECT")
		w.where("state = 'open'")
		w.softDelete("gone")
		w.settle()
		w.set("C2", "sent")
		w.set("B5", "jam")
		takeBack := w.deleteRows(2, 1)
		w.settle()
		const rows = "SELECT item, state, gone IS NULL FROM orders ORDER BY id"
		w.same("the table", w.query(rows), []string{"rye sent 1", "caviar sent 1", "tea open 0", "bun open 1", "jam open 1"})
		takeBack()
		w.settle()
		w.same("what an undo skips", w.undo(time.Time{}), []string(nil))
		w.settle()
		w.same("the table", w.query(rows), []string{"rye open 1", "caviar sent 1", "tea open 1", "bun open 1", "jam open 0"})
		w.items("bun", "tea", "rye")
	})
}
