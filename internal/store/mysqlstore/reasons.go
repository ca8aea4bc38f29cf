package mysqlstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

const (
	needsValue  = "needs a value"
	notHeld     = "is not a value that this column can hold"
	rowTooLarge = "this row is too large for the database"
	notArchived = "too large to archive, so it can be deleted only in the database"
	// firstUnusedError is above every number that either server sends to a client.
	firstUnusedError = 20_000

	backquoted = "`((?:[^`]|``)+)`"
)

// The parts of the server's messages that name things.
var (
	foreignKey = lazy.Regexp(
		`fails \(` + backquoted + `\.` + backquoted + `, CONSTRAINT .*? FOREIGN KEY \((.*?)\) REFERENCES (?:` + backquoted + `\.)?` + backquoted,
	)
	checkTitle = lazy.Regexp("^(?:Check constraint '(.*)' is violated|CONSTRAINT `(.*)` failed for)")
	quotedPart = lazy.Regexp(`(?s)'.*`)
)

// hindrance is our own reason not to make a write, in words for the sheet.
type hindrance string

func (h hindrance) Error() string { return string(h) }

// isRefusal reports whether a write's failure may be down to its rows, so that others may succeed.
// The application's triggers can fail in nearly any way, so it is the server's own troubles that are listed.
func isRefusal(err error) bool {
	reply := serverError(err)
	switch string(reply.SQLState[:2]) {
	case "\x00\x00":
		_, hindered := errors.AsType[hindrance](err)
		ours := []error{errTooLarge, errUnverified, errNotArchived}
		return hindered || slices.ContainsFunc(ours, func(each error) bool { return errors.Is(err, each) })
	case "08", "25", "40", "70", "XA": // the connection, the transaction, an interruption
		return isSignal(reply.Number)
	}
	return !slices.Contains([]uint16{
		erRecordChanged,
		erDiskFull,
		erEngineFailed,
		erOutOfMemory,
		erTableFull,
		erBinlogCacheFull,
		erLockTimeout,
		erLockNoWait,
		erTooManyLocks,
		erAccountLimit,
		erOptionPrevents,
		erDefinitionChanged,
		erNoDefiner,
		erStatementBinlog,
		erReadOnlyMode,
		erIdleTooLong,
		erTempWriteFailed,
		erWriteFailed,
		erOutOfResources,
		erRowNotLogged,
		erBinlogFailed,
		erTooManyTransactions,
	}, reply.Number)
}

// isSignal reports whether an error's number is one that the application's SIGNAL gave it.
func isSignal(code uint16) bool {
	return code == erSignal || code == erSignalNotFound || code >= firstUnusedError
}

// dependsOnOthers reports whether a refused write may succeed once other rows have changed.
func dependsOnOthers(err error) bool {
	code := serverError(err).Number
	return isSignal(code) || slices.Contains([]uint16{erDuplicate, erNoParent, erNoParentUnnamed, erHasChild, erHasChildUnnamed}, code)
}

// tooLarge is the reason for a write whose old and new values cannot be kept.
func tooLarge(w merge.Write) string {
	if w.Op == merge.Delete {
		return "this row is " + notArchived
	}
	return rowTooLarge
}

// denial is the reason for a write that the account has no right to make.
func denial(w merge.Write) string {
	switch w.Op {
	case merge.Update:
		return deniedStart + "make this change"
	case merge.Delete:
		return deniedStart + "delete rows"
	}
	return deniedStart + "add rows"
}

// reason puts the refusal of a write in words for someone who sees only the sheet.
func (c *commit) reason(w merge.Write, err error) string {
	if h, hindered := errors.AsType[hindrance](err); hindered {
		return string(h)
	}
	reply := serverError(err)
	switch {
	case errors.Is(err, errTooLarge), reply.Number == erRowTooLarge:
		return rowTooLarge
	case errors.Is(err, errNotArchived):
		return "this row, with those that would go along, is " + notArchived
	case isDenied(err):
		return denial(w)
	case errors.Is(err, errUnverified):
		if slices.ContainsFunc(c.view.key, func(at int) bool { return written(w)[at] == "" }) {
			return columnNames(c.view.keyColumns) + ": " + needsValue
		}
		return columnNames(c.view.keyColumns) + ": the database would change this key; check its capitals, spaces and digits"
	case isSignal(reply.Number), string(reply.SQLState[:2]) == "45":
		return reply.Message
	}
	var reason string
	switch reply.Number {
	case erDuplicate:
		reason = c.duplicateReason(w, reply.Message)
	case erNoParent, erNoParentUnnamed, erHasChild, erHasChildUnnamed:
		reason = referenceReason(reply.Number, reply.Message)
	case erCheck, erConstraint:
		reason = c.view.table.checkReason(reply.Message)
	default:
		column := c.view.table.mentioned(reply.Message)
		lacks := reply.Number == erNull || reply.Number == erNoDefault
		switch {
		case column != nil && lacks && w.Op == merge.Insert:
			reason = c.lackedValues(w, column)
		case column != nil:
			reason = column.Name + ": " + column.complaint(reply.Number)
		case reply.Number == erNoDefault && c.view.table.partial:
			reason = "a new row needs a value in a column that this sync may not read"
		}
	}
	if reason == "" {
		// What the server quotes may come from a column or a table that the sheet does not show.
		return fmt.Sprintf(
			"the database does not accept this row (error %d): %s",
			reply.Number,
			quotedPart().ReplaceAllString(reply.Message, "…"),
		)
	}
	return reason
}

func (c *commit) duplicateReason(w merge.Write, message string) string {
	for _, unique := range c.view.table.uniques {
		// MySQL puts the table's name before the index's, and MariaDB does not.
		if !strings.HasSuffix(message, " for key '"+unique.name+"'") &&
			!strings.HasSuffix(message, " for key '"+c.store.name+"."+unique.name+"'") {
			continue
		}
		if slices.Contains(unique.columns, nil) || w.Op == merge.Delete {
			break
		}
		row := written(w)
		var values []string
		for _, column := range unique.columns {
			at := slices.Index(c.view.columns, column)
			if at < 0 || column.ReadOnly || row[at] == "" {
				return columnNames(unique.columns) + ": another row already has the same"
			}
			if c.guarded() && c.store.mariaDB && values == nil && !strings.HasPrefix(message, "Duplicate entry '"+row[at]) {
				return "" // it may be an index of another table, which a trigger wrote to
			}
			values = append(values, merge.Quote(row[at]))
		}
		return columnNames(unique.columns) + ": another row already has " + strings.Join(values, ", ")
	}
	return ""
}

// referenceReason copes with a message that names nothing, as when the account has no rights on the other table.
func referenceReason(code uint16, message string) string {
	unquote := strings.NewReplacer("``", "`", "`", "").Replace
	names := foreignKey().FindStringSubmatch(message)
	orphan := code == erNoParent || code == erNoParentUnnamed
	switch {
	case orphan && names != nil:
		return unquote(names[3]) + ": there is no such row in " + unquote(names[5])
	case orphan:
		return "this row refers to a row that does not exist"
	case names != nil:
		return "rows in " + unquote(names[2]) + " still refer to this row"
	}
	return "other rows still refer to this row"
}

// checkReason finds the rule in the table's definition, which has a line for each constraint and column.
func (t *table) checkReason(message string) string {
	title := checkTitle().FindStringSubmatch(message)
	if title == nil {
		return ""
	}
	name := title[1] + title[2]
	// MariaDB calls a column's own check table.column.
	_, ofColumn, _ := strings.Cut(name, ".")
	for line := range strings.Lines(t.definition) {
		start, rule, isCheck := strings.Cut(strings.TrimRight(line, ",\n"), " CHECK ")
		if !isCheck || start != "  CONSTRAINT "+quoteName(name) && !strings.HasPrefix(start, "  "+quoteName(ofColumn)+" ") {
			continue
		}
		columns := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return !strings.Contains(rule, c.quoted) })
		if len(columns) == 1 && rule == "(json_valid("+columns[0].quoted+"))" {
			return columns[0].Name + ": " + columns[0].complaint(erBadJSON)
		}
		if strings.HasPrefix(rule, "((") && strings.HasSuffix(rule, "))") && strings.HasPrefix(message, "Check") {
			rule = rule[1 : len(rule)-1] // MySQL adds brackets of its own
		}
		if len(columns) > 0 {
			return columnNames(columns) + ": breaks the rule " + strings.NewReplacer("`", "", "_utf8mb4", "").Replace(rule)
		}
	}
	return "this row breaks the rule " + name
}

// mentioned returns the column that a message names last, as a value that it quotes comes first.
func (t *table) mentioned(message string) (found *column) {
	last := -1
	for _, c := range t.columns {
		for _, mention := range []string{"olumn '" + c.Name + "'", "Field '" + c.Name + "'", "." + c.Name + "'.", "`." + c.quoted + " at row"} {
			if at := strings.LastIndex(message, mention); at > last {
				found, last = c, at
			}
		}
	}
	return found
}

func (c *column) complaint(code uint16) string {
	switch {
	case code == erNull, code == erNoDefault:
		return needsValue
	case code == erBadJSON:
		return "is not valid JSON"
	case code == erTooLong && (c.dataType == "char" || c.dataType == "varchar"):
		return fmt.Sprintf("is longer than %d characters", c.length)
	case code == erTooLong && c.length > 0:
		return fmt.Sprintf("is longer than %d bytes", c.length)
	case code == erTooLong, code == erOutOfRange:
		return "is outside the range that this column can hold"
	case code == erWrongValue && c.Domain.Class == valuetype.TextClass && c.charset != "":
		return "has a character that this column cannot hold"
	}
	return notHeld
}
