// Package wire holds the messages of the Sheets API v4, and reads and writes
// them as Google's front end does: an unknown name is refused, snake_case is
// accepted, zero values are left out of replies, and a field mask selects the rest.
//
// A field's JSON name is its Go name in lower camel case. A pointer marks a
// field whose absence means something else than zero.
package wire

import (
	"reflect"
	"strings"
	"sync"
	"unicode"
)

type field struct {
	name, snake string
	index       []int
	typ         reflect.Type
	oneof       string // the group of which one field at most may be set
}

type message struct {
	fields []*field
	byName map[string]*field
	lacks  map[string]bool
}

var messages sync.Map // reflect.Type to *message

var initialisms = strings.NewReplacer("ID", "Id", "URL", "Url", "URI", "Uri", "UI", "Ui", "RGB", "Rgb")

func messageOf(t reflect.Type) *message {
	if known, ok := messages.Load(t); ok {
		return known.(*message)
	}
	m := &message{byName: map[string]*field{}, lacks: map[string]bool{}}
	for _, declared := range reflect.VisibleFields(t) {
		if declared.Anonymous {
			continue
		}
		name := initialisms.Replace(declared.Name)
		name = strings.ToLower(name[:1]) + name[1:]
		f := &field{name: name, snake: snakeCase(name), index: declared.Index, typ: declared.Type, oneof: declared.Tag.Get("oneof")}
		if t == reflect.TypeFor[Request]() {
			f.oneof = "kind"
		}
		m.fields = append(m.fields, f)
		m.byName[f.name], m.byName[f.snake] = f, f
	}
	for name := range strings.FieldsSeq(unimplemented[t.Name()]) {
		m.lacks[name], m.lacks[snakeCase(name)] = true, true
	}
	messages.Store(t, m)
	return m
}

func snakeCase(name string) string {
	var snake strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// unimplemented lists, by message, the fields that Google knows and the sandbox
// lacks. A mask may name them; a request that sets one gets a 501.
var unimplemented = map[string]string{
	"Request": `addBanding addChart addCommentReply addDataSource addDimensionGroup
		addFilterView addSlicer autoFill autoResizeDimensions cancelDataSourceRefresh deleteBanding
		deleteComment deleteCommentReply deleteDataSource deleteDimensionGroup
		deleteDuplicates deleteEmbeddedObject deleteFilterView deleteTable duplicateFilterView insertComment
		pasteData randomizeRange refreshDataSource textToColumns trimWhitespace updateBanding updateBorders
		updateChartSpec updateCommentPost updateConditionalFormatRule updateDataSource updateDimensionGroup
		updateEmbeddedObjectBorder updateEmbeddedObjectPosition updateFilterView updateSlicerSpec`,
	"Response": `addBanding addChart addCommentReply addDataSource addDimensionGroup addFilterView addSlicer
		cancelDataSourceRefresh deleteDimensionGroup deleteDuplicates
		duplicateFilterView insertComment refreshDataSource trimWhitespace updateConditionalFormatRule
		updateDataSource updateEmbeddedObjectPosition`,
	"Sheet": `charts columnGroups commentAnchors drawings embeddedImages
		filterViews rowGroups slicers`,
	"ConditionalFormatRule": "gradientRule",
	"Spreadsheet":           "comments commentsViewMode dataSourceSchedules dataSources",
	"SpreadsheetProperties": "importFunctionsExternalUrlAccessAllowed iterativeCalculationSettings spreadsheetTheme",
	"SheetProperties":       "dataSourceSheetProperties",
	"DimensionProperties":   "dataSourceColumnReference",
	"CellData":              "chipRuns dataSourceFormula dataSourceTable hyperlink pivotTable textFormatRuns",
	"BandedRange":           "columnProperties",
	"FilterSpec":            "dataSourceColumnReference",
	"FilterCriteria":        "visibleBackgroundColor visibleBackgroundColorStyle visibleForegroundColor visibleForegroundColorStyle",
	"SortSpec":              "backgroundColor backgroundColorStyle dataSourceColumnReference foregroundColor foregroundColorStyle",
	"ConditionValue":        "relativeDate",
	"ProtectedRange":        "namedRangeId tableId",

	"AppendCellsRequest":                "tableId",
	"UpdateDimensionPropertiesRequest":  "dataSourceSheetRange",
	"BatchUpdateSpreadsheetRequest":     "commentsViewMode",
	"GetSpreadsheetByDataFilterRequest": "commentsViewMode",
	"GetSpreadsheetQuery":               "commentsViewMode",
}
