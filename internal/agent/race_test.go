package agent_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store"
)

var firstSeed = flag.Int("seed", 1, "the seed of the first history")

// race lets a person, an application, faults and crashes act between any two
// requests of the agent, and then looks for any write that was lost.
func race(t *testing.T, histories int, setUp func(*history) application, onceIn int, events ...string) {
	play := func(seed int, totals map[string]int) (faults []string, story fmt.Stringer) {
		h := runHistory(t, setUp, seed, totals)
		return h.faults, &h.log
	}
	playSeeds(t, histories, play, onceIn, append(events, "undo"))
}

// playSeeds plays a history for each seed, and reports the first few that have faults.
//
// A history in which nothing collides proves nothing, so each event must occur once in so many
// histories. A server's timing differs from run to run, so a short run goes on until each has.
func playSeeds(t *testing.T, histories int, play func(int, map[string]int) ([]string, fmt.Stringer), onceIn int, events []string) {
	const enough = 100
	totals, run := map[string]int{}, 0
	isRare := func(event string) bool { return totals[event] < max(1, histories/onceIn) }
	for failures := 0; failures < 3 && (run < histories || (run < enough && slices.ContainsFunc(events, isRare))); run++ {
		seed := *firstSeed + run
		if faults, story := play(seed, totals); faults != nil {
			failures++
			t.Errorf("seed %d:\n%s\nafter:\n%s", seed, strings.Join(faults, "\n"), story)
		}
	}
	t.Logf("%d histories: %v", run, totals)
	for _, event := range events {
		if isRare(event) {
			t.Errorf("only %d times %q in %d histories", totals[event], event, run)
		}
	}
}

// record has the cells id, tag, a, b and c.
type record = map[string]string

// application is the other user of a store, and the test's own view of that.
type application interface {
	// records are in the order of their tags, and unlocked are those that it can write to just now.
	records() []record
	unlocked() []record
	insert(r record)
	update(r record, column, value string)
	remove(r record)
	// typedKey is what a person gives a new row as its id, if anything.
	typedKey(tag string) string
	// quirks are the actions that only this kind of store has.
	quirks() []func()
	// opening is called as the agent opens the store, and what it returns once that has ended.
	opening() (opened func(error))
	// rest ends all that is under way.
	rest()
	// checksums change with any write to the store, or to the agent's records.
	checksums() []string
	// inspect reports the faults that only this kind of store can have.
	inspect()
}

// history is one seeded run of one tab.
type history struct {
	*world
	ledger
	title  string
	notes  *log.Logger
	seed   int
	random *rand.Rand
	app    application
	totals map[string]int
	// actions is how many more times somebody acts, and eagerness how likely that is between two requests.
	actions   int
	eagerness float64
	// fragility is how likely the agent is to be killed there.
	fragility float64
	// kill ends the current cycle. dead is set from then until the restart.
	kill context.CancelFunc
	dead bool

	// signalled is set if cycles follow signals, and calm if few rows move, so that more of those get through.
	signalled, calm bool
	hints           []status.Hint

	entities  int
	clipboard row
	cutAt     time.Time
	wereCut   []string
	// writing has the tags of the rows in the agent's last commit.
	writing []string

	leasesDeleted int
	// slice is nil unless the tab has only some of the table's rows.
	slice *slicing
}

func newHistory(w *world, seed int, totals map[string]int) *history {
	return &history{
		world:     w,
		ledger:    newLedger(),
		title:     tab,
		notes:     log.New(&w.log, "  ", 0),
		seed:      seed,
		random:    rand.New(rand.NewPCG(uint64(seed), 5)),
		totals:    totals,
		fragility: 0.03,
		signalled: seed%3 > 0,
		calm:      seed%3 == 2,
	}
}

func runHistory(t *testing.T, setUp func(*history) application, seed int, totals map[string]int) (h *history) {
	// Keys, names and the jitter of retries come from there.
	cryptotest.SetGlobalRandom(t, uint64(seed))
	synctest.Test(t, func(t *testing.T) {
		h = newHistory(newSheetWorld(t, sandbox.Options{}), seed, totals)
		h.app = setUp(h)
		h.setUp()
		batchCells := pick(h, 0, 0, 20)
		stepper := h.stepper(batchCells)
		// Rows that people add before a leading store's first sync has ended are archived by design.
		if h.chance(0.7) || h.sync.Database.Traits().WinsFirstSync {
			h.finish(stepper)
		}
		h.startActors()
		h.server.Intercept(h.intercept)
		for h.actions > 0 {
			for range h.random.IntN(4) {
				h.act()
			}
			var ctx context.Context
			ctx, h.kill = context.WithCancel(h.Context())
			cycle := stepper.Step
			if h.signalled && h.chance(0.85) {
				cycle = stepper.React
			}
			for h.signalled && h.chance(0.4) {
				stepper.Check(ctx)
			}
			h.deliverHints(stepper.Hint)
			before := stepper.Counts()
			report, _ := cycle(ctx)
			if after := stepper.Counts(); after.SignalledCycles > before.SignalledCycles &&
				after.ToTab+after.ToTable > before.ToTab+before.ToTable {
				h.count("partial cycle")
			}
			h.note("cycle: %+v", report)
			h.kill()
			if h.dead {
				stepper.Kill()
				h.dead, stepper = false, h.stepper(batchCells)
			}
			// A row that is cut stays so for one more cycle at most, well inside the grace period.
			if h.clipboard == nil || h.chance(0.5) {
				h.paste()
				time.Sleep(pick(h, 0, time.Second, 3*time.Second, 11*time.Second))
			}
		}
		h.paste()
		h.app.rest()
		h.server.Intercept(nil)
		h.server.LandLate()
		h.finish(stepper)
		h.server.LandLate()
		if h.slice != nil {
			h.slice.end(stepper)
		}
		h.judge(stepper)
	})
	return h
}

func pick[T any](h *history, choices ...T) T { return choices[h.random.IntN(len(choices))] }

func (h *history) chance(p float64) bool { return h.random.Float64() < p }

// note adds to the agent's log, so that a failure shows both in order.
func (h *history) note(format string, args ...any) { h.notes.Printf(format, args...) }

func (h *history) count(event string) {
	h.totals[event]++
	h.note("%s", event)
}

func (h *history) setUp() {
	h.sync.Columns, h.sync.MaxDeletes = []string{"id", "tag", "a", "b", "c"}, 1000
	h.sync.Conflicts = pick(h, merge.LastWriteWins, merge.SheetWins, merge.StoreWins)
	h.sync.Database = racingDatabase{h.sync.Database, h}
	h.sheet.AddTab(h.title, 14, 7)
	h.set("A1", "id", "tag", "a", "b", "c", "note")
	for range 3 + h.random.IntN(4) {
		h.insertInStore()
	}
}

func (h *history) startActors() {
	h.look()
	h.actions = 15 + h.random.IntN(30)
	h.eagerness = pick(h, 0.15, 0.3, 0.6)
	if h.calm {
		h.eagerness /= 3
	}
}

// between lets others act, and reports whether the agent is killed just now.
func (h *history) between() (killed bool) {
	if h.actions <= 0 {
		return false
	}
	for h.chance(h.eagerness) && h.actions > 0 {
		h.act()
	}
	killed = h.chance(h.fragility)
	if killed {
		h.crash()
	}
	return killed
}

func (h *history) crash() {
	h.count("crash")
	h.paste()
	h.dead = true
	h.kill()
}

// step comes before and after each hook. A late batch and the work beside it take turns by the simulated clock alone, which the race
// detector cannot see.
func (*history) step() { hookSteps.Add(1) }

var hookSteps atomic.Int64

func (h *history) intercept(call sandbox.Call) sandbox.Fault {
	h.step()
	defer h.step()
	if h.dead {
		return sandbox.HTMLError
	}
	// A cycle whose batch is late reads the tab again and again, for longer than a row may stay cut.
	if time.Since(h.cutAt) > 3*time.Second {
		h.paste()
	}
	if call.Write {
		delay := h.batchDelay()
		h.step()
		time.Sleep(delay)
		h.step()
	}
	h.look()
	if h.slice != nil {
		h.slice.checkUnseen("a call to Google", call.Body)
	}
	if call.Write {
		h.beforeWrite()
	}
	fault := h.chooseFault()
	h.note("call %d %s %v", call.N, call.Method, fault)
	return fault
}

// batchDelay is mostly zero. A slow batch lets the agent pull beside it. The odd length keeps the two from acting at one instant.
func (h *history) batchDelay() time.Duration {
	if h.actions <= 0 || !h.chance(0.1) {
		return 0
	}
	h.count("slow batch")
	h.paste()
	return pick(h, 5*time.Second, 20*time.Second) + time.Millisecond
}

// beforeWrite acts at the moment that matters.
func (h *history) beforeWrite() {
	if h.actions > 0 && h.chance(0.4) {
		pick(h, h.sort, h.sort, h.editInSheet, h.insertInSheet, h.deleteInSheet)()
	}
}

// chooseFault lets others act before a call to Google, and says what befalls the call.
func (h *history) chooseFault() sandbox.Fault {
	if h.between() {
		return pick(h, sandbox.DropBefore, sandbox.DropAfter, sandbox.Late)
	}
	if h.actions <= 0 || !h.chance(0.06) {
		return sandbox.NoFault
	}
	h.count("fault")
	h.paste()
	return pick(h, sandbox.Faults...)
}

// racingDatabase lets others act, and the agent die, around each call to the store.
type racingDatabase struct {
	store.Database
	h *history
}

type racingStore struct {
	store.Table
	h *history
}

var errKilled = errors.New("killed")

func (d racingDatabase) Open(ctx context.Context, table string) (store.Table, error) {
	opened := d.h.app.opening()
	open, err := d.Database.Open(ctx, table)
	opened(err)
	if err != nil {
		return nil, err
	}
	return racingStore{open, d.h}, nil
}

func (s racingStore) Read(ctx context.Context, view store.View) (store.Snapshot, error) {
	s.h.step()
	defer s.h.step()
	if s.h.between() {
		return store.Snapshot{}, errKilled
	}
	s.h.note("read the store")
	return s.Table.Read(ctx, view)
}

func (s racingStore) Changes(ctx context.Context, view store.View) (store.Snapshot, error) {
	s.h.step()
	defer s.h.step()
	if s.h.between() {
		return store.Snapshot{}, errKilled
	}
	return s.Table.Changes(ctx, view)
}

func (s racingStore) ReadKeys(ctx context.Context, view store.View, keys []string) ([]merge.Row, error) {
	s.h.step()
	defer s.h.step()
	if s.h.between() {
		return nil, errKilled
	}
	s.h.note("read the keys %v", keys)
	return s.Table.ReadKeys(ctx, view, keys)
}

func (s racingStore) Outside(ctx context.Context, view store.View, keys []string) ([]string, error) {
	s.h.step()
	defer s.h.step()
	if s.h.slice != nil && s.h.between() {
		return nil, errKilled
	}
	return store.Outside(ctx, s.Table, view, keys)
}

func (s racingStore) Commit(ctx context.Context, view store.View, writes []merge.Write, record func([]merge.Outcome) store.Ledger) error {
	s.h.step()
	defer s.h.step()
	if s.h.between() {
		return errKilled
	}
	s.h.note("commit %v", writes)
	s.h.checkWrites(writes)
	s.h.writing = nil
	for _, w := range writes {
		s.h.writing = append(s.h.writing, slices.Concat(w.Old, w.New)[1])
	}
	err := s.Table.Commit(ctx, view, writes, record)
	// The sheet has not yet been told what became of its writes.
	if err == nil && len(writes) > 0 && s.h.actions > 0 && s.h.chance(0.15) {
		s.h.undo()
	}
	if err == nil && s.h.between() {
		return errKilled
	}
	return err
}
