package binding

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/store"
)

// offeredAtFirst returns the columns that a first sync may show without being asked. A report whose tab has a status column
// has only lost its records, and is not to show the columns that its table has gained since it began.
func (in *Input) offeredAtFirst() (offered []string) {
	all := store.Names(in.Schema.Columns)
	if !in.Config.Report {
		return all
	}
	for number := range min(len(in.Tab.Rows), header.SearchRows) {
		texts := grid.Texts(in.Tab.Row(number))
		if !slices.ContainsFunc(texts, grid.IsStatusHeader) {
			continue
		}
		for i, at := range header.Match(all, texts, nil) {
			if at >= 0 {
				offered = append(offered, all[i])
			}
		}
		break
	}
	// With no more than its key in common, the tab was another table's.
	if len(offered) <= len(in.Schema.Keys[0]) {
		return all
	}
	return offered
}
