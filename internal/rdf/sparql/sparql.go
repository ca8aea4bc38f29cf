// Package sparql runs SELECT queries on a graph in memory. It follows SPARQL 1.1 for the subset that it accepts, and
// refuses the rest by name.
package sparql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// Query is a parsed SELECT. It never changes, and is safe for concurrent use.
type Query struct {
	// Variables has every variable, without its "?", in the order of first mention in the WHERE clause, and then the
	// others. Those that stand for a blank node, a part of a path or an aggregate have names that start with "_:".
	Variables []string
	// Selected has the indexes into Variables of the result's columns.
	Selected []int
	// Prefixes has the IRI of each that it declares.
	Prefixes map[string]string

	root          *group    // the WHERE clause, the VALUES after it and the SELECT expressions
	branches      []branch  // those that Covering has taken out of root
	grouping      *grouping // nil without GROUP BY and aggregates
	distinct      bool
	order         []orderKey
	offset, limit int
	unfiltered    bool
	patterns      []Pattern
	// sources has the variables that each computed one is made of.
	sources  map[int]variableSet
	filters  []*expression
	hasMinus bool
}

// Error is a query that cannot be run. Line and Column count from 1.
type Error struct {
	Line, Column int
	Reason       string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Reason)
}

// Solutions is a table with a column for each of a query's Variables.
type Solutions struct {
	terms terms
	table table
	order []int32 // the rows of table that are in the result
}

// Len returns the number of solutions.
func (s *Solutions) Len() int { return len(s.order) }

// At returns a variable's term in a solution, or the zero Term.
func (s *Solutions) At(solution, variable int) rdf.Term {
	return s.terms.term(s.table.row(s.order[solution])[variable])
}

// Witnesses returns the solutions behind the rows of the result, in the result's order and with all their variables.
// Under DISTINCT a row may have several, which stand together. A group has one, with only its keys and what is computed for it.
func (q *Query) Witnesses(ctx context.Context, g *rdf.Graph) (*Solutions, error) {
	return q.newRun(ctx, g).solve()
}

// Filtered reports whether the query has a FILTER, a MINUS or a HAVING.
func (q *Query) Filtered() bool { return q.filters != nil || q.hasMinus }

// Unfiltered returns the query without those, and without ORDER BY, LIMIT and OFFSET. Its Variables are the same.
func (q *Query) Unfiltered() *Query {
	plain := *q
	plain.unfiltered = true
	plain.filters = nil
	plain.hasMinus = false
	plain.order = nil
	plain.offset = 0
	plain.limit = unlimited
	return &plain
}

// Node is a constant if Term is bound, and else the variable at this index in Variables.
type Node struct {
	Term     rdf.Term
	Variable int
}

// Pattern is a triple pattern. A path is spelled out as several, and an inverse step is turned round.
type Pattern struct {
	Subject, Predicate, Object Node
	// Optional numbers the innermost OPTIONAL around it, from 1. It is 0 if there is none.
	Optional int
	// InUnion is also set in a choice of paths that differ in more than their predicate, such as p|q/r.
	InUnion bool
	// Alternatives has the predicates of a path p|q, of which Predicate is the first. The variable Matched then has the one that matched.
	Alternatives []rdf.Term
	Matched      int
}

// Predicates returns the alternatives, or else the one predicate. That is the zero Term if it is a variable.
func (p Pattern) Predicates() []rdf.Term {
	if p.Alternatives != nil {
		return p.Alternatives
	}
	return []rdf.Term{p.Predicate.Term}
}

// Patterns returns the triple patterns, in the order of the text. Those in EXISTS and MINUS give no values, and are left out.
func (q *Query) Patterns() []Pattern { return slices.Clone(q.patterns) }

// Computed reports whether an expression gives the variable its value.
func (q *Query) Computed(variable int) bool {
	_, computed := q.sources[variable]
	return computed
}

// Sources returns the variables that one is computed from, directly or through others.
func (q *Query) Sources(variable int) []int {
	sources := q.sources[variable]
	return q.listed(&sources)
}

func (q *Query) listed(set *variableSet) (variables []int) {
	for variable := range q.Variables {
		if set.has(variable) {
			variables = append(variables, variable)
		}
	}
	return variables
}

// named lists those of a set that have a name in the text.
func (q *Query) named(set *variableSet) []int {
	return slices.DeleteFunc(q.listed(set), func(variable int) bool { return strings.HasPrefix(q.Variables[variable], "_:") })
}

// Language returns the language that a FILTER asks of a variable, as in lang(?v) = "en" or langMatches(lang(?v), "en"), or "".
// It is in lower case. If the FILTER allows several, it is the first.
func (q *Query) Language(variable int) string { return askedLanguage(q.filters, variable) }

func askedLanguage(conditions []*expression, variable int) string {
	for _, e := range conditions {
		switch e.name {
		case "&&", "||":
			if language := askedLanguage(e.arguments, variable); language != "" {
				return language
			}
		case "=", "IN", "SAMETERM", "LANGMATCHES":
			if !slices.ContainsFunc(e.arguments, func(side *expression) bool { return side.isLanguageOf(variable) }) {
				continue
			}
			for _, side := range e.arguments {
				if isPlain(side.Term) && rdf.IsLanguage(side.Term.Value) {
					return strings.ToLower(side.Term.Value)
				}
			}
		}
	}
	return ""
}

func (e *expression) isLanguageOf(variable int) bool {
	if e.name == "LCASE" || e.name == "STR" {
		return e.arguments[0].isLanguageOf(variable)
	}
	return e.name == "LANG" && e.arguments[0].isVariable() && e.arguments[0].Variable == variable
}
