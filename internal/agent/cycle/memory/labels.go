package memory

import (
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// The labels of so many deleted rows are kept, for so long.
const (
	deletedRows  = 1000
	deletedLasts = 24 * time.Hour
)

// DeletedRow tells what the labels of a row stood for. Ctrl+Z brings them back as they were, whatever they have come to mean since.
type DeletedRow struct {
	Key    string       `json:"key"`
	At     time.Time    `json:"at"`
	Labels merge.Labels `json:"labels"`
	// Values has the value under each label, by its column.
	Values map[int]string `json:"values"`
}

// KeepLabels comes before the base forgets a row that the sheet has deleted. It reports whether the state has changed.
func (m *Memory) KeepLabels(key string, now time.Time) bool {
	known := m.Base.Known(key)
	if known.Labels == "" {
		return false
	}
	row := DeletedRow{Key: key, At: now, Labels: known.Labels, Values: map[int]string{}}
	for column, value := range known.Values {
		if known.Labels.At(column) != "" {
			row.Values[column] = value
		}
	}
	m.State.Deleted = append(m.State.Deleted, row)
	m.State.Deleted = m.State.Deleted[max(0, len(m.State.Deleted)-deletedRows):]
	return true
}

// DeletedRows returns those that may still come back, by key, and forgets the others.
func (m *Memory) DeletedRows(now time.Time) map[string]DeletedRow {
	isOver := func(row DeletedRow) bool { return now.Sub(row.At) > deletedLasts || m.Base.Values(row.Key) != nil }
	m.State.Deleted = slices.DeleteFunc(m.State.Deleted, isOver)
	rows := make(map[string]DeletedRow, len(m.State.Deleted))
	for _, row := range m.State.Deleted {
		rows[row.Key] = row
	}
	return rows
}

// LabelIn returns the label that the batch writes with a cell of a column, if that is one.
func (b *Batch) LabelIn(column int, cell sheetcell.Cell) string {
	if !slices.Contains(b.Labelled, column) {
		return ""
	}
	return cell.Text
}
