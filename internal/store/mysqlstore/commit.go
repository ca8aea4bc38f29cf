package mysqlstore

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

const (
	// maxWaits is how many writes may each wait out a lock. Those after them are left for the next cycle.
	maxWaits = 3
	// spareTries bounds the retries of writes that depend on each other, beyond a few for each write.
	spareTries = 10_000

	// The most writes in a batch, without and with triggers or cascades.
	quickRows, slowRows = 500, 20

	savepoint = "SAVEPOINT batch"
)

// errUnverified marks a batch whose rows were not all found where they were expected.
var errUnverified = errors.New("the stored rows were not found")

// commit is the writes of one transaction. A batch is a list of their positions.
type commit struct {
	store    *openTable
	view     *view
	writes   []merge.Write
	outcomes []merge.Outcome
	triggers appTriggers
	family   *family
	// before has the exact values that each write replaces, once its row is locked.
	before map[int]history.Values
	// comebacks has the delete that each of some inserts takes back.
	comebacks map[int]deletion
	reviver   *reviver
	// marked has the soft delete that each of some inserts may take back.
	marked map[int]history.Entry
	// done has the writes that the history is to have, in the order in which they were applied.
	done []int
	// began is when the first lock was taken.
	began time.Time
	// tried is set once a write has its outcome, so that every commit makes some headway.
	tried bool
	// blocked has the refused writes that another write may yet make way for.
	blocked []int
	applied int
	waits   int
	// firstFill is that of the view. freeNumber is one that no row has and that does not move the counter, once it is known.
	firstFill  bool
	freeNumber string
	sql        []byte
}

// Commit implements store.Table.
func (s *openTable) Commit(
	ctx context.Context,
	of store.View,
	writes []merge.Write,
	record func([]merge.Outcome) store.Ledger,
) (err error) {
	defer annotate(&err, "write", s.name)
	c := &commit{store: s, writes: slices.Clone(writes), outcomes: make([]merge.Outcome, len(writes)), before: map[int]history.Values{}}
	c.firstFill = of.FirstFill && !s.selection.HidesRows()
	out := s.script(ctx)
	if len(writes) == 0 {
		out.add(noteTime + "START TRANSACTION")
	} else {
		if c.view, err = s.view(ctx, of); err != nil {
			return err
		}
		if err = c.run(ctx); err == nil {
			err = c.recordHistory(ctx, out)
		}
		if err != nil {
			return s.abandon(ctx, err)
		}
	}
	s.forgetSeen(out)
	if err = s.save(ctx, out, record(c.outcomes)); err == nil {
		out.add("COMMIT")
		err = out.finish()
	}
	if err != nil {
		return s.abandon(ctx, err)
	}
	s.seen = nil
	s.comparer.glimpseWrites(c.view, writes, c.outcomes)
	return nil
}

// guarded reports whether the transaction keeps every lock that it takes, on gaps too.
func (c *commit) guarded() bool { return c.triggers != nil }

func (c *commit) failed(i int) bool { return c.outcomes[i].Moved || c.outcomes[i].Refused != "" }

// beginWrites starts a transaction, after some statements. READ COMMITTED keeps it off the application's
// gaps, but there a trigger's subquery takes no locks, and a total that it keeps can miss a write.
func (s *openTable) beginWrites(ctx context.Context, start string) (appTriggers, error) {
	triggers, err := s.appTriggers(ctx, s.name)
	if err != nil {
		return nil, err
	}
	if triggers != nil {
		start += repeatableRead
	}
	start += "START TRANSACTION"
	if err = s.begin(ctx, start, " FOR UPDATE"); isDenied(err) {
		// The account may still have the right to insert.
		err = s.begin(ctx, "ROLLBACK; "+start, "")
	}
	return triggers, err
}

// begin looks up what it can before it starts the transaction, so that no lock is held meanwhile.
func (c *commit) begin(ctx context.Context) (err error) {
	if err := c.findComebacks(ctx); err != nil {
		return err
	}
	c.reviver = c.store.newReviver()
	if slices.ContainsFunc(c.writes, func(w merge.Write) bool { return w.Op == merge.Delete }) {
		if c.family, err = c.store.family(ctx, c.view); err != nil {
			return err
		}
	}
	c.triggers, err = c.store.beginWrites(ctx, noteTime+c.store.inZone())
	c.began = time.Now()
	return err
}

func (c *commit) run(ctx context.Context) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	var pending []int
	for i, w := range c.writes {
		c.outcomes[i].Refused = cmp.Or(c.lackedRight(w), c.objection(w))
		if w.Op != merge.Keep && !c.failed(i) {
			pending = append(pending, i)
		}
	}
	checks := []func(context.Context, []int) error{
		c.keepExact, c.unmarkReturned, c.refuseOutside, c.refuseLeaps, c.refuseUnlinking, c.lockParents, c.lockRows,
	}
	for _, check := range checks {
		if err := check(ctx, pending); err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(i int) bool { return c.failed(i) || c.outcomes[i].Later })
	}
	for _, i := range pending {
		if !c.fitsHistory(i) {
			c.outcomes[i] = merge.Outcome{Refused: tooLarge(c.writes[i])}
		}
	}
	pending = slices.DeleteFunc(pending, func(i int) bool { return c.failed(i) || c.outcomes[i].Stored != nil })
	return c.applyAll(ctx, pending)
}

// applyAll tries blocked writes again for as long as others go through.
func (c *commit) applyAll(ctx context.Context, pending []int) error {
	for tries := spareTries + 4*len(pending); tries > 0; tries -= len(pending) {
		c.blocked, c.applied = nil, 0
		for batch := range c.batches(pending, c.appliedAtOnce()) {
			if err := c.apply(ctx, batch, c.try); err != nil {
				return err
			}
		}
		if c.applied == 0 || len(c.blocked) == 0 {
			break
		}
		// A chain in which each write needs the next goes through backwards.
		pending = c.blocked
		slices.Reverse(pending)
	}
	if len(c.done) > 0 && slices.ContainsFunc(c.outcomes, func(o merge.Outcome) bool { return o.Later }) {
		// What they wait for may be among those.
		c.settle(c.blocked, merge.Outcome{Later: true})
	}
	return nil
}

// appliedAtOnce keeps a batch far shorter than longestHold, although triggers and cascades make rows slow.
func (c *commit) appliedAtOnce() int {
	switch {
	case c.firstFill:
		return c.view.batchRows()
	case c.guarded(), c.family != nil && len(c.family.links) > 0:
		return slowRows
	}
	return min(c.view.batchRows(), quickRows)
}

// objection is the reason to refuse a write without trying it, if there is one.
func (c *commit) objection(w merge.Write) string {
	if w.Op == merge.Keep || w.Op == merge.Delete {
		return ""
	}
	for _, at := range w.Columns {
		column, value := c.view.columns[at], w.New[at]
		switch {
		case w.Op == merge.Update && column.ReadOnly:
			return column.Name + ": cannot be changed from the sheet"
		case column.ReadOnly, w.Op != merge.Update && column.Assigned && value == "":
			continue
		}
		if objection := column.objection(value); objection != "" {
			return column.Name + ": " + objection
		}
		if w.Op != merge.Restore && c.store.barsDate(column, value) {
			return column.Name + ": " + notHeld
		}
	}
	return ""
}

// kind is what the writes of a batch have in common.
type kind uint8

const (
	deleting kind = iota
	updating
	rekeying
	inserting
	numbering
)

func (c *commit) kindOf(w merge.Write) kind {
	switch {
	case w.Op == merge.Delete:
		return deleting
	case w.Op != merge.Update && c.unnumbered(w) >= 0:
		return numbering
	case w.Op != merge.Update:
		return inserting
	case slices.ContainsFunc(c.view.key, func(at int) bool { return slices.Contains(w.Columns, at) && w.New[at] != w.Old[at] }):
		return rekeying
	}
	return updating
}

// batches cuts writes into runs of one kind, each of about a statement's size.
func (c *commit) batches(writes []int, most int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for len(writes) > 0 {
			first := c.kindOf(c.writes[writes[0]])
			n, size := 1, c.size(c.writes[writes[0]])
			for ; n < min(len(writes), most) && first != rekeying && !c.goesAlone(writes[0]); n++ {
				w := c.writes[writes[n]]
				size += c.size(w)
				if size > c.store.batchLimit() || c.kindOf(w) != first || c.goesAlone(writes[n]) {
					break
				}
			}
			if !yield(writes[:n]) {
				return
			}
			writes = writes[n:]
		}
	}
}

// size estimates a write's share of a statement. A batch that turns out too large is split.
func (c *commit) size(w merge.Write) int {
	size := 8 * len(c.view.columns)
	for _, at := range w.Columns {
		size += len(w.New[at])
	}
	if w.Op == merge.Update || w.Op == merge.Delete {
		for _, at := range c.view.key {
			size += (len(w.Old[at]) + maxNameLength) * (1 + len(w.Columns))
		}
	}
	return size
}

// mustEnd reports whether the transaction has held its locks for too long to take on more writes.
func (c *commit) mustEnd() bool { return c.tried && !c.firstFill && time.Since(c.began) > longestHold }

// tryWrites makes a batch's writes after a savepoint, and reports whether it got as far as that.
type tryWrites func(ctx context.Context, batch []int) (wrote bool, err error)

// apply gives each write of the batch its outcome, and splits the batch to find those that fail.
func (c *commit) apply(ctx context.Context, batch []int, try tryWrites) error {
	if c.waits >= maxWaits {
		c.settle(batch, merge.Outcome{Moved: true})
		return nil
	}
	if c.mustEnd() {
		c.settle(batch, merge.Outcome{Later: true})
		return nil
	}
	c.settle(batch, merge.Outcome{})
	blockedBefore := len(c.blocked)
	wrote, cause := try(ctx, batch)
	c.tried = c.tried || cause == nil || len(batch) == 1
	if cause == nil {
		return nil
	}
	c.blocked = c.blocked[:blockedBefore]
	code := serverError(cause).Number
	timedOut := isLocked(cause)
	if !timedOut && !isRefusal(cause) {
		return cause
	}
	if wrote {
		// With innodb_rollback_on_timeout the savepoint has gone, and the transaction with it.
		if err := c.store.exec(ctx, "ROLLBACK TO "+savepoint); err != nil {
			return err
		}
	}
	size := (len(batch) + 1) / 2
	switch {
	case code == erTableDenied && !c.guarded():
		c.settle(batch, merge.Outcome{Refused: denial(c.writes[batch[0]])})
		return nil
	case len(batch) == 1 && timedOut:
		c.waits++
		c.settle(batch, merge.Outcome{Moved: true})
		return nil
	case len(batch) == 1:
		w := c.writes[batch[0]]
		c.settle(batch, merge.Outcome{Refused: c.reason(w, cause), Costly: c.triggers.addedRows(cause) || c.mayWasteNumber(w)})
		if dependsOnOthers(cause) {
			c.blocked = append(c.blocked, batch[0])
		}
		return nil
	case timedOut:
		// Each halving would wait for the same lock again.
		size = 1
	}
	for part := range slices.Chunk(batch, size) {
		if err := c.apply(ctx, part, try); err != nil {
			return err
		}
	}
	return nil
}

// try makes the writes in the way that their kind needs.
func (c *commit) try(ctx context.Context, batch []int) (wrote bool, err error) {
	_, comesBack := c.comebacks[batch[0]]
	if c.goesAlone(batch[0]) && !comesBack {
		return c.insertAlone(ctx, batch[0])
	}
	c.freeNumber = "" // the batch may take it
	if comesBack {
		return c.comeBack(ctx, batch[0])
	}
	return c.attempt(ctx, batch)
}

// attempt makes the writes, after a savepoint, and reports whether it got as far as that.
func (c *commit) attempt(ctx context.Context, batch []int) (wrote bool, err error) {
	kind := c.kindOf(c.writes[batch[0]])
	var archived [][]byte
	switch {
	case kind == inserting:
		batch, err = c.withoutPresent(ctx, batch)
	case kind == deleting && c.view.slice.marker == nil:
		batch, archived, err = c.archiveEntries(ctx, batch)
	}
	if err != nil || len(batch) == 0 {
		return false, err
	}
	c.sql = c.appendWrites(append(c.sql[:0], savepoint+";"...), kind, batch)
	done, err := c.store.change(ctx, string(c.sql))
	if err != nil {
		return !errors.Is(err, errTooLarge), err
	}
	switch {
	case kind == numbering:
		err = c.readNumbered(ctx, batch, done.firstID)
	case kind == deleting:
		err = c.archive(ctx, archived)
	case kind != inserting && len(batch) == 1 && done.rows == 0:
		err = c.readUnchanged(ctx, batch)
	default:
		err = c.readBack(ctx, batch)
	}
	if err == nil {
		c.applied += len(batch)
		c.done = append(c.done, slices.DeleteFunc(slices.Clone(batch), c.failed)...)
	}
	return true, err
}

func (c *commit) settle(batch []int, outcome merge.Outcome) {
	for _, i := range batch {
		c.outcomes[i] = outcome
	}
}
