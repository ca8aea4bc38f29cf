package suite

import (
	"encoding/json"
	"testing"

	"github.com/sheetsync/sheetsync/acceptance/suite/launch"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

// everyType has a column of each type, with a full row and a sparse one.
var everyType = []row{
	{"name", "count", "price", "paid", "day", "opens", "seen", "code", "sum"},
	{
		"Ada",
		3,
		edits.Formatted{Number: 1234.5678, Kind: "NUMBER", Pattern: "#,##0.0"},
		true,
		edits.Date("2024-02-29"),
		edits.Formatted{Number: 0.375, Kind: "TIME", Pattern: "hh:mm"},
		edits.Timestamp("2024-02-29 18:00:00"),
		"099",
		edits.Formula("=3/2"),
	},
	{"=Bo", -1, 2, false, nil, nil, nil, "12"},
}

func TestReadGivesExactValuesOfTheDiscoveredTypes(t *testing.T) {
	s := begin(t)
	s.addTab("orders", everyType...)
	s.addTab("not selected", row{"a"}, row{1})
	offer := s.discover()["orders"]
	s.same("fields", offer.fields(), []string{
		"name string",
		"count integer",
		"price number",
		"paid boolean",
		"day date",
		"opens time",
		"seen timestamp",
		"code string",
		"sum number",
	})
	orders := offer.selected()
	// Two reads agree, since a full refresh ignores the state of the one before.
	var state []object
	for range 2 {
		r := s.read(state, orders).wantRecords(orders, `
			{"name":"Ada","count":3,"price":1234.5678,"paid":true,"day":"2024-02-29","opens":"09:00:00","seen":"2024-02-29T18:00:00","code":"099","sum":1.5}
			{"name":"=Bo","count":-1,"price":2,"paid":false,"code":"12"}`)
		state = r.states()
		s.same("the record count", at(state[0], "sourceStats", "recordCount"), 2)

		// JSON Schema's date-time demands an offset, which Airbyte's timestamp_without_timezone forbids.
		var schema object
		s.must(json.Unmarshal(offer.Schema, &schema))
		delete(properties(schema)["seen"].(object), "format")
		for _, record := range r.data(orders) {
			s.same("violations of the schema", s.violations(schema, record), nil)
		}
	}
}

func TestReadGivesTheDisplayedTextOfStringFields(t *testing.T) {
	s := begin(t).with(object{"cell_types": "text"})
	s.addTab("orders", everyType...)
	// The text depends on the spreadsheet's locale, so Google is asked for it.
	shown, want := s.shown("orders"), object{}
	for column, text := range shown[1] {
		want[shown[0][column].(string)] = text
	}
	orders := s.discover()["orders"].selected()
	s.same("the first record", s.read(nil, orders).data(orders)[0], want)
}

func TestReadGivesInstantsInTheConfiguredZone(t *testing.T) {
	s := begin(t).with(object{"time_zone": "Europe/Oslo"})
	s.addTab("visits", row{"at"}, row{edits.Timestamp("2024-01-15 12:00:00")}, row{edits.Timestamp("2024-07-15 12:00:00")})
	visits := s.discover()["visits"]
	s.same("fields", visits.fields(), []string{"at instant"})
	s.read(nil, visits.selected()).wantRecords(visits.selected(), `
		{"at":"2024-01-15T12:00:00+01:00"}
		{"at":"2024-07-15T12:00:00+02:00"}`)
}

func TestReadFollowsTheCatalogWhenTheTabHasChanged(t *testing.T) {
	s := begin(t)
	s.addTab("stock", row{"added", "count", "item"}, row{"x", "soon", "bolt"}, row{"y", 4, "nut"})
	stock := s.stream("stock", "overwrite", "item string", "count integer", "removed string")
	r := s.read(nil, stock).wantRecords(stock, `
		{"item":"bolt","count":"soon"}
		{"item":"nut","count":4}`)
	s.contains("warnings", r.warnings(), "B2", "removed")
}

func TestReadFailsAnEmptiedAndADeletedTabAndGoesOn(t *testing.T) {
	s := begin(t)
	s.addTab("emptied", row{nil})
	s.addTab("kept", row{"id"}, row{1})
	of := func(name string) stream { return s.stream(name, "overwrite", "id integer") }
	r := s.startRead(nil, of("deleted"), of("emptied"), of("kept")).finish().failed("config_error", of("deleted").name)
	r.wantRecords(of("kept"), `{"id":1}`)
	for _, name := range []string{"deleted", "emptied"} {
		s.same("the messages of "+name, r.events()[of(name).name], []string{"STARTED", "INCOMPLETE"})
	}
}

func TestReadInSlicesGivesEachRowOnce(t *testing.T) {
	s := begin(t).with(object{"batch_size": 10})
	rows := []row{{"id"}}
	var want []object
	for id := range 45 {
		// The gap is longer than a slice.
		if id > 15 && id < 30 {
			rows = append(rows, row{})
		} else {
			rows, want = append(rows, row{id}), append(want, object{"id": id})
		}
	}
	s.addTab("ids", rows...)
	ids := s.stream("ids", "overwrite", "id integer")
	s.same("records", s.read(nil, ids).data(ids), want)
}

func TestReadEndsAFailedStreamAsIncomplete(t *testing.T) {
	s := begin(t)
	s.addTab("changed", row{"other"}, row{1})
	s.addTab("kept", row{"id"}, row{1})
	changed, kept := s.stream("changed", "overwrite", "id integer"), s.stream("kept", "overwrite", "id integer")
	events := s.startRead(nil, changed, kept).finish().failed("config_error", changed.name).events()
	s.same("the failed stream", events[changed.name], []string{"STARTED", "INCOMPLETE"})
	s.same("the other stream", events[kept.name], []string{"STARTED", "RUNNING", "RECORD", "STATE", "COMPLETE"})
}

func TestReadAndDiscoverFailWithATrace(t *testing.T) {
	s := begin(t)
	missing := s.with(object{"spreadsheet_id": missingSpreadsheet})
	missing.start(launch.Source, "discover", object{"config": missing.config}).finish().failed("config_error", "not found")
	missing.startRead(nil, s.stream("any", "overwrite", "id integer")).finish().failed("config_error", "not found")
	s.start(launch.Source, "read", object{"config": s.config, "catalog": `{"streams": [{}]}`}).finish().failed("config_error", "catalog")
}
