package mysqlstore

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

const (
	instantLayout = "2006-01-02 15:04:05.999999999"
	// mariaDBOffset is the largest offset that MariaDB takes for a zone.
	mariaDBOffset = 13 * time.Hour
	// quartersAtOnce keeps a question about repeated hours to some 50 kB.
	quartersAtOnce = 100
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

// appendMoment spells a value for a TIMESTAMP in any zone. That is exact, but for an hour that the zone repeats.
func appendMoment(sql []byte, moment time.Time) []byte {
	spelled := fmt.Sprintf("FROM_UNIXTIME(%d.%06d)", moment.Unix(), moment.Nanosecond()/1000)
	if moment.Unix() > math.MaxInt32 {
		// Past a server's range that gives NULL, which the column might take, or an error that names no column.
		spelled = fmt.Sprintf("IFNULL(IF(UNIX_TIMESTAMP('%s') > 0, %s, NULL), '9999-12-31')", moment.Format(time.DateOnly), spelled)
	}
	return append(sql, spelled...)
}

// fixedZone returns the statement that puts the session at the zone's present offset from UTC, where no hour is repeated.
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

// inRepeatedHour returns a test for those of some TIMESTAMPs that the session's clock shows twice. It asks the server, which alone
// knows the zone.
func (s *session) inRepeatedHour(ctx context.Context, instants []string) (func(instant string) bool, error) {
	repeats := map[time.Time]bool{}
	for _, instant := range instants {
		if quarter, isTime := quarterOf(instant); isTime {
			repeats[quarter] = false
		}
	}
	for some := range slices.Chunk(slices.Collect(maps.Keys(repeats)), quartersAtOnce) {
		answers, err := s.texts(ctx, "SELECT "+joinMap(some, ",", func(quarter time.Time) string {
			at, around := quarter.Unix(), int64(largestSetBack.Seconds())
			setBack := fmt.Sprintf("(%d - TIMESTAMPDIFF(SECOND, FROM_UNIXTIME(%d), FROM_UNIXTIME(%d)))", 2*around, at-around, at+around)
			showsSame := func(sign string) string {
				return fmt.Sprintf("TIMESTAMPDIFF(SECOND, FROM_UNIXTIME(%[1]d), FROM_UNIXTIME(%[1]d %[2]s %[3]s)) = 0", at, sign, setBack)
			}
			return setBack + " > 0 AND (" + showsSame("-") + " OR " + showsSame("+") + ") AS repeats"
		}))
		if err != nil {
			return nil, err
		}
		for i, quarter := range some {
			repeats[quarter] = answers[0][i] == "1"
		}
	}
	return func(instant string) bool {
		quarter, _ := quarterOf(instant) // NULL and the zero date are in no hour
		return repeats[quarter]
	}, nil
}

// keepExact comes before statements that name some TIMESTAMPs. If one is in a repeated hour, the rest of the transaction runs at a
// fixed offset.
func (s *session) keepExact(ctx context.Context, instants []string) error {
	isRepeated, err := s.inRepeatedHour(ctx, instants)
	if err != nil || !slices.ContainsFunc(instants, isRepeated) {
		return err
	}
	zone, _, err := s.fixedZone(ctx)
	if err != nil {
		return err
	}
	return s.exec(ctx, strings.TrimSuffix(zone, "; "))
}

// keepExact leaves the writes that need a fixed offset for a commit of their own, so that the others' triggers see the zone itself.
func (c *commit) keepExact(ctx context.Context, pending []int) error {
	var all []string
	for _, i := range pending {
		all = append(all, c.instantsOf(i)...)
	}
	if all == nil {
		return nil
	}
	isRepeated, err := c.store.inRepeatedHour(ctx, all)
	if err != nil {
		return err
	}
	hard := slices.DeleteFunc(slices.Clone(pending), func(i int) bool { return !slices.ContainsFunc(c.instantsOf(i), isRepeated) })
	if len(hard) == len(pending) {
		return c.store.keepExact(ctx, all)
	}
	c.settle(hard, merge.Outcome{Later: true})
	return nil
}

// instantsOf returns the TIMESTAMPs that the statements for a write name.
func (c *commit) instantsOf(i int) (instants []string) {
	w := c.writes[i]
	if w.Old != nil {
		instants = c.view.instantsAt(w.Old, c.view.key)
	}
	instants = append(instants, c.view.instantsAt(w.New, w.Columns)...)
	if entry, isMarked := c.marked[i]; isMarked {
		instants = slices.Concat(instants, c.view.table.instantsIn(entry.Old), c.view.table.instantsIn(entry.New))
	}
	return instants
}

func (v *view) instantsAt(row merge.Row, columns []int) (instants []string) {
	for _, at := range columns {
		if v.columns[at].isInstant() {
			instants = append(instants, row[at])
		}
	}
	return instants
}

func (t *table) instantsIn(values history.Values) (instants []string) {
	for _, c := range t.columns {
		if c.isInstant() && values[c.Name] != nil {
			instants = append(instants, *values[c.Name])
		}
	}
	return instants
}

func (c *column) isInstant() bool { return c.Domain.Class == valuetype.InstantClass }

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

// fitsTimestamp reports whether a value for a TIMESTAMP is one that appendMoment can spell, or one that has no zone.
func fitsTimestamp(value string) bool {
	moment, err := time.Parse(time.DateTime, value)
	return (err == nil && moment.Unix() > 0) || strings.HasPrefix(value, zeroDate)
}
