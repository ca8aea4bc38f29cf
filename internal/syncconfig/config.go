// Package syncconfig reads sync.yaml, the config of the two-way sync, or the files of google-sheet-sync in its place.
//
// Its errors give the file and the line. They quote no value, since any may be a secret.
package syncconfig

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/alert"
	"github.com/sheetsync/sheetsync/internal/broker"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/userfile"
	"github.com/sheetsync/sheetsync/internal/web"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
)

const (
	defaultCredentials       = "credentials.json"
	defaultRequestsPerMinute = 60
)

type value = yamlfile.Value

// Config is a checked config, with its defaults filled in.
type Config struct {
	// Path is the absolute path of its file.
	Path string
	// Google and Syncs have credentials only after ReadCredentials.
	Google gsheets.Settings
	Syncs  []agent.Settings
	// Web has the address and the secrets. Without an address, nothing listens.
	Web web.Settings
	// Broker is nil unless the config names one.
	Broker *broker.Broker
	// Alerts is nil unless the config has alert_url.
	Alerts *alert.Receiver

	// dir is where relative paths start.
	dir              string
	credentialsPath  string
	parseCredentials func([]byte) (gsheets.Credentials, error)
	// ownCredentials has the path for each sync that names its own, by its index in Syncs.
	ownCredentials map[int]string
	// instance is this process's name, or empty for its host's.
	instance string
	// databases has one for each DSN.
	databases map[string]*mysqlstore.Database
	// records has the place of each database's.
	records map[store.Database]placedRecords
	// solids has what each Solid sync was made of.
	solids map[store.Database]solidSync
	// states has the path of each store's state file, if it has one.
	states map[store.Database]string
	// secrets are those that no other field holds.
	secrets []string
}

// Load reads the config at a path. It connects to nothing. lookUp reads the environment.
func Load(path string, lookUp func(name string) (string, bool)) (*Config, error) {
	file, err := userfile.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w; name yours with --config", err)
	}
	defer file.Close()
	source := yamlfile.File{Path: path, Name: "the config", Needs: "syncs, with a spreadsheet and either mysql or solid", LookUp: lookUp}
	root, err := source.Parse(file)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the config: %w", err)
	}
	c := &Config{
		Path:             absolute,
		Google:           gsheets.Settings{RequestsPerMinute: defaultRequestsPerMinute},
		dir:              filepath.Dir(path),
		parseCredentials: parseCredentials,
		ownCredentials:   map[int]string{},
		databases:        map[string]*mysqlstore.Database{},
		records:          map[store.Database]placedRecords{},
		states:           map[store.Database]string{},
		solids:           map[store.Database]solidSync{},
	}
	c.credentialsPath = c.beside(defaultCredentials)
	earlier, err := c.isEarlierFormat(root)
	switch {
	case err != nil:
	case earlier:
		// That agent read no ${NAME}, and passed over what it did not know.
		source.LookUp, source.Lenient = nil, true
		err = c.readEarlier(root, lookUp)
	default:
		err = root.Fields(c.fields()...)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Config) fields() []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Optional("credentials", yamlfile.Into(&c.credentialsPath, c.path)),
		yamlfile.Optional("requests_per_minute", yamlfile.Into(&c.Google.RequestsPerMinute, value.Count)),
		yamlfile.Optional("compress_requests", yamlfile.Into(&c.Google.Uncompressed, isOff)),
		yamlfile.Optional("listen", yamlfile.Into(&c.Web.Listen, address)),
		yamlfile.Optional("webhook_secret", yamlfile.Into(&c.Web.WebhookSecret, c.secret)),
		yamlfile.Optional("status_token", yamlfile.Into(&c.Web.StatusToken, c.statusToken)),
		yamlfile.Optional("broker", yamlfile.Into(&c.Broker, c.broker)),
		yamlfile.Optional("alert_url", yamlfile.Into(&c.Alerts, receiver)),
		yamlfile.Optional("instance", yamlfile.Into(&c.instance, value.Word)),
		yamlfile.Required("syncs", c.readSyncs),
	}
}

func isOff(v value) (bool, error) {
	on, err := v.Flag()
	return !on, err
}

func receiver(v value) (*alert.Receiver, error) {
	address, err := v.Secret()
	if err != nil {
		return nil, err
	}
	r, err := alert.NewReceiver(address)
	if err != nil {
		return nil, v.Failf("%w", err)
	}
	return r, nil
}

// Secrets returns the texts that must never be shown. Some may be empty.
func (c *Config) Secrets() []string {
	secrets := slices.Concat(c.Google.Credentials.Secrets(), c.secrets, []string{c.Web.WebhookSecret, c.Web.StatusToken})
	for _, s := range c.Syncs {
		if s.Credentials != nil {
			secrets = append(secrets, s.Credentials.Secrets()...)
		}
	}
	if c.Broker != nil {
		secrets = append(secrets, c.Broker.Secrets()...)
	}
	if c.Alerts != nil {
		secrets = append(secrets, c.Alerts.Secrets()...)
	}
	for _, database := range c.databases {
		secrets = append(secrets, database.Secrets()...)
	}
	return secrets
}
