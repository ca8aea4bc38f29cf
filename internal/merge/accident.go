package merge

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Accident is a set of changes that nobody is likely to have meant. The plan leaves them out, and has all others.
type Accident struct {
	// ID differs for any other set of changes.
	ID       string
	Reason   string
	Findings []Finding
}

// Finding is one part of an accident.
type Finding struct {
	Kind   FindingKind `json:"kind"`
	Reason string      `json:"reason"`
	// Column is set if only the rows' cells in that column are held back.
	Column string   `json:"column"`
	Keys   []string `json:"keys"`
}

// FindingKind says what seems to have happened.
type FindingKind string

// The kinds, as the saved state spells them.
const (
	StoreRewound FindingKind = "store rewound"
	TabRewound   FindingKind = "tab rewound"
	RowsGone     FindingKind = "rows gone"
	PastedOver   FindingKind = "pasted over"
	Cascade      FindingKind = "cascade"
	ColumnHit    FindingKind = "column"
	TableEmptied FindingKind = "table emptied"
	TableRewound FindingKind = "table rewound"
)

// Keys returns the rows that a verdict on the findings is about.
func Keys(findings []Finding) (keys []string) {
	for _, f := range findings {
		keys = append(keys, f.Keys...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Has reports whether one of the findings is of a kind. The accident may be nil.
func (a *Accident) Has(kind FindingKind) bool {
	return a != nil && slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Kind == kind })
}

// differences are the rows that are not in step, without those that have a verdict.
type differences struct {
	// missing has the keys of rows that are gone from the tab, deleted of those that are gone from the store, and changed of those that
	// have other values in the store.
	missing, deleted, changed []string
	// edited and unmatched are indexes into Sheet. unmatched leaves out the rows whose key was only retyped.
	edited, unmatched []int
}

func (p *planner) findDifferences() (d differences) {
	d.missing = slices.DeleteFunc(slices.Clone(p.missing), func(key string) bool {
		// A cleared key is simply written back.
		return p.Store.At(key) == nil || p.Base.Known(key).Verdict != "" || (p.rekeyed[key] != nil && p.rekeyed[key].keyless())
	})
	for i, key := range p.keys {
		if p.inStep[i] {
			continue
		}
		known, stored := p.Base.Known(key), p.Store.At(key)
		if known.Values == nil || known.Verdict != "" || p.rowsWithKey.At(key) > 1 {
			continue
		}
		if stored == nil {
			if !p.Undone[key] && !p.Outside[key] {
				d.deleted = append(d.deleted, key)
			}
			continue
		}
		if p.edited(&p.Sheet[i], known.Values, Computed) {
			d.edited = append(d.edited, i)
		}
		if p.changedInStore(known.Values, stored) {
			d.changed = append(d.changed, key)
		}
	}
	d.unmatched = slices.DeleteFunc(slices.Clone(p.unmatched), func(i int) bool { return p.formerKeys[i] != "" })
	return d
}

func (p *planner) findAccident() *Accident {
	d := p.findDifferences()
	findings := p.findRewind(d)
	if findings == nil {
		findings = append(p.findLostRows(d), p.findHitColumns(d)...)
	}
	inStore := p.findRewoundTable(d)
	if inStore == nil {
		inStore = p.findEmptiedTable(d)
	}
	findings = append(findings, inStore...)
	if findings == nil {
		return nil
	}
	var reasons []string
	for _, f := range findings {
		if f.Reason != "" {
			reasons = append(reasons, f.Reason)
		}
	}
	return &Accident{ID: p.identify(findings), Reason: strings.Join(reasons, ", and "), Findings: findings}
}

// identify names the changes that the findings hold back, whatever the order of the rows.
func (p *planner) identify(findings []Finding) string {
	values := map[string]Row{}
	for i, key := range p.keys {
		if !p.inStep[i] && p.rowsWithKey.At(key) == 1 {
			values[key] = p.Sheet[i].Values
		}
	}
	var facts []string
	for _, f := range findings {
		// An application may never stop adding rows, so only their rough number counts.
		if f.Kind == Cascade || f.Kind == RowsGone {
			for effect, rows := range p.totalEffects(f.Keys) {
				facts = append(facts, fmt.Sprintf("%q %d", effect, bits.Len(uint(rows))))
			}
		}
		column := p.column(f.Column)
		for _, key := range f.Keys {
			var content string
			switch row := values[key]; {
			case row == nil, f.Kind == TableEmptied:
			case column >= 0:
				content = row[column]
			default:
				content = p.content(row)
			}
			facts = append(facts, fmt.Sprintf("%s %q %q %q", f.Kind, f.Column, key, content))
		}
	}
	slices.Sort(facts)
	sum := sha256.Sum256([]byte(strings.Join(facts, "\n")))
	return hex.EncodeToString(sum[:6])
}

func (p *planner) column(name string) int {
	return slices.IndexFunc(p.Columns, func(c Column) bool { return c.Name == name })
}

// stillHalted reports whether a finding of the last halt still holds, which it does while most of its rows still differ. It returns the
// finding with only those rows. Other changes go on during a halt, and would otherwise make the accident look like a small part of the
// table.
func (p *planner) stillHalted(kind FindingKind, column string, differing []string) (f Finding, stands bool) {
	i := slices.IndexFunc(p.Halted, func(f Finding) bool { return f.Kind == kind && f.Column == column })
	if i < 0 {
		return f, false
	}
	f = p.Halted[i]
	differs, left := setOf(differing), 0
	var keys []string
	for _, key := range f.Keys {
		if differs[key] {
			keys = append(keys, key)
		}
		// A row that has gone from both sides has not been put right.
		if differs[key] || (p.rowsWithKey.At(key) > 0 && p.Store.At(key) != nil) {
			left++
		}
	}
	f.Keys = keys
	return f, 2*len(keys) > left
}

func setOf(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// keysOf returns the keys under which rows of the sheet get a verdict.
func (p *planner) keysOf(rows []int) (keys []string) {
	for _, i := range rows {
		if p.isUnmatched[i] {
			keys = append(keys, p.standInKey(&p.Sheet[i]))
		} else {
			keys = append(keys, p.keys[i])
		}
	}
	return keys
}

// findRewind looks for a side that is back at an earlier time. Every row that differs in the tab then belongs to that finding.
func (p *planner) findRewind(d differences) []Finding {
	purged := p.countPurged(d.unmatched)
	if !p.Rewound && len(d.edited) == 0 && purged == 0 && p.Halted == nil {
		return nil
	}
	all := slices.Concat(d.missing, p.keysOf(d.edited), p.keysOf(d.unmatched))
	for _, kind := range []FindingKind{StoreRewound, TabRewound} {
		if f, stands := p.stillHalted(kind, "", all); stands {
			return []Finding{f}
		}
	}
	if p.Rewound && len(all) > 0 {
		reason := fmt.Sprintf(
			"the %s is older than the tab, as after a backup was restored, and the tab would change %s again",
			p.StoreName,
			countRows(len(all)),
		)
		return []Finding{{Kind: StoreRewound, Reason: reason, Keys: all}}
	}
	rolledBack := purged
	for _, i := range d.edited {
		if p.Base.Known(p.keys[i]).RollsBack(&p.Sheet[i], p.names) {
			rolledBack++
		}
	}
	if p.isRewind(rolledBack) || purged >= 5 {
		reason := fmt.Sprintf(
			"%d rows are as they were before the %s changed or deleted them, as after an old version of the tab was restored",
			rolledBack,
			p.StoreName,
		)
		return []Finding{{Kind: TabRewound, Reason: reason, Keys: all}}
	}
	return nil
}

// isRewind reports whether so many rows that are back at a former state are more than ordinary work.
func (p *planner) isRewind(rows int) bool { return rows > 20 || (rows >= 5 && 2*rows > p.Base.Len()) }

// tooMany reports whether deleting so many rows of the tab, or clearing so many cells of a column, needs a person's approval.
func (p *planner) tooMany(rows int) bool {
	if p.MaxDeletes > 0 {
		return rows > p.MaxDeletes
	}
	total := p.Base.Len()
	return (rows >= 2 && rows == total) || (rows >= 5 && 2*rows > total) || (rows > 20 && 10*rows > total) || rows > 1000
}

// findLostRows looks at the rows that are gone from the tab.
func (p *planner) findLostRows(d differences) []Finding {
	_, stands := p.stillHalted(RowsGone, "", d.missing)
	if !stands && !p.tooMany(len(d.missing)) && (!p.Wiped || len(d.missing) == 0) {
		return p.findCascade(d.missing)
	}
	reason := fmt.Sprintf("%d rows are gone from the tab, or have another key", len(d.missing))
	if effects := p.effectsOf(d.missing); effects != "" {
		reason += ", and deleting them would also " + effects
	}
	findings := []Finding{{Kind: RowsGone, Reason: reason, Keys: d.missing}}
	pasted := slices.Concat(p.keysOf(d.edited), p.keysOf(d.unmatched))
	if f, stands := p.stillHalted(PastedOver, "", pasted); stands {
		return append(findings, f)
	}
	// If there are about as many new rows as missing ones, they were pasted over those. If there are only a few, they are ordinary
	// edits.
	if 2*len(d.unmatched) >= len(d.missing) {
		return append(findings, Finding{Kind: PastedOver, Keys: pasted})
	}
	return findings
}

// findEmptiedTable looks for a store that has lost nearly all its rows. An application may delete many without a halt.
func (p *planner) findEmptiedTable(d differences) []Finding {
	gone, total := len(d.deleted), p.Base.Len()
	emptied := (gone >= 2 && gone == total) || (gone >= 5 && 5*gone >= 4*total)
	if p.MaxDeletes > 0 {
		emptied = gone > p.MaxDeletes
	}
	if _, stands := p.stillHalted(TableEmptied, "", slices.Concat(d.deleted, d.changed)); !emptied && (!stands || gone == 0) {
		return nil
	}
	f := Finding{Kind: TableEmptied, Reason: fmt.Sprintf("%d rows are gone from the %s", gone, p.Table), Keys: d.deleted}
	// If no row is left as it was, the changed ones may be new rows that were given old numbers.
	sinceHalt := slices.IndexFunc(p.Halted, func(f Finding) bool { return f.Kind == TableEmptied })
	switch {
	case sinceHalt >= 0:
		earlier := setOf(p.Halted[sinceHalt].Keys)
		f.Keys = append(f.Keys, slices.DeleteFunc(d.changed, func(key string) bool { return !earlier[key] })...)
	case gone+len(d.changed) == total:
		f.Keys = append(f.Keys, d.changed...)
	}
	return []Finding{f}
}

// holdBack returns the keys of the rows that the plan is to leave out. Cells that are held back become Unknown.
func (p *planner) holdBack() map[string]bool {
	if p.Accident == nil {
		return nil
	}
	held := map[string]bool{}
	var columns []int
	for _, f := range p.Accident.Findings {
		if f.Column != "" {
			columns = append(columns, p.column(f.Column))
		}
		for _, key := range f.Keys {
			held[key] = held[key] || f.Column == "" || p.rowsWithKey.At(key) == 0
		}
	}
	if columns == nil {
		return held
	}
	p.Sheet = slices.Clone(p.Sheet)
	for i := range p.Sheet {
		row := &p.Sheet[i]
		if p.inStep[i] || p.Base.Values(p.keys[i]) == nil {
			continue
		}
		marks := make([]Mark, len(p.Columns))
		copy(marks, row.Marks)
		for _, column := range columns {
			marks[column] = Unknown
		}
		row.Marks = marks
	}
	return held
}

func countRows(n int) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}
