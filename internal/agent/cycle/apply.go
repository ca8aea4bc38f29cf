package cycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/pull"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// apply commits a plan's pulls, and pushes what follows from them.
func (s *session) apply(ctx context.Context, r *round) (Outcome, error) {
	outcome := Outcome{Halt: r.halt}
	if r.plan.HasPulls() || (push.HasWork(r.plan) && !s.writer.IsBlocked()) {
		s.options.Board.Begin(time.Now()) // no signal has told of what a poll finds
	}
	pullsLeaveWork, err := s.applyPulls(ctx, r)
	if err != nil {
		return outcome, err
	}
	outcome.Held = r.index.heldLines(r.tab.Title, s.subject)
	outcome.Ending, err = s.applyPushes(ctx, r)

	halted := r.halt.Plan != ""
	hasAccident := r.plan.Accident != nil
	followUp := pullsLeaveWork || halted != hasAccident
	// Only a whole cycle sees all that a halt is about.
	if halted || hasAccident {
		s.index = nil
	}
	// What is left to pull has moved or is locked, or follows from what was just pulled.
	for _, left := range r.plan.Pulls {
		if _, stuck := s.unsaved.refusals.Stuck(left); stuck {
			continue
		}
		followUp = true
		if left.Row == nil {
			s.index = nil
		}
	}
	outcome.Held = append(outcome.Held, s.puller.Locked(r.plan.Pulls)...)
	if outcome.Ending == Done && followUp {
		outcome.Ending = FollowUp
	}
	if err == nil && s.pair.Report {
		err = s.writer.CopyNotes(ctx)
	}
	if err != nil {
		return outcome, err
	}
	return outcome, s.writer.MarkSparingly(ctx)
}

// applyPulls leaves the round with the plan for what is left, and its index with the rows of that plan.
// It reports whether the pulls may have changed what other rows need.
func (s *session) applyPulls(ctx context.Context, r *round) (followUp bool, err error) {
	refusedBefore := len(s.unsaved.refusals)
	inserts := slices.ContainsFunc(r.plan.Pulls, func(p merge.Pull) bool { return r.in.Base.Values(p.Key) == nil })
	commits := r.plan.HasPulls() || len(r.snapshot.Changes) > 0
	var pulled pull.Result
	if commits {
		pulled, err = s.puller.Pull(ctx, s.layout, r.in, r.plan)
		s.effects.Forget(pulled.Moved)
		if err != nil {
			return false, err
		}
	}
	relabelled := false
	if r.plan.HasPulls() {
		if relabelled, err = s.reader.Lookups.AfterWrites(ctx, r.in); err != nil {
			return false, err
		}
	}
	noted, err := s.puller.FinishReturns(ctx)
	if err != nil {
		return false, err
	}
	if commits || noted {
		r.in.FirstFill = false
		r.plan = merge.Plan{} // so that its memory is free for the next
		r.plan = merge.New(r.in)
	}
	announce(r.tab, s.layout, &r.plan, r.halt)
	if r.blocked, err = s.writer.SpareProtected(ctx, r.tab, s.layout, r.in, &r.plan); err != nil {
		return false, err
	}
	if inserts {
		s.writer.NoteNewRows()
	}
	whole := r.in.Scope == nil
	if whole {
		r.index.blocked = r.blocked.Lines
		if s.watching, err = s.puller.Watch(ctx, s.pair.Triggers); err != nil {
			return false, err
		}
		s.memory.First = false
		s.memory.RowOrder = r.plan.RowOrder
		r.index.missing = r.plan.Missing
	}
	s.unsaved.timeline.Finish(r.in, r.plan.Edited)
	r.index.take(r.tab, r.in, r.plan)
	if !whole && inserts {
		s.memory.RowOrder = r.index.rowOrder(s.memory.Base)
	}
	// A change to one row may have removed the cause of another's refusal.
	freed := !whole && len(s.unsaved.refusals) < refusedBefore && r.index.reopenHeld()
	return pulled.Spread || freed || relabelled, nil
}

// applyPushes shows the store's news in the tab, and keeps the index if the rows are then where that has them.
func (s *session) applyPushes(ctx context.Context, r *round) (Ending, error) {
	if len(r.plan.Removals) == 0 {
		if err := s.noteStoreHasWon(ctx); err != nil {
			return Failed, err
		}
	}
	ending := Done
	switch {
	case s.layout.Wiped && s.memory.HasRows():
		return Done, nil
	case s.layout.Wiped:
		return FollowUp, nil // the tab can be set up now
	case s.layout.LacksHeaders() && !r.blocked.Headers:
		layout, err := s.structure.addHeaders(ctx, s.bindingInput(r.tab))
		if err != nil || layout == nil {
			return Restructured, err
		}
		s.layout = layout
		if push.HasWork(r.plan) {
			return Restructured, nil
		}
	default:
		pushed, pulledBeside, err := s.push(ctx, r)
		switch {
		case err != nil || pushed.Missed:
			return Missed, err
		case pulledBeside, r.blocked.NeedsWhole:
			return FollowUp, nil
		case pushed.FollowUp:
			ending = FollowUp
		}
		if sorted, err := s.keepOrder(ctx, r); sorted || err != nil {
			return FollowUp, err
		}
	}
	// Only a whole cycle finds the cleared rows of a report, and what has waited for them.
	if !r.in.Report || !r.plan.Missing {
		s.index = r.index
	}
	return ending, s.noteStoreHasWon(ctx)
}

// push sends the plan's batches, and reports whether one was so late that people's edits were pulled beside it.
func (s *session) push(ctx context.Context, r *round) (_ push.Result, pulledBeside bool, _ error) {
	side := &sidePulls{planner: s.planner, puller: s.puller, waiting: r.plan, input: s.input}
	s.editor.Lease.Meanwhile = side.meanwhile(ctx)
	defer func() { s.editor.Lease.Meanwhile = nil }()
	follow := func(batch *memory.Batch) { r.index.follow(batch, r.tab.End, s.memory.Base) }
	pushed, err := s.writer.Push(ctx, r.tab, s.layout, r.in, r.plan, follow)
	return pushed, side.ran, cmp.Or(side.err, err)
}

// noteStoreHasWon lets new rows count from now on. It is for when the tab has none left of those that only it had.
func (s *session) noteStoreHasWon(ctx context.Context) error {
	if !s.storeWins() {
		return nil
	}
	s.memory.State.StoreHasWon = true
	return s.memory.Save(ctx)
}
