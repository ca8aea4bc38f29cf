package acceptance

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// helps returns what --help prints for each command, such as "sheetsync sync approve".
func (r *rig) helps() map[string]string {
	all := map[string]string{}
	var visit func(command string)
	visit = func(command string) {
		all[command] = r.command(nil, append(strings.Fields(command)[1:], "--help")...).succeed()
		for _, line := range section(all[command], "Available Commands") {
			if name := strings.Fields(line)[0]; name != "help" {
				visit(command + " " + name)
			}
		}
	}
	visit("sheetsync")
	return all
}

func section(help, title string) (lines []string) {
	for line := range strings.Lines(regexp.MustCompile(`(?s)\n` + title + `:\n(.*?\n)\n|$`).FindStringSubmatch(help)[1]) {
		lines = append(lines, strings.TrimLeft(line, " "))
	}
	return lines
}

// helpStories has what the examples of a command take for granted.
var helpStories = map[string]func(*reader){
	"sheetsync auth":      (*reader).haveOAuthClient,
	"sheetsync demo sync": func(r *reader) { r.haveServerProgram(); r.haveMySQL() },
	"sheetsync probe":     (*reader).haveHighQuota,
	"sheetsync push":      func(r *reader) { r.haveKey("credentials.json"); r.save("orders.csv", "id\n1\n") },
	"sheetsync pull": func(r *reader) {
		r.haveKey("credentials.json")
		r.sheet.Rename("Sheet1", "Orders")
		r.sheet.Set("Orders", "A1", []row{{"id"}, {1}})
	},
	"sheetsync read": func(r *reader) { r.haveWrittenTabs(); r.save("state.jsonl", "") },
	"sheetsync sync": func(r *reader) {
		r.haveFirstSync()
		r.mysql.sync(0, "--once")
		if regexp.MustCompile(`approve|reject`).MatchString(r.unread[0].text) {
			r.sheet.DeleteRows("Orders", 2, 7)
			r.replace("3f9a1c07b2e4", r.mysql.haltedPlan())
		}
	},
}

func TestHelpExamplesRun(t *testing.T) {
	installed(t, "bash")
	examples := map[string]bool{}
	for command, help := range newRig(t, sandbox.Options{}).helps() {
		lines := section(help, "Examples")
		if !strings.Contains(strings.Join(lines, ""), command) {
			t.Errorf("%s has no example of itself", command)
		}
		for _, line := range lines {
			examples[line] = true
		}
	}
	for example := range examples {
		t.Run(strings.TrimSpace(example), func(t *testing.T) {
			t.Parallel()
			newReader(t, []block{{language: "sh", text: example}}).readWith(func(r *reader) {
				r.haveConnectorFiles()
				for command, story := range helpStories {
					if strings.HasPrefix(example, command) {
						story(r)
					}
				}
			})
		})
	}
}

func TestAMisusedCommandPointsToItsHelp(t *testing.T) {
	r := newRig(t, sandbox.Options{})
	for line, want := range map[string]string{
		"write":                              "\"catalog\", \"config\" not set; try `sheetsync write --help`",
		"check --conifg config.json":         "unknown flag: --conifg; try `sheetsync check --help`",
		"demo sync user:" + databasePassword: "takes only flags; try `sheetsync demo sync --help`",
		"sync aprove":                        "no such command; try `sheetsync sync --help`",
		"completion bsh":                     "bash, fish, powershell or zsh; try `sheetsync completion --help`",
	} {
		p := r.command(nil, strings.Fields(line)...)
		r.same("the exit code of "+line, p.run(), 1)
		r.same("the output of "+line, p.stdout.String(), "")
		r.contains(p.stderr.String(), want)
	}
}
