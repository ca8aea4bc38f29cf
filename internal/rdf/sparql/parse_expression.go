package sparql

import (
	"fmt"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/secret"
)

func (p *parser) expression() *expression { return p.chain(p.conjunction, "||") }

func (p *parser) conjunction() *expression { return p.chain(p.comparison, "&&") }

func (p *parser) sum() *expression { return p.chain(p.product, "+", "-") }

func (p *parser) product() *expression { return p.chain(p.unary, "*", "/") }

// chain reads operands between operators that group from the left.
func (p *parser) chain(operand func() *expression, symbols ...string) *expression {
	left := operand()
	for p.is(symbols...) {
		left = p.operation(p.take().text, left, operand())
	}
	return left
}

func (p *parser) operation(name string, operands ...*expression) *expression {
	p.countPart()
	return &expression{name: name, function: operators[name], arguments: operands}
}

func (p *parser) comparison() *expression {
	left := p.sum()
	if p.is("=", "!=", "<", ">", "<=", ">=") {
		return p.operation(p.take().text, left, p.sum())
	}
	if !p.is("IN", "NOT") {
		return left
	}
	negated := p.accept("NOT")
	p.expect("IN")
	in := p.operation("IN", append([]*expression{left}, p.arguments()...)...)
	if negated {
		return p.operation("!", in)
	}
	return in
}

func (p *parser) unary() *expression {
	switch {
	case p.accept("!"):
		return p.operation("!", p.primary())
	case p.is("+", "-") && !p.startsNumber():
		return p.operation("unary "+p.take().text, p.primary())
	}
	return p.primary()
}

func (p *parser) primary() *expression {
	p.refuseFeature()
	switch {
	case p.is("("):
		return p.bracketed()
	case p.next.kind == variableLexeme:
		return &expression{Node: Node{Variable: p.usedVariable()}}
	case p.is("EXISTS", "NOT"):
		return p.exists()
	case p.is("COUNT", "GROUP_CONCAT"):
		p.countPart()
		return p.aggregate()
	case p.startsCall():
		return p.call()
	}
	return &expression{Node: Node{Term: p.constant("an expression")}}
}

func (p *parser) exists() *expression {
	if p.accept("NOT") {
		if !p.is("EXISTS") {
			p.unexpected(`"EXISTS"`)
		}
		return p.operation("!", p.exists())
	}
	p.take()
	// A filter does not end the run of triple patterns around it.
	block, before := p.block, p.parts
	p.countPart()
	tested := &existence{body: p.testedGroup()}
	tested.parts = p.parts - before
	p.block = block
	return &expression{name: "EXISTS", existence: tested, function: &function{control: func(r *run, _ []*expression) rdf.Term {
		return newBoolean(r.exists(tested))
	}}}
}

func (p *parser) bracketed() *expression {
	p.open("(")
	e := p.expression()
	p.close(")")
	return e
}

// constraint reads what may follow FILTER or ORDER BY.
func (p *parser) constraint(wanted string) *expression {
	if !p.is("(", "EXISTS", "NOT") && !p.startsCall() {
		p.unexpected(wanted)
	}
	return p.primary()
}

func (p *parser) startsCall() bool {
	return (p.next.kind == wordLexeme || p.startsIRI()) && p.scan(p.next.end()).text == "("
}

func (p *parser) arguments() []*expression {
	var arguments []*expression
	p.open("(")
	for more := !p.is(")"); more; more = p.accept(",") {
		arguments = append(arguments, p.expression())
	}
	p.close(")")
	return arguments
}

func (p *parser) call() *expression {
	p.countPart()
	written := p.next
	e := &expression{name: strings.ToUpper(written.text)}
	if p.startsIRI() {
		e.name = p.iri("a function")
	} else {
		p.take()
	}
	e.function = functions[e.name]
	if e.function == nil {
		p.refuse(written.at, fmt.Sprintf("the function %s", secret.Excerpt(written.text, 80)), "docs/sync/sparql.md lists those that are")
	}
	e.arguments = p.arguments()
	if least, most := e.function.least, e.function.most; len(e.arguments) < least || len(e.arguments) > most {
		p.fail(written.at, "%s takes %s, not %d", written.text, describeCount(least, most), len(e.arguments))
	}
	switch e.name {
	case "BOUND":
		if !e.arguments[0].isVariable() {
			p.fail(written.at, "%s takes a variable, as in BOUND(?name)", written.text)
		}
	case "IRI", "URI":
		e.arguments = append(e.arguments, &expression{Node: Node{Term: newPlain(p.base)}})
	case "REGEX":
		p.checkRegex(written, e.arguments[1], e.arguments[2:])
	case "REPLACE":
		p.checkRegex(written, e.arguments[1], e.arguments[3:])
	}
	return e
}

func describeCount(least, most int) string {
	switch {
	case least != most:
		return fmt.Sprintf("%d or %d arguments", least, most)
	case least == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", least)
}

// checkRegex refuses a constant pattern that cannot be used, which would otherwise drop every row in silence.
func (p *parser) checkRegex(call lexeme, pattern *expression, flags []*expression) {
	var constantFlags rdf.Term
	if len(flags) > 0 {
		constantFlags = flags[0].Term
	}
	if !isPlain(pattern.Term) || len(flags) > 0 && !isPlain(constantFlags) {
		return
	}
	_, size, err := compileRegex(regexSource{pattern.Term.Value, constantFlags.Value})
	if err != nil {
		p.fail(call.at, "the regular expression of %s cannot be used: %v; rewrite it", call.text, err)
	}
	p.regexSizes += size
	if p.regexSizes > maxRegexSize {
		p.fail(call.at, "the query's regular expressions have more than %d parts with their repeats and classes written out; shorten them",
			maxRegexSize)
	}
}
