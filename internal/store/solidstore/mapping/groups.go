package mapping

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// totalColumn is the key of the one row of a query with aggregates and no GROUP BY.
const totalColumn = "_group"

// noValue is the key of the group of solutions that lack a value, since a tab cannot show a row without a key.
var noValue = rdf.NewLiteral("(none)", "")

var errSummary = errors.New(
	"this row only sums up others, so it cannot be added, changed or deleted here; make the change in the pod",
)

func (m *Mapping) grouped() bool { return m.groupKeys != nil }

// onlySumsUp reports whether the rows are groups that are about no subject of their own.
func (m *Mapping) onlySumsUp() bool { return m.grouped() && m.root == none }

// sameInGroup reports whether a variable is a key of GROUP BY. Without groups, every variable is as good as one.
func (m *Mapping) sameInGroup(v int) bool { return !m.grouped() || slices.Contains(m.groupKeys, v) }

// asKey returns the term that a column of the key shows for one.
func (m *Mapping) asKey(term rdf.Term) rdf.Term {
	if m.grouped() && term.Value == "" {
		return noValue
	}
	return term
}

// groupsCell has a line for each group of a row that only sums up. There are several if their keys look the same, as one text in two
// languages does, and then equal counts must not pass for one.
func (t *Table) groupsCell(r *row, v int) (c cell) {
	for _, i := range r.solutions {
		c = append(c, line{term: t.solutions.At(i, v)})
	}
	slices.SortFunc(c, func(a, b line) int { return compareTerms(a.term, b.term) })
	return c
}

// divides reports whether a key of GROUP BY divides up what an aggregate reads, as a friend's city divides the friends.
// Each of its values then needs a row of its own. Any other key is a plain value of the root.
func (m *Mapping) divides(key int) bool {
	if m.query.Computed(key) {
		return slices.ContainsFunc(m.query.Sources(key), func(v int) bool {
			return !m.query.Computed(v) && (!slices.Contains(m.groupKeys, v) || v != m.root && m.divides(v))
		})
	}
	for v := range m.variables {
		if m.query.Aggregated(v) && (m.below(v, key) || m.below(key, v)) {
			return true
		}
	}
	return !m.below(key, m.root)
}

// groupedKey returns the variables that tell the rows apart, if they have a root and the query has groups.
func (m *Mapping) groupedKey() []int {
	key := []int{m.root}
	for _, v := range m.groupKeys {
		if v != m.root && (m.divides(v) || m.variables[v].certainNode && m.selected(v)) {
			key = append(key, v)
		}
	}
	return key
}

func (m *Mapping) checkGroupedKey(key []int) error {
	for _, v := range key {
		if !m.sameInGroup(v) {
			return fmt.Errorf("key names %q, which is not in the query's GROUP BY; name variables that are", m.query.Variables[v])
		}
	}
	return nil
}

// ownVariables returns the keys of GROUP BY, and the nodes on the way to them that no aggregate reads.
func (m *Mapping) ownVariables() []int {
	own := slices.Clone(m.groupKeys)
	for _, key := range m.groupKeys {
		var way []int
		for v := m.variables[key].parent; v != none && !slices.Contains(own, v); v = m.variables[v].parent {
			way = append(way, v)
		}
		if !slices.ContainsFunc(way, m.query.Aggregated) {
			own = append(own, way...)
		}
	}
	return own
}

// keepOwnRules drops the rules for triples that a row only counts or lists, so that no edit or delete touches those.
// It returns the variables that the other rules need.
func (m *Mapping) keepOwnRules() (needed []int) {
	own := m.ownVariables()
	// What is said of a node that a row reaches only through others' triples is not the row's either.
	foreign := func(v int) bool {
		for ; v != none; v = m.variables[v].parent {
			if !slices.Contains(own, v) {
				return true
			}
		}
		return false
	}
	isOwn := func(v int) bool { return !foreign(v) }
	m.rules = slices.DeleteFunc(m.rules, func(r rule) bool {
		neverApplies := r.needs != nil && !slices.ContainsFunc(r.needs, isOwn)
		return m.onlySumsUp() || neverApplies || slices.ContainsFunc(r.variables, foreign)
	})
	for _, p := range m.patterns {
		if p.predicate.alternatives != nil && !slices.ContainsFunc(p.variables, foreign) {
			own = append(own, p.predicate.matched)
		}
	}
	return own
}
