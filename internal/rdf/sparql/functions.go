package sparql

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// functions are found by their keyword in upper case, or by their IRI.
var functions = map[string]*function{
	"BOUND":    {least: 1, most: 1, control: isBound},
	"IF":       {least: 3, most: 3, control: choose},
	"COALESCE": {most: unlimited, control: coalesce},

	"SAMETERM":  binary(func(a, b rdf.Term) rdf.Term { return newBoolean(a == b) }),
	"ISIRI":     isKind(rdf.IRI),
	"ISURI":     isKind(rdf.IRI),
	"ISBLANK":   isKind(rdf.Blank),
	"ISLITERAL": isKind(rdf.Literal),
	"ISNUMERIC": unary(func(t rdf.Term) rdf.Term { return newBoolean(valueOf(t).class == numberClass) }),
	"STR":       unary(func(t rdf.Term) rdf.Term { return when(t.Kind != rdf.Blank, newPlain(t.Value)) }),
	"LANG":      unary(func(t rdf.Term) rdf.Term { return when(t.Kind == rdf.Literal, newPlain(t.Language)) }),
	"DATATYPE":  unary(datatype),
	"IRI":       {least: 1, most: 1, apply: toIRI},
	"URI":       {least: 1, most: 1, apply: toIRI},
	"STRDT": binary(func(text, datatype rdf.Term) rdf.Term {
		return when(
			isPlain(text) && datatype.Kind == rdf.IRI && datatype.Value != rdf.LangString,
			rdf.NewLiteral(text.Value, datatype.Value),
		)
	}),
	"STRLANG": binary(func(text, tag rdf.Term) rdf.Term {
		return when(isPlain(text) && isPlain(tag) && rdf.IsLanguage(tag.Value), rdf.NewTagged(text.Value, tag.Value))
	}),

	"LANGMATCHES":    binary(languageMatches),
	"STRLEN":         unary(func(t rdf.Term) rdf.Term { return when(isString(t), newInteger(utf8.RuneCountInString(t.Value))) }),
	"SUBSTR":         {least: 2, most: 3, apply: substring},
	"UCASE":          recase(strings.ToUpper, cases.Upper),
	"LCASE":          recase(strings.ToLower, cases.Lower),
	"STRSTARTS":      textTest(strings.HasPrefix),
	"STRENDS":        textTest(strings.HasSuffix),
	"CONTAINS":       textTest(strings.Contains),
	"STRBEFORE":      textCut(func(before, _ string) string { return before }),
	"STRAFTER":       textCut(func(_, after string) string { return after }),
	"CONCAT":         {most: unlimited, control: concatenate},
	"ENCODE_FOR_URI": {least: 1, most: 1, apply: encodeForURI},
	"REGEX":          {least: 2, most: 3, apply: matchesRegex},
	"REPLACE":        {least: 3, most: 4, apply: replaceRegex},

	"ABS":   numeric(absolute),
	"ROUND": numeric(round),
	"CEIL":  numeric(ceiling),
	"FLOOR": numeric(floor),

	"YEAR":    partOfMoment(yearPart, time.Time.Year),
	"MONTH":   partOfMoment(monthPart, func(t time.Time) int { return int(t.Month()) }),
	"DAY":     partOfMoment(dayPart, time.Time.Day),
	"HOURS":   partOfMoment(clockPart, time.Time.Hour),
	"MINUTES": partOfMoment(clockPart, time.Time.Minute),
	"SECONDS": unary(seconds),

	rdf.XSDString: unary(castToString),
	xsdBoolean:    unary(castToBoolean),
	xsdInteger:    castToNumber(integerRank),
	xsdDecimal:    castToNumber(decimalRank),
	xsdDouble:     castToNumber(doubleRank),

	xsdDateTime:      castToMoment(xsdDateTime),
	xsdDateTimeStamp: castToMoment(xsdDateTimeStamp),
	xsdDate:          castToMoment(xsdDate),
	xsdTime:          castToMoment(xsdTime),
	xsdYearMonth:     castToMoment(xsdYearMonth),
	xsdYear:          castToMoment(xsdYear),
	xsdMonthDay:      castToMoment(xsdMonthDay),
	xsdMonth:         castToMoment(xsdMonth),
	xsdDay:           castToMoment(xsdDay),
}

func isBound(r *run, arguments []*expression) rdf.Term {
	return newBoolean(r.row[arguments[0].Variable] != 0)
}

func choose(r *run, arguments []*expression) rdf.Term {
	holds, ok := truth(r.evaluate(arguments[0]))
	switch {
	case !ok:
		return rdf.Term{}
	case holds:
		return r.evaluate(arguments[1])
	}
	return r.evaluate(arguments[2])
}

func coalesce(r *run, arguments []*expression) rdf.Term {
	for _, argument := range arguments {
		if t := r.evaluate(argument); t.Bound() || !r.spend(1) {
			return t
		}
	}
	return rdf.Term{}
}

func isKind(kind rdf.Kind) *function {
	return unary(func(t rdf.Term) rdf.Term { return newBoolean(t.Kind == kind) })
}

func datatype(t rdf.Term) rdf.Term {
	if t.Language != "" {
		return rdf.NewIRI(rdf.LangString)
	}
	return when(t.Kind == rdf.Literal, rdf.NewIRI(cmp.Or(t.Datatype, rdf.XSDString)))
}

// toIRI has the query's base as a second argument, which the parser adds.
func toIRI(_ *run, arguments []rdf.Term) rdf.Term {
	if !isPlain(arguments[0]) {
		return when(arguments[0].Kind == rdf.IRI, arguments[0])
	}
	iri := resolve(arguments[1].Value, arguments[0].Value)
	return when(rdf.IsIRI(iri), rdf.NewIRI(iri))
}

// castToString spells a number or a boolean in its usual form, where STR would keep its spelling.
func castToString(t rdf.Term) rdf.Term {
	switch v := valueOf(t); v.class {
	case blankClass:
		return rdf.Term{}
	case booleanClass:
		t = newBoolean(v.size != 0)
	case numberClass:
		t = v.convert(v.rank)
	}
	return when(t.Bound(), newPlain(t.Value))
}

// castSource returns the term to cast to a datatype. A string is read as that type, without the blanks around it.
func castSource(t rdf.Term, datatype string) rdf.Term {
	if isPlain(t) {
		t = rdf.NewLiteral(strings.Trim(t.Value, " \t\r\n"), datatype)
	}
	return t
}

func castToBoolean(t rdf.Term) rdf.Term {
	v := valueOf(castSource(t, xsdBoolean))
	holds, _ := truth(v.term)
	return when(v.class == booleanClass || v.class == numberClass, newBoolean(holds))
}

func castToNumber(rank numberRank) *function {
	return unary(func(t rdf.Term) rdf.Term {
		v := valueOf(castSource(t, rankTypes[rank]))
		if v.class == booleanClass {
			v = valueOf(newInteger(int(v.size)))
		}
		if v.class != numberClass {
			return rdf.Term{}
		}
		return v.convert(rank)
	})
}

func (v *value) convert(rank numberRank) rdf.Term {
	switch {
	case rank >= floatRank:
		return newFloating(v.size, rank)
	case !v.isFinite():
		return rdf.Term{}
	case rank == integerRank:
		return newExact(v.exact().Truncate(0), rank)
	}
	return newExact(v.exact(), rank)
}
