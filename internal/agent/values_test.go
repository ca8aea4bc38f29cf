package agent_test

import (
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

const awkwardColumns = `(id INT PRIMARY KEY, big BIGINT UNSIGNED, exact DECIMAL(40,20), price DECIMAL(6,2), ratio DOUBLE, single FLOAT, flag BIT(1), mask BIT(12),
	yes BOOLEAN, day DATE, span TIME(6), moment DATETIME(6), instant TIMESTAMP(3) NULL, size ENUM('S', '2', 'true'), tags SET('a', 'b c'),
	doc JSON, bytes VARBINARY(9), words TEXT, edited INT)`

const awkwardRows = `(1, 18446744073709551615, 12345678901234567890.00000000000000000001, 1.10, 0.1e0 + 0.2e0, 1.1, 1, 4095,
		TRUE, '2027-01-02', '-838:59:59', '2027-01-02 03:04:05.678901', '2026-10-25 00:30:00.123', '2', 'a,b c', '{"a": [1, "🙂"]}', x'00ff10', ' 007\r\n🙂\0', 0),
	(2, 9007199254740993, -0.5, 0, 1e300, -3e38, 0, 0, 5, '1000-01-01', '12:30:00.5', '9999-12-31 23:59:59.999999', '2026-10-25 01:30:00', 'true', '', '"x"', '', '=1+1', 0),
	(3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '', 0)`

func TestValuesRoundTrip(t *testing.T) {
	serverStory(t, func(w *world) {
		var err error
		w.sync.Zone, err = time.LoadLocation("Europe/Oslo")
		w.must(err)
		w.exec("CREATE TABLE orders " + awkwardColumns + "; SET time_zone = '+00:00'; INSERT INTO orders VALUES " + awkwardRows)
		before := w.cells("SELECT * FROM orders")
		w.settle()
		w.sheet.Set(tab, "S2", []row{{1}, {1}, {1}})
		w.settle()
		for _, cells := range before {
			cells[len(cells)-1] = "1"
		}
		w.same("the values that nobody edited", w.cells("SELECT * FROM orders"), before)

		// A copy of the cells must store the same values, but for what a blank cell cannot tell from NULL.
		w.do(
			`{"copyPaste":{"source":{"sheetId":TAB,"startRowIndex":1,"endRowIndex":3},"destination":{"sheetId":TAB,"startRowIndex":4,"endRowIndex":6}}}`,
		)
		w.sheet.Set(tab, "A5", []row{{11}, {12}})
		w.settle()
		before[0][0], before[1][0], before[1][14], before[1][16] = "11", "12", "-", "-"
		w.same("the copies", w.cells("SELECT * FROM orders WHERE id > 10"), before[:2])
		w.same("conflicts", len(w.conflicts()), 0)
	})
}

func TestControlCharactersSurviveASheetThatDropsThem(t *testing.T) {
	storyWith(t, sandbox.Options{Assume: sandbox.Assumptions{StripControlCharacters: true}}, func(w *world) {
		w.exec(`CREATE TABLE orders (id INT PRIMARY KEY, words TEXT); INSERT INTO orders VALUES (1, 'a\r\nb')`)
		w.settle()
		w.same("the table", w.query("SELECT words FROM orders"), []string{"a\r\nb"})
	})
}

func TestClearingACell(t *testing.T) {
	story(t, func(w *world) {
		w.exec(`CREATE TABLE orders (id INT PRIMARY KEY, may TEXT, must VARCHAR(9) NOT NULL, qty INT NOT NULL);
			INSERT INTO orders VALUES (1, 'a', 'b', 1), (2, 'c', 'd', 2)`)
		w.settle()
		w.set("B2", nil, nil)
		w.set("D3", nil)
		w.contains(strings.Join(w.once().Held, "\n"), "row 3", "qty", "needs a value")
		w.same("the table", w.cells("SELECT * FROM orders"), [][]string{{"1", "-", "", "1"}, {"2", "c", "d", "2"}})
	})
}

func TestLongTextIsReadOnly(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(
			"CREATE TABLE orders (id INT PRIMARY KEY, words MEDIUMTEXT, qty INT); INSERT INTO orders VALUES (1, REPEAT('🙂', 30000), 1), (2, REPEAT('a', 50000), 2)",
		)
		w.settle()
		cut := w.lines("words")[0]
		w.set("B2", "short", 5)
		w.settle()
		w.same("the table", w.query("SELECT CHAR_LENGTH(words), qty FROM orders"), []string{"30000 5", "50000 2"})
		w.same("the cell", w.lines("words")[0] == cut, true)
		w.same("the lost value", w.conflicts()[0].Lost, "short")
		w.set("B3", cut)
		w.contains(strings.Join(w.once().Held, "\n"), "too long")
	})
}

func TestWhatPeopleType(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(
			`CREATE TABLE orders (id INT PRIMARY KEY, price DECIMAL(6,2), paid BOOLEAN, due DATE, size ENUM('Small', 'Large'), code VARCHAR(20))`,
		)
		w.fill(row{"id", "price", "paid", "due", "size", "code"}, row{" 1 ", "$1,200.50", "Yes", "2 Jan 2027", "large ", 12}, row{2, 1.005})
		w.typeText(2, 5, "1/2/2027")
		w.settle()
		w.same("the table", w.query("SELECT * FROM orders"), []string{"1 1200.50 1 2027-01-02 Large 12", "2 1.01 - - - 1/2/2027"})
		w.same("what was rounded", w.lines("price")[1], "1.01")
		w.same("the statuses", w.lines("_status"), []string{"-", `Rounded: price was typed as "1.005".`})
		w.same("conflicts", len(w.conflicts()), 0)

		w.set("B3", sandbox.Formula("=1/3"))
		w.set("B2", 2.999)
		w.settle()
		w.same("the prices", w.query("SELECT price FROM orders"), []string{"3.00", "0.33"})
		w.same("the status of a later edit", w.lines("_status")[0], `Rounded: price was typed as "2.999".`)
		w.set("B2", 4)
		w.set("B3", 5)
		w.settle()
		w.same("the statuses after other edits", w.lines("_status"), []string{"-", "-"})
	})
}

func TestARoundedFloatIsToldOnce(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(`CREATE TABLE orders (id INT PRIMARY KEY, price DOUBLE(8,2), weight FLOAT);
			INSERT INTO orders VALUES (1, 1.24, 1), (2, 1, 1), (3, 1, 1)`)
		w.settle()
		w.set("B2", 1.239)
		w.set("C3", 0.123456789)
		w.set("B4", 0.1, 0.1)
		w.settle()
		w.same("the statuses", w.lines("_status"),
			[]string{`Rounded: price was typed as "1.239".`, `Rounded: weight was typed as "0.123456789".`, "-"})
	})
}

func TestChangingTheZoneIsRefused(t *testing.T) {
	story(t, func(w *world) {
		w.orders()
		w.sync.Zone = time.FixedZone("east", 3600)
		w.fails("time_zone", "UTC")
	})
}

func TestNumberFormatChangesNoText(t *testing.T) {
	story(t, func(w *world) {
		w.fill(row{"id", "code"}, row{1, 7}, row{2, 7}, row{3, "x"})
		w.do(`{"repeatCell":{"range":{"sheetId":TAB,"startRowIndex":2,"endRowIndex":3,"startColumnIndex":1,"endColumnIndex":2},
			"cell":{"userEnteredFormat":{"numberFormat":{"type":"NUMBER","pattern":"000"}}},"fields":"userEnteredFormat.numberFormat"}}`)
		w.settle()
		before := w.query("SELECT * FROM orders")
		w.sheet.Sort(tab, 0, true)
		w.settle()
		w.same("the table after a sort", w.query("SELECT * FROM orders"), before)
	})
}

func TestComputedTimeIsRounded(t *testing.T) {
	story(t, func(w *world) {
		w.exec("CREATE TABLE orders (id INT PRIMARY KEY, due DATETIME)")
		w.fill(row{"id", "due"}, row{1, 46389.49999999999})
		w.settle()
		w.same("the table", w.query("SELECT due FROM orders"), []string{"2027-01-02 12:00:00"})
	})
}
