package probe

import (
	"bytes"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/sheets/v4"

	"github.com/sheetsync/sheetsync/internal/probe/edits"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// doubt is a Google in which a probe's claim is false.
type doubt struct {
	assume  sandbox.Assumptions
	latency sandbox.Latency
	// Where the sandbox has no switch, misread and as rewrite each request on its way there.
	misread, as string
	// inReply has them rewrite each reply instead.
	inReply bool
	// wrap is for what no rewriting can do.
	wrap func(next http.RoundTripper) transport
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
	"paste-stays-in-grid":  {assume: sandbox.Assumptions{PasteGrowsGrid: true}, saying: "accepted"},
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
	"moved-edge":           {assume: sandbox.Assumptions{MovedEdgeShrinksRange: true}, saying: `got "=SUM(A2:A5)+A5"`},
	"cleared-checkbox":     {assume: sandbox.Assumptions{ClearedBoxIsEmpty: true}, saying: `got [["task"]]`},
	"paste-speed":          {latency: sandbox.Latency{PasteCells: 10_500}, saying: "40000 cells in"},
	"update-cells-speed":   {latency: sandbox.Latency{WriteCells: 950}, saying: "3000 cells in"},

	"filter-reply-order":      {assume: sandbox.Assumptions{OrderedFilterReplies: true}, saying: "in the order asked"},
	"replace-parses":          {assume: sandbox.Assumptions{ReplaceKeepsText: true}, saying: `got [["312"]]`},
	"sort-needs-column":       {assume: sandbox.Assumptions{MissingColumnIsFirst: true}, saying: "accepted"},
	"typed-column-format":     {assume: sandbox.Assumptions{TypedColumnsTakeFormats: true}, saying: "accepted"},
	"cell-limit-wording":      {assume: sandbox.Assumptions{CellLimitIsTranslated: true}, saying: "acima do limite"},
	"larger-batch":            {assume: sandbox.Assumptions{BodiesAreCapped: true}, saying: "payload size exceeds"},
	"replies-keep-markup":     {assume: sandbox.Assumptions{RepliesEscapeMarkup: true}, saying: `got {"unescaped":false}`},
	"reference-past-the-edge": {assume: sandbox.Assumptions{ReferencesPassTheEdge: true}, saying: `got [1,"=A3"]`},
	"table-keeps-its-end":     {assume: sandbox.Assumptions{TablesTakeInNextRows: true}, saying: `got {"rows":3}`},
	"table-names-headers":     {assume: sandbox.Assumptions{TableHeadersMayBeBlank: true}, saying: `["","due"`},
	"paste-reaches-hidden":    {assume: sandbox.Assumptions{PasteSkipsHiddenRows: true}, saying: `got [["new"],["old"]]`},
	"dropdown-limits": {
		assume: sandbox.Assumptions{ListsTakeAnything: true},
		saying: `{"+":false,"501":false,"=":false,"none":false}`,
	},

	"date-header":              {wrap: withoutDate, saying: "no such header"},
	"large-batch":              {wrap: cappedAt2MB, saying: "413"},
	"reads-side-by-side":       {wrap: oneAtATime, saying: "three at once 3.00 s"},
	"reply-holds-new-tab":      {inReply: true, misread: `"data"`, as: `"other"`, saying: "got {}"},
	"refusal-names-request":    {inReply: true, misread: `requests\[2\]`, as: "request", saying: "Invalid request."},
	"grid-data-values":         {inReply: true, misread: `("stringValue":)"007"`, as: `$1"7"`, saying: `got [["7"]`},
	"grid-data-structure":      {inReply: true, misread: `"merges"`, as: `"other"`, saying: `got {"filter":true,"merges":0`},
	"tab-metadata-listed":      {inReply: true, misread: `"developerMetadata"`, as: `"other"`, saying: `got {"listed":false}`},
	"numbers-are-exact":        {misread: `0\.30000000000000004`, as: "0.3", saying: "got [[0.3,"},
	"bad-reply-range":          {misread: `"includeSpreadsheetInResponse":true,`, saying: `"rows":[["after"]]`},
	"batch-is-not-interrupted": {misread: `"edited"`, as: `"written"`, saying: "in neither"},
	"metadata-updated-by-key":  {misread: `(Lookup":{"metadataKey":")`, as: "${1}other", saying: `"value":""}, want`},
	"paste-over-itself":        {misread: `"endRowIndex":3`, as: `"endRowIndex":1`, saying: "got [[1,2],[1,3],[1,4],[1,4]]"},
	"paste-repeats-row":        {misread: `"endRowIndex":3`, as: `"endRowIndex":2`, saying: "}}},{}], want"},
	"plain-text-keeps-entry":   {misread: `"TEXT"`, as: `"NUMBER"`, saying: "got [[7]]"},
	"sort-is-stable": {
		misread: `("sortSpecs":\[[^]]*)`,
		as:      `$1,{"dimensionIndex":1,"sortOrder":"DESCENDING"}`,
		saying:  "got [[1,49]",
	},
	"sort-moves-references": {misread: `=A1\*`, as: `=A$$1*`, saying: `got [[2],[1,"=A$1`},
	"untouched-checkbox": {
		misread: `"BOOLEAN"`,
		as:      `"BOOLEAN","values":[{"userEnteredValue":"y"},{"userEnteredValue":"n"}]`,
		saying:  `"n"`,
	},
	"inserted-checkbox": {
		misread: `,{"insertDimension".*`,
		as:      `]}`,
		saying:  `got [{"dataValidation":{"condition":{"type":"BOOLEAN"}}}],`,
	},
	"inserted-columns-inherit": {
		misread: `("repeatCell".*"fields":"userEnteredValue)`,
		as:      "$1,userEnteredFormat",
		saying:  `"45351"]], want`,
	},
	"array-formula-copied": {
		misread: `"formulaValue":"[^"]*"(.*"numberValue":2}})`,
		as:      `"numberValue":10$1,{"userEnteredValue":{"numberValue":20}}`,
		saying:  "got [[2,20]]",
	},

	"rollback": {misread: `("updateCells".*),{"deleteSheet":[^}]*}}`, as: "$1", saying: `"rows":[["after"]]`},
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
	"filters-are-echoed": {misread: `("gridRange":{)"endColumnIndex":1,`, as: "$1", saying: `got {}`},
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
		saying:  `got "=SUM(A2:A6)+SUM(A2:A)"`,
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
	at.server.Intercept(func(call sandbox.Call) sandbox.Fault {
		if !call.Write {
			at.server.LandLate()
		} else if bytes.Contains(call.Body, []byte("appendDimension")) && racing.Add(1)%2 == 0 {
			return sandbox.Late
		}
		return sandbox.NoFault
	})
}

func writeBetweenRanges(at *site) {
	at.server.BetweenRanges(func(call sandbox.Call) {
		numbers := &sheets.GridRange{SheetId: int64(at.sheet.Tabs()[len(at.sheet.Tabs())-1].ID)}
		if err := at.sheet.Do(encode(edits.Fill(numbers, -call.N))); err != nil {
			panic(err)
		}
	})
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (d doubt) misreading(next http.RoundTripper) transport {
	rewrite := func(body io.Reader) io.ReadCloser {
		text, _ := io.ReadAll(body) // it is in memory
		return io.NopCloser(bytes.NewReader(regexp.MustCompile(d.misread).ReplaceAll(text, []byte(d.as))))
	}
	return func(r *http.Request) (*http.Response, error) {
		r.Header.Del("Accept-Encoding")
		if r.Body != nil && !d.inReply {
			r.Body = rewrite(r.Body)
		}
		reply, err := next.RoundTrip(r)
		if err == nil && d.inReply {
			reply.Body = rewrite(reply.Body)
		}
		return reply, err
	}
}

func withoutDate(next http.RoundTripper) transport {
	return func(r *http.Request) (*http.Response, error) {
		reply, err := next.RoundTrip(r)
		if err == nil {
			reply.Header.Del("Date")
		}
		return reply, err
	}
}

func cappedAt2MB(next http.RoundTripper) transport {
	return func(r *http.Request) (*http.Response, error) {
		if r.ContentLength > 2_000_000 {
			return &http.Response{StatusCode: http.StatusRequestEntityTooLarge, Body: http.NoBody}, nil
		}
		return next.RoundTrip(r)
	}
}

func oneAtATime(next http.RoundTripper) transport {
	turn := make(chan struct{}, 1)
	return func(r *http.Request) (*http.Response, error) {
		turn <- struct{}{}
		defer func() { <-turn }()
		time.Sleep(time.Second)
		return next.RoundTrip(r)
	}
}

func (d doubt) find(t *testing.T, p probe) (found Result) {
	synctest.Test(t, func(t *testing.T) {
		at := newSite(t, sandbox.Options{Quota: 60, Assume: d.assume, Latency: d.latency})
		at.UseUpQuota = true
		if d.misread != "" {
			d.wrap = d.misreading
		}
		if d.wrap != nil {
			at.Google.Transport = d.wrap(at.Google.Transport)
		}
		if d.chance != nil {
			d.chance(at)
		}
		report, err := run(t.Context(), at.Settings, []probe{p})
		if err != nil {
			t.Fatal(err)
		}
		found = report.Results[0]
		at.wantNoTrace()
	})
	return found
}

func TestEachProbeCanFail(t *testing.T) {
	for _, p := range allProbes() {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			d, isDoubted := doubts[p.name]
			switch usual := (doubt{chance: d.chance}).find(t, p); {
			case !isDoubted && usual.Verdict == NotTried:
				return
			case usual.Verdict == Differs:
				t.Errorf("in the plain sandbox: %s", usual.Seen)
			}
			if found := d.find(t, p); found.Verdict != Differs || !strings.Contains(found.Seen, d.saying) {
				t.Errorf("where the claim is false, it %s: %s; want it to differ, saying %s", found.Verdict, found.Seen, d.saying)
			}
		})
	}
}

func TestEachSwitchHasAProbe(t *testing.T) {
	// The report lists these as not tried.
	probed := map[string]string{"ProtectionAllowsCovering": "protected-cells-covered"}
	for name, d := range doubts {
		for field, value := range reflect.ValueOf(d.assume).Fields() {
			if value.Bool() {
				probed[field.Name] = name
			}
		}
	}
	for field := range reflect.TypeFor[sandbox.Assumptions]().Fields() {
		if !slices.ContainsFunc(allProbes(), func(p probe) bool { return p.name == probed[field.Name] }) {
			t.Errorf("no probe differs under %s; add one, and a doubt for it", field.Name)
		}
	}
}
