package syncconfig

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/rdf/yarrrml"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store/solidstore"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
	"github.com/sheetsync/sheetsync/internal/userfile"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
	"github.com/sheetsync/sheetsync/normalize"
)

// solidSync is what either format says of the pod's side of a sync.
type solidSync struct {
	solidstore.Settings
	selection selection
	logins    []pod.Login
	rulesPath string
}

func (c *Config) readSolid(v value, s *agent.Settings) error {
	var solid solidSync
	err := v.Fields(append([]yamlfile.Field{
		yamlfile.Required("resources", yamlfile.Into(&solid.Resources, resources)),
		yamlfile.Optional("query", yamlfile.Keep(&solid.selection.query)),
		yamlfile.Optional("fields", yamlfile.Keep(&solid.selection.fields)),
		yamlfile.Optional("websockets", yamlfile.Into(&solid.PollOnly, isOff)),
	}, c.fileFields(&solid)...)...)
	if err != nil {
		return err
	}
	if solid.selection.query.Node != nil && solid.selection.fields.Node != nil {
		return v.Failf("has both query and fields; remove one of them")
	}
	return c.finishSolid(v, solid, s)
}

// fileFields are the keys for what google-sheet-sync keeps in files with fixed names, or not at all.
func (c *Config) fileFields(solid *solidSync) []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Optional("rules", func(v value) error { return c.readRules(v, solid) }),
		yamlfile.Optional("login", yamlfile.Into(&solid.logins, c.logins)),
		yamlfile.Optional("state", yamlfile.Into(&solid.StatePath, c.path)),
	}
}

// finishSolid makes the sync's store.
func (c *Config) finishSolid(v value, solid solidSync, s *agent.Settings) (err error) {
	if solid.Query, err = solid.selection.parse(v, solid.Resources[0]); err != nil {
		return err
	}
	for _, login := range solid.logins {
		c.secrets = append(c.secrets, login.ID, login.Secret)
	}
	if solid.Client, err = pod.New(pod.Settings{Logins: solid.logins}); err != nil {
		return v.Failf("has a login that cannot be used: %w", err)
	}
	solid.Key = s.Key
	if solid.StatePath, err = c.statePath(v, solid.StatePath, s); err != nil {
		return err
	}
	database, err := solidstore.New(solid.Settings)
	switch {
	case err != nil && solid.rulesPath != "":
		return v.Failf("cannot be used with the rules in %s: %w", solid.rulesPath, err)
	case err != nil:
		return v.Failf("cannot be used: %w", err)
	}
	s.Database = database
	s.Table = tableName(solid.Resources[0])
	s.Key = nil
	c.solids[database] = solid
	c.states[database] = solid.StatePath
	return nil
}

// stateName is the same for as long as the spreadsheet and the tab are.
func stateName(spreadsheet, tab string) string {
	tab = sheetcell.Fold(tab)
	hash := sha256.Sum256([]byte(spreadsheet + "\x00" + tab))
	return fmt.Sprintf("sheetsync-%s-%x.state", normalize.ColumnName(tab), hash[:4])
}

func tableName(resource string) string {
	u, _ := url.Parse(resource) // webURL has checked it
	if strings.Trim(u.Path, "/") == "" {
		return u.Host
	}
	return path.Base(u.Path)
}

func webURL(v value) (string, error) {
	word, err := v.Word()
	if err != nil {
		return "", err
	}
	word, _, _ = strings.Cut(word, "#")
	switch u, err := url.Parse(word); {
	case err != nil || !rdf.IsIRI(word) || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return "", v.Failf("must be a URL that starts with https:// or http://, without spaces or angle brackets")
	case u.User != nil:
		return "", v.Failf("has a user name or a password in it; take that out, and log in with client credentials")
	}
	return word, nil
}

// identity is the same for two spellings of one URL.
func identity(resource string) string {
	u, _ := url.Parse(resource) // webURL has checked it
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return strings.Join([]string{u.Scheme, strings.ToLower(u.Hostname()), port, cmp.Or(u.Path, "/"), u.RawQuery}, " ")
}

func resources(list value) ([]string, error) {
	seen := map[string]bool{}
	return yamlfile.Each(list, "this resource", func(v value) (string, error) {
		resource, err := webURL(v)
		if err != nil {
			return "", err
		}
		if seen[identity(resource)] {
			return "", v.Failf("is there twice, as what follows a # does not count; remove one of the two")
		}
		seen[identity(resource)] = true
		return resource, nil
	})
}

func (c *Config) readRules(v value, solid *solidSync) (err error) {
	if solid.rulesPath, err = c.path(v); err != nil {
		return err
	}
	text, err := readFile(solid.rulesPath)
	if err != nil {
		return v.Failf(unreadable, err)
	}
	solid.Rules, err = yarrrml.Parse(solid.rulesPath, text)
	return err
}

const unreadable = "names a file that cannot be read: %w; its path starts at the config's folder"

func (c *Config) logins(list value) ([]pod.Login, error) {
	return yamlfile.Each(list, "this login", func(v value) (login pod.Login, err error) {
		if !v.IsMap() {
			return c.loginInFile(v)
		}
		err = v.Fields(
			yamlfile.Required("issuer", yamlfile.Into(&login.Issuer, webURL)),
			yamlfile.Required("id", yamlfile.Into(&login.ID, value.Secret)),
			yamlfile.Required("secret", yamlfile.Into(&login.Secret, value.Secret)),
			yamlfile.Optional("pods", func(v value) (err error) {
				login.Pods, err = yamlfile.Each(v, "this pod", webURL)
				return err
			}),
		)
		return login, err
	})
}

func (c *Config) loginInFile(v value) (login pod.Login, err error) {
	path, err := c.path(v)
	if err != nil {
		return login, err
	}
	text, err := readFile(path)
	if err != nil {
		return login, v.Failf(unreadable, err)
	}
	return parseLogin(path, text)
}

// parseLogin reads the file in which google-sheet-sync keeps client credentials.
func parseLogin(path string, text []byte) (pod.Login, error) {
	var file struct {
		Host   string `json:"host"`
		ID     string `json:"id"`
		Secret string `json:"secret"`
	}
	err := userfile.DecodeJSON(bytes.NewReader(text), &file)
	login := pod.Login{Issuer: strings.TrimSpace(file.Host), ID: strings.TrimSpace(file.ID), Secret: strings.TrimSpace(file.Secret)}
	if err == nil && slices.Contains([]string{login.Issuer, login.ID, login.Secret}, "") {
		err = errors.New("it lacks a host, an id or a secret")
	}
	if err != nil {
		return pod.Login{}, fmt.Errorf(`read the login in %s: %w; write it as {"host": "https://…", "id": "…", "secret": "…"}`, path, err)
	}
	return login, nil
}
