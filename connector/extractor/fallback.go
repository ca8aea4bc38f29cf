package extractor

import (
	"math"
	"slices"
)

// fallback picks the rows under a mark that are sent after all.
type fallback struct {
	// near has the records above nearAbove that the last run saw. Any other there is sent if its value is at least nearFrom.
	near                tally
	nearAbove, nearFrom float64
	// Further down, rows are known by their values alone. Those with a gained value are sent, and all from farFrom up.
	gained  []float64
	farFrom float64
	// Rows that turn up under all others are just old, and wait until the mark is in doubt. tooLow counts the
	// new ones. All those under waitingUnder go on waiting, and all those under releasedUnder are sent.
	tooLow                      int
	waitingUnder, releasedUnder float64
	// sent counts the picked rows that were sent.
	sent int
}

// fallbackFrom compares the values that are under a mark now with its bands. markIsGone says that no row reaches the mark any more.
// A mark without bands, such as one of an earlier release, has nothing to compare with, and picks no row.
func fallbackFrom(m mark, values []float64, markIsGone bool) *fallback {
	never := math.Inf(1)
	f := &fallback{near: tally{}, nearAbove: m.NearAbove, nearFrom: never, farFrom: never, waitingUnder: lowest, releasedUnder: lowest}
	if len(m.Bands) == 0 {
		return f
	}
	f.near.add(m.Near)
	if m.UnsentUnder != nil {
		f.waitingUnder = *m.UnsentUnder
	}
	filled := m.Bands.filledWith(values)
	explained := make([]bool, len(filled))
	for _, value := range values {
		if i := filled.indexOf(value); !explained[i] && filled[i] != m.Bands[i] && filled[i].gainedOnly(value, m.Bands[i]) {
			explained[i] = true
			f.gained = append(f.gained, value)
		}
	}
	for i, now := range filled {
		shrank := now.Rows < m.Bands[i].Rows
		switch {
		case now == m.Bands[i] || now.Rows == 0:
		case shrank && !markIsGone:
			// A band loses rows whenever they are updated or deleted.
		case now.From == lowest && i > 0 && !markIsGone:
			f.tooLow = now.Rows
			f.waitingUnder = max(f.waitingUnder, filled[i-1].From)
		case shrank || explained[i]:
			f.nearFrom = now.From
		default:
			// Correcting a run of cursors gives rows each other's values, so the bands above may only look unchanged.
			f.nearFrom = now.From
			f.farFrom = now.From
		}
	}
	if markIsGone || f.nearFrom != never {
		f.releasedUnder = f.waitingUnder
		f.waitingUnder = lowest
	}
	return f
}

// picks sees each record under the mark once.
func (f *fallback) picks(value float64, hash uint64) bool {
	switch {
	case value < f.waitingUnder:
		return false
	case value < f.releasedUnder:
		return true
	case value > f.nearAbove:
		return value >= f.nearFrom && !f.near.take(nearHash(value, hash))
	}
	return value >= f.farFrom || slices.Contains(f.gained, value)
}
