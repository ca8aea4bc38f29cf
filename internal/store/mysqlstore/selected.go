package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/store"
)

// A table's records are kept under its name. Where several tabs have one table, each has records of its own, under
// that name with a digest of the tab. A tab keeps the records that it has, whatever becomes of its `where`.

var tabDigest = lazy.Regexp(`#[0-9a-f]{12}$`)

// selected is what sets apart a Database that Select returned.
type selected struct {
	whole *Database
	table string
	owner store.Owner
	// found is the table with the name of its records, once that is known.
	found atomic.Pointer[target]
}

var _ store.Selector = (*Database)(nil)

// Select implements store.Selector.
func (d *Database) Select(table string, selection store.Selection, owner store.Owner) store.Database {
	return &Database{shared: d.shared, selection: selection, selected: &selected{whole: d, table: table, owner: owner}}
}

// Whole implements store.Selected.
func (d *Database) Whole() (whole store.Database, sameRecords bool) {
	if d.selected == nil {
		return d, true
	}
	found := d.selected.found.Load()
	return d.selected.whole, found != nil && found.records == found.name
}

// target returns a table with the name of its records.
func (d *Database) target(ctx context.Context, s *session, own ownTables, table string) (target, error) {
	t := s.target(table)
	if d.selected == nil || table != d.selected.table {
		return t, nil
	}
	if found := d.selected.found.Load(); found != nil {
		return *found, nil
	}
	t, err := d.selected.findRecords(ctx, s, own, t)
	if err == nil {
		d.selected.found.Store(&t)
	}
	return t, err
}

func (c *selected) findRecords(ctx context.Context, s *session, own ownTables, plain target) (target, error) {
	apart := plain.forTab(c.owner.Tab)
	err := s.checkNotMoved(ctx, own, target{})
	if err != nil {
		return plain, err
	}
	var found [][]string
	if own[bindingsRole] != "" {
		found, err = s.texts(ctx, "SELECT 1 FROM "+apart.rowsIn(own, bindingsRole))
	}
	switch {
	case err != nil, len(found) > 0:
		return apart, err
	case !c.owner.Apart:
		return plain, nil
	case own[stateRole] == "":
		return apart, nil
	}
	var state []byte
	err = s.query(ctx, plain.selectState(own), joinParts(&state))
	if state != nil && c.owner.Saved(state) {
		return plain, err
	}
	return apart, err
}

// forTab returns the table with the name of the records that a tab has to itself.
func (t target) forTab(tab string) target {
	t.records = fmt.Sprintf("%s%012x", t.recordsPrefix(), digest(t.name+"\x00"+tab)&(1<<48-1))
	t.id = digest(t.records)
	return t
}

// recordsPrefix leaves room for a digest in a name of 64 characters.
func (t target) recordsPrefix() string {
	name := []rune(t.name)
	return string(name[:min(len(name), 51)]) + "#"
}

// recordsOf returns the name of a table's records as far as that is known, and makes no call.
func (d *Database) recordsOf(table string) string {
	if d.selected != nil {
		if found := d.selected.found.Load(); found != nil {
			return found.records
		}
	}
	return table
}

// nameBindings takes bindings that are named after their records. It gives ours the name of its table, and those of other tabs none.
func (d *Database) nameBindings(ctx context.Context, s *session, own ownTables, bindings []store.Binding) ([]store.Binding, error) {
	var ours target
	if d.selected != nil {
		var err error
		if ours, err = d.target(ctx, s, own, d.selected.table); err != nil {
			return nil, err
		}
		bindings = slices.DeleteFunc(bindings, func(b store.Binding) bool {
			return tabDigest().MatchString(b.Table) && !strings.HasPrefix(b.Table, ours.recordsPrefix())
		})
	}
	for i, b := range bindings {
		switch {
		case b.Table == ours.records:
			bindings[i].Table = ours.name
		case b.Table == ours.name, tabDigest().MatchString(b.Table):
			bindings[i] = store.Binding{Spreadsheet: b.Spreadsheet, Tab: b.Tab, OtherTab: true}
		}
	}
	return bindings, nil
}

// withRecords is withOwn for the records of one table.
func (d *Database) withRecords(ctx context.Context, table string, use func(*session, ownTables, target) error) error {
	return d.withOwn(ctx, func(s *session, own ownTables) error {
		t, err := d.target(ctx, s, own, table)
		if err != nil {
			return err
		}
		return use(s, own, t)
	})
}
