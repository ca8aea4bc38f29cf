package push

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
)

// Result is what became of a plan's changes to the tab.
type Result struct {
	// Missed is set if a batch hit something by mistake, so that the rest of the plan was not sent.
	Missed bool
	// FollowUp is set if what was sent leaves work for another cycle.
	FollowUp bool
}

// Push shows the store's news in the tab. It tells hit of each batch that did just what it was meant to.
func (w *Writer) Push(
	ctx context.Context,
	tab *grid.Tab,
	layout *binding.Layout,
	in merge.Input,
	plan merge.Plan,
	hit func(*memory.Batch),
) (result Result, err error) {
	// Only the first batch finds the rows where the reading has them.
	takesBoxes := tab.Formatted != nil
	// Reading everything again for each batch would take time by the square of the table's size.
	for HasWork(plan) {
		var sent *memory.Batch
		wasEmpty := tab.End <= layout.HeaderRow+1
		allHit, err := w.send(ctx, tab, layout, func(b *builder) error {
			if !sameLocks(b.table.Locks, w.protection.locks) {
				return table.ErrAgain
			}
			err := b.take(in, &plan, w.Editor)
			if takesBoxes {
				b.addBoxes()
			}
			result.FollowUp = result.FollowUp || b.followUp
			sent = b.batch
			return err
		})
		if err != nil {
			return result, err
		}
		if !allHit {
			return Result{Missed: true}, w.repairAtOnce(ctx, tab, layout, sent)
		}
		w.noteBoxes(sent, takesBoxes, wasEmpty)
		takesBoxes = false
		w.Memory.Progress++
		hit(sent)
	}
	return result, nil
}

// HasWork reports whether a plan changes the tab.
func HasWork(plan merge.Plan) bool { return len(plan.Pushes)+len(plan.Removals)+len(plan.Appends) > 0 }

// send lands one batch, which fill puts together, and settles its receipt.
func (w *Writer) send(ctx context.Context, tab *grid.Tab, layout *binding.Layout, fill func(*builder) error) (allHit bool, err error) {
	b, err := w.newBuilder(ctx, tab, layout)
	if err != nil {
		return false, err
	}
	if err := fill(b); err != nil || b.patch.Empty() {
		return false, err
	}
	// From here on the base is ahead of the tab, unless the batch is known to have landed.
	w.Memory.State.Pending = b.batch
	w.unsure = true
	step, receiptTab, err := b.patch.Prepare(ctx, &b.batch.Journal)
	if err != nil {
		return false, err
	}
	if step.Resizes {
		w.protection.shiftedAt = time.Now()
	}
	b.batch.Receipt = receiptTab.ID
	for _, entry := range b.batch.Entries {
		b.update.Showing = append(b.update.Showing, entry.Key)
	}
	b.update.CountChange()
	if err := b.update.Save(ctx); err != nil {
		return false, err
	}
	err = w.applyMarked(ctx, step)
	// There is nothing to find out then, so each further try costs no read of its own.
	if gsheets.IsObstacle(err) {
		w.unsure = false
		_, unsaved := w.settle(ctx, nil)
		return false, cmp.Or[error](unsaved, fault.Refusal(err.Error()))
	}
	if err != nil {
		return false, w.noteGarbled(ctx, err, b.table.End-len(b.batch.Appended))
	}
	w.unsure = false
	b.patch.Landed()
	tab.End = b.table.End
	w.Memory.RowOrder = append(w.Memory.RowOrder, b.batch.Appended...)
	return w.settle(ctx, receiptTab)
}

// formatsLast is how long the formats of the first record are taken to stay.
const formatsLast = time.Minute

func (w *Writer) newBuilder(ctx context.Context, tab *grid.Tab, layout *binding.Layout) (*builder, error) {
	t, err := w.attach(ctx, tab)
	if err != nil {
		return nil, err
	}
	hasDates := false
	for column, c := range layout.Columns {
		if tab.Columns[column].Formula {
			continue
		}
		kind := c.Domain.Kind()
		t.Fields = append(t.Fields, normalize.Column{Name: c.Header, Kind: kind})
		t.Own = append(t.Own, c.At)
		hasDates = hasDates || (kind != valuetype.Any && kind != valuetype.String && kind != valuetype.Numeric)
	}
	if tab.Formatted != nil {
		w.formats = gsheets.FormattedCells{t.Top(): tab.Formatted[t.Top()]}
		w.formatsRead = time.Now()
	}
	if hasDates && tab.End > t.Top() && (w.formats == nil || time.Since(w.formatsRead) > formatsLast) {
		formatted, err := w.Editor.Client.ReadFormatted(ctx, []gsheets.Range{{Tab: t.ID, Top: t.Top(), Bottom: t.Top() + 1}})
		if err != nil {
			return nil, err
		}
		w.formats = formatted[t.ID]
		w.formatsRead = time.Now()
	}
	t.UseFormats(w.formats)
	guides := w.Memory.State.Guides.Following(t.ID, layout)
	t.StartsWithBox = guides.StartsWithBox(tab)
	t.BlankRules = guides.BlankRules(tab)
	w.sweep()
	w.minted = strings.ToLower(rand.Text()[:8])
	journal := receipt.Journal{
		Header:   layout.LastHeaderRow(tab),
		Own:      layout.Positions(),
		Compared: slices.DeleteFunc(layout.Positions(), tab.Spills),
		KeyAt:    layout.KeyAt,
		StatusAt: layout.StatusAt,
	}
	return &builder{
		patch:  w.Editor.NewPatch(t),
		layout: layout,
		tab:    tab,
		table:  t,
		batch:  &memory.Batch{Receipt: gsheets.NoTab, Journal: journal},
		update: w.Memory.Begin(),
		notes:  w.Memory.Notes,
		nonce:  w.minted,
		guides: guides,
	}, nil
}

// noteGarbled takes the failure of a batch that appended rows from top on, and returns what to end with.
func (w *Writer) noteGarbled(ctx context.Context, failure error, top int) error {
	mismatch, isMismatch := errors.AsType[*table.MismatchError](failure)
	if !isMismatch {
		return failure
	}
	state := &w.Memory.State
	update := w.Memory.Begin()
	update.TakeBack(state.Pending.Appended...)
	state.Pending.Appended = nil
	state.Garbled = &memory.Garbled{Top: top, Finding: mismatch.Error()}
	return cmp.Or(update.Save(ctx), table.ErrAgain)
}
