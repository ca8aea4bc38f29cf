package gsheets

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/normalize"
)

const (
	markerKey = "sheetsync"
	// markerVersion is the format of a marker, and of the tab that it marks.
	markerVersion = 1
	// indexVersion is that of an index. It stops the releases that would take a first part for its whole stream.
	indexVersion = 2
)

// Role is what the product uses a tab for.
type Role string

// People see the tabs of the first three roles. The others are hidden.
const (
	RoleStream   Role = "stream"   // a stream's rows
	RoleUnplaced Role = "unplaced" // notes whose record is gone
	RoleIndex    Role = "index"    // links to the parts in other spreadsheets
	RoleRun      Role = "run"      // a run's lease
	RoleStaging  Role = "staging"  // rows on their way in
	RoleReceipt  Role = "receipt"  // rows as they were before an edit
	RoleText     Role = "text"     // the rest of long texts
	RoleNotes    Role = "notes"    // the notes on rows that have left a report
	RoleDeleted  Role = "deleted"  // digests of the keys that a dedup has deleted
	RoleFields   Role = "fields"   // hashes of more headers than a marker has room for
	RoleReplaced Role = "replaced" // old rows that an earlier release kept; none is made any more
)

func (r Role) version() int {
	if r == RoleIndex {
		return indexVersion
	}
	return markerVersion
}

// Marker is the developer metadata that says what a tab is for.
type Marker struct {
	Version int  `json:"v"`
	Role    Role `json:"role"`
	// Tab tells the marked tab from a person's copy of it.
	Tab    int64  `json:"tab"`
	Stream string `json:"stream,omitempty"`
	// Run is set if the tab is rubbish once that run has ended.
	Run string `json:"run,omitempty"`
	// Detail belongs to the code for the role.
	Detail jsontext.Value `json:"detail,omitempty"`

	// ID is the metadata's id. Zero means that the marker is not stored.
	ID int64 `json:"-"`
}

// OwnTitle returns the title of a hidden tab of the product's.
func OwnTitle(words ...string) string {
	return normalize.ReservedPrefix + " " + strings.Join(words, " ")
}

func (t *Tab) readMarker(entry *sheets.DeveloperMetadata) error {
	if entry.MetadataKey != markerKey {
		return nil
	}
	var marker Marker
	if err := json.Unmarshal([]byte(entry.MetadataValue), &marker); err != nil || marker.Version != marker.Role.version() {
		return fault.Errorf(
			fault.Config,
			"tab %q was marked by a newer sheetsync, in a format that this one cannot read; upgrade sheetsync",
			t.Title,
		)
	}
	// A person who renames a hidden tab of ours has made it theirs.
	if marker.Tab == t.ID &&
		(marker.Role == RoleStream || marker.Role == RoleUnplaced || strings.HasPrefix(t.Title, normalize.ReservedPrefix)) {
		marker.ID = entry.MetadataId
		t.Marker = marker
	}
	return nil
}

// WithDetail returns the marker with its detail set.
func (m Marker) WithDetail(detail any) Marker {
	// Details are plain structs of numbers and ASCII, which always encode.
	m.Detail, _ = json.Marshal(detail)
	return m
}

// DetailOf returns a marker's detail, or the zero value if it has none.
func DetailOf[T any](m Marker) (detail T) {
	_ = json.Unmarshal(m.Detail, &detail)
	return detail
}

// Replacing returns the requests that store the marker in place of an earlier
// one, which may be the zero value. They fail if m.ID is in use.
func (m Marker) Replacing(earlier Marker) []Request {
	m.Version = m.Role.version()
	value, _ := json.Marshal(m)
	location := &sheets.DeveloperMetadataLocation{SheetId: m.Tab}
	create := CreateMetadata(m.ID, markerKey, string(value), location)
	if earlier.ID == 0 {
		return []Request{create}
	}
	return []Request{DeleteMetadata(&sheets.DeveloperMetadataLookup{MetadataId: earlier.ID}), create}
}

// AddOwnTab returns the requests that add the hidden tab m.Tab, and mark it.
func AddOwnTab(m Marker, title string, rows, columns int) []Request {
	return append([]Request{addTab(m.Tab, title, rows, columns, true)}, m.Replacing(Marker{})...)
}
