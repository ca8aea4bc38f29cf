package acceptance

import (
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

func filesStory(r *reader) {
	r.haveKey("key.json")
	r.followAll()
	r.same("the postcodes", r.columns("orders", "postcode"), []string{"0150", "8001", "0042"})
}

// reportStory has a named range stand for the chart, which the sandbox lacks.
func reportStory(r *reader) {
	r.save("config.json", encode(r.config))
	r.paste("sales", r.upTo("region").text)
	r.do("sales", `{"addNamedRange":{"namedRange":{"name":"chart","range":{"sheetId":$TAB,"startColumnIndex":0,"endColumnIndex":2}}}}`)

	r.followAll()
	r.same(
		"the rows",
		r.columns("sales", "region", "revenue", "comment"),
		[]string{"East 40 -", "North 120 Ask about returns", "South 200 -"},
	)
	r.wantFilledDown("sales", "C", 4, "=B%d*1.25")
	r.same("the sum", r.sheet.Cell("sales", "F2").Value, sandbox.Formula("=SUM(B2:B)"))
	r.same("the chart's range", r.sheet.NamedRange("chart"), "A:B")
}

func messySheetStory(r *reader) {
	r.save("config.json", encode(r.config))
	r.paste("Sheet1", r.upTo("Supplier invoices").text)
}

// paste puts lines that have tabs between their cells into a tab, from A1 on.
func (r *reader) paste(title, text string) {
	var cells [][]string
	for line := range strings.Lines(text) {
		cells = append(cells, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	tab, _ := r.sheet.Tab(title)
	_, err := r.sheet.Act(sandbox.Action{Verb: sandbox.Paste, Tab: tab.ID, Cells: cells})
	r.must(err)
}
