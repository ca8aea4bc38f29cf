package guide

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Input is a tab whose guides are to change.
type Input struct {
	Placed, Wanted Set
	// Found is the tab as it has just been read.
	Found gsheets.Guides
	// Bound has the columns of the tab that are synced, or were.
	Bound []binding.Bound
	// Rules go under HeaderRow, and above Footer unless that is 0.
	HeaderRow, Footer int
	// Wiped is set for a tab without any entry. The FALSE of a checkbox then goes with it.
	Wiped bool
}

// Plan is what turns the placed guides into the wanted ones.
type Plan struct {
	Requests []gsheets.Request
	// Phrases say what the requests do, such as `add a dropdown to the column "size"`.
	Phrases []string
	// CellsRead is how many cells it took to find that out.
	CellsRead int
}

func (p *Plan) add(request gsheets.Request, phrase string) {
	p.Requests = append(p.Requests, request)
	if !slices.Contains(p.Phrases, phrase) {
		p.Phrases = append(p.Phrases, phrase)
	}
}

// NewPlan reads the rules of the columns that it may change.
func NewPlan(ctx context.Context, client *gsheets.Client, in Input) (Plan, error) {
	var plan Plan
	if err := plan.addRules(ctx, client, in); err != nil {
		return Plan{}, err
	}
	plan.addWarnings(in)
	plan.addHighlights(in)
	return plan, nil
}

// ruledColumns returns, by position, the columns in which a rule may have to change, each with the guides that it is to have.
func (in Input) ruledColumns() map[int]Column {
	columns := map[int]Column{}
	for _, c := range in.Wanted.Columns {
		if c.HasBoxes() || c.Rule != in.Placed.Of(c.Name).Rule {
			columns[c.At] = c
		}
	}
	for _, bound := range in.Bound {
		if in.Placed.Of(bound.Name).Rule != "" && in.Wanted.Of(bound.Name).Rule == "" {
			columns[bound.At] = Column{Name: bound.Name}
		}
	}
	maps.DeleteFunc(columns, func(at int, _ Column) bool { return at >= in.Found.Tab.Columns || in.Found.Tab.ColumnTypes[at] != "" })
	return columns
}

func (p *Plan) addRules(ctx context.Context, client *gsheets.Client, in Input) error {
	columns := in.ruledColumns()
	positions := slices.Sorted(maps.Keys(columns))
	s := &survey{tab: in.Found.Tab, top: in.HeaderRow + 1, bottom: in.Found.Tab.Rows}
	if in.Footer > 0 {
		s.bottom = min(s.bottom, in.Footer)
	}
	p.CellsRead = len(positions) * (s.bottom - s.top)
	if err := s.read(ctx, client, positions); err != nil {
		return err
	}
	isReplaced := func(at int, r run) bool {
		isNew := in.Placed.Of(columns[at].Name).Rule == ""
		return !r.theirs && (r.help != "" || isNew) && r.help != columns[at].ruleFor(r).Help
	}
	listBytes := 2 * valueBytes
	for _, c := range columns {
		listBytes = max(listBytes, in.Placed.Of(c.Name).ListBytes)
	}
	if err := s.verify(ctx, client, isReplaced, listBytes); err != nil {
		return err
	}
	for _, at := range positions {
		for _, r := range s.runs[at] {
			if !isReplaced(at, r) {
				continue
			}
			p.add(gsheets.SetRule(s.cells(at, r), columns[at].ruleFor(r)), columns[at].rulePhrase())
			if in.Wiped && r.help == checkbox.Help {
				p.Requests = append(p.Requests, gsheets.Clear(s.cells(at, r)))
			}
		}
	}
	return nil
}

func (c Column) rulePhrase() string {
	switch {
	case c.Rule == "":
		return fmt.Sprintf("remove sheetsync's dropdown or checkboxes from the column %q", c.Name)
	case c.HasBoxes():
		return fmt.Sprintf("give the column %q checkboxes", c.Name)
	}
	return fmt.Sprintf("give the column %q a dropdown of %d choices", c.Name, len(c.choices))
}

func (c Column) warningPhrase() string {
	return fmt.Sprintf("warn whoever edits the column %q", c.Name)
}

const highlightPhrase = "color the status of held rows"

// NewTabPhrases say which guides a tab will get that is yet to be set up.
func NewTabPhrases(columns []binding.Column, key []string) (phrases []string) {
	for _, column := range columns {
		c := For(column, slices.Contains(key, column.Name))
		if c.Rule != "" {
			phrases = append(phrases, c.rulePhrase())
		}
		if c.Warning != "" {
			phrases = append(phrases, c.warningPhrase())
		}
	}
	return append(phrases, highlightPhrase)
}

func letters(r gsheets.Range) string { return sheetcell.ColumnLetters(r.Left) }
