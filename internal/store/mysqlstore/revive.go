package mysqlstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// revivedAtOnce is how many rows a statement brings back.
const revivedAtOnce = 500

// reviver brings deleted rows back, with their relatives.
type reviver struct {
	store    *openTable
	outlines outlines
	triggers map[string]appTriggers
	// awaited has the tables of the deleted relatives that are being brought back.
	awaited map[string]bool
}

func (s *openTable) newReviver() *reviver {
	return &reviver{store: s, outlines: outlines{s.name: s.table}, triggers: map[string]appTriggers{}}
}

// bringBack inserts the row of a delete, restores its relatives, and takes them out of the archive. Relatives that
// are too many for one transaction, or that are refused for now, are left to finishReturns.
// After an error, the caller must roll back to a savepoint.
func (r *reviver) bringBack(ctx context.Context, d deletion, values history.Values) error {
	s, root := r.store, archivedRow{table: r.store.name, values: values}
	if err := r.await(ctx, d.relatives); err != nil {
		return err
	}
	first, circular := r.withoutCircles(root, d.relatives)
	now := d.relatives
	if len(now) > revivedAtOnce && !circular && !r.triggersChangeOthers() {
		now = nil
	}
	relatives, err := s.loadArchived(ctx, now, "")
	if err != nil {
		return err
	}
	if reason := s.table.whyNoPlaceFor(values); reason != "" {
		return hindrance(reason)
	}
	if _, err := r.write(ctx, []archivedRow{first}); err != nil {
		return err
	}
	back, _, err := r.restore(ctx, relatives)
	if err != nil {
		return err
	}
	if err := r.correct(ctx, append(slices.Clone(back), root), circular); err != nil {
		return err
	}
	out := s.script(ctx)
	out.add(s.markDeleteUndone(d))
	if len(back) == len(d.relatives) {
		back = append(back, d.row)
	} else {
		s.allReturned = false
		out.add(fmt.Sprintf("UPDATE %s SET side = '%s' WHERE id = %d", s.own[archiveRole], returningSide, d.row.id))
	}
	r.unarchive(out, back)
	return out.finish()
}

// await looks up the tables of some relatives.
func (r *reviver) await(ctx context.Context, relatives []archivedRow) (err error) {
	r.awaited = map[string]bool{}
	for _, row := range append(slices.Clip(relatives), archivedRow{table: r.store.name}) {
		if row.side == cascadeSide {
			r.awaited[row.table] = true
		}
		if _, known := r.triggers[row.table]; known {
			continue
		}
		if _, err := r.outlines.get(ctx, r.store.session, row.table); err != nil {
			return err
		}
		if r.triggers[row.table], err = r.store.appTriggers(ctx, row.table); err != nil {
			return err
		}
	}
	return nil
}

// whyNoPlaceFor objects to a deleted row if the table has lost one of its columns and gained another, which may be a rename.
func (t *table) whyNoPlaceFor(values history.Values) string {
	known := t.columnsIn(values)
	switch {
	case len(known) == len(values):
		return ""
	case t.partial:
		return deniedStart + "read every column of the deleted row; restore it from the archive by hand"
	case len(known) == len(t.columns):
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != nil && !slices.ContainsFunc(known, func(c *column) bool { return c.Name == name }) {
			return "the deleted row has a value for " + name + ", which is no longer a column; restore it from the archive by hand"
		}
	}
	return ""
}

func (r *reviver) unarchive(out *script, rows []archivedRow) {
	addListed(
		out,
		r.store.deleteByID(archiveRole),
		rows,
		func(sql []byte, row archivedRow) []byte { return strconv.AppendInt(sql, row.id, 10) },
	)
}

// withoutCircles leaves out a row's references to its own children, such as a customer's main address.
func (r *reviver) withoutCircles(root archivedRow, relatives []archivedRow) (first archivedRow, circular bool) {
	t := r.store.table
	first = archivedRow{table: root.table, values: only(root.values, t.columns)}
	for _, ref := range t.references {
		isParent := func(row archivedRow) bool {
			return row.side == cascadeSide && row.table != root.table && quoteName(row.table) == r.store.fold(ref.parent)
		}
		if !slices.ContainsFunc(relatives, isParent) {
			continue
		}
		for _, c := range t.columnsOf(ref) {
			if c.nullable {
				first.values[c.Name], circular = nil, true
			}
		}
	}
	return first, circular
}

// restore writes relatives for as long as any goes in, since a row may need one that comes after it.
func (r *reviver) restore(ctx context.Context, rows []archivedRow) (back, left []archivedRow, err error) {
	for {
		left = nil
		for rest := rows; len(rest) > 0; {
			n := r.alike(rest)
			some, refused, err := r.writeInParts(ctx, rest[:n])
			if err != nil {
				return nil, nil, err
			}
			back = append(back, some...)
			left = append(left, refused...)
			rest = rest[n:]
		}
		if len(left) == 0 || len(left) == len(rows) {
			return back, left, nil
		}
		rows = left
	}
}

// alike returns how many of the first rows one statement can write.
func (r *reviver) alike(rows []archivedRow) (n int) {
	first, t := rows[0], r.outlines[rows[0].table]
	for n = 1; n < min(len(rows), revivedAtOnce); n++ {
		row := rows[n]
		if row.table != first.table || row.side != first.side ||
			(row.side == unlinkedSide && r.relinking(t, row) != r.relinking(t, first)) {
			break
		}
	}
	return n
}

// writeInParts halves a batch to find the rows that are refused.
func (r *reviver) writeInParts(ctx context.Context, rows []archivedRow) (back, refused []archivedRow, err error) {
	written, err := r.write(ctx, rows)
	switch {
	case err == nil && written:
		return rows, nil, nil
	case err != nil && !isRefusal(err):
		return nil, nil, err
	case err == nil, len(rows) == 1:
		return nil, rows, nil
	}
	for half := range slices.Chunk(rows, (len(rows)+1)/2) {
		someBack, someRefused, err := r.writeInParts(ctx, half)
		if err != nil {
			return nil, nil, err
		}
		back = append(back, someBack...)
		refused = append(refused, someRefused...)
	}
	return back, refused, nil
}

// write inserts rows that are alike, or links them again. It cannot if their table has gone,
// may have renamed one of their columns, or has no key to find them by.
func (r *reviver) write(ctx context.Context, rows []archivedRow) (written bool, err error) {
	s, t := r.store, r.outlines[rows[0].table]
	relinks := rows[0].side == unlinkedSide
	if len(t.columns) == 0 || (relinks && (t.primaryKey() == nil || r.relinking(t, rows[0]) == "")) {
		return false, nil
	}
	if slices.ContainsFunc(rows, func(row archivedRow) bool { return t.whyNoPlaceFor(row.values) != "" }) {
		return false, nil
	}
	var instants []string
	for _, row := range rows {
		instants = append(instants, t.instantsIn(row.values)...)
	}
	if err := s.keepExact(ctx, instants); err != nil {
		return false, err
	}
	places := sheetcell.Sequence(len(rows))
	blocked, err := s.lockParents(
		ctx,
		t,
		places,
		func(i int, columns []*column) []string { return literals(rows[i].values, columns) },
	)
	if err != nil {
		return false, err
	}
	if len(blocked) > 0 {
		return false, errParentLocked
	}
	if !relinks {
		if err := s.exec(ctx, r.insert(t, rows)); err != nil {
			return false, err
		}
		return true, r.dropTriggerMade(ctx, t, rows)
	}
	// A row that the application has linked to another since stays so.
	cleared := t.columnsWhere(func(c *column) bool { return rows[0].values[c.Name] != nil && !c.primary })
	where := " WHERE " + r.matching(t, rows) + " AND " + joinMap(cleared, " AND ", func(c *column) string { return c.quoted + " IS NULL" })
	if _, err := s.countRows(ctx, t.quoted+where, lockToWrite, lockTries); err != nil {
		return false, err
	}
	return true, s.exec(ctx, "UPDATE "+t.quoted+" SET "+r.relinking(t, rows[0])+where)
}

// literals spells the values of some columns, or returns nil if any is missing.
func literals(values history.Values, columns []*column) (spelled []string) {
	for _, c := range columns {
		value, has := values[c.Name]
		if !has {
			return nil
		}
		spelled = append(spelled, c.literal(value))
	}
	return spelled
}

// insert gives a column that is newer than the rows its default.
func (r *reviver) insert(t *table, rows []archivedRow) string {
	columns := t.columnsWhere(func(c *column) bool { return !c.generated })
	tuples := joinMap(rows, "),(", func(row archivedRow) string {
		return joinMap(columns, ",", func(c *column) string {
			if value, has := row.values[c.Name]; has {
				return c.literal(value)
			}
			return "DEFAULT"
		})
	})
	return "INSERT INTO " + t.quoted + " (" + joinMap(
		columns,
		",",
		func(c *column) string { return c.quoted },
	) + ") VALUES (" + tuples + ")"
}

// relinking spells the SET list that gives an unlinked row its reference back.
func (r *reviver) relinking(t *table, row archivedRow) string {
	return t.assignments(only(row.values, t.columnsWhere(func(c *column) bool { return !c.primary })))
}

func (r *reviver) matching(t *table, rows []archivedRow) string {
	key := t.primaryKey()
	return "(" + joinMap(key, ",", func(c *column) string { return c.quoted }) + ") IN " + r.tuples(key, rows)
}

// tuples spells a list of the rows' values in some columns.
func (r *reviver) tuples(columns []*column, rows []archivedRow) string {
	return "((" + joinMap(rows, "),(", func(row archivedRow) string {
		return joinMap(columns, ",", func(c *column) string { return c.literal(row.values[c.Name]) })
	}) + "))"
}
