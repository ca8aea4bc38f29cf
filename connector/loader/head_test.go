package loader_test

import (
	"bytes"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/protocol"
)

func TestAnAppendToALongTabReadsFewRowsUntilItsHeaderMoves(t *testing.T) {
	inWorld(t, func(w *world) {
		readsWholeHead := false
		w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			if call.Method == "spreadsheets.getByDataFilter" && bytes.Contains(call.Body, []byte(`"endRowIndex":31,`)) {
				readsWholeHead = true
			}
			return sandbox.NoFault
		})
		w.sync(three(protocol.Append), whole(items(1, 40, 1))...)
		w.sync(three(protocol.Append), whole(items(41, 42, 1))...)
		w.same("the whole head is read", readsWholeHead, false)

		w.do("t", `{"insertDimension":{"range":{"sheetId":$TAB,"dimension":"ROWS","startIndex":0,"endIndex":5}}}`)
		w.do("t", `{"updateSheetProperties":{"properties":{"sheetId":$TAB,"gridProperties":{}},"fields":"gridProperties.frozenRowCount"}}`)
		w.set("t", "A1", row{"name"})
		w.dedup(item(1, 2), item(43, 1))
		w.same("the whole head is read for a header further down", readsWholeHead, true)
		w.same("records", w.records("t"), append([]record{item(1, 2)}, items(2, 43, 1)...))
	})
}
