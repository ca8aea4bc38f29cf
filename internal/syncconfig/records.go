package syncconfig

import (
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/mysqlstore"
)

// placedRecords is where a sync, on some line, keeps the records of its DSN. An empty database stands for the DSN's own.
type placedRecords struct {
	database string
	line     int
}

// placeRecords takes a sync's mysql, and the records under that if it has any. The syncs of one DSN must agree on them.
func (c *Config) placeRecords(mysql, records value, database store.Database) (err error) {
	placed := placedRecords{line: mysql.Node.Line}
	if records.Node != nil {
		if placed.database, err = records.Word(); err != nil {
			return err
		}
	}
	first, known := c.records[database]
	switch {
	case known && first.database != placed.database:
		return mysql.Failf("has the same dsn as the one on line %d, but other records; give both the same", first.line)
	case known:
		return nil
	case records.Node != nil && database.(*mysqlstore.Database).KeepRecordsIn(placed.database) != nil:
		return records.Failf("must be the name of a database on the same server, of at most 64 characters")
	}
	c.records[database] = placed
	return nil
}
