package solidstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// conclude finishes a journal's writes, and then looks for what others did to their rows meanwhile. That cannot be prevented, since a
// patch cannot depend on another resource, or on a triple being absent. The writes that put such rows right go through the journal in
// turn.
func (s *openTable) conclude(ctx context.Context, j *journal) error {
	for len(j.Writes) > 0 {
		if err := s.finish(ctx, j); err != nil {
			return err
		}
		// If the config names other resources by now, their rows say nothing about these writes.
		if !s.hasResourcesOf(j) {
			break
		}
		if err := s.refresh(ctx); err != nil {
			return fmt.Errorf("check a change: %w", err)
		}
		found := s.survey(j, s.documents...)
		restores, err := s.undoEditedDeletes(ctx, j, found)
		if err != nil {
			return err
		}
		j.Writes = slices.Concat(restores, s.checkSaved(j, found))
		j.Before = found.all()
		j.revised()
	}
	return nil
}

func (s *openTable) hasResourcesOf(j *journal) bool {
	return slices.EqualFunc(j.Resources, s.settings.Resources, func(r journalled, url string) bool { return r.URL == url })
}

// undoEditedDeletes returns the writes that put back each row that was edited as we deleted it, since an edit beats a delete.
func (s *openTable) undoEditedDeletes(ctx context.Context, j *journal, found survey) (restores []write, err error) {
	for _, w := range j.Writes {
		news := found.news(&w)
		if w.Old == "" || w.New != "" || (len(news) == 0 && !w.Overtaken) || s.cellsOf(s.table, w.Old) != nil {
			continue
		}
		back := newWrite(w.Old, w.Old, make([]rdf.Change, len(s.documents)))
		theirs := propertiesOf(news)
		back.Cells, back.Begun = w.Cells, true
		for i, made := range w.Made {
			// No patch brings a blank node back, and what was only seen to be gone may have been replaced.
			back.Left[i].Inserts = keep(made.Deletes, func(t rdf.Triple) bool {
				return !t.HasBlank() && (!w.Inferred || !theirs[propertyOf(t)])
			})
		}
		restores = append(restores, back)
	}
	if restores == nil {
		return nil, nil
	}
	table, err := s.tableWith(ctx, restores)
	if err != nil {
		return nil, err
	}
	restores = slices.DeleteFunc(restores, func(w write) bool {
		cells := s.cellsOf(table, w.Old)
		return cells == nil || maps.Equal(cells, w.Cells)
	})
	for i := range restores {
		j.forget(&restores[i])
		restores[i].Cells = nil
	}
	return restores, nil
}

// checkSaved logs a conflict for each value that we wrote and that may have lost to another's. If someone deleted a row while we added
// to it, it returns the writes that remove what we added. The next merge brings such a row back whole.
func (s *openTable) checkSaved(j *journal, found survey) (cleanUps []write) {
	log := func(c merge.Conflict) {
		j.Entries.Conflicts = append(j.Entries.Conflicts, statefile.NewConflict(c))
		j.amended = true
	}
	for _, w := range j.Writes {
		if w.New == "" {
			continue
		}
		cells := s.cellsOf(s.table, w.New)
		if orphans := found.orphans(&w); cells == nil && len(orphans) > 0 {
			cleanUp := newWrite("", "", make([]rdf.Change, len(w.Made)))
			for i, made := range w.Made {
				cleanUp.Left[i].Deletes = keep(made.Inserts, func(t rdf.Triple) bool { return orphans[t] })
			}
			cleanUp.Begun = true
			cleanUps = append(cleanUps, cleanUp)
			// Without a base, the merge cannot tell that the row was ever stored.
			j.forget(&w)
			if w.Old == "" {
				log(merge.Conflict{Key: w.New, Winner: merge.Sheet, Reason: "deleted in the store as it was being added"})
			}
			continue
		}
		for _, column := range slices.Sorted(maps.Keys(w.Cells)) {
			ours, kept := w.Cells[column], cells[column]
			if (w.Inferred || w.Overtaken) && (cells == nil || !strings.Contains("\n"+kept+"\n", "\n"+ours+"\n")) {
				log(
					merge.Conflict{
						Key:    w.New,
						Column: column,
						Winner: merge.Store,
						Kept:   kept,
						Lost:   ours,
						Reason: "changed in the store as it was being saved",
					},
				)
			}
		}
	}
	return cleanUps
}
