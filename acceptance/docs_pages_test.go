package acceptance

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/solidtest"
)

// notFollowed has the checksums of the blocks that cannot be checked here, each with its page and the reason.
var notFollowed = map[string]string{
	"9ffa57bb": "docs/project/acceptance.md: a sample of the probes' report",
	"d5df9307": "docs/connector/airbyte.md: it needs a Docker engine",
	"de137aab": "docs/connector/airbyte.md: it needs a cluster",
	"7574d713": "docs/connector/airbyte.md: it needs a cluster",
	"78126fab": "docs/project/architecture.md: a diagram",
	"0d449926": "docs/sync/monitoring.md: a config of Prometheus",
	"09535733": "docs/guides/pod.md: the tests' own Solid server stands in for the one that it starts",
	"0ceac685": "docs/sync/realtime.md: it opens a public tunnel",
	"e002c21e": "examples/cluster/README.md: it needs a Docker engine",
	"0ec4e764": "examples/cluster/README.md: it needs a cluster",
	"6dd6047a": "examples/pod/README.md: TestEditsFlowBothWaysInThePodExample runs it",
}

// stories give a reader what a page takes for granted, do the steps of its sentences, and look at the outcome.
// A page without one must work in a bare folder.
var stories = map[string]func(*reader){
	"README.md": func(r *reader) {
		r.haveKey("key.json")
		r.haveMySQL()
		r.followAll()
		r.await("the table", func() bool {
			return slices.Contains(r.mysql.schema(), "orders") &&
				slices.Equal(r.mysql.query("SELECT id FROM orders ORDER BY id"), []string{"1001", "9007199254740993"})
		})
	},
	"docs/credentials.md": func(r *reader) {
		r.haveKey("key.json")
		r.haveOAuthClient()
		shown := r.upTo(`{"type": "authorized_user"`).text
		var want, saved map[string]string
		r.decode(shown, &want)
		r.decode(r.read(r.dir, "credentials.json"), &saved)
		r.wantShown(encode(want), encode(saved))
	},
	"docs/demo.md": func(r *reader) {
		r.haveConnectorFiles()
		r.haveServerProgram()
		r.followAll()
		r.same("calls that missed the page's own sandbox", r.server.Stats().Calls, 0)
	},
	"docs/connector/writing.md": func(r *reader) {
		r.haveConnectorFiles()
		r.replace("your-source read …", "cat messages.jsonl")
		r.followAll()
		r.same("the customers", r.columns("customers", "postcode"), []string{"0150", "08001"})
	},
	"docs/guides/files.md":          filesStory,
	"docs/guides/airbyte-report.md": reportStory,
	"docs/guides/messy-sheet.md":    messySheetStory,
	"docs/sync/mysql.md": func(r *reader) {
		r.haveMySQL()
		for address := range strings.Lines(r.upTo("user:password@").text) {
			_, err := mysqlstore.New(strings.TrimSpace(address))
			r.must(err)
		}
		r.mysql.exec(
			"CREATE TABLE orders (id BIGINT PRIMARY KEY, customer TEXT, total DECIMAL(10,2)); INSERT INTO orders VALUES (1, 'Sol', 1), (42, 'Fjord', 9.5)",
		)
		r.mysql.sync(0, "--once")
		r.mysql.exec("ALTER TABLE sync_archive AUTO_INCREMENT = 7")
		r.sheet.DeleteRows("Orders", 2, 1)
		r.mysql.sync(0, "--once")
		rows := func() []string {
			return r.mysql.query("SELECT CONCAT_WS(' ', id, customer, total) FROM orders ORDER BY id")
		}
		r.same("the rows before the recovery", rows(), []string{"1 Sol 1.00"})
		r.followAll()
		r.same("the rows after it", rows(), []string{"1 Sol 1.00", "42 Fjord 9.50"})
	},
	"docs/connector/overflow.md": func(r *reader) {
		r.replace(
			"FIRST",
			r.sheet.ID,
			"SECOND",
			r.server.Create("second").ID,
			"THIRD",
			r.server.Create("third").ID,
			`"…"`,
			encode(encode(serviceKey())),
		)
	},
	"docs/sync/realtime.md": func(r *reader) {
		r.haveFirstSync()
		r.checkYAML(r.read(r.dir, "sync.yaml") + r.upTo("listen:").text)
		hint := r.upTo(`{"v": 1`).text
		r.await("the tab", func() bool { return len(r.mysql.tabRows()) > 0 })
		tab, _ := r.sheet.Tab("Orders")
		hint = strings.NewReplacer(`"ID"`, encode(r.sheet.ID), "123", fmt.Sprint(tab.ID)).Replace(hint)
		r.await("the reply that says where the keys are", func() bool {
			reply, err := postHint(r.filled("http://127.0.0.1:8080"), strings.TrimSpace(r.read(r.home, ".sheetsync-webhook-secret")), hint)
			r.must(err)
			return strings.TrimSpace(reply) == `{"headerRow":1,"keyColumns":[1]}`
		})
	},
	"docs/project/sandbox.md": func(r *reader) {
		r.env = []string{"WEBHOOK_SECRET=a-secret-for-the-webhook"}
		r.checkGoCode(`"net/http"; "github.com/sheetsync/sheetsync/internal/sandbox"`, r.upTo("server := ").text+"_ = client")
	},
	"docs/guides/slice.md":   sliceStory,
	"docs/guides/report.md":  queryReportStory,
	"docs/guides/recover.md": recoveryStory,
	"docs/guides/pod.md":     followThePodGuide,
	"docs/sync/switching.md": func(r *reader) {
		solid := solidtest.Shared(r.T)
		owner := solid.Pod(r.T)
		r.replace("https://pod.example/garden/", owner.URL, "https://pod.example", solid.URL)
		solid.Put(r.T, owner.URL+"seeds", `<#bean> <http://schema.org/name> "Runner bean" .`)
		r.checkYAML(r.unread[r.find("# config.yml")].text)
		r.save("rules.yml", "mappings: {seed: {s: $(s), po: [[schema:name, $(name)]]}}")
		r.save("solid-credentials.json", encode(object{"host": owner.Login.Issuer, "id": owner.Login.ID, "secret": owner.Login.Secret}))
		r.haveKey("credentials.json")
		r.followAll()
		r.await("the tab", func() bool { return slices.Equal(r.filledRows("Seeds", "name"), []string{"Runner bean"}) })
		r.interruptAll()
		r.run(block{text: "sheetsync sync --once"})
		states, _ := filepath.Glob(filepath.Join(r.dir, "*.state"))
		r.same("the state files of the two configs", len(states), 1)
	},
	"docs/connector/reading.md": func(r *reader) {
		r.save("config.json", encode(r.config))
		r.haveWrittenTabs()
		incremental := r.upTo("touch state.jsonl")
		for _, customers := range []int{2, 0} {
			r.run(incremental)
			r.same("the customers that were read", strings.Count(r.read(r.dir, "messages.jsonl"), `"postcode"`), customers)
		}
	},
	"docs/sync/sparql.md": func(r *reader) {
		_, err := sparql.Parse("SELECT * {\n  ?s ?p ?o\n  GRAPH ?g { ?s a ?type }\n}", "https://pod.example/")
		r.wantShown(r.upTo("line 3").text, fmt.Sprintln(err))
	},
	"docs/sync/solid.md": func(r *reader) {
		fields := strings.ReplaceAll(r.upTo("fields:").text, "\n", "\n      ")
		r.checkYAML(
			"syncs:\n  - spreadsheet: YOUR_LINK\n    tab: Seeds\n    solid:\n      resources: https://pod.example/seeds\n      " + fields,
		)
	},
	"docs/sync/basics.md": func(r *reader) {
		r.haveKey("credentials.json")
		r.haveMySQL()
		r.followAll()
		r.mysql.awaitBothSides("1 Copper kettle 2", "2 Storm lantern 6")
	},
	"examples/pod/README.md": func(r *reader) {
		solid := solidtest.Shared(r.T)
		folder := solid.Container()
		r.replace("https://pod.example/library/", folder)
		for _, name := range []string{"seeds", "drawers"} {
			solid.Put(r.T, folder+name, r.read(podExample, name+".ttl"))
		}
		r.haveKey("examples/pod/credentials.json")
		r.followAll()
		r.await("the tab", func() bool { return len(r.filledRows("Seeds", "name")) == 4 })
	},
}

func TestDocsWorkAsWritten(t *testing.T) {
	all, unused := pages(t), maps.Clone(notFollowed)
	for name, page := range all {
		blocks := blocksOf(page)
		for _, b := range blocks {
			delete(unused, b.checksum())
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newReader(t, blocks).readWith(stories[name])
		})
	}
	for name := range stories {
		if all[name] == "" {
			t.Errorf("%s has a story, and is no page", name)
		}
	}
	for checksum, reason := range unused {
		t.Errorf("the block %s has changed or gone (%s); try it, and list it again", checksum, reason)
	}
}

// The files of examples/pod are followed with their page, and examples/cluster has a test beside its own.
func TestDocsExampleConfigsWork(t *testing.T) {
	r := newReader(t, nil)
	r.checkConnectorConfig(r.read("../examples/config.json"))

	config := r.read("../examples/sync.yaml")
	r.checkYAML(strings.NewReplacer("# listen:", "listen:", "# webhook_secret:", "webhook_secret:").Replace(config))
	r.checkYAML(config)
	r.haveKey("credentials.json")
	r.haveMySQL()
	rows := r.mysql.createOrders(2)
	r.mysql.exec("CREATE TABLE products (sku CHAR(3) PRIMARY KEY, name TEXT, price INT, cost INT, stock INT, updated_at TIMESTAMP NULL) " +
		"SELECT 'A-1' AS sku, 'anvil' AS name")
	_, command, _ := strings.Cut(strings.SplitAfter(config, "\n")[0], "Run it with: ")
	r.run(block{text: command})
	r.mysql.awaitBothSides(rows...)
	r.await("the products", func() bool { return slices.Equal(r.filledRows("Products", "sku", "name"), []string{"A-1 anvil"}) })
	r.interruptAll()
}
