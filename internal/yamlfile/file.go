// Package yamlfile reads YAML as people write it, within limits of size, nesting and aliases.
//
// Its errors give the file and the line. They quote no value, since any may be a secret.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/userfile"
)

const maxDepth = 100

// File is one reading of a file.
type File struct {
	Path string
	// Name is what messages call the whole, and Needs is the least that it must hold.
	Name, Needs string
	// LookUp reads the environment for ${NAME}. Without it, that is plain text.
	LookUp func(name string) (string, bool)
	// Columns makes errors give the column too.
	Columns bool
	// Lenient passes over keys that are unknown or have no value.
	Lenient bool

	text  []byte
	lines []string
	// visits and expanded count towards the limits on values, and on bytes from the environment.
	visits, expanded int
}

// position returns the file and the line with which a message starts. The column is zero if it is not known.
func (f *File) position(line, column int) string {
	if f.Columns && column > 0 {
		return fmt.Sprintf("%s:%d:%d", f.Path, line, column)
	}
	return fmt.Sprintf("%s:%d", f.Path, line)
}

// lineBreak has all that the YAML parser counts as one.
var lineBreak = lazy.Regexp(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`)

func (f *File) splitLines() []string {
	if f.lines == nil {
		f.lines = lineBreak().Split(string(f.text), -1)
	}
	return f.lines
}

// Parse returns the one YAML document in a file.
func (f *File) Parse(content io.Reader) (root Value, err error) {
	if f.text, err = userfile.ReadText(content, userfile.MaxConfigBytes); err != nil {
		return root, fmt.Errorf("%s cannot be read: %w", f.Path, err)
	}
	if !utf8.Valid(f.text) || bytes.IndexByte(f.text, 0) >= 0 {
		return root, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", f.Path)
	}
	root, err = f.decode(f.text)
	if err == nil || !bytes.ContainsRune(f.text, '?') || bytes.Contains(f.text, []byte(standIn)) {
		return root, err
	}
	// Within brackets the parser ends a value at any ?, as in a URL's query. YAML 1.2 does not.
	if root, err = f.decode(innerQuestionMark().ReplaceAll(f.text, []byte("${1}"+standIn))); err == nil {
		restoreQuestionMarks(root.Node)
	}
	return root, err
}

// standIn is a private-use character that takes the place of a ? while the file is parsed.
const standIn = "\uF8F0"

var innerQuestionMark = lazy.Regexp(`([\w/)=&])\?`)

func restoreQuestionMarks(node *yaml.Node) {
	node.Value = strings.ReplaceAll(node.Value, standIn, "?")
	for _, child := range node.Content {
		restoreQuestionMarks(child)
	}
}

func (f *File) decode(text []byte) (root Value, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root.Node == nil:
			return root, fmt.Errorf("%s is empty; it needs at least %s", f.Path, f.Needs)
		case errors.Is(err, io.EOF):
			return root, root.checkDepth(maxDepth)
		case err != nil:
			return root, f.explainSyntax(err)
		case Value{Node: document.Content[0]}.IsNull():
		case root.Node != nil:
			return root, fmt.Errorf(
				"%s: a second document starts here; remove the --- and join the two",
				f.position(document.Line, document.Column),
			)
		default:
			root = Value{file: f}.child(f.Name, document.Content[0])
		}
	}
}

var errDeep = fmt.Errorf("is nested more than %d levels deep; look for brackets that are never closed", maxDepth)

func (v Value) checkDepth(left int) error {
	if left < 0 {
		return v.Named("this value").Failf("%w", errDeep)
	}
	for _, node := range v.Node.Content {
		if err := (Value{Node: node, file: v.file}).checkDepth(left - 1); err != nil {
			return err
		}
	}
	return nil
}
