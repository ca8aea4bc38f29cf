// Package stream is what a run knows of a stream of the catalog, whatever the spreadsheet:
// how it is written, how its records become rows, and what there is to report of it.
package stream

import (
	"context"
	"fmt"

	"github.com/sheetsync/sheetsync/connector/loader/changes"
	"github.com/sheetsync/sheetsync/connector/loader/deleted"
	"github.com/sheetsync/sheetsync/connector/longtext"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
	"github.com/sheetsync/sheetsync/protocol"
)

// Options say how the streams of a run are written.
type Options struct {
	Cells valuetype.Options
	// PublishUnfinished lets an overwrite shrink a tab although its stream did not end on a state.
	PublishUnfinished bool
	// SchemaOrder gives new columns the order of the schema, and not of the alphabet.
	SchemaOrder bool
	// LooseNames puts each field under a header in any spelling, even on a tab that was written before.
	LooseNames bool
	// Upsert has a dedup delete no row. It refuses a tab that has a key twice, and no field marks a deletion.
	Upsert bool
	// Hidden keeps a new tab hidden, and makes it rubbish once the run ends.
	Hidden bool
}

// Stream is a stream of the catalog during one run.
type Stream struct {
	protocol.ConfiguredStream
	// Number is its index in the catalog, and in every list that has an entry for each stream.
	Number  int
	Options Options

	// Replaces is set if the run's rows replace the tab's, and
	// Truncates if generation ids say so, which lets a retry carry on.
	Replaces, Truncates bool
	// Keyed is set if the tab has one row for each key.
	Keyed bool
	// Inherits is set if an earlier run may have left work.
	Inherits bool

	Schema normalize.Schema
	// Layout is that of the tab. Staged may have one more column, for deletions.
	Layout, Staged Layout
	// Order is that of new columns, or nil for the alphabet's.
	Order table.Order
	// Zone names the one in which timestamps with an offset become dates. It is empty if they stay text.
	Zone string

	// Changes is set if records are compared with the tab before they are staged.
	Changes *changes.Set
	Deleted deleted.Keys
	Texts   longtext.Store

	// NewColumns has the headers that were inserted in a tab which had others.
	NewColumns []string
	// Unordered counts the cursors that cannot be compared.
	Unordered normalize.Misfit

	// cells are Options.Cells with the zone that is in use.
	cells valuetype.Options
	out   *protocol.Emitter
	said  map[string]bool
}

// New returns a catalog's stream with this index. Its warnings go to out.
func New(number int, configured protocol.ConfiguredStream, options Options, out *protocol.Emitter) (*Stream, error) {
	s := &Stream{ConfiguredStream: configured, Number: number, Options: options, out: out, said: map[string]bool{}}
	s.Truncates = configured.MinimumGeneration > 0
	s.Replaces = s.Truncates || s.Mode == protocol.Overwrite
	s.Keyed = s.Mode == protocol.AppendDedup
	schema, err := normalize.ParseSchema(configured.Stream.Schema)
	if err != nil {
		return nil, err
	}
	if s.Keyed {
		schema = schema.WithFields(s.PrimaryKey...).WithFields(s.Cursor)
	}
	if len(schema.Columns) > normalize.MaxColumns {
		return nil, fmt.Errorf("it has %d fields, but Google allows a tab %d columns; select fewer fields",
			len(schema.Columns), normalize.MaxColumns)
	}
	s.Schema = schema
	s.Layout.schema = schema
	s.Staged.schema = schema
	if s.Keyed && s.Replaces {
		s.Staged.schema = withDeletions(schema)
	} else if s.Keyed {
		s.Changes = changes.NewSet()
	}
	if options.SchemaOrder {
		s.Order = table.OrderOf(schema.Declared())
	}
	s.UseZone(options.Cells.Zone)
	return s, nil
}

// Retries reports whether this run is another attempt at the refresh of a generation.
// Its source then leaves out the rows that were acknowledged.
func (s *Stream) Retries(generation int64) bool { return s.Truncates && s.Generation == generation }

// ResendsAll reports whether the source sends every row again, so that nothing is lost with the staged rows of a generation.
func (s *Stream) ResendsAll(generation int64) bool { return s.Replaces && !s.Retries(generation) }

// MergeInstead is for the retry of a generation that is in the tab already.
// Whatever the source sends again is merged with the tab's rows, with or without a key.
func (s *Stream) MergeInstead() {
	s.Replaces = false
	s.Truncates = false
	s.Staged = s.Layout
	s.Changes = changes.NewSet()
}

// LoadTexts reads the stored long texts, if the key or the cursor may lie inside one.
func (s *Stream) LoadTexts(ctx context.Context) error {
	if !s.Staged.Identity.Nested() {
		return nil
	}
	return s.Texts.Load(ctx)
}

// NoteCursor counts a cursor if it cannot be compared.
func (s *Stream) NoteCursor(cursor normalize.Cursor) {
	if !cursor.Unordered() {
		return
	}
	if s.Unordered.Count == 0 {
		s.Unordered.Example = cursor.String()
	}
	s.Unordered.Count++
}

// RememberDeletions notes those that have won a refresh's contest, whose rows were judged by this identity.
func (s *Stream) RememberDeletions(identity *normalize.Identity, contest *changes.Contest) {
	contest.EachDeletion(func(key string, version changes.Version) { s.Deleted.Add(identity, key, version.Cursor) })
}

// Warnf logs a warning about the stream.
func (s *Stream) Warnf(format string, args ...any) {
	s.out.Warnf("Stream %s: %s", s.ID(), fmt.Sprintf(format, args...))
}

// Infof logs news of the stream.
func (s *Stream) Infof(format string, args ...any) {
	s.out.Infof("Stream %s: %s", s.ID(), fmt.Sprintf(format, args...))
}

// WarnOnce is Warnf for the first time that a format comes up.
func (s *Stream) WarnOnce(format string, args ...any) {
	if s.FirstTime(format) {
		s.Warnf(format, args...)
	}
}

// FirstTime reports whether a subject has not come up for this stream before.
func (s *Stream) FirstTime(subject string) bool {
	first := !s.said[subject]
	s.said[subject] = true
	return first
}
