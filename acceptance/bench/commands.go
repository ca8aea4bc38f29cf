package main

import (
	"database/sql"
	"fmt"
	"strings"

	"github.com/sheetsync/sheetsync/acceptance/workload"
	"github.com/sheetsync/sheetsync/internal/mysqld"
)

// benchCommands times a report, and the history and undo of a sync, on a small table and a large one.
func benchCommands(b *bench) error {
	return b.onServer(func(server *mysqld.Server) error {
		for _, w := range []workload.Workload{ordersOf(100), ordersOf(workload.S1.Records)} {
			for _, run := range []func(*trial) error{(*trial).timeReport, (*trial).timeUndo} {
				if err := b.withTrial(server, w, run); err != nil {
					return fmt.Errorf("%s: %w", w.Name, err)
				}
			}
		}
		return nil
	})
}

// trial is a table of orders and an empty spreadsheet, on which commands are timed one after the other.
type trial struct {
	*bench
	orders workload.Workload
	dsn    string
	db     *sql.DB
	google *sandboxProcess
	config string
}

func (b *bench) withTrial(server *mysqld.Server, w workload.Workload, run func(*trial) error) (err error) {
	t := &trial{bench: b, orders: w, dsn: server.DSN("bench")}
	if t.db, err = emptyDatabase(server); err != nil {
		return err
	}
	defer t.db.Close()
	if t.google, err = b.startSandbox(benchCase{noQuota: true}); err != nil {
		return err
	}
	defer t.google.stop()
	if _, err := b.insertOrders(t.db, ordersTable, w); err != nil {
		return err
	}
	return run(t)
}

// timeCommand runs a command of sync, prints its figures under a name, and returns its output.
func (t *trial) timeCommand(name string, args ...string) (string, error) {
	var output, log strings.Builder
	cmd := t.command(append([]string{"sync", "--config", t.config}, args...)...)
	cmd.Stdout, cmd.Stderr = &output, &log
	r, err := t.google.measure(cmd)
	if err != nil {
		return "", fmt.Errorf("%w\n%s", err, &log)
	}
	r.print(t.orders.Name+", "+name, sheetsync)
	return output.String(), nil
}

func (t *trial) timeReport() (err error) {
	const query = "SELECT * FROM orders ORDER BY quantity DESC, id"
	store := fmt.Sprintf("direction: to_sheet, key: id, mysql: {dsn: %q, query: %q}", t.dsn, query)
	if t.config, err = t.writeSyncConfig("requests_per_minute: 60", t.google.spreadsheet, store); err != nil {
		return err
	}
	for _, step := range []struct{ name, change string }{
		{"first report", "DO 0"},
		{"report, unchanged", "DO 0"},
		{"report, 1% changed", "UPDATE orders SET postcode = 'other' WHERE id % 100 = 50"},
		{"report, 1% moved", "UPDATE orders SET quantity = quantity + 1000 WHERE id % 100 = 50"},
	} {
		if _, err := t.db.ExecContext(t.ctx, step.change); err != nil {
			return err
		}
		if _, err := t.timeCommand(step.name, "--once"); err != nil {
			return err
		}
		if _, err := t.digestBoth(t.google, t.db, t.orders.Records); err != nil {
			return err
		}
	}
	_, err = t.timeCommand("uninstall", "uninstall")
	return err
}

func (t *trial) timeUndo() (err error) {
	if t.config, err = t.writeSyncConfig("requests_per_minute: 60", t.google.spreadsheet, mysqlKey(t.dsn)); err != nil {
		return err
	}
	if _, err := t.measureSync(t.google, t.config); err != nil {
		return err
	}
	edits, err := t.editBothSides(t.google, t.db, t.orders)
	if err == nil {
		_, err = t.measureSync(t.google, t.config)
	}
	if err != nil {
		return err
	}
	history, err := t.timeCommand("history of 1% edited", "history", "--json")
	if err != nil {
		return err
	}
	if _, err := t.timeCommand("undo of those", "undo", "--table", ordersTable, "--since", "1h", "--yes"); err != nil {
		return err
	}
	var left int
	err = t.db.QueryRowContext(t.ctx, "SELECT COUNT(*) FROM orders WHERE name = ?", editedText).Scan(&left)
	if listed := strings.Count(history, "\n"); err == nil && (listed != edits || left > 0) {
		return fmt.Errorf("of %d edits, the history has %d, and the undo has left %d", edits, listed, left)
	}
	return err
}
