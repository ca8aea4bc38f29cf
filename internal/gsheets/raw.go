package gsheets

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/api/googleapi"

	"github.com/sheetsync/sheetsync/internal/wait"
)

// RawCall is any call on the spreadsheet. It is for finding out what Google does, so nothing in it is adapted or repaired.
type RawCall struct {
	// Path follows the spreadsheet's id, as in ":batchUpdate".
	Path string
	// Fields is the mask of the reply.
	Fields string
	Query  url.Values
	// Body is nil for a GET.
	Body        []byte
	Write, Gzip bool
	// Unpaced sends it at once and only once, whatever the quota.
	Unpaced bool
}

// RawReply is Google's answer to a RawCall.
type RawReply struct {
	Body   []byte
	Header http.Header
	// Took leaves out the waits before the call was sent.
	Took time.Duration
}

// RawRefusal is Google's finding that a RawCall is invalid or too large, or that an unpaced one is over the quota.
type RawRefusal struct {
	Status int
	Words  string
	// Request is the number of the request in a batch that the words name, or -1.
	Request int
	// Metric is the quota that is used up, if one is.
	Metric string
	// explained is what any other call would have failed with.
	explained error
}

func (r *RawRefusal) Error() string { return fmt.Sprintf("%d %s", r.Status, r.Words) }

func (r *RawRefusal) Unwrap() error { return r.explained }

// ErrUnanswered marks a raw write that may have been applied, and so was not sent again.
var ErrUnanswered = errors.New("Google did not say whether it applied a change") //nolint:staticcheck // Google is a name.

// A write that is under way gets so long to end after its caller has stopped, so that the caller can then undo it.
const rawWriteGrace = 30 * time.Second

// Raw makes a call. Unlike the client's other calls, it sends a write again only if that is sure not to have been applied.
func (c *Client) Raw(ctx context.Context, raw RawCall) (reply RawReply, err error) {
	shape := call{write: raw.Write, bytes: len(raw.Body), alone: raw.Write}
	var last failedAttempt
	var unanswered bool
	attempt := func(limited context.Context) (err error) {
		sent := time.Now()
		reply, err = c.sendRaw(limited, raw)
		if err == nil {
			return nil
		}
		last = failedAttemptOf(err)
		unanswered = raw.Write && !last.unsent && !last.final()
		if unanswered {
			return shape.outlast(context.WithoutCancel(ctx), sent, last)
		}
		return err
	}
	if raw.Unpaced {
		limited, cancel := context.WithTimeout(ctx, shape.timeout())
		defer cancel()
		err = attempt(limited)
	} else {
		err = c.do(ctx, shape, attempt)
	}
	invalid, isInvalid := errors.AsType[*badRequestError](err)
	refusal := &RawRefusal{Status: last.status, Words: last.message, Request: -1, Metric: last.metadata["quota_metric"], explained: err}
	switch {
	case unanswered:
		return reply, fmt.Errorf("%w: %s", ErrUnanswered, last)
	case isInvalid:
		refusal.Request = invalid.request
		return reply, refusal
	case errors.Is(err, ErrTooLarge), err != nil && last.status == http.StatusUnsupportedMediaType, raw.Unpaced && last.final():
		return reply, refusal
	}
	return reply, err
}

func (c *Client) sendRaw(ctx context.Context, raw RawCall) (RawReply, error) {
	if raw.Write {
		var stop context.CancelFunc
		ctx, stop = wait.Outlive(ctx, rawWriteGrace)
		defer stop()
	}
	request, err := c.rawRequest(ctx, raw)
	if err != nil {
		return RawReply{}, unsentError{err}
	}
	sent := time.Now()
	response, err := c.http.Do(request)
	if err != nil {
		return RawReply{}, err
	}
	defer response.Body.Close()
	if err := googleapi.CheckResponse(response); err != nil {
		return RawReply{}, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
	if err == nil && !bytes.HasPrefix(body, []byte("{")) {
		err = errNotGoogle
	}
	return RawReply{body, response.Header, time.Since(sent)}, err
}

func (c *Client) rawRequest(ctx context.Context, raw RawCall) (*http.Request, error) {
	address := c.address(raw.Path, raw.Fields)
	if raw.Query != nil {
		address += "&" + raw.Query.Encode()
	}
	if raw.Body == nil {
		return http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	}
	content := bytes.NewBuffer(raw.Body)
	header := http.Header{"Content-Type": {"application/json"}}
	if raw.Gzip {
		var err error
		if content, err = compress(content, len(raw.Body)); err != nil {
			return nil, err
		}
		header.Set("Content-Encoding", "gzip")
	}
	// Without a way to get the body again, net/http never resends it by itself.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, io.NopCloser(content))
	if err != nil {
		return nil, err
	}
	request.ContentLength = int64(content.Len())
	request.Header = header
	return request, nil
}
