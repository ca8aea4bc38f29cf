package suite

import (
	"maps"
	"slices"
	"testing"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

func TestDiscoverOffersEachTabButSheetsyncsOwn(t *testing.T) {
	s := begin(t)
	s.addTab("it's 注文!", row{"b", "a"}, row{1, 2})
	s.do(s.addTab("hidden", row{"only a header"}).Hide())
	// A text that overfills its cell gets a hidden tab.
	s.sync(s.stream("texts", "append", "text string"), encode(object{"text": overfullCell}))
	s.same("the number of tabs", len(s.names()), 4)

	offers := s.discover()
	s.same("streams", slices.Sorted(maps.Keys(offers)), []string{"hidden", "it's 注文!", "texts"})
	s.same("fields in sheet order", offers["it's 注文!"].fields(), []string{"b integer", "a integer"})
	s.same("fields without rows", offers["hidden"].fields(), []string{"only a header string"})
	s.same("modes", offers["texts"].Modes, []string{"full_refresh", "incremental"})
}

func TestDiscoverLooksAtEveryRow(t *testing.T) {
	s := begin(t)
	rows := []row{{"whole", "late fraction", "late text"}}
	for n := range 1500 {
		rows = append(rows, row{n, n, n})
	}
	s.addTab("long", append(rows, row{1, 0.5, "none"})...)
	s.same("fields", s.discover()["long"].fields(), []string{"whole integer", "late fraction number", "late text string"})
}

func TestDiscoverFindsATableAsPeopleLayItOut(t *testing.T) {
	s := begin(t)
	s.addTab("report",
		row{"Third quarter"},
		row{},
		row{nil, nil, "item", "stats", nil, "stats"},
		row{nil, nil, "bolt", 1, "no header", 2},
		row{},
		row{nil, nil, "nut", nil, nil, 3})
	report := s.discover()["report"]
	s.same("fields", report.fields(), []string{"item string", "stats_D3 integer", "column_E string", "stats_F3 integer"})
	s.read(nil, report.selected()).wantRecords(report.selected(), `
		{"item":"bolt","stats_D3":1,"column_E":"no header","stats_F3":2}
		{"item":"nut","stats_F3":3}`)
}

func TestDiscoverObeysHeaderRow(t *testing.T) {
	s := begin(t).with(object{"header_row": 2})
	s.addTab("report", row{"Who", "Money"}, row{"name", "owes"}, row{"Ada", 5})
	report := s.discover()["report"].selected()
	s.read(nil, report).wantRecords(report, `{"name":"Ada","owes":5}`)
}

func TestDiscoverRenamesAsAirbytesSourceDoes(t *testing.T) {
	s := begin(t)
	s.addTab("Sheet", row{"Größe in m", "2nd Try?", "Q4 Total"}, row{1, 2, 3})
	s = s.with(
		object{
			"names_conversion":      true,
			"stream_name_overrides": []object{{"source_stream_name": s.prefix + "Sheet", "custom_stream_name": "sizes"}},
		},
	)
	sizes := s.discover()["sizes"].selected()
	s.read(nil, sizes).wantRecords(sizes, `{"grosse_in_m":1,"_2_nd_try_":2,"q_4_total":3}`)

	s = s.with(
		object{
			"combine_number_word_pairs":   true,
			"combine_letter_number_pairs": true,
			"remove_special_characters":   true,
			"allow_leading_numbers":       true,
		},
	)
	s.same("fields", s.discover()["sizes"].fields(), []string{"grosse_in_m integer", "2nd_try integer", "q4_total integer"})
}

func TestDiscoverOffersRanges(t *testing.T) {
	s := begin(t)
	board := s.addTab("board", row{"fruit", "kg", nil, "tool"}, row{"fig", 2, nil, "saw"}, row{"plum", 3, nil, "awl"})
	s.do(
		&request{
			AddNamedRange: &sheets.AddNamedRangeRequest{
				NamedRange: &sheets.NamedRange{Name: s.prefix + "fruit", Range: board.Area(0, 0, 2, 2)},
			},
		},
	)
	s = s.with(
		object{
			"ranges": []object{
				{"name": "fruit", "range": s.prefix + "fruit"},
				{"name": "tools", "range": edits.Quoted(board.Title) + "!D1:D"},
			},
		},
	)
	offers := s.discover()
	fruit, tools := offers["fruit"].selected(), offers["tools"].selected()
	s.read(nil, fruit, tools).wantRecords(fruit, `{"fruit":"fig","kg":2}`).wantRecords(tools, `
		{"tool":"saw"}
		{"tool":"awl"}`)
}
