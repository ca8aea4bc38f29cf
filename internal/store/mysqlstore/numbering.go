package mysqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// An AUTO_INCREMENT counter never goes back, and an application whose counter has run out can insert nothing.
// So a row takes a number only once it is known to be accepted, and a typed number may not leap ahead.

// largestTypedNumber lets people number a table of ours as they like, and leaves its BIGINT a million million more.
const largestTypedNumber = 1<<63 - 1<<40

var nextNumber = lazy.Regexp(`\n\) ENGINE=\w+ AUTO_INCREMENT=(\d+)`)

// counted returns the table's AUTO_INCREMENT column, or nil.
func (t *table) counted() *column {
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return c.counted }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

// gives reports whether a write has a value for a column, which the view may lack.
func (v *view) gives(w merge.Write, c *column) bool {
	at := slices.Index(v.columns, c)
	return at >= 0 && slices.Contains(w.Columns, at) && w.New[at] != ""
}

// takesNumber reports whether a write would move the counter even if it were refused.
func (c *commit) takesNumber(w merge.Write) bool {
	counted := c.view.table.counted()
	return (w.Op == merge.Insert || w.Op == merge.Restore) && counted != nil && !c.firstFill && !c.view.gives(w, counted)
}

// goesAlone reports whether a write is to be a batch by itself.
func (c *commit) goesAlone(i int) bool {
	w := c.writes[i]
	_, comesBack := c.comebacks[i]
	return comesBack || c.takesNumber(w) || (c.kindOf(w) == numbering && !c.view.columns[c.unnumbered(w)].counted)
}

// rehearse inserts a row under a number that does not move the counter, and takes it out again.
func (c *commit) rehearse(ctx context.Context, i int) error {
	counted := c.view.table.counted()
	if counted.NoInsert {
		return nil // that would name its column
	}
	if c.freeNumber == "" {
		// InnoDB raises a lower counter to 3 when it meets the number 0.
		if next, err := c.store.nextNumber(ctx); err != nil || next < 3 {
			return err
		}
		rows, err := c.store.texts(
			ctx,
			fmt.Sprintf("SELECT IF(EXISTS (SELECT 1 FROM %[1]s WHERE %[2]s = 0), (SELECT a.%[2]s + 1 FROM %[1]s a "+
				"WHERE a.%[2]s >= 0 AND NOT EXISTS (SELECT 1 FROM %[1]s b WHERE b.%[2]s = a.%[2]s + 1) "+
				"ORDER BY a.%[2]s LIMIT 1), 0)", c.view.table.quoted, counted.quoted),
		)
		if err != nil {
			return err
		}
		c.freeNumber = rows[0][0]
	}
	if err := c.store.exec(ctx, string(c.appendInsert([]byte(savepoint+";"), []int{i}, c.freeNumber))); err != nil {
		return err
	}
	if err := c.checkRehearsed(ctx); err != nil {
		return err
	}
	if c.kindOf(c.writes[i]) == inserting {
		if err := c.readBack(ctx, []int{i}); err != nil {
			return err
		}
	}
	return c.store.exec(ctx, "ROLLBACK TO "+savepoint)
}

// refuseLeaps refuses the typed numbers that would leave a gap after the counter.
func (c *commit) refuseLeaps(ctx context.Context, pending []int) error {
	counted := c.view.table.counted()
	at := slices.Index(c.view.columns, counted)
	if at < 0 {
		return nil
	}
	typed := map[int]uint64{}
	for _, i := range pending {
		w := c.writes[i]
		hadKey := w.Op == merge.Restore && slices.Contains(c.view.key, at)
		if w.Op == merge.Delete || hadKey || !c.view.gives(w, counted) {
			continue
		}
		// The counter does not follow a negative number, and the server refuses a larger one.
		if n, err := strconv.ParseUint(w.New[at], 10, 64); err == nil {
			typed[i] = n
		}
	}
	if len(typed) == 0 {
		return nil
	}
	next, err := c.store.nextNumber(ctx)
	if err != nil {
		return err
	}
	if c.view.table.created {
		next = max(next, largestTypedNumber)
	}
	writes := slices.DeleteFunc(slices.Clone(pending), func(i int) bool { return typed[i] < next })
	slices.SortFunc(writes, func(a, b int) int { return cmp.Compare(typed[a], typed[b]) })
	for _, i := range writes {
		if typed[i] < next+c.store.idStep {
			next = max(next, typed[i]+1)
		} else {
			c.outcomes[i].Refused = counted.Name + ": is ahead of the numbers that the database has given out; " +
				"clear the cell, and the sync fills it in"
		}
	}
	return nil
}

// nextNumber reads the counter from the definition, since MySQL's information_schema may be a day old.
func (s *openTable) nextNumber(ctx context.Context) (uint64, error) {
	if isSummary(s.table.definition) {
		counter, err := s.listedCounter(ctx)
		if err != nil {
			return 0, err
		}
		return strconv.ParseUint(counter, 10, 64)
	}
	rows, err := s.texts(ctx, "SHOW CREATE TABLE "+s.table.quoted)
	if err != nil {
		return 0, err
	}
	if found := nextNumber().FindStringSubmatch(rows[0][1]); found != nil {
		return strconv.ParseUint(found[1], 10, 64)
	}
	return 1, nil
}

// defaultExpression returns the SQL of a default that is computed for each row, or "".
// MySQL marks such a default and escapes its quotes. MariaDB puts any constant text in quotes.
func (s *session) defaultExpression(c *column) string {
	switch class := c.Domain.Class; {
	case class != valuetype.TextClass && class != valuetype.BinaryClass && class != valuetype.IntegerClass:
		return ""
	case s.mariaDB && strings.Contains(c.defaultText, "(") && !strings.HasPrefix(c.defaultText, "'"):
		return c.defaultText
	case !s.mariaDB && c.computedDefault:
		return strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(c.defaultText)
	}
	return ""
}

// supplyKey gives an insert the key that its default would, since MySQL does not tell which that was.
// A key stays on offer until a row has taken it, as it may come from a sequence.
func (c *commit) supplyKey(ctx context.Context, i int) error {
	at := c.unnumbered(c.writes[i])
	column := c.view.columns[at]
	if c.store.offeredKey == "" {
		rows, err := c.store.texts(ctx, "SELECT "+c.store.defaultExpression(column))
		if err != nil && isRefusal(err) {
			return errUnverified // it may depend on the row's other columns
		} else if err != nil {
			return err
		}
		c.store.offeredKey = column.spell(rows[0][0])
	}
	w := &c.writes[i]
	w.New = slices.Clone(w.New)
	w.New[at] = c.store.offeredKey
	w.Columns = append(slices.Clip(w.Columns), at)
	return nil
}

// insertAlone is attempt for a write that goes alone.
func (c *commit) insertAlone(ctx context.Context, i int) (wrote bool, err error) {
	w := c.writes[i]
	supplies := c.kindOf(w) == numbering && !c.view.columns[c.unnumbered(w)].counted
	if supplies {
		defer func() { c.writes[i] = w }()
		if err := c.supplyKey(ctx, i); err != nil {
			return false, err
		}
	}
	if c.takesNumber(w) {
		if c.kindOf(c.writes[i]) == inserting {
			if absent, err := c.withoutPresent(ctx, []int{i}); err != nil || len(absent) == 0 {
				c.store.offeredKey = ""
				return false, err
			}
		}
		if err := c.rehearse(ctx, i); err != nil {
			return c.freeNumber != "", err
		}
	}
	wrote, err = c.attempt(ctx, []int{i})
	if err == nil {
		c.store.offeredKey = ""
	}
	return wrote, err
}

// lackedValues names the required columns that a new row leaves blank. With a trigger, which may fill some, only the server knows.
func (c *commit) lackedValues(w merge.Write, named *column) string {
	lacked := []*column{named}
	if !c.guarded() {
		lacked = slices.DeleteFunc(
			slices.Clone(c.view.columns),
			func(column *column) bool { return !column.Required || c.view.gives(w, column) },
		)
	}
	if !slices.Contains(lacked, named) || !slices.Contains(c.view.columns, named) {
		return "a new row needs a value in " + named.Name + ", which this tab does not show"
	}
	return "a new row needs a value in " + columnNames(lacked)
}
