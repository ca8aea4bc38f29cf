package mapping

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/blank"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Request is some writes, as a merge makes them.
type Request struct {
	// Columns are those that the writes' rows have. They include the key.
	Columns []int
	Writes  []merge.Write
	// Remembered has the terms that rows had before the pod lost them.
	Remembered map[string]*Terms
	// Reversing has, by the index of each write that takes an earlier one back, the trace of that one.
	Reversing map[int]*Trace
	// Most, if set, is how many of the writes may be made at once.
	Most int
	// Check returns why a resource would not take a change, or nil.
	Check func(resource int, change rdf.Change) error
}

// Plan is what a request comes to.
type Plan struct {
	// Outcomes and Edits have an entry for each write.
	Outcomes []merge.Outcome
	Edits    []Edit
	// After is the table once all the edits are made.
	After *Table
}

// Edit is what a write changes. It is empty unless that is applied.
type Edit struct {
	// Old and New are the row's keys before and after. A row that is added has no Old, and one that is deleted no New.
	Old, New string
	// Changes has an entry for each resource. It deletes only what that holds, and inserts only what no resource held.
	Changes []rdf.Change
	// Trace is what a later write needs to reverse this one, and Reverses is set if this is such a write.
	Trace    *Trace
	Reverses bool
}

// attempt is a write that has been made in an overlay.
type attempt struct {
	Edit
	solutions []solution
	typed     []int
	overtaken bool
}

// errMoved is a write whose row is not as it was read.
var errMoved = errors.New("the row has changed")

// maxRounds is how often the writes are tried together, before one is tried alone.
const maxRounds = 4

// Plan tries the writes, and tries them again without those that fail.
func (t *Table) Plan(ctx context.Context, request Request) (*Plan, error) {
	plan := &Plan{Outcomes: make([]merge.Outcome, len(request.Writes)), Edits: make([]Edit, len(request.Writes)), After: t}
	fail := func(i int, cause error) {
		plan.Outcomes[i].Moved = errors.Is(cause, errMoved)
		if !plan.Outcomes[i].Moved {
			plan.Outcomes[i].Refused = cause.Error()
		}
	}
	var open []int
	for i, w := range request.Writes {
		if err := t.checkRow(request, w); err != nil {
			fail(i, err)
		} else if w.Op == merge.Insert && request.Reversing[i] == nil && slices.ContainsFunc(w.New, sheetcell.IsShortened) {
			fail(i, errors.New(merge.OnlyTheStart))
		} else {
			open = append(open, i)
		}
	}
	for round, most := 1, cmp.Or(request.Most, len(open)); len(open) > 0; {
		if round > maxRounds {
			most = 1
		}
		for ; len(open) > most; open = open[:len(open)-1] {
			plan.Outcomes[open[len(open)-1]].Later = true
		}
		attempts, after, err := t.try(ctx, request, open, fail)
		if err != nil {
			return nil, err
		}
		tried, faults := len(open), t.faults(after, attempts)
		// A new row may only repeat a value that an edit replaces, so the edits get another try without it.
		newFails := slices.ContainsFunc(open, func(i int) bool { return faults[i] != nil && request.Writes[i].Old == nil })
		open = slices.DeleteFunc(open, func(i int) bool {
			if attempts[i] == nil {
				// A delete that is not made changes what the others may remove.
				if request.Writes[i].Op != merge.Delete {
					tried--
				}
				return true
			}
			if faults[i] == nil || (newFails && request.Writes[i].Old != nil) {
				return false
			}
			fail(i, faults[i])
			return true
		})
		displaced := t.displaced(after, attempts)
		switch {
		case len(open) < tried:
			round++
		case len(open) > 1 && (displaced != nil || t.tooMuch(request, attempts)):
			most = len(open) / 2
		case len(open) == 1 && displaced != nil:
			fail(open[0], displaced)
			return plan, nil
		default:
			return plan, plan.conclude(ctx, t, after, request, attempts)
		}
	}
	return plan, nil
}

// tooMuch reports whether a resource would not take in one patch what it would take in several.
func (t *Table) tooMuch(request Request, attempts []*attempt) bool {
	var edits []Edit
	for _, a := range attempts {
		if a != nil {
			edits = append(edits, a.Edit)
		}
	}
	for resource := range t.documents {
		if sum := Sum(edits, resource); !sum.Empty() && request.Check(resource, sum) != nil {
			return true
		}
	}
	return false
}

// keyIn returns the key of one of a request's rows.
func (t *Table) keyIn(request Request, row merge.Row) string {
	values := make(merge.Row, len(t.Columns))
	for i, column := range request.Columns {
		values[column] = row[i]
	}
	return values.Key(t.Key)
}

func (t *Table) checkRow(request Request, w merge.Write) error {
	if t.onlySumsUp() {
		return errSummary
	}
	if w.Op == merge.Insert || w.Op == merge.Restore {
		if t.rows[t.keyIn(request, w.New)] != nil {
			return errMoved
		}
		return nil
	}
	key := t.keyIn(request, w.Old)
	switch {
	case !slices.Equal(t.Row(key, request.Columns), w.Old):
		return errMoved
	case t.root != none && len(t.cell(t.rows[key], t.root)) > 1:
		return errors.New("several subjects in the pod have this key; change one of them there")
	}
	return nil
}

// try makes some of the writes in an overlay, and returns the table that comes of it. Those that fail have no attempt.
func (t *Table) try(
	ctx context.Context,
	request Request,
	open []int,
	fail func(int, error),
) (attempts []*attempt, after *Table, err error) {
	o, attempts := t.newOverlay(), make([]*attempt, len(request.Writes))
	var doomed []string
	for _, i := range open {
		if w := request.Writes[i]; w.Op == merge.Delete {
			doomed = append(doomed, t.keyIn(request, w.Old))
		}
	}
	var spare map[string][]rdf.Triple
	if doomed != nil {
		if spare, err = o.spare(ctx, doomed, t.namedBy(request, open)); err != nil {
			return nil, nil, err
		}
	}
	var edits []Edit
	for _, i := range open {
		o.begin()
		a, err := o.write(request, request.Writes[i], request.Reversing[i], spare)
		for resource := 0; err == nil && resource < len(a.Changes); resource++ {
			if change := a.Changes[resource]; !change.Empty() {
				err = request.Check(resource, change)
			}
		}
		if err != nil {
			o.undo()
			fail(i, err)
			continue
		}
		attempts[i] = a
		edits = append(edits, a.Edit)
	}
	if edits == nil {
		return attempts, t, nil
	}
	documents := slices.Clone(t.documents)
	for resource := range documents {
		documents[resource] = Applied(Sum(edits, resource), documents[resource])
	}
	after, err = t.Table(ctx, documents)
	return attempts, after, err
}

func (o *overlay) write(request Request, w merge.Write, reversed *Trace, spare map[string][]rdf.Triple) (a *attempt, err error) {
	a = &attempt{Edit: Edit{Reverses: reversed != nil}}
	if w.Old != nil {
		a.Old = o.keyIn(request, w.Old)
	}
	if w.Op == merge.Delete {
		for _, t := range spare[a.Old] {
			if !reversed.shares(t) {
				o.remove(t)
			}
		}
		a.Changes = o.changes()
		return a, nil
	}
	e := &editor{overlay: o, seed: o.keyIn(request, w.New), relinked: map[int]bool{}}
	texts := map[int]string{}
	for i, column := range request.Columns {
		if slices.Contains(w.Columns, i) || (w.Old == nil && slices.Contains(o.Key, column)) {
			texts[column] = w.New[i]
		}
	}
	var remembered *Terms
	if w.Op == merge.Restore {
		remembered = request.Remembered[e.seed]
	}
	switch {
	case reversed != nil && w.Op == merge.Insert:
		e.bringBack(reversed)
	case remembered != nil:
		err = e.restore(remembered, texts)
	case w.Op == merge.Update:
		e.solutions = o.solutionsOf(o.rows[a.Old])
		if reversed != nil {
			e.earlier = o.solutionsIn(reversed.Terms)
			e.earlierHomes = reversed.Terms.Homes
		}
		err = e.setCells(texts)
	default:
		e.solutions = []solution{make(solution, len(o.variables))}
		err = e.setCells(texts)
	}
	if err != nil {
		return nil, err
	}
	a.New = o.keyOf(func(v int) rdf.Term { return first(e.solutions, v) })
	if a.New != a.Old && o.rows[a.New] != nil {
		return nil, errors.New("the pod has another row with this key")
	}
	a.Changes = o.changes()
	a.solutions = e.solutions
	a.typed = e.typed
	a.overtaken = o.overtaken
	return a, nil
}

func (p *Plan) conclude(ctx context.Context, before, after *Table, request Request, attempts []*attempt) (err error) {
	for _, a := range attempts {
		if a != nil {
			a.Trace = before.trace(a.Edit, after)
		}
	}
	if p.After, err = after.relabelled(ctx, attempts); err != nil {
		return err
	}
	own := map[string]bool{}
	for _, a := range attempts {
		if a != nil {
			own[a.Old], own[a.New] = true, true
		}
	}
	spread := false
	p.After.Changed(before, func(key string, _ []string) { spread = spread || !own[key] })
	for i, a := range attempts {
		if a != nil {
			p.Edits[i], p.Outcomes[i] = a.Edit, merge.Outcome{Spread: spread}
		}
		if a != nil && a.solutions != nil {
			p.Outcomes[i].Stored = p.After.Row(a.New, request.Columns)
		}
	}
	return nil
}

// first returns a variable's term in the first solution that has one.
func first(solutions []solution, v int) rdf.Term {
	if i := slices.IndexFunc(solutions, func(s solution) bool { return s[v].Bound() }); i >= 0 {
		return solutions[i][v]
	}
	return rdf.Term{}
}

// relabelled returns the table as the next reading will find it, since a blank node's label may
// follow from its values. It brings the attempts' keys up to date.
func (t *Table) relabelled(ctx context.Context, attempts []*attempt) (*Table, error) {
	documents := slices.Clone(t.documents)
	labels := map[rdf.Term]rdf.Term{}
	for resource, old := range t.documents {
		if !slices.ContainsFunc(old, rdf.Triple.HasBlank) {
			continue
		}
		documents[resource] = slices.Clone(old)
		blank.Label(t.resources[resource], documents[resource])
		for i, fresh := range documents[resource] {
			if fresh != old[i] {
				labels[old[i].Subject], labels[old[i].Object] = fresh.Subject, fresh.Object
			}
		}
	}
	if len(labels) == 0 {
		return t, nil
	}
	for _, a := range attempts {
		if a != nil && a.solutions != nil {
			a.New = t.keyOf(func(v int) rdf.Term { return cmp.Or(labels[first(a.solutions, v)], first(a.solutions, v)) })
		}
	}
	return t.Table(ctx, documents)
}
