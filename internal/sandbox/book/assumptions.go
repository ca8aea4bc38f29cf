package book

// Assumptions has a switch for each behavior of Google's that no recording or
// document settles. False is the default reading; the tag describes true.
type Assumptions struct {
	GuardsMissOverlap          bool `when:"a call that lands late skips its requests whose id or name is taken, or whose tab is already deleted, and applies the rest"`
	RejectGzip                 bool `when:"a gzipped request body is a 400"`
	PasteGrowsGrid             bool `when:"a paste past the edge of the grid enlarges it, and is not a 400"`
	PasteParsesText            bool `when:"PASTE_VALUES treats text such as 007 or =1+1 as if it were typed"`
	EmptyStringIsData          bool `when:"an empty stringValue is stored, and appendCells counts it as data"`
	RawResetsFormat            bool `when:"a RAW write removes the cell's number format"`
	TornReads                  bool `when:"a change can land between the ranges of one values read"`
	MetadataIgnoresSort        bool `when:"row metadata stays in place when a person or a filter sorts"`
	MetadataFollowsPartialSort bool `when:"row metadata follows a sort that leaves out some columns"`
	UnmatchedFilterFails       bool `when:"a write through a data filter that matches nothing is a 400"`
	OrderedFilterReplies       bool `when:"values.batchGetByDataFilter answers in the order asked, and not in reverse"`
	ReplaceKeepsText           bool `when:"findReplace leaves text as text, and does not treat the result as typed"`
	RefusedCallsAreFree        bool `when:"a call that ends in an error uses no quota"`
	PostReadsAreWrites         bool `when:"a read sent by POST uses the write quota"`
	StripControlCharacters     bool `when:"cells lose control characters other than tab and line feed"`
	MissingColumnIsFirst       bool `when:"a filter spec or a sort spec that names no column is about column A, and is not a 400"`
	TypedColumnsTakeFormats    bool `when:"a number format can be set in a typed column of a table"`
	PlainTextConverts          bool `when:"a number or a boolean becomes text when it is written or pasted into a cell in the plain-text format"`
	CellLimitIsTranslated      bool `when:"the refusal to add cells is in Portuguese"`
	BodiesAreCapped            bool `when:"a request body of more than 10 MiB, unzipped, is a 400"`
	RepliesEscapeMarkup        bool `when:"replies spell the characters < > & = and ' as JSON escapes"`
	ReferencesPassTheEdge      bool `when:"a copied reference that lands past the last row or column is kept, and does not become #REF!"`
	ClearedBoxIsEmpty          bool `when:"an emptied checkbox, or a blank in a boolean column of a table, holds nothing, and not FALSE"`
	TablesTakeInNextRows       bool `when:"rows that are inserted just after the last row of a table become part of it"`
	TableHeadersMayBeBlank     bool `when:"an empty cell in the header of a table stays empty, and gets no name such as Column 3"`
	DeletedIDsLinger           bool `when:"a metadata id that a batch has deleted is still taken for the rest of that batch"`
	PasteSkipsHiddenRows       bool `when:"a paste passes over rows that a person has hidden, as it does over filtered ones"`
	ListsTakeAnything          bool `when:"a dropdown's list may be empty, have over 500 items, or have items that start with = or +"`
	ProtectionAllowsCovering   bool `when:"an account that a protected range shuts out may still lay a conditional format or another protection over it"`
	MovedEdgeShrinksRange      bool `when:"the edge of a range follows its first or last row or column when that is moved"`
}
