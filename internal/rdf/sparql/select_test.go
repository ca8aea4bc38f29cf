package sparql

import (
	"math/rand/v2"
	"testing"
)

const people = `
	:ann a :Person ; :name "Ann"@en, "Anna"@nl ; :age 041 ; :knows :bob, :cy .
	:bob a :Person ; :name "Bob" ; :age 7 ; :knows :bob .
	:cy a :Person ; :home ?h . ?h :city "Ghent" .`

func TestSelect(t *testing.T) {
	triples := triplesOf(t, people)
	for _, c := range []struct{ name, query, want string }{
		{"spelling is kept", `SELECT ?a { :ann :age ?a FILTER(?a = 41) }`, `041`},
		{"a pattern matches the term and not the value", `SELECT ?s { ?s :age 41 }`, ``},
		{"a variable in two places", `SELECT * { ?s :knows ?s }`, `:bob`},
		{"a dot after OPTIONAL", `SELECT DISTINCT * WHERE { ?s a :Person . OPTIONAL { ?s :age ?a } . }`, `:ann 041 | :bob 7 | :cy -`},
		{"* leaves out what is not in scope", `SELECT * { ?s :home [ :city ?c ] FILTER(!BOUND(?x)) }`, `:cy "Ghent"`},
		{"paths", `SELECT * { ?c ^(:knows/:home/:city) ?s }`, `"Ghent" :ann`},
		{"a column named twice", `SELECT ?s $s { ?s :age 7 }`, `:bob`},
		{"a sign after a predicate", `SELECT ?s { ?s :age+7 }`, ``},
		{"a dot after a number", `SELECT ?s { ?s :age 7.}`, `:bob`},
		{"relative IRIs", `SELECT ?a { <../bob> <../age> ?a }`, `7`},
		{"no variables", `SELECT (1 AS ?one) {}`, `1`},
		{"a nested filter does not see outside", `SELECT ?s { ?s :age ?a { FILTER(BOUND(?a)) } }`, ``},
		{"the filter of OPTIONAL sees its left", `SELECT ?s ?o { ?s :age ?a OPTIONAL { ?s :knows ?o FILTER(?a < 10) } }`, `:ann - | :bob :bob`},
		{"unless it is nested", `SELECT ?s ?o { ?s :age ?a OPTIONAL { { ?s :knows ?o FILTER(?a < 10) } } }`, `:ann - | :bob -`},
		{"a badly nested OPTIONAL", `SELECT ?s ?o { ?s :age ?a OPTIONAL { ?o :home ?h OPTIONAL { ?s :knows ?o } } }`, `:ann :cy | :bob -`},
		{"a pattern after OPTIONAL stays there", `SELECT ?s { ?s a :Person OPTIONAL { ?s :age ?a } :bob :age ?a }`, `:bob | :cy`},
		{"a nested BIND does not see outside", `SELECT ?b { :bob :age ?a { BIND(?a AS ?b) } }`, `-`},
		{"a nested BIND is joined", `SELECT ?s { ?s :age ?a { BIND(3 + 4 AS ?a) } }`, `:bob`},
		{"BIND does not see what follows", `SELECT ?b { BIND(?a AS ?b) :bob :age ?a }`, `-`},
		{"UNDEF agrees with anything", `SELECT * { ?s :age ?a VALUES (?s ?x) { (:bob 1) (UNDEF 2) } }`, `:ann 041 2 | :bob 7 1 | :bob 7 2`},
		{"a filter does not see trailing VALUES", `SELECT ?x { FILTER(BOUND(?x)) } VALUES ?x { 1 }`, ``},
		{"a SELECT expression does", `SELECT (?x + 1 AS ?y) (?y * 2 AS ?z) {} VALUES ?x { 1 }`, `2 4`},
		{"no value sorts first", `SELECT ?s { ?s a :Person OPTIONAL { ?s :age ?a } } ORDER BY ?a`, `:cy | :bob | :ann`},
		{
			"the order of kinds", `SELECT ?v { { :cy :home ?v } UNION { VALUES ?v { "b" "a"@en "x"^^:t true 10 9.5 1e0 :z UNDEF } } } ORDER BY ?v`,
			`- | _:h | :z | 1e0^double | 9.5^decimal | 10 | true | "a"@en | "b" | "x"^^<http://example.org/t>`,
		},
		{"equal values leave it to the next key", `SELECT ?w { VALUES (?v ?w) { (1 2) (1.0 3) (1e0 1) } } ORDER BY ?v DESC(?w)`, `3 | 2 | 1`},
		{"DISTINCT comes before LIMIT", `SELECT DISTINCT ?s { ?s ?p ?o FILTER isIRI(?s) } ORDER BY ?s OFFSET 1 LIMIT 1`, `:bob`},
		{"a huge LIMIT", `SELECT ?s { ?s :age ?a } ORDER BY ?a LIMIT 99999999999999999999 OFFSET 1`, `:ann`},
		{"EXISTS sees outside at any depth", `SELECT ?s { ?s :age ?a FILTER EXISTS { { { BIND(?a AS ?b) } FILTER(?a < 10 && ?b < 10) } } }`, `:bob`},
		{"but not outside its group", `SELECT ?s { ?s :age ?a { FILTER NOT EXISTS { ?s :age 7 } } }`, ``},
		{"BIND in EXISTS must agree with outside", `SELECT ?s { ?s :age ?a FILTER EXISTS { BIND(7 AS ?a) } }`, `:bob`},
		{"EXISTS with a blank node's value", `SELECT ?s { ?s ?p ?h FILTER EXISTS { ?h :city [] } }`, `:cy`},
		{"EXISTS between two uses of a label", `SELECT ?n { _:b :age 7 FILTER EXISTS {} _:b :name ?n }`, `"Bob"`},
		{"EXISTS as a column", `SELECT ?s (EXISTS { ?s :name _:n } AS ?e) { ?s a :Person }`, `:ann true | :bob true | :cy false`},
		{"MINUS needs a shared variable", `SELECT ?s { ?s :age ?a MINUS { ?x :age ?y } }`, `:ann | :bob`},
		{"that has a value", `SELECT ?s { ?s a :Person OPTIONAL { ?s :age ?a } MINUS { ?x :age ?a } }`, `:cy`},
		{"and stands before it", `SELECT ?s { MINUS { ?s :age 7 } ?s :age ?a }`, `:ann | :bob`},
		{"the filter of MINUS does not see outside", `SELECT ?s { ?s :age ?a MINUS { ?s a :Person FILTER(?a = 7) } }`, `:ann | :bob`},
		{"MINUS in EXISTS", `SELECT ?s { ?s a :Person FILTER EXISTS { ?s :name ?n MINUS { ?s :age 7 } } }`, `:ann`},
		{"each choice of a path counts", `SELECT ?o { :bob :knows|^:knows ?o }`, `:ann | :bob | :bob`},
		{"/ binds before |", `SELECT ?o { :cy a|:home/:city ?o }`, `"Ghent" | :Person`},
		{"no solutions are one group", `SELECT (COUNT(*) AS ?n) (GROUP_CONCAT(?o) AS ?all) { ?s :none ?o }`, `0 ""`},
		{"but none with GROUP BY", `SELECT (COUNT(*) AS ?n) { ?s :none ?o } GROUP BY ?s`, ``},
		{"COUNT passes over errors", `SELECT (COUNT(1 / ?v) AS ?n) { VALUES ?v { 0 1 UNDEF 2 } }`, `2`},
		{"* has no blank nodes", `SELECT (COUNT(*) AS ?n) (COUNT(DISTINCT *) AS ?m) { ?s :name [] }`, `3 2`},
		{"GROUP_CONCAT sorts any values", `SELECT (GROUP_CONCAT(?v) AS ?all) { VALUES ?v { "b"@en 10 "a" 9 09 <x:y> } }`, `"x:y 09 9 10 a b"`},
		{"but has none for a blank node", `SELECT (GROUP_CONCAT(?h) AS ?all) (COUNT(?h) AS ?n) { ?s :home ?h }`, `- 1`},
		{"ORDER BY an aggregate", `SELECT ?s { ?s ?p ?o } GROUP BY (?s) ORDER BY DESC(COUNT(*)) LIMIT 2`, `:ann | :bob`},
		{"a column of another", `SELECT (COUNT(*) AS ?n) (?n * 2 AS ?m) { ?s :age ?a }`, `2 4`},
		{"LIMIT 0", `SELECT ?s { ?s :age ?a } LIMIT 0`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := result(t, mustParse(t, c.query), triples); got != c.want {
				t.Errorf("%s\n got %s\nwant %s", c.query, got, c.want)
			}
		})
	}
}

func TestLimitIgnoresTheOrderOfTriplesAndTheLabelsOfBlankNodes(t *testing.T) {
	for _, query := range []string{
		`SELECT ?v { ?s :v ?v } LIMIT 5`,
		`SELECT ?v { ?s :v ?v } OFFSET 30`,
		`SELECT ?v { ?s :v ?v ; :tie ?t } ORDER BY ?t LIMIT 5 OFFSET 3`,
		`SELECT ?v (COUNT(*) AS ?n) { ?s :v ?v } GROUP BY ?v LIMIT 5`,
		`SELECT (GROUP_CONCAT(?v) AS ?all) (GROUP_CONCAT(DISTINCT STR(?v)) AS ?texts) { ?s :v ?v } LIMIT 1`,
		`SELECT DISTINCT ?v { ?s :v ?v ; ?p ?o } LIMIT 5`,
	} {
		q := mustParse(t, query)
		triples := triplesOf(t, numbered("?b%[1]d :v %[1]d ; :tie 0 . ", 40))
		want := result(t, q, triples)
		random := rand.New(rand.NewPCG(1, 2))
		for range 10 {
			random.Shuffle(len(triples), func(i, j int) { triples[i], triples[j] = triples[j], triples[i] })
			for i := range triples {
				label := triples[i].Subject.Value
				triples[i].Subject.Value = label[1:] + label[:1]
			}
			if got := result(t, q, triples); got != want || got == "" {
				t.Fatalf("%s gave %s, and then %s", query, want, got)
			}
		}
	}
}
