package loader

import (
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
)

// publisher does the writes of one mode during one pass. Its methods are called in the order below, and all but
// plan get all of its writes, so that those can share calls. Any of them may return table.ErrAgain to start another pass.
type publisher interface {
	// prepare reads what the plans need, and stages any rows that follow from it.
	prepare(ctx context.Context, writes []*TabWrite) error
	// plan returns the steps of a write whose tab exists. room is the number of cells that are free for them.
	plan(w *TabWrite, room int) ([]table.Step, error)
	// clearWay does what must have landed before the planned steps, which are those of all modes.
	clearWay(ctx context.Context, writes []*TabWrite, planned []table.Step) error
	// finish ends the writes once the steps have landed.
	finish(ctx context.Context, writes []*TabWrite) error
}

// newPublishers returns one for each Mode.
func (l *Loader) newPublishers() []publisher {
	return []publisher{
		Append: appender{editor: l.Editor, area: l.Staging},
		Dedup:  &deduper{editor: l.Editor, area: l.Staging, space: l},
		Overwrite: &overwriter{
			editor:  l.Editor,
			out:     l.settings.Out,
			patcher: &patcher{editor: l.Editor, area: l.Staging, limits: l.settings.Limits, space: l, overflows: l.settings.TakesWhatFits},
		},
	}
}

// Publish lands writes, whose staged rows must all have been sent. The writes share calls and batches.
// An overwrite that is given up is no error: it has a Refusal.
func (l *Loader) Publish(ctx context.Context, writes ...*TabWrite) error {
	if len(writes) == 0 {
		return nil
	}
	if err := l.Join(ctx); err != nil {
		return err
	}
	return l.PublishJoined(ctx, writes...)
}

// PublishJoined is Publish for a caller that has just called Join.
func (l *Loader) PublishJoined(ctx context.Context, writes ...*TabWrite) error {
	if len(writes) == 0 {
		return nil
	}
	// A patch may stage rows in all the room that there is, so other writes take theirs first.
	if patches := writesWhere(writes, isPatch); len(patches) < len(writes) && l.mayBeStaged(patches) {
		if err := l.PublishJoined(ctx, writesWhere(writes, isPasted)...); err != nil {
			return err
		}
		return l.Publish(ctx, patches...)
	}
	return l.Persist(ctx, func() error { return l.pass(ctx, writes) })
}

// mayBeStaged reports whether some patches have too many rows to be sure to go in a batch.
func (l *Loader) mayBeStaged(patches []*TabWrite) bool {
	cells := 0
	for _, w := range patches {
		cells += w.Rows.Count * len(w.Stream.Layout.Fields)
	}
	return cells > l.settings.Limits.InlineCells
}

// pass takes each write as far as one reading of the spreadsheet allows.
func (l *Loader) pass(ctx context.Context, writes []*TabWrite) error {
	awaitsNotes := func(w *TabWrite) bool { return (w.Serial == 0 || w.Refusal != nil) && l.Editor.HasNotes(w.Hash) }
	writes = writesWhere(writes, func(w *TabWrite) bool { return !w.Over() || awaitsNotes(w) })
	if err := l.openTables(ctx, writes); err != nil {
		return err
	}
	if err := returnNotes(ctx, l.Editor, writes); err != nil {
		return err
	}
	writes = unfinishedWrites(writes)
	err := l.publish(ctx, writes)
	if slices.ContainsFunc(writes, func(w *TabWrite) bool { return w.Mode == Overwrite && w.landed }) {
		l.noBlankRows = false
	}
	if err == nil && slices.ContainsFunc(writes, awaitsNotes) {
		return table.ErrAgain
	}
	return err
}

// publish leads the publishers through writes whose tables are open.
func (l *Loader) publish(ctx context.Context, writes []*TabWrite) error {
	publishers := l.newPublishers()
	// An overwrite's reading may call for another pass, which would waste the rows that a dedup has staged.
	for mode, p := range slices.Backward(publishers) {
		if err := p.prepare(ctx, writesOf(Mode(mode), writes)); err != nil {
			return err
		}
	}
	if err := readTableEnds(ctx, l.Editor, writes); err != nil {
		return err
	}
	steps, err := l.plan(publishers, writes)
	if err != nil {
		return err
	}
	for mode, p := range publishers {
		if err := p.clearWay(ctx, writesOf(Mode(mode), writes), steps); err != nil {
			return err
		}
	}
	if err := l.Editor.Apply(ctx, steps); err != nil {
		return err
	}
	// An overwrite may fail here, so it comes after the modes that only have to note their success.
	for mode, p := range publishers {
		if err := p.finish(ctx, writesOf(Mode(mode), writes)); err != nil {
			return err
		}
	}
	return nil
}

// plan returns the steps of all the writes, so that they can share batches.
func (l *Loader) plan(publishers []publisher, writes []*TabWrite) ([]table.Step, error) {
	if err := l.Staging.StartPlan(); err != nil {
		return nil, err
	}
	steps := l.Staging.TrimSteps()
	room := l.Editor.Free() + freedBy(steps)
	for _, w := range writes {
		var own []table.Step
		var err error
		if w.table == nil {
			own = revealSteps(l.Editor, w)
		} else if own, err = publishers[w.Mode].plan(w, room); err != nil {
			return nil, err
		}
		steps = append(steps, own...)
		room += freedBy(own)
	}
	return steps, nil
}

func freedBy(steps []table.Step) (cells int) {
	for _, step := range steps {
		cells += step.Frees - step.Adds
	}
	return cells
}

// revealSteps turn the staging tab into the stream's first tab, which needs no paste in any mode.
func revealSteps(editor *table.Editor, w *TabWrite) (steps []table.Step) {
	staged := &w.Slot.Planned
	// A frozen header needs a row below it.
	if staged.Grid() < 2 {
		steps = append(steps, w.Slot.Resize(2))
	}
	w.text = textChange{bytes: staged.Text(), rows: 1 + staged.Rows}
	t := &table.Table{Tab: gsheets.Tab{ID: staged.Marker().Tab, Marker: staged.Marker()}, Fields: staged.Fields}
	step := table.Step{Requests: slices.Concat(
		table.FormatNew(t.ID, t.Fields),
		[]gsheets.Request{gsheets.SetTitle(t.ID, w.newTitle, w.Stream.Options.Hidden)},
		updateMarker(editor, w, t, w.Generation),
	)}
	step.Done = func() {
		w.Land()
		w.Committed(t.ID, w.newTitle)
	}
	step = staged.Checked(step, w.newTitle)
	// Columns are staged in alphabetical order, and get the stream's own only now.
	moves, columns := w.Stream.Order.Arrange(t.ID, t.Fields)
	step.Requests = append(step.Requests, moves...)
	for i := range step.Expects {
		step.Expects[i].Columns = columns
	}
	return append(steps, step.Then(w.DeletedKeysStep()))
}
