package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// Every record has a tag that nobody edits, and every value names its record, its column and its write.
var edited = []string{"a", "b", "c"}

func (h *history) act() {
	h.actions--
	if h.calm && h.chance(0.6) {
		pick(h, h.editInSheet, h.editInStore)()
		return
	}
	pick(h, append(h.app.quirks(),
		h.editInSheet, h.editInSheet, h.editInSheet, h.editInSheet, h.insertInSheet, h.insertInSheet, h.deleteInSheet, h.annotate,
		h.sort, h.sort, h.filter, h.insertBlankRow, h.cut, h.paste, h.moveColumn,
		h.editInStore, h.editInStore, h.editInStore, h.editInStore, h.editInStore, h.editInStore,
		h.insertInStore, h.deleteInStore, h.server.LandLate, h.undo, h.undo,
	)...)()
}

// sheetRecord is a row of the tab as a person sees it.
type sheetRecord struct {
	number int
	cells  map[string]string
}

func (h *history) sheetRecords() (records []sheetRecord) {
	values := h.sheet.Values(h.title)
	for number, cells := range values[1:] {
		record := sheetRecord{number + 1, map[string]string{}}
		for at, cell := range cells {
			if cell != nil {
				header := fmt.Sprint("column ", at)
				if at < len(values[0]) && values[0][at] != nil {
					header = fmt.Sprint(values[0][at])
				}
				record.cells[header] = fmt.Sprintf("%.0f", cell)
				if text, isText := cell.(string); isText {
					record.cells[header] = text
				}
			}
		}
		records = append(records, record)
	}
	return records
}

func (h *history) pickInSheet() (sheetRecord, bool) {
	records := slices.DeleteFunc(h.sheetRecords(), func(r sheetRecord) bool { return r.cells["tag"] == "" })
	if len(records) == 0 {
		return sheetRecord{}, false
	}
	return pick(h, records...), true
}

func (h *history) set(address string, values ...any) { h.sheet.Set(h.title, address, []row{values}) }

func (h *history) typeIn(number int, header, value string) {
	at := slices.Index(h.sheet.Values(h.title)[0], any(header))
	h.set(sheetcell.CellName(number, at), value)
	h.hint(status.Hint{Top: number, Bottom: number + 1, Left: at, Right: at + 1})
}

// hint sends a hint, or loses it, repeats it, or sends a wrong one in its place.
func (h *history) hint(hint status.Hint) {
	hint.At = time.Now()
	switch {
	case !h.signalled || h.chance(0.15):
		return
	case h.chance(0.1):
		h.count("wrong hint")
		top, left := h.random.IntN(20), h.random.IntN(6)
		hint = status.Hint{
			Top:    top,
			Bottom: top + 1 + h.random.IntN(4),
			Left:   left,
			Right:  left + 1 + h.random.IntN(6),
			At:     hint.At.Add(-time.Second),
		}
		hint.Keys = [][]string{{pick(h, h.app.typedKey("e1"), h.app.typedKey("e2"), "7", "")}}
	default:
		if h.chance(0.1) {
			h.hints = append(h.hints, hint)
		}
	}
	h.hints = append(h.hints, hint)
}

// deliverHints keeps some back for a later cycle.
func (h *history) deliverHints(deliver func(status.Hint)) {
	h.hints = slices.DeleteFunc(h.hints, func(hint status.Hint) bool {
		if h.chance(0.2) {
			return false
		}
		h.note("hint %v", hint)
		deliver(hint)
		return true
	})
}

// rearranged is the hint of a change that has no range. It is lost more often, to leave the agent with stale positions.
func (h *history) rearranged() {
	if h.chance(0.4) {
		h.hint(status.Hint{})
	}
}

// nextValue is sometimes a blank, but never in place of the side's own write: to write and clear at once is no change.
func (h *history) nextValue(side merge.Side, tag, column, old string) string {
	if strings.HasPrefix(old, tag+".") && h.last[side][cellID{tag, column}] == nil && h.chance(0.15) {
		return ""
	}
	h.values++
	if h.slice != nil && h.actions > 0 && h.chance(0.2) {
		return h.slice.outsideValue(side, tag, column)
	}
	return fmt.Sprintf("%s.%s.%s%d", tag, column, side, h.values)
}

func (h *history) editInSheet() {
	if r, found := h.pickInSheet(); found {
		tag, column := r.cells["tag"], pick(h, edited...)
		value := h.nextValue(merge.Sheet, tag, column, r.cells[column])
		h.note("sheet: row %d %s.%s %q -> %q", r.number, tag, column, r.cells[column], value)
		h.typeIn(r.number, column, value)
		h.wrote(merge.Sheet, tag, column, r.cells[column], value)
	}
}

func (h *history) annotate() {
	if r, found := h.pickInSheet(); found {
		h.note("sheet: note on %s", r.cells["tag"])
		h.typeIn(r.number, "note", r.cells["tag"])
		h.noted[r.cells["tag"]] = true
	}
}

func (h *history) newTag() string {
	h.entities++
	return fmt.Sprint("e", h.entities)
}

// blankRow returns a row to type in: below the last, or else a new one anywhere.
func (h *history) blankRow() int {
	grid, _ := h.sheet.Tab(h.title)
	number := len(h.sheet.Values(h.title))
	if number == grid.Rows || h.chance(0.5) {
		number = 1 + h.random.IntN(number)
		h.sheet.InsertRows(h.title, number, 1)
		h.rearranged()
	}
	return number
}

func (h *history) insertBlankRow() { h.note("sheet: blank row %d", h.blankRow()) }

func (h *history) insertInSheet() {
	number, tag := h.blankRow(), h.newTag()
	h.note("sheet: insert %s in row %d", tag, number)
	h.typeIn(number, "tag", tag)
	if h.app.typedKey(tag) != "" {
		h.typeIn(number, "id", h.app.typedKey(tag))
	}
	h.wrote(merge.Sheet, tag, "tag", "", tag)
	for _, column := range edited[:h.random.IntN(4)] {
		value := h.nextValue(merge.Sheet, tag, column, "")
		h.typeIn(number, column, value)
		h.wrote(merge.Sheet, tag, column, "", value)
	}
}

func (h *history) deleteInSheet() {
	r, found := h.pickInSheet()
	if grid, _ := h.sheet.Tab(h.title); !found || grid.Rows < 4 {
		return
	}
	h.note("sheet: delete row %d %v", r.number, r.cells)
	if h.chance(0.7) {
		h.sheet.DeleteRows(h.title, r.number, 1)
	} else {
		h.set(sheetcell.CellName(r.number, 0), make(row, len(h.sheet.Values(h.title)[0]))...)
	}
	h.rearranged()
	h.deleted(merge.Sheet, r.cells["tag"], r.cells)
}

func (h *history) sort() {
	column, descending := h.random.IntN(5), h.chance(0.5)
	h.note("sheet: sort by column %d, descending %t", column, descending)
	h.sheet.Sort(h.title, column, descending)
	h.rearranged()
}

func (h *history) filter() {
	grid, _ := h.sheet.Tab(h.title)
	r, found := h.pickInSheet()
	h.note("sheet: filter")
	if grid.HasFilter || !found {
		h.must(h.sheet.Do(fmt.Sprintf(`{"clearBasicFilter":{"sheetId":%d}}`, grid.ID)))
	} else {
		h.sheet.Filter(h.title, slices.Index(h.sheet.Values(h.title)[0], any("tag")), r.cells["tag"])
	}
}

func (h *history) moveColumn() {
	grid, _ := h.sheet.Tab(h.title)
	if from := 1 + h.random.IntN(5); h.clipboard == nil && h.chance(0.5) {
		h.note("sheet: move column %d to the front", from)
		h.must(
			h.sheet.Do(
				fmt.Sprintf(
					`{"moveDimension":{"source":{"sheetId":%d,"dimension":"COLUMNS","startIndex":%d,"endIndex":%d},"destinationIndex":0}}`,
					grid.ID,
					from,
					from+1,
				),
			),
		)
	}
}

// cut takes each row once. To an agent that reads nothing in between, two short absences are one long one.
func (h *history) cut() {
	if r, found := h.pickInSheet(); found && h.clipboard == nil && !slices.Contains(h.wereCut, r.cells["tag"]) {
		h.wereCut = append(h.wereCut, r.cells["tag"])
		h.note("sheet: cut row %d %v", r.number, r.cells)
		h.clipboard = h.sheet.Values(h.title)[r.number]
		h.cutAt = time.Now()
		h.set(sheetcell.CellName(r.number, 0), make(row, len(h.clipboard))...)
	}
}

func (h *history) paste() {
	if h.clipboard != nil {
		h.count("paste")
		number := h.blankRow()
		h.set(sheetcell.CellName(number, 0), h.clipboard...)
		h.hint(status.Hint{Top: number, Bottom: number + 1, Right: len(h.clipboard)})
		h.clipboard = nil
	}
}

func (h *history) pickInStore() (record, bool) {
	records := h.app.unlocked()
	if len(records) == 0 {
		return nil, false
	}
	return pick(h, records...), true
}

// insertBy and updateBy return what to call once others can see the write.
func (h *history) insertBy(insert func(record)) (committed func()) {
	tag := h.newTag()
	r := record{"tag": tag, "a": h.nextValue(merge.Store, tag, "a", ""), "b": h.nextValue(merge.Store, tag, "b", "")}
	insert(r)
	return func() {
		h.note("store: insert %s", tag)
		for _, column := range []string{"tag", "a", "b"} {
			h.wrote(merge.Store, tag, column, "", r[column])
		}
	}
}

func (h *history) updateBy(update func(r record, column, value string), r record, column string) (committed func()) {
	tag := r["tag"]
	value := h.nextValue(merge.Store, tag, column, r[column])
	update(r, column, value)
	return func() {
		h.note("store: %s.%s %q -> %q", tag, column, r[column], value)
		h.wrote(merge.Store, tag, column, r[column], value)
	}
}

func (h *history) insertInStore() { h.insertBy(h.app.insert)() }

func (h *history) editInStore() {
	if r, found := h.pickInStore(); found {
		h.updateBy(h.app.update, r, pick(h, edited...))()
	}
}

func (h *history) deleteInStore() {
	if r, found := h.pickInStore(); found {
		h.deleteRecord(r)
	}
}

func (h *history) deleteRecord(r record) {
	h.note("store: delete %v", r)
	h.app.remove(r)
	h.deleted(merge.Store, r["tag"], r)
}
