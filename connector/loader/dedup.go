package loader

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/connector/loader/changes"
	"github.com/sheetsync/sheetsync/connector/loader/staging"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// deduper publishes the writes that keep one row for each key. It compares their changes with the tab, and stages only what differs.
type deduper struct {
	editor *table.Editor
	area   *staging.Area
	space  space
	diffs  map[*TabWrite]*changes.Diff
}

func (d *deduper) prepare(ctx context.Context, writes []*TabWrite) error {
	if err := DropOutdated(ctx, d.editor, writes...); err != nil {
		return err
	}
	comparisons := make([]*comparison, len(writes))
	for i, w := range writes {
		comparisons[i] = &comparison{write: w}
	}
	if err := compare(ctx, d.editor, comparisons); err != nil {
		return err
	}
	d.diffs = map[*TabWrite]*changes.Diff{}
	deletions := map[*table.Table][]table.Edit{}
	for _, c := range comparisons {
		w := c.write
		d.diffs[w] = c.diff
		c.diff.Decide(w.Changes)
		w.NoteDeletions(c.diff)
		w.Count(c.diff.Counts(w.Changes))
		w.pastedOver = len(stagedUpdates(c.diff))
		if w.table != nil {
			deletions[w.table] = c.diff.Deletes
		}
		if c.hasNumericKeys && len(c.diff.Inserts) > 0 {
			warnOfNumericKeys(w)
		}
	}
	if err := d.editor.SpareFormulas(ctx, deletions); err != nil {
		return err
	}
	if err := d.stage(ctx, writes); err != nil {
		return err
	}
	return d.checkLongerRows()
}

// checkLongerRows sees that there is room for the text that updates add, which is staged too until they have landed.
func (d *deduper) checkLongerRows() error {
	more := 0
	for _, diff := range d.diffs {
		for _, u := range diff.Updates {
			more += u.New.TextBytes - u.Old.TextBytes()
		}
	}
	if more <= 0 {
		return nil
	}
	return d.space.CheckText(more)
}

func warnOfNumericKeys(w *TabWrite) {
	if w.Stream.Options.Upsert {
		w.Stream.WarnOnce("the file's key is text, but tab %q has numbers or dates there. "+
			"A key such as 007 does not match the number 7, and gets a second row", w.table.Title)
		return
	}
	w.Stream.WarnOnce("its key is declared as text, but tab %q has numbers or dates there, as Airbyte's connector left them. "+
		"A key such as 007 does not match the number 7, and gets a second row; one overwrite or refresh mends that", w.table.Title)
}

// stagedUpdates returns the records of those that change too much of their row to be sent in the batch.
func stagedUpdates(diff *changes.Diff) (records []*changes.Change) {
	for _, u := range diff.Updates {
		if u.Old.Few == nil {
			records = append(records, u.New)
		}
	}
	return records
}

// stage puts each write's updates in its staging tab, and its inserts after them.
func (d *deduper) stage(ctx context.Context, writes []*TabWrite) error {
	for _, w := range writes {
		diff := d.diffs[w]
		for _, c := range append(stagedUpdates(diff), diff.Inserts...) {
			if !w.stage(d.area, append(d.area.Buffer(w.Slot), c.Row...), c.Traits) {
				continue
			}
			if err := d.send(ctx, true); err != nil {
				return err
			}
		}
	}
	if err := d.send(ctx, false); err != nil {
		return err
	}
	return d.area.Wait()
}

// send, unlike the loader's, cuts no blank rows if cells are short, since that would change the open tables.
// The pass fails instead, and they are cut before the next.
func (d *deduper) send(ctx context.Context, more bool) error {
	return d.area.Send(ctx, func() error {
		return d.editor.Persist(ctx, func() error { return d.area.Grow(ctx, more) })
	})
}

// plan appends first, which moves no row that is to be edited.
func (d *deduper) plan(w *TabWrite, room int) ([]table.Step, error) {
	diff, t := d.diffs[w], w.table
	edits := diff.Deletes
	for _, deletion := range diff.Deletes {
		w.expectText(-deletion.TextBytes(), -1)
	}
	from := w.Slot.Planned.Source(0)
	var record sheetcell.Row
	for _, u := range diff.Updates {
		w.expectText(-u.Old.TextBytes(), 0)
		if u.Old.Few != nil {
			w.expectText(u.New.TextBytes, 0) // those that are staged count with their staging tab
			edits = append(edits, u.Old.Amend(u.Old.Few))
			continue
		}
		record, _, _ = sheetcell.DecodeRow(record[:0], u.New.Row) // the encoder's own output
		edits = append(edits, u.Old.Update(from, table.LooseDigestOf(record, w.Stream.Layout.All), u.New.LongCells))
		from.Top++
	}
	if len(edits) > 0 {
		w.Stream.Texts.RowsReplaced = true
	}
	// Deleting the staging tab does not end the write, since its edits are still to be checked.
	steps, err := appendSteps(d.editor, w, room, func() { w.Slot.Tab = nil })
	if err != nil {
		return nil, err
	}
	save := w.DeletedKeysStep()
	editing := d.editor.EditSteps(t, edits, room-save.Adds-len(diff.Inserts)*(t.Columns-len(t.Fields)))
	// That a deleted key is absent is true only if its column has not moved.
	if len(edits) == 0 && slices.ContainsFunc(w.Changes.List, func(c *changes.Change) bool { return c.Deleted }) {
		editing = append(editing, ColumnsUnmoved(t))
	}
	if len(editing) > 0 {
		editing[0] = editing[0].Then(save)
	}
	return append(steps, editing...), nil
}

// ColumnsUnmoved returns a step that changes nothing. Like any step of a table, it fails if a column has moved since that was opened.
func ColumnsUnmoved(t *table.Table) table.Step { return table.Step{Table: t} }

func (*deduper) clearWay(context.Context, []*TabWrite, []table.Step) error { return nil }

func (d *deduper) finish(_ context.Context, writes []*TabWrite) error {
	landAll(d.area, writes)
	return nil
}
