package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/merge"
)

// The sheet may take a row out of its slice. It may not add one outside, or touch one that is there.
// No reason tells anything of such a row, or of the condition, which editors of the sheet may not know.

const (
	errWouldBeOutside = hindrance("a row with these values would not be among those that this tab shows; correct it, or delete it")
	errReachesOutside = hindrance("rows that this tab does not show would change with this row, so it can be deleted only in the database")
	keyIsOutside      = ": belongs to a row that this tab does not show; use another, or delete this row"
)

// refuseOutside refuses the writes that would give a row the key of one outside the slice.
func (c *commit) refuseOutside(ctx context.Context, pending []int) error {
	pending = slices.DeleteFunc(slices.Clone(pending), func(i int) bool {
		kind := c.kindOf(c.writes[i])
		return c.view.slice.isWhole() || (kind != inserting && kind != rekeying)
	})
	outside, err := c.store.keysOutside(ctx, c.view, c.newRows(pending))
	for _, i := range pending {
		if outside[written(c.writes[i]).Key(c.view.key)] {
			c.outcomes[i].Refused = columnNames(c.view.keyColumns) + keyIsOutside
		}
	}
	return err
}

// checkInside fails if the new row that has some number is not in the slice.
func (c *commit) checkInside(ctx context.Context, number string) error {
	t := c.view.table
	return c.checkAllInside(ctx, t.quoted+" WHERE "+t.counted().quoted+" = "+number+" AND ")
}

// checkRehearsed is checkInside for a row under a free number, which is judged as if it had the number that it will get.
func (c *commit) checkRehearsed(ctx context.Context) error {
	t, where := c.view.table, strings.ToLower(c.view.slice.condition())
	counted := t.counted()
	if !mentions(where, counted.Name) {
		return c.checkInside(ctx, c.freeNumber)
	}
	next, err := c.store.nextNumber(ctx)
	if err != nil {
		return err
	}
	list := joinMap(t.columnsWhere(func(each *column) bool { return mentions(where, each.Name) }), ",", func(each *column) string {
		if each == counted {
			return fmt.Sprintf("%d AS %s", next, each.quoted)
		}
		return each.quoted
	})
	row := fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s) AS %[2]s", list, t.quoted, counted.quoted, c.freeNumber)
	return c.checkAllInside(ctx, row+" WHERE ")
}

// checkAllInside takes the start of a FROM clause, which a condition completes.
func (c *commit) checkAllInside(ctx context.Context, from string) error {
	if c.view.slice.isWhole() {
		return nil
	}
	outside, err := c.store.texts(ctx, "SELECT 1 FROM "+from+c.view.slice.excludes())
	if err == nil && len(outside) > 0 {
		return errWouldBeOutside
	}
	return err
}

// noteLeft fills in the outcomes of writes whose rows were not found in the slice afterwards.
// Those rows are not read, so they count as stored just as they were written.
func (c *commit) noteLeft(ctx context.Context, unfound []int) error {
	outside, err := c.store.keysOutside(ctx, c.view, c.newRows(unfound))
	if err != nil {
		return err
	}
	for _, i := range unfound {
		row := written(c.writes[i])
		switch {
		case !outside[row.Key(c.view.key)]:
			return errUnverified
		case c.writes[i].Op != merge.Update:
			return errWouldBeOutside
		}
		c.outcomes[i] = merge.Outcome{Stored: row, Left: true}
	}
	return nil
}

// endsOutside reports whether a join that ends in the synced table, under an alias, has rows outside the slice there.
func (d *descent) endsOutside(ctx context.Context, join, alias string) (bool, error) {
	v := d.view
	if v.slice.isWhole() {
		return false, nil
	}
	same := joinMap(v.keyColumns, " AND ", func(c *column) string { return c.quoted + " = " + alias + c.quoted })
	rows, err := d.session.countRows(ctx, join+" WHERE NOT EXISTS (SELECT 1 FROM "+v.byKey+v.where(same)+")", "", 1)
	return rows > 0, err
}
