package read

import (
	"context"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/lookup"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// labelReader finds the values behind the cells that show labels. One that is as the base has it keeps its value, whatever has
// become of that name, or of the lookup. The others are gathered, so that the store is asked once, and their rows are parsed again.
type labelReader struct {
	memory  *memory.Memory
	deleted map[string]memory.DeletedRow
	// columns has one for each column of the layout, which is nil unless that has a lookup.
	columns []*lookupReader
	// unresolved has the numbers of the rows that are to be parsed again.
	unresolved map[int]bool
	// isOld is set while such a row is as an older version of the tab has it.
	isOld bool
}

type lookupReader struct {
	*lookup.Column

	typed map[lookup.Typed]bool
	// resolver is nil until all those are gathered.
	resolver *lookup.Resolver
}

func newLabelReader(layout *binding.Layout, m *memory.Memory, lookups *lookup.Set) *labelReader {
	l := &labelReader{memory: m, deleted: m.DeletedRows(time.Now()), unresolved: map[int]bool{}}
	l.columns = make([]*lookupReader, len(layout.Columns))
	for column, c := range layout.Columns {
		if names := lookups.Of(c.Name); names != nil {
			l.columns[column] = &lookupReader{Column: names, typed: map[lookup.Typed]bool{}}
		}
	}
	return l
}

// label tells a merge which columns show labels.
func (l *labelReader) label(columns []merge.Column) {
	for column, c := range l.columns {
		if c != nil {
			columns[column].Label = c.Label
		}
	}
}

// labelIn returns what a cell shows. A number differs from any text, so that it is written again as one.
func labelIn(cell sheetcell.Cell) string {
	if cell.Kind == sheetcell.Text || cell.Kind == sheetcell.Empty {
		return cell.Text
	}
	return "\x00" + cell.String()
}

// read takes a cell as its column's domain has read it, and returns its value. It gives the row the cell's label, if that is one.
func (l *labelReader) read(
	row *merge.SheetRow,
	column int,
	cell sheetcell.Cell,
	known merge.Known,
	text string,
	err error,
) (string, error) {
	c := l.columns[column]
	if cell.IsError() || (c == nil && known.Labels == "") || (c != nil && err != nil) {
		return text, err
	}
	label, was := labelIn(cell), known.Labels.At(column)
	isUnedited := was != "" && label == was && known.Values != nil
	if c != nil || isUnedited {
		row.Labels = row.Labels.With(column, label)
	}
	switch deleted := l.deleted[row.Key]; {
	case isUnedited:
		return known.Values[column], nil
	case c == nil || label == "":
		return text, err
	case label == deleted.Labels.At(column):
		return deleted.Values[column], nil
	}
	typed := lookup.Typed{Text: text, Cell: cell}
	typed.ShowedID = was == "" && known.Values != nil && known.Values[column] != ""
	typed.MayBeID = typed.ShowedID || l.memory.First
	if id, _ := c.IDs.Parse(cell); typed.ShowedID && id == known.Values[column] {
		return id, nil
	}
	if c.resolver != nil {
		return c.resolver.Resolve(typed, row.Status, l.isOld)
	}
	c.typed[typed] = true
	l.unresolved[row.Number] = true
	return text, nil
}

// resolveTyped parses again the rows that have typed names.
func (p *parser) resolveTyped(ctx context.Context, tab *grid.Tab) (err error) {
	state := &p.labels.memory.State
	for column, c := range p.labels.columns {
		if c == nil {
			continue
		}
		name := p.layout.Columns[column].Name
		shown := shownLabels(p.base, column, renamedLabels(state.Renames, name, false))
		earlier := renamedLabels(state.Renames, name, true)
		if c.resolver, err = c.Resolver(ctx, c.typed, shown, earlier, tab.Only == nil); err != nil {
			return err
		}
	}
	for i := 0; i < len(tab.Parsed) && len(p.labels.unresolved) > 0; i++ {
		if row := &tab.Parsed[i]; p.labels.unresolved[row.Number] {
			p.labels.isOld = p.base.Known(row.Key).RollsBack(row, state.Names())
			*row = merge.SheetRow{Number: row.Number, Status: row.Status, StatusTaken: row.StatusTaken}
			p.parseRow(row, tab.Row(row.Number))
		}
	}
	return nil
}

// shownLabels visits the labels that the tab is known to show in a column, and then those that it showed just now.
func shownLabels(base merge.Base, column int, justNow lookup.Labels) lookup.Labels {
	return func(visit func(label, value string) bool) {
		for _, known := range base.All {
			if label := known.Labels.At(column); label != "" && known.Values != nil && !visit(label, known.Values[column]) {
				return
			}
		}
		justNow(visit)
	}
}

// renamedLabels visits the former labels of a column, of either the renames that are settled or the others.
func renamedLabels(renames []memory.Rename, column string, settled bool) lookup.Labels {
	return func(visit func(label, value string) bool) {
		for _, r := range renames {
			if r.Column == column && r.Settled == settled && !visit(r.Label, r.Value) {
				return
			}
		}
	}
}
