package extractor

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"

	"github.com/sheetsync/sheetsync/normalize"
)

// A mistyped high cursor becomes the mark, and the rows that follow it turn up under the mark. To notice them, a
// state divides the values under its mark into bands, and keeps a count and a digest of each.

// narrowBands is how many of the highest values get a band each. Under those, each band has as many values as all above it.
const narrowBands = 8

// lowest is under any cursor.
const lowest = -math.MaxFloat64

// band stands for the cursors from a value up to the next band, or to the mark. Values are those of normalize.Cursor.Float.
type band struct {
	From   float64 `json:"from"`
	Rows   int     `json:"rows,omitzero"`
	Digest uint32  `json:"digest,omitzero"`
}

// bands are in order from the highest. The last starts at lowest, and had no rows when they were made.
type bands []band

// divide makes the bands for the values under a mark. It sorts the values.
func divide(values []float64) (b bands) {
	slices.Sort(values)
	distinct, due := 0, 1
	var above, widestGap float64
	for i, value := range slices.Backward(values) {
		if i > 0 && values[i-1] == value {
			continue
		}
		distinct++
		// The last right value under a long run of mistyped ones shows by the gap above it. In
		// a band of its own, the rows that follow it cannot be outnumbered by deleted ones.
		endsGap := distinct > 1 && above-value > 2*widestGap
		if endsGap {
			widestGap = above - value
			b = append(b, band{From: above})
		}
		above = value
		if distinct < due && i > 0 && !endsGap {
			continue
		}
		b = append(b, band{From: value})
		due = distinct + 1
		if distinct >= narrowBands {
			due = 2 * distinct
		}
	}
	return append(slices.Compact(b), band{From: lowest}).filledWith(values)
}

// filledWith returns bands with the same limits, which hold these values.
func (b bands) filledWith(values []float64) bands {
	filled := make(bands, len(b))
	for i := range b {
		filled[i].From = b[i].From
	}
	for _, value := range values {
		at := sort.Search(len(b)-1, func(i int) bool { return b[i].From <= value })
		filled[at].Rows++
		filled[at].Digest += digestOf(value)
	}
	return filled
}

// digestOf mixes all bits of a value, so that 1 and 4 do not add up to the same as 2 and 3.
func digestOf(value float64) uint32 {
	var text [8]byte
	binary.BigEndian.PutUint64(text[:], math.Float64bits(value))
	return uint32(xxhash.Sum64(text[:]))
}

// fallback says which rows under a mark are sent after all.
type fallback struct {
	// needed is set if any are. Those are all from a value up, since correcting a run of cursors gives rows each other's values.
	needed bool
	from   float64
	// tooLow counts the rows that have turned up under all others, and are not sent.
	tooLow int
}

// fallbackFrom compares the values that are under a mark now with its bands. markIsGone says that no row reaches the mark any more.
func fallbackFrom(m mark, values []float64, markIsGone bool) (f fallback) {
	if len(m.Bands) == 0 {
		// There is no mark yet, or it was saved before there were bands.
		return fallback{needed: markIsGone, from: lowest}
	}
	for i, now := range m.Bands.filledWith(values) {
		before := m.Bands[i]
		switch {
		case now.Digest == before.Digest || now.Rows == 0:
		case now.Rows < before.Rows && !markIsGone:
			// A band loses rows whenever they are updated or deleted.
		case now.From == lowest && len(m.Bands) > 1 && !markIsGone:
			// A row under all others is just old, unless the mark is the only value to go by, or was corrected.
			f.tooLow = now.Rows
		default:
			f.needed = true
			f.from = now.From
		}
	}
	if m.Unsent {
		f.needed = f.needed || markIsGone
		f.from = lowest
	}
	return f
}

func (f fallback) sends(order normalize.Cursor) bool { return f.needed && order.Float() >= f.from }

func (f fallback) sendsAll() bool { return f.needed && f.from == lowest }
