package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

const (
	createdMark = "Created by sheetsync"
	// The limits of the server and of InnoDB.
	maxNameLength = 64
	maxColumns    = 1017
	maxKeyParts   = 16
	maxKeyBytes   = 3072
	maxDigits     = 65
	maxScale      = 30
	// fixedKeyBytes is the most that a part of a key takes if it is not text or bytes.
	fixedKeyBytes = 32
)

// createdComment depends on the table's name, because CREATE TABLE ... LIKE and RENAME carry a comment along.
func (t target) createdComment() string {
	return fmt.Sprintf("%s (%016x)", createdMark, digest(t.name))
}

func (s *session) createdTables(ctx context.Context) (map[string]bool, error) {
	rows, err := s.texts(ctx, "SELECT table_name, table_comment FROM information_schema.tables "+
		"WHERE table_schema = DATABASE() AND table_comment LIKE "+quoteText(createdMark+"%"))
	created := map[string]bool{}
	for _, row := range rows {
		if t := s.target(row[0]); row[1] == t.createdComment() {
			created[t.name] = true
		}
	}
	return created, err
}

// exactCollation tells apart texts that differ in any way, trailing spaces included.
func (s *session) exactCollation() string {
	if s.mariaDB {
		return "utf8mb4_nopad_bin"
	}
	return "utf8mb4_0900_bin"
}

func (s *session) createTable(quoted, columns, comment string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARACTER SET utf8mb4 COLLATE %s COMMENT %s",
		quoted, columns, s.exactCollation(), quoteText(comment))
}

func checkName(kind, name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || strings.TrimRight(name, " \t\n\v\f\r") != name ||
		!utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r == 0 || r > 0xFFFF }) {
		return refusef(
			"%q cannot be the name of a %s; use 1 to %d characters, with no emoji and no space at the end",
			name,
			kind,
			maxNameLength,
		)
	}
	return nil
}

// Create implements store.Table.
func (s *openTable) Create(ctx context.Context, columns []store.Column, key []string) (err error) {
	defer annotate(&err, "create", s.name)
	if len(columns) > maxColumns {
		return refusef(
			"a MySQL table has at most %d columns, and this one would have %d; sync fewer with `columns`",
			maxColumns,
			len(columns),
		)
	}
	if len(key) == 0 || len(key) > maxKeyParts {
		return refusef("the key of a MySQL table has 1 to %d columns, and this one would have %d; set `key`", maxKeyParts, len(key))
	}
	var parts []string
	for _, c := range columns {
		if err := checkName("column", c.Name); err != nil {
			return err
		}
		switch {
		case c.Assigned:
			parts = append(parts, quoteName(c.Name)+" BIGINT NOT NULL AUTO_INCREMENT")
			if c.Name != key[0] {
				parts = append(parts, "KEY ("+quoteName(c.Name)+")")
			}
		case slices.Contains(key, c.Name):
			parts = append(parts, quoteName(c.Name)+" "+s.keyType(c.Domain, keyShare(columns, key))+" NOT NULL")
		default:
			parts = append(parts, s.ownColumn(c))
		}
	}
	parts = append(parts, "PRIMARY KEY ("+joinMap(key, ", ", quoteName)+")")
	err = s.exec(ctx, s.createTable(quoteName(s.name), strings.Join(parts, ", "), s.createdComment()))
	switch reply := serverError(err); reply.Number {
	case erTableExists:
		return fmt.Errorf("%w: it has just been created by someone else", store.ErrChanged)
	case erTooManyColumns, erRowTooLarge:
		return refusef("%d columns are too many for one MySQL table; sync fewer with `columns`", len(columns))
	case erDuplicateColumn:
		return refusef("two columns would have the same name in MySQL (%s); rename one", reply.Message)
	}
	return asLostRace(err)
}

// AddColumn implements store.Table.
func (s *openTable) AddColumn(ctx context.Context, c store.Column) (err error) {
	defer annotate(&err, "add a column to", s.name)
	if err := checkName("column", c.Name); err != nil {
		return err
	}
	if err := s.described(ctx); err != nil {
		return err
	}
	add := "ALTER TABLE " + s.table.quoted + " ADD COLUMN " + s.ownColumn(c)
	err = s.execBriefly(ctx, add+", ALGORITHM=INSTANT")
	if serverError(err).Number != 0 && !isLostRace(err) {
		// A rebuild will do, but not a copy, which would block the application's writes.
		err = s.execBriefly(ctx, add+", LOCK=NONE")
	}
	if refusal := s.refuseIfBusy(err); refusal != nil {
		return refusal
	}
	switch reply := serverError(err); reply.Number {
	case 0:
		return err
	case erNoTable:
		return store.ErrChanged
	case erDuplicateColumn:
		return refusef("table %s already has a column named %s; choose another header", s.name, c.Name)
	case erTableDenied:
		return refusef("the MySQL account may not add a column to %s; grant it ALTER, or add the column yourself", s.name)
	case erTooManyColumns, erRowTooLarge:
		return refusef("table %s has no room for another column", s.name)
	default:
		if state := string(reply.SQLState[:2]); state == "0A" || state == "42" {
			return refusef("MySQL did not add column %s to %s (%s); add it yourself", c.Name, s.name, reply.Message)
		}
		return err
	}
}

// ownColumn defines a column with the comment by which it is known as ours.
func (t target) ownColumn(c store.Column) string {
	return quoteName(c.Name) + " " + typeFor(c.Domain) + " NULL COMMENT " + quoteText(t.createdComment())
}

// isOwnColumn reports whether a table's definition has a column as ownColumn left it.
func (t target) isOwnColumn(c *column, definition string) bool {
	_, rest, _ := strings.Cut(definition, "\n  "+c.quoted+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.HasSuffix(strings.TrimSuffix(line, ","), " DEFAULT NULL COMMENT '"+t.createdComment()+"'")
}

// refuseIfBusy returns a Refusal if DDL gave way to the application, or had no second connection to do so with.
func (s *openTable) refuseIfBusy(err error) error {
	switch serverError(err).Number {
	case erLockTimeout, erDeadlock:
		return refusef(
			"an open transaction, such as a backup's, is using table %s, and waiting for it would hold up the application",
			s.name,
		)
	case erTooManyConnections, erUserConnections, erAccountLimit:
		return refusef("changing table %s takes a second connection, which the server refused; raise its limit, or the account's", s.name)
	}
	return nil
}

// typeFor leaves room for values to grow.
func typeFor(d valuetype.Domain) string {
	switch d.Class {
	case valuetype.IntegerClass:
		return "BIGINT"
	case valuetype.DecimalClass:
		scale := min(d.Scale, maxScale)
		return fmt.Sprintf("DECIMAL(%d,%d)", min(38+scale, maxDigits), scale)
	case valuetype.FloatClass:
		return "DOUBLE"
	case valuetype.BooleanClass:
		return "BOOLEAN"
	case valuetype.DateClass:
		return "DATE"
	case valuetype.TimeClass:
		return "TIME(6)"
	case valuetype.DateTimeClass:
		return "DATETIME(6)"
	case valuetype.InstantClass:
		return "TIMESTAMP(6)"
	case valuetype.JSONClass:
		return "JSON"
	case valuetype.BinaryClass:
		return "MEDIUMBLOB"
	}
	// With the character set's own collation, the application's searches ignore case as usual.
	return "MEDIUMTEXT CHARACTER SET utf8mb4"
}

func isUnbounded(d valuetype.Domain) bool {
	return slices.Contains([]valuetype.Class{
		valuetype.TextClass, valuetype.EnumClass, valuetype.SetClass, valuetype.JSONClass, valuetype.BinaryClass,
	}, d.Class)
}

// keyShare returns how many bytes of the index each part that is text or bytes may take.
func keyShare(columns []store.Column, key []string) int {
	unbounded := 0
	for _, c := range columns {
		if !c.Assigned && isUnbounded(c.Domain) && slices.Contains(key, c.Name) {
			unbounded++
		}
	}
	return (maxKeyBytes - fixedKeyBytes*(len(key)-unbounded)) / max(unbounded, 1)
}

func (s *session) keyType(d valuetype.Domain, share int) string {
	switch {
	case !isUnbounded(d):
		return typeFor(d)
	case d.Class == valuetype.BinaryClass:
		return fmt.Sprintf("VARBINARY(%d)", share)
	}
	return fmt.Sprintf("VARCHAR(%d) COLLATE %s", share/utf8.UTFMax, s.exactCollation())
}
