package tablefile

import (
	"strings"

	"github.com/sheetsync/sheetsync/internal/secret"
)

// A guard is the apostrophe that keeps a spreadsheet from running a field of a delimited file as a formula.
const guard = "'"

// needsGuard knows the starts that Excel, LibreOffice and Sheets take for a formula, also after blanks that some of them drop.
// A text that only looks guarded, such as '=1, needs one too, so that taking one off always gives the text back.
func needsGuard[T string | []byte](text T) bool {
	at := 0
	for at < len(text) && text[at] == guard[0] {
		at++
	}
	for ; at < len(text); at++ {
		if c := text[at]; c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c == '=' || c == '+' || c == '-' || c == '@'
		}
	}
	return false
}

// unguard returns a field of a line without its guard, and counts those that had one.
func (t *Table) unguard(field string, line int, options *Options) string {
	text, found := strings.CutPrefix(field, guard)
	if !found || options.Raw || !needsGuard(text) {
		return field
	}
	t.guarded++
	t.firstGuarded.note(field, line)
	return text
}

func (t *Table) noteGuards() {
	if t.guarded > 0 {
		t.notef("Took off the apostrophe that pull puts before a formula's sign, as in %q in line %d (%d in all); --raw keeps it",
			secret.Excerpt(t.firstGuarded.text, 40), t.firstGuarded.line, t.guarded)
	}
}
