package wire

// Spreadsheet is the whole document.
type Spreadsheet struct {
	SpreadsheetID     string
	Properties        *SpreadsheetProperties
	Sheets            []Sheet
	NamedRanges       []NamedRange
	SpreadsheetURL    string
	DeveloperMetadata []DeveloperMetadata
}

// SpreadsheetProperties are the document's settings.
type SpreadsheetProperties struct {
	Title         string
	Locale        string
	AutoRecalc    Recalculation
	TimeZone      string
	DefaultFormat *CellFormat
}

// Sheet is a tab.
type Sheet struct {
	Properties         *SheetProperties
	Data               []GridData
	Merges             []GridRange
	ConditionalFormats []ConditionalFormatRule
	ProtectedRanges    []ProtectedRange
	BasicFilter        *BasicFilter
	BandedRanges       []BandedRange
	Tables             []Table
	DeveloperMetadata  []DeveloperMetadata
}

// SheetProperties are a tab's settings.
type SheetProperties struct {
	SheetID        *int
	Title          string
	Index          *int
	SheetType      SheetType
	GridProperties GridProperties
	Hidden         bool
	TabColor       *Color
	TabColorStyle  *ColorStyle
	RightToLeft    bool
}

// GridProperties are a tab's size and frozen panes.
type GridProperties struct {
	RowCount                int
	ColumnCount             int
	FrozenRowCount          int
	FrozenColumnCount       int
	HideGridlines           bool
	RowGroupControlAfter    bool
	ColumnGroupControlAfter bool
}

// GridData is the content of one range.
type GridData struct {
	StartRow       int
	StartColumn    int
	RowData        []RowData
	RowMetadata    []DimensionProperties
	ColumnMetadata []DimensionProperties
}

// DimensionProperties describe a row or a column.
type DimensionProperties struct {
	HiddenByFilter    bool
	HiddenByUser      bool
	PixelSize         int
	DeveloperMetadata []DeveloperMetadata
}

// GridRange is a half-open rectangle; a missing index leaves that side unbounded.
type GridRange struct {
	SheetID          int
	StartRowIndex    *int
	EndRowIndex      *int
	StartColumnIndex *int
	EndColumnIndex   *int
}

// GridCoordinate is one cell's place.
type GridCoordinate struct {
	SheetID     int
	RowIndex    int
	ColumnIndex int
}

// DimensionRange is a half-open run of rows or columns.
type DimensionRange struct {
	SheetID    int
	Dimension  Dimension
	StartIndex *int
	EndIndex   *int
}

// NamedRange is a range that A1 notation can call by name.
type NamedRange struct {
	NamedRangeID string
	Name         string
	Range        *GridRange
}

// ProtectedRange is a range that only its editors may change.
type ProtectedRange struct {
	ProtectedRangeID      *int
	Range                 *GridRange
	Description           string
	WarningOnly           bool
	RequestingUserCanEdit bool
	UnprotectedRanges     []GridRange
	Editors               *Editors
}

// Editors are those who may change a protected range.
type Editors struct {
	Users              []string
	Groups             []string
	DomainUsersCanEdit bool
}

// ConditionalFormatRule gives a format to the cells of some ranges that meet a condition.
type ConditionalFormatRule struct {
	Ranges      []GridRange
	BooleanRule *BooleanRule
}

// BooleanRule is that condition and that format.
type BooleanRule struct {
	Condition *BooleanCondition
	Format    *CellFormat
}

// BasicFilter is a tab's one filter. Criteria is the older form of FilterSpecs.
type BasicFilter struct {
	Range       *GridRange
	TableID     string
	SortSpecs   []SortSpec
	Criteria    map[string]FilterCriteria
	FilterSpecs []FilterSpec
}

// FilterSpec filters by one column.
type FilterSpec struct {
	ColumnIndex    *int
	FilterCriteria *FilterCriteria
}

// FilterCriteria say which values stay visible.
type FilterCriteria struct {
	HiddenValues []string
	Condition    *BooleanCondition
}

// SortSpec sorts by one column of the tab.
type SortSpec struct {
	DimensionIndex *int
	SortOrder      SortOrder
}

// BooleanCondition is a test of a cell's value.
type BooleanCondition struct {
	Type   ConditionType
	Values []ConditionValue
}

// ConditionValue is an operand of a BooleanCondition.
type ConditionValue struct {
	UserEnteredValue string
}
