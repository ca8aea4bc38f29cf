package sparql

import (
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/secret"
)

// indexOf returns the index of a variable in Variables, where it is added if it is new.
func (p *parser) indexOf(name string) int {
	index, known := p.indexes[name]
	if !known {
		index = len(p.query.Variables)
		if index == maxVariables {
			p.fail(p.next.at, "the query has more than %d variables, blank nodes and path steps; shorten it", maxVariables)
		}
		p.indexes[name] = index
		p.query.Variables = append(p.query.Variables, name)
	}
	return index
}

func (p *parser) variable() int {
	if p.next.kind != variableLexeme {
		p.unexpected("a variable")
	}
	index := p.indexOf(p.next.text[1:])
	p.take()
	return index
}

// hiddenVariable returns a new variable, with a name that no blank node can have.
func (p *parser) hiddenVariable() Node { return Node{Variable: p.markedVariable("#")} }

// markedVariable has a mark for each use. Terms are saved by these names, and a changed query must not take a predicate for a node.
func (p *parser) markedVariable(mark string) int {
	return p.indexOf("_:" + mark + strconv.Itoa(len(p.query.Variables)))
}

// node reads a subject or an object, other than one in square brackets.
func (p *parser) node(wanted string) Node {
	switch {
	case p.next.kind == variableLexeme:
		return Node{Variable: p.variable()}
	case p.next.kind == blankLexeme:
		label := p.next.text
		if block, seen := p.blockOf[label]; seen && block != p.block {
			p.fail(p.next.at, "the blank node %s is used in two groups of patterns; use a variable", label)
		}
		p.blockOf[label] = p.block
		index := p.indexOf(label)
		p.take()
		return Node{Variable: index}
	case p.is("("):
		p.refuse(p.next.at, "a collection ( … )", "match its items with rdf:first and rdf:rest")
	}
	return Node{Term: p.constant(wanted)}
}

func (p *parser) constant(wanted string) rdf.Term {
	switch {
	case p.next.kind == stringLexeme:
		return p.quotedLiteral()
	case p.startsNumber():
		return p.numberLiteral()
	case p.is("true", "false"):
		return newBoolean(strings.EqualFold(p.take().text, "true"))
	}
	return rdf.NewIRI(p.iri(wanted))
}

func (p *parser) quotedLiteral() rdf.Term {
	text := p.content(p.next)
	p.take()
	switch {
	case p.next.kind == languageLexeme:
		return rdf.NewTagged(text, p.take().text[1:])
	case p.accept("^^"):
		return rdf.NewLiteral(text, p.iri("a datatype"))
	}
	return newPlain(text)
}

// startsNumber tells a number's sign, which touches its digits, from an operator.
func (p *parser) startsNumber() bool {
	if p.is("+", "-") {
		digits := p.scan(p.next.end())
		return digits.kind == numberLexeme && digits.at == p.next.end()
	}
	return p.next.kind == numberLexeme
}

func (p *parser) numberLiteral() rdf.Term {
	text := ""
	if p.next.kind == symbolLexeme {
		text = p.take().text
	}
	text += p.take().text
	switch {
	case strings.ContainsAny(text, "eE"):
		return rdf.NewLiteral(text, xsdDouble)
	case strings.Contains(text, "."):
		return rdf.NewLiteral(text, xsdDecimal)
	}
	return rdf.NewLiteral(text, xsdInteger)
}

func (p *parser) startsIRI() bool { return p.next.kind == iriLexeme || p.next.kind == prefixedLexeme }

func (p *parser) iri(wanted string) string {
	if !p.startsIRI() {
		p.unexpected(wanted)
	}
	if p.next.kind == iriLexeme {
		return p.bracketedIRI()
	}
	prefix, local, _ := strings.Cut(p.next.text, ":")
	namespace, declared := p.prefixes[prefix]
	if !declared {
		p.fail(p.next.at, "the prefix %s: is not declared; add PREFIX %[1]s: <…> before SELECT", secret.Excerpt(prefix, 40))
	}
	return p.takeIRI(namespace + strings.ReplaceAll(local, `\`, ""))
}

func (p *parser) bracketedIRI() string {
	if p.next.kind != iriLexeme {
		p.unexpected("an IRI in angle brackets")
	}
	iri := p.content(p.next)
	if !rdf.IsIRI(iri) {
		iri = resolve(p.base, iri)
		p.iriBytes += max(0, len(p.base)-len(iri)) // all of the base is read, however little of it is kept
	}
	if !rdf.IsIRI(iri) {
		p.fail(
			p.next.at,
			"%s is not an absolute IRI; write it in full or declare a BASE, and percent-encode special characters",
			secret.Excerpt(p.next.text, 80),
		)
	}
	return p.takeIRI(iri)
}

// takeIRI moves past the lexeme that spells an IRI. A long prefix that is used often must not fill the memory.
func (p *parser) takeIRI(iri string) string {
	p.iriBytes += len(iri)
	if most := baseIRIBytes + iriBytesPerByte*len(p.text); p.iriBytes > most {
		p.fail(p.next.at, "the query's IRIs come to more than %d KiB in full, the limit for its length; shorten its prefixes", most>>10)
	}
	p.take()
	return iri
}
