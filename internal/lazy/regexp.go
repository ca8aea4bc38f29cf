// Package lazy puts off work that most runs never need, so that every command starts small.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles the pattern when it is first called, and panics if that fails.
// It is for package variables, which would otherwise all be compiled at each start.
// If it were inlined, the binary would hold a copy of its closures for each of them.
//
//go:noinline
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
