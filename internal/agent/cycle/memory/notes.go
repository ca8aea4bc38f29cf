package memory

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/gsheets/table"
)

// notesPrefix starts the key under which the notes on a row are saved beside the base. No row's key starts so.
const notesPrefix = "\x00notes "

// Note is what a person had in one cell of a row that has left the tab.
type Note struct {
	// Header finds its column again. For a column without one, At does.
	Header string `json:"header"`
	At     int    `json:"at"`
	// Headers is the tab's whole header, by which a formula finds its columns again.
	Headers []string `json:"headers"`

	table.Note
}

func (m *Memory) loadNotes(key string, text []byte) error {
	var notes []Note
	if err := json.Unmarshal(text, &notes); err != nil {
		return fmt.Errorf("the notes on a row are %w", ErrDamaged)
	}
	m.Notes[key] = notes
	return nil
}

// SetNotes replaces the notes on a row that is not in the tab.
func (u *Update) SetNotes(key string, notes []Note) {
	all := u.memory.Notes
	if notes != nil {
		u.memory.NotesCopied = false
		all[key] = notes
		u.Base[notesPrefix+key], _ = json.Marshal(notes, json.OmitZeroStructFields(true)) // all text in them came out of JSON
	} else if all[key] != nil {
		u.memory.NotesCopied = false
		delete(all, key)
		u.Base[notesPrefix+key] = nil
	}
}
