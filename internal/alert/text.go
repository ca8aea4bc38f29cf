package alert

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/merge"
)

const (
	// longestText is the most that Discord takes. Slack and the others take more.
	longestText = 2000
	// mostListed is how many syncs a section names, if there is room.
	mostListed = 10
	// A name and the effect of a verdict are cut to so many characters.
	longestName, longestEffect = 50, 200
)

// sections are in the order of the message. Each says what has happened to one sync or to several, and what to do.
var sections = []struct {
	news            news
	one, many, toDo string
}{
	{
		halted, "has halted, since some changes look like an accident", "have halted, since some changes look like an accident",
		"Other changes go on. Put it right in the tab, or decide on the status page or with `sheetsync sync reject` or `approve`. " +
			"The tab's status column has the reason.",
	},
	{
		failing, "keeps failing", "keep failing",
		"Changes wait meanwhile, and the sync tries again. The agent's log has the error, and how to mend it.",
	},
	{
		holding, "keeps holding rows", "keep holding rows",
		"Other rows go on. The tab's status column says what is wrong with each; mend that, and the row syncs.",
	},
	{news: well, one: "is well again", many: "are well again"},
	{moved, "now runs on another instance", "now run on another instance", "That one tells of any further trouble."},
	{news: gone, one: "has ended, since its tab is gone", many: "have ended, since their tabs are gone"},
}

// text names as many of the syncs as there is room for.
func (b bulletin) text(redact func(string) string) (text string) {
	for listed := mostListed; listed >= 0; listed-- {
		text = b.listing(listed, speller(redact))
		if utf8.RuneCountInString(text) <= longestText {
			break
		}
	}
	return text
}

func (b bulletin) listing(listed int, spell speller) string {
	var paragraphs []string
	for _, section := range sections {
		records := b[section.news]
		if len(records) == 0 {
			continue
		}
		lines := []string{fmt.Sprintf("sheetsync: %d syncs %s.", len(records), section.many)}
		if len(records) == 1 {
			lines[0] = fmt.Sprintf("sheetsync: a sync %s.", section.one)
		}
		for _, r := range records[:min(len(records), listed)] {
			lines = append(lines, "• "+spell.subject(r.sync)+spell.detail(section.news, r.sync))
		}
		if listed > 0 && len(records) > listed {
			lines = append(lines, fmt.Sprintf("• and %d more", len(records)-listed))
		}
		paragraphs = append(paragraphs, strings.TrimSpace(strings.Join(append(lines, section.toDo), "\n")))
	}
	return strings.Join(paragraphs, "\n\n")
}

// speller puts names into a message. It is the function that takes the secrets out of them.
type speller func(string) string

func (spell speller) subject(s status.SyncStatus) string {
	subject := "Every tab"
	if s.Table != "" {
		subject = `Tab "` + spell.plain(s.Tab, longestName) + `"`
	}
	if s.SpreadsheetTitle != "" {
		subject += ` of "` + spell.plain(s.SpreadsheetTitle, longestName) + `"`
	}
	if s.Table != "" {
		subject += " and " + s.Kind + " " + spell.plain(s.Table, longestName)
	}
	if s.Database != "" {
		subject += " in " + spell.plain(s.Database, longestName)
	}
	return subject
}

func (spell speller) detail(n news, s status.SyncStatus) string {
	service := cmp.Or(s.Wait.For, s.FailedAt)
	preview := s.Halt.Detailed().Preview
	switch {
	case n == halted && preview != nil:
		return ": to approve would " + spell.plain(preview.Describe(merge.Approve, "the "+s.Kind), longestEffect)
	case n == holding && s.HeldRows == 1:
		return ": 1 row"
	case n == holding:
		return fmt.Sprintf(": %d rows", s.HeldRows)
	case n != failing:
		return ""
	case s.Stuck:
		return ": it is stuck, so restart the agent"
	case s.Wait.For != "":
		return ": it is waiting for " + service + ", so check that this can be reached"
	case service != "":
		return ": its calls to " + service + " fail, so check that this can be reached, and the account's rights"
	}
	return ""
}

// plain keeps a text that anyone may have chosen from being a mention, a link or formatting. Chats differ in their markup and
// in how it is escaped, so each sign that one of them may act on is replaced by one that only looks like it.
func (spell speller) plain(text string, longest int) string {
	// The fullwidth forms of ASCII are at this distance from it.
	const toFullwidth = '！' - '!'
	letters := []rune(spell(text))
	if len(letters) > longest {
		letters = append(letters[:longest-1], '…')
	}
	inWord := func(at int) bool {
		return at >= 0 && at < len(letters) && unicode.In(letters[at], unicode.Letter, unicode.Digit)
	}
	var shown strings.Builder
	for at, r := range letters {
		switch {
		case strings.ContainsRune(".．。｡", r):
			// A bare name such as example.com becomes a link, and does so with any of these dots.
			r = '․'
		case unicode.IsSpace(r), !unicode.IsGraphic(r):
			r = ' '
		case r >= utf8.RuneSelf, inWord(at), strings.ContainsRune("-,'()/+%=?!;", r), r == '_' && inWord(at-1) && inWord(at+1):
		default:
			r += toFullwidth
		}
		shown.WriteRune(r)
	}
	return shown.String()
}
