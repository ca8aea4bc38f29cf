package table_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

func TestReorderMovesAllButTheAnchoredColumns(t *testing.T) {
	const seed = 1
	random := rand.New(rand.NewPCG(seed, 0))
	for name, order := range map[string]table.Reordering{
		"runs that share a number": {Places: slices.Concat([]int{50}, sheetcell.Sequence(50), []int{52, 51})},
		"around a column":          {Places: random.Perm(40), Anchored: []int{2}},
		"with staged numbers":      {Places: random.Perm(10_001), Anchored: []int{2}},
	} {
		withTab(t, threeOrders()[:1], func(r *rig) {
			order.Top = 1
			rows, want := make([]row, len(order.Places)), make([]string, len(order.Places))
			for from, to := range order.Places {
				rows[from] = row{from, nil, from, from}
				third := from
				if order.Anchored != nil {
					third = to
				}
				want[to] = fmt.Sprintf("%d||%d|%d", from, third, from)
				order.Places[from] += order.Top
			}
			r.sheet.InsertRows(title, 2, len(rows))
			r.sheet.Set(title, "A2", rows)
			r.startRun()
			r.must(r.try(func(t *table.Table) error {
				step, err := r.editor.Reorder(r.Context(), t, order)
				if err != nil {
					return err
				}
				return r.apply(step)
			}))
			r.Log(name)
			r.wantAtTheEnd(append([]string{"id|name"}, want...)...)
		})
	}
}
