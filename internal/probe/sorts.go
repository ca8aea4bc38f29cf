package probe

import (
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

var sortProbes = []probe{
	{
		"sort-is-stable",
		"a sort keeps rows with equal values in their order",
		"a write that reorders rows leaves some of them out of order",
		func(b *trial) finding {
			// Some ways to sort are stable for short lists only.
			var rows, odd, even []row
			for i := range 50 {
				odd = append(odd, row{1, i})
				even = append(even, row{0, i})
				rows = append(rows, even[i], odd[i])
			}
			t := b.addTab(rows...)
			b.do(edits.SortDescending(t.Area(0, 0, len(rows), 2)))
			return expect(b.values(t), append(odd, even...))
		},
	},
	{
		"sort-moves-references",
		"a sort adjusts a formula's references as a copy does",
		"a formula in a row that was sorted refers to another row",
		func(b *trial) finding {
			t := b.addTab(row{1, formula("=A1*$A$1")}, row{2, nil})
			b.do(edits.SortDescending(t.Area(0, 0, 2, 2)))
			return expect(b.render(t, "FORMULA"), []row{{2}, {1, "=A2*$A$1"}})
		},
	},
	{
		"sort-needs-column", "a sort that names no column is refused", "",
		func(b *trial) finding {
			t := b.addTab(row{1}, row{2})
			sort := &sheets.SortRangeRequest{Range: t.Area(0, 0, 2, 1), SortSpecs: []*sheets.SortSpec{{SortOrder: "DESCENDING"}}}
			return b.expectRefusal(&request{SortRange: sort})
		},
	},
}
