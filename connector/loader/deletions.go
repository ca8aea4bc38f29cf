package loader

import (
	"context"

	"github.com/sheetsync/sheetsync/connector/loader/changes"
	"github.com/sheetsync/sheetsync/connector/loader/deleted"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
)

// A stream's deleted keys are in its first spreadsheet. They are saved with the first of the edits, or before it:
// should the run die in between, no state is acknowledged, and the source sends the deletions again.

// hasSourceRecords tells a stream's own dedup from one that only moves or mends the rows of a part.
func (w *TabWrite) hasSourceRecords() bool {
	return w.Mode == Dedup && w.Changes == w.Stream.Changes && w.Stream.Keyed && !w.Stream.Options.Upsert
}

// DropOutdated takes out of dedups the records that are older than a deletion of their key. It belongs inside Persist.
func DropOutdated(ctx context.Context, editor *table.Editor, writes ...*TabWrite) error {
	writes = writesWhere(writes, (*TabWrite).hasSourceRecords)
	keys := map[string]*deleted.Keys{}
	for _, w := range writes {
		keys[w.Hash] = &w.Stream.Deleted
	}
	if err := deleted.Load(ctx, editor, keys); err != nil {
		return err
	}
	for _, w := range writes {
		s := w.Stream
		w.Changes.Drop(func(c *changes.Change) bool {
			outdated := s.Deleted.Outdate(s.Layout.Identity, c.Key, c.Cursor)
			if outdated && !c.Deleted {
				s.WarnOnce("a record was left out, since its key was deleted with a higher cursor; " +
					"if the source's cursors have started again from a lower value, refresh the stream")
			}
			return outdated
		})
	}
	return nil
}

// NoteDeletions remembers those among a dedup's records, and the rows of its decided diff that stand for one.
func (w *TabWrite) NoteDeletions(diff *changes.Diff) {
	if !w.hasSourceRecords() {
		return
	}
	s := w.Stream
	for _, c := range w.Changes.List {
		if c.Deleted {
			s.Deleted.Add(s.Layout.Identity, c.Key, c.Cursor)
		}
	}
	for key, row := range diff.Best {
		if row.Deleted {
			s.Deleted.Add(s.Layout.Identity, key, row.Cursor)
		}
	}
}

// DeletedKeysStep returns the step that stores the deletions which were noted. An overwrite's take the place of all others.
func (w *TabWrite) DeletedKeysStep() table.Step {
	switch {
	case w.hasSourceRecords():
		return w.Stream.Deleted.SaveStep(w.editor, w.Hash)
	case w.Mode == Overwrite:
		return w.ReplaceDeletedKeys(w.Generation)
	}
	return table.Step{}
}

// ReplaceDeletedKeys returns the step that leaves only the deletions of an overwrite, if the target is its stream's first.
func (t *Target) ReplaceDeletedKeys(generation int64) table.Step {
	if isFirst := t.Stream.Texts.Home.Editor == t.editor; !isFirst {
		return table.Step{}
	}
	return t.Stream.Deleted.ReplaceStep(t.editor, t.Hash, generation)
}
