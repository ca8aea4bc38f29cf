package staging

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

// Area is the staging of one spreadsheet. The rows of all its slots share the bodies that are uploaded.
type Area struct {
	// Admit fails if the rows that are staged so far are more than the spreadsheet can take.
	Admit func() error

	editor *table.Editor
	stager table.Stager
	slots  []*Slot
	// buffered are the slots with rows in the next body, in the order of their first.
	buffered []*Slot
}

// NewArea returns one whose uploads have at most about so many bytes and cells.
func NewArea(editor *table.Editor, bodyBytes, bodyCells int) *Area {
	return &Area{editor: editor, stager: table.Stager{Client: editor.Client, BodyBytes: bodyBytes, BodyCells: bodyCells}}
}

// NewSlot adds the slot of a stream whose tabs are marked with this hash.
func (a *Area) NewSlot(s *stream.Stream, hash string) *Slot {
	slot := &Slot{Stream: s, editor: a.editor, hash: hash}
	a.slots = append(a.slots, slot)
	return slot
}

// Buffer returns the bytes to which a slot's next row is to be appended.
func (a *Area) Buffer(s *Slot) []byte { return s.buffer.Open(len(a.buffered) == 1) }

// Add takes Buffer's bytes with one more row, and reports whether it is time to Send.
func (a *Area) Add(s *Slot, data []byte, traits normalize.Traits) (full bool) {
	if s.Tab == nil {
		s.Start(s.Stream.Staged.Fields)
	}
	if s.buffer.Rows() == 0 {
		a.buffered = append(a.buffered, s)
	}
	t := s.Tab
	t.Rows++
	t.text += traits.TextBytes
	t.longCells += traits.LongCells
	t.widest = max(t.widest, traits.LongCells)
	if due := t.samples.Due(t.Rows); due || traits.Tempting {
		record := t.parse(data[len(s.buffer.Data):])
		t.samples.Cells = table.SampledCells / len(a.slots)
		if due {
			t.samples.Take(t.Rows, record)
		}
		if traits.Tempting {
			t.samples.TakeNotable(t.Rows, record)
		}
	}
	return a.stager.Add(&s.buffer, data, len(t.Fields))
}

// parse takes the encoder's own output, which cannot be broken.
func (t *Tab) parse(row []byte) sheetcell.Row {
	cells, _, _ := sheetcell.DecodeRow(make(sheetcell.Row, 0, len(t.Fields)), row)
	return cells
}

// Buffered returns the slots that have unsent rows, in the order in which those began.
func (a *Area) Buffered() []*Slot { return slices.Clone(a.buffered) }

// TakeBack removes all but the first few of a slot's unsent rows. It returns them, with traits that stand for those of each.
func (a *Area) TakeBack(s *Slot, keep int) (rows [][]byte, traits normalize.Traits) {
	t := s.Tab
	traits = normalize.Traits{LongCells: t.widest, TextBytes: t.text / max(1, t.Rows)}
	for i := keep; i < s.buffer.Rows(); i++ {
		rows = append(rows, s.buffer.Row(i))
	}
	t.lose(t.Rows-len(rows), len(rows))
	a.truncate(s, keep)
	if t.Rows == 0 && t.grid == 0 {
		s.Tab = nil
	}
	return rows, traits
}

func (a *Area) truncate(s *Slot, rows int) {
	s.buffer.Truncate(rows)
	if rows == 0 {
		a.buffered = slices.DeleteFunc(a.buffered, func(other *Slot) bool { return other == s })
	}
}

// Discard has the next batch delete a slot's tab, and forgets its unsent rows.
func (a *Area) Discard(s *Slot) {
	if t := s.Tab; t != nil && t.grid > 0 {
		a.editor.Discard(&gsheets.Tab{ID: t.marker.Tab, Rows: t.grid, Columns: len(t.Fields)})
	}
	a.truncate(s, 0)
	s.Tab = nil
}

// Send starts the upload of the unsent rows, if there are any. It first calls makeRoom, which must Grow the tabs.
func (a *Area) Send(ctx context.Context, makeRoom func() error) error {
	if len(a.buffered) == 0 {
		return nil
	}
	if a.stager.Failed() {
		return a.Wait()
	}
	err := makeRoom()
	if err == nil && len(a.buffered) > 0 {
		err = a.Admit()
	}
	if err != nil {
		return cmp.Or(a.Wait(), err) // the caller may go on to delete a tab that an upload is aimed at
	}
	buffers := make([]*table.RowBuffer, len(a.buffered))
	for i, s := range a.buffered {
		last := s.Tab.parse(s.buffer.Row(s.Unsent() - 1))
		s.Tab.samples.TakeLast(s.Tab.Rows, last)
		s.buffer.Title, s.buffer.Top = s.Tab.Title, 1+s.Tab.Rows-s.Unsent()
		buffers[i] = &s.buffer
	}
	a.buffered = nil
	a.stager.Send(ctx, buffers...)
	return nil
}

// Wait returns once every row that was sent is in its tab.
func (a *Area) Wait() error {
	err := a.stager.Wait()
	if errors.Is(err, gsheets.ErrRejected) {
		// The rows are gone from memory, so no caller may take this for a reason to retry.
		return fault.Errorf(fault.Transient, "rows could not be staged, most likely because a hidden %q tab was deleted or changed; "+
			"run the sync again. %s", gsheets.OwnTitle("staging"), err.Error())
	}
	return err
}

// StartPlan begins a plan from the tabs as they are. It fails if someone has deleted or resized one.
func (a *Area) StartPlan() error {
	for _, s := range a.slots {
		if err := s.startPlan(); err != nil {
			return err
		}
	}
	return nil
}
