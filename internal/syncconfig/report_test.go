package syncconfig

import (
	"path/filepath"
	"testing"
)

// report takes more keys of its sync from line 5 on.
const report = "syncs:\n  - spreadsheet: abc\n    tab: Top sellers\n    direction: to_sheet\n"

func under(keys string) string { return "    mysql: {dsn: \"${MYSQL_DSN}\", " + keys + "}\n" }

func TestReportsBesideATwoWaySyncOfTheSameTable(t *testing.T) {
	dir := t.TempDir()
	config := mustLoad(t, save(t, dir, "sync.yaml", report+"    key: id\n    run_on: elsewhere\n"+under("query: SELECT 1 AS id;")+
		"  - spreadsheet: abc\n    tab: Shown\n    direction: To-Sheet\n"+under("table: orders, state: kept/shown.state")+
		"  - spreadsheet: abc\n    tab: Again\n    direction: to_sheet\n"+under("table: orders")+
		"  - spreadsheet: abc\n    tab: Edited\n    direction: both\n"+under("table: orders")))
	query, shown, edited := config.Syncs[0], config.Syncs[1], config.Syncs[3]
	if !query.Report || query.Table != "top_sellers" || query.RunsOn != "elsewhere" || !query.Database.Traits().Ordered {
		t.Errorf("the query's sync is %+v", query)
	}
	if path := config.states[shown.Database]; !shown.Report || path != filepath.Join(dir, "kept", "shown.state") {
		t.Errorf("the table's report is %+v, with its state in %s", shown, path)
	}
	if edited.Report || edited.Database.Traits().Local {
		t.Errorf("the two-way sync is %+v", edited)
	}
}

func TestBadSettingsOfAReport(t *testing.T) {
	const twoWay, keyed = "syncs:\n  - spreadsheet: abc\n    tab: T\n", report + "    key: id\n"
	wantErrors(t, "sync.yaml", [][2]string{
		{twoWay + "    direction: up\n" + under("table: t"), "4: direction must be both or to_sheet"},
		{twoWay + under("query: SELECT 1"), "4: query cannot be written to; add direction: to_sheet"},
		{twoWay + under("table: t, state: f"), "state is only for direction: to_sheet"},
		{minimal + "    direction: to_sheet\n", "has no tab, which direction: to_sheet needs"},
		{report + under(""), "mysql has nothing to show"},
		{report + under("query: SELECT 1"), "5: query needs a key"},
		{keyed + under("query: SELECT 1, table: t"), "has both table and query"},
		{keyed + under("query: SELECT 1, where: a"), "where is for a table"},
		{keyed + under("query: DELETE FROM t"), "6: query must start with SELECT or WITH"},
		{report + "    allow: []\n" + under("table: t"), "5: allow has no use with direction: to_sheet"},
		{report + "    triggers: true\n" + under("table: t"), "triggers has no use"},
		{report + "    add_columns: true\n" + under("table: t"), "add_columns has no use"},
		{report + "    soft_delete: gone\n" + under("table: t"), "as where: deleted_at IS NULL"},
		{report + under("table: t, records: other"), "records has no use"},
		{report + "    allow: [update]\n    solid: {resources: 'https://pod.test/a', query: 'SELECT * {?s ?p ?o}'}\n", "allow has no use"},
		{
			report + under(
				"table: t, state: f",
			) + "  - spreadsheet: abc\n    tab: U\n    direction: to_sheet\n" + under(
				"table: t, state: f",
			),
			"have the same state file",
		},
	})
}
