package suite

import (
	"encoding/json"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xeipuuv/gojsonschema"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

type object = map[string]any

// story is one case: a book, and a config that points the connectors at it.
type story struct {
	*testing.T
	*book
	config object
	// apiURL is the fence, on loopback.
	apiURL string
}

// siteFor gives a case a sandbox of its own, or else its turn at the live spreadsheet.
func siteFor(t *testing.T, options sandbox.Options) *site {
	if live != nil {
		return live
	}
	at, err := sandboxSite(options)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func begin(t *testing.T) *story {
	t.Helper()
	if live == nil {
		t.Parallel()
	}
	return newStory(t, siteFor(t, sandbox.Options{}))
}

// blankTab stands for the empty tab of a new spreadsheet, since none has no tabs.
const blankTab = "blank"

func newStory(t *testing.T, at *site) *story {
	t.Helper()
	s := &story{T: t, book: openBook(t, at)}
	s.do(s.newTab(blankTab).Add(5, 5))
	listener := httptest.NewServer(s.fence)
	t.Cleanup(listener.Close)
	s.config, s.apiURL = s.site.config, listener.URL
	return s
}

// with returns the story under a config with more settings.
func (s *story) with(settings object) *story {
	changed := *s
	changed.config = merged(s.config, settings)
	return &changed
}

func merged(objects ...object) object {
	all := object{}
	for _, members := range objects {
		maps.Copy(all, members)
	}
	return all
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// difference compares values as JSON, so that 1 equals 1.0 and not "1".
func difference(got, want any) string {
	plain := func(value any) (decoded any) {
		decoder := json.NewDecoder(strings.NewReader(encode(value)))
		decoder.UseNumber()
		_ = decoder.Decode(&decoded) // it was just encoded
		if list, isList := decoded.([]any); isList && len(list) == 0 {
			return nil
		}
		return decoded
	}
	return cmp.Diff(plain(want), plain(got), cmpopts.EquateEmpty())
}

func (s *story) same(what string, got, want any) {
	s.Helper()
	if diff := difference(got, want); diff != "" {
		s.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func (s *story) contains(what, text string, words ...string) {
	s.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.Errorf("%s: %q lacks %q", what, text, word)
		}
	}
}

func (s *story) wantTab(name string, rows ...row) {
	s.Helper()
	s.same("tab "+name, s.values(name), rows)
}

// wantRows is wantTab for rows that may be in any order.
func (s *story) wantRows(name string, rows ...row) {
	s.Helper()
	sorted := func(rows []row) []row {
		slices.SortFunc(rows[min(1, len(rows)):], func(a, b row) int { return strings.Compare(encode(a), encode(b)) })
		return rows
	}
	s.same("tab "+name, sorted(s.values(name)), sorted(slices.Clone(rows)))
}

// wantTabs also shows that no hidden tab is left.
func (s *story) wantTabs(names ...string) {
	s.Helper()
	s.same("tabs", slices.Sorted(slices.Values(s.names())), slices.Sorted(slices.Values(names)))
}

// violations lists the ways in which a document breaks a JSON schema. It never quotes a value.
func (s *story) violations(schema, document any) (found []string) {
	s.Helper()
	result, err := gojsonschema.Validate(gojsonschema.NewStringLoader(encode(schema)), gojsonschema.NewStringLoader(encode(document)))
	s.must(err)
	for _, violation := range result.Errors() {
		found = append(found, violation.Field()+": "+violation.Type())
	}
	return found
}
