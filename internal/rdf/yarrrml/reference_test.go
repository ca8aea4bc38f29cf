package yarrrml

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/testenv"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated rules")
	files = flag.Int("files", 200, "how many files of rules to generate")
)

type sample struct {
	Rules string              `json:"rules"`
	Rows  []map[string]string `json:"rows"`
}

type statement struct {
	Triple rdf.Triple
	Target string
}

// The reference tools are @rmlio/yarrrml-parser and @comake/rmlmapper-js. These cases differ on purpose:
//   - In an IRI template they encode a cell's non-ASCII letters, and keep ! ' and *. R2RML says the opposite.
//   - They do not encode a template that is an object of rdf:type, though they do for "a".
//   - They replace $& in a cell of a literal template, and can take braces in such a template for columns.
//   - They turn \\ into /, ex:a:b into ex:a, and 1.50 into 1.5.
//   - They obey ~iri in the middle of a value, but take ~literal, and ~iri on a subject or in value, for text.
//   - They ignore type beside objects.
func TestAgreesWithTheReferenceTools(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*seed, 0)), map[string]int{}}
	var samples []sample
	for range *files {
		rules, err := g.rules()
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, sample{string(rules), []map[string]string{g.row(), g.row(), g.row()}})
	}
	everyPrefix := "m:\n  all:\n    sources: [['data.json~jsonpath', '$.data[*]']]\n    s: $(link)\n    po:\n"
	for prefix := range predefined {
		everyPrefix += fmt.Sprintf("      - ['%s:p', %[1]s_]\n", prefix)
	}
	// It comes first, before the parser has seen any other prefixes.
	samples = append([]sample{{everyPrefix, []map[string]string{{"link": "urn:a"}}}}, samples...)

	compared := 0
	for i, theirs := range runReference(t, samples) {
		want := map[string]bool{}
		for _, s := range theirs {
			want[s.Target+" "+asSpecified(s.Triple).String()] = true
		}
		if diff := cmp.Diff(want, statementsOf(t, samples[i])); diff != "" {
			t.Fatalf("seed %d, rules:\n%s\nrows: %q\n(-reference +ours):\n%s", *seed, samples[i].Rules, samples[i].Rows, diff)
		}
		compared += len(want)
	}
	for choice, times := range g.chosen {
		if times == 0 {
			t.Errorf("no file has %q", choice)
		}
	}
	if compared < 10**files {
		t.Errorf("only %d statements were compared", compared)
	}
	t.Logf("%d files, %d choices, %d statements", len(samples), len(g.chosen), compared)
}

func runReference(t *testing.T, samples []sample) (results [][]statement) {
	t.Helper()
	input, err := json.Marshal(samples)
	if err != nil {
		t.Fatal(err)
	}
	node := testenv.Node(t, "testdata/reference.js")
	node.Stdin, node.Stderr = bytes.NewReader(input), os.Stderr
	output, err := node.Output()
	if err == nil {
		err = json.Unmarshal(output, &results)
	}
	if err != nil || len(results) != len(samples) {
		t.Fatalf("got %d results for %d files: %v", len(results), len(samples), err)
	}
	return results
}

func statementsOf(t *testing.T, s sample) map[string]bool {
	t.Helper()
	rules, err := Parse("rules.yml", []byte(s.Rules))
	if err != nil {
		t.Fatalf("seed %d: %v in\n%s", *seed, err, s.Rules)
	}
	statements := map[string]bool{}
	for _, row := range s.Rows {
		cell := func(column string) string { return row[column] }
		for _, rule := range rules {
			triple := rdf.Triple{Subject: rule.Subject.Make(cell), Predicate: rule.Predicate.Make(cell), Object: rule.Object.Make(cell)}
			if triple.Subject.Bound() && triple.Predicate.Bound() && triple.Object.Bound() {
				statements[rule.Target+" "+triple.String()] = true
			}
		}
	}
	return statements
}

var (
	encodedNonASCII = regexp.MustCompile(`(%[89A-F][0-9A-F])+`)
	encodeMarks     = strings.NewReplacer("!", "%21", "'", "%27", "*", "%2A")
)

// asSpecified undoes the mapper's two departures from R2RML: it encodes non-ASCII letters, and leaves !, ' and *.
// No generated constant or link has either, so only cells in templates are changed.
func asSpecified(triple rdf.Triple) rdf.Triple {
	for _, term := range []*rdf.Term{&triple.Subject, &triple.Predicate, &triple.Object} {
		switch {
		case term.Kind == rdf.IRI:
			term.Value = encodedNonASCII.ReplaceAllStringFunc(encodeMarks.Replace(term.Value), func(encoded string) string {
				letters, _ := url.PathUnescape(encoded)
				return letters
			})
		case term.Language != "":
			*term = rdf.NewTagged(term.Value, term.Language)
		default:
			*term = rdf.NewLiteral(term.Value, term.Datatype)
		}
	}
	return triple
}
