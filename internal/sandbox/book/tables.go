package book

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// How one of Google's tables behaves, each with the kind of evidence that there is for it:
//
//   - addTable picks a name such as Table1, names each column after its header cell, adds colors and banding, and freezes a
//     header in row 1 (recorded).
//   - updateTable with range adds or drops rows (recorded).
//   - It adds or drops columns too, and each type stays with its column (assumed).
//   - A footer color adds a row, and removing it drops one (documented).
//   - columnProperties replaces all types, and writes each name into its header cell. For a typed column without a name,
//     addTable writes Column 1 and updateTable is a 400 (reported).
//   - A formula in the header is a 400 for addTable. One written there later becomes a name such as Column 2 (reported).
//   - Typing a column as BOOLEAN turns its text and blanks into FALSE (reported).
//   - Later blanks in that column become FALSE too, and an empty header cell gets a name (assumed).

// A tab keeps only the typed columns of its tables, without names: a column's name is its header cell.

func (b *Book) findTable(match func(wire.Table) bool) *wire.Table {
	for _, t := range b.tabs {
		if i := slices.IndexFunc(t.tables, match); i >= 0 {
			return &t.tables[i]
		}
	}
	return nil
}

func (b *Book) tableWithID(id string) *wire.Table {
	return b.findTable(func(table wire.Table) bool { return table.TableID == id })
}

func (b *Book) tableNamed(name string) *wire.Table {
	return b.findTable(func(table wire.Table) bool { return strings.EqualFold(table.Name, name) })
}

func (a area) touchesTable() bool {
	return slices.ContainsFunc(a.tab.tables, func(table wire.Table) bool { return a.overlaps(a.tab.area(*table.Range)) })
}

func hasFooter(table wire.Table) bool {
	return table.RowsProperties != nil && table.RowsProperties.FooterColorStyle != nil
}

func (tx *Tx) addTable(table wire.Table) (*wire.OneTable, error) {
	if table.TableID == "" {
		table.TableID = strconv.Itoa(tx.freshID(func(id int) bool { return tx.tableWithID(strconv.Itoa(id)) != nil }))
	}
	if tx.tableWithID(table.TableID) != nil {
		return nil, wire.Invalid("A table with id %s already exists.", table.TableID)
	}
	for n := 1; table.Name == ""; n++ {
		if name := fmt.Sprint("Table", n); tx.tableNamed(name) == nil {
			table.Name = name
		}
	}
	a, err := tx.checkTable(table)
	if err != nil {
		return nil, err
	}
	columns := withDefaultNames(table.ColumnProperties)
	if err := checkColumns(columns, a.columns.len()); err != nil {
		return nil, err
	}
	t := a.tab
	table.Range = new(a.gridRange())
	table.RowsProperties = withDefaultColors(table.RowsProperties)
	table.ColumnProperties = typedColumns(columns)
	t.tables = append(t.tables, table)
	tx.applyColumns(t, table, columns)
	tx.conformTables(a)
	// Every recorded table starts in the first row, which Google then freezes.
	if frozen := t.frozen(wire.Rows); a.rows.start == 0 && *frozen == 0 && t.rows.len() > 1 {
		*frozen = 1
	}
	return &wire.OneTable{Table: tx.describeTable(t, table)}, nil
}

// checkTable returns the cells of a table that is about to be added or changed.
func (tx *Tx) checkTable(table wire.Table) (area, error) {
	a, err := tx.editable(table.Range)
	if err != nil {
		return a, err
	}
	inTheWay := func(other wire.Table) bool {
		return other.TableID != table.TableID && a.overlaps(a.tab.area(*other.Range))
	}
	if a.size() == 0 || slices.ContainsFunc(a.tab.tables, inTheWay) {
		return a, wire.Invalid("A table needs cells that are in no other table.")
	}
	if namesake := tx.tableNamed(table.Name); table.Name == "" || namesake != nil && namesake.TableID != table.TableID {
		return a, wire.Invalid("A table needs a name that no other table has.")
	}
	for column := a.columns.start; column < a.columns.end; column++ {
		if a.tab.rows.at(a.rows.start).at(column).kind == formula {
			return a, wire.Invalid("Formulas are not supported in a table header row.")
		}
	}
	return a, nil
}

func (tx *Tx) updateTable(r *wire.UpdateTableRequest) error {
	mask, err := updateMask[wire.Table](r.Fields)
	if err != nil {
		return err
	}
	stored := tx.tableWithID(r.Table.TableID)
	if stored == nil {
		return wire.Invalid("No table with id: %s", r.Table.TableID)
	}
	old := *stored
	t := tx.tabWithID(old.Range.SheetID)
	table := wire.Merge(old, r.Table, mask)
	if !mask.Has("range") && hasFooter(table) != hasFooter(old) {
		table.Range, err = tx.toggleFooter(t, old)
	}
	a, badTable := tx.checkTable(table)
	if err := cmp.Or(err, badTable); err != nil {
		return err
	}
	if a.tab != t {
		return wire.NotImplemented("moving a table to another tab")
	}
	var columns []wire.TableColumnProperties
	if mask.Has("columnProperties") {
		columns = r.Table.ColumnProperties
		table.ColumnProperties = typedColumns(columns)
	} else {
		table.ColumnProperties = shiftedColumns(old, a.columns.start, func(s span) span { return s.within(a.columns) })
	}
	if err := checkColumns(columns, a.columns.len()); err != nil {
		return err
	}
	table.Range = new(a.gridRange())
	table.RowsProperties = withDefaultColors(table.RowsProperties)
	*tx.tableWithID(old.TableID) = table // A grid that grew for a footer has a new list of tables.
	t.fitFilter(table)
	tx.applyColumns(t, table, columns)
	tx.conformTables(a)
	return nil
}

// toggleFooter returns the range of a table that gains a row for a footer, or loses the footer that it has.
func (tx *Tx) toggleFooter(t *tab, table wire.Table) (*wire.GridRange, error) {
	a := t.area(*table.Range)
	if hasFooter(table) {
		a.rows.end--
	} else {
		a.rows.end++
	}
	return new(a.gridRange()), tx.growToHold(a)
}

// fitFilter keeps a filter that was set on a table over all of that table.
func (t *tab) fitFilter(table wire.Table) {
	if t.filter != nil && t.filter.TableID == table.TableID {
		filter := *t.filter
		filter.Range = table.Range
		t.filter = &filter
	}
}

// takeInRows extends the tables that end just above some new rows, unless they end in a footer.
func (t *tab) takeInRows(inserted span) {
	for i, table := range t.tables {
		if a := t.area(*table.Range); a.rows.end == inserted.start && !hasFooter(table) {
			a.rows.end = inserted.end
			t.tables[i].Range = new(a.gridRange())
			t.fitFilter(t.tables[i])
		}
	}
}

func shiftedTables(tables []wire.Table, dimension wire.Dimension, change shift) (left []wire.Table) {
	for _, old := range tables {
		table := old
		table.Range = shifted(*old.Range, dimension, change)
		if table.Range == nil {
			continue
		}
		if dimension == wire.Columns {
			table.ColumnProperties = shiftedColumns(old, *table.Range.StartColumnIndex, func(s span) span {
				return change(s).within(span{*table.Range.StartColumnIndex, *table.Range.EndColumnIndex})
			})
		}
		left = append(left, table)
	}
	return left
}

// shiftedColumns keeps each type with its column of the tab, in a table that now starts at left.
func shiftedColumns(old wire.Table, left int, change shift) (kept []wire.TableColumnProperties) {
	for _, column := range old.ColumnProperties {
		if s := change(span{0, 1}.plus(*old.Range.StartColumnIndex + column.ColumnIndex)); s.len() > 0 {
			column.ColumnIndex = s.start - left
			kept = append(kept, column)
		}
	}
	return kept
}

func (b *Book) describeTables(t *tab) (tables []wire.Table) {
	for _, table := range t.tables {
		tables = append(tables, b.describeTable(t, table))
	}
	return tables
}

// describeTable lists every column, as Google does.
func (b *Book) describeTable(t *tab, table wire.Table) wire.Table {
	a := t.area(*table.Range)
	columns := make([]wire.TableColumnProperties, a.columns.len())
	for _, typed := range table.ColumnProperties {
		columns[typed.ColumnIndex] = typed
	}
	for i := range columns {
		columns[i].ColumnIndex = i
		columns[i].ColumnName = b.shown(t.rows.at(a.rows.start).at(a.columns.start + i))
	}
	table.ColumnProperties = columns
	return table
}
