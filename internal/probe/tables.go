package probe

import (
	"fmt"

	"google.golang.org/api/sheets/v4"
)

// addTable adds a tab of three rows and columns. Its table has the first two of each, and dates in the second column.
func addTable(b *trial) (t tab, tableID string) {
	t = b.addTab(row{"task", "due", "owner"}, row{"a"}, row{"b"})
	due := &sheets.TableColumnProperties{ColumnIndex: 1, ColumnName: "due", ColumnType: "DATE"}
	table := &sheets.Table{
		Name: fmt.Sprint("sheetsync_probe_", t.ID), Range: t.Area(0, 0, 2, 2), ColumnProperties: []*sheets.TableColumnProperties{due},
	}
	call := batchOf(&request{AddTable: &sheets.AddTableRequest{Table: table}})
	call.Fields = "replies.addTable.table.tableId"
	return t, fetch[sheets.BatchUpdateSpreadsheetResponse](b, call).Replies[0].AddTable.Table.TableId
}

var tableProbes = []probe{
	{
		"table-widens",
		"updateTable with only a range adds rows and columns to a table, and keeps the types of its columns",
		"writes to one of Google's tables fail, or its columns lose their types",
		func(b *trial) finding {
			t, id := addTable(b)
			wider := &sheets.Table{TableId: id, Range: t.Area(0, 0, 3, 3)}
			b.do(&request{UpdateTable: &sheets.UpdateTableRequest{Table: wider, Fields: "range"}})
			found := b.sheet(t, "tables(range(endRowIndex,endColumnIndex),columnProperties(columnName,columnType))").Tables
			return expect(found, []object{{
				"range":            object{"endRowIndex": 3, "endColumnIndex": 3},
				"columnProperties": []object{{"columnName": "task"}, {"columnName": "due", "columnType": "DATE"}, {"columnName": "owner"}},
			}})
		},
	},
	{
		"table-keeps-its-end", "a row that is inserted just after a table stays outside it", "",
		func(b *trial) finding {
			t, _ := addTable(b)
			b.do(t.InsertRow(2, true))
			return expect(object{"rows": b.sheet(t, "tables.range").Tables[0].Range.EndRowIndex}, object{"rows": 2})
		},
	},
	{
		"table-names-headers", "an empty cell in a table's header gets a name", "",
		func(b *trial) finding {
			t, _ := addTable(b)
			b.do(t.Set(0, 0, row{nil}))
			header := b.values(t)[0]
			return holdsIf(header[0] != "", encode(header))
		},
	},
	{
		"typed-column-format", "a number format in a typed column of a table is refused", "",
		func(b *trial) finding {
			t, _ := addTable(b)
			return b.expectRefusal(formatAs(t.Area(1, 1, 1, 1), "NUMBER"))
		},
	},
}
