package sparql

import (
	"slices"
	"testing"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// A covering has only true solutions, and each pair of a value and the whole variable's.
func TestACoveringLosesNoValue(t *testing.T) {
	seeds, smaller := 3000, 0
	if testing.Short() {
		seeds = 300
	}
	for seed := range seeds {
		graph := rdf.NewGraph(newGenerator(t, seed/20).graph())
		text := newGenerator(t, seed).query().text
		q := mustParse(t, text)
		q.offset, q.limit = 0, unlimited
		if len(q.Variables) == 0 || q.grouping != nil {
			continue
		}
		all, err := q.Witnesses(t.Context(), graph)
		if err != nil || all.Len() > mostRows {
			continue
		}
		covering, err := q.Covering([]int{0}).Witnesses(t.Context(), graph)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		distinct := func(s *Solutions, variables ...int) []string {
			return slices.Compact(slices.Sorted(slices.Values(rowsOf(s, variables, rdf.Term.String))))
		}
		var variables []int
		for v := range q.Variables {
			variables = append(variables, v)
			if !slices.Equal(distinct(all, 0, v), distinct(covering, 0, v)) {
				t.Fatalf("seed %d: ?%s differs in %s", seed, q.Variables[v], text)
			}
		}
		whole, covered := distinct(all, variables...), distinct(covering, variables...)
		if slices.ContainsFunc(covered, func(row string) bool { return !slices.Contains(whole, row) }) {
			t.Fatalf("seed %d: a false solution in %s", seed, text)
		}
		if len(covered) < len(whole) {
			smaller++
		}
	}
	if smaller < seeds/300 {
		t.Errorf("only %d coverings were smaller", smaller)
	}
}
