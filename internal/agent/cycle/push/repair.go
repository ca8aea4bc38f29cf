package push

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// RepairResult is how far Repair has come.
type RepairResult int

const (
	// NoDamage lets the cycle go on.
	NoDamage RepairResult = iota
	// Repaired means that some was dealt with, and the tab must be read again.
	Repaired
	// RepairMissed means that the batch which was to do so has done damage of its own.
	RepairMissed
	// RowIsMissing means that a row may have been cut. Any other write could make some row look like it, so all must wait.
	RowIsMissing
)

// Repair puts back what the newest damage took, before a merge could mistake it for people's edits. A repair can
// miss too, and is then the newer damage. lasted reports whether a row has been missing for long enough to be given up.
func (w *Writer) Repair(ctx context.Context, tab *grid.Tab, layout *binding.Layout, lasted func(merge.Wait) bool) (RepairResult, error) {
	state := &w.Memory.State
	if err := w.assessMisplaced(ctx, tab, layout); err != nil || len(state.Damage) == 0 {
		return NoDamage, err
	}
	damage := state.Damage[len(state.Damage)-1]
	now := receipt.ColumnsNow(damage.Header, damage.Width, tab.LastHeaderRow())
	for then, at := range now {
		if tab.Spills(at) {
			now[then] = -1
		}
	}
	repairs := w.planRepairs(tab, layout, damage, now)
	update := w.Memory.Begin()
	spared := false
	for i, repair := range repairs {
		spared = w.spareRepair(update, tab, layout, &damage.Writes[i], repair) || spared
	}
	if spared {
		return Repaired, w.saveDamage(ctx, update, nil)
	}
	var doubtful []merge.Conflict
	for i, repair := range repairs {
		write := &damage.Writes[i]
		switch repair.Action {
		case receipt.Restore:
			doubtful = append(doubtful, w.doubtsAbout(tab, write, repair)...)
		case receipt.Leave:
			write.Done = true
		case receipt.NotFound:
			tookNothing := sheetcell.Blank(write.Before, sheetcell.Sequence(len(write.Before)))
			write.Done = tookNothing || lasted(merge.Wait{For: "missing row", ID: fmt.Sprint(damage.Receipt, write.Index)})
			if write.Done && !tookNothing {
				w.giveUp(update, tab, damage, write)
			}
		}
	}
	update.Conflicts = doubtful
	switch {
	case slices.ContainsFunc(damage.Writes, isDone):
		return Repaired, w.saveDamage(ctx, update, nil)
	case !slices.ContainsFunc(repairs, func(r receipt.Repair) bool { return r.Action != receipt.NotFound }):
		return RowIsMissing, nil
	}
	allHit, err := w.send(ctx, tab, layout, func(b *builder) error {
		if !sameLocks(b.table.Locks, tab.Info.Locks) {
			return table.ErrAgain
		}
		b.update.Conflicts = doubtful
		for i, repair := range repairs {
			if repair.Action != receipt.NotFound && !b.patch.Full() {
				b.repair(damage, i, repair, now)
			}
		}
		return nil
	})
	if !allHit {
		return RepairMissed, err
	}
	return Repaired, err
}

// planRepairs returns a repair for each of the damage's writes. In a tab that is wiped, no row is found.
func (w *Writer) planRepairs(tab *grid.Tab, layout *binding.Layout, damage receipt.Damage, now []int) []receipt.Repair {
	repairs := make([]receipt.Repair, len(damage.Writes))
	if layout.Wiped {
		return repairs
	}
	all := slices.DeleteFunc(sheetcell.Sequence(len(tab.Header())), func(at int) bool { return at == layout.StatusAt || tab.Spills(at) })
	// A key that was pasted into a new column is beyond the receipt's width, so any row may be the one.
	receiptHasKey := !slices.ContainsFunc(layout.KeyAt, func(at int) bool { return !slices.Contains(now, at) })
	isKnown := make([]bool, len(tab.Rows))
	for _, row := range tab.Parsed {
		isKnown[row.Number] = receiptHasKey && w.Memory.Base.Values(row.Key) != nil
	}
	finder := receipt.NewFinder(receipt.Columns{Now: now, All: all, Key: layout.KeyAt})
	for row := layout.HeaderRow + 1; row < len(tab.Rows); row++ {
		if cells := tab.Row(row); !sheetcell.Blank(cells, all) {
			finder.See(row, cells, !isKnown[row])
		}
	}
	for i := range damage.Writes {
		repairs[i] = finder.Plan(&damage.Writes[i])
	}
	return repairs
}

// giveUp keeps what a write took from a row that is gone.
func (w *Writer) giveUp(update *memory.Update, tab *grid.Tab, damage receipt.Damage, write *receipt.MisdirectedWrite) {
	if write.Key == "" {
		w.archive(update, "", damage.Header, write.Before)
	} else if !slices.ContainsFunc(tab.Parsed, func(row merge.SheetRow) bool { return row.Key == write.Key }) {
		// Nobody saw it whole, so it is appended again rather than taken for deleted.
		update.TakeBack(write.Key)
	}
}

// doubtsAbout returns a conflict for each cell that a repair replaces, if its row may not be the one that was hit.
func (w *Writer) doubtsAbout(tab *grid.Tab, write *receipt.MisdirectedWrite, repair receipt.Repair) (conflicts []merge.Conflict) {
	if repair.Exact || repair.Unique {
		return nil
	}
	var key string
	if i := slices.IndexFunc(tab.Parsed, func(row merge.SheetRow) bool { return row.Number == repair.Row }); i >= 0 {
		key = tab.Parsed[i].Key
	}
	for i, at := range repair.To {
		header := grid.HeaderAt(tab.Header(), at)
		conflicts = append(conflicts, merge.Conflict{
			Key:    key,
			Column: header,
			Winner: merge.Sheet,
			Kept:   w.Memory.Spell(header, write.Before.At(repair.From[i])),
			Lost:   w.Memory.Spell(header, tab.Row(repair.Row).At(at)),
			Reason: "put back after a write hit the wrong row",
		})
	}
	return conflicts
}

// repair adds what undoes one of the damage's writes.
func (b *builder) repair(damage receipt.Damage, index int, repair receipt.Repair, now []int) {
	write := damage.Writes[index]
	kept := table.Kept{Receipt: damage.Receipt, Index: write.Index, Cells: write.Before}
	entry := receipt.Entry{Row: repair.Row}
	if repair.Action == receipt.Reinsert {
		b.patch.Return(repair.Row, kept, now)
	} else {
		entry = b.aim(repair.Row, "")
		if !repair.Unique {
			entry.Identity = 0
		}
		for i, at := range repair.To {
			b.set(&entry, at, write.Before.At(repair.From[i]), nil)
		}
		b.patch.Restore(repair.Row, b.tab.Row(repair.Row), kept, repair.From, repair.To)
	}
	entry.Repairs = &index
	b.batch.Entries = append(b.batch.Entries, entry)
}

// repairAtOnce saves a reading in the commonest case: no row has moved, and people typed in cells
// just before they were written. The receipt then shows those rows as they are.
func (w *Writer) repairAtOnce(ctx context.Context, tab *grid.Tab, layout *binding.Layout, batch *memory.Batch) error {
	all := w.Memory.State.Damage
	if len(all) != 1 || !batch.InPlace(all[0].Header) {
		return nil
	}
	deleted := batch.Deleted()
	known := tab.WithHeaderAlone()
	for _, write := range all[0].Writes {
		identity := batch.Entries[write.Index].Identity
		if write.Cells == nil || identity == 0 || identity != sheetcell.DigestOf(write.Before, batch.KeyAt) {
			return nil
		}
		deletedAbove, _ := slices.BinarySearch(deleted, write.Row)
		after, _ := write.After(sheetcell.Sequence(all[0].Width))
		known.Keep(write.Row-deletedAbove, after, nil)
	}
	// Only a real reading can show that a row is gone.
	_, err := w.Repair(ctx, known, layout, func(merge.Wait) bool { return false })
	return err
}

// assessMisplaced turns misplaced rows into damage, now that the layout says where each cell belongs.
func (w *Writer) assessMisplaced(ctx context.Context, tab *grid.Tab, layout *binding.Layout) error {
	state := &w.Memory.State
	misplaced := state.Misplaced
	state.Misplaced = nil
	if misplaced == nil || layout.Wiped {
		return nil
	}
	damage := receipt.Damage{Receipt: gsheets.NoTab, Header: tab.Row(tab.HeaderRow), Width: len(tab.Header())}
	now := receipt.ColumnsNow(misplaced.Header, misplaced.Width, tab.LastHeaderRow())
	for i, key := range misplaced.Keys {
		right := make(sheetcell.Row, damage.Width)
		written := make(sheetcell.Row, damage.Width)
		for column, value := range w.Memory.Base.Known(key).AsShown() {
			c := &layout.Columns[column]
			right[c.At] = c.Domain.Cell(value)
			if at, wasWritten := misplaced.Positions[c.Name]; wasWritten && now[at] >= 0 {
				written[now[at]] = right[c.At]
			}
		}
		write := receipt.MisdirectedWrite{Index: i, Row: -1, Key: key, Before: right}
		for at, cell := range written {
			if cell != right[at] {
				write.Cells = append(write.Cells, receipt.Write{At: at, Cell: cell})
			}
		}
		if write.Cells != nil {
			damage.Writes = append(damage.Writes, write)
		}
	}
	state.Damage = append(state.Damage, damage)
	return w.saveDamage(ctx, w.Memory.Begin(), nil)
}
