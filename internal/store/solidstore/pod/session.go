package pod

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/secret"
)

const (
	useNonce = "use_dpop_nonce"
	// assumedLife is that of a token whose issuer does not say.
	assumedLife = 5 * time.Minute
)

// errorCode matches those of RFC 6749, section 5.2, and of RFC 9449.
var errorCode = lazy.Regexp(
	`^(invalid_(request|client|grant|scope|dpop_proof)|unauthorized_client|unsupported_grant_type|use_dpop_nonce)$`,
)

// session keeps one login's token, and proves with DPoP (RFC 9449) that it holds the token's key.
type session struct {
	client *Client
	login  Login
	issuer *url.URL
	signer jose.Signer
	// nonces has the last DPoP-Nonce by origin and by whether the issuer or a pod gave it.
	nonces sync.Map

	mu      sync.Mutex
	current *oauth2.Token
	renewAt time.Time
}

func newSession(c *Client, login Login, issuer *url.URL) (*session, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	signer, err := jose.NewSigner(
		jose.SigningKey{Algorithm: jose.ES256, Key: key},
		(&jose.SignerOptions{EmbedJWK: true}).WithType("dpop+jwt"),
	)
	return &session{client: c, login: login, issuer: issuer, signer: signer}, err
}

// token returns a token other than the rejected one, with at least a quarter of its life left.
func (s *session) token(ctx context.Context, rejected *oauth2.Token) (*oauth2.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The wall clock goes on while the machine sleeps.
	now := s.client.now().Round(0)
	if s.current != rejected && now.Before(s.renewAt) {
		return s.current, nil
	}
	token, err := s.signIn(ctx)
	if err != nil {
		return nil, fmt.Errorf("sign in at %s: %w", s.issuer, err)
	}
	life := assumedLife
	if !token.Expiry.IsZero() {
		life = time.Until(token.Expiry)
	}
	s.current = token
	s.renewAt = now.Add(life / 4 * 3)
	return s.current, nil
}

func (s *session) signIn(ctx context.Context) (*oauth2.Token, error) {
	endpoint, err := s.discover(ctx)
	if err != nil {
		return nil, err
	}
	config := clientcredentials.Config{ClientID: s.login.ID, ClientSecret: s.login.Secret, TokenURL: endpoint.String(),
		Scopes: []string{"webid"}, AuthStyle: oauth2.AuthStyleInHeader}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Transport:     roundTripper(func(request *http.Request) (*http.Response, error) { return s.roundTrip(request, nil) }),
		CheckRedirect: stayPut,
	})
	token, err := config.Token(ctx)
	var refused *oauth2.RetrieveError
	if errors.As(err, &refused) && refused.ErrorCode == useNonce {
		token, err = config.Token(ctx)
	}
	var unreachable *url.Error
	switch {
	case err == nil:
		return token, nil
	case errors.As(err, &unreachable):
		return nil, fmt.Errorf("no reply: %w", unreachable.Err)
	case !errors.As(err, &refused):
		return nil, errors.New("its reply has no token; check the issuer's URL")
	}
	// The rest of the reply might echo the secret.
	reason := errorCode().FindString(refused.ErrorCode)
	advice := "check the client id and secret, or make new ones on its account page"
	if reason == "invalid_dpop_proof" {
		advice = "check that this machine's clock is right"
	} else if refused.Response.StatusCode >= http.StatusTooManyRequests {
		advice = "try again later"
	}
	return nil, fmt.Errorf("it answered %s; %s", strings.TrimSpace(fmt.Sprint(refused.Response.StatusCode, " ", reason)), advice)
}

// discover returns the token endpoint.
func (s *session) discover(ctx context.Context) (*url.URL, error) {
	got, err := s.client.get(ctx, request{method: http.MethodGet, url: s.issuer.JoinPath(".well-known/openid-configuration")})
	if err != nil {
		return nil, err
	}
	var provider struct {
		Issuer   string `json:"issuer"`
		Endpoint string `json:"token_endpoint"`
	}
	if !got.ok() || origin(got.url) != origin(s.issuer) || json.Unmarshal(got.body, &provider) != nil {
		return nil, fmt.Errorf("it has no OpenID configuration of its own (%s); check the issuer's URL", got.statusText())
	}
	named, err := parseURL(provider.Issuer)
	if err != nil || origin(named) != origin(s.issuer) || strings.Trim(named.Path, "/") != strings.Trim(s.issuer.Path, "/") {
		return nil, fmt.Errorf(
			"its configuration is for the issuer %q; use that URL if it is the right one",
			secret.Excerpt(provider.Issuer, 200),
		)
	}
	endpoint, allowed := follow(s.issuer, provider.Endpoint)
	if !allowed || !confidential(endpoint) {
		return nil, fmt.Errorf(
			"its token endpoint %q is no safe place for a secret; it must use https",
			secret.Excerpt(provider.Endpoint, 200),
		)
	}
	return endpoint, nil
}

// roundTrip sends a request with a new proof, and with the token unless it asks for one.
func (s *session) roundTrip(request *http.Request, token *oauth2.Token) (*http.Response, error) {
	request = request.Clone(request.Context())
	// An issuer may decline to bind its token to a key, and a pod then refuses it under DPoP (section 5).
	if token != nil && strings.EqualFold(token.TokenType, "Bearer") {
		token.SetAuthHeader(request)
		return s.client.roundTrip(request)
	}
	claims := map[string]any{
		"jti": rand.Text(),
		"htm": request.Method,
		"htu": s.client.identifier(request.URL),
		"iat": s.client.now().Unix(),
	}
	server := fmt.Sprint(origin(request.URL), token == nil)
	if nonce, given := s.nonces.Load(server); given {
		claims["nonce"] = nonce
	}
	if token != nil {
		hash := sha256.Sum256([]byte(token.AccessToken))
		claims["ath"] = base64.RawURLEncoding.EncodeToString(hash[:])
		request.Header.Set("Authorization", "DPoP "+token.AccessToken)
	}
	proof, err := jwt.Signed(s.signer).Claims(claims).Serialize()
	if err != nil {
		return nil, err
	}
	request.Header.Set("DPoP", proof)
	response, err := s.client.roundTrip(request)
	if err == nil && response.Header.Get("DPoP-Nonce") != "" {
		s.nonces.Store(server, response.Header.Get("DPoP-Nonce"))
	}
	return response, err
}
