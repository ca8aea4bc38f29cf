package probe

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

// A race is won by chance, so one that held is evidence and not proof.
const raceRounds, racers = 4, 3

var raceProbes = []probe{
	{
		"overlap-deleted-tab", "of overlapping batches that delete one tab, only one lands", "a retry could double rows",
		func(b *trial) finding {
			doomed := b.addTabs(slices.Repeat([][]row{{{nil}}}, raceRounds)...)
			return race(b, func(_ tab, round int) *request { return doomed[round].Delete() })
		},
	},
	{
		"overlap-metadata-id",
		"of overlapping batches that create one metadata id, only one lands",
		"two runs that start together could each make a tab for one stream",
		func(b *trial) finding {
			return race(b, func(t tab, _ int) *request { return edits.AddMetadata(gsheets.NewID(), onTab(t)) })
		},
	},
	{
		"batch-is-not-interrupted", "no edit lands between a batch's copy of a cell and its write to that cell",
		"a two-way sync could overwrite that edit unseen", copyThenWrite,
	},
	{
		"snapshot", "a read is of one moment, whether of one range or of several",
		"a sort could make dedup insert a duplicate, or a read skip or repeat a row", snapshot,
	},
}

// race sends copies of a guarded batch at once, and counts how many landed.
func race(b *trial, guard func(t tab, round int) *request) finding {
	t := b.addTab(row{nil})
	for round := range raceRounds {
		batch := batchOf(guard(t, round), t.GrowByARow())
		_, failures := b.together(slices.Repeat([]gsheets.RawCall{batch}, racers)...)
		switch landed := int(b.sheet(t, "properties.gridProperties").Properties.GridProperties.RowCount) - 1 - round; {
		case landed > 1:
			return finding{Differs, fmt.Sprintf("%d copies of one batch landed", landed)}
		case landed < 1:
			b.must(errors.Join(failures...))
			return finding{Differs, "a batch was accepted, and changed nothing"}
		}
	}
	return finding{Holds, fmt.Sprintf("one copy landed in each of %d races of %d calls", raceRounds, racers)}
}

// copyThenWrite has an edit race such a batch. The edit must then be in the cell or in the copy.
func copyThenWrite(b *trial) finding {
	t := b.addTab(slices.Repeat([]row{{"old", nil}}, raceRounds)...)
	for round := range raceRounds {
		keep := edits.PasteValues(t.Area(round, 0, 1, 1), t.Area(round, 1, 1, 1))
		b.all(batchOf(keep, t.Set(round, 0, row{"written"})), batchOf(t.Set(round, 0, row{"edited"})))
	}
	for _, cells := range b.values(t) {
		if !slices.Contains(cells, "edited") {
			return finding{Differs, "an edit is in neither the cell nor its copy: " + encode(cells)}
		}
	}
	return finding{Holds, fmt.Sprintf("no edit was lost in %d races", raceRounds)}
}

// snapshot reads cells that are always alike, while a batch changes them all.
func snapshot(b *trial) finding {
	// Long ranges keep the read busy for long enough to meet the write.
	const rows, columns = 2000, 5
	t := b.newTab()
	whole := t.Area(0, 0, rows, columns)
	b.do(t.Add(rows, columns), edits.Fill(whole, 0))
	var ranges []string
	var areas []*sheets.GridRange
	for column := range columns {
		ranges = append(ranges, t.Range(fmt.Sprintf("%c:%[1]c", 'A'+column)))
		areas = append(areas, t.Area(0, column, rows, 1))
	}
	for round := range raceRounds {
		replies := b.all(batchOf(edits.Fill(whole, round+1)), readByName("FORMATTED_VALUE", ranges...), readByFilter(areas...))
		byName := decode[sheets.BatchGetValuesResponse](b, replies[1]).ValueRanges
		var byFilter []*sheets.ValueRange
		for _, match := range decode[sheets.BatchGetValuesByDataFilterResponse](b, replies[2]).ValueRanges {
			byFilter = append(byFilter, match.ValueRange)
		}
		for _, reply := range [][]*sheets.ValueRange{byName, byFilter} {
			var seen []any
			for _, values := range reply {
				seen = slices.Compact(append(seen, slices.Concat(values.Values...)...))
			}
			if len(seen) != 1 {
				return finding{Differs, "one reply holds " + excerpt(seen, 100)}
			}
		}
	}
	return finding{Holds, fmt.Sprintf("no reply was mixed in %d races with a write", raceRounds)}
}
