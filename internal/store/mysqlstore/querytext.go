package mysqlstore

import (
	"errors"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

var (
	// notCode matches a string, a quoted name or a comment.
	notCode = lazy.Regexp(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|/\*.*?\*/|(?:--(?:[ \t\r]|$)|#)[^\n]*|--\n`)
	// A word after a dot or an @ is a name.
	selects   = lazy.Regexp(`(?i)^[\s(]*(select|with)\b`)
	goesInto  = lazy.Regexp(`(?i)[^.@$\w]into\b`)
	locksRows = lazy.Regexp(`(?i)[^.@$\w](for\s+(update|share)|lock\s+in\s+share\s+mode)\b`)
)

// CheckQuery returns a report's query without a closing semicolon, or says why it is more than one plain SELECT. The error
// continues a sentence about the query. What keeps a query from writing is the server, but that would let it lock rows.
func CheckQuery(text string) (string, error) {
	runsComment := false
	code := notCode().ReplaceAllStringFunc(text, func(part string) string {
		runsComment = runsComment || strings.HasPrefix(part, "/*!") || strings.HasPrefix(part, "/*M!")
		if strings.ContainsAny(part[:1], "'\"`") {
			return strings.Repeat("?", len(part))
		}
		return strings.Repeat(" ", len(part))
	})
	statement, rest, _ := strings.Cut(code, ";")
	switch {
	case runsComment:
		return "", errors.New("has a comment that starts with /*! or /*M!, which the server would run; write that part out")
	case strings.Trim(rest, "; \t\r\n") != "":
		return "", errors.New("has several statements; leave one SELECT")
	case !selects().MatchString(statement):
		return "", errors.New("must start with SELECT or WITH; to show a whole table or view, name it as table instead")
	case goesInto().MatchString(statement):
		return "", errors.New("has INTO, and a report only reads; remove that")
	case locksRows().MatchString(statement):
		return "", errors.New("would lock rows, and keep the application waiting; remove FOR UPDATE, FOR SHARE or LOCK IN SHARE MODE")
	}
	return text[:len(statement)], nil
}
