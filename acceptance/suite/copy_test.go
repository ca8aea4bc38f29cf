package suite

import (
	"strings"
	"testing"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
)

// copier reads streams from one story's tabs, and writes them to another's.
type copier struct{ from, to *story }

// newCopier copies to a second spreadsheet. A service account cannot create one,
// so a live copy stays in the first, under the prefix of another story.
func newCopier(s *story, names ...string) copier {
	other := *s.site
	if s.sandbox != nil {
		other.spreadsheet = fetch(s.book, s.api.Create(&sheets.Spreadsheet{}).Do).SpreadsheetId
		other.config = merged(other.config, object{"spreadsheet_id": other.spreadsheet})
	}
	to := newStory(s.T, &other)
	var overrides []object
	for _, name := range names {
		overrides = append(overrides, object{"source_stream_name": s.prefix + name, "custom_stream_name": to.prefix + name})
	}
	return copier{s.with(object{"stream_name_overrides": overrides}), to}
}

// pipe feeds each line of a read to a write, as it comes. It returns the states that the write acknowledged.
func (c copier) pipe(state []object, streams ...stream) []object {
	c.from.Helper()
	read, write := c.from.startRead(state, streams...), c.to.startWrite(streams...)
	for read.next() {
		write.send(read.messages[len(read.messages)-1].line)
	}
	read.finish().succeeded()
	states := write.finish().succeeded().states()
	c.from.same("the number of acknowledged states", len(states), len(streams))
	return states
}

// byHeader makes a table's cells comparable whatever the order of its columns.
func byHeader(rows []row) (records []object) {
	for _, cells := range rows {
		record := object{}
		for column, cell := range cells {
			if cell != "" {
				record[rows[0][column].(string)] = cell
			}
		}
		records = append(records, record)
	}
	return records
}

func TestCopyAWorkbookCellForCell(t *testing.T) {
	s := begin(t)
	s.addTab("orders", everyType...)
	s.addTab("it's 注文!", row{"z", "=a", "007"}, row{"=1+1", "'x", "9007199254740993"}, row{"a\nb", " pad ", "TRUE"}, row{nil, fullCell})
	s.addTab("numbers", row{"n"}, row{0.1}, row{1e-7}, row{1e21}, row{-0.30000000000000004}, row{9007199254740992}, row{0})
	s.addTab("only a header", row{"a", "b"})
	names := s.names()

	c := newCopier(s, names...)
	var streams []stream
	for _, o := range c.from.discover() {
		streams = append(streams, o.selected())
	}
	// The second copy goes over the first, by the other way that rows take.
	for range 2 {
		c.pipe(nil, streams...)
		c.to.wantTabs(names...)
		for _, name := range names {
			s.same("the copy of "+name, byHeader(c.to.values(name)), byHeader(s.values(name)))
		}
	}
	// Dates are numbers to the API, so only their display shows that they are still dates.
	copied := byHeader(c.to.shown("orders"))[1]
	s.same("dates on display", row{copied["day"], copied["opens"], copied["seen"]}, row{"2024-02-29", "09:00:00", "2024-02-29 18:00:00"})
}

func TestCopyChangesIntoADedupedTab(t *testing.T) {
	s := begin(t)
	sheet := s.addTab("crew", row{"id", "name"}, row{1, "Ada"}, row{2, "Bo"})
	c := newCopier(s, "crew")
	crew := c.to.stream("crew", "append_dedup", "id integer", "name string", "_ab_cdc_deleted_at instant").key("id")
	state := c.pipe(nil, crew)
	s.do(sheet.Set(2, 1, row{"Bo B."}), sheet.AppendRows(row{3, "Cy"}), sheet.DeleteRow(1))
	c.pipe(state, crew)
	s.same("the copy", byHeader(c.to.values("crew"))[1:], byHeader(s.values("crew"))[1:])
}

func TestReadReturnsWhatWriteStored(t *testing.T) {
	s := begin(t).with(object{"time_zone": "Europe/Oslo"})
	values := s.stream(
		"values",
		"overwrite",
		"text string",
		"whole integer",
		"real number",
		"flag boolean",
		"day date",
		"clock time",
		"local timestamp",
		"at instant",
		"tree object",
		"list array",
	)
	lines := strings.Join([]string{
		`{"text":"=1+1","whole":9007199254740993,"real":0.12345678901234567890123,"flag":false,"day":"1850-06-01","tree":{"a":[1,null]},"list":[]}`,
		`{"text":"007","whole":-5,"real":0.1,"day":"2024-02-29","clock":"23:59:59","local":"2024-02-29T18:00:01","at":"2024-07-01T06:00:00+02:00"}`,
		encode(object{"text": overfullCell, "list": []string{overfullCell}}),
	}, "\n")
	s.sync(values, lines)
	// Only the decimals that a double has no room for are lost.
	s.read(nil, values).wantRecords(values, strings.Replace(lines, "0.12345678901234567890123", "0.12345678901234568", 1))
}

func TestCopyKeepsInstants(t *testing.T) {
	s := begin(t)
	const instant = "2024-07-01T06:00:00+05:45"
	s.sync(s.stream("visits", "overwrite", "at instant"), encode(object{"at": instant}))
	c := newCopier(s, "visits")
	visits := c.to.stream("visits", "overwrite", "at instant")
	c.pipe(nil, visits)
	c.to.wantTab("visits", row{"at"}, row{edits.Serial(c.to.localTime(instant))})
	// It comes back with the offset of the copy's zone.
	copied, _ := c.to.read(nil, visits).data(visits)[0]["at"].(string)
	s.same("the instant", s.localTime(copied), s.localTime(instant))
}
