// Package changes decides which record of a key wins, and what that changes in a tab. It does no I/O.
package changes

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

// Version is a record at one point of its history.
type Version struct {
	Cursor  normalize.Cursor
	Deleted bool
}

// VersionOf returns that of a row.
func VersionOf(identity *normalize.Identity, row sheetcell.Row) Version {
	return Version{identity.Cursor(row), identity.Deleted(row)}
}

// Supersedes reports whether v wins over a version that arrived before it.
func (v Version) Supersedes(earlier Version) bool { return v.Cursor.Compare(earlier.Cursor) >= 0 }

// Change is a record that waits to be compared with the tab.
type Change struct {
	Version
	// Key is empty for a record that has none.
	Key string
	// Row is encoded for an upload, and Traits are what the encoder said of it.
	Row []byte
	normalize.Traits
	Digest sheetcell.Digest
}

// Overhead is about how many bytes a change takes in memory beside its row.
const Overhead = 200

// Deletion returns the change that removes a key's row, unless the row is newer than this version.
func Deletion(key string, of Version) *Change {
	return &Change{Key: key, Version: Version{of.Cursor, true}}
}

// Set is a stream's records since the last commit, one for each key.
type Set struct {
	// List is in the order in which the keys first came.
	List  []*Change
	byKey map[string]*Change
	// keyless counts, by content, the rows without a key that stand for other records than those in List.
	keyless map[sheetcell.Digest]int
}

// NewSet returns an empty one.
func NewSet() *Set { return NewSetAfter(map[sheetcell.Digest]int{}) }

// NewSetAfter returns an empty set whose records without a key come on top of these, and are not taken for copies of them.
func NewSetAfter(keyless map[sheetcell.Digest]int) *Set {
	return &Set{byKey: map[string]*Change{}, keyless: keyless}
}

// Offer keeps a change if it is the best of its key so far, and returns the bytes of memory that this adds.
func (s *Set) Offer(c *Change) int {
	waiting := s.byKey[c.Key]
	switch {
	case c.Key == "" && c.Deleted:
		return 0
	case waiting == nil:
		s.Add(c)
		return len(c.Row) + Overhead
	case c.Supersedes(waiting.Version):
		grown := len(c.Row) - len(waiting.Row)
		*waiting = *c
		return grown
	}
	return 0
}

// Add keeps a change that is known to be the only one of its key.
func (s *Set) Add(c *Change) {
	s.List = append(s.List, c)
	if c.Key != "" {
		s.byKey[c.Key] = c
	}
}

// Drop forgets the changes that pass a test.
func (s *Set) Drop(test func(*Change) bool) {
	s.List = slices.DeleteFunc(s.List, func(c *Change) bool {
		dropped := test(c)
		if dropped {
			delete(s.byKey, c.Key)
		}
		return dropped
	})
}

// Of returns the change that is waiting for a key, or nil.
func (s *Set) Of(key string) *Change { return s.byKey[key] }

// HasKeyless reports whether a change without a key is waiting.
func (s *Set) HasKeyless() bool { return len(s.List) > len(s.byKey) }

// Committed forgets the changes, but for what later ones must be judged by.
func (s *Set) Committed() {
	for _, c := range s.List {
		if c.Key == "" {
			s.keyless[c.Digest]++
		}
	}
	s.List, s.byKey = nil, map[string]*Change{}
}
