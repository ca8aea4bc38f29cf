package acceptance

import (
	"slices"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
)

func TestSyncOfTheReleaseGoesOn(t *testing.T) {
	mysqltest.Programs(t)
	t.Parallel()
	released := releasedBinary(t)
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		r := newRig(t, sandbox.Options{}).withDatabase(server)
		r.createOrders(4)
		r.exec("ALTER TABLE orders ADD password VARCHAR(20) DEFAULT 'hunter2'")
		r.executable = released
		r.sync(0, "--once")
		r.sheet.Set("Orders", "B2", []row{{"typed"}})
		r.exec("UPDATE orders SET item = 'stored' WHERE id = 1")
		r.sheet.DeleteRows("Orders", 4, 1)
		r.sync(0, "--once")
		const triggers = "SELECT COUNT(*) FROM information_schema.triggers WHERE trigger_schema = DATABASE()"
		r.same("the release's triggers", r.query(triggers), []string{"3"})
		r.exec("UPDATE orders SET quantity = 21 WHERE id = 2")
		r.sheet.Set("Orders", "C4", []row{{31}})

		r.executable = binary
		r.sync(0, "--once")
		r.wantBothSides("1 stored 10", "2 item2 21", "3 item3 31")
		r.sheet.Set("Orders", "C2", []row{{"many"}})
		r.sync(3, "--once")
		tab, _ := r.sheet.Tab("Orders")
		status := slices.Index(r.sheet.Values("Orders")[0], any("_status"))
		r.same("the color of a held row", r.sheet.ScreenCell(tab.ID, 1, status).Fill, "#ffcccc")
		r.sheet.Set("Orders", "C2", []row{{10}})
		r.same("triggers and their log", append(r.query(triggers), r.query("SELECT COUNT(*) FROM sync_log")...), []string{"0", "0"})
		r.contains(r.sync(0, "conflicts", "--json").stdout.String(), `"kept":"stored","lost":"typed"`)
		r.contains(r.sync(0, "archive", "--json").stdout.String(), `"item":"item4"`)
		r.same("the passwords", r.query("SELECT DISTINCT password FROM orders"), []string{"hunter2"})
		for _, cells := range r.sheet.Values("Orders")[1:] {
			for _, cell := range cells {
				if cell == "hunter2" {
					t.Errorf("the row %v still shows its password", cells)
				}
			}
		}

		r.exec("ALTER TABLE orders ALTER password SET DEFAULT NULL")
		r.sheet.Set("Orders", "A5", []row{{4, "item4", 40}})
		r.sync(0, "--once")
		r.same("the row that the release archived", r.query("SELECT password FROM orders WHERE id = 4"), []string{"hunter2"})
	})
}

func TestUninstallOfSeveralSyncsMustBeToldWhich(t *testing.T) {
	t.Parallel()
	r := newSyncRig(t)
	r.createOrders(3)
	r.exec("CREATE TABLE shops (id INT PRIMARY KEY)")
	r.settings = "  - {spreadsheet: " + r.sheet.ID + ", tab: Shops, mysql: {dsn: \"${MYSQL_DSN}\", table: shops}}\n"
	r.sync(0, "--once")
	r.sheet.DeleteRows("Orders", 1, 1)
	r.sync(0, "--once")
	r.contains(
		r.sync(1, "uninstall").stderr.String(),
		"--table NAME or --all",
		"Table orders would lose its history (1), conflict log (0) and archive of deleted rows (1)",
	)
	r.contains(r.sync(1, "uninstall", "--all", "--table", "shops").stderr.String(), "not both")
	r.exec("DROP TABLE shops")
	r.sync(0, "uninstall", "--table", "shops")
	r.same("the other archive", r.query("SELECT row_key FROM sync_archive"), []string{"1"})
	r.exec("UPDATE sync_state SET data = '{' WHERE part = 0")
	r.contains(r.sync(1, "--once").stderr.String(), "`sheetsync sync uninstall --table orders --config ", "which deletes its history")
	r.contains(r.sync(0, "uninstall", "--all").stdout.String(), "Table orders loses its history (1)")
}
