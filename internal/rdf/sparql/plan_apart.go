package sparql

import (
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// island returns the variables of an island: a set of waiting elements that share variables with each other, and none with the solutions
// so far. It starts from one element. It reports false if the set does share one, or if there are no solutions so far.
func (r *run) island(start *element, waiting []*element, known *scope) (variableSet, bool) {
	island, before := start.mentioned, variableSet{}
	if start.kind == filterElement || known.inScope == before {
		return island, false
	}
	for island != before && !island.meets(&known.inScope) && r.spend(len(waiting)) {
		before = island
		for _, e := range waiting {
			if e.kind != filterElement && e.mentioned.meets(&island) {
				island.addAll(&e.mentioned)
			}
		}
	}
	return island, island == before && island != variableSet{}
}

// planIsland solves the elements of an island once, and not for each solution so far. It returns those that still wait.
func (r *run) planIsland(island *variableSet, waiting []*element, known *scope) (step, []*element) {
	var inside, outside []*element
	var found scope
	var anywhere variableSet
	for _, e := range waiting {
		if e.mentioned.meets(island) && e.mentioned.within(island) {
			inside = append(inside, e)
			found.extend(&e.scope)
			e.collectVariables(&anywhere)
		} else {
			outside = append(outside, e)
		}
	}
	solve := r.planElements(inside, scope{})
	variables := r.query.listed(&found.inScope)
	given := r.givenAmong(&anywhere)
	ours, theirs := equatedSides(outside, island, known)
	known.extend(&found)
	if ours == nil {
		return r.solveApart(solve, variables, &given), outside
	}
	// A variable of our own joins the two sides by the table's index. The filter still has the last word.
	key := len(r.row)
	r.row = append(r.row, 0)
	solve = sequence(solve, r.bind(key, equalityKey(ours, "inside")))
	return sequence(r.bind(key, equalityKey(theirs, "outside")), r.solveApart(solve, append(variables, key), &given)), outside
}

// equatedSides finds a filter that equates an expression on an island with one whose variables have their final values.
func equatedSides(waiting []*element, island *variableSet, known *scope) (ours, theirs *expression) {
	for _, filter := range waiting {
		if filter.kind != filterElement || filter.expression.name != "=" && filter.expression.name != "SAMETERM" {
			continue
		}
		for side, ours := range filter.expression.arguments {
			theirs := filter.expression.arguments[1-side]
			var inside, outside variableSet
			ours.collectVariables(&inside)
			theirs.collectVariables(&outside)
			mayRebind := func(e *element) bool { return e.inScope.meetsOutside(&outside, &known.certain) }
			if inside.meets(island) && inside.within(island) && !outside.meets(island) && !slices.ContainsFunc(waiting, mayRebind) {
				return ours, theirs
			}
		}
	}
	return nil, nil
}

// equalityKey returns an expression that gives the same term for values that are equal, and onError for an error.
func equalityKey(e *expression, onError string) *expression {
	return &expression{function: &function{control: func(r *run, _ []*expression) rdf.Term {
		switch v := valueOf(r.evaluate(e)); {
		case v.class == unboundClass:
			return rdf.NewIRI(onError)
		case v.rank == floatRank:
			return rdf.Term{} // a float equals many different decimals, so it is tried with every row
		case v.class >= numberClass && v.class < stringClass:
			return newPlain(strconv.FormatFloat(v.size+0, 'b', -1, 64)) // adding 0 turns -0 into 0
		default:
			return v.term
		}
	}}}
}
