package guide

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

const (
	// MaxChoices is the longest list that Google is reported to take.
	MaxChoices = 500
	// MaxChoiceBytes bounds their text in all, which a reply repeats for each cell.
	MaxChoiceBytes = 50_000

	dropdownMark = "Pick from the list. (sheetsync "
)

// No rule is strict: the sync takes other spellings too, and says in the row why it refuses a value.
var (
	checkbox = gsheets.Rule{Type: gsheets.CheckboxRule, Help: "Tick for TRUE. (sheetsync)"}
	// A checkbox is never empty, so it would fill the rows under the table, and overrule the column's default in a new one.
	// An empty cell gets awaitingBox instead, which also tells it from one whose box a person has removed.
	awaitingBox = gsheets.Rule{Type: gsheets.DropdownRule, Values: []string{"TRUE", "FALSE"}, Help: "Pick TRUE or FALSE. (sheetsync)"}
)

// offered returns the choices for a dropdown, or none if they are too many. Google would take one that starts with = or + for a formula.
func offered(choices []string) (texts []string) {
	if len(choices) > MaxChoices {
		return nil
	}
	bytes := 0
	for _, choice := range choices {
		trimmed := strings.TrimSpace(choice)
		if trimmed != "" && trimmed[0] != '=' && trimmed[0] != '+' && !slices.Contains(texts, choice) {
			texts = append(texts, choice)
			bytes += len(choice)
		}
	}
	if bytes > MaxChoiceBytes {
		return nil
	}
	return texts
}

// dropdown returns a rule whose help ends in a digest of its choices, which shows whether a person has changed them.
func dropdown(choices []string) gsheets.Rule {
	if choices == nil {
		return gsheets.Rule{}
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", choices))
	return gsheets.Rule{Type: gsheets.DropdownRule, Values: choices, Help: fmt.Sprintf("%s%.3x)", dropdownMark, digest)}
}

// isMarked reports whether a rule is ours, as far as can be told without its values.
func isMarked(rule gsheets.Rule) bool {
	isList := rule.Help == awaitingBox.Help || strings.HasPrefix(rule.Help, dropdownMark)
	isBox := rule.Help == checkbox.Help
	return !rule.Strict && ((isList && rule.Type == gsheets.DropdownRule) || (isBox && rule.Type == gsheets.CheckboxRule))
}

// isUnchanged reports whether a marked rule still has the values that we gave it.
func isUnchanged(rule gsheets.Rule) bool {
	switch rule.Help {
	case checkbox.Help:
		return rule.Values == nil
	case awaitingBox.Help:
		return slices.Equal(rule.Values, awaitingBox.Values)
	}
	return rule.Values != nil && rule.Help == dropdown(rule.Values).Help
}

// ruleFor returns the rule that a column's guides give to some cells.
func (c Column) ruleFor(cells run) gsheets.Rule {
	switch {
	case c.Rule == "":
		return gsheets.Rule{}
	case !c.HasBoxes():
		return dropdown(c.choices)
	case cells.boolean || cells.help == checkbox.Help:
		return checkbox
	}
	return awaitingBox
}

// MissingBoxes returns the cells that await a checkbox in a tab that was read in detail. Each holds TRUE or FALSE, or is written.
func (s Set) MissingBoxes(tab *grid.Tab, isWritten func(row, at int) bool) (cells []gsheets.Range) {
	for _, c := range s.Columns {
		for row := tab.HeaderRow + 1; c.HasBoxes() && row < tab.End; row++ {
			cell := tab.Formatted.At(row, c.At)
			isFilled := cell.Kind == sheetcell.Boolean || isWritten(row, c.At)
			if cell.Help != awaitingBox.Help || !isFilled || !tab.Info.MayEditCell(row, c.At) {
				continue
			}
			if last := len(cells) - 1; last >= 0 && cells[last].Left == c.At && cells[last].Bottom == row {
				cells[last].Bottom++
			} else {
				cells = append(cells, gsheets.Range{Tab: s.Tab, Top: row, Bottom: row + 1, Left: c.At, Right: c.At + 1})
			}
		}
	}
	return cells
}

// SetBoxes returns the request that gives cells our checkbox.
func SetBoxes(cells gsheets.Range) gsheets.Request { return gsheets.SetRule(cells, checkbox) }

// BlankRules returns the rule for a blank row in each column of checkboxes, unless the last record is seen to have lost ours.
func (s Set) BlankRules(tab *grid.Tab) map[int]gsheets.Rule {
	rules := map[int]gsheets.Rule{}
	for _, c := range s.Columns {
		mayHaveBox := tab.Formatted == nil || tab.Formatted.At(tab.End-1, c.At).Help == checkbox.Help
		if c.HasBoxes() && mayHaveBox && tab.Info.ColumnTypes[c.At] == "" {
			rules[c.At] = awaitingBox
		}
	}
	return rules
}

// StartsWithBox reports whether the first row may have one of our checkboxes, even if it has no record.
func (s Set) StartsWithBox(tab *grid.Tab) bool {
	return slices.ContainsFunc(s.Columns, func(c Column) bool {
		return c.HasBoxes() && tab.Cell(tab.HeaderRow+1, c.At).Kind == sheetcell.Boolean
	})
}
