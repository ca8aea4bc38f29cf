package mapping

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
)

// predicateOf returns the source of a pattern's predicate.
func predicateOf(p sparql.Pattern) source {
	return source{Node: p.Predicate, alternatives: p.Alternatives, matched: p.Matched}
}

// constants returns the alternatives of a path p|q, or else the one term, which is the zero Term unless it is a constant.
func (s source) constants() []rdf.Term {
	if s.alternatives != nil {
		return s.alternatives
	}
	return []rdf.Term{s.Term}
}

// variants returns a triple with each of the alternatives for its predicate, or else the triple alone.
func variants(t rdf.Triple, alternatives []rdf.Term) (triples []rdf.Triple) {
	if alternatives == nil {
		return []rdf.Triple{t}
	}
	for _, t.Predicate = range alternatives {
		triples = append(triples, t)
	}
	return triples
}

// isShared reports whether a node has several links to it. Those from one subject by the predicates of one path p|q count as one.
func (e *editor) isShared(node rdf.Term) bool {
	links := e.match(wild, wild, node)
	return len(links) > 1 && !slices.ContainsFunc(e.patterns, func(p rule) bool {
		return !slices.ContainsFunc(links, func(t rdf.Triple) bool {
			return t.Subject != links[0].Subject || !slices.Contains(p.predicate.alternatives, t.Predicate)
		})
	})
}

// triplesFor returns what a rule writes for a solution that has gained some variables, and notes a path's predicate in the solution.
func (e *editor) triplesFor(r rule, s solution, isNew func(v int) bool) []rdf.Triple {
	t, ok := e.apply(r, s)
	if !ok {
		return nil
	} else if r.predicate.alternatives == nil {
		return []rdf.Triple{t}
	}
	chosen := e.choose(r, t, isNew)
	s[r.predicate.matched] = chosen[0].Predicate
	return chosen
}

// choose gives a new triple of a path p|q its predicate. An undo brings back those that it had, and a triple that the pod has will do.
// Otherwise it takes the first that the node has other values for, or else the first.
func (e *editor) choose(r rule, t rdf.Triple, isNew func(v int) bool) (chosen []rdf.Triple) {
	all := variants(t, r.predicate.alternatives)
	for _, s := range e.earlier {
		if was, ok := e.apply(r, s); ok && slices.Contains(all, was) {
			chosen = append(chosen, was)
		}
	}
	if chosen != nil {
		return chosen
	}
	if at := slices.IndexFunc(all, e.has); at >= 0 {
		return all[at : at+1]
	}
	newSubject := !r.subject.Term.Bound() && isNew(r.subject.Variable)
	newObject := !r.object.Term.Bound() && isNew(r.object.Variable)
	at := slices.IndexFunc(all, func(t rdf.Triple) bool {
		if newSubject {
			return !newObject && finds(e.graph, wild, t.Predicate, t.Object)
		}
		return finds(e.graph, t.Subject, t.Predicate, wild)
	})
	return []rdf.Triple{all[max(0, at)]}
}
