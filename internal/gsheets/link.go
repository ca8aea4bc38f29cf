package gsheets

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

var (
	idInPath  = lazy.Regexp(`(?:/d/|/v4/spreadsheets/)([\w-]+)`)
	idInQuery = lazy.Regexp(`[?&](?:id|key)=([\w-]+)`)
	// An id that was copied with the rest of its link still counts as bare.
	bareID = lazy.Regexp(`^([\w-]+)(?:/(?:edit|view)?)?(?:[?#].*)?$`)
)

// SpreadsheetID returns the id in a link of any shape, or a bare id.
func SpreadsheetID(link string) (string, error) {
	link = strings.Trim(link, " \t\r\n\u00a0\u200b\u200e\uFEFF\"'“”‘’<>")
	// Mail and chat programs wrap a link in another.
	if unwrapped, err := url.PathUnescape(link); err == nil {
		link = unwrapped
	}
	if strings.Contains(link, "/d/e/") {
		return "", errors.New(
			"this is a 'Publish to web' link, which does not hold the id; open the spreadsheet and copy the link from the address bar",
		)
	}
	for _, pattern := range []*regexp.Regexp{idInPath(), bareID(), idInQuery()} {
		if match := pattern.FindStringSubmatch(link); match != nil {
			return match[1], nil
		}
	}
	return "", errors.New(
		"this is neither an id nor a link to a spreadsheet; copy the link from the address bar: https://docs.google.com/spreadsheets/d/…",
	)
}

// Link returns the address of a spreadsheet.
func Link(spreadsheet string) string {
	return "https://docs.google.com/spreadsheets/d/" + spreadsheet + "/edit"
}

// TabLink returns the address of a tab.
func TabLink(spreadsheet string, tab int64) string {
	return fmt.Sprint(Link(spreadsheet), "#gid=", tab)
}
