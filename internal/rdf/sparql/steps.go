package sparql

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// search goes on from the solution in run.row, and leaves the row as it found it. It returns false to end the
// search: if the run has failed, or an EXISTS has its answer.
type search func() bool

// step makes a search that calls the next one for each way in which it can extend the solution.
type step func(next search) search

func sequence(steps ...step) step {
	return func(next search) search {
		for _, s := range slices.Backward(steps) {
			next = s(next)
		}
		return next
	}
}

func union(branches []step) step {
	return func(next search) search {
		var searches []search
		for _, branch := range branches {
			searches = append(searches, branch(next))
		}
		return func() bool {
			for _, branch := range searches {
				if !branch() {
					return false
				}
			}
			return true
		}
	}
}

func optional(body step) step {
	return func(next search) search {
		var matched bool
		try := body(func() bool {
			matched = true
			return next()
		})
		return func() bool {
			matched = false
			return try() && (matched || next())
		}
	}
}

func (r *run) filter(condition *expression) step {
	return func(next search) search {
		return func() bool {
			holds, _ := truth(r.evaluate(condition))
			return r.spend(1) && (!holds || next())
		}
	}
}

func (r *run) bind(variable int, value *expression) step {
	return func(next search) search {
		return func() bool {
			// Only in an EXISTS can the variable have a value already.
			before := r.row[variable]
			agrees := unify(&r.row[variable], r.evaluateID(value))
			ok := r.spend(1) && (!agrees || next())
			r.row[variable] = before
			return ok
		}
	}
}

// match joins a triple pattern, by one lookup for each solution.
func (r *run) match(nodes [3]Node) step {
	constants := r.constants(nodes)
	var positions, variables []int
	for position, node := range nodes {
		if !node.Term.Bound() {
			positions = append(positions, position)
			variables = append(variables, node.Variable)
		}
	}
	return func(next search) search {
		return func() bool {
			pattern, row := constants, r.row
			for i, position := range positions {
				pattern[position] = row[variables[i]]
			}
			triples := r.graph.Lookup(pattern)
			ok := r.spend(1)
			for at := 0; ok && at < len(triples); at++ {
				agrees := true // a variable may stand in two positions
				for i, position := range positions {
					agrees = agrees && unify(&row[variables[i]], triples[at][position])
				}
				ok = r.spend(1) && (!agrees || next())
				for i, position := range positions {
					row[variables[i]] = pattern[position]
				}
			}
			return ok
		}
	}
}

// unify gives a variable a value, or reports that it has another.
func unify(variable *rdf.ID, value rdf.ID) bool {
	if *variable == 0 {
		*variable = value
	}
	return value == 0 || *variable == value
}

func (r *run) values(variables []int, rows [][]rdf.Term) step {
	return r.joinTable(variables, r.lazyTable(len(variables), nil, func(t *table) bool {
		ids := make([]rdf.ID, len(variables))
		for _, row := range rows {
			for column, term := range row {
				ids[column] = r.id(term)
			}
			if !r.keep(t, ids) {
				return false
			}
		}
		return true
	}))
}

// solveApart joins the solutions that a step has by itself, with only the given variables' values.
func (r *run) solveApart(s step, variables []int, given *variableSet) step {
	return r.joinTable(variables, r.tableApart(s, variables, given))
}

func (r *run) tableApart(s step, variables []int, given *variableSet) func() *indexedTable {
	inputs, ids := r.query.listed(given), make([]rdf.ID, len(variables))
	var filling *table
	search := s(func() bool { return r.keep(filling, pick(ids, r.row, variables)) })
	return r.lazyTable(len(variables), inputs, func(t *table) bool {
		outer := r.row
		defer func() { r.row = outer }()
		r.row = make([]rdf.ID, len(outer))
		for _, variable := range inputs {
			r.row[variable] = outer[variable]
		}
		filling = t
		return r.spend(8+len(outer)/8) && search()
	})
}

// lazyTable fills a table when it is first needed, and again when some variables have other values. It gives nil if the run has failed.
func (r *run) lazyTable(width int, inputs []int, fill func(*table) bool) func() *indexedTable {
	var t *indexedTable
	filledFor, now := make([]rdf.ID, len(inputs)), make([]rdf.ID, len(inputs))
	return func() *indexedTable {
		pick(now, r.row, inputs)
		if t != nil && slices.Equal(now, filledFor) {
			return t
		}
		if t != nil {
			r.cells -= len(t.cells)
			r.spend(len(t.cells)) // for indexing it
		}
		copy(filledFor, now)
		t = &indexedTable{table: table{width: width}}
		if !fill(&t.table) {
			return nil
		}
		return t
	}
}

// pick copies some of the values in a row.
func pick(picked, row []rdf.ID, variables []int) []rdf.ID {
	for i, variable := range variables {
		picked[i] = row[variable]
	}
	return picked
}

// joinTable joins a table with a column for each of some variables.
func (r *run) joinTable(variables []int, filled func() *indexedTable) step {
	outer := make([]rdf.ID, len(variables))
	return func(next search) search {
		return func() bool {
			t := filled()
			if t == nil {
				return false
			}
			row := r.row
			ok := r.spend(1)
			for _, candidates := range t.candidates(pick(outer, row, variables)) {
				for at := 0; ok && at < len(candidates); at++ {
					agrees := true
					for column, id := range t.row(candidates[at]) {
						agrees = agrees && unify(&row[variables[column]], id)
					}
					ok = r.spend(1+t.width/4) && (!agrees || next())
					for column, variable := range variables {
						row[variable] = outer[column]
					}
				}
			}
			return ok
		}
	}
}

// indexedTable indexes each of its columns when it is first searched.
type indexedTable struct {
	table
	all     []int32
	columns []map[rdf.ID][]int32
}

// candidates returns the rows that may agree with some values: in the column that leaves the fewest, those that
// have the same value and those that have none.
func (t *indexedTable) candidates(values []rdf.ID) [2][]int32 {
	if t.columns == nil {
		t.all = countUp(t.rows)
		t.columns = make([]map[rdf.ID][]int32, t.width)
	}
	fewest := [2][]int32{t.all}
	for column, value := range values {
		if value == 0 {
			continue
		}
		if t.columns[column] == nil {
			t.columns[column] = map[rdf.ID][]int32{}
			for _, at := range t.all {
				id := t.row(at)[column]
				t.columns[column][id] = append(t.columns[column][id], at)
			}
		}
		if same, open := t.columns[column][value], t.columns[column][0]; len(same)+len(open) < len(fewest[0])+len(fewest[1]) {
			fewest = [2][]int32{same, open}
		}
	}
	return fewest
}

func countUp(n int) []int32 {
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}
