package probe

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// site is a spreadsheet that people use, and the settings to probe it.
type site struct {
	Settings
	t      *testing.T
	server *sandbox.Server
	sheet  *sandbox.Spreadsheet
	before string
	// said has the lines of progress.
	said chan string
}

const privateCell = "a salary of 90,000"

func newSite(t *testing.T, options sandbox.Options) *site {
	at := &site{t: t, server: sandbox.New(options), said: make(chan string, 10_000)}
	at.sheet = at.server.Create("Merger plans")
	at.sheet.Rename("Sheet1", "payroll")
	at.sheet.DeleteRows("payroll", 3, 997)
	at.sheet.Set("payroll", "A1", []row{{"header"}, {privateCell}})
	at.sheet.AddTab(titlePrefix+"notes", 1, 1)
	at.sheet.AddTab(titlePrefix+"77", 1, 1)
	err := at.sheet.Do(`{"addNamedRange":{"namedRange":{"name":"Bonuses","range":{"sheetId":0}}}},
		{"createDeveloperMetadata":{"developerMetadata":{"metadataKey":"theirs","visibility":"DOCUMENT","location":{"sheetId":0}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	at.before = at.whole()
	network := at.server.Transport()
	at.Progress = func(line string) { at.said <- line }
	at.Google = gsheets.Settings{
		Spreadsheet: at.sheet.ID, RequestsPerMinute: 60,
		Credentials: gsheets.Credentials{ClientID: "a-client-id", ClientSecret: "a-client-secret", RefreshToken: "a-refresh-token"},
		Endpoint: gsheets.Endpoint{BaseURL: "http://sandbox.invalid", Transport: transport(func(r *http.Request) (*http.Response, error) {
			r.Header.Del("Accept-Encoding")
			reply, err := network.RoundTrip(r)
			if err != nil {
				return nil, err
			}
			body, _ := io.ReadAll(reply.Body) // it is in memory
			if bytes.Contains(body, []byte(privateCell)) {
				t.Errorf("%s read a person's cell", r.URL.Path)
			}
			reply.Body = io.NopCloser(bytes.NewReader(body))
			// A server on a network adds it.
			reply.Header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
			return reply, nil
		})},
	}
	return at
}

func (at *site) whole() string {
	call := httptest.NewRequest(http.MethodGet, "/v4/spreadsheets/"+at.sheet.ID+"?includeGridData=true", nil)
	call.Header.Set("Authorization", "Bearer any")
	reply := httptest.NewRecorder()
	at.server.ServeHTTP(reply, call)
	if reply.Code != http.StatusOK {
		at.t.Fatal(reply.Body)
	}
	return fmt.Sprint(reply.Body, at.sheet.Metadata())
}

func (at *site) wantNoTrace() {
	at.t.Helper()
	at.server.Intercept(nil)
	at.server.LandLate()
	time.Sleep(gsheets.QuotaWindow)
	if diff := cmp.Diff(at.before, at.whole()); diff != "" {
		at.t.Errorf("the spreadsheet (-before +after):\n%.2000s", diff)
	}
}

// few has probes that add a table, metadata and a protection, and one that a resent write would upset.
func few() []probe {
	names := []string{"table-widens", "pins-follow", "grid-data-structure", "receipt"}
	return slices.DeleteFunc(allProbes(), func(p probe) bool { return !slices.Contains(names, p.name) })
}

func story(t *testing.T, name string, options sandbox.Options, tell func(*testing.T, *site)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, func(t *testing.T) { tell(t, newSite(t, options)) })
	})
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one that says %q", err, words)
	}
}

// The cells of newSite's tabs.
const usedCells = 3*26 + 2

func TestWholeRun(t *testing.T) {
	options := sandbox.Options{Quota: 60, Latency: sandbox.GoogleLatency, MaxCells: usedCells + Room}
	story(t, "in just enough room and another locale", options, func(t *testing.T, at *site) {
		at.sheet.SetLocale("de_DE")
		at.before = at.whole()
		report, err := Run(t.Context(), at.Settings)
		stats := at.server.Stats()
		t.Logf("%s, %d reads and %d writes", report.Took, stats.Reads, stats.Writes)
		if err != nil || report.Count(Differs) > 0 || report.Count(NotTried) != 7 || report.Took > 6*time.Minute || stats.RateLimited > 0 {
			t.Errorf("%v, with %d calls over the quota:\n%s", err, stats.RateLimited, report)
		}
		at.wantNoTrace()
	})
}

// fewCalls is how many calls the few probes make, with the start and the end.
const fewCalls = 19

func TestAFaultAtAnyCallChangesNoVerdict(t *testing.T) {
	faults := []sandbox.Fault{sandbox.RateLimited, sandbox.ErrorBefore, sandbox.DropAfter, sandbox.Late}
	for _, fault := range faults {
		for n := 1; n <= fewCalls; n++ {
			story(t, fmt.Sprint(fault, " at ", n), sandbox.Options{}, func(t *testing.T, at *site) {
				var met atomic.Bool
				at.server.Intercept(func(call sandbox.Call) sandbox.Fault {
					// The first call was the test's own.
					if call.N != 1+n {
						// Only the run's first tab depends on no other, so it cannot be kept from landing after the end.
						if n == 2 {
							at.server.LandLate()
						}
						return sandbox.NoFault
					}
					met.Store(true)
					return fault
				})
				report, err := run(t.Context(), at.Settings, few())
				if err != nil || report.Count(Holds) != len(few()) || !met.Load() {
					t.Errorf("%v:\n%s", err, report)
				}
				at.wantNoTrace()
			})
		}
	}
}

func TestASignalAtAnyCallLeavesNoTrace(t *testing.T) {
	for _, overQuota := range []bool{false, true} {
		for n := 1; n < fewCalls-2; n++ {
			story(t, fmt.Sprint(n, overQuota), sandbox.Options{Latency: sandbox.GoogleLatency}, func(t *testing.T, at *site) {
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				var signalled time.Time
				at.server.Intercept(func(call sandbox.Call) sandbox.Fault {
					if call.N == 1+n {
						signalled = time.Now()
						stop()
					}
					if overQuota && call.N > n && time.Since(signalled) < time.Minute {
						return sandbox.RateLimited
					}
					return sandbox.NoFault
				})
				report, err := run(ctx, at.Settings, few())
				wantError(t, err, "stopped by a signal")
				if report.Count(Differs) > 0 || !overQuota && time.Since(signalled) > 2*time.Second {
					t.Errorf("after %s:\n%s", time.Since(signalled), report)
				}
				at.wantNoTrace()
			})
		}
	}
}

func TestTheNextRunRemovesWhatWasLeft(t *testing.T) {
	story(t, "after an outage", sandbox.Options{}, func(t *testing.T, at *site) {
		at.server.Intercept(func(call sandbox.Call) sandbox.Fault {
			if call.N > 12 {
				return sandbox.ErrorBefore
			}
			return sandbox.NoFault
		})
		_, err := run(t.Context(), at.Settings, few())
		wantError(t, err, "run probe again")
		at.server.Intercept(nil)
		if at.whole() == at.before {
			t.Fatal("nothing was left")
		}
		if _, err := run(t.Context(), at.Settings, nil); err != nil {
			t.Error(err)
		}
		at.wantNoTrace()
	})
	story(t, "of a run that is still alive", sandbox.Options{Latency: sandbox.GoogleLatency}, func(t *testing.T, at *site) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			report, err := Run(t.Context(), at.Settings)
			wantError(t, err, "another probe")
			if report.Count(Differs) > 0 {
				t.Error(report)
			}
		}()
		time.Sleep(10 * time.Second)
		if report, err := run(t.Context(), at.Settings, few()); err != nil || report.Count(Holds) != len(few()) {
			t.Errorf("%v:\n%s", err, report)
		}
		<-done
		at.wantNoTrace()
	})
}

func TestItSaysWhyItCannotStart(t *testing.T) {
	for words, access := range map[string]sandbox.Access{
		"can only view the spreadsheet":         sandbox.Viewer,
		"the spreadsheet is not shared":         sandbox.NotShared,
		"this is an Office file":                sandbox.OfficeFile,
		"holds more text than Google allows":    sandbox.Overgrown,
		"need room for 150000 cells, but the s": sandbox.Editor,
	} {
		story(t, words, sandbox.Options{MaxCells: usedCells + Room - 1}, func(t *testing.T, at *site) {
			at.sheet.SetAccess(access)
			report, err := Run(t.Context(), at.Settings)
			wantError(t, err, words)
			if len(report.Results) > 0 || strings.Contains(fmt.Sprint(err), at.sheet.ID) {
				t.Errorf("%v:\n%s", err, report)
			}
			at.sheet.SetAccess(sandbox.Editor)
			at.wantNoTrace()
		})
	}
}

func TestGooglesWordsGiveNothingAway(t *testing.T) {
	for _, status := range []int{400, 403, 429, 500, 501} {
		story(t, fmt.Sprint(status), sandbox.Options{}, func(t *testing.T, at *site) {
			private := []string{
				at.sheet.ID, "Merger plans", "payroll", "Bonuses", "a-client-id", "a-client-secret", "a-refresh-token", "owner@example.com",
				"project_number:123456789012", "projects/acme-prod", "https://proxy.example/x", "10.1.2.3", `'it's 90,000'`, `“90,000”`,
			}
			words := "Cannot use " + strings.Join(private, " or ")
			body := encode(object{"error": object{"code": status, "message": words}})
			next := at.Google.Transport
			var calls atomic.Int64
			at.Google.Transport = transport(func(r *http.Request) (*http.Response, error) {
				if n := calls.Add(1); n > 4 && n < 30 {
					return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
				}
				return next.RoundTrip(r)
			})
			report, err := run(t.Context(), at.Settings, few())
			output := fmt.Sprint(report, err)
			close(at.said)
			for line := range at.said {
				output += line
			}
			for _, word := range append(private, "90,000", "123456789012", "acme") {
				if strings.Contains(output, word) {
					t.Errorf("%q is in:\n%s", word, output)
				}
			}
			if status != http.StatusTooManyRequests && !strings.Contains(output, "Cannot use ****") {
				t.Errorf("Google's words are missing from:\n%s", output)
			}
		})
	}
}
