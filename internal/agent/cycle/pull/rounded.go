package pull

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// roundingNote tells of the numbers of a write that the store has rounded, since the tab is about to lose them too.
// A formula's result is not among them, as the formula stays.
func roundingNote(layout *binding.Layout, pull merge.Pull, stored merge.Row) string {
	if stored == nil {
		return ""
	}
	var parts []string
	for _, column := range pull.Columns {
		c, typed := &layout.Columns[column], pull.New[column]
		if stored[column] != typed && pull.Row.Mark(column) == merge.Typed && roundsTo(c.Domain, typed, stored[column]) {
			parts = append(parts, fmt.Sprintf("%s was typed as %s", c.Header, merge.Quote(typed)))
		}
	}
	if parts == nil {
		return ""
	}
	return "Rounded: " + strings.Join(parts, "; ") + "."
}

// roundsTo tells a number that its column has rounded from one that a trigger has replaced.
func roundsTo(d valuetype.Domain, typed, stored string) bool {
	if d.Class != valuetype.FloatClass {
		return d.Class == valuetype.DecimalClass && stored == d.Round(typed)
	}
	// The domain does not know the decimals of a column such as DOUBLE(8,2), so those of the stored value count.
	before, typedErr := strconv.ParseFloat(typed, 64)
	after, storedErr := strconv.ParseFloat(stored, 64)
	_, decimals, _ := strings.Cut(strconv.FormatFloat(after, 'f', -1, 64), ".")
	isNear := typedErr == nil && storedErr == nil && math.Abs(before-after) < math.Pow10(-len(decimals))
	return isNear || stored == d.Round(typed)
}
