package sparql

import (
	"math"
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// planGroup returns the step that joins a group to solutions with a known scope. Where it can, it starts the group
// from each of them, so that their values narrow its lookups. Otherwise it solves the group once and indexes the result.
//
// The filters of a group see the outer solution only if it is the body of an OPTIONAL.
func (r *run) planGroup(g *group, outer scope, optional bool) step {
	var inner, conditions []*element
	// The values that an EXISTS was given are seen everywhere in it.
	given := r.givenAmong(&g.anywhere)
	var hidden variableSet
	hidden.addOutside(&outer.inScope, &given)
	apart := g.private.meets(&hidden)
	for _, filter := range r.filters(g) {
		seesOuter := filter.mentioned.meetsOutside(&hidden, &g.certain)
		if seesOuter && optional {
			conditions = append(conditions, filter)
		} else {
			inner = append(inner, filter)
			apart = apart || seesOuter
		}
	}
	if !apart {
		return r.planElements(slices.Concat(g.elements, inner, conditions), outer)
	}
	solved := r.solveApart(r.planElements(slices.Concat(g.elements, inner), scope{given, given}), r.query.listed(&g.inScope), &given)
	return sequence(solved, r.planElements(conditions, outer))
}

// unfiltered reports whether FILTER and MINUS are left out here. In an EXISTS they make a value, and hide no row.
func (r *run) unfiltered() bool { return r.query.unfiltered && r.given == nil }

func (r *run) filters(g *group) []*element {
	if r.unfiltered() {
		return nil
	}
	return g.filters
}

// planElements puts elements in order, greedily. It reuses the slice.
func (r *run) planElements(waiting []*element, known scope) step {
	var steps []step
	for len(waiting) > 0 && r.spend(len(waiting)) {
		at := r.cheapest(waiting, &known)
		// A query's first pattern mostly visits subjects in the order in which they are stored, which suits the
		// processor's cache. So another start must promise much less work.
		if at > 0 && known == (scope{}) && waiting[0].kind == tripleElement && waiting[at].isJoin() &&
			r.forecast(waiting, 0) < 2*r.forecast(waiting, at) {
			at = 0
		}
		e := waiting[at]
		var next step
		if island, found := r.island(e, waiting, &known); found {
			next, waiting = r.planIsland(&island, waiting, &known)
		} else {
			next = r.planElement(e, known)
			waiting = slices.Delete(waiting, at, at+1)
			known.extend(&e.scope)
		}
		steps = append(steps, next)
	}
	return sequence(steps...)
}

func (r *run) planElement(e *element, known scope) step {
	switch e.kind {
	case tripleElement:
		return r.match(e.nodes)
	case valuesElement:
		return r.values(e.variables, e.rows)
	case unionElement:
		var branches []step
		for _, branch := range e.groups {
			branches = append(branches, r.planGroup(branch, known, false))
		}
		return union(branches)
	case optionalElement:
		return optional(r.planGroup(e.groups[0], known, true))
	case bindElement:
		return r.bind(e.variables[0], e.expression)
	case minusElement:
		return r.minus(e)
	default:
		return r.filter(e.expression)
	}
}

// forecast estimates how many solutions some elements make on the way, if a given one runs first.
func (r *run) forecast(elements []*element, at int) (total float64) {
	var known scope
	solutions := 1.0
	for waiting := slices.Clone(elements); len(waiting) > 0 && r.spend(len(waiting)); at = r.cheapest(waiting, &known) {
		if waiting[at].isJoin() {
			solutions *= r.growth(waiting[at], &known.inScope)
			total += solutions
		}
		known.extend(&waiting[at].scope)
		waiting = slices.Delete(waiting, at, at+1)
	}
	return total
}

// cheapest picks the element to run next. One may overtake another if both are joins or both filters, or if all
// the variables that they share are certain to have values, since then neither can change what the other sees.
func (r *run) cheapest(waiting []*element, known *scope) int {
	var ofAll variableSet     // what the elements so far mention
	var ofOrdered variableSet // what those that are no joins mention and, where they stand, may find without a value
	certain := known.certain
	best, lowest := 0, math.Inf(1)
	for at, e := range waiting {
		overtaken := &ofAll
		if e.isJoin() {
			overtaken = &ofOrdered
		}
		if !e.mentioned.meetsOutside(overtaken, &known.certain) {
			if e.kind == filterElement {
				return at
			}
			if cost := r.cost(e, &known.inScope); cost < lowest {
				best, lowest = at, cost
			}
		}
		if e.kind != filterElement {
			ofAll.addAll(&e.mentioned)
		}
		if !e.isJoin() {
			ofOrdered.addOutside(&e.mentioned, &certain)
		}
		certain.addAll(&e.certain)
	}
	return best
}

// crossProduct puts an element that shares no variable with the solutions so far after all those that do.
const crossProduct = 1e12

func (r *run) cost(e *element, bound *variableSet) float64 {
	growth := r.growth(e, bound)
	if growth > 1 && !e.inScope.meets(bound) {
		return growth * crossProduct
	}
	return growth
}

// growth estimates how many solutions an element makes of each one.
func (r *run) growth(e *element, bound *variableSet) float64 {
	switch e.kind {
	case tripleElement:
		return r.tripleGrowth(e, bound)
	case valuesElement:
		if e.inScope.meets(bound) {
			return 1
		}
		return float64(len(e.rows))
	case unionElement:
		sum := 0.0
		for _, branch := range e.groups {
			sum += r.groupGrowth(branch, bound)
		}
		return sum
	case optionalElement:
		// It drops nothing, so it comes after the joins that may.
		return 1 + r.groupGrowth(e.groups[0], bound)
	case minusElement:
		return 1
	default:
		return 1.5
	}
}

// groupGrowth goes by the join with which the group is likely to start.
func (r *run) groupGrowth(g *group, bound *variableSet) float64 {
	lowest := math.Inf(1)
	for _, e := range g.elements {
		if e.isJoin() {
			lowest = min(lowest, r.growth(e, bound))
		}
	}
	if math.IsInf(lowest, 1) {
		return 1
	}
	return lowest
}

// probe is a triple pattern, and which of its positions have a variable with a value.
type probe struct {
	pattern *element
	bound   [3]bool
}

// tripleGrowth counts the matches for the values in a few of the triples that have the pattern's constants.
func (r *run) tripleGrowth(e *element, bound *variableSet) float64 {
	key := probe{pattern: e}
	for position, node := range e.nodes {
		key.bound[position] = !node.Term.Bound() && bound.has(node.Variable)
	}
	growth, known := r.growths[key]
	if known {
		return growth
	}
	const samples = 8
	pattern := r.constants(e.nodes)
	triples := r.graph.Lookup(pattern)
	for i := 0; i < samples && len(triples) > 0; i++ {
		sample := triples[(2*i+1)*len(triples)/(2*samples)]
		for position, isBound := range key.bound {
			if isBound {
				pattern[position] = sample[position]
			}
		}
		growth += float64(len(r.graph.Lookup(pattern))) / samples
	}
	if !slices.Contains(pattern[:], 0) {
		growth /= 2 // it can only drop solutions
	}
	r.growths[key] = growth
	return growth
}

// constants returns a pattern with zero for each variable.
func (r *run) constants(nodes [3]Node) rdf.Encoded {
	return rdf.Encoded{r.id(nodes[0].Term), r.id(nodes[1].Term), r.id(nodes[2].Term)}
}
