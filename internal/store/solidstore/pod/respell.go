package pod

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/jsonld"
)

const nTriples = "application/n-triples"

var literalStatement = lazy.Regexp(`^(?:<([^>]*)>|_:\S+)\s+<([^>]*)>\s+"(.*)"(?:\^\^<([^>]*)>|@([\w-]+))?\s*\.\s*$`)

// respell gives literals the spelling that the pod holds, where JSON-LD leaves that open and a delete needs it. It reads
// the resource again as N-Triples; on a server that does not offer that, they stay in canonical form.
// It returns the literals whose language tag has capitals.
func (c *Client) respell(ctx context.Context, r request, dataset jsonld.Dataset) (capitalised map[rdf.Term]bool, err error) {
	r.header = http.Header{"Accept": {nTriples}, "Cache-Control": {"no-cache"}}
	got, err := c.get(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case got.status == http.StatusNotAcceptable, got.status == http.StatusUnsupportedMediaType, got.ok() && got.mediaType() != nTriples:
		return nil, nil
	case !got.ok():
		return nil, c.readable(got)
	}
	spelled := map[statement]bool{}
	for _, t := range dataset.Triples {
		spelled[statementOf(t)] = !dataset.Unspelled[t.Object]
	}
	capitalised = map[rdf.Term]bool{}
	spellings := map[statement][]rdf.Term{}
	for line := range strings.Lines(string(got.body)) {
		parts := literalStatement().FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		held := statement{unescape(parts[1]), unescape(parts[2]), rdf.NewLiteral(unescape(parts[3]), unescape(parts[4]))}
		if tag := parts[5]; tag != strings.ToLower(tag) {
			capitalised[rdf.NewTagged(held.object.Value, tag)] = true
		} else if tag == "" && !spelled[held] {
			spellings[held.meaning()] = append(spellings[held.meaning()], held.object)
		}
	}
	for i, t := range dataset.Triples {
		if !dataset.Unspelled[t.Object] {
			continue
		}
		key := statementOf(t).meaning()
		// Community Solid Server takes a long integer for a string.
		if spellings[key] == nil {
			key.object.Datatype = ""
		}
		if found := spellings[key]; found != nil {
			// A triple that is stated twice may be in this reply only once.
			dataset.Triples[i].Object, spellings[key] = found[0], found[min(1, len(found)-1):]
		}
	}
	return capitalised, nil
}

// statement is a triple in which all blank subjects are "", since each reply has its own labels. Among them the order decides.
type statement struct {
	subject, predicate string
	object             rdf.Term
}

func statementOf(t rdf.Triple) statement {
	if t.Subject.Kind == rdf.Blank {
		t.Subject.Value = ""
	}
	return statement{t.Subject.Value, t.Predicate.Value, t.Object}
}

// meaning is the same for two spellings of one number or JSON value.
func (s statement) meaning() statement {
	var value any
	if number, err := strconv.ParseFloat(s.object.Value, 64); err == nil {
		// The canonical form of a double has this many digits. Adding zero turns -0 into 0.
		s.object.Value = strconv.FormatFloat(number+0, 'e', 15, 64)
	} else if s.object.Datatype == jsonld.JSON && json.Unmarshal([]byte(s.object.Value), &value) == nil {
		s.object.Value = fmt.Sprintf("%#v", value)
	}
	return s
}

var apostrophes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`)

// unescape reads N-Triples' escapes, which are Go's but for the apostrophe.
func unescape(text string) string {
	plain, _ := strconv.Unquote(`"` + apostrophes.Replace(text) + `"`)
	return plain
}
