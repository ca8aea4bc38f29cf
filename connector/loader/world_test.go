package loader_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sheetsync/sheetsync/connector/loader"
	"github.com/sheetsync/sheetsync/connector/loader/overflow"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/connector/loader/writer"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/internal/wait"
	"github.com/sheetsync/sheetsync/protocol"
)

func TestMain(m *testing.M) {
	// The sweeps make thousands of short runs, on a heap so small that it is collected all the time.
	debug.SetGCPercent(1000)
	debug.SetMemoryLimit(1 << 30)
	os.Exit(m.Run())
}

// world is a sandbox with one spreadsheet, on a clock that never makes a test wait.
type world struct {
	*testing.T
	server *sandbox.Server
	sheet  *sandbox.Spreadsheet
	// others are the overflow spreadsheets.
	others []*sandbox.Spreadsheet
	limits loader.Limits
	cells  valuetype.Options
	// upsert has keyed streams written as push writes them.
	upsert bool
	// rowsMoved is set once a person has sorted, inserted, moved or deleted some.
	rowsMoved bool
}

func inWorld(t *testing.T, story func(w *world)) {
	t.Helper()
	inSandbox(t, sandbox.Options{Quota: 60}, story)
}

func inSandbox(t *testing.T, options sandbox.Options, story func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server := sandbox.New(options)
		story(&world{T: t, server: server, sheet: server.Create("test"), limits: loader.DefaultLimits})
	})
}

// inSmallBatches makes a dozen rows take several uploads, commits and pastes.
func (w *world) inSmallBatches() {
	w.limits.BodyBytes, w.limits.AppendCells, w.limits.HeldBytes = 90, 24, 1400
	w.limits.Cells, w.limits.EditedRows, w.limits.InlineCells = 15, 2, 6
}

type (
	row    = []any
	record = map[string]any
)

// streamOf returns a configured stream. A field is "name" or "name:type", where
// the type may also be a format such as date.
func streamOf(name string, mode protocol.SyncMode, fields ...string) protocol.ConfiguredStream {
	properties := record{}
	for _, field := range fields {
		field, kind, _ := strings.Cut(field, ":")
		properties[field] = (record{"type": kind})
		if strings.HasPrefix(kind, "date") {
			properties[field] = record{"type": "string", "format": kind}
		}
	}
	schema, _ := json.Marshal(record{"properties": properties})
	return protocol.ConfiguredStream{Stream: protocol.Stream{Name: &name, Schema: schema}, Mode: mode}
}

// keyed returns a stream that is deduplicated on id, with the cursor v.
func keyed(name string, fields ...string) protocol.ConfiguredStream {
	s := streamOf(name, protocol.AppendDedup, append(fields, "id", "v:integer")...)
	s.PrimaryKey, s.Cursor = [][]string{{"id"}}, []string{"v"}
	return s
}

func truncating(s protocol.ConfiguredStream, generation int64) protocol.ConfiguredStream {
	s.Generation, s.MinimumGeneration = generation, generation
	return s
}

// rec returns a RECORD. Its data is JSON text, or a record.
func rec(stream string, data any) string {
	if _, isText := data.(string); !isText {
		data, _ = json.Marshal(data)
	}
	return fmt.Sprintf(`{"type":"RECORD","record":{"stream":%s,"emitted_at":1,"data":%s}}`, quoted(stream), data)
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text)
	return encoded
}

func state(stream string, at int) string {
	return fmt.Sprintf(
		`{"type":"STATE","state":{"type":"STREAM","id":%d,"stream":{"stream_descriptor":{"name":%s},"stream_state":{"at":%[1]d}}}}`,
		at,
		quoted(stream),
	)
}

func globalState(at int) string {
	return fmt.Sprintf(`{"type":"STATE","state":{"type":"GLOBAL","id":%d,"global":{"shared_state":{"at":%[1]d},"stream_states":[]}}}`, at)
}

func status(stream, value string) string {
	return fmt.Sprintf(
		`{"type":"TRACE","trace":{"type":"STREAM_STATUS","emitted_at":1,"stream_status":{"stream_descriptor":{"name":%s},"status":%q}}}`,
		quoted(stream),
		value,
	)
}

const (
	errorTrace = `{"type":"TRACE","trace":{"type":"ERROR","emitted_at":1,"error":{"message":"gone"}}}`
	// pause is a line at which the source falls silent for a while.
	pause = "pause"
)

// outcome is what a run said.
type outcome struct {
	err    error
	states []int
	counts []int
	logs   []string
}

func (o outcome) logged(text string) (times int) {
	for _, log := range o.logs {
		times += strings.Count(log, text)
	}
	return times
}

// process is one run. After kill, nothing that it sends or prints arrives.
type process struct {
	world  *world
	ctx    context.Context
	stop   context.CancelFunc
	dead   atomic.Bool
	output bytes.Buffer
	// onOutput, if set, is called before each write to standard output.
	onOutput func(lines []byte)
}

func (w *world) newProcess() *process {
	p := &process{world: w}
	p.ctx, p.stop = context.WithCancel(w.Context())
	return p
}

func (p *process) kill() {
	p.dead.Store(true)
	p.stop()
}

func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	if p.dead.Load() {
		return nil, errors.New("killed")
	}
	return p.world.server.Transport().RoundTrip(request)
}

func (p *process) Write(lines []byte) (int, error) {
	if p.onOutput != nil {
		p.onOutput(lines)
	}
	if p.dead.Load() {
		return 0, io.ErrClosedPipe
	}
	return p.output.Write(lines)
}

func (p *process) settings() writer.Settings {
	w, out := p.world, protocol.NewEmitter(p)
	client, err := gsheets.New(p.ctx, gsheets.Settings{
		Endpoint: gsheets.Endpoint{
			BaseURL:   "http://sandbox.test",
			Transport: p,
		},
		Spreadsheet:       w.sheet.ID,
		RequestsPerMinute: 60,
		Notify:            out.Infof,
		Credentials:       gsheets.Credentials{ClientID: "id", ClientSecret: "secret", RefreshToken: "token"},
	})
	if err != nil {
		w.Error(err)
	}
	destination := overflow.Settings{Client: client, Out: out, Limits: w.limits}
	for _, other := range w.others {
		destination.Overflow = append(destination.Overflow, other.ID)
	}
	return writer.Settings{Destination: destination, Streams: stream.Options{Cells: w.cells, Upsert: w.upsert}}
}

func (p *process) write(streams []protocol.ConfiguredStream, lines ...string) (o outcome) {
	input, source := io.Pipe()
	go func() {
		for _, line := range lines {
			if line == pause {
				_ = wait.For(p.ctx, 5*time.Second)
			} else if _, err := io.WriteString(source, line+"\n"); err != nil {
				return
			}
		}
		source.Close()
	}()
	_, o.err = writer.Write(p.ctx, p.settings(), protocol.Catalog{Streams: streams}, input)
	p.stop()
	input.Close()
	for line := range bytes.Lines(p.output.Bytes()) {
		var message struct {
			Type  string
			Log   struct{ Message string }
			State struct {
				ID               int
				DestinationStats struct{ RecordCount int }
			}
		}
		if err := json.Unmarshal(line, &message); err != nil {
			p.world.Errorf("output line %q: %v", line, err)
		}
		if message.Type == "STATE" {
			o.states, o.counts = append(o.states, message.State.ID), append(o.counts, message.State.DestinationStats.RecordCount)
		} else {
			o.logs = append(o.logs, message.Log.Message)
		}
	}
	return o
}

func catalog(streams ...protocol.ConfiguredStream) []protocol.ConfiguredStream { return streams }

// try runs a sync that may fail.
func (w *world) try(s protocol.ConfiguredStream, lines ...string) outcome {
	return w.newProcess().write(catalog(s), lines...)
}

func (w *world) sync(s protocol.ConfiguredStream, lines ...string) outcome {
	w.Helper()
	return w.syncAll(catalog(s), lines...)
}

func (w *world) syncAll(streams []protocol.ConfiguredStream, lines ...string) outcome {
	w.Helper()
	o := w.newProcess().write(streams, lines...)
	if o.err != nil {
		w.Fatalf("the sync failed: %v\nlogs: %q", o.err, o.logs)
	}
	return o
}

func (w *world) wantFailure(o outcome, kind fault.Kind, words ...string) {
	w.Helper()
	if o.err == nil || fault.KindOf(o.err) != kind {
		w.Fatalf("got %v (%s), want a %s", o.err, fault.KindOf(o.err), kind)
	}
	for _, word := range words {
		if !strings.Contains(o.err.Error(), word) {
			w.Errorf("the error %q lacks %q", o.err, word)
		}
	}
}

func (w *world) same(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

// tidyRows spells rows as the sandbox does.
func tidyRows(rows []row) (tidy []row) {
	for _, cells := range rows {
		cells = slices.Clone(cells)
		for i, cell := range cells {
			if number, isInt := cell.(int); isInt {
				cells[i] = float64(number)
			}
		}
		for len(cells) > 0 && cells[len(cells)-1] == nil {
			cells = cells[:len(cells)-1]
		}
		tidy = append(tidy, cells)
	}
	return tidy
}

func (w *world) wantTab(title string, want ...row) {
	w.Helper()
	w.same("tab "+title, w.sheet.Values(title), tidyRows(want))
}

// records returns the rows of a tab that are not blank, by header, and then those of the overflow spreadsheets.
func (w *world) records(title string) (records []record) {
	records = recordsIn(w.sheet.Values(title))
	for _, other := range w.others {
		records = append(records, recordsIn(other.Values(partIn(other).Title))...)
	}
	return records
}

func recordsIn(values []row) (records []record) {
	top := slices.IndexFunc(values, func(cells row) bool { return slices.Contains(cells, any("id")) })
	for _, cells := range values[top+1:] {
		r := record{}
		for column, cell := range cells {
			if cell != nil && !isPartOfTemplate(values[top][column], cell) {
				r[fmt.Sprint(values[top][column])] = cell
			}
		}
		if len(r) > 0 {
			records = append(records, r)
		}
	}
	return records
}

// unordered spells records for a comparison in which their order does not count.
func unordered(records []record) (texts []string) {
	for _, r := range records {
		texts = append(texts, fmt.Sprint(r))
	}
	slices.Sort(texts)
	return texts
}

func (w *world) tab(title string) sandbox.Tab {
	w.Helper()
	tabs := w.tabsLike(title)
	i := slices.IndexFunc(tabs, func(tab sandbox.Tab) bool { return tab.Title == title })
	if i < 0 {
		w.Fatalf("there is no tab %q among %v", title, w.sheet.Tabs())
	}
	return tabs[i]
}

func (w *world) tabsLike(prefix string) []sandbox.Tab {
	return slices.DeleteFunc(w.sheet.Tabs(), func(tab sandbox.Tab) bool { return !strings.HasPrefix(tab.Title, prefix) })
}

// wantNoLeftovers allows only the hidden tabs that hold data of people's.
func (w *world) wantNoLeftovers() {
	w.Helper()
	for _, sheet := range append([]*sandbox.Spreadsheet{w.sheet}, w.others...) {
		for _, tab := range sheet.Tabs() {
			holdsData := tab.Hidden && (strings.HasPrefix(tab.Title, "_sheetsync text") || strings.HasPrefix(tab.Title, deletedTitle))
			if strings.HasPrefix(tab.Title, "_sheetsync") && !holdsData && (tab.Title != indexTitle || w.others == nil) {
				w.Errorf("tab %q was left behind", tab.Title)
			}
		}
		if metadata := fmt.Sprint(sheet.Metadata()); strings.Contains(metadata, "sheetsync pin") {
			w.Errorf("pins were left behind: %s", metadata)
		}
	}
	w.wantPartsIndexed()
}

// do makes batch requests as a person. $TAB stands for the tab's id.
func (w *world) do(title, requests string) {
	w.Helper()
	if err := w.sheet.Do("[" + strings.ReplaceAll(requests, "$TAB", fmt.Sprint(w.tab(title).ID)) + "]"); err != nil {
		w.Errorf("a person's edit failed: %v", err)
	}
}

// addTab makes a tab as a person would, of the usual size.
func (w *world) addTab(title string, rows ...row) {
	w.do("Sheet1", fmt.Sprintf(`{"addSheet":{"properties":{"title":%s}}}`, quoted(title)))
	w.set(title, "A1", rows...)
}

func (w *world) set(title, corner string, rows ...row) { w.sheet.Set(title, corner, rows) }

func (w *world) addColumns(title string, count int) {
	w.do(title, fmt.Sprintf(`{"appendDimension":{"sheetId":$TAB,"dimension":"COLUMNS","length":%d}}`, count))
}

// atCall has something happen before the nth call from now, and reports whether it did.
func (w *world) atCall(n int, happen func(sandbox.Call) sandbox.Fault) (happened *atomic.Bool) {
	var calls atomic.Int64
	happened = new(atomic.Bool)
	w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
		if calls.Add(1) != int64(n) {
			return sandbox.NoFault
		}
		happened.Store(true)
		return happen(call)
	})
	return happened
}
