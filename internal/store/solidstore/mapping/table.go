package mapping

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
)

// Table is the query's result on one version of the resources: a row for each key. It is used from one goroutine.
type Table struct {
	*Mapping
	// Keys are in the order of the result.
	Keys []string

	documents [][]rdf.Triple
	graph     *rdf.Graph
	solutions *sparql.Solutions
	rows      map[string]*row
	profiles  []profile
	memory    Memory
	room      room

	// The rest is worked out when first needed.
	roots map[rdf.Term]bool
	// holding has the resources of each triple, and of each pattern that was asked for.
	holding map[rdf.Encoded][]int
}

type row struct {
	values    merge.Row
	solutions []int
}

// Table runs the query on the triples of each resource.
func (m *Mapping) Table(ctx context.Context, documents [][]rdf.Triple) (t *Table, err error) {
	defer calls.Compute(ctx)()
	t = &Table{Mapping: m, documents: documents, graph: rdf.NewGraph(documents...), rows: map[string]*row{}, room: roomFor(documents)}
	if t.solutions, err = m.covering.Witnesses(ctx, t.graph); err != nil {
		return nil, err
	}
	if err := t.gatherRows(ctx); err != nil {
		return nil, err
	}
	for _, r := range t.rows {
		r.values = make(merge.Row, len(m.Columns))
	}
	t.profiles = make([]profile, len(m.variables))
	for i := range m.Columns {
		if err := t.fillColumn(i); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// fillColumn gives each row its text in a column, and the column its profile.
func (t *Table) fillColumn(column int) error {
	var seen tally
	variable := t.Columns[column].variable
	isKey := slices.Contains(t.Key, column)
	for _, r := range t.rows {
		term := t.solutions.At(r.solutions[0], variable)
		lines := cell{{term: term}}
		// Terms that look the same are one key.
		single := len(r.solutions) == 1 || isKey
		if !single {
			lines = t.cell(r, variable)
		}
		for _, l := range lines {
			if err := t.room.take(len(l.term.Value)); err != nil {
				return err
			}
		}
		switch {
		case isKey:
			r.values[column] = textOf(t.asKey(term))
		case single:
			r.values[column] = textOf(term)
		default:
			r.values[column] = lines.String()
		}
		seen.count(lines)
	}
	t.profiles[variable] = seen.profile()
	return nil
}

// gatherRows gives each key its solutions.
func (t *Table) gatherRows(ctx context.Context) (err error) {
	// A LIMIT decides which rows there are, but does not cut through one.
	admitted := t.solutions
	if t.query.Limited() {
		if admitted, err = t.query.Witnesses(ctx, t.graph); err != nil {
			return err
		}
	}
	for i := range admitted.Len() {
		key, err := t.keyAt(admitted, i)
		if err != nil {
			return err
		}
		if t.rows[key] == nil {
			if len(t.Keys) == t.MaxRows {
				return fmt.Errorf(
					"it returns more than %d rows, the most that a tab of these columns syncs; "+
						"check that its patterns are joined by shared variables, or narrow it with FILTER",
					t.MaxRows,
				)
			}
			if err := t.room.take(rowBytes); err != nil {
				return err
			}
			t.rows[key] = &row{}
			t.Keys = append(t.Keys, key)
		}
		if r := t.rows[key]; admitted == t.solutions {
			r.solutions = append(r.solutions, i)
		}
	}
	for i := 0; admitted != t.solutions && i < t.solutions.Len(); i++ {
		key, err := t.keyAt(t.solutions, i)
		if err != nil {
			return err
		}
		if r := t.rows[key]; r != nil {
			r.solutions = append(r.solutions, i)
		}
	}
	return nil
}

// keyAt returns the key of a solution, and takes room for the terms that it is made of.
func (t *Table) keyAt(solutions *sparql.Solutions, i int) (string, error) {
	size := 0
	key := t.keyOf(func(v int) rdf.Term {
		term := solutions.At(i, v)
		size += len(term.Value)
		return term
	})
	return key, t.room.take(size)
}

func (m *Mapping) keyOf(term func(variable int) rdf.Term) string {
	if len(m.Key) == 1 {
		return textOf(m.asKey(term(m.Columns[m.Key[0]].variable)))
	}
	values := make(merge.Row, len(m.Columns))
	for _, i := range m.Key {
		values[i] = textOf(m.asKey(term(m.Columns[i].variable)))
	}
	return values.Key(m.Key)
}

func (t *Table) cell(r *row, v int) cell {
	if t.onlySumsUp() {
		return t.groupsCell(r, v)
	}
	return t.newCell(v, slices.Clone(r.solutions), t.solutions.At)
}

// isRoot reports whether some row is about a node.
func (t *Table) isRoot(node rdf.Term) bool {
	if t.roots == nil && t.root != none {
		t.roots = map[rdf.Term]bool{}
		for i := range t.solutions.Len() {
			t.roots[t.solutions.At(i, t.root)] = true
		}
	}
	return t.roots[node]
}

// Row returns a row's values in some columns, or nil if there is no such row.
func (t *Table) Row(key string, columns []int) merge.Row {
	r := t.rows[key]
	if r == nil {
		return nil
	}
	values := make(merge.Row, len(columns))
	for i, column := range columns {
		values[i] = r.values[column]
	}
	return values
}

// Changed visits the rows that differ from those of an earlier table. columns is nil for a row that only one has.
func (t *Table) Changed(earlier *Table, visit func(key string, columns []string)) {
	for _, key := range t.Keys {
		old := earlier.rows[key]
		if old == nil {
			visit(key, nil)
			continue
		}
		var columns []string
		for i, value := range t.rows[key].values {
			if value != old.values[i] {
				columns = append(columns, t.Columns[i].Name)
			}
		}
		if columns != nil {
			visit(key, columns)
		}
	}
	for _, key := range earlier.Keys {
		if t.rows[key] == nil {
			visit(key, nil)
		}
	}
}

func (m *Mapping) solutionAt(all *sparql.Solutions, i int) solution {
	s := make(solution, len(m.variables))
	for v := range s {
		s[v] = all.At(i, v)
	}
	return s
}

func (t *Table) solutionsOf(r *row) (solutions []solution) {
	for _, i := range r.solutions {
		solutions = append(solutions, t.solutionAt(t.solutions, i))
	}
	return solutions
}
