package sparql

import (
	"errors"
	"fmt"
	"math"

	"github.com/sheetsync/sheetsync/internal/rdf"
)

// The limits on a query's text.
const (
	maxQueryBytes = 1 << 20
	maxDepth      = 64   // of brackets of any kind
	maxParts      = 4000 // patterns, steps of paths, clauses, operators and calls
	maxVariables  = 1024
	maxRegexBytes = 10_000
	// maxRegexSize is for one regular expression, and for all those in a query's text together. See regexSize.
	maxRegexSize = 100_000
	// All IRIs, with their prefixes spelled out, may have baseIRIBytes, and iriBytesPerByte for each byte of the query.
	baseIRIBytes    = 256 << 10
	iriBytesPerByte = 32
)

// The limits on one run.
const (
	maxSolutions   = 5_000_000 // in one table
	maxTextBytes   = 16 << 20  // of one computed text
	maxNumberBytes = 1000
)

// growingLimit is higher on a larger graph, so that a runaway query on a small one ends soon and in little memory.
type growingLimit struct{ base, perTriple, most int }

func (l growingLimit) on(g *rdf.Graph) int { return min(l.base+l.perTriple*g.Len(), l.most) }

var (
	cellLimit     = growingLimit{10_000_000, 100, 50_000_000}  // in all tables
	stepLimit     = growingLimit{40_000_000, 500, math.MaxInt} // a step is about as much work as matching one triple
	computedLimit = growingLimit{64 << 20, 1 << 10, 512 << 20} // bytes of all the computed terms that are kept
)

const unlimited = math.MaxInt32

// ErrTooLarge is wrapped by the error of a run that passes a limit.
var ErrTooLarge = errors.New("the query is too large for this data")

const joinAdvice = "check that its patterns are joined by shared variables, or make them narrower"

var (
	errSolutions = fmt.Errorf("%w: it has more than %d solutions; %s", ErrTooLarge, maxSolutions, joinAdvice)
	errCells     = fmt.Errorf("%w: its solutions have too many cells; %s", ErrTooLarge, joinAdvice)
	errSteps     = fmt.Errorf("%w: it tries too many combinations; %s", ErrTooLarge, joinAdvice)
	errText      = fmt.Errorf(
		"%w: it computes a text of more than %d MiB; check its CONCAT, GROUP_CONCAT and REPLACE calls",
		ErrTooLarge,
		maxTextBytes>>20,
	)
	errComputed = fmt.Errorf("%w: it computes too many values, or too long ones; %s", ErrTooLarge, joinAdvice)
)
