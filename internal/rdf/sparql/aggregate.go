package sparql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// grouping is how a query with GROUP BY or an aggregate makes one solution of many.
type grouping struct {
	keys []int
	// total is set if there is no GROUP BY. The one key is then a variable of our own, whose value is "all".
	total      bool
	aggregates []aggregate
	// after has HAVING and the SELECT expressions, which run once for each group.
	after *group
	// kept are the other variables that witnesses have.
	kept []int
}

// aggregate is a COUNT or a GROUP_CONCAT. Its result is the value of a variable of our own.
type aggregate struct {
	variable  int
	argument  *expression // nil for *
	distinct  bool
	joins     bool // for GROUP_CONCAT
	separator string
}

// GroupKeys returns the variables of GROUP BY, or nil if the query makes no groups. Aggregates without GROUP BY have one group,
// and for its key a variable without a name, whose value is "all".
func (q *Query) GroupKeys() []int {
	if q.grouping == nil {
		return nil
	}
	return slices.Clone(q.grouping.keys)
}

// Aggregated reports whether an aggregate reads a variable that differs within a group.
func (q *Query) Aggregated(variable int) bool {
	if q.grouping == nil || slices.Contains(q.grouping.keys, variable) {
		return false
	}
	return slices.ContainsFunc(q.grouping.aggregates, func(a aggregate) bool {
		return a.argument == nil && q.root.inScope.has(variable) || slices.Contains(q.Sources(a.variable), variable)
	})
}

// solveGroups returns the result for the solutions of the WHERE clause.
func (r *run) solveGroups(found *table) (*Solutions, error) {
	g := r.query.grouping
	groups := partition(found, g.keys)
	if g.total && found.rows == 0 {
		groups = [][]int32{nil}
	}
	summaries := table{width: found.width}
	var members [][]int32 // of each of the summaries
	var current []int32
	var steps []step
	for _, e := range slices.Concat(r.filters(g.after), g.after.elements) {
		steps = append(steps, r.planElement(e, scope{}))
	}
	finish := sequence(steps...)(func() bool {
		members = append(members, current)
		return r.keep(&summaries, r.row)
	})
	summary := make([]rdf.ID, found.width)
	for _, current = range groups {
		r.summarize(summary, found, current)
		r.row = summary
		if r.err != nil || !finish() {
			return nil, r.err
		}
	}
	order := r.arrange(&summaries)
	if r.err != nil {
		return nil, r.err
	}
	if g.kept == nil || found.rows == 0 {
		return &Solutions{r.terms, summaries, order}, nil
	}
	return &Solutions{r.terms, *found, g.witnesses(found, &summaries, order, members)}, nil
}

// partition returns the rows of each combination of values in some columns.
func partition(t *table, columns []int) (groups [][]int32) {
	numbers := distinct(t, countUp(t.rows), columns)
	order := sortByRank(countUp(t.rows), numbers)
	start := 0
	for end := 1; end <= len(order); end++ {
		if end == len(order) || numbers[order[end]] != numbers[order[start]] {
			groups = append(groups, order[start:end])
			start = end
		}
	}
	return groups
}

// witnesses returns a row for each combination of the kept variables in each group. It overwrites the rest of those rows with their
// summaries.
func (g *grouping) witnesses(found, summaries *table, order []int32, members [][]int32) (witnesses []int32) {
	numbers := distinct(found, countUp(found.rows), slices.Concat(g.keys, g.kept))
	seen := make([]bool, found.rows)
	kept := make([]rdf.ID, len(g.kept))
	for _, summary := range order {
		for _, at := range members[summary] {
			if seen[numbers[at]] {
				continue
			}
			seen[numbers[at]] = true
			row := found.row(at)
			pick(kept, row, g.kept)
			copy(row, summaries.row(summary))
			for i, variable := range g.kept {
				row[variable] = cmp.Or(row[variable], kept[i])
			}
			witnesses = append(witnesses, at)
		}
	}
	return witnesses
}

// summarize gives a row the keys and the aggregates of one group.
func (r *run) summarize(summary []rdf.ID, found *table, members []int32) {
	g := r.query.grouping
	for _, variable := range g.keys {
		if g.total {
			summary[variable] = r.id(newPlain("all"))
		} else {
			summary[variable] = found.row(members[0])[variable]
		}
	}
	for _, a := range g.aggregates {
		ids := r.argumentsOf(a, found, members)
		if a.distinct {
			slices.Sort(ids)
			ids = slices.Compact(ids)
		}
		if a.joins {
			summary[a.variable] = r.id(r.join(ids, a.separator))
		} else {
			values := slices.DeleteFunc(ids, func(id rdf.ID) bool { return id == 0 })
			summary[a.variable] = r.id(newInteger(len(values)))
		}
	}
}

// argumentsOf returns an aggregate's argument in each of some rows. For *, that is a number which equal solutions share.
func (r *run) argumentsOf(a aggregate, found *table, members []int32) []rdf.ID {
	if a.argument == nil && r.solutionNumbers == nil {
		r.solutionNumbers = distinct(found, countUp(found.rows), r.query.named(&r.query.root.inScope))
	}
	if !r.spend(1 + 2*len(members)) {
		return nil
	}
	ids := make([]rdf.ID, len(members))
	for i := 0; i < len(members) && r.err == nil; i++ {
		if a.argument == nil {
			ids[i] = rdf.ID(r.solutionNumbers[members[i]]) + 1
		} else {
			r.row = found.row(members[i])
			ids[i] = r.evaluateID(a.argument)
		}
	}
	return ids
}

// join is GROUP_CONCAT. The standard leaves the order open, and a cell must not change with the order of the triples, so it sorts.
func (r *run) join(ids []rdf.ID, separator string) rdf.Term {
	values := make([]value, len(ids))
	size := -len(separator)
	for i, id := range ids {
		t := r.terms.term(id)
		if t.Kind != rdf.Literal && t.Kind != rdf.IRI {
			return rdf.Term{}
		}
		size += len(separator) + len(t.Value)
		if !r.spendOn(t) || !r.fits(size) {
			return rdf.Term{}
		}
		values[i] = valueOf(t)
	}
	slices.SortFunc(values, func(a, b value) int {
		if !r.goesOn() {
			return 0
		}
		return cmp.Or(a.order(&b), a.term.Compare(b.term))
	})
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.term.Value
	}
	r.spend(len(values) * len(separator) / 32)
	return newPlain(strings.Join(texts, separator))
}
