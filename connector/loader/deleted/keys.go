// Package deleted remembers which keys of a stream were deleted, so that an older update brings no row back.
//
// A hidden tab has a digest of each key, with the cursor of its deletion. Its cells are pages that are used in turn,
// so the oldest deletions make way for new ones.
package deleted

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

const (
	// maxPages hold over 100,000 keys with cursors of 25 bytes, and fit in one batch.
	maxPages = 100
	// A key whose cursor is longer than maxCursorBytes is remembered only during the run.
	maxCursorBytes = 1000
	digestBytes    = 12
)

// Keys is what a run knows of one stream's deleted keys. The zero value knows none.
type Keys struct {
	// newest has each key's newest deletion, by the key's digest.
	newest map[string]deletion
	// pages are the newest that is stored, and those after it. unsaved is set if they differ from the tab.
	pages   []page
	unsaved bool
	// loaded is set once the tab has nothing more to tell, since the run has read or replaced it.
	loaded bool
}

type deletion struct {
	cursor    sheetcell.Cell
	ofThisRun bool
}

// page is a JSON array of its number, and then of digests and cursors in turn.
type page struct {
	number int
	// text lacks the closing bracket.
	text []byte
}

// digestOf includes the rule, since a key or a cursor means nothing under another.
func digestOf(identity *normalize.Identity, key string) string {
	sum := sha256.Sum256([]byte(identity.Rule() + key))
	return base64.RawURLEncoding.EncodeToString(sum[:digestBytes])
}

// Outdate reports whether a key was deleted with a higher cursor than this.
func (k *Keys) Outdate(identity *normalize.Identity, key string, cursor normalize.Cursor) bool {
	if len(k.newest) == 0 {
		return false
	}
	known := k.newest[digestOf(identity, key)]
	// A null or invalid cursor does not show that a record is older than an earlier run: its key may be in use again.
	if !known.ofThisRun && (cursor.Cell().Kind == sheetcell.Empty || cursor.Unordered()) {
		return false
	}
	return cursor.Compare(identity.CursorIn(known.cursor)) < 0
}

// Add notes a deletion, unless a newer one of its key is known.
func (k *Keys) Add(identity *normalize.Identity, key string, cursor normalize.Cursor) {
	// A cursor in the key is the same for all the key's records, and would give the key away.
	if key == "" || identity.CursorIsInKey() {
		return
	}
	digest := digestOf(identity, key)
	order := cursor.Compare(identity.CursorIn(k.newest[digest].cursor))
	if order < 0 {
		return
	}
	k.remember(digest, deletion{cursor: cursor.Cell(), ofThisRun: true})
	if spelled := cursor.Cell().AppendJSON(nil); order > 0 && len(spelled) <= maxCursorBytes {
		k.addToPage(append([]byte(`,"`+digest+`",`), spelled...))
	}
}

func (k *Keys) remember(digest string, d deletion) {
	if k.newest == nil {
		k.newest = map[string]deletion{}
	}
	k.newest[digest] = d
}

func (k *Keys) addToPage(entry []byte) {
	if len(k.pages) == 0 {
		k.beginPage(0)
	} else if last := k.pages[len(k.pages)-1]; len(last.text)+len(entry) >= sheetcell.MaxCellUnits {
		k.beginPage(last.number + 1)
	}
	last := &k.pages[len(k.pages)-1]
	last.text = append(last.text, entry...)
	k.unsaved = true
}

func (k *Keys) beginPage(number int) {
	if len(k.pages) == maxPages {
		k.pages = slices.Delete(k.pages, 0, 1)
	}
	k.pages = append(k.pages, page{number, []byte("[" + strconv.Itoa(number))})
}
