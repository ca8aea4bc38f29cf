package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/secret"
)

// faults returns, for each attempt, why it must not be made, given the table that all of them lead to.
func (t *Table) faults(after *Table, attempts []*attempt) []error {
	faults, own := make([]error, len(attempts)), map[string]bool{}
	for i, a := range attempts {
		if a != nil {
			faults[i] = after.verify(a)
			own[a.Old] = true
		}
	}
	// lost has the triples of the rows that nobody meant to go.
	lost, o := map[rdf.Triple]string{}, t.newOverlay()
	for _, key := range t.Keys {
		if after.rows[key] == nil && !own[key] {
			for _, c := range o.claims(t.rows[key]) {
				lost[c.triple] = key
			}
		}
	}
	for i, a := range attempts {
		for resource := 0; a != nil && len(lost) > 0 && resource < len(a.Changes); resource++ {
			for _, triple := range a.Changes[resource].Deletes {
				if key, needed := lost[triple]; needed && faults[i] == nil {
					faults[i] = fmt.Errorf(
						"the query would then no longer return the row %s, which shares this value; change it in the pod",
						secret.Excerpt(key, 100),
					)
				}
			}
		}
	}
	return faults
}

// displaced returns an error if the attempts make a row that none of them is about fail a condition, such as NOT EXISTS.
// It cannot tell which of them does. A row that only a LIMIT now leaves out does not count.
func (t *Table) displaced(after *Table, attempts []*attempt) error {
	if !t.query.Filtered() && !t.grouped() {
		return nil
	}
	lost := map[string]bool{}
	for _, key := range t.Keys {
		if after.rows[key] == nil {
			lost[key] = true
		}
	}
	for _, a := range attempts {
		if a != nil {
			delete(lost, a.Old)
		}
	}
	for i := 0; len(lost) > 0 && i < after.solutions.Len(); i++ {
		delete(lost, t.keyOf(func(v int) rdf.Term { return after.solutions.At(i, v) }))
	}
	if at := slices.IndexFunc(t.Keys, func(key string) bool { return lost[key] }); at >= 0 {
		return fmt.Errorf(
			"the query would then no longer return the row %s; make such a change in the pod",
			secret.Excerpt(t.Keys[at], 100),
		)
	}
	return nil
}

// verify returns why the table does not show a write as it was meant.
func (t *Table) verify(a *attempt) error {
	if a.solutions == nil {
		if t.rows[a.Old] != nil {
			return errors.New("the query would still return this row, since other rows need its triples or no rule writes them")
		}
		return nil
	}
	r := t.rows[a.New]
	for _, i := range a.typed {
		if r == nil {
			break
		}
		switch c := t.Columns[i]; {
		case r.values[i] == t.cellOf(a.solutions, c.variable).String():
		case a.overtaken:
			return errMoved
		case r.values[i] == "":
			return fmt.Errorf(
				"%s: the query would not return this value; it may need other cells filled in, or a filter may leave it out",
				c.Name,
			)
		default:
			return fmt.Errorf(
				"%s: the pod would then have %q here; type that, or change it in the pod",
				c.Name,
				secret.Excerpt(r.values[i], 100),
			)
		}
	}
	switch {
	case r == nil && a.overtaken:
		return errMoved
	case r == nil:
		return t.explainAbsence(a)
	case a.Old != a.New && t.rows[a.Old] != nil:
		return errors.New("its key cannot be changed here; change it back")
	}
	return nil
}

func (t *Table) explainAbsence(a *attempt) error {
	s := a.solutions[len(a.solutions)-1]
	var lacking []string
	for i, c := range t.Columns {
		x := t.variables[c.variable]
		switch {
		case !x.required || first(a.solutions, c.variable).Bound() || c.ReadOnly != "":
		case a.Old != "" && !slices.Contains(a.typed, i) && x.parent != none && s[x.parent].Bound():
			return fmt.Errorf(
				"the pod has no %s for %s, and the query needs one; type it too",
				c.Name,
				secret.Excerpt(shown(s[x.parent]), 100),
			)
		default:
			lacking = append(lacking, c.Name)
		}
	}
	if lacking != nil {
		return fmt.Errorf("the query returns only rows that have a value in %s", strings.Join(lacking, ", "))
	}
	for i, p := range t.query.Patterns() {
		subject, object := t.term(source{Node: p.Subject}, s), p.Object.Term
		matches := func(predicate rdf.Term) bool { return finds(t.graph, subject, predicate, object) }
		if p.Optional != 0 || !subject.Bound() || !p.Predicate.Term.Bound() || slices.ContainsFunc(p.Predicates(), matches) {
			continue
		}
		needed := strings.TrimSpace(p.Predicate.Term.String() + " " + object.String())
		switch _, known := t.apply(t.patterns[i], s); {
		case p.InUnion && a.Old == "":
			return fmt.Errorf(
				"the query would not return this row, since it needs one side of a UNION, such as %s; give rules that write that",
				needed,
			)
		case p.InUnion:
		case known:
			return fmt.Errorf("the query would not return this row, since no rule writes %s", needed)
		default:
			return fmt.Errorf(
				"the query would not return this row, since it needs a value for %s, which no column shows; select its variable",
				needed,
			)
		}
	}
	return errors.New("the query would not return this row, because of a filter or a limit; make such a change in the pod")
}
