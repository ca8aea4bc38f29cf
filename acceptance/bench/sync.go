package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheetsync/sheetsync/acceptance/workload"
	"github.com/sheetsync/sheetsync/internal/mysqld"
)

const plainInsert program = "plain INSERT"

// syncCase is a first sync, from whichever side has the rows.
type syncCase struct {
	name string
	// idHeader heads the ids in the tab. It is empty if the rows start in the table.
	idHeader string
}

var syncCases = []syncCase{{"table to new tab", ""}, {"tab to new table", "id"}, {"keyless tab to new table", "order number"}}

// syncFigures are of the INSERT, of the first sync, of a second on the settled pair, and of a third after edits on both sides.
type syncFigures struct{ insert, first, again, edited result }

func benchSync(b *bench) error {
	return b.onServer(func(server *mysqld.Server) error {
		for _, c := range syncCases {
			f, err := b.timeSync(server, c, workload.S1, 60)
			if err != nil {
				return err
			}
			b.atMost(c.name+", calls", f.first.calls, float64(workload.S1.MaxCalls))
			b.atMost(c.name+", times the INSERT's seconds", f.first.seconds/f.insert.seconds, 5)
			b.atMost(c.name+", MiB", f.first.memory, 400)
		}
		return nil
	})
}

func benchSyncScale(b *bench) error {
	return b.onServer(func(server *mysqld.Server) error {
		for _, c := range syncCases {
			var first [2]result
			for i, size := range []workload.Workload{workload.S1, workload.S1.Times(10)} {
				f, err := b.timeSync(server, c, size, 1_000_000)
				if err != nil {
					return err
				}
				first[i] = f.first
			}
			b.atMost(c.name+" x10, times the seconds", first[1].seconds/first[0].seconds, 10)
			b.atMost(c.name+" x10, MiB", first[1].memory, 1024)
		}
		return nil
	})
}

// onServer starts the first installed server, with its own settings and its data on disk.
func (b *bench) onServer(run func(*mysqld.Server) error, args ...string) error {
	programs, err := mysqld.Find()
	if err != nil {
		return err
	}
	if len(programs) == 0 {
		b.verdicts = append(b.verdicts, "- SKIPPED: the sync, for want of a server; set SHEETSYNC_MYSQLD to a mysqld or mariadbd program")
		return nil
	}
	server, err := mysqld.Start(programs[0], mysqld.Options{Durable: true, Args: args})
	if err != nil {
		return err
	}
	b.verdicts = append(b.verdicts, fmt.Sprintf("- the server is %s", server.Flavour))
	return errors.Join(run(server), server.Close())
}

func (b *bench) timeSync(server *mysqld.Server, c syncCase, w workload.Workload, quota int) (syncFigures, error) {
	name := w.Name + " " + c.name
	var insert, first, again, edited []result
	for range b.runs {
		f, err := b.syncOnce(server, c, w, quota)
		if err != nil {
			return f, fmt.Errorf("%s: %w", name, err)
		}
		insert = append(insert, f.insert)
		first = append(first, f.first)
		again = append(again, f.again)
		edited = append(edited, f.edited)
	}
	f := syncFigures{median(insert), median(first), median(again), median(edited)}
	fmt.Printf("| %s | %s | | | | | %.3f |\n", name, plainInsert, f.insert.seconds)
	f.first.print(name, sheetsync)
	f.again.print(name+", settled", sheetsync)
	f.edited.print(name+", 1% edited on each side", sheetsync)
	return f, nil
}

func emptyDatabase(server *mysqld.Server) (*sql.DB, error) {
	if err := server.Exec("DROP DATABASE IF EXISTS bench; CREATE DATABASE bench CHARACTER SET utf8mb4"); err != nil {
		return nil, err
	}
	return sql.Open("mysql", server.DSN("bench?interpolateParams=true&multiStatements=true"))
}

func mysqlKey(dsn string) string { return mysqlTableKey(dsn, ordersTable, "") }

func mysqlTableKey(dsn, table, where string) string {
	if where != "" {
		where = fmt.Sprintf(", where: %q", where)
	}
	return fmt.Sprintf("mysql: {dsn: %q, table: %s%s}", dsn, table, where)
}

// syncEntry binds a tab to a store, given its key.
func syncEntry(spreadsheet, tab, store string) string {
	return fmt.Sprintf("{spreadsheet: %q, tab: %s, %s}", spreadsheet, tab, store)
}

func (b *bench) writeSyncConfig(settings, spreadsheet, store string) (path string, err error) {
	return b.writeSyncs(settings, syncEntry(spreadsheet, ordersTab, store))
}

// writeSyncs writes a config. The settings are top-level keys, with commas between.
func (b *bench) writeSyncs(settings string, entries ...string) (path string, err error) {
	path = filepath.Join(b.dir, "sync.yaml")
	return path, errors.Join(
		os.WriteFile(filepath.Join(b.dir, "credentials.json"), []byte(`{"client_id":"a","client_secret":"b","refresh_token":"c"}`), 0o600),
		os.WriteFile(path, fmt.Appendf(nil, "{%s, syncs: [%s]}", settings, strings.Join(entries, ", ")), 0o600))
}

func (b *bench) syncOnce(server *mysqld.Server, c syncCase, w workload.Workload, quota int) (f syncFigures, err error) {
	db, err := emptyDatabase(server)
	if err != nil {
		return f, err
	}
	defer db.Close()
	// The sync paces itself. The quota is off for the sake of the calls that fill and check the tab.
	google, err := b.startSandbox(benchCase{noQuota: true})
	if err != nil {
		return f, err
	}
	defer google.stop()

	table := ordersTable
	if c.idHeader != "" {
		table = "baseline"
		if err := b.fillTab(google, w, c.idHeader); err != nil {
			return f, err
		}
	}
	if f.insert.seconds, err = b.insertOrders(db, table, w); err != nil {
		return f, err
	}
	config, err := b.writeSyncConfig(fmt.Sprintf("requests_per_minute: %d", quota), google.spreadsheet, mysqlKey(server.DSN("bench")))
	if err != nil {
		return f, err
	}
	for _, figures := range []*result{&f.first, &f.again, &f.edited} {
		edits := 0
		if figures == &f.edited {
			if edits, err = b.editBothSides(google, db, w); err != nil {
				return f, err
			}
		}
		if *figures, err = b.measureSync(google, config); err != nil {
			return f, err
		}
		if err := b.checkBothSides(google, db, w, edits); err != nil {
			return f, err
		}
	}
	return f, nil
}

func (b *bench) measureSync(google *sandboxProcess, config string) (result, error) {
	var output strings.Builder
	cmd := b.command("sync", "--once", "--config", config)
	cmd.Stdout, cmd.Stderr = &output, &output
	r, err := google.measure(cmd)
	if err != nil {
		return r, fmt.Errorf("%w\n%s", err, &output)
	}
	return r, nil
}
