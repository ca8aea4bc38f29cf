package binding

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/normalize"
)

// notSynced ends the header of a column of the tab that was synced, and is no longer.
const notSynced = " (not synced)"

// claims says which headers of a tab belong to columns of the table. All others are people's.
type claims struct {
	// labels are the headers as they are displayed.
	header, labels []string
	taken          map[int]bool
}

// free returns the positions of the headers that nothing has claimed.
func (c claims) free() (positions []int) {
	for at := range c.header {
		if grid.HeaderAt(c.header, at) != "" && !c.taken[at] {
			positions = append(positions, at)
		}
	}
	return positions
}

// exactly claims the header with this text, and returns its position or -1. Among several it prefers the one at near.
func (c claims) exactly(text string, near int) int {
	// Google may drop control characters.
	plain := func(text string) string {
		return strings.TrimSpace(strings.Join(strings.FieldsFunc(text, unicode.IsControl), ""))
	}
	found := -1
	for _, at := range c.free() {
		same := plain(c.header[at]) == plain(text) || c.header[at] == normalize.Column{Name: text}.Header()
		if same && (found < 0 || at == near) {
			found = at
		}
	}
	if found >= 0 {
		c.taken[found] = true
	}
	return found
}

// formers claims those of the columns that are still in the tab, whether or not their headers have been marked yet.
func (c claims) formers(columns []Bound) (found []Bound) {
	for _, b := range columns {
		at := c.exactly(b.Header+notSynced, b.At)
		if at < 0 {
			at = c.exactly(b.Header, b.At)
		}
		if at >= 0 {
			found = append(found, Bound{Name: b.Name, Header: c.header[at], At: at, Leaving: b.Leaving})
		}
	}
	return found
}

// unusedHeader returns the name, or else one such as "notes (table)" that cannot be taken for any of the headers.
func unusedHeader(name, kind string, headers []string) string {
	if header.Match([]string{name}, headers, nil)[0] < 0 {
		return name
	}
	text := fmt.Sprintf("%s (%s)", name, kind)
	for n := 2; containsFolded(headers, text); n++ {
		text = fmt.Sprintf("%s (%s %d)", name, kind, n)
	}
	return text
}

// bindUnbound finds a header for each column that has none, and returns those for which it cannot.
// A person's column is taken only in a tab that is new to us, or if the config names the table's.
func (b *binder) bindUnbound(unbound []store.Column, claimed claims, newTab bool) (absent []store.Column) {
	saved := &b.Saved
	listed, _ := b.resolve("columns", b.Config.Columns) // chooseColumns has reported its error
	var byName []string
	for _, name := range store.Names(unbound) {
		former := indexOf(saved.Former, name)
		awaited := indexOf(saved.Awaited, name)
		isKey := slices.Contains(saved.Key, name)
		switch {
		case former >= 0:
			column := saved.Former[former]
			column.Stale = true
			column.Leaving = false
			saved.Columns = append(saved.Columns, column)
			saved.Former = slices.Delete(saved.Former, former, former+1)
		case awaited >= 0 && !isKey:
			if at := claimed.exactly(saved.Awaited[awaited].Header, -1); at >= 0 {
				saved.Columns = append(saved.Columns, Bound{Name: name, Header: claimed.header[at], At: at})
			}
		case newTab || isKey || b.Subject.Traits.Queried || slices.Contains(listed, name):
			byName = append(byName, name)
		}
	}
	for i, at := range header.Match(byName, claimed.labels, header.Claiming(claimed.taken)) {
		if at >= 0 {
			saved.Columns = append(saved.Columns, Bound{Name: byName[i], Header: claimed.header[at], At: at})
		}
	}
	return b.awaitAbsent(unbound, claimed)
}

// awaitAbsent picks a header for each of the columns that is still unbound, and returns those columns.
func (b *binder) awaitAbsent(columns []store.Column, claimed claims) (absent []store.Column) {
	saved := &b.Saved
	var others []string
	for _, at := range claimed.free() {
		others = append(others, claimed.header[at])
	}
	// A header that waits for its column stays awaited, since someone may add that by hand.
	saved.Awaited = slices.DeleteFunc(
		saved.Awaited,
		func(c Bound) bool { return b.Schema.Has(c.Name) || !slices.Contains(others, c.Header) },
	)
	for _, column := range saved.Columns {
		if sheetcell.Fold(column.Header) != sheetcell.Fold(column.Name) {
			others = append(others, column.Header)
		}
	}
	for _, column := range columns {
		if saved.Index(column.Name) >= 0 {
			continue
		}
		absent = append(absent, column)
		if !slices.Contains(saved.Key, column.Name) {
			saved.Await(column.Name, unusedHeader(column.Name, b.Subject.Traits.Table, others))
		}
	}
	return absent
}
