package sparql

import "github.com/sheetsync/sheetsync/internal/rdf"

// expression is a call, or else a constant or a variable. The zero Term stands for an error in its value.
type expression struct {
	Node
	name      string // a symbol, a keyword in upper case, or the IRI of a cast
	function  *function
	arguments []*expression
	existence *existence // of EXISTS
}

// function has one of apply and control.
type function struct {
	least, most int // arguments
	// apply is called if no argument is an error.
	apply func(r *run, arguments []rdf.Term) rdf.Term
	// control evaluates the arguments that it needs.
	control func(r *run, arguments []*expression) rdf.Term
}

func (e *expression) isVariable() bool { return e.function == nil && !e.Term.Bound() }

func (e *expression) collectVariables(into *variableSet) {
	if e.isVariable() {
		into.add(e.Variable)
	}
	if e.existence != nil {
		into.addAll(&e.existence.body.anywhere)
	}
	for _, argument := range e.arguments {
		argument.collectVariables(into)
	}
}

func (r *run) evaluateID(e *expression) rdf.ID {
	if e.isVariable() {
		return r.row[e.Variable]
	}
	return r.id(r.evaluate(e))
}

func (r *run) evaluate(e *expression) rdf.Term {
	switch {
	case e.isVariable():
		return r.terms.term(r.row[e.Variable])
	case e.function == nil:
		return e.Term
	case e.function.control != nil:
		return e.function.control(r, e.arguments)
	}
	var result rdf.Term
	start, ok := len(r.stack), true
	for i := 0; ok && i < len(e.arguments); i++ {
		argument := r.evaluate(e.arguments[i])
		r.stack, ok = append(r.stack, argument), r.spendOn(argument) && argument.Bound()
	}
	if ok {
		result = e.function.apply(r, r.stack[start:])
	}
	r.stack = r.stack[:start]
	return result
}

// spendOn counts the work of reading an argument.
func (r *run) spendOn(argument rdf.Term) bool {
	steps := 8
	if _, isMoment := momentTypes[argument.Datatype]; isMoment || argument.Datatype == xsdDecimal {
		steps = 32
	}
	return r.spend(steps + len(argument.Value)/32)
}

var operators = map[string]*function{
	"||": {control: connective(true)},
	"&&": {control: connective(false)},
	"IN": {control: isIn},
	"!": unary(func(t rdf.Term) rdf.Term {
		holds, ok := truth(t)
		return when(ok, newBoolean(!holds))
	}),
	"=":       equality(true),
	"!=":      equality(false),
	"<":       inequality(func(order int) bool { return order < 0 }),
	">":       inequality(func(order int) bool { return order > 0 }),
	"<=":      inequality(func(order int) bool { return order <= 0 }),
	">=":      inequality(func(order int) bool { return order >= 0 }),
	"+":       arithmetic(add),
	"-":       arithmetic(subtract),
	"*":       arithmetic(multiply),
	"/":       arithmetic(divide),
	"unary +": numeric(identity),
	"unary -": numeric(negate),
}

// when returns a term, or an error if ok is false.
func when(ok bool, t rdf.Term) rdf.Term {
	if !ok {
		return rdf.Term{}
	}
	return t
}

func unary(f func(rdf.Term) rdf.Term) *function {
	return &function{least: 1, most: 1, apply: func(_ *run, a []rdf.Term) rdf.Term { return f(a[0]) }}
}

func binary(f func(a, b rdf.Term) rdf.Term) *function {
	return &function{least: 2, most: 2, apply: func(_ *run, a []rdf.Term) rdf.Term { return f(a[0], a[1]) }}
}

// connective is || or &&: one side with the deciding value outweighs an error on the other.
func connective(deciding bool) func(*run, []*expression) rdf.Term {
	return func(r *run, sides []*expression) rdf.Term {
		sound := r.spend(len(sides))
		for _, side := range sides {
			holds, ok := truth(r.evaluate(side))
			if ok && holds == deciding {
				return newBoolean(deciding)
			}
			sound = sound && ok
		}
		return when(sound, newBoolean(!deciding))
	}
}

// isIn is the || of an = for each item.
func isIn(r *run, arguments []*expression) rdf.Term {
	sought, sound := valueOf(r.evaluate(arguments[0])), true
	for _, argument := range arguments[1:] {
		item := valueOf(r.evaluate(argument))
		same, ok := sought.equals(&item)
		if same || !r.spendOn(item.term) {
			return when(same, newBoolean(true))
		}
		sound = sound && ok
	}
	return when(sound, newBoolean(false))
}

func equality(wanted bool) *function {
	return binary(func(a, b rdf.Term) rdf.Term {
		x, y := valueOf(a), valueOf(b)
		same, ok := x.equals(&y)
		return when(ok, newBoolean(same == wanted))
	})
}

func inequality(holds func(order int) bool) *function {
	return binary(func(a, b rdf.Term) rdf.Term {
		x, y := valueOf(a), valueOf(b)
		if !x.comparable(&y) {
			return rdf.Term{}
		}
		return newBoolean(!x.isNaN() && !y.isNaN() && holds(x.compare(&y)))
	})
}
