package syncconfig

import (
	"slices"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/internal/yamlfile"
)

func (c *Config) readSyncs(list value) error {
	if !list.IsList() || len(list.Node.Content) == 0 {
		return list.Failf("must be a list, with a dash before each entry: - spreadsheet: LINK")
	}
	entries, err := list.Items("this sync")
	if err != nil {
		return err
	}
	lineOf := map[claim]int{}
	for _, entry := range entries {
		s, err := c.readSync(entry)
		if err != nil {
			return err
		}
		for _, claim := range c.claimsOf(s) {
			if line, taken := lineOf[claim]; taken {
				return entry.Failf("and the one on line %d %s", line, claim.clash)
			}
			lineOf[claim] = entry.Node.Line
		}
		c.Syncs = append(c.Syncs, s)
	}
	c.Syncs = agent.Select(c.Syncs)
	return nil
}

func defaultSync() agent.Settings {
	return agent.Settings{
		Conflicts:   merge.LastWriteWins,
		DraftGrace:  agent.DefaultDraftGrace,
		DeleteGrace: agent.DefaultDeleteGrace,
		KeepHistory: agent.DefaultKeepHistory,
	}
}

// syncEntry is a sync that is being read. The keys that depend on its store wait until that is known.
type syncEntry struct {
	agent.Settings
	mysql, solid, addColumns, triggers, credentials, runOn value
	// query and state are those under mysql.
	query store.Setting
	state string
}

func (s *syncEntry) fields() []yamlfile.Field {
	return []yamlfile.Field{
		yamlfile.Required("spreadsheet", yamlfile.Into(&s.Spreadsheet, spreadsheet)),
		yamlfile.Optional("tab", yamlfile.Into(&s.Tab, value.Text)),
		yamlfile.Optional("mysql", yamlfile.Keep(&s.mysql)),
		yamlfile.Optional("solid", yamlfile.Keep(&s.solid)),
		yamlfile.Optional("credentials", yamlfile.Keep(&s.credentials)),
		yamlfile.Optional("run_on", yamlfile.Keep(&s.runOn)),
		yamlfile.Optional("direction", yamlfile.Into(&s.Report, isToSheet)),
		yamlfile.Optional("key", yamlfile.Into(&s.Key, value.Names)),
		yamlfile.Optional("columns", yamlfile.Into(&s.Columns, value.Names)),
		yamlfile.Optional("read_only", yamlfile.Into(&s.ReadOnly, value.Names)),
		yamlfile.Optional("soft_delete", yamlfile.Into(&s.Selection.SoftDelete, setting)),
		yamlfile.Optional("lookups", yamlfile.Into(&s.Selection.Lookups, lookups)),
		yamlfile.Optional("add_columns", yamlfile.Keep(&s.addColumns)),
		yamlfile.Optional("new_columns", yamlfile.Into(&s.NewColumns, choice)),
		yamlfile.Optional("allow", yamlfile.Into(&s.Allow, allowed)),
		yamlfile.Optional("triggers", yamlfile.Keep(&s.triggers)),
		yamlfile.Optional("keep_history", yamlfile.Into(&s.KeepHistory, interval)),
		yamlfile.Optional("conflicts", func(v value) error { return readConflicts(v, &s.Settings) }),
		yamlfile.Optional("time_zone", yamlfile.Into(&s.Zone, zone)),
		yamlfile.Optional("poll", yamlfile.Into(&s.Poll, interval)),
		yamlfile.Optional("draft_grace", yamlfile.Into(&s.DraftGrace, value.Duration)),
		yamlfile.Optional("delete_grace", yamlfile.Into(&s.DeleteGrace, value.Duration)),
		yamlfile.Optional("max_deletes", yamlfile.Into(&s.MaxDeletes, value.Count)),
		yamlfile.Optional("max_cells", yamlfile.Into(&s.MaxCells, value.Count)),
	}
}

func (c *Config) readSync(entry value) (agent.Settings, error) {
	s := syncEntry{Settings: defaultSync()}
	err := entry.Fields(s.fields()...)
	isMySQL := s.mysql.Node != nil
	if err == nil && s.addColumns.Node != nil {
		s.AddColumns, err = choice(s.addColumns)
	}
	if err == nil && s.triggers.Node != nil {
		s.Triggers, err = s.triggers.Flag()
	}
	if err == nil && s.credentials.Node != nil {
		c.ownCredentials[len(c.Syncs)], err = c.path(s.credentials)
	}
	if err == nil && s.runOn.Node != nil {
		s.RunsOn, err = c.otherInstance(s.runOn)
	}
	if err == nil && s.Report {
		err = checkReport(entry, &s)
	}
	selecting, selects := s.Selection.First()
	switch {
	case err != nil:
	case isMySQL && s.solid.Node != nil:
		err = entry.Failf("has both mysql and solid; a tab syncs with one store, so remove one of them")
	case isMySQL && s.runOn.Node != nil && !s.Report:
		err = s.runOn.Failf("is only for solid and direction: to_sheet, since the instances share the other syncs by themselves; remove it")
	case isMySQL:
		err = c.readMySQL(entry, &s)
	case s.solid.Node == nil:
		err = entry.Failf("has no mysql and no solid; add one of them")
	case s.Tab == "":
		err = entry.Failf("has no tab, which solid needs; add tab: NAME")
	case s.Triggers:
		err = s.triggers.Failf("is only for mysql; remove it")
	case selects:
		err = selecting.Refusef("is only for mysql, since a pod's query chooses its rows and columns; remove it")
	case s.AddColumns != nil && *s.AddColumns:
		err = s.addColumns.Failf("cannot be true with solid, where the query makes the columns; remove it")
	default:
		err = c.readSolid(s.solid, &s.Settings)
	}
	return s.Settings, err
}

func (c *Config) readMySQL(entry value, s *syncEntry) error {
	var records value
	err := s.mysql.Fields(
		yamlfile.Required("dsn", yamlfile.Into(&s.Database, c.database)),
		yamlfile.Optional("table", yamlfile.Into(&s.Table, value.Word)),
		yamlfile.Optional("records", yamlfile.Keep(&records)),
		yamlfile.Optional("query", yamlfile.Into(&s.query, setting)),
		yamlfile.Optional("where", yamlfile.Into(&s.Selection.Where, setting)),
		yamlfile.Optional("state", yamlfile.Into(&s.state, c.path)),
	)
	if err == nil && s.Report {
		return c.finishReport(entry, s)
	}
	if err == nil {
		err = checkTwoWay(s)
	}
	if selecting, selects := s.Selection.First(); err == nil && selects && s.Table == "" {
		err = selecting.Refusef("is for a table that exists; add its name under mysql, as table: NAME")
	}
	if err == nil {
		err = c.placeRecords(s.mysql, records, s.Database)
	}
	if err == nil && s.Tab == "" && (s.Table != "" || len(s.Key)+len(s.Columns) > 0) {
		err = entry.Failf("has no tab, so it stands for every visible tab and cannot have table, key or columns; add tab: NAME")
	}
	return err
}

func (c *Config) database(v value) (store.Database, error) {
	dsn, err := v.Secret()
	if err != nil {
		return nil, err
	}
	if c.databases[dsn] == nil {
		database, err := mysqlstore.New(dsn)
		if err != nil {
			return nil, v.Failf("cannot be used: %w", err)
		}
		c.databases[dsn] = database
	}
	return c.databases[dsn], nil
}

func spreadsheet(v value) (string, error) {
	link, err := v.Word()
	if err != nil {
		return "", err
	}
	id, err := gsheets.SpreadsheetID(link)
	if err != nil {
		return "", v.Failf("cannot be used: %w", err)
	}
	return id, nil
}

func zone(v value) (*time.Location, error) {
	name, err := v.Word()
	if err != nil {
		return nil, err
	}
	location, err := valuetype.ParseZone(name)
	if err != nil {
		return nil, v.Failf("%w", err)
	}
	return location, nil
}

// choice reads a switch whose default depends on the table.
func choice(v value) (*bool, error) {
	on, err := v.Flag()
	return &on, err
}

// allowed takes an empty list for a tab that writes nothing.
func allowed(v value) ([]merge.Op, error) {
	ops := []merge.Op{}
	if v.IsList() && len(v.Node.Content) == 0 {
		return ops, nil
	}
	names, err := v.Names()
	for _, name := range names {
		op, known := map[string]merge.Op{"update": merge.Update, "insert": merge.Insert, "delete": merge.Delete}[yamlfile.Snake(name)]
		if !known {
			return nil, v.Failf("must be a list with any of update, insert and delete, such as [update, insert]")
		}
		ops = append(ops, op)
	}
	return ops, err
}

func interval(v value) (time.Duration, error) {
	duration, err := v.Duration()
	if err == nil && duration == 0 {
		err = v.Failf("must be more than zero, such as 3s")
	}
	return duration, err
}

func readConflicts(v value, s *agent.Settings) error {
	if !v.IsMap() {
		return yamlfile.Into(&s.Conflicts, policy)(v)
	}
	members, err := v.Members()
	if err != nil {
		return err
	}
	s.ColumnConflicts = map[string]merge.Policy{}
	for _, m := range members {
		chosen, err := policy(m.Value.Named("a policy in conflicts"))
		if err != nil {
			return err
		}
		if m.Key.Name == "default" {
			s.Conflicts = chosen
		} else {
			s.ColumnConflicts[m.Key.Name] = chosen
		}
	}
	return nil
}

func policy(v value) (merge.Policy, error) {
	name, err := v.Word()
	chosen := merge.Policy(yamlfile.Snake(name))
	if err == nil && !slices.Contains([]merge.Policy{merge.LastWriteWins, merge.SheetWins, merge.StoreWins}, chosen) {
		err = v.Failf("must be %s, %s or %s", merge.LastWriteWins, merge.SheetWins, merge.StoreWins)
	}
	return chosen, err
}
