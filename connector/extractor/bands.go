package extractor

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"
)

// A mistyped high cursor becomes the mark, and the rows that follow it turn up under the mark. To notice them, a
// state divides the values under its mark into bands, and keeps a count and a digest of each.

// narrowBands is how many of the highest values get a band each. Under those, each band has as many values as all above it.
const narrowBands = 8

// lowest is under any cursor.
const lowest = -math.MaxFloat64

// band stands for the cursors from a value up to the next band, or to the mark. Values are those of normalize.Cursor.Float.
type band struct {
	From float64 `json:"from"`
	Rows int     `json:"rows,omitzero"`
	// Digest is the sum of the values' digests, and Check the sum of the digests of those.
	Digest uint32 `json:"digest,omitzero"`
	Check  uint32 `json:"check,omitzero"`
}

// bands are in order from the highest. The last starts at lowest, and had no rows when they were made.
type bands []band

// divide makes the bands for the values under a mark, which are sorted.
func divide(values []float64) (b bands) {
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
		in := &filled[b.indexOf(value)]
		in.Rows++
		in.Digest += digestOf(value)
		in.Check += checkOf(digestOf(value))
	}
	return filled
}

func (b bands) indexOf(value float64) int {
	return sort.Search(len(b)-1, func(i int) bool { return b[i].From <= value })
}

// gainedOnly reports whether a value is all that a band has gained since before, be it in place of one other value.
func (b band) gainedOnly(value float64, before band) bool {
	gained := digestOf(value)
	lost := before.Digest + gained - b.Digest
	switch b.Rows - before.Rows {
	case 0:
		return b.Check == before.Check+checkOf(gained)-checkOf(lost)
	case 1:
		return lost == 0 && b.Check == before.Check+checkOf(gained)
	}
	return false
}

// digestOf mixes all bits of a value, so that 1 and 4 do not add up to the same as 2 and 3.
func digestOf(value float64) uint32 { return mix(math.Float64bits(value)) }

func checkOf(digest uint32) uint32 { return mix(uint64(digest)) }

func mix(bits uint64) uint32 {
	var text [8]byte
	binary.BigEndian.PutUint64(text[:], bits)
	return uint32(xxhash.Sum64(text[:]))
}
