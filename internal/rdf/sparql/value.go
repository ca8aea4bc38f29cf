package sparql

import (
	"cmp"
	"math"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

const (
	xsdBoolean  = rdf.XSD + "boolean"
	xsdInteger  = rdf.XSD + "integer"
	xsdDecimal  = rdf.XSD + "decimal"
	xsdFloat    = rdf.XSD + "float"
	xsdDouble   = rdf.XSD + "double"
	xsdDate     = rdf.XSD + "date"
	xsdDateTime = rdf.XSD + "dateTime"

	xsdDateTimeStamp = rdf.XSD + "dateTimeStamp"
	xsdTime          = rdf.XSD + "time"
	xsdYearMonth     = rdf.XSD + "gYearMonth"
	xsdYear          = rdf.XSD + "gYear"
	xsdMonthDay      = rdf.XSD + "gMonthDay"
	xsdMonth         = rdf.XSD + "gMonth"
	xsdDay           = rdf.XSD + "gDay"
)

// class is a set of terms that can be compared with each other. ORDER BY puts the classes in this order.
type class uint8

const (
	unboundClass class = iota
	blankClass
	iriClass
	numberClass
	booleanClass
	momentClass // a date or a time, which can be compared with those that have the same parts
	stringClass
	otherClass // a literal of an unknown datatype, or one that is not valid for its own
)

// value is a term with its meaning.
type value struct {
	class class
	rank  numberRank
	parts momentParts
	zoned bool
	// size is the double nearest to a number, 0 or 1 for a boolean, and the whole seconds since 1970 for a time.
	size float64
	term rdf.Term
}

func valueOf(t rdf.Term) value {
	v := value{class: otherClass, term: t}
	switch {
	case !t.Bound():
		v.class = unboundClass
	case t.Kind == rdf.Blank:
		v.class = blankClass
	case t.Kind == rdf.IRI:
		v.class = iriClass
	case t.Datatype == "":
		v.class = stringClass
	case t.Datatype == xsdBoolean:
		switch t.Value {
		case "true", "1":
			v.class, v.size = booleanClass, 1
		case "false", "0":
			v.class = booleanClass
		}
	default:
		v.readNumber()
		if v.class == otherClass {
			v.readMoment()
		}
	}
	return v
}

func (v *value) readMoment() {
	if m, ok := parseMoment(v.term); ok {
		v.class = momentClass
		v.size = float64(m.instant())
		v.parts = m.parts
		v.zoned = m.zoned
	}
}

func newPlain(text string) rdf.Term { return rdf.Term{Kind: rdf.Literal, Value: text} }

func newBoolean(holds bool) rdf.Term {
	if holds {
		return rdf.Term{Kind: rdf.Literal, Value: "true", Datatype: xsdBoolean}
	}
	return rdf.Term{Kind: rdf.Literal, Value: "false", Datatype: xsdBoolean}
}

// isString reports whether a term is a string, with or without a language.
func isString(t rdf.Term) bool { return t.Kind == rdf.Literal && t.Datatype == "" }

func isPlain(t rdf.Term) bool { return isString(t) && t.Language == "" }

// truth returns a term's effective boolean value, if it has one.
func truth(t rdf.Term) (holds, ok bool) {
	switch {
	case t.Datatype == xsdBoolean:
		return t.Value == "true" || t.Value == "1", true
	case isString(t):
		return t.Value != "", true
	}
	if _, numeric := numberTypes[t.Datatype]; !numeric {
		return false, false
	}
	v := valueOf(t)
	return v.class == numberClass && !v.isZero() && !v.isNaN(), true
}

func (v *value) isNaN() bool { return math.IsNaN(v.size) }

// equals is the operator =. Literals of two known classes differ, but of an unknown one nothing can be said.
func (v *value) equals(other *value) (same, ok bool) {
	switch {
	case v.class == unboundClass || other.class == unboundClass || v.dependsOnZone(other):
		return false, false
	case v.comparable(other):
		return !v.isNaN() && !other.isNaN() && v.compare(other) == 0, true
	case v.term == other.term:
		return true, true
	}
	untagged := func(t rdf.Term) bool { return t.Kind == rdf.Literal && t.Language == "" }
	return false, max(v.class, other.class) != otherClass || !untagged(v.term) || !untagged(other.term)
}

// comparable reports whether the operator < applies.
func (v *value) comparable(other *value) bool {
	return v.class == other.class && v.class >= numberClass && v.class <= stringClass && v.term.Language == other.term.Language &&
		v.parts == other.parts && !v.dependsOnZone(other)
}

// dependsOnZone reports whether one of two dates lacks a zone, and the choice of one would decide which is first. XML Schema and the
// W3C's tests leave them unordered. For an xsd:dateTime, SPARQL has us choose a zone instead, and that is UTC.
func (v *value) dependsOnZone(other *value) bool {
	return v.zoned != other.zoned && v.parts == other.parts && v.parts != allParts && math.Abs(v.size-other.size) <= widestZone
}

// compare orders two comparable values. Unlike order, it first promotes numbers to one type.
func (v *value) compare(other *value) int {
	if rank := max(v.rank, other.rank); rank >= floatRank {
		return cmp.Compare(v.promoted(rank), other.promoted(rank))
	}
	return v.order(other)
}

// order is the total order of ORDER BY.
func (v *value) order(other *value) int {
	switch {
	case v.class != other.class:
		return cmp.Compare(v.class, other.class)
	case v.class < numberClass || v.class >= stringClass:
		if order := strings.Compare(v.term.Value, other.term.Value); order != 0 {
			return order
		}
		return v.term.Compare(other.term)
	case v.parts != other.parts:
		return cmp.Compare(v.parts, other.parts)
	case v.size != other.size || v.term == other.term:
		return cmp.Compare(v.size, other.size)
	case v.class == numberClass:
		return v.orderClose(other)
	case v.class == momentClass:
		return strings.Compare(fractionOfSecond(v.term.Value), fractionOfSecond(other.term.Value))
	}
	return 0
}
