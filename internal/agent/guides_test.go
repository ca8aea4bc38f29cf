package agent_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	api "google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

const guidedTable = `CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, size ENUM('S', 'M'), paid BOOL NOT NULL DEFAULT TRUE,
	gift BOOL, qty INT);
	INSERT INTO orders VALUES (1, 'S', TRUE, NULL, 10), (2, 'M', FALSE, TRUE, 20), (3, NULL, TRUE, NULL, 30)`

// guidedOrders syncs three rows into a new tab, whose columns are id, size, paid, gift, qty and _status.
func (w *world) guidedOrders() {
	w.Helper()
	w.exec(guidedTable)
	w.settle()
}

// guides returns the tab as the API gives it, with the rules of its first six rows under the header.
func (w *world) guides() *api.Sheet {
	w.Helper()
	const query = "?ranges=Orders!2:7&fields=sheets(protectedRanges,conditionalFormats,data.rowData.values.dataValidation)"
	request, err := http.NewRequestWithContext(w.Context(), http.MethodGet, "http://sandbox.test/v4/spreadsheets/"+w.sheet.ID+query, nil)
	w.must(err)
	request.Header.Set("Authorization", "Bearer test")
	response, err := w.server.Transport().RoundTrip(request)
	w.must(err)
	defer response.Body.Close()
	var reply api.Spreadsheet
	w.must(json.NewDecoder(response.Body).Decode(&reply))
	return reply.Sheets[0]
}

// rules spells those of a column's first six cells: "box", a dropdown's choices, or "-".
func (w *world) rules(header string) string {
	w.Helper()
	at := slices.Index(w.header(), any(header))
	spelled := slices.Repeat([]string{"-"}, 6)
	for i, cells := range w.guides().Data[0].RowData {
		if at >= len(cells.Values) || cells.Values[at].DataValidation == nil {
			continue
		}
		var choices []string
		for _, value := range cells.Values[at].DataValidation.Condition.Values {
			choices = append(choices, value.UserEnteredValue)
		}
		spelled[i] = strings.Join(choices, "|")
		if choices == nil {
			spelled[i] = "box"
		}
	}
	return strings.Join(spelled, " ")
}

func sixTimes(rule string) string { return strings.TrimSpace(strings.Repeat(rule+" ", 6)) }

// ranges returns the column of each warning, and that of each conditional format.
func (w *world) ranges() string {
	w.Helper()
	guides := w.guides()
	var warned, colored []string
	for _, p := range guides.ProtectedRanges {
		if p.WarningOnly {
			warned = append(warned, sheetcell.ColumnLetters(int(p.Range.StartColumnIndex)))
		}
	}
	for _, rule := range guides.ConditionalFormats {
		colored = append(colored, sheetcell.ColumnLetters(int(rule.Ranges[0].StartColumnIndex)))
	}
	slices.Sort(warned)
	return fmt.Sprint(warned, colored)
}

func (w *world) fillAt(row, column int) string {
	grid, _ := w.sheet.Tab(tab)
	return w.sheet.ScreenCell(grid.ID, row, column).Fill
}

func cellsAt(top, bottom, at int) string {
	return fmt.Sprintf(
		`{"sheetId":TAB,"startRowIndex":%d,"endRowIndex":%d,"startColumnIndex":%d,"endColumnIndex":%d}`,
		top,
		bottom,
		at,
		at+1,
	)
}

func (w *world) setRule(cells string, rule any) {
	text, err := json.Marshal(rule)
	w.must(err)
	w.do(fmt.Sprintf(`{"setDataValidation":{"range":%s,"rule":%s}}`, cells, text))
}

func listOf(choices ...string) *api.DataValidationRule {
	rule := &api.DataValidationRule{Condition: &api.BooleanCondition{Type: "ONE_OF_LIST"}}
	for _, choice := range choices {
		rule.Condition.Values = append(rule.Condition.Values, &api.ConditionValue{UserEnteredValue: choice})
	}
	return rule
}

func (w *world) uninstall() {
	w.Helper()
	_, err := w.agent.Uninstall(w.Context(), "")
	w.must(err)
}

func TestATabGuidesItsEditors(t *testing.T) {
	for name, isEmpty := range map[string]bool{"unticked": false, "empty": true} {
		t.Run(name, func(t *testing.T) {
			serverStoryWith(t, sandbox.Options{Assume: sandbox.Assumptions{ClearedBoxIsEmpty: isEmpty}}, func(w *world) {
				w.sync.ReadOnly = []string{"qty"}
				w.exec(guidedTable)
				w.contains(
					w.plan(),
					`"size" a dropdown of 2 choices`,
					`"paid" checkboxes`,
					`edits the column "id"`,
					`edits the column "qty"`,
					"color",
				)
				w.settle()
				w.same("size", w.rules("size"), sixTimes("S|M"))
				w.same("paid", w.rules("paid"), "box box box TRUE|FALSE TRUE|FALSE TRUE|FALSE")
				w.same("gift", w.rules("gift"), sixTimes("-"))
				w.same("warnings and colors", w.ranges(), "[A E] [F F]")
				w.contains(w.plan(), "nothing to do")

				w.set("B5", "M")
				w.settle()
				w.exec("INSERT INTO orders (id, paid) VALUES (9, FALSE)")
				w.set("C2", false)
				w.settle()
				w.same("the table", w.query("SELECT id, paid FROM orders"), []string{"1 0", "2 0", "3 1", "4 1", "9 0"})
				w.same("the tab", w.lines("id", "paid"), []string{"1 false", "2 false", "3 true", "4 true", "9 false"})
				w.same("paid", w.rules("paid"), "box box box box box TRUE|FALSE")

				w.set("B3", "XL")
				w.same("held rows", len(w.once().Held), 1)
				w.same("the colors of two statuses", []string{w.fillAt(1, 5), w.fillAt(2, 5)}, []string{"", "#ffcccc"})

				w.uninstall()
				w.same(
					"what is left",
					[]string{w.rules("size"), w.rules("paid"), w.ranges()},
					[]string{sixTimes("-"), sixTimes("-"), "[] []"},
				)
			})
		})
	}
}

func TestDropdownsFollowTheirChoicesAndColumns(t *testing.T) {
	serverStory(t, func(w *world) {
		w.guidedOrders()
		w.do(`{"moveDimension":{"source":{"sheetId":TAB,"dimension":"COLUMNS","startIndex":0,"endIndex":2},"destinationIndex":4}}`)
		w.exec("ALTER TABLE orders MODIFY size ENUM('S', 'M', '=1+1', '+2', '007', '')")
		w.settle()
		w.same("size", w.rules("size"), sixTimes("S|M|007"))
		w.same("ranges", w.ranges(), "[C] [F F]")

		choices := "'S', 'M'"
		for i := range 498 {
			choices += fmt.Sprintf(", 'c%d'", i)
		}
		w.exec("ALTER TABLE orders MODIFY size ENUM(" + choices + ")")
		w.settle()
		w.same("choices in six cells", strings.Count(w.rules("size"), "|"), 6*499)
		w.exec("ALTER TABLE orders MODIFY size ENUM(" + choices + ", 'more'), MODIFY paid BOOL")
		w.settle()
		w.same("rules", []string{w.rules("size"), w.rules("paid")}, []string{sixTimes("-"), sixTimes("-")})
	})
}

func TestALookupOffersItsNamesAsTheyChange(t *testing.T) {
	serverStory(t, func(w *world) {
		w.namedOrders()
		w.same("the names", w.rules("customer_id"), sixTimes("Ann|Bob|Cid Moe"))
		w.run()
		for i, name := range []string{"Dan", "Eve"} {
			w.exec("UPDATE customers SET name = ? WHERE id = 3", name)
			time.Sleep(time.Duration(10+i*30) * time.Second)
			w.same("the names", w.rules("customer_id"), sixTimes("Ann|Bob|"+name))
		}
	})
}

func TestGuidesFollowAColumnThatIsCutAndPasted(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.orders()
		w.do(`{"appendDimension":{"sheetId":TAB,"dimension":"COLUMNS","length":2}}`)
		const cut = `{"cutPaste":{"source":{"sheetId":TAB,"startColumnIndex":%d,"endColumnIndex":%d},"destination":{"sheetId":TAB,"columnIndex":%d}}}`
		w.do(fmt.Sprintf(cut, 0, 1, 4))
		w.do(fmt.Sprintf(cut, 3, 4, 5))
		w.settle()
		w.same("ranges", w.ranges(), "[E] [F F]")
	})
}

func TestPeoplesRulesAreLeftAlone(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(guidedTable)
		w.fill(
			row{"id", "size", "paid", "gift", "qty"},
			row{1, "S", true, nil, 10},
			row{2, "M", false, true, 20},
			row{3, nil, true, nil, 30},
		)
		w.setRule(cellsAt(2, 3, 1), listOf("mine"))
		w.do(`{"addProtectedRange":{"protectedRange":{"warningOnly":true,"range":` + cellsAt(0, 1000, 3) + `}}}`)
		w.do(`{"addConditionalFormatRule":{"rule":{"ranges":[` + cellsAt(0, 1000, 4) +
			`],"booleanRule":{"condition":{"type":"TEXT_STARTS_WITH","values":[{"userEnteredValue":"Not saved:"}]},"format":{}}}}}`)
		w.settle()
		w.same("size", w.rules("size"), "S|M mine S|M S|M S|M S|M")
		w.same("ranges", w.ranges(), "[A D] [E F F]")

		// They change one rule of ours, and remove two others, the warning and a color.
		ours := w.guides()
		changed := listOf("S")
		changed.InputMessage = ours.Data[0].RowData[0].Values[1].DataValidation.InputMessage
		w.setRule(cellsAt(4, 5, 1), changed)
		w.setRule(cellsAt(6, 7, 1), nil)
		w.setRule(cellsAt(1, 2, 2), nil)
		w.do(fmt.Sprintf(`{"deleteProtectedRange":{"protectedRangeId":%d}}`, ours.ProtectedRanges[1].ProtectedRangeId))
		w.do(`{"deleteConditionalFormatRule":{"sheetId":TAB,"index":1}}`)
		w.exec("ALTER TABLE orders MODIFY size ENUM('S', 'M', 'L')")
		w.settle()
		w.same("size", w.rules("size"), "S|M|L mine S|M|L S S|M|L -")
		w.same("paid", w.rules("paid"), "- box box TRUE|FALSE TRUE|FALSE TRUE|FALSE")
		w.same("ranges", w.ranges(), "[D] [E F]")

		w.uninstall()
		w.same("what is left", []string{w.rules("size"), w.ranges()}, []string{"- mine - S - -", "[D] [E]"})
	})
}

func TestGuidesGoWithTheirColumn(t *testing.T) {
	serverStory(t, func(w *world) {
		w.sync.ReadOnly = []string{"qty"}
		w.guidedOrders()
		w.sync.Columns, w.sync.ReadOnly = []string{"id", "gift"}, nil
		w.exec("ALTER TABLE orders DROP size")
		w.settle()
		const size, paid = "size (not synced)", "paid (not synced)"
		w.same("what is left", []string{w.rules(size), w.rules(paid), w.ranges()}, []string{sixTimes("-"), sixTimes("-"), "[A] [F F]"})
		w.same("the values that were hidden", w.lines("id", paid), []string{"1 -", "2 -", "3 -"})
	})
}

const boxedTable = `CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, item VARCHAR(20), paid BOOL NOT NULL DEFAULT TRUE);
	INSERT INTO orders VALUES (1, 'rye', TRUE), (2, 'bun', FALSE), (3, 'tea', TRUE)`

func TestANewColumnGetsNoCheckboxesFromItsNeighbour(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.sync.NewColumns = new(true)
		w.exec(boxedTable)
		w.settle()
		w.do(`{"moveDimension":{"source":{"sheetId":TAB,"dimension":"COLUMNS","startIndex":2,"endIndex":3},"destinationIndex":4}}`)
		w.settle()
		w.exec("ALTER TABLE orders ADD note TEXT")
		w.settle()
		w.both("id, note", "1 -", "2 -", "3 -")
		w.same("note", w.rules("note"), sixTimes("-"))
	})
}

func TestCheckboxesOfAnEmptiedTableAreNoRows(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.sync.MaxDeletes = 100
		w.exec(boxedTable)
		w.settle()
		for range 3 {
			w.exec("DELETE FROM orders")
			if halt := w.once().Halt; halt.Plan != "" {
				w.decide(merge.Approve, halt.Plan)
			}
			w.settle()
			w.same("rows of the table", w.count("orders"), "0")
			w.exec("INSERT INTO orders VALUES (1, 'rye', TRUE), (2, 'bun', FALSE), (3, 'tea', TRUE)")
			w.settle()
		}
		w.same("the tab", w.lines("id", "paid"), []string{"1 true", "2 false", "3 true"})
		w.same("paid", w.rules("paid"), "box box box TRUE|FALSE TRUE|FALSE TRUE|FALSE")

		w.sheet.Set(tab, "A2", slices.Repeat([]row{{nil, nil, nil}}, 3))
		w.settle()
		w.same("rows of the table", w.count("orders"), "0")
		w.exec("INSERT INTO orders VALUES (7, 'rye', TRUE), (8, 'bun', FALSE)")
		w.settle()
		w.same("the tab", w.lines("id", "paid"), []string{"7 true", "8 false", "- false", "- false", "- false"})
		w.same("paid", w.rules("paid"), "box box box box box TRUE|FALSE")
	})
}

func TestAWipedTabWithCheckboxesIsSetUpAgain(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.exec(boxedTable)
		w.settle()
		w.do(`{"moveDimension":{"source":{"sheetId":TAB,"dimension":"COLUMNS","startIndex":2,"endIndex":3},"destinationIndex":0}}`)
		w.settle()
		w.do(`{"updateCells":{"range":{"sheetId":TAB},"fields":"userEnteredValue"}}`)
		w.decide(merge.Reject, w.halts())
		w.settle()
		w.same("the tab", w.lines("id", "item", "paid"), []string{"1 rye true", "2 bun false", "3 tea true"})
		w.same("rules", []string{w.rules("id"), w.rules("paid")}, []string{sixTimes("-"), "box box box TRUE|FALSE TRUE|FALSE TRUE|FALSE"})
		w.same("ranges", w.ranges(), "[A] [D D]")
	})
}

func TestGuidesCostNoCallInASteadySync(t *testing.T) {
	calls := map[string]int{}
	for _, paid := range []string{"BOOL NOT NULL", "BOOL"} {
		memoryStory(t, sandbox.Options{}, func(w *world) {
			w.exec(strings.Replace(boxedTable, "BOOL NOT NULL", paid, 1))
			w.sync.Poll = 10 * time.Second // so that both syncs poll at the same moments
			w.run()
			time.Sleep(65 * time.Second)
			before := w.server.Stats().Calls
			w.set("B5", "jam")
			time.Sleep(2 * time.Minute)
			w.exec("INSERT INTO orders VALUES (9, 'oat', FALSE); UPDATE orders SET paid = FALSE WHERE id = 1")
			time.Sleep(2 * time.Minute)
			calls[paid] = w.server.Stats().Calls - before
			w.same("the tab", w.lines("id", "paid"), []string{"1 false", "2 false", "3 true", "4 true", "9 false"})
			if paid != "BOOL" {
				w.same("paid", w.rules("paid"), "box box box box box TRUE|FALSE")
				w.set("A7", 20, "fig", false)
				time.Sleep(2 * time.Minute)
				w.same("paid, with a row that needs no batch", w.rules("paid"), sixTimes("box"))
			}
		})
	}
	if calls["BOOL NOT NULL"] != calls["BOOL"] {
		t.Errorf("the calls differ: %v", calls)
	}
}

func TestAPollDoesNotBringTheChoices(t *testing.T) {
	serverStory(t, func(w *world) {
		w.exec(strings.Replace(guidedTable, "'M')", "'M', 'unused')", 1))
		w.settle()
		w.rewrite(unchanged, func(body []byte) []byte {
			if bytes.Contains(body, []byte("unused")) {
				w.Error("a reply has the choices")
			}
			return body
		})
		w.exec("UPDATE orders SET qty = 1")
		w.settle()
	})
}

func TestRowsAreSyncedThoughGoogleRefusesTheGuides(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.rewrite(func(body []byte) []byte {
			return bytes.ReplaceAll(body, []byte("TEXT_STARTS_WITH"), []byte("BOOLEAN"))
		}, unchanged)
		w.exec(boxedTable)
		w.run()
		time.Sleep(10 * time.Second)
		w.set("B2", "oat")
		w.exec("UPDATE orders SET item = 'fig' WHERE id = 2")
		w.wantIdleMinute()
		w.both("id, item", "1 oat", "2 fig", "3 tea")
		w.same("warnings", strings.Count(w.log.String(), "its rows are synced all the same"), 1)
	})
}

func TestARefusalOfGuidesPutsNoChoiceInTheLog(t *testing.T) {
	for words, want := range map[string]string{"": "rejected the request", "protected cell": "a protected range is in the way"} {
		memoryStory(t, sandbox.Options{}, func(w *world) {
			w.rewrite(
				func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("TEXT_STARTS_WITH"), []byte("BOOLEAN")) },
				func(body []byte) []byte {
					return regexp.MustCompile(`Invalid requests[^:]*:`).ReplaceAll(body, []byte("$0 Fjord Ltd "+words))
				},
			)
			w.exec(boxedTable)
			w.must(w.once().Err)
			w.contains(w.log.String(), "its rows are synced all the same", want)
			w.same("the choice is in the log", strings.Contains(w.log.String(), "Fjord"), false)
		})
	}
}

func TestTheFirstRecordsLeavePeoplesRulesAlone(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		w.exec("CREATE TABLE orders (id INT PRIMARY KEY, item VARCHAR(20), qty INT)")
		w.settle()
		w.setRule(cellsAt(1, 2, 1), listOf("first"))
		w.setRule(cellsAt(2, 3, 1), listOf("second"))
		w.setRule(cellsAt(3, 4, 2), listOf("30"))
		w.exec("INSERT INTO orders VALUES (1, 'rye', 10), (2, 'bun', 20), (3, 'tea', 30)")
		w.settle()
		w.same("the tab", w.lines("id", "item", "qty"), []string{"1 rye 10", "2 bun 20", "3 tea 30"})
		w.same("rules", []string{w.rules("item"), w.rules("qty")}, []string{"first second - - - -", "- - 30 - - -"})
	})
}

func TestARowThatIsDeletedBeforeItShowsItsDefaultsGetsThemAgain(t *testing.T) {
	for name, c := range map[string]struct {
		key  string
		id   any
		want string
	}{
		"typed key":    {"INT", 7, "oat 5 -"},
		"numbered key": {"INT AUTO_INCREMENT", nil, "oat 5 open"},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) {
				w.exec(
					"CREATE TABLE orders (id " + c.key + " PRIMARY KEY, item TEXT, qty INT NOT NULL DEFAULT 5, state VARCHAR(9) DEFAULT 'open')",
				)
				w.settle()
				w.set("A2", c.id, "jam")
				w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
					if bytes.Contains(call.Body, []byte(`"stringValue":"open"`)) {
						return sandbox.ErrorBefore
					}
					return sandbox.NoFault
				})
				w.once()
				w.same("the new row", w.query("SELECT item, qty, state FROM orders"), []string{"jam 5 open"})
				w.server.Intercept(nil)
				w.exec("DELETE FROM orders")
				w.set("B2", "oat")
				w.settle()
				w.both("item, qty, state", c.want)
			})
		})
	}
}

func TestGuidesFollowAnUploadOfManyRowsWithoutASecondTry(t *testing.T) {
	memoryStory(t, sandbox.Options{}, func(w *world) {
		values := make([]string, 8000)
		for i := range values {
			values[i] = fmt.Sprintf("(%d, 'rye', 1)", i+1)
		}
		w.exec(
			"CREATE TABLE orders (id INT PRIMARY KEY, item VARCHAR(20), qty INT); INSERT INTO orders VALUES " + strings.Join(values, ","),
		)
		w.must(w.once().Err)
		w.same("uploads", w.server.Stats().Methods["spreadsheets.values.batchUpdate"], 1)
		w.same("second tries", strings.Count(w.log.String(), "Reading the tab again"), 0)
	})
}
