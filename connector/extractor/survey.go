package extractor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/connector/binding"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/header"
)

const (
	// headRows are searched for the header. A first look reads firstLook rows, in case some are blank.
	headRows  = header.SearchRows
	firstLook = headRows + 10
	// After a blank head, each further look goes this many times as far.
	lookFurther = 40
)

var errSuspect = errors.New("a table needs a second look")

// survey finds each table's header, in calls that all tables share.
func (x *extractor) survey(ctx context.Context, tables []*table) (err error) {
	for err = errSuspect; errors.Is(err, errSuspect); {
		err = x.surveyOnce(ctx, tables)
	}
	return err
}

func (x *extractor) surveyOnce(ctx context.Context, tables []*table) error {
	var present []*table
	for _, t := range tables {
		x.locate(t)
		if t.readable() {
			present = append(present, t)
		}
	}
	if err := x.findHeads(ctx, present); err != nil {
		return err
	}
	present = slices.DeleteFunc(present, func(t *table) bool { return !t.readable() })
	// The plain head was read before this call, and pages are checked against it afterwards. So both heads are of the same rows.
	err := x.readShownHeads(ctx, present, x.PageCells/2)
	if errors.Is(err, gsheets.ErrTooMuch) {
		err = x.readShownHeads(ctx, present, 0)
	}
	if err != nil {
		return err
	}
	for _, t := range present {
		t.failure = x.findHeader(t)
		for _, native := range x.book.Tab(t.resolved.Tab).Tables {
			if native.HasFooter && native.Top == t.header && native.Left < t.area.Right && t.area.Left < native.Right {
				t.nativeFooter = native.Bottom - 1
			}
		}
		if t.failure == nil && t.consumer != nil {
			t.failure = t.start(t)
		}
		// An insert between the two heads can make a good table look broken, so it gets a second look.
		if t.failure != nil && !t.suspect {
			t.suspect, err = true, errSuspect
		}
	}
	if err != nil {
		return err
	}
	return x.preview(ctx, present)
}

// readShownHeads reads the displayed text of each head. As far as it has room for more cells, it takes
// along the rest of each table whose fields are known, and the columns of whole numbers in the others.
func (x *extractor) readShownHeads(ctx context.Context, tables []*table, room int) error {
	var load gsheets.Load
	claim := func(t *table, rowWeight int) bool {
		rows := t.end - t.headTop
		if rows > x.PageRows || rows*rowWeight > room {
			return false
		}
		room -= rows * rowWeight
		load.Cells += rows * rowWeight
		load.Divisible = load.Cells > 0
		return true
	}
	var areas []gsheets.Area
	columns := make([][]int, len(tables))
	for i, t := range tables {
		early, isShort := t.earlyShownColumns(), t.end <= newTabRows
		_, weight := t.rowSize()
		// One range in place of several keeps the address short enough for hundreds of tabs.
		t.shownToEnd = (t.wanted != nil || (isShort && len(early) > 1)) && claim(t, weight)
		if t.shownToEnd {
			areas = append(areas, t.rows(t.headTop, t.end))
			continue
		}
		areas = append(areas, t.rows(t.headTop, t.headTop+headRows))
		if isShort || claim(t, len(early)) {
			columns[i] = early
		}
		for _, column := range columns[i] {
			areas = append(areas, columnOf(t.rows(t.headTop, t.end), column))
		}
	}
	grids, err := x.Client.ViewInCalls(ctx, gsheets.Shown, areas, load)
	if err != nil {
		return err
	}
	for i, t := range tables {
		t.shownHead = grids[0]
		t.shownColumns = map[int]gsheets.Grid{}
		for n, column := range columns[i] {
			t.shownColumns[column] = grids[1+n]
		}
		grids = grids[1+len(columns[i]):]
	}
	return nil
}

// preview finds the highest cursor values of each table that has a cursor.
func (x *extractor) preview(ctx context.Context, tables []*table) error {
	present := slices.DeleteFunc(tables, func(t *table) bool { return t.failure != nil || !t.previews || t.header+1 >= t.end })
	previews, err := x.viewEach(ctx, gsheets.Serial, present, func(t *table) gsheets.Area { return t.column(t.previewColumn) })
	for i := 0; err == nil && i < len(previews); i++ {
		err = x.findPeaks(ctx, present[i], previews[i])
	}
	return err
}

func (x *extractor) locate(t *table) {
	t.layout = layout{}
	r := t.target
	var err error
	if t.notation != "" && r.Tab == noTab {
		r, err = x.book.Resolve(t.notation)
	}
	tab := x.book.Tab(r.Tab)
	t.resolved = r
	switch {
	case errors.Is(err, gsheets.ErrNoSuchRange):
		x.lackRange(t, err)
	case err != nil:
		t.failure = fault.Errorf(fault.Config, "ranges: %w", err)
	case tab == nil:
		x.lackTab(t)
	default:
		if t.title != "" && t.title != tab.Title {
			x.warn(t, "tab %q was renamed to %q during the read, and is read under that title", t.title, tab.Title)
		}
		t.title = tab.Title
		t.end = tab.Rows
		if r.Bottom > 0 {
			t.end = min(t.end, r.Bottom)
		}
		if r.Right == 0 || r.Right > tab.Columns {
			r.Right = tab.Columns
		}
		t.area = gsheets.Area{Title: tab.Title, Range: r}
		t.binding = binding.Of(tab.Marker)
		t.headTop = max(r.Top, t.givenHeader-1)
		// A tab that write filled knows the zone that its timestamps are in.
		t.cells = x.Cells
		if t.binding.Zone != "" {
			t.cells.Zone, t.failure = time.LoadLocation(t.binding.Zone)
		}
		if t.headTop >= t.end || r.Left >= r.Right {
			x.lackHeader(t)
		}
	}
}

// findHeads reads the first rows of each table that are not blank.
func (x *extractor) findHeads(ctx context.Context, tables []*table) error {
	windows := map[*table]int{}
	for _, t := range tables {
		windows[t] = firstLook
	}
	for tables = slices.Clone(tables); len(tables) > 0; {
		grids, err := x.viewEach(ctx, gsheets.Plain, tables, func(t *table) gsheets.Area { return t.rows(t.headTop, t.headTop+windows[t]) })
		if err != nil {
			return err
		}
		for i, t := range tables {
			first, reachedEnd := 0, t.headTop+windows[t] >= t.end
			for first < grids[i].Rows() && isBlank(grids[i].Row(first)) {
				first++
			}
			switch blank := first == grids[i].Rows(); {
			case blank && (reachedEnd || t.givenHeader > 0):
				x.lackHeader(t)
				tables[i] = nil
			case t.givenHeader > 0 || (!blank && (reachedEnd || first+headRows <= windows[t])):
				if t.givenHeader > 0 {
					first = 0
				}
				t.headTop += first
				t.head = grids[i].Slice(first, first+headRows)
				tables[i] = nil
			case blank:
				t.headTop, windows[t] = t.headTop+windows[t], max(headRows, min(windows[t]*lookFurther, x.PageRows, x.PageCells/t.width()))
			default:
				t.headTop, windows[t] = t.headTop+first, headRows
			}
		}
		tables = slices.DeleteFunc(tables, func(t *table) bool { return t == nil })
	}
	return nil
}

func isBlank(cells gsheets.GridRow) bool { return cells.Equal(gsheets.GridRow{}) }

// viewEach reads one small area of each table, in as few calls as their URLs allow.
func (x *extractor) viewEach(
	ctx context.Context,
	render gsheets.Render,
	tables []*table,
	areaOf func(*table) gsheets.Area,
) ([]gsheets.Grid, error) {
	areas := make([]gsheets.Area, len(tables))
	for i, t := range tables {
		areas[i] = areaOf(t)
	}
	return x.Client.ViewAll(ctx, render, areas)
}
