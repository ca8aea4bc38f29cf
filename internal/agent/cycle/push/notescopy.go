package push

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// A report's state file may be lost, and with it the notes on rows that have left. So a hidden tab has a copy of those.

// notesCopy is what that tab holds. The notes mean nothing in another tab, or under another key.
type notesCopy struct {
	Tab   int64                    `json:"tab"`
	Key   []string                 `json:"key"`
	Notes map[string][]memory.Note `json:"notes"`
}

const (
	// copyCellBytes is how much of the copy each cell has, and mostCopyBytes how much one batch is to carry.
	copyCellBytes = 30_000
	mostCopyBytes = 4 << 20
	// copyCheckPause is how often the copy is read, since a person may have edited or deleted it.
	copyCheckPause = time.Hour
)

func (w *Writer) notesCopies() []*gsheets.Tab {
	return w.Editor.Marked(w.Memory.State.Stream, gsheets.RoleNotes)
}

// readCopy returns the text that a tab holds, or nil if a person has changed it.
func (w *Writer) readCopy(ctx context.Context, tab *gsheets.Tab) (text []byte, err error) {
	values, err := w.Editor.Client.Read(ctx, []gsheets.Range{{Tab: tab.ID, Bottom: tab.Rows}}, tab.Cells())
	if err != nil {
		return nil, err
	}
	err = gsheets.EachRow(values, func(_ int, cells sheetcell.Row) (err error) {
		text, err = base64.RawURLEncoding.AppendDecode(text, []byte(cells.At(0).String()))
		return err
	})
	if isWhole := err == nil && digestOf(text) == gsheets.DetailOf[string](tab.Marker); !isWhole {
		return nil, nil
	}
	return text, nil
}

// digestOf returns what the marker of a copy has of its text.
func digestOf(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }

// RecallNotes takes the notes from the copy. It is for a first sync.
func (w *Writer) RecallNotes(ctx context.Context) error {
	state, copies := &w.Memory.State, w.notesCopies()
	if copies == nil || state.Tab == nil || len(w.Memory.Notes) > 0 {
		return nil
	}
	text, err := w.readCopy(ctx, copies[0])
	if err != nil {
		return err
	}
	var kept notesCopy
	if json.Unmarshal(text, &kept) != nil {
		return fault.Refusef("the hidden tab %q, with the notes on rows that have left the report, was edited; "+
			"undo that, or delete it to go on without them", copies[0].Title)
	}
	if kept.Tab != *state.Tab || !slices.Equal(kept.Key, state.Key) {
		return nil
	}
	update := w.Memory.Begin()
	for key, notes := range kept.Notes {
		update.SetNotes(key, notes)
	}
	return update.Save(ctx)
}

// CopyNotes brings the copy up to date. It writes nothing if it is, and lets the sync go on if the spreadsheet does not take it.
func (w *Writer) CopyNotes(ctx context.Context) error {
	m := w.Memory
	isDue := len(m.Notes) > 0 && time.Since(w.copyChecked) >= copyCheckPause
	if (m.NotesCopied && !isDue) || m.State.Tab == nil {
		return nil
	}
	if m.NotesCopied {
		if err := w.Editor.Refresh(ctx); err != nil {
			return err
		}
	}
	var text []byte
	if len(m.Notes) > 0 {
		kept := notesCopy{Tab: *m.State.Tab, Key: m.State.Key, Notes: m.Notes}
		text, _ = json.Marshal(kept, json.Deterministic(true), json.OmitZeroStructFields(true)) // all text in it came out of JSON
	}
	err := gsheets.ErrTooMuch
	if len(text) <= mostCopyBytes {
		err = w.replaceCopy(ctx, text)
	}
	_, full := errors.AsType[*gsheets.FullError](err)
	switch {
	case err == nil:
		w.Log.End("notes copy")
	case full, fault.KindOf(err) == fault.Config, errors.Is(err, gsheets.ErrRejected), errors.Is(err, gsheets.ErrTooMuch):
		w.Log.Once(slog.LevelWarn, "notes copy", "The spreadsheet has no room for a copy of the notes on rows that have left the report, "+
			"or takes none; keep the state file, which has them")
	default:
		return err
	}
	m.NotesCopied = true
	w.copyChecked = time.Now()
	return nil
}

// replaceCopy leaves no tab for an empty text. It lists the tabs afterwards, so that the next call knows of the new one.
func (w *Writer) replaceCopy(ctx context.Context, text []byte) error {
	digest, copies := digestOf(text), w.notesCopies()
	if len(copies) == 1 && gsheets.DetailOf[string](copies[0].Marker) == digest {
		if kept, err := w.readCopy(ctx, copies[0]); kept != nil || err != nil {
			return err
		}
	}
	var step table.Step
	for _, old := range copies {
		step.Requests = append(step.Requests, gsheets.DeleteTab(old.ID))
	}
	var rows [][]string
	for part := range slices.Chunk(text, copyCellBytes) {
		rows = append(rows, []string{base64.RawURLEncoding.EncodeToString(part)})
	}
	if rows != nil {
		marker := gsheets.Marker{Role: gsheets.RoleNotes, Tab: gsheets.NewID(), Stream: w.Memory.State.Stream, ID: gsheets.NewID()}
		title := gsheets.OwnTitle("notes", fmt.Sprint(marker.Tab))
		step.Requests = append(step.Requests, gsheets.AddOwnTab(marker.WithDetail(digest), title, len(rows), 1)...)
		step.Requests = append(step.Requests, gsheets.WriteText(marker.Tab, 0, 0, rows))
		step.Adds = len(rows)
	}
	if step.Requests == nil {
		return nil
	}
	err := w.Editor.Apply(ctx, []table.Step{step})
	return errors.Join(err, w.Editor.Refresh(ctx))
}
