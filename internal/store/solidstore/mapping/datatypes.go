package mapping

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/secret"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// datatype is one of XML Schema's whose values are checked.
type datatype struct {
	class valuetype.Class
	// least and most bound an integer, if they are set.
	least, most string
	// form is the spellings that XML Schema allows, and example one of them.
	form    func() *regexp.Regexp
	example string
}

const (
	decimalForm = `[+-]?(\d+\.?\d*|\.\d+)`
	dateForm    = `-?\d{4,}-\d\d-\d\d`
	timeForm    = `([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?`
	zoneForm    = `(Z|[+-](0\d|1[0-4]):[0-5]\d)`
)

func whole(form string) func() *regexp.Regexp { return lazy.Regexp("^(" + form + ")$") }

var datatypes = func() map[string]datatype {
	digits := whole(`[+-]?\d+`)
	double := datatype{class: valuetype.FloatClass, form: whole(decimalForm + `([eE][+-]?\d{1,2})?`), example: "1.5"}
	all := map[string]datatype{}
	for name, d := range map[string]datatype{
		"double": double, "float": double,
		"decimal":       {class: valuetype.DecimalClass, form: whole(decimalForm), example: "1.5"},
		"boolean":       {class: valuetype.BooleanClass, form: whole(`true|false|1|0`), example: "TRUE"},
		"date":          {class: valuetype.DateClass, form: whole(dateForm + zoneForm + "?"), example: "2027-01-31"},
		"dateTime":      {class: valuetype.DateTimeClass, form: whole(dateForm + "T" + timeForm + zoneForm + "?"), example: "2027-01-31T09:30:00Z"},
		"dateTimeStamp": {form: whole(dateForm + "T" + timeForm + zoneForm), example: "2027-01-31T09:30:00Z"},
		"time":          {class: valuetype.TimeClass, form: whole(timeForm + zoneForm + "?"), example: "09:30:00"},
		"gYear":         {form: whole(`-?\d{4,}` + zoneForm + "?"), example: "2027"},
		"gYearMonth":    {form: whole(`-?\d{4,}-(0[1-9]|1[0-2])` + zoneForm + "?"), example: "2027-01"},
		"duration":      {form: whole(`-?P((\d+[YMD])+|(\d+[YMD])*T(\d+[HM]|\d+(\.\d+)?S)+)`), example: "PT1H30M"},
	} {
		all[rdf.XSD+name] = d
	}
	for name, bounds := range rdf.IntegerRanges {
		all[name] = datatype{valuetype.IntegerClass, bounds[0], bounds[1], digits, "12"}
	}
	return all
}()

func (d datatype) numeric() bool {
	return d.class == valuetype.IntegerClass || d.class == valuetype.DecimalClass || d.class == valuetype.FloatClass
}

// shown returns the text by which a cell shows a term. A number has the one spelling that a number cell gives back.
func shown(t rdf.Term) string {
	if t.Kind == rdf.Blank {
		return t.String()
	}
	if t.Datatype != "" {
		if d := datatypes[t.Datatype]; (d.numeric() || d.class == valuetype.BooleanClass) && d.form().MatchString(t.Value) {
			return valuetype.Domain{Class: d.class}.Canonical(t.Value)
		}
	}
	return t.Value
}

// spansLines reports whether a line break can be part of a value of this kind.
func spansLines(kind rdf.Term) bool {
	return kind.Kind == rdf.Literal && datatypes[kind.Datatype].form == nil
}

// makeTerm returns the term of a kind for what a person has typed.
func makeTerm(kind rdf.Term, text string) (rdf.Term, error) {
	if spansLines(kind) {
		return kind.With(text), nil
	}
	text = strings.TrimSpace(text)
	if kind.Kind != rdf.Literal {
		if inner, bracketed := strings.CutPrefix(text, "<"); bracketed {
			text = strings.TrimSuffix(inner, ">")
		}
		if !rdf.IsIRI(text) {
			return rdf.Term{}, fmt.Errorf(
				"%q is not an IRI; write one such as https://example.org/a, with no spaces",
				secret.Excerpt(text, 60),
			)
		}
		return rdf.NewIRI(text), nil
	}
	lexical, err := datatypes[kind.Datatype].spell(text)
	if errors.Is(err, errOutside) {
		err = fmt.Errorf(
			"%q is no xsd:%s, such as %s",
			secret.Excerpt(text, 60),
			strings.TrimPrefix(kind.Datatype, rdf.XSD),
			datatypes[kind.Datatype].example,
		)
	}
	return kind.With(lexical), err
}

var (
	errOutside = errors.New("outside the datatype")
	zonedTime  = lazy.Regexp(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:[\d.]+)? ?(Z|[+-]\d\d:\d\d)$`)
	dayFirst   = lazy.Regexp(`^\d{4}-\d\d-\d\d`)
)

func (d datatype) spell(text string) (lexical string, err error) {
	if d.class == valuetype.DateTimeClass && zonedTime().MatchString(text) {
		parts := zonedTime().FindStringSubmatch(text)
		text = parts[1] + "T" + parts[2] + cmp.Or(parts[3], ":00") + parts[4]
	}
	lexical = text
	if d.class != valuetype.TextClass && (d.numeric() || d.class == valuetype.BooleanClass || !d.form().MatchString(text)) {
		if lexical, err = (valuetype.Domain{Class: d.class}).Parse(sheetcell.TextCell(text)); err != nil {
			return "", err
		}
		lexical = strings.Replace(lexical, " ", "T", 1)
	}
	if day := dayFirst().FindString(lexical); day != "" {
		_, err = time.Parse(time.DateOnly, day)
	}
	if err != nil || (d.class != valuetype.FloatClass && !d.form().MatchString(lexical)) || exceeds(d.least, lexical) ||
		exceeds(lexical, d.most) {
		return "", errOutside
	}
	return lexical, nil
}

// exceeds compares two integers. It is false if either is not one.
func exceeds(a, b string) bool {
	x, isX := new(big.Int).SetString(a, 10)
	y, isY := new(big.Int).SetString(b, 10)
	return isX && isY && x.Cmp(y) > 0
}
