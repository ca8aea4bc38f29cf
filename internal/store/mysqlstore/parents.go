package mysqlstore

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

const (
	// soughtAtOnce keeps a list so short that the server still uses an index for it.
	soughtAtOnce = 2000
	// mostNamesakes is how many of the rows with one name are read.
	mostNamesakes = 4
)

// namingClasses are those whose values read as a name.
var namingClasses = []valuetype.Class{
	valuetype.TextClass, valuetype.EnumClass, valuetype.IntegerClass, valuetype.DecimalClass, valuetype.DateClass,
}

// parents implements store.Parents.
type parents struct {
	session *session
	// table is for messages, and quoted for statements.
	table, quoted string
	isOwn         bool
	// child is the foreign key's column. id and name are the parent's.
	child, id, name *column
	// nameIsIndexed is set if an index starts with that column.
	nameIsIndexed bool
}

var _ store.Referring = (*openTable)(nil)

// Parents implements store.Referring.
func (s *openTable) Parents(ctx context.Context, lookup store.Lookup) (_ store.Parents, err error) {
	defer annotate(&err, "find the lookups of", s.name)
	if err := s.described(ctx); err != nil {
		return nil, err
	}
	found := s.table.columnsWhere(func(c *column) bool { return strings.EqualFold(c.Name, lookup.Column) })
	if len(found) == 0 {
		return nil, store.ErrChanged
	}
	child := found[0]
	if child.opaque || child.isInstant() {
		return nil, lookup.Refusef("a %s cannot be looked up; remove the lookup", strings.ToUpper(child.dataType))
	}
	database, table, id, err := s.referredBy(ctx, child, lookup)
	if err != nil {
		return nil, err
	}
	p := &parents{session: s.session, table: table, quoted: quoteName(database) + "." + quoteName(table), child: child}
	p.isOwn = s.fold(database) == s.fold(s.database) && s.fold(table) == s.fold(s.name)
	// An account that may read only some columns is shown those here, and is refused the table's definition.
	columns, err := s.texts(ctx, "SELECT "+columnFacts+" FROM information_schema.columns WHERE table_schema = "+quoteText(database)+
		" AND table_name = "+quoteText(table))
	if err != nil {
		return nil, err
	}
	for _, facts := range columns {
		c := newColumn(facts, "")
		if strings.EqualFold(c.Name, id) {
			p.id = c
		}
		if strings.EqualFold(c.Name, lookup.Name.Text) {
			p.name = c
			p.nameIsIndexed = c.indexed
		}
	}
	return p, p.check(ctx, lookup, id)
}

// referredBy returns the column that a foreign key of one column refers to. The table's definition would tell too,
// but an account with rights on single columns is not shown that.
func (s *openTable) referredBy(ctx context.Context, child *column, lookup store.Lookup) (database, table, id string, err error) {
	parts, err := s.texts(ctx, "SELECT constraint_name, column_name, ordinal_position, referenced_table_schema, referenced_table_name, "+
		"referenced_column_name FROM information_schema.key_column_usage"+aboutTable(s.name)+" AND referenced_table_name IS NOT NULL ORDER BY 1")
	if err != nil {
		return "", "", "", err
	}
	isComposite := map[string]bool{}
	for _, part := range parts {
		isComposite[part[0]] = isComposite[part[0]] || part[2] != "1"
	}
	refusal := lookup.Refusef("that column has no foreign key; remove the lookup, or add one with "+
		"%s ADD FOREIGN KEY (%s) REFERENCES other_table (id)", alterTable(s.database, s.name), child.quoted)
	if s.mariaDB && isSummary(s.table.definition) {
		refusal = lookup.Refusef("MariaDB shows no foreign keys to an account that has rights only on single columns; "+
			"run GRANT SHOW VIEW ON %s.%s TO %s, which shows it only the definition", quoteName(s.database), s.table.quoted, s.quotedAccount())
	}
	for _, part := range parts {
		switch {
		case !strings.EqualFold(part[1], child.Name):
		case !isComposite[part[0]]:
			return part[3], part[4], part[5], nil
		default:
			refusal = lookup.Refusef(
				"the foreign key %s has several columns, and a name can stand for only one; remove the lookup",
				part[0],
			)
		}
	}
	return "", "", "", refusal
}

// check tries a read, since a column is also described to an account that may only write it.
func (p *parents) check(ctx context.Context, lookup store.Lookup, id string) error {
	unreadable := lookup.Refusef("table %s has no column %q that the account may read; correct the name, or run "+
		"GRANT SELECT (%s, %s) ON %s TO %s", p.table, lookup.Name.Text, quoteName(id), quoteName(lookup.Name.Text), p.quoted, p.session.quotedAccount())
	switch {
	case p.id == nil || p.name == nil:
		return unreadable
	case p.name.opaque || !slices.Contains(namingClasses, p.name.Domain.Class):
		return lookup.Refusef("the column %s of table %s is a %s, which makes no name; choose one of text, whole numbers or dates",
			p.name.Name, p.table, strings.ToUpper(p.name.dataType))
	}
	_, err := p.read(ctx, "SELECT "+p.list()+" FROM "+p.quoted+" LIMIT 0")
	if isDenied(err) {
		return unreadable
	}
	return err
}

// Table implements store.Parents.
func (p *parents) Table() (name string, isOwn bool) { return p.table, p.isOwn }

// list selects the id and the name.
func (p *parents) list() string {
	name := p.name.shown(p.name.quoted)
	if p.name.length > store.MaxNameLength {
		name = fmt.Sprintf("LEFT(%s, %d)", name, store.MaxNameLength+1)
	}
	return p.id.shown(p.id.quoted) + " AS id, " + name + " AS name"
}

// read runs a query for list. It leaves out the rows that nothing can refer to.
func (p *parents) read(ctx context.Context, query string) (found []store.Parent, err error) {
	err = p.session.query(ctx, query, func(fields [][]byte) error {
		if len(fields[0]) > 0 {
			found = append(found, store.Parent{ID: p.child.spell(string(fields[0])), Name: p.name.spell(string(fields[1]))})
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the names in table %q: %w", p.table, asLostRace(err))
	}
	return found, nil
}

// All implements store.Parents. It counts first, so that nothing is sent of a table that is too long.
func (p *parents) All(ctx context.Context, limit int) (_ []store.Parent, fits bool, err error) {
	first := fmt.Sprintf(" FROM %s LIMIT %d", p.quoted, limit+1)
	count, err := p.session.texts(ctx, "SELECT COUNT(*) FROM (SELECT "+p.id.quoted+first+") some_rows")
	if err != nil {
		return nil, false, fmt.Errorf("count the rows of table %q: %w", p.table, asLostRace(err))
	}
	if number(count[0][0]) > int64(limit) {
		return nil, false, nil
	}
	all, err := p.read(ctx, "SELECT "+p.list()+first)
	return all, len(all) <= limit, err
}

// WithIDs implements store.Parents.
func (p *parents) WithIDs(ctx context.Context, ids []string) (map[string]store.Parent, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return p.child.objection(id) != "" })
	found := make(map[string]store.Parent, len(ids))
	for list := range p.lists(ids, soughtAtOnce, p.id.appendSought) {
		some, err := p.read(ctx, "SELECT "+p.list()+" FROM "+p.quoted+" WHERE "+p.id.quoted+" IN ("+list+")")
		if err != nil {
			return nil, err
		}
		for _, parent := range some {
			found[parent.ID] = parent
		}
	}
	if p.id.collation == "" {
		return found, nil
	}
	return found, p.addCollated(ctx, found, slices.DeleteFunc(ids, func(id string) bool { return found[id].ID != "" }))
}

// addCollated finds the parents of ids that are spelled otherwise there. Under most collations, us refers to US.
func (p *parents) addCollated(ctx context.Context, found map[string]store.Parent, ids []string) error {
	for some := range slices.Chunk(ids, parentsAtOnce) {
		selects := make([]string, len(some))
		for i, id := range some {
			selects[i] = fmt.Sprintf("SELECT %s, %d FROM %s WHERE %s = %s", p.list(), i, p.quoted, p.id.quoted, p.id.appendSought(nil, id))
		}
		rows, err := p.session.texts(ctx, strings.Join(selects, " UNION ALL "))
		if err != nil {
			return fmt.Errorf("read the names in table %q: %w", p.table, asLostRace(err))
		}
		for _, row := range rows {
			found[some[number(row[2])]] = store.Parent{ID: p.child.spell(row[0]), Name: p.name.spell(row[1])}
		}
	}
	return nil
}

// Named implements store.Parents. An index that tells letter case apart serves only the names that are spelled as they are stored.
func (p *parents) Named(ctx context.Context, names []string) ([]store.Parent, error) {
	most := math.MaxInt // each statement scans the table
	if p.nameIsIndexed {
		most = soughtAtOnce
	}
	found, err := p.matching(ctx, p.name.quoted, p.lists(p.spellings(names), most, p.name.appendSought))
	if err != nil || p.name.collation == "" || strings.HasSuffix(p.name.collation, "_ci") {
		return found, err
	}
	matched := map[string]bool{}
	for _, parent := range found {
		matched[sheetcell.Fold(parent.Name)] = true
	}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return matched[sheetcell.Fold(name)] })
	inLowerCase := func(sql []byte, name string) []byte { return append(sql, "LOWER("+quoteText(name)+")"...) }
	stored := "LOWER(TRIM(CONVERT(" + p.name.quoted + " USING utf8mb4) COLLATE utf8mb4_bin))"
	more, err := p.matching(ctx, stored, p.lists(others, math.MaxInt, inLowerCase))
	return append(found, more...), err
}

// spellings returns the values that the naming column may have for some names. Stored text often has a stray space at one end.
func (p *parents) spellings(names []string) (values []string) {
	for _, name := range names {
		value, err := p.name.Domain.Parse(sheetcell.TextCell(name))
		switch {
		case err != nil || value == "" || p.name.objection(value) != "":
		case p.name.Domain.Class == valuetype.TextClass:
			values = append(values, value, value+" ", " "+value)
		default:
			values = append(values, value)
		}
	}
	return values
}

// matching returns the rows for which an expression has a value in one of some lists.
func (p *parents) matching(ctx context.Context, expression string, lists iter.Seq[string]) (found []store.Parent, err error) {
	// The checksum keeps apart names that the collation takes for one, such as Jose and José.
	rank := fmt.Sprintf("ROW_NUMBER() OVER (PARTITION BY CRC32(matched.%s) ORDER BY matched.%s) AS n", p.name.quoted, p.id.quoted)
	for list := range lists {
		some, err := p.read(ctx, fmt.Sprintf("SELECT id, name FROM (SELECT %s, %s FROM %s matched WHERE %s IN (%s)) ranked WHERE n <= %d",
			p.list(), rank, p.quoted, expression, list, mostNamesakes))
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}

// lists spells values with commas between, in parts that each fit in a statement and have so many at most.
func (p *parents) lists(values []string, most int, appendValue func(sql []byte, value string) []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(values) > 0 {
			list := appendValue(nil, values[0])
			n := 1
			for ; n < min(most, len(values)) && len(list) < p.session.batchLimit(); n++ {
				list = appendValue(append(list, ','), values[n])
			}
			values = values[n:]
			if !yield(string(list)) {
				return
			}
		}
	}
}
