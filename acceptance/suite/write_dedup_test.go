package suite

import (
	"testing"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

func TestDedupKeepsTheHighestCursorOfEachKey(t *testing.T) {
	s := begin(t)
	stock := s.stream("stock", "append_dedup", "shop string", "sku integer", "v integer", "what string").key("shop", "sku").cursor("v")
	s.sync(stock, `
		{"shop":"a","sku":1,"v":10,"what":"newest"}
		{"shop":"a","sku":1,"v":9,"what":"late and older"}
		{"shop":"a","sku":2,"v":1,"what":"first of a tie"}
		{"shop":"a","sku":2,"v":1,"what":"last of a tie"}
		{"shop":"A","sku":1,"v":1,"what":"another shop"}
		{"shop":"b","v":1,"what":"half a key"}`)
	header := row{"shop", "sku", "v", "what"}
	s.wantRows(
		"stock",
		header,
		row{"a", 1, 10, "newest"},
		row{"a", 2, 1, "last of a tie"},
		row{"A", 1, 1, "another shop"},
		row{"b", "", 1, "half a key"},
	)

	s.sync(stock, `
		{"shop":"a","sku":1,"v":2,"what":"stale"}
		{"shop":"a","sku":2,"v":null,"what":"no cursor"}
		{"shop":"A","sku":1,"v":2,"what":null}
		{"shop":"b","sku":null,"v":2,"what":"updated"}
		{"shop":"c","sku":1,"v":1,"what":"new"}`)
	s.wantRows(
		"stock",
		header,
		row{"a", 1, 10, "newest"},
		row{"a", 2, 1, "last of a tie"},
		row{"A", 1, 2},
		row{"b", "", 2, "updated"},
		row{"c", 1, 1, "new"},
	)
	s.wantTabs("stock")
}

func TestDedupComparesTimestampsAsInstants(t *testing.T) {
	s := begin(t)
	visits := s.stream("visits", "append_dedup", "id integer", "at instant").key("id").cursor("at")
	s.sync(visits, `{"id":1,"at":"2024-05-01T12:00:00+05:00"}`)
	s.sync(visits, `{"id":1,"at":"2024-05-01T08:00:00Z"}`)
	s.sync(visits, `{"id":1,"at":"2024-05-01T12:30:00+05:00"}`)
	s.wantTab("visits", row{"at", "id"}, row{edits.Serial(s.localTime("2024-05-01T08:00:00Z")), 1})
}

func TestDedupAppliesDeletions(t *testing.T) {
	s := begin(t)
	users := s.stream("users", "append_dedup", "id integer", "lsn integer", "_ab_cdc_deleted_at instant").key("id").cursor("lsn")
	s.sync(users, `
		{"id":1,"lsn":1}
		{"id":2,"lsn":2}
		{"id":3,"lsn":3}
		{"id":4,"lsn":9}`)
	s.sync(users, `
		{"id":1,"lsn":5,"_ab_cdc_deleted_at":"2024-01-01T00:00:00Z"}
		{"id":1,"lsn":4}
		{"id":2,"lsn":6,"_ab_cdc_deleted_at":"2024-01-01T00:00:00Z"}
		{"id":2,"lsn":7}
		{"id":4,"lsn":8,"_ab_cdc_deleted_at":"2024-01-01T00:00:00Z"}
		{"id":5,"lsn":8,"_ab_cdc_deleted_at":"2024-01-01T00:00:00Z"}`)
	// 1 stays deleted after a late update, 2 was inserted again, and 4 is newer than its deletion.
	s.wantRows("users", row{"_ab_cdc_deleted_at", "id", "lsn"}, row{"", 2, 7}, row{"", 3, 3}, row{"", 4, 9})
}

func TestDedupByNestedAndPunctuatedKeys(t *testing.T) {
	s := begin(t)
	parts := s.stream("parts", "append_dedup", `it's.a "key"! string`, "maker object", "rev-no integer").
		key(`it's.a "key"!`, "maker/id").
		cursor("rev-no")
	s.sync(parts, `
		{"it's.a \"key\"!":"bolt","maker":{"id":1,"city":"Ulm"},"rev-no":1}
		{"it's.a \"key\"!":"bolt","maker":{"id":2},"rev-no":1}`)
	s.sync(parts, `{"it's.a \"key\"!":"bolt","maker":{"id":1,"city":"Graz"},"rev-no":2}`)
	s.wantRows("parts", row{`it's.a "key"!`, "maker", "rev-no"}, row{"bolt", `{"id":1,"city":"Graz"}`, 2}, row{"bolt", `{"id":2}`, 1})
}

func TestDedupAfterTheCursorChanges(t *testing.T) {
	s := begin(t)
	users := s.stream("users", "append_dedup", "id integer", "old integer").key("id")
	s.sync(users.cursor("old"), `
		{"id":1,"old":900}
		{"id":2,"old":900}`)
	s.sync(users.of("id integer", "old integer", "young integer").cursor("young"), `{"id":1,"old":1,"young":1}`)
	s.wantRows("users", row{"id", "old", "young"}, row{1, 1, 1}, row{2, 900})
}

func TestDedupCollapsesWhatAppendLeft(t *testing.T) {
	s := begin(t)
	users := s.stream("users", "append", "id integer", "v integer").key("id").cursor("v")
	s.sync(users, `
		{"id":1,"v":2}
		{"id":1,"v":1}`)
	s.sync(users.in("append_dedup"), `{"id":2,"v":1}`)
	s.wantRows("users", row{"id", "v"}, row{1, 2}, row{2, 1})
}

func TestDedupInATabThatAPersonSortedAndFiltered(t *testing.T) {
	s := begin(t)
	users := s.stream("users", "append_dedup", "id integer", "name string").key("id")
	s.sync(users, `
		{"id":1,"name":"Ada"}
		{"id":2,"name":"Bo"}
		{"id":3,"name":"Cy"}`)
	made := s.find("users")
	s.do(edits.SortDescending(made.Area(1, 0, 3, 2)), made.Filter("1"))
	s.sync(users, `{"id":1,"name":"Ada L."}`)
	s.wantTab("users", row{"id", "name"}, row{3, "Cy"}, row{2, "Bo"}, row{1, "Ada L."})
	s.same("the filter is back", s.sheet("users").BasicFilter != nil, true)
}
