package solidstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// The first attempts at a patch ask for the very version that was read. A busy resource may
// never hold still for that, so the later ones ask only for the triples that they delete.
const exactAttempts, maxAttempts = 3, 8

// Commit calls record before any patch is sent, so that the journal has what a crash would lose.
func (s *openTable) Commit(ctx context.Context, view store.View, writes []merge.Write, record func([]merge.Outcome) store.Ledger) error {
	s.changes, s.told = s.changes[s.told:], 0
	writes = slices.Clone(writes)
	var recorded *mapping.Plan
	var ledger store.Ledger
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		plan, err := s.plan(ctx, view, writes)
		switch {
		case err != nil:
			return err
		case recorded == nil:
			recorded = plan
			ledger = record(plan.Outcomes)
		case !slices.EqualFunc(plan.Outcomes, recorded.Outcomes, sameOutcome):
			return store.ErrChanged
		}
		j, err := s.newJournal(plan, view, writes, ledger)
		if err != nil {
			return err
		}
		if err := s.carryOut(ctx, j, plan, attempt <= exactAttempts); !errors.Is(err, pod.ErrStale) {
			return err
		}
	}
	return store.ErrChanged
}

func sameOutcome(a, b merge.Outcome) bool {
	return a.Moved == b.Moved && a.Later == b.Later && a.Refused == b.Refused && slices.Equal(a.Stored, b.Stored)
}

func (s *openTable) plan(ctx context.Context, view store.View, writes []merge.Write) (*mapping.Plan, error) {
	if len(writes) == 0 {
		return &mapping.Plan{After: s.table}, nil
	}
	columns, err := s.columnsOf(view)
	if err != nil {
		return nil, err
	}
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	remembered := map[string]*mapping.Terms{}
	var reversing map[int]*mapping.Trace
	err = s.File.View(func(tx statefile.Tx) (err error) {
		if s.undo != nil {
			reversing = s.undo.traces
			return nil
		}
		reversing, err = comebacks(tx, view, writes)
		for i := 0; err == nil && i < len(writes); i++ {
			if w := writes[i]; w.Op == merge.Restore {
				remembered[w.New.Key(view.Key)], err = readTerms(tx, w.New.Key(view.Key))
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.table.Plan(
		ctx,
		mapping.Request{
			Columns:    columns,
			Writes:     writes,
			Remembered: remembered,
			Reversing:  reversing,
			Most:       s.refusedWrites.most,
			Check:      s.check,
		},
	)
}

func (s *openTable) check(resource int, change rdf.Change) error {
	document := s.documents[resource]
	if reason := s.refusedWrites.of(resource, change); reason != nil {
		return reason
	}
	if document.ReadOnly {
		return fmt.Errorf("the agent may not write to %s; give it that right, or a login that has it", document.URL)
	}
	return document.Check(change)
}

// carryOut returns pod.ErrStale if nothing was done, and the writes are to be planned again.
func (s *openTable) carryOut(ctx context.Context, j *journal, plan *mapping.Plan, exact bool) error {
	first := j.next()
	j.Sent = first != none
	if j.Sent {
		if err := s.saveJournal(j); err != nil {
			return err
		}
		err := s.patch(ctx, first, mapping.Sum(plan.Edits, first), j.writesTo(first), exact)
		if _, refused := errors.AsType[pod.RefusedPatch](err); refused || errors.Is(err, pod.ErrStale) {
			if err := s.File.Update(s.endJournal); err != nil {
				return err
			}
			return pod.ErrStale
		} else if err != nil {
			return err
		}
		j.landed(first)
	}
	written := map[string]bool{}
	for _, e := range plan.Edits {
		written[e.Old], written[e.New] = true, true
	}
	if plan.After != s.table {
		s.adopt(plan.After, written)
	}
	// Nobody can have come in between if the patch was to the exact version of the only resource. Otherwise the result is checked.
	if first != none && (!exact || len(j.Resources) > 1) {
		if err := s.conclude(ctx, j); err != nil {
			return err
		}
	}
	if err := s.save(j.Entries); err != nil {
		return err
	}
	if j.amended {
		return store.ErrChanged
	}
	return nil
}

// patch sends the change of so many writes. Whatever comes of it, the resource is read anew before it is used again.
func (s *openTable) patch(ctx context.Context, resource int, change rdf.Change, writes int, exact bool) error {
	if change.Empty() {
		return nil
	}
	document := s.documents[resource]
	s.documents[resource], s.outdated = nil, true
	err := s.settings.Client.Patch(ctx, document, change, exact)
	if _, refused := errors.AsType[pod.RefusedPatch](err); refused || err == nil {
		s.refusedWrites.note(resource, change, writes, err)
	}
	return err
}
