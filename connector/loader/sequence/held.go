package sequence

import (
	"slices"

	"github.com/sheetsync/sheetsync/connector/loader/changes"
	"github.com/sheetsync/sheetsync/connector/loader/held"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// RowsToPublish returns the held rows as the tab is to have them, or nil if none are held. It is Collapse for such rows.
func (s *Sequence) RowsToPublish() (*held.Rows, error) {
	all, staged := s.First().Held, &s.Stream.Staged
	if all == nil || !s.Stream.Keyed {
		return all, nil
	}
	var contest changes.Contest
	var record sheetcell.Row
	err := all.Each(0, all.Count, func(number int, row held.Row) error {
		record, _, _ = sheetcell.DecodeRow(record[:0], row.Data) // the encoder's own output
		version := changes.VersionOf(staged.Identity, record)
		if !s.First().HeldIsStaged {
			s.Stream.NoteCursor(version.Cursor)
		}
		contest.Enter(staged.Identity.Key(record), version, number)
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.Stream.RememberDeletions(staged.Identity, &contest)
	superseded, deletions := contest.Losers()
	losers := slices.Sorted(slices.Values(slices.Concat(superseded, deletions)))
	hasMarks := len(staged.Fields) > len(s.Stream.Layout.Fields)
	mark := slices.IndexFunc(staged.Fields, stream.IsDeletionMark)
	winners := all.Sibling()
	var data []byte
	return winners, all.Each(0, all.Count, func(number int, row held.Row) error {
		if _, hasLost := slices.BinarySearch(losers, number); hasLost {
			return nil
		}
		record, _, _ = sheetcell.DecodeRow(record[:0], row.Data)
		if hasMarks && mark < len(record) {
			// The last cell keeps the row from having none.
			data = table.AppendRow(data[:0], append(slices.Delete(record, mark, mark+1), sheetcell.Cell{})[:max(1, len(record)-1)])
			row.Data = data
		}
		return winners.Add(row)
	})
}
