package yarrrml

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

const plants = `m:
  plant:
    sources: [[data.json~jsonpath, '$.data[*]']]
    s: {value: 'ex:plant/$(id)', targets: [bed, ['https://pod.test/~ann/all~void', turtle]]}
    po:
      - [a, ex:Plant]
      - p: schema:name
        o:
          - [$(common name), pt-BR~lang]
          - {v: $(latin), t: bed}
prefixes:
  ex: https://garden.test/
targets:
  bed: {access: beds, type: void}
`

// oneMapping takes entries of po from line 6 on.
const oneMapping = "prefixes: {ex: 'https://garden.test/'}\nmappings:\n  plant:\n    s: $(s)\n    po:\n"

func TestRulesHoweverTheyAreSaved(t *testing.T) {
	iri := func(parts ...Part) Template { return Template{parts, rdf.NewIRI("")} }
	var want []Rule
	for _, rule := range []Rule{
		{Predicate: iri(Part{Text: rdf.Type}), Object: iri(Part{Text: "https://garden.test/Plant"}), Line: 6},
		{Predicate: iri(Part{Text: "http://schema.org/name"}), Object: Template{[]Part{{Column: "common name"}}, rdf.NewTagged("", "pt-br")}, Line: 9},
		{Predicate: iri(Part{Text: "http://schema.org/name"}), Object: Template{Parts: []Part{{Column: "latin"}}}, Line: 10},
	} {
		rule.Subject = iri(Part{Text: "https://garden.test/plant/"}, Part{Column: "id"})
		for _, rule.Target = range []string{"beds", "https://pod.test/~ann/all"} {
			want = append(want, rule)
		}
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plants)
	for name, saved := range map[string]string{"plain": plants, "BOM": "\uFEFF" + plants, "UTF-16": utf16, "CRLF": strings.ReplaceAll(plants, "\n", " \r\n")} {
		got, err := Parse("rules.yml", []byte(saved))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestASourceMaySayAnything(t *testing.T) {
	const rules = oneMapping + "    - [ex:name, $(name)]\n"
	want, err := Parse("rules.yml", []byte(rules))
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{
		"{access: db, type: mysql, table: plants}",
		"{access: 'https://garden.test/plants', contentType: application/json, operationType: read}",
		"{access: db, queryFormulation: sql2008, query: SELECT 1, credentials: {username: a, password: b}}",
		"{table: plants, unheardOf: [1, {a: b}]}",
		"{}",
	} {
		for _, use := range []string{"    sources: [" + source + "]", "    sources: rows\nsources: {rows: " + source + "}"} {
			got, err := Parse("rules.yml", []byte(rules+use))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s: %v (-want +got):\n%s", use, err, diff)
			}
		}
	}
}

// These are the cases in which the reference tools give something else, or that the generator leaves out.
func TestObjects(t *testing.T) {
	row := map[string]string{
		"name":  "Größe 葉!*'(x)/%~\u0085\uE000\U0001F331\U000E0001\xff",
		"price": "$& {n}",
		"n":     "7",
		"_id":   "8",
		`a\b`:   "9",
	}
	for object, want := range map[string]string{
		`ex:$(name)~iri`:                     "<https://garden.test/Größe%20葉%21%2A%27%28x%29%2F%25~%C2%85%EE%80%80\U0001F331%F3%A0%80%81%FF>",
		`$(price)~iri`:                       rdf.NewIRI("$& {n}").String(),
		`$(price) and $(n)`:                  `"$& {n} and 7"`,
		`'{a} {b} $(n)'`:                     `"{a} {b} 7"`,
		`C\:\\dir\x $(a\\b) $(\_id)`:         `"C:\u005Cdir\u005Cx 9 8"`,
		`ex:a:b~iri`:                         "<https://garden.test/a:b>",
		`https://pod.test/~iris/a`:           `"https://pod.test/~iris/a"`,
		`{value: $(n), type: iri}`:           "<7>",
		`{value: ex:$(n)~iri}`:               "<https://garden.test/7>",
		`[https://pod.test/?n=$(n)~iri]`:     "<https://pod.test/?n=7>",
		`$(n)~literal`:                       `"7"`,
		`urn:isbn:$(n)~iri`:                  "<urn:isbn:7>",
		`doi\:$(n)~iri`:                      "<doi:7>",
		`doi:$(n)`:                           `"doi:7"`,
		`1.50`:                               `"1.50"`,
		`'${HOME}'`:                          `"${HOME}"`,
		`$(n) $(absent)`:                     "",
		`{value: $(n), language: no}`:        `"7"@no`,
		`[[$(n), 'http://garden.test/#cm']]`: `"7"^^<http://garden.test/#cm>`,
		`{value: $(n), language: en, datatype: rdf:langString}`: `"7"@en`,
	} {
		rules, err := Parse("rules.yml", []byte(oneMapping+"    - p: ex:p\n      o: "+object))
		if err != nil {
			t.Errorf("%s: %v", object, err)
		} else if got := rules[0].Object.Make(func(column string) string { return row[column] }).String(); got != want {
			t.Errorf("%s: got %s, want %s", object, got, want)
		}
	}
}

func TestAKindIsSetOnlyIfItIsStated(t *testing.T) {
	for pair, want := range map[string]rdf.Term{
		"[ex:p, $(n)]":                           {},
		"{p: ex:p, o: {v: $(n)}}":                {},
		"{p: ex:p, o: {v: $(n), type: literal}}": {Kind: rdf.Literal},
		"[ex:p, $(n), xsd:string]":               {Kind: rdf.Literal},
		"{p: ex:p, o: $(n), type: iri}":          {Kind: rdf.IRI},
		"[rdf:type, $(n)]":                       {Kind: rdf.IRI},
	} {
		rules, err := Parse("rules.yml", []byte(oneMapping+"    - "+pair))
		if err != nil || rules[0].Object.Kind != want || rules[0].Object.Reference() != "n" {
			t.Errorf("%s: got %+v, %v", pair, rules, err)
		}
	}
}

var refusals = [][2]string{
	{"", " is empty"},
	{"prefixes: {}", ":1:1: the file has no mappings"},
	{"mappings: {}", ":1:11: mappings makes no triples"},
	{"m: {a: {po: [[a, b]]}}", ":1:8: this mapping has no subjects, so it makes blank nodes"},
	{"m: {a: {s: null}}", ":1:8: this mapping has no subjects"},
	{"m: {a: {s: {type: blank}}}", ":1:19: type makes a blank node"},
	{"m: {a: {s: '_:b'}}", ":1:12: this subject makes a blank node"},
	{"m: {a: {s: {v: $(a), type: literal}}}", ":1:28: type makes a term both"},
	{"m: {a: {s: $(a)/b}}", ":1:12: this subject is not a valid IRI"},
	{"m: {a: {s: []}}", ":1:12: s is an empty list"},
	{"m: {a: {s: ex:$(a)}}", `:1:12: this subject has the prefix "ex", which is not declared`},
	{"m: {a: {s: $(a), subjects: $(b)}}", ":1:18: subjects means the same as s on line 1"},
	{"base: relative", ":1:7: base must be an absolute IRI"},
	{"prefixes: {a: '<http://a/>'}", ":1:15: a must be an absolute IRI"},
	{"external: {a: b}", ":1:1: external defines external references"},
	{"mapings: {}", ":1:1: mapings is not a key of the file; did you mean mappings?"},
	{"t: {a: [x~sparql]}", `:1:8: a has the type "sparql"`},
	{"t: {a: [x~void, turtle, gzip]}", ":1:25: this value asks for compression"},
	{"t: {a: {access: $(x)}}", ":1:8: a is a dynamic target"},
	{"s: {a: [x~jsonpath, '$.data[?(@.ok)]']}", ":1:21: this iterator picks some of the rows"},
	{oneMapping + "    source: [{access: db, table: a}, {access: db, table: b}]", ":6:13: source has a second source"},
	{oneMapping + "    source: [{access: db, query: SELECT 1}, {access: db, query: SELECT 2}]", ":6:13: source has a second source"},
	{oneMapping + "    source: [[a.json~jsonpath, $], [b.json~jsonpath, $]]", ":6:13: source has a second source"},
	{oneMapping + "    source: rows", ":6:13: this source is not one of the sources"},
	{oneMapping + "    graphs: ex:g", ":6:5: graphs names a graph"},
	{oneMapping + "    targets: a", ":6:5: targets cannot be on a mapping"},
	{oneMapping + "    - {p: ex:p, o: a, condition: {fn: equal}}", ":6:23: condition is a condition"},
	{oneMapping + "    - {p: ex:p, o: {function: ex:f}}", ":6:21: function belongs to a function"},
	{oneMapping + "    - {p: ex:p, o: {value: {fn: ex:f}}}", ":6:29: fn belongs to a function"},
	{oneMapping + "    - {p: ex:p, o: {mapping: plant}}", ":6:21: mapping joins another mapping"},
	{oneMapping + "    - {p: ex:p, o: a, inversepredicates: ex:q}", ":6:23: inversepredicates is an inverse predicate"},
	{oneMapping + "    - {p: ex:p, o: {v: a, t: [x~void, turtle]}}", ":6:31: this target is not one of the targets"},
	{oneMapping + "    - {p: ex:p, o: {v: a, datatype: xsd:date, language: en}}", ":6:24: this object has both"},
	{oneMapping + "    - {p: ex:p, o: {v: a, type: date}}", ":6:33: type must be iri or literal"},
	{oneMapping + "    - {p: ex:p, o: [$(a), en~lang]}", ":6:27: this object is a language"},
	{oneMapping + "    - {p: ex:p}", ":6:7: this entry of po has no objects"},
	{oneMapping + "    - [ex:p]", ":6:7: this entry of po must be [predicate, object]"},
	{oneMapping + "    - [ex:p, $(a), $(b)]", ":6:20: this datatype is taken from a column"},
	{oneMapping + "    - [ex:p, $(a), $(b)~lang]", ":6:20: this language is taken from a column"},
	{oneMapping + "    - [ex:p, $(a), en_GB~lang]", ":6:20: this language is not a valid language tag"},
	{oneMapping + "    - [ex:p, $(a), en]", ":6:20: this datatype is not a valid IRI"},
	{oneMapping + "    - [ex:p, $(a), rdf:langString]", ":6:14: this object has the datatype rdf:langString"},
	{oneMapping + "    - [ex:p, $(a)~iri, xsd:date]", ":6:14: this object is an IRI, which cannot"},
	{oneMapping + "    - [ex:p, $(_a)]", ":6:14: this object has an external reference"},
	{oneMapping + "    - [ex:p, $(a]", ":6:14: this object has a $( that is not closed"},
	{oneMapping + "    - [ex:p, $()]", ":6:14: this object has a $() that names no column"},
	{oneMapping + "    - [ex:a b, c]", ":6:8: this predicate is not a valid IRI"},
	{oneMapping + "    - [a, Plant]", ":6:11: this object is not a valid IRI"},
	{oneMapping + "    - [ex:p, $.data[*]]", ":6: this is not valid YAML"},
	{"prefixes:\n  ex:\u00a0urn:a", ":2:3: prefixes must hold keys with values"},
	{oneMapping + "\t- [ex:p, a]", ":6: this line is indented with a tab"},
	{oneMapping + "    - [ex:p, 'a]\n", ":6: this is not valid YAML"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		if _, err := Parse("rules.yml", []byte(c[0])); err == nil || !strings.HasPrefix(err.Error(), "rules.yml"+c[1]) {
			t.Errorf("%q: got %v, want %q", c[0], err, c[1])
		}
	}
}

// excesses are files past each limit, under the message that they get.
func excesses() map[string]string {
	many := func(item string, count int) string { return "[" + strings.Repeat(item+",", count) + "]" }
	return map[string]string{
		"limit of 1 MiB":              plants + strings.Repeat("#", 1<<20),
		"100 levels deep":             "authors: " + strings.Repeat("[", 101) + strings.Repeat("]", 101),
		"nested more than 100 levels": "authors: " + strings.Repeat("[", 1_000_000),
		"limit of 10000 rules":        oneMapping + "    - [" + many("ex:p", 10_000) + "," + many("o", 10_000) + "]",
		"over 100000 values": oneMapping + "    - [ex:p, [&long " + strings.Repeat(
			"x",
			500_000,
		) + strings.Repeat(
			",*long",
			10_000,
		) + "]]",
		"limit of 16 MiB":    oneMapping + "    - [" + many("ex:p", 9000) + "," + strings.Repeat("$(a)", 100_000) + "]",
		"aliases":            "m: &m {<<: *m}",
		"at most 1000 bytes": "prefixes: {a: 'urn:" + strings.Repeat("x", 1000) + "'}",
	}
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests with very large inputs")
	}
	for want, text := range excesses() {
		if _, err := Parse("rules.yml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if rules, err := Parse("rules.yml", manyRules(maxRules)); len(rules) != maxRules {
		t.Errorf("got %d rules, %v", len(rules), err)
	}
}

func manyRules(count int) []byte {
	text := []byte(oneMapping)
	for i := range count {
		text = fmt.Appendf(text, "    - {p: ex:p%d, o: {v: $(c%[1]d), datatype: xsd:date}}\n", i)
	}
	return text
}

func BenchmarkParse(b *testing.B) {
	texts := map[string][]byte{"100 rules": manyRules(100), "1000 rules": manyRules(1000), "10000 rules": manyRules(10_000)}
	for name, text := range excesses() {
		texts["refused, "+name] = []byte(text)
	}
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Parse("rules.yml", text); (err != nil) != strings.HasPrefix(name, "refused") {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(plants), "a b")
	for _, c := range refusals {
		f.Add([]byte(c[0]), "<é>")
	}
	hasLine := regexp.MustCompile(`^rules\.yml(:[1-9]\d*(:[1-9]\d*)?:)? \S`)
	f.Fuzz(func(t *testing.T, text []byte, cell string) {
		rules, err := Parse("rules.yml", text)
		if (err == nil) == (len(rules) == 0) || err != nil && !hasLine.MatchString(err.Error()) {
			t.Fatalf("got %d rules and %v", len(rules), err)
		}
		for _, rule := range rules {
			if rule.Subject.Kind != rdf.NewIRI("") || rule.Predicate.Kind != rdf.NewIRI("") || rule.Line < 1 {
				t.Fatalf("got %+v", rule)
			}
			for _, template := range []Template{rule.Subject, rule.Predicate, rule.Object} {
				made := template.Make(func(string) string { return "x" + cell })
				if !made.Bound() || made.Value == "" || made.Kind == rdf.IRI && template.Parts[0].Column == "" && !rdf.IsIRI(made.Value) {
					t.Fatalf("%+v made %s", template, made)
				}
			}
		}
	})
}
