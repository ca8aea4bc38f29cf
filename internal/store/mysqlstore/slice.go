package mysqlstore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// slice is the rows of a table that a tab has. The zero value is all of them.
type slice struct {
	// where is the config's condition, in brackets, or empty.
	where string
	// marker is the column of soft_delete, or nil.
	marker *column
}

// condition is what the tab's rows meet. It is empty if all do.
func (s slice) condition() string {
	if s.marker == nil {
		return s.where
	}
	return allOf(s.where, s.marker.unmarked())
}

func (s slice) isWhole() bool { return s == slice{} }

// allOf joins the conditions that are not empty.
func allOf(conditions ...string) string {
	conditions = slices.DeleteFunc(conditions, func(condition string) bool { return condition == "" })
	if len(conditions) == 1 {
		return conditions[0]
	}
	return joinMap(conditions, " AND ", func(condition string) string { return "(" + condition + ")" })
}

// where ends a FROM clause, so that it has those of the tab's rows that meet a condition, which may be empty.
func (v *view) where(condition string) string {
	if all := allOf(condition, v.slice.condition()); all != "" {
		return " WHERE " + all
	}
	return ""
}

// from is a FROM clause for all of the tab's rows.
func (v *view) from() string { return " FROM " + v.table.quoted + v.where("") }

// atOneMoment stops the session's clock for some statements. A snapshot keeps the rows still, but not a condition with NOW(),
// and a row that left between the fetch and its checksum would stay in the cache.
func (s *session) atOneMoment(ctx context.Context, of slice, read func() error) error {
	if of.where == "" {
		return read()
	}
	switch err := s.exec(ctx, "SET timestamp = @@timestamp"); {
	case serverError(err).Number != 0:
		return read() // MariaDB's secure_timestamp forbids it
	case err != nil:
		return err
	}
	err := read()
	if restartErr := s.exec(ctx, "SET timestamp = DEFAULT"); restartErr != nil {
		s.wire.Close() // no write may be dated by that clock
		return cmp.Or(err, restartErr)
	}
	return err
}

// checkSelection refuses a config that does not suit the table. It comes before anything is added to the database.
func (s *openTable) checkSelection(ctx context.Context) error {
	setting, selects := s.selection.First()
	if !selects {
		return nil
	}
	if err := s.refresh(ctx); err != nil || s.table != nil {
		return err
	}
	return setting.Refusef("is for a table that exists, and database %s has no table %s; correct its name under mysql", s.database, s.name)
}

// sliceOf checks the config against a table that has just been described.
func (s *openTable) sliceOf(ctx context.Context, t *table) (chosen slice, err error) {
	if s.selection.SoftDelete.Text != "" {
		if chosen.marker, err = markerOf(t, s.selection.SoftDelete); err != nil {
			return slice{}, err
		}
	}
	if s.selection.Where.Text != "" {
		chosen.where, err = s.checkWhere(ctx, t, s.selection.Where)
	}
	return chosen, err
}

// aroundCondition is what comes along when a condition is copied from a query.
var aroundCondition = lazy.Regexp(`(?i)^where\b|;\s*$`)

// checkWhere returns the condition in brackets. The line breaks end a comment in it.
// A text that the server takes both with brackets and without cannot reach out of them, or hold a second statement.
func (s *openTable) checkWhere(ctx context.Context, t *table, setting store.Setting) (string, error) {
	bare := aroundCondition().ReplaceAllString(setting.Text, "")
	enclosed := "(\n" + bare + "\n)"
	query := "SELECT 1 FROM " + t.quoted + " WHERE "
	err := s.checkStatements(ctx, query+bare, query+enclosed)
	if err == nil {
		err = s.exec(ctx, query+enclosed+" LIMIT 0")
	}
	switch {
	case err == nil || !isRefusal(err):
		return enclosed, err
	case isDenied(err):
		return "", setting.Refusef("reads what the MySQL account may not (%s); grant it SELECT on that", serverError(err).Message)
	}
	return "", setting.Refusef("is not a condition on the rows of %s (%s); write what follows WHERE in a query, such as status = 'open'",
		s.name, strings.Join(strings.Fields(serverError(err).Message), " "))
}

var _ store.Sliced = (*openTable)(nil)

// Outside implements store.Sliced.
func (s *openTable) Outside(ctx context.Context, of store.View, keys []string) (found []string, err error) {
	defer annotate(&err, "look for rows of", s.name)
	v, err := s.view(ctx, of)
	if err != nil || v.slice.isWhole() {
		return nil, err
	}
	v = v.keysOfAll()
	rows, err := s.readKeys(ctx, v, keys)
	for _, row := range rows {
		if row != nil {
			found = append(found, row.Key(v.key))
		}
	}
	return found, err
}

// keysOfAll returns a view of the key alone, which has the rows outside the slice too.
func (v *view) keysOfAll() *view {
	key := sheetcell.Sequence(len(v.key))
	return &view{table: v.table, columns: v.keyColumns, key: key, keyColumns: v.keyColumns, list: v.keyList(""), byKey: v.byKey}
}

// keysOutside returns the keys of those of some rows that are stored, but not in the slice. It is for use in a transaction.
func (s *session) keysOutside(ctx context.Context, v *view, rows []merge.Row) (map[string]bool, error) {
	found := map[string]bool{}
	if v.slice.isWhole() {
		return found, nil
	}
	for some := range v.keyBatches(rows, s.batchLimit()/2) {
		query := "SELECT " + v.keyList("") + " FROM " + v.byKey + " WHERE " + allOf(string(v.appendMatch(nil, some...)), v.slice.excludes())
		err := s.query(ctx, query, func(fields [][]byte) error {
			found[v.keyIn(fields)] = true
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// excludes is the condition that the other rows meet, those for which the slice's is NULL included.
func (s slice) excludes() string { return "(" + s.condition() + ") IS NOT TRUE" }
