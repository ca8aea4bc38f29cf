package table

import (
	"context"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// NewStagingMarker returns that of a new staging tab, which is rubbish once the run has ended.
func NewStagingMarker(run, stream string) gsheets.Marker {
	return gsheets.Marker{Role: gsheets.RoleStaging, Tab: gsheets.NewID(), Stream: stream, Run: run, ID: gsheets.NewID()}
}

// NewStagingTitle returns a title that no staging tab has had.
func NewStagingTitle() string {
	return gsheets.OwnTitle("staging", strconv.FormatInt(gsheets.NewID(), 36))
}

// AppendRow appends at least one cell as the JSON array that an upload takes.
func AppendRow(data []byte, cells sheetcell.Row) []byte {
	data = append(data, '[')
	for _, cell := range cells {
		data = append(cell.AppendJSON(data), ',')
	}
	return append(data[:len(data)-1], ']')
}

// RowBuffer holds one staging tab's rows for the next upload. Its Title and Top must be set before it is sent.
type RowBuffer struct {
	gsheets.Block
	// lastSize is that of the rows that were sent last, as a guess at the next. wasWhole is set if they were a large body by themselves.
	lastSize int
	wasWhole bool
}

// Rows of over largeBody bytes that share their body with no others get wholeBody bytes of memory.
const largeBody, wholeBody = gsheets.BodyBytes / 8, gsheets.BodyBytes + gsheets.BodyBytes/16

// sentBodies has the memory of full bodies that Google has taken. Page faults on fresh memory would cost a twentieth of a run.
var sentBodies = make(chan gsheets.Block, gsheets.ParallelUploads)

// Open returns the bytes to which the next row is to be appended. alone says that no other buffer shares the body.
func (b *RowBuffer) Open(alone bool) []byte {
	if b.Data == nil && b.wasWhole {
		select {
		case sent := <-sentBodies:
			b.Data, b.Ends = sent.Data[:0], sent.Ends[:0]
		default:
			b.Data = make([]byte, 0, wholeBody)
		}
	}
	if b.Data == nil {
		b.Data = make([]byte, 0, b.lastSize+b.lastSize/16)
	}
	// Growing step by step to a full body would leave five times its size as garbage.
	if size := len(b.Data); alone && size > largeBody && cap(b.Data) < gsheets.BodyBytes {
		b.Data = slices.Grow(b.Data, wholeBody-size)
	}
	return b.Data
}

// Rows returns how many it holds.
func (b *RowBuffer) Rows() int { return len(b.Ends) }

// Row returns the JSON of one of them.
func (b *RowBuffer) Row(i int) []byte { return b.Data[b.start(i) : b.Ends[i]-1] }

func (b *RowBuffer) start(row int) int32 {
	if row == 0 {
		return 0
	}
	return b.Ends[row-1]
}

// Truncate forgets all but the first rows. What Row has returned for the others stays valid.
func (b *RowBuffer) Truncate(rows int) {
	if rows == 0 {
		b.Block = gsheets.Block{}
		return
	}
	b.Data = slices.Clip(b.Data[:b.start(rows)])
	b.Ends = b.Ends[:rows]
}

// Stager gathers rows into bodies, and uploads several bodies at once to fixed cells of staging tabs.
// It is used from one goroutine.
type Stager struct {
	Client *gsheets.Client
	// BodyBytes and BodyCells bound one body.
	BodyBytes, BodyCells int

	bytes, cells int
	uploads      *errgroup.Group
	uploading    context.Context
}

// Add takes the bytes from Open with one more row of so many cells, and reports whether the body is full.
func (s *Stager) Add(b *RowBuffer, data []byte, cells int) (full bool) {
	data = append(data, ',')
	s.bytes += len(data) - len(b.Data)
	s.cells += cells
	b.Data = data
	b.Ends = append(b.Ends, int32(len(data)))
	return s.bytes >= s.BodyBytes || s.cells >= s.BodyCells
}

// Send empties the buffers into one body, and starts its upload. It blocks while too many are on their way.
func (s *Stager) Send(ctx context.Context, buffers ...*RowBuffer) {
	s.bytes, s.cells = 0, 0
	if len(buffers) == 0 {
		return
	}
	blocks := make([]gsheets.Block, len(buffers))
	for i, b := range buffers {
		blocks[i] = b.Block
		*b = RowBuffer{lastSize: min(len(b.Data), s.BodyBytes), wasWhole: len(buffers) == 1 && len(b.Data) > largeBody}
	}
	if s.uploads == nil {
		s.uploads, s.uploading = errgroup.WithContext(ctx)
		s.uploads.SetLimit(gsheets.ParallelUploads)
	}
	uploading := s.uploading
	s.uploads.Go(func() error { return upload(uploading, s.Client, blocks) })
}

func upload(ctx context.Context, client *gsheets.Client, blocks []gsheets.Block) error {
	err := client.Upload(ctx, blocks)
	if err == nil && cap(blocks[0].Data) >= gsheets.BodyBytes {
		select {
		case sentBodies <- blocks[0]:
		default:
		}
	}
	return err
}

// Failed reports whether the uploads were cut short, so that there is no point in sending more.
func (s *Stager) Failed() bool { return s.uploads != nil && s.uploading.Err() != nil }

// Wait returns once all uploads have ended, with the first error.
func (s *Stager) Wait() error {
	if s.uploads == nil {
		return nil
	}
	err := s.uploads.Wait()
	s.uploads = nil
	return err
}

// stage uploads records of one length to a new staging tab.
func (e *Editor) stage(ctx context.Context, stream string, records []sheetcell.Row) (tab int64, err error) {
	width := len(records[0])
	marker := NewStagingMarker(e.Lease.ID, stream)
	title := NewStagingTitle()
	create := Step{Requests: gsheets.AddOwnTab(marker, title, len(records), width), Adds: len(records) * width}
	if err := e.Apply(ctx, []Step{create}); err != nil {
		return 0, err
	}
	stager := Stager{Client: e.Client, BodyBytes: gsheets.BodyBytes, BodyCells: gsheets.BodyCells}
	var buffer RowBuffer
	for i, record := range records {
		full := stager.Add(&buffer, AppendRow(buffer.Open(true), record), width)
		if full || i == len(records)-1 {
			buffer.Title, buffer.Top = title, i+1-buffer.Rows()
			stager.Send(ctx, &buffer)
		}
	}
	return marker.Tab, stager.Wait()
}
