package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
)

func (r *rig) startSyncDemo(args ...string) *process {
	p := r.command(nil, append([]string{"demo", "sync"}, args...)...).start()
	p.printed("Ctrl-C")
	return p
}

func TestEditsFlowBothWaysInTheDemo(t *testing.T) {
	mysqltest.Programs(t)
	installed(t, "mysql")
	r := &syncRig{agentRig: agentRig{rig: newRig(t, sandbox.Options{})}}
	sheet, status := r.newPage(), r.newPage()
	d := r.startSyncDemo()
	address := "127.0.0.1:" + d.printed(`-P (\d+)`)
	r.db = mysqltest.Connect(t, "root:"+d.printed(`MYSQL_PWD=(\w+)`)+"@tcp("+address+")/shop")
	dataDir := r.query("SELECT @@datadir")[0]
	sheet.open(d.printed(`Spreadsheet: +(\S+)`))
	status.open(d.printed(`Status page: +(\S+)`))
	status.wantText("[data-part=state]", "in step")
	sheet.wantText(gridCell("C2"), "2")

	r.program("sh", nil, "-c", d.printed(`(MYSQL_PWD=.*)`)).succeed()
	sheet.wantText(gridCell("C2"), "3")

	sheet.do(chromedp.Click(gridCell("B3")))
	sheet.press("Brass lantern" + kb.Enter)
	r.await("the edit", func() bool { return r.query("SELECT item FROM orders WHERE id = 2")[0] == "Brass lantern" })
	status.want("document.querySelector('[data-part=recent]').textContent.includes('Brass lantern')", "true")
	sheet.want("problem.hidden", "true")
	sheet.screenshot("demo-grid")
	status.screenshot("demo-status")

	t.Log("The printed commands work as they are.")
	runPrinted := func(verb string) string {
		return r.program("sh", strings.NewReader("y\n"), "-c", d.printed(`(\S+ sync `+verb+` .*)`)).succeed()
	}
	r.contains(runPrinted("history"), "Brass lantern")
	r.contains(runPrinted("archive"), "The archive is empty.")
	r.contains(runPrinted("conflicts"), "No conflicts.")
	r.contains(runPrinted("undo"), "Undid 1 change")
	sheet.wantText(gridCell("B3"), "Storm lantern")

	t.Log("A name stores its id.")
	sheet.wantText("td.dropdown[data-cell=D3]", "Harbour Hotel")
	sheet.wantText("td.dropdown[data-cell=G3]", "packed")
	sheet.click(gridCell("D3"), 1)
	sheet.press("hill farm" + kb.Enter)
	sheet.wantText(gridCell("D3"), "Hill Farm")

	t.Log("A shipped order leaves the tab. The selection follows its record then, and when SQL deletes and adds rows.")
	sheet.click(gridCell("G3"), 1)
	sheet.press("shipped" + kb.Enter)
	sheet.click(gridCell("B7"), 1)
	r.exec("DELETE FROM orders WHERE id = 1")
	r.exec("INSERT INTO orders (item) VALUES ('Rake')")
	sheet.wantText(gridCell("B6"), "Rake")
	sheet.wantText("#address", "B5")
	r.same("the order", r.query("SELECT CONCAT(customer_id, ' ', state) FROM orders WHERE id = 2"), []string{"3 shipped"})
	sheet.press("Hay fork" + kb.Enter)
	r.await("the edit", func() bool { return r.query("SELECT item FROM orders WHERE id = 6")[0] == "Hay fork" })

	_, err := ask(http.MethodPost, d.printed(`Spreadsheet: +(\S+)/grid`)+"/v4/spreadsheets", "")
	r.contains(fmt.Sprint("an API call to the grid's port: ", err), "404 Not Found")

	d.stop()
	r.wantClosed(address)
	if _, err := os.Stat(dataDir); err == nil {
		t.Error("the server's data is still there")
	}
	if _, err := os.Stat(d.printed(`--config (\S+)`)); err == nil {
		t.Error("the config is still there")
	}
	r.same("calls to SHEETSYNC_API_URL", r.server.Stats().Calls, 0)
}

func TestTheDemoLeavesYourServerAsItWas(t *testing.T) {
	for name, tables := range map[string][]string{"an empty database": nil, "a database in use": {"orders", "sync_log"}} {
		t.Run(name, func(t *testing.T) {
			r := newSyncRig(t)
			for _, table := range tables {
				r.exec("CREATE TABLE " + table + " (id INT PRIMARY KEY) SELECT 7 AS id")
			}
			databases := r.query("SHOW DATABASES")
			d := r.startSyncDemo("--dsn", "mysql://"+strings.NewReplacer("tcp(", "", ")", "", "-", "%2D").Replace(r.dsn))
			used := d.printed(`the table (\w+)\.orders`)
			r.same("whether it uses the given database", slices.Contains(databases, used), tables == nil)
			r.await("the first sync", func() bool {
				var synced bool
				err := r.db.QueryRow(fmt.Sprintf("SELECT COUNT(*) > 0 FROM %s.sync_base", used)).Scan(&synced)
				return err == nil && synced
			})
			d.stop()
			r.same("databases", r.query("SHOW DATABASES"), databases)
			r.same("tables and triggers", r.schema(), tables)
			for _, table := range tables {
				r.same(table, r.query("SELECT id FROM "+table), []string{"7"})
			}
		})
	}
}

func TestTheDemoSaysWhatToInstall(t *testing.T) {
	r := newRig(t, sandbox.Options{})
	p := r.command(nil, "demo", "sync")
	p.Env = append(p.Env, "SHEETSYNC_MYSQLD=")
	r.same("exit code", p.run(), 1)
	r.contains(p.stderr.String(), "apt install mariadb-server", "--dsn")
}
