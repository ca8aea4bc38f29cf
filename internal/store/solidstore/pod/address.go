package pod

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/loopback"
)

// parseURL's errors do not quote the text, which may have a password in it.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("it is not a URL that starts with https:// or http://")
	case u.User != nil:
		return nil, errors.New("it has a user name in it; give client credentials instead")
	}
	u.Fragment, u.RawFragment = "", ""
	return u, nil
}

// origin leaves out a default port.
func origin(u *url.URL) string {
	port := ":80"
	if encrypted(u) {
		port = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), port)
}

func isLocalName(host string) bool { return strings.HasSuffix("."+strings.ToLower(host), ".localhost") }

// isLoopback takes in the names under localhost, since our transport dials those as localhost itself.
func isLoopback(host string) bool { return isLocalName(host) || loopback.Is(host) }

func encrypted(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "wss" }

// confidential reports whether nobody on the way can read what is sent to a URL.
func confidential(u *url.URL) bool { return encrypted(u) || isLoopback(u.Hostname()) }

// mayFollow reports whether to go where a server points: not to a weaker connection, nor from afar into this machine.
func mayFollow(from, to *url.URL) bool {
	return to.User == nil && (encrypted(to) || !encrypted(from)) && (isLoopback(from.Hostname()) || !isLoopback(to.Hostname()))
}

// follow resolves a reference that a server gave.
func follow(from *url.URL, reference string) (*url.URL, bool) {
	resolved, err := from.Parse(reference)
	if err != nil || reference == "" {
		return nil, false
	}
	to, err := parseURL(resolved.String())
	return to, err == nil && mayFollow(from, to)
}

// segments returns the decoded parts of a path, or false if a server might take them to lead upward.
func segments(u *url.URL) ([]string, bool) {
	parts := strings.FieldsFunc(u.EscapedPath(), func(r rune) bool { return r == '/' })
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part)
		if slices.Contains(strings.FieldsFunc(parts[i], func(r rune) bool { return r == '/' || r == '\\' || r == ';' }), "..") {
			return nil, false
		}
	}
	return parts, true
}

// identifier returns a URL as its server spells it, without a query. Community Solid Server escapes a path as
// encodeURIComponent does, and compares that with a proof's URL and a channel's topic.
func (c *Client) identifier(u *url.URL) string {
	parts := strings.Split(cmp.Or(u.EscapedPath(), "/"), "/")
	if c.isCommunity(u) {
		for i, part := range parts {
			plain, _ := url.PathUnescape(part)
			parts[i] = asComponent.Replace(url.QueryEscape(plain))
		}
	}
	return origin(u) + strings.Join(parts, "/")
}

// name returns a resource's IRI. Community Solid Server ignores a query, and to others it is part of the name.
func (c *Client) name(u *url.URL) string {
	if u.RawQuery == "" || c.isCommunity(u) {
		return c.identifier(u)
	}
	return c.identifier(u) + "?" + u.RawQuery
}

var asComponent = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

func (c *Client) isCommunity(u *url.URL) bool {
	_, found := c.community.Load(origin(u))
	return found
}

// scope is where a session's tokens may go.
type scope struct {
	origin  string
	path    []string
	session *session
}

func (c *Client) addLogin(login Login) error {
	issuer, err := secretURL(login.Issuer)
	if err != nil {
		return fmt.Errorf("the issuer of a pod login: %w", err)
	}
	if login.ID == "" || login.Secret == "" {
		return fmt.Errorf("the login at %s needs both a client id and a secret; make them on its account page", issuer)
	}
	s, err := newSession(c, login, issuer)
	if err != nil {
		return err
	}
	if len(login.Pods) == 0 {
		login.Pods = []string{origin(issuer)}
	}
	for _, text := range login.Pods {
		u, err := secretURL(text)
		if err != nil {
			return fmt.Errorf("a pod of the login at %s: %w", issuer, err)
		}
		path, plain := segments(u)
		if !plain {
			return fmt.Errorf("the pod %s has .. in its path; give its plain URL", u)
		}
		if slices.ContainsFunc(c.scopes, func(other scope) bool {
			return other.origin == origin(u) && slices.Equal(other.path, path) && other.session.login.ID != login.ID
		}) {
			return fmt.Errorf("two logins are for %s; say which pods each is for", u)
		}
		c.scopes = append(c.scopes, scope{origin(u), path, s})
	}
	slices.SortStableFunc(c.scopes, func(a, b scope) int { return len(b.path) - len(a.path) })
	return nil
}

func secretURL(text string) (*url.URL, error) {
	u, err := parseURL(text)
	if err == nil && !confidential(u) {
		return nil, fmt.Errorf("%s would get secrets in the clear; use https", u)
	}
	return u, err
}

// sessionFor returns the login with the longest pod that holds a URL, or nil.
func (c *Client) sessionFor(u *url.URL) *session {
	path, plain := segments(u)
	for _, s := range c.scopes {
		if plain && s.origin == origin(u) && len(s.path) <= len(path) && slices.Equal(s.path, path[:len(s.path)]) {
			return s.session
		}
	}
	return nil
}
