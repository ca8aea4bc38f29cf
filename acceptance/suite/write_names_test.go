package suite

import (
	"fmt"
	"strings"
	"testing"
)

func TestWriteNamesATabWithoutTheNamespaceIfItCan(t *testing.T) {
	s := begin(t)
	s.sync(s.stream("users", "append", "id integer").under(s.prefix+"public"), `{"id":1}`)
	s.wantTabs("users")
	s.wantTab("users", row{"id"}, row{1})
}

func TestWriteKeepsOneNameInSeveralNamespacesApart(t *testing.T) {
	s := begin(t)
	plain := s.stream("users", "append_dedup", "id integer", "from string").key("id")
	streams := map[string]stream{"users": plain}
	for _, namespace := range []string{"sales", "Ünï code", "9 & 'ten'!", "select"} {
		streams[namespace+".users"] = plain.under(s.prefix + namespace)
	}
	for round := range 2 {
		var all []stream
		var input []string
		for title, st := range streams {
			all, input = append(all, st), append(input, st.records(encode(object{"id": 1, "from": fmt.Sprint(title, round)})))
		}
		s.startWrite(all...).finish(input...).succeeded()
	}
	s.same("the number of tabs", len(s.names()), len(streams))
	for title := range streams {
		s.same("tab "+title, s.render(s.find(title).Title, "UNFORMATTED_VALUE"), []row{{"from", "id"}, {title + "1", 1}})
	}
}

func TestWriteTakesOddNames(t *testing.T) {
	s := begin(t)
	long := strings.Repeat("long ", 30)
	names := []string{"it's", "a!A1:B2", "a/b?c#d%20", "注文 🙂", "order by", "Case", "case", long + "1", long + "2"}
	var streams []stream
	var input []string
	want := map[any]row{}
	for _, name := range names {
		st := s.stream(name, "append", "=sum string", "007 string", "a.b 'c' string", "名前 string")
		streams, input = append(streams, st), append(input, st.records(encode(object{"=sum": name})))
		want[name] = row{"007", "=sum", "a.b 'c'", "名前"}
	}
	s.startWrite(streams...).finish(input...).succeeded()

	var ownTitle []string
	for _, sheet := range s.sheets() {
		rows := s.render(sheet.Properties.Title, "UNFORMATTED_VALUE")
		if len(rows) != 2 || len(rows[1]) != 2 {
			t.Fatalf("tab %q holds %v, want one record", sheet.Properties.Title, rows)
		}
		name := rows[1][1]
		s.same("the header", rows[0], want[name])
		delete(want, name)
		if name == s.bare(sheet.Properties.Title) {
			ownTitle = append(ownTitle, name.(string))
		}
	}
	s.same("the number of streams without a tab", len(want), 0)
	// Titles ignore letter case, and end at 100 characters.
	s.contains("tabs under their stream's name", strings.Join(ownTitle, "\n"), names[:6]...)
}
