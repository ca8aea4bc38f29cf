package status

import (
	"slices"
	"sync"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// MaxRecent is how many changes and held rows a status has.
const MaxRecent = 30

// Newest returns as much of a list's end as a status shows.
func Newest[T any](list []T) []T { return list[max(0, len(list)-MaxRecent):] }

// Board is where a sync shows itself to other goroutines. It is safe for concurrent use.
type Board struct {
	mu     sync.Mutex
	status SyncStatus
	layout Layout
	// busySince is when the oldest work that a cycle is dealing with was first known of.
	busySince time.Time
	// takingOver is set from a standby until the end of the first cycle after it.
	takingOver bool
}

// NewBoard returns a board that shows a first status.
func NewBoard(first SyncStatus) *Board { return &Board{status: first} }

// Update changes the status.
func (b *Board) Update(change func(*SyncStatus)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.status)
}

// State returns what the sync is doing.
func (b *Board) State() (state State) {
	b.Update(func(s *SyncStatus) { state = s.State })
	return state
}

// Layout returns the one that was last shown.
func (b *Board) Layout() (layout Layout) {
	b.Update(func(*SyncStatus) { layout = b.layout })
	return layout
}

// Status returns a copy. waitingSince is when the oldest signal came that no cycle has taken yet, if any.
func (b *Board) Status(waitingSince time.Time) (status SyncStatus) {
	b.Update(func(s *SyncStatus) {
		status = *s
		status.Held = slices.Clone(s.Held)
		status.Recent = slices.Clone(s.Recent)
		waitingSince = wait.Earlier(b.busySince, waitingSince)
	})
	// Most signals are dealt with too soon to be worth showing.
	if status.State == InStep && !waitingSince.IsZero() && time.Since(waitingSince) > time.Second {
		status.State = Syncing
	}
	return status
}

// Record shows changes that have been made.
func (b *Board) Record(events []Event, conflicts []merge.Conflict, counts Counts) {
	b.Update(func(s *SyncStatus) {
		s.Recent = slices.Clone(Newest(append(s.Recent, events...)))
		s.Counts.ToTable += counts.ToTable
		s.Counts.ToTab += counts.ToTab
		s.Counts.Conflicts += len(conflicts)
	})
}

// Sighting is what a sync knows of its tab.
type Sighting struct {
	// TabID is gsheets.NoTab until the tab is known.
	TabID            int64
	SpreadsheetTitle string
	Rows             int
	Layout           Layout
}

// ShowTab takes the tab's title, and what else is known of it, if anything.
func (b *Board) ShowTab(title string, seen *Sighting) {
	b.Update(func(s *SyncStatus) {
		s.Tab = title
		if seen == nil {
			return
		}
		s.SpreadsheetTitle = seen.SpreadsheetTitle
		s.Rows = seen.Rows
		b.layout = seen.Layout
		if seen.TabID >= 0 {
			s.TabID = seen.TabID
		}
	})
}

// Begin shows that there has been work since some time, unless that is zero: a signal came, or a cycle found changes.
func (b *Board) Begin(since time.Time) {
	b.Update(func(*SyncStatus) { b.busySince = wait.Earlier(b.busySince, since) })
}

// Fail shows that a cycle has failed.
func (b *Board) Fail(message string) {
	b.Update(func(s *SyncStatus) {
		s.State = Failing
		s.Error = message
		s.Standby = ""
		s.Counts.Failures++
	})
}

// Rest shows that nothing more can be done for now. It reports whether that ends a takeover.
func (b *Board) Rest(state State, halt store.Halt, held []string) (tookOver bool) {
	b.Update(func(s *SyncStatus) {
		s.State = state
		s.Error = ""
		s.setHalt(halt)
		s.Held = held[:min(len(held), MaxRecent)]
		s.HeldRows = len(held)
		tookOver = b.takingOver
		b.takingOver = false
		b.busySince = time.Time{}
	})
	return tookOver
}

// ShowHalt shows a halt, or that it has ended.
func (b *Board) ShowHalt(halt store.Halt) { b.Update(func(s *SyncStatus) { s.setHalt(halt) }) }

// ShowVerdict shows a halt's verdict, if that halt is the one shown.
func (b *Board) ShowVerdict(halt store.Halt) {
	b.Update(func(s *SyncStatus) {
		if isSameHalt(s.Halt, halt) {
			s.Halt.Verdict = halt.Verdict
		}
	})
}

// setHalt keeps what a cycle may not know: a verdict that came while it ran, and how earlier halts ended.
func (s *SyncStatus) setHalt(halt store.Halt) {
	if isSameHalt(s.Halt, halt) {
		halt = halt.Replacing(s.Halt)
	}
	if halt.Details == nil && s.Halt.Details != nil {
		halt.Details = &store.HaltDetails{Ended: s.Halt.Details.Ended}
	}
	s.Halt = halt
}

func isSameHalt(a, b store.Halt) bool {
	return a.Plan == b.Plan && a.Detailed().Since.Equal(b.Detailed().Since)
}

// StandBy shows that the sync runs somewhere else, and reports whether that is news.
func (b *Board) StandBy(why string) (news bool) {
	b.Update(func(s *SyncStatus) {
		news = s.State != Standby
		if !news {
			return
		}
		s.State = Standby
		s.Standby = why
		s.Unclaimed = true
		s.Error = ""
		s.Held = nil
		s.HeldRows = 0
		b.busySince = time.Time{}
		b.takingOver = true
	})
	return news
}

// Mirror shows what the store knows of a sync on standby. A zero layout leaves the last one.
func (b *Board) Mirror(binding store.Binding, layout Layout) {
	b.Update(func(s *SyncStatus) {
		if s.State != Standby {
			return
		}
		s.TabID = binding.Tab
		s.setHalt(binding.Halt)
		if layout.HeaderRow > 0 {
			b.layout = layout
		}
	})
}

// StepIn shows that the sync runs here.
func (b *Board) StepIn() {
	b.Update(func(s *SyncStatus) {
		s.Unclaimed = false
		if s.State == Standby {
			s.State = Starting
			s.Standby = ""
		}
	})
}
