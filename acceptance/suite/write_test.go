package suite

import (
	"fmt"
	"strings"
	"testing"
)

func TestWriteOverwriteReplacesTheRowsAndKeepsTheTab(t *testing.T) {
	s := begin(t)
	tides := s.stream("tides", "overwrite", "port string", "metres number")
	s.sync(tides, `
		{"port":"Bergen","metres":1.2}
		{"port":"Cork","metres":4.1}
		{"port":"Vigo","metres":3.6}`)
	s.wantTab("tides", row{"metres", "port"}, row{1.2, "Bergen"}, row{4.1, "Cork"}, row{3.6, "Vigo"})
	before := s.find("tides")

	s.sync(tides, `{"port":"Brest"}`)
	s.wantTab("tides", row{"metres", "port"}, row{"", "Brest"})
	s.same("the tab's id", s.find("tides").ID, before.ID)
	s.wantTabs("tides")
}

func TestWriteOverwriteLeavesOtherStreamsAlone(t *testing.T) {
	s := begin(t)
	ships, ports := s.stream("ships", "overwrite", "name string"), s.stream("ports", "overwrite", "name string")
	s.startWrite(ships, ports).
		finish(ships.records(`{"name":"Fram"}`), ports.records(`{"name":"Oslo"}`), ships.records(`{"name":"Maud"}`)).
		succeeded()
	s.sync(ports, `{"name":"Nome"}`)
	s.wantTab("ships", row{"name"}, row{"Fram"}, row{"Maud"})
	s.wantTab("ports", row{"name"}, row{"Nome"})
}

// The platform clears a stream with an overwrite that has a state and no records.
func TestWriteClearLeavesOnlyTheHeader(t *testing.T) {
	s := begin(t)
	ships := s.stream("ships", "overwrite", "name string")
	s.sync(ships, `{"name":"Fram"}`)
	s.startWrite(ships).finish(ships.state(2)).succeeded()
	s.wantTab("ships", row{"name"})
}

func TestWriteShrinksATabWithoutAStateOnlyOnRequest(t *testing.T) {
	s := begin(t)
	ships := s.stream("ships", "overwrite", "name string")
	s.sync(ships, `{"name":"Fram"}`)
	s.startWrite(ships).finish().failed("transient_error", "publish_unfinished")
	s.wantTab("ships", row{"name"}, row{"Fram"})
	s.with(object{"publish_unfinished": true}).startWrite(ships).finish().succeeded()
	s.wantTab("ships", row{"name"})
	s.wantTabs("ships")
}

func TestWriteKeepsTheOldRowsAfterBrokenInput(t *testing.T) {
	s := begin(t)
	ships := s.stream("ships", "overwrite", "name string")
	s.sync(ships, `{"name":"Fram"}`)
	r := s.startWrite(ships).
		finish(ships.records(`{"name":"Maud"}`), ships.state(2), `{"type":"RECORD","rec`).
		failed("system_error", "line 3")
	s.same("acknowledged states", r.acknowledged(), nil)
	s.wantTab("ships", row{"name"}, row{"Fram"})
	s.wantTabs("ships")
}

func TestWriteAppendKeepsEveryRecordInOrder(t *testing.T) {
	for _, syncMode := range []string{"full_refresh", "incremental"} {
		t.Run(syncMode, func(t *testing.T) {
			s := begin(t)
			log := s.stream("log", "append", "id integer", "_ab_cdc_deleted_at string").key("id").with(object{"sync_mode": syncMode})
			s.sync(log, `
				{"id":2}
				{"id":1}`)
			s.sync(log, `
				{"id":1}
				{"id":2,"_ab_cdc_deleted_at":"yesterday"}`)
			s.wantTab("log", row{"_ab_cdc_deleted_at", "id"}, row{"", 2}, row{"", 1}, row{"", 1}, row{"yesterday", 2})
			s.wantTabs("log")
		})
	}
}

func TestWriteALargeBatch(t *testing.T) {
	s := begin(t)
	readings := s.stream("readings", "append", "id integer", "text string")
	var records strings.Builder
	want := []row{{"id", "text"}}
	// Five megabytes take several uploads.
	for id := range 20_000 {
		text := fmt.Sprintf("%0240d", id)
		fmt.Fprintf(&records, `{"id":%d,"text":%q}`+"\n", id, text)
		want = append(want, row{id, text})
	}
	r := s.sync(readings, records.String())
	s.same("the record count", at(r.states()[0], "destinationStats", "recordCount"), 20_000)
	s.wantTab("readings", want...)
}

func TestWriteAcknowledgesACheckpointBeforeTheInputEnds(t *testing.T) {
	s := begin(t)
	log := s.stream("log", "append", "id integer")
	r := s.startWrite(log)
	r.send(log.records(`{"id":1}`), log.state(1))
	r.await("STATE")
	s.wantTab("log", row{"id"}, row{1})

	r.finish(log.records(`{"id":2}`), log.state(2)).succeeded()
	s.same("acknowledged states", r.acknowledged(), []int{1, 2})
	s.wantTab("log", row{"id"}, row{1}, row{2})
}

func TestWriteEchoesStatesWithTheirCounts(t *testing.T) {
	for kind, state := range map[string]object{
		"legacy": {"data": object{"at": "noon"}},
		"global": {"type": "GLOBAL", "global": object{"shared_state": object{"lsn": 9007199254740993}, "stream_states": []any{}}},
	} {
		t.Run(kind, func(t *testing.T) {
			s := begin(t)
			ships, ports := s.stream("ships", "append", "id integer"), s.stream("ports", "append_dedup", "id integer").key("id")
			numbered := func(id int, more object) object {
				return merged(state, object{"id": id}, more)
			}
			r := s.startWrite(ships, ports).finish(
				ships.records(`{"id":1}`), ports.records(`{"id":1}`), ports.records(`{"id":1}`), stateMessage(numbered(1, nil)),
				stateMessage(numbered(2, nil)),
			).succeeded()
			s.same("states", r.states(), []object{
				numbered(1, object{"destinationStats": object{"recordCount": 3}}),
				numbered(2, object{"destinationStats": object{"recordCount": 0}}),
			})
		})
	}
}

func TestWriteIgnoresWhatItDoesNotKnow(t *testing.T) {
	s := begin(t).with(object{"added_later": true})
	log := s.stream("log", "append", "id integer").with(object{"added_later": object{"a": 1}})
	record := strings.Replace(log.records(`{"id":1,"undeclared":"x"}`), `"emitted_at"`, `"added_later":[1],"emitted_at"`, 1)
	r := s.startWrite(log).
		finish(`{"type":"LOG","log":{"level":"INFO","message":"from the source"}}`+"\n", record, log.state(1)).
		succeeded()
	s.contains("warnings", r.warnings(), "undeclared")
	s.wantTab("log", row{"id"}, row{1})
}

func TestWriteFollowsASchemaThatChanges(t *testing.T) {
	for _, mode := range []string{"append", "append_dedup"} {
		t.Run(mode, func(t *testing.T) {
			s := begin(t)
			people := s.stream("people", mode, "id integer", "name string", "age integer").key("id")
			s.sync(people, `{"id":1,"name":"Ada","age":36}`)
			s.sync(people.of("id integer", "city string", "age string"), `{"id":2,"city":"Lyon","age":"unknown","name":"dropped"}`)
			s.wantTab("people", row{"age", "city", "id", "name"}, row{36, "", 1, "Ada"}, row{"unknown", "Lyon", 2})
		})
	}
}

func TestWriteKeepsAPersonsNotesWithTheirRecords(t *testing.T) {
	s := begin(t)
	s.addTab("people", row{"name", "to do", "id"}, row{"Ada", "call", 1}, row{"Bo", nil, 2})
	s.sync(s.stream("people", "overwrite", "id integer", "name string").key("id"), `
		{"id":3,"name":"Cy"}
		{"id":1,"name":"Ada L."}`)
	s.wantTab("people", row{"name", "to do", "id"}, row{"Cy", "", 3}, row{"Ada L.", "call", 1})
}

func TestWriteAStreamWithoutColumns(t *testing.T) {
	s := begin(t)
	s.sync(s.stream("events", "append"), `{"kind":"ping","n":[1,2]}`)
	s.wantTab("events", row{"_airbyte_data"}, row{`{"kind":"ping","n":[1,2]}`})
}
