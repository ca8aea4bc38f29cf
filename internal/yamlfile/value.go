package yamlfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/sheetsync/sheetsync/internal/duration"
	"github.com/sheetsync/sheetsync/internal/lazy"
)

// Value is a part of a file. Scalars are read from their text, whatever type
// YAML would give them, so that a tab named 007 or 2027 keeps its name.
type Value struct {
	// Node is never an alias.
	Node *yaml.Node
	// Name starts a message about it.
	Name string
	file *File
}

func (v Value) child(name string, node *yaml.Node) Value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Value{node, name, v.file}
}

// Named returns the same value under another name.
func (v Value) Named(name string) Value { return v.child(name, v.Node) }

// IsList reports whether it is a sequence.
func (v Value) IsList() bool { return v.Node.Kind == yaml.SequenceNode }

// IsMap reports whether it holds keys with values.
func (v Value) IsMap() bool { return v.Node.Kind == yaml.MappingNode }

// IsNull reports whether it was left blank.
func (v Value) IsNull() bool { return v.Node.ShortTag() == "!!null" }

// Failf returns an error that starts with the value's line and name.
func (v Value) Failf(format string, args ...any) error {
	return fmt.Errorf("%s %w", v.Place(), fmt.Errorf(format, args...))
}

// Place starts a message about the value, with its file, its line and its name.
func (v Value) Place() string { return v.file.position(v.Node.Line, v.Node.Column) + ": " + v.Name }

// maxVisits bounds the work that aliases can multiply a small file into. A long text counts as several values.
const maxVisits, bytesPerVisit = 100_000, 100

// spend counts a visit to the value, and fails once the file has had maxVisits.
func (v Value) spend() error {
	v.file.visits += 1 + len(v.Node.Value)/bytesPerVisit
	if v.file.visits > maxVisits {
		return v.Named("the file").
			Failf("has over %d values, with its aliases written out; shorten it, or remove aliases that refer to each other", maxVisits)
	}
	return nil
}

// Items returns the items of a list, or else the value alone, under this name.
func (v Value) Items(name string) ([]Value, error) {
	if !v.IsList() {
		return []Value{v.Named(name)}, nil
	}
	items := make([]Value, len(v.Node.Content))
	for i, node := range v.Node.Content {
		items[i] = v.child(name, node)
		if err := items[i].spend(); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Each reads the items of a list that is not empty, or else the value alone.
func Each[T any](v Value, name string, read func(Value) (T, error)) ([]T, error) {
	items, err := v.Items(name)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, v.Failf("is an empty list; fill it in, or remove it")
	}
	all := make([]T, len(items))
	for i, item := range items {
		if all[i], err = read(item); err != nil {
			return nil, err
		}
	}
	return all, nil
}

var curlyQuoted = lazy.Regexp(`^[“„‘].*[”“’]$`)

// Text returns a scalar, with the environment read into it. It is never blank:
// to take an empty tab as left out would sync every tab.
func (v Value) Text() (string, error) {
	switch {
	case v.Node.Kind != yaml.ScalarNode:
		return "", v.Failf("must be a single value; if it is one, put it in quotes")
	case v.IsNull():
		return "", v.Failf("has no value; give it one, in quotes if it is null or starts with #, or remove it")
	case v.Node.Style&yaml.TaggedStyle != 0 && v.Node.Tag != "!!str":
		return "", v.Failf("starts with !, which YAML takes for a tag; put it in quotes")
	case v.Node.Style == 0 && curlyQuoted().MatchString(v.Node.Value):
		return "", v.Failf("is in curly quotes, which would become a part of it; use straight ones")
	}
	text, err := v.expand(v.Node.Value)
	if err == nil && strings.TrimSpace(text) == "" {
		err = v.Failf("is empty; give it a value, or remove it")
	}
	return text, err
}

const maxExpandedBytes = 16 << 20

var reference = lazy.Regexp(`\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?`)

func (v Value) expand(text string) (expanded string, err error) {
	if v.file.LookUp == nil {
		return text, nil
	}
	const literal = "for a literal ${, write $${"
	expanded = reference().ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name := strings.Trim(match, "${}")
		if name == "" {
			err = v.Failf("has a ${ that is not of the form ${NAME}; %s", literal)
			return ""
		}
		setting, isSet := v.file.LookUp(name)
		v.file.expanded += len(setting)
		switch {
		case !isSet:
			err = v.Failf("needs the environment variable %s, which is not set; set it, or %s", name, literal)
		case v.file.expanded > maxExpandedBytes:
			err = v.Named("the file").Failf("reads over %d MiB from the environment; check the value of %s", maxExpandedBytes>>20, name)
		default:
			return setting
		}
		return ""
	})
	return expanded, err
}

// Word is text without spaces at its ends, such as the line break that ends a mounted secret.
func (v Value) Word() (string, error) {
	text, err := v.Text()
	return strings.TrimSpace(text), err
}

var otherReference = lazy.Regexp(`^(?:\$(?:env:)?[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%)$`)

// Secret is a Word that is not a shell's spelling of a variable, which would be a secret that anyone can guess.
func (v Value) Secret() (string, error) {
	if otherReference().MatchString(v.Node.Value) {
		return "", v.Failf(
			"looks like an environment variable; to read one, write it as ${NAME}, with braces; " +
				"if this is the secret itself, put it in a variable",
		)
	}
	return v.Word()
}

// Names takes one name, or a list.
func (v Value) Names() (names []string, err error) {
	items, err := v.Items("a name in " + v.Name)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, item := range items {
		name, err := item.Word()
		if err != nil {
			return nil, err
		}
		if seen[name] {
			return nil, item.Failf("is there twice; remove one of the two")
		}
		names = append(names, name)
		seen[name] = true
	}
	return names, nil
}

// Flag takes the usual words for yes and no.
func (v Value) Flag() (bool, error) {
	word, err := v.Word()
	word = strings.ToLower(word)
	on := slices.Contains([]string{"true", "yes", "y", "on", "1"}, word)
	if err == nil && !on && !slices.Contains([]string{"false", "no", "n", "off", "0"}, word) {
		err = v.Failf("must be true or false")
	}
	return on, err
}

const maxCount = 1_000_000_000

// Count takes a whole number above zero.
func (v Value) Count() (int, error) {
	word, err := v.Word()
	if err != nil {
		return 0, err
	}
	count, err := strconv.Atoi(strings.ReplaceAll(word, "_", ""))
	if err != nil || count < 1 || count > maxCount {
		return 0, v.Failf("must be a whole number from 1 to %d, in digits only", maxCount)
	}
	return count, nil
}

// Duration takes a bare number as seconds.
func (v Value) Duration() (time.Duration, error) {
	word, err := v.Word()
	if err != nil {
		return 0, err
	}
	length, ok := duration.Parse(word)
	if !ok {
		return 0, v.Failf("must be a length of time, such as 500ms, 3s, 5m, 1h or 90d")
	}
	return length, nil
}
