package gsheets

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"google.golang.org/api/sheets/v4"
)

// Guides is a tab's structure with the parts that Book leaves out, since a tab may have thousands of them.
type Guides struct {
	Tab         *Tab
	Protections []Protection
	// Highlights has one for each conditional format, in order.
	Highlights []Highlight
}

// Protection is a protected range of any kind.
type Protection struct {
	Range
	ID          int64
	Description string
	WarningOnly bool
}

// Highlight is a conditional format. Of one that does more than fill the cells that have some text, only a part is kept.
type Highlight struct {
	Ranges []Range
	// Test is the type of its condition, such as TEXT_CONTAINS.
	Test, Text string
	// Fill is red, green and blue, from 0 to 1.
	Fill [3]float64
}

const guideFields = "sheets(" + outlineFields + ",protectedRanges(protectedRangeId,description," + lockFields + ")," +
	"conditionalFormats(ranges,booleanRule(condition(type,values(userEnteredValue)),format(backgroundColor))))"

// ReadGuides reads those of one tab.
func (c *Client) ReadGuides(ctx context.Context, tab int64) (Guides, error) {
	shared := sharedCall[Range, []*sheets.Sheet]{
		kind:   "guides",
		weight: func(Range) float64 { return 0 },
		send: func(ctx context.Context, tabs []Range) ([]*sheets.Sheet, error) {
			return getByRanges(ctx, c, tabs, guideFields, call{}, decodeSheets)
		},
	}
	reply, err := shared.make(ctx, c, Range{Tab: tab})
	if err != nil {
		return Guides{}, err
	}
	for _, sheet := range reply {
		if sheet != nil && sheet.Properties != nil && sheet.Properties.SheetId == tab {
			return guidesOf(sheet)
		}
	}
	return Guides{}, fmt.Errorf("%w: the reply leaves out tab %d", ErrRejected, tab)
}

func decodeSheets(text []byte) ([]*sheets.Sheet, error) {
	var reply sheets.Spreadsheet
	if json.Unmarshal(text, &reply) != nil || len(reply.Sheets) == 0 {
		return nil, errNotGoogle
	}
	return reply.Sheets, nil
}

func guidesOf(sheet *sheets.Sheet) (guides Guides, err error) {
	for _, p := range sheet.ProtectedRanges {
		if p.Range != nil {
			guides.Protections = append(guides.Protections, Protection{rangeOf(p.Range), p.ProtectedRangeId, p.Description, p.WarningOnly})
		}
	}
	for _, rule := range sheet.ConditionalFormats {
		guides.Highlights = append(guides.Highlights, highlightOf(rule))
	}
	guides.Tab, err = tabOf(sheet)
	return guides, err
}

func highlightOf(format *sheets.ConditionalFormatRule) (h Highlight) {
	for _, r := range format.Ranges {
		h.Ranges = append(h.Ranges, rangeOf(r))
	}
	rule := format.BooleanRule
	if rule == nil || rule.Condition == nil || len(rule.Condition.Values) != 1 || rule.Format == nil {
		return h
	}
	h.Test = rule.Condition.Type
	h.Text = rule.Condition.Values[0].UserEnteredValue
	if fill := rule.Format.BackgroundColor; fill != nil {
		h.Fill = [3]float64{fill.Red, fill.Green, fill.Blue}
	}
	return h
}

// AddHighlight inserts a conditional format. Where several apply to a cell, that with the lowest index wins.
func AddHighlight(h Highlight, index int) Request {
	rule := &sheets.ConditionalFormatRule{BooleanRule: &sheets.BooleanRule{
		Condition: conditionOf(h.Test, []string{h.Text}),
		Format:    &sheets.CellFormat{BackgroundColor: &sheets.Color{Red: h.Fill[0], Green: h.Fill[1], Blue: h.Fill[2]}},
	}}
	for _, r := range h.Ranges {
		rule.Ranges = append(rule.Ranges, r.boundedLeft())
	}
	return encode(sheets.Request{AddConditionalFormatRule: &sheets.AddConditionalFormatRuleRequest{Rule: rule, Index: int64(index)}})
}

// DeleteHighlight removes a conditional format. They have no ids, so the index must have just been read.
func DeleteHighlight(tab int64, index int) Request {
	request := &sheets.DeleteConditionalFormatRuleRequest{SheetId: tab, Index: int64(index)}
	return encode(sheets.Request{DeleteConditionalFormatRule: request})
}

// AddWarning has Sheets ask people whether they mean to edit a range. It stops nobody.
func AddWarning(r Range, description string) Request {
	protected := &sheets.ProtectedRange{Range: r.boundedLeft(), Description: description, WarningOnly: true}
	return encode(sheets.Request{AddProtectedRange: &sheets.AddProtectedRangeRequest{ProtectedRange: protected}})
}

// DeleteProtection removes a protected range.
func DeleteProtection(id int64) Request {
	return encode(sheets.Request{DeleteProtectedRange: &sheets.DeleteProtectedRangeRequest{ProtectedRangeId: id}})
}

// boundedLeft is grid for a range that lasts. Without its zero, one of column A would stretch when that column is moved.
func (r Range) boundedLeft() *sheets.GridRange {
	cells := r.grid()
	cells.ForceSendFields = []string{"StartColumnIndex"}
	return cells
}
