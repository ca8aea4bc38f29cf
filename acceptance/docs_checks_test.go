package acceptance

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/xeipuuv/gojsonschema"

	"github.com/sheetsync/sheetsync/internal/rdf/yarrrml"
	"github.com/sheetsync/sheetsync/internal/syncconfig"
)

// checkYAML parses rules. Anything else it saves and loads as a config, under the name in its first line or as sync.yaml.
func (r *reader) checkYAML(text string) {
	if strings.Contains("\n"+text, "\nmappings:") {
		_, err := yarrrml.Parse("rules.yml", []byte(text))
		r.must(err)
		return
	}
	name := cmp.Or(regexp.MustCompile(`^(?:# (\S+\.ya?ml)\n)?`).FindStringSubmatch(text)[1], "sync.yaml")
	r.save(name, text)
	_, err := syncconfig.Load(filepath.Join(r.dir, name), func(variable string) (string, bool) {
		value, known := map[string]string{
			"MYSQL_DSN": "user:password@tcp(127.0.0.1:3306)/shop", "WEBHOOK_SECRET": strings.Repeat("a", 32), "SOLID_ID": "an-id", "SOLID_SECRET": "a-secret",
			"ALERT_URL": "http://127.0.0.1:1/hooks/a-secret", "POD": "https://pod.example/garden/",
		}[variable]
		return value, known
	})
	r.must(err)
}

func (r *rig) configSchema(role string) object {
	p := r.command(nil, "--role", role, "spec")
	p.succeed()
	return p.messages("SPEC")[0].Spec["connectionSpecification"].(object)
}

// checkConnectorConfig also refuses a field that the spec lacks, which the connector would pass over.
func (r *reader) checkConnectorConfig(text string) {
	schema := r.configSchema("destination")
	schema["additionalProperties"] = false
	result, err := gojsonschema.Validate(gojsonschema.NewGoLoader(schema), gojsonschema.NewStringLoader(r.filled(text)))
	r.must(err)
	if !result.Valid() {
		r.Fatal(result.Errors())
	}
	r.wantCheckToPass(r.filled(text))
}

// checkGoCommand stands in for tests and benchmarks, which take minutes. What the command names must be in its package.
func (r *reader) checkGoCommand(args []string) {
	if args[0] != "test" && (args[0] != "run" || args[1] != "./acceptance/bench") {
		r.Fatalf("nothing checks go %s", args)
	}
	var source string
	for _, arg := range args {
		if strings.HasPrefix(arg, "./") && arg != "./..." {
			files, _ := filepath.Glob(filepath.Join("..", arg, "*.go"))
			if len(files) == 0 {
				r.Fatalf("%s is no package", arg)
			}
			for _, file := range files {
				source += r.read(file)
			}
		}
	}
	declares := func(kind, pattern string) bool {
		return slices.ContainsFunc(
			regexp.MustCompile(`(?m)^func (`+kind+`\w*)`).FindAllStringSubmatch(source, -1),
			func(name []string) bool {
				return regexp.MustCompile(pattern).MatchString(name[1])
			},
		)
	}
	for i, arg := range args[1:] {
		var known bool
		switch flag := args[i]; flag {
		case "-run":
			test, _, _ := strings.Cut(arg, "/")
			known = arg == "^$" || declares("Test", test)
		case "-bench":
			known = declares("Benchmark", arg)
		default:
			known = regexp.MustCompile(`^(\./|\d|-(v|short|race|run|bench|benchtime|benchmem|count|timeout)$)`).MatchString(arg) ||
				strings.Contains(source, fmt.Sprintf("%q", strings.TrimPrefix(arg, "-")))
		}
		if !known {
			r.Errorf("go %s: the package knows no %s", args, arg)
		}
	}
}

// checkGoCode compiles statements, with the imports that they need, as a package of this module.
func (r *reader) checkGoCode(imports, statements string) {
	file, err := filepath.Abs("snippet/snippet.go")
	r.must(err)
	overlay := object{"Replace": object{file: r.file("package snippet\nimport (" + imports + ")\nfunc _() {\n" + statements + "\n}")}}
	r.program("go", nil, "build", "-overlay", r.file(overlay), "./snippet").succeed()
}
