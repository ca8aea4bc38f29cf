package yamlfile

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

// Passage is a scalar in another language, such as a query, in which line breaks count.
type Passage struct {
	// Text has the environment read into it. A block has the line breaks of the file, even after a >.
	Text string
	// Unfolded is set for a block after a >, whose line breaks YAML would have taken out.
	Unfolded bool
	// Joined is set for a quoted scalar of several lines, which YAML has joined.
	Joined bool
}

// closedOnOneLine matches a quoted scalar that ends on its first line.
var closedOnOneLine = lazy.Regexp(`^[^"']*(?:"(?:\\.|[^"\\])*"|'(?:''|[^'])*'(?:[^']|$))`)

// Passage returns the scalar with its line breaks, as far as the file still shows them.
func (v Value) Passage() (p Passage, err error) {
	if p.Text, err = v.Text(); err != nil {
		return p, err
	}
	lines := v.file.splitLines()[v.Node.Line-1:]
	switch v.Node.Style &^ yaml.TaggedStyle {
	case yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle:
		p.Joined = !closedOnOneLine().MatchString(string([]rune(lines[0])[v.Node.Column-1:]))
	case yaml.FoldedStyle:
		p.Unfolded = true
		p.Text, err = v.expand(unfold(lines, v.Node.Value))
	}
	return p, err
}

// unfold returns a folded block as the file has it. The lines start with that of its > or of its anchor.
func unfold(lines []string, folded string) string {
	for !strings.Contains(lines[0], ">") {
		lines = lines[1:]
	}
	lines = lines[1:]
	// Folding changes only white space, so the block ends once all its other characters have been seen.
	end := 0
	for left := countVisible(folded); left > 0 && end < len(lines); end++ {
		left -= countVisible(lines[end])
	}
	return strings.Join(lines[:end], "\n")
}

// countVisible counts the characters that are not white space.
func countVisible(text string) (count int) {
	for _, r := range text {
		if !unicode.IsSpace(r) {
			count++
		}
	}
	return count
}
