package sparql

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// variableSet is a set of indexes into a query's Variables.
type variableSet [maxVariables / 64]uint64

func (s *variableSet) add(variable int) { s[variable/64] |= 1 << (variable % 64) }

func (s *variableSet) has(variable int) bool { return s[variable/64]&(1<<(variable%64)) != 0 }

func (s *variableSet) addAll(other *variableSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

// addOutside adds the variables of one set that another lacks.
func (s *variableSet) addOutside(other, third *variableSet) {
	for i := range s {
		s[i] |= other[i] &^ third[i]
	}
}

func (s *variableSet) keepOnly(other *variableSet) {
	for i := range s {
		s[i] &= other[i]
	}
}

func (s *variableSet) meets(other *variableSet) bool { return s.meetsOutside(other, &variableSet{}) }

func (s *variableSet) within(other *variableSet) bool { return !s.meetsOutside(s, other) }

// meetsOutside reports whether two sets share a variable that a third lacks.
func (s *variableSet) meetsOutside(other, third *variableSet) bool {
	for i := range s {
		if s[i]&other[i]&^third[i] != 0 {
			return true
		}
	}
	return false
}

// scope says which variables have values in some solutions.
type scope struct {
	inScope variableSet // in any of them
	certain variableSet // in all of them
}

func (s *scope) extend(other *scope) {
	s.inScope.addAll(&other.inScope)
	s.certain.addAll(&other.certain)
}

type elementKind uint8

// The kinds up to unionElement are joins, whose order makes no difference to the result.
const (
	tripleElement elementKind = iota
	valuesElement
	unionElement // of one branch for a nested group
	optionalElement
	bindElement
	minusElement
	filterElement
)

// element is a part of a group. It turns each solution so far into any number of solutions.
type element struct {
	kind elementKind
	scope
	mentioned variableSet // all that it reads or writes

	nodes      [3]Node      // of a triple pattern
	variables  []int        // of VALUES, or the one of BIND
	rows       [][]rdf.Term // of VALUES
	groups     []*group     // of UNION, or the one of OPTIONAL or MINUS
	expression *expression  // of BIND or FILTER
}

func (e *element) isJoin() bool { return e.kind <= unionElement }

// collectVariables adds all that it has at any depth.
func (e *element) collectVariables(into *variableSet) {
	into.addAll(&e.mentioned)
	for _, g := range e.groups {
		into.addAll(&g.anywhere)
	}
}

func newTriple(nodes [3]Node) *element {
	e := &element{kind: tripleElement, nodes: nodes}
	for _, node := range nodes {
		if !node.Term.Bound() {
			e.mentioned.add(node.Variable)
		}
	}
	e.inScope, e.certain = e.mentioned, e.mentioned
	return e
}

func newValues(variables []int, rows [][]rdf.Term) *element {
	e := &element{kind: valuesElement, variables: variables, rows: rows}
	for column, variable := range variables {
		e.inScope.add(variable)
		if !slices.ContainsFunc(rows, func(row []rdf.Term) bool { return !row[column].Bound() }) {
			e.certain.add(variable)
		}
	}
	e.mentioned = e.inScope
	return e
}

func newUnion(branches ...*group) *element {
	e := &element{kind: unionElement, groups: branches, scope: branches[0].scope}
	for _, branch := range branches[1:] {
		e.inScope.addAll(&branch.inScope)
		e.certain.keepOnly(&branch.certain)
	}
	e.mentioned = e.inScope
	return e
}

func newOptional(body *group) *element {
	e := &element{kind: optionalElement, groups: []*group{body}, scope: scope{inScope: body.inScope}, mentioned: body.inScope}
	// The filters of an OPTIONAL are the condition of its join, and so see the variables on its left.
	for _, filter := range body.filters {
		e.mentioned.addAll(&filter.mentioned)
	}
	return e
}

// newMinus reads only the variables that its body shares with what stands before it.
func newMinus(body *group, before variableSet) *element {
	before.keepOnly(&body.inScope)
	return &element{kind: minusElement, groups: []*group{body}, mentioned: before}
}

func newBind(value *expression, variable int) *element {
	e := &element{kind: bindElement, expression: value, variables: []int{variable}}
	e.inScope.add(variable)
	e.mentioned = e.inScope
	value.collectVariables(&e.mentioned)
	return e
}

// group is what stands between braces.
type group struct {
	scope
	elements []*element
	filters  []*element // apply to the whole group, wherever they stand
	// private has the variables that an OPTIONAL, a MINUS or a BIND mentions before the group is certain to have bound them.
	// The standard evaluates a group by itself, so these must not show a value from outside.
	private variableSet
	// anywhere has its variables at any depth, in scope or not.
	anywhere variableSet
}

func (g *group) add(e *element) {
	if !e.isJoin() {
		g.private.addOutside(&e.mentioned, &g.certain)
	}
	g.extend(&e.scope)
	e.collectVariables(&g.anywhere)
	g.elements = append(g.elements, e)
}

// addFilter adds each side of && apart, so that each can apply as early as its own variables allow.
func (g *group) addFilter(condition *expression) {
	if condition.name == "&&" {
		g.addFilter(condition.arguments[0])
		g.addFilter(condition.arguments[1])
		return
	}
	filter := &element{kind: filterElement, expression: condition}
	condition.collectVariables(&filter.mentioned)
	filter.collectVariables(&g.anywhere)
	g.filters = append(g.filters, filter)
}

// addGroup adds a nested group, and drops its braces if they make no difference, to leave more orders to choose from.
func (g *group) addGroup(nested *group) {
	if slices.ContainsFunc(nested.elements, func(e *element) bool { return !e.isJoin() }) ||
		slices.ContainsFunc(nested.filters, func(e *element) bool { return !e.mentioned.within(&nested.certain) }) {
		g.add(newUnion(nested))
		return
	}
	for _, e := range nested.elements {
		g.add(e)
	}
	g.anywhere.addAll(&nested.anywhere)
	g.filters = append(g.filters, nested.filters...)
}
