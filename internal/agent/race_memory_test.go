package agent_test

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/receipt"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store/memstore"
	"github.com/sheetsync/sheetsync/internal/store/memstore/memsql"
)

func TestRaceInMemory(t *testing.T) {
	for _, way := range []noticing{byTriggers, byComparison} {
		t.Run(string(way), func(t *testing.T) {
			race(t, historiesOr(60), inMemory(way), 10, "repair", "conflict", "crash", "fault", "paste", "partial cycle", "wrong hint")
		})
	}
}

func TestHistoryReplaysFromItsSeed(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+historiesOr(60)/2; seed++ {
		play := func() []string {
			h := runHistory(t, inMemory(byTriggers), seed, map[string]int{})
			// The ids of hidden tabs count on from one history to the next, and decide nothing.
			log := regexp.MustCompile(`\d{5,}`).ReplaceAllString(h.log.String(), "ID")
			return append(strings.Split(log, "\n"), fmt.Sprint(h.sheet.Values(tab), h.app.records()))
		}
		if diff := cmp.Diff(play(), play()); diff != "" {
			t.Fatalf("seed %d went two ways:\n%.3000s", seed, diff)
		}
	}
}

// receiptOfAHit has every batch seem to have hit what it was aimed at.
func receiptOfAHit(_ context.Context, _ *gsheets.Tab, journal *receipt.Journal) (met receipt.Copy, _ error) {
	for _, text := range journal.Header {
		met.Header = append(met.Header, sheetcell.TextCell(text))
	}
	for i := range journal.Entries {
		entry := &journal.Entries[i]
		row := make(sheetcell.Row, len(journal.Header))
		for _, w := range entry.Cells {
			row[w.At] = w.Cell
		}
		entry.Content = sheetcell.DigestOf(row, journal.Compared)
		met.Rows = append(met.Rows, row)
	}
	return met, nil
}

func TestRaceFailsWithoutReceipts(t *testing.T) {
	setUp := func(h *history) application {
		h.sabotage = func(writer *push.Writer) { writer.Receipts = receiptOfAHit }
		return inMemory(byComparison)(h)
	}
	const tried = 30
	lost := 0
	for seed := range tried {
		faults := strings.Join(runHistory(t, setUp, seed, map[string]int{}).faults, "\n")
		if strings.Contains(faults, "is lost") || strings.Contains(faults, "crossed") {
			lost++
		}
	}
	t.Logf("without receipts, %d of %d histories lost a write or crossed keys", lost, tried)
	if lost < 3 {
		t.Error("the race test does not depend on receipts")
	}
}

// inMemory has a table whose key the store assigns, or one whose key people type.
func inMemory(way noticing) func(*history) application {
	return func(h *history) application {
		h.useMemory()
		h.sync.Triggers = way == byTriggers
		h.sync.Table = pick(h, "numbered", "numbered", "named")
		key := map[string]string{"numbered": "BIGINT AUTO_INCREMENT", "named": "VARCHAR(20)"}[h.sync.Table]
		h.exec(
			"CREATE TABLE " + h.sync.Table + " (id " + key + " PRIMARY KEY, tag VARCHAR(20) NOT NULL, a TEXT, b TEXT, c TEXT, parent INT)",
		)
		return memoryApplication{&mysqlApplication{h: h, table: h.sync.Table, via: memoryConnection{h.memory}}}
	}
}

type memoryConnection struct{ database *memstore.Database }

func (c memoryConnection) Exec(query string, args ...any) (sql.Result, error) {
	_, err := memsql.Run(c.database, query, args...)
	return nil, err
}

// memoryApplication has neither cascades nor transactions.
type memoryApplication struct{ *mysqlApplication }

func (memoryApplication) quirks() []func() { return nil }

func (m memoryApplication) checksums() []string {
	return []string{fmt.Sprint(m.records(), m.h.memory.Writes())}
}
