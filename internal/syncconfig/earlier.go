package syncconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/yarrrml"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
	"github.com/sheetsync/sheetsync/internal/userfile"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
)

// The earlier agent is SolidLabResearch/google-sheet-sync. It keeps these files beside its config.yml.
const (
	earlierRules       = "rules.yml"
	earlierLogin       = "solid-credentials.json"
	earlierEnvironment = ".env"
	earlierPoll        = 5 * time.Second
)

// earlierPrefixes are those that its query engine, Comunica 2, declares for every query. Its skos is the old one.
var earlierPrefixes = map[string]string{
	"dbpedia":     "http://dbpedia.org/resource/",
	"dbpedia-owl": "http://dbpedia.org/ontology/",
	"dbpprop":     "http://dbpedia.org/property/",
	"dc":          "http://purl.org/dc/terms/",
	"dc11":        "http://purl.org/dc/elements/1.1/",
	"dcterms":     "http://purl.org/dc/terms/",
	"foaf":        "http://xmlns.com/foaf/0.1/",
	"geo":         "http://www.w3.org/2003/01/geo/wgs84_pos#",
	"owl":         "http://www.w3.org/2002/07/owl#",
	"rdf":         rdf.RDF,
	"rdfs":        "http://www.w3.org/2000/01/rdf-schema#",
	"schema":      "http://schema.org/",
	"skos":        "http://www.w3.org/2008/05/skos#",
	"xsd":         rdf.XSD,
}

// earlierConfig is a config.yml that is being read.
type earlierConfig struct {
	agent.Settings
	solid               solidSync
	resource, resources value
}

func (e *earlierConfig) fields() []yamlfile.Field {
	websockets := yamlfile.Optional("websockets", yamlfile.Into(&e.solid.PollOnly, isOff))
	return []yamlfile.Field{
		yamlfile.Optional("resource", yamlfile.Keep(&e.resource)),
		yamlfile.Optional("resources", yamlfile.Keep(&e.resources)),
		// A resource itself says where its notifications are.
		yamlfile.Optional("host", yamlfile.Ignore),
		yamlfile.Optional("query", yamlfile.Keep(&e.solid.selection.query)),
		yamlfile.Optional("fields", yamlfile.Keep(&e.solid.selection.fields)),
		yamlfile.Required("sheet", func(v value) error {
			return v.Fields(
				yamlfile.Required("id", yamlfile.Into(&e.Spreadsheet, spreadsheet)),
				yamlfile.Required("name", yamlfile.Into(&e.Tab, value.Text)),
				yamlfile.Optional("interval", yamlfile.Into(&e.Poll, milliseconds)),
			)
		}),
		yamlfile.Optional("debug", func(v value) error { return v.Fields(websockets) }),
		websockets,
	}
}

func milliseconds(v value) (time.Duration, error) {
	if v.Node.Value == "0" {
		return earlierPoll, nil
	}
	count, err := v.Named("interval, in milliseconds,").Count()
	return time.Duration(count) * time.Millisecond, err
}

// isEarlierFormat tells config.yml from sync.yaml by the top-level keys.
func (c *Config) isEarlierFormat(root value) (bool, error) {
	members, err := root.Members()
	first := func(fields []yamlfile.Field) int {
		return slices.IndexFunc(members, func(m yamlfile.Member) bool { return yamlfile.Find(fields, m.Key.Name) >= 0 })
	}
	// A key of a sync counts too: it would be passed over, and whoever added it expects an effect.
	theirs := first(new(earlierConfig).fields())
	ours := first(slices.Concat(c.fields(), new(syncEntry).fields(), c.fileFields(new(solidSync))))
	if theirs >= 0 && ours >= 0 {
		return false, members[theirs].Key.Failf(
			"is a key of google-sheet-sync's config.yml, but %s on line %d is one of sync.yaml; "+
				"check the indentation, and use one format: docs/sync/switching.md shows both",
			members[ours].Key.Name,
			members[ours].Key.Node.Line,
		)
	}
	return theirs >= 0, err
}

func (c *Config) readEarlier(root value, lookUp func(string) (string, bool)) error {
	e := earlierConfig{Settings: defaultSync()}
	e.Poll, e.solid.selection.prefixes = earlierPoll, earlierPrefixes
	err := root.Fields(e.fields()...)
	if err == nil {
		err = e.readResources(root)
	}
	if err == nil {
		err = c.readEarlierFiles(&e.solid)
	}
	if err == nil {
		err = c.finishSolid(root, e.solid, &e.Settings)
	}
	c.Syncs = []agent.Settings{e.Settings}
	c.parseCredentials = func(text []byte) (gsheets.Credentials, error) { return c.parseEarlierCredentials(text, lookUp) }
	return err
}

func (e *earlierConfig) readResources(root value) (err error) {
	list := cmp.Or(e.resource, e.resources)
	if list.Node == nil {
		return root.Failf("has no resource and no resources; add one of them")
	}
	all, err := yamlfile.Each(list, "this resource", func(v value) (resource string, err error) {
		if v.IsMap() {
			err = v.Fields(yamlfile.Required("resource", yamlfile.Into(&resource, webURL)))
		} else {
			resource, err = webURL(v)
		}
		// That agent took off one slash, so a container was written with two.
		return strings.TrimSuffix(resource, "/"), err
	})
	seen := map[string]bool{}
	e.solid.Resources = slices.DeleteFunc(all, func(resource string) bool {
		again := seen[identity(resource)]
		seen[identity(resource)] = true
		return again
	})
	return err
}

// readIfThere returns nothing for a file beside the config that is missing.
func (c *Config) readIfThere(name string) (path string, text []byte, err error) {
	path = c.beside(name)
	if text, err = readFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return path, nil, fmt.Errorf("read %s: %w", path, err)
	}
	return path, text, nil
}

func (c *Config) readEarlierFiles(solid *solidSync) error {
	path, text, err := c.readIfThere(earlierRules)
	if text != nil {
		solid.rulesPath = path
		solid.Rules, err = yarrrml.Parse(path, text)
	}
	if err != nil {
		return err
	}
	// Logging out leaves the file empty.
	if path, text, err = c.readIfThere(earlierLogin); len(bytes.TrimSpace(text)) == 0 {
		return err
	}
	login, err := parseLogin(path, text)
	solid.logins = []pod.Login{login}
	return err
}

// parseEarlierCredentials reads tokens whose OAuth client is named apart from them. It also takes our own kinds of file.
func (c *Config) parseEarlierCredentials(text []byte, lookUp func(string) (string, bool)) (none gsheets.Credentials, err error) {
	var tokens struct {
		Access  string `json:"access_token"`
		ID      string `json:"id_token"`
		Refresh string `json:"refresh_token"`
		Client  string `json:"client_id"`
	}
	err = userfile.DecodeJSON(bytes.NewReader(text), &tokens)
	c.secrets = append(c.secrets, tokens.Access, tokens.ID, tokens.Refresh)
	switch {
	case err != nil:
		return none, err
	case tokens.Refresh == "" && tokens.Access != "":
		return none, errors.New("it has no refresh_token, which Google gives only when access is first granted")
	case tokens.Refresh == "" || tokens.Client != "":
		return parseCredentials(text)
	}
	id, secret, err := c.readEarlierClient(lookUp)
	return gsheets.Credentials{ClientID: id, ClientSecret: secret, RefreshToken: strings.TrimSpace(tokens.Refresh)}, err
}

// readEarlierClient takes two values from .env. It never sets a variable, so the file can send nothing elsewhere.
func (c *Config) readEarlierClient(lookUp func(string) (string, bool)) (id, secret string, err error) {
	const idName, secretName = "GOOGLE_CLIENT_ID", "GOOGLE_CLIENT_SECRET"
	path, text, err := c.readIfThere(earlierEnvironment)
	if err != nil {
		return "", "", err
	}
	inFile := map[string]string{}
	// That agent passed over a line that it could not read, and the parser's errors quote the file.
	for _, line := range bytes.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if settings, err := godotenv.UnmarshalBytes(line); err == nil {
			maps.Copy(inFile, settings)
		}
	}
	setting := func(name string) string {
		outside, _ := lookUp(name)
		word := strings.TrimSpace(cmp.Or(outside, inFile[name]))
		if word == "" && err == nil {
			err = fmt.Errorf("its OAuth client is not known, as %s is set neither in the environment nor in %s", name, path)
		}
		return word
	}
	id = setting(idName)
	secret = setting(secretName)
	c.secrets = append(c.secrets, inFile[secretName])
	return id, secret, err
}
