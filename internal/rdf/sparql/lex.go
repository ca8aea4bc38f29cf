package sparql

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/secret"
)

type lexemeKind uint8

const (
	endLexeme lexemeKind = iota
	iriLexeme
	variableLexeme
	blankLexeme
	prefixedLexeme
	wordLexeme
	numberLexeme
	languageLexeme
	symbolLexeme
	stringLexeme
)

type lexeme struct {
	kind lexemeKind
	text string // as written
	at   int
}

func (t lexeme) end() int { return t.at + len(t.text) }

// The terminals of the standard's grammar.
const (
	letters = `A-Za-z\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{200C}\x{200D}\x{2070}-\x{218F}` +
		`\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF}`
	nameStart   = letters + `_0-9`
	inVariable  = nameStart + `\x{B7}\x{300}-\x{36F}\x{203F}\x{2040}`
	inName      = inVariable + `\-`
	nameRest    = `(?:[` + inName + `.]*[` + inName + `])?`
	localEscape = `%[0-9A-Fa-f]{2}|\\[-_~.!$&'()*+,;=/?#@%]`
	localName   = `(?:[` + nameStart + `:]|` + localEscape + `)(?:\.*(?:[` + inName + `:]|` + localEscape + `))*`
)

// terminals are tried in the order of their kinds.
var terminals = [...]func() *regexp.Regexp{
	iriLexeme:      lazy.Regexp("^<[^<>\"{}|^`\\x00-\\x20]*>"),
	variableLexeme: lazy.Regexp(`^[?$][` + nameStart + `][` + inVariable + `]*`),
	blankLexeme:    lazy.Regexp(`^_:[` + nameStart + `]` + nameRest),
	prefixedLexeme: lazy.Regexp(`^(?:[` + letters + `]` + nameRest + `)?:(?:` + localName + `)?`),
	wordLexeme:     lazy.Regexp(`^[` + letters + `][` + inName + `]*`),
	numberLexeme:   lazy.Regexp(`^(?:(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+|\d*\.\d+|\d+)`),
	languageLexeme: lazy.Regexp(`^@[A-Za-z]+(?:-[A-Za-z0-9]+)*`),
	symbolLexeme:   lazy.Regexp(`^(?:\|\||&&|[!<>]=|\^\^|<<|\{\||[-+*/!=<>^|?.,;~(){}\[\]])`),
}

// IsVariable reports whether a name, without its "?", can be that of a variable.
func IsVariable(name string) bool {
	return terminals[variableLexeme]().FindString("?"+name) == "?"+name
}

// lexer reads a query one lexeme ahead. It stops at the first fault, by a panic with an *Error that Parse recovers.
type lexer struct {
	text string
	next lexeme
}

func (l *lexer) fail(at int, format string, values ...any) {
	before := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(l.text[:at])
	line := before[strings.LastIndexByte(before, '\n')+1:]
	panic(&Error{strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, fmt.Sprintf(format, values...)})
}

// take returns the next lexeme and moves past it.
func (l *lexer) take() lexeme {
	taken := l.next
	l.next = l.scan(taken.end())
	return taken
}

func (l *lexer) scan(at int) lexeme {
	rest := strings.TrimLeft(l.text[at:], " \t\r\n")
	for strings.HasPrefix(rest, "#") {
		end := strings.IndexAny(rest, "\r\n")
		if end < 0 {
			end = len(rest)
		}
		rest = strings.TrimLeft(rest[end:], " \t\r\n")
	}
	at = len(l.text) - len(rest)
	if rest == "" {
		return lexeme{endLexeme, "", at}
	}
	if rest[0] == '"' || rest[0] == '\'' {
		return l.scanString(at)
	}
	for kind := iriLexeme; kind <= symbolLexeme; kind++ {
		if text := terminals[kind]().FindString(rest); text != "" {
			return lexeme{kind, text, at}
		}
	}
	character, _ := utf8.DecodeRuneInString(rest)
	l.fail(at, "the character %#U cannot stand here; remove it, or type a plain space or quote in its place", character)
	return lexeme{}
}

func openingQuote(text string) string {
	if long := strings.Repeat(text[:1], 3); strings.HasPrefix(text, long) {
		return long
	}
	return text[:1]
}

func (l *lexer) scanString(at int) lexeme {
	rest := l.text[at:]
	quote := openingQuote(rest)
	for i := len(quote); i < len(rest) && (len(quote) > 1 || rest[i] != '\n' && rest[i] != '\r'); i++ {
		if rest[i] == '\\' {
			i++
		} else if strings.HasPrefix(rest[i:], quote) {
			return lexeme{stringLexeme, rest[:i+len(quote)], at}
		}
	}
	l.fail(at, "this string has no end; close it with %s", quote)
	return lexeme{}
}

// content returns what stands between a string's quotes or an IRI's brackets, with its escapes undone.
func (l *lexer) content(t lexeme) string {
	margin := 1
	if t.kind == stringLexeme {
		margin = len(openingQuote(t.text))
	}
	var content strings.Builder
	end := t.end() - margin
	for at := t.at + margin; at < end; {
		rest := l.text[at:end]
		switch {
		case strings.HasPrefix(rest, "\r\n"):
			at++ // a query means the same whichever line ends its file was saved with
		case rest[0] != '\\':
			content.WriteByte(rest[0])
			at++
		case strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`):
			content.WriteByte(rest[1])
			at += 2
		default:
			character, _, tail, err := strconv.UnquoteChar(rest, 0)
			if err != nil || !strings.ContainsRune(`tbnrf\uU`, rune(rest[1])) {
				l.fail(at, `this is not an escape; write \\ for a backslash, or \u and four hexadecimal digits for a character`)
			}
			content.WriteRune(character)
			at = end - len(tail)
		}
	}
	return content.String()
}

// is reports whether the next lexeme is one of these symbols or keywords.
func (l *lexer) is(texts ...string) bool {
	for _, text := range texts {
		if strings.EqualFold(l.next.text, text) {
			return true
		}
	}
	return false
}

func (l *lexer) accept(text string) bool {
	found := l.is(text)
	if found {
		l.take()
	}
	return found
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.unexpected(strconv.Quote(text))
	}
}

// unexpected fails on the next lexeme, by the name of its feature if it starts one that is refused.
func (l *lexer) unexpected(wanted string) {
	l.refuseFeature()
	found := strconv.Quote(secret.Excerpt(l.next.text, 40))
	switch {
	case l.next.kind == endLexeme:
		found = "the end of the query"
	case l.is("<"):
		found += "; an IRI ends with > and has no spaces"
	}
	l.fail(l.next.at, "expected %s, but found %s", wanted, found)
}
