package mysqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	pollInterval = 100 * time.Millisecond
	// pollWindow is how many of a table's newest entries a poll looks at, so that a backlog costs no more.
	pollWindow = 1000
	// A late commit may land below a full window, so such a table is woken at every so many polls.
	backlogPolls = 10
	// answerTimeout ends a listener's wait for a server that has gone silent.
	answerTimeout = 15 * time.Second
)

// poller notices new entries in the log.
type poller struct {
	feeds *feeds
	// log is the log's quoted name, or empty until it is found.
	log string
	// marks sums up each table's entries at the last poll. The highest id would miss a transaction that commits late.
	marks map[string]string
	polls int
}

// poll wakes the audience until a time, or until the connection fails.
func (p *poller) poll(ctx context.Context, s *session, a *audience, until time.Time) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for p.log = ""; ; {
		switch err := p.look(ctx, s, a); {
		case serverError(err).Number == erNoTable:
			p.log, p.marks = "", nil
		case err != nil && !isLostRace(err):
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case now := <-ticker.C:
			if now.After(until) {
				return nil
			}
		}
	}
}

func (p *poller) look(ctx context.Context, s *session, a *audience) error {
	// A table with a feed has no triggers.
	tables := slices.DeleteFunc(a.records(), func(records string) bool { return p.feeds.has(s.fold(records)) })
	if len(tables) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if p.log == "" {
		own, _, err := s.findOwn(ctx)
		p.log = own[logRole]
		if p.log == "" {
			p.marks = nil
			return err
		}
	}
	var selects []string
	for i, table := range tables {
		selects = append(selects, fmt.Sprintf("SELECT %d, COUNT(*), SUM(CRC32(id)) FROM (SELECT id FROM %s FORCE INDEX (table_name) "+
			"WHERE table_name = %s ORDER BY id DESC LIMIT %d) newest", i, p.log, quoteText(s.fold(table)), pollWindow))
	}
	rows, err := s.texts(ctx, strings.Join(selects, " UNION ALL "))
	if err != nil {
		return err
	}
	p.polls++
	marks, changed := map[string]string{}, map[string]bool{}
	for _, row := range rows {
		table, count := tables[number(row[0])], number(row[1])
		marks[table] = row[2]
		changed[table] = count > 0 && row[2] != p.marks[table] || count == pollWindow && p.polls%backlogPolls == 0
	}
	p.marks = marks
	a.wake(func(table string) bool { return changed[table] })
	return nil
}
