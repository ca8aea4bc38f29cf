package merge_test

import (
	"testing"

	"github.com/sheetsync/sheetsync/internal/merge"
)

// The first text is any that a damaged base may hold.
func FuzzLabels(f *testing.F) {
	f.Add("", "Ann", "1:2:")
	f.Add("0:99:short", "", "x")
	f.Add("3:-1:", "7:1:x", "")
	f.Fuzz(func(t *testing.T, saved, first, second string) {
		merge.Known{Values: merge.Row{"1"}, Labels: merge.Labels(saved)}.AsShown()

		var none merge.Labels
		labels := none.With(11, "replaced").With(2, first).With(11, second)
		if labels.At(2) != first || labels.At(11) != second || labels.At(1) != "" {
			t.Errorf("%q does not have just %q and %q", labels, first, second)
		}
		if moved, want := labels.Moved([]int{11, -1, 2}), none.With(2, first).With(0, second); moved != want {
			t.Errorf("got %q after a move, want %q", moved, want)
		}
	})
}
