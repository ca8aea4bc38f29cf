package mapping

import (
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// wild matches any term.
var wild rdf.Term

func finds(g *rdf.Graph, subject, predicate, object rdf.Term) bool {
	for range g.Match(subject, predicate, object) {
		return true
	}
	return false
}

// holders returns the resources that have a triple with these terms, in order. The result must not be changed.
func (t *Table) holders(subject, predicate, object rdf.Term) []int {
	pattern, known := t.graph.Encode(subject, predicate, object)
	matches := t.graph.Lookup(pattern)
	switch {
	case !known || len(matches) == 0:
		return nil
	case len(t.documents) == 1:
		return []int{0}
	case t.holding == nil:
		t.holding = make(map[rdf.Encoded][]int, t.graph.Len())
		for resource, triples := range t.documents {
			for _, triple := range triples {
				ids, _ := t.graph.Encode(triple.Subject, triple.Predicate, triple.Object)
				t.holding[ids] = slices.Compact(append(t.holding[ids], resource))
			}
		}
	}
	if t.holding[pattern] == nil {
		var resources []int
		for _, ids := range matches {
			resources = append(resources, t.holding[ids]...)
		}
		slices.Sort(resources)
		t.holding[pattern] = slices.Clone(slices.Compact(resources))
	}
	return t.holding[pattern]
}

// homes returns the resources for a triple: the rule's target, or else those that had it or the one that it replaces.
func (t *Table) homes(r rule, triple rdf.Triple, former []int) []int {
	if r.target == none && former != nil {
		return former
	}
	return []int{t.home(r, triple)}
}

// home returns the resource for a new triple: the rule's target, or else the one where triples with its predicate are or were. That
// counts for more than the subject's own resource, since a property may be kept apart to keep it private.
func (t *Table) home(r rule, triple rdf.Triple) int {
	if r.target != none || len(t.documents) == 1 {
		return max(0, r.target)
	}
	class := wild
	if triple.Predicate.Value == rdf.Type {
		class = triple.Object
	}
	likely := [][]int{t.usersOf(triple.Predicate, class)}
	// The other predicates of a path p|q are the same property.
	for _, other := range r.predicate.alternatives {
		if likely[0] == nil {
			likely[0] = t.usersOf(other, class)
		}
	}
	if subject := triple.Subject; subject.Bound() {
		document, _, _ := strings.Cut(subject.Value, "#")
		likely = [][]int{
			t.holders(subject, triple.Predicate, class),
			likely[0],
			t.holders(subject, wild, wild),
			{slices.Index(t.resources, document)},
		}
		// A blank node means nothing outside its resource.
		if subject.Kind == rdf.Blank {
			likely = [][]int{likely[2], t.holders(wild, wild, subject)}
		}
	}
	candidates := make([]int, len(t.documents))
	for i := range candidates {
		candidates[i] = i
	}
	for _, some := range likely {
		if shared := slices.DeleteFunc(slices.Clone(some), func(i int) bool {
			_, found := slices.BinarySearch(candidates, i)
			return !found
		}); len(shared) > 0 {
			candidates = shared
		}
	}
	return candidates[0]
}

// usersOf returns the resources that have a predicate, or else those that last had it.
func (t *Table) usersOf(predicate, object rdf.Term) []int {
	if resources := t.holders(wild, predicate, object); resources != nil {
		return resources
	}
	return t.resourcesAt(t.memory.Homes[predicate.Value])
}

// Mint returns how the IRIs start that new rows are given in a column of the key. It is empty if people must fill that in.
func (t *Table) Mint(column int) string {
	if t.onlySumsUp() {
		return ""
	}
	v := t.Columns[column].variable
	if x := t.variables[v]; !slices.Contains(t.Key, column) || !x.subject || (!x.required && v != t.root) || t.query.Computed(v) {
		return ""
	}
	if len(t.Key) > 1 {
		return t.namespace(v) + t.Columns[column].Name + "-"
	}
	return t.namespace(v)
}

// namespace is that of the resource which gets the first triple about a variable.
func (t *Table) namespace(v int) string {
	home := 0
	if i := slices.IndexFunc(t.rules, func(r rule) bool { return is(r.subject.Node, v) }); i >= 0 {
		home = t.home(t.rules[i], rdf.Triple{Predicate: t.rules[i].predicate.Term, Object: t.rules[i].object.Term})
	}
	return t.resources[home] + "#"
}
