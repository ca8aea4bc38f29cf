package table

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/lease"
)

// Step is a change that must land whole. Steps share batches where they fit.
type Step struct {
	Requests []gsheets.Request
	// Table is the tab of people's that the step changes, if any.
	Table *Table
	// Pastes is set if the step copies to or from Table, and Resizes if it
	// changes the number of its rows.
	Pastes, Resizes bool
	// Cells and LongCells are how many it copies.
	Cells, LongCells int
	// Divisible is set if lower Limits would make the step smaller.
	Divisible bool
	// Adds is how many cells it adds to the spreadsheet, before it Frees some.
	Adds, Frees int
	// Expects is checked against the reply to its batch.
	Expects []Expectation
	// Done runs once the step has landed.
	Done func()

	// Planned is the book that the step was worked out from, if that was read a moment ago.
	Planned *gsheets.Book

	receipt *gsheets.Tab
	// patchReceipt is one that the caller judges. Such a step has a batch to itself.
	patchReceipt *gsheets.Tab
	// deleted has the rows of Table that it deletes, in order.
	deleted []int
}

// Then returns the step that does this one and the next, which land together. The next must edit no rows.
func (s Step) Then(next Step) Step {
	s.Requests = slices.Concat(s.Requests, next.Requests)
	s.Expects = slices.Concat(s.Expects, next.Expects)
	s.Table = cmp.Or(s.Table, next.Table)
	s.Pastes = s.Pastes || next.Pastes
	s.Resizes = s.Resizes || next.Resizes
	s.Divisible = s.Divisible || next.Divisible
	s.Cells += next.Cells
	s.LongCells += next.LongCells
	s.Adds += next.Adds
	s.Frees += next.Frees
	if first := s.Done; first == nil {
		s.Done = next.Done
	} else if next.Done != nil {
		s.Done = func() { first(); next.Done() }
	}
	return s
}

// Fit returns an error if the steps would run out of cells on the way.
func (e *Editor) Fit(steps []Step) error {
	var added, peak int
	for _, step := range steps {
		if step.Adds > 0 {
			peak = max(peak, added+step.Adds)
		}
		added += step.Adds - step.Frees
		// Unless it holds notes, a receipt goes with the next batch.
		if step.receipt != nil {
			added -= step.receipt.Cells()
		}
	}
	if peak > max(0, e.Free()) {
		return e.NoRoom(peak)
	}
	return nil
}

// Apply lands the steps in order. It belongs inside Persist.
func (e *Editor) Apply(ctx context.Context, steps []Step) error {
	if err := e.Fit(steps); err != nil {
		return err
	}
	for len(steps) > 0 {
		n := e.fitBatch(steps)
		if err := e.applyBatch(ctx, steps[:n]); err != nil {
			return err
		}
		steps = steps[n:]
	}
	return nil
}

// fitBatch returns how many of the steps go into the next batch.
func (e *Editor) fitBatch(steps []Step) int {
	var cells, long, requests int
	edited := map[*Table]bool{}
	for i, step := range steps {
		cells += step.Cells
		long += step.LongCells
		requests += len(step.Requests)
		if step.Table != nil && step.Table.pins != nil {
			requests += 2 * len(step.Table.pins.placed)
		}
		// A receipt is checked before its tab is touched again.
		if i > 0 && (cells > e.Limits.Cells || long > e.Limits.LongCells || requests > e.Limits.Requests || edited[step.Table]) {
			return i
		}
		if step.receipt != nil {
			edited[step.Table] = true
		}
	}
	return len(steps)
}

// maxHalvings ends the halving when size is plainly not the trouble.
const maxHalvings = 8

// batch is some steps that are sent together.
type batch struct {
	requests []gsheets.Request
	load     gsheets.Load
	// tables are those that the steps change, in order.
	tables          []*Table
	pasted, resized map[*Table]bool
}

func gather(steps []Step) batch {
	b := batch{pasted: map[*Table]bool{}, resized: map[*Table]bool{}}
	for _, step := range steps {
		b.requests = append(b.requests, step.Requests...)
		b.load.Divisible = b.load.Divisible || step.Divisible || (b.load.Cells > 0 && step.Cells > 0)
		b.load.Cells += step.Cells
		t := step.Table
		if t == nil {
			continue
		}
		if _, seen := b.resized[t]; !seen {
			b.tables = append(b.tables, t)
		}
		b.resized[t] = b.resized[t] || step.Resizes
		if step.Pastes {
			b.pasted[t] = true
		}
	}
	return b
}

// guarded returns the batch's requests between those that check its tables' pins and lift their filters.
func (e *Editor) guarded(b batch) ([]gsheets.Request, error) {
	var before, after []gsheets.Request
	for _, t := range b.tables {
		now := e.Book.Tab(t.ID)
		if now == nil || now.Columns > t.Columns || t.pins != e.pins[t.ID] {
			return nil, ErrAgain
		}
		if t.pins != nil {
			before = append(before, e.guard(t.pins.placed)...)
		}
		// A paste silently skips the rows that a filter hides.
		if b.pasted[t] && !t.KeepsFilter {
			before = append(before, gsheets.ClearFilter(t.ID))
			after = append(after, restoreFilter(now.Filter, b.resized[t])...)
		}
	}
	return slices.Concat(before, b.requests, after), nil
}

func (e *Editor) applyBatch(ctx context.Context, steps []Step) error {
	b := gather(steps)
	load := b.load
	load.Divisible = load.Divisible && e.halvings < maxHalvings
	// A filter that we do not know of is lost, so look for one as late as possible.
	if len(b.pasted) > 0 && steps[0].Planned != e.Book {
		if err := e.Refresh(ctx); err != nil {
			return err
		}
	}
	requests, err := e.guarded(b)
	if err != nil {
		return err
	}
	expected := e.expectedAfter(steps)
	sent := lease.Batch{Requests: requests, Load: load, LookAt: areasOf(expected)}
	if patch := steps[0]; patch.patchReceipt != nil {
		e.addReceipt(&sent, patch)
	}
	seen, err := e.sendAndLook(ctx, sent)
	if sent.Load.Detailed {
		e.broughtBack = seen
		e.doubtReply(err)
	}
	if load.Divisible && errors.Is(err, gsheets.ErrTooMuch) {
		e.halvings++
		e.Limits.Cells = max(1, load.Cells/2)
		return ErrAgain
	} else if err != nil {
		return err
	}
	var receipts []*gsheets.Tab
	for _, step := range steps {
		e.used += step.Adds - step.Frees
		if step.Done != nil {
			step.Done()
		}
		if step.receipt != nil {
			receipts = append(receipts, step.receipt)
		}
	}
	e.pinsProven = e.pinsProven || slices.ContainsFunc(b.tables, func(t *Table) bool { return t.pins != nil && len(t.pins.placed) > 0 })
	if err := e.checkResult(ctx, expected, seen); err != nil {
		return err
	}
	missed, err := e.check(ctx, receipts)
	if err == nil && len(missed) > 0 {
		return ErrAgain // Open undoes them
	}
	return err
}

// expectedAfter returns what must hold once all the steps of a batch have landed.
func (e *Editor) expectedAfter(steps []Step) (expected []Expectation) {
	for _, step := range steps {
		for i, x := range expected {
			if step.deleted != nil && x.Tab == step.Table.ID {
				expected[i] = x.afterDeleting(step.deleted)
			}
		}
		for _, x := range step.Expects {
			if step.Table != nil && x.Tab == step.Table.ID {
				x.Title = e.Book.Tab(x.Tab).Title
			}
			expected = append(expected, x)
		}
	}
	return expected
}

// restoreFilter sets a filter as it was, but without its sort, which would run again.
func restoreFilter(old *sheets.BasicFilter, toLastRow bool) []gsheets.Request {
	if old == nil {
		return nil
	}
	filter := &sheets.BasicFilter{TableId: old.TableId, FilterSpecs: old.FilterSpecs}
	if len(old.FilterSpecs) == 0 {
		filter.Criteria = old.Criteria
	}
	if old.TableId == "" && old.Range != nil {
		area := *old.Range
		if toLastRow {
			area.EndRowIndex = 0
		}
		filter.Range = &area
		// A column that was dragged out of the range may keep its criteria, which cannot be set again.
		filter.FilterSpecs = slices.DeleteFunc(slices.Clone(old.FilterSpecs), func(spec *sheets.FilterSpec) bool {
			return spec.ColumnIndex < area.StartColumnIndex || (area.EndColumnIndex > 0 && spec.ColumnIndex >= area.EndColumnIndex)
		})
	}
	return []gsheets.Request{gsheets.SetFilter(filter)}
}
