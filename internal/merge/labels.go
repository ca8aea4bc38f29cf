package merge

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A label is a text that a cell shows in place of its value, as a customer's name stands for an id. Rows are merged by their values, so a
// new label is no change to a row, and two rows with one label stay apart. The base keeps each label with the value that it stood for.

// Labels are those of a row, in the order of their columns. Each is spelled as its column, ":", its length in bytes, ":" and its text.
type Labels string

// All visits each label with its column.
func (l Labels) All(visit func(column int, label string) bool) {
	for rest := string(l); rest != ""; {
		var column, length int
		column, rest = cutNumber(rest)
		length, rest = cutNumber(rest)
		if column < 0 || length < 0 || length > len(rest) || !visit(column, rest[:length]) {
			return
		}
		rest = rest[length:]
	}
}

// cutNumber returns -1 if the text does not start with a number and a colon.
func cutNumber(text string) (number int, rest string) {
	digits, rest, _ := strings.Cut(text, ":")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return -1, ""
	}
	return number, rest
}

// At returns a column's label, which is empty if it has none.
func (l Labels) At(column int) string {
	for at, label := range l.All {
		if at == column {
			return label
		}
	}
	return ""
}

// With returns the labels with another in one column. An empty one removes it.
func (l Labels) With(column int, label string) Labels {
	if l.At(column) == label {
		return l
	}
	var before, after Labels
	for at, other := range l.All {
		if at < column {
			before += spellLabel(at, other)
		} else if at > column {
			after += spellLabel(at, other)
		}
	}
	return before + spellLabel(column, label) + after
}

func spellLabel(column int, label string) Labels {
	if label == "" {
		return ""
	}
	return Labels(strconv.Itoa(column) + ":" + strconv.Itoa(len(label)) + ":" + label)
}

// Moved returns the labels for new columns. from has the old position of each, or -1.
func (l Labels) Moved(from []int) (moved Labels) {
	for column, old := range from {
		moved += spellLabel(column, l.At(old))
	}
	return moved
}

// AsShown returns the row's values, with each label in the place of its value.
func (k Known) AsShown() Row {
	if k.Labels == "" {
		return k.Values
	}
	shown := slices.Clone(k.Values)
	for column, label := range k.Labels.All {
		if column < len(shown) {
			shown[column] = label
		}
	}
	return shown
}

// Version returns the row as a version of the tab has it, which after a rename is another although the values are the same.
// It passes over letter case and spaces in a label, since those are put right after each edit.
func (k Known) Version() Row {
	version := k.AsShown()
	for column, label := range k.Labels.All {
		if column < len(version) {
			version[column] = sheetcell.Fold(strings.Join(strings.Fields(label), " "))
		}
	}
	return version
}

// Show returns a value's label, or the value itself in a column without labels.
func (c *Column) Show(value string) string {
	if c.Label == nil {
		return value
	}
	return c.Label(value)
}

// Show returns a row as the tab is to show it.
func Show(columns []Column, row Row) Row {
	shown := slices.Clone(row)
	for column, value := range row {
		shown[column] = columns[column].Show(value)
	}
	return shown
}

// isOutdated reports whether a cell is to be written again although its value stays, since it has another label now, or none any more.
func (p *planner) isOutdated(row *SheetRow, column int) bool {
	c := &p.Columns[column]
	switch {
	case c.Formula || row.Mark(column) != Typed:
		return false
	case c.Label == nil:
		return row.Labels.At(column) != ""
	}
	return row.Labels.At(column) != c.Label(row.Values[column])
}

func (p *planner) hasOutdatedLabel(row *SheetRow) bool {
	for column := range p.Columns {
		if (p.Columns[column].Label != nil || row.Labels != "") && p.isOutdated(row, column) {
			return true
		}
	}
	return false
}

// seenLabels returns those for a row's new base, which has these values. A cell whose value the base does not take keeps its old label.
func seenLabels(row *SheetRow, values Row, old Known) Labels {
	labels := row.Labels
	for column := range row.Marks {
		if row.Mark(column) == Unknown || values[column] != row.Values[column] {
			labels = labels.With(column, old.Labels.At(column))
		}
	}
	return labels
}
