package mapping

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
	"github.com/sheetsync/sheetsync/internal/rdf/yarrrml"
)

// solution has a term for each variable.
type solution []rdf.Term

// rule makes one triple of a solution.
type rule struct {
	subject, predicate, object source
	variables                  []int
	// needs are the variables that its OPTIONAL adds. It applies only if one of them is bound.
	needs []int
	// passive is set if it only ever replaces a triple, as for a second OPTIONAL that stands in for a first.
	passive bool
	// given is set if it is from a file of rules.
	given  bool
	target int
}

// source makes a term: that of its node, unless it has a template.
type source struct {
	sparql.Node
	template *yarrrml.Template
	// alternatives are the predicates of a path p|q, and matched is the variable that has the one of a solution.
	alternatives []rdf.Term
	matched      int
}

func (m *Mapping) deriveRules() {
	patterns := m.query.Patterns()
	for _, p := range patterns {
		r := rule{
			subject:   source{Node: p.Subject},
			predicate: predicateOf(p),
			object:    source{Node: p.Object},
			variables: variablesOf(p),
			target:    none,
		}
		for v, x := range m.variables {
			if p.Optional != 0 && x.optional == p.Optional {
				r.needs = append(r.needs, v)
			}
		}
		r.passive = p.Optional != 0 && r.needs == nil
		m.patterns = append(m.patterns, r)
		if !p.InUnion && r.variables != nil {
			m.rules = append(m.rules, r)
		}
	}
}

// takeRules leaves out those that name a column which the query lacks, since no row has a value for it.
func (m *Mapping) takeRules(given []yarrrml.Rule) (err error) {
	m.rules = nil
	for _, g := range given {
		r := rule{given: true}
		if r.target, err = m.findTarget(g); err != nil {
			return err
		}
		r.subject = m.sourceOf(g.Subject, &r)
		r.predicate = m.sourceOf(g.Predicate, &r)
		r.object = m.sourceOf(g.Object, &r)
		if r.variables == nil || slices.Contains(r.variables, none) {
			continue
		}
		// Where the query reads the very triple that the rule writes, the pod's own term says what kind it is.
		if v := r.object.Variable; v != none && slices.ContainsFunc(m.patterns, func(p rule) bool {
			return is(p.object.Node, v) && slices.Contains(p.predicate.constants(), r.predicate.Term)
		}) {
			if g.Object.Kind.Bound() {
				m.variables[v].stated = g.Object.Kind
			}
			r.object.template = nil
		}
		for _, part := range g.Subject.Parts {
			if v := slices.Index(m.query.Variables, part.Column); v != none && (g.Subject.Reference() == "" || !m.variables[v].subject) {
				m.variables[v].identifies = true
			}
		}
		m.rules = append(m.rules, r)
	}
	return nil
}

// maxUnknown is how many unknown columns a message names.
const maxUnknown = 100

// sourceOf also adds the template's variables to the rule's.
func (m *Mapping) sourceOf(template yarrrml.Template, r *rule) source {
	s, constant := source{Node: sparql.Node{Variable: none}, template: &template}, true
	for _, part := range template.Parts {
		if part.Column == "" {
			continue
		}
		v := slices.Index(m.query.Variables, part.Column)
		if v == none && len(m.unknown) < maxUnknown && !slices.Contains(m.unknown, part.Column) {
			m.unknown = append(m.unknown, part.Column)
		}
		constant = false
		if !slices.Contains(r.variables, v) {
			r.variables = append(r.variables, v)
		}
		if template.Reference() != "" {
			s.Variable = v
		}
	}
	if constant {
		s.Term = template.Make(nil)
	}
	return s
}

// findTarget takes the resource that a target spells out, or the only one that ends in it, or the one of that number from 0.
func (m *Mapping) findTarget(g yarrrml.Rule) (int, error) {
	if at := slices.Index(m.resources, g.Target); at != none || g.Target == "" {
		return at, nil
	}
	ends := func(url string) bool {
		return strings.HasSuffix(url, "/"+strings.Trim(g.Target, "/")) || url+"/" == g.Target
	}
	at := slices.IndexFunc(m.resources, ends)
	if number, err := strconv.Atoi(g.Target); at == none && err == nil && number >= 0 && number < len(m.resources) {
		return number, nil
	}
	if at == none || slices.ContainsFunc(m.resources[at+1:], ends) {
		return none, fmt.Errorf(
			"the rule on line %d has the target %q, which is not one of the resources; give it the whole URL of one",
			g.Line,
			g.Target,
		)
	}
	return at, nil
}

// owns reports whether a rule's triple changes with a variable. What is said about a node stays with it when a row points elsewhere.
func (m *Mapping) owns(v int, r rule) bool {
	switch x := m.variables[v]; {
	case !slices.Contains(r.variables, v):
		return false
	case x.identifies || !x.node:
		return true
	case len(r.variables) == 1:
		return !is(r.subject.Node, v)
	default:
		return !slices.ContainsFunc(r.variables, func(other int) bool { return m.variables[other].depth > x.depth })
	}
}

// apply returns the rule's triple for a solution, if it has one.
func (m *Mapping) apply(r rule, s solution) (t rdf.Triple, ok bool) {
	if r.needs != nil && !slices.ContainsFunc(r.needs, func(v int) bool { return s[v].Bound() }) {
		return t, false
	}
	t = rdf.Triple{Subject: m.term(r.subject, s), Predicate: m.term(r.predicate, s), Object: m.term(r.object, s)}
	return t, t.Subject.Bound() && t.Subject.Kind != rdf.Literal && t.Predicate.Kind == rdf.IRI && t.Object.Bound()
}

func (m *Mapping) term(from source, s solution) rdf.Term {
	switch {
	case from.alternatives != nil && slices.Contains(from.alternatives, s[from.matched]):
		return s[from.matched]
	case from.Term.Bound():
		return from.Term
	case from.template == nil, from.Variable != none && s[from.Variable].Kind == rdf.Blank:
		return s[from.Variable]
	}
	return from.template.Make(func(column string) string { return s[slices.Index(m.query.Variables, column)].Value })
}
