package mapping

import (
	"cmp"
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
)

// Trace is what it takes to reverse a write exactly, which cells alone do not tell.
type Trace struct {
	// Terms are those of the row before an update or a delete.
	Terms *Terms `json:"terms,omitzero"`
	// Deleted has the triples that went with a deleted row, by resource.
	Deleted map[string][]rdf.Triple `json:"deleted,omitempty"`
	// Shared has those of the row that the write left alone: what a delete spared, or what an insert found there.
	Shared map[string][]rdf.Triple `json:"shared,omitempty"`
}

// trace describes an edit that leads from this table to another, whose blank nodes still have the same labels.
func (t *Table) trace(e Edit, after *Table) *Trace {
	trace := &Trace{Terms: t.Terms(e.Old), Deleted: map[string][]rdf.Triple{}, Shared: map[string][]rdf.Triple{}}
	var claims []claim
	switch {
	case e.New == "":
		claims = t.newOverlay().claims(t.rows[e.Old])
	case e.Old == "":
		claims = after.newOverlay().claims(after.rows[e.New])
	}
	for _, c := range claims {
		into := trace.Deleted
		if after.graph.Has(c.triple) {
			into = trace.Shared
		}
		for _, url := range t.urls(t.holders(c.triple.Subject, c.triple.Predicate, c.triple.Object)) {
			into[url] = append(into[url], c.triple)
		}
	}
	return trace
}

// shares reports whether the row had a triple that its write left alone. The trace may be nil.
func (t *Trace) shares(triple rdf.Triple) bool {
	if t == nil {
		return false
	}
	for _, triples := range t.Shared {
		if slices.Contains(triples, triple) {
			return true
		}
	}
	return false
}

// bringBack adds the very triples of a deleted row.
func (e *editor) bringBack(trace *Trace) {
	names := map[rdf.Term]rdf.Term{}
	for _, old := range e.solutionsIn(trace.Terms) {
		e.solutions = append(e.solutions, e.nameLostNodes(old, names))
	}
	var triples []rdf.Triple
	homes := map[rdf.Triple][]int{}
	for resource, url := range e.resources {
		// A value that the row shared may have been replaced since.
		lost := slices.DeleteFunc(
			slices.Clone(trace.Shared[url]),
			func(t rdf.Triple) bool { return finds(e.graph, t.Subject, t.Predicate, wild) },
		)
		for _, t := range slices.Concat(trace.Deleted[url], lost) {
			t.Subject = cmp.Or(names[t.Subject], t.Subject)
			t.Object = cmp.Or(names[t.Object], t.Object)
			triples = append(triples, t)
			homes[t] = append(homes[t], resource)
		}
	}
	for _, t := range triples {
		e.add(t, homes[t])
	}
}

// earlierTerm returns the term that showed a text before the write which is being reversed, or the zero Term.
// Of several that look the same, it prefers the kind of the term to be replaced, and passes over those that the cell has.
func (e *editor) earlierTerm(v int, text string, replaced line) (found rdf.Term) {
	if e.earlier == nil {
		return found
	}
	held := e.cellOf(e.solutions, v).terms()
	for _, l := range e.cellOf(e.earlier, v) {
		switch {
		case l.term.Kind == rdf.Blank, shown(l.term) != text, slices.Contains(held, l.term):
		case text == "" && l.parent != replaced.parent:
		case !found.Bound(), l.term.With("") == replaced.term.With(""):
			found = l.term
		}
	}
	return found
}

// withEarlierNodes gives a solution the nodes that a term hung on before the write which is being reversed. It returns nil if there were
// none.
func (e *editor) withEarlierNodes(s solution, v int, term rdf.Term) solution {
	parent := e.variables[v].parent
	for _, earlier := range e.earlier {
		inUse := slices.ContainsFunc(e.solutions, func(now solution) bool { return now[parent] == earlier[parent] })
		if earlier[v] != term || inUse {
			continue
		}
		s = slices.Clone(s)
		for node := parent; node != none && !s[node].Bound(); node = e.variables[node].parent {
			s[node] = earlier[node]
			if s[node].Kind == rdf.Blank && !e.mentions(s[node]) {
				s[node] = e.mint(node, s[node].Value)
			}
		}
		return s
	}
	return nil
}

// homesFor is homes, but a triple that an undo brings back goes to where it was.
func (e *editor) homesFor(r rule, t rdf.Triple, former []int) []int {
	if len(e.earlierHomes) > 0 {
		if earlier := e.resourcesAt(e.earlierHomes[t.String()]); earlier != nil {
			return earlier
		}
	}
	return e.homes(r, t, former)
}

// WholeRow returns all of a row's cells with none shortened, or nil if there is no such row.
func (t *Table) WholeRow(key string) merge.Row {
	r := t.rows[key]
	if r == nil {
		return nil
	}
	values := make(merge.Row, len(t.Columns))
	for i, c := range t.Columns {
		values[i] = t.cell(r, c.variable).whole()
		if slices.Contains(t.Key, i) {
			values[i] = shown(t.asKey(t.solutions.At(r.solutions[0], c.variable)))
		}
	}
	return values
}
