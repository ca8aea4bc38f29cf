package loader

import (
	"context"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/connector/loader/staging"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/protocol"
)

// openTables begins a pass. It finds each write's tab, and sees that this has a column for every field.
func (l *Loader) openTables(ctx context.Context, writes []*TabWrite) error {
	for _, w := range writes {
		if err := w.loadFieldList(ctx); err != nil {
			return err
		}
	}
	tables, err := l.findTables(writes)
	if err != nil {
		return err
	}
	if err := l.checkStaged(ctx, writes); err != nil {
		return err
	}
	if err := l.Editor.Open(ctx, tables); err != nil {
		return err
	}
	var steps []table.Step
	for _, w := range writes {
		if w.table == nil || l.refuses(w) {
			continue
		}
		if err := checkFit(w, l.settings.Out); err != nil {
			return err
		}
		if w.table.Complete() || (w.KeepColumns && w.table.HeaderRow >= 0) {
			continue
		}
		step, err := addColumns(ctx, l.Editor, w)
		if err != nil {
			return err
		}
		steps = append(steps, step)
	}
	if len(steps) == 0 {
		return nil
	}
	if err := l.Staging.StartPlan(); err != nil {
		return err
	}
	if err := l.Editor.Apply(ctx, append(l.Staging.TrimSteps(), steps...)); err != nil {
		return err
	}
	return table.ErrAgain
}

// findTables gives each write its table, or the title for a new tab.
func (l *Loader) findTables(writes []*TabWrite) (tables []*table.Table, err error) {
	destinations := l.Destinations()
	for _, w := range writes {
		if w.Mode == Dedup || (w.Rows != nil && !w.HeldIsStaged) {
			l.Staging.Discard(w.Slot) // it was staged for an earlier reading
		}
		if err := w.Slot.CheckNoneLeft(); err != nil {
			return nil, err
		}
		fields := w.Stream.Layout.Fields
		if w.Slot.Tab != nil {
			fields = w.Slot.Tab.Fields
		}
		destination := destinations[w.Stream.Number]
		w.table = nil
		w.text = textChange{}
		w.pastesAll = w.Slot.Phase() == staging.Publishing
		w.newTitle = destination.Title
		if destination.Tab != nil {
			w.table = w.newTable(destination.Tab, fields)
			w.askOfOpen()
			tables = append(tables, w.table)
		}
	}
	return tables, nil
}

// askOfOpen says what opening the write's table is to look at.
func (w *TabWrite) askOfOpen() {
	t := w.table
	t.Replacing = w.aboutToReplace()
	t.ShortHead = w.Mode != Overwrite && t.Marker.ID != 0
	if w.Rows == nil || w.Over() {
		return
	}
	// A patch looks for totals itself, but only after it has added any columns.
	bound := w.bindingOf(t.Marker)
	t.Replacing = t.Replacing && bound.AddFields(w.Stream.Schema.Headers())
	if !isSmall(t, t.Rows, w.Rows) {
		askForSamples(t, w.Rows)
	}
}

// checkStaged sees that the staging tabs are looked at before their rows reach people's. Opening a
// table does that in passing. A new tab is looked at as it is revealed, which is too late only for acknowledged rows.
func (l *Loader) checkStaged(ctx context.Context, writes []*TabWrite) error {
	if err := l.Staging.StartPlan(); err != nil {
		return err
	}
	for _, w := range writes {
		expected := w.Slot.Tab.Expectation()
		if w.table != nil {
			w.table.Staged = expected
		} else if expected != nil && w.Slot.Phase().Durable() {
			if err := l.Editor.Check(ctx, *expected); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuses reports whether a write is an overwrite that is given up. Once it has begun to publish, its size is not checked again.
func (l *Loader) refuses(w *TabWrite) bool {
	if w.aboutToReplace() {
		w.overwrite.oldZone = binding.Of(w.table.Marker).Zone
		w.Refusal = w.CheckShrink(StoredRows(w.table), w.NewRows())
	}
	if w.Refusal != nil && w.Slot.Phase() == staging.Temporary {
		l.Staging.Discard(w.Slot)
	}
	return w.Refusal != nil
}

// addColumns returns the step that gives each field a column, and notes the new ones for the run's summary.
func addColumns(ctx context.Context, editor *table.Editor, w *TabWrite) (table.Step, error) {
	// An upsert that is going to be refused must not leave new columns behind.
	if w.Mode == Dedup && w.Stream.Options.Upsert {
		if err := findCandidates(ctx, editor, []*comparison{{write: w}}); err != nil {
			return table.Step{}, err
		}
	}
	step, err := editor.AddColumns(w.table)
	if err != nil {
		return step, err
	}
	var headers []string
	for i, column := range w.table.Own {
		if column < 0 {
			w.addedFields = append(w.addedFields, w.table.Fields[i].Name)
			headers = append(headers, w.table.Fields[i].Header())
		}
	}
	if w.table.HeaderRow < 0 {
		return step, nil
	}
	return step.Then(table.Step{Done: func() {
		s := w.Stream
		headers = slices.DeleteFunc(headers, func(header string) bool { return slices.Contains(s.NewColumns, header) })
		s.NewColumns = append(s.NewColumns, headers...)
	}}), nil
}

// checkFit refuses to add rows that would not go with those in the tab.
func checkFit(w *TabWrite, out *protocol.Emitter) error {
	t, s := w.table, w.Stream
	if len(t.Repeated) > 0 {
		s.WarnOnce("in tab %q, the header in %s names a field a second time; only the first such column is written",
			t.Title, strings.Join(t.Repeated, ", "))
	}
	if StoredRows(t) == 0 {
		return nil
	}
	if err := refuseBuriedTotal(t); err != nil && w.Mode == Overwrite {
		return err
	}
	if binding.Of(t.Marker).Mixed && w.Mode != Overwrite && !w.Leftover {
		return fault.Errorf(fault.Config, "an overwrite of tab %q was cut off, so it may have both old and new rows; "+
			"overwrite or refresh the stream once more, or empty the tab", t.Title)
	}
	if t.Footer > 0 && s.FirstTime("totals") {
		out.Infof("Tab %q ends in totals, which are left as they are; the records go above them", t.Title)
	}
	if zone := binding.Of(t.Marker).Zone; w.Mode != Overwrite && s.HasInstants() && zone != "" && zone != s.Zone {
		return fault.Errorf(fault.Config, "the timestamps in tab %q show the time in %s, and new rows would not; "+
			"leave time_zone unset and cell_types at typed, or overwrite or empty the tab", t.Title, zone)
	}
	return checkMissingColumns(w)
}

func refuseBuriedTotal(t *table.Table) error {
	if t.BuriedTotal == 0 {
		return nil
	}
	return fault.Errorf(fault.Config, "row %d of tab %q is a total with records under it, and an overwrite would write over it; "+
		"move it below the last record, or delete it", t.BuriedTotal+1, t.Title)
}

// checkMissingColumns looks at the fields that have no column in a tab with rows.
func checkMissingColumns(w *TabWrite) error {
	t, s := w.table, w.Stream
	bound := binding.Of(t.Marker)
	for i, field := range t.Fields {
		if t.Own[i] >= 0 {
			continue
		}
		isKey := w.Mode == Dedup && s.Keyed && slices.Contains(s.Layout.Identity.KeyColumns(), i)
		lost := bound.HadField(field.Header()) && !bound.AllFields
		switch {
		case isKey && lost:
			return fault.Errorf(
				fault.Config,
				"tab %q no longer has the header %q, which is the key of its rows, so each would be added again; "+
					"put the header back, or overwrite or empty the tab",
				t.Title,
				field.Header(),
			)
		case isKey:
			s.WarnOnce(
				"tab %q has rows, but no column for the key %q; they stay, and no record is matched with them",
				t.Title,
				field.Header(),
			)
		case lost:
			s.WarnOnce("tab %q no longer has the header %q, so the field gets a new column; a header must keep its field's name",
				t.Title, field.Header())
		}
	}
	return nil
}

// aboutToReplace reports whether the write is an overwrite that has not yet touched the old rows.
func (w *TabWrite) aboutToReplace() bool {
	return w.Mode == Overwrite && !w.Over() && w.Slot.Phase() != staging.Publishing && !w.overwrite.begun
}
