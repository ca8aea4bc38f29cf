package sparql

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type parser struct {
	lexer
	query    *Query
	base     string
	prefixes map[string]string
	indexes  map[string]int // of the variables, by name

	depth, parts int
	iriBytes     int
	regexSizes   int
	optionals    int // how many have begun
	optional     int // the innermost one around here
	block        int // numbers the runs of triple patterns, to each of which a blank node's label is confined
	blocks       int // how many have begun
	blockOf      map[string]int

	summarizing  bool     // in SELECT, HAVING or ORDER BY, where an aggregate may stand
	unaggregated []lexeme // the variables that were used there
	testing      int      // how many EXISTS and MINUS are around here
}

// Parse reads a query. Relative IRIs are resolved against base, unless the query has a BASE. It fails with an *Error.
func Parse(text, base string) (query *Query, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			query, err = nil, fault
		default:
			panic(fault)
		}
	}()
	p := &parser{
		lexer: lexer{text: strings.TrimPrefix(text, "\uFEFF")}, query: &Query{limit: unlimited, sources: map[int]variableSet{}}, base: base,
		prefixes: map[string]string{}, indexes: map[string]int{}, blockOf: map[string]int{},
	}
	p.checkText()
	p.take()
	p.prologue()
	p.selectQuery()
	return p.query, nil
}

func (p *parser) checkText() {
	if len(p.text) > maxQueryBytes {
		p.fail(0, "the query is longer than %d MiB; shorten it", maxQueryBytes>>20)
	}
	for at, character := range p.text {
		if character == utf8.RuneError && !strings.HasPrefix(p.text[at:], string(utf8.RuneError)) {
			p.fail(at, "the query is not in UTF-8; save it in that encoding")
		}
	}
}

func (p *parser) prologue() {
	for {
		switch {
		case p.accept("BASE"):
			p.base = p.bracketedIRI()
		case p.accept("PREFIX"):
			prefix, local, _ := strings.Cut(p.next.text, ":")
			if p.next.kind != prefixedLexeme || local != "" {
				p.unexpected(`a prefix such as "schema:"`)
			}
			p.take()
			p.prefixes[prefix], p.query.Prefixes = p.bracketedIRI(), p.prefixes
		default:
			return
		}
	}
}

func (p *parser) selectQuery() {
	q := p.query
	p.expect("SELECT")
	q.distinct = p.accept("DISTINCT") || p.accept("REDUCED")

	// The columns are read once so that faults are reported in the order of the text, and again when the
	// WHERE clause has numbered its variables and said which are in scope.
	columns := p.next
	p.columns(&group{})
	aggregated := q.grouping != nil
	clear(p.indexes)
	clear(p.blockOf)
	clear(q.sources)
	q.Variables = nil
	q.Selected = nil
	q.grouping = nil
	p.unaggregated = nil
	p.parts = 0
	p.regexSizes = 0

	p.accept("WHERE")
	q.root = &group{}
	q.root.addGroup(p.group())
	p.groupBy(aggregated)
	p.orderBy()
	p.limitAndOffset()
	if p.is("VALUES") && q.grouping != nil {
		p.refuse(p.next.at, "VALUES after a query with groups", "move it into the WHERE clause")
	}
	if p.accept("VALUES") {
		q.root.add(p.values())
	}
	if p.next.kind != endLexeme {
		p.unexpected("the end of the query")
	}
	p.next = columns
	if q.grouping != nil {
		p.groupedColumns()
	} else {
		p.columns(q.root)
	}
}

func (p *parser) columns(root *group) {
	q := p.query
	if p.accept("*") {
		q.Selected = q.named(&root.inScope)
		return
	}
	p.summarizing = true
	defer func() { p.summarizing = false }()
	for p.next.kind == variableLexeme || p.is("(") {
		var variable int
		if p.is("(") {
			variable = p.bind(root)
		} else {
			variable = p.usedVariable()
		}
		if !slices.Contains(q.Selected, variable) {
			q.Selected = append(q.Selected, variable)
		}
	}
	if len(q.Selected) == 0 {
		p.unexpected(`"*" or a variable`)
	}
}

func (p *parser) orderBy() {
	if !p.accept("ORDER") {
		return
	}
	p.expect("BY")
	p.summarizing = true
	defer func() { p.summarizing = false }()
	for more := true; more; more = p.next.kind != endLexeme && !p.is("LIMIT", "OFFSET", "VALUES") {
		p.countPart()
		key := orderKey{descending: p.is("DESC")}
		switch {
		case p.accept("ASC") || p.accept("DESC"):
			key.expression = p.bracketed()
		case p.next.kind == variableLexeme:
			key.expression = p.primary()
		default:
			key.expression = p.constraint("a variable or an expression in brackets to order by")
		}
		p.query.order = append(p.query.order, key)
	}
}

func (p *parser) limitAndOffset() {
	limited := p.count("LIMIT", &p.query.limit)
	if p.count("OFFSET", &p.query.offset) && !limited {
		p.count("LIMIT", &p.query.limit)
	}
}

func (p *parser) count(keyword string, count *int) bool {
	if !p.accept(keyword) {
		return false
	}
	if !isDigits(p.next.text) {
		p.unexpected("a whole number")
	}
	// A number out of range comes back as the largest, which means the same.
	n, _ := strconv.ParseInt(p.take().text, 10, 32)
	*count = int(n)
	return true
}

// open reads an opening bracket.
func (p *parser) open(bracket string) {
	p.depth++
	if p.depth > maxDepth {
		p.fail(p.next.at, "brackets are nested more than %d deep; flatten the query", maxDepth)
	}
	p.expect(bracket)
}

func (p *parser) close(bracket string) {
	p.depth--
	p.expect(bracket)
}

func (p *parser) countPart() {
	p.parts++
	if p.parts > maxParts {
		p.fail(
			p.next.at,
			"the query has more than %d patterns, predicates, clauses and operators; shorten it, with VALUES or IN for long lists",
			maxParts,
		)
	}
}
