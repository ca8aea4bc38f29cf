package header

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

var withAddress = lazy.Regexp(`^(?s)(.+)_([A-Z]{1,3})\d+_*$`)

// addressed is a name such as n_B1, by its index in a list and the letters of its column.
type addressed struct {
	index   int
	letters string
}

// groupByBase groups the names that end in a cell's address by what comes before that.
func groupByBase(names []string, keep func(i int) bool) map[string][]addressed {
	groups := map[string][]addressed{}
	for i, name := range names {
		if parts := withAddress().FindStringSubmatch(name); parts != nil && keep(i) {
			groups[parts[1]] = append(groups[parts[1]], addressed{i, parts[2]})
		}
	}
	return groups
}

// MatchRepeated returns the column of each field such as n_B1 or n_C1, which stand for a repeated header, and -1
// for all others. texts are the header's, and names those that its columns are given now. The addresses change
// with every insert, so fields go by their order, or by their column if only some of them are asked for.
func MatchRepeated(fields, texts, names []string) []int {
	columns := slices.Repeat([]int{-1}, len(fields))
	if len(fields) == 0 {
		return columns
	}
	repeated := groupByBase(names, func(column int) bool { return names[column] != texts[column] && !IsBlank(texts[column]) })
	for base, wanted := range groupByBase(fields, func(i int) bool { return !slices.Contains(texts, fields[i]) }) {
		slices.SortFunc(wanted, func(a, b addressed) int {
			return cmp.Or(len(a.letters)-len(b.letters), strings.Compare(a.letters, b.letters))
		})
		for i, field := range wanted {
			if len(wanted) != len(repeated[base]) {
				i = slices.IndexFunc(repeated[base], func(column addressed) bool { return column.letters == field.letters })
			}
			if i >= 0 && !slices.Contains(columns, repeated[base][i].index) {
				columns[field.index] = repeated[base][i].index
			}
		}
	}
	return columns
}
