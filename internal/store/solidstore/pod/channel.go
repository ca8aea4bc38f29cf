package pod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/jsonld"
)

const (
	notify             = "http://www.w3.org/ns/solid/notifications#"
	channelType        = "WebSocketChannel2023"
	storageDescription = "http://www.w3.org/ns/solid/terms#storageDescription"
	// The protocol's context has moved. Community Solid Server knows only its first address.
	firstContext = "https://www.w3.org/ns/solid/notification/v1"
	laterContext = "https://www.w3.org/ns/solid/notifications-context/v1"
	// channelLife is what we ask for, so that the channel of an agent that was killed does not stay for weeks.
	channelLife = time.Hour
)

var (
	errNoService = errors.New("the server offers no WebSocket notifications")

	link     = lazy.Regexp(`<([^>]*)>((?:[^<"]|"[^"]*")*)`)
	relation = lazy.Regexp(`(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))`)
)

// channel is a subscription. Its URLs are secrets, since whoever has them can listen or unsubscribe.
type channel struct {
	// id is nil if the server has given none that we can use.
	id, socket *url.URL
	// life is zero if it has no end.
	life time.Duration
}

// service is where to subscribe.
type service struct {
	url     *url.URL
	context string
	ends    bool
}

// about returns a request to a URL that a resource's server has named. The resource's token stays within its origin.
func (c *Client) about(resource *url.URL, method string, target *url.URL) request {
	r := request{method: method, url: target, header: http.Header{"Accept": {jsonLD}}}
	if origin(target) == origin(resource) {
		r.session = c.sessionFor(resource)
	}
	return r
}

// subscribe makes a channel by the Solid Notifications Protocol.
func (c *Client) subscribe(ctx context.Context, resource *url.URL) (*channel, error) {
	head := c.about(resource, http.MethodHead, resource)
	head.header = nil
	got, err := c.get(ctx, head)
	if err != nil {
		return nil, err
	}
	if !got.ok() {
		return nil, fmt.Errorf("the resource gives %s", got.statusText())
	}
	found, err := c.findService(ctx, resource, got)
	if err != nil {
		return nil, err
	}
	subscription := map[string]any{"@context": []string{found.context}, "type": notify + channelType, "topic": c.name(got.url)}
	if found.ends {
		subscription["endAt"] = c.serverTime(got).Add(channelLife).UTC().Format(time.RFC3339)
	}
	post := c.about(resource, http.MethodPost, found.url)
	post.header.Set("Content-Type", jsonLD)
	if post.body, err = json.Marshal(subscription); err != nil {
		return nil, err
	}
	if got, err = c.patiently(ctx, post); err != nil {
		return nil, err
	}
	return c.granted(got)
}

func (c *Client) granted(got *reply) (*channel, error) {
	said := got.notificationGraph()
	var grant rdf.Triple
	for grant = range said.Match(rdf.Term{}, rdf.NewIRI(notify+"receiveFrom"), rdf.Term{}) {
		break
	}
	if !got.ok() || !grant.Object.Bound() {
		return nil, fmt.Errorf("the server gave no channel (%s)", got.statusText())
	}
	ch := &channel{}
	id, allowed := follow(got.url, grant.Subject.Value)
	if allowed && grant.Subject.Kind == rdf.IRI && origin(id) == origin(got.url) &&
		id.Path != got.url.Path &&
		strings.HasPrefix(id.Path, strings.TrimSuffix(got.url.Path, "/")+"/") {
		// Deleting anything outside the service, at a server's word, could delete a user's data.
		ch.id = id
	}
	socket, err := url.Parse(grant.Object.Value)
	if err == nil && (socket.Scheme == "ws" || socket.Scheme == "wss") && mayFollow(got.url, socket) {
		ch.socket = socket
	}
	for t := range said.Match(grant.Subject, rdf.NewIRI(notify+"endAt"), rdf.Term{}) {
		if end, err := time.Parse(time.RFC3339, t.Object.Value); err == nil {
			ch.life = max(end.Sub(c.serverTime(got)), time.Second)
		}
	}
	return ch, nil
}

// unsubscribe fails only if the server cannot be reached. The protocol does not oblige a server to offer it.
func (c *Client) unsubscribe(ctx context.Context, resource *url.URL, ch *channel) error {
	if ch == nil || ch.id == nil {
		return nil
	}
	_, err := c.send(ctx, c.about(resource, http.MethodDelete, ch.id))
	return err
}

// findService looks at the description of the storage, and then at that of the resource.
func (c *Client) findService(ctx context.Context, resource *url.URL, head *reply) (service, error) {
	for _, relation := range []string{storageDescription, "describedby"} {
		if address, allowed := follow(head.url, linkTo(head.header, relation)); allowed {
			if found, err := c.serviceIn(ctx, resource, address); !errors.Is(err, errNoService) {
				return found, err
			}
		}
	}
	return service{}, errNoService
}

func (c *Client) serviceIn(ctx context.Context, resource, address *url.URL) (service, error) {
	got, err := c.get(ctx, c.about(resource, http.MethodGet, address))
	switch {
	case err != nil:
		return service{}, err
	case got.status >= http.StatusTooManyRequests && got.status != http.StatusNotImplemented:
		return service{}, fmt.Errorf("the description of its services gives %s", got.statusText())
	case !got.ok():
		return service{}, errNoService
	}
	said, context := got.notificationGraph(), firstContext
	if bytes.Contains(got.body, []byte(laterContext)) {
		context = laterContext
	}
	for t := range said.Match(rdf.Term{}, rdf.NewIRI(notify+"channelType"), rdf.NewIRI(notify+channelType)) {
		if endpoint, allowed := follow(got.url, t.Subject.Value); allowed && t.Subject.Kind == rdf.IRI {
			return service{
				endpoint,
				context,
				said.Has(rdf.Triple{Subject: t.Subject, Predicate: rdf.NewIRI(notify + "feature"), Object: rdf.NewIRI(notify + "endAt")}),
			}, nil
		}
	}
	return service{}, errNoService
}

// notificationGraph reads a reply by the few terms of the protocol's context that we need. It is empty if that fails.
func (r *reply) notificationGraph() *rdf.Graph {
	word := map[string]any{"@type": "@vocab"}
	terms := map[string]any{"@vocab": notify, "notify": notify, "id": "@id", "type": "@type", "channelType": word, "feature": word}
	dataset, _ := jsonld.ReadIn(terms, r.body, r.url.String())
	return rdf.NewGraph(dataset.Triples)
}

// linkTo returns the target of the first Link with a relation, or "".
func linkTo(header http.Header, wanted string) string {
	for _, parts := range link().FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		rel := relation().FindStringSubmatch(parts[2])
		if rel != nil && slices.Contains(strings.Fields(strings.ToLower(rel[1]+rel[2])), strings.ToLower(wanted)) {
			return parts[1]
		}
	}
	return ""
}
