package mysqlstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
)

// A query or a view runs in the application's time zone, so the server sends its TIMESTAMPs as that zone's clocks show them, with
// no offset. When clocks go back, one such time stands for two moments.

const (
	// quarterHour is the finest step at which a zone changes its offset.
	quarterHour = 15 * time.Minute
	// largestSetBack is the most by which clocks go back.
	largestSetBack = 3 * time.Hour
)

// localTime is what the server knows of a quarter of an hour on the zone's clocks.
type localTime struct {
	// offset is that of its first pass. If it has a second, that comes repeatsAfter later.
	offset, repeatsAfter time.Duration
}

// repeated is the TIMESTAMPs of a result that may be of either pass, and have been taken for the first.
type repeated struct {
	// firstPass has each such value by what it would be in the second pass.
	firstPass map[string]string
	// rows has their rows by key. Two have the same if that is all that tells them apart.
	rows map[string][]merge.Row
}

// shiftToUTC turns the TIMESTAMPs of a statement's result into UTC. It is for use in that statement's transaction.
func (s *session) shiftToUTC(ctx context.Context, statement string, rows *result) error {
	instants := rows.instantColumns()
	times, err := s.localTimes(ctx, rows.rows, instants)
	if err != nil {
		return err
	}
	unsure := repeated{firstPass: map[string]string{}, rows: map[string][]merge.Row{}}
	for _, row := range rows.rows {
		repeats := false
		for _, at := range instants {
			quarter, _ := quarterOf(row[at]) // NULL and the zero date have no offset
			local, c := times[quarter], rows.columns[at]
			if local.offset != 0 {
				row[at] = c.shifted(row[at], -local.offset)
			}
			if local.repeatsAfter > 0 {
				unsure.firstPass[c.shifted(row[at], local.repeatsAfter)] = row[at]
				repeats = true
			}
		}
		if repeats {
			key := row.Key(rows.key)
			unsure.rows[key] = append(unsure.rows[key], row)
		}
	}
	if len(unsure.rows) == 0 {
		return nil
	}
	// At a fixed offset each moment has a time of its own. That run cannot replace the first, since its other values may differ.
	zone, offset, err := s.fixedZone(ctx)
	if err == nil {
		err = s.exec(ctx, zone)
	}
	if err != nil {
		return err
	}
	return s.query(ctx, statement, func(fields [][]byte) error {
		unsure.correct(rows.key, instants, rows.shifted(rows.parse(fields), -offset))
		return nil
	})
}

// correct takes a row whose TIMESTAMPs are exact, and gives those of the second pass to the row that stands for it.
func (r repeated) correct(key, instants []int, exact merge.Row) {
	taken := slices.Clone(exact)
	for _, at := range instants {
		if first, isSecond := r.firstPass[exact[at]]; isSecond {
			taken[at] = first
		}
	}
	rows := r.rows[taken.Key(key)]
	if len(rows) == 0 {
		return
	}
	r.rows[taken.Key(key)] = rows[1:]
	for _, at := range instants {
		if rows[0][at] == taken[at] {
			rows[0][at] = exact[at]
		}
	}
}

func (v *view) instantColumns() (places []int) {
	for at, c := range v.columns {
		if c.isInstant() {
			places = append(places, at)
		}
	}
	return places
}

func quarterOf(value string) (quarter time.Time, isTime bool) {
	clock, err := time.Parse(time.DateTime, value)
	return clock.Truncate(quarterHour), err == nil
}

// localTimes asks the server, which alone knows the zone, about the times in some columns.
func (s *session) localTimes(ctx context.Context, rows []merge.Row, columns []int) (map[time.Time]localTime, error) {
	times := map[time.Time]localTime{}
	for _, row := range rows {
		for _, at := range columns {
			if quarter, isTime := quarterOf(row[at]); isTime {
				times[quarter] = localTime{}
			}
		}
	}
	const passes = 2
	for some := range slices.Chunk(slices.Collect(maps.Keys(times)), listItems/passes) {
		seconds, err := s.texts(ctx, "SELECT "+joinMap(some, ",", func(clock time.Time) string {
			return momentOf(clock, -largestSetBack) + " AS first_pass," + momentOf(clock, largestSetBack) + " AS last_pass"
		}))
		if err != nil {
			return nil, err
		}
		for i, clock := range some {
			first, last := time.Unix(number(seconds[0][passes*i]), 0), time.Unix(number(seconds[0][passes*i+1]), 0)
			times[clock] = localTime{offset: clock.Sub(first), repeatsAfter: last.Sub(first)}
		}
	}
	return times, nil
}

// momentOf spells the Unix time at which clocks show a time. It prefers the offset that they have a while before or after.
func momentOf(clock time.Time, while time.Duration) string {
	preferred := fmt.Sprintf("UNIX_TIMESTAMP('%s') + %d", clock.Add(while).Format(time.DateTime), -int(while.Seconds()))
	return fmt.Sprintf(
		"IF(FROM_UNIXTIME(%[1]s) = TIMESTAMP'%[2]s', %[1]s, UNIX_TIMESTAMP('%[2]s'))",
		preferred,
		clock.Format(time.DateTime),
	)
}
