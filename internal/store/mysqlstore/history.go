package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// forgottenAtOnce keeps each transaction of ForgetHistory small.
const forgottenAtOnce = 10_000

func (s *openTable) historyHead() string {
	return "INSERT INTO " + s.own[historyRole] + " (table_name, logged_at, row_key, action, editor, key_hash, old_key, " +
		"old_json, new_json) VALUES "
}

// historyEntry spells an entry for historyHead.
func (s *openTable) historyEntry(t *table, e history.Entry) []byte {
	entry := s.logged(e.Key, string(e.Action), e.Editor)
	entry = fmt.Appendf(entry[:len(entry)-1], ",%d,", digest(e.Key))
	if e.OldKey == e.Key {
		entry = append(entry, "NULL"...)
	} else {
		entry = append(entry, quoteText(e.OldKey)...)
	}
	for _, values := range []history.Values{e.Old, e.New} {
		if values == nil {
			entry = append(entry, ",NULL"...)
		} else {
			entry = appendQuoted(append(entry, ','), t.exactJSON(values))
		}
	}
	return append(entry, ')')
}

// entryOf describes a write, but for the values that it leaves.
func (c *commit) entryOf(i int, stored merge.Row) history.Entry {
	w := c.writes[i]
	e := history.Entry{Editor: w.Editor, Old: c.before[i]}
	switch {
	case c.marks(w):
		e.Action = history.Update
		e.Key = w.Old.Key(c.view.key)
	case w.Op == merge.Delete:
		e.Action = history.Delete
		e.Key = w.Old.Key(c.view.key)
	case e.Old == nil:
		e.Action = history.Insert
		e.Key = stored.Key(c.view.key)
	default:
		e.Action = history.Update
		e.Key = stored.Key(c.view.key)
	}
	e.OldKey = e.Key
	if w.Op == merge.Update {
		e.OldKey = w.Old.Key(c.view.key)
	}
	return e
}

// fitsHistory reports whether a write's entry can be sent, as far as that is known beforehand.
func (c *commit) fitsHistory(i int) bool {
	w := c.writes[i]
	size := c.size(w)
	for _, value := range c.before[i] {
		if value != nil {
			size += len(*value)
		}
	}
	// JSON and quoting make at most seven bytes of one.
	if c.firstFill || c.store.fits(8*size+len(c.view.table.definition)) {
		return true
	}
	e := c.entryOf(i, written(w))
	e.New = history.Values{}
	for _, at := range w.Columns {
		e.New[c.view.columns[at].Name] = &w.New[at]
	}
	// The definition is longer than the names and defaults that the server adds.
	return c.store.canKeep(append(c.store.historyEntry(c.view.table, e), c.view.table.definition...))
}

// recordHistory adds the applied writes to the transaction, with the values that the table has now.
func (c *commit) recordHistory(ctx context.Context, out *script) error {
	if c.firstFill {
		return nil
	}
	for batch := range c.batches(c.done, c.view.batchRows()) {
		var after map[string]history.Values
		if first := c.writes[batch[0]]; first.Op != merge.Delete || c.marks(first) {
			stored := c.oldRows(batch)
			for n, i := range batch {
				if row := c.outcomes[i].Stored; row != nil {
					stored[n] = row
				}
			}
			var err error
			if after, err = c.store.readExact(ctx, c.view, c.keptColumns(batch...), stored, ""); err != nil {
				return err
			}
		}
		for _, i := range batch {
			e := c.entryOf(i, c.outcomes[i].Stored)
			e.New = after[e.Key]
			if e.Action == history.Update {
				e.New = only(e.New, c.view.table.columnsIn(e.Old))
			}
			out.addItem(c.store.historyHead(), c.store.historyEntry(c.view.table, e), "")
		}
	}
	return nil
}

// keptColumns returns those of which the history keeps values, for writes of one kind.
func (c *commit) keptColumns(batch ...int) (columns []*column) {
	if c.marks(c.writes[batch[0]]) {
		return []*column{c.view.slice.marker}
	}
	if c.writes[batch[0]].Op != merge.Update {
		return c.view.table.columns
	}
	for _, i := range batch {
		for _, at := range c.writes[i].Columns {
			if !slices.Contains(columns, c.view.columns[at]) {
				columns = append(columns, c.view.columns[at])
			}
		}
	}
	return columns
}

// History implements store.Database.
func (d *Database) History(ctx context.Context, table string, span history.Span, visit func(history.Entry) error) (err error) {
	defer annotate(&err, "list the history of", table)
	return d.withRecords(ctx, table, func(s *session, own ownTables, t target) error {
		if err := s.exec(ctx, waitForPager); err != nil {
			return err
		}
		newest := onlyNewest(span.Newest, t.rowsIn(own, historyRole)+" AND "+within(span))
		return s.readHistory(ctx, own, t, within(span)+newest, visit)
	})
}

func within(span history.Span) string {
	condition := "logged_at >= " + quoteMoment(span.Since)
	if span.From != 0 {
		condition += fmt.Sprint(" AND id >= ", span.From)
	}
	if span.Through != 0 {
		condition += fmt.Sprint(" AND id <= ", span.Through)
	}
	return condition
}

func quoteMoment(moment time.Time) string { return moment.UTC().Format("'2006-01-02 15:04:05.999999'") }

// readHistory visits the entries that meet a condition, oldest first.
func (s *session) readHistory(ctx context.Context, own ownTables, t target, condition string, visit func(history.Entry) error) error {
	if own[historyRole] == "" {
		return nil
	}
	query := "SELECT id, logged_at, action, row_key, COALESCE(old_key, row_key), editor, undone, COALESCE(old_json, " +
		"'null'), COALESCE(new_json, 'null') FROM " +
		t.rowsIn(
			own,
			historyRole,
		) + " AND " + condition + " ORDER BY id"
	return s.query(ctx, query, func(f [][]byte) error {
		at, err := time.Parse(time.DateTime, string(f[1]))
		e := history.Entry{
			ID:     number(f[0]),
			At:     at,
			Action: history.Action(f[2]),
			Key:    string(f[3]),
			OldKey: string(f[4]),
			Editor: string(f[5]),
			Undone: number(f[6]) != 0,
		}
		if err := errors.Join(err, json.Unmarshal(f[7], &e.Old), json.Unmarshal(f[8], &e.New)); err != nil {
			return fmt.Errorf("entry %d of the history: %w", e.ID, err)
		}
		return visit(e)
	})
}

// aboutKeys is the condition that picks the history's entries for some rows.
func aboutKeys(keys []string) string {
	return "key_hash IN (" + joinMap(keys, ",", func(key string) string { return strconv.FormatInt(digest(key), 10) }) + ")"
}

func (s *openTable) markUndone(id int64) string {
	return fmt.Sprintf("UPDATE %s SET undone = TRUE WHERE id = %d", s.own[historyRole], id)
}

func (s *openTable) markDeleteUndone(d deletion) string {
	return fmt.Sprintf(
		"UPDATE %s FORCE INDEX (key_hash) SET undone = TRUE WHERE %s AND table_name = %s AND action = '%s' AND logged_at = %s",
		s.own[historyRole],
		aboutKeys([]string{d.key}),
		quoteText(s.records),
		history.Delete,
		quoteMoment(d.row.at),
	)
}

// ForgetHistory implements store.Table.
func (s *openTable) ForgetHistory(ctx context.Context, age time.Duration) (err error) {
	defer annotate(&err, "forget the old history of", s.name)
	for {
		// Only the oldest entries are looked at, so this costs little when none has expired.
		rows, err := s.texts(ctx, fmt.Sprintf("SELECT id FROM (SELECT id, logged_at FROM %s ORDER BY id LIMIT %d) oldest "+
			"WHERE logged_at < UTC_TIMESTAMP(6) - "+
			"INTERVAL %d MICROSECOND", s.rowsIn(s.own, historyRole), forgottenAtOnce, age.Microseconds()))
		if err != nil {
			return err
		}
		out := s.script(ctx)
		addListed(out, s.deleteByID(historyRole), rows, func(sql []byte, row []string) []byte { return append(sql, row[0]...) })
		if err := out.finish(); err != nil || len(rows) < forgottenAtOnce {
			return asLostRace(err)
		}
	}
}
