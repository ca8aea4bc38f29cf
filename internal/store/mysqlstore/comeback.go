package mysqlstore

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// A row that Ctrl+Z puts back in the sheet looks like a new one. If the sheet deleted a
// row with its key and cells, that row comes back whole instead, with its relatives.

// agreeingPerEdited lets a row be edited in the moment between its return and the next sync.
const agreeingPerEdited = 3

// findComebacks fills in c.comebacks, and narrows their writes to the cells that have been edited.
func (c *commit) findComebacks(ctx context.Context) error {
	inserts, keys := map[string]int{}, map[string]bool{}
	for i, w := range c.writes {
		if w.Op == merge.Insert && c.unnumbered(w) < 0 && !c.firstFill {
			key := w.New.Key(c.view.key)
			inserts[key], keys[key] = i, true
		}
	}
	if err := c.findMarked(ctx, inserts); err != nil {
		return err
	}
	deletions, err := c.store.deletions(ctx, keys)
	if err != nil {
		return err
	}
	var rows []archivedRow
	last := map[int64]deletion{}
	for _, all := range deletions {
		d := all[len(all)-1]
		rows = append(rows, d.row)
		last[d.row.id] = d
	}
	rows, err = c.store.loadArchived(ctx, rows, "")
	c.comebacks = map[int]deletion{}
	for _, row := range rows {
		d := last[row.id]
		d.row.values = row.values
		i := inserts[d.key]
		if edited, same := c.view.sameRow(c.writes[i], row.values); same && c.marked[i].ID == 0 {
			c.comebacks[i] = d
			c.writes[i].Columns = slices.Concat(c.view.key, edited)
		}
	}
	return err
}

// sameRow reports whether a new row is a deleted one, and in which cells it differs. A
// cell that the write leaves out does not count against it, since it may be read-only.
func (v *view) sameRow(w merge.Write, deleted history.Values) (edited []int, same bool) {
	agreeing, leftOut := 0, 0
	for at, c := range v.columns {
		if c.ReadOnly || slices.Contains(v.key, at) {
			continue
		}
		shown := c.spellExact(deleted[c.Name])
		switch {
		case v.gives(w, c) && w.New[at] == shown:
			agreeing++
		case v.gives(w, c):
			edited = append(edited, at)
		case shown != "":
			leftOut++
		}
	}
	return edited, agreeing >= agreeingPerEdited*len(edited) && (agreeing > 0 || leftOut == 0)
}

// spellExact turns an exact value into the value of a row.
func (c *column) spellExact(value *string) string {
	switch {
	case value == nil:
		return ""
	case c.Domain.Class == valuetype.BinaryClass:
		return sheetcell.Shorten(*value)
	case c.dataType == "float":
		number, _ := strconv.ParseFloat(*value, 64) // the server wrote it
		return c.spell(strconv.FormatFloat(number, 'g', singleDigits, 64))
	}
	return c.spell(*value)
}

// comeBack is attempt for a comeback. The history marks the delete as undone, and gains only the edited cells.
func (c *commit) comeBack(ctx context.Context, i int) (wrote bool, err error) {
	if absent, err := c.withoutPresent(ctx, []int{i}); err != nil || len(absent) == 0 {
		return false, err
	}
	w, deleted := c.writes[i], c.comebacks[i]
	values, before := maps.Clone(deleted.row.values), history.Values{}
	for _, at := range w.Columns[len(c.view.key):] {
		name := c.view.columns[at].Name
		values[name], before[name] = &w.New[at], deleted.row.values[name]
	}
	if err := c.store.exec(ctx, savepoint); err != nil {
		return false, err
	}
	if err := c.reviver.bringBack(ctx, deleted, values); err != nil {
		return true, err
	}
	if err := c.readBack(ctx, []int{i}); err != nil {
		return true, err
	}
	c.applied++
	if len(before) > 0 {
		c.before[i] = before
		c.done = append(c.done, i)
	}
	return true, nil
}
