package sandbox

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	consentPath = "/o/oauth2/v2/auth"
	// Google states no lifetime for a code. This is the most that RFC 6749 recommends.
	codeLifetime = 10 * time.Minute
)

// OAuthClient is a client as set up in a Cloud project. One that was not
// registered is a desktop client that goes with any secret.
type OAuthClient struct {
	ID, Secret string
	// RedirectURIs make it a web client, which may use exactly these.
	RedirectURIs []string
	// Deleted makes the token endpoint refuse it.
	Deleted bool
}

// consent is what the sign-in step remembers.
type consent struct {
	clients map[string]OAuthClient
	answer  func(asked []string) (granted []string)
	codes   map[string]authorization
	given   int
	// offline has the clients that have been granted offline access before.
	offline map[string]bool
}

// authorization is what a code stands for.
type authorization struct {
	request url.Values
	scope   string
	expiry  time.Time
	refresh bool
}

// RegisterClient makes a client known, so that its secret and its redirects are checked.
func (s *Server) RegisterClient(client OAuthClient) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.consent.clients[client.ID] = client
}

// AnswerConsent sets what the person at the consent screen grants of the scopes
// that were asked for. None is a denial. Without it, the person grants all.
func (s *Server) AnswerConsent(answer func(asked []string) (granted []string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.consent.answer = answer
}

// askConsent answers for the person at once, unless Options.AskConsent is set.
func (s *Server) askConsent(rawQuery string) reply {
	request, err := url.ParseQuery(rawQuery)
	s.mu.Lock()
	client := s.consent.clients[request.Get("client_id")]
	answer := s.consent.answer
	s.mu.Unlock()
	back, problem := client.check(request)
	if err != nil {
		problem = "invalid_request: the query is malformed"
	}
	if problem != "" {
		// Google shows a bad request to the person, and never tells the client.
		page := htmlReply(http.StatusBadRequest)
		page.body = fmt.Appendf(
			nil,
			"<!DOCTYPE html>\n<html lang=en><title>Access blocked</title><p>Error 400: %s</html>\n",
			html.EscapeString(problem),
		)
		return page
	}

	granted := strings.Fields(request.Get("scope"))
	switch clicked := request.Get(answerParameter); {
	case s.options.AskConsent && clicked == "":
		return consentScreen(request)
	case s.options.AskConsent && clicked != clickedAllow:
		granted = nil
	case answer != nil:
		granted = answer(granted)
	}
	outcome := back.Query()
	if scope := strings.Join(granted, " "); scope == "" {
		outcome.Set("error", "access_denied")
	} else {
		outcome.Set("code", s.issueCode(client, request, scope))
		outcome.Set("scope", scope)
	}
	if request.Has("state") {
		outcome.Set("state", request.Get("state"))
	}
	back.RawQuery = outcome.Encode()
	redirect := htmlReply(http.StatusFound)
	redirect.location = back.String()
	redirect.body = nil
	return redirect
}

// pkceText is the form of both a verifier and a challenge, by RFC 7636.
var pkceText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`) })

// check returns where to send the person back to, or what is wrong with the request.
func (c OAuthClient) check(request url.Values) (back *url.URL, problem string) {
	for _, name := range []string{"client_id", "redirect_uri", "response_type", "scope"} {
		if strings.TrimSpace(request.Get(name)) == "" {
			return nil, "invalid_request: missing " + name
		}
	}
	for name, allowed := range map[string][]string{
		"response_type":         {"code"},
		"access_type":           {"", "online", "offline"},
		"code_challenge_method": {"", "plain", "S256"},
	} {
		if !slices.Contains(allowed, request.Get(name)) {
			return nil, "invalid_request: bad " + name
		}
	}
	if (request.Has("code_challenge") || request.Has("code_challenge_method")) && !pkceText().MatchString(request.Get("code_challenge")) {
		return nil, "invalid_request: bad code_challenge"
	}
	for prompt := range strings.FieldsSeq(request.Get("prompt")) {
		if !slices.Contains([]string{"none", "consent", "select_account"}, prompt) {
			return nil, "invalid_request: bad prompt"
		}
	}
	for scope := range strings.FieldsSeq(request.Get("scope")) {
		if !strings.HasPrefix(scope, "https://www.googleapis.com/auth/") &&
			!slices.Contains([]string{"openid", "email", "profile"}, scope) {
			return nil, "invalid_scope: " + scope
		}
	}
	back, err := url.Parse(request.Get("redirect_uri"))
	if err != nil || !c.mayRedirectTo(back) {
		return nil, "redirect_uri_mismatch"
	}
	return back, ""
}

func (c OAuthClient) isWeb() bool { return len(c.RedirectURIs) > 0 }

func (c OAuthClient) mayRedirectTo(back *url.URL) bool {
	if c.isWeb() {
		return slices.Contains(c.RedirectURIs, back.String())
	}
	return back.Scheme == "http" && slices.Contains([]string{"127.0.0.1", "::1", "localhost"}, back.Hostname())
}

func (s *Server) issueCode(client OAuthClient, request url.Values, scope string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A desktop client always gets a refresh token. A web client must ask for
	// offline access, and gets a second token only if it prompts for consent again.
	refresh := !client.isWeb()
	if client.isWeb() && request.Get("access_type") == "offline" {
		refresh = !s.consent.offline[client.ID] || slices.Contains(strings.Fields(request.Get("prompt")), "consent")
		s.consent.offline[client.ID] = true
	}
	s.consent.given++
	code := fmt.Sprint("4/sandbox-code-", s.consent.given)
	s.consent.codes[code] = authorization{request: request, scope: scope, expiry: time.Now().Add(codeLifetime), refresh: refresh}
	return code
}

// exchangeCode runs with the server locked. A failed attempt uses the code up too.
func (s *Server) exchangeCode(form url.Values) reply {
	code := form.Get("code")
	given, known := s.consent.codes[code]
	delete(s.consent.codes, code)
	switch {
	case form.Get("client_secret") == "":
		return refuseToken("invalid_request", "client_secret is missing.")
	case !known || !time.Now().Before(given.expiry):
		return refuseToken("invalid_grant", "Bad Request")
	case form.Get("client_id") != given.request.Get("client_id"):
		return refuseToken("invalid_client", "Unauthorized")
	case form.Get("redirect_uri") != given.request.Get("redirect_uri"):
		return refuseToken("redirect_uri_mismatch", "Bad Request")
	case !given.provenBy(form.Get("code_verifier")):
		return refuseToken("invalid_grant", "Invalid code verifier.")
	}
	granted := s.tokens.issue(given.scope)
	if given.refresh {
		token := strings.Replace(code, "4/sandbox-code", "1//sandbox-refresh", 1)
		s.tokens.refresh[token], granted["refresh_token"] = given.scope, token
	}
	return jsonReply(http.StatusOK, granted)
}

func (a authorization) provenBy(verifier string) bool {
	challenge := a.request.Get("code_challenge")
	if a.request.Get("code_challenge_method") != "S256" {
		return verifier == challenge
	}
	digest := sha256.Sum256([]byte(verifier))
	return pkceText().MatchString(verifier) && base64.RawURLEncoding.EncodeToString(digest[:]) == challenge
}
