// Package terminal shows people's data to a person, in a way that no cell can drive the terminal.
package terminal

import (
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// CellWidth is the most of a value that a grid shows.
const CellWidth = 40

// Is reports whether a standard stream is a terminal, or is a writer that wraps one.
func Is(stream any) bool {
	if wrapper, wraps := stream.(interface{ Unwrap() io.Writer }); wraps {
		stream = wrapper.Unwrap()
	}
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// NewGrid returns a table that shows its headers as they are.
// As a table.Writer, it would keep all the library's other formats in the binary.
func NewGrid() *table.Table {
	grid := &table.Table{}
	grid.SetStyle(table.StyleLight)
	grid.Style().Format.Header = text.FormatDefault
	return grid
}

// Cell returns a value that is safe, and cut to fit a grid.
func Cell(value string) string { return text.Snip(Safe(value), CellWidth, "…") }

// Safe spells out the characters that are not graphic.
func Safe(value string) string {
	var safe strings.Builder
	for _, character := range value {
		if strconv.IsGraphic(character) {
			safe.WriteRune(character)
		} else {
			quoted := strconv.QuoteRune(character)
			safe.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return safe.String()
}
