package loader

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/connector/loader/staging"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/protocol"
)

// overwriter publishes the writes whose rows replace the tab's: staged rows by pasting them all, and held rows by a patch.
// People's notes are lifted off the old rows first, and return to their records in a later pass.
type overwriter struct {
	editor  *table.Editor
	out     *protocol.Emitter
	patcher *patcher
	// lifting is set if this pass only takes notes off the tabs.
	lifting bool
	// margins are people's columns beside each table.
	margins map[*table.Table]*table.Margins
	// atOnce has the writes that one batch publishes, so that the samples in its reply vouch for them.
	atOnce map[*TabWrite]bool
}

// overwriteProgress is what an overwrite remembers from one pass to the next.
type overwriteProgress struct {
	// oldZone is that of the rows that are replaced.
	oldZone string
	// mismatches counts the times that the tab differed from the rows that were pasted.
	mismatches int
	lastLift   lift
	// fresh stands for the held rows, and old for the tab as it was read before any patch. begun is set once one has landed.
	fresh *newRows
	old   *tabReading
	begun bool
}

func isPatch(w *TabWrite) bool  { return w.Rows != nil && !w.pastesAll }
func isPasted(w *TabWrite) bool { return !isPatch(w) }

func (o *overwriter) prepare(ctx context.Context, writes []*TabWrite) error {
	o.atOnce = map[*TabWrite]bool{}
	// A tab that has gone has nothing to compare with.
	if err := o.patcher.stageAll(ctx, writesWhere(writes, func(w *TabWrite) bool { return isPatch(w) && w.table == nil })); err != nil {
		return err
	}
	if err := o.patcher.compare(ctx, writesWhere(writes, isPatch)); err != nil {
		return err
	}
	if err := countOverwrites(ctx, o.editor.Client, writes); err != nil {
		return err
	}
	if err := o.readMargins(ctx, writes); err != nil {
		return err
	}
	room, err := o.roomForPatches(writes)
	if err != nil {
		return err
	}
	patches, err := o.patcher.choose(ctx, writesWhere(writes, isPatch), room)
	for _, margins := range o.margins {
		o.lifting = o.lifting || len(margins.Lift) > 0
	}
	if err == nil && !o.lifting {
		err = o.patcher.load(ctx, patches, room)
	}
	for _, w := range writes {
		w.pastedOver = w.Slot.Rows()
	}
	return err
}

// roomForPatches returns what is free once the tabs have grown. It fails if their text would be too much.
func (o *overwriter) roomForPatches(writes []*TabWrite) (amount, error) {
	room := amount{cells: o.editor.Free(), bytes: o.patcher.space.FreeText()}
	moreText := 0
	for _, w := range writes {
		if margins := o.margins[w.table]; margins != nil {
			room.cells -= w.table.LackingRows(w.NewRows(), margins) * w.table.Columns
		}
		if isPatch(w) && !w.HeldIsStaged {
			moreText += max(0, w.TextGrowth(w.Rows))
		}
	}
	if moreText == 0 {
		return room, nil
	}
	room.bytes -= moreText
	return room, o.patcher.space.CheckText(moreText)
}

// plan pastes the staged rows over the old ones. If that takes several batches, or if a
// retry would not send them all again, the staging tab stays until finish has checked the result.
func (o *overwriter) plan(w *TabWrite, _ int) (steps []table.Step, _ error) {
	t, staged := w.table, &w.Slot.Planned
	first := o.readyStep(w)
	w.text = textChange{bytes: staged.Text(), rows: t.Top() + w.NewRows()}
	if isPatch(w) {
		w.text.bytes = w.Rows.TextBytes
	}
	switch {
	case isPatch(w) && o.lifting:
		return []table.Step{first}, nil // only to see that the tab can grow
	case isPatch(w):
		return o.patcher.firstSteps(o.patcher.patches[w], first), nil
	}
	w.Stream.Texts.RowsReplaced = true
	perBatch := staged.RowsPerBatch(o.editor.Limits)
	o.atOnce[w] = staged.Rows <= perBatch && staged.Phase() != staging.Publishing
	if o.atOnce[w] && (w.Generation == 0 || staged.Rows == 0) {
		paste := w.deletingStagingTab(pasteStep(w, 0, staged.Rows), w.Land)
		return []table.Step{first.Then(paste).Then(table.Step{Requests: updateMarker(o.editor, w, t, w.Generation)})}, nil
	}

	staged.BeginPublishing(w.Generation)
	// Until the result is checked, the tab holds no generation.
	first.Requests = append(first.Requests, updateMarker(o.editor, w, t, 0)...)
	steps = append(steps, first.Then(w.Slot.Save(pasteStep(w, 0, min(perBatch, staged.Rows)))))
	for top := perBatch; top < staged.Rows; top += perBatch {
		steps = append(steps, pasteStep(w, top, min(perBatch, staged.Rows-top)))
	}
	return steps, nil
}

// readyStep gives the tab the size and the formulas for its new rows. It lands with the first paste.
func (o *overwriter) readyStep(w *TabWrite) table.Step {
	t := w.table
	rows := w.NewRows()
	margins := o.margins[w.table]
	step := w.DeletedKeysStep().Then(t.ReadyFor(rows, margins)).Then(table.Step{Requests: margins.Purge})
	if !w.Unfinished && w.Serial == 0 {
		step = w.DeleteKeptCopies().Then(step)
	}
	// Two rows let a range that covered the old ones be widened again.
	if keep := max(t.Top()+max(rows, 2), t.FrozenRows+1, margins.End, t.Footer+1); w.CutGrid && keep < t.Rows {
		step = step.Then(cutStep(w.Stream, t, t.Rows-keep))
	}
	return step
}

// pasteStep pastes some staged rows. The last paste first clears the old rows that are left.
func pasteStep(w *TabWrite, top, count int) (step table.Step) {
	t, staged := w.table, &w.Slot.Planned
	if top+count == staged.Rows {
		step = t.ClearFrom(t.Top() + top)
	}
	step = step.Then(t.Overwrite(staged.Source(top), count, t.Top()+top))
	step.LongCells = staged.LongCells(count)
	step.Resizes = true
	return step
}

// KeptCopies returns the tabs in which an earlier release kept the old rows when an overwrite looked unfinished.
func (t *Target) KeptCopies() []*gsheets.Tab { return t.editor.Marked(t.Hash, gsheets.RoleReplaced) }

// DeleteKeptCopies returns the step that deletes them.
func (t *Target) DeleteKeptCopies() (step table.Step) {
	for _, tab := range t.KeptCopies() {
		step.Requests = append(step.Requests, gsheets.DeleteTab(tab.ID))
		step.Adds -= tab.Cells()
	}
	return step
}

const maxMismatches = 5

// finish ends the writes whose result had to be checked, and has the tabs that differ from their rows written again.
func (o *overwriter) finish(ctx context.Context, writes []*TabWrite) error {
	writes = unfinishedWrites(writes)
	failed, err := o.patcher.finish(ctx, writesWhere(writes, isPatch))
	if err != nil {
		return err
	}
	for _, w := range writesWhere(writes, isPasted) {
		if same, err := o.matchesStaged(ctx, w); err != nil {
			return err
		} else if !same {
			failed = append(failed, w)
		}
	}
	var steps []table.Step
	for _, w := range writesWhere(writes, func(w *TabWrite) bool { return !slices.Contains(failed, w) }) {
		step := table.Step{Table: w.table, Requests: updateMarker(o.editor, w, w.table, w.Generation), Done: w.Land}
		switch {
		case isPasted(w):
			steps = append(steps, w.deletingStagingTab(step, w.Land))
		// A retry goes by the generation, and notes wait for a tab that is not mixed. Otherwise the mark is not worth a call.
		case len(step.Requests) > 0 && (w.Generation != 0 || o.editor.HasNotes(w.Hash)):
			steps = append(steps, step)
		default:
			o.editor.AtClose(step.Requests)
			w.Land()
		}
	}
	again := o.tryAgain(failed)
	return cmp.Or(o.editor.Apply(ctx, steps), again)
}

// tryAgain returns table.ErrAgain if there are any writes, or a failure if one has been tried too often.
func (o *overwriter) tryAgain(writes []*TabWrite) (err error) {
	for _, w := range writes {
		w.overwrite.mismatches++
		if w.overwrite.mismatches < maxMismatches {
			o.out.Infof("Tab %q changed while its rows were being replaced; writing them again", w.table.Title)
			err = table.ErrAgain
			continue
		}
		next := "it may have both old and new rows until the next overwrite"
		if isPasted(w) {
			next = fmt.Sprintf("they are safe in hidden tab %q, and the next run pastes them again", w.Slot.Tab.Title)
		}
		return fault.Errorf(fault.Transient, "tab %q differed from the new rows each of the %d times that they were written; %s. "+
			"Run it when nobody is editing the tab", w.table.Title, maxMismatches, next)
	}
	return err
}

// matchesStaged compares a tab with its staging tab, in any order of rows.
// A sort between two batches leaves some old rows, and loses some new ones.
func (o *overwriter) matchesStaged(ctx context.Context, w *TabWrite) (bool, error) {
	if o.atOnce[w] {
		return true, nil
	}
	t, staged := w.table, w.Slot.Tab
	ranges := []gsheets.Range{staged.Range(0, staged.Rows), t.OwnRange(t.Top(), t.Floor())}
	columns := [][]int{sheetcell.Sequence(len(staged.Fields)), t.Own}
	var sums [2]sheetcell.Digest
	err := o.editor.Client.Scan(ctx, ranges, func(i, _ int, cells sheetcell.Row) error {
		// An unticked box counts as the empty cell that it may stand for.
		if !table.Vacant(cells, columns[i]) {
			sums[i] += table.LooseDigestOf(cells, columns[i])
		}
		return nil
	})
	return sums[0] == sums[1], err
}
