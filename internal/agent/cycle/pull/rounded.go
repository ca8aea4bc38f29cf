package pull

import (
	"fmt"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// roundingNote tells of the numbers of a write that the store has rounded, since the tab is about to lose them too.
// A formula's result is not among them, as that is rounded when it is read.
func roundingNote(layout *binding.Layout, write merge.Write, stored merge.Row) string {
	if stored == nil {
		return ""
	}
	var parts []string
	for _, column := range write.Columns {
		c, typed := &layout.Columns[column], write.New[column]
		isNumber := c.Domain.Class == valuetype.DecimalClass || c.Domain.Class == valuetype.FloatClass
		if isNumber && stored[column] != typed && stored[column] == c.Domain.Round(typed) {
			parts = append(parts, fmt.Sprintf("%s was typed as %s", c.Header, merge.Quote(typed)))
		}
	}
	if parts == nil {
		return ""
	}
	return "Rounded: " + strings.Join(parts, "; ") + "."
}
