package pod

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/blank"
	"github.com/sheetsync/sheetsync/internal/rdf/jsonld"
	"github.com/sheetsync/sheetsync/internal/secret"
)

// uniqueAfter is how old a version must be for no later one to get its ETag. Some servers make ETags from
// the second of the last change, and Date and Last-Modified are themselves rounded down to a second.
const uniqueAfter = 2 * time.Second

var errMissing = errors.New("there is no such resource")

// Document is one version of a resource. It never changes.
type Document struct {
	URL  string
	ETag string
	// Triples are distinct and sorted. A blank node's label is unlike any in another resource, and depends only on what the
	// document says: on the one subject and predicate that lead to it and to no other blank node, or else on its triples.
	Triples []rdf.Triple
	// ReadOnly is set if the server has said that we may not write.
	ReadOnly bool

	// location is where redirects led.
	location *url.URL
	// uniqueETag is set if the ETag stands for this version alone.
	uniqueETag bool
	// trusted is until when an ETag of milliseconds is taken at its word. After that the resource is read in full once, which shows whether
	// it is unique.
	trusted time.Time
	// digest is that of the reply, if the triples follow from that alone.
	digest      [sha256.Size]byte
	namedGraphs bool
	community   bool
	// unnameable has the literals that no patch can spell.
	unnameable map[rdf.Term]bool
	finder     func() *blank.Finder
}

// Fetch reads a resource. If nothing has changed since known, which may be nil, the result shares its Triples, and changed is false.
func (c *Client) Fetch(ctx context.Context, url string, known *Document) (doc *Document, changed bool, err error) {
	target, err := parseURL(url)
	if err != nil {
		return nil, false, fmt.Errorf("read a resource: %w", err)
	}
	if known != nil && known.URL != url {
		known = nil
	}
	if doc, changed, err = c.fetch(ctx, url, target, known); err != nil {
		return nil, false, fmt.Errorf("read %s: %w", url, err)
	}
	return doc, changed, nil
}

func (c *Client) fetch(ctx context.Context, name string, target *url.URL, known *Document) (doc *Document, changed bool, err error) {
	r := request{method: http.MethodGet, url: target, session: c.sessionFor(target), document: true,
		header: http.Header{"Accept": {jsonLD}, "Cache-Control": {"no-cache"}}}
	// After a redirect the ETag might be compared with that of another resource.
	conditional := known != nil && c.trusts(known) && known.ETag != "" && *known.location == *target
	if conditional {
		r.header.Set("If-None-Match", known.ETag)
	}
	got, err := c.get(ctx, r)
	if errors.Is(err, io.EOF) {
		return nil, false, errors.New(
			"the server hung up, as some do when a resource is not valid RDF; if that goes on, check the resource",
		)
	} else if err != nil {
		return nil, false, err
	}
	doc = &Document{URL: name}
	if known != nil {
		*doc = *known
	}
	if conditional && got.status == http.StatusNotModified {
		if got.url != target {
			return c.fetch(ctx, name, target, doc.doubted())
		}
		doc.ReadOnly = readOnly(got, known.ReadOnly)
		return doc, false, nil
	}
	if err := c.readable(got); err != nil {
		return nil, false, err
	}
	digest := sha256.Sum256(got.body)
	if digest != doc.digest || *got.url != *doc.location {
		if changed, err = c.read(ctx, got, doc, digest); err != nil {
			return nil, false, err
		}
	}
	modified, err := http.ParseTime(got.header.Get("Last-Modified"))
	date, dateErr := http.ParseTime(got.header.Get("Date"))
	doc.ETag = got.header.Get("ETag")
	doc.ReadOnly = readOnly(got, false)
	doc.location = got.url
	// A server that does not tell the time of a change is not one that makes its ETags of that.
	doc.uniqueETag = err == nil && dateErr == nil && date.Sub(modified) >= uniqueAfter ||
		got.header.Get("Last-Modified") == "" && strong(doc.ETag)
	doc.trusted = (time.Time{})
	if doc.community && milliseconds().MatchString(doc.ETag) && !strings.Contains(doc.ETag, "000-") {
		doc.trusted = c.now().Add(uniqueAfter)
	}
	return doc, changed || known == nil, nil
}

// milliseconds matches the ETags of Community Solid Server. Older releases round them to a second.
var milliseconds = lazy.Regexp(`^"\d{13}-`)

func (c *Client) trusts(doc *Document) bool { return doc.uniqueETag || c.now().Before(doc.trusted) }

// doubted returns the document without faith in its ETag, so that it is read in full.
func (d *Document) doubted() *Document {
	doubted := *d
	doubted.uniqueETag, doubted.trusted = false, time.Time{}
	return &doubted
}

// readable says why a reply is not a document.
func (c *Client) readable(got *reply) error {
	switch {
	case got.status == http.StatusUnauthorized, got.status == http.StatusForbidden:
		return errors.New(c.denied(got, "read"))
	case got.status == http.StatusNotFound, got.status == http.StatusGone:
		return fmt.Errorf("%w (%s); check the URL, or create the resource, which may be empty", errMissing, got.statusText())
	case got.busy():
		return fmt.Errorf("the server is busy (%s); try again later, or poll less often", got.statusText())
	case got.status != http.StatusOK:
		return fmt.Errorf("the server answered %s; check that the resource is valid RDF, and see the server's log", got.explained())
	case got.mediaType() == "text/html":
		return errors.New(
			"the server sent a web page, perhaps to sign in on; give the URL of an RDF resource, and client credentials if it is private",
		)
	case got.mediaType() != jsonLD:
		return fmt.Errorf(
			"the server sent %q and not JSON-LD; give the URL of an RDF resource in a Solid pod",
			secret.Excerpt(got.mediaType(), 80),
		)
	}
	return nil
}

// read puts a reply's triples into a document, unless it has the same ones.
func (c *Client) read(ctx context.Context, got *reply, doc *Document, digest [sha256.Size]byte) (changed bool, err error) {
	defer calls.Compute(ctx)()
	dataset, err := jsonld.Read(got.body, c.name(got.url))
	if remote := (*jsonld.RemoteContextError)(nil); errors.As(err, &remote) {
		return false, fmt.Errorf("%w; put the context into the document, or store it as Turtle", err)
	} else if errors.Is(err, jsonld.ErrTooLarge) {
		return false, fmt.Errorf("%w; split the resource, or shorten its IRIs, lists and contexts", err)
	} else if err != nil {
		return false, fmt.Errorf("%w; check that the resource is valid RDF", err)
	}
	triples := dataset.Triples
	var capitalised map[rdf.Term]bool
	if len(dataset.Unspelled) > 0 {
		if capitalised, err = c.respell(ctx, got.request, dataset); err != nil {
			return false, err
		}
		digest = [sha256.Size]byte{}
	}
	slices.SortFunc(triples, rdf.Triple.Compare)
	triples = slices.Clip(slices.Compact(triples))
	if slices.ContainsFunc(triples, rdf.Triple.HasBlank) {
		blank.Label(doc.URL, triples)
		slices.SortFunc(triples, rdf.Triple.Compare)
	}
	changed = !slices.Equal(triples, doc.Triples)
	if changed {
		doc.Triples = triples
	}
	doc.digest = digest
	doc.namedGraphs = dataset.NamedGraphs
	doc.unnameable = nil
	doc.community = c.isCommunity(got.url)
	if doc.community {
		doc.unnameable = capitalised
	}
	doc.finder = sync.OnceValue(func() *blank.Finder { return blank.NewFinder(doc.withStandIns(doc.Triples)) })
	return changed, nil
}

var accessModes = lazy.Regexp(`(?i)\b(?:user|public)\s*=\s*"([^"]*)"`)

// readOnly reads WAC-Allow. The right to append is not enough, since an edit deletes.
func readOnly(got *reply, otherwise bool) bool {
	groups := accessModes().FindAllStringSubmatch(strings.Join(got.header.Values("WAC-Allow"), ","), -1)
	if groups == nil {
		return otherwise
	}
	return !slices.ContainsFunc(
		groups,
		func(group []string) bool { return slices.Contains(strings.Fields(strings.ToLower(group[1])), "write") },
	)
}
