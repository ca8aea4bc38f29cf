package demo

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/sheetsync/sheetsync/internal/mysqld"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/terminal"
)

const (
	// Table is the one that the demo syncs, and slice the condition that the tab's rows meet.
	Table = "orders"
	slice = "state <> 'shipped'"

	createCustomers = `CREATE TABLE customers (
		id INT AUTO_INCREMENT PRIMARY KEY,
		name VARCHAR(100) NOT NULL
	) CHARACTER SET utf8mb4`
	insertCustomers = "INSERT INTO customers (name) VALUES ('Corner Café'), ('Harbour Hotel'), ('Hill Farm'), ('Town Library')"
	createOrders    = `CREATE TABLE orders (
		id INT AUTO_INCREMENT PRIMARY KEY,
		item VARCHAR(100) NOT NULL,
		quantity INT NOT NULL DEFAULT 1,
		customer_id INT,
		price DECIMAL(8,2),
		due DATE,
		state ENUM('new', 'packed', 'shipped') NOT NULL DEFAULT 'new',
		paid BOOLEAN NOT NULL DEFAULT FALSE,
		postcode CHAR(5),
		FOREIGN KEY (customer_id) REFERENCES customers (id)
	) CHARACTER SET utf8mb4`
	insertOrders = `INSERT INTO orders (item, quantity, customer_id, price, due, state, paid, postcode) VALUES
		('Copper kettle', 2, 1, 48.50, '2027-01-11', 'packed', TRUE, '02134'),
		('Storm lantern', 6, 2, 19.90, '2027-01-12', 'packed', TRUE, '10115'),
		('Café table', 1, 1, 135.00, '2027-01-15', 'packed', FALSE, '02134'),
		('Wool blanket', 4, 2, 62.25, '2027-01-18', 'new', TRUE, '10115'),
		('Seed tray', 40, 3, 2.75, '2027-02-01', 'new', FALSE, '94110'),
		('Garden fork', 3, 3, 27.00, NULL, 'new', FALSE, '94110'),
		('Reading lamp', 8, 4, 34.00, '2027-01-04', 'shipped', TRUE, '00184'),
		('Door mat', 2, 2, 12.50, '2027-01-05', 'shipped', TRUE, '10115')`

	timeout = 30 * time.Second
)

var errNoServer = errors.New("the demo needs a MySQL or MariaDB server, and found no mysqld or mariadbd in PATH; " +
	"install one (`sudo apt install mariadb-server`, `sudo dnf install mariadb-server` or `brew install mysql`), " +
	"or name a running one with --dsn 'user:password@tcp(127.0.0.1:3306)/database'")

// Database holds nothing but what the demo has made.
type Database struct {
	config *mysql.Config
	// private is set if the server is the demo's own.
	private bool
	// undo has a step for each thing that was made, and for nothing else.
	undo []func(context.Context) error
}

// SetUp starts a server if there is no DSN. Even if it fails, TearDown must follow.
func (d *Database) SetUp(ctx context.Context, dsn string, progress io.Writer) (err error) {
	d.private = dsn == ""
	if d.private {
		if dsn, err = d.startServer(progress); err != nil {
			return err
		}
	}
	given, err := mysqlstore.New(dsn)
	if err != nil {
		return fmt.Errorf("--dsn: %w", err)
	}
	d.config = given.Config()
	// A statement that a signal cut short might still take effect, and then nothing would undo it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	if err := d.findRoom(ctx); err != nil {
		return err
	}
	if err := d.makeTables(ctx); err != nil {
		return fmt.Errorf("make the demo's tables: %w; give the account the rights that docs/sync/mysql.md lists, and REFERENCES", err)
	}
	return nil
}

func (d *Database) makeTables(ctx context.Context) error {
	for _, table := range []struct{ name, create, fill string }{
		{"customers", createCustomers, insertCustomers},
		{Table, createOrders, insertOrders},
	} {
		if err := d.exec(ctx, table.create); err != nil {
			return err
		}
		d.undo = append(d.undo, func(ctx context.Context) error { return d.exec(ctx, "DROP TABLE IF EXISTS "+table.name) })
		if err := d.exec(ctx, table.fill); err != nil {
			return err
		}
	}
	return nil
}

// SyncedBy takes the database as the demo's sync has it, so that TearDown removes that sync's records.
func (d *Database) SyncedBy(synced store.Database) {
	d.undo = append(d.undo, func(ctx context.Context) error { return synced.Uninstall(ctx, Table) })
}

func (d *Database) startServer(progress io.Writer) (dsn string, err error) {
	programs, err := mysqld.Find()
	if err != nil {
		return "", err
	}
	if len(programs) == 0 {
		return "", errNoServer
	}
	fmt.Fprintf(progress, "Starting a private server with %s…\n", programs[0].Path)
	server, err := mysqld.Start(programs[0], mysqld.Options{Password: rand.Text(), Args: mysqld.BinlogArgs})
	if err != nil {
		return "", fmt.Errorf("%w\nTo use a server that is already running, add --dsn", err)
	}
	d.undo = append(d.undo, func(context.Context) error { return server.Close() })
	return server.DSN("shop"), server.Exec("CREATE DATABASE shop")
}

// findRoom moves to a new database if the given one has tables. Even those of another sync must not be shared.
func (d *Database) findRoom(ctx context.Context) error {
	var tables int
	err := d.with(func(db *sql.DB) error {
		return db.QueryRowContext(ctx, "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()").Scan(&tables)
	})
	if err != nil {
		return fmt.Errorf("connect to MySQL at %s: %w; check --dsn, and that its database exists", d.config.Addr, err)
	}
	if tables == 0 {
		return nil
	}
	name := "sheetsync_demo_" + strings.ToLower(rand.Text()[:8])
	if err := d.exec(ctx, "CREATE DATABASE "+name); err != nil {
		return fmt.Errorf(
			"the database %q has tables, which the demo leaves alone, and it could not make its own: %w; name an empty database in --dsn",
			d.config.DBName,
			err,
		)
	}
	d.config.DBName = name
	d.undo = append(d.undo, func(ctx context.Context) error { return d.exec(ctx, "DROP DATABASE "+name) })
	return nil
}

func (d *Database) with(use func(*sql.DB) error) error {
	connector, err := mysql.NewConnector(d.config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	return use(db)
}

func (d *Database) exec(ctx context.Context, statement string) error {
	return d.with(func(db *sql.DB) error { _, err := db.ExecContext(ctx, statement); return err })
}

// Name returns the database that has the table.
func (d *Database) Name() string { return d.config.DBName }

// TearDown removes all that SetUp made.
func (d *Database) TearDown() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if d.private && len(d.undo) > 0 {
		return d.undo[0](ctx) // all else goes with the server
	}
	for _, step := range slices.Backward(d.undo) {
		err = errors.Join(err, step(ctx))
	}
	if err != nil {
		return fmt.Errorf("remove the demo's tables from the database %q: %w; drop them yourself", d.config.DBName, err)
	}
	return nil
}

// Client returns a command line that connects. It shows no password but the demo's own.
func (d *Database) Client() string {
	words := []string{"mysql"}
	if _, err := exec.LookPath("mysql"); err != nil {
		if _, err := exec.LookPath("mariadb"); err == nil {
			words[0] = "mariadb"
		}
	}
	switch {
	case d.private:
		// A password in the person's option files would take the place of this one.
		words = []string{"MYSQL_PWD=" + d.config.Passwd, words[0], "--no-defaults"}
	case d.config.Passwd != "":
		words = append(words, "-p")
	}
	if host, port, err := net.SplitHostPort(d.config.Addr); err == nil {
		words = append(words, "-h", host, "-P", port)
	} else {
		words = append(words, "-S", d.config.Addr)
	}
	words = append(words, "-u", d.config.User, d.config.DBName)
	return commandLine(words)
}

// commandLine quotes for a POSIX shell.
func commandLine(words []string) string {
	for i, word := range words {
		words[i] = terminal.ShellWord(word)
	}
	return strings.Join(words, " ")
}
