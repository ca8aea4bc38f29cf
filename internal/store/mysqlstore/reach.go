package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Reach implements store.Table.
func (s *openTable) Reach(ctx context.Context, of store.View, rows []merge.Row) (reaches []store.Reach, blind bool, err error) {
	defer annotate(&err, "find what refers to", s.name)
	v, err := s.view(ctx, of)
	if err != nil {
		return nil, false, err
	}
	if v.slice.marker != nil {
		return make([]store.Reach, len(rows)), false, nil
	}
	if blind, err = s.isBlind(ctx); err != nil {
		return nil, false, err
	}
	if v.table.partial {
		return make([]store.Reach, len(rows)), blind, nil // no delete is made
	}
	triggers, err := s.appTriggers(ctx, s.name)
	if err != nil {
		return nil, false, err
	}
	related, err := s.countRelatives(ctx, v, rows)
	if err != nil {
		return nil, false, asLostRace(err)
	}
	names := triggers.matching("DELETE", changesRows())
	for _, row := range rows {
		reaches = append(reaches, store.Reach{Related: related[row.Key(v.key)], Triggers: names})
	}
	return reaches, blind, nil
}

// countRelatives returns those of each row that has any, by its key. It takes no locks.
func (s *openTable) countRelatives(ctx context.Context, v *view, rows []merge.Row) (map[string]history.Related, error) {
	f, err := s.family(ctx, v)
	if err != nil || len(f.links) == 0 {
		return nil, err
	}
	// Rows have each TIMESTAMP in UTC.
	if err := s.exec(ctx, "SET time_zone = '+00:00'"); err != nil {
		return nil, err
	}
	counts := map[string]history.Related{}
	err = f.relatives(ctx, rows, false, func(r relative) error {
		related := counts[r.root]
		count(&related, r.side, r.table)
		counts[r.root] = related
		return nil
	})
	return counts, err
}

// isBlind asks for a table that does not exist. Only an account that may read the whole database is told so.
func (s *session) isBlind(ctx context.Context) (bool, error) {
	err := s.exec(ctx, "SELECT 1 FROM `sheetsync has no such table` LIMIT 0")
	switch {
	case isDenied(err):
		return true, nil
	case serverError(err).Number == erNoTable:
		return false, nil
	}
	return false, err
}

// refuseUnlinking refuses the updates that ON UPDATE SET NULL would answer by unlinking rows, which no undo could put right.
func (c *commit) refuseUnlinking(ctx context.Context, pending []int) error {
	var unique []*column
	for _, index := range c.view.table.uniques {
		unique = append(unique, index.columns...)
	}
	pending = slices.DeleteFunc(slices.Clone(pending), func(i int) bool { return !c.updates(i, unique) })
	if len(pending) == 0 {
		return nil
	}
	found, err := c.store.linksFrom(ctx, c.store.name)
	if err != nil {
		return err
	}
	for _, l := range found[c.store.name] {
		referred := c.view.table.columnsOf(reference{columns: l.parentColumns})
		for _, i := range pending {
			if !l.fragile || !c.updates(i, referred) {
				continue
			}
			children := fmt.Sprintf("%s WHERE (%s) IN (SELECT %s FROM %s WHERE %s)", l.quotedChild, strings.Join(l.columns, ","),
				strings.Join(l.parentColumns, ","), c.view.byKey, c.view.appendMatch(nil, c.writes[i].Old))
			rows, err := c.store.countRows(ctx, children, "", 1)
			if err != nil && !isDenied(err) {
				return err
			}
			if rows > 0 {
				c.outcomes[i].Refused = fmt.Sprintf(
					"%s: rows of %s would lose their link to this one, so it can be changed only in the database",
					columnNames(referred),
					l.child,
				)
			}
		}
	}
	return nil
}

// updates reports whether a write is an update of one of some columns.
func (c *commit) updates(i int, columns []*column) bool {
	w := c.writes[i]
	return w.Op == merge.Update && slices.ContainsFunc(w.Columns, func(at int) bool { return slices.Contains(columns, c.view.columns[at]) })
}
