package book

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sandbox/locale"
	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// filteredArea returns the cells of a filter that is about to be set.
func (tx *Tx) filteredArea(filter wire.BasicFilter) (area, error) {
	if filter.TableID != "" {
		table := tx.tableWithID(filter.TableID)
		if table == nil || filter.Range != nil {
			return area{}, wire.Invalid("A filter takes either a range or the id of a table that exists.")
		}
		return tx.clipped(table.Range)
	}
	a, err := tx.clipped(filter.Range)
	switch {
	case err != nil:
	case a.size() == 0:
		err = wire.Invalid("The filter's range must not be empty.")
	case a.touchesTable():
		err = wire.Invalid("You can't apply a filter to a range that partially intersects a table.")
	}
	return a, err
}

// namedColumn reads the column of a filter or a sort. It is one member of a
// union, so unlike other indexes it is not zero when it is left out.
func (tx *Tx) namedColumn(index *int) (int, error) {
	if index == nil && !tx.rules.Assume.MissingColumnIsFirst {
		return 0, wire.Invalid("A filter spec or a sort spec must name its column.")
	}
	return valueOr(index, 0), nil
}

func (tx *Tx) setBasicFilter(filter wire.BasicFilter) error {
	a, err := tx.filteredArea(filter)
	if err != nil {
		return err
	}
	specs := slices.Clone(filter.FilterSpecs)
	if len(specs) == 0 {
		for _, key := range slices.Sorted(maps.Keys(filter.Criteria)) {
			column, err := strconv.Atoi(key)
			if err != nil {
				return wire.Invalid("The criteria key %q is not a column index.", key)
			}
			specs = append(specs, wire.FilterSpec{ColumnIndex: &column, FilterCriteria: new(filter.Criteria[key])})
		}
	}
	for i, spec := range specs {
		column, err := tx.namedColumn(spec.ColumnIndex)
		if err != nil {
			return err
		}
		criteria := valueOr(spec.FilterCriteria, wire.FilterCriteria{})
		if !a.columns.has(column) {
			return wire.Invalid("The filter column %d is outside the range.", column)
		}
		if err := checkCondition(criteria.Condition); err != nil {
			return err
		}
		specs[i] = wire.FilterSpec{ColumnIndex: &column, FilterCriteria: &criteria}
	}
	if err := tx.mayAlter(a.tab); err != nil {
		return err
	}
	a.tab.filter = nil
	if len(filter.SortSpecs) > 0 {
		body := a
		body.rows.start++
		if err := tx.sort(body, filter.SortSpecs, true); err != nil {
			return err
		}
	}
	a.tab.filter = &wire.BasicFilter{Range: new(a.gridRange()), TableID: filter.TableID, SortSpecs: filter.SortSpecs, FilterSpecs: specs}
	return nil
}

func (tx *Tx) clearBasicFilter(id int) error {
	t, err := tx.grid(id)
	if err != nil {
		return err
	}
	t.filter = nil
	return tx.mayAlter(t)
}

// describeFilter gives the criteria in both of their forms, as Google does.
func (t *tab) describeFilter() *wire.BasicFilter {
	if t.filter == nil {
		return nil
	}
	filter := *t.filter
	filter.Criteria = map[string]wire.FilterCriteria{}
	for _, spec := range filter.FilterSpecs {
		filter.Criteria[strconv.Itoa(*spec.ColumnIndex)] = *spec.FilterCriteria
	}
	return &filter
}

// filteredOut reports whether the filter hides a row, judging by what the row holds now.
func (b *Book) filteredOut(t *tab, index int) bool {
	if t.filter == nil || index <= *t.filter.Range.StartRowIndex || index >= *t.filter.Range.EndRowIndex {
		return false
	}
	for _, spec := range t.filter.FilterSpecs {
		c := t.rows.at(index).at(*spec.ColumnIndex).effective()
		criteria := spec.FilterCriteria
		shown := b.shown(c)
		if slices.Contains(criteria.HiddenValues, shown) || criteria.Condition != nil && !meets(c, shown, criteria.Condition) {
			return true
		}
	}
	return false
}

var textTests = map[wire.ConditionType]func(shown, operand string) bool{
	"TEXT_CONTAINS":     strings.Contains,
	"TEXT_STARTS_WITH":  strings.HasPrefix,
	"TEXT_ENDS_WITH":    strings.HasSuffix,
	"TEXT_NOT_CONTAINS": func(shown, operand string) bool { return !strings.Contains(shown, operand) },
	"TEXT_EQ":           func(shown, operand string) bool { return shown == operand },
	"TEXT_NOT_EQ":       func(shown, operand string) bool { return shown != operand },
}

var numberTests = map[wire.ConditionType]func(n, first, last float64) bool{
	"NUMBER_GREATER":         func(n, bound, _ float64) bool { return n > bound },
	"NUMBER_GREATER_THAN_EQ": func(n, bound, _ float64) bool { return n >= bound },
	"NUMBER_LESS":            func(n, bound, _ float64) bool { return n < bound },
	"NUMBER_LESS_THAN_EQ":    func(n, bound, _ float64) bool { return n <= bound },
	"NUMBER_EQ":              func(n, bound, _ float64) bool { return n == bound },
	"NUMBER_NOT_EQ":          func(n, bound, _ float64) bool { return n != bound },
	"NUMBER_BETWEEN":         func(n, low, high float64) bool { return low <= n && n <= high },
	"NUMBER_NOT_BETWEEN":     func(n, low, high float64) bool { return n < low || high < n },
}

func checkCondition(c *wire.BooleanCondition) error {
	operands := 1
	switch {
	case c == nil:
		return nil
	case c.Type == "BLANK" || c.Type == "NOT_BLANK":
		operands = 0
	case textTests[c.Type] == nil && numberTests[c.Type] == nil:
		return wire.NotImplemented("conditions of type " + string(c.Type))
	case strings.HasSuffix(string(c.Type), "BETWEEN"):
		operands = 2
	}
	if len(c.Values) != operands {
		return wire.Invalid(
			"ConditionType '%s' requires exactly %d ConditionValues, but %d were supplied.",
			c.Type,
			operands,
			len(c.Values),
		)
	}
	return nil
}

func meets(c cell, shown string, condition *wire.BooleanCondition) bool {
	operands := condition.Values
	if test := textTests[condition.Type]; test != nil {
		return test(strings.ToLower(shown), strings.ToLower(operands[0].UserEnteredValue))
	}
	if test := numberTests[condition.Type]; test != nil {
		if c.kind != number {
			return strings.Contains(string(condition.Type), "_NOT_")
		}
		first, _ := locale.Of("en_US").Parse(operands[0].UserEnteredValue)
		last, _ := locale.Of("en_US").Parse(operands[len(operands)-1].UserEnteredValue)
		return test(c.number, first.Number, last.Number)
	}
	return (shown == "") == (condition.Type == "BLANK")
}
