package syncconfig

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
)

// selection says which rows and columns a tab shows. If it has both, the fields win.
type selection struct {
	query, fields value
	// prefixes need no declaration.
	prefixes map[string]string
}

func (s selection) parse(owner value, base string) (*sparql.Query, error) {
	// The preamble takes the first line, even if it is empty.
	var preamble strings.Builder
	for name, iri := range s.prefixes {
		fmt.Fprintf(&preamble, "PREFIX %s: <%s> ", name, iri)
	}
	parse := func(text string) (*sparql.Query, *sparql.Error) {
		query, err := sparql.Parse(preamble.String()+"\n"+text, base)
		failure, _ := errors.AsType[*sparql.Error](err)
		return query, failure
	}
	switch {
	case s.fields.Node != nil:
		text, err := s.spellFields()
		if err != nil {
			return nil, err
		}
		query, failure := parse(text)
		if failure != nil {
			return nil, s.fields.Failf("cannot be used: %s", failure.Reason)
		}
		return query, nil
	case s.query.Node != nil:
		passage, err := readQuery(s.query)
		if err != nil {
			return nil, err
		}
		query, failure := parse(passage.Text)
		if failure != nil {
			return nil, s.query.Failf("at its line %d: %s", max(failure.Line-1, 1), failure.Reason)
		}
		return query, nil
	}
	return nil, owner.Failf("has no query and no fields; add one of them")
}

// opaque matches the parts of a query in which a # is not a comment, and comments.
var opaque = lazy.Regexp(`(?s)""".*?"""|'''.*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|<[^<>\s]*>|\\.|#[^\n]*`)

// readQuery refuses a query whose meaning depends on how YAML joins its lines.
func readQuery(v value) (yamlfile.Passage, error) {
	const advice = "write query: | and then the query on lines of its own"
	passage, err := v.Passage()
	if err != nil {
		return passage, err
	}
	for _, part := range opaque().FindAllString(passage.Text, -1) {
		switch {
		case passage.Joined && part[0] == '#':
			return passage, v.Failf("has a # comment, and YAML joins the lines after it to the comment; " + advice)
		case passage.Unfolded && strings.Contains(part, "\n"):
			return passage, v.Failf("has a string that is not closed on its line, and after > YAML joins lines; close it, or " + advice)
		}
	}
	return passage, nil
}

// column is a variable, and the predicate that leads to it from ?s.
type column struct{ name, predicate string }

func (s selection) spellFields() (string, error) {
	var required, optional []column
	seen := map[string]bool{}
	read := func(v value) ([]column, error) { return s.readColumns(v, seen) }
	err := s.fields.Fields(
		yamlfile.Optional("required", yamlfile.Into(&required, read)),
		yamlfile.Optional("optional", yamlfile.Into(&optional, read)),
	)
	if err != nil {
		return "", err
	}
	if len(seen) == 0 {
		return "", s.fields.Failf("names no column; add some under required or optional")
	}
	lines := []string{"SELECT DISTINCT * WHERE {"}
	for _, c := range required {
		lines = append(lines, fmt.Sprintf("?s %s ?%s .", c.predicate, c.name))
	}
	if len(required) == 0 {
		// OPTIONALs alone would find only the subjects that have the first.
		var branches []string
		for _, c := range optional {
			branches = append(branches, fmt.Sprintf("{ ?s %s [] }", c.predicate))
		}
		lines = append(lines, strings.Join(branches, " UNION "))
	}
	for _, c := range optional {
		lines = append(lines, fmt.Sprintf("OPTIONAL { ?s %s ?%s }", c.predicate, c.name))
	}
	return strings.Join(append(lines, "}"), "\n"), nil
}

func (s selection) readColumns(list value, seen map[string]bool) (columns []column, err error) {
	items, err := list.Items(list.Name)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		members, err := item.Members()
		if err != nil {
			return nil, err
		}
		for _, m := range members {
			name := strings.TrimPrefix(m.Key.Name, "?")
			field := m.Key.Named("this field")
			switch {
			case !sparql.IsVariable(name):
				return nil, field.Failf("has a name that is no SPARQL variable; use only letters, digits and _, as in date_of_birth")
			case name == "s":
				return nil, field.Failf("is named s, like the column of the subjects; give it another name")
			case seen[name]:
				return nil, field.Failf("has the name of another; rename or remove one of the two")
			}
			predicate, err := s.predicate(m.Value.Named("this predicate"))
			if err != nil {
				return nil, err
			}
			columns = append(columns, column{name, predicate})
			seen[name] = true
		}
	}
	return columns, nil
}

// step matches one predicate of a path. Nothing that it matches can end the triple pattern and so alter the query.
const step = `\^?(?:<[^\x00-\x20<>"{}|^\x60\\]*>|a|([\w-]+):[\w-]+)`

var (
	steps     = lazy.Regexp(step)
	wholePath = lazy.Regexp(`^` + step + `(?: */ *` + step + `)*$`)
	bareURL   = lazy.Regexp(`^(?i:[a-z]+://|urn:)[^<>]*$`)
)

func (s selection) predicate(v value) (string, error) {
	path, err := v.Word()
	if err != nil {
		return "", err
	}
	if bareURL().MatchString(path) {
		path = "<" + path + ">"
	}
	valid := wholePath().MatchString(path)
	for _, match := range steps().FindAllStringSubmatch(path, -1) {
		valid = valid && (match[1] == "" || s.prefixes[match[1]] != "")
	}
	if !valid {
		return "", v.Failf("must be a whole IRI without spaces, such as <http://schema.org/name>; for prefixes or more, write a query")
	}
	return path, nil
}
