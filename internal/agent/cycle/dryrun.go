package cycle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/guide"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/pull"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// DryRun prints what RunUntilDone would do, a line for each change, and changes nothing.
// It has a planner and no writer, and its table only pretends to commit.
func DryRun(ctx context.Context, pair Pair, client *gsheets.Client, out io.Writer) Outcome {
	// It shows what would happen in the end.
	pair.DraftGrace = 0
	pair.DeleteGrace = 0
	var retries table.Retries
	for {
		var lines bytes.Buffer
		outcome := dryRunOnce(ctx, &pair, client, &lines)
		setback, err := allowRetry(&retries, outcome.Err, &table.Limits{})
		if setback != table.NoSetback {
			continue
		}
		_, failure := lines.WriteTo(out)
		outcome.Ending = Done
		outcome.Err = cmp.Or(err, failure)
		if outcome.Err != nil {
			outcome.Ending = Failed
		}
		return outcome
	}
}

func dryRunOnce(ctx context.Context, pair *Pair, client *gsheets.Client, out io.Writer) (outcome Outcome) {
	options := Options{Client: client, Log: status.NewLog(slog.New(slog.DiscardHandler)), Board: status.NewBoard(status.SyncStatus{})}
	open := func(ctx context.Context, name string) (store.Table, error) {
		table, err := pair.Database.Peek(ctx, name)
		return pretendTable{table}, err
	}
	unsaved := newUnsaved(pair, options)
	planner, err := openPlanner(ctx, pair, options, unsaved, open)
	if err == nil {
		d := &dryRun{planner: planner, puller: planner.newPuller(options.Board), out: out}
		err = errors.Join(d.run(ctx, &outcome), planner.table.Close())
		if err == nil && d.changes == 0 {
			d.say("nothing to do")
		}
	}
	outcome.Title = unsaved.title
	outcome.Err = err
	return outcome
}

// pretendTable takes every write as it is, and keeps none.
type pretendTable struct{ store.Table }

func (t pretendTable) Outside(ctx context.Context, view store.View, keys []string) ([]string, error) {
	return store.Outside(ctx, t.Table, view, keys)
}

func (pretendTable) Commit(_ context.Context, view store.View, writes []merge.Write, record func([]merge.Outcome) store.Ledger) error {
	outcomes := make([]merge.Outcome, len(writes))
	for i, w := range writes {
		if w.Op == merge.Delete {
			continue
		}
		stored := make(merge.Row, len(view.Columns))
		copy(stored, w.Old)
		for _, column := range w.Columns {
			stored[column] = w.New[column]
		}
		outcomes[i].Stored = stored
		// The number that the store would give it is not known.
		if !slices.ContainsFunc(view.Key, func(column int) bool { return stored[column] != "" }) {
			outcomes[i] = merge.Outcome{Moved: true}
		}
	}
	record(outcomes)
	return nil
}

func (t pretendTable) Parents(ctx context.Context, lookup store.Lookup) (store.Parents, error) {
	return store.ParentsIn(ctx, t.Table, lookup)
}

type dryRun struct {
	*planner

	puller *pull.Puller
	out    io.Writer
	// changes counts the lines that tell of one.
	changes int
}

func (d *dryRun) say(format string, args ...any) { fmt.Fprintf(d.out, "  "+format+"\n", args...) }

func (d *dryRun) would(format string, args ...any) {
	d.changes++
	d.say(format, args...)
}

func (d *dryRun) run(ctx context.Context, outcome *Outcome) error {
	if err := d.describe(ctx); err != nil {
		return err
	}
	if d.memory.State.Pending != nil {
		d.would("first check what the last batch hit, which may change this plan")
	} else if err := d.checkUnoccupied(); err != nil {
		return err
	}
	tab, err := d.readTab(ctx, false)
	if err != nil {
		return err
	}
	if tab, err = d.showBinding(ctx, tab); err != nil || d.layout == nil {
		return err
	}
	if err := d.parse(ctx, tab); err != nil {
		return err
	}
	if d.memory.State.NeedsRepair() {
		d.would("first put back rows that the last batch hit by mistake, which may change this plan")
	}
	if d.memory.State.Numbered && !d.layout.Wiped {
		if blank := d.layout.NumberedBlankRows(tab); blank != nil {
			d.would("first clear the numbers that %d blank rows got", len(blank))
		}
	}
	return d.showMerge(ctx, tab, outcome)
}

// showBinding returns the tab with its header found, and without the cells that would be cleared.
func (d *dryRun) showBinding(ctx context.Context, tab *grid.Tab) (*grid.Tab, error) {
	in := d.bindingInput(tab)
	plan, err := d.bind(ctx, in)
	d.showNotes(plan.Notes)
	if leaving := d.memory.State.Leaving(); err == nil && leaving != nil && d.layout != nil && !d.layout.Wiped {
		for _, column := range leaving {
			d.would("take the values of the column %q out of the tab", d.layout.Columns[column].Name)
			plan.Tab.ClearColumn(d.layout.Columns[column].At)
		}
		in.Saved = d.memory.State.Saved
		in.Repairing = false
		plan, err = d.bind(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	for _, change := range plan.Changes {
		if err := d.showChange(ctx, change); err != nil {
			return nil, err
		}
	}
	return plan.Tab, nil
}

func (d *dryRun) showNotes(notes []binding.Note) {
	for _, note := range notes {
		if note.Phrase != "" {
			d.say("%s", note.Phrase)
		}
	}
}

const addTriggers = "add three triggers to %s, which log its changes"

func (d *dryRun) showChange(ctx context.Context, change binding.Change) error {
	switch change := change.(type) {
	case binding.SetUpTab:
		snapshot, err := d.table.Read(ctx, change.Key)
		d.would("%s, and add %d rows to it", change.Phrase(), len(snapshot.Rows))
		d.wouldEach(guide.NewTabPhrases(change.Columns, change.Key.Columns))
		return err
	case binding.NumberRows, binding.CreateTable:
		d.would("%s", change.Phrase())
		if d.pair.Triggers {
			d.would(addTriggers, d.subject)
		}
	default:
		d.would("%s", change.Phrase())
	}
	return nil
}

func (d *dryRun) showMerge(ctx context.Context, tab *grid.Tab, outcome *Outcome) error {
	snapshot, err := d.table.Read(ctx, d.layout.View())
	if err != nil {
		return err
	}
	d.noteSerial(snapshot.Serial)
	in := d.mergeInput(tab, snapshot, nil)
	columns := d.bindingInput(tab)
	for _, rename := range columns.Renames() {
		d.would("%s", rename.Phrase())
	}
	if _, err := d.puller.DropStaleCells(ctx, in); err != nil {
		return err
	}
	if snapshot.Halt.Plan == "" {
		for _, widening := range columns.Widenings() {
			d.would("%s", widening.Phrase())
		}
	}
	plan, err := d.planWhole(ctx, &in, snapshot.Halt)
	if err != nil {
		return err
	}
	if outcome.Halt, err = d.noteHalt(ctx, &in, plan.Accident, snapshot.Halt); err != nil {
		return err
	}
	if plan.Accident != nil {
		d.would("halt, because %s", outcome.Halt.Reason)
	}
	d.showPulls(plan.Pulls)
	if _, err := d.puller.Pull(ctx, d.layout, in, plan); err != nil {
		return err
	}
	if err := d.showTriggers(ctx); err != nil {
		return err
	}
	plan, blocked := push.Spare(tab.Info, tab, d.layout, in, merge.New(in))
	if !blocked.Headers {
		d.showHeaders(columns)
	}
	d.showPushes(in, plan)
	d.showOrder(in, plan)
	index := newIndex(tab, slices.ContainsFunc(snapshot.Rows, d.layout.Keyless))
	index.take(tab, in, plan)
	index.blocked = blocked.Lines
	outcome.Held = index.heldLines(tab.Title, d.subject)
	if outcome.Halt.Plan != "" {
		return nil
	}
	return d.showGuides(ctx, tab, d.layout.StatusAt < 0 && !blocked.Headers)
}

func (d *dryRun) showTriggers(ctx context.Context) error {
	watching, err := d.table.Watch(ctx, d.memory.State.Key, d.pair.Triggers)
	switch {
	case err != nil || !watching.Altered:
	case d.pair.Triggers:
		d.would(addTriggers, d.subject)
	default:
		d.would("remove sheetsync's triggers from %s, since `triggers` is not set", d.subject)
	}
	return err
}

func (d *dryRun) showInsert(row int, columns []int, values merge.Row) {
	d.would("insert row %d of the tab into the %s: %s", row+1, d.subject.Traits.Table, d.layout.Spell(columns, nil, values))
}

func (d *dryRun) showPulls(pulls []merge.Pull) {
	kind := d.subject.Traits.Table
	for _, p := range pulls {
		switch p.Op {
		case merge.Delete:
			d.would("delete row %s from the %s", printable(p.Key), kind)
		case merge.Update:
			d.would("update row %s in the %s: %s", printable(p.Key), kind, d.layout.Spell(p.Columns, p.Old, p.New))
		case merge.Insert, merge.Restore:
			d.showInsert(p.Row.Number, p.Columns, p.New)
		}
		for _, c := range p.Conflicts {
			reason := strings.TrimPrefix(c.Column+": "+c.Reason, ": ")
			d.would("log a conflict in row %s, which the %s wins: %s", printable(pull.RowKey(p)), c.Winner, reason)
		}
	}
}

func (d *dryRun) showHeaders(columns *binding.Input) {
	headers, _ := columns.MissingHeaders()
	for _, field := range headers.Fields {
		d.would("add the column %q to the tab", field.Name)
	}
}

func (d *dryRun) showPushes(in merge.Input, plan merge.Plan) {
	for _, p := range plan.Pushes {
		row := p.Row
		switch {
		case p.Stamp:
			filled := slices.DeleteFunc(sheetcell.Sequence(len(in.Columns)), func(column int) bool { return row.Values[column] == "" })
			d.showInsert(row.Number, filled, row.Values)
		case p.Adds:
			d.would("add row %s to the tab", printable(p.Key))
		case p.Columns != nil:
			now := merge.Known{Values: row.Values, Labels: row.Labels}.AsShown()
			d.would(
				"update row %d of the tab: %s",
				row.Number+1,
				d.layout.Spell(p.Columns, now, merge.Show(in.Columns, in.Store.At(p.Key))),
			)
		}
	}
	for _, removal := range plan.Removals {
		switch {
		case merge.IsStandIn(removal.Key):
			d.would("move row %d of the tab to the archive", removal.Row.Number+1)
		case removal.Leaves:
			d.would("take row %d, with the key %s, out of the tab, which no longer shows it", removal.Row.Number+1, printable(removal.Key))
		default:
			d.would("delete row %d of the tab, with the key %s", removal.Row.Number+1, printable(removal.Key))
		}
	}
	for _, key := range plan.Appends {
		d.would("add row %s to the tab", printable(key))
	}
}

// printable quotes a key that would otherwise be unclear, or reach the terminal as a command.
func printable(key string) string {
	if quoted := fmt.Sprintf("%q", key); quoted[1:len(quoted)-1] != key || strings.Contains(key, " ") {
		return quoted
	}
	return key
}
