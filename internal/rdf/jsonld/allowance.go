package jsonld

import (
	"errors"
	"fmt"

	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/rdf"
)

// A document may stand for baseValues, and one more for each bytesPerValue of its size. Pods send 13 bytes or more for a value.
const (
	baseValues    = 250_000
	bytesPerValue = 10
)

// Contexts may add baseGrowth bytes to all of a document's strings, and growthPerByte more for each byte of its size.
const (
	baseGrowth    = 32 << 20
	growthPerByte = 32
)

// Costs are in bytes of memory, roughly, or in the time that it takes to fill them.
const (
	valueCost = 512
	// listMemberCost is on top of the member's own, for its blank node and its second triple.
	listMemberCost = 2 * valueCost
	definitionCost = 128
	copiedTermCost = 8
	// keptCopyCost, for each context around, takes the place of copiedTermCost where that is more. It bounds the copies that are held at
	// once.
	keptCopyCost = 2
)

// The limits that do not grow with a document.
const (
	// MaxDepth limits the nesting of arrays and objects.
	MaxDepth        = 200
	maxListMembers  = 100_000
	maxContextTerms = 20_000
)

// ErrTooLarge is wrapped by the error of a document that is past a limit.
var ErrTooLarge = errors.New("it expands to too much")

var (
	errLongList     = fmt.Errorf("%w: a list has more than the limit of %d members", ErrTooLarge, maxListMembers)
	errLargeContext = fmt.Errorf("%w: its contexts have more than the limit of %d entries at one place", ErrTooLarge, maxContextTerms)
)

// allowance is what a document may cost to read. A few bytes of JSON-LD can stand for a long IRI or for much work, so a limit on its
// size is not enough: a prefix of 200 kB that 12,000 ids use comes to 2.4 GB.
type allowance struct{ values, spent, growth, grown int64 }

func allowanceFor(data []byte) *allowance {
	size := int64(len(data))
	return &allowance{values: baseValues + size/bytesPerValue, growth: baseGrowth + size*growthPerByte}
}

// grow pays for what contexts may add to a string. Many strings can each stay below the length that counts as a value.
func (a *allowance) grow(bytes int) error {
	a.grown += int64(bytes)
	if a.grown > a.growth {
		return fmt.Errorf("%w: its contexts could add more than %d MiB to its strings, the limit for its size", ErrTooLarge, a.growth>>20)
	}
	return nil
}

func (a *allowance) spend(cost int64) error {
	a.spent += cost
	if a.spent > a.values*valueCost {
		return fmt.Errorf("%w: with its IRIs, lists and contexts written out it has more than %d values, the limit for its size",
			ErrTooLarge, a.values)
	}
	return nil
}

// spendOnValues pays for each JSON value in a document, before any is decoded.
func (a *allowance) spendOnValues(data []byte) error {
	return jsonscan.Walk(data, func([][]byte) error { return a.spend(valueCost) })
}

// spendOnTriple pays for the text of a triple. Its terms may share their memory with others, but each use of them takes time.
func (a *allowance) spendOnTriple(t rdf.Triple) error {
	return a.spend(textCost(len(t.Subject.Value) + len(t.Predicate.Value) + len(t.Object.Value) + len(t.Object.Datatype) +
		len(t.Object.Language)))
}

// textCost rounds down, since the cost of a value includes a text of any usual length.
func textCost(length int) int64 { return int64(length / valueCost * valueCost) }
