package wire

import "reflect"

// Kind returns the JSON name of the field that is set, or "".
func (r *Request) Kind() string {
	v := reflect.ValueOf(r).Elem()
	for _, f := range messageOf(v.Type()).fields {
		if !v.FieldByIndex(f.index).IsNil() {
			return f.name
		}
	}
	return ""
}

// Empty is a body or a query that takes nothing.
type Empty struct {
}

// GetSpreadsheetQuery holds the parameters of spreadsheets.get.
type GetSpreadsheetQuery struct {
	Ranges                      []string
	IncludeGridData             bool
	ExcludeTablesInBandedRanges bool
}

// GetSpreadsheetByDataFilterRequest is the body of spreadsheets.getByDataFilter.
type GetSpreadsheetByDataFilterRequest struct {
	DataFilters                 []DataFilter
	IncludeGridData             bool
	ExcludeTablesInBandedRanges bool
}

// BatchUpdateSpreadsheetRequest is the body of spreadsheets.batchUpdate.
type BatchUpdateSpreadsheetRequest struct {
	Requests                     []Request
	IncludeSpreadsheetInResponse bool
	ResponseRanges               []string
	ResponseIncludeGridData      bool
}

// BatchUpdateSpreadsheetResponse has one reply for each request.
type BatchUpdateSpreadsheetResponse struct {
	SpreadsheetID      string
	Replies            []Response
	UpdatedSpreadsheet *Spreadsheet
	CommentUpdateState string
}

// Request is one step of a batch. Exactly one field is set.
type Request struct {
	UpdateSpreadsheetProperties *UpdateSpreadsheetPropertiesRequest
	AddSheet                    *OneSheet
	DeleteSheet                 *SheetReference
	DuplicateSheet              *DuplicateSheetRequest
	UpdateSheetProperties       *UpdateSheetPropertiesRequest
	UpdateCells                 *UpdateCellsRequest
	RepeatCell                  *RepeatCellRequest
	AppendCells                 *AppendCellsRequest
	SetDataValidation           *SetDataValidationRequest
	AppendDimension             *AppendDimensionRequest
	InsertDimension             *InsertDimensionRequest
	DeleteDimension             *DeleteDimensionRequest
	MoveDimension               *MoveDimensionRequest
	UpdateDimensionProperties   *UpdateDimensionPropertiesRequest
	InsertRange                 *ShiftRangeRequest
	DeleteRange                 *ShiftRangeRequest
	CopyPaste                   *CopyPasteRequest
	CutPaste                    *CutPasteRequest
	SortRange                   *SortRangeRequest
	FindReplace                 *FindReplaceRequest
	MergeCells                  *MergeCellsRequest
	UnmergeCells                *UnmergeCellsRequest
	SetBasicFilter              *SetBasicFilterRequest
	ClearBasicFilter            *SheetReference
	AddTable                    *OneTable
	UpdateTable                 *UpdateTableRequest
	AddNamedRange               *OneNamedRange
	UpdateNamedRange            *UpdateNamedRangeRequest
	DeleteNamedRange            *DeleteNamedRangeRequest
	AddProtectedRange           *OneProtectedRange
	UpdateProtectedRange        *UpdateProtectedRangeRequest
	DeleteProtectedRange        *DeleteProtectedRangeRequest
	AddConditionalFormatRule    *AddConditionalFormatRuleRequest
	DeleteConditionalFormatRule *DeleteConditionalFormatRuleRequest
	CreateDeveloperMetadata     *OneMetadata
	UpdateDeveloperMetadata     *UpdateDeveloperMetadataRequest
	DeleteDeveloperMetadata     *DeleteDeveloperMetadataRequest
}

// Response is the reply to one Request, and is empty for most kinds.
type Response struct {
	AddSheet                    *OneSheet
	DuplicateSheet              *OneSheet
	FindReplace                 *FindReplaceResponse
	AddTable                    *OneTable
	AddNamedRange               *OneNamedRange
	AddProtectedRange           *OneProtectedRange
	DeleteConditionalFormatRule *DeleteConditionalFormatRuleResponse
	CreateDeveloperMetadata     *OneMetadata
	UpdateDeveloperMetadata     *UpdateDeveloperMetadataResponse
	DeleteDeveloperMetadata     *DeleteDeveloperMetadataResponse
}

// UpdateSpreadsheetPropertiesRequest changes the document's settings.
type UpdateSpreadsheetPropertiesRequest struct {
	Properties SpreadsheetProperties
	Fields     string
}

// OneSheet is the request and the reply of addSheet, and the reply of duplicateSheet.
type OneSheet struct {
	Properties SheetProperties
}

// SheetReference is a request that only names a tab.
type SheetReference struct {
	SheetID int
}

// DuplicateSheetRequest copies a tab.
type DuplicateSheetRequest struct {
	SourceSheetID    int
	InsertSheetIndex *int
	NewSheetID       *int
	NewSheetName     string
}

// UpdateSheetPropertiesRequest renames, moves, hides or resizes a tab.
type UpdateSheetPropertiesRequest struct {
	Properties SheetProperties
	Fields     string
}

// UpdateCellsRequest writes typed cells.
type UpdateCellsRequest struct {
	Start  *GridCoordinate `oneof:"area"`
	Range  *GridRange      `oneof:"area"`
	Rows   []RowData
	Fields string
}

// RepeatCellRequest writes one cell all over a range.
type RepeatCellRequest struct {
	Range  *GridRange
	Cell   CellData
	Fields string
}

// AppendCellsRequest writes after a tab's last row with data.
type AppendCellsRequest struct {
	SheetID int
	Rows    []RowData
	Fields  string
}

// SetDataValidationRequest sets or clears the rule of a range.
type SetDataValidationRequest struct {
	Range                *GridRange
	Rule                 *DataValidationRule
	FilteredRowsIncluded bool
}

// AppendDimensionRequest adds rows or columns at the end.
type AppendDimensionRequest struct {
	SheetID   int
	Dimension Dimension
	Length    int
}

// InsertDimensionRequest inserts rows or columns.
type InsertDimensionRequest struct {
	Range             DimensionRange
	InheritFromBefore bool
}

// DeleteDimensionRequest deletes rows or columns.
type DeleteDimensionRequest struct {
	Range DimensionRange
}

// MoveDimensionRequest moves rows or columns to an index counted before the move.
type MoveDimensionRequest struct {
	Source           DimensionRange
	DestinationIndex int
}

// UpdateDimensionPropertiesRequest hides or sizes rows or columns.
type UpdateDimensionPropertiesRequest struct {
	Range      DimensionRange
	Properties DimensionProperties
	Fields     string
}

// ShiftRangeRequest inserts or deletes cells and shifts their neighbors.
type ShiftRangeRequest struct {
	Range          *GridRange
	ShiftDimension Dimension
}

// CopyPasteRequest copies a range.
type CopyPasteRequest struct {
	Source           *GridRange
	Destination      *GridRange
	PasteType        PasteType
	PasteOrientation PasteOrientation
}

// CutPasteRequest moves a range.
type CutPasteRequest struct {
	Source      *GridRange
	Destination GridCoordinate
	PasteType   PasteType
}

// SortRangeRequest sorts the rows of a range.
type SortRangeRequest struct {
	Range     *GridRange
	SortSpecs []SortSpec
}

// FindReplaceRequest replaces text in a range, a tab or everywhere.
type FindReplaceRequest struct {
	Find            string
	Replacement     string
	MatchCase       bool
	MatchEntireCell bool
	SearchByRegex   bool
	IncludeFormulas bool
	Range           *GridRange `oneof:"scope"`
	SheetID         *int       `oneof:"scope"`
	AllSheets       *bool      `oneof:"scope"`
}

// FindReplaceResponse counts the replacements.
type FindReplaceResponse struct {
	ValuesChanged      int
	FormulasChanged    int
	RowsChanged        int
	SheetsChanged      int
	OccurrencesChanged int
}

// MergeCellsRequest merges a range, or each of its rows or columns.
type MergeCellsRequest struct {
	Range     *GridRange
	MergeType MergeType
}

// UnmergeCellsRequest undoes the merges in a range.
type UnmergeCellsRequest struct {
	Range *GridRange
}

// SetBasicFilterRequest replaces a tab's filter.
type SetBasicFilterRequest struct {
	Filter BasicFilter
}

// OneNamedRange is the request and the reply of addNamedRange.
type OneNamedRange struct {
	NamedRange NamedRange
}

// UpdateNamedRangeRequest renames or moves a named range.
type UpdateNamedRangeRequest struct {
	NamedRange NamedRange
	Fields     string
}

// DeleteNamedRangeRequest deletes a named range.
type DeleteNamedRangeRequest struct {
	NamedRangeID string
}

// OneProtectedRange is the request and the reply of addProtectedRange.
type OneProtectedRange struct {
	ProtectedRange ProtectedRange
}

// UpdateProtectedRangeRequest changes a protected range.
type UpdateProtectedRangeRequest struct {
	ProtectedRange ProtectedRange
	Fields         string
}

// DeleteProtectedRangeRequest lifts a protection.
type DeleteProtectedRangeRequest struct {
	ProtectedRangeID int
}

// AddConditionalFormatRuleRequest inserts a rule among those of its tab.
type AddConditionalFormatRuleRequest struct {
	Rule  ConditionalFormatRule
	Index int
}

// DeleteConditionalFormatRuleRequest removes one.
type DeleteConditionalFormatRuleRequest struct {
	SheetID int
	Index   int
}

// DeleteConditionalFormatRuleResponse has the rule that was removed.
type DeleteConditionalFormatRuleResponse struct {
	Rule ConditionalFormatRule
}
