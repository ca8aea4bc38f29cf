package loader

import (
	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/connector/loader/held"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Google is reported to refuse every edit, even clearing, once a spreadsheet has about 150 million characters. Reading them
// all to count them would take minutes, so each write enters in its tab's marker how much text it leaves there.
// It is counted in bytes, which are never fewer than characters.

// textIn estimates what a tab holds, if it is a stream's or has long texts or deleted keys.
func textIn(tab *gsheets.Tab) int {
	switch {
	case tab == nil:
		return 0
	case tab.Marker.Role == gsheets.RoleText || tab.Marker.Role == gsheets.RoleDeleted:
		return (tab.Rows - 1) * sheetcell.MaxCellUnits
	}
	return textAbove(tab.Marker, tab.Rows)
}

// textAbove takes rows that people have removed since the last write to have had their share of the text.
func textAbove(marker gsheets.Marker, end int) int {
	bound := binding.Of(marker)
	if end >= bound.TextRows {
		return bound.Text
	}
	return bound.Text * end / bound.TextRows
}

// textCount is that of a book, by tab.
type textCount struct {
	book  *gsheets.Book
	total int
	// ofStream and ofLongTexts are by the stream's hash.
	ofStream, ofLongTexts map[string]int
}

func countText(book *gsheets.Book) textCount {
	c := textCount{book: book, ofStream: map[string]int{}, ofLongTexts: map[string]int{}}
	for _, tab := range book.Tabs {
		text := textIn(tab)
		c.total += text
		if tab.Marker.Role == gsheets.RoleText {
			c.ofLongTexts[tab.Marker.Stream] += text
		}
		if tab.Marker.Role == gsheets.RoleStream {
			c.ofStream[tab.Marker.Stream] += text
		}
	}
	return c
}

// FreeText returns how much more the spreadsheet can take, once all that is staged has been published.
func (l *Loader) FreeText() int {
	if l.text.book != l.Editor.Book {
		l.text = countText(l.Editor.Book)
	}
	free := l.settings.Limits.BookText - l.text.total
	for _, t := range l.Targets {
		inTab, staged := l.text.ofStream[t.Hash], t.Slot.Tab.Text()
		// The book does not show what the run has written since it was read.
		if t.landedText.after == l.Editor.Book {
			free += inTab - t.landedText.bytes
			inTab = t.landedText.bytes
		}
		if t.Stream.Texts.Home.Editor == l.Editor {
			free -= max(0, t.Stream.Texts.Pieces()*sheetcell.MaxCellUnits-l.text.ofLongTexts[t.Hash])
		}
		free -= staged
		// Rows that are pasted over old ones are there twice until the staging tab goes.
		if t.Stream.Replaces && t.LikelyTab() != nil {
			free -= max(0, staged-inTab)
		}
	}
	return free
}

// CheckText fails if the spreadsheet cannot take so much more.
func (l *Loader) CheckText(more int) error {
	if lacking := more - l.FreeText(); lacking > 0 {
		return fault.Errorf(
			fault.Config,
			"%w: this needs at least %d more characters of text than the limit of %d, beyond which Google is "+
				"reported to lock a spreadsheet for good. No record was removed. Sync fewer streams or fields, delete rows, "+
				"or add a link to overflow_spreadsheets",
			table.ErrNoRoom,
			lacking,
			l.settings.Limits.BookText,
		)
	}
	return nil
}

// landedText is what a tab holds since a write that landed after a book was read.
type landedText struct {
	bytes int
	after *gsheets.Book
}

// textChange is what a write leaves in its tab. The zero value is no change.
type textChange struct{ bytes, rows int }

// TextGrowth returns how much more text some rows have than the tab that they are to replace.
func (t *Target) TextGrowth(rows *held.Rows) int { return rows.TextBytes - textIn(t.Tab()) }

// expectText notes that a write adds some text to its tab, and some rows. Either may be negative.
func (w *TabWrite) expectText(bytes, rows int) {
	t := w.table
	if w.text.rows == 0 {
		w.text = textChange{bytes: textAbove(t.Marker, t.End), rows: max(1, t.End)}
	}
	w.text.bytes = max(0, w.text.bytes+bytes)
	w.text.rows = max(1, w.text.rows+rows)
}

// bindText has a binding say how much text its tab holds, and reports whether that changes it.
func bindText(bound *binding.Binding, text textChange) bool {
	if text.rows == 0 || (text.bytes == bound.Text && (text.rows == bound.TextRows || text.bytes == 0)) {
		return false
	}
	bound.Text = text.bytes
	bound.TextRows = text.rows
	return true
}
