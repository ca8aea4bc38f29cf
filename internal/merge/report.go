package merge

import (
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A report is a tab whose store takes no write. Its input forbids every write too, and this file has what else sets it apart.

func (r *SheetRow) wasHeld() bool { return strings.HasPrefix(r.Status, HeldPrefix) }

// disownRepeats leaves each key to one row, so that a copy does not keep the record from being updated. The others count as new.
func (p *planner) disownRepeats() {
	likeness := func(i int) (score int) {
		row, key := &p.Sheet[i], p.keys[i]
		if !row.wasHeld() {
			score += 2
		}
		if content := p.content(row.Values); content == p.content(p.Base.Values(key)) || content == p.content(p.Store.At(key)) {
			score++
		}
		return score
	}
	owners := map[string]int{}
	for i, key := range p.keys {
		if p.rowsWithKey.At(key) < 2 {
			continue
		}
		if owner, met := owners[key]; !met || likeness(i) > likeness(owner) {
			owners[key] = i
		}
	}
	for i, key := range p.keys {
		if owner, repeats := owners[key]; repeats && owner != i {
			p.keys[i] = ""
		}
	}
	for key := range owners {
		p.rowsWithKey.Set(key, 1)
	}
}

// mayBePeoples reports whether a row that matches nothing at a report's first sync is to stay. The records of an earlier
// sync may have been lost, and the next may be too, so the archive is no place for what people have made.
func (p *planner) mayBePeoples(i int) bool {
	row := &p.Sheet[i]
	return p.Report && (p.keys[i] == "" || row.Annotated || row.wasHeld())
}

// findCleared returns the row of each missing key whose cells were only cleared: it is blank, and still between its neighbours.
func (p *planner) findCleared() map[string]int {
	if !p.Report || len(p.missing) == 0 || p.Scope != nil || p.Wiped {
		return nil
	}
	numbers := make(map[string]int, len(p.keys))
	for i, key := range p.keys {
		numbers[key] = p.Sheet[i].Number
	}
	cleared, taken := map[string]int{}, map[int]bool{}
	top := p.Top
	var gone []string
	fill := func() {
		for i, key := range gone {
			if p.IsVacant(top+i) && !taken[top+i] {
				cleared[key], taken[top+i] = top+i, true
			}
		}
	}
	for _, key := range p.Previous {
		number, present := numbers[key]
		if !present {
			gone = append(gone, key)
			continue
		}
		if number == top+len(gone) {
			fill()
		}
		top, gone = number+1, nil
	}
	fill()
	return cleared
}

// fillClearedRows puts the records back into the rows that were cleared, where people's notes on them are. It returns their keys.
func (p *planner) fillClearedRows() map[string]bool {
	keys, rows := map[string]bool{}, map[int]bool{}
	var pushes []Push
	all := sheetcell.Sequence(len(p.Columns))
	for key, number := range p.findCleared() {
		if p.Base.Values(key) == nil || p.Store.At(key) == nil || p.rekeyed[key] != nil || !p.Lasted(Wait{GoneFromSheet, key}) {
			continue
		}
		row := &SheetRow{Number: number, Values: make(Row, len(all))}
		pushes = append(pushes, Push{Row: row, Key: key, Columns: all, Shared: true})
		keys[key], rows[number] = true, true
	}
	if pushes != nil {
		// A status that was left in such a row waits for the next plan.
		p.Pushes = append(slices.DeleteFunc(p.Pushes, func(push Push) bool { return rows[push.Row.Number] }), pushes...)
		slices.SortFunc(p.Pushes, func(a, b Push) int { return a.Row.Number - b.Row.Number })
	}
	return keys
}
