package merge

import (
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// If a table is restored from a backup and the base is not, many rows return to former states at once. An application's jobs return
// rows to former states too, and this file tells the two apart.

// refill is what Reject becomes for the rows of a table that has gone back in time: the store takes them from the tab.
const refill Verdict = "refill"

// rejects reports whether a row's verdict is Reject, or what that has become.
func (v Verdict) rejects() bool { return v == Reject || v == refill }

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

// RewoundCells returns the tab's values that an approval of a rewound table overwrites. The tab may have their only copy.
func (in *Input) RewoundCells(findings []Finding) (conflicts []Conflict) {
	for _, f := range findings {
		if f.Kind != TableRewound {
			continue
		}
		for _, key := range f.Keys {
			shown := in.Base.Values(key)
			for column, stored := range in.Store.At(key) {
				if c := in.Columns[column]; shown != nil && shown[column] != stored && !c.Formula {
					conflicts = append(conflicts,
						Conflict{Key: key, Column: c.Name, Winner: Store, Kept: stored, Lost: shown[column], Reason: byApproval})
				}
			}
		}
	}
	return conflicts
}

// findRewoundTable looks for a table whose changes mostly lead back to former states. All its changed and deleted rows then wait.
func (p *planner) findRewoundTable(d differences) []Finding {
	all := slices.Concat(d.changed, d.deleted)
	if f, stands := p.stillHalted(TableRewound, "", all); stands {
		return []Finding{f}
	}
	back := 0
	// edited has the rows that would lose a person's edit, and written those that would only lose the store's own writes.
	var edited, written []string
	for _, key := range d.changed {
		known := p.Base.Known(key)
		if known.Former == "" {
			continue
		}
		then := known.Former.find(p.storedVersion(known, p.Store.At(key)), p.names)
		if then.times == 0 || p.Reverted[key] {
			continue
		}
		back++
		switch {
		case then.times > 1, known.Former.find(known.Version(), p.names).times > 0: // it has gone to and fro before
		case then.sheetChanged:
			edited = append(edited, key)
		default:
			written = append(written, key)
		}
	}
	// A job that resets a column gives all rows one value, so those count as one.
	suspect := p.countNewValues(edited)
	// A job takes back one change. A restore takes back all since the backup: new rows too, and changes to unrelated columns.
	if len(d.deleted) > 0 || !p.shareChangedColumn(slices.Concat(edited, written)) {
		suspect = len(edited) + p.countNewValues(written)
	}
	if 2*back <= len(d.changed) || !p.isRewind(suspect) {
		return nil
	}
	reason := fmt.Sprintf("%d rows of the %s are as they were earlier, as after a backup was restored", back, p.Table)
	return []Finding{{Kind: TableRewound, Reason: reason, Keys: all}}
}

// countNewValues counts some rows that the store has changed. Those that it gave the same values count as one.
func (p *planner) countNewValues(keys []string) int {
	different := map[string]bool{}
	for _, key := range keys {
		changes := slices.Clone(p.Store.At(key))
		for column, old := range p.Base.Values(key) {
			if changes[column] == old {
				changes[column] = ""
			}
		}
		different[p.content(changes)] = true
	}
	return len(different)
}

// shareChangedColumn reports whether there is a column that the store has changed in each of some rows.
func (p *planner) shareChangedColumn(keys []string) bool {
	for column := range p.Columns {
		isUnchanged := func(key string) bool { return p.Store.At(key)[column] == p.Base.Values(key)[column] }
		if !slices.ContainsFunc(keys, isUnchanged) {
			return true
		}
	}
	return false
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

// Unstored is for a row whose base has just got a person's edit. It reports whether the store kept its old values all the same, as it
// does for a read-only column. That would look like a row that has gone back, so the base that it returns has the edit among its former
// states, which findRewoundTable does not count.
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
