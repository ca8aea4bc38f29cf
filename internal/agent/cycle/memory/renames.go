package memory

import (
	"context"
	"slices"
	"time"
)

const (
	// So many renames are kept, for so long.
	mostRenames = 1000
	renameLasts = 30 * 24 * time.Hour
	// typingLasts is how long after a rename someone may still enter the label that they saw before it.
	typingLasts = 15 * time.Second
)

// Rename tells that the tab showed a value under a label, until the sync wrote another. That label may mean another value now.
type Rename struct {
	// Column is the store's name for it.
	Column string    `json:"column"`
	Label  string    `json:"label"`
	Value  string    `json:"value"`
	At     time.Time `json:"at"`
	// Settled is set once all that people typed before they could see it has been read.
	Settled bool `json:"settled"`
}

// KeepRenames adds those that a batch has shown, and keeps only the newest of any that repeat.
func (m *Memory) KeepRenames(shown []Rename, now time.Time) {
	var kept []Rename
	seen := map[[3]string]bool{}
	for _, r := range slices.Backward(slices.Concat(m.State.Renames, shown)) {
		what := [3]string{r.Column, r.Label, r.Value}
		if !seen[what] && len(kept) < mostRenames && now.Sub(r.At) < renameLasts {
			seen[what] = true
			kept = append(kept, r)
		}
	}
	slices.Reverse(kept)
	m.State.Renames = kept
}

// SettleRenames is for when a reading of the whole tab, which began at some time, has been dealt with.
func (m *Memory) SettleRenames(ctx context.Context, began time.Time) error {
	changed := false
	for i, r := range m.State.Renames {
		if !r.Settled && began.Sub(r.At) >= typingLasts {
			m.State.Renames[i].Settled = true
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return m.Save(ctx)
}
