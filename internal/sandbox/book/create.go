package book

import (
	"cmp"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// Populate fills a new Book from the body of spreadsheets.create.
func (tx *Tx) Populate(s wire.Spreadsheet) error {
	given := valueOr(s.Properties, wire.SpreadsheetProperties{})
	p := &tx.properties
	p.Title = cmp.Or(given.Title, p.Title)
	p.Locale = cmp.Or(given.Locale, p.Locale)
	p.TimeZone = cmp.Or(given.TimeZone, p.TimeZone)
	p.AutoRecalc = cmp.Or(given.AutoRecalc, p.AutoRecalc)
	if len(s.Sheets) == 0 {
		s.Sheets = []wire.Sheet{{Properties: &wire.SheetProperties{SheetID: new(0)}}}
	}
	for i, sheet := range s.Sheets {
		if err := tx.populateTab(sheet); err != nil {
			return prefixed(err, "Invalid sheets[%d]: ", i)
		}
	}
	if tx.firstVisible() == nil {
		return wire.Invalid("You can't hide all the sheets in a document.")
	}
	for _, n := range s.NamedRanges {
		if _, err := tx.addNamedRange(n); err != nil {
			return err
		}
	}
	return tx.populateMetadata(s.DeveloperMetadata, wire.DeveloperMetadataLocation{Spreadsheet: new(true)})
}

func (tx *Tx) populateTab(sheet wire.Sheet) error {
	if sheet.Merges != nil || sheet.ProtectedRanges != nil || sheet.BasicFilter != nil || sheet.Tables != nil || sheet.BandedRanges != nil {
		return wire.NotImplemented("merges, protected ranges, filters, tables and banding in spreadsheets.create")
	}
	if sheet.ConditionalFormats != nil {
		return wire.NotImplemented("conditional formats in spreadsheets.create")
	}
	t, err := tx.addSheet(valueOr(sheet.Properties, wire.SheetProperties{}))
	if err != nil {
		return err
	}
	for _, data := range sheet.Data {
		if data.RowMetadata != nil || data.ColumnMetadata != nil {
			return wire.NotImplemented("row and column properties in spreadsheets.create")
		}
		start := wire.GridCoordinate{SheetID: t.id, RowIndex: data.StartRow, ColumnIndex: data.StartColumn}
		if err := tx.updateCells(&wire.UpdateCellsRequest{Start: &start, Rows: data.RowData, Fields: "*"}); err != nil {
			return err
		}
	}
	return tx.populateMetadata(sheet.DeveloperMetadata, wire.DeveloperMetadataLocation{SheetID: &t.id})
}

func (tx *Tx) populateMetadata(entries []wire.DeveloperMetadata, location wire.DeveloperMetadataLocation) error {
	for _, m := range entries {
		m.Location = cmp.Or(m.Location, &location)
		if _, err := tx.createMetadata(m); err != nil {
			return err
		}
	}
	return nil
}
