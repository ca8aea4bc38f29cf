package merge

import (
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Pull is what one row changes in the store, the base and the conflict log. All of it happens, or none.
type Pull struct {
	Write
	// Key is the row's key so far, which is empty for an Insert. Row is nil if the sheet has lost it.
	Key       string
	Row       *SheetRow
	Base      Known
	Conflicts []Conflict
	// Unwritten has the read-only columns of a new row that have something typed in them.
	Unwritten []int
}

// NewRow is a pull that only inserts some columns of a row, in an eighth of the room.
type NewRow struct {
	row     *SheetRow
	columns []int
}

// Pull returns it in full.
func (n NewRow) Pull() Pull {
	base := Known{Values: n.row.Values, Labels: n.row.Labels}
	return Pull{Write: Write{Op: Insert, New: n.row.Values, Columns: n.columns}, Row: n.row, Base: base}
}

// Applied returns the row's key and base, and the conflicts to log, once the write has left stored in the store.
func (p Pull) Applied(stored Row, keyColumns []int) (key string, known Known, conflicts []Conflict) {
	key = p.Key
	known = p.Base
	conflicts = slices.Clone(p.Conflicts)
	if stored != nil {
		key = stored.Key(keyColumns)
	}
	known.Alias = ""
	if p.Row != nil && p.Row.Key != key {
		known.Alias = p.Row.Key
	}
	if p.Unwritten != nil && !slices.ContainsFunc(p.Unwritten, func(column int) bool { return stored[column] != p.New[column] }) {
		// The store has those very values, as for a deleted row that has come back.
		known.Note, conflicts = "", nil
	}
	for i := range conflicts {
		conflicts[i].Key = key
	}
	return key, known, conflicts
}

// OnlyTheStart is why a value that was shortened for its cell is not saved.
const OnlyTheStart = "this is only the start of a text that was too long to show; undo that edit, or type another value"

// pull adds a pull, unless the store has refused it already.
func (p *planner) pull(pull Pull) (reason string) {
	if pull.Op != Keep {
		reason = p.Refusal(pull.Row)
		if reason != "" {
			return reason
		}
	}
	for _, column := range pull.Columns {
		// A new row may be a deleted one, of which the store still has the whole text.
		if pull.Op != Insert && sheetcell.IsShortened(pull.New[column]) {
			return p.Columns[column].Header + ": " + OnlyTheStart
		}
	}
	// What a report finds at its first sync is mostly its own older values.
	if len(pull.Conflicts) > 0 && (!p.Report || !p.StoreWinsFirstSync) {
		pull.Base.Note = p.note(pull.Conflicts)
		pull.Base.Shown = false
	}
	if p.FirstFill && pull.Op == Insert && pull.Key == "" && pull.Conflicts == nil {
		p.Fill = append(p.Fill, NewRow{pull.Row, pull.Columns})
	} else {
		p.Pulls = append(p.Pulls, pull)
	}
	return ""
}

// seen returns the new base of a row: its values, but the old base in the cells whose formulas have no result.
func seen(row *SheetRow, base Row) Row {
	if !slices.Contains(row.Marks, Unknown) || base == nil {
		return row.Values
	}
	values := slices.Clone(row.Values)
	for column, mark := range row.Marks {
		if mark == Unknown {
			values[column] = base[column]
		}
	}
	return values
}

// planNew plans a row that neither the base nor the store has.
func (p *planner) planNew(row *SheetRow) (reason string) {
	if reason := p.Forbidden[Insert]; reason != "" {
		return reason
	}
	pull := NewRow{row, p.filled[:0]}.Pull()
	var lacking []string
	for column, value := range row.Values {
		switch c := &p.Columns[column]; {
		case p.isKey[column] && row.keyless() && p.supplied(column):
		case value == "" && p.isKey[column]:
			lacking = append(lacking, c.Header)
		case value == "":
		case !c.ReadOnly || c.SetOnce || p.isKey[column]:
			pull.Columns = append(pull.Columns, column)
		case row.Mark(column) == Typed:
			pull.Conflicts = append(pull.Conflicts, Conflict{Column: c.Name, Winner: Store, Lost: value, Reason: readOnly})
			pull.Unwritten = append(pull.Unwritten, column)
		}
	}
	p.filled = pull.Columns
	pull.Columns = p.shareFilled()
	switch {
	case lacking != nil:
		return "a new row needs a value in " + strings.Join(lacking, ", ")
	case row.Key == "":
		return ""
	}
	return p.pull(pull)
}

// shareFilled returns a copy of filled. Most new rows fill the same columns as one shortly before them, and get the same copy.
func (p *planner) shareFilled() []int {
	const remembered = 8
	for _, columns := range p.lastFilled {
		if slices.Equal(columns, p.filled) {
			return columns
		}
	}
	columns := slices.Clone(p.filled)
	p.lastFilled = append(p.lastFilled[max(0, len(p.lastFilled)-remembered+1):], columns)
	return columns
}

// rekey gives a stored row the key that a person typed.
func (p *planner) rekey(row *SheetRow, key string) (reason string) {
	base := slices.Clone(p.Base.Values(key))
	for _, column := range p.Key {
		base[column] = row.Values[column]
	}
	return p.pull(
		Pull{
			Write: Write{Op: Update, Old: p.Store.At(key), New: row.Values, Columns: p.Key},
			Key:   key,
			Row:   row,
			Base:  Known{Values: base, Labels: p.Base.Known(key).Labels},
		},
	)
}

// restore brings back a row that the store has deleted.
func (p *planner) restore(row *SheetRow, key string, known Known) (reason string) {
	if row.Fault != "" {
		return row.Fault
	}
	pull := Pull{Write: Write{Op: Restore}, Key: key, Row: row, Base: Known{Values: seen(row, known.Values)}}
	pull.Base.Labels = seenLabels(row, pull.Base.Values, known)
	pull.New = slices.Clone(pull.Base.Values)
	for column, c := range p.Columns {
		oneWay := c.ReadOnly && !p.isKey[column]
		if oneWay {
			pull.New[column] = known.Values[column]
		}
		// Until a conflict has been shown, the base may hold what someone typed in a read-only cell.
		tainted := oneWay && known.Note != "" && !known.Shown
		// A new row may be deleted before the tab shows the defaults that it was given.
		takesDefault := pull.New[column] == "" && !p.isKey[column] && (c.NeverBlank || row.Placeholder)
		if !c.Generated && !tainted && !takesDefault && (!p.isKey[column] || !row.Placeholder) {
			pull.Columns = append(pull.Columns, column)
		}
	}
	if !known.Verdict.rejects() {
		pull.Conflicts = []Conflict{{Winner: Sheet, Reason: "deleted in the store, and edited in the sheet"}}
	}
	if row.Placeholder {
		pull.Op = Insert // under a new number
	}
	return p.pull(pull)
}

// The reasons for which the sheet's value loses, whatever the policy.
const (
	readOnly   = "the column is read-only"
	tooLong    = "the stored value is too long to edit here"
	rejected   = "a halt was answered with reject"
	byApproval = "a halt was answered with approve"
	keyKept    = "the key may not change"
)

// mergeCells plans a row that both sides have.
func (p *planner) mergeCells(row *SheetRow, key string, known Known, stored Row) (reason string) {
	if row.Marks == nil && known.plain() && slices.Equal(row.Values, known.Values) && row.Labels == known.Labels {
		return ""
	}
	pull := Pull{Key: key, Row: row, Base: Known{Values: seen(row, known.Values)}}
	for column := range row.Values {
		p.mergeCell(&pull, column, known, stored[column])
	}
	pull.Base.Labels = seenLabels(row, pull.Base.Values, known)
	if pull.Columns != nil {
		pull.Write = Write{Op: Update, Old: stored, New: row.Values, Columns: pull.Columns}
	}
	if keepsNote(row, known) {
		pull.Base.Note = known.Note
		pull.Base.Shown = known.Note != "" && (known.Shown || strings.HasPrefix(row.Status, known.Note))
	}
	sameBase := slices.Equal(pull.Base.Values, known.Values) && pull.Base.Note == known.Note && pull.Base.Shown == known.Shown &&
		known.Verdict == "" && (known.Alias == "" || known.Alias == row.Key) && pull.Base.Labels == known.Labels
	if sameBase && pull.Op == Keep && pull.Conflicts == nil {
		return ""
	}
	return p.pull(pull)
}

// mergeCell adds to a pull what comes of one cell of its row: a write to the store, a conflict, both or neither.
func (p *planner) mergeCell(pull *Pull, column int, known Known, stored string) {
	c := p.Columns[column]
	value, mark := pull.Row.Values[column], pull.Row.Mark(column)
	base := ""
	if known.Values != nil {
		base = known.Values[column]
	}
	// A cell that equals its base is no edit, and neither is a blank in a column of formulas that has no base yet. But after
	// a rejected TRUNCATE the base does not count, since the stored row may be another that was given the same number.
	// Nor does it for a table that is refilled.
	unedited := value == base && ((known.Values != nil && !known.Verdict.rejects()) || c.Formula)
	if unedited || value == stored || p.isKey[column] || mark == Unknown {
		return
	}
	// A formula's result is looked at again once the cells that it depends on are put back.
	if mark == Computed && known.Verdict == Reject {
		pull.Base.Values = slices.Clone(pull.Base.Values)
		pull.Base.Values[column] = base
		return
	}
	winner, why := p.judge(pull.Row, pull.Key, column, known, stored)
	conflict := Conflict{Column: c.Name, Winner: winner, Kept: stored, Lost: value, Reason: why}
	if winner == Sheet {
		pull.Columns = append(pull.Columns, column)
		conflict.Kept, conflict.Lost = value, stored
	}
	if why != "" {
		pull.Conflicts = append(pull.Conflicts, conflict)
	}
}

// keepsNote reports whether a row's note stays, which it does until a person edits the row or clears its status.
func keepsNote(row *SheetRow, known Known) bool {
	if known.Shown && row.Status == "" {
		return false
	}
	return known.Values == nil || typedOver(row, known.Values) == nil
}

// judge picks the winner of a cell whose value in the sheet is not the stored one. The reason is empty if nothing is lost.
func (p *planner) judge(row *SheetRow, key string, column int, known Known, stored string) (winner Side, reason string) {
	c, value := p.Columns[column], row.Values[column]
	const both = "changed on both sides"
	reason = both
	switch {
	case known.Values == nil:
		reason = "different when the two were first matched"
	case known.Values[column] == stored:
		reason = ""
	}
	switch {
	case p.storeWinsFirst(known) && value == "":
		return Store, ""
	case p.storeWinsFirst(known):
		return Store, reason
	case known.Verdict == Reject:
		return Store, rejected
	case row.Mark(column) == Computed && (p.locked(column) || sheetcell.IsShortened(stored)):
		return Store, "" // nobody typed the result, so nothing is lost
	case c.ReadOnly:
		return Store, readOnly
	case p.locked(column):
		return Store, p.Forbidden[Update]
	case sheetcell.IsShortened(stored):
		return Store, tooLong
	case known.Verdict == refill:
		return judgeRefill(value)
	case reason == both && c.Formula && strings.Contains(row.Status, p.disagreement(row, column, known.Values[column], stored)):
		return Sheet, reason // the status told of the store's write before the result changed
	case reason == "", known.Values == nil && stored == "":
		return Sheet, reason
	case known.Values == nil && value == "":
		return Store, reason
	case c.Policy == SheetWins, c.Policy == LastWriteWins && reason == both && p.SheetIsLater(key, column):
		return Sheet, reason
	}
	return Store, reason
}
