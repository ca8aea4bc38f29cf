package lookup

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
)

// unindexedTable is a long one, in which the row with any id is named after it, and has a namesake.
type unindexedTable struct {
	shortTable

	scans int
}

func (*unindexedTable) All(context.Context, int) ([]store.Parent, bool, error) {
	return nil, false, nil
}

func (*unindexedTable) WithIDs(_ context.Context, ids []string) (map[string]store.Parent, error) {
	found := map[string]store.Parent{}
	for _, id := range ids {
		found[id] = store.Parent{ID: id, Name: "Shop " + id}
	}
	return found, nil
}

func (t *unindexedTable) Named(_ context.Context, names []string) (found []store.Parent, err error) {
	t.scans++
	time.Sleep(time.Second)
	for _, name := range names {
		found = append(found, store.Parent{ID: "other " + name, Name: name})
	}
	return found, nil
}

func TestAStreamOfNewRowsSeldomScansTheParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := &unindexedTable{}
		c := newColumn(store.Column{}, table)
		for second := range 60 {
			err := c.refresh(t.Context())
			if err == nil {
				err = c.learn(t.Context(), map[string]bool{strconv.Itoa(second): true})
			}
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
		}
		if label := c.Label("30"); table.scans > 3 || label != "Shop 30 (#30)" || c.choices != nil {
			t.Errorf("got the label %q and the choices %q after %d scans", label, c.choices, table.scans)
		}
	})
}
