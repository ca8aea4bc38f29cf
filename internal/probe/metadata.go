package probe

import (
	"fmt"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

func on(line *sheets.DimensionRange) *sheets.DeveloperMetadataLocation {
	return &sheets.DeveloperMetadataLocation{DimensionRange: line}
}

func onTab(t tab) *sheets.DeveloperMetadataLocation {
	return &sheets.DeveloperMetadataLocation{SheetId: t.ID}
}

// placeOf returns the row or column that some metadata is on.
func placeOf(b *trial, id int64) int64 {
	call := gsheets.RawCall{Path: fmt.Sprint("/developerMetadata/", id), Fields: "location"}
	return fetch[sheets.DeveloperMetadata](b, call).Location.DimensionRange.StartIndex
}

// afterSort marks row 1, has it sorted down to row 2, and says where the cell and the metadata are.
func afterSort(b *trial, sort func(tab) *request) object {
	t, id := b.addTab(row{"header", "other"}, row{"a", 1}, row{"b", 2}), gsheets.NewID()
	b.do(edits.AddMetadata(id, on(t.Line("ROWS", 1))))
	b.do(sort(t))
	return object{"last cell": b.values(t)[2][0], "metadata row": placeOf(b, id)}
}

var metadataProbes = []probe{
	{
		"pins-follow",
		"metadata follows its row or column through an insert or a move",
		"a column that moves during a write goes unnoticed",
		func(b *trial) finding {
			t, rowPin, columnPin := b.addTab(row{"a", "b", "c"}, row{1, 2, 3}), gsheets.NewID(), gsheets.NewID()
			b.do(edits.AddMetadata(rowPin, on(t.Line("ROWS", 0))), edits.AddMetadata(columnPin, on(t.Line("COLUMNS", 0))))
			b.do(
				t.InsertRow(0, false),
				&request{MoveDimension: &sheets.MoveDimensionRequest{Source: t.Line("COLUMNS", 0), DestinationIndex: 3}},
			)
			return expect(object{"row": placeOf(b, rowPin), "column": placeOf(b, columnPin)}, object{"row": 1, "column": 2})
		},
	},
	{
		"metadata-id-reused",
		"one batch can delete a metadata id and create it again",
		"writes warn and go on without pins, so a column that moves is noticed only afterwards",
		func(b *trial) finding {
			t, id := b.addTab(row{"a"}, row{"b"}), gsheets.NewID()
			byID := &sheets.DataFilter{DeveloperMetadataLookup: &sheets.DeveloperMetadataLookup{MetadataId: id}}
			b.do(edits.AddMetadata(id, on(t.Line("ROWS", 0))))
			b.do(
				&request{DeleteDeveloperMetadata: &sheets.DeleteDeveloperMetadataRequest{DataFilter: byID}},
				edits.AddMetadata(id, on(t.Line("ROWS", 1))),
			)
			return expect(object{"row": placeOf(b, id)}, object{"row": 1})
		},
	},
	{
		"pins-guard",
		"a batch that deletes metadata by id and exact location, and creates it again, fails just when it has moved",
		"if it is refused in place, writes warn and go on without pins; if it passes once moved, the move does not stop the write",
		func(b *trial) finding {
			t, id := b.addTab(row{"header"}, row{1}), gsheets.NewID()
			place := on(t.Line("ROWS", 0))
			lookup := &sheets.DeveloperMetadataLookup{MetadataId: id, MetadataLocation: place, LocationMatchingStrategy: "EXACT_LOCATION"}
			guard := []*request{
				{
					DeleteDeveloperMetadata: &sheets.DeleteDeveloperMetadataRequest{
						DataFilter: &sheets.DataFilter{DeveloperMetadataLookup: lookup},
					},
				},
				edits.AddMetadata(id, place),
			}
			b.do(edits.AddMetadata(id, place))
			inPlace := b.refuses(guard...)
			b.do(t.InsertRow(0, false))
			return expect(
				object{"refused in place": inPlace, "refused once moved": b.refuses(guard...)},
				object{"refused in place": false, "refused once moved": true},
			)
		},
	},
	{
		"metadata-filter-sort", "a filter that is set with a sort order sorts its rows, and their metadata follows", "",
		func(b *trial) finding {
			return expect(afterSort(b, func(t tab) *request {
				filter := &sheets.BasicFilter{Range: t.Area(0, 0, 3, 2), SortSpecs: edits.ByFirstColumnDescending()}
				return &request{SetBasicFilter: &sheets.SetBasicFilterRequest{Filter: filter}}
			}), object{"last cell": "a", "metadata row": 2})
		},
	},
	{
		"metadata-partial-sort", "row metadata stays in place when only some columns are sorted", "",
		func(b *trial) finding {
			return expect(
				afterSort(b, func(t tab) *request { return edits.SortDescending(t.Area(1, 0, 2, 1)) }),
				object{"last cell": "a", "metadata row": 1},
			)
		},
	},
	{
		"metadata-editor-sort", "row metadata follows a sort made in the editor", "",
		func(*trial) finding { return untried("it takes a person in a browser") },
	},
	{
		"unmatched-filter", "a write through a data filter that matches nothing succeeds and writes nothing", "",
		func(b *trial) finding {
			nothing := &sheets.DataFilter{DeveloperMetadataLookup: &sheets.DeveloperMetadataLookup{MetadataKey: b.newTab().Title}}
			body := &sheets.BatchUpdateValuesByDataFilterRequest{
				ValueInputOption: "RAW",
				Data:             []*sheets.DataFilterValueRange{{DataFilter: nothing, Values: []row{{1}}}},
			}
			reply := fetch[sheets.BatchUpdateValuesByDataFilterResponse](
				b,
				write("/values:batchUpdateByDataFilter", "totalUpdatedCells", body),
			)
			return expect(object{"cells written": reply.TotalUpdatedCells}, object{"cells written": 0})
		},
	},
	{
		"tab-metadata-listed",
		"metadata on a tab is listed with the tab",
		"sheetsync does not know its own tabs, nor that a database was restored",
		func(b *trial) finding {
			t, id := b.addTab(row{nil}), gsheets.NewID()
			b.do(edits.AddMetadata(id, onTab(t)))
			listed := b.sheet(t, "developerMetadata.metadataId").DeveloperMetadata
			return expect(object{"listed": same(listed, []object{{"metadataId": id}})}, object{"listed": true})
		},
	},
	{
		"metadata-updated-by-key", "updateDeveloperMetadata finds metadata by its key alone, and changes just its value",
		"a two-way sync's writes fail, or a restored database goes unnoticed",
		func(b *trial) finding {
			t := b.addTab(row{nil})
			create := edits.AddMetadata(gsheets.NewID(), onTab(t))
			// No other metadata has this key.
			create.CreateDeveloperMetadata.DeveloperMetadata.MetadataKey = t.Title
			b.do(create)
			b.do(&request{UpdateDeveloperMetadata: &sheets.UpdateDeveloperMetadataRequest{
				DataFilters:       []*sheets.DataFilter{{DeveloperMetadataLookup: &sheets.DeveloperMetadataLookup{MetadataKey: t.Title}}},
				DeveloperMetadata: &sheets.DeveloperMetadata{MetadataValue: "new"},
				Fields:            "metadataValue",
			}})
			entry := b.sheet(t, "developerMetadata(metadataKey,metadataValue)").DeveloperMetadata[0]
			return expect(
				object{"same key": entry.MetadataKey == t.Title, "value": entry.MetadataValue},
				object{"same key": true, "value": "new"},
			)
		},
	},
}
