package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// trouble is a fault that hits one tab of a spreadsheet.
type trouble struct {
	name string
	// persist is called each second from begin to end.
	begin, persist, end func(*history)
	// shows reports whether the trouble has got in the sync's way.
	shows      func(*history, status.SyncStatus) bool
	maxDeletes int
	storeDelay time.Duration
	storeFails bool
}

// A deleted receipt is not among them: the guarantees exclude it.
var troubles = []trouble{
	{name: "a protected range", begin: (*history).protect, persist: nothing, end: (*history).unprotect, shows: isHolding},
	{name: "a protected column", begin: (*history).protectColumn, persist: nothing, end: (*history).unprotect, shows: isHolding},
	{name: "a halt", begin: (*history).deleteSeveral, persist: nothing, end: nothing, shows: isHalted, maxDeletes: 1},
	{name: "a failing store", begin: nothing, persist: nothing, end: nothing, shows: failsWith(errStoreDown.Error()), storeFails: true},
	{name: "a slow store", begin: nothing, persist: nothing, end: nothing, shows: lags, storeDelay: 15 * time.Second},
	{name: "a store that hangs", begin: nothing, persist: nothing, end: nothing, shows: lags, storeDelay: time.Hour},
	{name: "deleted leases", begin: nothing, persist: (*history).deleteLease, end: nothing, shows: lostLease},
}

func nothing(*history) {}

func failsWith(text string) func(*history, status.SyncStatus) bool {
	return func(_ *history, shown status.SyncStatus) bool { return strings.Contains(shown.Error, text) }
}

func isHalted(_ *history, shown status.SyncStatus) bool { return shown.State == status.Halted }

func isHolding(_ *history, shown status.SyncStatus) bool { return shown.State == status.Holding }

func lags(h *history, _ status.SyncStatus) bool { return h.differences() != nil }

func lostLease(h *history, _ status.SyncStatus) bool { return h.leasesDeleted > 0 }

const protectionID = 77

func (h *history) protect() { h.protectCells("") }

func (h *history) protectColumn() {
	h.protectCells(inColumn(slices.Index(h.sheet.Values(h.title)[0], any("a"))))
}

func (h *history) protectCells(cells string) {
	const request = `{"addProtectedRange":{"protectedRange":{"protectedRangeId":%d,"range":{%s"sheetId":%d},"editors":{"users":["a@example.com"]}}}}`
	h.must(h.sheet.Do(fmt.Sprintf(request, protectionID, cells, h.tabID())))
}

func (h *history) unprotect() {
	h.must(h.sheet.Do(fmt.Sprintf(`{"deleteProtectedRange":{"protectedRangeId":%d}}`, protectionID)))
}

func (h *history) deleteSeveral() {
	h.look()
	for range 3 {
		h.deleteInSheet()
	}
}

// deleteLease now and then deletes the hidden lease of this tab's sync. The metadata of both tabs has the start of the sync's id.
func (h *history) deleteLease() {
	if !h.chance(0.1) {
		return
	}
	metadata := h.sheet.Metadata()
	id := ""
	for _, entry := range metadata {
		if rest, found := strings.CutPrefix(entry.Key, "sheetsync serial "); found && entry.TabID == h.tabID() {
			id = rest[:8]
		}
	}
	for _, grid := range h.sheet.Tabs() {
		namesSync := func(entry sandbox.Metadata) bool { return entry.TabID == grid.ID && strings.Contains(entry.Value, id) }
		if id != "" && strings.HasPrefix(grid.Title, "_sheetsync run") && slices.ContainsFunc(metadata, namesSync) {
			h.note("sheet: delete %s", grid.Title)
			h.must(h.sheet.Do(fmt.Sprintf(`{"deleteSheet":{"sheetId":%d}}`, grid.ID)))
			h.leasesDeleted++
		}
	}
}
