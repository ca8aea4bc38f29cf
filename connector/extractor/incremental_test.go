package extractor_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// follower reads a stream again and again, each time from its last state.
type follower struct {
	*world
	catalog object
	states  []json.RawMessage
}

func (w *world) follow(settings object) *follower {
	settings["sync_mode"] = "incremental"
	return &follower{world: w, catalog: catalogOf(w.discover().offers, settings)}
}

var timeOfRun = regexp.MustCompile(`"20\d\d-[^"]*\.\d{6}Z"`)

func (f *follower) wantNext(records ...string) outcome {
	f.Helper()
	time.Sleep(time.Minute)
	o := f.read(f.catalog, f.states...)
	f.same("records", timeOfRun.ReplaceAllString(strings.Join(o.records["t"], " "), "now"), strings.Join(records, " "))
	f.states = o.states
	return o
}

// awaitFebruary2026 moves the test's clock, which starts in 2000, past the dates in the cells.
func awaitFebruary2026() {
	time.Sleep(time.Until(time.Date(2026, time.February, 1, 0, 0, 0, 0, time.UTC)))
}

func TestACursorInTheFutureHidesNoLaterRow(t *testing.T) {
	for _, cells := range [][3]any{{day(46023), day(62824), day(46024)}, {"2026-01-01", "2072-01-01", "2026-01-02"}} {
		inWorld(t, func(w *world) {
			awaitFebruary2026()
			w.set("A1", row{"day"}, row{cells[0]}, row{cells[1]})
			f := w.follow(object{"cursor_field": []string{"day"}})
			f.wantNext(`{"day":"2026-01-01"}`, `{"day":"2072-01-01"}`)
			w.set("A4", row{cells[2]})
			f.wantNext(`{"day":"2026-01-02"}`)
			f.wantNext()
		})
	}
}

func TestACursorSendsEachNewRowOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		awaitFebruary2026()
		w.set("A1", row{"x", "day"}, row{"a", day(46023)}, row{"b", day(46024)})
		f := w.follow(object{"cursor_field": []string{"day"}})
		f.wantNext(`{"x":"a","day":"2026-01-01"}`, `{"x":"b","day":"2026-01-02"}`)
		f.wantNext()
		w.set("A4", row{"b", day(46024)}, row{"old", day(46000)}, row{"none"}, row{"stray", "zzz"})
		f.wantNext(`{"x":"b","day":"2026-01-02"}`, `{"x":"none"}`, `{"x":"stray","day":"zzz"}`)
		w.sheet.Sort("t", 0, true)
		w.do(moveRequest("COLUMNS", 0, 2))
		f.wantNext()
		w.set("A8", row{day(46025), "c"})
		f.wantNext(`{"day":"2026-01-03","x":"c"}`)
		f.wantNext()
	})
}

func TestACursorIsComparedByValueWhateverItsType(t *testing.T) {
	for _, cells := range [][2]any{{9, 10}, {"9", "10"}, {day(46290), day(46300)}, {"2026-01-01T02:00:00+05:00", "2026-01-01T01:00:00Z"}, {"A-9", "A-10"}} {
		inWorld(t, func(w *world) {
			w.config["cell_types"] = "text"
			w.set("A1", row{"c"}, row{cells[0]})
			f := w.follow(object{"cursor_field": []string{"c"}})
			f.wantNext(fmt.Sprintf(`{"c":%q}`, w.sheet.Cell("t", "A2").Formatted))
			w.set("A3", row{cells[1]})
			f.wantNext(fmt.Sprintf(`{"c":%q}`, w.sheet.Cell("t", "A3").Formatted))
		})
	}
}

func TestChangeCapture(t *testing.T) {
	inWorld(t, func(w *world) {
		w.set("A1", numbered(3)...)
		f := w.follow(object{"primary_key": [][]string{{"id"}}})
		f.wantNext(`{"id":1,"name":"n1"}`, `{"id":2,"name":"n2"}`, `{"id":3,"name":"n3"}`)
		w.sheet.Sort("t", 0, true)
		f.wantNext()
		w.set("A2", row{3, nil}, row{4, "n2"})
		f.wantNext(`{"id":3}`, `{"id":4,"name":"n2"}`, `{"id":2,"_ab_cdc_deleted_at":now}`)

		w.set("A5", row{1, "twin"}, row{nil, "no key"})
		w.contains(f.wantNext(`{"id":1,"name":"twin"}`, `{"name":"no key"}`).warnings, "1 rows repeat the key", "1 rows have an empty key")
		w.sheet.DeleteRows("t", 4, 1)
		f.wantNext(`{"id":1,"name":"n1"}`)

		w.set("A2", row{"3"})
		f.wantNext(`{"id":"3"}`)

		w.sheet.Rename("t", "away")
		f.wantNext()
		w.sheet.Rename("away", "t")
		f.wantNext()

		w.set("A1", row{"renamed"})
		w.wantFailure(w.tryRead(f.catalog, f.states...), fault.Config, `key "id"`)
	})
}

func TestEditsTravelBothWaysAndSettle(t *testing.T) {
	inWorld(t, func(w *world) {
		w.config["primary_keys"] = []object{{"stream": "t", "fields": []string{"ID"}}}
		w.set("A1", numbered(2)...)
		f := w.follow(object{"destination_sync_mode": "append_dedup"})
		here, there := w.sheet, w.server.Create("copy")
		carry := func(o outcome) {
			w.sheet = there
			w.write(f.catalog, o.output)
			w.sheet = here
			w.write(f.catalog, o.output) // as a connection in the other direction would
		}
		carry(f.wantNext(`{"id":1,"name":"n1","_ab_cdc_updated_at":now}`, `{"id":2,"name":"n2","_ab_cdc_updated_at":now}`))
		f.wantNext()
		w.sheet.DeleteRows("t", 1, 1)
		carry(f.wantNext(`{"id":1,"_ab_cdc_deleted_at":now,"_ab_cdc_updated_at":now}`))
		f.wantNext()
		copied := there.Values("t")
		w.same("the copy", []any{len(copied), copied[1][2:]}, []any{2, row{2.0, "n2"}})
	})
}

func TestStatesOfOtherKinds(t *testing.T) {
	inWorld(t, func(w *world) {
		w.set("A1", numbered(1)...)
		f := w.follow(object{"primary_key": [][]string{{"id"}}})
		stateOf := func(position string) []json.RawMessage {
			return []json.RawMessage{
				json.RawMessage(`{"type":"STREAM","stream":{"stream_descriptor":{"name":"t"},"stream_state":` + position + `}}`),
			}
		}
		for _, position := range []string{`null`, `{}`, `{"__ab_no_cursor_state_message":true}`, `{"version":1,"key":["name"]}`} {
			f.states = stateOf(position)
			f.wantNext(`{"id":1,"name":"n1"}`)
		}
		w.wantFailure(w.tryRead(f.catalog, stateOf(`{"version":2}`)...), fault.Config, "upgrade sheetsync")
		w.wantFailure(w.tryRead(f.catalog, stateOf(`{"version":1,"key":["id"],"keys":"AAAA"}`)...), fault.Config, "damaged")
		w.wantFailure(w.tryRead(f.catalog, stateOf(`{"version":"1"}`)...), fault.Config, "damaged")
		w.wantFailure(w.tryRead(f.catalog, json.RawMessage(`{"t":1}`)), fault.Config, "list of states")
		w.wantFailure(w.tryRead(w.follow(object{}).catalog), fault.Config, "cursor_field", "primary_key")
	})
}

func TestAKeyThatIsOnlyRespelledGetsNoTombstone(t *testing.T) {
	for _, keys := range [][2]any{{7, "7.0"}, {1.5, "1.50"}, {shown{46023.5, "DATE_TIME", ""}, "2026-01-01 12:00:00"}} {
		inWorld(t, func(w *world) {
			w.set("A1", row{"id"}, row{keys[0]})
			f := w.follow(object{"primary_key": [][]string{{"id"}}})
			f.states = w.read(f.catalog).states
			w.set("A2", row{keys[1]})
			f.wantNext(fmt.Sprintf(`{"id":%q}`, keys[1]))
		})
	}
}

func TestABrokenFormulaDeletesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.set("A1", numbered(3)...)
		f := w.follow(object{"primary_key": [][]string{{"id"}}})
		f.states = w.read(f.catalog).states
		w.set("A2", row{sandbox.ErrorValue("#REF!"), nil}, row{nil, nil}, row{nil, nil})
		w.contains(f.wantNext().warnings, "'t'!A2 is an error")
		w.set("A1", numbered(2)...)
		f.wantNext(`{"id":3,"_ab_cdc_deleted_at":now}`)
	})
}

func TestACursorMissesNoEditDuringARead(t *testing.T) {
	for n, reached := 1, true; reached; n++ {
		inWorld(t, func(w *world) {
			rows := []row{{"id", "x", "at"}}
			for id := range 60 {
				rows = append(rows, row{id, "old", 1})
			}
			w.set("A1", rows...)
			w.resize(61)
			w.config["batch_size"] = 10
			f := w.follow(object{"cursor_field": []string{"at"}})
			states := w.read(f.catalog).states
			edited := w.atCall(n, func() sandbox.Fault {
				w.set("B3", row{"early", 2})
				w.set("B60", row{"late", 3})
				return sandbox.NoFault
			})
			during := w.read(f.catalog, states...)
			reached = edited.Load()
			if reached {
				w.same("records", sorted(append(during.records["t"], w.read(f.catalog, during.states...).records["t"]...)),
					[]string{`{"id":1,"x":"early","at":2}`, `{"id":58,"x":"late","at":3}`})
			}
		})
	}
}

func TestAStateOverTheLimitFailsTheStream(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 24 MB")
	}
	inWorld(t, func(w *world) {
		// Random keys, since the state packs them.
		rows, random := []row{{"id"}}, rand.NewChaCha8([32]byte{})
		for range 600 {
			key := make([]byte, 30_000)
			_, _ = random.Read(key)
			rows = append(rows, row{base64.StdEncoding.EncodeToString(key)})
		}
		w.set("A1", rows...)
		o := w.tryRead(w.follow(object{"primary_key": [][]string{{"id"}}}).catalog)
		w.wantFailure(o, fault.Config, "the limit is 16", "full refresh")
		w.same("states", len(o.states), 0)
	})
}
