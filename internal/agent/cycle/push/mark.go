package push

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/store"
)

// marks is how the tab's copy of memory.Serial has been written.
type marks struct {
	writtenAt time.Time
	// written is set once one has landed, after which the list of tabs may show an older one.
	written bool
	// apart is set if the mark may be why a batch was refused, so that it goes in a call of its own.
	apart bool
	// refusedAt is when that call was refused too.
	refusedAt time.Time
}

const (
	// markPause is the least time between the last mark and one that takes a call of its own.
	markPause = 10 * time.Second
	markRetry = 10 * time.Minute
	// markTimeout keeps such a call from holding up people's edits.
	markTimeout = 8 * time.Second
)

// markRequests return what brings the tab's copy up to date, if anything.
func (w *Writer) markRequests() []gsheets.Request {
	m := w.Memory
	if m.State.Tab == nil || m.Serial.InStore == 0 || m.Serial.Rewound() {
		return nil
	}
	tab, home := w.Editor.Book.Tab(*m.State.Tab), Home(w.Subject.Traits)
	if tab == nil {
		return nil
	}
	moved := !w.marks.written && tab.Homes[m.State.Stream] != home
	if m.Serial.InStore <= m.Serial.InTab && !moved {
		return nil
	}
	return gsheets.SetSerial(tab.ID, m.State.Stream, home, m.Serial.InStore)
}

// Home stands, in the mark, for the place of a store's records. It is a hash, since all who see the spreadsheet can read it.
func Home(traits store.Traits) string {
	if traits.RecordsIn == "" {
		return ""
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(traits.RecordsIn)))
}

func (w *Writer) noteMarked(serial int64) {
	w.Memory.Serial.InTab = serial
	w.marks.writtenAt = time.Now()
	w.marks.written = true
	w.marks.apart = false
}

// applyMarked sends a step, and the mark with it if that is due.
func (w *Writer) applyMarked(ctx context.Context, step table.Step) error {
	var mark []gsheets.Request
	if !w.marks.apart {
		mark = w.markRequests()
	}
	if state := &w.Memory.State; mark != nil && w.Editor.Book.Tab(*state.Tab).Serials[state.Stream] > 0 {
		mark = []gsheets.Request{gsheets.RaiseSerial(state.Stream, Home(w.Subject.Traits), w.Memory.Serial.InStore)}
	}
	step.Requests = append(step.Requests, mark...)
	serial := w.Memory.Serial.InStore // it may grow while the batch is unanswered
	err := w.Editor.Apply(ctx, []table.Step{step})
	if err == nil && mark != nil {
		w.noteMarked(serial)
	}
	w.marks.apart = w.marks.apart || errors.Is(err, gsheets.ErrRejected)
	return err
}

// Mark is for changes that no batch follows. It needs no lease, since a mark that lands late is only too low.
func (w *Writer) Mark(ctx context.Context) error {
	requests := w.markRequests()
	if requests == nil || time.Since(w.marks.refusedAt) < markRetry {
		return nil
	}
	if err := w.Fence.Confirm(ctx); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, markTimeout)
	defer cancel()
	_, err := w.Editor.Client.Batch(limited, requests, gsheets.Load{})
	switch {
	case err == nil:
		w.noteMarked(w.Memory.Serial.InStore)
		return nil
	case limited.Err() != nil && ctx.Err() == nil, errors.Is(err, gsheets.ErrBystander):
		w.marks.writtenAt = time.Now() // it is tried again after a pause
		return nil
	case !errors.Is(err, gsheets.ErrRejected) && fault.KindOf(err) != fault.Config:
		return err
	}
	// A spreadsheet that takes no write can still be synced to the store.
	w.marks.apart = true
	w.marks.refusedAt = time.Now()
	const warning = "Could not mark the tab, so a %s that is restored from a backup may go unnoticed: %v"
	w.Log.Once(slog.LevelWarn, "mark", fmt.Sprintf(warning, w.Subject.Traits.Store, err))
	return nil
}

// MarkSparingly keeps a run of edits from costing a write each. The session's end marks what is left.
func (w *Writer) MarkSparingly(ctx context.Context) error {
	if time.Since(w.marks.writtenAt) < markPause {
		return nil
	}
	return w.Mark(ctx)
}
