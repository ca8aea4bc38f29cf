package loader

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/connector/loader/held"
	"github.com/sheetsync/sheetsync/connector/loader/staging"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
	"github.com/sheetsync/sheetsync/protocol"
)

// Target is one stream in one spreadsheet: its tab, and its rows on their way there.
type Target struct {
	Stream *stream.Stream
	// Hash is in the marker of each of its tabs.
	Hash string
	Slot *staging.Slot
	// Held has all the rows of an overwrite, if they are kept on this machine. HeldIsStaged is set if they are staged as well.
	Held         *held.Rows
	HeldIsStaged bool
	// HeldOnly is set once they have found no room to be staged.
	HeldOnly bool
	// TabAtStart is nil if it had no tab when the run began.
	TabAtStart *gsheets.Tab
	// Title and Link are those of its tab, once something was committed.
	Title, Link string

	editor     *table.Editor
	landedText landedText
	// fieldLists has the short hashes in each hidden tab that the run has read or made, by its id.
	fieldLists map[int64][]byte
}

// Tab returns the tab that is marked as the stream's, as last read, or nil.
func (t *Target) Tab() *gsheets.Tab {
	if tabs := t.editor.Marked(t.Hash, gsheets.RoleStream); len(tabs) > 0 {
		return tabs[0]
	}
	return nil
}

// LikelyTab is Tab, or else the unmarked tab that the stream is about to take over, or nil.
func (t *Target) LikelyTab() *gsheets.Tab {
	if tab := t.Tab(); tab != nil || t.TabAtStart == nil {
		return tab
	}
	return t.editor.Book.Tab(t.TabAtStart.ID)
}

// NewRows returns how many are held or staged.
func (t *Target) NewRows() int {
	if t.Held != nil {
		return t.Held.Count
	}
	return t.Slot.Rows()
}

// ForgetHeld forgets the held rows, which must be staged.
func (t *Target) ForgetHeld() {
	t.Held = nil
	t.HeldIsStaged = false
}

// IsMixed reports whether an overwrite has died, and may have left both old and new rows in the tab.
func (t *Target) IsMixed() bool { return t.Tab() != nil && binding.Of(t.Tab().Marker).Mixed }

// Committed notes that the stream's rows are in this tab.
func (t *Target) Committed(tab int64, title string) {
	t.Title = title
	t.Link = gsheets.TabLink(t.editor.Client.Spreadsheet(), tab)
}

// HasLeftovers reports whether a run, as last read, has unfinished work here.
func (t *Target) HasLeftovers() bool { return HasLeftovers(t.editor.Book, t.Hash) }

// HasLeftovers reports whether a run has unfinished work for the stream with this hash: a durable staging tab, or a receipt.
func HasLeftovers(book *gsheets.Book, hash string) bool {
	return slices.ContainsFunc(book.OfStream(hash), func(tab *gsheets.Tab) bool {
		return staging.PhaseOf(tab.Marker).Durable() || tab.Marker.Role == gsheets.RoleReceipt
	})
}

func (t *Target) stage(area *staging.Area, data []byte, traits normalize.Traits) (full bool) {
	// The batch that makes the staging tab can pin the stream's tab too, which saves the commit a call.
	if t.Slot.Tab == nil && t.TabAtStart != nil {
		t.editor.Pin(t.TabAtStart.ID)
	}
	return area.Add(t.Slot, data, traits)
}

// newTable returns a tab as a table with these fields, ready to be opened.
func (t *Target) newTable(tab *gsheets.Tab, fields []normalize.Column) *table.Table {
	bound := t.bindingOf(tab.Marker)
	return &table.Table{
		Tab:        *tab,
		Stream:     t.Hash,
		Fields:     fields,
		Former:     bound.HadField,
		Wrote:      bound.Wrote,
		LostFields: bound.WroteOthers(normalize.Schema{Columns: fields}.Headers()),
		Order:      t.Stream.Order,
		Unsorted:   t.Stream.Order != nil,
		LooseNames: t.Stream.Options.LooseNames,
	}
}

// Hashes returns the usual hash of each stream, which follows from its name and namespace.
func Hashes(streams []*stream.Stream) []string {
	hashes := make([]string, len(streams))
	for i, s := range streams {
		hashes[i] = normalize.StreamHash(s.ID())
	}
	return hashes
}

// HashesByTitle gives each stream the hash of the tab that has its name now. Without such a
// tab it gets a hash that no tab has, since one that was renamed is being kept.
func HashesByTitle(book *gsheets.Book, streams []*stream.Stream) []string {
	isStreamTab := func(tab *gsheets.Tab) bool { return tab.Marker.Role == gsheets.RoleStream }
	hashes := Hashes(streams)
	for i, s := range streams {
		name := s.ID().Name
		if tab := book.TabTitled(name); tab != nil && isStreamTab(tab) {
			hashes[i] = tab.Marker.Stream
			continue
		}
		for n := 1; slices.ContainsFunc(book.OfStream(hashes[i]), isStreamTab); n++ {
			hashes[i] = normalize.StreamHash(protocol.StreamID{Namespace: fmt.Sprint("title ", n), Name: name})
		}
	}
	return hashes
}

// Destination is where a stream's rows go.
type Destination struct {
	// Tab is nil if a new one is to be made.
	Tab   *gsheets.Tab
	Title string
}

// Destinations returns that of each stream, by the last reading. A stream without a tab takes over an unmarked one with its title.
func (l *Loader) Destinations() []Destination {
	byFolded, exists := map[string]*gsheets.Tab{}, map[string]bool{}
	for _, tab := range l.Editor.Book.Tabs {
		folded := sheetcell.Fold(tab.Title)
		// Google lets titles differ by a space alone. The trimmed one is the likelier.
		if other := byFolded[folded]; other == nil || len(tab.Title) < len(other.Title) {
			byFolded[folded] = tab
		}
		exists[tab.Title] = true
	}
	var titles []string
	if l.settings.Titles != nil {
		titles = unusedTitles(l.settings.Titles(), byFolded)
	} else {
		titles = ownTitles(l.Targets, byFolded, exists)
	}
	all := make([]Destination, len(l.Targets))
	for i, t := range l.Targets {
		tab, title := t.Tab(), titles[i]
		if tab == nil && t.Stream.Options.Hidden {
			title = gsheets.OwnTitle("check", l.Editor.Lease.ID)
		} else if tab == nil {
			tab = byFolded[sheetcell.Fold(title)]
		}
		if tab != nil {
			title = tab.Title
		}
		all[i] = Destination{tab, title}
	}
	return all
}

// ownTitles names tabs after their streams. A title may be that of a tab which is free to be taken over.
func ownTitles(targets []*Target, byFolded map[string]*gsheets.Tab, exists map[string]bool) []string {
	ids := make([]protocol.StreamID, len(targets))
	for i, t := range targets {
		ids[i] = t.Stream.ID()
	}
	taken := func(folded string) bool {
		tab := byFolded[folded]
		return tab != nil && (!tab.Grid || tab.Marker.ID != 0)
	}
	byID := normalize.Titles(ids, taken, func(title string) bool { return exists[title] })
	titles := make([]string, len(ids))
	for i, id := range ids {
		titles[i] = byID[id]
	}
	return titles
}

// unusedTitles numbers the wanted titles that some tab has already.
func unusedTitles(wanted []string, byFolded map[string]*gsheets.Tab) []string {
	titles := slices.Clone(wanted)
	for i := range titles {
		for n := 2; byFolded[sheetcell.Fold(titles[i])] != nil; n++ {
			titles[i] = normalize.WithSuffix(wanted[i], fmt.Sprintf(" (%d)", n))
		}
	}
	return titles
}

// FindTabs sets each target's TabAtStart, and has the next batch pin the tabs whose rows are sure to be read.
func (l *Loader) FindTabs() {
	for i, destination := range l.Destinations() {
		t := l.Targets[i]
		t.TabAtStart = destination.Tab
		if destination.Tab != nil && (t.Stream.Keyed || t.Stream.Replaces) {
			l.Editor.Pin(destination.Tab.ID)
		}
	}
}

// OpenTable returns a target's tab as it is now, or nil if it has none.
func (l *Loader) OpenTable(ctx context.Context, t *Target) (*table.Table, error) {
	return l.openTable(ctx, t, t.Stream.Layout.Fields, func(*table.Table) {})
}

func (l *Loader) openTable(
	ctx context.Context,
	t *Target,
	fields []normalize.Column,
	prepare func(*table.Table),
) (opened *table.Table, err error) {
	if err := l.Join(ctx); err != nil {
		return nil, err
	}
	err = l.Editor.Persist(ctx, func() error {
		opened = nil
		tab := l.Destinations()[t.Stream.Number].Tab
		if tab == nil {
			return nil
		}
		if err := t.loadFieldList(ctx); err != nil {
			return err
		}
		opened = t.newTable(tab, fields)
		prepare(opened)
		return l.Editor.Open(ctx, []*table.Table{opened})
	})
	return opened, l.Wrap(err)
}

// StoredRows returns the number of rows between a table's header and its end, and 0 for nil.
func StoredRows(t *table.Table) int {
	if t == nil {
		return 0
	}
	return max(0, t.End-t.Top())
}
