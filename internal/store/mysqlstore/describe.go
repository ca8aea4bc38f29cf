package mysqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/store"
)

// counter is the part of a definition that changes as rows come.
var counter = lazy.Regexp(`^(\n\) ENGINE=\w+) AUTO_INCREMENT=\d+`)

// table is the structure of the application's table.
type table struct {
	quoted string
	// definition changes whenever anything else here does.
	definition string
	columns    []*column
	// uniques has the primary key first, and then the narrowest.
	uniques    []index
	references []reference
	// created is set if Create made the table.
	created bool
	rights  rights
	// partial is set if it may have more columns, which the account may not read.
	partial bool
	// slice is what the open table's tab has of it.
	slice slice
}

// index is a unique index. A part that is an expression has a nil column.
type index struct {
	name    string
	columns []*column
}

// identifies reports whether every row has a value of its own here, by which it can be found.
func (i index) identifies() bool {
	return !slices.ContainsFunc(i.columns, func(c *column) bool { return c == nil || c.nullable || c.opaque })
}

func (t *table) column(name string) *column {
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

func (t *table) columnsWhere(wanted func(*column) bool) (columns []*column) {
	for _, c := range t.columns {
		if wanted(c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// columnsIn returns the columns that some values are for.
func (t *table) columnsIn(values history.Values) []*column {
	return t.columnsWhere(func(c *column) bool {
		_, has := values[c.Name]
		return has
	})
}

// primaryKey returns nil if there is none.
func (t *table) primaryKey() []*column {
	return t.columnsWhere(func(c *column) bool { return c.primary })
}

// Describe implements store.Table. Like SELECT *, it leaves out invisible
// columns, except those without which a row cannot be found or added.
func (s *openTable) Describe(ctx context.Context) (schema store.Schema, err error) {
	defer annotate(&err, "describe", s.name)
	if err := s.refresh(ctx); err != nil || s.table == nil {
		return schema, err
	}
	schema.Created = s.table.created
	schema.IgnoresCase = true
	schema.NoDeletes = s.table.whyNoDeletes()
	inKey := map[*column]bool{}
	for _, unique := range s.table.uniques {
		if !unique.identifies() {
			continue
		}
		var key []string
		for _, c := range unique.columns {
			key = append(key, c.Name)
			inKey[c] = true
		}
		schema.Keys = append(schema.Keys, key)
	}
	if schema.Keys == nil && s.table.partial {
		return schema, refusef("table %s has no key among the columns that the MySQL account may read; "+
			"grant it SELECT on those of the primary key", s.name)
	}
	for _, c := range s.table.columns {
		if (!c.invisible || c.Required || inKey[c]) && c != s.table.slice.marker {
			schema.Columns = append(schema.Columns, c.Column)
		}
	}
	return schema, nil
}

// refresh brings s.table up to date. That takes one statement if it already is.
func (s *openTable) refresh(ctx context.Context) error {
	definition, err := s.definition(ctx, "")
	same := err == nil && s.table != nil && s.table.definition == definition
	if same {
		same, err = s.hasSameRights(ctx)
	}
	if err != nil || same {
		return asLostRace(err)
	}
	s.table = nil
	if definition == "" {
		return nil
	}
	// The definition was read first, so a change from here on makes it stale, and is noticed.
	s.table, err = s.inspect(ctx, definition)
	return asLostRace(err)
}

// definition runs some statements, of which only the last has a result and that
// is empty, and returns the table's definition. That is empty if there is no table.
func (s *openTable) definition(ctx context.Context, before string) (string, error) {
	var rows [][]string
	visitors := []visitor{collect(&rows)}
	if before != "" {
		visitors = append(visitors, visitors[0])
	}
	err := s.query(ctx, before+"SHOW CREATE TABLE "+quoteName(s.name), visitors...)
	switch reply := serverError(err); {
	case reply.Number == erNoTable:
		return "", nil
	case reply.Number == erTableDenied && strings.HasPrefix(reply.Message, "SHOW "):
		return s.summary(ctx)
	case err != nil:
		return "", err
	}
	definition := rows[0][1]
	if options := strings.LastIndex(definition, "\n) ENGINE="); options >= 0 {
		definition = definition[:options] + counter().ReplaceAllString(definition[options:], "$1")
	}
	return definition, nil
}

// begin starts a transaction during which the table stays as it was described,
// since a statement that opens a table holds off DDL until the transaction ends.
func (s *openTable) begin(ctx context.Context, start, lock string) error {
	definition, err := s.definition(ctx, start+"; SELECT 1 FROM "+s.table.quoted+" LIMIT 0"+lock+"; ")
	if err == nil && definition != s.table.definition {
		return store.ErrChanged
	}
	return err
}

// described makes sure that there is a description to work from.
func (s *openTable) described(ctx context.Context) error {
	if s.table != nil {
		return nil
	}
	if err := s.refresh(ctx); err != nil || s.table != nil {
		return err
	}
	return fmt.Errorf("%w: it does not exist", store.ErrChanged)
}

func aboutTable(name string) string {
	return " WHERE table_schema = DATABASE() AND table_name = " + quoteText(name)
}

func selectColumns(table string) string {
	return "SELECT " + columnFacts + " FROM information_schema.columns" + aboutTable(table) + " ORDER BY ordinal_position"
}

func selectUniques(table string) string {
	return "SELECT index_name, column_name FROM information_schema.statistics" + aboutTable(table) +
		" AND non_unique = 0 ORDER BY index_name, seq_in_index"
}

func (s *openTable) inspect(ctx context.Context, definition string) (*table, error) {
	granted, err := s.readRights(ctx)
	if err != nil {
		return nil, err
	}
	var kinds, columns, parts [][]string
	err = s.query(ctx, "SELECT table_type, engine, table_comment FROM information_schema.tables"+aboutTable(s.name)+
		"; "+selectColumns(s.name)+"; "+selectUniques(s.name),
		collect(&kinds), collect(&columns), collect(&parts))
	if err != nil {
		return nil, err
	}
	if len(kinds) == 0 || len(columns) == 0 {
		return nil, store.ErrChanged
	}
	if err := s.checkKind(kinds[0][0], kinds[0][1], kinds[0][2]); err != nil {
		return nil, err
	}
	t := &table{quoted: quoteName(s.name), definition: definition, created: kinds[0][2] == s.createdComment()}
	t.references = parseReferences(definition)
	for _, facts := range columns {
		c := newColumn(facts, definition)
		c.Ours = s.isOwnColumn(c, definition)
		if err := s.recoverChoices(ctx, t, c); err != nil {
			return nil, err
		}
		t.columns = append(t.columns, c)
	}
	t.rights = granted
	t.keepReadable(definition)
	for i, part := range parts {
		if i == 0 || part[0] != parts[i-1][0] {
			t.uniques = append(t.uniques, index{name: part[0]})
		}
		last := &t.uniques[len(t.uniques)-1]
		last.columns = append(last.columns, t.column(part[1]))
	}
	for _, unique := range t.uniques {
		if len(unique.columns) == 1 && unique.identifies() && s.defaultExpression(unique.columns[0]) != "" {
			unique.columns[0].Assigned = true
		}
	}
	rank := func(i index) int {
		if i.name == "PRIMARY" {
			return 0
		}
		return len(i.columns)
	}
	slices.SortStableFunc(t.uniques, func(a, b index) int { return cmp.Compare(rank(a), rank(b)) })
	if t.slice, err = s.sliceOf(ctx, t); err != nil {
		return nil, err
	}
	return t, nil
}

func (s *openTable) checkKind(kind, engine, comment string) error {
	if _, _, ours := parseOwnComment(comment); ours {
		return refusef("table %s holds sheetsync's own records and cannot be synced; choose another name", s.name)
	}
	if kind != "BASE TABLE" && kind != "SYSTEM VERSIONED" {
		return refusef("%s is a %s, and only a table can be synced; name a table instead", s.name, strings.ToLower(kind))
	}
	if !strings.EqualFold(engine, "InnoDB") {
		return refusef("table %s uses the %s engine, and a sync needs InnoDB's transactions; "+
			"at a quiet time, run %s ENGINE=InnoDB", s.name, engine, alterTable(s.database, s.name))
	}
	return nil
}
