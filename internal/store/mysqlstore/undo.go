package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

const (
	// undoneAtOnce is the most steps in one transaction.
	undoneAtOnce = 200
	// An undo tries locked rows so many more times, with a pause of so many seconds.
	lockedRounds = 10
	lockedPause  = "0.2"

	rowLocked   = "the application has it locked; run the undo again"
	rowReferred = "other rows have come to refer to it"
)

// undoing takes entries of the history back, in short transactions. Each checks its rows again under their locks.
type undoing struct {
	store   *openTable
	view    *view
	family  *family
	reviver *reviver
	// lasting are the columns that the server does not set at each write.
	lasting []*column
	// destructive names the triggers by which removing a row would cost others.
	destructive []string
	// deletions are by key.
	deletions map[string][]deletion
	// columns are those that the entries have values for.
	columns []*column
	// overtaken has the keys of rows that changed while the undo ran, whose older steps are skipped.
	overtaken map[string]string
	round     undoRound
}

// undoRound is one try of each step that is left.
type undoRound struct {
	// held says why a row's steps must wait for the next round, which again has.
	held          map[string]string
	again         []*history.Step
	done, metLock bool
}

// Undo implements store.Database.
func (d *Database) Undo(ctx context.Context, table string, key []string, span history.Span, apply bool) (steps []history.Step, err error) {
	// An undo is not the sheet's doing, and must reach the rows that an edit took out of the slice.
	unsliced := *d
	unsliced.selection.Where = store.Setting{}
	peeked, err := unsliced.Peek(ctx, table)
	if err != nil {
		return nil, err
	}
	defer peeked.Close()
	defer annotate(&err, "undo the changes to", table)
	s := peeked.(*openTable)
	// No table's name has a NUL, so this lock is apart from theirs.
	if err := s.claim(ctx, target{id: digest(s.name + "\x00undo")}); errors.Is(err, store.ErrBusy) {
		return nil, errors.New("another undo is running; wait for it to end")
	} else if err != nil {
		return nil, err
	}
	var entries []history.Entry
	err = s.readHistory(ctx, s.own, s.target, within(span)+" AND NOT undone", func(e history.Entry) error {
		entries = append(entries, e)
		return nil
	})
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	slices.Reverse(entries)
	u, err := s.newUndoing(ctx, key, entries)
	if err != nil {
		return nil, err
	}
	if steps, err = u.plan(ctx, entries); err != nil || !apply {
		return steps, err
	}
	if err := u.apply(ctx, steps); err != nil {
		return nil, fmt.Errorf("%w; some changes may be undone, and the same command undoes the rest", s.abandon(ctx, err))
	}
	if err := u.finish(ctx, steps); err != nil {
		return nil, fmt.Errorf(
			"%w; the changes are undone, and the sync brings back the other related rows when it next starts",
			s.abandon(ctx, err),
		)
	}
	return steps, nil
}

// finish restores the relatives that are still to come, and corrects the steps for those that do not.
func (u *undoing) finish(ctx context.Context, steps []history.Step) error {
	refused, err := u.store.finishReturns(ctx)
	stays := map[int64]bool{}
	for _, rows := range refused {
		for _, row := range rows {
			stays[row.id] = true
		}
	}
	for i := range steps {
		step := &steps[i]
		if step.Action != history.Delete || step.Skipped != "" {
			continue
		}
		step.Related = history.Related{}
		for _, row := range u.deletion(step.Entry).relatives {
			if stays[row.id] {
				count(&step.Left, row.side, row.table)
			} else {
				count(&step.Related, row.side, row.table)
			}
		}
	}
	return err
}

func (s *openTable) newUndoing(ctx context.Context, key []string, entries []history.Entry) (u *undoing, err error) {
	of := store.View{Columns: key, Key: sheetcell.Sequence(len(key))}
	u = &undoing{store: s, overtaken: map[string]string{}}
	if u.view, err = s.view(ctx, of); err != nil {
		return nil, err
	}
	if u.family, err = s.family(ctx, u.view); err != nil {
		return nil, err
	}
	triggers, err := s.appTriggers(ctx, s.name)
	if err != nil {
		return nil, err
	}
	if u.view.slice.marker == nil {
		u.destructive = triggers.matching("DELETE", destroysRows())
	}
	u.lasting = s.table.columnsWhere(func(c *column) bool { return !c.generated && !c.stamped && !triggers.stamp(c) })
	mentioned := history.Values{}
	deleted := map[string]bool{}
	for _, e := range entries {
		maps.Copy(mentioned, e.New)
		if e.Action == history.Delete {
			deleted[e.Key] = true
		}
	}
	u.columns = s.table.columnsIn(mentioned)
	u.reviver = s.newReviver()
	u.deletions, err = s.deletions(ctx, deleted)
	return u, err
}

// deletion has no relatives if someone has pruned the archive.
func (u *undoing) deletion(e history.Entry) deletion {
	for _, d := range u.deletions[e.Key] {
		if d.row.at.Equal(e.At) {
			return d
		}
	}
	return deletion{key: e.Key, row: archivedRow{at: e.At}}
}

// sought returns rows that have only the keys.
func (u *undoing) sought(keys ...string) []merge.Row {
	rows, _ := u.view.sought(keys)
	return rows
}

// keepExact comes before rows are sought by some keys.
func (u *undoing) keepExact(ctx context.Context, keys []string) error {
	var instants []string
	for _, row := range u.sought(keys...) {
		instants = append(instants, u.view.instantsAt(row, u.view.key)...)
	}
	return u.store.keepExact(ctx, instants)
}

// comparable leaves out of a whole row the columns that the server sets at any write.
func (u *undoing) comparable(e history.Entry) history.Entry {
	if e.Action == history.Insert {
		e.New = only(e.New, u.lasting)
	}
	if e.Action == history.Delete && e.Old != nil {
		e.Old = only(e.Old, u.lasting)
	}
	return e
}

// plan takes no locks.
func (u *undoing) plan(ctx context.Context, entries []history.Entry) ([]history.Step, error) {
	if err := u.store.exec(ctx, strings.TrimSuffix(u.store.inZone(), "; ")); err != nil {
		return nil, err
	}
	if err := u.keepExact(ctx, history.Keys(entries)); err != nil {
		return nil, err
	}
	rows, err := u.store.readExact(ctx, u.view, u.columns, u.sought(history.Keys(entries)...), "")
	if err != nil {
		return nil, err
	}
	compared := make([]history.Entry, len(entries))
	for i, e := range entries {
		compared[i] = u.comparable(e)
	}
	steps := history.Plan(compared, rows)
	var removed []string
	for i := range steps {
		step := &steps[i]
		step.Entry = entries[i]
		if step.Skipped == "" {
			step.Skipped = u.objection(step)
		}
		if step.Skipped == "" && step.Action == history.Insert {
			removed = append(removed, step.Key)
		}
		if step.Skipped == "" && step.Action == history.Delete {
			step.Related = relatedIn(u.deletion(step.Entry).relatives)
		}
	}
	referred, err := u.referred(ctx, removed, false)
	for i, step := range steps {
		if step.Skipped == "" && step.Action == history.Insert && referred[step.Key] {
			steps[i].Skipped = rowReferred
		}
	}
	return steps, err
}

// objection returns why the table as it is now rules a step out. It narrows an update to the columns that are left.
func (u *undoing) objection(step *history.Step) string {
	t := u.view.table
	switch step.Action {
	case history.Insert:
		if reason := t.whyNoDeletes(); reason != "" {
			return reason
		}
		if u.destructive != nil {
			return "the trigger " + u.destructive[0] + " may delete or unlink other rows with it; delete the row in the tab instead"
		}
	case history.Delete:
		return t.whyNoPlaceFor(step.Old)
	case history.Update:
		all := slices.Sorted(maps.Keys(step.PutBack))
		step.PutBack = only(step.PutBack, t.columns)
		if len(step.PutBack) == 0 {
			return "the table no longer has the column " + strings.Join(all, ", ")
		}
		step.Kept = append(step.Kept, slices.DeleteFunc(all, func(name string) bool { _, has := step.PutBack[name]; return has })...)
	}
	return ""
}

// referred returns those of the keys whose removal would delete or unlink other rows.
func (u *undoing) referred(ctx context.Context, keys []string, locks bool) (map[string]bool, error) {
	found := map[string]bool{}
	return found, u.family.relatives(ctx, u.sought(keys...), locks, func(r relative) error {
		found[r.root] = true
		return nil
	})
}

// apply takes the steps, and corrects each to what became of it.
func (u *undoing) apply(ctx context.Context, steps []history.Step) error {
	var pending []*history.Step
	for i := range steps {
		if steps[i].Skipped == "" {
			pending = append(pending, &steps[i])
		}
	}
	for idle := 0; len(pending) > 0; pending = u.round.again {
		u.round = undoRound{held: map[string]string{}}
		for len(pending) > 0 {
			n, err := u.transaction(ctx, pending[:min(len(pending), undoneAtOnce)])
			if err != nil {
				return err
			}
			pending = pending[n:]
		}
		if u.round.done {
			continue
		}
		idle++
		if !u.round.metLock || idle > lockedRounds {
			break
		}
		if err := u.store.exec(ctx, "DO SLEEP("+lockedPause+")"); err != nil {
			return err
		}
	}
	return nil
}

// transaction takes as many of the steps as it has time for, and returns their number.
func (u *undoing) transaction(ctx context.Context, steps []*history.Step) (n int, err error) {
	if _, err := u.store.beginWrites(ctx, u.store.inZone()); err != nil {
		return 0, err
	}
	began := time.Now()
	rows, err := u.lock(ctx, steps)
	if err != nil {
		return 0, err
	}
	for ; n < len(steps) && (n == 0 || time.Since(began) < longestHold); n++ {
		if err := u.take(ctx, steps[n], rows); err != nil {
			return 0, err
		}
	}
	return n, u.store.exec(ctx, "COMMIT")
}

// lock returns the rows of some steps, and holds back those that the application has locked.
func (u *undoing) lock(ctx context.Context, steps []*history.Step) (map[string]history.Values, error) {
	var keys []string
	var places []int
	for i, step := range steps {
		keys = append(keys, step.Key, step.OldKey)
		places = append(places, i)
	}
	blocked, err := u.store.lockParents(ctx, u.view.table, places, func(i int, columns []*column) []string {
		return literals(steps[i].PutBack, columns)
	})
	if err != nil {
		return nil, err
	}
	for _, i := range blocked {
		u.round.held[steps[i].Key], u.round.metLock = rowLocked, true
	}
	slices.Sort(keys)
	if err := u.keepExact(ctx, keys); err != nil {
		return nil, err
	}
	sought := u.sought(slices.Compact(keys)...)
	rows, err := u.store.readExact(ctx, u.view, u.columns, sought, " FOR UPDATE SKIP LOCKED")
	if err != nil {
		return nil, err
	}
	present, err := u.store.readExact(ctx, u.view, nil, sought, "")
	for key := range present {
		if rows[key] == nil {
			u.round.held[key], u.round.metLock = rowLocked, true
		}
	}
	return rows, err
}

// take makes one step's writes, or says in it why not. rows is changed to what the step leaves.
func (u *undoing) take(ctx context.Context, step *history.Step, rows map[string]history.Values) error {
	step.Skipped = u.overtaken[step.Key]
	if step.Skipped != "" {
		u.overtaken[step.OldKey] = step.Skipped
		return nil
	}
	for _, key := range []string{step.Key, step.OldKey} {
		if reason := u.round.held[key]; reason != "" {
			u.hold(step, reason)
			return nil
		}
	}
	e := u.comparable(step.Entry)
	if e.Action == history.Update {
		e.Old = step.PutBack
	}
	now := history.Plan([]history.Entry{e}, rows)[0]
	if now.Skipped != "" || len(now.Kept) > 0 {
		u.overtaken[step.OldKey] = history.RowChanged
	}
	if now.Skipped != "" {
		step.Skipped = now.Skipped
		return nil
	}
	if err := u.store.exec(ctx, savepoint); err != nil {
		return err
	}
	step.PutBack = now.PutBack
	step.Kept = append(step.Kept, now.Kept...)
	cause := u.write(ctx, step)
	switch {
	case cause == nil:
		u.round.done = true
		return nil
	case isLocked(cause):
		u.round.metLock = true
		u.hold(step, rowLocked)
	case isRefusal(cause):
		u.hold(step, undoRefusal(cause))
	default:
		return cause
	}
	return u.store.exec(ctx, "ROLLBACK TO "+savepoint)
}

// hold leaves a step, and the older ones of its row, for the next round. Another step may make way for it.
func (u *undoing) hold(step *history.Step, reason string) {
	step.Skipped = reason
	u.round.held[step.Key], u.round.held[step.OldKey] = reason, reason
	u.round.again = append(u.round.again, step)
}

func (u *undoing) write(ctx context.Context, step *history.Step) error {
	if step.Action == history.Delete {
		return u.reviver.bringBack(ctx, u.deletion(step.Entry), step.Old)
	}
	t, mark := u.view.table, u.store.markUndone(step.ID)
	match := string(u.view.appendMatch(nil, u.sought(step.Key)...)) + "; "
	if step.Action == history.Insert {
		if referred, err := u.referred(ctx, []string{step.Key}, true); err != nil {
			return err
		} else if len(referred) > 0 {
			return hindrance(rowReferred)
		}
		return u.store.exec(ctx, u.view.deletion()+match+mark)
	}
	if err := u.store.keepExact(ctx, t.instantsIn(step.PutBack)); err != nil {
		return err
	}
	set := t.assignments(step.PutBack)
	if set == "" {
		return u.store.exec(ctx, mark) // the columns are generated now
	}
	return u.store.exec(ctx, "UPDATE "+u.view.byKey+" SET "+set+" WHERE "+match+mark)
}

// undoRefusal leaves out the values that the server quotes, so that like refusals are listed together.
func undoRefusal(err error) string {
	switch reply := serverError(err); {
	case reply.Number == 0:
		return err.Error()
	case isSignal(reply.Number):
		return reply.Message
	case reply.Number == erDuplicate:
		return "another row has one of its unique values now"
	case dependsOnOthers(err):
		return referenceReason(reply.Number, reply.Message)
	default:
		return fmt.Sprintf("the database refuses it (error %d): %s", reply.Number, quotedPart().ReplaceAllString(reply.Message, "…"))
	}
}
