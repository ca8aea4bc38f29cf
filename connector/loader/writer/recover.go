package writer

import (
	"cmp"
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/connector/loader"
	"github.com/sheetsync/sheetsync/connector/loader/sequence"
	"github.com/sheetsync/sheetsync/connector/loader/staging"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
)

// recoverEarlierRuns finishes, resumes or discards what earlier runs have staged.
func (r *run) recoverEarlierRuns(ctx context.Context) error {
	if possible, err := r.set.AdoptLeftovers(ctx); err != nil || !possible {
		return err
	}
	if err := r.finishLeftovers(ctx); err != nil {
		return err
	}
	for i, destination := range r.set.First().Destinations() {
		f := r.feeds[i]
		// What was committed so far is the earlier runs', and this run's own work is still to do.
		for _, p := range f.Parts {
			p.Title = ""
		}
		s, tab := f.Stream, destination.Tab
		if tab != nil && s.Retries(binding.Of(tab.Marker).Generation) && f.Parts.Empty() && !r.set.IsBeingOverwritten(s) {
			s.Warnf("the tab holds generation %d already, so its rows stay, and only records that it lacks are added; "+
				"to replace them, refresh the stream, or raise its generation ids", s.Generation)
			s.MergeInstead()
		}
	}
	return r.set.CheckParts()
}

// recovery is what a run does with the rows that an earlier one has staged for a stream.
type recovery int

const (
	nothingStaged recovery = iota
	// publishRows finishes the overwrite that they are complete for.
	publishRows
	// resumeRows adds this run's rows to them.
	resumeRows
	// discardRows is for a source that sends them all again.
	discardRows
	// appendRows keeps acknowledged rows whose refresh was cancelled.
	appendRows
)

// recoveryFor goes by the phase of a stream's first staging tab. docs/project/loader.md has this as a table.
func recoveryFor(s *sequence.Sequence) recovery {
	first := s.First().Slot.Tab
	switch first.Phase() {
	case staging.Absent:
		if s.Parts.Empty() {
			return nothingStaged
		}
	case staging.Publishing:
		return publishRows
	case staging.Complete:
		if !s.Stream.Replaces || first.Generation == s.Stream.MinimumGeneration {
			return publishRows
		}
	case staging.Checkpointed:
		if s.Stream.Retries(first.Generation) {
			return resumeRows
		}
	case staging.AppendOnly: // its rows belong to no generation
	case staging.Temporary, staging.Spoiled: // no such tab is adopted
	}
	if s.Stream.Replaces {
		return discardRows
	}
	return appendRows
}

// finishLeftovers recovers every stream, with one commit for all that is to be published.
func (r *run) finishLeftovers(ctx context.Context) error {
	var writes []*loader.TabWrite
	var resumed []*sequence.Sequence
	for _, s := range r.set.Sequences {
		if finished, err := r.set.ResumeOverwrite(ctx, s); err != nil {
			return err
		} else if finished {
			continue
		}
		if err := s.KeepAcknowledged(r.set.IsRecorded); err != nil {
			return err
		}
		switch recoveryFor(s) {
		case nothingStaged:
			writes = append(writes, leftoverWrites(s)...)
		case publishRows:
			s.Stream.Infof("finishing the replacement that an earlier run began")
			first := s.First()
			writes = append(writes, &loader.TabWrite{Target: first.Target, Mode: loader.Overwrite, Generation: first.Slot.Tab.Generation})
		case resumeRows:
			s.Stream.Infof("carrying on after the %d rows that an earlier attempt staged", s.Parts.Rows())
			s.Resume()
			r.resumes = true
			resumed = append(resumed, s)
		case discardRows:
			s.Parts.Discard()
		case appendRows:
			if err := r.keepCancelledRefresh(ctx, s); err != nil {
				return err
			}
			writes = append(writes, leftoverWrites(s)...)
		}
	}
	if err := r.readyStagingTabs(ctx, resumed); err != nil {
		return err
	}
	return r.commitLeftovers(ctx, writes)
}

// keepCancelledRefresh readies its acknowledged rows to be appended, or merges them if their keys may be in other parts.
func (r *run) keepCancelledRefresh(ctx context.Context, s *sequence.Sequence) error {
	s.Stream.Infof("appending the %d rows that a cancelled refresh had acknowledged", s.Parts.Rows())
	if err := s.Parts.MakeAppendOnly(ctx); err != nil {
		return err
	}
	if s.Stream.Keyed && r.set.HasOtherParts(s.Stream) {
		return r.set.MergeStaged(ctx, s)
	}
	hasDeletionMarks := func(p sequence.Part) bool {
		return p.Slot.Tab != nil && slices.ContainsFunc(p.Slot.Tab.Fields, stream.IsDeletionMark)
	}
	if s.Stream.Keyed && slices.ContainsFunc(s.Parts, hasDeletionMarks) {
		// Some of the rows may stand for deletions, which the next dedup must be able to see.
		s.Stream.ShowDeletions()
	}
	return nil
}

// leftoverWrites append each part's staged rows. A part with a receipt gets a write too, since opening its tab settles that.
func leftoverWrites(s *sequence.Sequence) (writes []*loader.TabWrite) {
	for _, p := range s.Parts {
		hasRows := p.Slot.Tab != nil
		// Notes are put back only after the overwrite that mends a mixed tab, since their records may be missing until then.
		awaitsMending := p.IsMixed() && s.Stream.Replaces
		if hasRows || (s.Stream.Inherits && p.HasLeftovers() && !awaitsMending) {
			// One of several parts may be too full for a new column.
			keepColumns := !hasRows && len(s.Parts) > 1
			writes = append(writes, &loader.TabWrite{Target: p.Target, Mode: loader.Append, Leftover: true, KeepColumns: keepColumns})
		}
	}
	return writes
}

// readyStagingTabs deletes the rows past the last checkpoint, since the source sends them again.
// It gives the tabs of resumed streams the columns of today's schema.
func (r *run) readyStagingTabs(ctx context.Context, resumed []*sequence.Sequence) error {
	for index, l := range r.set.Loaders() {
		err := l.Apply(ctx, func() []table.Step {
			steps := l.TrimSteps()
			for _, s := range resumed {
				if slot := s.Parts[index].Slot; slot.Tab != nil {
					steps = append(steps, slot.Reshape(s.Stream.Staged.Fields))
				}
			}
			return steps
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// commitLeftovers fails if a write is refused. It leaves each spreadsheet that has changed freshly read.
func (r *run) commitLeftovers(ctx context.Context, writes []*loader.TabWrite) error {
	err := r.commit(ctx, writes)
	for _, w := range writes {
		err = cmp.Or(err, w.Refusal)
	}
	if err != nil {
		return err
	}
	for _, l := range r.set.Loaders() {
		if slices.ContainsFunc(l.Targets, func(t *loader.Target) bool { return t.Title != "" }) {
			if err := l.Join(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
