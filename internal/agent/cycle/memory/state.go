package memory

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/guide"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// stateVersion is the format of the state, of the base's rows, and of the receipts that they refer to.
const stateVersion = 2

// State is what a sync remembers beside its base.
type State struct {
	Version int `json:"version"`
	// Stream marks the sync's hidden tabs.
	Stream      string `json:"stream"`
	Spreadsheet string `json:"spreadsheet"`
	// Tab is nil until one is bound. Named is the title by which the config asked for it.
	Tab   *int64 `json:"tab"`
	Named string `json:"named"`
	Zone  string `json:"zone"`

	binding.Saved

	// Guides are those that the tab has been given.
	Guides guide.Set `json:"guides"`
	// RowOrder has the keys in the order of the tab. It is saved only as a session ends, since every sort changes it.
	RowOrder []string `json:"lineup"`
	// Findings are what the halt is about, if there is one.
	Findings []merge.Finding `json:"findings"`
	Purged   merge.Purged    `json:"purged"`
	// Deleted has the labels of the rows that the sheet deleted last, oldest first.
	Deleted []DeletedRow `json:"deleted,omitempty"`
	// Renames has the labels that the tab has shown others in place of, oldest first.
	Renames []Rename `json:"renames,omitempty"`
	// Numbered is set from when a key column is filled in by position, until no blank row has a number.
	Numbered bool `json:"numbered"`
	// StoreHasWon is set once the tab has taken on a store that wins the first sync. An empty base cannot tell that.
	StoreHasWon bool `json:"yielded"`

	// Pending is the batch whose receipt has not been judged yet.
	Pending *Batch `json:"pending"`
	// Misplaced is set from when a batch is found to have appended rows under moved columns, until that is in Damage.
	Misplaced *Misplaced `json:"misplaced"`
	// Garbled is set from when appended rows are found not to hold what was sent, until they are gone.
	Garbled *Garbled `json:"garbled"`
	// Damage is what earlier batches hit by mistake, oldest first.
	Damage []receipt.Damage `json:"damage"`
}

// Batch is one that is saved before it is sent. Its journal's Own has the position of each column of the base.
type Batch struct {
	// Receipt is the id of that tab.
	Receipt int64 `json:"receipt"`

	receipt.Journal

	// Appended has the keys of the rows that it adds under the last.
	Appended []string `json:"appended"`
	// Leaving has the keys of the rows that it takes out, and that the store still has.
	Leaving []string `json:"leaving"`
	// Spilled has, beside those, the columns that array formulas fill. A receipt has their cells as if they were typed.
	Spilled []int `json:"spilled,omitempty"`
	// Labelled has the columns of the base in which it writes labels.
	Labelled []int `json:"labelled,omitempty"`
}

// Misplaced is rows that were appended just after columns had been cut and pasted, so that some of their cells
// are in the wrong ones. Unless those are moved, they pass for edits, and a row without its key for a new one.
type Misplaced struct {
	// Header and Width are those that the batch met, and Positions has where it wrote each column, by name.
	Header    sheetcell.Row  `json:"header"`
	Width     int            `json:"width"`
	Positions map[string]int `json:"places"`
	Keys      []string       `json:"keys"`
}

// Garbled is rows that were pasted wrongly. Merged, they would pass for people's edits and deletions.
type Garbled struct {
	// Top is the first of them, and Finding says what was wrong.
	Top     int    `json:"top"`
	Finding string `json:"finding"`
}

// NeedsRepair reports whether a batch is known to have missed, and that has yet to be put right.
func (s *State) NeedsRepair() bool { return s.Misplaced != nil || len(s.Damage) > 0 }

// MisplacedKeys returns the keys of Misplaced as a set.
func (s *State) MisplacedKeys() map[string]bool {
	if s.Misplaced == nil {
		return nil
	}
	keys := map[string]bool{}
	for _, key := range s.Misplaced.Keys {
		keys[key] = true
	}
	return keys
}

func (s *State) encode() []byte {
	text, _ := json.Marshal(s, json.OmitZeroStructFields(true)) // all text in it came out of JSON or a Domain
	return text
}

// ErrDamaged marks a state or a base that cannot be read.
var ErrDamaged = errors.New("damaged")

// DecodeState reads a state that this or an earlier release has saved.
func DecodeState(text []byte) (s State, err error) {
	var head struct {
		Version int `json:"version"`
	}
	if err = json.Unmarshal(text, &head); err == nil && head.Version > stateVersion {
		return s, errors.New("its state was saved by a newer sheetsync; upgrade this one")
	}
	if err = errors.Join(err, json.Unmarshal(text, &s)); err != nil {
		return s, fmt.Errorf("its saved state is %w (%w)", ErrDamaged, err)
	}
	s.Version = stateVersion
	return s, nil
}
