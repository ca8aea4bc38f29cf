package extractor_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

func (w *world) followColumn(cells ...any) *follower {
	rows := []row{{"c"}}
	for _, cell := range cells {
		rows = append(rows, row{cell})
	}
	w.set("A1", rows...)
	return w.follow(object{"cursor_field": []string{"c"}})
}

// advance reads on, and returns the records.
func (f *follower) advance() []string {
	f.Helper()
	time.Sleep(time.Minute)
	o := f.read(f.catalog, f.states...)
	f.states = o.states
	return o.records["t"]
}

func TestAMistypedCursorHidesNoLaterRow(t *testing.T) {
	inWorld(t, func(w *world) {
		f := w.followColumn(1, 2, 3, 400)
		f.advance()
		w.set("A6", row{5})
		w.contains(f.wantNext(`{"c":5}`).warnings, `cursor "c"`, "mistyped")
		f.wantNext()
		w.set("A5", row{4})
		f.wantNext(`{"c":4}`)
		w.set("A7", row{6})
		w.same("the warnings", f.wantNext(`{"c":6}`).warnings, "")
	})
}

func TestMistypedCursorsInTheFirstRowsHideNoLaterRow(t *testing.T) {
	inWorld(t, func(w *world) {
		f := w.followColumn(100)
		f.advance()
		w.set("A3", row{2})
		f.wantNext(`{"c":2}`)
	})
	inWorld(t, func(w *world) {
		f := w.followColumn(100, 101)
		f.advance()
		w.set("A4", row{3})
		w.contains(f.wantNext().warnings, "lower than all before")
		w.set("A2", row{1}, row{2})
		f.wantNext(`{"c":1}`, `{"c":2}`, `{"c":3}`)
		f.wantNext()
	})
}

func TestDeletedRowsHideNoRowUnderARunOfMistypedCursors(t *testing.T) {
	inWorld(t, func(w *world) {
		rows := numbered(80)
		for _, r := range rows[61:] {
			r[0] = r[0].(int) + 1000
		}
		w.set("A1", rows...)
		f := w.follow(object{"cursor_field": []string{"id"}})
		f.advance()
		w.set("A82", row{81, "new"})
		w.sheet.DeleteRows("t", 57, 2)
		w.sheet.DeleteRows("t", 59, 2)
		w.contains(fmt.Sprint(f.advance()), `{"id":81,"name":"new"}`)
	})
}

func TestAFutureDateInAStringFieldHidesNoLaterRow(t *testing.T) {
	inWorld(t, func(w *world) {
		awaitFebruary2026()
		w.config["cell_types"] = "text"
		f := w.followColumn(day(46023), day(62824))
		f.advance()
		w.set("A4", row{day(46024)})
		f.wantNext(`{"c":"1/2/2026"}`)
		f.wantNext()
	})
}

// releasedState is that of release 7a928e4, without the hashes of the records at its mark.
func releasedState(marks string) []json.RawMessage {
	return []json.RawMessage{json.RawMessage(
		`{"type":"STREAM","stream":{"stream_descriptor":{"name":"t"},"stream_state":{"version":1,"cursor":"c","marks":` + marks + `}}}`,
	)}
}

func TestAReleasedStateGivesUpTheRowsThatADistantDateHid(t *testing.T) {
	for marks, cells := range map[string]row{
		`[{},{"value":62824},{}]`:        {day(46023), day(62824), day(46024)},
		`[{},{},{"value":"2072-01-01"}]`: {"2026-01-01", "2072-01-01", "2026-01-02"},
	} {
		inWorld(t, func(w *world) {
			awaitFebruary2026()
			f := w.followColumn(cells...)
			f.states = releasedState(marks)
			f.wantNext(`{"c":"2026-01-01"}`, `{"c":"2072-01-01"}`, `{"c":"2026-01-02"}`)
			f.wantNext()
		})
	}
}

func TestAReleasedStateSendsNothingTwice(t *testing.T) {
	inWorld(t, func(w *world) {
		f := w.followColumn(10, 20, 30, 40)
		f.advance()
		f.states[0] = regexp.MustCompile(`("rows":"[^"]*"),"bands".*?\][^}]*`).ReplaceAll(f.states[0], []byte("$1"))
		w.same("the state has bands", strings.Contains(string(f.states[0]), "bands"), false)
		w.same("the warnings", f.wantNext().warnings, "")
		w.set("A6", row{25})
		f.wantNext(`{"c":25}`)
		w.sheet.DeleteRows("t", 4, 1)
		f.wantNext()
	})
}

// Airbyte's acceptance test writes such a state by hand. To us it is also a released state whose newest row was deleted.
func TestAnAbnormallyLargeStateSendsNothing(t *testing.T) {
	for marks, cells := range map[string]row{
		`[{},{"value":999999999},{}]`:    {1, 2, 3},
		`[{},{"value":401768},{}]`:       {day(46023), day(46024)},
		`[{},{},{"value":"2999-01-01"}]`: {"2026-01-01", "2026-01-02"},
	} {
		inWorld(t, func(w *world) {
			awaitFebruary2026()
			f := w.followColumn(cells...)
			f.states = releasedState(marks)
			w.contains(f.wantNext().warnings, "clear the stream's state")
			w.same("the warnings", f.wantNext().warnings, "")
		})
	}
}

func TestABackdatedRowIsSentAloneAndOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.set("A1", numbered(3000)...)
		f := w.follow(object{"cursor_field": []string{"id"}})
		f.advance()
		w.set("A3002", row{2990, "a tie"}, row{2990, "another"}, row{2500.5, "near"}, row{700.5, "far"})
		f.wantNext(
			`{"id":2990,"name":"a tie"}`,
			`{"id":2990,"name":"another"}`,
			`{"id":"2500.5","name":"near"}`,
			`{"id":"700.5","name":"far"}`,
		)
		f.wantNext()
		w.set("A101", row{200.5})
		f.wantNext(`{"id":"200.5","name":"n100"}`)
		w.sheet.DeleteRows("t", 3000, 1)
		w.sheet.DeleteRows("t", 1, 50)
		f.wantNext()
		w.set("A2955", row{0, "too old"})
		f.wantNext()
		w.set("A2956", row{2000.5, "later"})
		f.wantNext(`{"id":0,"name":"too old"}`, `{"id":"2000.5","name":"later"}`)
		f.wantNext()
	})
}

func TestOrdinaryEditsSendNothingTwiceAndKeepTheStateSmall(t *testing.T) {
	inWorld(t, func(w *world) {
		w.set("A1", numbered(9000)...)
		f := w.follow(object{"cursor_field": []string{"id"}})
		f.advance()
		w.set("A100", row{9001})
		w.set("B200", row{"edited"})
		w.sheet.DeleteRows("t", 300, 5)
		w.sheet.Sort("t", 0, true)
		f.wantNext(`{"id":9001,"name":"n99"}`)
		w.sheet.DeleteRows("t", 1, 5)
		f.wantNext()
		if size := len(f.states[0]); size > 13_000 {
			t.Errorf("the state has %d bytes", size)
		}
	})
}

func TestUpdatingTheRowAtTheMarkSendsNothingTwice(t *testing.T) {
	inWorld(t, func(w *world) {
		awaitFebruary2026()
		f := w.followColumn(day(46020), day(46021), day(46021), day(46022), day(46023))
		f.advance()
		w.set("A3", row{day(46054)})
		w.set("A6", row{day(46054)})
		f.wantNext(`{"c":"2026-02-01"}`, `{"c":"2026-02-01"}`)
		f.wantNext()
	})
}

func TestATotalUnderTheMarkSendsNothingTwice(t *testing.T) {
	inWorld(t, func(w *world) {
		w.set("A1", row{"name", "c"}, row{"a", 1}, row{"b", 20}, row{"c", 30}, nil, row{"Total", sandbox.Formula("=COUNT(B2:B5)")})
		f := w.follow(object{"cursor_field": []string{"c"}})
		f.advance()
		w.set("A5", row{"d", 40})
		f.wantNext(`{"name":"d","c":40}`)
	})
}

func TestNoRowIsSkippedWhateverIsMistyped(t *testing.T) {
	for seed := range uint64(12) {
		inWorld(t, func(w *world) {
			random := rand.New(rand.NewPCG(seed, 0))
			// A row's right cursor is its id.
			rows := []row{{"id", "c"}, {1, 1}}
			w.set("A1", rows...)
			f := w.follow(object{"cursor_field": []string{"c"}})
			sent := f.advance()
			for range 10 {
				if random.IntN(3) == 0 {
					for _, r := range rows[1+random.IntN(len(rows)-1):] {
						r[1] = r[0]
					}
				}
				slip := []int{0, 0, 7, 1000, 50_000}[random.IntN(5)]
				for range random.IntN([]int{3, 40}[random.IntN(2)]) {
					rows = append(rows, row{len(rows), len(rows) + slip})
				}
				w.set("A1", rows...)
				sent = append(sent, f.advance()...)
			}
			for _, r := range rows[1:] {
				if record := fmt.Sprintf(`{"id":%d,"c":%d}`, r...); !slices.Contains(sent, record) {
					w.Errorf("seed %d: %s was never sent", seed, record)
					break
				}
			}
		})
	}
}

func TestARowTypedUnderTheMarkDuringAReadIsSent(t *testing.T) {
	for call := 1; call <= 8; call++ {
		inWorld(t, func(w *world) {
			f := w.followColumn(1, 2, 400)
			f.advance()
			typeRow := sync.OnceFunc(func() { w.set("A5", row{3}) })
			(&spreadWorld{w, []*sandbox.Spreadsheet{w.sheet}}).before(0, call, typeRow)
			sent := f.advance()
			typeRow()
			w.same("records", append(sent, f.advance()...), []string{`{"c":3}`})
		})
	}
}
