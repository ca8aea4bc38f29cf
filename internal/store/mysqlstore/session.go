package mysqlstore

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sheetsync/sheetsync/internal/calls"
)

const (
	// batchBytes is the size of statement beyond which nothing is gained.
	batchBytes = 1 << 20
	// The server drops a session that is silent for silenceLimit, and so frees
	// the lock of an agent whose machine has vanished. A live one sends heartbeats.
	silenceLimit = 90 * time.Second
	heartbeat    = 25 * time.Second
	// A session whose locks are leases is given less time, since another instance may be waiting for them.
	leaseTerm, leaseBeat = 5 * time.Second, time.Second
	// metadataWait is how many seconds a statement waits for a table that another session has locked.
	metadataWait = "5"
)

// settings replace whatever the server or the DSN chose. Errors are parsed, so
// they must be in English. Zero dates stay allowed, so that a row that has one can be
// restored. Triggers keep the SQL mode and collation under which they were made.
var settings = `SET SESSION
	sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO,ERROR_FOR_DIVISION_BY_ZERO',
	lc_messages = 'en_US', autocommit = 1, completion_type = 'NO_CHAIN',
	foreign_key_checks = 1, unique_checks = 1, sql_safe_updates = 0, sql_auto_is_null = 0, sql_big_selects = 1,
	sql_select_limit = 18446744073709551615, sql_quote_show_create = 1,
	innodb_lock_wait_timeout = 1, lock_wait_timeout = ` + metadataWait + `,
	wait_timeout = ` + strconv.Itoa(int(silenceLimit.Seconds())) + `;
	SET NAMES utf8mb4 COLLATE utf8mb4_bin;
	SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED`

// errTooLarge marks a statement that was not sent, as the server would hang up on it.
var errTooLarge = errors.New("a statement is larger than the server's max_allowed_packet; raise that setting")

// connection is the part of the driver that a session uses. There is no pool
// between them, since a pool would replace a lost connection, but not its lock.
type connection interface {
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	io.Closer
}

// session is one connection with known settings.
type session struct {
	database string
	// home is where our tables are.
	home    home
	mariaDB bool
	// readOnly is set for a report's, which does not even try what it could write.
	readOnly bool
	// foldsNames is set if the server ignores case in the names of tables.
	foldsNames bool
	maxPacket  int
	// idStep is the distance between the numbers that the server assigns.
	idStep uint64
	// zone is an expression for the time zone of the application's sessions.
	zone string
	// noZeroDate and noZeroInDate are the application's SQL modes of those names.
	noZeroDate, noZeroInDate bool
	// account is the user and host that the server took the login for.
	account string
	// server and connectionID name the session to another.
	server       string
	connectionID int64
	// connectAgain opens another session with the same server.
	connectAgain func(context.Context) (*session, error)

	mu        sync.Mutex // keeps heartbeats apart from statements
	conn      connection
	wire      watchedConn
	stopBeats context.CancelFunc
	beats     sync.WaitGroup
}

// visitor takes a row of a result. NULL is a nil field, and fields last until it returns.
type visitor func(fields [][]byte) error

func (d *Database) connect(ctx context.Context) (*session, error) { return d.connectAs(ctx, false) }

func (d *Database) connectAs(ctx context.Context, leased bool) (*session, error) {
	// The driver's own timeout covers the dial, but not the greeting.
	ctx, cancel := context.WithTimeout(ctx, d.config.Timeout)
	defer cancel()
	s := &session{database: d.config.DBName, maxPacket: batchBytes, connectAgain: d.connect}
	call := calls.Begin(ctx, serverNoun)
	conn, err := d.connector.Connect(context.WithValue(ctx, watchKey{}, &s.wire))
	call.End(err)
	if err != nil {
		return nil, fmt.Errorf("connect to MySQL at %s: %w", d.config.Addr, adviseLogin(err))
	}
	s.conn = conn.(connection)
	interval := heartbeat
	if err = s.configure(ctx, d.config.Params); err == nil && leased {
		interval = leaseBeat
		err = s.shortenTimeouts(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("set up the connection to MySQL at %s: %w", d.config.Addr, err)
	}
	s.home = s.homeIn(cmp.Or(d.records, s.database))
	s.wire.serverIsWorking = func() bool { return d.isWorkingFor(s.server, s.connectionID) }
	beating, stop := context.WithCancel(context.Background())
	s.stopBeats = stop
	s.beats.Go(func() { s.beat(beating, interval) })
	return s, nil
}

// configure takes the variables that the DSN has set.
func (s *session) configure(ctx context.Context, params map[string]string) error {
	facts, err := s.texts(ctx, "SELECT VERSION(), @@lower_case_table_names, @@max_allowed_packet, @@auto_increment_increment, "+
		"@@time_zone, @@global.time_zone, @@sql_mode, CURRENT_USER(), CONNECTION_ID(), "+serverName+" LIMIT 1")
	if err != nil {
		return err
	}
	s.zone = "@@global.time_zone"
	if params["time_zone"] != "" || facts[0][4] != facts[0][5] {
		s.zone = quoteText(facts[0][4])
	}
	s.noZeroDate = strings.Contains(facts[0][6], "NO_ZERO_DATE")
	s.noZeroInDate = strings.Contains(facts[0][6], "NO_ZERO_IN_DATE")
	s.account = facts[0][7]
	s.connectionID = number(facts[0][8])
	s.server = facts[0][9]
	version := facts[0][0]
	s.mariaDB = strings.Contains(version, "MariaDB")
	s.foldsNames = facts[0][1] != "0"
	s.maxPacket = int(number(facts[0][2]))
	s.idStep = uint64(number(facts[0][3]))
	if tooOld(version) {
		return fmt.Errorf("the server is version %s; upgrade it to MySQL 8.0.20 or MariaDB 10.6, or later", version)
	}
	if s.mariaDB {
		// It would otherwise cut seconds where MySQL rounds them, and scan the table for a long list of keys.
		return s.exec(ctx, settings+"; SET SESSION sql_mode = CONCAT(@@sql_mode, ',TIME_ROUND_FRACTIONAL'), "+
			"max_statement_time = 0, in_predicate_conversion_threshold = 0")
	}
	return s.exec(ctx, settings+"; SET SESSION max_execution_time = 0")
}

// shortenTimeouts has the server end the session after leaseTerm, whether the
// client falls silent between statements, while it sends one, or while it reads a result.
func (s *session) shortenTimeouts(ctx context.Context) error {
	statement := fmt.Sprintf(
		"SET SESSION wait_timeout = %[1]d, net_read_timeout = %[1]d, net_write_timeout = %[1]d",
		int(leaseTerm.Seconds()),
	)
	if s.mariaDB {
		// Inside a transaction these would take the place of wait_timeout.
		statement += ", idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0"
	}
	return s.exec(ctx, statement)
}

// tooOld reports whether the server lacks SKIP LOCKED, an exact collation or index hints.
func tooOld(version string) bool {
	var major, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch); err != nil {
		return false
	}
	if strings.Contains(version, "MariaDB") {
		return major*100+minor < 10_06
	}
	return major*1_00_000+minor*1000+patch < 8_00_020
}

func (s *session) beat(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if s.mu.TryLock() {
			// A ping that is never answered would keep every statement waiting.
			limited, cancel := context.WithTimeout(ctx, interval+answerTimeout)
			_ = s.conn.Ping(limited) // the next statement reports a lost connection
			cancel()
			s.mu.Unlock()
		}
	}
}

func (s *session) close() error {
	s.stopBeats()
	s.beats.Wait()
	return s.conn.Close()
}

// batchLimit is the size up to which statements are filled.
func (s *session) batchLimit() int { return min(batchBytes, s.maxPacket/2) }

// fits leaves room for the command's header.
func (s *session) fits(size int) bool { return size+16 <= s.maxPacket }

// exec runs statements, up to the first that fails.
func (s *session) exec(ctx context.Context, statements string) error {
	_, err := s.change(ctx, statements)
	return err
}

// changed is what the last of some statements did.
type changed struct {
	rows int64
	// firstID is the first number that it assigned.
	firstID uint64
}

// serverNoun is who a statement is waiting for.
const serverNoun = "the database"

// use lends the connection for some statements.
func (s *session) use(ctx context.Context, statements string, run func() error) (err error) {
	if !s.fits(len(statements)) {
		return errTooLarge
	}
	call := calls.Begin(ctx, serverNoun)
	defer func() { call.End(err) }()
	s.mu.Lock()
	defer s.mu.Unlock()
	err = run()
	if err != nil && s.wire.gaveUp.Load() {
		return errSilent
	}
	return err
}

func (s *session) change(ctx context.Context, statements string) (changed, error) {
	var result driver.Result
	err := s.use(ctx, statements, func() (err error) {
		result, err = s.conn.ExecContext(ctx, statements, nil)
		return err
	})
	if err != nil {
		return changed{}, advise(err)
	}
	rows, rowsErr := result.RowsAffected()
	id, idErr := result.LastInsertId()
	return changed{rows, uint64(id)}, errors.Join(rowsErr, idErr)
}

// query runs statements, and gives each result that has columns to the next visitor.
func (s *session) query(ctx context.Context, statements string, visitors ...visitor) error {
	return advise(s.use(ctx, statements, func() error {
		rows, err := s.conn.QueryContext(ctx, statements, nil)
		if err != nil {
			return err
		}
		return visitResults(rows, visitors)
	}))
}

func visitResults(rows driver.Rows, visitors []visitor) (err error) {
	for i, visit := range visitors {
		if i > 0 {
			err = rows.(driver.RowsNextResultSet).NextResultSet()
		}
		if err == nil {
			err = visitRows(rows, visit)
		}
		if err != nil {
			rows.Close()
			return err
		}
	}
	return rows.Close()
}

func visitRows(rows driver.Rows, visit visitor) error {
	values := make([]driver.Value, len(rows.Columns()))
	fields, digits := make([][]byte, len(values)), make([][32]byte, len(values))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// The driver parses numbers, whether or not they are wanted as such.
		for i, value := range values {
			switch value := value.(type) {
			case nil:
				fields[i] = nil
			case []byte:
				fields[i] = value
			case int64:
				fields[i] = strconv.AppendInt(digits[i][:0], value, 10)
			case float32:
				fields[i] = strconv.AppendFloat(digits[i][:0], float64(value), 'g', -1, 32)
			case float64:
				fields[i] = strconv.AppendFloat(digits[i][:0], value, 'g', -1, 64)
			default:
				fields[i] = fmt.Append(digits[i][:0], value)
			}
		}
		if err := visit(fields); err != nil {
			return err
		}
	}
}

// texts returns a small result whole, with NULL as empty text.
func (s *session) texts(ctx context.Context, statements string) (rows [][]string, err error) {
	err = s.query(ctx, statements, collect(&rows))
	return rows, err
}

func collect(rows *[][]string) visitor {
	return func(fields [][]byte) error {
		row := make([]string, len(fields))
		for i, field := range fields {
			row[i] = string(field)
		}
		*rows = append(*rows, row)
		return nil
	}
}

// number reads an integer that the server wrote. NULL is 0.
func number[T string | []byte](text T) int64 {
	n, _ := strconv.ParseInt(string(text), 10, 64)
	return n
}

// abandon rolls back after a failure, which it returns, as ErrChanged if it was a lost race.
func (s *session) abandon(ctx context.Context, cause error) error {
	if err := s.exec(ctx, "ROLLBACK"); err != nil {
		// The transaction must not be left for a later statement to commit.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.conn.Close()
		return fmt.Errorf("%v; then the rollback failed: %w", cause, err) //nolint:errorlint // The cause may promise a usable store.
	}
	return asLostRace(cause)
}
