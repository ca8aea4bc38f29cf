package probe

import (
	"strconv"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

func setRule(area *sheets.GridRange, rule *sheets.DataValidationRule) *request {
	return &request{SetDataValidation: &sheets.SetDataValidationRequest{Range: area, Rule: rule}}
}

func checkbox() *sheets.DataValidationRule {
	return &sheets.DataValidationRule{Condition: &sheets.BooleanCondition{Type: "BOOLEAN"}}
}

// dropdown has some choices, and made-up ones after them up to a count.
func dropdown(count int, choices ...string) *sheets.DataValidationRule {
	for len(choices) < count {
		choices = append(choices, "item "+strconv.Itoa(len(choices)))
	}
	list := &sheets.BooleanCondition{Type: "ONE_OF_LIST"}
	for _, choice := range choices {
		list.Values = append(list.Values, &sheets.ConditionValue{UserEnteredValue: choice})
	}
	return &sheets.DataValidationRule{Condition: list, InputMessage: "help", ShowCustomUi: true}
}

const needsSecondAccount = "it takes a second account, since none can shut itself out of a range"

var ruleProbes = []probe{
	{
		"untouched-checkbox", "a checkbox that nobody has touched holds FALSE, or nothing",
		"an empty row with a checkbox passes for a record, or the box for a person's note",
		func(b *trial) finding {
			t := b.addTab(row{"task", nil})
			b.do(setRule(t.Area(0, 1, 1, 1), checkbox()))
			rows := b.values(t)
			return holdsIf(same(rows, []row{{"task", false}}) || same(rows, []row{{"task"}}), encode(rows))
		},
	},
	{
		"cleared-checkbox", "read as a formula, a checkbox that was cleared is FALSE", "",
		func(b *trial) finding {
			t := b.addTab(row{"task", true})
			box := t.Area(0, 1, 1, 1)
			b.do(setRule(box, checkbox()))
			b.do(edits.Fill(box, nil))
			return expect(b.render(t, "FORMULA"), []row{{"task", false}})
		},
	},
	{
		"inserted-checkbox", "an inserted row gets its neighbor's checkbox", "rows that a two-way sync appends lack theirs",
		func(b *trial) finding {
			t := b.addTab(row{true})
			b.do(setRule(t.Area(0, 0, 1, 1), checkbox()), t.InsertRow(1, true))
			box := sheets.CellData{DataValidation: checkbox()}
			return expect(b.column(t, "dataValidation.condition"), []sheets.CellData{box, box})
		},
	},
	{
		"dropdown-comes-back", "a dropdown takes 500 choices, and a row inserted beside it has them and its help text as they were sent",
		"a two-way sync goes on without its dropdowns, or no longer updates them",
		func(b *trial) finding {
			t := b.addTab(row{"S"})
			rule := dropdown(500, "007", "TRUE", "1/2", "a, b", " c", "'d")
			b.do(setRule(t.Area(0, 0, 1, 1), rule), t.InsertRow(0, false))
			return expect(b.column(t, "dataValidation")[0].DataValidation, rule)
		},
	},
	{
		"dropdown-limits", "a dropdown is refused if it has no choice, over 500, or one that starts with = or +", "",
		func(b *trial) finding {
			cell := b.addTab(row{nil}).Area(0, 0, 1, 1)
			refuses := func(count int, choices ...string) bool { return b.refuses(setRule(cell, dropdown(count, choices...))) }
			return expect(
				object{"refused": object{"none": refuses(0), "501": refuses(501), "=": refuses(1, "=1"), "+": refuses(1, "+1")}},
				object{"refused": object{"none": true, "501": true, "=": true, "+": true}},
			)
		},
	},
	{
		"protected-cells-readable", "cells that the account may not edit can be copied, and their rows and columns given metadata",
		"a protected range blocks more than its own cells, with an error",
		func(*trial) finding { return untried(needsSecondAccount) },
	},
	{
		"protected-cells-covered", "a conditional format or a protection over cells that the account may not edit is refused", "",
		func(*trial) finding { return untried(needsSecondAccount) },
	},
}
