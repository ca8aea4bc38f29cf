package suite

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// doubt is a Google in which a probe's claim is false.
type doubt struct {
	assume  sandbox.Assumptions
	latency sandbox.Latency
	// Where the sandbox has no switch, misread and as rewrite each request on its way there.
	misread, as string
	// chance makes a race go wrong. Without the switch, the claim must survive it.
	chance func(*site)
	// saying shows that the probe failed for this reason, and no other.
	saying string
}

var doubts = map[string]doubt{
	"overlap-deleted-tab": {
		assume: sandbox.Assumptions{GuardsMissOverlap: true},
		chance: delayEveryOtherRacer,
		saying: "copies of one batch",
	},
	"overlap-metadata-id": {
		assume: sandbox.Assumptions{GuardsMissOverlap: true},
		chance: delayEveryOtherRacer,
		saying: "copies of one batch",
	},
	"snapshot":             {assume: sandbox.Assumptions{TornReads: true}, chance: writeBetweenRanges, saying: "one reply holds"},
	"gzip":                 {assume: sandbox.Assumptions{RejectGzip: true}, saying: "Invalid JSON payload"},
	"paste-keeps-text":     {assume: sandbox.Assumptions{PasteParsesText: true}, saying: "got [[2],[7]"},
	"paste-keeps-numbers":  {assume: sandbox.Assumptions{PlainTextConverts: true}, saying: `got [["7"]]`},
	"paste-stays-in-grid":  {assume: sandbox.Assumptions{PasteGrowsGrid: true}, saying: "left [[1],[2]]"},
	"empty-string":         {assume: sandbox.Assumptions{EmptyStringIsData: true}, saying: `got [["first"],[`},
	"rows-without-cells":   {misread: `\},\{\},\{"values"`, as: `},{"values"`, saying: `got [["x"],["z"],["c"]]`},
	"raw-keeps-format":     {assume: sandbox.Assumptions{RawResetsFormat: true}, saying: `got [["45351"]]`},
	"control-characters":   {assume: sandbox.Assumptions{StripControlCharacters: true}, saying: `got [["ab"]`},
	"metadata-filter-sort": {assume: sandbox.Assumptions{MetadataIgnoresSort: true}, saying: `got {"last cell":"a","metadata row":1}`},
	"metadata-partial-sort": {
		assume: sandbox.Assumptions{MetadataFollowsPartialSort: true},
		saying: `got {"last cell":"a","metadata row":2}`,
	},
	"unmatched-filter":     {assume: sandbox.Assumptions{UnmatchedFilterFails: true}, saying: "matches nothing"},
	"refusals-use-quota":   {assume: sandbox.Assumptions{RefusedCallsAreFree: true}, saying: "met no quota"},
	"post-reads-are-reads": {assume: sandbox.Assumptions{PostReadsAreWrites: true}, saying: `got {"the read quota ran out":false}`},
	"metadata-id-reused":   {assume: sandbox.Assumptions{DeletedIDsLinger: true}, saying: "with that ID already exists"},
	"moved-edge":           {assume: sandbox.Assumptions{MovedEdgeShrinksRange: true}, saying: `got "=SUM(A2:A5,A5)"`},
	"cleared-checkbox":     {assume: sandbox.Assumptions{ClearedBoxIsEmpty: true}, saying: `got [["task"]]`},
	"paste-speed":          {latency: sandbox.Latency{PasteCells: 10_500}, saying: "40000 cells in"},
	"update-cells-speed":   {latency: sandbox.Latency{WriteCells: 950}, saying: "3000 cells in"},

	"rollback": {misread: `,{"deleteSheet":[^}]*}}`, saying: `"rows":[["after"]]`},
	"receipt": {
		misread: `({"copyPaste".*}}}),({"updateCells".*}}}),({"deleteDimension")`,
		as:      "$2,$1,$3",
		saying:  `got {"receipt":[["edited"`,
	},
	"paste-clears":         {misread: `"endRowIndex":2`, as: `"endRowIndex":1`, saying: `got [["new"],["old"]]`},
	"paste-keeps-format":   {misread: "PASTE_VALUES", as: "PASTE_NORMAL", saying: `got [["45351"]]`},
	"paste-whole-cells":    {misread: "PASTE_NORMAL", as: "PASTE_VALUES", saying: `got [{"userEnteredValue":{"numberValue":1.5}}`},
	"paste-skips-filtered": {misread: `\["hide"\]`, as: `["other"]`, saying: `got [["header"],["new"],["new"]]`},
	"filter-lifted":        {misread: `{"clearBasicFilter":[^}]*}},`, saying: `["hide"]`},
	"filter-absent":        {misread: `("clearBasicFilter":{"sheetId":)\d+`, as: "${1}1", saying: "clearBasicFilter"},
	"inserted-rows-inherit": {
		misread: `("insertDimension":{)("range")`,
		as:      `$1"inheritFromBefore":true,$2`,
		saying:  `got [["header"],["45351"]`,
	},
	"appended-rows-inherit": {
		misread: `("repeatCell".*"fields":"userEnteredValue)`,
		as:      "$1,userEnteredFormat",
		saying:  `["45351"]], want`,
	},
	"filters-are-echoed": {misread: `("gridRange":{)"endColumnIndex":1,`, as: "$1", saying: `got {"{\"endRowIndex`},
	"array-formula": {
		misread: `"formulaValue":"[^"]*"(.*"numberValue":2}})`,
		as:      `"numberValue":10$1,{"userEnteredValue":{"numberValue":20}}`,
		saying:  "got [2,20]",
	},
	"pins-follow": {misread: `"destinationIndex":3`, as: `"destinationIndex":2`, saying: `got {"column":1`},
	"pins-guard": {
		misread: `"locationMatchingStrategy":"EXACT_LOCATION",("metadataId":\d+),"metadataLocation":[^}]*}}`,
		as:      "$1",
		saying:  `"refused once moved":false}, want`,
	},

	"reference-moves-down": {
		misread: `"endIndex":2(.*)"startIndex":1`,
		as:      `"endIndex":3${1}"startIndex":2`,
		saying:  `got "=SUM(A2:A6,A2:A)"`,
	},
	"range-widens": {
		misread: `"endIndex":5(.*)"startIndex":4`,
		as:      `"endIndex":6${1}"startIndex":5`,
		saying:  `got "=SUM(A2:A5)"`,
	},
	"cut-grid-shrinks-range":  {misread: `"rowCount":3`, as: `"rowCount":5`, saying: `got "=SUM(A2:A5)"`},
	"repeat-moves-references": {misread: `=A2\*`, as: `=A$$2*`, saying: `[2,"=A$2*$A$2"]], want`},
	"paste-formulas-overlap":  {misread: "PASTE_FORMULA", as: "PASTE_NORMAL", saying: `{"userEnteredValue":{"numberValue":7}}], want`},
	"dropdown-comes-back":     {misread: `"007"`, as: `"7"`, saying: `{"userEnteredValue":"7"}`},
	"table-widens":            {misread: `"fields":"range"`, as: `"fields":"range,columnProperties"`, saying: `{"columnName":"due"},`},
	"reply-holds-cells": {
		misread: `"fields":"userEnteredValue,([^"]*","rows":\[{"values":\[{"userEnteredValue":{"stringValue":"skipped")`,
		as:      `"fields":"$1`,
		saying:  `"stringValue":"old"`,
	},
}

func delayEveryOtherRacer(at *site) {
	var racing atomic.Int64
	at.sandbox.Intercept(func(call sandbox.Call) sandbox.Fault {
		if !call.Write {
			at.sandbox.LandLate()
		} else if bytes.Contains(call.Body, []byte("appendDimension")) && racing.Add(1)%2 == 0 {
			return sandbox.Late
		}
		return sandbox.NoFault
	})
}

func writeBetweenRanges(at *site) {
	spreadsheet := at.sandbox.Open(at.spreadsheet)
	at.sandbox.BetweenRanges(func(call sandbox.Call) {
		numbers := &sheets.GridRange{SheetId: int64(spreadsheet.Tabs()[1].ID)}
		if err := spreadsheet.Do(encode(fill(numbers, -call.N))); err != nil {
			panic(err)
		}
	})
}

type misreader struct {
	http.RoundTripper
	pattern *regexp.Regexp
	as      string
}

func (m misreader) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		r.Body = io.NopCloser(bytes.NewReader(m.pattern.ReplaceAll(body, []byte(m.as))))
	}
	return m.RoundTripper.RoundTrip(r)
}

func TestEachProbeCanFail(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the tests of the suite itself")
	}
	if live != nil {
		t.Skip("this tests the suite itself")
	}
	for _, p := range probes {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			d, isDoubted := doubts[p.name]
			find := func(d doubt) finding {
				at := siteFor(t, sandbox.Options{Quota: probedOptions.Quota, Assume: d.assume, Latency: d.latency})
				if d.misread != "" {
					at.Transport = misreader{at.Transport, regexp.MustCompile(d.misread), d.as}
				}
				if d.chance != nil {
					d.chance(at)
				}
				return p.run(t, at)
			}
			switch usual := find(doubt{chance: d.chance}); {
			case !isDoubted && usual.verdict == unprobed:
				return
			case usual.verdict == failed:
				t.Errorf("in the plain sandbox: %v", usual)
			}
			if found := find(d); found.verdict != failed || !strings.Contains(found.detail, d.saying) {
				t.Errorf("where the claim is false: %v; want it to fail, saying %s", found, d.saying)
			}
		})
	}
}
