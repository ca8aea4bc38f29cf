package mysqlstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

const (
	conflictColumns = "logged_at, row_key, column_name, winner, kept_value, lost_value, reason"
	// shortKeyBytes is the length of sync_base.short_key.
	shortKeyBytes = 255
	// listItems keeps a list short enough for the server to look its items up, and not scan for them.
	listItems = 2000
	// serialPart of sync_state has the ledger's serial, and the parts from 0 on have the state.
	serialPart = -1

	// noteTime gives all that a transaction logs one time, by which a delete is matched with its entries in the archive.
	noteTime = "SET @sheetsync_now = UTC_TIMESTAMP(6); "

	repeatableRead = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; "
	// beginSnapshot starts a transaction that sees the moment of its first read.
	beginSnapshot = repeatableRead + "START TRANSACTION READ ONLY"
)

// shortKey returns the key itself if it fits the index. Otherwise it returns a
// text of the full length, which no key that fits has, ending in the key's hash.
func shortKey(key string) string {
	if len(key) < shortKeyBytes {
		return key
	}
	sum := sha256.Sum256([]byte(key))
	return key[:shortKeyBytes-len(sum)] + string(sum[:])
}

// Load implements store.Table.
func (s *openTable) Load(ctx context.Context, visit func(key string, row []byte) error) (state []byte, err error) {
	defer annotate(&err, "load the base of", s.name)
	if s.own[baseRole] == "" || s.own[stateRole] == "" {
		return nil, nil
	}
	err = s.query(ctx, beginSnapshot+"; "+s.selectState(s.own)+
		"; SELECT COALESCE(long_key, short_key), row_data FROM "+s.rowsIn(s.own, baseRole)+"; COMMIT",
		joinParts(&state), func(fields [][]byte) error { return visit(string(fields[0]), fields[1]) })
	if err != nil {
		return nil, s.abandon(ctx, err)
	}
	return state, nil
}

// SavedState implements store.Coordinator.
func (d *Database) SavedState(ctx context.Context, table string) (state []byte, err error) {
	defer annotate(&err, "load the state of", table)
	err = d.withRecords(ctx, table, func(s *session, own ownTables, t target) error {
		if own[stateRole] == "" {
			return nil
		}
		return s.query(ctx, t.selectState(own), joinParts(&state))
	})
	return state, err
}

func (t target) selectState(own ownTables) string {
	return "SELECT data FROM " + t.rowsIn(own, stateRole) + " AND part >= 0 ORDER BY part"
}

func (t target) selectSerial(own ownTables) string {
	return fmt.Sprintf("SELECT data FROM %s AND part = %d", t.rowsIn(own, stateRole), serialPart)
}

func joinParts(state *[]byte) visitor {
	return func(fields [][]byte) error {
		if *state == nil {
			*state = []byte{}
		}
		*state = append(*state, fields[0]...)
		return nil
	}
}

// save adds the ledger to a transaction.
func (s *openTable) save(ctx context.Context, out *script, ledger store.Ledger) error {
	if ledger.ClearBase {
		out.add(s.deleteFrom(s.own[baseRole]) + s.rowsIn(s.own, baseRole))
	}
	s.saveBase(out, ledger.Base)
	if ledger.State != nil {
		s.saveState(out, ledger.State)
	}
	if ledger.Serial != 0 {
		s.savePart(out, serialPart, strconv.AppendInt(nil, ledger.Serial, 10))
	}
	if b := ledger.Binding; b != nil {
		out.add(fmt.Sprintf("UPDATE %s SET spreadsheet = %s, tab = %d WHERE table_name = %s",
			s.own[bindingsRole], quoteText(b.Spreadsheet), b.Tab, quoteText(s.records)))
	}
	if ledger.Halt != nil {
		if err := s.saveHalt(out, *ledger.Halt); err != nil {
			return err
		}
	}
	head := "INSERT INTO " + s.own[conflictsRole] + " (table_name, " + conflictColumns + ") VALUES "
	for _, c := range ledger.Conflicts {
		out.addItem(head, s.logged(c.Key, c.Column, string(c.Winner), c.Kept, c.Lost, c.Reason), "")
	}
	for _, row := range ledger.Archive {
		values, err := json.Marshal(row.Values, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		out.addItem(s.archiveHead(), s.logged(row.Key, string(merge.Sheet), "", string(values)), "")
	}
	return s.erase(ctx, out, ledger.Erased)
}

// logged spells an entry of the conflict log, the archive or the history.
func (s *openTable) logged(values ...string) []byte {
	return []byte("(" + quoteText(s.records) + ",@sheetsync_now," + joinMap(values, ",", quoteText) + ")")
}

func (s *openTable) saveBase(out *script, base map[string][]byte) {
	// InnoDB takes rows much faster in the order of its index.
	keys := slices.AppendSeq(make([]string, 0, len(base)), maps.Keys(base))
	slices.Sort(keys)
	head := "INSERT INTO " + s.own[baseRole] + " (table_id, short_key, long_key, row_data) VALUES "
	start := "(" + strconv.FormatInt(s.id, 10) + ","
	var item []byte
	var removed []string
	for _, key := range keys {
		row := base[key]
		if row == nil {
			removed = append(removed, key)
			continue
		}
		item = append(appendBytes(append(item[:0], start...), shortKey(key)), ',')
		if len(key) < shortKeyBytes {
			item = append(item, "NULL"...)
		} else {
			item = appendBytes(item, key)
		}
		item = append(appendBytes(append(item, ','), row), ')')
		out.addItem(head, item, " ON DUPLICATE KEY UPDATE row_data = VALUES(row_data)")
	}
	addListed(out, s.deleteFrom(s.own[baseRole])+s.rowsIn(s.own, baseRole)+" AND short_key IN (", removed,
		func(sql []byte, key string) []byte { return appendBytes(sql, shortKey(key)) })
}

func (s *openTable) saveState(out *script, state []byte) {
	// A range of parts would also lock the row after it, which is another sync's.
	out.add(s.deleteFrom(s.own[stateRole]) + s.rowsIn(s.own, stateRole) + " AND SIGN(part) >= 0")
	// Quoting may double a part. An empty state is one empty part.
	size := s.batchLimit() / 2
	for part := 0; part == 0 || part*size < len(state); part++ {
		insert := fmt.Appendf(nil, "INSERT INTO %s (table_id, part, data) VALUES (%d, %d, ", s.own[stateRole], s.id, part)
		out.add(string(appendBytes(insert, state[part*size:min((part+1)*size, len(state))])) + ")")
	}
}

// savePart sets one of the parts of sync_state that are not the state's.
func (s *openTable) savePart(out *script, part int, data []byte) {
	insert := fmt.Appendf(nil, "INSERT INTO %s (table_id, part, data) VALUES (%d, %d, ", s.own[stateRole], s.id, part)
	out.add(string(appendBytes(insert, data)) + ") ON DUPLICATE KEY UPDATE data = VALUES(data)")
}

// forgetSeen deletes entries by id: one with a lower id may belong to a
// transaction that was still open at the read.
func (s *openTable) forgetSeen(out *script) {
	s.feeds.with(s.records, (*feed).forget)
	addListed(out, s.deleteByID(logRole), s.seen,
		func(sql []byte, id int64) []byte { return strconv.AppendInt(sql, id, 10) })
}

// deleteByID starts a DELETE from one of our logs, up to its list of ids.
func (s *openTable) deleteByID(log role) string {
	return s.deleteFrom(s.own[log]) + s.own[log] + " WHERE id IN ("
}

// deleteFrom starts a DELETE from one of our tables, up to the table's name.
// Left to itself the server scans a small table, and so waits for the
// uncommitted rows of other syncs and of the application.
func (s *session) deleteFrom(table string) string {
	if s.mariaDB {
		// It has no hints for a DELETE, but in safe mode it takes an index at any cost.
		return "SET STATEMENT sql_safe_updates = 1 FOR DELETE FROM "
	}
	return "DELETE /*+ INDEX(" + strings.TrimPrefix(table, s.home.qualifier()) + ") */ FROM "
}

// addListed adds statements that end in a list of the items.
func addListed[T any](out *script, head string, items []T, spell func([]byte, T) []byte) {
	var item []byte
	for chunk := range slices.Chunk(items, listItems) {
		for _, each := range chunk {
			item = spell(item[:0], each)
			out.addItem(head, item, ")")
		}
		out.endStatement()
	}
}
