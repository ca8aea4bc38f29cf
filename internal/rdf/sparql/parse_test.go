package sparql

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// faults have » where the error is to point.
var faults = [][2]string{
	{`»CONSTRUCT { ?s ?p ?o } WHERE { ?s ?p ?o }`, "CONSTRUCT is not supported"},
	{`»ask { ?s ?p ?o }`, "ASK is not supported"},
	{`»DESCRIBE :a`, "DESCRIBE is not supported"},
	{`»INSERT DATA { :a :b :c }`, "the update INSERT is not supported"},
	{`»DELETE WHERE { ?s ?p ?o }`, "the update DELETE is not supported"},
	{`»WITH :g DELETE { ?s ?p ?o } WHERE { ?s ?p ?o }`, "the update WITH is not supported"},
	{`»DROP ALL`, "the update DROP is not supported"},
	{`SELECT * »FROM :g { ?s ?p ?o }`, "FROM is not supported"},
	{`SELECT * { »GRAPH ?g { ?s ?p ?o } }`, "GRAPH is not supported"},
	{`SELECT * { ?s ?p ?o ; »SERVICE :e { ?s ?p ?o } }`, "SERVICE is not supported"},
	{`SELECT * { { »SELECT ?s { ?s ?p ?o } } }`, "a sub-select is not supported"},
	{`SELECT »SUM(?o) { ?s ?p ?o }`, "the aggregate SUM is not supported"},
	{`SELECT ?s { ?s ?p ?o } ORDER BY »MAX(?o)`, "the aggregate MAX is not supported"},
	{"SELECT * {\n\t?s ?p 'é😀' »LATERAL { ?s a :T } }", "LATERAL is not supported"},
	{`SELECT (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?s »STR(?o)`, "grouping by an expression without a name is not supported"},
	{`SELECT ?s { ?s ?p ?o } GROUP BY ?s »VALUES ?s { :a }`, "VALUES after a query with groups is not supported"},
	{`SELECT * { FILTER(»xsd:duration(?d)) }`, "the function xsd:duration is not supported"},
	{`SELECT * { ?s :q|:p»* ?o }`, "the path operator * is not supported"},
	{`SELECT * { ?s (:p/:q)»+ ?o }`, "the path operator + is not supported"},
	{`SELECT * { ?s :p»? ?o }`, "the path operator ? is not supported"},
	{`SELECT * { ?s a :T ; »!:p ?o }`, "the path operator ! is not supported"},
	{`SELECT * { ?s :p »(1 2) }`, "a collection ( … ) is not supported"},
	{`SELECT * { »() :p ?o }`, "a collection ( … ) is not supported"},
	{`SELECT (»NOW() AS ?t) {}`, "the function NOW is not supported"},
	{`SELECT * {} ORDER BY »RAND()`, "the function RAND is not supported"},
	{`SELECT * { BIND(»UUID() AS ?u) }`, "the function UUID is not supported"},
	{`SELECT * { BIND(»BNODE() AS ?u) }`, "the function BNODE is not supported"},
	{`SELECT * { BIND(»MD5("a") AS ?u) }`, "the function MD5 is not supported"},
	{`SELECT * { FILTER »:mine(1) }`, "the function :mine is not supported"},
	{`SELECT * { »<< ?s ?p ?o >> :q ?z }`, "RDF-star (<<) is not supported"},
	{`SELECT * { ?s ?p »<<(:a :b :c)>> }`, "RDF-star (<<) is not supported"},
	{`SELECT * { ?s ?p ?o »{| :q ?z |} }`, "RDF-star ({|) is not supported"},
	{`SELECT * { FILTER »isTRIPLE(?t) }`, "RDF-star (ISTRIPLE) is not supported"},
	{`SELECT * { FILTER »REGEX(?t, "(a)\\1") }`, "back-references are not supported"},
	{`SELECT * { FILTER »REGEX(?t, "[a-z-[e]]") }`, "subtraction of character classes is not supported"},

	{`SELECT * { FILTER »REGEX(?t, "(") }`, "missing closing )"},
	{`SELECT (»REPLACE(?t, "a", "b", "g") AS ?u) {}`, "its flags may only be"},
	{`SELECT ?s »?o (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?s`, "?o is not in GROUP BY"},
	{`SELECT »?s { ?s ?p ?o } ORDER BY COUNT(?o)`, "?s is not in GROUP BY"},
	{`SELECT (COUNT(?o) + »?p AS ?n) { ?s ?p ?o }`, "?p is not in GROUP BY"},
	{`SELECT ?s { ?s ?p ?o } GROUP BY ?s ORDER BY »?o`, "?o is not in GROUP BY"},
	{`SELECT (COUNT(?o) AS ?n) { ?s ?p ?o } GROUP BY ?s HAVING (»?n > 1)`, "HAVING cannot see it"},
	{`SELECT »* { ?s ?p ?o } GROUP BY ?s`, "* cannot be used with GROUP BY"},
	{`SELECT (COUNT(?o) AS »?o) { ?s ?p ?o }`, "?o is already in use"},
	{`SELECT ?s { ?s ?p ?o FILTER(»COUNT(?o) > 1) }`, "COUNT cannot stand here"},
	{`SELECT (COUNT(»count(?o)) AS ?n) { ?s ?p ?o }`, "count cannot stand here"},
	{`SELECT (EXISTS { FILTER(»COUNT(*)) } AS ?n) {}`, "COUNT cannot stand here"},
	{`SELECT (GROUP_CONCAT(»*) AS ?n) {}`, "expected an expression"},
	{`SELECT (GROUP_CONCAT(?o; SEPARATOR=»?p) AS ?n) {}`, "expected a string in quotes"},
	{`SELECT ?s { ?s ?p ?o } GROUP BY »`, "expected a variable to group by"},
	{`SELECT * { FILTER NOT »{ ?s ?p ?o } }`, `expected "EXISTS"`},
	{`SELECT * { ?s :p|»?q ?o }`, "expected a predicate"},
	{`SELECT * { _:b :p ?o FILTER EXISTS { »_:b :q ?z } }`, "_:b is used in two groups"},
	{`SELECT * { ?s ?p ?o BIND(1 AS »?o) }`, "?o is already in use"},
	{`SELECT * { OPTIONAL { {} UNION { ?s ?p ?o } } BIND(1 AS »$o) }`, "$o is already in use"},
	{`SELECT (1 AS »?o) { ?s ?p ?o }`, "?o is already in use"},
	{`SELECT (1 AS »?o) {} VALUES ?o { 1 }`, "?o is already in use"},
	{`SELECT * { _:b :p ?o OPTIONAL { »_:b :q ?z } }`, "_:b is used in two groups"},
	{`SELECT * { VALUES (?a ?b) { (1 2) »(3) } }`, "has 1 of 2 values"},
	{`SELECT * { VALUES (?a »?a) {} }`, "names ?a twice"},
	{`SELECT * { FILTER »STRLEN(1, 2) }`, "STRLEN takes 1 argument, not 2"},
	{`SELECT * { FILTER »substr("a") }`, "substr takes 2 or 3 arguments, not 1"},
	{`SELECT * { FILTER »BOUND(1) }`, "BOUND takes a variable"},
	{`SELECT * { ?s »foaf:name ?o }`, "the prefix foaf: is not declared"},
	{`SELECT * { ?s »<name> ?o }`, "<name> is not an absolute IRI"},
	{`SELECT * { ?s »<http://a/\u003E> ?o }`, "is not an absolute IRI"},
	{`SELECT * { ?s »<http://a/b c> ?o }`, "has no spaces"},
	{"SELECT * { ?s ?p »\"open\n\" }", "this string has no end"},
	{`SELECT * { ?s ?p "a»\d" }`, "this is not an escape"},
	{`SELECT * { ?s ?p "»\uD800" }`, "this is not an escape"},
	{`SELECT * { ?s ?p »“a” }`, "U+201C"},
	{"SELECT * { ?s ?p 'caf»\xe9' }", "not in UTF-8"},
	{`SELECT * { ?s ?p ?o »?a ?b ?c }`, `expected "." or "}", but found "?a"`},
	{`SELECT * { ?s »A ?o }`, `expected a predicate`},
	{`SELECT * { ?s ?p ?o .»`, "but found the end of the query"},
	{`SELECT * {} LIMIT »-1`, "expected a whole number"},
	{`SELECT * {} LIMIT 1 »LIMIT 2`, "expected the end of the query"},
	{`SELECT »{}`, `expected "*" or a variable`},
	{`»`, `expected "SELECT"`},
}

func TestFaultsAreNamedWithTheirLineAndColumn(t *testing.T) {
	for _, c := range faults {
		before, after, _ := strings.Cut(prologue+c[0], "»")
		lines := strings.Split(before, "\n")
		line, column := len(lines), len([]rune(lines[len(lines)-1]))+1
		for _, end := range []string{"\n", "\r\n", "\r"} {
			_, err := Parse(strings.ReplaceAll(before+after, "\n", end), "")
			fault, ok := errors.AsType[*Error](err)
			if !ok || fault.Line != line || fault.Column != column || !strings.Contains(fault.Reason, c[1]) {
				t.Errorf("%s\n got %v\nwant line %d, column %d: %s", c[0], err, line, column, c[1])
			}
		}
	}
}

func TestAQueryAsEditorsSaveIt(t *testing.T) {
	const query = "# about\nSELECT ?v {\nBIND('''a\nb''' AS ?v) # more\n}\n"
	q, err := Parse("\uFEFF"+strings.ReplaceAll(query, "\n", "\r\n")+" \t", "")
	if err != nil {
		t.Fatal(err)
	}
	if got := result(t, q, nil); got != `"a\u000Ab"` {
		t.Errorf("got %s", got)
	}
}

var oversized = map[string][2]string{
	"bytes":       {"SELECT * {}" + strings.Repeat(" ", maxQueryBytes), "longer than 1 MiB"},
	"groups":      {"SELECT * " + strings.Repeat("{", 500_000), "nested more than 64 deep"},
	"expressions": {"SELECT * { FILTER" + strings.Repeat("(", 500_000), "nested more than 64 deep"},
	"calls":       {"SELECT * { FILTER " + strings.Repeat("STR(", 200_000), "nested more than 64 deep"},
	"EXISTS":      {"SELECT * {" + strings.Repeat("FILTER EXISTS{", 50_000), "nested more than 64 deep"},
	"NOT":         {"SELECT * { FILTER " + strings.Repeat("NOT ", 200_000), `expected "EXISTS"`},
	"choices":     {"SELECT * { ?s a" + strings.Repeat("|a", 500_000), "more than 4000 patterns"},
	"paths":       {"SELECT * { ?s " + strings.Repeat("(", 500_000), "nested more than 64 deep"},
	"blank nodes": {"SELECT * { ?s ?p " + strings.Repeat("[a", 500_000), "nested more than 64 deep"},
	"operators":   {"SELECT * { FILTER(1" + strings.Repeat("+1", 500_000), "more than 4000 patterns"},
	"objects":     {"SELECT * { ?s ?p 1" + strings.Repeat(",1", 500_000), "more than 4000 patterns"},
	"steps":       {"SELECT * { ?s a" + strings.Repeat("/a", 500_000), "more than 4000 patterns"},
	"variables":   {"SELECT " + numbered("?v%d ", 100_000), "more than 1024 variables"},
	"prefixes": {
		"PREFIX : <a:" + strings.Repeat("a", 50_000) + "> SELECT * { VALUES ?v {" + strings.Repeat(": ", 400_000),
		"IRIs come to more than",
	},
	"regex": {`SELECT * { FILTER REGEX(?a, "` + strings.Repeat("a", 500_000) + `") }`, "longer than 10000 bytes"},
}

func TestOversizedQueriesAreRefused(t *testing.T) {
	for name, c := range oversized {
		if _, err := Parse(c[0], ""); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %s", name, err, c[1])
		}
	}
}

func BenchmarkRefuseOversized(b *testing.B) {
	for name, c := range oversized {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Parse(c[0], ""); err == nil {
					b.Fatal("accepted")
				}
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range faults {
		f.Add(strings.Replace(c[0], "»", "", 1))
	}
	for seed := range 150 {
		f.Add(newGenerator(f, seed).query().text)
	}
	graph := rdf.NewGraph(newGenerator(f, 1).graph())
	f.Fuzz(func(t *testing.T, text string) {
		q, err := Parse(prologue+text, example)
		if err != nil {
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Line < 2 || fault.Column < 1 || fault.Reason == "" {
				t.Fatalf("a bad error: %#v", err)
			}
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		rows, err := q.Select(ctx, graph)
		witnesses, witnessErr := q.Witnesses(ctx, graph)
		if err = errors.Join(err, witnessErr); errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrTooLarge) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		checkWitnesses(t, q, graph, rows, witnesses)
	})
}
