package sparql

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

var (
	queries   = flag.Int("queries", enoughQueries, "how many generated queries to compare with Oxigraph")
	firstSeed = flag.Int("seed", 1, "the seed of the first query")
)

const (
	enoughQueries = 2000 // for every rule to occur
	mostRows      = 2000 // the few cross products beyond this would take most of the time
)

// Oxigraph 0.5.11 departs from SPARQL 1.1 in the ways below. We follow the standard and the grammar avoids the case;
// TestExpressions and TestSelect have the right values.
//
//   - It respells numbers, booleans and times when it stores them, so the constants are in its spelling.
//   - Its optimiser lets a BIND inside OPTIONAL see variables from outside, and can lose the rows of a nested OPTIONAL
//     when more patterns follow, or the one row of an aggregate under FILTER(false). So it gets each group as a sub-select.
//   - It has no < for booleans, but allows <, <=, > and >= between any term and itself.
//   - A text in a language has no effective boolean value.
//   - "IN ()" is an error, and not false.
//   - Zero times a decimal fraction, or divided by one, is an error.
//   - ROUND takes a negative double's half away from zero.
//   - In a regular expression, \w lacks symbols.
//   - It has no cast to xsd:dateTimeStamp.
//   - A date without a zone is unequal to the same date with one, where the W3C's tests want an error.
//   - A path p|q gives a value once, though both lead to it.
//   - COUNT of an expression has no value if that is ever an error.
//   - GROUP_CONCAT takes only strings, and keeps a language that they share.
//
// The standard leaves these open, so they are avoided or compared by value: the spelling of a computed double, the
// precision of a quotient, the zone of a dateTime without one, the order in GROUP_CONCAT,
// the order of literals of different classes or of a float and
// a decimal that rounds to it, LANGMATCHES on texts that are no tags, and how many duplicates REDUCED drops.
func TestAgreesWithOxigraph(t *testing.T) {
	reference := startOxigraph(t)
	seen := map[string]bool{}
	var triples []rdf.Triple
	var graph *rdf.Graph
	nonEmpty, tooLong, failures := 0, 0, 0
	for seed := *firstSeed; seed < *firstSeed+*queries && failures < 25; seed++ {
		if graph == nil || seed%20 == 0 {
			triples = newGenerator(t, seed/20).graph()
			graph = rdf.NewGraph(triples)
			reference.ask(t, request{"triples": triples})
		}
		g := newGenerator(t, seed)
		generated := g.query()
		q := mustParse(t, generated.text)
		ours, err := q.Select(t.Context(), graph)
		if err != nil {
			t.Fatalf("-seed %d: %v", seed, err)
		}
		if ours.Len() > mostRows {
			tooLong++
			continue
		}
		if difference := compareWith(t, reference, generated, q, ours); difference != "" {
			failures++
			t.Errorf("-seed %d -queries 1\n%s\n%s", seed, generated.text, difference)
		}
		if ours.Len() > 0 {
			nonEmpty++
			noteCoverage(seen, g.used, generated.probe, q, ours)
		}
	}
	t.Logf("of %d queries, %d had rows and were compared, and %d had too many", *queries, nonEmpty, tooLong)
	if tooLong > 1+*queries/20 {
		t.Error("too many queries were left out")
	}
	if *queries >= enoughQueries && !t.Failed() {
		checkCoverage(t, seen)
	}
}

// noteCoverage counts a function or an operator only if it gave a column a value.
func noteCoverage(seen, used map[string]bool, probe string, q *Query, ours *Solutions) {
	for rule, occurs := range used {
		seen[rule] = seen[rule] || occurs
	}
	isValue := func(term rdf.Term) string { return fmt.Sprint(term.Bound()) }
	column := slices.Index(q.Variables, "probe")
	for _, e := range q.root.elements {
		if e.kind == bindElement && e.variables[0] == column && slices.Contains(rowsOf(ours, e.variables, isValue), "true") {
			seen["value of "+e.expression.name], seen[probe] = true, true
		}
	}
}

func checkCoverage(t *testing.T, seen map[string]bool) {
	wanted := slices.Concat(features, clauses, orderKeys)
	for _, rules := range []map[byte][]string{constants, expressions, patterns} {
		wanted = append(wanted, slices.Concat(slices.Collect(maps.Values(rules))...)...)
	}
	for _, table := range []map[string]*function{operators, functions} {
		for name := range table {
			wanted = append(wanted, "value of "+name)
		}
	}
	for _, rule := range wanted {
		if !seen[rule] && rule != "value of "+xsdDateTimeStamp {
			t.Errorf("no query with rows had %s", rule)
		}
	}
}

// compareWith allows for what the standard leaves open: the order of ties, and so which of them make a LIMIT.
func compareWith(t *testing.T, reference *oxigraph, generated generated, q *Query, ours *Solutions) string {
	ask := func(query string) []map[string]rdf.Term {
		query = strings.Replace(query, "REDUCED", "DISTINCT", 1)
		return reference.ask(t, request{"query": prologue + query, "base": example + "folder/doc"}).Rows
	}
	theirs := ask(generated.theirs)
	whole := theirs
	if generated.whole != generated.theirs {
		whole = ask(generated.whole)
	}
	left := map[string]int{}
	for _, row := range whole {
		left[spellRow(row)]++
	}
	for at := range ours.Len() {
		row := map[string]rdf.Term{}
		for _, variable := range q.Selected {
			if term := ours.At(at, variable); term.Bound() {
				row[q.Variables[variable]] = term
			}
		}
		spelled := spellRow(row)
		left[spelled]--
		if left[spelled] < 0 {
			return fmt.Sprintf("only we have the row %s\nOxigraph has %.200s", spelled, fmt.Sprint(left))
		}
		for key := 0; key < generated.keys && at < len(theirs); key++ {
			name := fmt.Sprint("key", key)
			if !ties(row[name], theirs[at][name]) {
				return fmt.Sprintf("row %d is %s, but Oxigraph has %s there", at, spelled, spellRow(theirs[at]))
			}
		}
	}
	if ours.Len() != len(theirs) {
		return fmt.Sprintf("we have %d rows, and Oxigraph has %d", ours.Len(), len(theirs))
	}
	return ""
}

func spellRow(row map[string]rdf.Term) string {
	var cells []string
	for _, name := range slices.Sorted(maps.Keys(row)) {
		term := row[name]
		if n, err := strconv.ParseFloat(term.Value, 64); err == nil && (term.Datatype == xsdDouble || term.Datatype == xsdFloat) {
			term.Value = fmt.Sprint(n)
		}
		if name == "joined" {
			term.Value = sortedParts(term.Value)
		}
		cells = append(cells, name+"="+short(term))
	}
	return strings.Join(cells, " ")
}

// sortedParts puts the result of a GROUP_CONCAT in order.
func sortedParts(text string) string {
	separator := " "
	if strings.Contains(text, "¦") {
		separator = "¦"
	}
	return strings.Join(slices.Sorted(strings.SplitSeq(text, separator)), separator)
}

func ties(a, b rdf.Term) bool { return meaning(a) == meaning(b) }

func meaning(term rdf.Term) any {
	if n, err := strconv.ParseFloat(term.Value, 64); err == nil && term.Datatype != "" {
		return fmt.Sprint(n + 0) // so that NaN equals NaN, and -0 equals 0
	}
	if instant, err := time.Parse(time.RFC3339, term.Value); err == nil && term.Datatype == xsdDateTime {
		return instant.UnixNano()
	}
	return term
}
