package book

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

type tab struct {
	id   int
	rows rowList
	// hadFormulas spares other tabs the search for references. Nothing resets it.
	hadFormulas bool
	layout
}

// layout is all of a tab but its rows. What it points to is replaced, never changed.
type layout struct {
	properties  wire.SheetProperties // its id, index and size are not kept up to date
	columns     int
	columnLines []line
	filter      *wire.BasicFilter
	merges      []wire.GridRange
	protected   []wire.ProtectedRange
	conditional []wire.ConditionalFormatRule
	tables      []wire.Table
}

func (l layout) clone() layout {
	l.columnLines = slices.Clone(l.columnLines)
	l.merges = slices.Clone(l.merges)
	l.protected = slices.Clone(l.protected)
	l.conditional = slices.Clone(l.conditional)
	l.tables = slices.Clone(l.tables)
	return l
}

func (t *tab) title() string { return t.properties.Title }

func (b *Book) findTab(match func(*tab) bool) *tab {
	if i := slices.IndexFunc(b.tabs, match); i >= 0 {
		return b.tabs[i]
	}
	return nil
}

func (b *Book) tabWithID(id int) *tab { return b.findTab(func(t *tab) bool { return t.id == id }) }

func (b *Book) firstVisible() *tab {
	return b.findTab(func(t *tab) bool { return !t.properties.Hidden })
}

func (b *Book) tabTitled(title string) *tab {
	return b.findTab(func(t *tab) bool { return strings.EqualFold(t.title(), title) })
}

func (b *Book) grid(id int) (*tab, error) {
	if t := b.tabWithID(id); t != nil {
		return t, nil
	}
	return nil, wire.Invalid("No grid with id: %d", id)
}

// sheet is grid with the wording that some requests use.
func (b *Book) sheet(id int) (*tab, error) {
	if t := b.tabWithID(id); t != nil {
		return t, nil
	}
	return nil, wire.Invalid("No sheet with id: %d", id)
}

func (b *Book) describe(t *tab) wire.SheetProperties {
	p := t.properties
	p.SheetID = new(t.id)
	p.Index = new(slices.Index(b.tabs, t))
	p.SheetType = "GRID"
	p.GridProperties.RowCount = t.rows.len()
	p.GridProperties.ColumnCount = t.columns
	return p
}

// roomFor checks the limits before a tab takes a new size. The tab may be one that is yet to be added.
func (b *Book) roomFor(t *tab, rows, columns int) error {
	if columns > maxColumns {
		return wire.Invalid("This action would increase the number of columns in the sheet above the limit of %d columns", maxColumns)
	}
	cells := rows * columns
	for _, other := range b.tabs {
		if other != t {
			cells += other.whole().size()
		}
	}
	switch {
	case cells <= b.rules.MaxCells:
		return nil
	case b.rules.Assume.CellLimitIsTranslated:
		return wire.Invalid("Esta ação aumentaria o número de células acima do limite de %d células.", b.rules.MaxCells)
	}
	return wire.Invalid("This action would increase the number of cells in the workbook above the limit of %d cells.", b.rules.MaxCells)
}

func (b *Book) checkTitle(t *tab, title string) error {
	switch other := b.tabTitled(title); {
	case title == "":
		return wire.Invalid("The sheet name cannot be empty.")
	case length(title) > maxTitleLength:
		return wire.Invalid("The sheet name cannot be greater than %d characters.", maxTitleLength)
	case other != nil && other != t:
		return guard(wire.Invalid(`A sheet with the name "%s" already exists. Please enter another name.`, title))
	}
	return nil
}

func checkFrozen(grid wire.GridProperties) error {
	switch {
	case grid.FrozenRowCount < 0 || grid.FrozenColumnCount < 0:
		return wire.Invalid("The number of frozen rows or columns must be non-negative.")
	case grid.FrozenRowCount >= grid.RowCount:
		return wire.Invalid("You can't freeze all visible rows on the sheet.")
	case grid.FrozenColumnCount >= grid.ColumnCount:
		return wire.Invalid("You can't freeze all visible columns on the sheet.")
	}
	return nil
}

func (tx *Tx) addSheet(p wire.SheetProperties) (*tab, error) {
	if p.SheetType != "" && p.SheetType != "GRID" {
		return nil, wire.NotImplemented("tabs of type " + string(p.SheetType))
	}
	for n := len(tx.tabs) + 1; p.Title == ""; n++ {
		if title := fmt.Sprint("Sheet", n); tx.tabTitled(title) == nil {
			p.Title = title
		}
	}
	grid := &p.GridProperties
	grid.RowCount = cmp.Or(grid.RowCount, 1000)
	grid.ColumnCount = cmp.Or(grid.ColumnCount, 26)
	p.TabColor, p.TabColorStyle = pairColors(p.TabColor, p.TabColorStyle)
	t := &tab{id: valueOr(p.SheetID, tx.freshID(func(id int) bool { return tx.tabWithID(id) != nil }))}
	index := valueOr(p.Index, len(tx.tabs))
	switch {
	case t.id < 0:
		return nil, wire.Invalid("Sheet id must be non-negative.")
	case tx.tabWithID(t.id) != nil:
		return nil, guard(wire.Invalid("Sheet with id %d already exists.", t.id))
	case grid.RowCount < 0 || grid.ColumnCount < 0:
		return nil, wire.Invalid("The number of rows and columns must be positive.")
	case index < 0:
		return nil, wire.Invalid("The sheet index must be non-negative.")
	}
	if err := cmp.Or(tx.checkTitle(t, p.Title), tx.roomFor(t, grid.RowCount, grid.ColumnCount), checkFrozen(*grid)); err != nil {
		return nil, err
	}
	t.properties = p
	t.columns = grid.ColumnCount
	t.rows.slots = make([]*row, grid.RowCount)
	tx.tabs = slices.Insert(tx.tabs, min(index, len(tx.tabs)), t)
	return t, nil
}

func (tx *Tx) deleteSheet(id int) error {
	t, err := tx.sheet(id)
	if err != nil {
		return guard(err)
	}
	if err := tx.mayEdit(t.whole()); err != nil {
		return err
	}
	tx.tabs = slices.DeleteFunc(tx.tabs, func(other *tab) bool { return other == t })
	if tx.firstVisible() == nil {
		return wire.Invalid("You can't remove all the visible sheets in a document.")
	}
	tx.named = slices.DeleteFunc(tx.named, func(n wire.NamedRange) bool { return n.Range.SheetID == id })
	tx.dropMetadata(func(e entry) bool { return e.tab == t })
	return nil
}

func (tx *Tx) duplicateSheet(r *wire.DuplicateSheetRequest) (*tab, error) {
	source, err := tx.sheet(r.SourceSheetID)
	if err != nil {
		return nil, err
	}
	p := tx.describe(source)
	p.SheetID = r.NewSheetID
	p.Index = new(valueOr(r.InsertSheetIndex, 0))
	p.Title = r.NewSheetName
	if p.Title == "" {
		p.Title = "Copy of " + source.title()
		for n := 2; tx.tabTitled(p.Title) != nil; n++ {
			p.Title = fmt.Sprintf("Copy of %s %d", source.title(), n)
		}
	}
	t, err := tx.addSheet(p)
	if err != nil {
		return nil, err
	}
	tx.epoch++ // Both tabs now hold the same rows, so neither may change one in place.
	for i := range t.rows.slots {
		t.rows.slots[i] = source.rows.at(i)
	}
	t.hadFormulas = source.hadFormulas
	tx.retitleReferences(t, source.title(), t.title())
	t.columnLines = slices.Clone(source.columnLines)
	for _, merge := range source.merges {
		merge.SheetID = t.id
		t.merges = append(t.merges, merge)
	}
	if source.filter != nil {
		filter := *source.filter
		filter.Range = new(t.area(*filter.Range).gridRange())
		filter.TableID = ""
		t.filter = &filter
	}
	return t, nil
}

func (tx *Tx) updateSheetProperties(r *wire.UpdateSheetPropertiesRequest) error {
	mask, err := updateMask[wire.SheetProperties](r.Fields)
	if err != nil {
		return err
	}
	t, err := tx.grid(valueOr(r.Properties.SheetID, 0))
	if err != nil {
		return err
	}
	old := tx.describe(t)
	p := wire.Merge(old, r.Properties, mask)
	if mask.Has("tabColor") && !mask.Has("tabColorStyle") {
		p.TabColorStyle = nil
	} else if mask.Has("tabColorStyle") && !mask.Has("tabColor") {
		p.TabColor = nil
	}
	p.TabColor, p.TabColorStyle = pairColors(p.TabColor, p.TabColorStyle)
	if err := cmp.Or(tx.checkTitle(t, p.Title), tx.mayAlter(t)); err != nil {
		return err
	}
	t.properties = p
	if p.Title != old.Title {
		for _, home := range tx.tabs {
			tx.retitleReferences(home, old.Title, p.Title)
		}
	}
	if tx.firstVisible() == nil {
		return wire.Invalid("You can't hide all the sheets in a document.")
	}
	// Rows go first, so the new row count meets the old column count, as it does at Google.
	grid := p.GridProperties
	if err := tx.resize(t, wire.Rows, grid.RowCount); err != nil {
		return err
	}
	if err := cmp.Or(tx.resize(t, wire.Columns, grid.ColumnCount), checkFrozen(grid)); err != nil {
		return err
	}
	t.properties.GridProperties = grid // Resizing must not move the frozen counts that were asked for.
	return tx.moveTab(*old.Index, valueOr(p.Index, *old.Index))
}

// moveTab takes a destination that is counted before the move.
func (tx *Tx) moveTab(from, to int) error {
	if to < 0 || to > len(tx.tabs) {
		return wire.Invalid("The sheet index must be between 0 and %d.", len(tx.tabs))
	}
	moveWithin(tx.tabs, span{from, from + 1}, to)
	return nil
}

func (tx *Tx) updateSpreadsheetProperties(r *wire.UpdateSpreadsheetPropertiesRequest) error {
	mask, err := updateMask[wire.SpreadsheetProperties](r.Fields)
	if err != nil {
		return err
	}
	tx.properties = wire.Merge(tx.properties, r.Properties, mask)
	tx.properties.DefaultFormat = &defaultFormat
	return nil
}
