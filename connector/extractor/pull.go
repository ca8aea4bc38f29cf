package extractor

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// Sink takes the cells of a tab, as JSON. A stream that goes on in other spreadsheets comes in several parts.
type Sink interface {
	// Begin starts a part. If the last was not ended, this one takes its place.
	Begin()
	// Add takes a value that lasts until it returns.
	Add(column int, value []byte)
	EndRow() error
	// End takes the name of each column, which is "" for one with neither a header nor a value.
	End(names []string)
	// Reset drops all parts.
	Reset()
}

// Choice names a tab by its title, or else by its id. Without either, it is the first that is visible.
type Choice struct {
	Title string
	ID    *int64
}

// Pull reads every column of one tab with each cell's own type. It takes a single pass,
// unless a column turns out to hold codes, such as 00501, that its first rows do not show.
func Pull(ctx context.Context, settings Settings, choice Choice, sink Sink) error {
	x, err := open(ctx, settings)
	if err != nil {
		return err
	}
	tab, err := x.choose(choice)
	if err != nil {
		return err
	}
	p := &puller{builder: builder{x: x}, sink: sink, codes: map[string]bool{}}
	if err := p.pass(ctx, tab); err != nil {
		return err
	}
	if err := x.readShown(ctx, p.unread); err != nil {
		return err
	}
	if !slices.ContainsFunc(p.asNumbers, func(name string) bool { return p.codes[name] }) {
		return nil
	}
	sink.Reset()
	return p.pass(ctx, tab)
}

// pass reads the tab from its top.
func (p *puller) pass(ctx context.Context, tab *gsheets.Tab) error {
	t := p.x.wholeTab(tab.Title, tab)
	t.required = true
	t.consumer = p
	if p.table != nil {
		t.warnings = p.table.warnings
	}
	if err := p.x.scanStreams(ctx, []*table{&t}); err != nil {
		return err
	}
	return p.failure
}

func (x *extractor) choose(choice Choice) (*gsheets.Tab, error) {
	var tabs []*gsheets.Tab
	for _, t := range x.tables {
		tabs = append(tabs, x.book.Tab(t.target.Tab))
	}
	ways := []func(*gsheets.Tab) bool{func(tab *gsheets.Tab) bool { return !tab.Hidden }}
	switch {
	case choice.Title != "":
		ways = []func(*gsheets.Tab) bool{
			func(tab *gsheets.Tab) bool { return tab.Title == choice.Title },
			func(tab *gsheets.Tab) bool { return sheetcell.Fold(tab.Title) == sheetcell.Fold(choice.Title) },
		}
	case choice.ID != nil:
		ways[0] = func(tab *gsheets.Tab) bool { return tab.ID == *choice.ID }
	case len(tabs) > 1:
		x.Out.Infof("Taking the first tab (%s); choose another with --tab", x.someTitles())
	}
	for _, matches := range ways {
		if at := slices.IndexFunc(tabs, matches); at >= 0 {
			return tabs[at], nil
		}
	}
	return nil, fault.Errorf(fault.Config, "the spreadsheet has no such tab with a grid of cells (%s); name one with --tab", x.someTitles())
}

// puller hands a table's cells to a sink.
type puller struct {
	builder
	sink Sink
	// options, used and numbers have an entry for each column.
	options []valuetype.Options
	used    []bool
	numbers []wholeNumbers
	// codes has the names of the columns whose whole numbers are displayed as codes. unread are those that may be.
	codes  map[string]bool
	unread []shownColumn
	// asNumbers names the columns whose whole numbers the sink was given as such.
	asNumbers []string
	value     []byte
	failure   error
}

func (p *puller) start(t *table) error {
	p.sink.Begin()
	p.table = t
	p.fields = nil
	p.options = nil
	p.used = make([]bool, t.width())
	p.numbers = make([]wholeNumbers, t.width())
	p.errors = map[string]int{}
	for column, name := range t.names {
		options := t.cells
		if t.binding.IsZoneless(t.headers[column]) {
			options.Zone = nil
		}
		p.fields = append(p.fields, field{name: name, declared: valuetype.OwnType, column: column})
		p.options = append(p.options, options)
	}
	// Postcodes that are numbers have their zeros only in what they display.
	t.eachHeadCell(func(column int, v valuetype.View) {
		if shown := sheetcell.CellOf(v.Shown).Text; valuetype.ShowsCode(shown) && valuetype.ShowsDigits(shown, string(v.Plain)) {
			p.codes[t.names[column]] = true
		}
	})
	for column := range t.shownColumns {
		p.codeFinder(t, column).seeSurveyed()
	}
	for column, name := range t.names {
		if p.codes[name] {
			p.fields[column].declared = valuetype.ExactType
		}
	}
	t.fields = p.fields
	return nil
}

// codeFinder adds a column to codes if it is given the text of one.
func (p *puller) codeFinder(t *table, column int) shownColumn {
	return shownColumn{t, column, func(shown string) {
		if valuetype.ShowsCode(shown) {
			p.codes[t.names[column]] = true
		}
	}}
}

func (p *puller) row(ctx context.Context, r row) error {
	for column := range r.plain.Len() {
		plain := r.plain.At(column)
		if plain == nil {
			continue
		}
		p.used[column] = true
		p.numbers[column].see(r.number, plain)
		// Most cells are written as they came.
		if r.isPlain(column) && p.fields[column].declared == valuetype.OwnType && valuetype.IsOwnJSON(plain) && !mayBeCut(plain) {
			p.sink.Add(column, plain)
			continue
		}
		v, err := p.view(ctx, r, column)
		if err != nil {
			return err
		}
		if v.Failed() {
			p.failed(r, &p.fields[column], v)
			continue
		}
		p.value, _ = p.options[column].AppendValue(p.value[:0], p.fields[column].declared, v) // any cell fits
		p.sink.Add(column, p.value)
	}
	return p.sink.EndRow()
}

func (p *puller) leave(t *table, failure error) error {
	if failure != nil {
		return failure
	}
	p.warnOfMisfits(t)
	names := slices.Clone(t.names)
	for column, name := range t.names {
		if !t.hasHeader(column) && !p.used[column] {
			names[column] = ""
		}
		numbers := p.numbers[column]
		// A field that write gave fractions holds amounts.
		mayBeCodes := numbers.found && (!numbers.hasOthers || !t.binding.HadField(t.headers[column]))
		if !mayBeCodes || p.codes[name] {
			continue
		}
		p.asNumbers = append(p.asNumbers, name)
		if t.shownToEnd {
			p.codeFinder(t, column).seeSurveyed()
		} else if !t.surveyShowsFormats(column, numbers) {
			p.unread = append(p.unread, p.codeFinder(t, column))
		}
	}
	p.sink.End(names)
	return nil
}

func (p *puller) finish(_ *table, failure error) error {
	p.failure = failure
	return nil
}
