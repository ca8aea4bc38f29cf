package cycle

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// sortRetry is how long a sort that has changed nothing is not sent again.
const sortRetry = time.Minute

// lastSort is the sort that no reading has yet shown to have worked. The zero value is none.
type lastSort struct {
	table.Reordering

	at time.Time
	// unchecked is set until the next reading.
	unchecked bool
}

// keepOrder puts the rows in the store's order, if the store has one. It comes after the pushes of a whole cycle, and reports
// whether it has sorted, which the next reading is to check. A row that is missing for now may be on its way back to its place.
func (s *session) keepOrder(ctx context.Context, r *round) (sorted bool, err error) {
	if !s.subject.Traits.Ordered || r.in.Scope != nil || r.plan.Missing {
		return false, nil
	}
	keys := make([]string, len(r.index.rows))
	for number, row := range r.index.rows {
		keys[number] = row.key
	}
	order := reordering(keys, r.in)
	last := s.unsaved.lastSort
	s.unsaved.lastSort.unchecked = false
	if last.unchecked && slices.Equal(r.in.Previous, r.plan.RowOrder) {
		last = lastSort{}
	}
	if order.Places == nil {
		s.unsaved.lastSort = lastSort{}
		s.log.End("order")
		return false, nil
	}
	// Exact numbers are sent only if fewer have not worked, and so are the last thing to try.
	order.Exact = last.Places != nil
	if last.Exact && last.Top == order.Top && slices.Equal(last.Places, order.Places) && time.Since(last.at) < sortRetry {
		if !s.log.HasSaid("order") {
			s.log.Once(slog.LevelWarn, "order", "Some rows stay out of the query's order; a sort cannot move hidden rows, so unhide them")
		}
		return false, nil
	}
	err = s.writer.Reorder(ctx, r.tab, s.layout, order, keys[order.Top+len(order.Places)-1])
	if fault.IsRefusal(err) {
		order.Exact = true
		s.unsaved.lastSort = lastSort{Reordering: order, at: time.Now()}
		s.log.Once(slog.LevelWarn, "order", "The rows are up to date, but not in the query's order: "+err.Error())
		return false, nil
	}
	if err != nil {
		return false, err
	}
	s.unsaved.lastSort = lastSort{Reordering: order, at: time.Now(), unchecked: true}
	s.log.Info("Put the tab's rows in the query's order")
	s.memory.RowOrder = reordered(keys, order, s.memory.Base)
	return true, nil
}

// reordering takes the key of each row of the tab, and returns what brings the stored ones into the store's order. They trade places
// among themselves, so that totals and people's own rows stay where they are. It has no Places if they are in order.
func reordering(keys []string, in merge.Input) table.Reordering {
	var rows []int
	inOrder := true
	for number, key := range keys {
		if in.Store.At(key) != nil {
			inOrder = inOrder && len(rows) < len(in.Order) && in.Order[len(rows)] == key
			rows = append(rows, number)
		}
	}
	if inOrder {
		return table.Reordering{}
	}
	ranks := make(map[string]int, len(in.Order))
	for rank, key := range in.Order {
		ranks[key] = rank
	}
	ranked := slices.Clone(rows)
	slices.SortStableFunc(ranked, func(a, b int) int { return ranks[keys[a]] - ranks[keys[b]] })
	places := sheetcell.Sequence(len(keys))
	top, bottom := len(keys), 0
	for i, from := range ranked {
		places[from] = rows[i]
		if from != rows[i] {
			top, bottom = min(top, from), max(bottom, from+1)
		}
	}
	if bottom == 0 {
		return table.Reordering{}
	}
	return table.Reordering{Top: top, Places: places[top:bottom]}
}

// reordered returns the keys that the base has, as a reordering leaves them.
func reordered(keys []string, order table.Reordering, base merge.Base) []string {
	after := slices.Clone(keys)
	for i, place := range order.Places {
		after[place] = keys[order.Top+i]
	}
	return slices.DeleteFunc(after, func(key string) bool { return base.Values(key) == nil })
}

// showOrder tells of the sort that would follow a plan.
func (d *dryRun) showOrder(in merge.Input, plan merge.Plan) {
	if d.subject.Traits.Ordered && reordering(slices.Concat(plan.Keys, plan.Appends), in).Places != nil {
		d.would("put the tab's rows in the query's order")
	}
}
