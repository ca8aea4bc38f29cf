package push

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// settle has the pending batch judged, which has not landed if there is no receipt.
// The base takes what hit its mark. What hit anything else is noted for repair.
func (w *Writer) settle(ctx context.Context, receiptTab *gsheets.Tab) (allHit bool, err error) {
	state := &w.Memory.State
	batch := state.Pending
	update := w.Memory.Begin()
	if receiptTab == nil {
		update.TakeBack(batch.Appended...)
		state.Pending = nil
		return false, update.Save(ctx)
	}
	met, err := w.Receipts(ctx, receiptTab, &batch.Journal)
	if err != nil {
		return false, err
	}
	notes, err := w.readNotes(ctx, batch, receiptTab, met)
	if err != nil {
		return false, err
	}
	for _, key := range batch.Appended {
		update.SetNotes(key, nil)
	}
	verdict := batch.Judge(met, grid.IsPeoples)
	if verdict.Garbled {
		w.Editor.StopPasting()
		w.Log.Info("Some pasted cells differ from what was sent; writing them one by one instead")
	}
	damage := receipt.Damage{Receipt: receiptTab.ID, Header: met.Header, Width: receiptTab.Columns}
	done := status.Tally{Inserted: len(batch.Appended)}
	var hits []receipt.Entry
	var renames []memory.Rename
	for i, entry := range batch.Entries {
		result := verdict.Results[i]
		if entry.Repairs != nil && result.RightRow {
			state.Damage[len(state.Damage)-1].Writes[*entry.Repairs].Done = true
		}
		renames = append(renames, w.renamesIn(batch, entry, result.Landed)...)
		w.advanceBase(update, batch, entry, result.Landed)
		switch {
		case result.Misdirected != nil:
			damage.Writes = append(damage.Writes, *result.Misdirected)
		case result.Hit && entry.Adds:
			update.SetNotes(entry.Key, nil)
			done.Inserted++
			hits = append(hits, entry)
		case result.Hit && entry.Removes:
			kept, leaves := notes[entry.Key]
			update.SetNotes(entry.Key, kept)
			w.forgetRow(update, batch, entry, met.Header, met.Rows[i], leaves)
			done.Deleted++
			hits = append(hits, entry)
		case result.Hit && slices.ContainsFunc(entry.Cells, func(cell receipt.Write) bool { return cell.Value != nil }):
			done.Updated++
			hits = append(hits, entry)
		}
	}
	w.Memory.KeepRenames(renames, time.Now())
	if !verdict.InPlace && len(batch.Appended) > 0 {
		state.Misplaced = &memory.Misplaced{Header: met.Header, Width: damage.Width, Positions: map[string]int{}, Keys: batch.Appended}
		for column, at := range batch.Own {
			state.Misplaced.Positions[state.Columns[column].Name] = at
		}
	}
	state.Pending = nil
	state.Damage = append(state.Damage, damage)
	if len(damage.Writes) > 0 && !verdict.Garbled {
		w.Log.Info("The tab changed just as it was written to; putting back what that hit", "rows", len(damage.Writes))
	}
	done.Conflicts = len(update.Conflicts)
	w.Log.Changes("Changed the tab", done)
	w.Board.Record(events(batch, hits), update.Conflicts, status.Counts{ToTab: done.Rows()})
	return verdict.AllHit(), w.saveDamage(ctx, update, receiptTab)
}

// renamesIn returns the labels of a row that have given way to others for the same values. It comes before the base advances.
func (w *Writer) renamesIn(batch *memory.Batch, entry receipt.Entry, landed []receipt.Write) (renames []memory.Rename) {
	known := w.Memory.Base.Known(entry.Key)
	for column, label := range known.Labels.All {
		isRename := func(cell receipt.Write) bool {
			return cell.At == batch.Own[column] && cell.Value != nil && *cell.Value == known.Values[column]
		}
		if known.Values != nil && slices.ContainsFunc(landed, isRename) {
			name := w.Memory.State.Columns[column].Name
			renames = append(renames, memory.Rename{Column: name, Label: label, Value: known.Values[column], At: time.Now()})
		}
	}
	return renames
}

// advanceBase enters the values that landed in a row.
func (w *Writer) advanceBase(update *memory.Update, batch *memory.Batch, entry receipt.Entry, landed []receipt.Write) {
	known := w.Memory.Base.Known(entry.Key)
	if entry.Adds {
		known.Values = make(merge.Row, len(batch.Own))
	}
	if known.Values == nil || !slices.ContainsFunc(landed, func(cell receipt.Write) bool { return cell.Value != nil }) {
		return
	}
	known.Values = slices.Clone(known.Values)
	for _, cell := range landed {
		if cell.Value == nil {
			continue
		}
		column := slices.Index(batch.Own, cell.At)
		known.Values[column] = *cell.Value
		known.Labels = known.Labels.With(column, batch.LabelIn(column, cell.Cell))
		if slices.Contains(batch.KeyAt, cell.At) {
			known.Alias = ""
		}
		formula, replaced := entry.Formulas[cell.At]
		if !replaced {
			continue
		}
		bound := w.Memory.State.Columns[column]
		conflict := merge.Conflict{
			Key:    entry.Key,
			Column: bound.Name,
			Winner: merge.Store,
			Kept:   *cell.Value,
			Lost:   string(formula),
			Reason: "a formula gives way to a later write",
		}
		update.Conflicts = append(update.Conflicts, conflict)
		known.Note = merge.Note(
			[]merge.Conflict{conflict},
			[]merge.Column{{Name: bound.Name, Header: bound.Header}},
			w.Subject.Traits.Store,
		)
		known.Shown = false
	}
	update.AdvanceBase(entry.Key, known, merge.Store)
}

// forgetRow takes a row out of the base, and archives what it had. If the application
// deleted it, that may have been to erase it, and only what people typed is kept. The same goes for one that leaves, as the store has the
// rest.
func (w *Writer) forgetRow(update *memory.Update, batch *memory.Batch, entry receipt.Entry, header, row sheetcell.Row, leaves bool) {
	m := w.Memory
	if values := m.Base.Values(entry.Key); values != nil && !m.Undone[entry.Key] {
		m.State.Purged = m.State.Purged.With(values, m.State.Names())
	}
	update.SetBase(entry.Key, merge.Known{})
	erased := !merge.IsStandIn(entry.Key)
	kept := make(sheetcell.Row, len(row))
	for at, cell := range row {
		formula, goesAlong := entry.Formulas[at]
		switch isOwn := slices.Contains(batch.Own, at); {
		case cell.Formula && goesAlong && !isOwn:
			kept[at] = sheetcell.TextCell(string(formula))
		case !erased, slices.Contains(entry.Typed, at), !isOwn && grid.IsEntry(cell):
			kept[at] = cell
		}
	}
	if erased && !leaves {
		update.Erased = append(update.Erased, entry.Key)
	}
	w.archive(update, entry.Key, header, kept)
}

// archive keeps a row of the tab that is gone for good.
func (w *Writer) archive(update *memory.Update, key string, header, row sheetcell.Row) {
	values := map[string]string{}
	for at, cell := range row {
		name := header.At(at).String()
		if cell.Kind == sheetcell.Empty || (grid.IsStatusHeader(name) && grid.IsStatus(cell)) {
			continue
		}
		if _, taken := values[name]; taken || name == "" {
			name += " (" + sheetcell.ColumnLetters(at) + ")"
		}
		values[name] = w.Memory.Spell(name, cell)
	}
	if len(values) > 0 {
		update.Archive = append(update.Archive, store.ArchivedRow{Key: shownKey(key), Values: values})
	}
}

func shownKey(key string) string {
	if merge.IsStandIn(key) {
		return ""
	}
	return key
}

// events tells of the last rows that a batch changed.
func events(batch *memory.Batch, hits []receipt.Entry) (events []status.Event) {
	for _, entry := range status.Newest(hits) {
		event := status.Event{At: time.Now(), To: "tab", Kind: "delete", Key: shownKey(entry.Key)}
		var parts []string
		for _, cell := range entry.Cells {
			if cell.Value != nil {
				event.Kind = "update"
				parts = append(parts, grid.HeaderAt(batch.Header, cell.At)+" "+merge.Quote(*cell.Value))
			}
		}
		if entry.Adds {
			event.Kind = "insert"
		}
		event.Detail = strings.Join(parts, ", ")
		events = append(events, event)
	}
	for _, key := range status.Newest(batch.Appended) {
		events = append(events, status.Event{At: time.Now(), To: "tab", Kind: "insert", Key: key})
	}
	return events
}

// saveDamage saves the state without the misdirected writes that are done with, and lets go of their receipts.
// newest is a receipt that the list of tabs may lack yet.
func (w *Writer) saveDamage(ctx context.Context, update *memory.Update, newest *gsheets.Tab) error {
	state := &w.Memory.State
	var spent []*gsheets.Tab
	for i := range state.Damage {
		damage := &state.Damage[i]
		damage.Writes = slices.DeleteFunc(damage.Writes, isDone)
		tab := w.Editor.Book.Tab(damage.Receipt)
		if newest != nil && newest.ID == damage.Receipt {
			tab = newest
		}
		if len(damage.Writes) == 0 && tab != nil {
			spent = append(spent, tab)
		}
	}
	state.Damage = slices.DeleteFunc(state.Damage, func(d receipt.Damage) bool { return len(d.Writes) == 0 })
	if err := update.Save(ctx); err != nil {
		return err
	}
	for _, tab := range spent {
		w.Editor.Discard(tab)
	}
	return nil
}

func isDone(write receipt.MisdirectedWrite) bool { return write.Done }
