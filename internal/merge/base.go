package merge

import "github.com/sheetsync/sheetsync/internal/keyed"

// Known is a row of the base.
type Known struct {
	// Values is nil for a row that the sheet is not known to hold.
	Values Row
	// Alias is the key that the sheet shows for the row, until the real one is written.
	Alias string
	// Note tells of a conflict, and Shown is set once the sheet has shown it.
	Note  string
	Shown bool
	// Verdict answers a halt that the row was part of.
	Verdict Verdict
	Former  Former
	Labels  Labels
}

// Empty reports whether there is nothing to remember about the row.
func (k Known) Empty() bool { return k.Values == nil && k.Note == "" && k.Verdict == "" }

func (k Known) plain() bool { return k.Note == "" && k.Alias == "" && k.Verdict == "" }

// Base has what is known of each row, by its key. As with a map, copies share their rows, and the zero value can only be read.
type Base struct{ rows *keyed.Map[baseEntry] }

// baseEntry is a Known in a third of the room, since most rows have only values.
type baseEntry struct {
	values Row
	// whole is nil unless more than the values is known.
	whole *Known
}

func (e baseEntry) known() Known {
	if e.whole != nil {
		return *e.whole
	}
	return Known{Values: e.values}
}

// NewBase returns one without rows.
func NewBase() Base { return Base{&keyed.Map[baseEntry]{}} }

// Len returns the number of rows.
func (b Base) Len() int { return b.rows.Len() }

// Known returns what is known of a row, which may be nothing.
func (b Base) Known(key string) Known { return b.rows.At(key).known() }

// Values returns those of Known.
func (b Base) Values(key string) Row { return b.rows.At(key).values }

// All visits the rows. The visitor may set them anew, but must not add or delete any.
func (b Base) All(visit func(string, Known) bool) {
	b.rows.All(func(key string, e baseEntry) bool { return visit(key, e.known()) })
}

// Set replaces what is known of a row.
func (b Base) Set(key string, known Known) {
	entry := baseEntry{values: known.Values}
	if !known.plain() || known.Shown || known.Former != "" || known.Labels != "" {
		entry.whole = new(known)
	}
	b.rows.Set(key, entry)
}

// Delete forgets a row.
func (b Base) Delete(key string) { b.rows.Delete(key) }

// Clear forgets all.
func (b Base) Clear() { *b.rows = keyed.Map[baseEntry]{} }
