package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// An account may have its rights on single columns. A column that it may not read then counts as absent.

// rightsLast is how long a table's description is trusted before the account's rights are looked at again.
const rightsLast = 10 * time.Second

const (
	deniedStart = "the database does not allow this sync to "
	partlyRead  = deniedStart + "read every column, so the row could not be archived, and can be deleted only in the database"
)

// columnLine starts each column of a definition, the invisible ones too.
var columnLine = lazy.Regexp("\n  " + backquoted + " ")

// rights is what the account may do with a table. It changes whenever they do.
type rights struct {
	// columns lists each one's privileges.
	columns   string
	mayDelete bool
}

func (s *openTable) readRights(ctx context.Context) (rights, error) {
	rows, err := s.texts(
		ctx,
		"SELECT column_name, privileges FROM information_schema.columns"+aboutTable(s.name)+" ORDER BY ordinal_position",
	)
	if err != nil {
		return rights{}, err
	}
	// The server checks the rights for a statement as it prepares it.
	if !s.readOnly {
		err = s.checkStatements(ctx, "DELETE FROM "+quoteName(s.name))
	}
	if serverError(err).Number == 0 && err != nil {
		return rights{}, err
	}
	s.rightsReadAt = time.Now()
	return rights{columns: fmt.Sprintf("%q", rows), mayDelete: !isDenied(err)}, nil
}

// hasSameRights reports whether the table's description still has the account's rights, as far as it is time to ask.
func (s *openTable) hasSameRights(ctx context.Context) (bool, error) {
	if time.Since(s.rightsReadAt) < rightsLast {
		return true, nil
	}
	now, err := s.readRights(ctx)
	return now == s.table.rights, err
}

// setRights takes a column's privileges as information_schema lists them, such as "select,insert".
func (c *column) setRights(privileges string) {
	granted := strings.Split(privileges, ",")
	c.unreadable = !slices.Contains(granted, "select")
	if c.ReadOnly {
		return
	}
	c.NoInsert = !slices.Contains(granted, "insert")
	c.NoUpdate = !slices.Contains(granted, "update")
	if c.NoUpdate {
		c.Why = "the MySQL account has no UPDATE right on it"
	}
}

// keepReadable drops the columns that the account may not read, and notes whether the table may have any such.
func (t *table) keepReadable(definition string) {
	t.columns = slices.DeleteFunc(t.columns, func(c *column) bool { return c.unreadable })
	t.partial = isSummary(definition) || len(columnLine().FindAllStringIndex(definition, -1)) > len(t.columns)
}

// whyNoDeletes says why no row can be deleted, if none can.
func (t *table) whyNoDeletes() string {
	switch marker := t.slice.marker; {
	case marker != nil && !marker.NoUpdate:
		return ""
	case marker != nil, !t.rights.mayDelete:
		return denial(merge.Write{Op: merge.Delete})
	case t.partial:
		return partlyRead
	}
	return ""
}

// lackedRight is the reason to refuse a write that the account is known to have no right to make, if there is one.
func (c *commit) lackedRight(w merge.Write) string {
	switch w.Op {
	case merge.Keep, merge.Update:
		return ""
	case merge.Delete:
		return c.view.table.whyNoDeletes()
	}
	if !slices.ContainsFunc(c.view.table.columns, (*column).isInsertable) {
		return denial(w)
	}
	for at, column := range c.view.columns {
		// We compute the default of a key that has one, and so must name its column.
		supplied := at == c.unnumbered(w) && !column.counted
		switch {
		case column.NoInsert && supplied:
			return denial(w)
		case column.NoInsert && c.view.gives(w, column):
			return column.Name + ": " + deniedStart + "give it to a new row; clear the cell"
		}
	}
	return ""
}

func (c *column) isInsertable() bool { return !c.ReadOnly && !c.NoInsert }

// mayWasteNumber reports whether a refused write may have moved the table's counter, since it could not be rehearsed.
func (c *commit) mayWasteNumber(w merge.Write) bool {
	counted := c.view.table.counted()
	if counted == nil {
		return c.view.table.partial && (w.Op == merge.Insert || w.Op == merge.Restore)
	}
	return counted.NoInsert && c.takesNumber(w)
}

// summaryStart marks what stands in for a definition. The server shows that only to an account with a right on the whole table.
const summaryStart = "summary "

func isSummary(definition string) bool { return strings.HasPrefix(definition, summaryStart) }

// summary returns a text that changes whenever the columns and keys do that the account can see.
func (s *openTable) summary(ctx context.Context) (string, error) {
	var rows [][]string
	// The first statement fails if the table is missing, or the account may read none of it.
	err := s.query(ctx, "SELECT 1 FROM "+quoteName(s.name)+" LIMIT 0; "+selectColumns(s.name)+"; "+selectUniques(s.name),
		collect(&rows), collect(&rows), collect(&rows))
	if serverError(err).Number == erNoTable {
		return "", nil
	}
	return fmt.Sprintf("%s%q", summaryStart, rows), err
}

// listedCounter returns the AUTO_INCREMENT counter of a table whose definition is not shown.
func (s *openTable) listedCounter(ctx context.Context) (string, error) {
	query := "SELECT COALESCE(auto_increment, 1) FROM information_schema.tables" + aboutTable(s.name)
	if !s.mariaDB {
		query = "SET information_schema_stats_expiry = 0; " + query
	}
	rows, err := s.texts(ctx, query)
	if err != nil {
		return "", err
	}
	// The transaction keeps the table from being dropped, but not the account from losing its rights.
	if len(rows) == 0 {
		return "", store.ErrChanged
	}
	return rows[0][0], nil
}
