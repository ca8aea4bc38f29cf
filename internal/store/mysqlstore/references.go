package mysqlstore

import (
	"context"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

// Foreign keys are read from tables' definitions, since MariaDB's information_schema
// hides their rules from an account that may only read the table.
var (
	referenceLine = lazy.Regexp(strings.ReplaceAll(
		`(?m)^  CONSTRAINT NAME FOREIGN KEY \((NAME(?:, ?NAME)*)\) REFERENCES (NAME(?:\.NAME)?) \((NAME(?:, ?NAME)*)\)`+
			`(?: ON DELETE (CASCADE|SET NULL|RESTRICT|NO ACTION))?( ON UPDATE SET NULL)?`,
		"NAME", "`(?:[^`]|``)+`"))
	quotedName = lazy.Regexp(backquoted)
)

// reference is a foreign key. Its names are quoted.
type reference struct {
	columns, parentColumns []string
	// parent has the name of its database, if that is not the child's.
	parent string
	// A delete of the parent deletes the child if cascades is set, and clears its columns if unlinks is.
	cascades, unlinks bool
	// fragile is set if a change of the parent's columns clears the child's.
	fragile bool
}

func parseReferences(definition string) (references []reference) {
	for _, parts := range referenceLine().FindAllStringSubmatch(definition, -1) {
		references = append(references, reference{
			columns: quotedName().FindAllString(parts[1], -1), parent: parts[2], parentColumns: quotedName().FindAllString(parts[3], -1),
			cascades: parts[4] == "CASCADE", unlinks: parts[4] == "SET NULL", fragile: parts[5] != "",
		})
	}
	return references
}

// columnsOf returns the columns by which the table refers to a parent.
func (t *table) columnsOf(r reference) (columns []*column) {
	for _, quoted := range r.columns {
		columns = append(columns, t.columnsWhere(func(c *column) bool { return strings.EqualFold(c.quoted, quoted) })...)
	}
	return columns
}

// link is a foreign key through which a write changes other rows.
type link struct {
	reference
	child, quotedChild string
	// elsewhere is set if the child is in another database.
	elsewhere bool
}

// links are by the name of their parent.
type links map[string][]link

// linksFrom returns the links that a delete from a table may follow, as far as the account can see them.
func (s *session) linksFrom(ctx context.Context, root string) (links, error) {
	children, err := s.texts(
		ctx,
		"SELECT DISTINCT referenced_table_name, table_schema, table_name FROM information_schema.key_column_usage "+
			"WHERE referenced_table_schema = DATABASE() AND table_schema NOT IN ('mysql', 'sys', 'information_schema', "+
			"'performance_schema') ORDER BY 1, 2, 3",
	)
	if err != nil {
		return nil, err
	}
	found, parents := links{}, []string{root}
	for i := 0; i < len(parents); i++ {
		for _, child := range children {
			if s.fold(child[0]) != parents[i] {
				continue
			}
			between, err := s.linksBetween(ctx, parents[i], s.fold(child[1]), s.fold(child[2]))
			if err != nil {
				return nil, err
			}
			for _, l := range between {
				found[parents[i]] = append(found[parents[i]], l)
				if l.cascades && !l.elsewhere && !slices.Contains(parents, l.child) {
					parents = append(parents, l.child)
				}
			}
		}
	}
	return found, nil
}

func (s *session) linksBetween(ctx context.Context, parent, childDatabase, child string) (found []link, err error) {
	l := link{child: child, quotedChild: quoteName(childDatabase) + "." + quoteName(child), elsewhere: childDatabase != s.fold(s.database)}
	rows, err := s.texts(ctx, "SHOW CREATE TABLE "+l.quotedChild)
	if isDenied(err) || serverError(err).Number == erNoTable {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	parent = quoteName(parent)
	if l.elsewhere {
		parent = quoteName(s.fold(s.database)) + "." + parent
	}
	for _, r := range parseReferences(rows[0][1]) {
		if s.fold(r.parent) == parent && (r.cascades || r.unlinks || r.fragile) {
			l.reference = r
			found = append(found, l)
		}
	}
	return found, nil
}

// outline describes a related table well enough to read and write its rows. It has no columns if the account cannot see it.
func (s *session) outline(ctx context.Context, name string) (*table, error) {
	t := &table{quoted: quoteName(name)}
	var columns, definition [][]string
	err := s.query(ctx, selectColumns(name)+"; SHOW CREATE TABLE "+t.quoted, collect(&columns), collect(&definition))
	if isDenied(err) || serverError(err).Number == erNoTable {
		return t, nil
	} else if err != nil {
		return nil, err
	}
	t.references = parseReferences(definition[0][1])
	for _, facts := range columns {
		t.columns = append(t.columns, newColumn(facts, ""))
	}
	t.keepReadable(definition[0][1])
	return t, nil
}

// outlines remembers those of related tables, for one piece of work.
type outlines map[string]*table

func (o outlines) get(ctx context.Context, s *session, name string) (t *table, err error) {
	if o[name] == nil {
		o[name], err = s.outline(ctx, name)
	}
	return o[name], err
}
