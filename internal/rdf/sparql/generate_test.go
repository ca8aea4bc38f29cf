package sparql

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// generator makes a random graph and query from the grammar.
type generator struct {
	*rand.Rand
	t           testing.TB
	used        map[string]bool // the rules and features in the query
	mentioned   []string        // variables
	seed, names int
	clauses     int // how many more there may be
}

func newGenerator(t testing.TB, seed int) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, seed: seed, used: map[string]bool{}}
}

func (g *generator) oneOf(choices []string) string { return choices[g.IntN(len(choices))] }

func (g *generator) rule(rules []string, depth int) string {
	rule := g.oneOf(rules)
	g.used[rule] = true
	return g.expand(rule, depth)
}

func (g *generator) expand(rule string, depth int) string {
	var text strings.Builder
	for {
		before, after, found := strings.Cut(rule, "%")
		text.WriteString(before)
		if !found {
			return text.String()
		}
		text.WriteString(g.symbol(after[0], depth))
		rule = after[1:]
	}
}

func (g *generator) symbol(symbol byte, depth int) string {
	switch {
	case constants[symbol] != nil:
		return g.rule(constants[symbol], depth)
	case patterns[symbol] != nil:
		return g.rule(patterns[symbol], depth)
	case variables[symbol] != nil:
		name := g.oneOf(variables[symbol])
		g.mentioned = append(g.mentioned, name)
		return name
	case symbol == 'G':
		return g.group(g.IntN(4))
	case symbol == 'U':
		g.names++
		fallthrough
	case symbol == 'u':
		return fmt.Sprint("v", g.names)
	case depth > 0 && g.IntN(3) > 0:
		return g.rule(expressions[symbol], depth-1)
	}
	return g.leaf(symbol)
}

// leaf prefers variables that the query has used, which are likely to have values.
func (g *generator) leaf(symbol byte) string {
	variable := '1' + byte(strings.IndexByte(types, symbol))
	for range 6 {
		name := g.oneOf(variables[variable])
		if symbol == 'X' && len(g.mentioned) > 0 {
			name = g.oneOf(g.mentioned)
		}
		if slices.Contains(g.mentioned, name) && g.IntN(3) == 0 || g.IntN(60) == 0 {
			return name
		}
	}
	return g.symbol(symbol-'A'+'a', 0)
}

func (g *generator) group(size int) string {
	text, filters := "", ""
	if g.IntN(5) > 0 {
		text = g.expand("%P . ", 0)
	}
	for ; size > 0 && g.clauses > 0; size-- {
		g.clauses--
		clause := g.oneOf(clauses)
		switch {
		case clause == bindClause:
			text += g.bind(text)
		case strings.HasPrefix(clause, "FILTER"):
			filter := g.expand(clause, 1) + " "
			text, filters = text+"‹"+filter+"›", filters+filter
		case strings.HasPrefix(strings.ToUpper(clause), "OPTIONAL"), strings.HasPrefix(clause, "MINUS"):
			text = subSelect(text + g.expand(clause, 1) + " ")
		default:
			text += g.expand(clause, 1) + " "
		}
		g.used[clause] = true
	}
	return subSelect(text) + "«" + filters + "»"
}

// subSelect means the same as the patterns inside, but keeps Oxigraph's optimiser from passing values into them.
func subSelect(patterns string) string {
	return "«{ SELECT * { »" + patterns + "«} LIMIT 1000000000 } »"
}

// Our text of a query leaves out what is between « and », and Oxigraph's what is between ‹ and ›.
var (
	notOurs   = regexp.MustCompile(`«[^»]*»|[‹›]`)
	notTheirs = regexp.MustCompile(`‹[^›]*›|[«»]`)
)

// bind takes a variable that other groups may use, if this one has not.
func (g *generator) bind(before string) string {
	kind := g.IntN(len(types))
	value, name := g.symbol(types[kind], 2), g.symbol('1'+byte(kind), 0)[1:]
	if strings.Contains(before, "?"+name) || strings.Contains(before, "$"+name) {
		name = g.symbol('U', 0)
	}
	return fmt.Sprintf("BIND(%s AS ?%s) ", value, name)
}

func (g *generator) graph() []rdf.Triple {
	var turtle strings.Builder
	resources := append([]string{"?b1", "?b2"}, constants['r']...)
	for _, subject := range resources {
		for kind, predicate := range append(slices.Clone(predicates), "a") {
			for range g.IntN(3) {
				object := g.oneOf(resources)
				if predicate != "a" && predicate != ":link" {
					object = g.symbol(types[kind]-'A'+'a', 0)
				}
				fmt.Fprintln(&turtle, subject, predicate, object, ".")
			}
		}
	}
	clear(g.used)
	return triplesOf(g.t, turtle.String())
}

// generated is a query. Its ORDER BY keys are also among its columns, as ?key0 and so on.
type generated struct {
	text          string
	theirs, whole string // for Oxigraph, with and without LIMIT and OFFSET
	keys          int
	probe         string // the rule at the top of the column ?probe
}

// probes take turns, so that a short run has each of them.
var probes = func() (rules []string) {
	for _, kind := range []byte(types + "C") {
		rules = append(rules, expressions[kind]...)
	}
	return rules
}()

// features are the choices that query makes, beside the rules.
var features = []string{
	"BASE",
	"*",
	"DISTINCT",
	"REDUCED",
	"ASC",
	"DESC",
	"LIMIT",
	"OFFSET",
	"trailing VALUES",
	"groups",
	"GROUP BY",
	"named key",
	"HAVING",
}

func (g *generator) sometimes(feature string, oneIn int) bool {
	chosen := g.IntN(oneIn) == 0
	g.used[feature] = g.used[feature] || chosen
	return chosen
}

func (g *generator) query() generated {
	var q generated
	var start, columns, groups, order, window, values string
	g.clauses = 6
	where := g.group(g.IntN(5))
	grouped := g.sometimes("groups", 6)
	if !grouped && g.sometimes("trailing VALUES", 8) {
		values = g.expand(" VALUES %V", 0)
	}
	switch {
	case grouped:
		where = subSelect(where)
		columns, groups = g.groups()
		if g.IntN(3) == 0 {
			order = g.orderKey("?key0", 0)
			q.keys++
		}
	case g.sometimes("*", 4):
		columns = "*"
	default:
		for _, name := range []string{"?n", "?m", "?t", "?u", "?b", "?w", "?d", "?r", "?s", "?q", "?x", "?y", "?p"} {
			if g.IntN(2) == 0 {
				columns += name + " "
			}
		}
		q.probe = probes[g.seed%len(probes)]
		columns += "(" + g.expand(q.probe, g.IntN(3)) + " AS ?probe)"
		for q.keys < 3 && g.IntN(3) == 0 {
			key := g.rule(orderKeys, 1)
			columns += fmt.Sprintf(" (%s AS ?key%d)", key, q.keys)
			order += g.orderKey(key, q.keys)
			q.keys++
		}
	}
	if order != "" {
		order = " ORDER BY" + order
	}
	if g.sometimes("BASE", 8) {
		start = "BASE <http://example.org/other/> "
	}
	start += "SELECT "
	if g.sometimes("DISTINCT", 4) {
		start += "DISTINCT "
	} else if g.sometimes("REDUCED", 12) {
		start += "REDUCED "
	}
	if g.sometimes("LIMIT", 6) {
		window = fmt.Sprint(" LIMIT ", g.IntN(8))
	}
	if g.sometimes("OFFSET", 10) {
		window += fmt.Sprint(" OFFSET ", g.IntN(4))
	}
	start += columns + " WHERE { " + where + "}" + groups + order
	q.text = notOurs.ReplaceAllString(start, "") + window + values
	start = notTheirs.ReplaceAllString(start, "")
	start = strings.ReplaceAll(start, longChoice, longChoiceAsUnion)
	q.theirs, q.whole = start+window+values, start+values
	return q
}

// groups returns the columns of a query with aggregates, and its GROUP BY and HAVING.
func (g *generator) groups() (columns, clauses string) {
	for _, name := range []string{"?s", "?r", "?t", "?n", "?b"} {
		if slices.Contains(g.mentioned, name) && g.sometimes("GROUP BY", 2) {
			columns += name + " "
			clauses += " " + name
		}
	}
	if g.sometimes("named key", 4) {
		columns += "?kind "
		clauses += g.expand(" (!%B AS ?kind)", 1)
	}
	if clauses != "" {
		clauses = " GROUP BY" + clauses
	}
	if g.sometimes("HAVING", 4) {
		clauses += g.expand(" HAVING %H", 1)
	}
	return columns + g.expand("(%A AS ?key0) (%A AS ?count) (%J AS ?joined)", 1), clauses
}

func (g *generator) orderKey(key string, number int) string {
	switch {
	case strings.Contains(key, "_:"): // a label cannot stand in two groups
	case g.sometimes("DESC", 3):
		return " DESC(" + key + ")"
	case g.sometimes("ASC", 3):
		return " ASC(" + key + ")"
	}
	return fmt.Sprint(" ?key", number)
}
