package cycle

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/grid"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// judgedFindings returns the findings that the verdict on the saved halt is about, if it has one that still fits.
// asked are the findings that the halt was saved with.
func judgedFindings(accident *merge.Accident, saved store.Halt, asked []merge.Finding) []merge.Finding {
	inTab := func(f merge.Finding) bool { return f.Kind != merge.TableEmptied }
	switch {
	case accident == nil || saved.Verdict == "":
		return nil
	case saved.Plan == accident.ID:
		return accident.Findings
	// An application may never stop deleting. The verdict is then about the rows that it was asked for.
	case !slices.ContainsFunc(slices.Concat(accident.Findings, asked), inTab):
		return asked
	}
	return nil
}

// takeVerdict gives each row the verdict, which it keeps until that has been carried out, however many cycles that takes.
func (p *planner) takeVerdict(ctx context.Context, in *merge.Input, findings []merge.Finding, saved store.Halt) error {
	update := p.memory.Begin()
	for key, verdict := range merge.RowVerdicts(findings, saved.Verdict) {
		known := p.memory.Base.Known(key)
		known.Verdict = verdict
		update.SetBase(key, known)
	}
	if saved.Verdict == merge.Approve {
		update.Conflicts = in.RewoundCells(findings)
	}
	update.Halt = &store.Halt{Details: &store.HaltDetails{Ended: endHalt(saved, saved.Verdict)}}
	update.EndRewind()
	p.memory.State.Findings = nil
	p.log.Info("Carrying out a verdict", "verdict", saved.Verdict, "plan", saved.Plan)
	return update.Save(ctx)
}

// mostEndedHalts is how many a sync remembers.
const mostEndedHalts = 10

// endHalt returns the halts that have ended, with the saved one if there is one.
func endHalt(saved store.Halt, verdict merge.Verdict) []store.EndedHalt {
	details := saved.Detailed()
	if saved.Plan == "" {
		return details.Ended
	}
	kept := details.Ended[max(0, len(details.Ended)+1-mostEndedHalts):]
	return append(slices.Clone(kept), store.EndedHalt{Plan: saved.Plan, Since: details.Since, At: time.Now().UTC(), Verdict: verdict})
}

// nextHalt returns what follows the saved halt, given the accident that there is now, if any.
func nextHalt(saved store.Halt, in merge.Input, accident *merge.Accident) store.Halt {
	switch {
	case accident == nil && saved.Plan == "":
		return saved
	case accident == nil:
		return store.Halt{Details: &store.HaltDetails{Ended: endHalt(saved, "")}}
	}
	details := saved.Detailed()
	if accident.ID != saved.Plan {
		details = store.HaltDetails{Ended: endHalt(saved, "")}
	}
	if details.Since.IsZero() {
		details.Since = time.Now().UTC()
	}
	details.Preview = merge.NewPreview(in, accident)
	return store.Halt{Plan: accident.ID, Reason: accident.Reason, Details: &details}
}

// noteHalt saves and returns the halt for an accident, or ends the saved one if there is none. It brings the input up to date.
func (p *planner) noteHalt(ctx context.Context, in *merge.Input, accident *merge.Accident, saved store.Halt) (halt store.Halt, err error) {
	halt = nextHalt(saved, *in, accident)
	in.Halted = nil
	if accident != nil {
		in.Halted = accident.Findings
		if p.tabIsMissing {
			halt.Reason = "the tab was deleted, and no other is taken for it before a reject; so " + halt.Reason
		}
	} else if saved.Plan != "" {
		p.log.Info("The cause of the halt is gone, so the sync carries on")
	}
	update := p.memory.Begin()
	if !accident.Has(merge.StoreRewound) {
		update.EndRewind()
	}
	if !sameWhenSaved(halt, saved) {
		update.Halt = &halt
	}
	in.Rewound = p.memory.Serial.Rewound()
	p.memory.State.Findings = in.Halted
	if update.Halt == nil && update.Serial == 0 {
		return halt, nil
	}
	return halt, update.Save(ctx)
}

// sameWhenSaved compares two halts as JSON, in which an empty list is like a missing one.
func sameWhenSaved(a, b store.Halt) bool {
	first, firstErr := json.Marshal(a, json.Deterministic(true))
	second, secondErr := json.Marshal(b, json.Deterministic(true))
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

// HaltAdvice gives the reason for a halt, and the ways to end it. flags end each command, and effect says what a verdict does.
func HaltAdvice(halt store.Halt, flags string, effect func(merge.Verdict) string) string {
	way := func(verdict merge.Verdict) string {
		command := strings.TrimSpace(fmt.Sprintf("sheetsync sync %s --plan %s %s", verdict, halt.Plan, flags))
		return fmt.Sprintf("`%s` to %s", command, effect(verdict))
	}
	return fmt.Sprintf("%s. Put that right, or run %s, or %s", halt.Reason, way(merge.Reject), way(merge.Approve))
}

// announce has the first free status cell tell of a halt.
func announce(tab *grid.Tab, layout *binding.Layout, plan *merge.Plan, halt store.Halt) {
	if halt.Plan == "" || layout.Wiped || layout.StatusAt < 0 {
		return
	}
	// All who see the tab read this, so it has no path of the agent's machine. It has no totals either, each change of which would be a
	// write.
	text := "Sync halted: " + HaltAdvice(halt, "", plan.Accident.Meaning) + ". Add the --config and --table of this sync."
	if i := slices.IndexFunc(tab.Parsed, func(row merge.SheetRow) bool { return row.Status == text }); i >= 0 {
		plan.Announce(&tab.Parsed[i], text)
		return
	}
	top := layout.HeaderRow + 1
	for grid.IsPeoples(tab.Row(top).At(layout.StatusAt)) {
		top++
	}
	if top < tab.Info.Rows {
		plan.Announce(&merge.SheetRow{Number: top}, text)
	}
}
