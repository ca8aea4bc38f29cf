package mysqlstore

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/store"
)

const (
	// format is the version of our tables' layout.
	format = 1
	// ownComment marks a table as ours, with its role and its format.
	ownComment = "sheetsync %s format %d"

	// A killed agent's connection takes a moment to go.
	tableLockWait   = 2
	installLockWait = 60
)

// role is what one of our tables is for. The table is named after it.
type role string

const (
	logRole       role = "log"
	conflictsRole role = "conflicts"
	archiveRole   role = "archive"
	historyRole   role = "history"
	baseRole      role = "base"
	stateRole     role = "state"
	bindingsRole  role = "bindings"
	// quotaRole is a table that an earlier release made. It is only ever dropped.
	quotaRole role = "quota"
)

const entryColumns = `id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, table_name VARCHAR(64) NOT NULL,
	logged_at DATETIME(6) NOT NULL, KEY (table_name), `

// layouts has bindings last, so that they are made last and removed last.
var layouts = []struct {
	role    role
	columns string
}{
	{logRole, entryColumns + "row_key MEDIUMTEXT NOT NULL, changed_columns MEDIUMTEXT"},
	{conflictsRole, entryColumns + `row_key MEDIUMTEXT NOT NULL, column_name TEXT NOT NULL, winner VARCHAR(16) NOT NULL,
		kept_value LONGTEXT NOT NULL, lost_value LONGTEXT NOT NULL, reason MEDIUMTEXT NOT NULL`},
	{
		archiveRole,
		entryColumns + "row_key MEDIUMTEXT NOT NULL, side VARCHAR(16) NOT NULL, " +
			"cascaded_to VARCHAR(64) NOT NULL, row_json LONGTEXT NOT NULL",
	},
	{historyRole, entryColumns + `row_key MEDIUMTEXT NOT NULL, action VARCHAR(16) NOT NULL, editor TEXT NOT NULL, key_hash BIGINT NOT NULL,
		old_key MEDIUMTEXT, old_json LONGTEXT, new_json LONGTEXT, undone BOOLEAN NOT NULL DEFAULT FALSE, KEY (key_hash)`},
	{baseRole, `table_id BIGINT NOT NULL, short_key VARBINARY(255) NOT NULL, long_key MEDIUMBLOB, row_data LONGBLOB NOT NULL,
		PRIMARY KEY (table_id, short_key)`},
	{stateRole, "table_id BIGINT NOT NULL, part INT NOT NULL, data MEDIUMBLOB NOT NULL, PRIMARY KEY (table_id, part)"},
	{bindingsRole, `table_name VARCHAR(64) NOT NULL PRIMARY KEY, table_id BIGINT NOT NULL, spreadsheet TEXT, tab BIGINT,
		halt_plan MEDIUMTEXT, halt_reason MEDIUMTEXT, verdict VARCHAR(16)`},
}

// ownTables has the quoted names of those of our tables that exist, each with its home's qualifier.
type ownTables map[role]string

// target is a table to sync, which may not exist.
type target struct {
	// name is in lower case if the server ignores case.
	name string
	// records is the name under which our tables have it, and id stands for that where it would be too long.
	records string
	id      int64
}

func (s *session) target(name string) target {
	name = s.fold(name)
	return target{name, name, digest(name)}
}

func (s *session) fold(name string) string {
	if s.foldsNames {
		return strings.ToLower(name)
	}
	return name
}

// digest returns a hash that is not negative.
func digest(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// rowsIn returns the table of a role, and the condition that picks the target's rows in it.
func (t target) rowsIn(own ownTables, r role) string {
	if r == baseRole || r == stateRole {
		return own[r] + " WHERE table_id = " + strconv.FormatInt(t.id, 10)
	}
	return own[r] + " WHERE table_name = " + quoteText(t.records)
}

// parseOwnComment returns the role and format that a table's comment states, if it is one of ours.
func parseOwnComment(comment string) (r role, version int, ours bool) {
	_, err := fmt.Sscanf(comment, ownComment, &r, &version)
	return r, version, err == nil
}

// findOwn looks for our tables. It also returns which of their possible names are taken.
func (s *session) findOwn(ctx context.Context) (own ownTables, taken map[string]bool, err error) {
	return s.findOwnIn(ctx, s.home)
}

func (s *session) findOwnIn(ctx context.Context, h home) (own ownTables, taken map[string]bool, err error) {
	names := h.names(quotaRole)
	for _, layout := range layouts {
		names = append(names, h.names(layout.role)...)
	}
	rows, err := s.texts(ctx, "SELECT table_name, table_comment FROM information_schema.tables "+
		"WHERE table_schema = "+quoteText(h.database)+" AND table_name IN ("+joinMap(names, ",", quoteText)+") ORDER BY 1")
	if err != nil {
		return nil, nil, err
	}
	own, taken = ownTables{}, map[string]bool{}
	for _, row := range rows {
		name := s.fold(row[0])
		taken[name] = true
		r, version, ours := parseOwnComment(row[1])
		if ours && version > format {
			return nil, nil, fmt.Errorf(
				"table %s has format %d, and this version knows only format %d; upgrade sheetsync",
				name,
				version,
				format,
			)
		}
		if ours && own[r] == "" && slices.Contains(h.names(r), name) {
			own[r] = h.qualifier() + quoteName(name)
		}
	}
	return own, taken, nil
}

// install makes those of our tables that are missing, and enters the target in
// them, so that the removal of another sync leaves them in place.
func (s *session) install(ctx context.Context, t target) (own ownTables, err error) {
	err = s.whileInstalling(ctx, func() error {
		var taken map[string]bool
		if own, taken, err = s.findOwn(ctx); err != nil {
			return err
		}
		if err := s.checkNotMoved(ctx, own, t); err != nil {
			return err
		}
		for _, layout := range layouts {
			if err := s.ensureOwn(ctx, own, taken, layout.role, layout.columns); err != nil {
				return err
			}
		}
		return s.exec(ctx, fmt.Sprintf("INSERT INTO %s (table_name, table_id) VALUES (%s, %d) ON DUPLICATE KEY UPDATE table_id = table_id",
			own[bindingsRole], quoteText(t.records), t.id))
	})
	return own, err
}

// ensureOwn makes the table of a role if it is missing, and enters it in own.
func (s *session) ensureOwn(ctx context.Context, own ownTables, taken map[string]bool, r role, columns string) error {
	if own[r] != "" {
		return nil
	}
	names := s.home.names(r)
	name := names[0]
	if taken[name] {
		name = names[1]
	}
	if taken[name] {
		return fmt.Errorf("tables %s and %s both exist, and neither is sheetsync's; rename one that nothing uses", names[0], names[1])
	}
	own[r] = s.home.qualifier() + quoteName(name)
	err := s.exec(ctx, s.createTable(own[r], columns, fmt.Sprintf(ownComment, r, format)))
	return s.adviseInstall(err)
}

// adviseInstall explains a failure to create one of our tables.
func (s *session) adviseInstall(err error) error {
	reply := serverError(err)
	switch {
	case reply.Number != erNoDatabase && reply.Number != erDatabaseDenied && reply.Number != erTableDenied:
		return err
	case s.home.prefix == "":
		return fmt.Errorf(
			"%w; grant the account CREATE on the database, or name another for sheetsync's own tables in mysql.records",
			reply,
		)
	}
	return fmt.Errorf(
		"%w; mysql.records needs CREATE DATABASE IF NOT EXISTS %s; GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP ON %[2]s.* TO %s",
		reply,
		quoteName(s.home.database),
		s.quotedAccount(),
	)
}

// whileInstalling keeps other sessions from adding or dropping our tables.
func (s *session) whileInstalling(ctx context.Context, do func() error) error {
	name := s.lockName(target{})
	if got, err := s.lock(ctx, name, installLockWait); err != nil {
		return err
	} else if !got {
		return errors.New("another agent is taking long to add or remove sheetsync's tables; try again")
	}
	if err := do(); err != nil {
		return err // the session is closed next, which frees the lock
	}
	return s.exec(ctx, "DO RELEASE_LOCK("+name+")")
}

// lockName includes the database, since all databases of a server share one set of locks.
func (s *session) lockName(t target) string {
	return fmt.Sprintf("'sheetsync %016x %016x'", digest(s.fold(s.database)), t.id)
}

func (s *session) lock(ctx context.Context, name string, seconds int) (got bool, err error) {
	rows, err := s.texts(ctx, fmt.Sprintf("SELECT GET_LOCK(%s, %d)", name, seconds))
	return err == nil && rows[0][0] == "1", err
}

// claim takes the target's lock for as long as the session lasts.
func (s *session) claim(ctx context.Context, t target) error {
	got, err := s.lock(ctx, s.lockName(t), tableLockWait)
	if err == nil && !got {
		return store.ErrBusy
	}
	return err
}
