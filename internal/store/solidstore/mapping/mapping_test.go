package mapping_test

import (
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

func TestColumnsAndKeys(t *testing.T) {
	for _, c := range []struct {
		setup
		// want marks the key with *, and has the reason after a column that is read-only.
		want string
	}{
		{setup{query: "SELECT * {?s x:name ?name OPTIONAL {?s x:never ?never}}"}, "*s name never"},
		{setup{query: "SELECT ?name {?s x:name ?name}"}, "*s name"},
		{setup{query: "SELECT ?name {?list x:member ?s . ?s x:name ?name}"}, "*s name"},
		{setup{query: "SELECT ?name {?s x:name ?name}", key: []string{"?name"}}, "*name"},
		{setup{query: "SELECT * {?b x:by ?a . ?a x:name ?n OPTIONAL {?b x:at ?p . ?p x:city ?c}}"}, "*b *a n p c"},
		{setup{query: "SELECT * {?s ?p ?o}"}, "*s *p o"},
		{setup{query: "SELECT * {?s x:at/x:city ?city ; ^x:wrote ?author}"}, "*s city *author"},
		{setup{query: "SELECT * {?s x:name ?name BIND(UCASE(?name) AS ?loud)}"}, "*s name loud(the query computes it"},
		{setup{query: "SELECT * {{?s x:name ?name} UNION {?s x:label ?name}}"}, "*s name(it comes from a UNION"},
		{setup{query: "SELECT * {?s x:name|x:label ?name}"}, "*s name"},
		{setup{query: "SELECT * {?s x:name|x:card/x:name ?name}"}, "*s name(it comes from a UNION or a path"},
		{setup{query: "SELECT * {?s x:name ?name FILTER NOT EXISTS {?name x:p ?o} MINUS {?z x:p ?s}}"}, "*s name"},
		{setup{query: "SELECT ?name (COUNT(?b) AS ?n) {?b x:by ?s . ?s x:name ?name} GROUP BY ?s ?name"}, "*s name n(the query computes it"},
		{setup{query: "SELECT ?name (COUNT(?s) AS ?n) {?s x:name ?name} GROUP BY ?name"}, "*name n(the query computes it"},
		{setup{query: "SELECT (COUNT(?s) AS ?n) {?s x:name ?name}"}, "*_group n(the query computes it"},
		{setup{query: "SELECT ?y (COUNT(*) AS ?n) {?s x:day ?d} GROUP BY ?s (YEAR(?d) AS ?y)"}, "*s *y n(the query computes it"},
		{setup{query: "SELECT ?d ?y {?s x:day ?d} GROUP BY ?s ?d (YEAR(?d) AS ?y)"}, "*s d y(the query computes it"},
		{setup{query: "SELECT (COUNT(?o) AS ?n) {?s x:p ?o} GROUP BY ?s", rules: "mappings: {m: {s: $(s), po: [['x:n', $(n)]]}}"}, "*s n(the query computes it"},
		{setup{query: "SELECT ?s ?unbound {?s a x:T}"}, "*s unbound(no triple pattern"},
		{setup{query: "SELECT * {?s x:name ?name; x:age ?age}", rules: "mappings: {m: {s: $(s), po: [['x:name', $(name)], ['x:gone', $(gone)]]}}"}, `*s name age(no rule writes $(age); those that name ["gone"]`},
		{setup{query: "SELECT * {?s x:id ?id; x:name ?name}", rules: "mappings: {m: {s: 'x:p$(id)', po: [['x:id', $(id)], ['x:name', $(name)]]}}"}, "s(no rule writes $(s) *id name"},
	} {
		m, err := c.mapping()
		if err != nil {
			t.Fatal(c.query, err)
		}
		var got []string
		for _, column := range m.Columns {
			got = append(got, strings.TrimSuffix(column.Name+"("+column.ReadOnly, "("))
		}
		for _, i := range m.Key {
			got[i] = "*" + got[i]
		}
		if !strings.HasPrefix(strings.Join(got, " "), c.want) || (!strings.Contains(c.want, "(") && strings.Join(got, " ") != c.want) {
			t.Errorf("%s: got %q, want %s", c.query, got, c.want)
		}
	}
}

func TestWhatDoesNotFitIsRefused(t *testing.T) {
	for want, s := range map[string]setup{
		"no variable of the query":    {query: "SELECT * {?s x:p ?o}", key: []string{"id"}},
		"no variable for the subject": {query: "SELECT * {[] x:p ?o}"},
		"both ?name and ?Name":        {query: "SELECT * {?s x:p ?name, ?Name}"},
		"not in the query's GROUP BY": {query: "SELECT (COUNT(?o) AS ?n) {?s x:p ?o} GROUP BY ?s", key: []string{"o"}},
		"the agent's own column":      {query: "SELECT * {?s x:p ?_status}"},
		"not one of the resources": {query: "SELECT * {?s x:p ?o}",
			rules: "targets: {t: ['elsewhere~void', turtle]}\nmappings: {m: {s: [{value: $(s), targets: t}], po: [['x:p', $(o)]]}}"},
	} {
		if _, err := s.mapping(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRowsShowEveryValue(t *testing.T) {
	f := setup{query: "SELECT * {?s x:name ?name OPTIONAL {?s x:tag ?tag} OPTIONAL {?s x:n ?n}}", data: `
		x:a x:name "Lyon"@fr, x:a x:name "Lyons"@en, x:a x:tag "b", x:a x:tag "a", x:a x:tag "", x:a x:n "04.50"^^decimal,
		x:b x:name "one\ntwo", x:b x:name "---", x:b x:n "1.0E3"^^double, x:c x:name "", x:c x:n "many"^^integer, x:d x:tag "no name"`}.open(t)
	same(t, f.lines(), want("x:a|Lyons\nLyon|a\nb|4.5", "x:b|---\n----\none\ntwo||1000", "x:c|||many"))
}

func TestColumnsTakeTheClassOfTheirValues(t *testing.T) {
	f := setup{query: "SELECT ?n ?d ?b ?t ?none {?s x:n ?n; x:d ?d; x:b ?b; x:t ?t}", data: `
		x:a x:n "1"^^integer, x:a x:d "2027-01-01"^^date, x:a x:b "1"^^boolean, x:a x:t "2027-01-01T00:00:00+02:00"^^dateTime`}.open(t)
	for column, class := range []valuetype.Class{valuetype.TextClass, valuetype.DecimalClass, valuetype.DateClass, valuetype.BooleanClass, valuetype.TextClass, valuetype.TextClass} {
		if f.Class(column) != class {
			t.Errorf("%s has the class %d, want %d", f.Columns[column].Name, f.Class(column), class)
		}
	}
	same(t, f.lines(), want("x:a|1|2027-01-01|true|2027-01-01T00:00:00+02:00|"))
}

func TestIRIsAreMintedWhereTheirTriplesGo(t *testing.T) {
	f := reviews.open(t)
	same(t, want(f.Mint(0), f.Mint(1), f.Mint(2)), want("r:/doc1#show-", "", "r:/doc0#review-"))
}

func TestATableStopsAtItsMostRows(t *testing.T) {
	m, err := setup{query: "SELECT * {?a x:name ?x . ?b x:name ?y}"}.mapping()
	if err != nil {
		t.Fatal(err)
	}
	name := func(s string) rdf.Triple {
		return rdf.Triple{Subject: rdf.NewIRI("x:" + s), Predicate: rdf.NewIRI("x:name"), Object: rdf.NewLiteral(s, "")}
	}
	for most, fits := range map[int]bool{3: false, 4: true} {
		m.MaxRows = most
		if _, err := m.Table(t.Context(), [][]rdf.Triple{{name("a"), name("b")}}); (err == nil) != fits {
			t.Errorf("4 rows with room for %d give %v", most, err)
		}
	}
}
