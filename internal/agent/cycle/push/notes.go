package push

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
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
			notes[entry.Key] = notesOn(met.Rows[i], read[tab.ID][i+1], header, batch)
		}
	}
	return notes, nil
}

func notesOn(row sheetcell.Row, details []gsheets.FormattedCell, header []string, batch *memory.Batch) (notes []memory.Note) {
	for at := range max(len(row), len(details)) {
		var detail gsheets.FormattedCell
		if at < len(details) {
			detail = details[at]
		}
		note := table.Note{Popup: detail.Popup}
		isOurs := slices.Contains(batch.Own, at) || (at == batch.StatusAt && !grid.IsPeoples(row.At(at)))
		if !isOurs && grid.IsEntry(row.At(at)) {
			note.Cell = row.At(at)
			note.Format = detail.Format
		}
		if note != (table.Note{}) {
			notes = append(notes, memory.Note{Header: grid.HeaderAt(header, at), At: at, Note: note})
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

// placeNotes finds the column of each note. One whose column is gone, or synced now, is still in the archive.
func (b *builder) placeNotes(notes []memory.Note, place func(at int, note table.Note)) {
	header := b.batch.Header
	for _, note := range notes {
		at := note.At
		if grid.HeaderAt(header, at) != note.Header {
			at = slices.IndexFunc(header, func(text string) bool {
				return note.Header != "" && sheetcell.Fold(text) == sheetcell.Fold(note.Header)
			})
		}
		if slices.Contains(b.batch.Own, at) {
			note.Note = table.Note{Popup: note.Popup}
		}
		if at >= 0 && at < b.table.Columns {
			place(at, note.Note)
		}
	}
}
