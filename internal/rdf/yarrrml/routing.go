package yarrrml

import (
	"cmp"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
)

// source stands for the tab, whatever it says. It serves only to tell one from another.
type source struct{ access, formulation, iterator, table, query string }

// typed does not take the last segment of https://example.com/~ann for a type.
var typed = lazy.Regexp(`(?s)^(.*[^/])~([a-zA-Z]+)$`)

// cutType splits the first item of a short form, as in data.json~jsonpath.
func cutType(v value) (access, kind string, err error) {
	access, err = v.Word()
	if match := typed().FindStringSubmatch(access); match != nil {
		access, kind = match[1], match[2]
	}
	return access, kind, err
}

func readSource(v value) (s source, err error) {
	if v.IsMap() {
		return readLongSource(v)
	}
	err = positional(v, "[access~formulation, iterator]", 1, func(v value) (err error) {
		s.access, s.formulation, err = cutType(v)
		return err
	}, yamlfile.Into(&s.iterator, iterator))
	return s, err
}

// readLongSource passes over any key that does not say which rows the source has.
func readLongSource(v value) (s source, err error) {
	members, err := v.Members()
	for _, m := range members {
		switch m.Key.Name {
		case "access":
			s.access = m.Value.Node.Value
		case "referenceFormulation":
			s.formulation = m.Value.Node.Value
		case "table":
			s.table = m.Value.Node.Value
		case "query":
			s.query = m.Value.Node.Value
		case "iterator":
			if s.iterator, err = iterator(m.Value); err != nil {
				return s, err
			}
		}
	}
	return s, err
}

// selective matches a filter or an index, but not [*] or ['name'].
var selective = lazy.Regexp(`\[\s*[^*'"\s]`)

func iterator(v value) (string, error) {
	path, err := v.Word()
	if err == nil && selective().MatchString(path) {
		err = v.Named("this iterator").Failf("picks some of the rows, and conditions are not supported; use $.data[*]")
	}
	return path, err
}

// use reads one thing or a list of them, each by its name or spelled out.
func use[T any](list value, what string, defined map[string]T, read func(value) (T, error)) ([]T, error) {
	return yamlfile.Each(list, "this "+what, func(v value) (T, error) {
		if v.IsMap() || v.IsList() {
			return read(v)
		}
		name, err := v.Word()
		found, isDefined := defined[name]
		switch {
		case err != nil || isDefined:
			return found, err
		case !list.IsList() && typed().MatchString(name):
			return read(v)
		}
		return found, v.Failf(
			"is not one of the %ss at the top of the file; add it there, or spell it out in a list of its own: [[access~type, …]]",
			what,
		)
	})
}

func (r *reader) useSources(v value) error {
	sources, err := use(v, "source", r.sources, readSource)
	for _, s := range sources {
		r.rowSource = cmp.Or(r.rowSource, s)
		r.rowSourceLine = cmp.Or(r.rowSourceLine, v.Node.Line)
		if s != r.rowSource {
			return v.Failf(
				"has a second source, which is not supported; every mapping reads the tab, so use the source of line %d throughout",
				r.rowSourceLine,
			)
		}
	}
	return err
}

// readTarget returns a target's access. Its serialization does not count, since a pod keeps a resource's own.
func readTarget(v value) (access string, err error) {
	const noCompression = "asks for compression, which is not supported; remove it"
	var kind string
	if v.IsMap() {
		err = v.Fields(
			yamlfile.Required("access", yamlfile.Into(&access, value.Word)),
			yamlfile.Optional("type", yamlfile.Into(&kind, value.Word)),
			yamlfile.Optional("serialization", yamlfile.Ignore),
			yamlfile.Refused("compression", noCompression),
			yamlfile.Refused("ldes", "makes an event stream, which is not supported; remove it"),
			yamlfile.Refused("sources|source|s|id", "makes a dynamic target, which is not supported; name one resource"),
		)
	} else {
		err = positional(v, "[URL~void, serialization]", 1, func(v value) (err error) {
			access, kind, err = cutType(v)
			return err
		}, yamlfile.Ignore, func(v value) error { return v.Failf(noCompression) })
	}
	switch {
	case err != nil:
	case kind != "" && kind != "void" && kind != "dcat" && kind != "localfile":
		err = v.Failf("has the type %q, which is not supported; write the resource as URL~void", kind)
	case strings.Contains(access, "$("):
		err = v.Failf("is a dynamic target, which is not supported; name one resource")
	}
	return access, err
}

func (r *reader) useTargets(v value) ([]string, error) {
	targets, err := use(v, "target", r.targets, readTarget)
	return distinct(targets), err
}

// allTargets returns where a triple goes: to the targets of each of its terms, or else to "".
func allTargets(subject, predicate, object term) []string {
	if all := distinct(subject.targets, predicate.targets, object.targets); all != nil {
		return all
	}
	return []string{""}
}

func distinct(lists ...[]string) (all []string) {
	seen := map[string]bool{}
	for _, list := range lists {
		for _, item := range list {
			if !seen[item] {
				all = append(all, item)
				seen[item] = true
			}
		}
	}
	return all
}
