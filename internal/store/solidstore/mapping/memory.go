package mapping

import (
	"maps"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// Memory is what earlier tables have shown about the columns. A later table cannot tell it once a column's last value is gone.
type Memory struct {
	// Kinds has the commonest kind of term of each variable.
	Kinds map[string]rdf.Term `json:"kinds"`
	// Homes has the resources that last used each predicate.
	Homes map[string][]string `json:"homes"`
}

// Recall gives the table a memory, and returns that with what the table adds.
func (t *Table) Recall(earlier Memory) Memory {
	t.memory = Memory{maps.Collect(maps.All(earlier.Kinds)), maps.Collect(maps.All(earlier.Homes))}
	for _, c := range t.Columns {
		if kinds := t.profiles[c.variable].kinds; kinds != nil {
			t.memory.Kinds[c.Name] = kinds[0]
		}
	}
	for i := 0; len(t.documents) > 1 && i < len(t.rules); i++ {
		for _, predicate := range t.rules[i].predicate.constants() {
			if !predicate.Bound() {
				continue
			}
			if urls := t.urls(t.holders(wild, predicate, wild)); urls != nil {
				t.memory.Homes[predicate.Value] = urls
			}
		}
	}
	return t.memory
}

func (m *Mapping) urls(resources []int) (urls []string) {
	for _, i := range resources {
		urls = append(urls, m.resources[i])
	}
	return urls
}

// resourcesAt is the reverse of urls, for those that are still among the resources.
func (m *Mapping) resourcesAt(urls []string) (resources []int) {
	for i, url := range m.resources {
		if slices.Contains(urls, url) {
			resources = append(resources, i)
		}
	}
	return resources
}

// Terms are what it takes to put a row back exactly.
type Terms struct {
	// Solutions have their terms by the names of the variables.
	Solutions []map[string]rdf.Term `json:"solutions"`
	// Homes has the resources of each of its triples, as N-Triples spells that, if there are several.
	Homes map[string][]string `json:"homes,omitempty"`
	// Former has the kinds of the values that each variable had before, newest first, with digests for their texts.
	// The sheet may still show one of them.
	Former map[string][]rdf.Term `json:"former,omitempty"`
}

// maxFormer is how many are kept of each variable.
const maxFormer = 16

func digestOf(text string) string { return strconv.FormatUint(xxhash.Sum64String(text), 36) }

// Succeed notes the values that the row has lost since its earlier terms.
func (t *Terms) Succeed(earlier *Terms) {
	type value struct {
		name string
		term rdf.Term
	}
	known := map[value]bool{}
	for _, s := range t.Solutions {
		for name, term := range s {
			known[value{name, term}] = true
		}
	}
	t.Former = maps.Collect(maps.All(earlier.Former))
	for _, s := range earlier.Solutions {
		for name, term := range s {
			if !known[value{name, term}] && term.Kind != rdf.Blank {
				kept := t.Former[name][:min(len(t.Former[name]), maxFormer-1)]
				known[value{name, term}] = true
				t.Former[name] = append([]rdf.Term{term.With(digestOf(shown(term)))}, kept...)
			}
		}
	}
}

// Terms returns those of a row, or nil.
func (t *Table) Terms(key string) *Terms {
	r := t.rows[key]
	if r == nil {
		return nil
	}
	terms := &Terms{Homes: map[string][]string{}}
	for _, s := range t.solutionsOf(r) {
		named := map[string]rdf.Term{}
		for v, term := range s {
			if term.Bound() {
				named[t.query.Variables[v]] = term
			}
		}
		terms.Solutions = append(terms.Solutions, named)
		for i := 0; len(t.documents) > 1 && i < len(t.rules); i++ {
			if triple, ok := t.apply(t.rules[i], s); ok {
				terms.Homes[triple.String()] = t.urls(t.holders(triple.Subject, triple.Predicate, triple.Object))
			}
		}
	}
	return terms
}
