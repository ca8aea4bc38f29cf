package loader

import (
	"context"
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A binding's short hashes go to a hidden tab if a marker has no room for them. Such a tab is never
// edited, only replaced in the same batch as the marker, so a run reads it at most once.

// loadFieldList reads the target's list, if it has one that the run does not know yet.
func (t *Target) loadFieldList(ctx context.Context) error {
	for _, tab := range t.editor.Marked(t.Hash, gsheets.RoleFields) {
		if _, isKnown := t.fieldLists[tab.ID]; isKnown {
			continue
		}
		var short []byte
		whole := gsheets.Range{Tab: tab.ID, Bottom: tab.Rows, Right: 1}
		err := t.editor.Client.Scan(ctx, []gsheets.Range{whole}, func(_, _ int, cells sheetcell.Row) error {
			if part, err := base64.StdEncoding.DecodeString(cells.At(0).Text); err == nil {
				short = append(short, part...)
			}
			return nil
		})
		if err != nil {
			return err
		}
		t.keepFieldList(tab.ID, short)
	}
	return nil
}

func (t *Target) keepFieldList(tab int64, short []byte) {
	if t.fieldLists == nil {
		t.fieldLists = map[int64][]byte{}
	}
	t.fieldLists[tab] = short
}

// bindingOf is binding.Of with the short hashes, wherever they are kept.
func (t *Target) bindingOf(marker gsheets.Marker) binding.Binding {
	bound := binding.Of(marker)
	if bound.ShortTab != 0 {
		bound.Short = t.fieldLists[bound.ShortTab]
	}
	return bound
}

// bytesPerCell fills a cell with whole hashes, in base64 without padding.
const bytesPerCell = 36_000

// replaceFieldList is for a binding whose headers have changed. It returns the requests that leave only the list that this needs.
func (t *Target) replaceFieldList(bound *binding.Binding) (requests []gsheets.Request) {
	for _, tab := range t.editor.Marked(t.Hash, gsheets.RoleFields) {
		requests = append(requests, gsheets.DeleteTab(tab.ID))
	}
	bound.ShortTab = 0
	if bound.ShortFits() {
		return requests
	}
	var rows [][]string
	for part := range slices.Chunk(bound.Short, bytesPerCell) {
		rows = append(rows, []string{base64.StdEncoding.EncodeToString(part)})
	}
	id := gsheets.NewID()
	bound.ShortTab = id
	t.keepFieldList(id, bound.Short)
	marker := gsheets.Marker{Role: gsheets.RoleFields, Tab: id, Stream: t.Hash, ID: gsheets.NewID()}
	requests = append(requests, gsheets.AddOwnTab(marker, gsheets.OwnTitle("fields", strconv.FormatInt(id, 36)), len(rows), 1)...)
	return append(requests, gsheets.WriteText(id, 0, 0, rows))
}
