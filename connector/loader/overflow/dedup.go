package overflow

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/connector/loader"
	"github.com/sheetsync/sheetsync/connector/loader/changes"
	"github.com/sheetsync/sheetsync/connector/loader/sequence"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
)

// dedupAcross looks for the keys in every part, and then gives each part an ordinary dedup of its own records.
// A new key is added only once no part is found to have it. Each step can be repeated after a crash.
func (set *Set) dedupAcross(ctx context.Context, w *loader.TabWrite) error {
	s := set.Sequences[w.Stream.Number]
	for _, p := range s.Parts {
		if set.register.holds(p) {
			if err := set.spreadsheets[p.Index].measure(ctx); err != nil {
				return err
			}
		}
	}
	// An upsert must be refused before its first commit moves a row or adds a column.
	if s.Stream.Options.Upsert && w.Title == "" {
		if _, err := set.search(ctx, s, changes.NewSet(), true); err != nil {
			return err
		}
	}
	if err := set.restoreReserves(ctx, s); err != nil {
		return err
	}
	first := set.First()
	if err := first.Persist(ctx, func() error { return loader.DropOutdated(ctx, first.Editor, w) }); err != nil {
		return err
	}
	found, err := set.search(ctx, s, w.Changes, false)
	if err != nil {
		return err
	}
	shares, inserts := divide(w, found)
	if err := saveDeletedKeys(ctx, first, w); err != nil {
		return err
	}
	// A deletion comes after the duplicates are gone, so that a crash in between revives nothing.
	for _, sh := range shares {
		if err := sh.edit(ctx, sh.duplicates, false); err != nil {
			return err
		}
	}
	firstTable := found[0].table
	for _, sh := range shares {
		if err := sh.edit(ctx, sh.edits, sh.repeatsKeys || (sh.part.Index == 0 && firstTable == nil)); err != nil {
			return err
		}
	}
	if w.Title == "" {
		w.Committed(firstTable.ID, firstTable.Title)
	}
	return set.insert(ctx, s, shares, inserts)
}

// saveDeletedKeys sends no batch if no key was noted.
func saveDeletedKeys(ctx context.Context, first *loader.Loader, w *loader.TabWrite) error {
	return first.Persist(ctx, func() error {
		if step := w.DeletedKeysStep(); len(step.Requests) > 0 {
			return first.Editor.Apply(ctx, []table.Step{step})
		}
		return nil
	})
}

// finding is what a search has read in one part.
type finding struct {
	part sequence.Part
	// table is nil if the part has no tab.
	table *table.Table
	diff  *changes.Diff
}

// search reads, in each part, the rows that the changes are about and those whose key another part has too.
// Unless keepColumns is set, it gives each part the columns of new fields.
func (set *Set) search(ctx context.Context, s *sequence.Sequence, waiting *changes.Set, keepColumns bool) (found []finding, err error) {
	// Two keys that share a hash are only read for nothing.
	seed := maphash.MakeSeed()
	homes := map[uint64]uint16{}
	repeated := map[uint64]bool{}
	// That a key is repeated shows only in its second part, so the row in its first takes another round.
	for round := 0; round == 0 || (round == 1 && len(repeated) > 0); round++ {
		found = nil
		for _, p := range s.Parts {
			if !set.register.holds(p) {
				found = append(found, finding{part: p, diff: changes.NewDiff()})
				continue
			}
			w := &loader.TabWrite{Target: p.Target, Mode: loader.Dedup, Changes: waiting, KeepColumns: keepColumns}
			diff, err := p.Loader.Compare(ctx, w, func(key string) bool {
				hash := maphash.String(seed, key)
				if home, seen := homes[hash]; !seen {
					homes[hash] = uint16(p.Index)
				} else if home != uint16(p.Index) {
					repeated[hash] = true
				}
				return repeated[hash]
			})
			if err != nil {
				return nil, err
			}
			found = append(found, finding{p, w.Table(), diff})
		}
	}
	if s.Stream.Options.Upsert {
		return found, refuseRepeatedKeys(found)
	}
	return found, nil
}

// refuseRepeatedKeys fails if two parts have different rows with one key.
// Equal rows are what a crash leaves while rows move between parts, and deleting one of them loses nothing.
func refuseRepeatedKeys(found []finding) error {
	for i, later := range found {
		for _, key := range slices.Sorted(maps.Keys(later.diff.Best)) {
			row := later.diff.Best[key]
			for _, earlier := range found[:i] {
				if other, repeated := earlier.diff.Best[key]; repeated && other.Digest != row.Digest {
					return fault.Errorf(fault.Config, "row %d of %s repeats the key of row %d of %s; %s",
						row.Row+1, later.link(), other.Row+1, earlier.link(), loader.DuplicateKeyAdvice)
				}
			}
		}
	}
	return nil
}

func (f finding) link() string { return gsheets.TabLink(f.part.Loader.ID(), f.table.ID) }

// share is what a dedup does in one part.
type share struct {
	part sequence.Part
	// duplicates delete the rows whose key has a better row in another part.
	duplicates, edits []*changes.Change
	// repeatsKeys is set if the part itself has a key twice, which any dedup of it mends.
	repeatsKeys bool
	// batch holds the changes of one write. Between writes it counts the part's rows without a key.
	batch *changes.Set
	// full is set if the part is giving up rows. It then takes none, and gets no new column.
	full bool
}

// divide returns what each part has to do, and the records that none has a row for. It counts the write.
func divide(w *loader.TabWrite, found []finding) (shares []*share, inserts []*changes.Change) {
	all, homes := changes.NewDiff(), map[string]*share{}
	duplicates := 0
	for _, f := range found {
		sh := &share{part: f.part, repeatsKeys: len(f.diff.Deletes) > 0, batch: changes.NewSetAfter(f.diff.Keyless)}
		shares = append(shares, sh)
		duplicates += len(f.diff.Deletes)
		for digest, count := range f.diff.Keyless {
			all.Keyless[digest] += count
		}
		for key, row := range f.diff.Best {
			if earlier, repeated := all.Best[key]; repeated {
				duplicates++
				if !row.Supersedes(earlier.Version) {
					sh.duplicates = append(sh.duplicates, changes.Deletion(key, row.Version))
					continue
				}
				homes[key].duplicates = append(homes[key].duplicates, changes.Deletion(key, earlier.Version))
			}
			all.Best[key], homes[key] = row, sh
		}
	}
	all.Decide(w.Changes)
	w.NoteDeletions(all)
	for _, u := range all.Updates {
		homes[u.New.Key].edits = append(homes[u.New.Key].edits, u.New)
	}
	for _, key := range slices.Sorted(maps.Keys(all.Best)) {
		if row := all.Best[key]; row.Deleted {
			homes[key].edits = append(homes[key].edits, changes.Deletion(key, row.Version))
		}
	}
	counts := all.Counts(w.Changes)
	counts.Deleted += duplicates
	w.Count(counts)
	return shares, all.Inserts
}

// edit makes edits in as many writes as the part's free cells ask for. always asks for a write even if there are none.
func (sh *share) edit(ctx context.Context, edits []*changes.Change, always bool) error {
	for ; len(edits) > 0 || always; always = false {
		// Each takes a staged row, and one in a receipt.
		freeRows := sh.part.Loader.Editor.Free() / width(sh.part.Target)
		n := min(len(edits), max(1, (freeRows-reserveRows/2)/2))
		if err := sh.publish(ctx, edits[:n]); err != nil {
			return err
		}
		edits = edits[n:]
	}
	return nil
}

func (sh *share) publish(ctx context.Context, list []*changes.Change) error {
	for _, c := range list {
		sh.batch.Add(c)
	}
	defer sh.batch.Committed()
	return sh.part.Loader.Publish(
		ctx,
		&loader.TabWrite{Target: sh.part.Target, Mode: loader.Dedup, Changes: sh.batch, KeepColumns: sh.full},
	)
}

// insert adds records to the last part, to new ones as that fills, and in the end wherever deletions have left room.
func (set *Set) insert(ctx context.Context, s *sequence.Sequence, shares []*share, inserts []*changes.Change) error {
	for _, sh := range slices.Concat(shares[s.Filling:], shares[:s.Filling]) {
		if len(inserts) == 0 {
			break
		}
		n, err := set.roomForInserts(ctx, sh.part, inserts)
		if err != nil {
			return err
		}
		if n == 0 || sh.full {
			continue
		}
		if err := set.register.plan(ctx, sh.part); err != nil {
			return err
		}
		if err := sh.publish(ctx, inserts[:n]); err != nil {
			return err
		}
		inserts = inserts[n:]
		s.Filling = max(s.Filling, sh.part.Index)
	}
	if len(inserts) > 0 {
		return set.newFullError(len(inserts) * len(s.Stream.Layout.Fields)).Failure()
	}
	return nil
}

// roomForInserts returns how many of some rows a part can take, once its spreadsheet's blank rows have made way.
func (set *Set) roomForInserts(ctx context.Context, p sequence.Part, inserts []*changes.Change) (int, error) {
	sheet := set.spreadsheets[p.Index]
	if err := sheet.measure(ctx); err != nil {
		return 0, err
	}
	if err := sheet.Join(ctx); err != nil {
		return 0, err
	}
	rows := 0
	for text := sheet.FreeText() - sheet.textReserve; rows < len(inserts) && inserts[rows].TextBytes <= text; rows++ {
		text -= inserts[rows].TextBytes
	}
	if _, err := sheet.Reclaim(ctx, sheet.cost(p.Target, rows)-sheet.freeCells()); err != nil {
		return 0, sheet.Wrap(err)
	}
	return set.fitting(p, 0, rows, sheet.room()), nil
}
