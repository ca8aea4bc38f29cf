package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/wait"
)

// postTimeout ends the wait for a receiver's answer.
const postTimeout = 10 * time.Second

// Receiver is the address that alerts are posted to. Whoever knows it can post there, so no error quotes any part of it.
type Receiver struct {
	address string
	// Transport is nil for the default, which uses the proxy that the environment names.
	Transport http.RoundTripper
}

// NewReceiver checks an address, and makes no call.
func NewReceiver(address string) (*Receiver, error) {
	parsed, err := url.Parse(address)
	if err != nil || (parsed.Scheme != "https" && parsed.Scheme != "http") || parsed.Hostname() == "" {
		return nil, errors.New("must be the whole address of an incoming webhook, starting with https://")
	}
	return &Receiver{address: address}, nil
}

// Secrets returns the texts that must never be shown.
func (r *Receiver) Secrets() []string { return []string{r.address} }

// post sends one text. After a failure it also returns the pause that the receiver has asked for, if any.
func (r *Receiver) post(ctx context.Context, text string) (pause time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	// Google Chat refuses any member that it does not know.
	body, err := json.Marshal(map[string]string{"text": text})
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address, bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("its address cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	// Most redirects would turn the POST into a GET, whose success tells nothing, and all would give the address away as the referrer.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Transport: r.Transport, CheckRedirect: stay}
	response, err := client.Do(request)
	if err != nil {
		return 0, whyUnanswered(err)
	}
	// The body may quote the address, or never end.
	response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
		return 0, nil
	case 3:
		return 0, fmt.Errorf("it redirects (HTTP %d); set alert_url to the final address", response.StatusCode)
	}
	return wait.RetryAfter(response.Header, time.Now()), fmt.Errorf("it answers with HTTP %d", response.StatusCode)
}

func whyUnanswered(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return errors.New("its certificate is not trusted")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("it does not answer in time")
	}
	return errors.New("it cannot be reached")
}
