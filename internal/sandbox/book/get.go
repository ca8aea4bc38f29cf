package book

import (
	"cmp"
	"slices"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// Get is spreadsheets.get.
func (tx *Tx) Get(query wire.GetSpreadsheetQuery, fields wire.Mask) (wire.Spreadsheet, error) {
	var areas []area
	for _, notation := range query.Ranges {
		a, err := tx.locateClipped(notation)
		if err != nil {
			return wire.Spreadsheet{}, err
		}
		areas = append(areas, a)
	}
	out := tx.spreadsheet(areas, len(areas) == 0, query.IncludeGridData, fields)
	if query.ExcludeTablesInBandedRanges {
		dropBanding(out.Sheets)
	}
	return out, nil
}

// GetByDataFilter is spreadsheets.getByDataFilter.
func (tx *Tx) GetByDataFilter(r wire.GetSpreadsheetByDataFilterRequest, fields wire.Mask) (wire.Spreadsheet, error) {
	matches, err := tx.matchAll(r.DataFilters)
	var areas []area
	for _, m := range matches {
		areas = append(areas, m.area)
	}
	out := tx.spreadsheet(areas, len(r.DataFilters) == 0, r.IncludeGridData, fields)
	if r.ExcludeTablesInBandedRanges {
		dropBanding(out.Sheets)
	}
	return out, err
}

// dropBanding drops all of it, since only tables have banding here.
func dropBanding(sheets []wire.Sheet) {
	for i := range sheets {
		sheets[i].BandedRanges = nil
	}
}

// spreadsheet describes the tabs that the areas touch, or all of them.
func (tx *Tx) spreadsheet(areas []area, all, gridData bool, fields wire.Mask) wire.Spreadsheet {
	out := wire.Spreadsheet{
		SpreadsheetID:     tx.id,
		SpreadsheetURL:    "https://docs.google.com/spreadsheets/d/" + tx.id + "/edit",
		Properties:        new(tx.properties),
		DeveloperMetadata: tx.metadataAt(place{}),
	}
	dataFields, selected := fields.At("sheets", "data")
	if fields != nil {
		gridData = selected
	}
	byTab := map[*tab][]area{}
	for _, a := range areas {
		byTab[a.tab] = append(byTab[a.tab], a)
	}
	touches := func(r wire.GridRange) bool {
		t := tx.tabWithID(r.SheetID)
		return all || slices.ContainsFunc(byTab[t], t.area(r).overlaps)
	}
	for _, t := range tx.tabs {
		if all {
			byTab[t] = []area{t.whole()}
		} else if byTab[t] == nil {
			continue
		}
		sheet := wire.Sheet{
			Properties:         new(tx.describe(t)),
			Merges:             slices.DeleteFunc(slices.Clone(t.merges), func(r wire.GridRange) bool { return !touches(r) }),
			ConditionalFormats: slices.Clone(t.conditional),
			ProtectedRanges:    t.describeProtection(),
			BasicFilter:        t.describeFilter(),
			Tables:             tx.describeTables(t),
			BandedRanges:       t.describeBanding(),
			DeveloperMetadata:  tx.metadataAt(place{tab: t}),
		}
		if gridData {
			for _, a := range byTab[t] {
				sheet.Data = append(sheet.Data, tx.gridData(a, dataFields))
			}
		}
		out.Sheets = append(out.Sheets, sheet)
	}
	out.NamedRanges = slices.DeleteFunc(slices.Clone(tx.named), func(n wire.NamedRange) bool { return !touches(*n.Range) })
	return out
}

func (tx *Tx) gridData(a area, fields wire.Mask) wire.GridData {
	data := wire.GridData{StartRow: a.rows.start, StartColumn: a.columns.start}
	if fields.Has("rowMetadata") {
		data.RowMetadata = tx.lineProperties(a.tab, wire.Rows, a.rows)
	}
	if fields.Has("columnMetadata") {
		data.ColumnMetadata = tx.lineProperties(a.tab, wire.Columns, a.columns)
	}
	cellFields, selected := fields.At("rowData", "values")
	if !selected {
		return data
	}
	a = a.used()
	data.RowData = make([]wire.RowData, a.rows.len())
	for i := range data.RowData {
		r := a.tab.rows.at(a.rows.start + i)
		cells := make([]wire.CellData, max(0, r.used(a.columns)-a.columns.start))
		for j := range cells {
			cells[j] = tx.cellData(r.cells[a.columns.start+j], cellFields)
		}
		data.RowData[i].Values = cells
		tx.work.Read += len(cells)
	}
	return data
}

// cellData skips the costly fields that the mask would drop anyway.
func (b *Book) cellData(c cell, fields wire.Mask) wire.CellData {
	data := b.styles.styles[c.style]
	if fields.Has("userEnteredValue") {
		data.UserEnteredValue = c.extended()
	}
	if fields.Has("effectiveValue") {
		data.EffectiveValue = c.effective().extended()
	}
	if fields.Has("formattedValue") {
		data.FormattedValue = b.shown(c)
	}
	if fields.Has("effectiveFormat") && (c.kind != blank || data.UserEnteredFormat != nil) {
		data.EffectiveFormat = b.styles.effectiveFormat(c)
	}
	return data
}

const (
	defaultRowPixels    = 21
	defaultColumnPixels = 100
)

func (b *Book) lineProperties(t *tab, dimension wire.Dimension, s span) []wire.DimensionProperties {
	properties := make([]wire.DimensionProperties, s.len())
	for i := s.start; i < s.end; i++ {
		var l line
		p := &properties[i-s.start]
		if dimension == wire.Rows {
			p.PixelSize = defaultRowPixels
			p.HiddenByFilter = b.filteredOut(t, i)
			l = valueOr(t.rows.at(i), row{}).line
		} else {
			p.PixelSize = defaultColumnPixels
			if i < len(t.columnLines) {
				l = t.columnLines[i]
			}
		}
		p.HiddenByUser = l.hidden
		p.PixelSize = cmp.Or(l.pixels, p.PixelSize)
	}
	for _, e := range b.metadata {
		if e.tab == t && e.dimension == dimension && s.has(e.index) {
			p := &properties[e.index-s.start]
			p.DeveloperMetadata = append(p.DeveloperMetadata, e.describe())
		}
	}
	return properties
}
