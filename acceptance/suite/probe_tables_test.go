package suite

import (
	"strconv"

	"google.golang.org/api/sheets/v4"
)

var tableProbes = []probe{
	{
		"cleared-checkbox", "read as a formula, a checkbox that was cleared is FALSE", "",
		func(b *book) finding {
			t := b.addTab("rows", row{"task", true})
			box := t.area(0, 1, 1, 1)
			rule := &sheets.DataValidationRule{Condition: &sheets.BooleanCondition{Type: "BOOLEAN"}}
			b.do(&request{SetDataValidation: &sheets.SetDataValidationRequest{Range: box, Rule: rule}})
			b.do(fill(box, nil))
			return expect(b.render(t.title, "FORMULA"), []row{{"task", false}})
		},
	},
	{
		"dropdown-comes-back", "a dropdown takes 500 choices, and a row inserted beside it has them and its help text as they were sent",
		"a two-way sync goes on without its dropdowns, or no longer updates them",
		func(b *book) finding {
			t := b.addTab("rows", row{"size"}, row{"S"})
			list := &sheets.BooleanCondition{Type: "ONE_OF_LIST"}
			for _, choice := range []string{"007", "TRUE", "1/2", "a, b", " c", "'d"} {
				list.Values = append(list.Values, &sheets.ConditionValue{UserEnteredValue: choice})
			}
			for len(list.Values) < 500 {
				list.Values = append(list.Values, &sheets.ConditionValue{UserEnteredValue: "item " + strconv.Itoa(len(list.Values))})
			}
			rule := &sheets.DataValidationRule{Condition: list, InputMessage: "help", ShowCustomUi: true}
			b.do(
				&request{SetDataValidation: &sheets.SetDataValidationRequest{Range: t.area(1, 0, 1, 1), Rule: rule}},
				t.insertRow(1, false),
			)

			const fields = "sheets.data.rowData.values.dataValidation"
			found := fetch(b, b.api.Get(b.spreadsheet).Ranges(quoted(t.title)+"!A2").Fields(fields).Context(b.ctx).Do).Sheets[0].Data
			return expect(found, []object{{"rowData": []object{{"values": []object{{"dataValidation": rule}}}}}})
		},
	},
	{
		"table-widens",
		"updateTable with only a range adds rows and columns to a table, and keeps the types of its columns",
		"writes to one of Google's tables fail, or its columns lose their types",
		func(b *book) finding {
			t := b.addTab("rows", row{"task", "due", "owner"}, row{"a"}, row{"b"})
			due := &sheets.TableColumnProperties{ColumnIndex: 1, ColumnName: "due", ColumnType: "DATE"}
			table := &sheets.Table{Name: t.title, Range: t.area(0, 0, 2, 2), ColumnProperties: []*sheets.TableColumnProperties{due}}
			added := fetch(b, b.batch(b.ctx, []*request{{AddTable: &sheets.AddTableRequest{Table: table}}}).Do).Replies[0].AddTable.Table
			wider := &sheets.Table{TableId: added.TableId, Range: t.area(0, 0, 3, 3)}
			b.do(&request{UpdateTable: &sheets.UpdateTableRequest{Table: wider, Fields: "range"}})

			const fields = "sheets.tables(range(endRowIndex,endColumnIndex),columnProperties(columnName,columnType))"
			found := fetch(b, b.api.Get(b.spreadsheet).Ranges(quoted(t.title)+"!A:C").Fields(fields).Context(b.ctx).Do).Sheets[0].Tables
			return expect(found, []object{{
				"range":            object{"endRowIndex": 3, "endColumnIndex": 3},
				"columnProperties": []object{{"columnName": "task"}, {"columnName": "due", "columnType": "DATE"}, {"columnName": "owner"}},
			}})
		},
	},
}
