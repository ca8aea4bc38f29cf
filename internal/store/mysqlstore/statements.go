package mysqlstore

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
)

// fewRows keeps a CASE short, since the server tries each row against its branches in turn.
const fewRows = 100

func (c *commit) appendWrites(sql []byte, kind kind, batch []int) []byte {
	switch kind {
	case deleting:
		return c.appendDeletes(sql, batch)
	case updating, rekeying:
		return c.appendUpdates(sql, batch)
	}
	return c.appendInsert(sql, batch, "NULL")
}

// appendDeletes spells a statement for each of a few rows. Given a list that is
// much of the table, the server scans it whatever the hint, and waits for rows
// that others have locked. For many rows, the speed is worth that risk,
// unless the scan would keep its locks.
func (c *commit) appendDeletes(sql []byte, batch []int) []byte {
	head, each := c.view.deletion(), 1
	if len(batch) > fewRows && !c.guarded() {
		each = len(batch)
	}
	for part := range slices.Chunk(batch, each) {
		sql = append(c.view.appendMatch(append(sql, head...), c.oldRows(part)...), ';')
	}
	return sql[:len(sql)-1]
}

// appendUpdates spells a statement for each run of writes to the same columns.
func (c *commit) appendUpdates(sql []byte, batch []int) []byte {
	for len(batch) > 0 {
		columns, n := c.writes[batch[0]].Columns, 1
		if !slices.ContainsFunc(columns, func(at int) bool { return c.view.columns[at].misreadsText() }) {
			for n < min(len(batch), fewRows) && slices.Equal(c.writes[batch[n]].Columns, columns) {
				n++
			}
		}
		sql = append(append(append(sql, "UPDATE "...), c.view.byKey...), " SET "...)
		for _, at := range columns {
			sql = append(c.appendAssignment(sql, at, batch[:n]), ',')
		}
		sql = append(c.view.appendMatch(append(sql[:len(sql)-1], " WHERE "...), c.oldRows(batch[:n])...), ';')
		batch = batch[n:]
	}
	return sql[:len(sql)-1]
}

func (c *commit) appendAssignment(sql []byte, at int, run []int) []byte {
	column := c.view.columns[at]
	sql = append(append(sql, column.quoted...), '=')
	if len(run) == 1 {
		return column.appendValue(sql, c.writes[run[0]].New[at])
	}
	sql = append(sql, "CASE"...)
	// Backwards, so that the last of two writes to one row wins.
	for _, i := range slices.Backward(run) {
		w := c.writes[i]
		sql = append(c.view.appendMatch(append(sql, " WHEN "...), w.Old), " THEN "...)
		// CASE would round numbers to a type that they have in common.
		if value := w.New[at]; column.isNumeric() && value != "" {
			sql = appendQuoted(sql, column.numeral(value))
		} else {
			sql = column.appendValue(sql, value)
		}
	}
	return append(sql, " END"...)
}

// appendInsert lists the columns in the table's order, since a default may be computed from those before it.
// number goes in an AUTO_INCREMENT column that has no value. DEFAULT would number the row 0.
func (c *commit) appendInsert(sql []byte, batch []int, number string) []byte {
	var columns []*column
	var listed []int
	marker := c.view.slice.marker
	for _, column := range c.view.table.columns {
		if at := slices.Index(c.view.columns, column); column.isInsertable() && (column.counted || column == marker || at >= 0) {
			columns = append(columns, column)
			listed = append(listed, at)
		}
	}
	sql = append(
		sql,
		"INSERT INTO "+c.view.table.quoted+" ("+joinMap(columns, ",", func(c *column) string { return c.quoted })+") VALUES "...)
	given := make([]bool, len(c.view.columns))
	for _, i := range batch {
		w := c.writes[i]
		clear(given)
		for _, at := range w.Columns {
			given[at] = true
		}
		sql = append(sql, '(')
		for n, at := range listed {
			if n > 0 {
				sql = append(sql, ',')
			}
			switch column := columns[n]; {
			case column.counted && (at < 0 || !given[at] || w.New[at] == ""):
				sql = append(sql, number...)
			case column == marker:
				sql = append(sql, marker.blank()...)
			case given[at]:
				sql = column.appendValue(sql, w.New[at])
			case column.Required:
				// DEFAULT would fail before the application's trigger could fill the column.
				sql = append(sql, "NULL"...)
			default:
				sql = append(sql, "DEFAULT"...)
			}
		}
		sql = append(sql, "),"...)
	}
	return sql[:len(sql)-1]
}

// unnumbered returns the column of the key that an insert leaves to the server, or -1.
func (c *commit) unnumbered(w merge.Write) int {
	for _, at := range c.view.key {
		if c.view.columns[at].Assigned && (!slices.Contains(w.Columns, at) || w.New[at] == "") {
			return at
		}
	}
	return -1
}

func (c *commit) oldRows(batch []int) []merge.Row {
	rows := make([]merge.Row, len(batch))
	for n, i := range batch {
		rows[n] = c.writes[i].Old
	}
	return rows
}

// newRows returns rows that have the keys that the writes should leave.
func (c *commit) newRows(batch []int) []merge.Row {
	rows := make([]merge.Row, len(batch))
	for n, i := range batch {
		rows[n] = written(c.writes[i])
	}
	return rows
}

func written(w merge.Write) merge.Row {
	if w.Op != merge.Update {
		return w.New
	}
	row := slices.Clone(w.Old)
	for _, at := range w.Columns {
		row[at] = w.New[at]
	}
	return row
}
