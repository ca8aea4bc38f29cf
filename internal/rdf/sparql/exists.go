package sparql

import (
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

const (
	// cellsPerPart is what the plan of an EXISTS counts for in memory, for each of its patterns and clauses.
	cellsPerPart = 128
	// maxAnswerBytes bounds the answers that a run remembers. Past it, it starts afresh.
	maxAnswerBytes = 16 << 20
	answerOverhead = 48
)

// existence is the group of an EXISTS.
type existence struct {
	body  *group
	parts int
}

// existenceSearch is what a run keeps for one EXISTS.
type existenceSearch struct {
	variables []int
	// plans has one for each set of variables to which solutions have given values.
	plans map[variableSet]existencePlan
	// answers are found by those values. Without them, each level of nesting would multiply the work.
	answers map[string]bool
}

type existencePlan struct {
	row    []rdf.ID
	search search
}

// exists reports whether a group has a solution once the values of the solution in hand stand in for its variables.
func (r *run) exists(e *existence) bool {
	s := r.existences[e]
	if s == nil {
		s = &existenceSearch{r.query.listed(&e.body.anywhere), map[variableSet]existencePlan{}, map[string]bool{}}
		r.existences[e] = s
	}
	var given variableSet
	var key []byte
	for _, variable := range s.variables {
		if r.row[variable] != 0 {
			given.add(variable)
		}
		key = append(strconv.AppendUint(key, uint64(r.row[variable]), 32), ' ')
	}
	found, known := s.answers[string(key)]
	if !r.spend(8+len(s.variables)) || known {
		return found
	}
	plan, planned := s.plans[given]
	if !planned {
		plan = r.planExistence(e, &given)
		s.plans[given] = plan
	}
	outer := r.row
	for _, variable := range s.variables {
		plan.row[variable] = outer[variable]
	}
	r.row = plan.row
	found = r.err == nil && !plan.search()
	r.row = outer
	r.remember(s, string(key), found)
	return found
}

// planExistence returns a search that stops at its first solution. It has a row of its own, since planning may lengthen that.
func (r *run) planExistence(e *existence, given *variableSet) existencePlan {
	outerRow, outerGiven := r.row, r.given
	defer func() { r.row, r.given = outerRow, outerGiven }()
	r.row = make([]rdf.ID, len(r.query.Variables))
	r.given = given
	r.hold(len(r.row) + cellsPerPart*e.parts)
	step := r.planGroup(e.body, scope{*given, *given}, false)
	return existencePlan{r.row, step(func() bool { return false })}
}

func (r *run) remember(s *existenceSearch, key string, answer bool) {
	r.answerBytes += answerOverhead + len(key)
	if r.answerBytes > maxAnswerBytes {
		for _, other := range r.existences {
			other.answers = map[string]bool{}
		}
		r.answerBytes = 0
	}
	s.answers[key] = answer
}

// givenAmong returns those of some variables whose values come from outside the EXISTS that is being planned.
func (r *run) givenAmong(variables *variableSet) (given variableSet) {
	if r.given != nil {
		given = *r.given
		given.keepOnly(variables)
	}
	return given
}

// minus drops each solution that agrees with one of a group's, and has a value in common with it.
func (r *run) minus(e *element) step {
	if r.unfiltered() || e.mentioned == (variableSet{}) {
		return sequence()
	}
	body := e.groups[0]
	given := r.givenAmong(&body.anywhere)
	shared := r.query.listed(&e.mentioned)
	excluded := r.tableApart(r.planGroup(body, scope{given, given}, false), shared, &given)
	values := make([]rdf.ID, len(shared))
	return func(next search) search {
		return func() bool {
			t := excluded()
			if t == nil {
				return false
			}
			dropped := r.overlaps(t, pick(values, r.row, shared))
			return r.spend(1) && (dropped || next())
		}
	}
}

// overlaps reports whether a table has a row that agrees with some values, and has one of them.
func (r *run) overlaps(t *indexedTable, values []rdf.ID) bool {
	if slices.Max(values) == 0 {
		return false
	}
	for _, candidates := range t.candidates(values) {
		for _, at := range candidates {
			agrees, shares := true, false
			for column, id := range t.row(at) {
				if id != 0 && values[column] != 0 {
					agrees = agrees && id == values[column]
					shares = true
				}
			}
			if !r.spend(1+t.width/4) || agrees && shares {
				return true
			}
		}
	}
	return false
}
