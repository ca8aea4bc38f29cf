package grid_test

import (
	"testing"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

func TestOurStatusesAreToldFromPeoplesTexts(t *testing.T) {
	for text, ours := range map[string]bool{
		`Rounded: price was typed as "1.005".`: true,
		"Rounded: ask the customer.":           false,
		"Back without related rows of items, which the database no longer takes. They stay in the archive.": true,
		"Back without a receipt.": false,
	} {
		if got := grid.IsStatus(sheetcell.TextCell(text)); got != ours {
			t.Errorf("%q counts as ours: %t", text, got)
		}
	}
}
