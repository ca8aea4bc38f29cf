package sparql

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// Covering returns the query without its LIMIT and OFFSET, and with fewer solutions: where parts of it have nothing to do
// with each other, their values stand side by side and are not combined in every way. Each value still appears
// with all that it depends on, and the variables in whole keep all their combinations.
//
// Aggregates need every solution. So a query with groups is solved in full, and has a witness for each combination of whole in each group.
func (q *Query) Covering(whole []int) *Query {
	covering := *q
	covering.offset, covering.limit = 0, unlimited
	if q.grouping != nil {
		wider := *q.grouping
		wider.kept = whole
		covering.grouping = &wider
		return &covering
	}
	var outside variableSet
	for _, variable := range whole {
		outside.add(variable)
	}
	for _, key := range q.order {
		key.expression.collectVariables(&outside)
	}
	covering.root = covering.takeBranches(q.root, outside)
	return &covering
}

// takeBranches returns what is left of a group that starts the query.
func (q *Query) takeBranches(g *group, outside variableSet) *group {
	core := &group{filters: g.filters}
	for i, e := range g.elements {
		others := outside
		for _, other := range slices.Concat(g.elements, g.filters) {
			if other != e {
				others.addAll(&other.mentioned)
			}
		}
		b := branch{element: e}
		for variable := range q.Variables {
			if e.inScope.has(variable) && !others.has(variable) {
				b.own = append(b.own, variable)
			}
		}
		switch {
		case i == 0 && e.kind == unionElement && len(e.groups) == 1:
			core.add(newUnion(q.takeBranches(e.groups[0], others)))
		case e.canBranch() && b.own != nil && !e.mentioned.meetsOutside(&others, &core.certain):
			q.branches = append(q.branches, b)
		default:
			core.add(e)
		}
	}
	return core
}

func (e *element) canBranch() bool {
	return e.kind == tripleElement || e.kind == optionalElement || e.kind == unionElement && len(e.groups) > 1
}

// Limited reports whether the query has a LIMIT or an OFFSET.
func (q *Query) Limited() bool { return q.limit != unlimited || q.offset > 0 }

// branch is an element that shares only variables which the rest of the query is certain to have bound before it.
type branch struct {
	*element
	own []int
}

// zip returns the step that gives each solution its branches' first values, then their second, and so on.
func (r *run) zip(branches []branch, known scope) step {
	return func(next search) search {
		found, searches := make([][]rdf.ID, len(branches)), make([]search, len(branches))
		for i, b := range branches {
			searches[i] = r.planElement(b.element, known)(func() bool {
				for _, variable := range b.own {
					found[i] = append(found[i], r.row[variable])
				}
				return len(found[i]) <= maxSolutions*len(b.own) || r.stop(errSolutions)
			})
		}
		return func() bool {
			most := 1
			for i, search := range searches {
				found[i] = found[i][:0]
				if !search() || len(found[i]) == 0 {
					return r.err == nil
				}
				most = max(most, len(found[i])/len(branches[i].own))
			}
			goesOn := true
			for n := 0; n < most && goesOn; n++ {
				for i, b := range branches {
					values := found[i][min(n*len(b.own), len(found[i])-len(b.own)):]
					for k, variable := range b.own {
						r.row[variable] = values[k]
					}
				}
				goesOn = next()
			}
			for _, b := range branches {
				for _, variable := range b.own {
					r.row[variable] = 0
				}
			}
			return goesOn
		}
	}
}
