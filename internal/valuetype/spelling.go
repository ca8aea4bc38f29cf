package valuetype

import (
	"fmt"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

// None of these can mean two dates. The day never comes as a number before the year.
var (
	// 2024/01/31 10:00:00 +0100. The groups are the date's parts, the time, a name of UTC and an offset.
	nearlyISO = lazy.Regexp(`^(\d{4})[-/](\d\d)[-/](\d\d)([T ][\d:.,]+)?(?: ?(Z|UTC|GMT|\+0000 UTC)| ?([+-][\d:]+))?$`)
	// Wed, 31 Jan 2024 10:00:00 GMT, as in mail and HTTP headers.
	headerDate = lazy.Regexp(`^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), (\d\d?) ([A-Z][a-z]{2}) (\d{4})( .+)$`)
	// 20240131. With the year last, its century would be a month that does not exist.
	packedDate = lazy.Regexp(`^((?:19|20)\d\d)(\d\d)(\d\d)$`)
)

// ParseDeclared is parseMomentAs for a record's value. In a column that is
// declared to hold dates, it also reads the other spellings that sources use.
func ParseDeclared(text string, column Kind) (m Moment, written Kind, ok bool) {
	m, written, ok = parseMomentAs(text, column)
	if ok || !column.Temporal() || column == Time {
		return m, written, ok
	}
	// The copy lets the text stay on the stack when it is ISO 8601 already.
	return ParseMoment(respellAsISO(strings.Clone(text)))
}

// respellAsISO returns "" for a spelling that it does not know. It checks no ranges.
func respellAsISO(text string) string {
	if p := packedDate().FindStringSubmatch(text); p != nil {
		return p[1] + "-" + p[2] + "-" + p[3]
	}
	if p := headerDate().FindStringSubmatch(text); p != nil {
		text = fmt.Sprintf("%s-%02d-%02d%s", p[3], monthIn(strings.ToLower(p[2])), numberIn(p[1]), p[4])
	}
	p := nearlyISO().FindStringSubmatch(text)
	if p == nil {
		return ""
	}
	offset := p[6]
	if p[5] != "" {
		offset = "Z"
	}
	return p[1] + "-" + p[2] + "-" + p[3] + p[4] + offset
}
