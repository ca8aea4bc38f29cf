package acceptance

import (
	"fmt"
	"slices"
)

func sliceStory(r *reader) {
	const tab = "Open deliveries"
	r.haveKey("credentials.json")
	r.haveMySQL()
	r.followAll()
	r.awaitRows(tab, "item", "Copper kettle")
	r.same("the header", r.sheet.Values(tab)[0], []any{"id", "item", "state", "_status"})

	r.sheet.Set(tab, "B3", [][]any{{"Oil can"}})
	r.sheet.Set(tab, "C2", [][]any{{"sent"}})
	r.awaitResult(
		"SELECT CONCAT_WS(' ', item, state) FROM deliveries ORDER BY id",
		"Copper kettle sent",
		"Storm lantern sent",
		"Oil can open",
	)
	r.awaitRows(tab, "item", "Oil can")
	r.same("the application's tables", r.mysql.schema(), []string{"deliveries"})
}

func queryReportStory(r *reader) {
	const tab = "Best customers"
	r.haveKey("credentials.json")
	r.haveMySQL()
	sale := r.upTo("INSERT INTO")
	r.awaitRows(tab, "customer", "Fjord", "Sol")
	r.same("the report", r.columns(tab, "customer", "spent"), []string{"Fjord 50", "Sol 40"})

	r.sheet.Set(tab, "E3", [][]any{{"Call back"}})
	r.follow(sale)
	r.await("the new order", func() bool { return slices.Equal(r.columns(tab, "customer", "spent"), []string{"Sol 65", "Fjord 50"}) })
	r.same("the note", fmt.Sprint(r.sheet.Cell(tab, "E2").Value), "Call back")
}

// recoveryStory runs the sync to its end after each step, where the reader waits for a running one.
func recoveryStory(r *reader) {
	r.haveFirstSync()
	r.mysql.exec("DELETE FROM orders WHERE id > 2")
	r.mysql.sync(0, "--once")
	rows := r.mysql.tableRows()
	wantAllBack := func() {
		r.mysql.sync(0, "--once")
		r.mysql.wantBothSides(rows...)
	}

	r.sheet.Set("Orders", "B2", filledDown("oops", 2))
	r.mysql.sync(0, "--once")
	r.mysql.wantBothSides("1 oops 10", "2 oops 20")
	r.run(block{text: "echo y | " + r.upTo("sheetsync sync undo").text})
	wantAllBack()

	r.sheet.DeleteRows("Orders", 2, 1)
	r.mysql.sync(0, "--once")
	r.mysql.wantBothSides(rows[0])
	r.run(r.upTo("sheetsync sync undo"))
	wantAllBack()

	r.sheet.DeleteRows("Orders", 1, 2)
	r.mysql.sync(3, "--once")
	r.same("the table during the halt", r.mysql.tableRows(), rows)
	r.followAll()
	wantAllBack()
}

func (r *reader) awaitRows(tab, header string, sorted ...string) {
	r.await(fmt.Sprint(sorted), func() bool { return slices.Equal(r.filledRows(tab, header), sorted) })
}

func (r *reader) awaitResult(query string, rows ...string) {
	r.await(fmt.Sprint(rows), func() bool { return slices.Equal(r.mysql.query(query), rows) })
}
