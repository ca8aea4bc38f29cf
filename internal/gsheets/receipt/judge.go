package receipt

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Copy is what a receipt holds: the header that its batch met, and each entry's row as it was before.
type Copy struct {
	Header sheetcell.Row
	Rows   []sheetcell.Row
	// Pasted has the cells that each staged entry has left, by its index.
	Pasted map[int]sheetcell.Row
}

// Verdict is what a batch hit.
type Verdict struct {
	// InPlace is set if our columns were where the batch took them to be.
	InPlace bool
	// Garbled is set if a paste has left other cells than were sent.
	Garbled bool
	// Results are in the order of the entries.
	Results []Result
}

// Result is what became of one entry.
type Result struct {
	// RightRow is set if it met the row that it was meant for, and Hit if it also replaced only what it was meant to.
	RightRow, Hit bool
	// Landed are the writes that went where they should.
	Landed []Write
	// Misdirected is set if the entry took something that has to be put back.
	Misdirected *MisdirectedWrite

	garbled bool
}

// AllHit reports whether the batch did just what it was meant to.
func (v Verdict) AllHit() bool {
	return v.InPlace && !slices.ContainsFunc(v.Results, func(r Result) bool { return !r.Hit })
}

// Judge holds the journal against the receipt. isPeoples tells a person's text in the status column from ours,
// and may be nil if there is no such column.
func (j *Journal) Judge(met Copy, isPeoples func(sheetcell.Cell) bool) Verdict {
	verdict := Verdict{InPlace: j.InPlace(met.Header), Results: make([]Result, len(j.Entries))}
	for i, entry := range j.Entries {
		old := met.Rows[i]
		rightRow := verdict.InPlace && j.isRowOf(entry, old)
		peoplesStatus := j.StatusAt >= 0 && isPeoples(old.At(j.StatusAt))
		result := Result{RightRow: rightRow, Hit: rightRow}
		switch {
		case entry.Inserts(), entry.passes():
			result = Result{RightRow: true, Hit: true}
		case entry.Pastes, rightRow && entry.Removes:
		case entry.Deletes():
			if peoplesStatus || j.holdsMoreThanStatus(old) {
				result.Misdirected = &MisdirectedWrite{Before: old}
			}
		default:
			spare := -1
			if verdict.InPlace && !peoplesStatus {
				spare = j.StatusAt
			}
			result = judgeCells(entry.Cells, old, met.Pasted[i], rightRow, spare)
			verdict.Garbled = verdict.Garbled || result.garbled
		}
		if result.Misdirected != nil {
			result.Misdirected.Index = i
			result.Misdirected.Row = entry.Row
		}
		verdict.Results[i] = result
	}
	return verdict
}

// ProvingColumns returns the key's columns and the written ones, in order. If Judge finds that all hit from those alone, the
// others cannot change that. It returns nil if an entry does more than write cells to a row that is known by its key.
func (j *Journal) ProvingColumns() []int {
	columns := slices.Clone(j.KeyAt)
	for _, entry := range j.Entries {
		if !entry.passes() && (entry.Identity == 0 || entry.Removes || entry.Cells == nil) {
			return nil
		}
		columns = withColumnsOf(entry, columns)
	}
	slices.Sort(columns)
	return columns
}

// InPlace reports whether our columns were where the batch took them to be. Pins follow a column that is
// dragged, but not one that is cut and pasted. A header that is new has only been renamed.
func (j *Journal) InPlace(header sheetcell.Row) bool {
	for _, at := range append(slices.Clone(j.Own), j.StatusAt) {
		if at < 0 || at >= len(j.Header) {
			continue
		}
		found := header.At(at).String()
		if found != j.Header[at] && (found == "" || slices.Contains(j.Header, found)) {
			return false
		}
	}
	return true
}

func (j *Journal) isRowOf(entry Entry, row sheetcell.Row) bool {
	compared := append(slices.Clip(j.Compared), entry.AlsoCompared...)
	if sheetcell.DigestOf(row, compared) == entry.Content {
		return true
	}
	return entry.Identity != 0 && sheetcell.DigestOf(row, j.KeyAt) == entry.Identity
}

func (j *Journal) holdsMoreThanStatus(row sheetcell.Row) bool {
	for at, cell := range row {
		if at != j.StatusAt && cell != (sheetcell.Cell{}) {
			return true
		}
	}
	return false
}

// judgeCells sorts the writes to one row. pasted is what they have left, or nil if they came in the batch itself.
// Nothing is lost by a write to the spare column, which may be -1.
func judgeCells(writes []Write, old, pasted sheetcell.Row, rightRow bool, spare int) Result {
	result := Result{RightRow: rightRow}
	var harmful []Write
	for _, w := range writes {
		garbled := pasted != nil && pasted.At(w.At) != w.Cell
		if garbled {
			w.Cell = pasted.At(w.At)
			result.garbled = true
		}
		harmless := Alike(old.At(w.At), w.Cell) || w.At == spare
		switch {
		case rightRow && !garbled && (harmless || sheetcell.DigestOf(old, []int{w.At}) == w.Was):
			result.Landed = append(result.Landed, w)
		case !harmless:
			harmful = append(harmful, Write{At: w.At, Cell: w.Cell})
		}
	}
	result.Hit = rightRow && harmful == nil && !result.garbled
	if harmful == nil {
		return result
	}
	// The cells that were written rightly stay, and one of them may be the key by which the row is to be found.
	before := slices.Clone(old)
	for _, w := range result.Landed {
		before = append(before, make(sheetcell.Row, max(0, w.At+1-len(before)))...)
		before[w.At] = w.Cell
	}
	result.Misdirected = &MisdirectedWrite{Before: before, Cells: harmful}
	return result
}

// Alike takes all formulas as equal, because a copy of one has another result.
func Alike(a, b sheetcell.Cell) bool { return a == b || (a.Formula && b.Formula) }
