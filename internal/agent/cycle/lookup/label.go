package lookup

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
)

// A label is a name alone if that is enough to find its row. Otherwise the id follows, as in "Ann Lee (#7)".
const idStart, idEnd = "(#", ")"

// An id of text may itself have the start of an id.
var idEscaper, idUnescaper = strings.NewReplacer(`\`, `\\`, idStart, `(\#`), strings.NewReplacer(`\\`, `\`, `(\#`, idStart)

type parent struct {
	store.Parent

	// name is as a cell shows it, and key is its nameKey. isCut is set if it was too long.
	name, key string
	isCut     bool
}

func newParent(row store.Parent) parent {
	p := parent{Parent: row}
	name := []rune(row.Name)
	if len(name) > store.MaxNameLength {
		name = append(name[:store.MaxNameLength], '…')
		p.isCut = true
	}
	p.name = tidy(string(name))
	p.key = nameKey(p.name)
	return p
}

// tidy leaves single spaces between words. It takes out control characters too, which Google may drop from a cell.
func tidy(text string) string {
	isGap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u200b' || r == '\ufeff' }
	return strings.Join(strings.FieldsFunc(text, isGap), " ")
}

// nameKey is the same for all the ways in which people type one name.
func nameKey(name string) string { return norm.NFC.String(sheetcell.Fold(tidy(name))) }

func (p parent) label(hasNamesake bool) string {
	if hasNamesake || p.name == "" || p.isCut || strings.Contains(p.name, idStart) {
		return withID(p.name, p.ID)
	}
	return p.name
}

func withID(name, id string) string {
	return strings.TrimPrefix(name+" "+idStart+idEscaper.Replace(id)+idEnd, " ")
}

// cutID undoes withID. The id is empty if the text has none.
func cutID(text string) (name, id string) {
	text, ends := strings.CutSuffix(strings.TrimSpace(text), idEnd)
	start := strings.LastIndex(text, idStart)
	if !ends || start < 0 {
		return "", ""
	}
	return text[:start], idUnescaper.Replace(text[start+len(idStart):])
}
