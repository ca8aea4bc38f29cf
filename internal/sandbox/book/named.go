package book

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/sandbox/a1"
	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

var rangeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL\pN_.]*$`) })

func (b *Book) namedRange(match func(wire.NamedRange) bool) *wire.NamedRange {
	if i := slices.IndexFunc(b.named, match); i >= 0 {
		return &b.named[i]
	}
	return nil
}

func (b *Book) namedRangeWithID(id string) *wire.NamedRange {
	return b.namedRange(func(n wire.NamedRange) bool { return n.NamedRangeID == id })
}

func (tx *Tx) checkNamedRange(n wire.NamedRange) error {
	if !rangeName().MatchString(n.Name) || utf8.RuneCountInString(n.Name) > 250 || a1.LooksLikeReference(n.Name) ||
		strings.EqualFold(n.Name, "true") ||
		strings.EqualFold(n.Name, "false") {
		return wire.Invalid("The name given to this range is invalid.")
	}
	namesake := tx.namedRange(func(other wire.NamedRange) bool { return strings.EqualFold(other.Name, n.Name) })
	if namesake != nil && namesake.NamedRangeID != n.NamedRangeID {
		return guard(wire.Invalid("Cannot add named range with name %s, a named range with that name already exists.", n.Name))
	}
	_, err := tx.clipped(n.Range)
	return err
}

func (tx *Tx) addNamedRange(n wire.NamedRange) (*wire.OneNamedRange, error) {
	if n.NamedRangeID == "" {
		n.NamedRangeID = strconv.Itoa(tx.freshID(func(id int) bool { return tx.namedRangeWithID(strconv.Itoa(id)) != nil }))
	}
	if tx.namedRangeWithID(n.NamedRangeID) != nil {
		return nil, guard(wire.Invalid("Cannot add named range with id %s, a named range with that id already exists.", n.NamedRangeID))
	}
	if err := tx.checkNamedRange(n); err != nil {
		return nil, err
	}
	tx.named = append(tx.named, n)
	return &wire.OneNamedRange{NamedRange: n}, nil
}

func (tx *Tx) updateNamedRange(r *wire.UpdateNamedRangeRequest) error {
	mask, err := updateMask[wire.NamedRange](r.Fields)
	if err != nil {
		return err
	}
	n := tx.namedRangeWithID(r.NamedRange.NamedRangeID)
	if n == nil {
		return wire.Invalid("No named range with id: %s", r.NamedRange.NamedRangeID)
	}
	updated := wire.Merge(*n, r.NamedRange, mask)
	if err := tx.checkNamedRange(updated); err != nil {
		return err
	}
	*n = updated
	return nil
}

func (tx *Tx) deleteNamedRange(id string) error {
	if tx.namedRangeWithID(id) == nil {
		return wire.Invalid("No named range with id: %s", id)
	}
	tx.named = slices.DeleteFunc(tx.named, func(n wire.NamedRange) bool { return n.NamedRangeID == id })
	return nil
}
