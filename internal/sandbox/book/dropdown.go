package book

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// maxListItems is the limit that Apps Script reports. The API's reference gives none.
const maxListItems = 500

func isList(rule *wire.DataValidationRule) bool {
	return rule != nil && rule.Condition != nil && rule.Condition.Type == "ONE_OF_LIST"
}

func (b *Book) checkListRule(rule *wire.DataValidationRule) error {
	switch {
	case !isList(rule), b.rules.Assume.ListsTakeAnything:
		return nil
	case len(rule.Condition.Values) == 0:
		return wire.Invalid("ConditionType 'ONE_OF_LIST' requires at least one ConditionValue.")
	case len(rule.Condition.Values) > maxListItems:
		return wire.Invalid("The data validation rule has more items than the limit of %d.", maxListItems)
	case slices.ContainsFunc(rule.Condition.Values, isFormulaOperand):
		return wire.Invalid("Formulas are not supported in the values of ConditionType 'ONE_OF_LIST'.")
	}
	return nil
}

// choices returns what a cell's dropdown offers, if it shows one.
func choices(rule *wire.DataValidationRule) (texts []string) {
	if !isList(rule) || !rule.ShowCustomUI {
		return nil
	}
	for _, value := range rule.Condition.Values {
		texts = append(texts, value.UserEnteredValue)
	}
	return texts
}
