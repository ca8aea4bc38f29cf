package deleted

import (
	"bytes"
	"context"
	"slices"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// detail is that of the tab's marker.
type detail struct {
	// Generation is that of the refresh which made the tab, if one did.
	Generation int64 `json:"generation,omitzero"`
}

func tabOf(editor *table.Editor, stream string) *gsheets.Tab {
	if tabs := editor.Marked(stream, gsheets.RoleDeleted); len(tabs) > 0 {
		return tabs[0]
	}
	return nil
}

// Load reads the keys of some streams, by their hashes, in shared calls. It reads each only once, and none that has no tab.
func Load(ctx context.Context, editor *table.Editor, streams map[string]*Keys) error {
	var reading []*Keys
	var tabs []*gsheets.Tab
	var ranges []gsheets.Range
	for stream, k := range streams {
		tab := tabOf(editor, stream)
		switch {
		case k.loaded || tab == nil:
		case len(editor.Marked(stream, gsheets.RoleStream)) == 0:
			editor.Discard(tab) // someone has deleted the stream's tab, to start afresh
		default:
			reading = append(reading, k)
			tabs = append(tabs, tab)
			ranges = append(ranges, gsheets.Range{Tab: tab.ID, Bottom: tab.Rows, Right: 1})
		}
	}
	texts := make([][]string, len(ranges))
	err := editor.Client.Scan(ctx, ranges, func(i, _ int, cells sheetcell.Row) error {
		if text := cells.At(0).String(); text != "" {
			texts[i] = append(texts[i], text)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, k := range reading {
		if !k.takePages(texts[i]) {
			editor.Warn("Hidden tab %q was changed by hand, so older updates may bring some deleted rows back; "+
				"refresh the stream to mend that", tabs[i].Title)
		}
	}
	for _, k := range streams {
		k.loaded = true
	}
	return nil
}

// takePages reports whether all of them could be read.
func (k *Keys) takePages(texts []string) (allRead bool) {
	var pages []page
	entries := map[int]sheetcell.Row{}
	for _, text := range texts {
		data := bytes.TrimSpace([]byte(text))
		cells, length, err := sheetcell.DecodeRow(nil, data)
		number := int(int32(cells.At(0).Number))
		if err != nil || length < len(data) || len(cells)%2 == 0 || cells[0].Kind != sheetcell.Number || number < 0 {
			continue
		}
		pages = append(pages, page{number, data[:len(data)-1]})
		entries[number] = cells[1:]
	}
	// A later deletion of a key has the higher cursor.
	slices.SortFunc(pages, func(a, b page) int { return a.number - b.number })
	for _, p := range pages {
		for entry := range slices.Chunk(entries[p.number], 2) {
			k.remember(entry[0].Text, deletion{cursor: entry[1]})
		}
		k.pages = []page{p}
	}
	return len(pages) == len(texts)
}

// SaveStep returns the step that stores what was added since Load. It has no requests if that is nothing.
func (k *Keys) SaveStep(editor *table.Editor, stream string) table.Step {
	return k.writeStep(tabOf(editor, stream), stream, detail{})
}

// ReplaceStep is SaveStep for an overwrite, which forgets all deletions but its own.
// Those that an earlier attempt at the same generation has stored are its own.
func (k *Keys) ReplaceStep(editor *table.Editor, stream string, generation int64) (step table.Step) {
	tab := tabOf(editor, stream)
	if k.loaded || (tab != nil && generation != 0 && gsheets.DetailOf[detail](tab.Marker).Generation == generation) {
		return step
	}
	if tab != nil {
		step = table.Step{Requests: []gsheets.Request{gsheets.DeleteTab(tab.ID)}, Adds: -tab.Cells()}
		step.Done = func() { k.loaded = true }
	}
	return step.Then(k.writeStep(nil, stream, detail{generation}))
}

// writeStep makes a tab with this detail if it is given none.
func (k *Keys) writeStep(tab *gsheets.Tab, stream string, made detail) (step table.Step) {
	if !k.unsaved {
		return step
	}
	rows := min(k.pages[len(k.pages)-1].number+1, maxPages)
	if tab == nil {
		tab = &gsheets.Tab{ID: gsheets.NewID()}
		marker := gsheets.Marker{Role: gsheets.RoleDeleted, Tab: tab.ID, Stream: stream, ID: gsheets.NewID()}
		step.Requests = gsheets.AddOwnTab(marker.WithDetail(made), gsheets.OwnTitle("deleted", stream), rows, 1)
		step.Adds = rows
	} else if tab.Rows < rows {
		step.Requests = append(step.Requests, gsheets.SetRows(tab.ID, rows))
		step.Adds = (rows - tab.Rows) * tab.Columns
	}
	for _, p := range k.pages {
		step.Requests = append(step.Requests, gsheets.WriteText(tab.ID, p.number%maxPages, 0, [][]string{{string(p.text) + "]"}}))
	}
	step.Done = func() {
		k.pages = slices.Delete(k.pages, 0, len(k.pages)-1)
		k.unsaved = false
		k.loaded = true
	}
	return step
}
