package loader_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/protocol"
)

const deletedTitle = "_sheetsync deleted"

func (w *world) dedup(records ...record) outcome {
	w.Helper()
	return w.sync(keyed("t", "name"), recs(records)...)
}

func TestAnOlderUpdateInALaterRunBringsNoRowBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.dedup(append(items(1, 3, 1), deletion(8, 5))...)
		w.dedup(deletion(1, 5), deletion(2, 5), deletion(9, 5))
		w.same("warnings of an older deletion", w.dedup(deletion(2, 3)).logged("was left out"), 0)
		older := w.dedup(item(1, 4), item(2, 4), item(8, 4), item(9, 4), item(4, 4))
		w.same("warnings of older updates", older.logged("was left out"), 1)
		w.same("after older updates", w.records("t"), []record{item(3, 1), item(4, 4)})
		w.dedup(item(1, 6), item(2, 5))
		w.same("after a newer one and a tie", w.records("t"), []record{item(3, 1), item(4, 4), item(1, 6), item(2, 5)})
		w.dedup(deletion(1, 8))
		w.dedup(item(1, 7))
		w.same("after a second deletion", w.records("t"), []record{item(3, 1), item(4, 4), item(2, 5)})
		w.wantNoLeftovers()
	})
}

func TestAKeyThatIsUsedAgainWithoutACursorGetsItsRow(t *testing.T) {
	inWorld(t, func(w *world) {
		w.dedup(item(1, 1), item(2, 1))
		w.dedup(deletion(1, 5), deletion(2, 5))
		w.dedup(record{"id": 1, "name": "null"}, record{"id": 2, "name": "invalid", "v": "soon"})
		w.same("records", w.records("t"), []record{{"id": 1.0, "name": "null"}, {"id": 2.0, "name": "invalid", "v": "soon"}})
	})
}

func TestANullCursorLosesToADeletionOfItsOwnRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.inSmallBatches()
		// The second run repeats a deletion that is stored already.
		for range 2 {
			w.sync(keyed("t", "name"), feed(slices.Concat([]record{deletion(1, 5)}, items(2, 40, 1), []record{{"id": 1}}))...)
			w.same("records", w.records("t"), items(2, 40, 1))
		}
	})
}

func TestDeletedKeysAreRememberedForEveryPart(t *testing.T) {
	inThree(t, func(w *world) {
		w.dedup(items(1, 50, 1)...)
		w.same("there are parts", w.partSizes()[1] > 0, true)
		w.dedup(deletion(1, 5), deletion(50, 5), deletion(51, 5))
		w.dedup(item(1, 4), item(50, 4), item(51, 4))
		w.same("after older updates", unordered(w.records("t")), unordered(items(2, 49, 1)))
		w.dedup(item(50, 6))
		w.same("after a newer one", unordered(w.records("t")), unordered(append(items(2, 49, 1), item(50, 6))))
		w.sync(three(protocol.Overwrite), whole(items(2, 9, 1))...)
		w.dedup(item(1, 1))
		w.same("after an overwrite", unordered(w.records("t")), unordered(items(1, 9, 1)))
	})
}

func TestDeletedKeysAreForgotten(t *testing.T) {
	refresh := truncating(keyed("t", "name"), 2)
	for name, forget := range map[string]func(w *world){
		"an overwrite":                    func(w *world) { w.sync(three(protocol.Overwrite), whole(items(3, 4, 1))...) },
		"an overwrite with no difference": func(w *world) { w.sync(three(protocol.Overwrite), whole(items(2, 2, 1))...) },
		"a refresh":                       func(w *world) { w.sync(refresh, feed(items(3, 4, 1))...) },
		"a refresh with checkpoints":      func(w *world) { w.sync(refresh, feed(items(3, 12, 1))...) },
		"a clear":                         func(w *world) { w.sync(refresh, status("t", "COMPLETE")) },
		"deleting the tab": func(w *world) {
			deleteTab(w, w.sheet, "t")
			w.dedup(item(3, 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.dedup(item(2, 1), deletion(1, 5))
				w.same("tabs before", len(w.tabsLike(deletedTitle)), 1)
				forget(w)
				w.same("tabs afterwards", len(w.tabsLike(deletedTitle)), 0)
				before := w.records("t")
				w.dedup(item(1, 1))
				w.same("records", w.records("t"), append(before, item(1, 1)))
			})
		})
	}
}

func TestADeletionSaysNothingUnderAnotherCursor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.dedup(deletion(1, 500))
		other := keyed("t", "name", "u:integer")
		other.Cursor = []string{"u"}
		w.sync(other, rec("t", `{"id":1,"u":1}`))
		w.same("records", w.records("t"), []record{{"id": 1.0, "u": 1.0}})
	})
}

func TestDeletedKeysKeepTheOrderOfTimestamps(t *testing.T) {
	inWorld(t, func(w *world) {
		s := keyed("t", "at:date-time")
		s.Cursor = []string{"at"}
		w.sync(s, rec("t", `{"id":1,"at":"2027-01-01T10:00:00.000002Z","_ab_cdc_deleted_at":"x"}`))
		w.sync(s, rec("t", `{"id":1,"at":"2027-01-01T12:00:00.000001+02:00"}`))
		w.same("rows after an older update", len(w.records("t")), 0)
		w.sync(s, rec("t", `{"id":1,"at":"2027-01-01T09:00:00.000003-01:00"}`))
		w.same("rows after a newer one", len(w.records("t")), 1)
	})
}

func TestADeletedKeyCannotBeRead(t *testing.T) {
	for _, cursor := range []string{"v", "id"} {
		inWorld(t, func(w *world) {
			s := keyed("t")
			s.Cursor = []string{cursor}
			w.sync(s, rec("t", `{"id":"a@example.com","v":1}`))
			w.sync(s, rec("t", `{"id":"a@example.com","v":2,"_ab_cdc_deleted_at":"x"}`))
			w.wantNowhere("example")
		})
	}
}

func TestDeletedKeysCostOneReadAndLandWithTheDeletion(t *testing.T) {
	inWorld(t, func(w *world) {
		callsOf := func(records ...record) int {
			before := len(w.server.Calls())
			w.dedup(records...)
			return len(w.server.Calls()) - before
		}
		w.dedup(items(1, 5, 1)...)
		update := callsOf(item(1, 2))
		w.same("tabs of a stream that never deletes", len(w.tabsLike(deletedTitle)), 0)
		together := false
		w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			if bytes.Contains(call.Body, []byte(deletedTitle)) && bytes.Contains(call.Body, []byte("deleteDimension")) {
				together = true
			}
			return sandbox.NoFault
		})
		w.dedup(deletion(2, 2))
		w.same("one batch has both", together, true)
		w.same("calls of a later update", callsOf(item(1, 3)), update+1)
	})
}

func TestDeletedKeysOutliveACrashAtEveryCall(t *testing.T) {
	for _, sc := range scenarios() {
		if !slices.Contains([]string{"dedup", "truncate and dedup"}, sc.name) {
			continue
		}
		t.Run(sc.name, func(t *testing.T) {
			sweep(t, sc, func(w *world, n int) bool {
				p := w.newProcess()
				killed := w.atCall(n, func(sandbox.Call) sandbox.Fault {
					p.dead.Store(true)
					time.AfterFunc(time.Millisecond, p.stop)
					return sandbox.DropAfter
				})
				sc.wantAfterRerun(w, p.write(catalog(sc.stream), sc.lines...))
				w.dedup(item(5, 1), item(9, 1))
				w.same("records", unordered(w.records("t")), unordered(sc.expected()))
				return killed.Load()
			})
		})
	}
}

func TestTheOldestDeletedKeysMakeWay(t *testing.T) {
	inWorld(t, func(w *world) {
		// With cursors this long, the tab has room for 5,400 keys.
		s := keyed("t", "at:string")
		s.Cursor = []string{"at"}
		deleteAll := func(from, to int) {
			var lines []string
			for id := from; id < to; id++ {
				lines = append(lines, rec("t", record{"id": id, "at": strings.Repeat("z", 900), "_ab_cdc_deleted_at": "x"}))
			}
			w.sync(s, lines...)
		}
		deleteAll(0, 5000)
		deleteAll(5000, 5600)
		deleteAll(5600, 5700)
		w.same("cells", w.tabsLike(deletedTitle)[0].Rows, 100)
		for _, id := range []int{0, 400, 4999, 5599, 5699} {
			w.sync(s, rec("t", record{"id": id, "at": "a"}))
		}
		w.same("records", w.records("t"), []record{{"id": 0.0, "at": "a"}})
	})
}

func TestDamagedDeletedKeysStopNoRun(t *testing.T) {
	for _, damage := range []any{"typed", 7, "[", "[]", `[0,"a"]`, "[-1]", `["a"]`, `[0] x`, `[0,{},[]`} {
		t.Run(fmt.Sprint(damage), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.dedup(deletion(1, 5))
				w.set(w.tabsLike(deletedTitle)[0].Title, "A1", row{damage})
				w.same("warnings", w.dedup(deletion(2, 5)).logged("changed by hand"), 1)
				w.same("warnings afterwards", w.dedup(item(2, 4), item(3, 4)).logged("changed by hand"), 0)
				w.same("records", w.records("t"), []record{item(3, 4)})
			})
		})
	}
}
