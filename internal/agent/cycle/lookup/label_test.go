package lookup

import (
	"context"
	"maps"
	"slices"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// shortTable is so short that it is never searched.
type shortTable struct {
	store.Parents

	rows []store.Parent
}

func (shortTable) Table() (string, bool) { return "customers", false }

func (t shortTable) All(context.Context, int) ([]store.Parent, bool, error) { return t.rows, true, nil }

func (shortTable) WithIDs(context.Context, []string) (map[string]store.Parent, error) {
	return nil, nil
}

func FuzzEachLabelLeadsToItsRow(f *testing.F) {
	f.Add("1", "Ann", "2", " ANN")
	f.Add("1", "", "2", "(#1)")
	f.Add("1", "José", "2", "Jose\u0301")
	f.Add("a (#b", "", "b", "(#a")
	f.Add("(#(#(#(#", "", " ", "")
	f.Fuzz(func(t *testing.T, id1, name1, id2, name2 string) {
		var text valuetype.Domain
		rows := []store.Parent{
			{ID: text.Canonical(id1), Name: text.Canonical(name1)},
			{ID: text.Canonical(id2), Name: text.Canonical(name2)},
		}
		if id1 == "" || id2 == "" || rows[0].ID == rows[1].ID {
			t.Skip()
		}
		c := newColumn(store.Column{}, shortTable{rows: rows})
		if err := c.load(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			label := c.Label(row.ID)
			typed := Typed{Text: label, Cell: sheetcell.TextCell(label)}
			none := maps.All(map[string]string{})
			resolver, err := c.Resolver(t.Context(), map[Typed]bool{typed: true}, none, none, true)
			if err != nil {
				t.Fatal(err)
			}
			if id, err := resolver.Resolve(typed, "", false); id != row.ID || !slices.Contains(c.choices, label) {
				t.Errorf("the label %q of %q leads to %q, %v, among the choices %q", label, row.ID, id, err, c.choices)
			}
		}
	})
}
