package sparql

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// hop is a step of a path: a predicate, or else a choice of paths.
type hop struct {
	predicate Node
	inverse   bool
	choices   [][]hop
}

func (p *parser) startsPath() bool {
	return p.next.kind == variableLexeme || p.startsIRI() || p.is("a", "^", "(", "!")
}

func (p *parser) path() []hop {
	var choices [][]hop
	for more := true; more; more = p.accept("|") {
		path := p.pathPart()
		for p.accept("/") {
			path = append(path, p.pathPart()...)
		}
		if len(path) == 1 && path[0].choices != nil {
			choices = append(choices, path[0].choices...)
		} else {
			choices = append(choices, path)
		}
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return []hop{{choices: choices}}
}

func (p *parser) pathPart() []hop {
	p.countPart()
	var path []hop
	inverse := p.accept("^")
	switch {
	case p.is("("):
		p.open("(")
		path = p.path()
		p.close(")")
	case p.is("!"):
		p.refuse(p.next.at, "the path operator !", "use a variable for the predicate, with FILTER(?p NOT IN (…))")
	case p.next.text == "a":
		p.take()
		path = []hop{{predicate: Node{Term: rdf.NewIRI(rdf.Type)}}}
	default:
		path = []hop{{predicate: Node{Term: rdf.NewIRI(p.iri("a predicate"))}}}
	}
	if p.is("*", "+", "?") && !p.startsNumber() {
		p.refuse(p.next.at, "the path operator "+p.next.text, "spell out each length, as in p|p/p")
	}
	if inverse {
		turnRound(path)
	}
	return path
}

func turnRound(path []hop) {
	slices.Reverse(path)
	for i := range path {
		path[i].inverse = !path[i].inverse
		for _, choice := range path[i].choices {
			turnRound(choice)
		}
	}
}

// follow adds the patterns of some steps, and returns the variable at which they end.
func (p *parser) follow(g *group, from Node, steps []hop) Node {
	for _, step := range steps {
		between := p.hiddenVariable()
		p.addHop(g, from, step, between)
		from = between
	}
	return from
}

func (p *parser) addHop(g *group, from Node, step hop, to Node) {
	p.countPart()
	switch {
	case step.choices == nil:
		pattern := p.patternOf(from, step, to)
		p.query.patterns = append(p.query.patterns, pattern)
		g.add(newTriple([3]Node{pattern.Subject, pattern.Predicate, pattern.Object}))
	case step.differsOnlyInPredicate():
		p.addAlternatives(g, from, step, to)
	default:
		first := len(p.query.patterns)
		var branches []*group
		for _, path := range step.choices {
			branch, last := &group{}, len(path)-1
			p.addHop(branch, p.follow(branch, from, path[:last]), path[last], to)
			branches = append(branches, branch)
		}
		p.addUnion(g, branches, first)
	}
}

func (p *parser) patternOf(from Node, step hop, to Node) Pattern {
	if step.inverse {
		from, to = to, from
	}
	return Pattern{Subject: from, Predicate: step.predicate, Object: to, Optional: p.optional}
}

func (h hop) differsOnlyInPredicate() bool {
	return !slices.ContainsFunc(h.choices, func(path []hop) bool { return len(path) > 1 || path[0].inverse != h.choices[0][0].inverse })
}

// addAlternatives adds p|q as one pattern. It runs as a union whose branches each note their predicate.
func (p *parser) addAlternatives(g *group, from Node, step hop, to Node) {
	pattern := p.patternOf(from, step.choices[0][0], to)
	pattern.Matched = p.markedVariable("|")
	var branches []*group
	for _, path := range step.choices {
		p.countPart()
		predicate := path[0].predicate
		pattern.Alternatives = append(pattern.Alternatives, predicate.Term)
		branch := &group{}
		branch.add(newTriple([3]Node{pattern.Subject, predicate, pattern.Object}))
		branch.add(newBind(&expression{Node: predicate}, pattern.Matched))
		branches = append(branches, branch)
	}
	p.query.patterns = append(p.query.patterns, pattern)
	g.add(newUnion(branches...))
}
