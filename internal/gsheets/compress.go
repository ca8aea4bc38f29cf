package gsheets

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

// Smaller bodies gain nothing from compression.
const smallestCompressed = 1 << 10

// compression decides whether bodies are gzipped. That Google takes them is assumed, so
// until one has gone through, a refusal of one is tried again without gzip.
type compression struct{ off, proven atomic.Bool }

func (c *compression) applies(bodyBytes int) bool {
	return bodyBytes >= smallestCompressed && !c.off.Load()
}

// unprovenGzipError is the failure of a gzipped call, before any had succeeded.
type unprovenGzipError struct{ error }

func (e unprovenGzipError) Unwrap() error { return e.error }

// note takes the outcome of a gzipped call.
func (c *compression) note(err error) error {
	switch {
	case err == nil:
		c.proven.Store(true)
	case !c.proven.Load():
		return unprovenGzipError{err}
	}
	return err
}

// mayBeGzipsFault reports whether a call that applied nothing might succeed uncompressed.
func mayBeGzipsFault(err error, r failedAttempt) bool {
	_, unproven := errors.AsType[unprovenGzipError](err)
	if !unproven || r.ofToken {
		return false
	}
	// Google has read a body if it names one of its requests.
	return r.status == http.StatusUnsupportedMediaType || (r.status == http.StatusBadRequest && !refusedPart().MatchString(r.message))
}

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
	return compressor
}}

// spareBuffers are those of compressed bodies that Google has answered.
var spareBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func compress(body io.Reader, size int) (*bytes.Buffer, error) {
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressed := spareBuffers.Get().(*bytes.Buffer)
	compressed.Reset()
	compressed.Grow(size / 3)
	compressor.Reset(compressed)
	if _, err := io.Copy(compressor, body); err != nil {
		return nil, err
	}
	return compressed, compressor.Close()
}
