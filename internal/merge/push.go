package merge

import (
	"fmt"
	"slices"
	"strings"
)

// Push is a change to one row of the sheet.
type Push struct {
	Row *SheetRow
	// Key is that of the stored row whose values the Columns are to show.
	Key     string
	Columns []int
	// Status is what the row's status is to be.
	Status string
	// Stamp asks for a placeholder as the key. A new row gets one before it is stored,
	// or a crash in between would store it twice.
	Stamp bool
	// Shared is set if other rows may show the same key, so that only its values tell this one.
	Shared bool
	// Adds is set if the row is blank, and is to show a record that the base lacks. New plans those as Appends.
	Adds bool
}

// HeldPrefix starts the status of a held row.
const HeldPrefix = "Not saved: "

// NotDeleted returns the status of a row that is back, since its delete was refused.
func NotDeleted(reason string) string { return "Not deleted: " + reason + "." }

// storeChanges returns the columns in which the store has changed and the sheet has not. They include a cell with a formula of its own,
// which the store's value replaces, but not a column of formulas.
func (p *planner) storeChanges(row *SheetRow, base, stored Row) (columns []int) {
	if base == nil {
		return nil
	}
	for column, value := range stored {
		writable := row.Mark(column) == Typed || (row.Mark(column) == Computed && !p.isKey[column])
		isNews := value != base[column] || p.isOutdated(row, column)
		if isNews && row.Values[column] == base[column] && writable && !p.Columns[column].Formula {
			columns = append(columns, column)
		}
	}
	return columns
}

// disagreements tells of the store's values that the row does not show, since nothing is written into a column of formulas.
func (p *planner) disagreements(row *SheetRow, base, stored Row) string {
	var sentences []string
	for column, c := range p.Columns {
		if !c.Formula || base == nil || stored == nil || row.Mark(column) == Unknown {
			continue
		}
		if row.Values[column] == base[column] && stored[column] != base[column] {
			sentences = append(sentences, p.disagreement(row, column, base[column], stored[column]))
		}
	}
	return strings.Join(sentences, " ")
}

func (p *planner) disagreement(row *SheetRow, column int, shown, stored string) string {
	shown, stored = p.Columns[column].Show(shown), p.Columns[column].Show(stored)
	here := "its formula gives " + Quote(shown)
	if row.Mark(column) == Typed {
		here = "it is a column of formulas, and has " + Quote(shown) + " here"
	}
	return fmt.Sprintf("%s is not synced: %s, but the %s has %s.", p.Columns[column].Header, here, p.StoreName, Quote(stored))
}

// Announce has a row's status say something else than the plan would, unless the row is about to go.
func (p *Plan) Announce(row *SheetRow, status string) {
	if slices.ContainsFunc(p.Removals, func(r Removal) bool { return r.Row.Number == row.Number }) {
		return
	}
	i, found := slices.BinarySearchFunc(p.Pushes, row.Number, func(push Push, number int) int { return push.Row.Number - number })
	if !found {
		p.Pushes = slices.Insert(p.Pushes, i, Push{Row: row})
	}
	push := &p.Pushes[i]
	push.Status = status
	if row.Status == status && push.Columns == nil && !push.Stamp {
		p.Pushes = slices.Delete(p.Pushes, i, i+1)
	}
}

func (p *planner) push(row *SheetRow, key string, columns []int, status string) {
	if row.StatusTaken {
		status = row.Status
	}
	if len(columns) > 0 || status != row.Status {
		p.Pushes = append(p.Pushes, Push{Row: row, Key: key, Columns: columns, Status: status})
	}
}

func (p *planner) hold(row *SheetRow, key string, columns []int, reason string) {
	p.Held = append(p.Held, Hold{row, reason})
	p.push(row, key, columns, HeldPrefix+reason)
}
