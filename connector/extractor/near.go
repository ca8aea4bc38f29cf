package extractor

import (
	"maps"
	"slices"
)

// nearRows is the most records under a mark whose hashes a state keeps.
const nearRows = 1000

// nearRecords gathers the records just under a mark, so that a later read can send a row that turns up among them without the others.
type nearRecords struct {
	// above is the limit of their values, and previewed counts the rows that had each value before any was read.
	above     float64
	previewed map[float64]int
	seen      map[float64]hashes
}

// newNearRecords takes the values under a mark, which are sorted.
func newNearRecords(values []float64) nearRecords {
	n := nearRecords{above: lowest, previewed: map[float64]int{}, seen: map[float64]hashes{}}
	if far := len(values) - nearRows; far > 0 {
		n.above = values[far-1]
		values = values[far:]
	}
	for _, value := range values {
		if value > n.above {
			n.previewed[value]++
		}
	}
	return n
}

func (n nearRecords) see(value float64, hash uint64) {
	if n.previewed[value] > 0 {
		n.seen[value] = n.seen[value].with(nearHash(value, hash))
	}
}

// hashes leaves out a value that gained a row during the read, since that row may not have been sent.
func (n nearRecords) hashes() (all hashes) {
	for _, value := range slices.Sorted(maps.Keys(n.seen)) {
		if n.seen[value].len() <= n.previewed[value] {
			all = append(all, n.seen[value]...)
		}
	}
	return all
}

// nearHash tells apart records that look alike, but for the value of their cursor.
func nearHash(value float64, hash uint64) uint64 { return hash + uint64(digestOf(value)) }
