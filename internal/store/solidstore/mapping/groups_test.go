package mapping_test

import (
	"testing"
)

const books = `x:ann x:name "Ann", x:ann x:tag "b", x:ann x:tag "a", x:ann x:at x:p, x:p x:city "Gent", x:bob x:name "Bob",
	x:one x:by x:ann, x:one a x:Novel, x:two x:by x:ann, x:two a x:Poem, x:three x:by x:ann, x:three a x:Poem`

func TestARowWithAggregatesStaysEditable(t *testing.T) {
	s := setup{
		data: books,
		query: `SELECT ?s ?name ?city (COUNT(DISTINCT ?book) AS ?n) (GROUP_CONCAT(DISTINCT ?tag; SEPARATOR=", ") AS ?tags) {
		?s x:name ?name OPTIONAL {?s x:at/(x:town|x:city) ?city} OPTIONAL {?book x:by ?s} OPTIONAL {?s x:tag ?tag}} GROUP BY ?s ?name ?city`,
	}
	same(t, s.open(t).lines(), want("x:ann|Ann|Gent|3|a, b", "x:bob|Bob||0|"))
	s.tell(t,
		story{"a value", "update Ann;name=Anna", want(`-x:ann x:name "Ann"`, `+x:ann x:name "Anna"`)},
		story{"under a path", "update Ann;city=Spa", want(`-x:p x:city "Gent"`, `+x:p x:city "Spa"`)},
		story{"a new row", "insert;s=x:cy;name=Cy", want(`+x:cy x:name "Cy"`)},
		story{"a delete leaves what is only counted", "delete Ann", want(`-x:ann x:name "Ann"`, `-x:ann x:at x:p`, `-x:p x:city "Gent"`)},
	)
	if solutions := s.open(t).Terms("x:ann").Solutions; len(solutions) != 1 {
		t.Errorf("a row remembers %d solutions", len(solutions))
	}
}

func TestTheRowsOfGroups(t *testing.T) {
	for query, lines := range map[string][]string{
		`SELECT ?name (COUNT(*) AS ?n) {?b x:by ?a . ?a x:name ?name} GROUP BY ?a ?name`:                   {"x:ann|Ann|3"},
		`SELECT ?a ?tag (COUNT(?b) AS ?n) {?b x:by ?a . ?a x:tag ?tag} GROUP BY ?a ?tag`:                   {"x:ann|a\nb|3"},
		`SELECT ?a ?type (COUNT(*) AS ?n) {?a x:name []; ^x:by/a ?type} GROUP BY ?a ?type`:                 {"x:ann|x:Novel|1", "x:ann|x:Poem|2"},
		`SELECT ?type (COUNT(?b) AS ?n) {?b a ?type} GROUP BY ?type ORDER BY DESC(?n) LIMIT 1`:             {"x:Poem|2"},
		`SELECT ?a (COUNT(?b) AS ?n) {?a x:name [] OPTIONAL {?b x:by ?a}} GROUP BY ?a HAVING (!COUNT(?b))`: {"x:bob|0"},
		`SELECT (COUNT(*) AS ?n) {?b x:by ?a}`:                                                             {"all|3"},
		`SELECT (COUNT(*) AS ?n) {?b x:none ?a}`:                                                           {"all|0"},
	} {
		same(t, setup{query: query, data: books}.open(t).lines(), lines)
	}
}

func TestGroupsWhoseKeysAreBlankOrLookTheSame(t *testing.T) {
	f := setup{
		query: "SELECT ?tag (COUNT(?s) AS ?n) {?s a x:T OPTIONAL {?s x:tag ?tag}} GROUP BY ?tag",
		data:  `x:a a x:T, x:b a x:T, x:b x:tag "rose"@en, x:c a x:T, x:c x:tag "rose"@fr`,
	}.open(t)
	same(t, f.lines(), want("(none)|1", "rose|1\n1"))
}

func TestARowThatOnlySumsUpChangesNothing(t *testing.T) {
	refused := want("refused: this row only sums up others, so it cannot be added, changed or deleted here; make the change in the pod")
	setup{query: "SELECT ?type (COUNT(?b) AS ?n) {?b a ?type} GROUP BY ?type", data: books}.tell(t,
		story{"renamed", "update x:Poem;type=x:Song", refused},
		story{"added", "insert;type=x:Song", refused},
		story{"deleted", "delete x:Poem", refused},
	)
}

func TestWhatARowReachesThroughCountedNodesIsNotItsOwn(t *testing.T) {
	setup{
		data:  `x:a x:name "Ann", x:a x:knows x:f, x:f x:at x:p, x:p x:city "Gent"`,
		query: `SELECT ?s ?name ?p ?city (COUNT(?f) AS ?n) {?s x:name ?name; x:knows ?f . ?f x:at ?p . ?p x:city ?city} GROUP BY ?s ?name ?p ?city`,
	}.tell(t, story{"deleted", "delete Ann", want(`-x:a x:name "Ann"`)})
}
