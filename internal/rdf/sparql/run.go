package sparql

import (
	"context"
	"regexp"
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// terms numbers the terms of a graph, and after them those that a query adds. Equal terms have equal IDs.
type terms struct {
	stored *rdf.Dictionary
	added  rdf.Dictionary
}

func (t *terms) term(id rdf.ID) rdf.Term {
	if stored := rdf.ID(t.stored.Len()); id > stored {
		return t.added.Term(id - stored)
	}
	return t.stored.Term(id)
}

// table holds rows of IDs, with zero for no value.
type table struct {
	width, rows int
	cells       []rdf.ID
}

func (t *table) row(at int32) []rdf.ID { return t.cells[int(at)*t.width:][:t.width] }

// run is the state of one evaluation.
type run struct {
	ctx   context.Context
	query *Query
	graph *rdf.Graph
	terms terms
	err   error

	row     []rdf.ID   // the solution that is being built, and after it the keys of joins
	stack   []rdf.Term // the arguments of the calls that are under way
	growths map[probe]float64
	regexes map[regexSource]*regexp.Regexp

	// given has the variables with values from outside, while an EXISTS is being planned. It is nil otherwise.
	given       *variableSet
	existences  map[*existence]*existenceSearch
	answerBytes int
	// solutionNumbers is for COUNT(*).
	solutionNumbers []int32

	steps, nextCheck, cells, computedBytes int
	// regexSizes is the sum of those in regexes.
	regexSizes int
}

func (q *Query) newRun(ctx context.Context, g *rdf.Graph) *run {
	return &run{
		ctx: ctx, query: q, graph: g, terms: terms{stored: g.Terms()}, err: ctx.Err(),
		row: make([]rdf.ID, len(q.Variables)), growths: map[probe]float64{}, regexes: map[regexSource]*regexp.Regexp{},
		existences: map[*existence]*existenceSearch{},
	}
}

func (r *run) solve() (*Solutions, error) {
	found := table{width: len(r.row)}
	plan := r.planGroup(r.query.root, scope{}, false)
	if r.query.branches != nil {
		plan = sequence(plan, r.zip(r.query.branches, r.query.root.scope))
	}
	search := plan(func() bool { return r.keep(&found, r.row[:found.width]) })
	if r.err != nil || !search() {
		return nil, r.err
	}
	if r.query.grouping != nil {
		return r.solveGroups(&found)
	}
	order := r.arrange(&found)
	if r.err != nil {
		return nil, r.err
	}
	return &Solutions{r.terms, found, order}, nil
}

// stop ends the run with an error, and returns false.
func (r *run) stop(err error) bool {
	if r.err == nil {
		r.err = err
	}
	r.nextCheck = 0
	return false
}

// spend counts work, and reports whether the run may go on.
func (r *run) spend(steps int) bool {
	r.steps += steps
	return r.steps < r.nextCheck || r.check()
}

func (r *run) check() bool {
	if r.steps > stepLimit.on(r.graph) {
		return r.stop(errSteps)
	}
	if err := r.ctx.Err(); err != nil || r.err != nil {
		return r.stop(err)
	}
	r.nextCheck = r.steps + 4096
	return true
}

// keep adds a row to a table, and reports whether the run may go on.
func (r *run) keep(t *table, row []rdf.ID) bool {
	if t.rows == maxSolutions {
		return r.stop(errSolutions)
	}
	if !r.hold(len(row)) {
		return false
	}
	if len(t.cells)+len(row) > cap(t.cells) {
		// By itself, append would copy a large table many more times.
		t.cells = slices.Grow(t.cells, min(len(t.cells), cellLimit.on(r.graph)-r.cells)+len(row))
	}
	t.rows++
	t.cells = append(t.cells, row...)
	return true
}

func (r *run) hold(cells int) bool {
	r.cells += cells
	return r.cells <= cellLimit.on(r.graph) || r.stop(errCells)
}

// id returns the ID of any term, or zero for none.
func (r *run) id(t rdf.Term) rdf.ID {
	if !t.Bound() {
		return 0
	}
	if id := r.terms.stored.Find(t); id != 0 {
		return id
	}
	before := r.terms.added.Len()
	id := r.terms.added.Add(t)
	if int(id) > before {
		const overhead = 128 // of a term and its place in the dictionary, which doubles as it grows
		r.computedBytes += overhead + len(t.Value) + len(t.Datatype) + len(t.Language)
		if r.computedBytes > computedLimit.on(r.graph) {
			r.stop(errComputed)
		}
	}
	return rdf.ID(r.terms.stored.Len()) + id
}

// goesOn is for sorting, which must notice a cancelled context but has a bounded cost, and so counts no steps.
func (r *run) goesOn() bool {
	r.nextCheck--
	return r.spend(0)
}
