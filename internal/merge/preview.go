package merge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Fate is what a verdict does with one row.
type Fate string

// The fates, as a saved preview spells them.
const (
	DeleteFromStore Fate = "delete from store"
	RemoveFromTab   Fate = "remove from tab"
	ChangeInStore   Fate = "change in store"
	ChangeInTab     Fate = "change in tab"
	AddToStore      Fate = "add to store"
	ReturnToTab     Fate = "return to tab"
	StayHeld        Fate = "stay held"
)

// fates has the gravest first.
var fates = []Fate{DeleteFromStore, RemoveFromTab, ChangeInStore, ChangeInTab, AddToStore, ReturnToTab, StayHeld}

// A preview is saved with its halt, so it has only the first rows, and the start of each value.
const (
	maxPreviewRows  = 500
	maxPreviewBytes = 100_000
	maxPreviewValue = 200
)

// Preview is what each verdict on an accident would do.
type Preview struct {
	Approve Consequence `json:"approve"`
	Reject  Consequence `json:"reject"`
	// StoreRows, TabRows and HaltedRows count the rows of each side, and those that the accident is about.
	StoreRows  int `json:"storeRows"`
	TabRows    int `json:"tabRows"`
	HaltedRows int `json:"haltedRows"`
	// Rows has the first of the halted rows, starting with those that an approval deletes.
	Headers []string    `json:"headers"`
	Rows    []HaltedRow `json:"rows"`
}

// Consequence is what one verdict would do.
type Consequence struct {
	Rows map[Fate]int `json:"rows"`
	// Effects ends a sentence with what the deletes do to other rows, if anything.
	Effects string `json:"effects"`
}

// HaltedRow is one that waits for a verdict. Tab or Store is empty if that side lacks it, and a fate is if nothing happens to it.
type HaltedRow struct {
	// Number is its place in the tab, from 1, or 0.
	Number  int  `json:"number"`
	Tab     Row  `json:"tab"`
	Store   Row  `json:"store"`
	Approve Fate `json:"approve"`
	Reject  Fate `json:"reject"`
}

// Describe says what a verdict would do, as "delete 35 of 40 rows from shop.orders". table is what to call the store's side.
// The preview may be nil, for a halt that an earlier release has saved.
func (p *Preview) Describe(verdict Verdict, table string) string {
	if p == nil {
		return verdict.Meaning()
	}
	consequence := p.Approve
	if verdict == Reject {
		consequence = p.Reject
	}
	var phrases []string
	for _, fate := range fates {
		if rows := consequence.Rows[fate]; rows > 0 {
			phrases = append(phrases, p.phrase(fate, rows, table))
		}
	}
	if consequence.Effects != "" {
		phrases = append(phrases, consequence.Effects)
	}
	return cmp.Or(strings.Join(phrases, ", and "), "end the halt, and change no row")
}

func (p *Preview) phrase(fate Fate, rows int, table string) string {
	switch fate {
	case DeleteFromStore:
		return fmt.Sprintf("delete %d of %s from %s", rows, countRows(p.StoreRows), table)
	case RemoveFromTab:
		return fmt.Sprintf("remove %d of %s from the tab", rows, countRows(p.TabRows))
	case ChangeInStore:
		return fmt.Sprintf("overwrite cells in %d of %s of %s", rows, countRows(p.StoreRows), table)
	case ChangeInTab:
		return fmt.Sprintf("overwrite cells in %d of %s of the tab", rows, countRows(p.TabRows))
	case AddToStore:
		return fmt.Sprintf("add %s to %s", countRows(rows), table)
	case ReturnToTab:
		return fmt.Sprintf("put %s back in the tab", countRows(rows))
	default:
		return fmt.Sprintf("hold %s that cannot be saved", countRows(rows))
	}
}

// Meaning says what a verdict does with any accident.
func (v Verdict) Meaning() string {
	if v == Reject {
		return "restore it from the other side"
	}
	return "let it through"
}

// Meaning says what a verdict does, without counts. After a restore it names the side that wins, since that depends on whether the
// base was restored too. The accident may be nil.
func (a *Accident) Meaning(verdict Verdict) string {
	const keepTab, keepStore = "keep the tab's newer values on both sides", "give the tab the older values too"
	switch {
	case a == nil || len(a.Findings) > 1:
	case a.Has(TableRewound):
		return map[Verdict]string{Approve: keepStore, Reject: keepTab}[verdict]
	case a.Has(StoreRewound):
		return map[Verdict]string{Approve: keepTab, Reject: keepStore}[verdict]
	}
	return verdict.Meaning()
}

// rowID is a row of the tab by its number, or else one that the tab has lost by its key.
type rowID struct {
	number int
	key    string
}

// NewPreview plans each verdict on the input's accident as a cycle would, so that the two cannot disagree.
func NewPreview(in Input, accident *Accident) *Preview {
	approved := planVerdict(in, accident.Findings, Approve)
	halted := approved.rowsOf(setOf(Keys(accident.Findings)))
	approve := approved.fatesOf(halted)
	reject := planVerdict(in, accident.Findings, Reject).fatesOf(halted)

	preview := &Preview{StoreRows: in.Store.Len(), HaltedRows: len(halted)}
	for _, row := range in.Sheet {
		if row.Values != nil {
			preview.TabRows++
		}
	}
	for _, column := range in.Columns {
		preview.Headers = append(preview.Headers, shortText(column.Header))
	}
	preview.Approve = approved.consequenceOf(approve)
	preview.Reject = approved.consequenceOf(reject)

	size := 0
	for _, id := range approved.inOrder(halted, approve) {
		row := halted[id]
		row.Tab = shortRow(row.Tab)
		row.Store = shortRow(row.Store)
		row.Approve = approve[id]
		row.Reject = reject[id]
		for _, value := range slices.Concat(row.Tab, row.Store) {
			size += len(value) + len(`"",`)
		}
		if len(preview.Rows) == maxPreviewRows || size > maxPreviewBytes {
			break
		}
		preview.Rows = append(preview.Rows, row)
	}
	return preview
}

// planVerdict plans the merge that follows a verdict on some findings, once all grace periods are over.
func planVerdict(in Input, findings []Finding, verdict Verdict) *planner {
	in.Base = Base{in.Base.rows.Clone()}
	for key, ofRow := range RowVerdicts(findings, verdict) {
		known := in.Base.Known(key)
		known.Verdict = ofRow
		in.Base.Set(key, known)
	}
	in.Halted = nil
	in.FirstFill = false
	in.Rewound = false
	in.Lasted = func(Wait) bool { return true }
	in.Refusal = func(*SheetRow) string { return "" }
	return planMerge(in)
}

// rowsOf returns the rows that have one of the keys, or stand for one.
func (p *planner) rowsOf(keys map[string]bool) map[rowID]HaltedRow {
	rows := map[rowID]HaltedRow{}
	for i, row := range p.Sheet {
		if !p.isHeldBack(i, keys) {
			continue
		}
		stored := p.Store.At(p.keys[i])
		if p.isUnmatched[i] {
			stored = p.Store.At(p.formerKeys[i])
		}
		rows[rowID{number: row.Number}] = HaltedRow{Number: row.Number + 1, Tab: row.Values, Store: stored}
	}
	for _, key := range p.Gone {
		if keys[key] {
			rows[rowID{key: key}] = HaltedRow{Store: p.Store.At(key)}
		}
	}
	return rows
}

// fatesOf returns the gravest thing that the plan does with each of some rows.
func (p *planner) fatesOf(rows map[rowID]HaltedRow) map[rowID]Fate {
	found := map[rowID]Fate{}
	note := func(id rowID, fate Fate) {
		if _, wanted := rows[id]; wanted && gravity(fate) > gravity(found[id]) {
			found[id] = fate
		}
	}
	for _, pull := range p.Pulls {
		if pull.Row == nil {
			note(rowID{key: pull.Key}, pull.fate())
		} else {
			note(rowID{number: pull.Row.Number}, pull.fate())
		}
	}
	for _, push := range p.Pushes {
		if push.Stamp {
			note(rowID{number: push.Row.Number}, AddToStore)
		} else if push.Columns != nil {
			note(rowID{number: push.Row.Number}, ChangeInTab)
		}
	}
	for _, removal := range p.Removals {
		note(rowID{number: removal.Row.Number}, RemoveFromTab)
	}
	for _, hold := range p.Held {
		note(rowID{number: hold.Row.Number}, StayHeld)
	}
	return found
}

// gravity is higher for a graver fate, and 0 for none.
func gravity(fate Fate) int {
	if fate == "" {
		return 0
	}
	return len(fates) - slices.Index(fates, fate)
}

func (p Pull) fate() Fate {
	switch {
	case p.Op == Delete:
		return DeleteFromStore
	case p.Op == Update:
		return ChangeInStore
	case p.Op != Keep:
		return AddToStore
	case p.Row == nil:
		return ReturnToTab
	case p.Conflicts != nil:
		return ChangeInTab // its values have lost to the store's
	}
	return ""
}

func (p *planner) consequenceOf(byRow map[rowID]Fate) Consequence {
	counts := map[Fate]int{}
	var deleted []string
	for id, fate := range byRow {
		counts[fate]++
		if fate == DeleteFromStore {
			deleted = append(deleted, id.key)
		}
	}
	return Consequence{Rows: counts, Effects: p.effectsOf(deleted)}
}

// inOrder sorts rows by the gravity of their fate, and then as the tab has them, or else the store.
func (p *planner) inOrder(rows map[rowID]HaltedRow, byRow map[rowID]Fate) []rowID {
	places := map[string]int{}
	for place, key := range p.Order {
		if _, isLost := rows[rowID{key: key}]; isLost {
			places[key] = place
		}
	}
	return slices.SortedFunc(maps.Keys(rows), func(a, b rowID) int {
		return cmp.Or(gravity(byRow[b])-gravity(byRow[a]), a.number-b.number, places[a.key]-places[b.key], strings.Compare(a.key, b.key))
	})
}

func shortRow(row Row) (short Row) {
	for _, value := range row {
		short = append(short, shortText(value))
	}
	return short
}

func shortText(text string) string {
	return strings.ToValidUTF8(Excerpt(text, maxPreviewValue), "\uFFFD")
}
