package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

const (
	startsWithNo = "{'type':'TEXT_STARTS_WITH','values':[{'userEnteredValue':'no'}]}"
	notBlank     = "{'type':'NOT_BLANK'}"
	red, blue    = "{'backgroundColor':{'red':1}}", "{'backgroundColor':{'blue':1}}"
)

func conditional(index int, cells, condition, format string) string {
	const request = "{'addConditionalFormatRule':{'index':%d,'rule':{'ranges':[%s],'booleanRule':{'condition':%s,'format':%s}}}}"
	return fmt.Sprintf(request, index, cells, condition, format)
}

func (c *client) fills(column int) (fills []string) {
	for row := range 3 {
		fills = append(fills, c.sheet.ScreenCell(0, row, column).Fill)
	}
	return fills
}

func TestTheFirstConditionalFormatThatACellMeetsColorsIt(t *testing.T) {
	c := newClient(t, sandbox.Options{})
	c.sheet.Set("Sheet1", "A1", rows{{"Not so", "no"}, {"yes"}})
	c.ok(c.batch(conditional(0, grid(0, 3, 0, 1), notBlank, blue), conditional(0, grid(0, 3, 0, 1), startsWithNo, red)))
	c.same(c.fills(0), []string{"#ff0000", "#0000ff", ""})
	c.same(c.fills(1), []string{"", "", ""})
	c.refused(c.batch("{'deleteConditionalFormatRule':{}}", "{'deleteConditionalFormatRule':{'index':1}}"), 400, "at index: 1")
	c.same(c.fills(0), []string{"#ff0000", "#0000ff", ""})
	c.ok(c.batch("{'deleteConditionalFormatRule':{}}"))
	c.same(c.fills(0), []string{"#0000ff", "#0000ff", ""})
}

func TestAConditionalFormatFollowsItsCells(t *testing.T) {
	const ranges = "?fields=sheets.conditionalFormats.ranges"
	c := newClient(t, sandbox.Options{})
	c.ok(c.batch(conditional(0, grid(1, 3, 1, 2), notBlank, red), insert("ROWS", 2, 4), insert("COLUMNS", 0, 1)))
	c.replies(c.get(ranges), "{'sheets':[{'conditionalFormats':[{'ranges':["+grid(1, 5, 2, 3)+"]}]}]}")
	c.ok(c.batch(remove("COLUMNS", 2, 3)))
	c.replies(c.get(ranges), "{'sheets':[{}]}")
}

func TestBadConditionalFormatsAreRefused(t *testing.T) {
	c := newClient(t, sandbox.Options{})
	cell := grid(0, 1, 0, 1)
	c.refused(c.batch(conditional(1, cell, notBlank, red)), 400, "index")
	c.refused(c.batch(conditional(0, "", notBlank, red)), 400, "needs a range")
	c.refused(c.batch(conditional(0, cell, "{'type':'BOOLEAN'}", red)), 400, "not supported")
	c.refused(c.batch(conditional(0, cell, notBlank, "{'wrapStrategy':'WRAP'}")), 400, "only supports")
	c.refused(c.batch(conditional(0, cell, "{'type':'CUSTOM_FORMULA'}", red)), 501, "CUSTOM_FORMULA")
}

func TestProtectedCellsTakeNoFormatOrProtectionUnlessAssumed(t *testing.T) {
	warning := "{'addProtectedRange':{'protectedRange':{'warningOnly':true,'range':" + grid(0, 5, 0, 1) + "}}}"
	for _, request := range []string{warning, conditional(0, grid(0, 5, 0, 1), notBlank, red)} {
		strict, lenient := newClient(t, sandbox.Options{}), assuming(t, sandbox.Assumptions{ProtectionAllowsCovering: true})
		for _, c := range []*client{strict, lenient} {
			c.person("{'addProtectedRange':{'protectedRange':{'range':" + grid(2, 3, 0, 1) + "}}}")
		}
		strict.refused(strict.batch(request), 400, "protected")
		lenient.ok(lenient.batch(request))
	}
}

func TestDropdownsHaveLimitsUnlessAssumed(t *testing.T) {
	const item = "{'userEnteredValue':'a'},"
	list := func(values string) string {
		return "{'setDataValidation':{'range':" + grid(0, 1, 0, 1) + ",'rule':{'condition':{'type':'ONE_OF_LIST','values':[" +
			strings.TrimSuffix(values, ",") + "]}}}}"
	}
	strict, lenient := newClient(t, sandbox.Options{}), assuming(t, sandbox.Assumptions{ListsTakeAnything: true})
	strict.ok(strict.batch(list(strings.Repeat(item, 500))))
	for values, words := range map[string]string{"": "at least one", strings.Repeat(item, 501): "500", "{'userEnteredValue':'=1'}": "Formulas"} {
		strict.refused(strict.batch(list(values)), 400, words)
		lenient.ok(lenient.batch(list(values)))
	}
}
