package syncconfig

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
)

const (
	earlierSheet = "sheet:\n  id: abc\n  name: Seeds\n"
	// earlierSource takes more keys from line 6 on, and earlierMinimal from line 7 on.
	earlierSource  = "resource: https://pod.test/seeds/\nhost: https://pod.test\n" + earlierSheet
	earlierMinimal = earlierSource + "query: SELECT * { ?s <urn:name> ?name }\n"

	earlierTokens = `{"access_token": "hunter2-access", "refresh_token": "hunter2-refresh", "id_token": "hunter2-id", "expiry_date": 1, "token_uri": "https://elsewhere.test"}`
)

func TestTheEarlierAgentsFilesHoweverTheyAreSaved(t *testing.T) {
	for name, resave := range map[string]func(string) string{
		"plain":   func(text string) string { return text },
		"Windows": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", " \r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			save(t, dir, "rules.yml", resave(seedRules))
			save(t, dir, "solid-credentials.json", resave(podLogin))
			save(t, dir, "credentials.json", resave(earlierTokens))
			save(
				t,
				dir,
				".env",
				resave(
					"GOOGLE_CLIENT_ID=app\n# a note\nnot a setting!\nexport GOOGLE_CLIENT_SECRET=\"hunter2-client\"\nSHEETSYNC_API_URL=https://elsewhere.test\n",
				),
			)
			before := os.Environ()
			config := mustLoad(t, save(t, dir, "config.yml", resave(`resources:
  - {resource: "https://pod.test/seeds/", host: "https://pod.test"}
  - {resource: "https://other.test/beds//", host: "https://other.test"}
  - {resource: "https://pod.test/seeds", host: "https://pod.test"}
query: this is not read
fields:
  required:
    - name: "<urn:name>"
  optional:
sheet: {id: abc, name: "Seeds ${YEAR}", interval: 1500, colour: green}
notes: anything
`)))
			if err := config.ReadCredentials(); err != nil {
				t.Fatal(err)
			}
			wantSyncs(t, config, defaults(func(s *agent.Settings) {
				s.Tab, s.Table, s.Poll = "Seeds ${YEAR}", "seeds", 1500*time.Millisecond
			}))
			got := solidOf(config)
			if diff := cmp.Diff([]any{
				[]string{"https://pod.test/seeds", "https://other.test/beds/"}, false, 1, "s,name | urn:bean,Bean | urn:kale,Kale #2",
				// With no Pods, the token stays at the issuer's origin.
				[]pod.Login{{Issuer: "https://pod.test/", ID: "garden_hunter2", Secret: "hunter2-of-the-file"}},
				gsheets.Credentials{ClientID: "app", ClientSecret: "hunter2-client", RefreshToken: "hunter2-refresh"}, "",
			}, []any{got.Resources, got.PollOnly, len(got.Rules), rowsOf(t, config), got.logins, config.Google.Credentials, config.Google.BaseURL}); diff != "" {
				t.Error(diff)
			}
			if !slices.Equal(before, os.Environ()) {
				t.Error(".env changed the environment")
			}
			wantSecrets(
				t,
				config,
				"hunter2-access",
				"hunter2-refresh",
				"hunter2-id",
				"hunter2-client",
				"garden_hunter2",
				"hunter2-of-the-file",
			)
		})
	}
}

func TestTheEarlierAgentsDefaults(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "solid-credentials.json", "")
	for more, pollOnly := range map[string]bool{
		"": false, `websockets: "true"`: false, "resources: [nothing]": false, `websockets: "false"`: true, "debug:\n  websockets: 'false'": true,
	} {
		config := mustLoad(t, save(t, dir, "config.yml", earlierMinimal+more))
		got := solidOf(config)
		if got.PollOnly != pollOnly || got.Rules != nil || got.logins != nil || config.Syncs[0].Poll != 5*time.Second {
			t.Errorf("%q: got %+v and %+v", more, got, config.Syncs[0])
		}
	}
}

func TestTheEarlierAgentsQueriesHaveItsPrefixes(t *testing.T) {
	for selection, want := range map[string]string{
		"query: SELECT * { ?s schema:name ?name }":                        "s,name | urn:pea,Pea",
		"fields: {required: [name: 'schema:name']}":                       "s,name | urn:pea,Pea",
		"fields: {required: [same: '<urn:name>/^<urn:name>/<urn:sown>']}": "s,same | urn:bean,May",
		"query: 'PREFIX schema: <urn:> SELECT * { ?s schema:sown ?in }'":  "s,in | urn:bean,May | urn:leek,March",
	} {
		if got := rowsOf(t, mustLoad(t, save(t, t.TempDir(), "config.yml", earlierSource+selection))); got != want {
			t.Errorf("%q: got %q, want %q", selection, got, want)
		}
	}
}

func TestMistakesInTheEarlierFormat(t *testing.T) {
	wantErrors(t, "config.yml", [][2]string{
		{earlierMinimal + minimal, ":1: resource is a key of google-sheet-sync's config.yml, but syncs on line 7 is one of sync.yaml"},
		{earlierMinimal + "conflicts: sheet_wins", "but conflicts on line 7"},
		{earlierMinimal + "rules: other.yml", "but rules on line 7"},
		{earlierSource, "the config has no query and no fields"},
		{earlierSheet, "the config has no resource and no resources"},
		{earlierSheet + "resources: [host: 'https://pod.test']", ":4: this resource has no resource"},
		{"resource: https://pod.test/a", "the config has no sheet"},
		{"sheet: {id: abc}", "sheet has no name"},
		{earlierSource + "  interval: 5s", ":6: interval, in milliseconds, must be a whole number"},
		{earlierSource + "query: >\n  SELECT * {\n  GRAPH {} }", "config.yml:6: query at its line 2: "},
	})
	for _, c := range [][3]string{
		{"rules.yml", "m: {a: {s: $(s), graphs: urn:g}}", "rules.yml:1:18: graphs names a graph"},
		{"rules.yml", strings.Replace(seedRules, "$(s)", "{value: $(s), targets: other~void}", 1), "rules.yml: the rule on line 5 has the target"},
		{"solid-credentials.json", `{"id": "a", "secret": "hunter2"}`, "solid-credentials.json: it lacks a host"},
		{"solid-credentials.json", `{"secret": "hunter2",}`, "not valid JSON at line 1"},
		{"solid-credentials.json", `{"id": "a", "secret": "b", "host": "https://a:hunter2@pod.test"}`, "has a login that cannot be used"},
		{"credentials.json", earlierTokens, "GOOGLE_CLIENT_ID is set neither in the environment nor in"},
		{"credentials.json", `{"access_token": "hunter2"}`, "it has no refresh_token"},
	} {
		dir := t.TempDir()
		save(t, dir, c[0], c[1])
		config, err := Load(save(t, dir, "config.yml", earlierMinimal), lookUp)
		if err == nil {
			err = config.ReadCredentials()
		}
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s with %s: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestWhereTheOAuthClientComesFrom(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, ".env", "GOOGLE_CLIENT_ID=of-the-file\nGOOGLE_CLIENT_SECRET=hunter2-file")
	config, err := Load(save(t, dir, "config.yml", earlierMinimal), func(name string) (string, bool) {
		return map[string]string{"GOOGLE_CLIENT_SECRET": "hunter2-outside"}[name], true
	})
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]gsheets.Credentials{
		earlierTokens: {ClientID: "of-the-file", ClientSecret: "hunter2-outside", RefreshToken: "hunter2-refresh"},
		`{"type": "authorized_user", "client_id": "a", "client_secret": "b", "refresh_token": "c"}`: {ClientID: "a", ClientSecret: "b", RefreshToken: "c"},
	} {
		save(t, dir, "credentials.json", file)
		if err := config.ReadCredentials(); err != nil || config.Google.Credentials != want {
			t.Errorf("got %+v and %v, want %+v", config.Google.Credentials, err, want)
		}
		wantSecrets(t, config, want.ClientSecret)
	}
	wantSecrets(t, config, "hunter2-file")
}
