package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

const (
	instantLayout = "2006-01-02 15:04:05.999999999"
	// mariaDBOffset is the largest offset that MariaDB takes for a zone.
	mariaDBOffset = 13 * time.Hour
)

// inZone starts each transaction on the table, as defaults, triggers and generated columns expect the application's clock.
func (s *session) inZone() string { return "SET time_zone = " + s.zone + "; " }

// asUTC reads a TIMESTAMP the same in any zone. UNIX_TIMESTAMP takes a column's
// own value, and so is exact in a repeated hour. NULL and the zero date pass through.
func asUTC(ref string) string {
	return fmt.Sprintf(
		"IF(UNIX_TIMESTAMP(%[1]s) > 0, TIMESTAMP'1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(%[1]s) * 1000000 MICROSECOND, %[1]s)",
		ref,
	)
}

// fixedZone returns the statement that puts the session at the zone's present offset from UTC.
// Writes that send a TIMESTAMP need it, since no text names each moment of a repeated hour in the zone itself.
func (s *session) fixedZone(ctx context.Context) (statement string, offset time.Duration, err error) {
	rows, err := s.texts(ctx, s.inZone()+"SELECT TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())")
	if err != nil {
		return "", 0, err
	}
	offset = time.Duration(number(rows[0][0])) * time.Minute
	if s.mariaDB {
		offset = min(offset, mariaDBOffset)
	}
	return "SET time_zone = '" + time.Time{}.In(time.FixedZone("", int(offset.Seconds()))).Format("-07:00") + "'; ", offset, nil
}

// localize fills in c.sent and c.offset, and returns the statement that sets their zone.
func (c *commit) localize(ctx context.Context) (statement string, err error) {
	c.sent = c.writes
	if !c.sendsInstants() && len(c.comebacks)+len(c.marked) == 0 {
		return c.store.inZone(), nil
	}
	if statement, c.offset, err = c.store.fixedZone(ctx); err != nil || c.offset == 0 {
		return statement, err
	}
	c.sent = slices.Clone(c.writes)
	for i, w := range c.writes {
		c.sent[i].Old = c.view.shifted(w.Old, c.offset)
		c.sent[i].New = c.view.shifted(w.New, c.offset)
	}
	return statement, nil
}

func (c *column) isInstant() bool { return c.Domain.Class == valuetype.InstantClass }

func (c *commit) sendsInstants() bool {
	if !slices.ContainsFunc(c.view.columns, (*column).isInstant) {
		return false
	}
	return slices.ContainsFunc(c.view.keyColumns, (*column).isInstant) || slices.ContainsFunc(c.writes, func(w merge.Write) bool {
		return slices.ContainsFunc(w.Columns, func(at int) bool { return c.view.columns[at].isInstant() && w.New[at] != "" })
	})
}

// shifted returns the row with each TIMESTAMP as a clock at some offset from UTC shows it.
func (v *view) shifted(row merge.Row, offset time.Duration) merge.Row {
	if offset == 0 {
		return row
	}
	row = slices.Clone(row)
	for at, value := range row {
		row[at] = v.columns[at].shifted(value, offset)
	}
	return row
}

func (c *column) shifted(value string, offset time.Duration) string {
	if !c.isInstant() {
		return value
	}
	instant, err := time.Parse(time.DateTime, value)
	if err != nil {
		return value
	}
	return instant.Add(offset).Format(instantLayout)
}

// isShiftable reports whether a value for a TIMESTAMP is one that shifted understands, or one that has no zone.
func isShiftable(value string) bool {
	_, err := time.Parse(time.DateTime, value)
	return err == nil || strings.HasPrefix(value, zeroDate)
}
