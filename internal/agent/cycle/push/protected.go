package push

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Google refuses a whole batch for one protected cell, so such cells are taken out of the plan.
// Their base then stays behind the store, as it does for any write that has not landed, and each later plan has them again.

const unprotect = "let the sync's account edit it, under Data > Protect sheets and ranges"

// Blocked is what protected ranges keep from a tab, beside the rows that the plan holds for it.
type Blocked struct {
	// Lines tell of that.
	Lines []string
	// Headers is set if the tab cannot get the columns or the headers that it lacks.
	Headers bool
	// NeedsWhole is set if new rows go into blank ones, which only a whole cycle can find and enter in its index.
	NeedsWhole bool

	// any is set if the plan has changed at all.
	any bool
}

// protection is what the last plan was made to spare.
type protection struct {
	locks []gsheets.Lock
	// inTheWay is set if that has changed the plan.
	inTheWay bool
	// shiftedAt is when a batch last added or deleted rows, which moves protected ranges.
	shiftedAt time.Time
}

// IsBlocked reports whether protected ranges were in the way of the last plan, so that the next has work left over from it.
func (w *Writer) IsBlocked() bool { return w.protection.inTheWay }

// Unprotected returns the renames of headers that this account may edit.
func (w *Writer) Unprotected(tab *grid.Tab, renames []binding.RenameHeader) []binding.RenameHeader {
	return slices.DeleteFunc(renames, func(r binding.RenameHeader) bool { return !tab.Info.MayEditCell(tab.HeaderRow, r.At) })
}

// locksLast is how long protected ranges that are in the way are taken to stay.
const locksLast = 20 * time.Second

// SpareProtected is Spare for the protected ranges that were last seen, unless they are in the way and may have changed since.
func (w *Writer) SpareProtected(
	ctx context.Context,
	tab *grid.Tab,
	layout *binding.Layout,
	in merge.Input,
	plan *merge.Plan,
) (Blocked, error) {
	spare := func() (merge.Plan, Blocked) {
		info := cmp.Or(w.Editor.Book.Tab(*w.Memory.State.Tab), &gsheets.Tab{})
		w.protection.locks = info.Locks
		return Spare(info, tab, layout, in, *plan)
	}
	spared, blocked := spare()
	received := w.Editor.Book.Received
	if blocked.any && tab.Formatted == nil && (time.Since(received) > locksLast || received.Before(w.protection.shiftedAt)) {
		if err := w.Editor.Refresh(ctx); err != nil {
			return Blocked{}, err
		}
		spared, blocked = spare()
	}
	*plan = spared
	w.protection.inTheWay = blocked.any
	blocked.Lines = append(blocked.Lines, uncleared(tab, w.Memory.State.Former)...)
	return blocked, nil
}

// uncleared tells of the columns that are no longer to be shown, and whose protected cells have kept their values.
func uncleared(tab *grid.Tab, former []binding.Bound) (lines []string) {
	for _, column := range former {
		if column.Leaving {
			lines = append(lines, fmt.Sprintf("%s: %s is no longer to be shown, but its protected cells have kept their values; "+
				"clear column %s by hand", tab.Title, column.Name, sheetcell.ColumnLetters(column.At)))
		}
	}
	return lines
}

func sameLocks(a, b []gsheets.Lock) bool {
	return slices.EqualFunc(a, b, func(a, b gsheets.Lock) bool { return a.Range == b.Range && slices.Equal(a.Except, b.Except) })
}

// Spare returns a plan that writes to no cell which this account may not edit, and holds the rows that lack something for it.
func Spare(info *gsheets.Tab, tab *grid.Tab, layout *binding.Layout, in merge.Input, plan merge.Plan) (merge.Plan, Blocked) {
	if info == nil || info.Locks == nil || layout.Wiped {
		return plan, Blocked{}
	}
	s := &sparer{info: info, tab: tab, layout: layout, in: in, plan: plan, held: map[int]bool{}}
	s.plan.Pushes = nil
	s.plan.Removals = nil
	s.plan.Held = slices.Clip(plan.Held)
	for _, hold := range plan.Held {
		s.held[hold.Row.Number] = true
	}
	s.spareHeaders()
	for _, push := range plan.Pushes {
		s.sparePush(push)
	}
	for _, removal := range plan.Removals {
		s.spareRemoval(removal)
	}
	slices.SortStableFunc(s.plan.Pushes, func(a, b merge.Push) int { return a.Row.Number - b.Row.Number })
	s.spareAppends()
	return s.plan, s.blocked
}

type sparer struct {
	info    *gsheets.Tab
	tab     *grid.Tab
	layout  *binding.Layout
	in      merge.Input
	plan    merge.Plan
	blocked Blocked
	// held has the rows that the plan holds already.
	held map[int]bool
}

func (s *sparer) mayWrite(row, at int) bool {
	if at < 0 || !s.info.MayPatchCell(row, at) {
		s.blocked.any = true
		return false
	}
	return true
}

func (s *sparer) tell(format string, args ...any) {
	s.blocked.any = true
	s.blocked.Lines = append(s.blocked.Lines, s.tab.Title+": "+fmt.Sprintf(format, args...))
}

func (s *sparer) spareHeaders() {
	layout := s.layout
	adds := layout.StatusAt < 0 || layout.LacksColumns()
	s.blocked.Headers = adds && !s.info.MayInsertColumn(len(layout.Header))
	for _, c := range layout.Columns {
		if grid.HeaderAt(layout.Header, c.At) == "" && !s.info.MayEditCell(layout.HeaderRow, c.At) {
			s.blocked.Headers = true
		}
	}
	if s.blocked.Headers {
		s.tell("the tab lacks a column or a header, and a protected range is in the way; %s", unprotect)
	}
}

// sparePush keeps of a push what may be written, and has its status tell of the rest.
func (s *sparer) sparePush(push merge.Push) {
	row := push.Row.Number
	var headers []string
	push.Columns = slices.DeleteFunc(slices.Clone(push.Columns), func(column int) bool {
		c := &s.layout.Columns[column]
		isLocked := !s.mayWrite(row, c.At)
		if isLocked {
			headers = append(headers, c.Header)
		}
		return isLocked
	})
	if push.Stamp && slices.ContainsFunc(s.layout.KeyAt, func(at int) bool { return !s.mayWrite(row, at) }) {
		reason := "a new row is given a key, and that cell is protected; " + unprotect
		push.Stamp = false
		push.Status = merge.HeldPrefix + reason
		s.hold(push.Row, reason)
	}
	if headers != nil {
		reason := fmt.Sprintf("%s is not synced: the %s has another value, and the cell is protected; %s.",
			strings.Join(headers, ", "), s.in.StoreName, unprotect)
		if !strings.HasPrefix(push.Status, merge.HeldPrefix) {
			push.Status = strings.TrimSpace(push.Status + " " + reason)
		}
		s.hold(push.Row, reason)
	}
	s.keep(push)
}

func (s *sparer) hold(row *merge.SheetRow, reason string) {
	if !s.held[row.Number] {
		s.plan.Held = append(s.plan.Held, merge.Hold{Row: row, Reason: reason})
	}
}

// keep adds a push to the plan, if anything is left of it.
func (s *sparer) keep(push merge.Push) {
	if push.Status != push.Row.Status && (push.Row.StatusTaken || !s.mayWrite(push.Row.Number, s.layout.StatusAt)) {
		push.Status = push.Row.Status
	}
	if len(push.Columns) == 0 {
		push.Columns = nil
	}
	if push.Columns != nil || push.Stamp || push.Status != push.Row.Status {
		s.plan.Pushes = append(s.plan.Pushes, push)
	}
}

// spareRemoval holds a row that can be neither deleted nor emptied.
func (s *sparer) spareRemoval(removal merge.Removal) {
	row := removal.Row.Number
	stays := func(c binding.Column) bool { return s.tab.Cell(row, c.At).Typed() && !s.mayWrite(row, c.At) }
	if !slices.ContainsFunc(s.layout.Columns, stays) {
		s.plan.Removals = append(s.plan.Removals, removal)
		return
	}
	reason := "This row is not synced: it is to leave the tab, and has a protected cell; " + unprotect + "."
	s.hold(removal.Row, reason)
	s.keep(merge.Push{Row: removal.Row, Key: removal.Key, Status: reason})
}

// spareAppends has new rows written into blank ones if none may be inserted, as under a protected column.
func (s *sparer) spareAppends() {
	keys := s.plan.Appends
	if len(keys) == 0 || s.mayInsertRows() {
		return
	}
	s.plan.Appends = nil
	s.blocked.any = true
	if s.tab.Only != nil {
		s.blocked.NeedsWhole = true
		return
	}
	row := max(s.tab.End, s.layout.HeaderRow+1)
	if last := len(s.plan.Pushes) - 1; last >= 0 {
		row = max(row, s.plan.Pushes[last].Row.Number+1)
	}
	floor := s.info.Rows
	if footer := s.tab.FooterTop(); footer > 0 {
		floor = footer
	}
	for ; len(keys) > 0 && row < floor; row++ {
		if s.isFree(row) {
			s.fill(row, keys[0])
			keys = keys[1:]
		}
	}
	if len(keys) > 0 {
		s.tell("%d of the %s's rows cannot be added, since a protected range is in the way; %s, or add empty rows outside it",
			len(keys), s.in.StoreName, unprotect)
	}
}

// mayInsertRows asks about the last record that stays, above which rows are inserted, and the row after the table.
func (s *sparer) mayInsertRows() bool {
	top := s.layout.HeaderRow + 1
	last := s.tab.End - 1
	for _, removal := range slices.Backward(s.plan.Removals) {
		if removal.Row.Number == last {
			last--
		}
	}
	if last < top {
		return s.info.MayShiftRows(top, 0)
	}
	return s.info.MayShiftRows(last, s.tab.End+1)
}

// isFree reports whether a row can take a record. A note in it would pass for that record's.
func (s *sparer) isFree(row int) bool {
	cells := s.tab.Row(row)
	isInTheWay := func(at int) bool { return cells.At(at) != sheetcell.Cell{} || !s.mayWrite(row, at) }
	// What stays in a protected cell would pass for an edit.
	for column, c := range s.layout.Columns {
		if cells.At(c.At) != (sheetcell.Cell{}) && !s.tab.Columns[column].Formula && !s.mayWrite(row, c.At) {
			return false
		}
	}
	return !slices.ContainsFunc(cells, grid.IsEntry) && !slices.ContainsFunc(s.layout.KeyAt, isInTheWay)
}

// fill writes a record to a blank row. Its protected cells stay empty, and are held from the next cycle on.
func (s *sparer) fill(row int, key string) {
	push := merge.Push{Row: &merge.SheetRow{Number: row}, Key: key, Adds: true}
	for column, value := range s.in.Store.At(key) {
		at := s.layout.Columns[column].At
		isEmpty := s.tab.Cell(row, at) == sheetcell.Cell{}
		if (value != "" || !isEmpty) && !s.tab.Columns[column].Formula && s.mayWrite(row, at) {
			push.Columns = append(push.Columns, column)
		}
	}
	s.plan.Pushes = append(s.plan.Pushes, push)
	s.blocked.NeedsWhole = true
}
