package cycle

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/lookup"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/memory"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/pull"
	"github.com/sheetsync/sheetsync/internal/agent/cycle/read"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/lease"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// planner reads both sides and works out what is to be done. It never writes to the tab or to people's rows, and saves
// only the sync's own memory. So a dry run can use it, on a table that saves nothing.
type planner struct {
	pair       *Pair
	subject    binding.Subject
	unsaved    *unsaved
	log        *status.Log
	readsAgain bool
	table      store.Table
	memory     *memory.Memory
	reader     *read.Reader
	// editor is used here only for its list of the tabs.
	editor *table.Editor

	// layout is nil until the tab has been bound to the schema.
	layout  *binding.Layout
	effects pull.Effects
	// tabIsMissing is set if the last list of the tabs lacked ours.
	tabIsMissing bool
	// The history was last searched for undone rows at undoneAt, for the halt undoneFor.
	undoneAt  time.Time
	undoneFor string
}

// opener is one of the ways to open a table.
type opener func(ctx context.Context, table string) (store.Table, error)

func openPlanner(ctx context.Context, pair *Pair, options Options, unsaved *unsaved, open opener) (*planner, error) {
	book, err := pair.checkBeforeLock(ctx, options.Client, options.Board.State() == status.Standby)
	if err != nil {
		return nil, err
	}
	table, err := open(ctx, pair.TableName)
	if err != nil {
		return nil, err
	}
	if options.Opened != nil {
		options.Opened()
	}
	p := newPlanner(pair, options, unsaved, table)
	// A list of the tabs from before the lock may lack the lease tab of whoever saved a state meanwhile.
	listedBefore := book != nil
	if !listedBefore {
		book, err = options.Client.Book(ctx)
	}
	if err == nil {
		err = p.load(ctx)
	}
	if err == nil && listedBefore && p.memory.IsSaved {
		book, err = options.Client.Book(ctx)
	}
	if err == nil {
		err = p.newEditor(ctx, book)
	}
	if err != nil {
		return nil, errors.Join(err, table.Close())
	}
	return p, nil
}

func newPlanner(pair *Pair, options Options, unsaved *unsaved, table store.Table) *planner {
	reader := &read.Reader{Client: options.Client, Log: options.Log, Last: &unsaved.size, Lookups: lookup.NewSet(pair.Selection)}
	return &planner{
		pair:       pair,
		subject:    pair.Subject(),
		unsaved:    unsaved,
		log:        options.Log,
		readsAgain: options.ReadsAgain,
		table:      table,
		reader:     reader,
	}
}

func (p *planner) load(ctx context.Context) (err error) {
	p.memory, err = memory.Load(ctx, p.table, p.pair.Spreadsheet, p.pair.zone().String(), p.unsaved.timeline.Restart)
	if errors.Is(err, memory.ErrDamaged) {
		return fmt.Errorf("%w; %s", err, p.subject.StartAfresh())
	}
	if err == nil && p.pair.Report && !p.memory.IsSaved {
		p.memory.State.Stream = p.pair.reportStream()
	}
	return err
}

func (p *planner) newEditor(ctx context.Context, book *gsheets.Book) (err error) {
	limits := table.DefaultLimits
	limits.BookCells = cmp.Or(p.pair.MaxCells, limits.BookCells)
	// Scattered edits take two requests each, and another batch two more reads.
	limits.Requests *= 3
	client := p.reader.Client
	standing := lease.NewStanding(client, p.memory.State.Stream)
	if p.subject.Traits.Local {
		standing.Target = fmt.Sprintf("%.6x", sha256.Sum256([]byte(sheetcell.Fold(p.pair.Tab))))
	}
	if p.pair.Report {
		standing.Succeeds = p.unsaved.earlierRuns(standing.Predecessors(book))
	}
	warn := func(format string, args ...any) { p.log.Warn(fmt.Sprintf(format, args...)) }
	p.editor, err = table.NewEditor(ctx, table.Editor{Client: client, Lease: standing, Limits: limits, Book: book, Warn: warn})
	return err
}

// checkUnoccupied fails if a sync with another state file has the tab.
func (p *planner) checkUnoccupied() error {
	other := p.editor.Lease.Occupant(p.editor.Book)
	if other == nil {
		return nil
	}
	return fmt.Errorf("tab %q is being synced with another state file; give this sync run_on with the name of one instance, "+
		"or the same state file everywhere. If that agent and its file are gone for good, delete the hidden tab %q",
		p.unsaved.title, other.Title)
}

// describe reads the table's structure, and forgets the layout if that has changed.
func (p *planner) describe(ctx context.Context) error {
	schema, err := p.table.Describe(ctx)
	relabelled := false
	if err == nil {
		schema, relabelled, err = p.reader.Lookups.Describe(ctx, p.table, schema)
	}
	switch {
	case err != nil:
		return err
	case schema.Columns == nil && p.memory.HasRows():
		return fault.Refusef("table %s is gone; restore it. Or, %s, and the table is made anew from the tab",
			p.subject.Name, p.subject.StartAfresh())
	case schema.Equal(p.memory.Schema) && !relabelled:
		return nil
	case schema.Columns != nil:
		if err := p.pair.checkOwnership(ctx, p.editor.Book); err != nil {
			return err
		}
	}
	schema.Columns = slices.Clone(schema.Columns)
	for i := range schema.Columns {
		schema.Columns[i].Domain.Zone = p.pair.zone()
	}
	p.memory.Schema = schema
	p.layout = nil
	return nil
}

// ErrTabGone ends the sync of a tab that the config does not name.
var ErrTabGone = errors.New("the tab was deleted")

// readTab reads the whole tab. One that is missing has no rows.
func (p *planner) readTab(ctx context.Context, detailed bool) (*grid.Tab, error) {
	info, err := p.findTab(ctx)
	p.unsaved.timeline.BeginReading()
	p.tabIsMissing = info == nil
	if info == nil || err != nil {
		return &grid.Tab{Title: p.unsaved.title, HeaderRow: -1}, err
	}
	tab, err := p.reader.Whole(ctx, info, detailed)
	p.unsaved.title = tab.Title
	if tab.Formatted != nil {
		p.editor.Renew(tab.Info)
	}
	return tab, err
}

// view is what is read of the table.
func (p *planner) view() store.View {
	view := p.layout.View()
	view.Again = p.readsAgain
	return view
}

// findTab returns the tab that the sync is bound to, whatever its title is now, or nil.
func (p *planner) findTab(ctx context.Context) (*gsheets.Tab, error) {
	// A tab that was not there may have been made since, or its deletion undone.
	if p.tabIsMissing {
		if err := p.editor.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	book := p.editor.Book
	was := &p.memory.State
	named := p.pair.Tab
	sameZone := was.Zone == p.pair.zone().String()
	if !sameZone && p.pair.Report {
		return p.changeZone(ctx)
	}
	if !sameZone && p.memory.HasRows() {
		return nil, fault.Refusef("the tab shows times in %s, and under another time_zone they would all pass for edits; "+
			"set it back. Or, %s", was.Zone, p.subject.StartAfresh())
	}
	var tab *gsheets.Tab
	isBound := was.Tab != nil && was.Spreadsheet == p.pair.Spreadsheet
	if isBound {
		tab = book.Tab(*was.Tab)
	}
	switch {
	case named == "":
		tab = book.Tab(p.pair.FoundTab)
		if tab == nil {
			return nil, ErrTabGone
		}
	case isBound && was.Named == named && (tab != nil || p.memory.HasRows()):
		return tab, nil
	default:
		tab = book.TabTitled(named)
		if tab != nil && (!tab.Grid || IsOwnTab(tab)) {
			return nil, fault.Refusef("tab %q is not one of cells that people keep; name another", tab.Title)
		}
	}
	sameTab := isBound && tab != nil && tab.ID == *was.Tab
	if sameTab && sameZone && was.Named == named {
		return tab, nil
	}
	return tab, p.adopt(ctx, tab, sameTab)
}

// adopt binds the sync to a tab, or to none. The base is about one tab only.
func (p *planner) adopt(ctx context.Context, tab *gsheets.Tab, sameTab bool) error {
	if err := p.checkNotMoved(ctx, tab); err != nil {
		return err
	}
	state := &p.memory.State
	update := p.memory.Begin()
	if !sameTab {
		if p.memory.HasRows() {
			p.log.Warn("The config names another tab now, so the two sides are matched afresh")
		}
		update.ForgetBase()
		p.layout = nil
		state.Tab = nil
		state.Header = nil
		state.Damage = nil
		state.Misplaced = nil
		state.Garbled = nil
	}
	// Without a tab the columns stay, so that the one that is made gets the headers that people chose.
	if !sameTab && tab != nil {
		state.Tab = &tab.ID
		state.Columns = nil
		state.Numbered = false
	}
	state.Spreadsheet = p.pair.Spreadsheet
	state.Named = p.pair.Tab
	state.Zone = p.pair.zone().String()
	if !p.memory.IsSaved {
		return nil // a sync that comes to nothing leaves nothing
	}
	return update.Save(ctx)
}

// parse reads the rows' values. It stops the sync while any row is left that was pasted wrongly.
func (p *planner) parse(ctx context.Context, tab *grid.Tab) error {
	if err := p.reader.Parse(ctx, tab, p.layout, p.memory); err != nil {
		return err
	}
	garbled := p.memory.State.Garbled
	switch {
	case garbled == nil:
		return nil
	case tab.End > garbled.Top:
		return fault.Refusef("%s. Nothing of it has reached %s. Undo any sort since, and copy out what people have typed from row %d on. "+
			"Then delete the tab's rows from there on, and they are added again; if this comes back, report it to sheetsync's maintainers",
			garbled.Finding, p.subject, garbled.Top+1)
	}
	p.log.Warn("Adding rows again, since " + garbled.Finding)
	p.memory.State.Garbled = nil
	return p.memory.Save(ctx)
}

// noteSerial takes the number that was read with a snapshot, and the tab's copy of it.
func (p *planner) noteSerial(inStore int64) {
	serial, state := &p.memory.Serial, &p.memory.State
	serial.InStore = inStore
	serial.Known = true
	if state.Tab == nil {
		return
	}
	if tab := p.editor.Book.Tab(*state.Tab); tab != nil {
		serial.InTab = max(serial.InTab, tab.Serials[state.Stream])
	}
}

// storeWins reports whether the tab has yet to take on a store that wins the first sync.
func (p *planner) storeWins() bool {
	return p.subject.Traits.WinsFirstSync && !p.memory.State.StoreHasWon
}

// lasted reports whether something other than a draft has been seen for long enough to count.
func (p *planner) lasted(w merge.Wait) bool { return p.unsaved.timeline.Lasted(w, p.pair.DeleteGrace) }

func (p *planner) newPuller(board *status.Board) *pull.Puller {
	return &pull.Puller{
		Table:    p.table,
		Subject:  p.subject,
		Memory:   p.memory,
		Timeline: p.unsaved.timeline,
		Refusals: p.unsaved.refusals,
		Board:    board,
		Log:      p.log,
	}
}
