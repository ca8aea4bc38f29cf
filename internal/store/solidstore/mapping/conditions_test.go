package mapping_test

import (
	"testing"
)

const leftOut = "refused: the query would not return this row, because of a filter or a limit; make such a change in the pod"

func TestRowsThatAGroupOfPatternsLeavesOut(t *testing.T) {
	for _, condition := range []string{`FILTER NOT EXISTS {?s x:state "gone"}`, `MINUS {?s x:state "gone"}`} {
		setup{query: "SELECT * {?s x:name ?name; x:at/x:city ?city OPTIONAL {?s x:state ?state} " + condition + "}", data: `
			x:a x:name "Ash", x:a x:at x:p, x:p x:city "Gent", x:b x:name "Box", x:b x:state "gone", x:b x:at x:p`}.tell(t,
			story{"an edit", "update Ash;state=new", want(`+x:a x:state "new"`)},
			story{"one that would hide its row", "update Ash;state=gone", want(leftOut)},
			story{"a hidden row's key", "insert;s=x:b;name=Bay;city=Gent", want(leftOut)},
			story{"a delete spares what a hidden row needs", "delete Ash", want(`-x:a x:name "Ash"`, `-x:a x:at x:p`)},
		)
	}
}

func TestThePatternsOfAConditionAreNotWritten(t *testing.T) {
	setup{query: "SELECT * {?s x:name ?name FILTER EXISTS {?s a x:T}}", data: `x:a x:name "Ash", x:a a x:T, x:b a x:T`}.tell(t,
		story{"deleted", "delete Ash", want(`-x:a x:name "Ash"`)},
		story{"added", "insert;s=x:b;name=Box & insert;s=x:c;name=Fir", want(`+x:b x:name "Box"`, leftOut)},
	)
}

func TestAnEditMayNotHideAnotherRow(t *testing.T) {
	const refused = "refused: the query would then no longer return the row x:b; make such a change in the pod"
	const data = `x:a x:name "Ash", x:b x:name "Box", x:c x:name "Fir", x:c x:replaces x:z`
	s := setup{query: "SELECT * {?s x:name ?name OPTIONAL {?s x:replaces ?old} FILTER NOT EXISTS {?new x:replaces ?s}}", data: data}
	s.tell(t,
		story{"alone", "update Ash;old=x:b", want(refused)},
		story{"before another, which waits", "update Ash;old=x:b & update Fir;name=Fig", want(refused)},
		story{"after another", "update Fir;name=Fig & update Ash;old=x:b", want(`-x:c x:name "Fir"`, `+x:c x:name "Fig"`)},
	)
	f := s.open(t)
	if plan := f.plan(f.write("update Ash;old=x:b"), f.write("update Fir;name=Fig")); !plan.Outcomes[1].Later {
		t.Errorf("the other write came to %+v", plan.Outcomes[1])
	}
	setup{query: "SELECT * {?s x:name ?name MINUS {?s a x:Gone}} ORDER BY ?name LIMIT 2", data: data}.tell(t,
		story{"but a LIMIT may", "insert;s=x:d;name=Alder", want(`+x:d x:name "Alder"`)},
	)
}
