package mapping_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
)

var labelled = setup{query: "SELECT * {?s x:name|x:label ?name OPTIONAL {?s x:tag|x:word ?tag}}", data: `
	x:a x:name "Ash", x:b x:label "Box"@en, x:b x:word "low", x:c x:name "Fir", x:c x:label "Fir", x:c x:tag "one", x:c x:word "two"`}

func TestAChoiceOfPredicates(t *testing.T) {
	same(t, labelled.open(t).lines(), want("x:a|Ash|", "x:b|Box|low", "x:c|Fir|one\ntwo"))
	labelled.tell(
		t,
		story{"a value keeps its predicate", "update Box;name=Bay", want(`-x:b x:label "Box"@en`, `+x:b x:label "Bay"@en`)},
		story{"or both", "update Fir;name=Fig", want(`-x:c x:name "Fir"`, `+x:c x:name "Fig"`, `-x:c x:label "Fir"`, `+x:c x:label "Fig"`)},
		story{"each line keeps its own", "update Fir;tag=one\nzwei", want(`-x:c x:word "two"`, `+x:c x:word "zwei"`)},
		story{"a blank gets the first", "update Ash;tag=tall", want(`+x:a x:tag "tall"`)},
		story{"a line gets that of the others", "update Box;tag=low\ngreen", want(`+x:b x:word "green"`)},
		story{"or the first of theirs", "update Fir;tag=one\ntwo\nthree", want(`+x:c x:tag "three"`)},
		story{"cleared", "update Fir;tag=", want(`-x:c x:tag "one"`, `-x:c x:word "two"`)},
		story{"a required one cannot be", "update Box;name=", want("refused: the query returns only rows that have a value in name")},
		story{"a new row", "insert;s=x:d;name=Yew;tag=old", want(`+x:d x:name "Yew"`, `+x:d x:tag "old"`)},
		story{"deleted", "delete Fir", want(`-x:c x:name "Fir"`, `-x:c x:label "Fir"`, `-x:c x:tag "one"`, `-x:c x:word "two"`)},
		story{
			"renamed",
			"update Box;s=x:z",
			want(`-x:b x:label "Box"@en`, `+x:z x:label "Box"@en`, `-x:b x:word "low"`, `+x:z x:word "low"`),
		},
	)
}

func TestAChoiceOfPredicatesInAPath(t *testing.T) {
	setup{query: "SELECT ?s ?city {?s a|x:kind x:T OPTIONAL {?s (x:home|x:at)/(x:city|x:town) ?city}}", data: `
		x:a x:kind x:T, x:a x:at x:p, x:p x:town "Gent", x:b a x:T, x:b x:at x:q, x:q x:zip "1", x:c a x:T`}.tell(t,
		story{"changed", "update Gent;city=Ieper", want(`-x:p x:town "Gent"`, `+x:p x:town "Ieper"`)},
		story{"removed", "update Gent;city=", want(`-x:p x:town "Gent"`, `-x:a x:at x:p`)},
		story{"on the node that is there", "update x:b;city=Spa", want(`+x:q x:city "Spa"`)},
		story{"on a new node", "update x:c;city=Spa", want(`+x:c x:home r:/doc0#new`, `+r:/doc0#new x:city "Spa"`)},
		story{"a constant", "insert;s=x:d", want(`+x:d a x:T`)},
		story{"deleted", "delete Gent", want(`-x:a x:kind x:T`, `-x:a x:at x:p`, `-x:p x:town "Gent"`)},
	)
	setup{query: "SELECT * {?s x:name ?name OPTIONAL {?s ^(x:has|x:holds) ?bed}}", data: `x:a x:name "Ash", x:n x:holds x:a`}.tell(t,
		story{"turned round", "update Ash;bed=x:n\nx:m", want(`+x:m x:holds x:a`)},
	)
}

func TestANewValueGoesWhereTheOtherPredicateIs(t *testing.T) {
	setup{
		query: "SELECT * {?s x:name ?name OPTIONAL {?s x:phone|x:tel ?tel}}",
		data:  `x:a x:name "Ash", x:b x:name "Box" | x:b x:tel "1"`,
	}.tell(
		t,
		story{"filled", "update Ash;tel=2", want(`1+x:a x:phone "2"`)},
	)
}

// Whichever predicates the values have, an edit does to them what it would do if they all had the first.
func TestAChoiceIsEditedLikeOnePredicate(t *testing.T) {
	const query = `SELECT ?s ?name ?tag ?city {?s x:name|x:name2 ?name OPTIONAL {?s x:tag|x:tag2 ?tag}
		OPTIONAL {?s (x:at|x:at2)/(x:city|x:city2) ?city}}`
	const data = `x:a x:name "A", x:a x:tag "1", x:a x:tag "2", x:a x:at x:p, x:a x:at x:q, x:p x:city "1", x:q x:city "2",
		x:b x:name "B", x:b x:name "3", x:b x:at x:p, x:c x:name "C", x:c x:at x:r, x:r x:zip "9"`
	merged := strings.NewReplacer("name2", "name", "tag2", "tag", "at2", "at", "city2", "city")
	plainQuery := strings.NewReplacer("|x:name2", "", "|x:tag2", "", "|x:at2", "", "|x:city2", "").Replace(query)
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		var mixed []string
		for triple := range strings.SplitSeq(data, ",") {
			terms := strings.Fields(triple)
			second := fmt.Sprintf("%s %s2 %s", terms[0], terms[1], terms[2])
			mixed = append(mixed, oneOf(triple, second, triple+","+second))
		}
		write := oneOf("update A", "update x:b", "update C", "insert;s=x:d;name=D", "delete A", "delete x:b")
		for _, column := range []string{"name", "tag", "city"} {
			if random.IntN(2) == 0 && !strings.HasPrefix(write, "delete") {
				write += ";" + column + "=" + oneOf("", "1", "2", "3", "1\n2", "1\n3", "1\n2\n3")
			}
		}
		outcome := func(s setup) []string {
			f := s.open(t)
			lines := strings.Split(merged.Replace(strings.Join(effects(f.plan(f.write(write)), 1), "\x00")), "\x00")
			return slices.Compact(slices.Sorted(slices.Values(lines)))
		}
		got, wanted := outcome(setup{query: query, data: strings.Join(mixed, ",")}), outcome(setup{query: plainQuery, data: data})
		if !slices.Equal(got, wanted) {
			t.Fatalf("seed %d: %q on %s\n got %q\nwant %q", seed, write, mixed, got, wanted)
		}
	}
}

func TestARestoredRowHasItsPredicates(t *testing.T) {
	f := setup{query: labelled.query, data: `x:a x:name "Ash"`}.open(t)
	f.remembered = map[string]*mapping.Terms{"x:b": labelled.open(t).Terms("x:b")}
	same(t, effects(f.plan(f.write("restore;s=x:b;name=Bay;tag=low")), 1), want(`+x:b x:label "Bay"@en`, `+x:b x:word "low"`))
}
