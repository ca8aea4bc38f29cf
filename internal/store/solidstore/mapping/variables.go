package mapping

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
)

// none is no variable, and no resource.
const none = -1

// variable says how a variable hangs on the root.
type variable struct {
	// node is set if it is the subject or the predicate of a pattern, and certainNode if of one that every solution matches.
	node, certainNode bool
	subject           bool
	// required is set if every solution has it. Otherwise optional is the OPTIONAL that first has it, or 0.
	required bool
	optional int
	// parent is the variable through whose pattern, link, it is reached. depth counts the steps from the root.
	parent, depth int
	link          sparql.Pattern
	// identifies is set if a row's subject is made of it, so that another value moves all the row's triples.
	identifies bool
	// stated is the kind that the rules give its values.
	stated rdf.Term
}

func variablesOf(p sparql.Pattern) (variables []int) {
	for _, n := range [...]sparql.Node{p.Subject, p.Predicate, p.Object} {
		if !n.Term.Bound() && !slices.Contains(variables, n.Variable) {
			variables = append(variables, n.Variable)
		}
	}
	return variables
}

func is(n sparql.Node, v int) bool { return !n.Term.Bound() && n.Variable == v }

func (m *Mapping) surveyVariables() {
	patterns := m.query.Patterns()
	m.variables = slices.Repeat([]variable{{parent: none, depth: 1}}, len(m.query.Variables))
	met := map[int]bool{}
	for _, p := range patterns {
		certain := p.Optional == 0 && !p.InUnion
		for _, v := range variablesOf(p) {
			x := &m.variables[v]
			isNode := is(p.Subject, v) || is(p.Predicate, v)
			x.subject = x.subject || is(p.Subject, v)
			x.node = x.node || isNode
			x.certainNode = x.certainNode || (isNode && certain)
			x.required = x.required || certain
			if !met[v] || certain {
				x.optional, met[v] = p.Optional, true
			}
		}
	}
	m.root = m.findRoot(patterns)
	if m.root == none {
		return
	}
	m.variables[m.root].depth, m.variables[m.root].identifies = 0, true
	// A UNION's patterns are never written, so any other way to a variable is the better one.
	patterns = slices.Concat(slices.DeleteFunc(slices.Clone(patterns), func(p sparql.Pattern) bool { return p.InUnion }), patterns)
	reached := []int{m.root}
	for i := 0; i < len(reached); i++ {
		for _, p := range patterns {
			others := variablesOf(p)
			if !slices.Contains(others, reached[i]) {
				continue
			}
			for _, v := range others {
				if x := &m.variables[v]; !slices.Contains(reached, v) {
					x.parent = reached[i]
					x.depth = m.variables[reached[i]].depth + 1
					x.link = p
					reached = append(reached, v)
				}
			}
		}
	}
}

// findRoot takes the first subject outside OPTIONAL that is shown, or that has a value which is.
func (m *Mapping) findRoot(patterns []sparql.Pattern) int {
	subjects := slices.DeleteFunc(slices.Clone(patterns), func(p sparql.Pattern) bool {
		return p.Subject.Term.Bound() || p.Optional != 0 || !m.sameInGroup(p.Subject.Variable)
	})
	for _, fits := range []func(v int) bool{
		func(v int) bool {
			return m.named(v) && (m.selected(v) || slices.ContainsFunc(patterns, func(p sparql.Pattern) bool {
				return is(p.Subject, v) && !p.Object.Term.Bound() && m.selected(p.Object.Variable) && !m.variables[p.Object.Variable].subject
			}))
		},
		m.named,
		func(int) bool { return true },
	} {
		if i := slices.IndexFunc(subjects, func(p sparql.Pattern) bool { return fits(p.Subject.Variable) }); i >= 0 {
			return subjects[i].Subject.Variable
		}
	}
	// The rows may be the items of one list.
	for _, p := range patterns {
		v := p.Object.Variable
		if !p.Object.Term.Bound() && m.variables[v].required && m.variables[v].subject && m.named(v) && m.sameInGroup(v) {
			return v
		}
	}
	return none
}

// below reports whether a variable is reached through another.
func (m *Mapping) below(v, other int) bool {
	for v != none {
		v = m.variables[v].parent
		if v == other {
			return true
		}
	}
	return false
}
