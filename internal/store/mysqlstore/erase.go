package mysqlstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// erase forgets the values that the application gave to rows that it has since deleted. What people typed stays.
func (s *openTable) erase(ctx context.Context, out *script, keys []string) error {
	keys, err := s.withoutCascaded(ctx, keys)
	if err != nil {
		return err
	}
	head := fmt.Sprintf(
		"UPDATE %s FORCE INDEX (table_name) SET kept_value = IF(winner = '%s', '', kept_value), "+
			"lost_value = IF(winner = '%s', '', lost_value) "+
			"WHERE table_name = %s AND row_key IN (",
		s.own[conflictsRole],
		merge.Store,
		merge.Sheet,
		quoteText(s.records),
	)
	addListed(out, head, keys, func(sql []byte, key string) []byte { return append(sql, quoteText(key)...) })
	for some := range slices.Chunk(keys, listItems) {
		if err := s.eraseHistory(ctx, out, aboutKeys(some)); err != nil {
			return err
		}
	}
	return nil
}

// withoutCascaded leaves out the rows that went along with one that a sheet deleted, in this sync or another. Those may come back.
func (s *openTable) withoutCascaded(ctx context.Context, keys []string) ([]string, error) {
	if len(keys) == 0 || s.table == nil || !slices.ContainsFunc(s.table.references, func(r reference) bool { return r.cascades }) {
		return keys, nil
	}
	cascaded := map[string]bool{}
	query := fmt.Sprintf(
		"SELECT row_json FROM %s WHERE side = '%s' AND cascaded_to = %s",
		s.own[archiveRole],
		cascadeSide,
		quoteText(s.name),
	)
	err := s.query(ctx, query, func(fields [][]byte) error {
		var values history.Values
		err := json.Unmarshal(fields[0], &values)
		for _, index := range s.table.uniques {
			if index.identifies() {
				cascaded[index.keyOf(values)] = true
			}
		}
		return err
	})
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return cascaded[key] }), err
}

// keyOf spells a row's key as a sync does that goes by this index.
func (i index) keyOf(values history.Values) string {
	var row merge.Row
	var places []int
	for at, c := range i.columns {
		row = append(row, c.spellExact(values[c.Name]))
		places = append(places, at)
	}
	return row.Key(places)
}

// eraseHistory follows rows back to the keys that they had before, unless an undo has given them those again.
// It spares a row of the same key that the sheet deleted.
func (s *openTable) eraseHistory(ctx context.Context, out *script, condition string) error {
	entries, err := s.texts(ctx, "SELECT id, IF(undone, NULL, old_key) FROM "+s.rowsIn(s.own, historyRole)+" AND "+condition+
		" AND old_json IS NOT NULL AND (action = 'update' OR undone)")
	if err != nil {
		return err
	}
	head := "UPDATE " + s.own[historyRole] + " FORCE INDEX (PRIMARY) SET old_json = NULL WHERE id IN ("
	addListed(out, head, entries, func(sql []byte, entry []string) []byte { return append(sql, entry[0]...) })
	for _, entry := range entries {
		if entry[1] == "" {
			continue
		}
		if err := s.eraseHistory(ctx, out, aboutKeys(entry[1:])+" AND id < "+entry[0]); err != nil {
			return err
		}
	}
	return nil
}
