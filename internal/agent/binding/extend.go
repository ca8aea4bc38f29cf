package binding

import (
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/normalize"
)

// headersToAdd returns those of people's headers for which the table is to get a column, and says why not for the others.
func (b *binder) headersToAdd(headers []string, free []int) (adding []int) {
	hidden := header.Match(b.Saved.Hidden, headers, func(_, at int, _ bool) bool { return slices.Contains(free, at) })
	for _, at := range free {
		var why string
		switch {
		case b.Subject.Traits.Queried:
			why = "since the query has no such column"
		case slices.Contains(hidden, at):
			why = "since the table's column of that name is not shown; to sync the two, name it in the config under columns"
		case b.Config.Columns != nil:
			why = notListed
		case b.hidesSecrets() && LooksSecret(headers[at]):
			why = "since its name looks like a secret's; to sync it, add the column to the table, and name it in the config under columns"
		case !b.ourDefault(b.Config.AddColumns):
			why = "since add_columns is not set"
		default:
			adding = append(adding, at)
			continue
		}
		b.note(Note{
			Topic:   "own " + headers[at],
			Message: fmt.Sprintf("The column %s of the tab is yours and is not synced, %s", headers[at], why),
			Phrase:  fmt.Sprintf("leave the column %q of the tab unsynced, %s", headers[at], why),
		})
	}
	return adding
}

// addColumns plans a column of the table for each new header, once people have stopped typing there.
func (b *binder) addColumns(layout *Layout) error {
	if layout.adding == nil || (!b.First && !b.Lasted(typingIn(b.Tab, layout.adding))) {
		return nil
	}
	positions := slices.DeleteFunc(slices.Clone(layout.adding), func(at int) bool {
		return b.Postponed(AddColumn{Header: layout.Header[at]}.Attempt())
	})
	columns, err := b.typedColumns(positions, namesForNew(b.Schema, layout.labels, positions))
	for i, column := range columns {
		b.plan.Changes = append(b.plan.Changes, AddColumn{Column: column, Header: layout.Header[positions[i]], At: positions[i]})
	}
	return err
}

// typingIn returns a wait that starts again whenever someone types in the header or in some columns, but not for a sort.
func typingIn(tab *grid.Tab, columns []int) merge.Wait {
	var sum sheetcell.Digest
	for _, row := range grid.Unpacked(tab.Body()) {
		for _, at := range columns {
			if row.At(at).Typed() {
				sum += sheetcell.DigestOf(row, []int{at})
			}
		}
	}
	return merge.Wait{For: "columns", ID: fmt.Sprintf("%q %d", tab.HeaderTexts(), sum)}
}

// namesForNew returns a name for the column of each new header, which the table does not have yet.
func namesForNew(schema store.Schema, header []string, positions []int) (names []string) {
	all := normalize.ColumnNames(header)
	for _, at := range positions {
		name := all[at]
		for n := 2; schema.Has(name) || slices.Contains(names, name); n++ {
			name = fmt.Sprint(all[at], "_", n)
		}
		names = append(names, name)
	}
	return names
}
