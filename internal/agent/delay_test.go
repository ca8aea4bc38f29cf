package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store"
)

// These stories run at Google's quota, with its modelled latency. Their clock is simulated, so the delays do not depend on the machine.
var likeGoogle = sandbox.Options{Quota: 60, Latency: sandbox.GoogleLatency}

// office is some syncs of three rows each, in which people and applications make edits.
type office struct {
	*world
	sheets []*sandbox.Spreadsheet
	random *rand.Rand
	// pending tells, for each edit that was made at some time, whether it has arrived.
	pending map[time.Time]func() bool
	delays  []time.Duration
	edits   int
}

func (w *world) newOffice(syncs, spreadsheets int) *office {
	w.sync.Triggers = true
	o := &office{world: w, random: rand.New(rand.NewPCG(1, 2)), pending: map[time.Time]func() bool{}}
	o.sheets = w.addSyncs(syncs, spreadsheets)
	for i := range syncs {
		w.exec(fmt.Sprintf("INSERT INTO t%d VALUES (2, 0), (3, 0)", i))
	}
	return o
}

func (o *office) awaitInStep() {
	for range 6000 {
		if !slices.ContainsFunc(o.running.Status().Syncs, func(s status.SyncStatus) bool { return s.State != status.InStep }) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	o.Fatal("the syncs do not get in step")
}

// edit raises a number in one of some syncs, on each side in turn.
func (o *office) edit(syncs int) {
	o.edits++
	value, i := o.edits, o.random.IntN(syncs)
	name := fmt.Sprint("t", i)
	if value%2 == 0 {
		o.sheets[i].Set(name, "B2", []row{{value}})
		o.pending[time.Now()] = func() bool {
			stored, err := strconv.Atoi(o.query("SELECT qty FROM " + name + " WHERE id = 1")[0])
			o.must(err)
			return stored >= value
		}
		return
	}
	o.exec(fmt.Sprintf("UPDATE %s SET qty = %d WHERE id = 2", name, value))
	o.signals.wake(name)
	o.pending[time.Now()] = func() bool { return o.sheets[i].Values(name)[2][1].(float64) >= float64(value) }
}

// watch lets some time pass, and notes the edits that arrive.
func (o *office) watch(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); {
		time.Sleep(250 * time.Millisecond)
		for at, hasArrived := range o.pending {
			if hasArrived() {
				o.delays = append(o.delays, time.Since(at))
				delete(o.pending, at)
			}
		}
	}
}

// work makes an edit every 1.5 s, and wants 95 in 100 to arrive within a time.
func (o *office) work(syncs, edits int, within time.Duration) {
	o.Helper()
	for range edits {
		o.edit(syncs)
		o.watch(1500 * time.Millisecond)
	}
	for range 90 {
		if len(o.pending) > 0 {
			o.watch(time.Second)
		}
	}
	o.same("edits that have not arrived", len(o.pending), 0)
	o.same("refused calls", o.server.Stats().RateLimited, 0)
	slices.Sort(o.delays)
	p95 := o.delays[len(o.delays)*95/100]
	o.Logf("p50 %s, p95 %s, max %s; %+v", o.delays[len(o.delays)/2], p95, slices.Max(o.delays), o.server.Stats().Methods)
	if p95 > within {
		o.Errorf("the 95th percentile is %s, want at most %s", p95, within)
	}
}

func TestEditsTakeSecondsAtTheDefaultQuota(t *testing.T) {
	for _, c := range []struct {
		syncs, spreadsheets int
		formulas            bool
		within              time.Duration
	}{
		{1, 1, false, 3 * time.Second},
		{1, 1, true, 3 * time.Second},
		{20, 1, false, 4 * time.Second},
		{5, 5, true, 9 * time.Second},
		{20, 20, false, 30 * time.Second},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			memoryStory(t, likeGoogle, func(w *world) {
				o := w.newOffice(c.syncs, c.spreadsheets)
				w.run()
				o.awaitInStep()
				for i, sheet := range o.sheets {
					if c.formulas {
						sheet.Set(fmt.Sprint("t", i), "D2", []row{{sandbox.Formula("=1+1")}})
					}
				}
				o.work(c.syncs, 60+4*c.spreadsheets, c.within)
			})
		})
	}
}

func TestTabsShareTheCallsOfTheirFirstSync(t *testing.T) {
	for name, sync := range map[string]func(*office){
		"running": func(o *office) {
			o.run()
			o.awaitInStep()
		},
		"once": func(o *office) {
			for _, report := range o.agent.Once(o.Context()) {
				o.must(report.Err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			memoryStory(t, likeGoogle, func(w *world) {
				o := w.newOffice(20, 1)
				began := time.Now()
				sync(o)
				w.same("the last tab's rows", len(w.sheet.Values("t19")), 4)
				if took, calls := time.Since(began), w.server.Stats().Calls; took > 8*time.Second || calls > 12 {
					w.Errorf("it took %s and %d calls", took, calls)
				}
			})
		})
	}
}

func TestAChangeInEveryTableTakesOneReadAndOneWrite(t *testing.T) {
	memoryStory(t, likeGoogle, func(w *world) {
		w.sync.Poll = time.Hour
		o := w.newOffice(20, 1)
		w.run()
		time.Sleep(time.Minute)
		before := w.server.Stats()
		for i := range 20 {
			w.exec(fmt.Sprintf("UPDATE t%d SET qty = 7", i))
			w.signals.wake(fmt.Sprint("t", i))
		}
		time.Sleep(time.Minute)
		after := w.server.Stats()
		w.same("reads and writes", []int{after.Reads - before.Reads, after.Writes - before.Writes}, []int{1, 1})
		for i, sheet := range o.sheets {
			w.same("a changed cell", sheet.Values(fmt.Sprint("t", i))[3][1], any(7.0))
		}
	})
}

func TestABatchForOneCellIsSmall(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.exec(
			"CREATE TABLE orders (id INT PRIMARY KEY, c INT); INSERT INTO orders (id) VALUES (1)",
		)
		w.run()
		time.Sleep(10 * time.Second)
		// The batch that is measured follows another with a receipt, as in a steady sync.
		w.exec("UPDATE orders SET c = 2")
		time.Sleep(10 * time.Second)
		var batches [][]byte
		w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			if call.Write {
				batches = append(batches, call.Body)
			}
			return sandbox.NoFault
		})
		w.exec("UPDATE orders SET c = 1")
		time.Sleep(10 * time.Second)
		w.both("id, c", "1 1")
		var batch struct{ Requests []any }
		w.must(json.Unmarshal(batches[0], &batch))
		newTabs := bytes.Count(batches[0], []byte(`"addSheet"`))
		w.same("batches, requests and new tabs", []int{len(batches), len(batch.Requests), newTabs}, []int{1, 19, 1})
	})
}

func TestTypedRowInAQuietSyncBesideBusyOnes(t *testing.T) {
	memoryStory(t, likeGoogle, func(w *world) {
		o := w.newOffice(4, 4)
		w.run()
		o.awaitInStep()
		for id := 10; id < 13; id++ {
			for range 100 + id {
				o.edit(3)
				time.Sleep(1500 * time.Millisecond)
			}
			o.sheets[3].Set("t3", fmt.Sprint("A", id), []row{{id, 1}})
			for range 13 {
				o.edit(3)
				time.Sleep(1500 * time.Millisecond)
			}
			w.same("the row, within 20 s", w.query(fmt.Sprint("SELECT qty FROM t3 WHERE id = ", id)), []string{"1"})
		}
	})
}

// slowDatabase takes seconds over what a cycle asks most often.
type slowDatabase struct{ store.Database }

type slowTable struct{ store.Table }

func (d slowDatabase) Open(ctx context.Context, name string) (store.Table, error) {
	table, err := d.Database.Open(ctx, name)
	return slowTable{table}, err
}

func (t slowTable) Describe(ctx context.Context) (store.Schema, error) {
	time.Sleep(3 * time.Second)
	return t.Table.Describe(ctx)
}

func (t slowTable) Read(ctx context.Context, view store.View) (store.Snapshot, error) {
	time.Sleep(3 * time.Second)
	return t.Table.Read(ctx, view)
}

func TestOneTabsTroubleHoldsUpNoOther(t *testing.T) {
	for name, trouble := range map[string]func(w *world, tab int){
		"a slow database": func(*world, int) {},
		"a protected range": func(w *world, tab int) {
			const protect = `{"addProtectedRange":{"protectedRange":{"range":{"sheetId":%d},"editors":{"users":["a@example.com"]}}}}`
			w.must(w.sheet.Do(fmt.Sprintf(protect, tab)))
		},
		"a deleted tab": func(w *world, tab int) { w.must(w.sheet.Do(fmt.Sprintf(`{"deleteSheet":{"sheetId":%d}}`, tab))) },
		"a halt":        func(w *world, _ int) { w.sheet.Set("t5", "A2", []row{{"", ""}, {"", ""}, {"", ""}}) },
	} {
		t.Run(name, func(t *testing.T) {
			memoryStory(t, likeGoogle, func(w *world) {
				o := w.newOffice(6, 1)
				if name == "a slow database" {
					w.agent.Syncs[5].Database = slowDatabase{w.signals}
				}
				w.run()
				o.awaitInStep()
				grid, _ := w.sheet.Tab("t5")
				trouble(w, grid.ID)
				w.exec("UPDATE t5 SET qty = 1")
				w.signals.wake("t5")
				o.work(5, 60, 4*time.Second)
				if state := w.running.Status().Syncs[5].State; (state == status.InStep) != (name == "a slow database") {
					w.Errorf("the troubled sync is %s", state)
				}
			})
		})
	}
}

func TestReadsGoWherePeopleAreWorking(t *testing.T) {
	memoryStory(t, likeGoogle, func(w *world) {
		o := w.newOffice(15, 15)
		w.run()
		o.awaitInStep()
		time.Sleep(3 * time.Minute)
		o.work(1, 60, 4*time.Second)
	})
}
