package binding

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Bind returns the layout of a tab that was just read, and what must be done first.
func Bind(in Input) (Plan, error) {
	b := &binder{Input: in, before: in.Saved, statusAt: -1}
	b.Saved = in.Saved.workingCopy()
	b.Tab = new(*in.Tab)
	b.plan.Tab = b.Tab
	err := b.bind()
	if errors.Is(err, errPlanned) {
		err = nil
	}
	return b.plan, err
}

// binder is one call of Bind. Its Saved and its Tab are copies, which it changes as it goes.
type binder struct {
	Input

	before Saved
	plan   Plan
	// labels are the headers as they are displayed.
	labels []string
	// statusAt is the position of the status column, or -1.
	statusAt int
}

// errPlanned ends a Bind whose plan has all that can be said for now.
var errPlanned = errors.New("planned")

func (b *binder) ask(q Question) error {
	b.plan.Question = q
	return errPlanned
}

// require ends the plan with a change, after which the tab is to be bound again.
func (b *binder) require(change Change) error {
	b.plan.Changes = append(b.plan.Changes, change)
	return errPlanned
}

func (b *binder) note(n Note) { b.plan.Notes = append(b.plan.Notes, n) }

func (b *binder) bind() error {
	if b.Layout != nil && b.Layout.FindsHeaderIn(b.Tab) {
		b.plan.Layout = b.Layout
		return b.addColumns(b.Layout)
	}
	if b.Schema.Columns == nil {
		return b.createTable()
	}
	layout, err := b.newLayout()
	if err != nil {
		return err
	}
	b.plan.Layout = layout
	b.plan.Rebinding = b.rebinding(layout)
	return b.addColumns(layout)
}

func (b *binder) newLayout() (*Layout, error) {
	if err := b.followRenames(); err != nil {
		return nil, err
	}
	chosen, err := b.chooseColumns()
	if err != nil {
		return nil, err
	}
	if b.isWiped() {
		return b.bindWiped(chosen)
	}
	if err := b.findHeader(chosen.columns); err != nil {
		return nil, err
	}
	wanted := b.leaveOutStatus(chosen.columns)
	// A tab that is new to us, or that we have just set up, has nothing left of the one before.
	newTab := b.before.Header == nil
	if newTab {
		b.Saved.Columns = slices.DeleteFunc(b.Saved.Columns, func(c Bound) bool { return !slices.Contains(store.Names(wanted), c.Name) })
		b.Saved.Awaited = nil
		b.Saved.Former = nil
		b.Saved.Retired = nil
	}
	claimed := claims{header: b.Tab.HeaderTexts(), labels: b.labels, taken: map[int]bool{b.statusAt: true}}
	found, err := b.findBound(claimed)
	if err != nil {
		return nil, err
	}
	b.Saved.Former = claimed.formers(b.Saved.Former)
	retired, err := b.adoptRetired(claimed)
	if err != nil {
		return nil, err
	}
	b.keepWanted(slices.Concat(found, retired), store.Names(wanted), claimed.header)
	unbound := slices.DeleteFunc(slices.Clone(wanted), func(c store.Column) bool { return b.Saved.Index(c.Name) >= 0 })
	absent := b.bindUnbound(unbound, claimed, newTab)
	for _, c := range absent {
		if slices.Contains(b.Saved.Key, c.Name) {
			return nil, b.addKeyHeader(c)
		}
	}
	layout := b.layOut(chosen)
	layout.absent = absent
	layout.adding = b.headersToAdd(claimed.header, claimed.free())
	return layout, nil
}

// findBound claims the header of each bound column that is still in the tab, and returns those columns.
func (b *binder) findBound(claimed claims) (found []Bound, err error) {
	header := claimed.header
	for i, at := range locate(&b.Input, &b.before, b.statusAt) {
		column := b.Saved.Columns[i]
		hasHeader := grid.HeaderAt(header, at) != ""
		// A column that was cut may be pasted in a moment.
		if !hasHeader && b.Schema.Has(column.Name) && !b.Lasted(merge.Wait{For: "header", ID: strings.Join(header, "\x00")}) {
			return nil, errPlanned
		}
		if at < 0 {
			// It comes back under a header of its own, even if the config names it.
			b.Saved.Await(column.Name, column.Header)
			continue
		}
		claimed.taken[at] = true
		column.At = at
		if hasHeader {
			column.Header = header[at]
		}
		found = append(found, column)
	}
	return found, nil
}

// keepWanted sorts the columns that the tab has into those that stay bound and those that are let go.
// One that is no longer to be shown stays bound until its cells are empty, so that receipts guard the clearing.
// It is not deleted, which would break the formulas that refer to it.
func (b *binder) keepWanted(found []Bound, wanted, header []string) {
	b.Saved.Columns = nil
	for _, column := range found {
		switch {
		case slices.Contains(wanted, column.Name):
			column.Stale = column.Stale || column.Leaving
			column.Leaving = false
			b.Saved.Columns = append(b.Saved.Columns, column)
		// A repair may put values back into a column that is empty now.
		case b.Schema.Has(column.Name) && (b.Repairing || b.Tab.HoldsClearable(column.At)):
			b.note(Note{
				Topic: "leaving " + column.Name,
				Level: slog.LevelWarn,
				Message: "Taking the values of the column " + column.Name + " out of the tab. The spreadsheet's version " +
					"history still has them",
			})
			column.Leaving = true
			b.Saved.Columns = append(b.Saved.Columns, column)
		case grid.HeaderAt(header, column.At) != "":
			former := Bound{Name: column.Name, Header: column.Header, At: column.At, Leaving: b.Schema.Has(column.Name)}
			b.Saved.Former = append(b.Saved.Former, former)
		}
	}
	for i, former := range b.Saved.Former {
		b.Saved.Former[i].Leaving = former.Leaving && b.Tab.HoldsEntries(former.At)
	}
}

// isWiped reports whether the tab has nothing left but what we wrote in the status column, and checkboxes, which are never empty.
func (b *binder) isWiped() bool {
	statusAt := b.Saved.StatusColumn()
	rows := b.Tab.Rows
	if grid.AnyCell(rows[min(b.Saved.HeaderRow+1, len(rows)):], statusAt, grid.IsPeoples) {
		return false
	}
	columns := slices.DeleteFunc(sheetcell.Sequence(b.Tab.Width()), func(at int) bool { return at == statusAt })
	return !grid.AnyRow(rows, func(row sheetcell.Row) bool { return !sheetcell.Blank(grid.WithoutUnticked(row), columns) })
}

// bindWiped lets the merge see that all rows are gone, or else sets the tab up.
func (b *binder) bindWiped(chosen choice) (*Layout, error) {
	wanted := b.leaveOutStatus(chosen.columns)
	if !HasRows(b.Base) {
		change := SetUpTab{NewHeaders: b.newHeaders(wanted, true), Title: b.Tab.Title, Key: b.Saved.keyView(store.MaxRows)}
		for at, column := range wanted {
			change.Columns = append(change.Columns, Column{Column: column, At: at, OneWay: b.isOneWay(chosen, column.Name)})
		}
		return nil, b.require(change)
	}
	b.Saved.Columns = slices.DeleteFunc(b.Saved.Columns, func(c Bound) bool { return !b.Schema.Has(c.Name) })
	if slices.ContainsFunc(b.Saved.Key, func(name string) bool { return b.Saved.Index(name) < 0 }) {
		return nil, fault.Refusal("the tab is empty and the key has changed; undo one of the two, or, " + b.Subject.StartAfresh())
	}
	layout := b.layOut(chosen)
	layout.Wiped = true
	return layout, nil
}

// addKeyHeader gives a tab a column for a key that the store assigns, unless its rows could be the store's own.
func (b *binder) addKeyHeader(key store.Column) error {
	mustMatch := len(b.Tab.Body()) > 0 && !b.StoreWins
	if mustMatch && key.Assigned && b.Answers.TableHasRows == nil {
		return b.ask(NeedsAnyRow{b.Saved.keyView(1)})
	}
	if mustMatch && (!key.Assigned || *b.Answers.TableHasRows) {
		return fault.Refusef("tab %q has no column for the key %q, so its rows cannot be matched; "+
			"undo its deletion, add it, or keep a copy of the tab and then empty it", b.Tab.Title, key.Name)
	}
	return b.require(AddKeyHeader{NewHeaders: b.newHeaders([]store.Column{key}, b.statusAt < 0), Key: key.Name})
}

func (b *binder) isOneWay(chosen choice, name string) bool {
	return b.Config.Report || slices.Contains(chosen.oneWay, name)
}

// layOut returns the layout of the columns as they are bound now.
func (b *binder) layOut(chosen choice) *Layout {
	layout := &Layout{
		HeaderRow: b.Tab.HeaderRow,
		GroupRows: b.Tab.GroupRows,
		Header:    b.Tab.HeaderTexts(),
		labels:    b.labels,
		StatusAt:  b.statusAt,
		Report:    b.Config.Report,
	}
	for _, bound := range b.Saved.Columns {
		column := b.Schema.Columns[b.Schema.Index(bound.Name)]
		layout.Columns = append(layout.Columns, Column{
			Column: column,
			At:     bound.At,
			Header: bound.Header,
			OneWay: b.isOneWay(chosen, column.Name),
			Policy: cmp.Or(chosen.policies[column.Name], b.Config.Conflicts),
		})
	}
	for _, name := range b.Saved.Key {
		column := b.Saved.Index(name)
		layout.Key = append(layout.Key, column)
		layout.KeyAt = append(layout.KeyAt, layout.Columns[column].At)
	}
	return layout
}

// rebinding says how the base's values have to move to match a layout.
func (b *binder) rebinding(layout *Layout) *Rebinding {
	saved := b.Saved
	saved.Columns = slices.Clone(saved.Columns)
	from := make([]int, len(saved.Columns))
	shifted := len(saved.Columns) < len(b.before.Columns)
	for i := range saved.Columns {
		column := &saved.Columns[i]
		from[i] = column.inBase - 1
		shifted = shifted || (i < len(b.before.Columns) && from[i] != i)
		column.inBase = 0
		column.Ordinal = b.Schema.Index(column.Name)
	}
	if !layout.Wiped {
		saved.HeaderRow = layout.HeaderRow
		saved.Header = layout.Header
		saved.StatusAt = new(layout.StatusAt)
	}
	wasKey := func(column int, name string) bool { return from[column] >= 0 && from[column] == b.before.Index(name) }
	r := &Rebinding{Saved: saved, KeyChanged: !slices.EqualFunc(layout.Key, b.before.Key, wasKey)}
	if shifted {
		r.From = from
	}
	return r
}
