package table

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/lease"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// openReceipt is a receipt that has been read. Its hidden tab has the table's header, then each edited row
// as it was, then the journal, as JSON cut into cells of the first column. That of a Patch has no journal,
// and in its place the cells that it has pasted.
type openReceipt struct {
	tab *gsheets.Tab
	receiptDetail
	storedJournal

	met     receipt.Copy
	verdict receipt.Verdict
}

type receiptDetail struct {
	Table int64 `json:"table"`
	Rows  int   `json:"rows"`
	// Undoes is the receipt whose edits these take back.
	Undoes int64 `json:"undoes,omitzero"`
}

// storedJournal is the form in which a receipt keeps its own journal.
type storedJournal struct {
	Own []int `json:"own"`
	// Retired are the columns whose values are no notes.
	Retired []int `json:"retired,omitempty"`
	Boxes   boxes `json:"boxes,omitempty"`
	// Loose is set if each edit's Wrote is a LooseDigestOf.
	Loose bool   `json:"loose,omitzero"`
	Edits []Edit `json:"edits"`
}

func (s storedJournal) journal() *receipt.Journal {
	journal := &receipt.Journal{Own: s.Own, Compared: s.Own, StatusAt: -1, Entries: make([]receipt.Entry, len(s.Edits))}
	for i, edit := range s.Edits {
		journal.Entries[i] = receipt.Entry{
			Row:          edit.Row,
			Content:      edit.Before,
			AlsoCompared: edit.Columns,
			Removes:      edit.Op == opDelete,
			Pastes:       edit.Op == opWrite || edit.Op == opClear,
		}
	}
	return journal
}

// newReceipt returns the requests that make a receipt, all but its rows. It has room for the results of so many pasted ones.
func (t *Table) newReceipt(rows, pasted int, undoes int64, journal []byte) (*gsheets.Tab, []gsheets.Request) {
	var cells [][]string
	for part := range slices.Chunk(journal, sheetcell.MaxCellUnits) {
		cells = append(cells, []string{string(part)})
	}
	id := gsheets.NewID()
	marker := gsheets.Marker{Role: gsheets.RoleReceipt, Tab: id, Stream: t.Stream, ID: gsheets.NewID()}
	tab := &gsheets.Tab{
		ID:      id,
		Title:   gsheets.OwnTitle("receipt", strconv.FormatInt(id, 36)),
		Rows:    1 + rows + pasted + len(cells),
		Columns: t.Columns,
		Marker:  marker.WithDetail(receiptDetail{t.ID, rows, undoes}),
	}
	requests := append(
		gsheets.AddOwnTab(tab.Marker, tab.Title, tab.Rows, tab.Columns),
		gsheets.PasteValues.Copy(t.wholeRows(t.HeaderRow, t.Top()), id, 0, 0),
	)
	if cells != nil {
		requests = append(requests, gsheets.WriteText(id, 1+rows, 0, cells))
	}
	return tab, requests
}

// A receipt of up to so many cells, and long ones among them, comes with the reply to its batch. A larger one is cheaper to read as values.
const mostCellsBroughtBack, mostLongCellsBroughtBack = 20_000, 200

// addReceipt tells a patch's batch of its receipt.
func (e *Editor) addReceipt(batch *lease.Batch, patch Step) {
	tab := patch.patchReceipt
	// The last receipt is in the trash, as a rule.
	if len(e.trash) > 0 {
		batch.Replaces = tab.ID
	}
	if !e.readsReceipts && tab.Cells() <= mostCellsBroughtBack && patch.LongCells <= mostLongCellsBroughtBack {
		whole := gsheets.Range{Tab: tab.ID, Bottom: tab.Rows, Right: tab.Columns}
		batch.LookAt = append(batch.LookAt, gsheets.Area{Title: tab.Title, Range: whole})
		batch.Load.Detailed = true
	}
}

// doubtReply takes the failure of a batch whose reply was to bring its receipt. Google is only assumed to show
// a tab that the same batch adds, so a refusal that names none of the requests is put down to that.
func (e *Editor) doubtReply(failure error) {
	if rejected, isRejected := errors.AsType[*gsheets.RejectedError](failure); isRejected && rejected.Request == "" {
		e.readsReceipts = true
	}
}

// ReadReceipt returns what a patch met. That takes no call if the reply to the last batch has brought it.
// If all of a large patch has hit, the rows may have only the cells that show it.
func (e *Editor) ReadReceipt(ctx context.Context, tab *gsheets.Tab, journal *receipt.Journal) (receipt.Copy, error) {
	met, err := e.readMet(ctx, tab, journal)
	if err != nil {
		return met, err
	}
	met.Pasted, err = e.readPasted(ctx, tab, journal)
	return met, err
}

func (e *Editor) readMet(ctx context.Context, tab *gsheets.Tab, journal *receipt.Journal) (receipt.Copy, error) {
	formatted := e.broughtBack[tab.ID]
	e.broughtBack = nil
	// A receipt begins with the header. Taken for empty, it would have the rows that were written "restored" to nothing.
	if len(formatted[0]) == 0 {
		if met, allHit, err := e.skim(ctx, tab, journal); allHit || err != nil {
			return met, err
		}
		receipts, _, err := e.scanReceipts(ctx, []*gsheets.Tab{tab})
		return receipts[0].met, err
	}
	rows := make([]sheetcell.Row, tab.Rows)
	err := formatted.EachRow(func(row int, cells sheetcell.Row, _ gsheets.Formulas) error {
		rows[row] = cells
		return nil
	})
	return receipt.Copy{Header: rows[0], Rows: rows[1:]}, err
}

func (e *Editor) scanReceipts(ctx context.Context, tabs []*gsheets.Tab) ([]*openReceipt, []strings.Builder, error) {
	receipts, journals := make([]*openReceipt, len(tabs)), make([]strings.Builder, len(tabs))
	var ranges []gsheets.Range
	for i, tab := range tabs {
		detail := gsheets.DetailOf[receiptDetail](tab.Marker)
		receipts[i] = &openReceipt{tab: tab, receiptDetail: detail, met: receipt.Copy{Rows: make([]sheetcell.Row, detail.Rows)}}
		ranges = append(ranges, gsheets.Range{Tab: tab.ID, Bottom: tab.Rows, Right: tab.Columns})
	}
	err := e.Client.Scan(ctx, ranges, func(i, row int, cells sheetcell.Row) error {
		switch r := receipts[i]; {
		case row == 0:
			r.met.Header = slices.Clone(cells)
		case row <= r.Rows:
			r.met.Rows[row-1] = slices.Clone(cells)
		default:
			journals[i].WriteString(cells.At(0).Text)
		}
		return nil
	})
	return receipts, journals, err
}

func (e *Editor) readReceipts(ctx context.Context, tabs []*gsheets.Tab) ([]*openReceipt, error) {
	receipts, journals, err := e.scanReceipts(ctx, tabs)
	if err != nil {
		return nil, err
	}
	for i, r := range receipts {
		if json.Unmarshal([]byte(journals[i].String()), &r.storedJournal) != nil || len(r.Edits) != r.Rows {
			return nil, fault.Errorf(fault.Config, "hidden tab %q was changed by hand, so an earlier edit cannot be checked. "+
				"It holds rows as they were before that edit: copy back any that are missing, then delete it", r.tab.Title)
		}
		for n, edit := range r.Edits {
			if edit.Few != nil {
				r.Edits[n].Wrote = LooseDigestOf(edit.Few.over(r.met.Rows[n]), r.Own)
			}
		}
		r.verdict = r.journal().Judge(r.met, nil)
	}
	return receipts, nil
}

// notes returns the columns of the notes that an edit took away.
func (r *openReceipt) notes(i int, foreign []int) []int {
	switch edit := r.Edits[i]; edit.Op {
	case opClear:
		// An earlier release took unticked boxes for notes.
		return slices.DeleteFunc(slices.Clone(edit.Columns), func(column int) bool { return unticked(r.met.Rows[i].At(column)) })
	case opDelete:
		columns := typedIn(r.Boxes.emptied(r.met.Rows[i]), foreign)
		if r.verdict.Results[i].Hit {
			columns = slices.AppendSeq(columns, maps.Keys(edit.Formulas))
		}
		slices.Sort(columns)
		return slices.Compact(columns)
	}
	return nil
}

func (r *openReceipt) peoplesColumns() []int {
	return others(slices.Concat(r.Own, r.Retired), r.tab.Columns)
}

// asWritten returns a row as the digests of what was written have it.
func (r *openReceipt) asWritten(row sheetcell.Row) sheetcell.Row {
	if r.Loose {
		return withoutUnticked(r.Boxes.emptied(row))
	}
	return row
}

// movedFormulas returns the formulas that an edit took away, for another row of a table whose columns are now at these positions.
func (r *openReceipt) movedFormulas(i int, t *Table, row int, now []int) (moved map[int][]byte) {
	edit := r.Edits[i]
	for column, text := range edit.Formulas {
		if edit.Op != opWrite && r.verdict.Results[i].Hit && now[column] >= 0 {
			moved = withFormula(moved, now[column], t.parse(string(text), edit.Row).MovedTo(row, now))
		}
	}
	return moved
}

func typedIn(row sheetcell.Row, columns []int) (typed []int) {
	for _, column := range columns {
		if cell := row.At(column); cell.Typed() && !unticked(cell) {
			typed = append(typed, column)
		}
	}
	return typed
}

// check reads receipts, and returns those with an edit that missed. The others
// are discarded, or kept for their notes.
func (e *Editor) check(ctx context.Context, tabs []*gsheets.Tab) (missed []*openReceipt, err error) {
	receipts, err := e.readReceipts(ctx, tabs)
	for _, r := range receipts {
		hasNotes := false
		foreign := r.peoplesColumns()
		for i := range r.Edits {
			hasNotes = hasNotes || len(r.notes(i, foreign)) > 0
		}
		switch undone := e.Book.Tab(r.Undoes); {
		case !r.verdict.AllHit():
			missed = append(missed, r)
		case r.Undoes != 0 && undone != nil:
			e.Discard(undone)
			e.Discard(r.tab)
		case hasNotes:
			e.withNotes[r.tab.ID] = r.tab.Marker.Stream
		default:
			e.Discard(r.tab)
		}
	}
	return missed, err
}

// DropReceipts discards those of steps that have landed, although they hold notes.
func (e *Editor) DropReceipts(steps []Step) {
	for _, step := range steps {
		if step.receipt != nil {
			delete(e.withNotes, step.receipt.ID)
			e.Discard(step.receipt)
		}
	}
}

// settle checks the tables' open receipts, left by this run or a dead one. A
// batch with a miss is undone whole. An undo is an edit like any other, so the
// newest receipt is settled first.
func (e *Editor) settle(ctx context.Context, tables []*Table) error {
	var newest []*gsheets.Tab
	byID := map[int64]*Table{}
	stacked := false
	for _, t := range tables {
		byID[t.ID] = t
		open := e.Marked(t.Stream, gsheets.RoleReceipt)
		undone := map[int64]bool{}
		for _, tab := range open {
			undone[gsheets.DetailOf[receiptDetail](tab.Marker).Undoes] = true
		}
		for _, tab := range open {
			switch {
			case gsheets.DetailOf[receiptDetail](tab.Marker).Table != t.ID:
				e.Discard(tab) // someone deleted the tab that it is about
			case undone[tab.ID]:
				stacked = true
			case e.withNotes[tab.ID] == "":
				newest = append(newest, tab)
			}
		}
	}
	missed, err := e.check(ctx, newest)
	if err != nil {
		return err
	}
	var steps []Step
	for _, r := range missed {
		step, err := e.undo(ctx, byID[r.Table], r)
		if err != nil {
			return err
		}
		steps = append(steps, step)
	}
	if err := e.Apply(ctx, steps); err != nil || (len(steps) == 0 && !stacked) {
		return err
	}
	return ErrAgain
}
