package grid

import (
	"iter"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Texts returns each cell as text.
func Texts(row sheetcell.Row) (texts []string) {
	for _, cell := range row {
		texts = append(texts, cell.String())
	}
	return texts
}

// HeaderAt returns a header without the spaces around it, or nothing for a column that has none.
func HeaderAt(header []string, at int) string {
	if at < 0 || at >= len(header) {
		return ""
	}
	return strings.TrimSpace(header[at])
}

// IsEntry reports whether a person has put something in a cell. Formulas and
// unticked boxes do not count, since they are often filled down far beyond the last row.
func IsEntry(cell sheetcell.Cell) bool {
	unticked := cell.Kind == sheetcell.Boolean && cell.Text != "true"
	spaces := cell.Kind == sheetcell.Text && strings.TrimSpace(cell.Text) == ""
	return cell.Typed() && !unticked && !spaces
}

// WithoutUnticked empties a row's unticked boxes, and returns it.
func WithoutUnticked(row sheetcell.Row) sheetcell.Row {
	for at, cell := range row {
		if cell.Kind == sheetcell.Boolean && cell.Typed() && cell.Text != "true" {
			row[at] = sheetcell.Cell{}
		}
	}
	return row
}

// HasEntries reports whether a row has an entry in any of the columns.
func HasEntries(row sheetcell.Row, columns []int) bool {
	return slices.ContainsFunc(columns, func(at int) bool { return IsEntry(row.At(at)) })
}

// AnyCell reports whether any of the rows has a cell in a column that passes a test.
func AnyCell(rows []sheetcell.Packed, at int, test func(sheetcell.Cell) bool) bool {
	return slices.ContainsFunc(rows, func(row sheetcell.Packed) bool { return test(row.At(at)) })
}

// AnyRow reports whether any of the rows passes a test.
func AnyRow(rows []sheetcell.Packed, test func(sheetcell.Row) bool) bool {
	for _, row := range Unpacked(rows) {
		if test(row) {
			return true
		}
	}
	return false
}

// Unpacked visits the cells of each row, with its index. A row's memory is reused for the next.
func Unpacked(rows []sheetcell.Packed) iter.Seq2[int, sheetcell.Row] {
	return func(visit func(int, sheetcell.Row) bool) {
		var cells sheetcell.Row
		for i, row := range rows {
			cells = row.Unpack(cells)
			if !visit(i, cells) {
				return
			}
		}
	}
}

// IsNumber is a test for AnyCell.
func IsNumber(cell sheetcell.Cell) bool { return cell.Kind == sheetcell.Number }

// StatusHeader heads the column in which a sync tells of a row's trouble. If it is taken, ours is _status_2, _status_3 and so on.
const StatusHeader = "_status"

var (
	statusHeaders = lazy.Regexp(`^` + StatusHeader + `(_[0-9]+)?$`)
	// statusTexts must match every status that this or an earlier release writes, or that status is never cleared.
	statusTexts = lazy.Regexp(`(?s)^(Not saved: .+|Not deleted: .*\.|Sync halted: .*sheetsync sync.*|.+ is not synced: .+\.|` +
		`Rounded: .+ was typed as .+\.|Back without related rows of .+ the archive\.|` +
		`Conflict: .*(this row was deleted| replaced .+ from the | here, but the ).*\.)$`)
)

// IsStatusHeader reports whether a header could be that of the status column.
func IsStatusHeader(text string) bool { return statusHeaders().MatchString(sheetcell.Fold(text)) }

// IsStatus reports whether a cell holds a text that a sync writes.
func IsStatus(cell sheetcell.Cell) bool {
	return cell.Kind == sheetcell.Text && !cell.Formula && statusTexts().MatchString(cell.Text)
}

// IsPeoples reports whether a cell of the status column holds something that no sync wrote.
func IsPeoples(cell sheetcell.Cell) bool { return cell != sheetcell.Cell{} && !IsStatus(cell) }
