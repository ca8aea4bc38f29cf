package demo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

const configComment = "# The config of `sheetsync demo sync`, which removes it when it stops.\n" +
	"# It has no credentials, so no command that reads it can call Google.\n"

// SaveConfig writes the sync.yaml of a demo into a folder, for its owner alone, since it holds the database's password.
func SaveConfig(dir, spreadsheet, tab string, database *Database) (path string, err error) {
	type fields = map[string]any
	dsn := strings.ReplaceAll(database.config.FormatDSN(), "${", "$${")
	sync := fields{
		"spreadsheet": spreadsheet,
		"tab":         tab,
		"mysql":       fields{"dsn": dsn, "table": Table, "where": slice},
		"lookups":     fields{"customer_id": "name"},
		"add_columns": true,
	}
	text, err := yaml.Marshal(fields{"syncs": []fields{sync}})
	path = filepath.Join(dir, "sync.yaml")
	if err == nil {
		err = os.WriteFile(path, append([]byte(configComment), text...), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("save the demo's config: %w", err)
	}
	return path, nil
}

// SyncCommand returns a command line for `sheetsync sync` with a config. It names
// the program by its path unless that is in PATH, which after `go run` it is not.
func SyncCommand(config string, args ...string) string {
	program := "sheetsync"
	if own, err := os.Executable(); err == nil && !isInPath(program, own) {
		program = own
	}
	words := append([]string{program, "sync"}, args...)
	return commandLine(append(words, "--config", config))
}

func isInPath(name, path string) bool {
	found, err := exec.LookPath(name)
	if err != nil {
		return false
	}
	a, _ := os.Stat(found) // SameFile is false for one that is missing.
	b, _ := os.Stat(path)
	return os.SameFile(a, b)
}
