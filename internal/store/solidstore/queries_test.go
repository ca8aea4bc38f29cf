package solidstore_test

import (
	"testing"
)

func TestAChoiceOfPredicatesIsEditedAndUndone(t *testing.T) {
	const query = "SELECT * {?s x:name|x:label ?name OPTIONAL {?s x:tag|x:word ?tag}} ORDER BY ?s"
	const data = `x:a x:name "Ash"; x:word "tall"; x:tag "tall". x:b x:label "Box"; x:word "low", "old". x:c x:label "Fir".`
	story(t, query, []string{data}, func(w *world) {
		w.syncInStep()
		before := w.allTriples()
		w.shows("urn:x:a|Ash|tall", "urn:x:b|Box|low\nold", "urn:x:c|Fir")
		w.set("C2", "")
		w.set("B3", "Bay", "low\ngreen")
		w.set("A5", "urn:x:d", "Yew")
		w.sheet.DeleteRows(tab, 3, 1)
		w.syncInStep()
		w.holds(0, `a name "Ash"`, `b label "Bay"`, `b word "low"`, `b word "green"`, `d name "Yew"`)
		w.must(w.undo())
		w.same("the pod after an undo", w.allTriples(), before)
	})
}

func TestRowsEnterAndLeaveByNotExistsAndMinus(t *testing.T) {
	const query = `SELECT * {?s x:name ?name OPTIONAL {?s x:state ?state} MINUS {?s x:state "gone"}
		FILTER NOT EXISTS {?new x:replaces ?s}} ORDER BY ?s`
	story(
		t,
		query,
		[]string{`x:a x:name "Ash". x:b x:name "Box". x:c x:name "Fir". x:d x:name "Yew". x:z x:replaces x:d.`},
		func(w *world) {
			w.syncInStep()
			w.shows("urn:x:a|Ash", "urn:x:b|Box", "urn:x:c|Fir")
			w.set("C2", "gone")
			w.set("C3", "new")
			w.contains(w.once().Held, "row 2: the query would not return this row, because of a filter")
			w.set("C2", "")
			w.update(0, `DELETE DATA {x:z x:replaces x:d}; INSERT DATA {x:z x:replaces x:c}`)
			w.syncInStep()
			w.shows("urn:x:a|Ash", "urn:x:b|Box|new", "urn:x:d|Yew")
			w.holds(0, `a name "Ash"`, `b name "Box"`, `b state "new"`, `c name "Fir"`, `d name "Yew"`, `z replaces c`)
		},
	)
}

func TestAggregatesBesideEditableColumns(t *testing.T) {
	const query = `SELECT ?s ?name (COUNT(?tag) AS ?n) (GROUP_CONCAT(?tag; SEPARATOR=", ") AS ?tags) {
		?s x:name ?name OPTIONAL {?s x:tag ?tag}} GROUP BY ?s ?name ORDER BY ?s`
	story(t, query, garden, func(w *world) {
		w.syncInStep()
		w.shows("urn:x:a|Ash|2|tall, tree", "urn:x:b|Box|0")
		w.set("B2", "Elm")
		w.set("A4", "urn:x:c", "Fir")
		w.update(0, `INSERT DATA {x:a x:tag "old"}`)
		w.syncInStep()
		w.shows("urn:x:a|Elm|3|old, tall, tree", "urn:x:b|Box|0", "urn:x:c|Fir|0")
		w.set("C3", 7, "typed")
		w.sheet.DeleteRows(tab, 1, 1)
		w.syncInStep()
		w.contains(w.sheet.Values(tab), "[urn:x:b Box 0 <nil> Conflict")
		others := []string{`a height "30"^^integer`, `a tag "old"`, `a tag "tall"`, `a tag "tree"`, `a other "kept"`, `b name "Box"@en`}
		w.holds(0, append(others, `c name "Fir"@en`)...)
		w.update(0, `INSERT DATA {x:a x:tag "late"}`)
		w.must(w.undo())
		w.holds(0, append(others, `a name "Ash"@en`, `a tag "late"`)...)
	})
}

func TestATabOfTotals(t *testing.T) {
	const query = "SELECT ?tag (COUNT(?s) AS ?n) {?s x:name ?name OPTIONAL {?s x:tag ?tag}} GROUP BY ?tag ORDER BY ?tag"
	story(t, query, garden, func(w *world) {
		w.syncInStep()
		w.shows("(none)|1", "tall|1", "tree|1")
		w.update(0, `INSERT DATA {x:c x:name "Fir"; x:tag "tree". x:d x:name "Yew"}`)
		w.syncInStep()
		w.shows("(none)|2", "tall|1", "tree|2")
		before := w.allTriples()
		w.sheet.DeleteRows(tab, 2, 1)
		w.set("B2", 9)
		w.syncInStep()
		w.contains(w.sheet.Values(tab), "[(none) 2 Conflict", "[tall 1 Not deleted: this row only sums up others")
		w.same("the pod", w.allTriples(), before)
	})
	story(t, "SELECT (COUNT(*) AS ?n) {?s x:name ?name}", garden, func(w *world) {
		w.syncInStep()
		w.update(0, `INSERT DATA {x:c x:name "Fir"}`)
		w.syncInStep()
		w.shows("all|3")
	})
}

func TestRowsForEachYearOfASubject(t *testing.T) {
	const query = `SELECT ?s ?year ?name (COUNT(?day) AS ?n) {?s x:name ?name OPTIONAL {?s x:cut ?day}}
		GROUP BY ?s ?name (YEAR(?day) AS ?year) ORDER BY ?s ?year`
	const data = `x:a x:name "Ash"; x:cut "2025-01-01"^^xsd:date, "2026-01-01"^^xsd:date, "2026-02-01"^^xsd:date. x:b x:name "Box".`
	story(t, query, []string{data}, func(w *world) {
		w.syncInStep()
		w.set("C2", "Elm")
		w.set("C4", "Bay")
		w.syncInStep()
		w.shows("urn:x:a|2025|Elm|1", "urn:x:a|2026|Elm|2", "urn:x:b|(none)|Bay|0")
	})
}

func TestACastGivesACellOfDates(t *testing.T) {
	const query = `SELECT * {?s x:at ?at BIND(xsd:date(?at) AS ?day) FILTER(xsd:date(?at) >= xsd:date("2027-01-02"))}`
	story(
		t,
		query,
		[]string{`x:a x:at "2027-01-02T09:00:00"^^xsd:dateTime. x:b x:at "2027-01-01T09:00:00"^^xsd:dateTime.`},
		func(w *world) {
			w.syncInStep()
			w.set("B2", "2027-01-03T10:00:00")
			w.syncInStep()
			w.shows("urn:x:a|2027-01-03T10:00:00|46390")
		},
	)
}
