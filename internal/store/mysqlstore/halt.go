package mysqlstore

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// haltPart of sync_state has the halt's details.
const haltPart = -2

// savedDetails names its plan, since an earlier release replaces the halt and leaves the details.
type savedDetails struct {
	Plan    string             `json:"plan"`
	Details *store.HaltDetails `json:"details"`
}

// haltColumns selects, from sync_bindings, what haltOf takes.
func haltColumns(own ownTables) string {
	details := "NULL"
	if own[stateRole] != "" {
		details = fmt.Sprintf("(SELECT data FROM %[1]s WHERE %[1]s.table_id = %s.table_id AND part = %d)",
			own[stateRole], own[bindingsRole], haltPart)
	}
	return "halt_plan, halt_reason, verdict, " + details
}

func haltOf(row []string) store.Halt {
	halt := store.Halt{Plan: row[0], Reason: row[1], Verdict: merge.Verdict(row[2])}
	// Details that are missing or cannot be read are made anew by the next cycle.
	var saved savedDetails
	if json.Unmarshal([]byte(row[3]), &saved) == nil && saved.Plan == halt.Plan {
		halt.Details = saved.Details
	}
	return halt
}

// saveHalt adds a halt to a transaction, as store.Halt.Replacing has it.
func (s *openTable) saveHalt(out *script, halt store.Halt) error {
	// The verdict is set first, while halt_plan has its old value.
	out.add(fmt.Sprintf("UPDATE %s SET verdict = IF(halt_plan = %[2]s AND verdict <> '', verdict, %[3]s), "+
		"halt_plan = %[2]s, halt_reason = %[4]s WHERE table_name = %[5]s",
		s.own[bindingsRole], quoteText(halt.Plan), quoteText(string(halt.Verdict)), quoteText(halt.Reason), quoteText(s.records)))
	details, err := json.Marshal(savedDetails{halt.Plan, halt.Details})
	if err != nil {
		return err
	}
	// Quoting may double them. A server that takes no packet of that size must still get the halt.
	if !s.fits(2*len(details) + 1024) {
		details = nil
	}
	s.savePart(out, haltPart, details)
	return nil
}

// Decide implements store.Database.
func (d *Database) Decide(ctx context.Context, table, plan string, verdict merge.Verdict) (found store.Halt, err error) {
	defer annotate(&err, "record the verdict on", table)
	err = d.withRecords(ctx, table, func(s *session, own ownTables, t target) error {
		if own[bindingsRole] == "" {
			return nil
		}
		binding := t.rowsIn(own, bindingsRole)
		// The agent may be in the middle of a long commit. The details are read after the wait for it, and without a lock.
		rows, err := s.texts(ctx, "SET innodb_lock_wait_timeout = 60; START TRANSACTION; SELECT 1 FROM "+binding+" FOR UPDATE")
		if err != nil || len(rows) == 0 {
			return err
		}
		if rows, err = s.texts(ctx, "SELECT "+haltColumns(own)+" FROM "+binding); err != nil {
			return err
		}
		found = haltOf(rows[0])
		if !found.Awaits(plan) {
			return nil // the end of the session ends the transaction
		}
		return s.exec(ctx, fmt.Sprintf("UPDATE %s SET verdict = %s WHERE table_name = %s; COMMIT",
			own[bindingsRole], quoteText(string(verdict)), quoteText(t.records)))
	})
	return found, err
}
