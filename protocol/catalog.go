package protocol

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sheetsync/sheetsync/internal/userfile"
)

// SyncMode is what a destination does with a stream's earlier rows.
type SyncMode string

// The destination sync modes that a spreadsheet supports.
const (
	Overwrite   SyncMode = "overwrite"
	Append      SyncMode = "append"
	AppendDedup SyncMode = "append_dedup"
)

// Catalog is a configured catalog.
type Catalog struct {
	Streams []ConfiguredStream `json:"streams"`
}

// ConfiguredStream is a stream and the way to sync it.
type ConfiguredStream struct {
	Stream     Stream     `json:"stream"`
	SyncMode   string     `json:"sync_mode"`
	Mode       SyncMode   `json:"destination_sync_mode"`
	Cursor     []string   `json:"cursor_field"`
	PrimaryKey [][]string `json:"primary_key"`
	// Rows of generations below MinimumGeneration must go. Zero keeps them all.
	Generation        int64 `json:"generation_id"`
	MinimumGeneration int64 `json:"minimum_generation_id"`
}

// Stream is a stream as its source describes it.
type Stream struct {
	Name          *string        `json:"name"`
	Namespace     string         `json:"namespace"`
	Schema        jsontext.Value `json:"json_schema"`
	DefaultCursor []string       `json:"default_cursor_field"`
	SourceKey     [][]string     `json:"source_defined_primary_key"`
}

// ID returns the stream's namespace and name.
func (s ConfiguredStream) ID() StreamID {
	return StreamID{s.Stream.Namespace, *s.Stream.Name}
}

// ReadCatalog reads and checks a configured catalog. A key or cursor that is
// not configured falls back on the source's own.
func ReadCatalog(r io.Reader) (Catalog, error) {
	text, err := readCatalogText(r)
	if err != nil {
		return Catalog{}, err
	}
	return parseCatalog(text, (*ConfiguredStream).checkForDestination)
}

// ReadSourceCatalog is ReadCatalog for a source, which has no use for the destination's mode.
// It also takes the output of discover, for a full refresh of every stream.
func ReadSourceCatalog(r io.Reader) (Catalog, error) {
	text, err := readCatalogText(r)
	if err != nil {
		return Catalog{}, err
	}
	catalog, err := parseCatalog(text, func(s *ConfiguredStream) error {
		if s.SyncMode != "" && !s.Incremental() && !strings.EqualFold(s.SyncMode, "full_refresh") {
			return fmt.Errorf("sync_mode is %q; set it to full_refresh or incremental", s.SyncMode)
		}
		return nil
	})
	if err == nil {
		return catalog, nil
	}
	if discovered, found := discoveredIn(text); found {
		return discovered, nil
	}
	return Catalog{}, err
}

const configuredShape = `a configured catalog is {"streams": [{"stream": {"name": …, "json_schema": …}, "destination_sync_mode": "append"}]}`

func decodeCatalog(text []byte) (catalog Catalog, err error) {
	err = userfile.DecodeObject(text, &catalog)
	if err == nil && catalog.Streams == nil {
		err = errors.New(`it has no "streams" list; ` + configuredShape)
	}
	return catalog, err
}

func parseCatalog(text []byte, check func(*ConfiguredStream) error) (Catalog, error) {
	catalog, err := decodeCatalog(text)
	if err != nil && hasCatalogMessage(text) {
		err = errors.New("it is the output of discover, which lists streams but not how to sync them; " + configuredShape +
			", and docs/connector/reading.md has a command that makes one")
	}
	if err != nil {
		return Catalog{}, err
	}
	seen := map[StreamID]bool{}
	for i := range catalog.Streams {
		stream := &catalog.Streams[i]
		if stream.Stream.Name == nil {
			return Catalog{}, fmt.Errorf(`/streams/%d has no "stream" with a "name"; %s`, i, configuredShape)
		}
		if seen[stream.ID()] {
			return Catalog{}, fmt.Errorf("stream %s is listed twice; remove one entry", stream.ID())
		}
		seen[stream.ID()] = true
		stream.takeDefaults()
		if err := check(stream); err != nil {
			return Catalog{}, fmt.Errorf("stream %s: %w", stream.ID(), err)
		}
	}
	return catalog, nil
}

func (s *ConfiguredStream) takeDefaults() {
	if len(s.PrimaryKey) == 0 {
		s.PrimaryKey = s.Stream.SourceKey
	}
	if len(s.Cursor) == 0 && !strings.EqualFold(s.SyncMode, "full_refresh") {
		s.Cursor = s.Stream.DefaultCursor
	}
}

func (s *ConfiguredStream) checkForDestination() error {
	s.Mode = SyncMode(strings.ToLower(string(s.Mode)))
	if s.Mode != Overwrite && s.Mode != Append && s.Mode != AppendDedup {
		return fmt.Errorf("destination_sync_mode is %q; set it to overwrite, append or append_dedup", s.Mode)
	}
	if s.MinimumGeneration != 0 && s.MinimumGeneration != s.Generation {
		return fmt.Errorf("minimum_generation_id is %d and generation_id is %d; rows carry no generation, "+
			"so set the minimum to 0 (keep all rows) or to generation_id (replace them)", s.MinimumGeneration, s.Generation)
	}
	if s.Mode != AppendDedup {
		return nil
	}
	if len(s.PrimaryKey) == 0 {
		return errors.New("append_dedup needs a primary_key; choose one, or use append")
	}
	for i, path := range s.PrimaryKey {
		if len(path) == 0 {
			return fmt.Errorf(`primary_key/%d is empty; name a field, as in [["id"]]`, i)
		}
	}
	return nil
}
