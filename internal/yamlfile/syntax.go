package yamlfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

// commonMistakes are those for which the parser's own message names neither the cause nor, always, the line.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^ *\t[ \t]*[^\s#]`), "this line is indented with a tab; YAML takes only spaces"},
	{regexp.MustCompile(`^[^#"']*[{\[][^"']*\$\{`), `inside braces or brackets, put ${NAME} in quotes: "${NAME}"`},
	{regexp.MustCompile(`[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]`), "this line has a control character; remove it"},
}

var (
	syntaxError = lazy.Regexp(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// countedFromZero matches the problems for which the parser gives the line before.
	countedFromZero = lazy.Regexp(`^did not find expected (',' or|'-' indicator|key|node content|<document start>)`)
	unknownAnchor   = lazy.Regexp(`^unknown anchor '(.*)'`)
)

func (f *File) explainSyntax(err error) error {
	parts := syntaxError().FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // the parser leaves out the first
	for at, text := range f.splitLines() {
		for _, mistake := range commonMistakes {
			// Before the parser's line, a match is in a block of text, such as a query, where it is no mistake.
			if at+1 >= line && mistake.pattern.MatchString(text) {
				return fmt.Errorf("%s: %s", f.position(at+1, 0), mistake.advice)
			}
		}
	}
	problem, advice := parts[2], "check the indentation there, and put values with punctuation in single quotes"
	switch anchor := unknownAnchor().FindStringSubmatch(problem); {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return fmt.Errorf("%s: this value %w", f.position(max(line, 1), 0), errDeep)
	case anchor != nil:
		problem = "a value starts with * but names no anchor" // the parser quotes the value
		line = 1 + slices.IndexFunc(f.lines, func(text string) bool { return strings.Contains(text, "*"+anchor[1]) })
	case problem == "could not find expected ':'":
		advice = "write it as key: value, with a space after the colon"
	case countedFromZero().MatchString(problem):
		line++
	}
	return fmt.Errorf("%s: this is not valid YAML: %s; %s", f.position(max(line, 1), 0), problem, advice)
}
