package syncconfig

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
)

const (
	solidEntry = "syncs:\n  - spreadsheet: abc\n    tab: Seeds\n    solid:\n"
	// onSeeds takes more keys of solid from line 6 on, and withFields from line 7 on.
	onSeeds    = solidEntry + "      resources: https://pod.test/seeds\n"
	withFields = onSeeds + "      fields: {required: {name: <urn:name>}}\n"

	seedRules = "m:\n  seed:\n    s: $(s)\n    po:\n      - [urn:name, $(name)]\n"
	podLogin  = `{"id": "garden_hunter2", "secret": "hunter2-of-the-file", "host": "https://pod.test/"}`
)

func solidOf(config *Config) solidSync { return config.solids[config.Syncs[0].Database] }

// rowsOf runs a config's query on a few seeds, and returns the header and the sorted rows.
func rowsOf(t *testing.T, config *Config) string {
	t.Helper()
	var triples []rdf.Triple
	for _, words := range [][3]string{
		{"urn:bean", "urn:name", "Bean"}, {"urn:bean", "urn:sown", "May"}, {"urn:kale", "urn:name", "Kale #2"}, {"urn:leek", "urn:sown", "March"},
		{"urn:pea", "http://schema.org/name", "Pea"}, {"urn:pea", "https://pod.test/seeds#bed", "North"},
	} {
		triples = append(
			triples,
			rdf.Triple{Subject: rdf.NewIRI(words[0]), Predicate: rdf.NewIRI(words[1]), Object: rdf.NewLiteral(words[2], "")},
		)
	}
	query := solidOf(config).Query
	solutions, err := query.Witnesses(t.Context(), rdf.NewGraph(triples))
	if err != nil {
		t.Fatal(err)
	}
	row := func(cell func(variable int) string) string {
		var cells []string
		for _, variable := range query.Selected {
			cells = append(cells, cell(variable))
		}
		return strings.Join(cells, ",")
	}
	var rows []string
	for i := range solutions.Len() {
		rows = append(rows, row(func(variable int) string { return solutions.At(i, variable).Value }))
	}
	slices.Sort(rows)
	rows = slices.Compact(rows) // a row may have several witnesses
	return row(func(variable int) string { return query.Variables[variable] }) + " | " + strings.Join(rows, " | ")
}

func wantSecrets(t *testing.T, config *Config, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if !slices.Contains(config.Secrets(), secret) {
			t.Errorf("%q is not among the secrets %q", secret, config.Secrets())
		}
	}
}

func TestEveryKeyOfASolidSync(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "seeds.yml", seedRules)
	save(t, dir, "login.json", podLogin)
	config := mustLoad(t, save(t, dir, "sync.yaml", solidEntry+`      resources: ["https://pod.test/garden/seeds/#it", http://other.test]
      query: SELECT * { ?s <urn:name> ?name }
      rules: seeds.yml
      login:
        - login.json
        - {issuer: "https://id.test", id: the-client, secret: "secret of ${YEAR}", pods: "https://other.test/a/"}
      state: records/../seeds.state
      websockets: off
    key: "?name"
    read_only: s
    add_columns: false
    conflicts: store_wins
`))
	wantSyncs(t, config, defaults(func(s *agent.Settings) {
		s.Tab, s.Table, s.AddColumns, s.ReadOnly, s.Conflicts = "Seeds", "seeds", new(false), []string{"s"}, merge.StoreWins
	}))
	got := solidOf(config)
	if diff := cmp.Diff([]any{
		[]string{"https://pod.test/garden/seeds/", "http://other.test"}, []string{"?name"}, filepath.Join(dir, "seeds.state"), true, 1,
		[]pod.Login{
			{Issuer: "https://pod.test/", ID: "garden_hunter2", Secret: "hunter2-of-the-file"},
			{Issuer: "https://id.test", ID: "the-client", Secret: "secret of 2027", Pods: []string{"https://other.test/a/"}},
		},
	}, []any{got.Resources, got.Key, got.StatePath, got.PollOnly, len(got.Rules), got.logins}); diff != "" {
		t.Error(diff)
	}
	wantSecrets(t, config, "garden_hunter2", "hunter2-of-the-file", "the-client", "secret of 2027")
}

func TestTheStateFileFollowsTheSpreadsheetAndTheTab(t *testing.T) {
	dir := t.TempDir()
	stateOf := func(changes ...string) string {
		return solidOf(mustLoad(t, save(t, dir, "sync.yaml", strings.NewReplacer(changes...).Replace(withFields)))).StatePath
	}
	// Another name would orphan the state of every running sync. The digits are from sha256sum.
	usual := filepath.Join(dir, "sheetsync-seeds-d24577a0.state")
	if got := stateOf(); got != usual || stateOf("Seeds", "SEEDS", "abc", "https://docs.google.com/spreadsheets/d/abc/edit") != usual {
		t.Errorf("got %s, want %s", got, usual)
	}
	for _, other := range []string{stateOf("abc", "abd"), stateOf("Seeds", "../Seeds")} {
		if other == usual || filepath.Dir(other) != dir {
			t.Errorf("another sync got %s", other)
		}
	}
	if got := mustLoad(t, save(t, dir, "sync.yaml", strings.Replace(withFields, "/seeds", "/", 1))).Syncs[0].Table; got != "pod.test" {
		t.Errorf("a pod's root gave the table %q", got)
	}
}

func TestWhatQueriesAndFieldsSelect(t *testing.T) {
	const names, sown = "s,name | urn:bean,Bean | urn:kale,Kale #2", "s,name,sown | urn:bean,Bean,May | urn:kale,Kale #2,"
	for selection, want := range map[string]string{
		"fields: {required: [name: <urn:name>], optional: [sown: urn:sown]}":                          sown,
		"fields: {optional: {name: <urn:name>, sown: <urn:sown>}}":                                    sown + " | urn:leek,,March",
		"fields: {optional: {name: <urn:name>}}":                                                      names,
		"fields: {required: {größe: http://schema.org/name, 2nd: <#bed>}}":                            "s,größe,2nd | urn:pea,Pea,North",
		"query: SELECT $s $name {$s <urn:name> $name}":                                                names,
		"query: SELECT ?s ?y {?s <#bed> [] BIND(${YEAR} AS ?y)}":                                      "s,y | urn:pea,2027",
		"query: 'SELECT * {?s <urn:name> ?name} # all'":                                               names,
		"query: >\n        SELECT * { # it's all\n        ?s <urn:name> ?name }\n# end":               names,
		"query: >-\n        SELECT * {\n        # one\n        ?s ?p ?o .\n        ?s ?p 'Kale #2' }": "s,p,o | urn:kale,urn:name,Kale #2",
	} {
		for _, end := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll(onSeeds+"      "+selection+"\n", "\n", end)
			if got := rowsOf(t, mustLoad(t, save(t, t.TempDir(), "sync.yaml", text))); got != want {
				t.Errorf("%q: got %q, want %q", selection, got, want)
			}
		}
	}
}

func TestAQuerysErrorGivesItsLineInTheQuery(t *testing.T) {
	// Each has the word GRAPH, which is refused.
	const body = "\n\n        SELECT * {\n        ?s <urn:name> 'é${YEAR}' .\n\n          ?s <urn:größe> '${YEAR}' GRAPH {} }\n"
	for query, want := range map[string]string{
		"|" + body:                           "sync.yaml:6: query at its line 5: ",
		"> # folded" + body:                  "sync.yaml:6: query at its line 5: ",
		"&a\n       |" + body:                "sync.yaml:6: query at its line 5: ",
		"|1\n         SELECT * { GRAPH {} }": "sync.yaml:6: query at its line 1: ",
		`"SELECT * {\n ?s ?p ?o GRAPH {} }"`: "sync.yaml:6: query at its line 2: ",
	} {
		for _, end := range []string{"\n", "\r\n"} {
			_, err := Load(save(t, t.TempDir(), "sync.yaml", strings.ReplaceAll(onSeeds+"      query: "+query, "\n", end)), lookUp)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "GRAPH") {
				t.Errorf("%q: got %v, want %q", query, err, want)
			}
		}
	}
}

var solidMistakes = [][2]string{
	{onSeeds, ":5: solid has no query and no fields"},
	{withFields + "      query: SELECT * {}", "has both query and fields"},
	{withFields + "    mysql: {dsn: a}", ":2: this sync has both mysql and solid"},
	{strings.Replace(withFields, "    tab: Seeds\n", "", 1), ":2: this sync has no tab"},
	{withFields + "    add_columns: true", ":7: add_columns cannot be true"},
	{withFields + "    key: colour", "no variable of the query"},
	{withFields + "      rule: a.yml", "did you mean rules?"},
	{withFields + "      rules: absent.yml", ":7: rules names a file that cannot be read"},
	{withFields + "      rules: sync.yaml", "sync.yaml:1:1: syncs is not a key of the file"},
	{withFields + "      login: hunter2", ":7: this login names a file that cannot be read"},
	{withFields + "      login: ${KEY}", "takes the path of a file, not its content"},
	{withFields + "      login: sync.yaml", "not valid JSON at line 1"},
	{withFields + "      login: {issuer: 'https://id.test', secret: hunter2}", ":7: this login has no id"},
	{withFields + "      login: {issuer: 'https://a:hunter2@id.test', id: a, secret: b}", ":7: issuer has a user name or a password"},
	{
		withFields + "      state: a\n" + strings.NewReplacer("syncs:\n", "", "Seeds", "Beds").Replace(withFields) + "      state: ./A",
		"have the same state file",
	},
	{withFields + strings.TrimPrefix(withFields, "syncs:\n"), "are for the same tab"},
	{solidEntry + "      fields: {}", "solid has no resources"},
	{solidEntry + "      resources: []", "resources is an empty list"},
	{solidEntry + "      resources: pod.test/seeds", ":5: this resource must be a URL"},
	{solidEntry + "      resources: file:///seeds", ":5: this resource must be a URL"},
	{solidEntry + "      resources: https://pod.test/a b", ":5: this resource must be a URL"},
	{solidEntry + "      resources: https://me:hunter2@pod.test/", ":5: this resource has a user name"},
	{solidEntry + "      resources:\n      - https://pod.test/a#b\n      - https://POD.test:443/a", ":7: this resource is there twice"},
	{onSeeds + "      query: 'SELECT * { ?s ?p ?o } # few\n        LIMIT 1'", ":6: query has a # comment"},
	{onSeeds + "      query: >\n        SELECT * { ?s ?p '''a\n        b''' }", ":6: query has a string that is not closed on its line"},
	{onSeeds + "      fields: {required: []}", "fields names no column"},
	{onSeeds + "      fields: {required: [name]}", "required must hold keys with values"},
	{onSeeds + "      fields: {required: {first name: <urn:a>}}", ":6: this field has a name that is no SPARQL variable"},
	{onSeeds + "      fields: {required: {'a . ?s ?p ?b': <urn:a>}}", "no SPARQL variable"},
	{onSeeds + "      fields: {required: {s: <urn:a>}}", "is named s"},
	{onSeeds + "      fields: {required: {a: <urn:a>}, optional: {a: <urn:b>}}", "has the name of another"},
	{onSeeds + "      fields: {required: {a: 'schema:name'}}", ":6: this predicate must be a whole IRI"},
	{onSeeds + "      fields: {required: {a: '<urn:a> ?x . ?y <urn:b>'}}", "must be a whole IRI"},
	{onSeeds + "      fields: {required: {a: 'https://a.test/>?x.?y<urn:b'}}", "must be a whole IRI"},
	{onSeeds + `      fields: {required: {a: '<urn:a\u003E?x.?y\u003Curn:b>'}}`, "must be a whole IRI"},
}

func TestSolidErrorsNameTheCauseAndNoSecret(t *testing.T) { wantErrors(t, "sync.yaml", solidMistakes) }

// FuzzQuery tries each way of writing a query into the file.
func FuzzQuery(f *testing.F) {
	for _, query := range []string{"|\n        SELECT * { ?s ?p ${YEAR} ] }", "&a >2-\n        SELECT # é\n        * {", `!!str "SELECT\n*"`, "'SELECT\n        * #'"} {
		f.Add(query)
	}
	dir := f.TempDir()
	namesTheFile := regexp.MustCompile(`sync\.yaml[: ]`)
	f.Fuzz(func(t *testing.T, query string) {
		_, err := Load(save(t, dir, "sync.yaml", onSeeds+"      query: "+query), lookUp)
		if err != nil && !namesTheFile.MatchString(err.Error()) {
			t.Errorf("%v does not name the file", err)
		}
	})
}
