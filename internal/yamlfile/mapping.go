package yamlfile

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

// Member is a key with its value. Both are named after the key.
type Member struct{ Key, Value Value }

// Members returns a mapping's own members, and then those that it takes in with <<.
func (v Value) Members() ([]Member, error) {
	if !v.IsMap() {
		return nil, v.Failf("must hold keys with values, each written as key: value")
	}
	var members []Member
	var bases []Value
	lines := map[string]int{}
	for pair := range slices.Chunk(v.Node.Content, 2) {
		key := v.child("this key", pair[0])
		name := key.Node.Value
		content := v.child(name, pair[1])
		err := cmp.Or(key.spend(), content.spend())
		switch {
		case err != nil:
		case key.Node.Kind != yaml.ScalarNode:
			err = key.Failf("must be a name")
		case lines[name] > 0:
			err = key.Failf("is on line %d already; remove one of the two", lines[name])
		case key.Node.ShortTag() == "!!merge":
			bases, err = content.Items(name)
		default:
			members = append(members, Member{key.Named(name), content})
		}
		if err != nil {
			return nil, err
		}
		lines[name] = key.Node.Line
	}
	for _, base := range bases {
		inherited, err := base.Members()
		if err != nil {
			return nil, err
		}
		for _, m := range inherited {
			if err := m.Key.spend(); err != nil {
				return nil, err
			}
			if lines[m.Key.Name] == 0 {
				members = append(members, m)
				lines[m.Key.Name] = m.Key.Node.Line
			}
		}
	}
	return members, nil
}

// Field is a key that a mapping may have.
type Field struct {
	// spellings has the usual one first.
	spellings  []string
	read       func(Value) error
	required   bool
	whyRefused string
}

// Optional returns a key that may be left out. Bars separate its spellings, as in "subjects|s".
func Optional(key string, read func(Value) error) Field {
	return Field{spellings: strings.Split(key, "|"), read: read}
}

// Required returns a key that must be there.
func Required(key string, read func(Value) error) Field {
	field := Optional(key, read)
	field.required = true
	return field
}

// Refused returns a key that is known, but is an error. The reason follows its name.
func Refused(key, reason string) Field {
	field := Optional(key, nil)
	field.whyRefused = reason
	return field
}

// Find returns the index of the field with this key, or -1.
func Find(fields []Field, key string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return slices.Contains(f.spellings, key) })
}

// Into returns a field's reader that stores what parse makes of the value.
func Into[T any](target *T, parse func(Value) (T, error)) func(Value) error {
	return func(v Value) (err error) {
		*target, err = parse(v)
		return err
	}
}

// Keep returns a field's reader that stores the value as it is. The target's Node stays nil if the key is left out.
func Keep(target *Value) func(Value) error {
	return Into(target, func(v Value) (Value, error) { return v, nil })
}

// Ignore is a field's reader that takes anything.
func Ignore(Value) error { return nil }

// Fields reads a mapping that may have only these keys. It reads them in this order, whatever the file's.
func (v Value) Fields(fields ...Field) error {
	members, err := v.Members()
	if err != nil {
		return err
	}
	// An unknown key is reported first: it may be the reason why a value is cut short or missing.
	found := make([]*Member, len(fields))
	for _, m := range members {
		at := Find(fields, m.Key.Name)
		switch {
		case v.file.Lenient && (at < 0 || m.Value.IsNull()):
			continue
		case at < 0:
			return v.unknownKey(m, fields)
		case fields[at].whyRefused != "":
			return m.Key.Failf("%s", fields[at].whyRefused)
		case found[at] != nil:
			return m.Key.Failf("means the same as %s on line %d; remove one of the two", found[at].Key.Name, found[at].Key.Node.Line)
		}
		found[at] = &m
	}
	for at, f := range fields {
		if found[at] != nil {
			err = f.read(found[at].Value)
		} else if f.required {
			err = v.Failf("has no %s; add it", f.spellings[0])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var plainKey = lazy.Regexp(`^[\w -]{1,40}$`)

var underscored = strings.NewReplacer("-", "_", " ", "_")

// Snake returns a word in lower case, with underscores for its hyphens and spaces.
func Snake(word string) string { return underscored.Replace(strings.ToLower(word)) }

func (v Value) unknownKey(m Member, fields []Field) error {
	// A comma or a missing space turns a part of a DSN into a key, which must not be shown.
	if !plainKey().MatchString(m.Key.Name) || (v.Node.Style == yaml.FlowStyle && m.Value.IsNull()) {
		return m.Key.Named("this line").
			Failf("has something that is not a key of %s; put a space after each key's colon, "+
				"and quotes around a value with a comma", v.Name)
	}
	var keys []string
	for _, f := range fields {
		if f.whyRefused == "" {
			keys = append(keys, f.spellings[0])
		}
	}
	spelled := Snake(m.Key.Name)
	nearest := slices.MinFunc(keys, func(a, b string) int { return editDistance(spelled, a) - editDistance(spelled, b) })
	if editDistance(spelled, nearest) <= min(2, len(nearest)/2) {
		return m.Key.Failf("is not a key of %s; did you mean %s?", v.Name, nearest)
	}
	return m.Key.Failf("is not a key of %s; check its indentation, or use one of: %s", v.Name, strings.Join(keys, ", "))
}

// editDistance counts the letters to add, drop or change to get from a to b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
