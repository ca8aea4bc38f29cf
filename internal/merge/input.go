package merge

import "github.com/sheetsync/sheetsync/internal/keyed"

// Column is a column that both sides have.
type Column struct {
	// Name is the store's name for it, and Header the sheet's.
	Name, Header string
	// ReadOnly keeps people's edits out of the store. A Generated column cannot be written at all.
	ReadOnly, Generated bool
	// SetOnce lets a new row have a value in a column that is ReadOnly.
	SetOnce bool
	// NeverBlank is set if the store has a value there in every row.
	NeverBlank bool
	// Minted is set for a part of the key that the agent makes up if a new row lacks it.
	Minted bool
	// Formula is set if the sheet computes the column, which is then never written to.
	Formula bool
	Policy  Policy
	// Label is set if cells show a text in place of each value, and returns that text.
	Label func(value string) string
}

// Mark says how a cell came by its value.
type Mark uint8

// An Unknown cell is a formula that has no result. It counts as unchanged.
const (
	Typed Mark = iota
	Computed
	Unknown
)

// SheetRow is a row of the tab that has values or a status.
type SheetRow struct {
	// Number is its position, which is good for a single request.
	Number int
	// Key is empty for a row without one. If Placeholder is set, Key is a placeholder that the agent wrote into a new row, and is not among
	// Values.
	Key         string
	Placeholder bool
	// StatusTaken is set if the status cell holds a person's text, which must stay. Status is then empty.
	StatusTaken bool
	// Annotated is set, for a row of a report that the base lacks, if people have entered something in their own columns.
	Annotated bool
	// Values is nil for a row that has only a status.
	Values Row
	// Marks is nil if all cells are Typed.
	Marks  []Mark
	Labels Labels
	// Fault says why a cell cannot be read, and Remark why one is Unknown.
	Fault, Remark string
	Status        string
}

// Mark returns the mark of a cell.
func (r *SheetRow) Mark(column int) Mark {
	if r.Marks == nil {
		return Typed
	}
	return r.Marks[column]
}

// Wait is something that counts only once it has lasted.
type Wait struct{ For, ID string }

// What a merge waits for. A draft's ID is its content, and that of a deleted row its key.
const (
	Draft         = "draft"
	GoneFromSheet = "gone from the sheet"
	GoneFromStore = "gone from the store"
)

// Input is one reading of both sides, and what is remembered about them.
type Input struct {
	Columns []Column
	Key     []int
	// Assigned is set if the store numbers new rows.
	Assigned bool
	Base     Base
	Sheet    []SheetRow
	Store    *keyed.Map[Row]
	// Outside has the keys of the base that Store lacks although their rows exist, since those are no longer for this tab.
	Outside map[string]bool
	// Order has the store's keys in the order in which new rows are to be shown.
	Order []string
	// Scope, if set, has the keys that were looked for on both sides. The rest of the base is left out.
	Scope []string
	// Previous is the last plan's RowOrder, if that is known.
	Previous []string
	// MaxDeletes is the most rows that may go without approval. Zero scales it to the table.
	MaxDeletes int
	// Wiped is set if the tab or its header is gone, so that even one missing row is an accident.
	Wiped bool
	// First is set for a first sync, whose rows are not being typed.
	First bool
	// FirstFill has the plain inserts listed in Plan.Fill. It is for an empty store, to which every row of a large tab is new.
	FirstFill bool
	// StoreWinsFirstSync is set if the store wins the first sync, until the sheet shows the store's rows.
	StoreWinsFirstSync bool
	// Report is set if the store takes no write, so that nothing is an accident. Top is then the first row under the header,
	// and IsVacant reports whether a record could be written into a row.
	Report   bool
	Top      int
	IsVacant func(number int) bool
	// Rewound is set if the store and the base are from an earlier time than the tab.
	Rewound bool
	// Halted has the findings of the halt that stands, if any.
	Halted []Finding
	// Forbidden says why, for each of Insert, Update and Delete that the sheet may not do.
	Forbidden map[Op]string
	// Effects has, for rows that are gone from the tab, how many other rows their deletion would affect.
	Effects map[string]map[Effect]int
	// Undone has the keys of rows that an undo has taken out of the store.
	Undone map[string]bool
	// Reverted has the keys of rows in which an undo has taken back any change.
	Reverted map[string]bool
	Purged   Purged
	// Table and StoreName are the words by which notes name the store's rows and the store itself, such as "table" and "database".
	Table, StoreName string

	// Lasted reports whether the grace period is over.
	Lasted func(Wait) bool
	// SheetIsLater reports whether a cell's edit is known to have come after the store's.
	SheetIsLater func(key string, column int) bool
	// Refusal returns the store's reason, if it has refused the row as it now is.
	Refusal func(*SheetRow) string
}

func (in *Input) columnNames() []string {
	names := make([]string, len(in.Columns))
	for i, c := range in.Columns {
		names[i] = c.Name
	}
	return names
}
