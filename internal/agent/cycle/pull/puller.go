// Package pull is the store's side of a cycle: it commits people's edits together with the base that follows from them.
package pull

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/timeline"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Puller writes to one open table, from one goroutine.
type Puller struct {
	Table    store.Table
	Subject  binding.Subject
	Memory   *memory.Memory
	Timeline *timeline.Timeline
	Refusals Refusals
	Board    *status.Board
	Log      *status.Log

	// FirstFill is set until a table that we created has the rows that its tab had.
	FirstFill bool
	// pruned is when old history was last deleted.
	pruned time.Time
}

// pulling is one call of Pull.
type pulling struct {
	layout *binding.Layout
	in     merge.Input
	done   status.Tally
	// refusals are the new ones.
	refusals Refusals
	result   Result
}

// Result is what a cycle has to know of its pulls.
type Result struct {
	// Spread is set if a pull has changed other rows too, which the cycle has not read anew.
	Spread bool
	// Moved has the keys of the rows that had changed or were locked.
	Moved []string
}

// Pull commits people's edits, and brings the input up to date with what was stored.
// It takes as many transactions as the store asks for, so that none keeps an application waiting.
func (p *Puller) Pull(ctx context.Context, layout *binding.Layout, in merge.Input, plan merge.Plan) (Result, error) {
	work := &pulling{layout: layout, in: in, refusals: Refusals{}}
	err := p.fill(ctx, work, plan.Fill)
	if err == nil {
		err = p.commitAll(ctx, work, plan.Pulls)
	}
	if plan.HasPulls() && err == nil {
		p.FirstFill = false
	}
	// Another row's change may have removed the cause of a refusal.
	maps.DeleteFunc(p.Refusals, func(_ string, r refusal) bool { return r.moved || (work.done.Rows() > 0 && !r.costly) })
	maps.Copy(p.Refusals, work.refusals)
	p.Log.Changes("Changed the "+p.Subject.Traits.Table, work.done)
	return work.result, err
}

// fillRows bounds the memory of a first fill, since a commit holds several copies of each write.
const fillRows = 50_000

func (p *Puller) fill(ctx context.Context, work *pulling, rows []merge.NewRow) error {
	var pulls []merge.Pull
	for part := range slices.Chunk(rows, fillRows) {
		pulls = slices.Grow(pulls[:0], len(part))
		for _, row := range part {
			pulls = append(pulls, row.Pull())
		}
		if err := p.commitAll(ctx, work, pulls); err != nil {
			return err
		}
	}
	return nil
}

// commitAll commits once even without pulls, since that has the store forget the changes that it has logged.
func (p *Puller) commitAll(ctx context.Context, work *pulling, pulls []merge.Pull) error {
	for {
		size := len(pulls)
		if most := p.Subject.Traits.MostWrites; most > 0 && !p.FirstFill {
			size = min(size, most)
		}
		later, err := p.commit(ctx, work, pulls[:size])
		if err != nil || len(later) == size {
			return err
		}
		pulls = pulls[size-len(later):]
		copy(pulls, later)
		if len(pulls) == 0 {
			return nil
		}
	}
}

// transaction is what one commit has done.
type transaction struct {
	update *memory.Update
	done   status.Tally
	events []status.Event
	// later are the pulls that it had no room for.
	later []merge.Pull
}

func (p *Puller) commit(ctx context.Context, work *pulling, pulls []merge.Pull) (later []merge.Pull, err error) {
	writes := make([]merge.Write, 0, len(pulls))
	for _, pull := range pulls {
		if pull.Op != merge.Keep {
			pull.Editor = p.Timeline.Editor(pull.Key)
			writes = append(writes, pull.Write)
		}
	}
	view := work.layout.View()
	view.FirstFill = p.FirstFill
	var tx *transaction
	err = p.Table.Commit(ctx, view, writes, func(outcomes []merge.Outcome) store.Ledger {
		tx = p.record(work, pulls, outcomes)
		return tx.update.Ledger
	})
	if err != nil && tx != nil {
		return nil, &memory.StaleError{Cause: err}
	} else if err != nil {
		return nil, err
	}
	tx.done.Conflicts = len(tx.update.Conflicts)
	if tx.done.Rows() > 0 {
		p.Memory.Progress++
	}
	work.done.Add(tx.done)
	p.Board.Record(tx.events, tx.update.Conflicts, status.Counts{ToTable: tx.done.Rows()})
	return tx.later, nil
}

// record enters the outcomes of a commit's writes, of which a pull that only keeps a row has none.
func (p *Puller) record(work *pulling, pulls []merge.Pull, outcomes []merge.Outcome) *transaction {
	tx := &transaction{update: p.Memory.Begin()}
	tx.update.Base = make(map[string][]byte, len(pulls))
	keptLabels := false
	for _, pull := range pulls {
		var outcome merge.Outcome
		if pull.Op != merge.Keep {
			outcome = outcomes[0]
			outcomes = outcomes[1:]
		}
		switch {
		case outcome.Later:
			tx.later = append(tx.later, pull)
		case outcome.Moved:
			work.result.Moved = append(work.result.Moved, pull.Key)
			work.refusals[RowKey(pull)] = p.refusalOf(pull, outcome)
		case outcome.Refused != "" && pull.Op == merge.Delete:
			tx.update.SetBase(pull.Key, merge.Known{Note: merge.NotDeleted(outcome.Refused)})
		case outcome.Refused != "":
			work.refusals[RowKey(pull)] = p.refusalOf(pull, outcome)
		default:
			if pull.Op == merge.Delete {
				keptLabels = p.Memory.KeepLabels(pull.Key, time.Now()) || keptLabels
			}
			if note := roundingNote(work.layout, pull, outcome.Stored); note != "" && pull.Conflicts == nil {
				pull.Base.Note = note
				pull.Base.Shown = false
			}
			advance(tx.update, work.in, pull, outcome)
			work.result.Spread = work.result.Spread || outcome.Spread
			tx.done.Count(pull.Op)
			if pull.Op != merge.Keep && len(outcomes) < status.MaxRecent {
				tx.events = append(tx.events, p.event(work.layout, pull, outcome.Stored))
			}
			delete(p.Refusals, RowKey(pull))
		}
	}
	if keptLabels {
		tx.update.AddState()
	}
	// The first rows of a base count too, so that the tab of any sync that has something to lose is marked.
	if tx.done.Rows() > 0 || (p.Memory.Serial.InStore == 0 && len(tx.update.Base) > 0) {
		tx.update.CountChange()
	}
	return tx
}

func (p *Puller) refusalOf(pull merge.Pull, outcome merge.Outcome) refusal {
	now := p.Timeline.Reading()
	r := refusal{first: now, at: now, moved: outcome.Moved}
	if !outcome.Moved {
		r.reason = outcome.Refused
		r.costly = outcome.Costly
	}
	if pull.Row != nil {
		r.values = pull.Row.Values
	}
	if earlier, tried := p.Refusals[RowKey(pull)]; tried && earlier.moved == r.moved && slices.Equal(earlier.values, r.values) {
		r.first = earlier.first
	}
	return r
}

// advance enters a pull that was applied in the base, and in the merge's view of the store.
func advance(update *memory.Update, in merge.Input, pull merge.Pull, outcome merge.Outcome) {
	key, known, conflicts := pull.Applied(outcome.Stored, in.Key)
	if pull.Op != merge.Keep {
		in.Store.Delete(pull.Key)
	}
	if pull.Key != "" && pull.Key != key {
		update.SetBase(pull.Key, merge.Known{})
	}
	switch {
	case outcome.Left:
		in.Outside[key] = true
	case outcome.Stored != nil:
		in.Store.Set(key, outcome.Stored)
	}
	update.AdvanceBase(key, known, merge.Sheet)
	if marked, unstored := in.Unstored(key); unstored {
		update.SetBase(key, marked)
	}
	update.Conflicts = append(update.Conflicts, conflicts...)
}

func (p *Puller) event(layout *binding.Layout, pull merge.Pull, stored merge.Row) status.Event {
	event := status.Event{At: time.Now(), To: "table", Kind: "insert", Key: pull.Key, Editor: p.Timeline.Editor(pull.Key)}
	if stored != nil {
		event.Key = stored.Key(layout.Key)
	}
	switch pull.Op {
	case merge.Delete:
		event.Kind = "delete"
	case merge.Update:
		event.Kind = "update"
		event.Detail = layout.Spell(pull.Columns, nil, stored)
	}
	return event
}

// A row that is locked is tried again after lockPause, and counts as held after lockPatience.
const lockPause, lockPatience = time.Second, 30 * time.Second

// Locked has a line for each of the pulls whose row has been locked for long, and has the others that are stuck tried again soon.
func (p *Puller) Locked(pulls []merge.Pull) (lines []string) {
	for _, pull := range pulls {
		switch since, stuck := p.Refusals.Stuck(pull); {
		case !stuck:
		case time.Since(since) >= lockPatience:
			lines = append(lines, fmt.Sprintf("row %s of %s is locked by another transaction, or keeps changing", RowKey(pull), p.Subject))
		default:
			p.Timeline.WakeAt(time.Now().Add(lockPause), pull.Row == nil)
		}
	}
	return lines
}
