package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
)

// maxDelay is the longest run of a script, and so the most by which a hint can trail its own time.
const maxDelay = 6 * time.Minute

// message is a hint on the wire. Unknown members are allowed, so that a newer script works with this agent.
type message struct {
	V           int        `json:"v"`
	Spreadsheet string     `json:"spreadsheet"`
	Tab         *int64     `json:"tab"`
	Change      string     `json:"change"`
	Range       *block     `json:"range"`
	Keys        [][]string `json:"keys"`
	Headers     []string   `json:"headers"`
	Time        int64      `json:"time"`
	Editor      string     `json:"editor"`
}

// block counts from 1.
type block struct {
	Row     int `json:"row"`
	Rows    int `json:"rows"`
	Column  int `json:"column"`
	Columns int `json:"columns"`
}

func parseMessage(body []byte) (m message, _ error) {
	// PowerShell and .NET start UTF-8 with a byte-order mark.
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &m)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return m, fmt.Errorf(
			"%s has the wrong type; docs/sync/realtime.md has the format, in which numbers are whole and have no quotes",
			wrong.Field,
		)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return m, fmt.Errorf("the body is not a JSON object, as of byte %d; docs/sync/realtime.md has the format", syntax.Offset)
	}
	switch b := m.Range; {
	case err != nil:
		return m, errors.New("the body is not a JSON object; docs/sync/realtime.md has the format")
	case m.V != 1:
		return m, errors.New("v must be 1; paste the script that this agent's `sheetsync appsscript` prints")
	case m.Spreadsheet == "" || m.Time <= 0:
		return m, errors.New("a hint needs spreadsheet, and time in Unix milliseconds")
	case m.Tab != nil && *m.Tab < 0:
		return m, errors.New("tab must be a tab's id; leave it out to mean any tab")
	case b != nil && (!fits(b.Row, b.Rows, status.MaxHintRows) || !fits(b.Column, b.Columns, status.MaxHintColumns)):
		return m, fmt.Errorf(
			"range needs row, rows, column and columns, each from 1, within %d rows and %d columns",
			status.MaxHintRows,
			status.MaxHintColumns,
		)
	case b != nil && (len(m.Keys) > b.Rows || len(m.Headers) > b.Columns):
		return m, errors.New("there are more keys or headers than the range has rows or columns; send at most one for each")
	case len(m.Editor) > status.MaxHintNameBytes:
		return m, fmt.Errorf("editor has over %d bytes; send an address, or leave it out", status.MaxHintNameBytes)
	}
	return m, nil
}

func fits(first, count, limit int) bool {
	return first >= 1 && count >= 1 && count <= limit-first+1
}

// hint dates the edit by its age when it was sent, so that the sender's clock may be off.
func (m message) hint(sent int64, now time.Time) status.Hint {
	age := time.Duration(min(max(sent-m.Time, 0), maxDelay.Milliseconds())) * time.Millisecond
	h := status.Hint{Spreadsheet: m.Spreadsheet, Tab: -1, At: now.Add(-age), Editor: m.Editor}
	if m.Tab == nil {
		return h
	}
	h.Tab = *m.Tab
	if b := m.Range; b != nil {
		h.Top = b.Row - 1
		h.Bottom = b.Row - 1 + b.Rows
		h.Left = b.Column - 1
		h.Right = b.Column - 1 + b.Columns
		h.Keys, h.Headers = m.Keys, m.Headers
	}
	return h
}
