// Package mysqlstore is the agent's store on MySQL and MariaDB.
//
// A store is one connection, which holds the table's lock and runs every
// transaction, so an agent that has lost its lock cannot commit. Values go in
// and out as exact text. The application's tables are only ever given rows,
// nullable columns and, if asked for, triggers that let its writes through whatever befalls them.
package mysqlstore

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"github.com/sheetsync/sheetsync/internal/store"
)

// Database implements store.Database. Each call and each store has a connection of its own.
type Database struct {
	*shared
	selection store.Selection
	// selected is nil unless Select returned it.
	selected *selected
}

// shared is what a Database has in common with those that are selected from it.
type shared struct {
	config    *mysql.Config
	connector driver.Connector
	secrets   []string
	// records is the database for our tables, or empty for the application's.
	records string

	feeds feeds

	mu sync.Mutex
	// relay is nil while nobody listens.
	relay *relay
}

var _ store.Coordinator = (*Database)(nil)

// New takes the driver's form of DSN or a mysql:// URL. It makes no connection.
func New(dsn string) (*Database, error) {
	config, secrets, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, errDSN
	}
	return &Database{shared: &shared{config: config, connector: connector, secrets: secrets}}, nil
}

// Secrets returns the password in each spelling that a log must hide.
func (d *Database) Secrets() []string { return slices.Clone(d.secrets) }

// Open implements store.Database.
func (d *Database) Open(ctx context.Context, table string) (store.Table, error) {
	return d.openLocked(ctx, table, false)
}

// OpenLeased implements store.Coordinator.
func (d *Database) OpenLeased(ctx context.Context, table string) (store.Table, error) {
	return d.openLocked(ctx, table, true)
}

func (d *Database) openLocked(ctx context.Context, table string, leased bool) (store.Table, error) {
	return d.open(ctx, table, leased, func(s *openTable) (err error) {
		if err := s.claim(ctx, s.target); err != nil {
			return err
		}
		s.locked = true
		if s.own, err = s.install(ctx, s.target); err != nil {
			return err
		}
		return s.exec(ctx, fmt.Sprintf("SET %s = %d", writerVariable, s.id))
	})
}

// Peek implements store.Database.
func (d *Database) Peek(ctx context.Context, table string) (store.Table, error) {
	return d.open(ctx, table, false, func(s *openTable) error {
		return s.checkNotMoved(ctx, s.own, s.target)
	})
}

func (d *Database) open(ctx context.Context, table string, leased bool, setUp func(*openTable) error) (_ store.Table, err error) {
	defer annotate(&err, "open", table)
	if err := checkName("table", table); err != nil {
		return nil, err
	}
	session, err := d.connectAs(ctx, leased)
	if err != nil {
		return nil, err
	}
	s := &openTable{session: session, selection: d.selection, feeds: &d.feeds}
	if s.own, _, err = s.findOwn(ctx); err == nil {
		s.target, err = d.target(ctx, session, s.own, table)
	}
	if err == nil {
		err = s.checkSelection(ctx)
	}
	if err == nil {
		err = setUp(s)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// withOwn lends a session, and those of our tables that exist.
func (d *Database) withOwn(ctx context.Context, use func(*session, ownTables) error) error {
	s, err := d.connect(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	own, _, err := s.findOwn(ctx)
	if err == nil && len(own) == 0 {
		err = s.checkNotMoved(ctx, own, target{})
	}
	if err != nil {
		return err
	}
	return use(s, own)
}

// entry is a table that has been opened, though perhaps never synced.
type entry struct {
	store.Binding
	hasState bool
}

func (s *session) entries(ctx context.Context, own ownTables) ([]entry, error) {
	if own[bindingsRole] == "" || own[stateRole] == "" {
		return nil, nil
	}
	rows, err := s.texts(ctx, "SELECT table_name, spreadsheet, tab, table_id IN (SELECT table_id FROM "+own[stateRole]+"), "+
		haltColumns(own)+" FROM "+own[bindingsRole])
	entries := make([]entry, len(rows))
	for i, row := range rows {
		entries[i] = entry{store.Binding{Table: row[0], Spreadsheet: row[1], Tab: number(row[2]), Halt: haltOf(row[4:])}, row[3] == "1"}
	}
	return entries, err
}

// Bindings implements store.Database. They are in the order of their tables' names.
func (d *Database) Bindings(ctx context.Context) (bindings []store.Binding, err error) {
	err = d.withOwn(ctx, func(s *session, own ownTables) error {
		entries, err := s.entries(ctx, own)
		if err != nil {
			return err
		}
		created, err := s.createdTables(ctx)
		for _, e := range entries {
			e.Created = created[e.Table]
			delete(created, e.Table)
			if e.hasState || e.Binding != (store.Binding{Table: e.Table}) {
				bindings = append(bindings, e.Binding)
			}
		}
		for table := range created {
			bindings = append(bindings, store.Binding{Table: table, Created: true})
		}
		if err != nil {
			return err
		}
		bindings, err = d.nameBindings(ctx, s, own, bindings)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the synced tables: %w", err)
	}
	slices.SortFunc(bindings, func(a, b store.Binding) int { return strings.Compare(a.Table, b.Table) })
	return bindings, nil
}

// Traits implements store.Database.
func (d *Database) Traits() store.Traits {
	return store.Traits{
		Table:      "table",
		Store:      "database",
		Name:       d.config.DBName,
		Address:    d.config.Addr,
		RecordsIn:  d.records,
		MostWrites: 2000,
		KeyAdvice:  d.keyAdvice,
	}
}

func (d *Database) keyAdvice(table string, columns []string) string {
	alter := alterTable(d.config.DBName, table)
	if columns == nil {
		return fmt.Sprintf("add one, such as with %s ADD COLUMN row_id BIGINT AUTO_INCREMENT PRIMARY KEY; "+
			"but first see that each INSERT of the application names its columns", alter)
	}
	return fmt.Sprintf("if the application never repeats its values or leaves them out, make its columns NOT NULL, "+
		"and run %s ADD UNIQUE (%s)", alter, joinMap(columns, ", ", quoteName))
}

// alterTable starts a statement for a person to run. It names the database, since they may be connected to another.
func alterTable(database, table string) string {
	return "ALTER TABLE " + quoteName(database) + "." + quoteName(table)
}
