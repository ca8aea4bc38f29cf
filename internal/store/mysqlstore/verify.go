package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// lockParents marks the writes that refer to a row that the application has locked.
func (c *commit) lockParents(ctx context.Context, pending []int) error {
	blocked, err := c.store.lockParents(ctx, c.view.table, pending, func(i int, columns []*column) (values []string) {
		w := c.writes[i]
		if !slices.ContainsFunc(columns, func(column *column) bool { return c.view.gives(w, column) }) {
			return nil
		}
		row := written(w)
		for _, column := range columns {
			at := slices.Index(c.view.columns, column)
			if at < 0 {
				return nil
			}
			values = append(values, string(column.appendValue(nil, row[at])))
		}
		return values
	})
	c.settle(blocked, merge.Outcome{Moved: true})
	return err
}

// lockRows locks the rows to update or delete, and marks those that are no
// longer as they were read. All are locked before any is written, so that a row
// that goes in a cascade from another is archived too.
func (c *commit) lockRows(ctx context.Context, pending []int) error {
	existing := slices.DeleteFunc(slices.Clone(pending), func(i int) bool {
		return c.writes[i].Op != merge.Update && c.writes[i].Op != merge.Delete
	})
	for batch := range c.batches(existing, c.view.batchRows()) {
		list, kept := c.view.list, c.keptColumns(batch...)
		if len(kept) > 0 {
			list += "," + exactList(kept, "")
		}
		current, exact := map[string]merge.Row{}, map[string]history.Values{}
		query := "SELECT " + list + " FROM " + c.view.byKey + c.view.where(string(c.view.appendMatch(nil, c.oldRows(batch)...)))
		err := c.store.query(ctx, query+" FOR UPDATE SKIP LOCKED", func(fields [][]byte) error {
			row := c.view.row(fields)
			key := row.Key(c.view.key)
			current[key] = row
			exact[key] = exactValues(kept, fields[len(row):])
			return nil
		})
		if isDenied(err) {
			c.settle(batch, merge.Outcome{Refused: denial(c.writes[batch[0]])})
			continue
		} else if err != nil {
			return err
		}
		for _, i := range batch {
			key := c.writes[i].Old.Key(c.view.key)
			c.judge(i, current[key])
			c.before[i] = only(exact[key], c.keptColumns(i))
		}
	}
	return nil
}

// judge compares a write with its row as it is now, which is nil if it is missing or locked.
func (c *commit) judge(i int, current merge.Row) {
	switch w := c.writes[i]; {
	case current == nil, w.Op == merge.Delete && !c.view.alike(current, w.Old), w.Op == merge.Update && differ(current, w.Old, w.Columns):
		c.outcomes[i].Moved = true
	case w.Op == merge.Update && len(w.Columns) == 0:
		c.outcomes[i].Stored = current
	}
}

// alike passes over generated columns, which may read differently at a fixed offset.
func (v *view) alike(a, b merge.Row) bool {
	for at, c := range v.columns {
		if a[at] != b[at] && !c.generated {
			return false
		}
	}
	return true
}

func differ(a, b merge.Row, columns []int) bool {
	return slices.ContainsFunc(columns, func(at int) bool { return a[at] != b[at] })
}

// find returns the stored rows that have the keys of some rows, and perhaps others, by their exact keys.
func (c *commit) find(ctx context.Context, rows []merge.Row) (map[string]merge.Row, error) {
	var found map[string]merge.Row
	err := c.store.query(ctx, c.view.selectCovering(rows), func(fields [][]byte) error {
		if found == nil {
			found = make(map[string]merge.Row, len(rows))
		}
		row := c.view.row(fields)
		found[row.Key(c.view.key)] = row
		return nil
	})
	return found, err
}

// withoutPresent marks the inserts whose keys have arrived since the read, and returns the others.
func (c *commit) withoutPresent(ctx context.Context, batch []int) ([]int, error) {
	present, err := c.find(ctx, c.newRows(batch))
	if err != nil || len(present) == 0 {
		return batch, err
	}
	for _, i := range batch {
		c.outcomes[i].Moved = present[c.writes[i].New.Key(c.view.key)] != nil
	}
	return slices.DeleteFunc(slices.Clone(batch), c.failed), nil
}

// readBack fills in what was stored. It fails if a key was not stored as written.
func (c *commit) readBack(ctx context.Context, batch []int) error {
	stored, err := c.find(ctx, c.newRows(batch))
	if err != nil {
		return err
	}
	var unfound []int
	for _, i := range batch {
		row := written(c.writes[i])
		found := stored[row.Key(c.view.key)]
		if found == nil {
			unfound = append(unfound, i)
			continue
		}
		// A row that was stored as written need not be in memory twice.
		c.outcomes[i].Stored = found
		if slices.Equal(found, row) {
			c.outcomes[i].Stored = row
		}
	}
	return c.noteLeft(ctx, unfound)
}

// readUnchanged is readBack for one update that changed no row. An earlier write may have taken it away, through a cascade.
func (c *commit) readUnchanged(ctx context.Context, batch []int) error {
	found, err := c.find(ctx, c.oldRows(batch))
	if err != nil {
		return err
	}
	if found[c.writes[batch[0]].Old.Key(c.view.key)] == nil {
		c.settle(batch, merge.Outcome{Moved: true})
		return nil
	}
	return c.readBack(ctx, batch)
}

// rowsToTell is how many rows readNumbered needs. For a single insert, the search for one more could cross all rows outside a slice.
func (c *commit) rowsToTell(batch []int) int {
	if len(batch) == 1 {
		return 1
	}
	return len(batch) + 1
}

// readNumbered fills in what was stored by inserts that the server numbered.
// It tells only the first number, and does not promise that the others follow
// on. They did if no other rows have a number that high, or if the rows with
// those numbers hold just what was written.
func (c *commit) readNumbered(ctx context.Context, batch []int, first uint64) error {
	at := c.unnumbered(c.writes[batch[0]])
	id := c.view.columns[at].quoted
	if err := c.checkInside(ctx, strconv.FormatUint(first, 10)); err != nil {
		return err
	}
	var rows []merge.Row
	from := c.view.byKey + c.view.where(fmt.Sprintf("%s >= %d", id, first))
	query := fmt.Sprintf("SELECT %s FROM %s ORDER BY %s LIMIT %d", c.view.list, from, id, c.rowsToTell(batch))
	err := c.store.query(ctx, query, func(fields [][]byte) error {
		rows = append(rows, c.view.row(fields))
		return nil
	})
	if err != nil {
		return err
	}
	if len(rows) < len(batch) {
		return errUnverified
	}
	crowded := len(batch) > 1 && len(rows) > len(batch)
	for n, i := range batch {
		w, row := c.writes[i], rows[n]
		unlike := func(column int) bool { return column != at && row[column] != w.New[column] }
		if row[at] != strconv.FormatUint(first+uint64(n)*c.store.idStep, 10) || crowded && slices.ContainsFunc(w.Columns, unlike) {
			return errUnverified
		}
		c.outcomes[i].Stored = row
	}
	return nil
}
