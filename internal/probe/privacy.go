package probe

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/secret"
)

// privacy takes what could identify a user out of the words of Google, a proxy or the network. It is safe for concurrent use.
// The cells in a report need none of it, since the probes wrote them.
type privacy struct {
	secrets secret.Redactor
	// standIns keep the client's advice readable.
	standIns *strings.Replacer
	// telling finds what is not known in advance.
	telling *regexp.Regexp

	mu    sync.Mutex
	names map[string]bool
}

const hidden = "****"

func newPrivacy(google gsheets.Settings) *privacy {
	p := &privacy{names: map[string]bool{}}
	account := google.Credentials
	p.secrets.Conceal(account.Secrets()...)
	p.secrets.Conceal(google.Spreadsheet, account.ClientID)
	standIns := []string{"spreadsheet " + google.Spreadsheet, "the spreadsheet", google.Spreadsheet + " is an", "this is an"}
	if account.Email != "" {
		standIns = append(standIns, account.Email, "the service account")
	}
	p.standIns = strings.NewReplacer(standIns...)
	p.telling = regexp.MustCompile(strings.Join([]string{
		`"(?s:.*)"|\B'(?s:.*)'\B|[“„«](?s:.*)[”“»]`, // from the first quote to the last, since a cell may hold quotes itself
		`[^\s(]+(@|%40)[^\s)]+`,                     // an account
		`\w+://[^\s,)]+`,                            // a link
		`\d+(\.\d+){3}|\[[\da-f]*:[\da-f:]+\]`,      // a machine, by its number
		`(lookup|valid for|not) [\w*-]+(\.[\w-]+)+`, // or by its name
		`projects?[ /:]+[\w-]*[\d-][\w-]*`,          // a Cloud project
		`\d{9,}`,                                    // its number, or a tab's
	}, "|"))
	return p
}

// addName adds a title of people's to what is hidden.
func (p *privacy) addName(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	name = strings.TrimSpace(name)
	if name != "" {
		p.names[name] = true
	}
}

// enableAPI is the one link in the client's own advice.
const enableAPI = "https://console.cloud.google.com/apis/library/sheets.googleapis.com"

func (p *privacy) hide(text string) string {
	text = p.secrets.Redact(p.standIns.Replace(text))
	text = p.telling.ReplaceAllStringFunc(text, func(found string) string {
		if found == enableAPI {
			return found
		}
		return hidden
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	var names []string
	for name := range p.names {
		if strings.Contains(text, name) {
			names = append(names, name)
		}
	}
	// One name may be a part of another.
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, name := range names {
		// A tab called "e" must not take that letter out of every word.
		alone := regexp.MustCompile(`(^|[^a-zA-Z0-9])` + regexp.QuoteMeta(name) + `($|[^a-zA-Z0-9])`)
		for range 2 { // neighbors share the character between them
			text = alone.ReplaceAllString(text, "${1}"+hidden+"${2}")
		}
	}
	return text
}

func (p *privacy) hideIn(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(p.hide(err.Error()))
}
