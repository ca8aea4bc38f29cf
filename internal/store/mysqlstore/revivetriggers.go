package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A row that comes back fires INSERT triggers, which take it for a new one. What they do to it and its relatives is put right here.

// triggersChangeOthers reports whether a returning row may change another, as a line does its order's total.
// Only within one transaction can that be put right without overwriting the application.
func (r *reviver) triggersChangeOthers() bool {
	for table := range r.awaited {
		if r.triggers[table].matching("INSERT", changesRows()) != nil {
			return true
		}
	}
	return false
}

// dropTriggerMade deletes the children that INSERT triggers have just made for some rows, since the archive has the real ones.
func (r *reviver) dropTriggerMade(ctx context.Context, t *table, rows []archivedRow) error {
	for name := range r.awaited {
		if triggers := r.triggers[rows[0].table]; triggers == nil || !triggers.onlyAddTo(name) {
			continue
		}
		for _, ref := range r.outlines[name].references {
			if !ref.cascades || r.store.fold(ref.parent) != quoteName(rows[0].table) {
				continue
			}
			parents := r.tuples(t.columnsOf(reference{columns: ref.parentColumns}), rows)
			err := r.store.exec(
				ctx,
				fmt.Sprintf("DELETE FROM %s WHERE (%s) IN %s", quoteName(name), strings.Join(ref.columns, ","), parents),
			)
			if err != nil && !isRefusal(err) {
				return err
			}
		}
	}
	return nil
}

// correct puts back what INSERT triggers have changed in the rows, such as a date of creation or a total.
// The rows have the children first, whose triggers may change their parents again.
func (r *reviver) correct(ctx context.Context, rows []archivedRow, needed bool) error {
	if !needed && !slices.ContainsFunc(rows, func(row archivedRow) bool { return r.triggers[row.table] != nil }) {
		return nil
	}
	out := r.store.script(ctx)
	for _, row := range rows {
		t := r.outlines[row.table]
		if row.side == unlinkedSide || t.primaryKey() == nil {
			continue
		}
		// A row that is right is not updated, as that would fire other triggers.
		var same []string
		for _, c := range t.columnsIn(row.values) {
			if !c.opaque && !c.generated && c.dataType != "json" {
				same = append(same, c.quoted+" <=> "+c.literal(row.values[c.Name]))
			}
		}
		out.add(fmt.Sprintf("UPDATE %s SET %s WHERE %s AND NOT (%s)", t.quoted, t.assignments(row.values),
			r.matching(t, []archivedRow{row}), strings.Join(same, " AND ")))
	}
	return out.finish()
}
