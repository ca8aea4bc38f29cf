package mapping

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// restore puts a row back from its terms, with the cells that were edited since.
func (e *editor) restore(terms *Terms, texts map[int]string) error {
	e.solutions = e.solutionsIn(terms)
	for i, c := range e.Columns {
		if slices.Contains(e.Key, i) || texts[i] == e.cellOf(e.solutions, c.variable).String() {
			delete(texts, i)
		}
	}
	names := map[rdf.Term]rdf.Term{}
	hasValue := func(r rule, t rdf.Triple) bool {
		return slices.ContainsFunc(variants(t, r.predicate.alternatives), func(t rdf.Triple) bool {
			return finds(e.graph, t.Subject, t.Predicate, wild)
		})
	}
	for i, old := range e.solutions {
		s := e.nameLostNodes(old, names)
		e.solutions[i] = s
		for _, r := range e.rules {
			t, ok := e.apply(r, s)
			if !ok || r.passive {
				continue
			}
			// What the pod still has, or has since, is newer than the row.
			isValue := !r.object.Term.Bound() && (r.object.Variable == none || !e.variables[r.object.Variable].node)
			if _, held := e.held(r, t); !held && (!isValue || !hasValue(r, t)) {
				was, _ := e.apply(r, old)
				e.add(t, e.homes(r, t, e.resourcesAt(terms.Homes[was.String()])))
			}
		}
	}
	e.former = terms.Former
	return e.setCells(texts)
}

func (m *Mapping) solutionsIn(terms *Terms) (solutions []solution) {
	for _, named := range terms.Solutions {
		s := make(solution, len(m.variables))
		for v, name := range m.query.Variables {
			s[v] = named[name]
		}
		solutions = append(solutions, s)
	}
	return solutions
}

// nameLostNodes gives an IRI to each blank node that the pod has lost, since a patch cannot bring one back. names has those given so far.
func (e *editor) nameLostNodes(old solution, names map[rdf.Term]rdf.Term) solution {
	s := slices.Clone(old)
	for v, term := range old {
		if term.Kind == rdf.Blank && !names[term].Bound() && !e.mentions(term) {
			names[term] = e.mint(v, term.Value)
		}
		if names[term].Bound() {
			s[v] = names[term]
		}
	}
	return s
}

// formerKind returns the kind that a text last had in the row, or the zero Term.
func (e *editor) formerKind(v int, text string) rdf.Term {
	for _, term := range e.former[e.query.Variables[v]] {
		if term.Value == digestOf(text) {
			return term
		}
	}
	return rdf.Term{}
}
