package agent_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// TestRaceOfTabs has a running agent sync several tabs of one spreadsheet, one of which gets into trouble.
// A seed fixes the set-up and the dice, but not the order in which the agent's goroutines run, so a failure may take some runs to recur.
func TestRaceOfTabs(t *testing.T) {
	events := []string{"repair", "conflict", "crash", "fault", "paste", "undo", "wrong hint", "slow batch", "shared batch"}
	for _, kind := range troubles {
		events = append(events, wentOnBeside+kind.name)
	}
	play := func(seed int, totals map[string]int) ([]string, fmt.Stringer) { return runTabs(t, seed, totals) }
	// Unless more are asked for, each trouble meets each way of signalling once.
	playSeeds(t, historiesOr(3*len(troubles)), play, 20, events)
}

var tabTitles = []string{"Orders", "Stock", "Price list"}

const (
	wentOnBeside = "others went on beside "
	// recovery has room for a call that Google never answers, and for the pauses after failures.
	recovery = 10 * time.Minute
	// promptly is how soon an edit must arrive once nothing is left of the faults that hit all tabs.
	promptly = time.Minute
)

// tabsRace is one seeded run of all tabs.
type tabsRace struct {
	*world
	tabs []*history
	// victim is the tab that has the trouble, and healthy are the others.
	victim  *history
	healthy []*history
	trouble trouble
	// troubled is set while the trouble lasts, and healed is closed at its end.
	troubled bool
	healed   chan struct{}
	// kill ends the agent that is running.
	kill   context.CancelFunc
	faults []string

	// turns counts those that were asked for, and turn is held during each.
	turns atomic.Int64
	turn  sync.Mutex
}

func runTabs(t *testing.T, seed int, totals map[string]int) (faults []string, story *bytes.Buffer) {
	cryptotest.SetGlobalRandom(t, uint64(seed))
	synctest.Test(t, func(t *testing.T) {
		r := newTabsRace(t, seed, totals)
		r.play()
		totals["repair"] += strings.Count(r.log.String(), "putting back")
		faults = r.faults
		for _, h := range r.tabs {
			for _, fault := range h.faults {
				faults = append(faults, h.title+": "+fault)
			}
		}
		story = &r.log.Buffer
	})
	return faults, story
}

func newTabsRace(t *testing.T, seed int, totals map[string]int) *tabsRace {
	// Three seeds in a row have the same trouble, since they differ in their signals.
	r := &tabsRace{world: newSheetWorld(t, sandbox.Options{}), trouble: troubles[seed/3%len(troubles)], healed: make(chan struct{})}
	defaults := *r.sync
	r.agent.Syncs = make([]agent.Settings, len(tabTitles))
	for i := range tabTitles {
		r.agent.Syncs[i] = defaults
		r.tabs = append(r.tabs, r.newTab(i, seed, totals))
	}
	dice := r.tabs[0]
	r.victim = pick(dice, r.tabs...)
	r.healthy = slices.DeleteFunc(slices.Clone(r.tabs), func(h *history) bool { return h == r.victim })
	if r.trouble.maxDeletes > 0 {
		r.victim.sync.MaxDeletes = r.trouble.maxDeletes
	}
	// Calls gather while they wait for the quota.
	r.agent.Google.RequestsPerMinute = pick(dice, 60, 60_000)
	dice.note("%s will have %s, at a quota of %d", r.victim.title, r.trouble.name, r.agent.Google.RequestsPerMinute)
	return r
}

// newTab gives a tab a store and actors of its own.
func (r *tabsRace) newTab(i, seed int, totals map[string]int) *history {
	// This agent never syncs. It lists the conflicts of this tab alone.
	own := &agent.Agent{Google: r.agent.Google, Syncs: r.agent.Syncs[i : i+1], Log: r.agent.Log}
	w := &world{T: r.T, server: r.server, sheet: r.sheet, agent: own, sync: &own.Syncs[0]}
	w.signals = &signalledDatabase{wakes: map[string]func(){}}
	h := newHistory(w, seed, totals)
	h.title = tabTitles[i]
	h.notes = slog.NewLogLogger(r.agent.Log.With("by", h.title).Handler(), slog.LevelDebug)
	h.random = rand.New(rand.NewPCG(uint64(seed), uint64(i)))
	// No two tabs have the same tag, so that a value which crosses to another tab shows.
	h.entities = 1000 * i
	h.fragility /= float64(len(tabTitles))
	h.kill = r.crash
	h.app = inMemory(pick(h, byTriggers, byComparison))(h)
	h.sync.Tab = h.title
	h.sync.Database = h.signals
	if h.signalled {
		h.sync.Database = h.memory // which tells of its changes by itself
	}
	h.setUp()
	h.sync.Database = turnTakingDatabase{h.sync.Database, r, h}
	return h
}

func (r *tabsRace) play() {
	dice := r.tabs[0]
	synced := dice.chance(0.7)
	r.server.Intercept(r.intercept)
	r.start()
	if synced {
		r.awaitInStep("at first", recovery, r.tabs)
	}
	r.race()
	r.awaitInStep("beside "+r.trouble.name, recovery, r.healthy)
	r.inTurn(time.Second, r.editAll)
	r.awaitInStep("after new edits beside "+r.trouble.name, promptly, r.healthy)
	r.inTurn(0, r.heal)
	r.awaitInStep("after "+r.trouble.name, recovery, r.tabs)
	r.kill()
	r.running.Wait()
	r.server.LandLate()
	r.judge()
}

func (r *tabsRace) start() {
	ctx, kill := context.WithCancel(r.Context())
	r.inTurn(0, func() {
		for _, h := range r.tabs {
			h.dead = false
		}
		running, err := r.agent.Start(ctx)
		r.must(err)
		r.running = running
		r.kill = kill
	})
}

// crash ends the agent as a kill would: nothing that it does from now on has any effect.
func (r *tabsRace) crash() {
	for _, h := range r.tabs {
		h.paste()
		h.dead = true
	}
	r.kill()
}

// race lasts until all actors are done. The trouble begins on the way, and stays.
func (r *tabsRace) race() {
	var troubleAt int
	r.inTurn(0, func() {
		for _, h := range r.tabs {
			h.startActors()
		}
		troubleAt = r.victim.random.IntN(r.victim.actions)
	})
	for busy := true; busy; {
		var dead bool
		r.inTurn(time.Second, func() {
			if !r.troubled && r.victim.actions <= troubleAt {
				r.victim.note("%s begins", r.trouble.name)
				r.troubled = true
				r.trouble.begin(r.victim)
			}
			busy = false
			for _, h := range r.tabs {
				busy = busy || h.actions > 0
				r.passSecond(h)
			}
			dead = r.victim.dead
		})
		if dead {
			r.running.Wait()
			r.start()
		}
	}
	r.inTurn(0, r.server.LandLate)
}

// passSecond lets a tab's actors work while the agent makes no call.
func (r *tabsRace) passSecond(h *history) {
	if h.actions > 0 && !h.dead && h.chance(0.15) {
		h.act()
	}
	// A row stays cut for well under the grace period.
	if h.actions <= 0 || h.dead || time.Since(h.cutAt) > 2*time.Second {
		h.paste()
	}
	r.deliverHints(h)
	if h == r.victim && r.troubled {
		r.trouble.persist(h)
	}
}

func (r *tabsRace) deliverHints(h *history) {
	h.deliverHints(func(hint status.Hint) {
		hint.Spreadsheet = r.sheet.ID
		hint.Tab = int64(h.tabID())
		r.running.Hint(hint)
	})
}

func (h *history) tabID() int {
	grid, _ := h.sheet.Tab(h.title)
	return grid.ID
}

// editAll gives each tab something to write and something to store, all at one moment.
func (r *tabsRace) editAll() {
	for _, h := range r.tabs {
		h.look()
		h.insertInStore()
		h.editInStore()
		h.editInSheet()
	}
}

func (r *tabsRace) heal() {
	if r.trouble.shows(r.victim, r.statusOf(r.victim)) {
		r.victim.count(wentOnBeside + r.trouble.name)
	}
	r.victim.note("%s ends", r.trouble.name)
	r.trouble.end(r.victim)
	r.troubled = false
	close(r.healed)
}

func (r *tabsRace) statusOf(h *history) status.SyncStatus {
	return r.running.Status().Syncs[slices.Index(r.tabs, h)]
}

// awaitInStep wants the running agent to bring some tabs into step within a time.
func (r *tabsRace) awaitInStep(when string, limit time.Duration, tabs []*history) {
	var amiss []string
	for start := time.Now(); time.Since(start) < limit; {
		r.inTurn(time.Second, func() {
			for _, h := range r.tabs {
				r.passSecond(h)
			}
			amiss = nil
			for _, h := range tabs {
				amiss = append(amiss, r.whatIsAmiss(h)...)
			}
		})
		if amiss == nil {
			return
		}
	}
	r.faults = append(r.faults, fmt.Sprintf("not in step within %v %s: %q", limit, when, amiss))
}

func (r *tabsRace) whatIsAmiss(h *history) []string {
	shown := r.statusOf(h)
	// The deletions behind the victim's halt were meant.
	if shown.State == status.Halted && h == r.victim {
		h.note("approve: %v", r.running.Answer(r.Context(), shown.ID, shown.Halt.Plan, merge.Approve))
	}
	if shown.State != status.InStep {
		return []string{fmt.Sprintf("%s is %s %s %v", h.title, shown.State, shown.Error, shown.Held)}
	}
	return h.differences()
}

// differences are no faults yet, so a copy takes note of them.
func (h *history) differences() []string {
	trial := *h
	trial.faults = nil
	trial.compareSides(h.recordsByTag())
	return trial.faults
}

func (r *tabsRace) judge() {
	r.server.Intercept(nil)
	// The first run may find hidden tabs to tidy away.
	r.runOnce()
	before := r.writesSoFar()
	r.runOnce()
	if r.writesSoFar() != before {
		r.faults = append(r.faults, "one more run wrote something")
	}
	for _, h := range r.tabs {
		h.judgeWrites()
	}
}

func (r *tabsRace) runOnce() {
	for _, report := range r.agent.Once(r.Context()) {
		if report.Err != nil || report.Held != nil || report.Halt.Plan != "" {
			r.faults = append(r.faults, fmt.Sprintf("a run after the race is not in step: %+v", report))
		}
	}
}

func (r *tabsRace) writesSoFar() int {
	writes := r.server.Stats().Writes
	for _, h := range r.tabs {
		writes += h.memory.Writes()
	}
	return writes
}
