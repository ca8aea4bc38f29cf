package solidstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

const none = -1

// journal is a commit whose patches may be on their way. It is saved before each is sent, and once that has landed.
//
// A write that has reached one resource is finished in the others, but for values that others have changed since.
// One that has reached none is sent if nobody has changed its resource since, as its patch may still arrive.
// Otherwise it is dropped with its part of the base, so that the next merge meets the edit again.
type journal struct {
	Resources []journalled `json:"resources"`
	Writes    []write      `json:"writes"`
	// Before has the triples that the query read about the writes' subjects.
	Before []rdf.Triple `json:"before"`
	// Sent is set if the next resource may have had its patch.
	Sent bool `json:"sent"`
	// Entries are saved once the patches have landed.
	Entries entries `json:"entries"`

	// amended is set if a write has not come out as the agent was told, which must then read all anew.
	amended bool
	// saved is set while the state file has this journal, so that only its progress need be saved. through counts the resources that are
	// done.
	saved   bool
	through int
	// expectation is nil until it is needed.
	expectation *expectation
}

// revised must be called after any change to the journal other than its progress.
func (j *journal) revised() {
	j.saved = false
	j.through = 0
	j.expectation = nil
}

// progress is all that is saved of a journal that has not changed otherwise. Saving the whole after each resource would take quadratic
// time.
type progress struct {
	Through int  `json:"through"`
	Sent    bool `json:"sent"`
}

type journalled struct {
	URL  string `json:"url"`
	ETag string `json:"etag"`
}

// write is the change to one row, as the journal keeps it.
type write struct {
	// Old and New are its row's keys, as in an edit.
	Old string `json:"old"`
	New string `json:"new"`
	// Cells has the values that it gives its row, or that the row had if it deletes that.
	Cells map[string]string `json:"cells"`
	// Was has the values that Cells replace.
	Was map[string]string `json:"was"`
	// Left and Made have what is still to do in each resource, and what is done. Begun is set once any is.
	Left  []rdf.Change `json:"left"`
	Made  []rdf.Change `json:"made"`
	Begun bool         `json:"begun"`
	// Inferred is set if a part is known to have landed only from a later reading, and not from a reply. Overtaken is set if a part was
	// left out, because someone else had changed that value.
	Inferred  bool `json:"inferred"`
	Overtaken bool `json:"overtaken"`
	// Doubted is set once the conflict log is to say that it may have been undone.
	Doubted bool `json:"doubted"`
}

func newWrite(old, fresh string, changes []rdf.Change) write {
	return write{Old: old, New: fresh, Left: slices.Clone(changes), Made: make([]rdf.Change, len(changes))}
}

// whole returns all that the write does, in any resource.
func (w *write) whole() (whole rdf.Change) {
	for _, changes := range [...][]rdf.Change{w.Made, w.Left} {
		for _, c := range changes {
			if !c.Empty() {
				whole.Deletes = append(whole.Deletes, c.Deletes...)
				whole.Inserts = append(whole.Inserts, c.Inserts...)
			}
		}
	}
	return whole
}

// doubts returns the entries for the conflict log of a write that is to be made again. Its patch either never arrived, or someone has
// undone it exactly, and there is no telling which.
func (w *write) doubts() (doubts []statefile.LoggedConflict) {
	w.Doubted = true
	c := merge.Conflict{
		Key:    w.New,
		Winner: merge.Sheet,
		Reason: "saved again after an interruption, during which the pod may have undone it",
	}
	switch {
	case w.New == "":
		return nil // the archive has the row
	case w.Old == "" && !w.Begun:
		return []statefile.LoggedConflict{statefile.NewConflict(c)}
	}
	for _, c.Column = range slices.Sorted(maps.Keys(w.Cells)) {
		c.Kept, c.Lost = w.Cells[c.Column], w.Was[c.Column]
		doubts = append(doubts, statefile.NewConflict(c))
	}
	return doubts
}

func (w *write) landed(resource int) {
	if !w.Left[resource].Empty() {
		w.Made[resource] = w.Left[resource]
		w.Left[resource] = rdf.Change{}
		w.Begun = true
	}
}

func (s *openTable) newJournal(plan *mapping.Plan, view store.View, writes []merge.Write, ledger store.Ledger) (j *journal, err error) {
	j = &journal{}
	if j.Entries, err = newEntries(ledger, plan.After, s.shown); err != nil || len(plan.Edits) == 0 {
		return j, err
	}
	for _, document := range s.documents {
		j.Resources = append(j.Resources, journalled{document.URL, document.ETag})
	}
	for i, e := range plan.Edits {
		if e.Changes == nil {
			continue
		}
		w := newWrite(e.Old, e.New, e.Changes)
		w.Cells, w.Was = map[string]string{}, map[string]string{}
		if e.New == "" {
			w.Cells = s.cellsOf(s.table, e.Old)
			j.Entries.Archive = append(j.Entries.Archive, s.archived(e))
		}
		for _, column := range writes[i].Columns {
			if value := plan.Outcomes[i].Stored[column]; !slices.Contains(view.Key, column) && (e.Old != "" || value != "") {
				w.Cells[view.Columns[column]] = value
				if e.Old != "" {
					w.Was[view.Columns[column]] = writes[i].Old[column]
				}
			}
		}
		j.Writes = append(j.Writes, w)
		if e.Reverses && e.Old == "" {
			j.Entries.Back[e.New] = true
		}
		if s.undo != nil {
			j.Entries.Marks[cmp.Or(e.New, e.Old)] = s.undo.marks[i]
		} else {
			j.Entries.History = append(j.Entries.History, s.newChange(view, writes[i], e, plan.After))
		}
	}
	j.Before = s.survey(j, s.documents...).all()
	j.revised()
	return j, nil
}

// cellsOf returns the cells of a row that are not blank, or nil if there is no such row.
func (s *openTable) cellsOf(table *mapping.Table, key string) map[string]string {
	cells := map[string]string{}
	for i, c := range s.mapping.Columns {
		if row := table.Row(key, []int{i}); row == nil {
			return nil
		} else if row[0] != "" {
			cells[c.Name] = row[0]
		}
	}
	return cells
}

func (s *openTable) archived(e mapping.Edit) archivedRow {
	row := archivedRow{At: time.Now().UTC(), From: merge.Store, Key: e.Old, Values: s.cellsOf(s.table, e.Old), Trace: e.Trace}
	for resource, change := range e.Changes {
		var lines strings.Builder
		for _, t := range change.Deletes {
			lines.WriteString(t.String() + "\n")
		}
		if lines.Len() > 0 {
			row.Values["triples of "+s.settings.Resources[resource]] = lines.String()
		}
	}
	return row
}

func (s *openTable) saveJournal(j *journal) error {
	return s.File.Update(func(tx statefile.Tx) error {
		if j.saved {
			return tx.Set(s.progressName, progress{j.through, j.Sent})
		}
		j.saved = true
		err := errors.Join(tx.Set(s.journalName, j), tx.SetBytes(s.progressName, nil))
		if err != nil || s.undo != nil {
			return err
		}
		return errors.Join(err, s.saveHead(tx))
	})
}

// readJournal returns nil if there is none.
func (s *openTable) readJournal(tx statefile.Tx) (j *journal, err error) {
	if err := tx.Get(s.journalName, &j); err != nil || j == nil {
		return nil, err
	}
	p := progress{Sent: j.Sent}
	err = tx.Get(s.progressName, &p)
	for resource := range min(p.Through, len(j.Resources)) {
		j.landed(resource)
	}
	j.Sent = p.Sent
	return j, err
}

func (s *openTable) endJournal(tx statefile.Tx) error {
	return errors.Join(tx.SetBytes(s.journalName, nil), tx.SetBytes(s.progressName, nil))
}

// next returns the first resource that has a change left, or none.
func (j *journal) next() int {
	for resource := j.through; resource < len(j.Resources); resource++ {
		if j.writesTo(resource) > 0 {
			return resource
		}
	}
	return none
}

// writesTo counts those that have a change left in a resource.
func (j *journal) writesTo(resource int) (count int) {
	for _, w := range j.Writes {
		if !w.Left[resource].Empty() {
			count++
		}
	}
	return count
}

func (j *journal) landed(resource int) {
	for i := range j.Writes {
		j.Writes[i].landed(resource)
	}
	j.Sent, j.through = false, resource+1
}

// recover concludes the journal that a crash or a lost reply has left.
func (s *openTable) recover(ctx context.Context) error {
	var j *journal
	err := s.File.View(func(tx statefile.Tx) (err error) {
		j, err = s.readJournal(tx)
		return err
	})
	if err != nil || j == nil {
		return err
	}
	if err := s.conclude(ctx, j); err != nil {
		return err
	}
	return s.save(j.Entries)
}

// finish goes through the resources that have changes left. When it returns nil, the file knows that none has.
func (s *openTable) finish(ctx context.Context, j *journal) error {
	for {
		resource := j.next()
		if err := s.saveJournal(j); err != nil || resource == none {
			return err
		}
		if err := s.finishIn(ctx, j, resource); err != nil {
			return fmt.Errorf("finish a change to %s: %w", j.Resources[resource].URL, err)
		}
	}
}

// finishIn looks at a resource to learn what it has of its changes, and sends the rest.
func (s *openTable) finishIn(ctx context.Context, j *journal, resource int) error {
	url := j.Resources[resource].URL
	at := slices.Index(s.settings.Resources, url)
	if at == none {
		return errors.New("it was cut off, and the config names that resource no more; name it again for one run")
	}
	sentBefore := j.Sent
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		document, _, err := s.settings.Client.Fetch(ctx, url, s.documents[at])
		if err != nil {
			return err
		}
		s.documents[at], s.outdated = document, true
		change := j.review(resource, document, s.survey(j, document))
		if !change.Empty() {
			j.Sent = true
			err = s.saveJournal(j)
		}
		if err == nil {
			err = s.patch(ctx, at, change, j.writesTo(resource), attempt <= exactAttempts)
		}
		_, refused := errors.AsType[pod.RefusedPatch](err)
		switch {
		case err == nil:
		case errors.Is(err, pod.ErrStale):
			j.Sent = sentBefore
			if err := s.saveJournal(j); err != nil {
				return err
			}
			continue
		case refused && !slices.ContainsFunc(j.Writes, func(w write) bool { return w.Begun && !w.Left[resource].Empty() }):
			j.drop(func(w *write) (bool, bool) { return !w.Left[resource].Empty(), false })
		default:
			return err
		}
		j.landed(resource)
		return nil
	}
	return fmt.Errorf("it changed during each of %d attempts", maxAttempts)
}

// review marks the writes that a resource has already, drops or trims those that are outdated, and returns the rest.
func (j *journal) review(resource int, document *pod.Document, found survey) rdf.Change {
	if j.Sent {
		j.revised()
	}
	graph := rdf.NewGraph(document.Triples)
	lacks := func(t rdf.Triple) bool { return !graph.Has(t) }
	for i := range j.Writes {
		// A patch lands whole. So if some of it shows, it has landed, and someone has changed the rest since.
		w := &j.Writes[i]
		if c := w.Left[resource]; j.Sent && !c.Empty() && !slices.ContainsFunc(c.Deletes, graph.Has) &&
			(len(c.Inserts) == 0 || slices.ContainsFunc(c.Inserts, graph.Has)) {
			w.landed(resource)
			w.Inferred = true
		}
	}
	var doubts []statefile.LoggedConflict
	j.drop(func(w *write) (drop, mayHaveLanded bool) {
		c := w.Left[resource]
		touched := slices.ContainsFunc(c.Deletes, lacks) || slices.ContainsFunc(c.Inserts, graph.Has)
		changed := !c.Empty() && (touched || document.ETag != j.Resources[resource].ETag)
		if changed && j.Sent && !touched && !w.Doubted {
			doubts = append(doubts, w.doubts()...)
		}
		return changed && !w.Begun, touched && j.Sent
	})
	j.Entries.Conflicts = append(j.Entries.Conflicts, doubts...)
	var rest []mapping.Edit
	for i := range j.Writes {
		w := &j.Writes[i]
		if c := &w.Left[resource]; !c.Empty() {
			// A value that others have replaced, cleared or filled in is newer than ours.
			theirs := propertiesOf(slices.Concat(keep(c.Deletes, lacks), keep(found.news(w), isValue)))
			trimmed := rdf.Change{
				Deletes: keep(c.Deletes, graph.Has),
				Inserts: keep(c.Inserts, func(t rdf.Triple) bool { return !theirs[propertyOf(t)] }),
			}
			if len(trimmed.Deletes)+len(trimmed.Inserts) < len(c.Deletes)+len(c.Inserts) {
				*c, w.Overtaken = trimmed, true
				j.revised()
			}
		}
		rest = append(rest, mapping.Edit{Changes: w.Left})
	}
	sum := mapping.Sum(rest, resource)
	return rdf.Change{Deletes: sum.Deletes, Inserts: keep(sum.Inserts, lacks)}
}

// drop takes writes out of the journal, with what they would have recorded. If one may have landed, its conflicts and its archived row
// are kept, since they hold the values that it would have overwritten.
func (j *journal) drop(judge func(*write) (drop, mayHaveLanded bool)) {
	e, unsent := &j.Entries, map[string]bool{}
	kept := j.Writes[:0]
	for _, w := range j.Writes {
		if drop, mayHaveLanded := judge(&w); drop {
			j.forget(&w)
			unsent[w.Old], unsent[w.New] = !mayHaveLanded, !mayHaveLanded
		} else {
			kept = append(kept, w)
		}
	}
	j.Writes = kept
	e.Conflicts = slices.DeleteFunc(e.Conflicts, func(c statefile.LoggedConflict) bool { return unsent[c.Conflict.Key] })
	e.Archive = slices.DeleteFunc(e.Archive, func(row archivedRow) bool { return row.From == merge.Store && unsent[row.Key] })
}

// forget leaves the base of a write's row as it was, so that the next merge meets the edit again. The history does not get it.
func (j *journal) forget(w *write) {
	for _, key := range []string{w.Old, w.New} {
		delete(j.Entries.Base, key)
		delete(j.Entries.Terms, key)
		delete(j.Entries.Back, key)
		delete(j.Entries.Marks, key)
	}
	j.Entries.History = slices.DeleteFunc(j.Entries.History, func(c change) bool { return c.Key == cmp.Or(w.New, w.Old) })
	j.amended = true
	j.revised()
}
