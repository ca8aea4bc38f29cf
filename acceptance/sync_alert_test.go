package acceptance

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

func TestAlerts(t *testing.T) {
	t.Parallel()
	r := newSyncRig(t)
	const path = "/services/T0/B0/T0P5ECRET"
	texts, hangs := make(chan string, 10), make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		var message map[string]string
		if err := json.Unmarshal(body, &message); err != nil || len(message) != 1 || request.URL.Path != path {
			t.Errorf("got %s at %s: %v", body, request.URL, err)
		}
		texts <- message["text"]
		select {
		case <-hangs:
			<-request.Context().Done()
		default:
		}
	}))
	defer receiver.Close()
	r.settings = "alert_url: ${ALERT_URL}\n"
	cache := t.TempDir()
	r.newSync = func(args ...string) *process {
		p := r.syncCommand(args...)
		p.Env = append(p.Env, "ALERT_URL="+receiver.URL+path, "XDG_CACHE_HOME="+cache, "HOME="+cache)
		return p
	}
	hears := func(words string) {
		t.Helper()
		r.await("an alert", func() bool { return len(texts) > 0 })
		text := <-texts
		if !strings.Contains(text, words) || strings.Contains(text, "classified") || strings.Contains(text, databasePassword) ||
			len(texts) > 0 {
			t.Fatalf("got %q and %d more, want %q", text, len(texts), words)
		}
	}
	r.createOrders(8)
	r.sync(0, "--once")

	r.sheet.Set("Orders", "C2", [][]any{{"classified"}})
	r.sync(3, "--dry-run")
	r.same("the alerts of a dry run", len(texts), 0)
	r.sync(3, "--once")
	r.sync(3, "--once")
	hears(`keeps holding rows.` + "\n" + `• Tab "Orders" of`)
	r.sheet.Set("Orders", "C2", [][]any{{10}})
	r.sync(0, "--once")
	hears("well again")

	dsn := r.dsn
	r.dsn = "nobody" + dsn
	r.sync(1, "--once")
	hears("its calls to the database fail")
	r.dsn = dsn

	close(hangs)
	r.sheet.DeleteRows("Orders", 1, 6)
	running := r.newSync().start()
	hears("to approve would delete 6 of 8 rows from the table")
	r.exec("UPDATE orders SET item = 'goes on' WHERE id = 8")
	r.await("the change", func() bool { return strings.Contains(strings.Join(r.tabRows(), ""), "goes on") })
	start := time.Now()
	running.stop()
	if took := time.Since(start); took > 5*time.Second {
		t.Errorf("it took %v to stop", took)
	}

	receiver.Close()
	p := r.sync(3, "--once")
	if log := p.stderr.String(); !strings.Contains(log, "it cannot be reached") ||
		strings.Contains(log+running.stderr.String(), "T0P5ECRET") {
		t.Errorf("the log has: %s", log)
	}
}
