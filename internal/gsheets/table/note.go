package table

import (
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Note is what a person has put in one cell. Any part may be missing.
type Note struct {
	Cell   sheetcell.Cell       `json:"cell"`
	Format *sheets.NumberFormat `json:"format"`
	// Popup is the text that shows while the pointer is over the cell.
	Popup string `json:"popup"`
	// Formula takes the place of Cell. It names only cells of its own row, and is spelled for the tab's first.
	Formula string `json:"formula"`
}

// placedNote is one for a row that a patch adds, counted from the first of those.
type placedNote struct {
	Note
	row, column int
}

// Annotate puts a note on a cell of the record that was last appended.
func (p *Patch) Annotate(column int, note Note) {
	placed := placedNote{note, len(p.added) - 1, column}
	requests := len(placed.requests(p.table, 0))
	written := weigh(sheetcell.Row{note.Cell})
	p.notes = append(p.notes, placed)
	p.requests += requests
	p.bytes += requests*requestBytes + written.bytes + len(note.Popup) + len(note.Formula)
	p.long += written.long
}

// Adorn gives a cell of a row that the patch writes to all of a note but its value.
func (p *Patch) Adorn(row, column int, note Note) {
	note = Note{Format: note.Format, Popup: note.Popup}
	requests := placedNote{note, row, column}.requests(p.table, 0)
	p.AfterWrites = append(p.AfterWrites, requests...)
	p.requests += len(requests)
	p.bytes += len(requests)*requestBytes + len(note.Popup)
}

// requests write the note into a tab to which rows are added from top on.
func (n placedNote) requests(t *Table, top int) (requests []gsheets.Request) {
	cell := gsheets.Range{Tab: t.ID, Top: top + n.row, Bottom: top + n.row + 1, Left: n.column, Right: n.column + 1}
	if n.Cell.Kind != sheetcell.Empty {
		requests = append(requests, gsheets.WriteCells(t.ID, cell.Top, cell.Left, []sheetcell.Row{{n.Cell}}))
	}
	if n.Formula != "" {
		requests = append(requests, gsheets.Fill(cell, t.parse(n.Formula, 0).MovedTo(cell.Top, nil)))
	}
	if n.Format != nil {
		requests = append(requests, gsheets.SetNumberFormat(cell, n.Format))
	}
	if n.Popup != "" {
		requests = append(requests, gsheets.SetPopup(cell, n.Popup))
	}
	return requests
}
