package agent_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

const (
	customersAndOrders = `CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(300), city VARCHAR(20), phone VARCHAR(20) DEFAULT 'hush');
		INSERT INTO customers (id, name, city) VALUES (1, 'Ann', 'Oslo'), (2, 'Bob', 'Rome'), (3, 'Cid Moe', 'Bern');
		CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, customer_id INT, qty INT, FOREIGN KEY (customer_id) REFERENCES customers (id));
		INSERT INTO orders VALUES (1, 1, 10), (2, 2, 20), (3, 3, 30)`
	swapNames = "UPDATE customers SET name = IF(name = 'Ann', 'Bob', 'Ann') WHERE id < 3"
)

func (w *world) lookUp(column, name string) {
	w.sync.Selection.Lookups = []store.Lookup{{Column: column, Name: store.Setting{Text: name, Place: "sync.yaml:7: lookups"}}}
}

// namedOrders syncs three orders after some statements, with their customers' names in column B.
func (w *world) namedOrders(statements ...string) {
	w.Helper()
	w.exec(strings.Join(append([]string{customersAndOrders}, statements...), "; "))
	w.lookUp("customer_id", "name")
	w.settle()
}

// customers wants the ids in the table and the names in the tab, each with commas between.
func (w *world) customers(ids, names string) {
	w.Helper()
	w.same("the ids", strings.Join(w.query("SELECT customer_id FROM orders ORDER BY id"), ", "), ids)
	w.same("the names", strings.Join(w.lines("customer_id"), ", "), names)
}

func (w *world) holdsOne(words ...string) {
	w.Helper()
	report := w.once()
	if report.Err != nil || len(report.Held) != 1 {
		w.Fatalf("want one held row, got %+v", report)
	}
	w.contains(report.Held[0], words...)
}

// edits returns the old and the new values of what the sheet has changed in the table.
func (w *world) edits() []string {
	w.Helper()
	return w.query("SELECT old_json, new_json FROM sync_history ORDER BY id")
}

func TestTypedNamesStoreIDs(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders()
		w.customers("1, 2, 3", "Ann, Bob, Cid Moe")
		w.set("B2", "  cid\u00a0 MOE ")
		w.set("B3", nil)
		w.set("B5", "(#2)", 40)
		w.contains(w.plan(), `update row 1 in the table: customer_id "1" -> "3"`)
		w.settle()
		w.customers("3, -, 3, 2", "Cid Moe, -, Cid Moe, Bob")
		w.same("the history", w.edits()[0], `{"customer_id":"1"} {"customer_id":"3"}`)

		for typed, reason := range map[any]string{
			"Dan":      `customer_id: "Dan" names no row of customers; correct it`,
			1:          `"1" names no row`,
			"(#9)":     `"(#9)" names no row`,
			"Ann (#2)": `"Ann (#2)" has the id of "Bob"`,
		} {
			w.set("B2", typed)
			w.holdsOne(reason)
		}
		w.set("B2", "Dan")
		w.exec("INSERT INTO customers (id, name) VALUES (4, 'Dan')")
		w.settle()
		w.customers("4, -, 3, 2", "Dan, -, Cid Moe, Bob")
		w.nowhere("hush")
		w.nowhere("Oslo")
	})
}

func TestNamesakesStayApart(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders()
		w.exec("UPDATE customers SET name = 'ann ' WHERE id = 2")
		w.set("C2", 11)
		w.settle()
		w.customers("1, 2, 3", "Ann (#1), ann (#2), Cid Moe")
		w.contains(w.rules("customer_id"), "Ann (#1)|ann (#2)|Cid Moe")
		w.same("the other cell", w.query("SELECT qty FROM orders WHERE id = 1"), []string{"11"})
		w.set("B4", "Ann")
		w.holdsOne(`"Ann" could be several rows of customers`, `"Ann (#1)" or "ann (#2)"`)
		w.set("B4", "ANN(#2)")
		w.settle()
		w.customers("1, 2, 2", "Ann (#1), ann (#2), ann (#2)")
		w.exec("UPDATE customers SET name = 'Bob' WHERE id = 2")
		w.settle()
		w.customers("1, 2, 2", "Ann, Bob, Bob")
	})
}

func TestOddNames(t *testing.T) {
	serverStory(t, func(w *world) {
		w.namedOrders(`INSERT INTO customers (id, name) VALUES (4, NULL), (5, ' '), (6, '007'), (7, '2'), (8, 'Ann (#1)'), (9, '=1+1'),
			(10, REPEAT('x', 250)), (11, 'a\nb'); SET foreign_key_checks = 0; DELETE FROM orders;
			INSERT INTO orders (customer_id) VALUES (4), (5), (6), (7), (8), (9), (10), (11), (99); SET foreign_key_checks = 1`)
		long := strings.Repeat("x", 200) + "… (#10)"
		w.customers("4, 5, 6, 7, 8, 9, 10, 11, 99", "(#4), (#5), 007, 2, Ann (#1) (#8), =1+1, "+long+", a b, (#99)")
		for i, typed := range []any{7, 2, "(#4)", "Ann (#1) (#8)", "Ann (#1)", long} {
			w.set(fmt.Sprint("B", i+2), typed)
		}
		w.set("C10", 5)
		w.settle()
		w.customers("6, 7, 4, 8, 1, 10, 10, 11, 99", "007, 2, (#4), Ann (#1) (#8), Ann, "+long+", "+long+", a b, (#99)")
		w.same("the dangling row", w.query("SELECT qty FROM orders WHERE customer_id = 99"), []string{"5"})
	})
}

func TestRenameIsNoChangeToTheRows(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders("UPDATE orders SET customer_id = 1; INSERT INTO orders (customer_id) SELECT 1 FROM orders a, orders b, orders c")
		w.exec("UPDATE customers SET name = 'Anna' WHERE id = 1")
		w.set("B2", "Bob")
		w.do(`[{"deleteDimension": {"range": {"sheetId": TAB, "dimension": "ROWS", "startIndex": 2, "endIndex": 3}}}]`)
		w.contains(w.plan(), `customer_id "Ann" -> "Anna"`)
		w.settle()
		w.customers("2"+strings.Repeat(", 1", 28), "Bob"+strings.Repeat(", Anna", 28))
		w.same("conflicts", w.conflicts(), []merge.Conflict{})

		// The tab still shows the old name, so that is the one which people type.
		w.set("B2", "anna")
		w.exec("UPDATE customers SET name = 'Annie' WHERE id = 1")
		w.settle()
		w.customers("1"+strings.Repeat(", 1", 28), "Annie"+strings.Repeat(", Annie", 28))
	})
}

func TestSwappedNamesRepointNothing(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders()
		w.set("C2", 11)
		w.set("B5", "Bob", 40)
		w.exec(swapNames)
		for range 2 {
			w.holdsOne(`"Bob" was the name of another row of customers`, `"Bob (#1)" or "Ann (#2)"`)
		}
		w.customers("1, 2, 3", "Bob, Ann, Cid Moe, Bob")
		w.set("B5", "Ann (#2)")
		w.settle()
		w.customers("1, 2, 3, 2", "Bob, Ann, Cid Moe, Ann")

		// An edit brings back a row that the application has deleted.
		w.set("C2", 12)
		w.exec("DELETE FROM orders WHERE id = 1; " + swapNames)
		w.settle()
		w.customers("1, 2, 3, 2", "Ann, Bob, Cid Moe, Bob")

		// So does Ctrl+Z, with the name as it was.
		w.set("A2", nil, nil, nil, nil)
		w.settle()
		w.exec(swapNames)
		w.settle()
		w.set("A2", 1, "Ann", 12)
		w.settle()
		w.customers("1, 2, 3, 2", "Bob, Ann, Cid Moe, Ann")
	})
}

func TestOldVersionOfTheTabWithOldNamesHalts(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders("INSERT INTO orders (customer_id) VALUES (1), (1), (1), (1)")
		old := w.sheet.Values(tab)
		w.exec(swapNames)
		w.settle()
		w.sheet.Set(tab, "A1", old)
		w.contains(w.once().Halt.Reason, "an old version of the tab")
		w.same("edits", w.edits(), []string{})

		// Ctrl+Z after a paste is no such thing, although the sync has tidied the names in between.
		w.sheet.Set(tab, "B2", []row{{"Bob"}, {"Ann"}, {"Cid Moe"}, {"Bob"}, {"Bob"}, {"Bob"}, {"Bob"}})
		time.Sleep(time.Minute)
		w.settle()
		before := w.sheet.Values(tab)
		w.sheet.Set(tab, "B2", slices.Repeat([]row{{"cid  moe"}}, 7))
		w.settle()
		w.sheet.Set(tab, "A1", before)
		w.settle()
		w.customers("1, 2, 3, 1, 1, 1, 1", "Bob, Ann, Cid Moe, Bob, Bob, Bob, Bob")
	})
}

func TestOldNamesInTooFewRowsForAHaltAreHeld(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders()
		w.exec(swapNames)
		w.settle()
		time.Sleep(time.Hour)
		w.settle()
		w.set("B2", "Ann")
		w.set("B4", "Ann") // this row never showed that name, so it is a new choice
		for range 2 {
			w.holdsOne("row 2", `"Ann" was the name of another row of customers`, `"Bob (#1)" or "Ann (#2)"`)
		}
		w.customers("1, 2, 2", "Ann, Ann, Ann")
		w.set("B2", "Ann (#2)")
		w.settle()
		w.customers("2, 2, 2", "Ann, Ann, Ann")
	})
}

func TestANameTypedJustBeforeTheTabShowsASwapIsHeld(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders()
		w.exec(swapNames)
		w.beforeEdit(func() { w.set("B4", "Bob") })
		w.must(w.once().Err)
		time.Sleep(time.Hour)
		for range 2 {
			w.holdsOne("row 4", `"Bob" was the name of another row of customers`)
		}
		w.customers("1, 2, 3", "Bob, Ann, Bob")
	})
}

func TestLookupIsTurnedOnChangedAndOff(t *testing.T) {
	oneServerStory(t, func(w *world) {
		// Names that look like each other's ids would show any cell that is misread.
		w.exec(customersAndOrders + "; UPDATE customers SET name = id % 3 + 1")
		w.settle()
		w.set("B4", 2)
		for _, step := range []struct{ column, shown string }{
			{"name", "2, 3, 3"}, {"city", "Oslo, Rome, Rome"}, {"name", "2, 3, 3"}, {"", "1, 2, 2"}, {"city", "Oslo, Rome, Rome"}, {"", "1, 2, 2"},
		} {
			w.lookUp("Customer_ID", step.column)
			if step.column == "" {
				w.sync.Selection.Lookups = nil
			}
			w.settle()
			w.customers("1, 2, 2", step.shown)
		}
		w.same("dropdowns that are left", strings.Trim(w.rules("customer_id"), "- "), "")
		w.same("edits", len(w.edits()), 1)
		w.same("conflicts", w.conflicts(), []merge.Conflict{})
	})
}

func TestNamesFollowTheirColumnAndItsAccidents(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders("INSERT INTO customers (id, name) VALUES (4, 'Dan'); INSERT INTO orders VALUES (4, 4, 40)")
		w.sheet.Set(tab, "B2", []row{{"Dan"}, {"Cid Moe"}, {"Bob"}, {"Ann"}})
		w.contains(w.once().Halt.Reason, `4 values of column "customer_id" have moved`)
		w.sheet.Set(tab, "B2", []row{{"Ann"}, {"Bob"}, {"Cid Moe"}, {"Dan"}})
		w.settle()

		w.set("B1", "Customer")
		w.set("B2", "Bob")
		w.settle()
		w.same("the tab", w.lines("Customer"), []string{"Bob", "Bob", "Cid Moe", "Dan"})
		w.same("edits", len(w.edits()), 1)

		w.set("B2", "Dan")
		w.exec("UPDATE orders SET customer_id = 3 WHERE id = 1")
		w.settle()
		w.contains(w.lines("_status")[0], `Customer was "Dan" here`)
	})
}

func TestRunningAgentFollowsNames(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.exec(customersAndOrders)
		w.lookUp("customer_id", "name")
		w.sync.Triggers = true
		w.run()
		time.Sleep(10 * time.Second)
		w.exec(swapNames)
		time.Sleep(agent.DefaultPoll + time.Second)
		w.customers("1, 2, 3", "Bob, Ann, Cid Moe")
		w.exec("INSERT INTO customers (id, name) VALUES (4, 'Abe')")
		time.Sleep(30 * time.Second)
		w.contains(w.rules("customer_id"), "Abe|Ann|Bob|Cid Moe")
	})
}

func TestLookupsInALongTable(t *testing.T) {
	serverStory(t, func(w *world) {
		w.namedOrders(`ALTER TABLE customers MODIFY name VARCHAR(300) COLLATE utf8mb4_bin;
			INSERT INTO customers (id, name) WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
			SELECT i, IF(i = 900, 'Bob', CONCAT('Shop ', i)) FROM n`)
		w.customers("1, 2, 3", "Ann, Bob (#2), Cid Moe")
		w.set("B2", " shop  77")
		w.set("B4", "Bob")
		w.holdsOne(`"Bob (#2)" or "Bob (#900)"`)
		w.set("B4", "Bob (#900)")
		w.exec("UPDATE customers SET name = 'Shop 77a' WHERE id = 77")
		w.settle()
		w.customers("77, 2, 900", "Shop 77a, Bob (#2), Bob (#900)")
	})
}

func TestLookupIntoTheTableItself(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(
			`CREATE TABLE orders (code VARCHAR(9) PRIMARY KEY, name VARCHAR(9), part_of VARCHAR(9), FOREIGN KEY (part_of) REFERENCES orders (code));
			INSERT INTO orders VALUES ('A', 'all', NULL), ('B', 'half', 'a')`,
		)
		w.lookUp("part_of", "name")
		w.settle()
		w.set("B2", "whole")
		w.sheet.Set(tab, "A4", []row{{"C", "bit", "some"}, {"D", "some", "half"}})
		w.settle()
		w.same("the table", w.query("SELECT part_of FROM orders ORDER BY code"), []string{"-", "a", "D", "B"})
		w.same("the tab", w.lines("part_of"), []string{"-", "whole", "some", "half"})

		w.sync.Selection.Where.Text = "code < 'C'"
		w.fails("sync.yaml:7: lookups", "would show the names of rows that where or soft_delete keeps out")
	})
}

func TestBadLookupsWriteNothing(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(`CREATE TABLE customers (id INT PRIMARY KEY, a INT, name TEXT, api_key TEXT, photo BLOB, UNIQUE (a, id));
			CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, a INT, b INT, qty INT, FOREIGN KEY (id) REFERENCES customers (id),
				FOREIGN KEY (customer_id) REFERENCES customers (id), CONSTRAINT pair FOREIGN KEY (a, b) REFERENCES customers (a, id))`)
		for _, bad := range []struct{ column, name, want string }{
			{"customer", "name", "the table has no such column"},
			{"qty", "name", "ADD FOREIGN KEY (`qty`)"},
			{"a", "name", "the foreign key pair has several columns"},
			{"id", "name", "part of the key"},
			{"customer_id", "title", `table customers has no column "title"`},
			{"customer_id", "api_key", "looks like a secret"},
			{"customer_id", "photo", "is a BLOB"},
		} {
			w.lookUp(bad.column, bad.name)
			w.fails("sync.yaml:7: lookups cannot serve for "+bad.column, bad.want)
		}
		w.same("writes", w.server.Stats().Writes, 0)
		w.same("tables", w.query("SHOW TABLES"), []string{"customers", "orders"})
	})
}

// interrupted runs something just before each commit that has writes.
type interrupted struct {
	store.Database

	before func()
}

type interruptedTable struct {
	store.Table
	store.Referring

	before func()
}

func (d interrupted) Open(ctx context.Context, name string) (store.Table, error) {
	table, err := d.Database.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return interruptedTable{table, table.(store.Referring), d.before}, nil
}

func (t interruptedTable) Commit(ctx context.Context, v store.View, writes []merge.Write, record func([]merge.Outcome) store.Ledger) error {
	if len(writes) > 0 {
		t.before()
	}
	return t.Table.Commit(ctx, v, writes, record)
}

func TestSwapJustBeforeTheWriteKeepsTheRowThatWasMeant(t *testing.T) {
	oneServerStory(t, func(w *world) {
		w.namedOrders()
		w.signals.Database = interrupted{w.signals.Database, func() { w.exec(swapNames) }}
		w.set("B4", "Bob")
		w.must(w.once().Err)
		w.settle()
		w.customers("1, 2, 2", "Bob, Ann, Ann")
	})
}

// Renames, sorts and crashes come between the agent's cycles and inside them, and only an edit may change a row's id.
func TestNamesChangeUnderEdits(t *testing.T) {
	oneServerStory(t, func(w *world) {
		const seed = 1
		random := rand.New(rand.NewPCG(seed, 0))
		w.namedOrders()
		want := []string{"1", "2", "3"}
		act := func() {
			row, customer := random.IntN(len(want)), 1+random.IntN(3)
			switch random.IntN(4) {
			case 0:
				order := w.lines("id")[row][0] - '1'
				want[order] = fmt.Sprint(customer)
				w.set(fmt.Sprint("B", row+2), fmt.Sprintf("(#%d)", customer))
			case 1:
				w.sheet.Sort(tab, random.IntN(2), random.IntN(2) == 0)
			default:
				w.exec("UPDATE customers SET name = ? WHERE id = ?", []any{"Ann", "Bob", "bob", "1", "2", nil}[random.IntN(6)], customer)
			}
		}
		stepper := w.stepper(0)
		for round := range 25 {
			act()
			act()
			w.beforeEdit(act)
			stepper.Step(w.Context())
			w.beforeEdit(nil)
			if random.IntN(4) == 0 {
				stepper.Kill()
			}
			w.same("held rows", w.finish(stepper).Held, []string{})
			w.same(fmt.Sprintf("seed %d, round %d", seed, round), w.query("SELECT customer_id FROM orders ORDER BY id"), want)
		}
		stepper.End()
		w.settle()
		w.same("conflicts", w.conflicts(), []merge.Conflict{})
	})
}
