package mapping

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

var errWhichNode = errors.New("it is not clear which node this value would belong to; add it in the pod")

// hidden reports whether a variable is a node that the tab shows only by its values.
func (m *Mapping) hidden(v int) bool { return v != none && v != m.root && !m.selected(v) }

// host returns the solution in which a new value of a variable is to stand, with a node for it to hang on.
// wanted is the node whose empty line it was typed on, and adding the number of values that are still to be added.
func (e *editor) host(v int, term, wanted rdf.Term, adding int) (before, after solution, err error) {
	parent := e.variables[v].parent
	// A row has one root, so a long list need not be gone through for each of its lines.
	if parent == none || (parent == e.root && e.solutions[0][parent].Bound()) {
		return e.solutions[0], slices.Clone(e.solutions[0]), nil
	}
	if s := e.withEarlierNodes(e.with(e.solutions[0], parent, rdf.Term{}), v, term); s != nil && e.hidden(parent) {
		e.relinked[parent] = true
		return e.solutions[0], s, nil
	}
	// These have a solution for each node, in the order in which they were added.
	var all, lacking []solution
	values := map[rdf.Term]int{}
	for _, l := range e.cellOf(e.solutions, v) {
		if l.term.Bound() {
			values[l.parent]++
		}
	}
	listed := map[rdf.Term]bool{}
	for _, s := range e.solutions {
		if node := s[parent]; node.Bound() && !listed[node] {
			all = append(all, s)
			listed[node] = true
			if values[node] == 0 {
				lacking = append(lacking, s)
			}
		}
	}
	has := slices.IndexFunc(lacking, func(s solution) bool { return slices.ContainsFunc(e.linksOf(e.with(s, v, term), v), e.has) })
	typedOn := slices.IndexFunc(lacking, func(s solution) bool { return s[parent] == wanted })
	switch {
	case has >= 0:
		before = lacking[has]
	case e.relinked[parent] && len(lacking) == adding, !e.relinked[parent] && typedOn < 0 && len(lacking) == 1:
		before = lacking[0]
	case !e.relinked[parent] && typedOn >= 0:
		before = lacking[typedOn]
	case len(all) == 1 && (!e.hidden(parent) || values[all[0][parent]] > 1):
		before = all[0]
	case len(all) > 0 && !e.hidden(parent):
		return nil, nil, errWhichNode
	default:
		before = e.solutions[0]
		after = e.with(before, parent, rdf.Term{})
		after[parent] = e.namesake(after, v, term)
		if after[parent].Bound() {
			e.relinked[parent] = true
			return before, after, e.bind(after, e.variables[parent].parent, nil)
		}
		return before, after, e.bind(after, parent, listed)
	}
	return before, slices.Clone(before), nil
}

// asHeld returns the term that one of the row's nodes has already and that looks like a typed one, or else that one.
func (e *editor) asHeld(v int, typed rdf.Term) rdf.Term {
	parent, language := e.variables[v].parent, e.query.Language(v)
	for _, s := range e.solutions {
		if parent == none || !s[parent].Bound() || s[v].Bound() {
			continue
		}
		for _, term := range e.ends(s, v) {
			if shown(term) == shown(typed) && strings.HasPrefix(term.Language, language) {
				return term
			}
		}
	}
	return typed
}

// linksOf returns the pattern by which a variable is reached, with a solution's terms. A path p|q is one for each predicate.
func (e *editor) linksOf(s solution, v int) []rdf.Triple {
	link := e.variables[v].link
	return variants(rdf.Triple{
		Subject:   e.term(source{Node: link.Subject}, s),
		Predicate: e.term(source{Node: link.Predicate}, s),
		Object:    e.term(source{Node: link.Object}, s),
	}, link.Alternatives)
}

// ends returns the terms that the pod has at the open end of a variable's link.
func (e *editor) ends(s solution, v int) (terms []rdf.Term) {
	listed := map[rdf.Term]bool{}
	for _, link := range e.linksOf(s, v) {
		for _, t := range e.match(link.Subject, link.Predicate, link.Object) {
			end := t.Subject
			if link.Subject.Bound() {
				end = t.Object
			}
			if !listed[end] {
				terms = append(terms, end)
				listed[end] = true
			}
		}
	}
	return terms
}

// namesake returns the one thing in the pod that has a value already, such as the person with a name.
func (e *editor) namesake(s solution, v int, term rdf.Term) rdf.Term {
	if parent := e.variables[v].parent; e.hidden(parent) && term.Kind == rdf.Literal {
		if found := e.ends(e.with(s, v, term), v); len(found) == 1 && e.standsAlone(s, found[0]) {
			return found[0]
		}
	}
	return rdf.Term{}
}

// standsAlone reports whether a node is a thing of its own, and not a mere part of one row, such as its address.
func (e *editor) standsAlone(s solution, node rdf.Term) bool {
	space := func(iri string) string { return iri[:strings.LastIndexAny(iri, "#/:")+1] }
	local := node.Kind == rdf.Blank || slices.Contains(e.resources, strings.TrimSuffix(space(node.Value), "#")) ||
		(e.root != none && space(node.Value) == space(s[e.root].Value))
	return !local || e.isRoot(node) || e.isShared(node)
}

// shows reports whether the row shows a value of a node in another column than a variable's.
func (e *editor) shows(node rdf.Term, v int) bool {
	return slices.ContainsFunc(e.Columns, func(c Column) bool {
		parent := e.variables[c.variable].parent
		return c.variable != v && parent != none &&
			slices.ContainsFunc(e.solutions, func(s solution) bool { return s[parent] == node && s[c.variable].Bound() })
	})
}

// bind makes sure that a solution has a node: the one that the pod has at that point of the path, unless that is taken, or else a new one.
func (e *editor) bind(s solution, v int, taken map[rdf.Term]bool) error {
	if v == none || s[v].Bound() {
		return nil
	}
	x := e.variables[v]
	if err := e.bind(s, x.parent, nil); err != nil {
		return err
	}
	var found []rdf.Term
	if x.parent != none {
		found = slices.DeleteFunc(e.ends(s, v), func(node rdf.Term) bool {
			s[v] = node
			return node.Kind == rdf.Literal || taken[node] || !e.qualifies(s, v) || (e.standsAlone(s, node) && !e.shows(node, none))
		})
	}
	e.relinked[v] = true
	switch {
	case len(found) == 0:
		s[v] = e.mint(v, e.query.Variables[v])
	// Nodes that another column has just added are in the order of its lines.
	case len(found) == 1 || !finds(e.graph, found[0], wild, wild):
		s[v] = found[0]
	default:
		return errWhichNode
	}
	return nil
}

// qualifies reports whether a node has all the constant values that the query asks of it, such as a type.
func (e *editor) qualifies(s solution, v int) bool {
	return !slices.ContainsFunc(e.constantsOf(s, v), func(t rdf.Triple) bool { return !e.has(t) })
}

func (e *editor) constantsOf(s solution, v int) (triples []rdf.Triple) {
	for _, p := range e.patterns {
		if t, ok := e.apply(p, s); ok && !p.passive && slices.Equal(p.variables, []int{v}) {
			held := slices.DeleteFunc(variants(t, p.predicate.alternatives), func(t rdf.Triple) bool { return !e.has(t) })
			if len(held) == 0 {
				held = []rdf.Triple{t}
			}
			triples = append(triples, held...)
		}
	}
	return triples
}

// removeLine takes a value out. If that is all that the row shows of a hidden node, the node goes out of the row.
func (e *editor) removeLine(v int, l line) error {
	parent := e.variables[v].parent
	at := slices.IndexFunc(e.solutions, func(s solution) bool { return parent != none && s[parent] == l.parent && s[v] == l.term })
	others := slices.ContainsFunc(
		e.cellOf(e.solutions, v),
		func(other line) bool { return other.parent == l.parent && other.term != l.term },
	)
	if at < 0 || !e.hidden(parent) || e.variables[parent].parent == none || others || e.shows(l.parent, v) {
		return e.replace(v, l, rdf.Term{})
	}
	s := e.solutions[at]
	link := line{l.parent, s[e.variables[parent].parent]}
	if e.standsAlone(s, l.parent) {
		return e.replace(parent, link, rdf.Term{})
	}
	if err := e.replace(v, l, rdf.Term{}); err != nil {
		return err
	}
	// Given rules need not write the way to a value.
	constants := e.constantsOf(s, parent)
	if len(e.rules) == 0 || e.rules[0].given ||
		slices.ContainsFunc(e.match(l.parent, wild, wild), func(t rdf.Triple) bool { return !slices.Contains(constants, t) }) {
		e.forget(parent, link)
		return nil
	}
	for _, t := range constants {
		e.remove(t)
	}
	return e.replace(parent, link, rdf.Term{})
}

// forget takes a node that the query no longer finds out of the solutions.
func (e *editor) forget(v int, l line) {
	for i, s := range e.solutions {
		if s[v] == l.term {
			e.solutions[i] = e.with(s, v, rdf.Term{})
		}
	}
}

// mint returns an IRI that the pod does not use.
func (e *editor) mint(v int, name string) (node rdf.Term) {
	for n := 0; !node.Bound() || e.mentions(node); n++ {
		sum := sha256.Sum256(fmt.Append(nil, e.seed, "\x00", name, "\x00", n))
		node = rdf.NewIRI(fmt.Sprintf("%s%x", e.namespace(v), sum[:8]))
	}
	return node
}
