package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// maxCascadeDepth is as deep as InnoDB lets a cascade go.
const maxCascadeDepth = 15

// The sides of the archive's entries for rows that a delete has reached.
const (
	cascadeSide  = "cascade"
	unlinkedSide = "unlinked"
)

// returningSide marks the entry of a deleted row that is back, while some of its relatives are not yet.
const returningSide = "returning"

const errReachesElsewhere = hindrance("rows in another database would change with this row, so it can be deleted only in the database")

const errPartlyReadChild = hindrance(deniedStart + "read every column of the rows that would change with this one, " +
	"so they could not be archived, and it can be deleted only in the database")

// relative is a row that is deleted with another, or that loses its reference to it.
type relative struct {
	// root is the key of the row that is deleted from the synced table.
	root, table, side string
	// object has the whole of a deleted row, and the primary key and the reference of an unlinked one.
	object string
}

func count(related *history.Related, side, table string) {
	counts := &related.Rows
	if side == unlinkedSide {
		counts = &related.Links
	}
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[table]++
}

// family finds the relatives of the synced table's rows. A cascade fires no trigger, so nothing else sees them.
type family struct {
	session  *session
	name     string
	view     *view
	links    links
	outlines outlines
}

func (s *openTable) family(ctx context.Context, v *view) (*family, error) {
	if v.slice.marker != nil {
		return &family{}, nil // no row is deleted
	}
	found, err := s.linksFrom(ctx, s.name)
	return &family{session: s.session, name: s.name, view: v, links: found, outlines: outlines{s.name: v.table}}, err
}

// descent is one search for relatives.
type descent struct {
	*family
	// locks is set if they are about to change.
	locks bool
	// roots and visited have digests of rows. Several paths may lead to one row, or back to a root.
	roots, visited map[int64]bool
	visit          func(relative) error
}

// relatives visits those of some rows, each once, and parents before their children.
func (f *family) relatives(ctx context.Context, rows []merge.Row, locks bool, visit func(relative) error) error {
	if len(f.links) == 0 {
		return nil
	}
	d := &descent{family: f, locks: locks, roots: map[int64]bool{}, visited: map[int64]bool{}, visit: visit}
	t := f.view.table
	if f.leadsBack() {
		roots, err := f.session.readExact(ctx, f.view, t.columns, rows, "")
		if err != nil {
			return err
		}
		for _, values := range roots {
			d.roots[digest(t.exactJSON(values))] = true
		}
	}
	all := joinMap(t.columns, ",", func(c *column) string { return c.quoted })
	for some := range f.view.keyBatches(rows, f.session.batchLimit()/2) {
		roots := fmt.Sprintf("(SELECT %s FROM %s WHERE %s) t0", all, f.view.byKey, f.view.appendMatch(nil, some...))
		if err := d.descend(ctx, f.name, roots, 1); err != nil {
			return err
		}
	}
	return nil
}

// leadsBack reports whether rows of the synced table can be relatives.
func (f *family) leadsBack() bool {
	for _, some := range f.links {
		if slices.ContainsFunc(some, func(l link) bool { return l.child == f.name }) {
			return true
		}
	}
	return false
}

// descend takes a join that ends in the parent, under the alias of the depth before.
func (d *descent) descend(ctx context.Context, parent, join string, depth int) error {
	if depth > maxCascadeDepth {
		return nil
	}
	for _, l := range d.links[parent] {
		if !l.cascades && !l.unlinks {
			continue
		}
		on := make([]string, len(l.columns))
		for i := range on {
			on[i] = fmt.Sprintf("t%d.%s = t%d.%s", depth, l.columns[i], depth-1, l.parentColumns[i])
		}
		longer := fmt.Sprintf("%s STRAIGHT_JOIN %s t%d ON %s", join, l.quotedChild, depth, strings.Join(on, " AND "))
		found, err := d.gather(ctx, l, longer, fmt.Sprintf("t%d.", depth))
		if err == nil && found && l.cascades {
			err = d.descend(ctx, l.child, longer, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lock takes the strongest lock that the account may on the rows of a join, and returns its clause.
// A shared one must be raised for the delete, which can deadlock.
func (d *descent) lock(ctx context.Context, join string) (clause string, rows int64, err error) {
	if !d.locks {
		rows, err = d.session.countRows(ctx, join, "", 1)
		return "", rows, err
	}
	clause = lockToWrite
	if rows, err = d.session.countRows(ctx, join, clause, lockTries); isDenied(err) {
		clause = d.session.lockToRead()
		rows, err = d.session.countRows(ctx, join, clause, lockTries)
	}
	return clause, rows, err
}

// gather visits the rows at the end of a join, and reports whether any was new.
func (d *descent) gather(ctx context.Context, l link, join, alias string) (found bool, err error) {
	clause, rows, err := d.lock(ctx, join)
	switch {
	case isDenied(err):
		return false, nil // as for a table that the account cannot see at all
	case err != nil, rows == 0:
		return false, err
	case l.elsewhere && d.locks:
		return false, errReachesElsewhere
	case l.elsewhere:
		return false, nil
	}
	if l.child == d.name {
		switch outside, err := d.endsOutside(ctx, join, alias); {
		case err != nil:
			return false, err
		case outside && d.locks:
			return false, errReachesOutside
		case outside:
			return false, nil
		}
	}
	child, err := d.outlines.get(ctx, d.session, l.child)
	if err != nil || len(child.columns) == 0 {
		return false, err
	}
	if child.partial && d.locks {
		return false, errPartlyReadChild
	}
	side := cascadeSide
	path := l.child
	kept := child.columns
	if l.unlinks {
		side = unlinkedSide
		path = l.child + strings.Join(l.columns, "")
	}
	if key := child.primaryKey(); l.unlinks && key != nil {
		kept = slices.Concat(key, child.columnsOf(l.reference))
	}
	var fresh []int64
	query := "SELECT " + d.view.keyList("t0.") + "," + exactList(child.columns, alias) + " FROM " + join + clause
	err = d.session.query(ctx, query, func(fields [][]byte) error {
		values := exactValues(child.columns, fields[len(d.view.key):])
		object := child.exactJSON(values)
		id := digest(path + object)
		if d.visited[id] {
			return nil
		}
		fresh = append(fresh, id)
		if l.child == d.name && d.roots[digest(object)] {
			return nil
		}
		if l.unlinks {
			object = child.exactJSON(only(values, kept))
		}
		return d.visit(relative{root: d.view.keyIn(fields), table: l.child, side: side, object: object})
	})
	// Only now, since a table with no key may have equal rows.
	for _, id := range fresh {
		d.visited[id] = true
	}
	return len(fresh) > 0, err
}
