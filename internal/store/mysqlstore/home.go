package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// longestPrefix leaves room in a table's name for the longest of ours.
const longestPrefix = maxNameLength - len("_sheetsync_conflicts")

// home is the place of the tables in which we keep our records about one database.
type home struct {
	database string
	// prefix starts their names in another database than the application's. So several applications can share that,
	// each with tables of its own.
	prefix string
}

// KeepRecordsIn has our tables live in another database of the server. It comes before any other use.
func (d *Database) KeepRecordsIn(database string) error {
	if database != d.config.DBName {
		d.records = database
	}
	return checkName("database", database)
}

// homeIn returns the home that our tables would have in a database.
func (s *session) homeIn(database string) home {
	database, application := s.fold(database), s.fold(s.database)
	if database == application {
		return home{database: database}
	}
	if letters := []rune(application); len(letters) > longestPrefix {
		hash := fmt.Sprintf("_%016x", digest(application))
		application = string(letters[:longestPrefix-len(hash)]) + hash
	}
	return home{database: database, prefix: application + "_"}
}

// names returns those that a role's table may have, the preferred one first.
func (h home) names(r role) []string {
	return []string{h.prefix + "sync_" + string(r), h.prefix + "sheetsync_" + string(r)}
}

// qualifier goes before the quoted name of one of our tables. It is empty in the application's database, so that our
// triggers follow a dump that is restored under another name.
func (h home) qualifier() string {
	if h.prefix == "" {
		return ""
	}
	return quoteName(h.database) + "."
}

// spellOut names a table in a statement for a person to run, who may be connected to any database.
func (h home) spellOut(table string) string { return quoteName(h.database) + "." + quoteName(table) }

// checkNotMoved fails if the records are in another place than the config says, as far as the account can see. To go on
// would be a first sync, without the base and the history. Without a name, the target stands for any table.
func (s *session) checkNotMoved(ctx context.Context, own ownTables, t target) error {
	if has, err := s.hasState(ctx, own, t); has || err != nil {
		return err
	}
	homes, err := s.otherHomes(ctx)
	if err != nil {
		return err
	}
	inUse, err := s.hasState(ctx, own, target{})
	if err != nil {
		return err
	}
	if !inUse {
		// Records that a new sync made here would be in the way of the others'.
		t = target{}
	}
	for _, other := range homes {
		theirs, _, err := s.findOwnIn(ctx, other)
		if err != nil {
			return err
		}
		has, err := s.hasState(ctx, theirs, t)
		switch {
		case has && inUse:
			return refusef("%s. Both have records, so to move, first run `sync uninstall` with that setting, which deletes the history",
				s.wayBackTo(other))
		case has:
			return refusef("%s, or stop the agents and move them: %s", s.wayBackTo(other), s.moveStatements(own, other, theirs))
		case err != nil && !isDenied(err):
			return err
		}
	}
	return nil
}

func (s *session) hasState(ctx context.Context, own ownTables, t target) (bool, error) {
	from := own[stateRole]
	if from == "" {
		return false, nil
	}
	if t.name != "" {
		from = t.rowsIn(own, stateRole)
	}
	rows, err := s.texts(ctx, "SELECT 1 FROM "+from+" LIMIT 1")
	return len(rows) > 0, err
}

// otherHomes returns the places that may have records about the application's database, beside the configured one.
func (s *session) otherHomes(ctx context.Context) (homes []home, err error) {
	names := slices.Concat(s.homeIn(s.database).names(stateRole), s.homeIn("").names(stateRole))
	rows, err := s.texts(ctx, "SELECT table_schema, table_name FROM information_schema.tables "+
		"WHERE table_name IN ("+joinMap(names, ",", quoteText)+") ORDER BY 1")
	for _, row := range rows {
		if h := s.homeIn(row[0]); h != s.home && slices.Contains(h.names(stateRole), s.fold(row[1])) {
			homes = append(homes, h)
		}
	}
	return homes, err
}

func (s *session) wayBackTo(other home) string {
	way := "set mysql.records to " + other.database
	if other.prefix == "" {
		way = "take mysql.records out"
	}
	return fmt.Sprintf("the records of the syncs of %s are in database %s, and the config now has them in %s; %s",
		s.database, other.database, s.home.database, way)
}

// moveStatements put the tables of another home in the place of ours, which are missing or unused.
func (s *session) moveStatements(own ownTables, other home, theirs ownTables) string {
	var unused, moves []string
	for _, layout := range layouts {
		for i, name := range s.home.names(layout.role) {
			if own[layout.role] == s.home.qualifier()+quoteName(name) {
				unused = append(unused, s.home.spellOut(name))
			}
			if former := other.names(layout.role)[i]; theirs[layout.role] == other.qualifier()+quoteName(former) {
				moves = append(moves, other.spellOut(former)+" TO "+s.home.spellOut(name))
			}
		}
	}
	statements := "RENAME TABLE " + strings.Join(moves, ", ")
	if unused != nil {
		statements = "DROP TABLE " + strings.Join(unused, ", ") + "; " + statements
	}
	return statements
}
