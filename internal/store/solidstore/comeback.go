package solidstore

import (
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// numberedRow is an entry of the archive, with its number there.
type numberedRow struct {
	archivedRow
	number int64
}

// lastDeleted returns the newest archive entry of each of some keys that the sheet has deleted from the pod.
func lastDeleted(tx statefile.Tx, keys []string) (map[string]numberedRow, error) {
	found, wanted := map[string]numberedRow{}, keySet(keys)
	if len(wanted) == 0 {
		return found, nil
	}
	for number, text := range tx.NewestFirst(statefile.Archive) {
		var row archivedRow
		if err := statefile.Decode(text, &row); err != nil {
			return nil, err
		}
		if row.From == merge.Store && wanted[row.Key] {
			found[row.Key] = numberedRow{row, number}
			delete(wanted, row.Key)
		}
	}
	return found, nil
}

// comebacks returns, by the index of its write, the trace of each new row that is a deleted one brought back, as by Ctrl+Z.
// It gives those writes the whole of each text that their cells cut short.
func comebacks(tx statefile.Tx, view store.View, writes []merge.Write) (map[int]*mapping.Trace, error) {
	inserts := map[string]int{}
	for i, w := range writes {
		if w.Op == merge.Insert {
			inserts[w.New.Key(view.Key)] = i
		}
	}
	deleted, err := lastDeleted(tx, slices.Collect(maps.Keys(inserts)))
	traces := map[int]*mapping.Trace{}
	for key, row := range deleted {
		if w := &writes[inserts[key]]; row.Trace != nil && row.shows(view, *w) {
			traces[inserts[key]] = row.Trace
			w.New = make(merge.Row, len(view.Columns))
			for i, name := range view.Columns {
				w.New[i] = row.Values[name]
			}
		}
	}
	return traces, err
}

// shows reports whether a new row has the cells of an archived one.
func (row numberedRow) shows(view store.View, w merge.Write) bool {
	for i, name := range view.Columns {
		if sheetcell.Shorten(w.New[i]) != sheetcell.Shorten(row.Values[name]) {
			return false
		}
	}
	return true
}

// unarchive removes the entries of deleted rows that are back.
func unarchive(tx statefile.Tx, keys []string) error {
	deleted, err := lastDeleted(tx, keys)
	for _, row := range deleted {
		if err := tx.Delete(statefile.Archive, row.number); err != nil {
			return err
		}
	}
	return err
}
