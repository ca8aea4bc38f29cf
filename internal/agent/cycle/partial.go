package cycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Beyond so many rows, or a fifth of a larger tab, it is cheaper to read them all.
const fewRows, mostRows = 200, 5000

// lookBelow is how many rows under the last are read before others are added there.
const lookBelow = 20

// scope is what a partial cycle reads.
type scope struct {
	// rows has the hints about each row.
	rows map[int][]status.Hint
	// absent are the signalled keys that the tab has no row for.
	absent []string
}

// runPartial merges only the rows that were signalled or are waiting. At any surprise it does nothing and leaves no
// index, so that the next cycle is whole: only that can tell a row that has moved from one that is gone, or see an accident.
func (s *session) runPartial(ctx context.Context, index *rowIndex, request Request) (Outcome, error) {
	surprised := Outcome{Ending: Surprised, Empty: request.StoreOnly}
	view := s.view()
	snapshot, err := s.table.Changes(ctx, view)
	if err != nil {
		return Outcome{}, err
	}
	if err := s.checkSerial(ctx, snapshot.Serial); err != nil || snapshot.Missed {
		return surprised, err
	}
	rows := indexedRows{index: index, layout: s.layout, base: s.memory.Base, timeline: s.unsaved.timeline}
	news := s.news
	s.news = storeNews{}
	changes, doubtful := s.splitChanges(snapshot)
	if err := s.addNews(ctx, &news, rows, doubtful); err != nil {
		return Outcome{}, err
	}
	for _, key := range news.keys {
		changes = append(changes, store.Change{Key: key})
	}
	scope, small := rows.scopeOf(request.Hints, changes)
	switch {
	case len(changes) == 0 && (request.StoreOnly || small && len(scope.rows) == 0):
		s.unsaved.timeline.NoteChanges(nil)
		s.index = index
		return Outcome{Ending: Done, Held: s.unsaved.held, Empty: true}, s.forgetChanges(ctx, snapshot)
	case !small:
		return surprised, nil
	case request.StoreOnly:
		s.news = news
		s.index = index
		return Outcome{Ending: StoreHasNews, Empty: true}, nil
	}
	tab, err := s.readScope(ctx, rows, scope)
	if err != nil || tab == nil {
		return surprised, err
	}
	keys, expected := rows.keysOf(tab, scope)
	if !expected || s.bindingInput(tab).Widenings() != nil {
		return surprised, nil
	}
	if snapshot.Rows, err = s.table.ReadKeys(ctx, view, keys); err != nil {
		return Outcome{}, err
	}
	// Only a comparison names all that has changed, and so lets an accident show. A later change to one of its rows may be part of one.
	var compared map[string]merge.Row
	if s.watching.Compared {
		compared = news.rows
		snapshot.Rows = rows.asCompared(keys, snapshot.Rows, compared)
	}
	if rows.wentUnlogged(snapshot) || (!s.watching.Logged && rows.storeHasNews(keys, snapshot.Rows, compared)) {
		return surprised, nil
	}
	r := &round{tab: tab, snapshot: snapshot, in: s.input(tab, snapshot), index: index}
	r.halt = store.Halt{Plan: snapshot.Halt.Plan, Reason: snapshot.Halt.Reason}
	r.in.Scope = keys
	if err := s.learnOutside(ctx, &r.in); err != nil {
		return Outcome{}, err
	}
	if err := s.reader.Lookups.Learn(ctx, r.in); err != nil {
		return Outcome{}, err
	}
	r.plan = merge.New(r.in)
	if r.plan.Accident != nil {
		return surprised, nil
	}
	return s.apply(ctx, r)
}

// storeNews is some rows of the store that are not as they were last seen.
type storeNews struct {
	// keys are in the order in which they were named.
	keys []string
	// rows has each as it was just after that, or nil if it was gone.
	rows map[string]merge.Row
}

// addNews reads the rows that the store has named, and keeps those that have changed indeed.
func (s *session) addNews(ctx context.Context, news *storeNews, rows indexedRows, named []string) error {
	if len(named) == 0 {
		return nil
	}
	stored, err := s.table.ReadKeys(ctx, s.view(), slices.Compact(slices.Sorted(slices.Values(named))))
	if err != nil {
		return err
	}
	current := rows.byKey(stored)
	for _, key := range named {
		delete(news.rows, key)
	}
	maps.Copy(current, news.rows)
	keys := slices.Concat(news.keys, named)
	*news = storeNews{rows: map[string]merge.Row{}}
	for _, key := range keys {
		if _, repeats := news.rows[key]; !repeats && rows.hasChanged(key, current[key]) {
			news.keys = append(news.keys, key)
			news.rows[key] = current[key]
		}
	}
	return nil
}

// readScope reads the header and the scope in one call, and parses them. It returns nil if the tab is not as the index has it.
func (s *session) readScope(ctx context.Context, rows indexedRows, sc scope) (*grid.Tab, error) {
	index := rows.index
	tab := &grid.Tab{
		Info:        s.editor.Book.Tab(*s.memory.State.Tab),
		Title:       s.unsaved.title,
		HeaderRow:   s.layout.HeaderRow,
		GroupRows:   s.layout.GroupRows,
		HasFormulas: index.hasFormulas,
		Spilled:     index.spilled,
		Only:        slices.AppendSeq([]int{}, maps.Keys(sc.rows)),
		Columns:     index.columns,
		End:         index.end,
	}
	if tab.Info == nil {
		return nil, nil
	}
	slices.Sort(tab.Only)
	s.unsaved.timeline.BeginReading()
	err := s.reader.Rows(ctx, tab, rows.toRead(tab.Only, sc))
	switch {
	case errors.Is(err, gsheets.ErrRejected):
		return nil, nil // a range is beyond the grid
	case err != nil:
		return nil, err
	case !slices.Equal(tab.HeaderTexts(), s.layout.Header) || rows.mayHaveTotals(tab):
		return nil, nil
	}
	return tab, s.reader.Parse(ctx, tab, s.layout, s.memory)
}
