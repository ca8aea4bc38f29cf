package merge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/secret"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

func (p *planner) note(conflicts []Conflict) string { return Note(conflicts, p.Columns, p.StoreName) }

// Note tells the sheet of a row's conflicts. storeName is what the store's side is called.
func Note(conflicts []Conflict, columns []Column, storeName string) string {
	const most = 3
	var parts []string
	for _, c := range conflicts[:min(most, len(conflicts))] {
		header := c.Column
		if i := slices.IndexFunc(columns, func(column Column) bool { return column.Name == c.Column }); i >= 0 {
			header = columns[i].Header
			c.Lost = columns[i].Show(c.Lost)
		}
		lost := "blank"
		if c.Lost != "" {
			lost = Quote(c.Lost)
		}
		switch {
		case c.Column == "":
			parts = append(parts, "this row was deleted in the "+storeName+" but edited here, so it is back")
		case c.Winner == Sheet:
			parts = append(parts, fmt.Sprintf("%s replaced %s from the %s", header, lost, storeName))
		default:
			parts = append(parts, fmt.Sprintf("%s was %s here, but the %s's value stands (%s)", header, lost, storeName, c.Reason))
		}
	}
	if len(conflicts) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(conflicts)-most))
	}
	return "Conflict: " + strings.Join(parts, "; ") + "."
}

// Printable returns the conflict with less of each value that was too long for a cell. The log has only the start of such
// a value, which may end inside a secret.
func (c Conflict) Printable() Conflict {
	for _, value := range []*string{&c.Kept, &c.Lost} {
		if sheetcell.IsShortened(*value) {
			*value = Excerpt(*value, sheetcell.MaxCellUnits/4)
		}
	}
	return c
}

// Quote spells the start of a value for a message.
func Quote(value string) string { return strconv.Quote(Excerpt(value, 60)) }

// Excerpt cuts a value to so many characters for a message, without splitting a secret.
func Excerpt(value string, length int) string { return secret.Excerpt(value, length) }
