package sparql

import (
	"slices"
	"strings"
)

// groupBy reads GROUP BY and HAVING. aggregated is set if the columns have an aggregate.
func (p *parser) groupBy(aggregated bool) {
	q := p.query
	if aggregated || p.is("GROUP", "HAVING") {
		q.grouping = &grouping{after: &group{}}
	}
	if p.accept("GROUP") {
		p.expect("BY")
		for more := true; more; more = p.next.kind == variableLexeme || p.is("(") || p.startsCall() && !p.is("HAVING", "VALUES") {
			if key := p.groupKey(); !slices.Contains(q.grouping.keys, key) {
				q.grouping.keys = append(q.grouping.keys, key)
			}
		}
	}
	if !p.accept("HAVING") {
		return
	}
	p.summarizing = true
	for more := true; more; more = p.next.kind != endLexeme && !p.is("ORDER", "LIMIT", "OFFSET", "VALUES") {
		p.countPart()
		condition := p.constraint("a condition in brackets")
		q.filters = append(q.filters, condition)
		q.grouping.after.addFilter(condition)
	}
	p.summarizing = false
	p.checkGrouped(nil, "HAVING cannot see it; use an aggregate, such as HAVING (COUNT(?v) > 1)")
}

func (p *parser) groupKey() int {
	p.countPart()
	if p.next.kind == variableLexeme {
		return p.variable()
	}
	if !p.is("(") && !p.startsCall() {
		p.unexpected("a variable to group by")
	}
	start := p.next.at
	if p.is("(") {
		p.open("(")
		key := p.expression()
		if p.is("AS") {
			return p.bindAs(p.query.root, key)
		}
		if key.isVariable() {
			p.close(")")
			return key.Variable
		}
	}
	p.refuse(start, "grouping by an expression without a name", "write GROUP BY (expression AS ?name)")
	return 0
}

// aggregate reads a call of one, and returns the variable that has its result.
func (p *parser) aggregate() *expression {
	call := p.take()
	if !p.summarizing {
		p.fail(call.at, "%s cannot stand here; use it in SELECT, HAVING or ORDER BY, outside other aggregates", call.text)
	}
	p.summarizing = false
	p.open("(")
	a := aggregate{distinct: p.accept("DISTINCT"), joins: strings.EqualFold(call.text, "GROUP_CONCAT"), separator: " "}
	if a.joins || !p.accept("*") {
		a.argument = p.expression()
	}
	if a.joins && p.accept(";") {
		p.expect("SEPARATOR")
		p.expect("=")
		if p.next.kind != stringLexeme {
			p.unexpected("a string in quotes")
		}
		a.separator = p.content(p.take())
	}
	p.close(")")
	p.summarizing = true

	a.variable = p.markedVariable("=")
	if a.argument != nil {
		p.noteSources(a.variable, a.argument)
	}
	if p.query.grouping == nil {
		p.query.grouping = &grouping{after: &group{}}
	}
	p.query.grouping.aggregates = append(p.query.grouping.aggregates, a)
	return &expression{Node: Node{Variable: a.variable}}
}

// usedVariable reads a variable whose value is used. Where groups are summed up, it notes the place for checkGrouped.
func (p *parser) usedVariable() int {
	name := p.next
	variable := p.variable()
	if p.summarizing {
		p.unaggregated = append(p.unaggregated, name)
	}
	return variable
}

// checkGrouped fails on a variable that was used outside an aggregate, and has no one value for a group.
func (p *parser) checkGrouped(results *variableSet, advice string) {
	g := p.query.grouping
	for _, name := range p.unaggregated {
		variable := p.indexes[name.text[1:]]
		if g != nil && !slices.Contains(g.keys, variable) && (results == nil || !results.has(variable)) {
			p.fail(name.at, "%s is not in GROUP BY, so %s", name.text, advice)
		}
	}
	p.unaggregated = nil
}

// groupedColumns reads the columns of a query that makes groups.
func (p *parser) groupedColumns() {
	q, g := p.query, p.query.grouping
	if p.is("*") {
		p.fail(p.next.at, "* cannot be used with GROUP BY or an aggregate; name the columns")
	}
	g.after.inScope = q.root.inScope
	for _, key := range g.keys {
		g.after.inScope.add(key)
	}
	before := g.after.inScope
	p.columns(g.after)
	var results variableSet
	results.addOutside(&g.after.inScope, &before)
	p.checkGrouped(&results, "a group has no one value for it; add it there, or use it in COUNT or GROUP_CONCAT")
	if g.keys == nil {
		g.total = true
		g.keys = []int{p.markedVariable("=")}
	}
}
