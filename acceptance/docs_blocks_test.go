package acceptance

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// pages returns the text of each page by its path from the root.
func pages(t *testing.T) map[string]string {
	all, root := map[string]string{}, os.DirFS("..")
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "examples/*/*.md"} {
		names, _ := fs.Glob(root, pattern) // the patterns are well formed
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			all[name] = string(text)
		}
	}
	return all
}

// block is a fenced block, or one command of a console block.
type block struct {
	line           int
	language, text string
	// output is nil unless the page shows what the block prints.
	output *string
}

func (b block) checksum() string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(b.text))) }

var fenced = regexp.MustCompile("(?ms)^( *)(?:```|~~~)([^\n]*)\n(.*?)^ *(?:```|~~~)$")

func blocksOf(page string) (blocks []block) {
	previousEnd := 0
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		indent := page[at[2]:at[3]]
		b := block{line: 1 + strings.Count(page[:at[0]], "\n"), language: page[at[4]:at[5]]}
		for line := range strings.Lines(page[at[6]:at[7]]) {
			b.text += strings.TrimPrefix(line, indent)
		}
		followsCommands := len(blocks) > 0 && blocks[len(blocks)-1].language == "sh" && strings.TrimSpace(page[previousEnd:at[0]]) == ""
		previousEnd = at[1]
		switch {
		case b.language == "" && followsCommands:
			blocks[len(blocks)-1].output = &b.text
		case b.language == "console" && strings.HasPrefix(b.text, "$ "):
			for _, exchange := range regexp.MustCompile(`(?m)^\$ `).Split(b.text, -1)[1:] {
				command, output, _ := strings.Cut(exchange, "\n")
				blocks = append(blocks, block{b.line, "sh", command + "\n", &output})
			}
		default:
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// wantShown compares what a page shows, in which … stands for any text in a line, with the real thing.
func (r *rig) wantShown(shown, actual string) {
	r.Helper()
	if !regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(shown), "…", ".*") + `$`).MatchString(actual) {
		r.Fatalf("the page shows\n%s\nin place of\n%s", shown, actual)
	}
}
