package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// run returns what a command prints on standard output.
func run(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	must(t, root.ExecuteContext(t.Context()))
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readProjectFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", name))
	must(t, err)
	return string(content)
}

func TestEveryMentionOfTheVersionAgrees(t *testing.T) {
	for _, args := range [][]string{{"--version"}, {"--role", "source", "--version"}} {
		if got := run(t, args...); got != "sheetsync version "+version+"\n" {
			t.Errorf("%v printed %q", args, got)
		}
	}
	threeNumbers := regexp.MustCompile(`\d+(\.\d+){2,}`)
	for _, name := range []string{"Dockerfile", "metadata.yaml", "metadata.source.yaml", "docs/connector/airbyte.md"} {
		mentions := slices.DeleteFunc(
			threeNumbers.FindAllString(readProjectFile(t, name), -1),
			func(m string) bool { return m == "127.0.0.1" },
		)
		if !slices.Equal(slices.Compact(mentions), []string{version}) {
			t.Errorf("%s should name version %s and no other", name, version)
		}
	}
}

func TestTheMetadataDescribesEachImage(t *testing.T) {
	// These start as the ids of Airbyte's own two connectors.
	taken := []string{"a4cbd2d1-8dbe-4818-b8bc-b90ad782d12a", "71607ba1-c0ac-4799-8049-7f4b90dd50f7"}
	uuid := regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	dockerfile := readProjectFile(t, "Dockerfile")
	for role, name := range map[string]string{"destination": "metadata.yaml", "source": "metadata.source.yaml"} {
		var metadata struct{ Data map[string]any }
		must(t, yaml.Unmarshal([]byte(readProjectFile(t, name)), &metadata))
		field := func(key string) string {
			value, _ := metadata.Data[key].(string)
			return value
		}
		// Airbyte's schema, ConnectorMetadataDefinitionV0, requires these beside the ones compared below.
		for _, key := range []string{"name", "license", "githubIssueLabel", "connectorSubtype", "releaseStage"} {
			if field(key) == "" {
				t.Errorf("%s lacks %s", name, key)
			}
		}
		if id := field("definitionId"); !uuid.MatchString(id) || slices.Contains(taken, id) {
			t.Errorf("%s: %q is not a UUID of its own", name, id)
		}
		taken = append(taken, field("definitionId"))

		var message struct {
			Spec struct{ DocumentationURL string }
		}
		must(t, json.Unmarshal([]byte(run(t, "--role", role, "spec")), &message))
		_, stage, _ := strings.Cut(dockerfile, " AS "+role+"\n")
		_, label, _ := strings.Cut(stage, `io.airbyte.name="`)
		label, _, _ = strings.Cut(label, `"`)
		for key, want := range map[string]string{
			"connectorType": role, "dockerImageTag": version, "dockerRepository": label, "documentationUrl": message.Spec.DocumentationURL,
		} {
			if got := field(key); got != want || got == "" {
				t.Errorf("%s: %s is %q, want %q", name, key, got, want)
			}
		}
	}
}
