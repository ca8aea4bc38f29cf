package staging

import (
	"github.com/sheetsync/sheetsync/internal/gsheets"
)

// Phase says what a staging tab's rows are good for, and so what the next run does with them.
type Phase int

// From Checkpointed on, a tab outlives its run.
const (
	// Absent is the phase of a stream that has no staging tab.
	Absent Phase = iota
	// Temporary rows are rubbish once their run has ended.
	Temporary
	// Checkpointed rows are the beginning of an overwrite. A retry may rely on the first Kept of them.
	Checkpointed
	// Complete rows are all those of an overwrite, and the old rows are untouched.
	Complete
	// Publishing rows are complete, and some may have been pasted over the old ones.
	Publishing
	// AppendOnly rows are to be added after those of their tab, whatever they were staged for.
	AppendOnly
	// Spoiled rows were found not to be those that were sent, or had to make room.
	Spoiled
)

// Durable reports whether a tab in this phase outlives its run.
func (p Phase) Durable() bool { return p >= Checkpointed }

// detail is that of a durable tab's marker. Its four flags spell the phase.
type detail struct {
	// Kinds has the letter of each column's kind, and Zone is the one in which timestamps are shown.
	Kinds      string `json:"kinds,omitempty"`
	Generation int64  `json:"generation,omitzero"`
	Zone       string `json:"zone,omitempty"`
	Spoiled    bool   `json:"spoiled,omitzero"`
	// Kept is how many rows a retry may rely on. Long, Widest and Text weigh the long cells and the text of the rows.
	Kept        int          `json:"rows,omitzero"`
	Long        int          `json:"long,omitzero"`
	Widest      int          `json:"widest,omitzero"`
	Text        int          `json:"text,omitzero"`
	Complete    bool         `json:"complete,omitzero"`
	Begun       bool         `json:"begun,omitzero"`
	Checkpoints []Checkpoint `json:"checkpoints,omitempty"`
	// KeptInAll is Kept through all spreadsheets.
	KeptInAll  *int `json:"pile,omitzero"`
	AppendOnly bool `json:"tail,omitzero"`
	// CopyOf says whose staged rows these copy.
	CopyOf string `json:"from,omitempty"`
	// Uncollapsed has the key and the cursor, for as long as a key may be there twice.
	Uncollapsed *Keys `json:"raw,omitzero"`
	// Replays are rows that a retry has staged a second time, and that are to be dropped.
	Replays [][2]int `json:"replays,omitempty"`
}

// PhaseOf returns the phase of the tab with this marker, or Absent if it is no staging tab.
func PhaseOf(marker gsheets.Marker) Phase {
	if marker.Role != gsheets.RoleStaging {
		return Absent
	}
	switch d := gsheets.DetailOf[detail](marker); {
	case marker.Run != "":
		return Temporary
	case d.Spoiled:
		return Spoiled
	case d.Begun:
		return Publishing
	case d.AppendOnly:
		return AppendOnly
	case d.Complete:
		return Complete
	}
	return Checkpointed
}

// detail returns what a durable tab's marker stores.
func (t *Tab) detail(zone string) detail {
	kinds := make([]byte, len(t.Fields))
	for i, field := range t.Fields {
		kinds[i] = byte(field.Kind)
	}
	return detail{
		Spoiled:     t.phase == Spoiled,
		Complete:    t.phase == Complete || t.phase == Publishing,
		Begun:       t.phase == Publishing,
		AppendOnly:  t.phase == AppendOnly,
		Kinds:       string(kinds),
		Zone:        zone,
		Generation:  t.Generation,
		Kept:        t.Kept,
		Long:        t.longCells,
		Widest:      t.widest,
		Text:        t.text,
		Checkpoints: t.Checkpoints,
		KeptInAll:   t.KeptInAll,
		CopyOf:      t.CopyOf,
		Uncollapsed: t.Uncollapsed,
		Replays:     t.Replays,
	}
}

// tabFrom is the reverse of detail. The tab has the rows that were kept, and no fields until its header is read.
func tabFrom(tab *gsheets.Tab, d detail) *Tab {
	return &Tab{
		Rows:        d.Kept,
		Title:       tab.Title,
		Generation:  d.Generation,
		Kept:        d.Kept,
		Checkpoints: d.Checkpoints,
		KeptInAll:   d.KeptInAll,
		CopyOf:      d.CopyOf,
		Uncollapsed: d.Uncollapsed,
		Replays:     d.Replays,
		phase:       PhaseOf(tab.Marker),
		marker:      tab.Marker,
		grid:        tab.Rows,
		longCells:   d.Long,
		widest:      d.Widest,
		text:        d.Text,
	}
}

// The methods below are the only ways from one phase to another. They are for a slot's Planned tab, and take effect with Save.

// MakeDurable lets the tab outlive the run.
func (t *Tab) MakeDurable() { t.phase = max(t.phase, Checkpointed) }

// Seal says that these are all the rows of an overwrite, which a later run may then finish.
func (t *Tab) Seal(generation int64) {
	if t.phase != Publishing {
		t.phase = Complete
	}
	t.Kept = t.Rows
	t.Generation = generation
	t.Checkpoints = nil
}

// BeginPublishing seals the tab, and says that the old rows are about to be touched.
func (t *Tab) BeginPublishing(generation int64) {
	t.Seal(generation)
	t.phase = Publishing
}

// MakeAppendOnly says that all the rows are to be appended, and forgets the overwrite that they were staged for.
func (t *Tab) MakeAppendOnly() {
	t.phase = AppendOnly
	t.Kept = t.Rows
	t.Generation = 0
	t.Checkpoints = nil
	t.KeptInAll = nil
	t.Uncollapsed = nil
	t.Replays = nil
}

// Empty gives up all the rows, and spoils the tab.
func (t *Tab) Empty() {
	t.lose(0, t.Rows)
	t.Kept = 0
	t.Spoil()
}

// Spoil says that no later run may trust the rows.
func (t *Tab) Spoil() { t.phase = Spoiled }
