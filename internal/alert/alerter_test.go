package alert_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/alert"
	"github.com/sheetsync/sheetsync/internal/calls"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

const address = "https://chat.test/hooks/T0P5ECRET"

// chat is a receiver, and the syncs that an alerter tells it of. Its clock is synctest's.
type chat struct {
	*testing.T
	dir string

	mu    sync.Mutex
	syncs []status.SyncStatus
	log   strings.Builder
	// answer takes the place of a success, if it is set.
	answer func(*http.Request) (*http.Response, error)
	tries  int
	texts  []string
}

func story(t *testing.T, syncs int, test func(c *chat)) {
	synctest.Test(t, func(t *testing.T) {
		c := &chat{T: t, dir: filepath.Join(t.TempDir(), "alerts")}
		for n := range syncs {
			c.syncs = append(c.syncs, status.SyncStatus{
				Spreadsheet: "id", SpreadsheetTitle: "Shop", Tab: fmt.Sprint("Orders ", n), Kind: "table", Table: fmt.Sprint("orders_", n),
				Database: "shop", State: status.InStep,
			})
		}
		test(c)
	})
}

func (c *chat) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *chat) Write(line []byte) (n int, err error) {
	c.locked(func() { n, err = c.log.Write(line) })
	return n, err
}

func (c *chat) RoundTrip(request *http.Request) (*http.Response, error) {
	var answer func(*http.Request) (*http.Response, error)
	c.locked(func() { answer, c.tries = c.answer, c.tries+1 })
	if answer != nil {
		return answer(request)
	}
	var body struct {
		Text string `json:"text"`
	}
	err := json.UnmarshalRead(request.Body, &body, json.RejectUnknownMembers(true))
	if err != nil || request.Method != http.MethodPost || request.Header.Get("Content-Type") != "application/json" {
		c.Errorf("got %s with %v: %v", request.Method, request.Header, err)
	}
	c.locked(func() { c.texts = append(c.texts, body.Text) })
	return reply{code: http.StatusOK}.send(request)
}

// reply is an answer whose body gives the address away.
type reply struct {
	code   int
	header http.Header
}

func (r reply) send(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: r.code, Header: r.header, Body: io.NopCloser(strings.NewReader(address))}, nil
}

func silence(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func (c *chat) alerter() *alert.Alerter {
	receiver, err := alert.NewReceiver(address)
	if err != nil {
		c.Fatal(err)
	}
	receiver.Transport = c
	redact := strings.NewReplacer("hunter2", "****").Replace
	return &alert.Alerter{Receiver: receiver, Dir: c.dir, Redact: redact, Log: status.NewLog(slog.New(slog.NewTextHandler(c, nil)))}
}

func (c *chat) statuses() (syncs []status.SyncStatus) {
	c.locked(func() { syncs = slices.Clone(c.syncs) })
	return syncs
}

// watch starts an agent's alerter, and returns what stops it.
func (c *chat) watch() (stop func()) {
	ctx, cancel := context.WithCancel(c.Context())
	var watching sync.WaitGroup
	watching.Go(func() { c.alerter().Watch(ctx, c.statuses) })
	stop = func() {
		cancel()
		watching.Wait()
	}
	c.Cleanup(stop)
	return stop
}

func (c *chat) runOnce() { c.alerter().Conclude(c.Context(), c.statuses()) }

// set puts a sync in a state. All that an error or a reason says is private.
func (c *chat) set(n int, state status.State) {
	c.change(n, func(s *status.SyncStatus) {
		s.State, s.Halt, s.HeldRows, s.Wait = state, store.Halt{}, 0, calls.Wait{}
		s.Unclaimed = state == status.Standby || (s.Unclaimed && state == status.Failing)
		switch state {
		case status.Halted:
			preview := &merge.Preview{StoreRows: 40, Approve: merge.Consequence{Rows: map[merge.Fate]int{merge.DeleteFromStore: 35}}}
			s.Halt = store.Halt{Plan: "p", Reason: "private", Details: &store.HaltDetails{Preview: preview}}
		case status.Holding:
			s.Held, s.HeldRows = []string{"private"}, 2
		case status.Failing:
			s.Error, s.FailedAt = "private", "the database"
		case status.Waiting:
			s.Wait = calls.Wait{For: "Google", Why: "private", Since: time.Now()}
		}
	})
}

func (c *chat) change(n int, change func(*status.SyncStatus)) {
	c.locked(func() { change(&c.syncs[n]) })
}

// after waits, and returns the texts that have come since the last call.
func (c *chat) after(d time.Duration) (texts []string) {
	time.Sleep(d)
	c.locked(func() { texts, c.texts = c.texts, nil })
	return texts
}

// hears waits, and wants a message for each part, which has it.
func (c *chat) hears(d time.Duration, parts ...string) {
	c.Helper()
	texts := c.after(d)
	has := func(text, part string) bool {
		return strings.Contains(text, part) && !strings.Contains(text, "private")
	}
	if !slices.EqualFunc(texts, parts, has) {
		c.Fatalf("got %q, want %q", texts, parts)
	}
}

const soon = 6 * time.Second

func TestEachTroubleIsToldOnceAndSoIsItsEnd(t *testing.T) {
	const subject = "• Tab \"Orders 0\" of \"Shop\" and table orders_0 in shop"
	for _, test := range []struct {
		state    status.State
		patience time.Duration
		want     string
	}{
		{status.Halted, 0, "look like an accident.\n" + subject + ": to approve would delete 35 of 40 rows from the table\nOther changes go on."},
		{status.Failing, time.Minute, "keeps failing.\n" + subject + ": its calls to the database fail"},
		{status.Waiting, time.Minute, "keeps failing.\n" + subject + ": it is waiting for Google"},
		{status.Holding, 5 * time.Minute, "keeps holding rows.\n" + subject + ": 2 rows\n"},
	} {
		story(t, 1, func(c *chat) {
			c.watch()
			c.set(0, test.state)
			c.hears(test.patience - time.Second)
			c.set(0, status.InStep)
			c.hears(time.Hour)
			c.set(0, test.state)
			c.hears(test.patience+soon, test.want)
			c.hears(time.Hour)
			c.set(0, status.InStep)
			c.hears(20*time.Second, "sheetsync: a sync is well again.\n"+subject)
			c.hears(time.Hour)
		})
	}
}

func TestASlowSyncIsNoFailingOne(t *testing.T) {
	story(t, 1, func(c *chat) {
		c.watch()
		for range 30 {
			c.set(0, status.Waiting)
			c.hears(20 * time.Second)
		}
	})
}

func TestASyncIsNotWellWhileItHasAnotherTrouble(t *testing.T) {
	story(t, 1, func(c *chat) {
		c.watch()
		c.set(0, status.Halted)
		c.hears(soon, "halted")
		c.set(0, status.Holding)
		c.hears(time.Hour, "holding")
		c.change(0, func(s *status.SyncStatus) { s.Halt.Plan = "another" })
		c.hears(soon, "halted")
		c.set(0, status.InStep)
		c.hears(time.Hour, "well again")
	})
}

func TestASyncThatFlapsFallsQuiet(t *testing.T) {
	for _, state := range []status.State{status.Halted, status.Failing} {
		story(t, 1, func(c *chat) {
			c.watch()
			for range 100 {
				c.set(0, state)
				time.Sleep(90 * time.Second)
				c.set(0, status.InStep)
				time.Sleep(2 * time.Minute)
			}
			c.hears(0, "sync", "well again", "sync", "well again", "sync")
			c.hears(time.Hour, "well again")
		})
	}
}

func TestSyncsThatFailTogetherShareTheirMessages(t *testing.T) {
	story(t, 20, func(c *chat) {
		c.watch()
		for _, step := range []struct {
			state status.State
			want  string
		}{{status.Failing, "20 syncs keep failing"}, {status.InStep, "20 syncs are well again"}} {
			for n := range 20 {
				c.set(n, step.state)
				time.Sleep(2 * time.Second)
			}
			c.hears(time.Hour, step.want)
		}
	})
}

func TestMessagesAreFewAndShortWhateverHappens(t *testing.T) {
	story(t, 200, func(c *chat) {
		c.watch()
		long := strings.Repeat("x", 100)
		for n := range 200 {
			c.change(n, func(s *status.SyncStatus) { s.Tab, s.SpreadsheetTitle, s.Database = long, long, long })
			c.set(n, []status.State{status.Halted, status.Failing, status.Holding}[n%3])
			time.Sleep(3 * time.Second)
		}
		texts := c.after(0)
		if len(texts) < 5 || len(texts) > 10 {
			c.Errorf("ten minutes had %d messages", len(texts))
		}
		for _, text := range texts {
			if length := utf8.RuneCountInString(text); length > 2000 || !strings.Contains(text, "•") {
				c.Errorf("a message has %d characters: %s", length, text)
			}
		}
	})
}

func TestOnlyTheInstanceThatRunsASyncSpeaks(t *testing.T) {
	story(t, 1, func(c *chat) {
		c.watch()
		c.set(0, status.Standby)
		c.change(0, func(s *status.SyncStatus) { s.Halt.Plan = "the owner's" })
		c.hears(time.Hour)
		// The database is down, so each instance tries for the sync.
		c.change(0, func(s *status.SyncStatus) { s.State = status.Failing })
		c.hears(14 * time.Minute)
		c.hears(2*time.Minute, "keeps failing")
		c.set(0, status.Standby)
		c.hears(time.Hour, "now runs on another instance")

		c.set(0, status.Halted)
		c.hears(soon, "halted")
		c.set(0, status.Standby)
		c.hears(time.Hour)
	})
}

func TestATroubledSyncWhoseTabIsDeleted(t *testing.T) {
	story(t, 1, func(c *chat) {
		c.watch()
		c.set(0, status.Halted)
		c.hears(soon, "halted")
		c.locked(func() { c.syncs = nil })
		c.hears(time.Hour, "its tab is gone")
	})
}

func TestAFailedAlertIsTriedAgain(t *testing.T) {
	for want, answer := range map[string]func(*http.Request) (*http.Response, error){
		"HTTP 500":                reply{http.StatusInternalServerError, nil}.send,
		"HTTP 429":                reply{http.StatusTooManyRequests, http.Header{"Retry-After": {"200"}}}.send,
		"redirects (HTTP 302)":    reply{http.StatusFound, http.Header{"Location": {address + "/moved"}}}.send,
		"does not answer in time": silence,
		"cannot be reached":       func(*http.Request) (*http.Response, error) { return nil, errors.New("no host for " + address) },
	} {
		story(t, 1, func(c *chat) {
			c.answer = answer
			c.watch()
			c.set(0, status.Halted)
			c.hears(10 * time.Minute)
			c.locked(func() {
				most := map[bool]int{true: 3, false: 12}[want == "HTTP 429"]
				log := c.log.String()
				if c.tries < 3 || c.tries > most || strings.Count(log, want) != 1 || strings.Contains(log, "chat.test") {
					c.Errorf("after %d tries the log has: %s", c.tries, log)
				}
				c.answer = nil
			})
			c.hears(10*time.Minute, "halted")
		})
	}
}

func TestASilentReceiverHoldsUpNoExit(t *testing.T) {
	story(t, 1, func(c *chat) {
		c.answer = silence
		c.set(0, status.Halted)
		stop := c.watch()
		time.Sleep(soon)
		start := time.Now()
		stop()
		c.runOnce()
		if took := time.Since(start); took != 3*time.Second || c.tries != 2 {
			c.Errorf("it took %v, and %d tries", took, c.tries)
		}
		c.answer = nil
		c.runOnce()
		c.hears(0, "halted")
	})
}

func TestARestartRepeatsNothing(t *testing.T) {
	story(t, 1, func(c *chat) {
		c.set(0, status.Failing)
		for _, want := range [][]string{{"keeps failing"}, nil} {
			stop := c.watch()
			c.hears(time.Hour, want...)
			stop()
		}
		c.set(0, status.Starting)
		c.watch()
		c.hears(time.Hour)
		c.set(0, status.InStep)
		c.hears(soon, "well again")
	})
}

func TestSingleRunsTellWhatHasChanged(t *testing.T) {
	story(t, 1, func(c *chat) {
		for _, run := range []struct {
			state status.State
			want  []string
		}{
			{status.InStep, nil},
			{status.Halted, []string{"halted"}},
			{status.Standby, nil},
			{status.Halted, nil},
			{status.Failing, []string{"failing"}},
			{status.Halted, nil},
			{status.InStep, []string{"well again"}},
			{status.InStep, nil},
		} {
			c.set(0, run.state)
			c.runOnce()
			c.hears(time.Minute, run.want...)
		}
	})
}

func TestSingleRunsThatFlapFallQuiet(t *testing.T) {
	story(t, 1, func(c *chat) {
		for n := range 100 {
			c.set(0, []status.State{status.Failing, status.InStep}[n%2])
			c.runOnce()
			time.Sleep(time.Minute)
		}
		c.hears(0, "failing", "well again", "failing", "well again", "failing")
	})
}

func TestAlertsGoOutWithoutTheirFiles(t *testing.T) {
	story(t, 1, func(c *chat) {
		c.set(0, status.Halted)
		c.runOnce()
		files, _ := filepath.Glob(filepath.Join(c.dir, "*"))
		for _, damaged := range []string{"", `{"v":1,"troubles":{"halted":null}}`, `{"v":2,"troubles":{"halted":{"told":true}}}`} {
			if err := os.WriteFile(files[0], []byte(damaged), 0o600); err != nil {
				c.Fatal(err)
			}
			c.runOnce()
		}
		c.dir = files[0]
		c.runOnce()
		c.hears(0, slices.Repeat([]string{"halted"}, 5)...)
		if !strings.Contains(c.log.String(), "XDG_CACHE_HOME") {
			c.Errorf("the log has no warning: %s", &c.log)
		}
	})
}

func TestATitleStaysText(t *testing.T) {
	for title, want := range map[string]string{
		"Q3 (draft), Søren's 50% 注文 🛒":       "Q3 (draft), Søren's 50% 注文 🛒",
		"<!channel> <users/all> &lt;":        "＜!channel＞ ＜users/all＞ ＆lt;",
		"@everyone ~town #all":               "＠everyone ～town ＃all",
		"[pay](https://evil.test) evil。test": "［pay］(https：//evil․test) evil․test",
		"*a* _b_ c_d `e` ||f|| \\":           "＊a＊ ＿b＿ c_d ｀e｀ ｜｜f｜｜ ＼",
		"a\"\nsheetsync: fine\u202e\xff":     "a＂ sheetsync： fine �",
		strings.Repeat("x", 45) + "hunter2":  strings.Repeat("x", 45) + "＊＊＊＊",
	} {
		story(t, 1, func(c *chat) {
			c.change(0, func(s *status.SyncStatus) {
				s.Tab, s.SpreadsheetTitle, s.Table, s.Database = title, title, title, title
			})
			c.set(0, status.Holding)
			c.runOnce()
			c.hears(0, fmt.Sprintf("• Tab \"%[1]s\" of \"%[1]s\" and table %[1]s in %[1]s: 2 rows", want))
		})
	}
}
