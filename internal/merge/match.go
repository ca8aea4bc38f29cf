package merge

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/keyed"
)

// matching pairs the rows of the sheet with those of the base.
type matching struct {
	// keys has the real key of each row of the sheet, and rowsWithKey counts the rows that have each key.
	keys        []string
	rowsWithKey *keyed.Map[int]
	// missing are the keys that have a base and no row.
	missing []string
	// unmatched has the indexes of the rows that match no row of the base or the store: those that are new, and those that repeat
	// another's key.
	unmatched   []int
	isUnmatched []bool
	// inStep is set for a row that both sides have as its base does, which leaves nothing to plan.
	inStep []bool
	// formerKeys has, for a row whose key was retyped or cleared, the key that it had. rekeyed has that row by its former key.
	formerKeys map[int]string
	rekeyed    map[string]*SheetRow
	// maybeRekeyed has the missing keys at whose position there is now a row with an unreadable or repeated key. That may be their row,
	// so they are not deleted.
	maybeRekeyed map[string]bool
}

// InScope visits the base, or that part of it which is being merged.
func (in *Input) InScope(visit func(string, Known) bool) {
	if in.Scope == nil {
		in.Base.All(visit)
		return
	}
	// A pull may have given a row a key that nobody looked for.
	keys := slices.Clip(in.Scope)
	for key := range in.Store.All {
		keys = append(keys, key)
	}
	for _, key := range keys {
		if entry, exists := in.Base.rows.Lookup(key); exists && !visit(key, entry.known()) {
			return
		}
	}
}

// findKeys gives each row of the sheet its real key.
func (p *planner) findKeys() {
	aliases := map[string]string{}
	for key, known := range p.InScope {
		if known.Alias != "" {
			aliases[known.Alias] = key
		}
	}
	p.keys, p.rowsWithKey = make([]string, len(p.Sheet)), keyed.New[int](len(p.Sheet))
	for i := range p.Sheet {
		key := p.Sheet[i].Key
		if stored, isAlias := aliases[key]; isAlias {
			key = stored
		}
		if p.StoreWinsFirstSync && !p.Report && p.rowsWithKey.At(key) > 0 {
			key = ""
		}
		p.keys[i] = key
		if key != "" {
			p.rowsWithKey.Set(key, p.rowsWithKey.At(key)+1)
		}
	}
	if p.Report {
		p.disownRepeats()
	}
}

func (p *planner) matchKeys() {
	p.findKeys()
	missing := map[string]bool{}
	for key, known := range p.InScope {
		if p.rowsWithKey.At(key) == 0 && (known.Values != nil || p.Store.At(key) == nil) {
			missing[key] = true
		}
	}
	p.isUnmatched, p.inStep = make([]bool, len(p.Sheet)), make([]bool, len(p.Sheet))
	for i, key := range p.keys {
		row := &p.Sheet[i]
		known := p.Base.Known(key)
		stored := p.Store.At(key)
		alone := p.rowsWithKey.At(key) == 1
		base := known.Values
		p.inStep[i] = alone && p.isInStep(row, known, stored)
		if row.Values == nil || (alone && (base != nil || stored != nil)) || (base != nil && p.content(base) == p.content(row.Values)) {
			continue
		}
		p.unmatched = append(p.unmatched, i)
		p.isUnmatched[i] = true
		if len(missing) > 0 {
			delete(missing, p.standInKey(row))
		}
	}
	p.missing = slices.Sorted(maps.Keys(missing))
}

// isInStep reports whether both sides have a row as its base does.
func (p *planner) isInStep(row *SheetRow, known Known, stored Row) bool {
	sameValues := known.Values != nil && slices.Equal(row.Values, known.Values) && slices.Equal(stored, known.Values)
	return sameValues && known.plain() && row.plain() && row.Labels == known.Labels && !p.hasOutdatedLabel(row)
}

// standInKey is the key under which the base keeps a verdict on a row that has none of its own.
func (p *planner) standInKey(row *SheetRow) string {
	sum := sha256.Sum256([]byte(row.Key + "\x00" + p.content(row.Values)))
	return "\x00" + hex.EncodeToString(sum[:12])
}

// IsStandIn reports whether a key is one that no row shows, made for a row that the store does not have.
func IsStandIn(key string) bool { return strings.HasPrefix(key, "\x00") }

// findRekeyedRows spots the rows whose key was retyped or cleared: they have the position and the values of a missing row. Taking one
// for a delete and an insert would lose the columns that the sheet does not show, and the reverse mistake would hand those to another
// record.
func (p *planner) findRekeyedRows() {
	p.formerKeys = map[int]string{}
	p.rekeyed = map[string]*SheetRow{}
	p.maybeRekeyed = map[string]bool{}
	gaps, unmatchedIn := p.findGaps()
	// standsFor has the missing keys that each unmatched row may stand for. unclaimed has the other missing keys, by the key above them.
	standsFor, unclaimed := map[int][]string{}, map[string][]string{}
	for keyAbove, gone := range gaps {
		keys, rows := map[string][]string{}, map[string][]int{}
		for _, key := range gone {
			if content := p.content(p.Base.Values(key)); content != "" && p.Store.At(key) != nil {
				keys[content] = append(keys[content], key)
			}
		}
		for _, i := range unmatchedIn[keyAbove] {
			content := p.content(p.Sheet[i].Values)
			rows[content] = append(rows[content], i)
		}
		for content, alike := range keys {
			for n := 0; n < len(alike) && len(rows[content]) == len(alike); n++ {
				i := rows[content][n]
				p.formerKeys[i] = alike[n]
				p.rekeyed[alike[n]] = &p.Sheet[i]
				standsFor[i] = alike[n : n+1 : n+1]
			}
		}
		doubtful := slices.IndexFunc(unmatchedIn[keyAbove], func(i int) bool {
			row := &p.Sheet[i]
			return p.formerKeys[i] == "" && !p.Report &&
				(p.rowsWithKey.At(p.keys[i]) > 1 || (row.Key == "" && (row.Fault != "" || !slices.ContainsFunc(p.Key, p.supplied))))
		})
		for _, key := range gone {
			switch {
			case p.rekeyed[key] != nil:
			case doubtful >= 0:
				i := unmatchedIn[keyAbove][doubtful]
				p.maybeRekeyed[key] = true
				standsFor[i] = append(standsFor[i], key)
			default:
				unclaimed[keyAbove] = append(unclaimed[keyAbove], key)
			}
		}
	}
	p.RowOrder = append(make([]string, 0, len(p.Sheet)), unclaimed[""]...)
	for i, key := range p.keys {
		if p.isUnmatched[i] {
			p.RowOrder = append(p.RowOrder, standsFor[i]...)
		} else if key != "" {
			p.RowOrder = append(append(p.RowOrder, key), unclaimed[key]...)
			delete(unclaimed, key)
		}
	}
}

// supplied reports whether a new row need not have a value in a column of the key.
func (p *planner) supplied(column int) bool { return p.Assigned || p.Columns[column].Minted }

// findGaps groups the missing keys and the unmatched rows by their position, which is given as the nearest key above that is still
// there.
func (p *planner) findGaps() (gaps map[string][]string, unmatchedIn map[string][]int) {
	if len(p.missing) == 0 {
		return nil, nil
	}
	gaps, unmatchedIn = map[string][]string{}, map[string][]int{}
	keyAbove, wasListed := "", make(map[string]bool, len(p.Previous))
	for _, key := range p.Previous {
		if p.rowsWithKey.At(key) > 0 {
			keyAbove = key
		} else if p.Base.Values(key) != nil && !wasListed[key] {
			gaps[keyAbove] = append(gaps[keyAbove], key)
		}
		wasListed[key] = true
	}
	keyAbove = ""
	for i, key := range p.keys {
		if p.isUnmatched[i] {
			unmatchedIn[keyAbove] = append(unmatchedIn[keyAbove], i)
		} else if wasListed[key] {
			keyAbove = key
		}
	}
	return gaps, unmatchedIn
}

// content is equal for rows that differ only in key and formulas. It is empty if there is nothing else.
func (p *planner) content(row Row) string {
	text := make([]byte, 0, 512)
	for column, value := range row {
		if value != "" && !p.isKey[column] && !p.Columns[column].Formula {
			text = append(binary.AppendUvarint(binary.AppendUvarint(text, uint64(column)), uint64(len(value))), value...)
		}
	}
	return string(text)
}
