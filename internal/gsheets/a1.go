package gsheets

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// CellAddress returns a zero-based position in A1 notation, such as 'Orders'!C14.
func CellAddress(title string, row, column int) string {
	return "'" + strings.ReplaceAll(title, "'", "''") + "'!" + sheetcell.CellName(row, column)
}

// Area is a range with its tab's title, for the calls that a viewer may make.
// Its Right must be set.
type Area struct {
	Title string
	Range
}

// String returns the area in A1 notation.
func (a Area) String() string {
	notation := CellAddress(a.Title, a.Top, a.Left) + ":" + sheetcell.ColumnLetters(a.Right-1)
	if a.Bottom > 0 {
		notation += strconv.Itoa(a.Bottom)
	}
	return notation
}

// TabTitled returns the tab with a title, in any letter case, or nil.
func (b *Book) TabTitled(title string) (found *Tab) {
	for _, tab := range b.Tabs {
		if tab.Title == title {
			return tab
		} else if strings.EqualFold(tab.Title, title) {
			found = tab
		}
	}
	return found
}

// ErrNoSuchRange marks a range that is well spelled, but not in the spreadsheet.
var ErrNoSuchRange = errors.New("the spreadsheet has no")

const corner = `\$?([A-Za-z]{0,3})\$?([1-9]\d{0,7})?`

var a1Range = lazy.Regexp(`^(?s:'((?:[^']|'')+)'|(.+))!` + corner + `(:` + corner + `)?$`)

// Resolve finds a named range, or one in A1 notation. A single cell stands for
// all that is below it and to its right.
func (b *Book) Resolve(notation string) (Range, error) {
	notation = strings.TrimSpace(notation)
	if named, found := b.NamedRanges[strings.ToLower(notation)]; found && b.Tab(named.Tab) != nil {
		return named, nil
	}
	if !strings.ContainsAny(notation, "!:") {
		return Range{}, fmt.Errorf("%w range named %q", ErrNoSuchRange, notation)
	}
	parts := a1Range().FindStringSubmatch(notation)
	if parts == nil || parts[3]+parts[4] == "" || parts[5] == ":" {
		return Range{}, fmt.Errorf("%q is not a range with its tab, such as 'Orders 2027'!C5:F", notation)
	}
	title := cmp.Or(strings.ReplaceAll(parts[1], "''", "'"), parts[2])
	tab := b.TabTitled(title)
	if tab == nil || !tab.Grid {
		return Range{}, fmt.Errorf("%w tab %q", ErrNoSuchRange, title)
	}
	top, _ := strconv.Atoi(parts[4])
	bottom, _ := strconv.Atoi(parts[7])
	r := Range{Tab: tab.ID}
	r.Top, r.Bottom = between(top, bottom)
	r.Left, r.Right = between(columnNumber(parts[3]), columnNumber(parts[6]))
	return r, nil
}

// between takes the numbers of two corners, in either order, where 0 is one left out.
func between(first, last int) (start, end int) {
	if last > 0 && last < first {
		first, last = last, first
	}
	return max(0, first-1), last
}

func columnNumber(letters string) (number int) {
	for _, letter := range strings.ToUpper(letters) {
		number = number*26 + int(letter-'A') + 1
	}
	return number
}
