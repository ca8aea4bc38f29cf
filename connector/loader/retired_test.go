package loader_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
	"github.com/sheetsync/sheetsync/protocol"
)

func people(mode protocol.SyncMode, field string) protocol.ConfiguredStream {
	s := streamOf("t", mode, "id", field)
	s.PrimaryKey = [][]string{{"id"}}
	return s
}

func persons(field, value string, ids ...int) (lines []string) {
	for _, id := range ids {
		lines = append(lines, rec("t", record{"id": id, field: fmt.Sprint(id, value)}))
	}
	return append(lines, state("t", 1))
}

func (w *world) wantNowhere(text string) {
	w.Helper()
	for _, sheet := range append([]*sandbox.Spreadsheet{w.sheet}, w.others...) {
		for _, tab := range sheet.Tabs() {
			if cells := fmt.Sprint(sheet.Values(tab.Title)); strings.Contains(cells, text) {
				w.Errorf("tab %q still has %q: %.500s", tab.Title, text, cells)
			}
		}
	}
}

func TestAnOverwriteLeavesNoCopyOfAFieldThatIsGone(t *testing.T) {
	inWorld(t, func(w *world) {
		plain, hashed := people(protocol.Overwrite, "email"), people(protocol.Overwrite, "email_hashed")
		w.sync(plain, persons("email", "@example.com", 1, 2, 3)...)
		w.set("t", "A1", row{"Email", "id", "note"})
		w.set("t", "C2", row{"first"}, row{"second"}, row{"third"})
		w.sync(plain, persons("email", "@example.com", 1, 2)...)
		w.sync(hashed, persons("email_hashed", "#", 1)...)
		w.wantNowhere("@example.com")
		w.same("records", w.records("t"), []record{{"id": 1.0, "email_hashed": "1#", "note": "first"}})
		unplaced := fmt.Sprint(w.sheet.Values("t (unplaced notes)"))
		w.same("the notes that were set aside", strings.Contains(unplaced, "3 third") && strings.Contains(unplaced, "2 second"), true)

		w.set("t", "A2", row{"typed since"})
		w.sync(hashed, persons("email_hashed", "#", 0, 1)...)
		w.same("the emptied column is now people's", w.column('A'), []string{"", "typed since"})
	})
}

func TestAFieldThatIsGoneIsEmptiedInEveryPart(t *testing.T) {
	inThree(t, func(w *world) {
		var ids []int
		for id := range 60 {
			ids = append(ids, id)
		}
		w.sync(people(protocol.Append, "email"), persons("email", "@example.com", ids...)...)
		w.same("there are parts", w.partSizes()[1] > 0, true)
		w.sync(streamOf("t", protocol.Overwrite, "id"), state("t", 1))
		w.wantNowhere("@example.com")
	})
}

func TestAFieldThatIsGoneIsEmptiedInAVeryWideTab(t *testing.T) {
	for width, lists := range map[int]int{3900: 0, 4001: 0, 4002: 1} {
		inWorld(t, func(w *world) {
			fields := fieldsBesideEmail(width)
			w.sync(streamOf("t", protocol.Overwrite, append(fields, "email")...), persons("email", "@example.com", 1, 2)...)
			w.set("t", sheetcell.CellName(0, width), row{"note"}, row{"mine"})
			w.sync(streamOf("t", protocol.Append, fields...), rec("t", `{"id":3}`))
			w.sync(streamOf("t", protocol.Overwrite, fields...), rec("t", `{"id":0}`), rec("t", `{"id":1}`), state("t", 1))
			w.same("records", w.records("t"), []record{{"id": 0.0}, {"id": 1.0, "note": "mine"}})
			w.same("lists of fields", len(w.tabsLike("_sheetsync fields")), lists)
		})
	}
}

func TestAFieldThatIsGoneIsEmptiedInTheWidestTab(t *testing.T) {
	inWorld(t, func(w *world) {
		fields := fieldsBesideEmail(normalize.MaxColumns)
		w.sync(streamOf("t", protocol.Overwrite, append(fields, "email")...), persons("email", "@example.com", 1, 2)...)
		w.sync(streamOf("t", protocol.Overwrite, fields...), rec("t", `{"id":1}`), state("t", 1))
		w.same("records", w.records("t"), []record{{"id": 1.0}})
	})
}

func fieldsBesideEmail(width int) []string {
	fields := []string{"id"}
	for n := range width - 2 {
		fields = append(fields, fmt.Sprint("f", n))
	}
	return fields
}

func TestADeletedRecordTakesItsOldFieldsWithIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sync(people(protocol.AppendDedup, "email"), persons("email", "@example.com", 1, 2)...)
		w.sync(people(protocol.AppendDedup, "x"), rec("t", deletion(1, 1)))
		w.wantNowhere("1@example.com")
		w.same("records", w.records("t"), []record{{"id": 2.0, "email": "2@example.com"}})
	})
}

func TestAColumnThatSomeoneHasTakenOverIsNotEmptied(t *testing.T) {
	for name, takeOver := range map[string]func(w *world){
		"renamed": func(w *world) { w.set("t", "A1", row{"contact"}, row{"mine"}) },
		"made anew": func(w *world) {
			w.do("t", `{"deleteDimension":{"range":{"sheetId":$TAB,"dimension":"COLUMNS","startIndex":0,"endIndex":1}}}`)
			w.sync(people(protocol.Append, "x"), persons("x", "", 3)...)
			w.do("t", `{"insertDimension":{"range":{"sheetId":$TAB,"dimension":"COLUMNS","startIndex":0,"endIndex":1}}}`)
			w.set("t", "A1", row{"email"}, row{"mine"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.sync(people(protocol.Append, "email"), persons("email", "@example.com", 1, 2)...)
				takeOver(w)
				w.sync(people(protocol.Overwrite, "x"), persons("x", "", 1, 2)...)
				w.same("the cell", w.sheet.Cell("t", "A2").Value, "mine")
			})
		})
	}
}

func TestOnlyFormulasAreLeftUnderAFieldThatIsGone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sync(people(protocol.Append, "email"), persons("email", "@example.com", 1, 2, 3)...)
		w.set("t", "A3", row{loneFormula})
		w.sync(people(protocol.Overwrite, "x"), persons("x", "", 1, 2, 3)...)
		w.same("the column", w.column('A'), []string{"", string(loneFormula)})
	})
}

func TestAFieldThatIsGoneIsEmptiedUnderARetypedHeader(t *testing.T) {
	inWorld(t, func(w *world) {
		w.sync(people(protocol.Overwrite, "email"), persons("email", "@example.com", 1, 2)...)
		w.set("t", "A1", row{"Email "})
		w.sync(people(protocol.Overwrite, "x"), persons("x", "", 1, 2)...)
		w.wantNowhere("@example.com")
	})
}

func TestNotesSetAsideLoseAFieldWhoseColumnWasDeleted(t *testing.T) {
	inWorld(t, func(w *world) {
		w.addTab("t", row{"id", "email", "note"})
		w.sync(people(protocol.Overwrite, "email"), persons("email", "@example.com", 1, 2, 3)...)
		w.set("t", "C4", row{"mine"})
		w.sync(people(protocol.Overwrite, "email"), persons("email", "@example.com", 1, 2)...)
		w.do("t", `{"deleteDimension":{"range":{"sheetId":$TAB,"dimension":"COLUMNS","startIndex":1,"endIndex":2}}}`)
		w.sync(people(protocol.Overwrite, "x"), state("t", 1))
		w.wantTab("t (unplaced notes)", row{"id", "email", "note"}, row{3, nil, "mine"})
	})
}
