package book

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

func (tx *Tx) addConditionalFormat(r *wire.AddConditionalFormatRuleRequest) error {
	rule := r.Rule
	if len(rule.Ranges) == 0 || rule.BooleanRule == nil || rule.BooleanRule.Condition == nil {
		return wire.Invalid("A conditional format needs a range and a rule with a condition.")
	}
	if err := cmp.Or(checkFormatCondition(rule.BooleanRule.Condition), checkConditionalLook(rule.BooleanRule.Format)); err != nil {
		return err
	}
	var t *tab
	var ranges []wire.GridRange
	for _, given := range rule.Ranges {
		a, err := tx.clipped(&given)
		if err != nil {
			return err
		}
		if t != nil && a.tab != t {
			return wire.Invalid("All ranges of a conditional format must be on the same grid.")
		}
		if err := tx.mayCover(a); err != nil {
			return err
		}
		t = a.tab
		ranges = append(ranges, given)
	}
	if r.Index < 0 || r.Index > len(t.conditional) {
		return wire.Invalid("Invalid conditional format index: %d", r.Index)
	}
	boolean := wire.BooleanRule{Condition: rule.BooleanRule.Condition, Format: tidy(rule.BooleanRule.Format)}
	t.conditional = slices.Insert(t.conditional, r.Index, wire.ConditionalFormatRule{Ranges: ranges, BooleanRule: &boolean})
	return nil
}

func checkFormatCondition(c *wire.BooleanCondition) error {
	if slices.Contains([]wire.ConditionType{"ONE_OF_LIST", "ONE_OF_RANGE", "BOOLEAN", "TEXT_NOT_EQ"}, c.Type) {
		return wire.Invalid("ConditionType '%s' is not supported in conditional formats.", c.Type)
	}
	if slices.ContainsFunc(c.Values, isFormulaOperand) {
		return wire.NotImplemented("formulas in conditional formats")
	}
	return checkCondition(c)
}

func isFormulaOperand(v wire.ConditionValue) bool {
	return strings.HasPrefix(v.UserEnteredValue, "=") || strings.HasPrefix(v.UserEnteredValue, "+")
}

func checkConditionalLook(given *wire.CellFormat) error {
	format := valueOr(given, wire.CellFormat{})
	font := valueOr(format.TextFormat, wire.TextFormat{})
	format.BackgroundColor = nil
	format.BackgroundColorStyle = nil
	format.TextFormat = nil
	if format != (wire.CellFormat{}) || font.FontFamily != "" || font.FontSize != 0 || font.Underline != nil || font.Link != nil {
		return wire.Invalid(
			"ConditionalFormatRule.format only supports bold, italic, strikethrough, foreground color and background color.",
		)
	}
	return nil
}

func (tx *Tx) deleteConditionalFormat(r *wire.DeleteConditionalFormatRuleRequest) (*wire.DeleteConditionalFormatRuleResponse, error) {
	t, err := tx.grid(r.SheetID)
	if err != nil {
		return nil, err
	}
	if r.Index < 0 || r.Index >= len(t.conditional) {
		return nil, wire.Invalid("No conditional format on sheet: %d at index: %d", r.SheetID, r.Index)
	}
	rule := t.conditional[r.Index]
	for _, covered := range rule.Ranges {
		if err := tx.mayCover(t.area(covered)); err != nil {
			return nil, err
		}
	}
	t.conditional = slices.Delete(t.conditional, r.Index, r.Index+1)
	return &wire.DeleteConditionalFormatRuleResponse{Rule: rule}, nil
}

// conditionalLook returns the format of the first rule that a cell meets, or nil.
func (b *Book) conditionalLook(t *tab, index, column int) *wire.CellFormat {
	c := t.rows.at(index).at(column).effective()
	here := area{t, span{index, index + 1}, span{column, column + 1}}
	for _, rule := range t.conditional {
		covers := slices.ContainsFunc(rule.Ranges, func(r wire.GridRange) bool { return t.area(r).overlaps(here) })
		if covers && meets(c, b.shown(c), rule.BooleanRule.Condition) {
			return rule.BooleanRule.Format
		}
	}
	return nil
}
