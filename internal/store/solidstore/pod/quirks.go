package pod

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/secret"
)

// MaxDeletes limits a patch for Community Solid Server, which compares each deleted triple with every other, and
// answers nobody meanwhile.
const MaxDeletes = 20_000

var (
	// harmless are the IRIs without a slash that cannot break a Turtle file: those whose scheme nobody declares
	// as a prefix, and those that would be a well-formed prefixed name.
	harmless   = lazy.Regexp(`^(?:(?:urn|mailto|tel|sms|did):.*|[^:]*:(?:[\w:](?:[\w:.-]*[\w:-])?)?)$`)
	earlyColon = lazy.Regexp(`^[^/?#]*:`)
)

// checkStorable refuses the IRIs that Community Solid Server 7.2 takes in a patch and then writes wrongly to
// its Turtle file, which changes them, adds triples or leaves the whole file unreadable.
func (d *Document) checkStorable(t rdf.Triple) error {
	path := d.location.EscapedPath()
	folder := origin(d.location) + path[:strings.LastIndex(path, "/")+1]
	for _, term := range [3]rdf.Term{t.Subject, t.Predicate, t.Object} {
		iri := term.Datatype
		if term.Kind == rdf.IRI {
			iri = term.Value
		}
		// It shortens this to a relative IRI that looks absolute.
		if rest, inside := strings.CutPrefix(iri, folder); inside && earlyColon().MatchString(rest) {
			return unstorable(iri, "write the colon after its folder as %3A")
		}
		// It writes this without angle brackets, if the file has a prefix of the scheme's name.
		if iri != "" && !strings.Contains(iri, "/") && !harmless().MatchString(iri) {
			return unstorable(iri, "write the IRI in full, starting with https://")
		}
	}
	return nil
}

func unstorable(iri, advice string) error {
	return fmt.Errorf("the server could damage the resource in storing %q; %s", secret.Excerpt(iri, 100), advice)
}

// nameable reports whether a patch can state a triple without a variable.
func (d *Document) nameable(t rdf.Triple) bool {
	return !t.HasBlank() && !d.unnameable[t.Object] && d.checkTriple(t) == nil
}

// withStandIns puts blank nodes, which become variables, in place of literals that no patch can spell. Community Solid
// Server keeps the capitals of a language tag in a resource that is stored as JSON-LD, and lowers those in a patch.
func (d *Document) withStandIns(triples []rdf.Triple) []rdf.Triple {
	if len(d.unnameable) == 0 {
		return triples
	}
	triples = slices.Clone(triples)
	for i, t := range triples {
		if d.unnameable[t.Object] {
			triples[i].Object = rdf.Term{Kind: rdf.Blank, Value: t.Object.String()}
		}
	}
	return triples
}
