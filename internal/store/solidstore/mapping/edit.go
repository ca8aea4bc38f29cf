package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// editor changes one row in an overlay.
type editor struct {
	*overlay
	solutions []solution
	// seed makes the IRIs of new nodes the same each time that the write is planned.
	seed string
	// typed has the columns whose text was changed, and relinked the variables that may have new nodes.
	typed    []int
	relinked map[int]bool
	// former is set for a row that is put back: see Terms.
	former map[string][]rdf.Term
	// earlier and earlierHomes are set for an update that takes another back. They are the row's terms before that one.
	earlier      []solution
	earlierHomes map[string][]string
}

// setCells gives some columns new texts. A node comes before the values that hang on it.
func (e *editor) setCells(texts map[int]string) error {
	var columns []int
	for i, c := range e.Columns {
		if text, given := texts[i]; given && text != e.cellOf(e.solutions, c.variable).String() {
			columns = append(columns, i)
		}
	}
	depth := func(column int) int { return e.variables[e.Columns[column].variable].depth }
	slices.SortStableFunc(columns, func(a, b int) int { return depth(a) - depth(b) })
	for _, i := range columns {
		if err := e.setCell(i, texts[i]); err != nil {
			return fmt.Errorf("%s: %w", e.Columns[i].Name, err)
		}
	}
	e.typed = columns
	return nil
}

func (e *editor) setCell(column int, text string) error {
	v := e.Columns[column].variable
	old := e.cellOf(e.solutions, v)
	swaps, err := old.swaps(old.split(text, e.profile(v).lists && !slices.Contains(e.Key, column)))
	if err != nil {
		return err
	}
	adding := 0
	for _, s := range swaps {
		if !s.term.Bound() {
			adding++
		}
	}
	others := old.terms()
	for _, s := range swaps {
		term := e.earlierTerm(v, s.text, s.line)
		if s.text != "" && !term.Bound() {
			if term, err = e.termFor(v, s.text, cmp.Or(e.formerKind(v, s.text), s.term), others); err != nil {
				return err
			}
		}
		switch {
		case !term.Bound():
			err = e.removeLine(v, s.line)
		case s.term.Bound():
			err = e.replace(v, s.line, term)
		default:
			err = e.extend(v, term, s.parent, adding)
			adding--
		}
		if err != nil {
			return err
		}
	}
	e.relinked[v] = true
	return nil
}

// with returns a solution in which a variable has another term, and nothing is known of what hangs on that.
func (e *editor) with(s solution, v int, term rdf.Term) solution {
	s = slices.Clone(s)
	for other := range s {
		if !e.variables[v].identifies && e.below(other, v) {
			s[other] = rdf.Term{}
		}
	}
	s[v] = term
	return s
}

// replace changes a line's term into another, or into none.
func (e *editor) replace(v int, old line, fresh rdf.Term) error {
	var left []rdf.Term
	for i, s := range e.solutions {
		if parent := e.variables[v].parent; s[v] != old.term || (parent != none && s[parent] != old.parent) {
			continue
		}
		e.solutions[i] = e.with(s, v, fresh)
		for _, r := range e.rules {
			if !e.owns(v, r) {
				continue
			}
			before, had := e.apply(r, s)
			after, has := e.apply(r, e.solutions[i])
			if had && e.variables[v].identifies && before.Subject != after.Subject {
				left = append(left, before.Subject)
			}
			if had != has || before != after {
				e.swapTriple(r, before, had, after, has)
			}
		}
	}
	if slices.ContainsFunc(slices.Compact(left), e.mentions) {
		return errors.New("the pod says more about this subject than the row does, so it cannot be renamed here; change it back")
	}
	return nil
}

func (e *editor) swapTriple(r rule, before rdf.Triple, had bool, after rdf.Triple, has bool) {
	held := false
	if had {
		before, held = e.held(r, before)
		e.overtaken = e.overtaken ||
			(!held && e.graph.Has(before) && !slices.ContainsFunc(e.steps, func(s step) bool { return s.triple == before }))
	}
	if held {
		e.remove(before)
	}
	// A pattern in an OPTIONAL may not be the one that gave the value.
	if !has || (!held && !r.given) {
		return
	}
	var former []int
	if held {
		former = e.holders(before.Subject, before.Predicate, before.Object)
		// The triple may be one that this write has put back.
		if i := slices.IndexFunc(e.steps, func(s step) bool { return s.triple == before && s.homes != nil }); i >= 0 {
			former = e.steps[i].homes
		}
	}
	if held && r.object.template != nil && !r.object.template.Kind.Bound() {
		if term, err := makeTerm(before.Object, after.Object.Value); err == nil {
			after.Object = term
		}
	}
	e.add(after, e.homesFor(r, after, former))
}

// extend gives a variable one more term. The other arguments are those of host.
func (e *editor) extend(v int, term, wanted rdf.Term, adding int) error {
	term = e.asHeld(v, term)
	before, s, err := e.host(v, term, wanted, adding)
	if err != nil {
		return err
	}
	s = e.with(s, v, term)
	isNew := func(other int) bool { return s[other] != before[other] && s[other].Bound() }
	for _, r := range e.rules {
		if r.passive || !slices.ContainsFunc(r.variables, isNew) && !slices.ContainsFunc(r.needs, isNew) {
			continue
		}
		for _, t := range e.triplesFor(r, s, isNew) {
			if _, held := e.held(r, t); !held {
				e.add(t, e.homesFor(r, t, nil))
			}
		}
	}
	// A solution that this one only adds to is of no more use.
	for other := range s {
		if before[other].Bound() && before[other] != s[other] {
			e.solutions = append(e.solutions, s)
			return nil
		}
	}
	copy(before, s)
	return nil
}
