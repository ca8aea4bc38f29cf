package suite

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/acceptance/suite/fence"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// site is a spreadsheet, and the way to reach it.
type site struct {
	fence.Upstream
	spreadsheet string
	// config has only the settings that say how to connect. Cases choose the rest.
	config object
	quota  int
	tokens oauth2.TokenSource
	// secrets must appear in no output.
	secrets []string
	// baseURL is empty for Google.
	baseURL string
	// sandbox is set if this process owns the API, and throws it away afterwards.
	sandbox *sandbox.Server
}

// unpaced is a quota that no run reaches.
const unpaced = 1_000_000

func sandboxConfig(spreadsheet string) object {
	return object{"spreadsheet_id": spreadsheet, "requests_per_minute": unpaced, "credentials": object{
		"auth_type": "oauth2.0", "client_id": "a-client-id", "client_secret": "a-client-secret", "refresh_token": "a-refresh-token",
	}}
}

func sandboxSite(options sandbox.Options) (*site, error) {
	server := sandbox.New(options)
	s, err := newSite([]byte(encode(sandboxConfig(server.Create("acceptance").ID))), "http://sandbox.invalid", server.Transport())
	if err == nil {
		s.sandbox = server
	}
	return s, err
}

func liveSite(configPath, baseURL string) (*site, error) {
	config, err := os.ReadFile(configPath)
	if err != nil {
		return nil, err
	}
	return newSite(bytes.TrimPrefix(config, []byte("\uFEFF")), strings.TrimRight(baseURL, "/"), http.DefaultTransport)
}

var spreadsheetID = regexp.MustCompile(`(?:/d/|/v4/spreadsheets/|^\s*)([\w-]{20,})`)

func newSite(configText []byte, baseURL string, transport http.RoundTripper) (*site, error) {
	var config struct {
		Spreadsheet string `json:"spreadsheet_id"`
		Credentials object `json:"credentials"`
		Quota       int    `json:"requests_per_minute"`
		Compress    *bool  `json:"compress_requests"`
	}
	if json.Unmarshal(configText, &config) != nil {
		// The decoder's message could quote a secret.
		return nil, errors.New("this is not a connector config; `sheetsync check --config` says what is wrong with it")
	}
	id := spreadsheetID.FindStringSubmatch(config.Spreadsheet)
	if id == nil {
		return nil, errors.New("spreadsheet_id is neither an id nor a link")
	}
	s := &site{spreadsheet: id[1], quota: cmp.Or(config.Quota, 60), baseURL: baseURL}
	s.config = object{"spreadsheet_id": config.Spreadsheet, "credentials": config.Credentials, "requests_per_minute": s.quota}
	if config.Compress != nil {
		s.config["compress_requests"] = *config.Compress
	}
	api, badAPI := url.Parse(cmp.Or(baseURL, "https://sheets.googleapis.com") + "/")
	token, badToken := url.Parse(cmp.Or(baseURL, "https://oauth2.googleapis.com") + "/token")
	if err := errors.Join(badAPI, badToken); err != nil {
		return nil, err
	}
	s.Upstream = fence.Upstream{API: api, Token: token, Transport: transport, Pacer: fence.NewPacer(s.quota)}
	return s, s.signIn(config.Credentials)
}

// signIn takes credentials in any of the connectors' forms, and fails early if Google does not.
func (s *site) signIn(credentials object) error {
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Transport: s.Transport, Timeout: time.Minute})
	text := func(in object, name string) string {
		value, _ := in[name].(string)
		return strings.TrimSpace(value)
	}
	key, isObject := credentials["service_account_info"].(object)
	if isObject || json.Unmarshal([]byte(text(credentials, "service_account_info")), &key) == nil {
		privateKey := strings.ReplaceAll(text(key, "private_key"), `\n`, "\n")
		account := jwt.Config{
			Email:      text(key, "client_email"),
			PrivateKey: []byte(privateKey),
			Scopes:     []string{sheets.SpreadsheetsScope},
			TokenURL:   s.Token.String(),
		}
		s.tokens, s.secrets = account.TokenSource(ctx), append(strings.Split(privateKey, "\n"), text(key, "private_key_id"))
	} else {
		client := oauth2.Config{
			ClientID: text(credentials, "client_id"), ClientSecret: text(credentials, "client_secret"),
			Endpoint: oauth2.Endpoint{TokenURL: s.Token.String(), AuthStyle: oauth2.AuthStyleInParams},
		}
		grant := &oauth2.Token{RefreshToken: text(credentials, "refresh_token")}
		s.tokens, s.secrets = client.TokenSource(ctx, grant), []string{client.ClientSecret, grant.RefreshToken}
	}
	_, err := s.tokens.Token()
	return err
}
