package syncconfig

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/store/reportstore"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
)

// isToSheet reads direction.
func isToSheet(v value) (bool, error) {
	name, err := v.Word()
	direction := yamlfile.Snake(name)
	if err == nil && direction != "both" && direction != "to_sheet" {
		err = v.Failf("must be both or to_sheet")
	}
	return direction == "to_sheet", err
}

// member returns the value of a key of a map that has been read. It has no Node if the map lacks the key.
func member(of value, name string) value {
	members, _ := of.Members() // reading the map has reported its error
	for _, m := range members {
		if m.Key.Name == name {
			return m.Value
		}
	}
	return value{}
}

// checkReport refuses the settings that are about what the sheet does to the store.
func checkReport(entry value, s *syncEntry) error {
	const noUse = "has no use with direction: to_sheet, under which "
	writes := map[string]bool{"allow": s.Allow != nil, "add_columns": s.AddColumns != nil && *s.AddColumns, "triggers": s.Triggers}
	for _, name := range slices.Sorted(maps.Keys(writes)) {
		if writes[name] {
			return member(entry, name).Failf(noUse + "nothing is written to the store; remove one of the two")
		}
	}
	if s.Tab == "" {
		return entry.Failf("has no tab, which direction: to_sheet needs; add tab: NAME")
	}
	if soft := s.Selection.SoftDelete; soft.Text != "" {
		return soft.Refusef(
			noUse + "no row is deleted; to leave out marked rows, add a condition under mysql, as where: deleted_at IS NULL",
		)
	}
	return nil
}

// checkTwoWay refuses the keys of mysql that only a report has.
func checkTwoWay(s *syncEntry) error {
	if query := member(s.mysql, "query"); query.Node != nil {
		return query.Failf("cannot be written to; add direction: to_sheet to the sync, with the key of its rows")
	}
	if state := member(s.mysql, "state"); state.Node != nil {
		return state.Failf("is only for direction: to_sheet, since a two-way sync keeps its records in the database; remove it")
	}
	return nil
}

// finishReport gives a MySQL sync a store that only reads.
func (c *Config) finishReport(entry value, s *syncEntry) (err error) {
	report := mysqlstore.Report{Key: s.Key, Selection: s.Selection}
	key, table := member(entry, "key"), member(s.mysql, "table")
	if key.Node != nil {
		report.KeyPlace.Place = key.Place()
	}
	selecting, selects := s.Selection.First()
	switch records := member(s.mysql, "records"); {
	case records.Node != nil:
		return records.Failf(
			"has no use with direction: to_sheet, which keeps its records in a file; remove it, and name the file with state",
		)
	case s.query.Text == "" && table.Node == nil:
		return s.mysql.Failf("has nothing to show; add table: NAME for a table or a view, or else a query")
	case s.query.Text == "":
		report.Table = store.Setting{Text: s.Table, Place: table.Place()}
	case table.Node != nil:
		return s.mysql.Failf("has both table and query; remove one of them")
	case selects:
		return selecting.Refusef("is for a table; remove it, and let the query do that")
	case key.Node == nil:
		return s.query.Refusef(
			"needs a key, to keep people's cells with their rows; add key to the sync, with the columns that tell the rows apart",
		)
	default:
		report.Query = s.query
		if report.Query.Text, err = mysqlstore.CheckQuery(s.query.Text); err != nil {
			return s.query.Refusef("%v", err)
		}
		s.Table = s.NamedTable()
	}
	path, err := c.statePath(s.mysql, s.state, &s.Settings)
	if err != nil {
		return err
	}
	s.Database = reportstore.New(s.Database.(*mysqlstore.Database).Source(report), path)
	c.states[s.Database] = path
	return nil
}

// statePath returns the absolute path of a sync's state file. named is the one that the config gives, if any.
func (c *Config) statePath(v value, named string, s *agent.Settings) (string, error) {
	path, err := filepath.Abs(cmp.Or(named, c.beside(stateName(s.Spreadsheet, s.Tab))))
	if err != nil {
		return "", v.Failf("has no place for its state: %w", err)
	}
	return path, nil
}
