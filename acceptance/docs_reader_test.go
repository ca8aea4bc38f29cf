package acceptance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore/mysqltest"
)

// reader follows a page in a folder that has only examples/, and what the page's story adds.
type reader struct {
	*rig
	// unread has the blocks that are yet to be followed.
	unread []block
	dir    string
	// placeholders has each of the page's, and then what stands in for it here. An earlier one wins.
	placeholders []string
	// mysql is nil until the story asks for it.
	mysql *syncRig
	shell
}

func newReader(t *testing.T, blocks []block) *reader {
	r := &reader{rig: newRig(t, sandbox.Options{}), unread: blocks, dir: t.TempDir()}
	r.must(os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS("../examples")))
	link := "https://docs.google.com/spreadsheets/d/" + r.sheet.ID + "/edit"
	r.replace("YOUR_LINK", link, "SPREADSHEET_LINK", link, "YOUR_SPREADSHEET_ID", r.sheet.ID)
	for _, port := range []string{"8080", "8081", "8099"} {
		listener := r.listen()
		defer listener.Close()
		r.replace("127.0.0.1:"+port, listener.Addr().String())
	}
	return r
}

func (r *reader) replace(pairs ...string) { r.placeholders = append(pairs, r.placeholders...) }

func (r *reader) filled(text string) string {
	return strings.NewReplacer(r.placeholders...).Replace(text)
}

func (r *reader) save(name, text string) { r.saveIn(r.dir, name, r.filled(text)) }

// readWith tells the story, if there is one, and follows the blocks that it leaves.
func (r *reader) readWith(story func(*reader)) {
	if story != nil {
		story(r)
	}
	r.followAll()
	r.interruptAll()
}

func (r *reader) followAll() {
	for len(r.unread) > 0 {
		r.follow(r.next())
	}
}

func (r *reader) next() (b block) {
	b, r.unread = r.unread[0], r.unread[1:]
	r.Logf("the block at line %d:\n%s", b.line, b.text)
	return b
}

func (r *reader) find(start string) int {
	r.Helper()
	at := slices.IndexFunc(r.unread, func(b block) bool { return strings.HasPrefix(b.text, start) })
	if at < 0 {
		r.Fatalf("no block starts with %q", start)
	}
	return at
}

// upTo follows the blocks before the one that starts with some text, which the story must then check.
func (r *reader) upTo(start string) block {
	r.Helper()
	for range r.find(start) {
		r.follow(r.next())
	}
	return r.next()
}

func (r *reader) follow(b block) {
	if reason, listed := notFollowed[b.checksum()]; listed {
		r.Log("not followed:", reason)
		return
	}
	switch {
	case b.language == "sh":
		r.run(b)
	case b.language == "sql" && r.mysql != nil:
		r.mysql.exec(r.filled(b.text))
	case b.language == "yaml":
		r.checkYAML(b.text)
	case b.language == "json":
		r.checkConnectorConfig(b.text)
	default:
		r.Fatalf("nothing checks this block; give its page a story, or try it yourself and list %s in notFollowed", b.checksum())
	}
}

func (r *reader) haveKey(name string) { r.save(name, encode(serviceKey())) }

func (r *reader) haveOAuthClient() {
	r.save("client_secret.json", encode(object{"installed": object{"client_id": "an-id", "client_secret": clientSecret}}))
	_, port, _ := strings.Cut(r.filled("127.0.0.1:8081"), ":")
	r.replace("sheetsync auth", "sheetsync auth --port "+port)
}

// haveConnectorFiles stands for the files that the reader has of some other source.
func (r *reader) haveConnectorFiles() {
	r.save("config.json", encode(r.config))
	for _, name := range []string{"catalog.json", "messages.jsonl"} {
		r.save(name, r.read("../examples", name))
	}
}

// haveHighQuota saves a config with which a probe takes a second, and not five minutes.
func (r *reader) haveHighQuota() {
	r.config["requests_per_minute"] = 100_000
	r.save("config.json", encode(r.config))
}

func (r *reader) haveWrittenTabs() {
	r.write(r.read("../examples/catalog.json"), r.read("../examples/messages.jsonl"))
}

// haveMySQL gives the page's database and account names of their own, since the server is shared.
func (r *reader) haveMySQL() {
	server := sharedServer(r.T)
	r.mysql = r.withDatabase(server)
	name, account := r.mysql.name, r.mysql.name+"_reader"
	r.replace("user:password", name+":"+databasePassword, "127.0.0.1:3306", server.Addr, "shop", name, "scratch", name,
		"USER sheetsync", "USER "+account, "TO sheetsync", "TO "+account, "'sheetsync:", "'"+account+":")
}

// haveFirstSync is where "A first sync" leaves the reader, but that nothing has run yet.
func (r *reader) haveFirstSync() {
	r.haveMySQL()
	r.haveKey("credentials.json")
	r.save(
		"sync.yaml",
		"syncs:\n  - {spreadsheet: YOUR_SPREADSHEET_ID, tab: Orders, delete_grace: 20ms, mysql: {dsn: '${MYSQL_DSN}', table: orders}}\n",
	)
	r.env = append(r.env, "MYSQL_DSN="+r.mysql.dsn)
	r.mysql.createOrders(8)
}

// haveServerProgram prefers MariaDB, which starts several times sooner.
func (r *reader) haveServerProgram() {
	programs := mysqltest.Programs(r.T)
	at := slices.IndexFunc(programs, func(p mysqltest.Program) bool { return p.Flavour == mysqltest.MariaDB })
	r.env = append(r.env, "SHEETSYNC_MYSQLD="+programs[max(at, 0)].Path)
}
