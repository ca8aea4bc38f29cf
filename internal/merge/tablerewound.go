package merge

import (
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A table can be restored without the base, which then tells it by its rows' former states. An application takes rows back too, so only
// what a flag or a status would not do counts.

// refill is what Reject becomes for the rows of a table that has gone back in time: the store takes them from the tab.
const refill Verdict = "refill"

// RowVerdicts returns the verdict for each row of the findings. A row that is part of an accident in the tab too is no use as a source.
func RowVerdicts(findings []Finding, verdict Verdict) map[string]Verdict {
	verdicts := map[string]Verdict{}
	for _, f := range findings {
		for _, key := range f.Keys {
			if f.Kind != TableRewound || verdict != Reject {
				verdicts[key] = verdict
			} else if verdicts[key] == "" {
				verdicts[key] = refill
			}
		}
	}
	return verdicts
}

// judgeRefill lets a cell win if it has the whole value. That is no conflict, since the history keeps what the store had.
func judgeRefill(value string) (winner Side, reason string) {
	if sheetcell.IsShortened(value) {
		return Store, tooLong
	}
	return Sheet, ""
}

// findRewoundTable looks for a table whose changes mostly lead back to former states. All its changed and deleted rows then wait.
func (p *planner) findRewoundTable(d differences) []Finding {
	all := slices.Concat(d.changed, d.deleted)
	if f, stands := p.stillHalted(TableRewound, "", all); stands {
		return []Finding{f}
	}
	back := 0
	// losses has each of people's edits that would go. What the store wrote counts once, in however many rows it stands.
	losses := map[string]bool{}
	for _, key := range d.changed {
		known, stored := p.Base.Known(key), p.Store.At(key)
		if known.Former == "" {
			continue
		}
		then := known.Former.find(p.storedVersion(known, stored), p.names)
		if then.times == 0 || p.Reverted[key] {
			continue
		}
		back++
		switch {
		case then.times > 1, known.Former.find(known.Version(), p.names).times > 0: // it has gone to and fro before
		case then.sheetChanged:
			losses["edit "+key] = true
		default:
			losses["write "+p.content(replacedBy(stored, known.Values))] = true
		}
	}
	if 2*back <= len(d.changed) || !p.isRewind(len(losses)) {
		return nil
	}
	reason := fmt.Sprintf("%d rows of the %s are as they were earlier, as after a backup was restored", back, p.Table)
	return []Finding{{Kind: TableRewound, Reason: reason, Keys: all}}
}

// replacedBy returns the base's values in the cells where the store has others.
func replacedBy(stored, base Row) Row {
	replaced := make(Row, len(base))
	for column, value := range base {
		if value != stored[column] {
			replaced[column] = value
		}
	}
	return replaced
}

// storedVersion returns the Version that a row would have once the tab shows the store's values.
func (in *Input) storedVersion(known Known, stored Row) Row {
	shown := Known{Values: stored, Labels: known.Labels}
	for column, c := range in.Columns {
		if c.Label != nil && stored[column] != known.Values[column] {
			shown.Labels = shown.Labels.With(column, c.Label(stored[column]))
		}
	}
	return shown.Version()
}

// Unstored takes a row whose base has just got a person's edit. If the store has stayed at a former state, as when the column is
// read-only, it returns the base with the edit among the former states already, so that the store does not seem to have gone back.
func (in *Input) Unstored(key string) (known Known, unstored bool) {
	known, stored := in.Base.Known(key), in.Store.At(key)
	if known.Former == "" || stored == nil || slices.Equal(stored, known.Values) {
		return known, false
	}
	names := in.columnNames()
	unstored = known.Former.find(in.storedVersion(known, stored), names).times > 0
	known.Former = known.Former.With(known.Version(), names, Sheet)
	return known, unstored
}
