package gsheets

import (
	"context"
	"slices"

	"google.golang.org/api/sheets/v4"
)

// Rule is a cell's data validation. The zero value is none.
type Rule struct {
	// Type is that of its condition.
	Type   string
	Values []string
	// Help is shown to whoever selects the cell.
	Help string
	// Strict is set if Sheets refuses what does not meet it, and does not just mark the cell.
	Strict bool
}

// The types of rule that show as a control.
const (
	CheckboxRule = "BOOLEAN"
	DropdownRule = "ONE_OF_LIST"
)

// SetRule gives cells a rule in place of any that they have, even in rows that a filter hides.
func SetRule(r Range, rule Rule) Request {
	request := &sheets.SetDataValidationRequest{Range: r.grid(), FilteredRowsIncluded: true}
	if rule.Type != "" {
		request.Rule = &sheets.DataValidationRule{
			Condition:    conditionOf(rule.Type, rule.Values),
			InputMessage: rule.Help,
			Strict:       rule.Strict,
			ShowCustomUi: rule.Type == DropdownRule,
		}
	}
	return encode(sheets.Request{SetDataValidation: request})
}

func conditionOf(kind string, values []string) *sheets.BooleanCondition {
	condition := &sheets.BooleanCondition{Type: kind}
	for _, value := range values {
		condition.Values = append(condition.Values, &sheets.ConditionValue{UserEnteredValue: value})
	}
	return condition
}

// RuledCell is what ReadRules tells of a cell.
type RuledCell struct {
	Rule Rule
	// Boolean is nil unless it holds TRUE or FALSE.
	Boolean *bool
}

// ReadRules visits the cells of some ranges, though not always those without a rule or a value. Google repeats a rule for
// each of its cells, so the values of a dropdown are read only withValues, which is for few cells.
func (c *Client) ReadRules(ctx context.Context, ranges []Range, withValues bool, visit func(row, column int, cell RuledCell)) error {
	fields := "effectiveValue(boolValue),dataValidation(inputMessage,strict,condition(type))"
	if withValues {
		fields = "dataValidation(inputMessage,strict,condition(type,values(userEnteredValue)))"
	}
	reply, err := c.readGridData(ctx, ranges, fields)
	if err != nil {
		return err
	}
	for _, tab := range reply.Tabs {
		// The reply may be shared with other tabs.
		if !slices.ContainsFunc(ranges, func(r Range) bool { return r.Tab == tab.Properties.ID }) {
			continue
		}
		for _, block := range tab.Blocks {
			for down, row := range block.Rows {
				for across, cell := range row.Cells {
					visit(block.Top+down, block.Left+across, cell.ruled())
				}
			}
		}
	}
	return nil
}

func (d cellData) ruled() RuledCell {
	rule := Rule{Type: d.Rule.Condition.Type, Help: d.Rule.Help, Strict: d.Rule.Strict}
	for _, value := range d.Rule.Condition.Values {
		rule.Values = append(rule.Values, value.Text)
	}
	return RuledCell{rule, d.Value.Boolean}
}
