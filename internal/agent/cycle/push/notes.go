package push

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/formula"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A row that leaves the tab without being deleted may come back. What people had put on it is kept until then.

// readNotes returns the notes on each row that a batch took out for leaving, which may be none, by the row's key.
// The receipt's values lack two things: the formats that make dates of numbers, and the notes that pop up over cells.
func (w *Writer) readNotes(ctx context.Context, batch *memory.Batch, tab *gsheets.Tab, met receipt.Copy) (map[string][]memory.Note, error) {
	if len(batch.Leaving) == 0 {
		return nil, nil
	}
	notes := make(map[string][]memory.Note, len(batch.Leaving))
	for _, key := range batch.Leaving {
		notes[key] = nil
	}
	read, err := w.Editor.Client.ReadNotes(ctx, []gsheets.Range{{Tab: tab.ID, Top: 1, Bottom: tab.Rows}})
	if err != nil {
		return nil, err
	}
	header := grid.Texts(met.Header)
	for i, entry := range batch.Entries {
		if _, leaves := notes[entry.Key]; leaves && entry.Removes {
			notes[entry.Key] = notesOn(entry, met.Rows[i], read[tab.ID][i+1], header, batch)
		}
	}
	return notes, nil
}

// notesOn takes the receipt's copy of the row that an entry removed.
func notesOn(
	entry receipt.Entry,
	row sheetcell.Row,
	details []gsheets.FormattedCell,
	header []string,
	batch *memory.Batch,
) (notes []memory.Note) {
	for at := range max(len(row), len(details)) {
		var detail gsheets.FormattedCell
		if at < len(details) {
			detail = details[at]
		}
		note := memory.Note{Header: grid.HeaderAt(header, at), At: at, Note: table.Note{Popup: detail.Popup}}
		cell := row.At(at)
		switch {
		case slices.Contains(batch.Own, at), slices.Contains(batch.Spilled, at), at == batch.StatusAt && !grid.IsPeoples(cell):
		case grid.IsEntry(cell):
			note.Cell = cell
			note.Format = detail.Format
		case cell.Formula && entry.Formulas[at] != nil:
			// Any other cell that it names may move while the row is away, so such a formula is only archived.
			if f := formula.Parse(string(entry.Formulas[at]), entry.Row, ""); f.NamesOnlyItsRow() {
				note.Formula = f.MovedTo(0, nil)
				note.Headers = header
				note.Format = detail.Format
			}
		}
		if note.Note != (table.Note{}) {
			notes = append(notes, note)
		}
	}
	return notes
}

// putBack gives the row that was last appended its notes.
func (b *builder) putBack(notes []memory.Note) { b.placeNotes(notes, b.patch.Annotate) }

// putBackIn does so for a record that an entry writes to a blank row.
func (b *builder) putBackIn(entry *receipt.Entry) {
	b.placeNotes(b.notes[entry.Key], func(at int, note table.Note) {
		if !b.table.MayEditCell(entry.Row, at) {
			return
		}
		if note.Cell.Kind != sheetcell.Empty {
			b.set(entry, at, note.Cell, nil)
		}
		b.patch.Adorn(entry.Row, at, note)
	})
}

// placeNotes finds the column of each note. One whose column is gone, or is now filled by us or by an array formula, is still in the
// archive.
func (b *builder) placeNotes(notes []memory.Note, place func(at int, note table.Note)) {
	header := b.batch.Header
	for _, note := range notes {
		at := findColumn(header, note.Header, note.At)
		if at < 0 || at >= b.table.Columns {
			continue
		}
		if slices.Contains(b.batch.Own, at) || b.tab.Spills(at) {
			note.Note = table.Note{Popup: note.Popup}
		}
		if note.Formula != "" {
			note.Formula = formulaUnder(header, note)
		}
		place(at, note.Note)
	}
}

// findColumn returns where the column is now that had some header and place, or -1.
func findColumn(header []string, name string, was int) int {
	if grid.HeaderAt(header, was) == name {
		return was
	}
	return slices.IndexFunc(header, func(text string) bool { return name != "" && sheetcell.Fold(text) == sheetcell.Fold(name) })
}

// formulaUnder spells a note's formula for the columns as they are now. It returns "" if one that the formula names is gone.
func formulaUnder(header []string, note memory.Note) string {
	places := make([]int, len(note.Headers))
	for was, name := range note.Headers {
		places[was] = findColumn(header, name, was)
	}
	f := formula.Parse(note.Formula, 0, "")
	if !f.SurvivesMove(places) {
		return ""
	}
	return f.MovedTo(0, places)
}
