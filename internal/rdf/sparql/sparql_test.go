package sparql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

func TestVariablesAndPatterns(t *testing.T) {
	q := mustParse(t, `SELECT ?late (STR(?n) AS ?text) ?s {
		?s ^:owns/:name ?n ; :home [ :city _:c ] .
		OPTIONAL { ?s :a ?a OPTIONAL { ?a :b 1 } ?s :c ?c }
		{ ?s ?p ?d } UNION { OPTIONAL { ?s :e "e"@EN } }
		BIND(1 AS ?one) ?s a :T
	} ORDER BY ?key`)
	if want := strings.Fields("s _:#1 n _:#3 _:c a c p d one key late text"); !slices.Equal(q.Variables, want) {
		t.Errorf("the variables are %v, want %v", q.Variables, want)
	}
	if want := []int{11, 12, 0}; !slices.Equal(q.Selected, want) {
		t.Errorf("the columns are %v, want %v", q.Selected, want)
	}
	for variable, name := range q.Variables {
		if q.Computed(variable) != (name == "one" || name == "text") {
			t.Errorf("Computed(?%s) is %v", name, q.Computed(variable))
		}
	}
	spell := func(n Node) string {
		if n.Term.Bound() {
			return short(n.Term)
		}
		return q.Variables[n.Variable]
	}
	var got []string
	for _, p := range q.Patterns() {
		got = append(got, fmt.Sprintf("%s %s %s %d %v", spell(p.Subject), spell(p.Predicate), spell(p.Object), p.Optional, p.InUnion))
	}
	if diff := cmp.Diff([]string{
		"_:#1 :owns s 0 false", "_:#1 :name n 0 false", "s :home _:#3 0 false", "_:#3 :city _:c 0 false",
		"s :a a 1 false", "a :b 1 2 false", "s :c c 1 false", "s p d 0 true", `s :e "e"@en 3 true`, "s <" + rdf.Type + "> :T 0 false",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLanguage(t *testing.T) {
	for filter, want := range map[string]string{
		`FILTER(lang(?v) = "en")`:                              "en",
		`FILTER("nl" = LCASE(LANG(?v)) && ?v != "")`:           "nl",
		`FILTER langMatches(lang(?v), "en-GB")`:                "en-gb",
		`OPTIONAL { ?s :q ?v FILTER(lang(?v) = "de") }`:        "de",
		`FILTER(!BOUND(?v) || lang(?v) = "" || lang(?v)="fr")`: "fr",
		`FILTER(lang(?v) IN ("es", "pt"))`:                     "es",
		`FILTER(lang(?v) NOT IN ("es"))`:                       "",
		`FILTER(lang(?v) != "en")`:                             "",
		`FILTER(!(lang(?v) = "en"))`:                           "",
		`FILTER langMatches(lang(?v), "*")`:                    "",
		`FILTER(lang(?s) = "en")`:                              "",
		`FILTER(str(?v) = "en")`:                               "",
		`BIND(lang(?v) = "en" AS ?english)`:                    "",
	} {
		if got := mustParse(t, "SELECT * { ?v ^:p ?s "+filter+" }").Language(0); got != want {
			t.Errorf("%s asks for %q, want %q", filter, got, want)
		}
	}
}

func TestPatternsAreThoseThatGiveValues(t *testing.T) {
	q := mustParse(t, `SELECT * { ?s ^(:a|(:b|:c)) ?o ; :d|:e/:f ?z
		FILTER EXISTS { ?s :g ?o BIND(1 AS ?z) FILTER(LANG(?o) = "en") } MINUS { ?s :h ?m } }`)
	var got []string
	for _, p := range q.Patterns() {
		line := fmt.Sprint(q.Variables[p.Subject.Variable], " ", p.InUnion)
		for _, predicate := range p.Predicates() {
			line += " " + short(predicate)
		}
		got = append(got, line)
	}
	if diff := cmp.Diff([]string{"o false :a :b :c", "s true :d", "s true :e", "_:#4 true :f"}, got); diff != "" {
		t.Error(diff)
	}
	if q.Language(1) != "" || q.Computed(3) || !slices.Equal(q.Selected, []int{0, 1, 3}) {
		t.Errorf("the language is %q, ?z computed: %v, the columns are %v", q.Language(1), q.Computed(3), q.Selected)
	}
}

func TestWitnesses(t *testing.T) {
	graph := rdf.NewGraph(triplesOf(t, `:a :team :red ; :n 1 . :b :team :blue ; :n 2 . :c :team :red ; :n 3 . :d :team :green ; :n 4`))
	for query, want := range map[string]string{
		`SELECT ?t { ?s :team ?t ; :n ?n } ORDER BY ?n LIMIT 2`:           ":a :red 1 | :b :blue 2",
		`SELECT DISTINCT ?t { ?s :team ?t ; :n ?n } ORDER BY ?n LIMIT 2`:  ":a :red 1 | :c :red 3 | :b :blue 2",
		`SELECT DISTINCT ?t { ?s :team ?t ; :n ?n } ORDER BY ?n OFFSET 1`: ":b :blue 2 | :d :green 4",
		`SELECT DISTINCT ?t { ?t ^:team/:n ?n } ORDER BY ?n LIMIT 1`:      ":red :a 1 | :red :c 3",
	} {
		witnesses, err := mustParse(t, query).Witnesses(t.Context(), graph)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(rowsOf(witnesses, []int{0, 1, 2}, short), " | "); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
}

// checkWitnesses checks that witnesses give the result's rows, and that the graph has the triples that they need.
func checkWitnesses(t *testing.T, q *Query, graph *rdf.Graph, rows, witnesses *Solutions) {
	if rows.Len() > 1000 || witnesses.Len() > 1000 {
		return
	}
	shown := rowsOf(witnesses, q.Selected, rdf.Term.String)
	if q.distinct {
		shown = slices.Compact(shown)
	}
	if diff := cmp.Diff(rowsOf(rows, q.Selected, rdf.Term.String), shown); diff != "" {
		t.Fatal(diff)
	}
	for at := 0; q.grouping == nil && at < witnesses.Len(); at++ {
		term := func(n Node) rdf.Term {
			if n.Term.Bound() {
				return n.Term
			}
			return witnesses.At(at, n.Variable)
		}
		for _, p := range q.Patterns() {
			triple := rdf.Triple{Subject: term(p.Subject), Predicate: term(p.Predicate), Object: term(p.Object)}
			if p.Alternatives != nil {
				triple.Predicate = witnesses.At(at, p.Matched)
			}
			if p.Optional == 0 && !p.InUnion && !graph.Has(triple) {
				t.Fatalf("the graph lacks %s", triple)
			}
		}
	}
}

func TestUnfiltered(t *testing.T) {
	triples := triplesOf(t, people)
	q := mustParse(t, `SELECT ?s ?n { { ?s :age ?a FILTER(?a > 1) } OPTIONAL { ?s :name ?n FILTER(lang(?n) = "en") } FILTER(?a > 10 || ?z) }
		ORDER BY ?a LIMIT 1`)
	plain := q.Unfiltered()
	got := result(t, plain, triples)
	if got != `:ann "Ann"@en | :ann "Anna"@nl | :bob "Bob"` || !slices.Equal(plain.Variables, q.Variables) {
		t.Errorf("without filters: %s, with the variables %v", got, plain.Variables)
	}
	if got := result(t, q, triples); got != `:ann "Ann"@en` {
		t.Errorf("the query itself now gives %s", got)
	}
	for _, query := range []string{
		`SELECT ?s { ?s :age ?a MINUS { ?s :age 7 } }`,
		`SELECT ?s { ?s :age ?a FILTER NOT EXISTS { ?s :age 7 } }`,
		`SELECT ?s { ?s :knows ?o } GROUP BY ?s HAVING (COUNT(?o) > 1)`,
	} {
		if q := mustParse(
			t,
			query,
		); !q.Filtered() || result(t, q, triples) != ":ann" ||
			result(t, q.Unfiltered(), triples) != ":ann | :bob" {
			t.Errorf("%s does not count as filtered", query)
		}
	}
	if got := result(t, mustParse(t, `SELECT ?a { :bob :age ?a } OFFSET 1`).Unfiltered(), triples); got != "7" {
		t.Errorf("without OFFSET: %s", got)
	}
}

func TestRunsPastALimitAreRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests with very large inputs")
	}
	graph := rdf.NewGraph(catalogue(10_000))
	doubling := `BIND("0123456789" AS ?v0) `
	for i := range 40 {
		doubling += fmt.Sprintf("BIND(CONCAT(?v%d, ?v%[1]d) AS ?v%d) ", i, i+1)
	}
	long := `"` + strings.Repeat("a", 100_000) + `"`
	for _, c := range []struct {
		where string
		want  error
	}{
		{`?a a :Product . ?b a :Product ` + strings.Repeat("{} UNION {} ", 4), errSolutions},
		{`?a ?b ?c . ?d ?e ?f FILTER(!BOUND(?v) || COALESCE(` + numbered("?v%d, ", 20) + `1))`, errCells},
		{`?a ?b ?c . ?d ?e ?f . FILTER(IF(BOUND(?a), ` + long + `, ?a) < ?d)`, errSteps},
		{doubling, errText},
		{`?a ?b ?c FILTER NOT EXISTS { ?d ?e ?f FILTER NOT EXISTS { ?g ?h ?i FILTER(?a != ?d || ?f != ?i || !BOUND(?c)) } }`, errSteps},
		{`?a :name ?n ` + numbered("{ BIND(1 AS ?v%d) } UNION {} ", 20) + `FILTER EXISTS { ?a :no ?b ` + numbered("; :p ?v%d ", 500) + "}", errCells},
		{`BIND(REPLACE(` + long + `, "a", ` + long + `) AS ?v)`, errText},
		{`?a ?b ?c BIND(CONCAT(STR(?a), STR(?b), ` + long + `) AS ?v)`, errComputed},
	} {
		_, err := mustParse(t, "SELECT * {"+c.where+"}").Select(t.Context(), graph)
		if !errors.Is(err, c.want) || !errors.Is(err, ErrTooLarge) {
			t.Errorf("%.80s: got %v, want %v", c.where, err, c.want)
		}
	}
}

func TestALongGroupConcatIsRefused(t *testing.T) {
	q := mustParse(t, `SELECT (GROUP_CONCAT(?o; SEPARATOR="`+strings.Repeat("-", 100_000)+`") AS ?all) { ?s ?p ?o }`)
	if _, err := q.Select(t.Context(), rdf.NewGraph(catalogue(1000))); !errors.Is(err, errText) {
		t.Errorf("got %v", err)
	}
}

// expiring is a context that is cancelled after it has been asked a number of times.
type expiring struct {
	context.Context
	left int
}

func (c *expiring) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingStopsARunAtAnyStage(t *testing.T) {
	graph := rdf.NewGraph(catalogue(10_000))
	q := mustParse(t, `SELECT * { ?s :name ?n { OPTIONAL { ?s ?p ?o } } } ORDER BY STR(?o) LIMIT 5000`)
	whole := &expiring{t.Context(), unlimited}
	if _, err := q.Select(whole, graph); err != nil || unlimited-whole.left < 20 {
		t.Fatalf("the context was asked %d times; error: %v", unlimited-whole.left, err)
	}
	for left := range unlimited - whole.left {
		if _, err := q.Select(&expiring{t.Context(), left}, graph); !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled after %d checks: %v", left, err)
		}
	}
}

func TestASelectivePatternRunsFirst(t *testing.T) {
	r := mustParse(
		t,
		`SELECT * { ?s a :Product ; :price ?p ; :maker/:city "City 990" }`,
	).newRun(t.Context(), rdf.NewGraph(catalogue(20_000)))
	if solutions, err := r.solve(); err != nil || solutions.Len() == 0 || r.steps > 200 {
		t.Errorf("it took %d steps; error: %v", r.steps, err)
	}
}

// Work is counted in steps, which unlike time do not depend on the machine.
func TestJoinsTakeLinearWork(t *testing.T) {
	small, large := rdf.NewGraph(catalogue(2000)), rdf.NewGraph(catalogue(20_000))
	for _, where := range []string{
		`?a :name ?n . ?b :city ?c . ?a :maker ?b`,
		`{ ?a :name ?n . ?b :city ?c } ?a :maker ?b`,
		`?a :name ?n . ?b :city ?c OPTIONAL { ?a :note ?o } ?a :maker ?b`,
		`?a :name ?n OPTIONAL { ?b :city ?c OPTIONAL { ?b :note ?o } ?a :maker ?b }`,
		`?a :name ?n OPTIONAL { ?b :price ?p OPTIONAL { ?b :name ?n } }`,
		`?a :name ?n { ?a :price ?p } UNION { ?a :maker/:city ?c }`,
		`?a :name ?n { ?b :name ?m BIND(STR(?m) AS ?n) }`,
		`?a :name ?n { ?a :price ?p FILTER(!BOUND(?n)) }`,
		`?a :name ?n . ?b :price ?p BIND(IRI(STR(?a)) AS ?c) ?c :next ?b`,
		`?a :name ?n OPTIONAL { ?b :name ?m FILTER(?m = "Product 7") }`,
		`?a :name ?n . ?b :name ?m FILTER(?m = "Product 7")`,
		`?b :city ?c . ?a :name ?n ; :price ?p FILTER(?n = "Product 7")`,
		`?a :name ?n . ?b :name ?m FILTER(?n = ?m)`,
		`?a :name ?n OPTIONAL { ?b :name ?m FILTER(STR(?b) = STR(?a)) }`,
		`?a :name ?n FILTER NOT EXISTS { ?b :next ?a }`,
		`?a :name ?n FILTER EXISTS { ?b a :Product FILTER(?b != ?a) }`,
		`?a :name ?n FILTER NOT EXISTS { ?b :price ?p FILTER(?p < 0) }`,
		`?a :name ?n FILTER NOT EXISTS { ?b :note ?m FILTER(?m = ?n) }`,
		`?a :name ?n FILTER EXISTS { ?a :maker ?m MINUS { ?a :note ?o } }`,
		`?a :name ?n FILTER EXISTS { ?a :maker ?m MINUS { ?m :city "City 1" } }`,
		`?a a ?t FILTER NOT EXISTS { ?b a ?t FILTER EXISTS { ?c a ?t FILTER EXISTS { ?d a ?t ; :none ?e } } }`,
		`?a :name ?n MINUS { ?a :note ?o }`,
		`?a a ?t OPTIONAL { ?a :note ?o } MINUS { ?a a ?t ; :next ?b OPTIONAL { ?b :note ?o } }`,
		`?a :name|:note ?n ; (:maker|^:next)/(:city|:price) ?c`,
	} {
		q := mustParse(t, "SELECT * {"+where+"}")
		steps := func(g *rdf.Graph) int {
			r := q.newRun(t.Context(), g)
			if solutions, err := r.solve(); err != nil || solutions.Len() == 0 {
				t.Fatalf("%s has no rows; error: %v", where, err)
			}
			return r.steps
		}
		if few, many := steps(small), steps(large); many > 12*few {
			t.Errorf("%s takes %d steps, and %d on ten times the triples", where, few, many)
		}
	}
}
