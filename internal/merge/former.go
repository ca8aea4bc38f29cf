package merge

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// Former has a digest of each of a row's last few states, oldest first. By those, an old version of either side is told from new edits.
// A digest is 4 bytes, big-endian. Its lowest bit is set if it was the store that changed the row next.
type Former string

const (
	digestBytes  = 4
	formerStates = 16
	byStore      = 1
)

// digestOf goes by the columns' names and passes over blanks, so that it outlasts a new column.
func digestOf(row Row, names []string) uint32 {
	var sum uint64
	for column, value := range row {
		if value != "" {
			sum += xxhash.Sum64String(names[column] + "\x00" + value)
		}
	}
	return uint32(sum) &^ byStore
}

// With adds the state that the row had until one side changed it. If that is the last one already, it takes its place.
func (f Former) With(row Row, names []string, changedBy Side) Former {
	digest := digestOf(row, names)
	if len(f) >= digestBytes && f.before(len(f))&^byStore == digest {
		f = f[:len(f)-digestBytes]
	}
	if changedBy == Store {
		digest |= byStore
	}
	kept := f[max(0, len(f)-(formerStates-1)*digestBytes):]
	return Former(binary.BigEndian.AppendUint32([]byte(kept), digest))
}

// before returns the digest that ends at a byte.
func (f Former) before(end int) uint32 {
	return binary.BigEndian.Uint32([]byte(f[end-digestBytes : end]))
}

// pastState says how often a row has been in some state, and which sides have changed it since the last time.
type pastState struct {
	times                      int
	storeChanged, sheetChanged bool
}

func (f Former) find(version Row, names []string) (past pastState) {
	sought := digestOf(version, names)
	for end := len(f); end >= digestBytes; end -= digestBytes {
		digest := f.before(end)
		if past.times == 0 {
			past.storeChanged = past.storeChanged || digest&byStore != 0
			past.sheetChanged = past.sheetChanged || digest&byStore == 0
		}
		if digest&^byStore == sought {
			past.times++
		}
	}
	return past
}

// RollsBack reports whether the row once was as the tab has it now, and the store has changed it since.
func (k Known) RollsBack(row *SheetRow, names []string) bool {
	if k.Former == "" {
		return false
	}
	now := Known{Values: row.Values, Labels: row.Labels}
	past := k.Former.find(now.Version(), names)
	return past.times > 0 && past.storeChanged
}

// Purged has a digest of each of the rows that the store deleted last, oldest first. An old version of the tab still has those rows.
type Purged []byte

const purgedRows = 2000

// With adds a row.
func (p Purged) With(row Row, names []string) Purged {
	kept := p[max(0, len(p)-(purgedRows-1)*digestBytes):]
	return binary.BigEndian.AppendUint32(kept, digestOf(row, names))
}

// countPurged returns how many of some new rows are ones that the store has deleted, and that have no verdict.
func (p *planner) countPurged(unmatched []int) (n int) {
	if len(p.Purged) == 0 || len(unmatched) == 0 {
		return 0
	}
	digests := map[uint32]bool{}
	for at := 0; at+digestBytes <= len(p.Purged); at += digestBytes {
		digests[binary.BigEndian.Uint32(p.Purged[at:])] = true
	}
	for _, i := range unmatched {
		row := &p.Sheet[i]
		if digests[digestOf(row.Values, p.names)] && p.Base.Known(p.standInKey(row)).Verdict == "" {
			n++
		}
	}
	return n
}
