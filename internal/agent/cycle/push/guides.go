package push

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/guide"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

// guiding is when the tab's guides are next looked at. They go in a batch of their own, so that no refusal of theirs holds up a row.
type guiding struct {
	// notBefore keeps choices that change all the time from using up the quota.
	notBefore time.Time
	// unboxedSince is when a new row was first left without its checkboxes, or zero.
	unboxedSince time.Time
}

const (
	// guidePause is the least time between two looks. It is longer by a second for each guidedPerSecond cells that the last has read.
	guidePause      = 30 * time.Second
	guidedPerSecond = 2000
	guideRetry      = 10 * time.Minute
	// boxPause is how long new rows wait for a batch that brings their checkboxes along.
	boxPause = time.Minute
)

// GuideInput describes a tab that was read whole to package guide, all but what Found has.
func GuideInput(state *memory.State, info *gsheets.Tab, tab *grid.Tab, layout *binding.Layout) guide.Input {
	placed := state.Guides.On(info.ID)
	return guide.Input{
		Placed:    placed,
		Wanted:    guide.Wanted(tab, info, layout, state.Leaving(), placed),
		Bound:     slices.Concat(state.Former, state.Columns),
		HeaderRow: layout.HeaderRow,
		Footer:    tab.FooterTop(),
	}
}

// NoteNewRows is for rows that people have typed, or that fill blank ones. An appended row gets the checkboxes of the one before.
func (w *Writer) NoteNewRows() {
	if w.guiding.unboxedSince.IsZero() && slices.ContainsFunc(w.Memory.State.Guides.Columns, guide.Column.HasBoxes) {
		w.guiding.unboxedSince = time.Now()
	}
}

// Guide brings the guides of a tab that was read whole up to date. It makes no call if they are.
// Unless patient is set, as for an agent that keeps running, it does not put that off.
func (w *Writer) Guide(ctx context.Context, tab *grid.Tab, layout *binding.Layout, patient bool) error {
	info := w.Editor.Book.Tab(*w.Memory.State.Tab)
	if info == nil || layout.Wiped || (patient && time.Now().Before(w.guiding.notBefore)) {
		return nil
	}
	in := GuideInput(&w.Memory.State, info, tab, layout)
	since := w.guiding.unboxedSince
	if in.Wanted.Equal(in.Placed) && (since.IsZero() || (patient && time.Since(since) < boxPause)) {
		return nil
	}
	noteStatusHeader(tab, layout)
	return w.changeAndSave(ctx, tab, in)
}

// changeAndSave lets the sync go on without guides that Google refuses.
func (w *Writer) changeAndSave(ctx context.Context, tab *grid.Tab, in guide.Input) error {
	err := w.changeGuides(ctx, in, func() (*table.Table, error) { return w.attach(ctx, tab) })
	if err == nil {
		return w.Memory.Save(ctx)
	}
	if !isRefusalOfGuides(err) {
		return err
	}
	w.guiding.notBefore = time.Now().Add(guideRetry)
	const warning = "Could not change the tab's dropdowns, checkboxes, warnings and colors; its rows are synced all the same: %v"
	w.Log.Once(slog.LevelWarn, "guides", fmt.Sprintf(warning, err))
	return nil
}

// noteStatusHeader adds to a reading the status column that this cycle has given the tab, which saves reading it all again.
func noteStatusHeader(tab *grid.Tab, layout *binding.Layout) {
	if header := tab.Row(tab.HeaderRow); layout.StatusAt >= len(header) {
		header = append(header, make(sheetcell.Row, layout.StatusAt-len(header))...)
		tab.Keep(tab.HeaderRow, append(header, sheetcell.TextCell(layout.Header[layout.StatusAt])), nil)
	}
}

// isRefusalOfGuides reports whether the cause of a failure is in the guides, or in a spreadsheet that takes no write.
func isRefusalOfGuides(err error) bool {
	if rejected, isRejected := errors.AsType[*gsheets.RejectedError](err); isRejected {
		isNamed := func(word string) bool { return strings.Contains(rejected.Request, word) }
		return slices.ContainsFunc([]string{"DataValidation", "ProtectedRange", "ConditionalFormat"}, isNamed)
	}
	return err != nil && (fault.KindOf(err) == fault.Config || errors.Is(err, gsheets.ErrTooMuch))
}

// changeGuides calls attach if there is something to send, so that the batch fails if a column has moved since the tab was read.
func (w *Writer) changeGuides(ctx context.Context, in guide.Input, attach func() (*table.Table, error)) (err error) {
	if in.Found, err = w.Editor.Client.ReadGuides(ctx, in.Placed.Tab); err != nil {
		return err
	}
	w.Editor.Renew(in.Found.Tab)
	plan, err := guide.NewPlan(ctx, w.Editor.Client, in)
	if err != nil {
		return err
	}
	if plan.Requests != nil {
		t, err := attach()
		if err != nil {
			return err
		}
		w.sweep()
		if err := w.Editor.Apply(ctx, []table.Step{{Table: t, Requests: plan.Requests}}); err != nil {
			return withoutQuotes(err)
		}
	}
	w.guiding = guiding{notBefore: time.Now().Add(guidePause + time.Duration(plan.CellsRead)*time.Second/guidedPerSecond)}
	w.Memory.State.Guides = in.Wanted
	return nil
}

// withoutQuotes takes Google's own words out of its refusal of guides, since they may quote a choice, which is a value of the table.
func withoutQuotes(err error) error {
	if rejected, isRejected := errors.AsType[*gsheets.RejectedError](err); isRejected {
		return &gsheets.RejectedError{Request: rejected.Request, Words: "its reason is left out, as that may quote a cell"}
	}
	// Advice is followed by those words, in brackets.
	if advice, _, quotes := strings.Cut(err.Error(), " ("); quotes && fault.KindOf(err) == fault.Config {
		return fault.Errorf(fault.Config, "%s", advice)
	}
	return err
}

// withdrawal describes a tab that is to lose all its guides.
func withdrawal(state *memory.State) guide.Input {
	return guide.Input{
		Placed:    state.Guides.On(*state.Tab),
		Wanted:    guide.Set{Tab: *state.Tab},
		Bound:     slices.Concat(state.Former, state.Columns),
		HeaderRow: state.HeaderRow,
	}
}

// unguideWiped comes before a wiped tab is set up anew, since its columns may then have other places.
func (w *Writer) unguideWiped(ctx context.Context, tab *grid.Tab) error {
	in := withdrawal(&w.Memory.State)
	if in.Placed.Equal(in.Wanted) {
		return nil
	}
	in.Wiped = true
	err := w.changeAndSave(ctx, tab, in)
	w.guiding.notBefore = time.Time{}
	return err
}

// removeGuides is for the end of a sync. Columns may have moved since it last ran, so they are found by their headers.
func (w *Writer) removeGuides(ctx context.Context, tab *grid.Tab, t *table.Table) error {
	in := withdrawal(&w.Memory.State)
	if in.Placed.Equal(in.Wanted) {
		return nil
	}
	header := tab.HeaderTexts()
	for i, column := range in.Bound {
		if at := slices.Index(header, column.Header); at >= 0 && grid.HeaderAt(header, column.At) != column.Header {
			in.Bound[i].At = at
		}
	}
	return w.changeGuides(ctx, in, func() (*table.Table, error) { return t, nil })
}

// addBoxes has a batch give checkboxes to the rows that a reading in detail shows to lack them.
// That comes after the receipt's copy, which must not see a FALSE of ours, and before the appends, which inherit them.
func (b *builder) addBoxes() {
	type cell struct{ row, at int }
	written := map[cell]bool{}
	for _, entry := range b.batch.Entries {
		for _, write := range entry.Cells {
			written[cell{entry.Row, write.At}] = write.Cell.Kind == sheetcell.Boolean
		}
	}
	for _, cells := range b.guides.MissingBoxes(b.tab, func(row, at int) bool { return written[cell{row, at}] }) {
		b.patch.AfterWrites = append(b.patch.AfterWrites, guide.SetBoxes(cells))
	}
}

// noteBoxes takes a batch that has hit. boxed is set if addBoxes had a part in it, and wasEmpty if the tab had no record before.
func (w *Writer) noteBoxes(batch *memory.Batch, boxed, wasEmpty bool) {
	if boxed {
		w.guiding.unboxedSince = time.Time{}
	}
	if wasEmpty || slices.ContainsFunc(batch.Entries, func(entry receipt.Entry) bool { return entry.Adds }) {
		w.NoteNewRows()
	}
}

// emptied returns what a cell holds once it is emptied. A row that was hit by mistake is found by that.
func (b *builder) emptied(row, at int) sheetcell.Cell {
	hasBoxes := slices.ContainsFunc(b.guides.Columns, func(c guide.Column) bool { return c.At == at && c.HasBoxes() })
	if hasBoxes && b.tab.Cell(row, at).Kind == sheetcell.Boolean {
		return sheetcell.Cell{Kind: sheetcell.Boolean, Text: "false"}
	}
	return sheetcell.Cell{}
}

// forgetGuides is for columns that are added to the tab. If it had them before, their guides went with them.
func (w *Writer) forgetGuides(fields []normalize.Column) {
	state := &w.Memory.State
	for _, field := range fields {
		header := field.Name
		if grid.IsStatusHeader(header) {
			state.Guides.StatusAt = nil
		}
		state.Guides = state.Guides.Without(header)
		for _, awaited := range state.Awaited {
			if awaited.Header == header {
				state.Guides = state.Guides.Without(awaited.Name)
			}
		}
	}
}

// dropInheritedRules takes from new columns the rule of ours that they get from their neighbour, and the FALSE that it puts there.
func (w *Writer) dropInheritedRules(t *table.Table, count int) []gsheets.Request {
	at := t.HeaderEnd()
	state := &w.Memory.State
	isRuled := func(b binding.Bound) bool { return b.At == at-1 && state.Guides.On(t.ID).Of(b.Name).Rule != "" }
	if t.Top() >= t.Rows || !slices.ContainsFunc(slices.Concat(state.Columns, state.Former), isRuled) {
		return nil
	}
	cells := gsheets.Range{Tab: t.ID, Top: t.Top(), Left: at, Right: at + count}
	return []gsheets.Request{gsheets.SetRule(cells, gsheets.Rule{}), gsheets.Clear(cells)}
}
