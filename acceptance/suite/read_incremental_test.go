package suite

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

func TestIncrementalByCursorSendsOnlyLaterRows(t *testing.T) {
	s := begin(t)
	sheet := s.addTab("log", row{"what", "on"}, row{"b", edits.Date("2024-03-02")}, row{"a", edits.Date("2024-03-01")})
	log := s.discover()["log"].selected().in("append").cursor("on")
	first := s.read(nil, log).wantRecords(log, `
		{"what":"b","on":"2024-03-02"}
		{"what":"a","on":"2024-03-01"}`)
	idle := s.read(first.states(), log).wantRecords(log, "")

	s.do(
		sheet.AppendRows(
			row{"too old", edits.Date("2024-02-01")},
			row{"a tie", edits.Date("2024-03-02")},
			row{"later", edits.Date("2024-03-10")},
		),
	)
	// Any earlier state is a place to resume from.
	for _, state := range [][]object{idle.states(), first.states()} {
		s.read(state, log).wantRecords(log, `
			{"what":"a tie","on":"2024-03-02"}
			{"what":"later","on":"2024-03-10"}`)
	}
}

// As in Airbyte's acceptance test, the rows stay as they are, and the cursor in a state is raised by hand.
func TestIncrementalFromAFarFutureStateSendsNothing(t *testing.T) {
	s := begin(t)
	s.addTab("log", row{"on"}, row{20230101}, row{20240101}, row{20240101})
	log := s.stream("log", "append", "on integer").cursor("on")
	saved, err := json.Marshal(s.read(nil, log).states())
	if err != nil || !bytes.Contains(saved, []byte("20240101")) {
		t.Fatalf("the state %s lacks the cursor: %v", saved, err)
	}
	var future []object
	if err := json.Unmarshal(bytes.ReplaceAll(saved, []byte("20240101"), []byte("29990101")), &future); err != nil {
		t.Fatal(err)
	}
	after := s.read(future, log).wantRecords(log, "").states()
	s.read(after, log).wantRecords(log, "")
}

func TestIncrementalKeepsAStateForEachStream(t *testing.T) {
	s := begin(t)
	s.addTab("high", row{"n"}, row{100})
	sheet := s.addTab("low", row{"n"}, row{9})
	high, low := s.stream("high", "append", "n integer").cursor("n"), s.stream("low", "append", "n integer").cursor("n")
	state := s.read(nil, high, low).states()
	s.do(sheet.AppendRows(row{10}))
	s.read(state, low, high).wantRecords(high, "").wantRecords(low, `{"n":10}`)
}

func TestChangeCaptureSendsEditsAndTombstones(t *testing.T) {
	s := begin(t)
	sheet := s.addTab("crew", row{"id", "name"}, row{1, "Ada"}, row{2, "Bo"}, row{3, "Cy"})
	s = s.with(object{"primary_keys": []object{{"stream": sheet.Title, "fields": []string{"id"}}}})
	offer := s.discover()["crew"]
	s.same("the offered key", offer.Key, [][]string{{"id"}})
	crew := offer.selected().in("append_dedup").key("id").with(object{"cursor_field": offer.DefaultCursor})
	changes := func(r *run) (rows []row) {
		for _, record := range r.data(crew) {
			deletedAt, deleted := record["_ab_cdc_deleted_at"].(string)
			if _, err := time.Parse(time.RFC3339, deletedAt); deleted && err != nil {
				t.Errorf("the time of a deletion: %v", err)
			}
			rows = append(rows, row{record["id"], record["name"], deleted})
		}
		return rows
	}
	first := s.read(nil, crew)
	s.same("the first read", changes(first), []row{{1, "Ada", false}, {2, "Bo", false}, {3, "Cy", false}})

	s.do(sheet.Set(1, 1, row{"Ada L."}), sheet.DeleteRow(2), sheet.AppendRows(row{4, "Di"}), edits.SortDescending(sheet.Area(1, 0, 3, 2)))
	second := s.read(first.states(), crew)
	s.same("the second read", changes(second), []row{{4, "Di", false}, {1, "Ada L.", false}, {2, nil, true}})
	s.read(second.states(), crew).wantRecords(crew, "")
}
