package read

import "github.com/sheetsync/sheetsync/internal/sheetcell"

// Size is how much a tab held when it was last read. The zero value is that of a tab that has not been read.
type Size struct {
	// Cells counts them up to the last filled one of each row, and Bytes is about their size as plain values.
	Cells, Bytes int
	HasFormulas  bool
	known        bool
	// formatBytes is what a reading in detail took beyond the values: the formats and rules of a grid that may be nearly empty.
	formatBytes int
}

const (
	// A small tab is worth reading in detail to save a call.
	smallCells, smallBytes = 10_000, 500_000
	// mostFormatBytes is about what a new tab takes in detail, with a number format in every cell.
	mostFormatBytes = 2_500_000
	// smallGrid is a little more than a new tab has.
	smallGrid = 30_000
	// smallGrids take about 50 MB in detail if they are full.
	smallGrids = 4 * smallGrid
	// What a cell takes in a reply beside its text, as a plain value and in detail.
	plainCellBytes, numberBytes, detailedCellBytes = 3, 7, 130
)

func (s *Size) add(row sheetcell.Row) {
	s.Cells += len(row)
	for _, cell := range row {
		s.Bytes += plainCellBytes + len(cell.Text)
		if cell.Kind == sheetcell.Number {
			s.Bytes += numberBytes
		}
	}
}

// Grow notes that the tab has at least so many cells by now.
func (s *Size) Grow(cells int) {
	if cells > s.Cells {
		s.Bytes += (cells - s.Cells) * (plainCellBytes + numberBytes)
		s.Cells = cells
	}
}

// IsSmall reports whether the tab is known to be.
func (s Size) IsSmall() bool {
	return s.known && s.Cells <= smallCells && s.Bytes <= smallBytes && s.formatBytes < mostFormatBytes
}

// CellsInDetail is how many filled cells would take as long to read in detail as the tab does.
func (s Size) CellsInDetail() int { return s.Cells + s.formatBytes/detailedCellBytes }

// valuesInDetail is about the bytes that the filled cells take in detail, which has each text three times.
func (s Size) valuesInDetail() int { return 3*s.Bytes + detailedCellBytes*s.Cells }

// IsLarge reports whether the tab is known not to be small.
func (s Size) IsLarge() bool { return s.known && !s.IsSmall() }

// mayBeSmall goes by the cells of the grid until more is known. The tabs that share a call are read for the first time
// together, so they are taken to be alike, and must then be small in all.
func (s Size) mayBeSmall(grid, tabs int) bool {
	if s.known {
		return s.IsSmall()
	}
	return grid <= smallGrid && grid*tabs <= smallGrids
}

// likelyCells allows for growth, but not for all of a grid that is mostly empty.
func (s Size) likelyCells(grid int) int {
	switch {
	case !s.known && grid > smallGrid:
		return grid
	case !s.known:
		return grid / 10
	}
	return min(grid, 2*s.Cells+100)
}

// PollBytes is about what Google sends for one reading. Formulas take three calls, or one in detail.
func (s Size) PollBytes() int {
	switch {
	case !s.HasFormulas:
		return s.Bytes
	case s.IsSmall():
		return s.valuesInDetail() + s.formatBytes
	}
	return 3 * s.Bytes
}
