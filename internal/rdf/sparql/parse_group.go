package sparql

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

func (p *parser) group() *group {
	g := &group{}
	p.open("{")
	if p.is("SELECT") {
		p.refuse(p.next.at, "a sub-select", "move its patterns into the outer query")
	}
	p.beginBlock()
	for !p.is("}") {
		if p.startsClause() {
			p.clause(g)
		} else {
			p.triples(g)
			if !p.is(".", "}") && !p.startsClause() {
				p.unexpected(`"." or "}"`)
			}
		}
		p.accept(".")
	}
	p.close("}")
	p.beginBlock()
	return g
}

func (p *parser) beginBlock() {
	p.blocks++
	p.block = p.blocks
}

// testedGroup reads the group of an EXISTS or a MINUS, whose patterns and filters say nothing about the values of a row.
func (p *parser) testedGroup() *group {
	q := p.query
	patterns, filters, summarizing := q.patterns, q.filters, p.summarizing
	p.summarizing = false
	p.testing++
	g := p.group()
	p.testing--
	q.patterns, q.filters, p.summarizing = patterns, filters, summarizing
	return g
}

func (p *parser) startsClause() bool {
	return p.is("{", "OPTIONAL", "MINUS", "FILTER", "BIND", "VALUES")
}

func (p *parser) clause(g *group) {
	p.countPart()
	switch {
	case p.accept("FILTER"):
		condition := p.constraint("a condition in brackets")
		p.query.filters = append(p.query.filters, condition)
		g.addFilter(condition)
	case p.accept("OPTIONAL"):
		outer := p.optional
		p.optionals++
		p.optional = p.optionals
		g.add(newOptional(p.group()))
		p.optional = outer
	case p.accept("MINUS"):
		p.query.hasMinus = true
		g.add(newMinus(p.testedGroup(), g.inScope))
	case p.accept("BIND"):
		p.bind(g)
		p.beginBlock()
	case p.accept("VALUES"):
		g.add(p.values())
		p.beginBlock()
	default:
		p.groupOrUnion(g)
	}
}

func (p *parser) groupOrUnion(g *group) {
	first := len(p.query.patterns)
	branches := []*group{p.group()}
	if !p.is("UNION") {
		g.addGroup(branches[0])
		return
	}
	for p.accept("UNION") {
		p.countPart()
		branches = append(branches, p.group())
	}
	p.addUnion(g, branches, first)
}

// addUnion takes the index of the branches' first pattern.
func (p *parser) addUnion(g *group, branches []*group, first int) {
	for i := first; i < len(p.query.patterns); i++ {
		p.query.patterns[i].InUnion = true
	}
	g.add(newUnion(branches...))
}

// bind reads "(expression AS ?variable)" and returns the variable.
func (p *parser) bind(g *group) int {
	p.open("(")
	return p.bindAs(g, p.expression())
}

// bindAs reads the rest of that, after the expression.
func (p *parser) bindAs(g *group, value *expression) int {
	p.expect("AS")
	name := p.next
	variable := p.variable()
	if g.inScope.has(variable) {
		p.fail(name.at, "%s is already in use here; give the result a new name", name.text)
	}
	p.close(")")
	if p.testing == 0 {
		p.noteSources(variable, value)
	}
	g.add(newBind(value, variable))
	return variable
}

func (p *parser) noteSources(variable int, value *expression) {
	sources := p.query.sources[variable]
	value.collectVariables(&sources)
	for _, source := range p.query.listed(&sources) {
		further := p.query.sources[source]
		sources.addAll(&further)
	}
	p.query.sources[variable] = sources
}

func (p *parser) values() *element {
	var variables []int
	bracketed := p.accept("(")
	for bracketed && !p.accept(")") {
		name := p.next
		variable := p.variable()
		if slices.Contains(variables, variable) {
			p.fail(name.at, "VALUES names %s twice; remove one", name.text)
		}
		variables = append(variables, variable)
	}
	if !bracketed {
		variables = []int{p.variable()}
	}
	var rows [][]rdf.Term
	p.expect("{")
	for !p.accept("}") {
		if bracketed {
			rows = append(rows, p.valuesRow(len(variables)))
		} else {
			rows = append(rows, []rdf.Term{p.valueOrUndefined()})
		}
	}
	return newValues(variables, rows)
}

func (p *parser) valuesRow(width int) []rdf.Term {
	var row []rdf.Term
	start := p.next.at
	p.expect("(")
	for !p.accept(")") {
		row = append(row, p.valueOrUndefined())
	}
	if len(row) != width {
		p.fail(start, "this row of VALUES has %d of %d values; give one for each variable, or UNDEF", len(row), width)
	}
	return row
}

func (p *parser) valueOrUndefined() rdf.Term {
	if p.accept("UNDEF") {
		return rdf.Term{}
	}
	return p.constant("an IRI, a literal or UNDEF")
}

// triples reads a subject and all that is said of it.
func (p *parser) triples(g *group) {
	if !p.is("[") {
		p.properties(g, p.node(`a triple pattern or "}"`))
		return
	}
	subject := p.hiddenVariable()
	if described := p.description(g, subject); !described || p.startsPath() {
		p.properties(g, subject)
	}
}

// description reads "[ … ]", and reports whether it has anything inside.
func (p *parser) description(g *group, subject Node) bool {
	p.open("[")
	described := !p.is("]")
	if described {
		p.properties(g, subject)
	}
	p.close("]")
	return described
}

func (p *parser) properties(g *group, subject Node) {
	for more := true; more; {
		var path []hop
		if p.next.kind == variableLexeme {
			path = []hop{{predicate: Node{Variable: p.variable()}}}
		} else {
			path = p.path()
		}
		p.object(g, subject, path)
		for p.accept(",") {
			p.object(g, subject, path)
		}
		more = false
		for p.accept(";") {
			more = p.startsPath()
		}
	}
}

func (p *parser) object(g *group, subject Node, path []hop) {
	subject = p.follow(g, subject, path[:len(path)-1])
	if last := path[len(path)-1]; p.is("[") {
		object := p.hiddenVariable()
		p.addHop(g, subject, last, object)
		p.description(g, object)
	} else {
		p.addHop(g, subject, last, p.node("an object"))
	}
}
