// Package mapping shows a query's solutions as rows, and works out the triples that an edit of those rows changes.
//
// It does no I/O. Each plan is tried on a copy of the graph first, and a write after which
// the query would not show what was typed is refused. So a rule that is wrong changes nothing.
//
// A row is about one node, its root. Each other variable is reached from the root through the query's patterns, and
// "hangs on" its parent, which is the variable one step nearer to the root. The "kind" of a term is its sort (IRI,
// blank node or literal) with its datatype and language. The "homes" of a triple are the resources that hold it.
package mapping

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
	"github.com/sheetsync/sheetsync/internal/rdf/yarrrml"
)

// Mapping ties the columns of a tab to the triples of some resources.
type Mapping struct {
	Columns []Column
	// Key has indexes into Columns.
	Key []int
	// MaxRows stops a runaway query before its rows fill the memory. New sets no limit.
	MaxRows int

	// covering is the query without the solutions that add nothing to a row, and without its limit.
	query, covering *sparql.Query
	resources       []string
	variables       []variable
	// root is the variable that a row is about.
	root int
	// patterns are what the query reads, and rules what a row writes.
	patterns, rules []rule
	// groupKeys are the variables of GROUP BY, or nil.
	groupKeys []int
	// unknown are the columns that given rules name and the query lacks.
	unknown []string
}

// Column is a variable that the tab shows.
type Column struct {
	Name string
	// ReadOnly is why it cannot be edited, or empty.
	ReadOnly string
	variable int
}

// New checks that a query, rules and a key fit together. Without rules or a key, it derives them.
func New(query *sparql.Query, rules []yarrrml.Rule, key, resources []string) (m *Mapping, err error) {
	m = &Mapping{MaxRows: math.MaxInt, query: query, resources: resources, groupKeys: query.GroupKeys()}
	m.surveyVariables()
	m.deriveRules()
	if rules != nil {
		if err := m.takeRules(rules); err != nil {
			return nil, err
		}
	}
	var own []int
	if m.grouped() {
		own = m.keepOwnRules()
	}
	keyVariables, err := m.chooseKey(key, rules != nil)
	if err != nil {
		return nil, err
	}
	unselected := slices.DeleteFunc(slices.Clone(keyVariables), m.selected)
	for _, v := range append(unselected, query.Selected...) {
		name := query.Variables[v]
		if !m.named(v) {
			name = totalColumn
		}
		if i := slices.IndexFunc(m.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
			return nil, fmt.Errorf(
				"the query selects both ?%s and ?%s, which headers do not tell apart; rename one",
				m.Columns[i].Name,
				name,
			)
		} else if strings.EqualFold(name, "_status") {
			return nil, errors.New("the query selects ?_status, which is the name of the agent's own column; rename it")
		}
		m.Columns = append(m.Columns, Column{Name: name, variable: v})
		if !slices.Contains(keyVariables, v) {
			m.Columns[len(m.Columns)-1].ReadOnly = m.whyReadOnly(v, rules != nil)
		}
	}
	for _, v := range keyVariables {
		m.Key = append(m.Key, slices.IndexFunc(m.Columns, func(c Column) bool { return c.variable == v }))
	}
	// A template of several values is made of each combination.
	for _, r := range m.rules {
		if values := slices.DeleteFunc(slices.Clone(r.variables), func(v int) bool { return m.variables[v].node }); len(values) > 1 {
			keyVariables = append(keyVariables, values...)
		}
	}
	m.covering = query.Covering(append(keyVariables, own...))
	return m, nil
}

func (m *Mapping) selected(v int) bool { return slices.Contains(m.query.Selected, v) }

// named reports whether the query's text has a name for a variable.
func (m *Mapping) named(v int) bool { return !strings.HasPrefix(m.query.Variables[v], "_:") }

// chooseKey returns the variables of the config's key, or else the subjects that every row has.
func (m *Mapping) chooseKey(names []string, givenRules bool) (key []int, err error) {
	for _, name := range names {
		v := slices.IndexFunc(m.query.Variables, func(other string) bool { return other == strings.TrimLeft(name, "?$") })
		if v < 0 || !m.named(v) {
			return nil, fmt.Errorf("key names %q, which is no variable of the query; correct one of them", name)
		} else if !slices.Contains(key, v) {
			key = append(key, v)
		}
	}
	if key != nil {
		return key, m.checkGroupedKey(key)
	}
	if m.onlySumsUp() {
		return slices.Clone(m.groupKeys), nil
	}
	// Rules may make their subjects of other columns, such as a number.
	if givenRules && !slices.ContainsFunc(m.rules, func(r rule) bool { return slices.Contains(r.variables, m.root) }) {
		for v, x := range m.variables {
			if x.identifies && v != m.root && m.sameInGroup(v) {
				key = append(key, v)
			}
		}
		if key != nil {
			return key, nil
		}
	}
	if m.root == none || !m.named(m.root) {
		return nil, errors.New(
			"the query has no variable for the subject of its rows, so they cannot be told apart; " +
				"give it one, such as ?s, or name a column in key",
		)
	}
	if m.grouped() {
		return m.groupedKey(), nil
	}
	key = []int{m.root}
	for _, v := range m.query.Selected {
		if x := m.variables[v]; x.certainNode && v != m.root {
			key = append(key, v)
		}
	}
	return key, nil
}

func (m *Mapping) whyReadOnly(v int, givenRules bool) string {
	has := func(r rule) bool { return slices.Contains(r.variables, v) }
	switch written := slices.ContainsFunc(m.rules, func(r rule) bool { return m.owns(v, r) && !r.passive }); {
	case !m.sameInGroup(v):
		return "the query computes it for a group of solutions"
	case m.onlySumsUp():
		return "its rows only sum up others"
	case givenRules && !written && m.unknown != nil:
		return fmt.Sprintf(
			"no rule writes $(%s); those that name %q are passed over, since the query has no such variable",
			m.query.Variables[v],
			m.unknown,
		)
	case givenRules && !written:
		return fmt.Sprintf("no rule writes $(%s)", m.query.Variables[v])
	case givenRules:
		return ""
	case m.query.Computed(v):
		return "the query computes it; give rules to make it editable"
	case written:
		return ""
	case slices.ContainsFunc(m.patterns, has):
		return "it comes from a UNION or a path such as p|q/r, so it is not clear which triple a value would be; give rules to make it editable"
	}
	return "no triple pattern of the query has it"
}
