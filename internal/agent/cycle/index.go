package cycle

import (
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// rowIndex says where each row was last seen. A partial cycle checks it against every row that it reads.
type rowIndex struct {
	rows []indexed
	// numbers has the row of each key, or repeated. It is made when first needed.
	numbers map[string]int
	// suspects has every row that is open or held, so that nothing walks all rows for them. It may have others, and repeats.
	suspects []int
	// end is the row after the last with values.
	end         int
	columns     []merge.Column
	spilled     []int
	hasFormulas bool
	hasTotals   bool
	// missing is set if rows are gone from the tab and not yet from the table, and keyless if the table has a row that cannot be shown.
	missing, keyless bool
	// blocked tells of what protected ranges keep from the tab, other than cells of its rows.
	blocked []string
}

type indexed struct {
	key string
	// open is set if the row is to be looked at again, signal or not.
	open bool
	held string
	// seen has the values of a row that differs from its base.
	seen merge.Row
}

func newIndex(tab *grid.Tab, keyless bool) *rowIndex {
	return &rowIndex{columns: tab.Columns, spilled: tab.Spilled, hasTotals: tab.Totals().Rows != nil, keyless: keyless}
}

// repeated stands for the row of a key that several have.
const repeated = -1

func (x *rowIndex) at(number int) indexed {
	if number < 0 || number >= len(x.rows) {
		return indexed{}
	}
	return x.rows[number]
}

func (x *rowIndex) find(key string) (number int, found bool) {
	if x.numbers == nil {
		x.numbers = make(map[string]int, len(x.rows))
		for number, row := range x.rows {
			x.enter(row.key, number)
		}
	}
	number, found = x.numbers[key]
	return number, found
}

func (x *rowIndex) enter(key string, number int) {
	if key == "" || x.numbers == nil {
		return
	}
	if _, seen := x.numbers[key]; seen {
		number = repeated
	}
	x.numbers[key] = number
}

// suspect returns a row that is about to be opened or held.
func (x *rowIndex) suspect(number int) *indexed {
	x.suspects = append(x.suspects, number)
	return &x.rows[number]
}

// unfinished visits the rows that are open or held, in order.
func (x *rowIndex) unfinished(visit func(int, *indexed) bool) {
	slices.Sort(x.suspects)
	x.suspects = slices.DeleteFunc(
		slices.Compact(x.suspects),
		func(number int) bool { return !x.at(number).open && x.at(number).held == "" },
	)
	for _, number := range x.suspects {
		if !visit(number, &x.rows[number]) {
			return
		}
	}
}

// take enters the rows that a plan is about.
func (x *rowIndex) take(tab *grid.Tab, in merge.Input, plan merge.Plan) {
	x.rows = append(x.rows, make([]indexed, max(0, len(tab.Rows)-len(x.rows), tab.End-len(x.rows)))...)
	x.end = tab.End
	x.hasFormulas = tab.HasFormulas
	for _, number := range tab.Only {
		if number < len(x.rows) {
			delete(x.numbers, x.rows[number].key)
			x.rows[number] = indexed{}
		}
	}
	for i, key := range plan.Keys {
		row := &in.Sheet[i]
		x.rows[row.Number].key = key
		if !slices.Equal(row.Values, in.Base.Values(key)) {
			x.rows[row.Number].seen = row.Values
		}
		x.enter(key, row.Number)
	}
	for _, row := range plan.Waiting {
		x.suspect(row.Number).open = true
	}
	for _, p := range plan.Pulls {
		if p.Row != nil {
			x.suspect(p.Row.Number).open = true
		}
	}
	for _, p := range plan.Pushes {
		if p.Adds {
			continue // the next cycle is whole
		}
		// The row's formulas may depend on what is written.
		if p.Stamp || p.Shared || in.Base.Known(p.Key).Note != "" || (p.Row.Marks != nil && p.Columns != nil) {
			x.suspect(p.Row.Number).open = true
		}
	}
	for _, hold := range plan.Held {
		x.suspect(hold.Row.Number).held = hold.Reason
	}
}

// rowOrder returns the known keys in the order of the tab.
func (x *rowIndex) rowOrder(base merge.Base) (keys []string) {
	for _, row := range x.rows {
		if base.Values(row.key) != nil {
			keys = append(keys, row.key)
		}
	}
	return keys
}

// hasOpen reports whether any row is to be looked at again.
func (x *rowIndex) hasOpen() bool {
	for _, row := range x.unfinished {
		if row.open {
			return true
		}
	}
	return false
}

// reopenHeld has the held rows looked at again, and reports whether there are any.
func (x *rowIndex) reopenHeld() (some bool) {
	for _, row := range x.unfinished {
		if row.held != "" {
			row.open, some = true, true
		}
	}
	return some
}

// follow takes in a batch that hit all that it was aimed at, and left the table's last row before end.
func (x *rowIndex) follow(batch *memory.Batch, end int, base merge.Base) {
	const gone = "\x00"
	for _, entry := range batch.Entries {
		if entry.Removes {
			x.rows[entry.Row] = indexed{}
			x.numbers = nil
		}
		if entry.Deletes() {
			x.rows[entry.Row].key = gone
		}
	}
	deleted := batch.Deleted()
	if deleted != nil {
		x.rows = slices.DeleteFunc(x.rows, func(row indexed) bool { return row.key == gone })
	}
	top := end - len(batch.Appended)
	added := make([]indexed, len(batch.Appended))
	for i, number := range x.suspects {
		above, _ := slices.BinarySearch(deleted, number)
		x.suspects[i] -= above
		if x.suspects[i] >= top {
			x.suspects[i] += len(added)
		}
	}
	for i, key := range batch.Appended {
		added[i] = indexed{key: key, open: base.Known(key).Note != ""}
		if added[i].open {
			x.suspects = append(x.suspects, top+i)
		}
		x.enter(key, top+i)
	}
	x.rows = append(x.rows, make([]indexed, max(0, top-len(x.rows)))...)
	x.rows = slices.Insert(x.rows, top, added...)
	x.end = end
}

// heldLines has a line for each row that cannot be synced as it is.
func (x *rowIndex) heldLines(title string, subject binding.Subject) (lines []string) {
	for number, row := range x.unfinished {
		if row.held != "" {
			lines = append(lines, fmt.Sprintf("%s row %d: %s", title, number+1, row.held))
		}
	}
	if x.keyless {
		lines = append(lines, fmt.Sprintf("%s has a row whose key is empty text, which a sheet cannot show; give it a key", subject))
	}
	return append(lines, x.blocked...)
}
