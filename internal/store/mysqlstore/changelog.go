package mysqlstore

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

const (
	// writerVariable holds the id of the table that a session syncs. What that
	// session sets off in other tables is news to their syncs, and is logged.
	writerVariable = "@sheetsync_writer"
	// maxChanges bounds a Read. The rest of the log waits for the next.
	maxChanges = 250_000
)

// triggerBody lets the application's write through whatever fails, such as a
// column or the log having gone. The exception is a failure that may have
// rolled its transaction back, since it must learn of that.
const triggerBody = `BEGIN
  DECLARE old_key, new_key, changed MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
  DECLARE EXIT HANDLER FOR 1213, 1205 RESIGNAL;
  DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;
  IF NOT (CAST(` + writerVariable + ` AS BINARY) <=> '%d') THEN
    %s
  END IF;
END`

// wantedTriggers returns statements by the names of the triggers they create.
func (s *openTable) wantedTriggers(key []string) (map[string]string, error) {
	columns, err := s.table.named(key)
	if err != nil {
		return nil, err
	}
	setOld := "SET old_key = " + loggedKey("OLD.", columns) + ";"
	setNew := "SET new_key = " + loggedKey("NEW.", columns) + ";"
	log := func(condition, key, changed string) string {
		return fmt.Sprintf(
			"IF %s THEN INSERT INTO %s (table_name, logged_at, row_key, changed_columns) VALUES (%s, UTC_TIMESTAMP(6), %s, %s); END IF;",
			condition,
			s.own[logRole],
			quoteText(s.records),
			key,
			changed,
		)
	}
	// MySQL's manual rules out generated columns in a trigger, and they change only when others do.
	compared := slices.DeleteFunc(slices.Clone(s.table.columns), func(c *column) bool { return c.generated })
	wanted := map[string]string{}
	for event, steps := range map[string][]string{
		"insert": {setNew, log("new_key IS NOT NULL", "new_key", "NULL")},
		"delete": {setOld, log("old_key IS NOT NULL", "old_key", "NULL")},
		"update": {
			setOld, setNew,
			// If this fails, changed stays NULL, which means any column.
			"SET changed = CONCAT('[', CONCAT_WS(',', " + joinMap(compared, ", ", nameIfChanged) + "), ']');",
			log("old_key <> new_key", "old_key", "NULL"),
			log("old_key <> new_key OR new_key IS NOT NULL AND NOT (changed <=> '[]')", "new_key", "IF(old_key = new_key, changed, NULL)"),
		},
	} {
		body := fmt.Sprintf(triggerBody, s.id, strings.Join(steps, "\n    "))
		name := fmt.Sprintf("%s%08x%08x_%s", s.triggerPrefix(), uint32(digest(body)), uint32(digest(s.account)), event)
		wanted[name] = fmt.Sprintf(
			"CREATE TRIGGER %s AFTER %s ON %s FOR EACH ROW %s",
			quoteName(name),
			strings.ToUpper(event),
			s.table.quoted,
			body,
		)
	}
	return wanted, nil
}

// loggedKey spells each part of a key as a read would return it, in hexadecimal.
func loggedKey(row string, key []*column) string {
	return "CONCAT_WS(','," + joinMap(key, ",", func(c *column) string {
		value := c.shown(row + c.quoted)
		if c.Domain.Class == valuetype.BinaryClass {
			return "HEX(" + value + ")"
		}
		return "HEX(CONVERT(" + value + " USING utf8mb4))"
	}) + ")"
}

// nameIfChanged compares text by its bytes, since a collation may see no change in a change of case.
func nameIfChanged(c *column) string {
	same := "OLD.%[1]s <=> NEW.%[1]s"
	if isUnbounded(c.Domain) {
		same = "CAST(OLD.%[1]s AS BINARY) <=> CAST(NEW.%[1]s AS BINARY)"
	}
	if c.isInstant() {
		// MySQL would compare what the application's clock shows, which repeats.
		same = "UNIX_TIMESTAMP(OLD.%[1]s) <=> UNIX_TIMESTAMP(NEW.%[1]s)"
	}
	name, _ := json.Marshal(c.Name) // a name is valid UTF-8
	return "IF(" + fmt.Sprintf(same, c.quoted) + ", NULL, " + quoteText(string(name)) + ")"
}

func (s *openTable) selectChanges() string {
	return fmt.Sprintf(
		"SELECT id, TIMESTAMPDIFF(MICROSECOND, logged_at, UTC_TIMESTAMP(6)), row_key, changed_columns FROM %s ORDER BY id LIMIT %d",
		s.rowsIn(s.own, logRole),
		maxChanges,
	)
}

// changeReader takes the result of selectChanges.
type changeReader struct {
	view    *view
	ids     []int64
	changes []store.Change
	// lists saves parsing the same few lists of columns again and again.
	lists map[string][]string
	row   merge.Row
}

func newChangeReader(v *view) *changeReader {
	return &changeReader{view: v, lists: map[string][]string{}, row: make(merge.Row, len(v.columns))}
}

func (r *changeReader) visit(fields [][]byte) error {
	r.ids = append(r.ids, number(fields[0]))
	if !r.parseKey(string(fields[2])) {
		return nil
	}
	names, known := r.lists[string(fields[3])]
	if !known {
		if json.Unmarshal(fields[3], &names) != nil {
			names = nil
		}
		r.lists[string(fields[3])] = names
	}
	age := time.Duration(max(number(fields[1]), 0)) * time.Microsecond
	r.changes = append(r.changes, store.Change{Key: r.row.Key(r.view.key), Columns: names, Age: age})
	return nil
}

// parseKey fills in the key of r.row. It fails on an entry from a time when the table had another key.
func (r *changeReader) parseKey(logged string) bool {
	parts := strings.Split(logged, ",")
	if len(parts) != len(r.view.key) {
		return false
	}
	for i, at := range r.view.key {
		stored, err := hex.DecodeString(parts[i])
		if err != nil {
			return false
		}
		r.row[at] = r.view.columns[at].spell(string(stored))
	}
	return true
}
