package mysqlstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// With soft_delete, a delete only sets the marker column, and marked rows are outside the slice.
// The history has that as an update of the marker, so an undo takes it back like any other.

func markerOf(t *table, setting store.Setting) (*column, error) {
	named := t.columnsWhere(func(c *column) bool { return strings.EqualFold(c.Name, setting.Text) })
	if named == nil {
		return nil, setting.Refusef("names no column that the MySQL account can see; choose one of %s", columnNames(t.columns))
	}
	marker := named[0]
	switch {
	case marker.ReadOnly, marker.primary, marker.stamped:
		return nil, setting.Refusef("names a column that the sync cannot set as it likes; choose another")
	case marker.isFlag(), marker.isMoment() && marker.nullable:
		return marker, nil
	}
	return nil, setting.Refusef("must name a BOOLEAN or TINYINT column, " +
		"or a DATETIME, TIMESTAMP or DATE that is NULL until its row is deleted")
}

func (c *column) isFlag() bool {
	return c.Domain.Class == valuetype.BooleanClass || c.dataType == "tinyint"
}

func (c *column) isMoment() bool {
	return slices.Contains([]valuetype.Class{valuetype.DateClass, valuetype.DateTimeClass, valuetype.InstantClass}, c.Domain.Class)
}

// unmarked is the condition that the marker of a row meets until that is deleted.
func (c *column) unmarked() string {
	switch {
	case !c.isFlag():
		return c.quoted + " IS NULL"
	case c.nullable:
		return c.quoted + " IS NULL OR " + c.quoted + " = 0"
	}
	return c.quoted + " = 0"
}

// blank is the marker of a new row, whatever the column's default.
func (c *column) blank() string {
	if c.isFlag() {
		return "0"
	}
	return "NULL"
}

// deletion starts a statement that deletes the rows which meet the condition that follows.
func (v *view) deletion() string {
	marker := v.slice.marker
	if marker == nil {
		return "DELETE " + v.table.quoted + " FROM " + v.byKey + " WHERE "
	}
	mark := "1"
	switch {
	case marker.Domain.Class == valuetype.DateClass:
		mark = "CURDATE()"
	case marker.isMoment():
		mark = fmt.Sprintf("NOW(%d)", marker.Domain.Scale)
	}
	return "UPDATE " + v.byKey + " SET " + marker.quoted + " = " + mark + " WHERE "
}

// marks reports whether a write is a delete that only sets the marker.
func (c *commit) marks(w merge.Write) bool { return w.Op == merge.Delete && c.view.slice.marker != nil }

// findMarked fills in c.marked, for the new rows whose key is that of a row which this tab's last change to it has marked.
func (c *commit) findMarked(ctx context.Context, inserts map[string]int) error {
	marker := c.view.slice.marker
	if marker == nil {
		return nil
	}
	c.marked = map[int]history.Entry{}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(inserts)), listItems) {
		err := c.store.readHistory(ctx, c.store.own, c.store.target, aboutKeys(keys), func(e history.Entry) error {
			i, inserted := inserts[e.Key]
			_, wasSet := e.Old[marker.Name]
			switch {
			case inserted && e.Action == history.Update && wasSet && !e.Undone:
				c.marked[i] = e
			case inserted:
				delete(c.marked, i)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// unmarkReturned brings back the rows that Ctrl+Z has put in the sheet again. The write of each becomes an update of the cells that
// were edited since. Any other insert stays one, and is refused for its key.
func (c *commit) unmarkReturned(ctx context.Context, pending []int) error {
	for _, i := range pending {
		if _, isMarked := c.marked[i]; !isMarked {
			continue
		}
		if err := c.apply(ctx, []int{i}, c.tryUnmark); err != nil {
			return err
		}
	}
	return nil
}

// tryUnmark is a tryWrites for one write.
func (c *commit) tryUnmark(ctx context.Context, batch []int) (wrote bool, err error) {
	if err := c.store.exec(ctx, savepoint); err != nil {
		return false, err
	}
	return true, c.unmark(ctx, batch[0], c.marked[batch[0]])
}

// unmark leaves alone a row that the application has marked anew or taken out of the slice, and one that is not like the sheet's.
func (c *commit) unmark(ctx context.Context, i int, entry history.Entry) error {
	v, w, marker := c.view, c.writes[i], c.view.slice.marker
	match := string(v.appendMatch(nil, c.writes[i].New))
	asMarked := marker.quoted + " = " + marker.literal(entry.New[marker.Name])
	var stored merge.Row
	var values history.Values
	query := "SELECT " + v.list + "," + exactList(v.columns, "") + " FROM " + v.byKey + " WHERE " + allOf(match, asMarked, v.slice.where)
	err := c.store.query(ctx, query+lockToWrite, func(fields [][]byte) error {
		stored = v.row(fields)
		values = exactValues(v.columns, fields[len(v.columns):])
		return nil
	})
	if err != nil || stored == nil {
		return err
	}
	edited, same := v.sameRow(w, values)
	if !same {
		return nil
	}
	err = c.store.exec(
		ctx,
		"UPDATE "+v.byKey+" SET "+v.table.assignments(entry.Old)+" WHERE "+match+"; "+c.store.markUndone(entry.ID),
	)
	if err != nil {
		return err
	}
	c.writes[i] = merge.Write{Op: merge.Update, Old: stored, New: w.New, Columns: edited, Editor: w.Editor}
	return nil
}
