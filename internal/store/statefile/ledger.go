package statefile

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// The named values that every sync has.
const (
	HeadName  = "head"
	stateName = "state"
)

// Head says what a file is about. A store may keep more members in the same value.
type Head struct {
	Name        string `json:"name"`
	Spreadsheet string `json:"spreadsheet"`
	Tab         int64  `json:"tab"`
	Halt        Halt   `json:"halt"`
	Serial      int64  `json:"serial,omitzero"`
}

// wholeHead passes on the members that only the store knows.
type wholeHead struct {
	Head

	Others jsontext.Value `json:",embed"` //nolint:staticcheck // It knows the option only by its earlier name.
}

// Halt is a store.Halt as the file keeps it.
type Halt struct {
	Plan    string             `json:"plan"`
	Reason  string             `json:"reason"`
	Verdict merge.Verdict      `json:"verdict"`
	Details *store.HaltDetails `json:"details,omitzero"`
}

// LoggedConflict is an entry of the log Conflicts.
type LoggedConflict struct {
	At       time.Time `json:"at"`
	Conflict conflict  `json:"conflict"`
}

type conflict struct {
	Key    string     `json:"key"`
	Column string     `json:"column"`
	Winner merge.Side `json:"winner"`
	Kept   string     `json:"kept"`
	Lost   string     `json:"lost"`
	Reason string     `json:"reason"`
}

// NewConflict returns the entry for a conflict of this moment.
func NewConflict(c merge.Conflict) LoggedConflict {
	return LoggedConflict{time.Now().UTC(), conflict(c)}
}

// ArchivedRow is an entry of the log Archive. T is what a store needs, beside the values, to put back a row of its own.
type ArchivedRow[T any] struct {
	At     time.Time         `json:"at"`
	From   merge.Side        `json:"from"`
	Key    string            `json:"key"`
	Values map[string]string `json:"values"`
	Trace  *T                `json:"trace,omitzero"`
}

// Ledger is a store.Ledger as the file takes it, and as a journal can keep it until then.
type Ledger[T any] struct {
	State     []byte `json:"state,omitzero"`
	Halt      *Halt  `json:"halt,omitzero"`
	Bound     *bound `json:"bound,omitzero"`
	ClearBase bool   `json:"clearBase,omitzero"`
	// Base has an empty value for a key that is to go.
	Base      map[string][]byte `json:"base"`
	Conflicts []LoggedConflict  `json:"conflicts"`
	Archive   []ArchivedRow[T]  `json:"archive"`
	Erased    []string          `json:"erased,omitempty"`
	Serial    int64             `json:"serial,omitzero"`
}

type bound struct {
	Spreadsheet string `json:"spreadsheet"`
	Tab         int64  `json:"tab"`
}

// NewLedger dates the entries of the logs.
func NewLedger[T any](of store.Ledger) Ledger[T] {
	l := Ledger[T]{State: of.State, Halt: (*Halt)(of.Halt), ClearBase: of.ClearBase, Base: of.Base, Erased: of.Erased, Serial: of.Serial}
	if of.Binding != nil {
		l.Bound = &bound{of.Binding.Spreadsheet, of.Binding.Tab}
	}
	for _, c := range of.Conflicts {
		l.Conflicts = append(l.Conflicts, NewConflict(c))
	}
	now := time.Now().UTC()
	for _, row := range of.Archive {
		l.Archive = append(l.Archive, ArchivedRow[T]{At: now, From: merge.Sheet, Key: row.Key, Values: row.Values})
	}
	return l
}

// Enter saves the ledger of a table, and returns the head as that leaves it.
func (l Ledger[T]) Enter(tx Tx, table string) (Head, error) {
	// It is read anew, since a command may have recorded a verdict.
	var head wholeHead
	err := tx.Get(HeadName, &head)
	head.Name = table
	if l.Bound != nil {
		head.Spreadsheet, head.Tab = l.Bound.Spreadsheet, l.Bound.Tab
	}
	if l.Halt != nil {
		head.Halt = Halt(store.Halt(*l.Halt).Replacing(store.Halt(head.Halt)))
	}
	if l.Serial != 0 {
		head.Serial = l.Serial
	}
	failures := []error{err, tx.Set(HeadName, head), eraseConflicts(tx, l.Erased)}
	if l.State != nil {
		failures = append(failures, tx.SetBytes(stateName, l.State))
	}
	if l.ClearBase {
		failures = append(failures, tx.ClearRows(Base))
	}
	failures = append(failures, tx.SetRows(Base, l.Base))
	for _, c := range l.Conflicts {
		failures = append(failures, tx.Append(Conflicts, c))
	}
	for _, row := range l.Archive {
		failures = append(failures, tx.Append(Archive, row))
	}
	return head.Head, errors.Join(failures...)
}

// eraseConflicts forgets the values that the application gave to rows which it has since deleted. What people typed stays.
func eraseConflicts(tx Tx, keys []string) error {
	if len(keys) == 0 {
		return nil
	}
	erased := map[string]bool{}
	for _, key := range keys {
		erased[key] = true
	}
	for number, text := range tx.NewestFirst(Conflicts) {
		var c LoggedConflict
		if err := Decode(text, &c); err != nil {
			return err
		}
		switch {
		case !erased[c.Conflict.Key]:
			continue
		case c.Conflict.Winner == merge.Store:
			c.Conflict.Kept = ""
		default:
			c.Conflict.Lost = ""
		}
		if err := tx.Replace(Conflicts, number, c); err != nil {
			return err
		}
	}
	return nil
}
