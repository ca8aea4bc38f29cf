package syncconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// The password would end a YAML value, add a key, and be expanded again.
const password = "hunter2\"}\n  table: x # ${EMPTY}"

var environment = map[string]string{
	"MYSQL_DSN": "app:" + password + "@tcp(127.0.0.1:1)/shop\n",
	"EMPTY":     "",
	"YEAR":      "2027",
	"KEY":       `{"private_key": "hunter2"}`,
}

func lookUp(name string) (string, bool) {
	value, isSet := environment[name]
	return value, isSet
}

func save(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, path string) *Config {
	t.Helper()
	config, err := Load(path, lookUp)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// minimal takes more keys of its one sync from line 4 on.
const minimal = "syncs:\n  - spreadsheet: abc\n    mysql: {dsn: \"${MYSQL_DSN}\"}\n"

const listening = minimal + "listen: 127.0.0.1:8080\n"

func defaults(change func(*agent.Settings)) agent.Settings {
	s := agent.Settings{
		Spreadsheet: "abc", KeepHistory: agent.DefaultKeepHistory, Conflicts: merge.LastWriteWins,
		DraftGrace: 2 * time.Second, DeleteGrace: 10 * time.Second,
	}
	change(&s)
	return s
}

func wantSyncs(t *testing.T, config *Config, want ...agent.Settings) {
	t.Helper()
	zoneName := cmp.Transformer("name", (*time.Location).String)
	diff := cmp.Diff(want, config.Syncs, cmpopts.IgnoreFields(agent.Settings{}, "Database"), cmpopts.EquateEmpty(), zoneName)
	if diff != "" {
		t.Errorf("syncs (-want +got):\n%s", diff)
	}
}

func TestExampleHoweverItIsSaved(t *testing.T) {
	example, err := os.ReadFile("../../examples/sync.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(example)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"plain": text, "BOM": "\uFEFF" + text, "UTF-16": utf16, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "markers": "---\n" + text + "---\n",
	} {
		t.Run(name, func(t *testing.T) {
			config := mustLoad(t, save(t, t.TempDir(), "sync.yaml", saved))
			wantSyncs(t, config, defaults(func(s *agent.Settings) {
				s.Spreadsheet, s.Tab, s.Table = "YOUR_SPREADSHEET_ID", "Orders", "orders"
			}), defaults(func(s *agent.Settings) {
				s.Spreadsheet, s.Tab, s.Table, s.AddColumns = "YOUR_SPREADSHEET_ID", "Products", "products", new(false)
				s.Key, s.Columns, s.ReadOnly = []string{
					"sku",
				}, []string{
					"sku",
					"name",
					"price",
					"stock",
					"updated_at",
				}, []string{
					"stock",
					"updated_at",
				}
				s.ColumnConflicts, s.Zone = map[string]merge.Policy{"price": merge.StoreWins}, time.FixedZone("Europe/Oslo", 0)
			}))
			if store.Whole(config.Syncs[0].Database) != store.Whole(config.Syncs[1].Database) {
				t.Error("one DSN gave two databases")
			}
			if config.Google.RequestsPerMinute != 60 || config.Google.Uncompressed || !slices.Contains(config.Secrets(), password) {
				t.Errorf("got %+v and the secrets %q", config.Google, config.Secrets())
			}
		})
	}
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	for line, change := range map[string]func(*agent.Settings){
		"tab: 007":                          func(s *agent.Settings) { s.Tab = "007" },
		"tab: 2027-01-02":                   func(s *agent.Settings) { s.Tab = "2027-01-02" },
		"tab: No":                           func(s *agent.Settings) { s.Tab = "No" },
		"tab: Q1 ${YEAR} $${YEAR} $5":       func(s *agent.Settings) { s.Tab = "Q1 2027 ${YEAR} $5" },
		"poll: 1.5 # ${UNSET}":              func(s *agent.Settings) { s.Poll = 1500 * time.Millisecond },
		"draft_grace: 0":                    func(s *agent.Settings) { s.DraftGrace = 0 },
		"delete_grace: 1 m":                 func(s *agent.Settings) { s.DeleteGrace = time.Minute },
		"add_columns: No":                   func(s *agent.Settings) { s.AddColumns = new(false) },
		"max_deletes: ${YEAR}":              func(s *agent.Settings) { s.MaxDeletes = 2027 },
		"max_cells: 1_000":                  func(s *agent.Settings) { s.MaxCells = 1000 },
		"read_only: Unit price":             func(s *agent.Settings) { s.ReadOnly = []string{"Unit price"} },
		"conflicts: Sheet-Wins":             func(s *agent.Settings) { s.Conflicts = merge.SheetWins },
		"conflicts: {default: STORE_WINS}":  func(s *agent.Settings) { s.Conflicts = merge.StoreWins },
		"<<: {poll: 9s, spreadsheet: lost}": func(s *agent.Settings) { s.Poll = 9 * time.Second },
	} {
		t.Run(line, func(t *testing.T) {
			wantSyncs(t, mustLoad(t, save(t, t.TempDir(), "sync.yaml", minimal+"    "+line)), defaults(change))
		})
	}
	config := mustLoad(t, save(t, t.TempDir(), "sync.yaml", minimal+"requests_per_minute: 300\ncompress_requests: off"))
	if config.Google.RequestsPerMinute != 300 || !config.Google.Uncompressed {
		t.Errorf("got %+v", config.Google)
	}
}

func TestTheServersSecretsAreSecrets(t *testing.T) {
	const secret, token = "a secret with spaces, €🙂", "0123456789abcdef"
	config := mustLoad(t, save(t, t.TempDir(), "sync.yaml", "status_token: "+token+"\nwebhook_secret: "+secret+"\n"+listening))
	if got := config.Web; got.Listen != "127.0.0.1:8080" || got.WebhookSecret != secret || got.StatusToken != token {
		t.Errorf("got %+v", got)
	}
	if secrets := config.Secrets(); !slices.Contains(secrets, secret) || !slices.Contains(secrets, token) {
		t.Errorf("the secrets are %q", secrets)
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	bomb := "&a0 {poll: 1s}"
	for level := 1; level < 30; level++ {
		bomb = fmt.Sprintf("&a%d {<<: [%s, *a%[3]d, *a%[3]d]}", level, bomb, level-1)
	}
	entry := func(spreadsheet, tab, table string) string {
		return fmt.Sprintf("  - {spreadsheet: %s, tab: %s, mysql: {dsn: '${MYSQL_DSN}'%s}}\n", spreadsheet, tab, table)
	}
	wantErrors(t, "sync.yaml", [][2]string{
		{"# nothing", "sync.yaml is empty"},
		{"app:hunter2@tcp(db)/shop", "sync.yaml:1: the config must hold keys"},
		{"syncs: []", "syncs must be a list"},
		{"credentials: a.json", "the config has no syncs"},
		{minimal + "credentials: ${KEY}", ":4: credentials takes the path of a file"},
		{minimal + "    Read-Only: a", ":4: Read-Only is not a key of this sync; did you mean read_only?"},
		{minimal + "    pol: 3s", "did you mean poll?"},
		{minimal + "frequency: 3s", "use one of: credentials, requests_per_minute"},
		{minimal + "    tab: a\n    tab: b", ":5: this key is on line 4 already"},
		{minimal + "    tab: #1 orders", ":4: tab has no value"},
		{minimal + "    tab: ${EMPTY}", "tab is empty"},
		{minimal + "    tab: !urgent orders", "put it in quotes"},
		{minimal + "    tab: [draft]", "must be a single value"},
		{minimal + "    tab: ${UNSET}", "variable UNSET, which is not set"},
		{minimal + "    tab: ${a b}", "write $${"},
		{minimal + "    tab: *hunter2", "names no anchor"},
		{minimal + "    tab: Gr\xf6\xdfe", "save it as UTF-8"},
		{minimal + "\ttab: a", ":4: this line is indented with a tab"},
		{minimal + "    tab:\u00a0a\n    poll: 1s", ":4: this is not valid YAML"},
		{minimal + "    tab: |\n      a\n      \tb\n    poll: a: b", ":7: this is not valid YAML"},
		{minimal + "    tab: \x1b[0ma", ":4: this line has a control character"},
		{minimal + "    tab:a\n    poll: 1s", ":4: this is not valid YAML: could not find expected ':'; write it as key: value"},
		{`credentials: "C:\Users\a.json"`, ":1: this is not valid YAML"},
		{listening + "webhook_secret: *hunter2", ":5: this is not valid YAML: a value starts with *"},
		{listening + "webhook_secret: $SHEETSYNC_WEBHOOK_SECRET", ":5: webhook_secret looks like an environment variable"},
		{listening + "webhook_secret: $UPER_SECRET_WORD_2027", "if this is the secret itself, put it in a variable"},
		{listening + "status_token: '%SHEETSYNC_STATUS_TOKEN%'", "write it as ${NAME}"},
		{"syncs:\n- spreadsheet: abc\n  mysql: {dsn: $env:MYSQL_DSN}", "write it as ${NAME}"},
		{minimal + "    tab: “Orders”", "curly quotes"},
		{minimal + "    key: id", "cannot have table, key or columns"},
		{minimal + "    read_only: [a, a]", "is there twice"},
		{minimal + "    poll: ${MYSQL_DSN}", "poll must be a length of time"},
		{minimal + "    poll: 0", "more than zero"},
		{minimal + "    max_deletes: 0", "from 1 to"},
		{minimal + "    add_columns: maybe", "true or false"},
		{minimal + "    conflicts: {a: mine}", "must be last_write_wins, sheet_wins or store_wins"},
		{minimal + "    time_zone: Local", "time_zone is not known"},
		{minimal + "listen: 8080", ":4: listen must be a host and a port"},
		{minimal + "listen: http://127.0.0.1:8080", "listen must be a host and a port"},
		{minimal + "listen: 127.0.0.1:65536", "listen must be a host and a port"},
		{minimal + "webhook_secret: hunter2hunter2hunter2", ":4: webhook_secret has no use without listen"},
		{minimal + "status_token: hunter2hunter2hunter2", ":4: status_token has no use without listen"},
		{listening + "webhook_secret: hunter2", ":5: webhook_secret must have at least 16"},
		{listening + "status_token: hunter2", ":5: status_token must have at least 16"},
		{listening + "status_token: hunter2 hunter2 hunter2", "ASCII without spaces"},
		{listening + "status_token: &a hunter2hunter2hunter2\nwebhook_secret: *a", "must differ from webhook_secret"},
		{minimal + "---\n" + minimal, ":4: a second document"},
		{minimal + "    <<: " + bomb, "aliases"},
		{minimal + "    <<: &self {<<: *self}", "aliases"},
		{minimal + "#" + strings.Repeat(" ", 1<<20), "limit of 1 MiB"},
		{
			minimal + entry("abc", "a", "") + strings.TrimPrefix(minimal, "syncs:\n"),
			":5: this sync and the one on line 2 are both for every tab",
		},
		{"syncs:\n" + entry("abc", "a", "") + entry("abc", "A", ", table: b"), "the same tab"},
		{"syncs:\n" + entry("abc", "My Orders", "") + entry("def", "b", ", table: my_orders"), "the same table"},
		{"syncs:\n" + entry("'not a link'", "a", ""), "spreadsheet cannot be used"},
		{"syncs:\n- spreadsheet: abc", ":2: this sync has no mysql"},
		{"syncs:\n- spreadsheet: abc\n  mysql: {dsn: ${MYSQL_DSN}}", `:3: inside braces or brackets, put ${NAME} in quotes`},
		{"syncs:\n- spreadsheet: abc\n  mysql: {dsn: app:hunter2@db}", ":3: dsn cannot be used"},
		{"syncs:\n- spreadsheet: abc\n  mysql: {dsn:app:hunter2@tcp(db)/shop}", "put a space after"},
		{"syncs:\n- spreadsheet: abc\n  mysql: {dsn: app:a,hunter2,b@tcp(db)/shop}", "quotes around a value with a comma"},
	})
}

func wantErrors(t *testing.T, name string, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		_, err := Load(save(t, t.TempDir(), name, c[0]), lookUp)
		if err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.200q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestCredentialsLieBesideTheConfig(t *testing.T) {
	dir := t.TempDir()
	config := mustLoad(t, save(t, dir, "sync.yaml", minimal))
	wantError := func(want string) {
		t.Helper()
		if err := config.ReadCredentials(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	wantError(filepath.Join(dir, "credentials.json"))
	save(t, dir, "credentials.json", `{"installed": {"client_id": "app", "client_secret": "hunter2"}}`)
	wantError("sheetsync auth")
	save(t, dir, "credentials.json", `{"type": "service_account", "client_email": "a@example.com", "private_key": "hunter2"}`)
	wantError("private_key is damaged")

	save(t, dir, "credentials.json", `{"type": "authorized_user", "client_id": "app", "client_secret": "a", "refresh_token": "hunter2"}`)
	if err := config.ReadCredentials(); err != nil || !slices.Contains(config.Secrets(), "hunter2") {
		t.Errorf("got %v and the secrets %q", err, config.Secrets())
	}
}
