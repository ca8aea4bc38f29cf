package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

const sampleCSV = `name,zip,price,due,at,ok,note,id
Zoë,0150,1234.5,2027-01-02,2027-01-02T09:30:00,true,=1+1,9007199254740993
"a, b",8001,-0.125,2027-12-25,2027-12-25T00:00:00,false,"two
lines",7
`

// files runs push or pull with the rig's credentials.
func (r *rig) files(input string, args ...string) *process {
	return r.command(strings.NewReader(input), append(args, "--credentials", r.file(r.config["credentials"]))...)
}

func (r *rig) push(name, text string, flags ...string) *process {
	return r.files("", append([]string{"push", r.saveIn(r.TempDir(), name, text), r.sheet.ID}, flags...)...)
}

func (r *rig) pull(tab string, flags ...string) string {
	r.Helper()
	return r.files("", append([]string{"pull", r.sheet.ID, "--tab", tab}, flags...)...).succeed()
}

func TestPushThenPullReturnsEveryVariantOfAFile(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	german := strings.NewReplacer(`"a, b"`, "a, b", ",", ";", "1234.5", "1.234,5", "0.125", "0,125", "2027-01-02,", "02.01.2027;", "2027-12-25,", "25.12.2027;").
		Replace(sampleCSV)
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sampleCSV)
	r.must(err)
	r.contains(r.push("clean.csv", sampleCSV).succeed(), r.sheet.ID+"/edit#gid=")
	r.same("the cells", r.sheet.Values("clean")[1][:4], row{"Zoë", "0150", 1234.5, 46389.0})
	r.same("the formula's text", r.sheet.Cell("clean", "G2").Value, "=1+1")
	lines := r.pull("clean", "--format", "jsonl")
	for name, text := range map[string]string{
		"windows.CSV": "\uFEFF" + strings.ReplaceAll(sampleCSV, "\n", "\r\n"), "wide.csv": utf16, "german.csv": german,
		"titled.csv": "Prices,,,,,,,\n,,,,,,,\n" + sampleCSV + "\n,,,,,,,\n", "tabs.tsv": r.pull("clean", "--format", "tsv", "--raw"),
		"lines.jsonl": lines, "array.json": "[" + strings.Replace(lines, "\n", ",\n", 1) + "]",
	} {
		r.push(name, text).succeed()
		r.same(name, r.pull(strings.Split(name, ".")[0], "--raw"), sampleCSV)
	}

	guarded := r.files("", "pull", fmt.Sprintf("https://docs.google.com/spreadsheets/d/%s/edit#gid=%d", r.sheet.ID, r.sheet.Tabs()[1].ID))
	r.same("the link's tab, guarded", guarded.succeed(), strings.Replace(sampleCSV, "=1+1", "'=1+1", 1))
	r.contains(guarded.stderr.String(), "1 cell", "--raw")
}

func TestPullThenPushKeepsTextThatLooksLikeAFormula(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	cells := []row{
		{"=name", "offset"}, {"=1+1", "-5"}, {"'=1+1", "+47"}, {"''@a, b", "7"}, {" =1", "-1"}, {"' -x", "-2"}, {"'tis", "-3"}, {"'", "-4"},
	}
	r.sheet.Set("Sheet1", "A1", cells)
	for _, format := range []string{"csv", "tsv"} {
		pushed := r.push(format+"."+format, r.pull("Sheet1", "--format", format))
		pushed.succeed()
		r.same(format, r.sheet.Values(format), cells)
		r.contains(pushed.stderr.String(), `"'=name" in line 1 (12 in all)`, "--raw")
	}
	r.push("raw.csv", r.pull("Sheet1", "--raw"), "--raw").succeed()
	r.same("with --raw", r.sheet.Values("raw"), cells)
}

func TestABadFileChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	r.push("t.csv", sampleCSV).succeed()
	calls := r.server.Stats().Calls
	for text, words := range map[string][]string{
		sampleCSV[:len(sampleCSV)-9]: {"line 3", "cut off"}, "a,b\n1,2\n3\n": {"line 3"}, "due\n1/2/2027\n": {"line 2", "--dates"}, "": {"empty"},
	} {
		p := r.push("t.csv", text)
		r.same("the exit code", p.run(), 1)
		r.contains(p.stderr.String(), append(words, "t.csv", "Nothing was changed")...)
	}
	r.contains(
		r.command(nil, "push", r.saveIn(r.TempDir(), "t.csv", sampleCSV), "--dry-run").succeed(),
		"2 rows",
		"zip: a string",
		"due: a date",
	)
	r.same("the calls", r.server.Stats().Calls, calls)
}

func TestPushModesKeepPeoplesColumnsAndTotals(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	r.sheet.AddTab("Stock", 20, 5)
	r.sheet.Set(
		"Stock",
		"A1",
		[]row{{"Stock on hand"}, {}, {"Item Code", "Qty", "Notes"}, {"a", 1, "keep"}, {"b", 2}, {"Total", sandbox.Formula("=SUM(B4:B5)")}},
	)
	r.files("qty,item_code,bin\n5,a,x\n7,c,y\n", "push", "-", r.sheet.ID, "--format", "csv", "--tab", "stock", "--mode", "upsert", "--key", "Item Code").
		succeed()
	r.push("Stock.csv", "item_code,qty\nd,9\n", "--mode", "append").succeed()
	r.same("the tab", r.pull("Stock"), "Item Code,Qty,Notes,bin\na,5,keep,x\nb,2,,\nc,7,,y\nd,9,,\n")
	r.same("the total", r.sheet.Values("Stock")[7], row{"Total", sandbox.Formula("=SUM(B4:B7)")})

	r.sheet.Rename("Stock", "Stock 2026")
	r.push("stock.csv", "qty\n1\n").succeed()
	r.push("Stock 2026.csv", "item_code\ne\n", "--mode", "append").succeed()
	r.same("the new tab and the renamed one", []any{r.pull("stock"), strings.Count(r.pull("Stock 2026"), "\n")}, []any{"qty\n1\n", 6})

	r.push("Sheet1.csv", "z,a,m\n1,2,3\n").succeed()
	r.same("the order in a tab that was empty", r.pull("Sheet1"), "z,a,m\n1,2,3\n")
	missing := r.files("", "pull", r.sheet.ID, "--tab", "Stocks")
	r.same("the exit code", missing.run(), 1)
	r.contains(missing.stderr.String(), `"Stock 2026"`, "--tab")
}

func TestAnUpsertDeletesNoRow(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	const repeated = "id,name\n1,Ann\n1,Bo\n2,Cy\n"
	r.push("t.csv", repeated).succeed()
	refused := r.push("t.csv", "id,name\n3,Di\n", "--mode", "upsert", "--key", "id")
	r.same("the exit code", refused.run(), 1)
	r.contains(refused.stderr.String(), "rows 2 and 3", "--key")
	r.same("the tab", r.pull("t"), repeated)

	r.push("t.csv", "id,name,_ab_cdc_deleted_at\n1,Bo,yes\n", "--mode", "upsert", "--key", "id,name").succeed()
	r.same("the tab by a longer key", r.pull("t"), "id,name,_ab_cdc_deleted_at\n1,Ann,\n1,Bo,yes\n2,Cy,\n")
}

func TestReadNeedsNoConfiguredCatalog(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	r.push("t.csv", "z,a\n1,2027-01-02\n").succeed()
	config := r.file(r.config)
	discovered := r.command(nil, "discover", "--config", config).succeed()
	_, bare, _ := strings.Cut(strings.TrimSpace(discovered), `"catalog":`)
	for _, catalog := range [][]string{nil, {"--catalog", r.file(discovered)}, {"--catalog", r.file(strings.TrimSuffix(bare, "}"))}} {
		r.contains(r.command(nil, append([]string{"read", "--config", config}, catalog...)...).succeed(), `"data":{"z":1,"a":"2027-01-02"}`)
	}
}

func TestColumnOrderOfTheSchema(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	r.config["column_order"] = "schema"
	catalog := func(fields string) string {
		return `{"streams":[{"destination_sync_mode":"append","stream":{"name":"s","json_schema":{"$ref":"#/definitions/s","definitions":{"s":{"properties":{` + fields + `}}}}}}]}`
	}
	const record = `{"type":"RECORD","record":{"stream":"s","emitted_at":1,"data":{"a":1,"m":2,"z":3,"y":4,"b":5}}}` + "\n"
	r.write(catalog(`"z":{},"a":{},"m":{}`), record)
	r.write(catalog(`"y":{},"z":{},"a":{},"m":{},"b":{}`), record)
	r.same("the tab", r.pull("s"), "z,a,m,y,b\n3,1,2,,\n3,1,2,4,5\n")
}

// refused runs a command that must fail with some words, and leave a tab as it is.
func (r *rig) refused(p *process, tab string, words ...string) {
	r.Helper()
	before := r.sheet.Values(tab)
	r.same("the exit code", p.run(), 1)
	r.contains(p.stderr.String(), words...)
	r.same("the tab", r.sheet.Values(tab), before)
}

// layOut makes a tab with some rows.
func (r *rig) layOut(tab string, rows ...row) {
	r.sheet.AddTab(tab, 200, 6)
	r.sheet.Set(tab, "A1", rows)
}

// formatColumn gives the cells under the header a number format.
func (r *rig) formatColumn(title string, column int, pattern string) {
	tab, _ := r.sheet.Tab(title)
	r.must(r.sheet.Do(fmt.Sprintf(`[{"repeatCell":{"range":{"sheetId":%d,"startRowIndex":1,"startColumnIndex":%d,"endColumnIndex":%d},`+
		`"cell":{"userEnteredFormat":{"numberFormat":{"type":"NUMBER","pattern":%q}}},"fields":"userEnteredFormat.numberFormat"}}]`,
		tab.ID, column, column+1, pattern)))
}

func TestAnOverwriteSparesATotalInAnyRow(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	records := slices.Repeat([]row{{"a", 1}}, 40)
	words := slices.Repeat([]row{{"a", "b"}}, 40)
	sum := func(label any, formula string) []row { return []row{{label, sandbox.Formula(formula)}} }
	for i, c := range []struct {
		rows    []row
		total   string
		records int
	}{
		{slices.Concat(sum("Total", "=SUM(B3:B)"), records[:2]), "row 2", 2},
		{slices.Concat(sum("Total", "=SUM(B3:B)"), records), "row 2", 40},
		{slices.Concat(records[:2], sum("Subtotal", "=SUM(B2:B3)"), records, sum("Subtotal", "=SUM(B5:B44)"), sum("Total", "=B4+B45")), "row 4", 42},
		{slices.Concat(records, sum(nil, "=SUM(B2:B41)"), records), "row 42", 80},
		{slices.Concat(words, sum("Total", "=COUNTA(B2:B41)"), words), "row 42", 80},
	} {
		tab := fmt.Sprint("t", i)
		r.layOut(tab, append([]row{{"item", "n"}}, c.rows...)...)
		r.refused(r.push(tab+".csv", "item,n\nz,1\n"), tab, c.total+" of tab", "is a total")
		r.same("the records of "+tab, strings.Count(r.pull(tab), "\n")-1, c.records)
	}

	r.layOut("errors", slices.Concat([]row{{"item", "n"}}, records[:2], sum(nil, "=SUM(B2:B3)/0"))...)
	r.push("errors.csv", "item,n\nb,2\nc,3\n").succeed()
	r.push("errors.csv", "item,n\nd,4\n", "--mode", "append").succeed()
	r.same("a total that is only an error", r.sheet.Values("errors")[3:], []row{{"d", 4.0}, {nil, sandbox.Formula("=SUM(B2:B4)/0")}})
}

func TestCodesKeepTheirZerosInAnyRow(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	r.layOut("typed", slices.Concat([]row{{"zip"}}, slices.Repeat([]row{{10000}}, 40), []row{{501}})...)
	r.push("pushed.csv", "zip\n"+strings.Repeat("10000\n", 40)+"501\n").succeed()
	for _, tab := range []string{"typed", "pushed"} {
		r.formatColumn(tab, 0, "00000")
		r.same(tab, r.pull(tab, "--format", "jsonl"), strings.Repeat(`{"zip":"10000"}`+"\n", 40)+`{"zip":"00501"}`+"\n")
	}
	r.push("large.csv", "zip\n"+strings.Repeat("10000\n", 1100)+"501\n").succeed()
	r.formatColumn("large", 0, "00000")
	r.contains(r.pull("large"), "10000\n00501\n")
	r.layOut("long", row{"zip", "n"}, row{42, 1.5}, row{1234, 2.25})
	r.formatColumn("long", 0, `"ID-"0000`)
	r.formatColumn("long", 1, "00")
	r.same("codes with letters, and rounded numbers", r.pull("long"), "zip,n\nID-0042,1.5\nID-1234,2.25\n")

	read := r.command(nil, "read", "--config", r.file(r.config)).succeed()
	r.same("the short codes that read sends", strings.Count(read, `{"zip":"00501"}`), 3)
	r.contains(read, `{"zip":"ID-0042","n":1.5}`)
}

func TestPushPutsEachColumnUnderItsOwnHeader(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	for tab, names := range map[string]row{"gap": {"a", nil, "b"}, "last": {"a", "b"}, "twice": {"a", "a", "b"}} {
		r.layOut(tab, names, row{1, 2, 3}, row{4, 5, 6})
		for range 2 {
			r.push(tab+".csv", strings.Replace(r.pull(tab, "--raw"), "1,2,3", "7,8,9", 1)).succeed()
			r.same(tab, r.sheet.Values(tab), []row{names, {7.0, 8.0, 9.0}, {4.0, 5.0, 6.0}})
		}
	}
	r.push("last.csv", "a,b,column_C,new\n1,2,3,4\n").succeed()
	r.same("a new column after an unnamed one", r.pull("last"), "a,b,column_C,new\n1,2,3,4\n")

	r.push("case.csv", "Name,City\nAnn,Oslo\n").succeed()
	r.push("case.csv", "name,city\nBo,Rome\n", "--mode", "append").succeed()
	r.same("another letter case", r.pull("case"), "Name,City\nAnn,Oslo\nBo,Rome\n")
}

func TestPullRefusesAHeaderThatIsNotThere(t *testing.T) {
	t.Parallel()
	r := newRig(t, sandbox.Options{})
	r.layOut("t", row{"Name"}, row{"Ann", "Oslo", "NO"}, row{"Bo", "Rome", "IT"}, row{"Cy"})
	r.refused(r.files("", "pull", r.sheet.ID, "--tab", "t"), "t", "not clear whether row 2", "--header-row")
	r.refused(r.files("", "pull", r.sheet.ID, "--tab", "t", "--header-row", "9"), "t", "from row 9 on", "--header-row")
}
