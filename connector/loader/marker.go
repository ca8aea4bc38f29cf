package loader

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
)

// updateMarker returns the requests that bring the marker of a write's tab up to date, if it is not.
func updateMarker(editor *table.Editor, w *TabWrite, t *table.Table, generation int64) []gsheets.Request {
	return changeMarker(editor, w, t, generation, w.Leftover && w.Mode != Overwrite && binding.Of(t.Marker).Mixed)
}

// markMixed is updateMarker for a patch whose result is yet to be checked. Until then the tab holds no generation.
func markMixed(editor *table.Editor, w *TabWrite, t *table.Table) []gsheets.Request {
	return changeMarker(editor, w, t, 0, true)
}

func changeMarker(editor *table.Editor, w *TabWrite, t *table.Table, generation int64, mixed bool) []gsheets.Request {
	earlier := t.Marker
	bound := w.bindingOf(earlier)
	serial := cmp.Or(w.Serial, bound.Overwrite)
	hasNewHeaders := bindHeaders(&bound, t, w.Mode == Overwrite)
	hasNewZone := bindZone(&bound, w.Stream)
	isOutdated := bindText(&bound, w.text) || hasNewHeaders || hasNewZone
	if !isOutdated && generation == bound.Generation && serial == bound.Overwrite && mixed == bound.Mixed {
		return nil
	}
	var requests []gsheets.Request
	if hasNewHeaders {
		requests = w.replaceFieldList(&bound)
	}
	if bound.ShortTab != 0 {
		bound.Short = nil
	}
	bound.Revision++
	bound.Generation = generation
	bound.Overwrite = serial
	bound.Mixed = mixed
	id := markerID(editor.Book, w.Hash, bound.Revision)
	t.Marker = gsheets.Marker{Role: gsheets.RoleStream, Tab: t.ID, Stream: w.Hash, ID: id}.WithDetail(bound)
	if w.Stream.Options.Hidden {
		t.Marker.Run = editor.Lease.ID
	}
	return append(requests, t.Marker.Replacing(earlier)...)
}

// markerID is the same for two runs that make the same change, such as creating
// the tab, so that the later one is rejected and looks again.
func markerID(book *gsheets.Book, hash string, revision int) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", hash, revision))
	id := int64(binary.BigEndian.Uint32(sum[:]))%math.MaxInt32 + 1
	for book.MetadataIDs[id] {
		id = id%math.MaxInt32 + 1
	}
	return id
}

// bindHeaders has a binding list the columns that hold values of ours, and reports whether that changes it.
// The column of a field that has left the stream becomes people's once an overwrite has emptied it.
func bindHeaders(bound *binding.Binding, t *table.Table, overwrites bool) bool {
	headers := normalize.Schema{Columns: t.Fields}.Headers()
	for _, column := range t.Own {
		if column >= 0 {
			headers = append(headers, t.Header[column]) // someone may have retyped it
		}
	}
	added := t.Complete() && bound.AddFields(headers)
	if !overwrites {
		for _, column := range t.Retired {
			headers = append(headers, table.Spellings(t.Header[column])...)
		}
	}
	return bound.KeepFields(headers) || added
}

// bindZone has a binding say how the stream's timestamps are shown, and reports whether that changes it.
func bindZone(bound *binding.Binding, s *stream.Stream) bool {
	before := bound.Zone
	if s.HasInstants() {
		bound.Zone = s.Zone
	}
	var zoneless []string
	for _, column := range s.Schema.Columns {
		if column.Kind == valuetype.Timestamp && bound.Zone != "" {
			zoneless = append(zoneless, column.Header())
		}
	}
	return bound.SetZoneless(zoneless) || bound.Zone != before
}
