package yarrrml

import (
	"cmp"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
)

// term is a subject, a predicate or an object.
type term struct {
	Template
	targets []string
	line    int
}

// stated is what the rules say of a term, beside its value.
type stated struct {
	kind               rdf.Kind
	datatype, language string
	// class is set for an object of rdf:type, which is an IRI unless they say otherwise.
	class bool
	// verb is set for a predicate, which may be "a".
	verb bool
}

func (r *reader) subject(v value) (term, error) { return r.term(v, &stated{kind: rdf.IRI}) }

func (r *reader) predicate(v value) (term, error) {
	return r.term(v, &stated{kind: rdf.IRI, verb: true})
}

func (r *reader) object(v value, says stated) (term, error) {
	if v.IsList() {
		err := positional(v, "[value, datatype] or [value, language~lang]", 1, yamlfile.Keep(&v), r.annotation(&says))
		if err != nil {
			return term{}, err
		}
	}
	return r.term(v.Named("this object"), &says, r.literalFields(&says)...)
}

// term reads a template, or its long form, whose other fields may add to what is stated.
func (r *reader) term(v value, says *stated, fields ...yamlfile.Field) (t term, err error) {
	name := v.Name
	if v.IsMap() {
		err = readFields(v, append(fields,
			yamlfile.Optional("type", says.readType),
			yamlfile.Required("value|v", yamlfile.Keep(&v)),
			yamlfile.Optional("targets|target|t", yamlfile.Into(&t.targets, r.useTargets)),
		)...)
		if err != nil {
			return t, err
		}
	}
	if v.IsMap() {
		// A function or a join may stand in the place of a value.
		if err := readFields(v, yamlfile.Optional("value|v", yamlfile.Ignore)); err != nil {
			return t, err
		}
	}
	t.line = v.Node.Line
	t.Template, err = r.template(v.Named(name), *says)
	return t, err
}

var suffixed = lazy.Regexp(`(?s)^(.+)~(iri|literal|lang|blank|blanknode)$`)

func (r *reader) template(v value, says stated) (t Template, err error) {
	text, err := v.Text()
	if err != nil {
		return t, err
	}
	if match := suffixed().FindStringSubmatch(text); match != nil {
		if match[2] == "lang" {
			return t, v.Failf("is a language, in the place of a value; write [predicate, value, language~lang]")
		}
		if err := says.setType(v, match[2]); err != nil {
			return t, err
		}
		text = match[1]
	}
	if says.verb && text == "a" {
		text = rdf.Type
	}
	if t.Kind, err = says.term(v); err != nil {
		return t, err
	}
	isIRI := t.Kind.Kind == rdf.IRI
	if isIRI && strings.HasPrefix(text, "_:") {
		return t, v.Failf(noBlankNodes)
	}
	if t.Parts, err = r.expand(v, text, isIRI); err != nil {
		return t, err
	}
	// A cell's value is percent-encoded, so if one value does not make an IRI of the template, no value does.
	if isIRI && t.Reference() == "" && !rdf.IsIRI(t.Make(func(string) string { return "x" }).Value) {
		return t, v.Failf(
			"is not a valid IRI; start it with a prefix or https://, and leave out spaces, braces and angle brackets. " +
				"A cell that holds a whole IRI must stand alone: $(column)",
		)
	}
	return t, nil
}

const noBlankNodes = "makes a blank node, and blank nodes are not supported; make an IRI from a column instead"

func (s *stated) readType(v value) error {
	name, err := v.Word()
	if err != nil {
		return err
	}
	return s.setType(v, strings.ToLower(name))
}

func (s *stated) setType(v value, name string) error {
	kind := map[string]rdf.Kind{"iri": rdf.IRI, "literal": rdf.Literal, "blank": rdf.Blank, "blanknode": rdf.Blank}[name]
	switch {
	case kind == 0:
		return v.Failf("must be iri or literal")
	case kind == rdf.Blank:
		return v.Failf(noBlankNodes)
	case s.kind != 0 && s.kind != kind:
		return v.Failf("makes a term both an IRI and a literal; give it one type, which for a subject or a predicate is iri")
	}
	s.kind = kind
	return nil
}

// term returns what is stated as a term without a value.
func (s *stated) term(v value) (rdf.Term, error) {
	annotated := cmp.Or(s.datatype, s.language) != ""
	switch {
	case s.kind == rdf.IRI && annotated:
		return rdf.Term{}, v.Failf("is an IRI, which cannot have a datatype or a language; remove one of the two")
	case s.language != "" && s.datatype != "" && s.datatype != rdf.LangString:
		return rdf.Term{}, v.Failf("has both a datatype and a language; remove one of the two")
	case s.language != "":
		return rdf.NewTagged("", s.language), nil
	case s.datatype == rdf.LangString:
		return rdf.Term{}, v.Failf("has the datatype rdf:langString, but no language; add one")
	case annotated:
		return rdf.NewLiteral("", s.datatype), nil
	case s.kind == 0 && s.class:
		return rdf.NewIRI(""), nil
	}
	return rdf.Term{Kind: s.kind}, nil
}

func (r *reader) literalFields(says *stated) []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Optional("datatype", yamlfile.Into(&says.datatype, r.datatype)),
		yamlfile.Optional("language", yamlfile.Into(&says.language, language)),
	}
}

// annotation returns a reader of the last item of a short form.
func (r *reader) annotation(says *stated) func(value) error {
	return func(v value) (err error) {
		if strings.HasSuffix(v.Node.Value, "~lang") {
			says.language, err = language(v.Named("this language"))
		} else {
			says.datatype, err = r.datatype(v.Named("this datatype"))
		}
		return err
	}
}

func constant(v value) (string, error) {
	text, err := v.Word()
	if err == nil && strings.Contains(text, "$(") {
		err = v.Failf("is taken from a column, which is not supported; write a constant")
	}
	return text, err
}

func (r *reader) datatype(v value) (string, error) {
	text, err := constant(v)
	if err != nil {
		return "", err
	}
	parts, err := r.expand(v, text, true)
	if err != nil {
		return "", err
	}
	if !rdf.IsIRI(parts[0].Text) {
		return "", v.Failf(
			"is not a valid IRI; write a datatype as xsd:integer and a language as en~lang, and put a value with a comma in quotes",
		)
	}
	return parts[0].Text, nil
}

func language(v value) (string, error) {
	text, err := constant(v)
	tag := strings.TrimSuffix(text, "~lang")
	if err == nil && !rdf.IsLanguage(tag) {
		err = v.Failf("is not a valid language tag; write one such as en or pt-BR")
	}
	return tag, err
}
