package mysqlstore

import (
	"context"
	"regexp"
	"slices"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

// What the application's triggers do is judged by their text, which errs on the side of caution.
var (
	changesRows  = lazy.Regexp(`(?i)\b(DELETE|UPDATE|CALL)\s`)
	addsRows     = lazy.Regexp(`(?i)\b(INSERT|REPLACE|CALL)\s`)
	destroysRows = lazy.Regexp(`(?is)\b(DELETE|CALL)\s|\bUPDATE\s[^;]*=\s*NULL\b`)
)

// appTrigger is a trigger that is not ours.
type appTrigger struct {
	name, event, body string
	before            bool
}

type appTriggers []appTrigger

func (s *session) appTriggers(ctx context.Context, table string) (found appTriggers, err error) {
	rows, err := s.texts(ctx, "SELECT trigger_name, event_manipulation, action_statement, action_timing FROM information_schema.triggers "+
		"WHERE event_object_schema = DATABASE() AND event_object_table = "+quoteText(table))
	for _, row := range rows {
		if (trigger{name: row[0]}).isForeign() {
			found = append(found, appTrigger{name: row[0], event: row[1], body: row[2], before: row[3] == "BEFORE"})
		}
	}
	return found, err
}

// matching names those for an event, such as DELETE, whose text has a pattern.
func (triggers appTriggers) matching(event string, pattern *regexp.Regexp) (names []string) {
	for _, t := range triggers {
		if t.event == event && pattern.MatchString(t.body) {
			names = append(names, t.name)
		}
	}
	slices.Sort(names)
	return names
}

// addedRows reports whether one may have added rows to another table, and so taken its ids, before a write failed for a cause.
func (triggers appTriggers) addedRows(cause error) bool {
	bySignal := isSignal(serverError(cause).Number)
	return slices.ContainsFunc(triggers, func(t appTrigger) bool {
		return t.event != "DELETE" && (t.before || bySignal) && addsRows().MatchString(t.body)
	})
}

// onlyAddTo reports whether an insert adds rows to a table, and changes none that it had.
func (triggers appTriggers) onlyAddTo(table string) bool {
	name := `\s[^;(]*\b` + regexp.QuoteMeta(table) + `\b`
	adds := triggers.matching("INSERT", regexp.MustCompile(`(?i)\bINSERT`+name))
	changes := triggers.matching("INSERT", regexp.MustCompile(`(?i)\bUPDATE`+name+`|\bKEY\s+UPDATE\b|\bCALL\s`))
	return adds != nil && changes == nil
}

// stamp reports whether an update sets a column to the time, as is done for updated_at.
func (triggers appTriggers) stamp(c *column) bool {
	assignment := "(?i)\\bNEW\\.`?" + regexp.QuoteMeta(
		c.Name,
	) + "`?" + `\s*:?=\s*(NOW|SYSDATE|CURRENT_|UTC_|UNIX_TIMESTAMP|CURDATE|LOCALTIME)`
	return triggers.matching("UPDATE", regexp.MustCompile(assignment)) != nil
}
