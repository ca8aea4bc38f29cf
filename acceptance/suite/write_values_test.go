package suite

import (
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

// wantStored writes one record twice. The first makes the tab and the second is
// pasted into it, which are the two ways that values take.
func (s *story) wantStored(fields []string, record string, header, cells row) {
	s.Helper()
	values := s.stream("values", "append", fields...)
	s.sync(values, record)
	s.sync(values, record)
	s.wantTab("values", header, cells, cells)
}

func TestWriteTypesCellsByTheSchema(t *testing.T) {
	s := begin(t)
	local := s.localTime("2024-02-29T18:00:00+01:00")
	s.wantStored(
		[]string{
			"a string",
			"b integer",
			"c number",
			"d boolean",
			"e date",
			"f timestamp",
			"g instant",
			"h time",
			"i string",
			"j string",
			"k number",
		},
		`{"a":"12","b":-7,"c":0.1,"d":false,"e":"2024-02-29","f":"2024-02-29T18:00:00","g":"2024-02-29T18:00:00+01:00","h":"06:30:00","i":null,"k":1e2}`,
		row{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"},
		row{
			"12",
			-7,
			0.1,
			false,
			edits.Serial("2024-02-29"),
			edits.Serial("2024-02-29 18:00:00"),
			edits.Serial(local),
			6.5 / 24,
			"",
			"",
			100,
		},
	)
	for _, cells := range s.shown("values")[1:] {
		s.same("dates on display", cells[4:8], row{"2024-02-29", "2024-02-29 18:00:00", local, "06:30:00"})
	}
}

func TestWriteNeverParsesText(t *testing.T) {
	texts := row{
		"=1+1",
		"+47 22 00",
		"007",
		"'quoted",
		"1-2",
		"TRUE",
		"1e5",
		"$5",
		" padded ",
		"a\nb",
		"a\r\nb\tc",
		"a\u2028b\u2029c",
		`"\`,
		"é🙂שלום",
	}
	var fields []string
	var header row
	record := object{}
	for i, text := range texts {
		name := string(rune('a' + i))
		fields, header, record[name] = append(fields, name+" string"), append(header, name), text
	}
	begin(t).wantStored(fields, encode(record), header, texts)
}

func TestWriteKeepsNumbersThatACellCannotHoldAsText(t *testing.T) {
	begin(t).wantStored(
		[]string{"a integer", "b number", "c number", "d number", "e integer", "f integer", "g number"},
		`{"a":9007199254740993,"b":12345678901234567890.5,"c":"NaN","d":"-Infinity","e":"NaN","f":"Infinity","g":1e999}`,
		row{"a", "b", "c", "d", "e", "f", "g"},
		row{"9007199254740993", "12345678901234567890.5", "NaN", "-Infinity", "NaN", "Infinity", "1e999"})
}

func TestWriteMakesADeclaredNumberANumberCell(t *testing.T) {
	begin(t).wantStored(
		[]string{"a number", "b number", "c integer", "d any"},
		`{"a":0.12345678901234567890123,"b":"56.78","c":"12","d":0.12345678901234567890123}`,
		row{"a", "b", "c", "d"},
		row{0.12345678901234568, 56.78, 12, "0.12345678901234567890123"})
}

func TestWriteStoresNestedValuesAsJSON(t *testing.T) {
	begin(t).wantStored(
		[]string{"a array", "b object", "c array", "d array", "e object"},
		`{"a":[1, "x", null, true],"b":{"it's": {"n": 1.5}},"c":[{"id": 1}, {"id": 2}],"d":[],"e":{}}`,
		row{"a", "b", "c", "d", "e"},
		row{`[1,"x",null,true]`, `{"it's":{"n":1.5}}`, `[{"id":1},{"id":2}]`, "[]", "{}"})
}

func TestWriteKeepsUnionsAndValuesThatBreakTheSchema(t *testing.T) {
	begin(t).wantStored(
		[]string{"a union", "b union", "c union", "d any", "e integer", "f date", "g boolean", "h object"},
		`{"a":5,"b":"5","c":{"n":5},"d":true,"e":"many","f":"2023-02-29","g":"maybe","h":[1]}`,
		row{"a", "b", "c", "d", "e", "f", "g", "h"},
		row{5, "5", `{"n":5}`, true, "many", "2023-02-29", "maybe", "[1]"})
}

func TestWriteShowsInstantsInTheConfiguredZone(t *testing.T) {
	begin(t).with(object{"time_zone": "Asia/Tokyo"}).wantStored(
		[]string{"at instant"}, `{"at":"2024-06-30T21:00:00Z"}`, row{"at"}, row{edits.Serial("2024-07-01 06:00:00")})
}

func TestWriteMakesEveryCellTextOnRequest(t *testing.T) {
	begin(t).with(object{"cell_types": "text"}).wantStored(
		[]string{
			"a integer",
			"b boolean",
			"c date",
		}, `{"a":7,"b":true,"c":"2024-02-29"}`, row{"a", "b", "c"}, row{"7", "true", "2024-02-29"})
}

// Google counts UTF-16 units, of which an emoji has two.
var fullCell, overfullCell = strings.Repeat("🙂", 25_000), strings.Repeat("🙂", 25_000) + "and the rest"

func TestWriteCutsOnlyTextThatOverfillsACell(t *testing.T) {
	s := begin(t)
	s.sync(s.stream("texts", "append", "a string", "b string"), encode(object{"a": fullCell, "b": overfullCell}))
	cells := s.values("texts")[1]
	s.same("the full cell is whole", cells[0] == fullCell, true)
	s.contains("the overfull cell", strings.TrimLeft(cells[1].(string), "🙂"), "continues in sheetsync text")
}
