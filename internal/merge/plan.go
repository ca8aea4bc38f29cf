package merge

import (
	"cmp"
	"slices"
	"strings"
)

// Plan is what to do. The pulls come first, and once they are committed the
// rest is worked out again.
type Plan struct {
	Pulls []Pull
	// Fill has more pulls, which come before those. It is empty unless the input has FirstFill.
	Fill []NewRow
	// Pushes are in the order of the tab, and so are Removals.
	Pushes   []Push
	Removals []Removal
	// Appends are the keys of stored rows that the sheet lacks.
	Appends []string
	Held    []Hold
	// Edited has the keys of rows that differ from their base.
	Edited []string
	// Keys has the real key of each row of the input.
	Keys []string
	// Waiting has the rows that are in a grace period.
	Waiting []*SheetRow
	// Missing is set if the base has keys that no row has.
	Missing bool
	// RowOrder has the keys in the order of the tab, and the missing ones where they were.
	RowOrder []string
	// Gone has the keys of stored rows that are gone from the tab.
	Gone []string
	// Accident is set if some changes are left out until a person decides.
	Accident *Accident
}

// HasPulls reports whether the plan changes the store or the base.
func (p *Plan) HasPulls() bool { return len(p.Pulls)+len(p.Fill) > 0 }

// WrittenKeys has the key of each row that the plan changes in the sheet, both as the sheet shows it and as the store has it.
func (p *Plan) WrittenKeys() map[string]bool {
	keys := map[string]bool{}
	for _, push := range p.Pushes {
		keys[push.Key] = true
		keys[push.Row.Key] = true
	}
	for _, removal := range p.Removals {
		keys[removal.Key] = true
		keys[removal.Row.Key] = true
	}
	for _, key := range p.Appends {
		keys[key] = true
	}
	delete(keys, "")
	return keys
}

// Hold is a row that cannot be synced as it is, or has a cell that cannot.
type Hold struct {
	Row    *SheetRow
	Reason string
}

// Removal is a row of the sheet that the store has deleted, or that has left the tab's part of the store.
type Removal struct {
	Row *SheetRow
	Key string
	// Typed are the columns in which a person's edit goes with it.
	Typed []int
	// Leaves is set if the store still has the row.
	Leaves bool
}

// planner holds the rows matched by key.
type planner struct {
	Input
	Plan
	isKey []bool
	names []string
	// filled is a buffer for the columns that a new row fills. lastFilled has the last few different ones.
	filled     []int
	lastFilled [][]int
	matching
}

// New plans a merge. It changes nothing in its input.
func New(in Input) Plan { return planMerge(in).Plan }

func planMerge(in Input) *planner {
	p := &planner{Input: in, isKey: make([]bool, len(in.Columns))}
	for _, column := range in.Key {
		p.isKey[column] = true
	}
	p.names = in.columnNames()
	p.matchKeys()
	p.findRekeyedRows()
	if !in.Report {
		p.Accident = p.findAccident()
	}
	held := p.holdBack()
	if gained := max(0, len(in.Sheet)-in.Base.Len()); in.FirstFill {
		p.Fill = make([]NewRow, 0, gained)
	} else {
		p.Pulls = make([]Pull, 0, gained)
	}
	for i := range p.Sheet {
		switch {
		case p.inStep[i]:
		case p.isHeldBack(i, held):
			p.Edited = append(p.Edited, p.keys[i])
			p.keepHeld(&p.Sheet[i])
		case !p.isUnmatched[i] || !p.takeBack(i):
			p.planRow(i)
		}
	}
	refilled := p.fillClearedRows()
	for _, key := range p.missing {
		if p.Store.At(key) != nil && p.rekeyed[key] == nil {
			p.Gone = append(p.Gone, key)
		}
		if !held[key] && !refilled[key] {
			p.planMissing(key)
		}
	}
	// In a cleared tab, new rows would be put where Ctrl+Z brings the old ones back.
	cleared := (p.Accident != nil && p.rowsWithKey.Len() == 0) || len(refilled) > 0
	for _, key := range p.Order {
		if p.rowsWithKey.At(key) == 0 && p.Store.At(key) != nil && p.Base.Values(key) == nil && !cleared {
			p.Appends = append(p.Appends, key)
		}
	}
	// Deleting first frees unique values for the rows that come after.
	slices.SortStableFunc(p.Pulls, func(a, b Pull) int { return int(a.Op) - int(b.Op) })
	p.Keys, p.Missing = p.keys, len(p.missing) > 0
	return p
}

func (p *planner) isHeldBack(i int, held map[string]bool) bool {
	if held == nil || !p.isUnmatched[i] {
		return held[p.keys[i]]
	}
	return held[p.formerKeys[i]] || held[p.standInKey(&p.Sheet[i])]
}

// keepHeld lists a row that waits for a verdict, if it could not be stored anyway. Nothing is written to such a row.
func (p *planner) keepHeld(row *SheetRow) {
	reason, wasHeld := strings.CutPrefix(row.Status, HeldPrefix)
	switch {
	case row.Fault != "":
		p.Held = append(p.Held, Hold{row, row.Fault})
	case wasHeld && row.Values != nil:
		p.Held = append(p.Held, Hold{row, reason})
	}
}

// locked reports whether edits in a column are put back.
func (p *planner) locked(column int) bool {
	return p.Columns[column].ReadOnly || p.Forbidden[Update] != ""
}

// takeBack handles an unmatched row that is not to be stored as it is: it is removed, or gets its former key back. It reports whether
// the row is of that kind.
func (p *planner) takeBack(i int) bool {
	row, key := &p.Sheet[i], p.formerKeys[i]
	known := p.Base.Known(key)
	switch {
	case key == "" && p.mayBePeoples(i):
		return false
	case key == "":
		if !p.StoreWinsFirstSync && (p.Base.Len() == 0 || p.Base.Known(p.standInKey(row)).Verdict != Reject) {
			return false
		}
		removal := Removal{Row: row, Key: p.standInKey(row)}
		if p.Report {
			// It may come back, to its pop-up notes and its formulas.
			removal = Removal{Row: row, Key: p.keys[i], Typed: typedOver(row, nil), Leaves: true}
		}
		p.Removals = append(p.Removals, removal)
		return true
	case known.Verdict == Reject || slices.ContainsFunc(p.Key, p.locked):
		conflicts := []Conflict{{Column: p.Columns[p.Key[0]].Name, Winner: Store, Kept: key, Lost: row.Values.Key(p.Key), Reason: keyKept}}
		if !row.keyless() && known.Note != p.note(conflicts) {
			p.pull(Pull{Key: key, Base: known, Conflicts: conflicts})
		}
	case !row.keyless():
		return false
	case !row.Placeholder && !p.isStill(row):
		return true
	}
	p.Pushes = append(p.Pushes, Push{Row: row, Key: key, Columns: p.Key, Status: known.Note, Shared: true})
	return true
}

func (r *SheetRow) plain() bool {
	return r.Marks == nil && r.Fault == "" && r.Remark == "" && r.Status == ""
}

func (r *SheetRow) keyless() bool { return r.Placeholder || (r.Key == "" && r.Fault == "") }

// isStill reports whether a new row has been left alone for long enough that nobody is still typing it.
func (p *planner) isStill(row *SheetRow) bool {
	return p.First || p.lasted(row, Wait{Draft, row.Key + "\x00" + p.content(row.Values)})
}

func (p *planner) lasted(row *SheetRow, wait Wait) bool {
	over := p.Lasted(wait)
	if !over {
		p.Waiting = append(p.Waiting, row)
	}
	return over
}

// planRow plans a row of the sheet that is not in step.
func (p *planner) planRow(i int) {
	row, key := &p.Sheet[i], p.keys[i]
	if row.Values == nil {
		p.push(row, "", nil, "")
		return
	}
	known, stored := p.Base.Known(key), p.Store.At(key)
	isNew := known.Values == nil && stored == nil
	if !isNew && (known.Values == nil || p.edited(row, known.Values, Computed)) {
		p.Edited = append(p.Edited, key)
	}
	var reason string
	switch {
	case isNew && !row.Placeholder && !p.isStill(row):
		return // a status would only disturb whoever is typing
	case p.rowsWithKey.At(key) > 1:
		// Writing to either row would make the other one look edited.
		p.hold(row, "", nil, "another row has the same "+p.keyHeaders()+"; correct it in the row where it is wrong")
		return
	case row.Fault != "" && (isNew || (known.Verdict != Reject && !p.storeWinsFirst(known))):
		reason = row.Fault
	case isNew && p.formerKeys[i] != "":
		reason = p.rekey(row, p.formerKeys[i])
	case isNew:
		reason = p.planNew(row)
	case stored == nil && p.Outside[key] && known.Verdict != Reject && p.edited(row, known.Values, Typed):
		reason = EditedOutside
	case stored == nil && (p.Outside[key] || !p.outlivesDelete(row, known)):
		p.planRemoval(row, key, known)
		return
	case stored == nil:
		reason = p.restore(row, key, known)
	default:
		reason = p.mergeCells(row, key, known, stored)
	}
	p.planPush(row, key, known, stored, reason)
}

// EditedOutside is why an edit is not saved to a row that is about to leave the tab.
const EditedOutside = "this row is no longer among those that this tab shows, so it cannot be changed here; " +
	"undo the edit or delete the row, and it leaves the tab"

// outlivesDelete reports whether a row that the store has deleted is to be stored again: a person has edited it, or rejected the delete.
func (p *planner) outlivesDelete(row *SheetRow, known Known) bool {
	return known.Verdict.rejects() || (p.Forbidden[Insert] == "" && p.edited(row, known.Values, Typed))
}

// planRemoval takes a row that the store no longer shows off the sheet, once that is approved or its grace period is over.
func (p *planner) planRemoval(row *SheetRow, key string, known Known) {
	if known.Verdict == Approve || p.lasted(row, Wait{GoneFromStore, key}) {
		p.Removals = append(p.Removals, Removal{row, key, typedOver(row, known.Values), p.Outside[key]})
	}
}

// planPush plans what a row is to show: the store's changes, and its status. reason is why the row cannot be stored, if it cannot.
func (p *planner) planPush(row *SheetRow, key string, known Known, stored Row, reason string) {
	isNew := known.Values == nil && stored == nil
	switch storeChanges := p.storeChanges(row, known.Values, stored); {
	case reason != "":
		p.hold(row, key, storeChanges, reason)
	case isNew && row.Key == "":
		p.Pushes = append(p.Pushes, Push{Row: row, Stamp: true})
	default:
		unsynced := cmp.Or(row.Remark, p.disagreements(row, known.Values, stored))
		// A formula may come to agree once the row shows the store's changes.
		if row.Remark != "" || (unsynced != "" && storeChanges == nil) {
			p.Held = append(p.Held, Hold{row, unsynced})
		}
		p.push(row, key, storeChanges, strings.TrimSpace(known.Note+" "+unsynced))
	}
}

// storeWinsFirst reports whether the store wins all of a row, since the two are being matched for the first time.
func (p *planner) storeWinsFirst(known Known) bool {
	return p.StoreWinsFirstSync && known.Values == nil
}

// edited reports whether a cell that the store would take differs from the base.
// Formulas count if upTo is Computed.
func (p *planner) edited(row *SheetRow, base Row, upTo Mark) bool {
	for column, value := range row.Values {
		if value != base[column] && row.Mark(column) <= upTo && !p.locked(column) {
			return true
		}
	}
	return false
}

func typedOver(row *SheetRow, base Row) (columns []int) {
	for column, value := range row.Values {
		if base == nil || (value != base[column] && row.Mark(column) == Typed) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (p *planner) keyHeaders() string {
	var headers []string
	for _, column := range p.Key {
		headers = append(headers, p.Columns[column].Header)
	}
	return strings.Join(headers, " and ")
}

func (p *planner) planMissing(key string) {
	known, stored := p.Base.Known(key), p.Store.At(key)
	if p.rekeyed[key] != nil ||
		(known.Values != nil && known.Verdict == "" && (p.maybeRekeyed[key] || !p.Lasted(Wait{GoneFromSheet, key}))) {
		return
	}
	pull := Pull{Key: key}
	switch {
	case stored == nil, known.Verdict == Reject, p.Report:
	case p.changedInStore(known.Values, stored):
		pull.Conflicts = []Conflict{{Key: key, Winner: Store, Reason: "deleted in the sheet, and edited in the store"}}
		pull.Base.Note = "Conflict: this row was deleted here but changed in the " + p.StoreName + ", so it is back."
	case p.Forbidden[Delete] != "":
		pull.Base.Note = NotDeleted(p.Forbidden[Delete])
	default:
		pull.Write = Write{Op: Delete, Old: stored, Approved: known.Verdict == Approve}
	}
	p.Pulls = append(p.Pulls, pull)
}

func (p *planner) changedInStore(base, stored Row) bool {
	for column, value := range stored {
		if value != base[column] && !p.isKey[column] && !p.Columns[column].Formula {
			return true
		}
	}
	return false
}
