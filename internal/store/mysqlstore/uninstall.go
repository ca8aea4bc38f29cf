package mysqlstore

import (
	"context"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/store"
)

// Uninstall implements store.Database. It can be run again after a failure.
func (d *Database) Uninstall(ctx context.Context, table string) (err error) {
	defer annotate(&err, "uninstall from", table)
	return d.withRecords(ctx, table, func(s *session, _ ownTables, t target) error {
		if err := s.claim(ctx, t); err != nil {
			return err
		}
		if err := s.dropTriggers(ctx, t, func(trigger) bool { return true }); err != nil {
			return err
		}
		return s.whileInstalling(ctx, func() error { return s.removeRecords(ctx, t) })
	})
}

func (s *session) removeRecords(ctx context.Context, t target) error {
	own, _, err := s.findOwn(ctx)
	if err != nil || len(own) == 0 {
		return err
	}
	removal := s.script(ctx)
	removal.add("START TRANSACTION")
	var tables []string
	for _, layout := range layouts {
		if own[layout.role] != "" {
			tables = append(tables, own[layout.role])
			removal.add(s.deleteFrom(own[layout.role]) + t.rowsIn(own, layout.role))
		}
	}
	removal.add("COMMIT")
	if err := removal.finish(); err != nil {
		return err
	}
	if needed, err := s.stillNeeded(ctx, own); needed || err != nil {
		return err
	}
	if own[quotaRole] != "" {
		tables = append(tables, own[quotaRole])
	}
	return s.exec(ctx, "DROP TABLE "+strings.Join(tables, ", "))
}

// stillNeeded reports whether any table has records, triggers, or an agent at work on it.
func (s *session) stillNeeded(ctx context.Context, own ownTables) (bool, error) {
	if triggers, err := s.triggers(ctx, triggerPrefix, ""); len(triggers) > 0 || err != nil {
		return true, err
	}
	var probes []string
	for _, r := range []role{conflictsRole, archiveRole, historyRole, baseRole, stateRole} {
		if own[r] != "" {
			probes = append(probes, "EXISTS (SELECT 1 FROM "+own[r]+")")
		}
	}
	opened, err := s.entries(ctx, own)
	if err != nil || slices.ContainsFunc(opened, func(e entry) bool { return e.Binding != store.Binding{Table: e.Table} }) {
		return true, err
	}
	for _, e := range opened {
		probes = append(probes, "IS_USED_LOCK("+s.lockName(s.target(e.Table))+") IS NOT NULL")
	}
	rows, err := s.texts(ctx, "SELECT "+strings.Join(append(probes, "0"), ", "))
	return err != nil || slices.Contains(rows[0], "1"), err
}
