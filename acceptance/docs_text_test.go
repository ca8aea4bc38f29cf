package acceptance

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

func TestDocsLinksLeadSomewhere(t *testing.T) {
	link, heading, unsaid := regexp.MustCompile(
		`\]\(([^):#]*)(?:#([^)]*))?\)`,
	), regexp.MustCompile(
		`(?m)^#+ (.*)`,
	), regexp.MustCompile(
		`[^\w -]`,
	)
	all := pages(t)
	for name, page := range all {
		if strings.HasPrefix(name, "docs/") && !strings.Contains(all["README.md"], "]("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target, anchor := name, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(name), match[1])
			}
			if _, err := os.Stat(path.Join("..", target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), func(title []string) bool {
				return strings.ReplaceAll(unsaid.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s has no heading for #%s", name, target, anchor)
			}
		}
	}
}

func TestDocsSentencesNameOnlyCommandsAndFlagsThatExist(t *testing.T) {
	helps, found := newRig(t, sandbox.Options{}).helps(), 0
	// Some stored names also start with "sheetsync ", so code counts only with a flag or a group of commands.
	code := regexp.MustCompile("`(?:sheetsync )?((?:sync|demo) [^`\n]*)`|`sheetsync ([^`\n]*--[^`\n]*)`")
	for name, page := range pages(t) {
		for _, match := range code.FindAllStringSubmatch(page, -1) {
			found++
			line := "sheetsync " + match[1] + match[2]
			help, exists := helps[regexp.MustCompile(`^\w+( [a-z]+)*`).FindString(line)]
			for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(line, -1) {
				exists = exists && strings.Contains(help, " "+flag+" ")
			}
			if !exists {
				t.Errorf("%s: there is no `%s`", name, line)
			}
		}
	}
	if found < 20 {
		t.Errorf("only %d commands were found", found)
	}
}

func TestDocsNameEveryFieldOfTheSpecs(t *testing.T) {
	r := newRig(t, sandbox.Options{})
	for role, name := range map[string]string{"destination": "docs/connector/writing.md", "source": "docs/connector/reading.md"} {
		page := r.read("..", name)
		for field := range r.configSchema(role)["properties"].(object) {
			if !strings.Contains(page, "`"+field+"`") {
				t.Errorf("%s does not name %s", name, field)
			}
		}
	}
}
