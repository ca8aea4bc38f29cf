package solidstore

import (
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// The named values that only the state file of a pod has.
const (
	journalName  = "journal"
	progressName = "progress"
	// An undo has a journal of its own, since it may run beside the agent.
	undoJournalName  = "undo journal"
	undoProgressName = "undo progress"
)

// head says what a state file is about.
type head struct {
	statefile.Head

	Resources []string `json:"resources"`
	// Cells has the type of cell that each column was first given. If that changed, its cells would read differently, and pass for
	// edits.
	Cells  map[string]string `json:"cells"`
	Memory mapping.Memory    `json:"memory"`
}

// archivedRow has a trace for a row of the pod, and among its values the triples that were deleted, under "triples of" each resource.
type archivedRow = statefile.ArchivedRow[mapping.Trace]

// entries are a ledger, and what a pod adds to one.
type entries struct {
	statefile.Ledger[mapping.Trace]

	// Terms has an empty value for a key that is to go.
	Terms   map[string][]byte `json:"terms"`
	History []change          `json:"history,omitempty"`
	// Back has the keys of deleted rows that return, and so leave the archive.
	Back map[string]bool `json:"back,omitempty"`
	// Marks has the entries of the history that an undo takes back, by the key of their row.
	Marks map[string]mark `json:"marks,omitempty"`
}

func readHead(tx statefile.Tx) (h head, err error) {
	err = tx.Get(statefile.HeadName, &h)
	return h, err
}

// readTerms returns nil for a row of which there are none.
func readTerms(tx statefile.Tx, key string) (terms *mapping.Terms, err error) {
	text, err := tx.Row(statefile.Terms, key)
	if text != nil {
		err = statefile.Decode(text, &terms)
	}
	return terms, err
}

// saveTerms saves the terms of some rows, and remembers the kinds of those that they replace, since the sheet may still show the old
// values.
func saveTerms(tx statefile.Tx, texts map[string][]byte) error {
	for key, text := range texts {
		earlier, err := readTerms(tx, key)
		if err == nil && earlier != nil && len(text) > 0 {
			var terms mapping.Terms
			if err = statefile.Decode(text, &terms); err == nil {
				terms.Succeed(earlier)
				texts[key], err = json.Marshal(terms)
			}
		}
		if err != nil {
			return err
		}
	}
	return tx.SetRows(statefile.Terms, texts)
}

// newEntries also keeps the terms of each row that the sheet holds or is about to, since a cell does not tell their
// kinds once the pod has lost them. They are from the first of the tables that has the row.
func newEntries(ledger store.Ledger, tables ...*mapping.Table) (e entries, err error) {
	e = entries{Ledger: statefile.NewLedger[mapping.Trace](ledger), Terms: map[string][]byte{}}
	e.Back = map[string]bool{}
	e.Marks = map[string]mark{}
	for _, key := range slices.AppendSeq(slices.Clip(ledger.Showing), maps.Keys(ledger.Base)) {
		var terms *mapping.Terms
		for _, table := range tables {
			if terms == nil && table != nil {
				terms = table.Terms(key)
			}
		}
		if row, based := ledger.Base[key]; based && row == nil {
			e.Terms[key] = nil
		} else if terms != nil {
			if e.Terms[key], err = json.Marshal(terms); err != nil {
				return e, err
			}
		}
	}
	return e, nil
}

// save enters the entries, and ends any journal.
func (s *openTable) save(e entries) error {
	if s.undo != nil {
		return s.saveMarks(e)
	}
	return s.File.Update(func(tx statefile.Tx) error {
		failures := []error{
			s.saveHead(tx),
			s.endJournal(tx),
			eraseHistory(tx, keySet(e.Erased)),
			unarchive(tx, slices.Collect(maps.Keys(e.Back))),
		}
		h, err := e.Enter(tx, s.name)
		s.halt, s.serial = store.Halt(h.Halt), h.Serial
		failures = append(failures, err)
		if e.ClearBase {
			failures = append(failures, tx.ClearRows(statefile.Terms))
		}
		failures = append(failures, saveTerms(tx, e.Terms))
		for _, c := range e.History {
			failures = append(failures, tx.Append(statefile.History, c))
		}
		return errors.Join(failures...)
	})
}

// saveHead reads the head anew, since a command may have recorded a verdict.
func (s *openTable) saveHead(tx statefile.Tx) error {
	h, err := readHead(tx)
	h.Name = s.name
	h.Resources = s.settings.Resources
	h.Cells = s.cells
	h.Memory = s.memory
	return errors.Join(err, tx.Set(statefile.HeadName, h))
}
