package extractor

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/sheetsync/sheetsync/connector/partlist"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// A page whose renders disagree was edited between its calls, and is fetched again this often.
const fetchAttempts = 3

func (x *extractor) fetch(ctx context.Context, p *pageFetch) (err error) {
	parts := slices.DeleteFunc(slices.Clone(p.parts), func(p *part) bool { return !p.readable() })
	load := gsheets.Load{Cells: p.cells, ReplyBytes: p.replyBytes, Divisible: p.divisible()}
	for range fetchAttempts {
		if err = x.fetchBodies(ctx, parts, load); err == nil {
			err = x.findTotals(ctx, parts)
		}
		if err == nil {
			err = x.fetchRenders(ctx, parts, load)
		}
		if !errors.Is(err, errMoved) {
			break
		}
	}
	if err != nil {
		return err
	}
	return x.confirmNamedRanges(ctx, parts)
}

// confirmNamedRanges makes sure that none has grown or moved, which its cells would not show.
func (x *extractor) confirmNamedRanges(ctx context.Context, parts []*part) error {
	parts = slices.DeleteFunc(parts, func(p *part) bool {
		return !p.last() || !isNamedRange(p.table.notation)
	})
	if len(parts) == 0 {
		return nil
	}
	book, err := partlist.ReadBook(ctx, x.Client)
	if err != nil {
		return err
	}
	for _, p := range parts {
		if now, _ := book.Resolve(p.table.notation); now != p.table.resolved {
			return errMoved
		}
	}
	return nil
}

// fetchBodies makes the one call that most pages need.
func (x *extractor) fetchBodies(ctx context.Context, parts []*part, load gsheets.Load) error {
	render := gsheets.Shown
	if slices.ContainsFunc(parts, func(p *part) bool { return !p.table.onlyShown }) {
		render = gsheets.Plain
	}
	areas := areasOf(parts)
	// Only a part that has the page to itself is less than its whole table.
	if len(parts) == 1 {
		if p, t := parts[0], parts[0].table; !p.first() {
			areas = append(areas, t.rows(t.header, t.header+1))
		} else if !p.last() {
			areas = append(areas, t.witnessAreas()...)
		}
	}
	grids, err := x.Client.View(ctx, render, areas, load)
	if err != nil {
		return err
	}
	for i, p := range parts {
		*p = part{
			table: p.table, top: p.top, bottom: p.bottom, strip: p.strip,
			render: render, body: grids[i], header: grids[i].Row(0), witness: grids[len(parts):],
		}
		if !p.first() {
			p.header = grids[1].Row(0)
			p.witness = nil
		}
	}
	return nil
}

func areasOf(parts []*part) (areas []gsheets.Area) {
	for _, p := range parts {
		areas = append(areas, p.area())
	}
	return areas
}

// fetchRenders adds the other renders that the parts turn out to need, and makes
// sure that they are of the same rows.
func (x *extractor) fetchRenders(ctx context.Context, parts []*part, load gsheets.Load) error {
	view := func(render gsheets.Render, among []*part, take func(*part, gsheets.Grid) (agrees bool)) error {
		grids, err := x.Client.View(ctx, render, areasOf(among), load)
		for i, grid := range grids {
			if !take(among[i], grid) {
				return errMoved
			}
		}
		return err
	}
	dated, err := x.lackingSerials(ctx, parts, load)
	if err != nil {
		return err
	}
	if err := view(gsheets.Serial, dated, (*part).takeSerial); err != nil {
		return err
	}
	displayed := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.needsShown() })
	err = view(gsheets.Shown, displayed, func(p *part, grid gsheets.Grid) bool { p.shown, p.hasShown = grid, true; return true })
	if err != nil {
		return err
	}
	// Displayed text cannot be compared with values. If those are the same before and after it, it is theirs.
	unproven := slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return !p.ticking && !p.hasShown })
	return view(gsheets.Plain, unproven, func(p *part, later gsheets.Grid) bool {
		// A number that keeps changing is live. If it changed only once, the rows may have been sorted instead.
		return p.sameWhereJoined(later) && (!p.ticking || p.ticksAgain(later))
	})
}

// ticksAgain reports whether a number has changed since the serials were read.
func (p *part) ticksAgain(later gsheets.Grid) bool {
	for i := range later.Rows() {
		before, after := p.serial.Row(i), later.Row(i)
		for column := range after.Len() {
			if value := after.At(column); jsonscan.IsNumber(value) && !bytes.Equal(value, before.At(column)) {
				return true
			}
		}
	}
	return false
}

// lackingSerials returns the parts that need dates as numbers, and cannot take them from a strip.
func (x *extractor) lackingSerials(ctx context.Context, parts []*part, load gsheets.Load) (lacking []*part, err error) {
	for _, p := range parts {
		columns := p.datedColumns()
		if len(columns) == 0 && !p.table.serial {
			continue
		}
		if p.strip.covers(columns) {
			if err := p.strip.load(ctx, x.Client, load); err != nil {
				return nil, err
			}
			p.usesStrip = p.strip.agreesWith(p)
		}
		if !p.usesStrip {
			lacking = append(lacking, p)
		}
	}
	return lacking, nil
}

// sameWhereJoined reports whether a later plain render has the same texts and dates, and the same numbers in string fields.
// Those are the cells that are put together from two renders. Other numbers may change, as a live price does.
func (p *part) sameWhereJoined(later gsheets.Grid) bool {
	asText := map[int]bool{}
	for _, f := range p.table.fields {
		asText[f.column] = f.isText()
	}
	for i := range max(p.body.Rows(), later.Rows()) {
		before, after := p.body.Row(i), later.Row(i)
		for column := range max(before.Len(), after.Len()) {
			a, b := before.At(column), after.At(column)
			if !bytes.Equal(a, b) && (asText[column] || !jsonscan.IsNumber(a) || !jsonscan.IsNumber(b)) {
				return false
			}
		}
	}
	return true
}

func (p *part) row(i int) row {
	return row{number: p.top + i, plain: p.body.Row(i), serial: p.serial.Row(i), shown: p.shown.Row(i), part: p}
}

func (p *part) takeSerial(grid gsheets.Grid) (agrees bool) {
	p.serial = grid
	for i := range max(p.body.Rows(), grid.Rows()) {
		r := p.row(i)
		for column := range max(r.plain.Len(), r.serial.Len()) {
			if !r.plain.Has(column) && !r.serial.Has(column) {
				continue
			}
			switch v := r.at(column); {
			case v.IsDate() || bytes.Equal(v.Plain, v.Serial):
			case jsonscan.IsNumber(v.Plain) && jsonscan.IsNumber(v.Serial):
				p.ticking = true
			default:
				return false
			}
		}
	}
	return true
}

// datedColumns returns those with a cell whose number is needed, should it be a date.
func (p *part) datedColumns() (columns []int) {
	for column := 0; column < p.table.width() && p.table.infers; column++ {
		if p.hasText(column) {
			columns = append(columns, column)
		}
	}
	// One pass over the rows is much faster than one for each field.
	dated := make([]bool, len(p.table.fields))
	var open []int
	for n, f := range p.table.fields {
		if f.declared.HasDates() {
			open = append(open, n)
		}
	}
	for i := p.firstRecord(); i < p.body.Rows() && len(open) > 0; i++ {
		r := p.body.Row(i)
		open = slices.DeleteFunc(open, func(n int) bool {
			f := &p.table.fields[n]
			dated[n] = valuetype.View{Plain: r.At(f.column)}.NeedsSerial(f.declared)
			return dated[n]
		})
	}
	for n, f := range p.table.fields {
		if dated[n] {
			columns = append(columns, f.column)
		}
	}
	return columns
}

// hasText looks at the plain cells of a column that are under the header.
func (p *part) hasText(column int) bool {
	for i := p.firstRecord(); i < p.body.Rows(); i++ {
		if jsonscan.IsText(p.body.Row(i).At(column)) {
			return true
		}
	}
	return false
}

func (p *part) needsShown() bool {
	return p.render != gsheets.Shown && len(p.table.fields) > 0 && (p.formatsText() || p.hasCellToShow())
}

// formatsText reports whether a number format changes how text is displayed, as "ID-"@ does, in the rows whose text the survey read.
func (p *part) formatsText() (found bool) {
	t := p.table
	differs := func(v valuetype.View) bool {
		return jsonscan.IsText(v.Plain) && !v.IsError() && !bytes.Equal(v.Plain, v.Shown)
	}
	t.eachHeadCell(func(_ int, v valuetype.View) { found = found || differs(v) })
	for i := p.firstRecord(); i < p.body.Rows() && p.top+i < t.headTop+t.shownHead.Rows() && !found; i++ {
		plain, shown := p.body.Row(i), t.shownHead.Row(p.top+i-t.headTop)
		found = slices.ContainsFunc(t.fields, func(f field) bool {
			return f.declared == valuetype.StringType && differs(valuetype.View{Plain: plain.At(f.column), Shown: shown.At(f.column)})
		})
	}
	return found
}

// hasCellToShow reports whether any cell that is read takes its displayed text.
func (p *part) hasCellToShow() bool {
	if !slices.ContainsFunc(p.table.fields, field.isText) && !p.body.MayHaveError() {
		return false
	}
	for i := p.firstRecord(); i < p.body.Rows(); i++ {
		r := p.row(i)
		for n := range p.table.fields {
			f := &p.table.fields[n]
			v := valuetype.View{Plain: r.plain.At(f.column)}
			// The other renders are slow to reach, and matter only to a string.
			if f.declared == valuetype.StringType {
				v = r.at(f.column)
			}
			if v.Plain != nil && v.NeedsShown(f.declared) {
				return true
			}
		}
	}
	return false
}
