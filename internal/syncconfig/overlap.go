package syncconfig

import (
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
)

// claim is something that only one sync can have: a name within a spreadsheet, a database or the file system.
type claim struct {
	within any
	name   string
	// clash ends a message about two syncs that have it.
	clash string
}

func (c *Config) claimsOf(s agent.Settings) []claim {
	if s.Tab == "" {
		return []claim{{s.Spreadsheet, "", "are both for every tab of one spreadsheet; give one of them a tab"}}
	}
	claims := []claim{{s.Spreadsheet, sheetcell.Fold(s.Tab), "are for the same tab; a tab syncs with one table, so remove one of them"}}
	if s.Selection.Where.Text == "" {
		clash := "are for the same table, and both for all its rows; give one of them a mysql.where, or another mysql.table"
		claims = append(claims, claim{s.Database, s.NamedTable(), clash})
	}
	if path, has := c.states[s.Database]; has {
		// Some file systems ignore letter case.
		claims = append(
			claims,
			claim{nil, strings.ToLower(path), "have the same state file; give one of them another state"},
		)
	}
	return claims
}
