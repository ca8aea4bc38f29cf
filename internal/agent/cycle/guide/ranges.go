package guide

import (
	"math"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// Warnings and highlights are ranges of a tab. They follow a column that is dragged, but may stay behind when it is cut and pasted.

const (
	// warningMark starts the description of each warning, which has at most longestName characters of its column's name.
	warningMark = "sheetsync: "
	longestName = 100
)

// heldFill is a light red. The tests are of text, since Google reads a formula by the spreadsheet's locale.
var (
	heldFill   = [3]float64{1, 0.8, 0.8}
	highlights = []gsheets.Highlight{
		{Test: "TEXT_STARTS_WITH", Text: strings.TrimSpace(merge.HeldPrefix), Fill: heldFill},
		{Test: "TEXT_CONTAINS", Text: "is not synced:", Fill: heldFill},
	}
)

// column returns the range for a column. It takes in the header if it may, so that a row inserted at the top is inside.
func (in Input) column(at int) gsheets.Range {
	cells := gsheets.Range{Tab: in.Found.Tab.ID, Top: in.HeaderRow, Left: at, Right: at + 1}
	if !in.Found.Tab.MayEditCell(in.HeaderRow, at) {
		cells.Top++
	}
	return cells
}

// isColumn reports whether a range still has the shape that we gave it, and may be changed.
func (in Input) isColumn(r gsheets.Range) bool {
	return r.Right == r.Left+1 && (r.Bottom == 0 || r.Bottom >= in.Found.Tab.Rows) && in.Found.Tab.MayEdit(r)
}

// isLeftBehind reports whether a range is where its column was, and not where that is now.
func (in Input) isLeftBehind(r gsheets.Range, was, now int) bool {
	return r.Left == was && was != now && in.Found.Tab.MayEdit(in.column(now))
}

func (p *Plan) addWarnings(in Input) {
	for _, found := range in.Found.Protections {
		isOurs := slices.ContainsFunc(in.Placed.Columns, func(c Column) bool { return c.Warning != "" && c.Warning == found.Description })
		if !isOurs || !found.WarningOnly || !in.isColumn(found.Range) {
			continue
		}
		i := slices.IndexFunc(in.Wanted.Columns, func(c Column) bool { return c.Warning == found.Description })
		if i < 0 {
			p.add(gsheets.DeleteProtection(found.ID), "remove sheetsync's warning from column "+letters(found.Range))
		} else if c := in.Wanted.Columns[i]; in.isLeftBehind(found.Range, in.Placed.Of(c.Name).At, c.At) {
			p.add(gsheets.DeleteProtection(found.ID), c.warningPhrase())
			p.add(gsheets.AddWarning(in.column(c.At), c.Warning), c.warningPhrase())
		}
	}
	for _, c := range in.Wanted.Columns {
		was := in.Placed.Of(c.Name).Warning
		// Any other warning there would make a second one.
		hasOne := slices.ContainsFunc(in.Found.Protections, func(found gsheets.Protection) bool {
			isOutdated := was != "" && found.Description == was
			return found.WarningOnly && found.HasColumn(c.At) && found.Bottom == 0 && !isOutdated
		})
		if c.Warning != "" && c.Warning != was && !hasOne && in.Found.Tab.MayEdit(in.column(c.At)) {
			p.add(gsheets.AddWarning(in.column(c.At), c.Warning), c.warningPhrase())
		}
	}
}

// addHighlights puts ours last, so that people's own formats win.
func (p *Plan) addHighlights(in Input) {
	found := slices.Clone(in.Found.Highlights)
	was, now := in.Placed.statusAt(), in.Wanted.statusAt()
	for _, ours := range highlights {
		isLike := func(h gsheets.Highlight) bool { return h.Test == ours.Test && h.Text == ours.Text }
		adds := was < 0 && now >= 0 && in.Found.Tab.MayEdit(in.column(now)) &&
			!slices.ContainsFunc(found, func(h gsheets.Highlight) bool {
				return isLike(h) && slices.ContainsFunc(h.Ranges, func(r gsheets.Range) bool { return r.HasColumn(now) })
			})
		i := slices.IndexFunc(found, func(h gsheets.Highlight) bool {
			return isLike(h) && isHeldFill(h.Fill) && len(h.Ranges) == 1 && in.isColumn(h.Ranges[0])
		})
		if i >= 0 && was >= 0 && (now < 0 || in.isLeftBehind(found[i].Ranges[0], was, now)) {
			p.add(gsheets.DeleteHighlight(in.Found.Tab.ID, i), "remove sheetsync's color from column "+letters(found[i].Ranges[0]))
			found = slices.Delete(found, i, i+1)
			adds = now >= 0
		}
		if adds {
			ours.Ranges = []gsheets.Range{in.column(now)}
			p.add(gsheets.AddHighlight(ours, len(found)), highlightPhrase)
			found = append(found, ours)
		}
	}
}

// isHeldFill allows for Google keeping eight bits of each channel.
func isHeldFill(fill [3]float64) bool {
	return slices.EqualFunc(fill[:], heldFill[:], func(a, b float64) bool { return math.Abs(a-b) < 1.5/255 })
}
