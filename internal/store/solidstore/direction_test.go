package solidstore_test

import (
	"testing"

	"github.com/sheetsync/sheetsync/internal/agent"
	"github.com/sheetsync/sheetsync/internal/merge"
)

// editAll syncs three plants under some settings. A person then edits the first, deletes the second, and adds a fourth.
func editAll(t *testing.T, change func(*agent.Settings), check func(w *world, sync func())) {
	story(t, "SELECT * {?s x:name ?name}", []string{`x:a x:name "Ash". x:b x:name "Box". x:c x:name "Cork".`}, func(w *world) {
		sync := func() {
			a := w.agent()
			change(&a.Syncs[0])
			report := a.Once(w.Context())[0]
			w.must(report.Err)
			w.same("the halt", report.Halt.Plan, "")
		}
		sync()
		w.set("B2", "Elm")
		w.set("A5", "urn:x:d", "Date")
		w.sheet.DeleteRows(tab, 2, 1)
		sync()
		check(w, sync)
	})
}

func TestAPodAsAReport(t *testing.T) {
	editAll(t, func(s *agent.Settings) { s.Report = true }, func(w *world, sync func()) {
		const added = "urn:x:d|Date|Not saved: this tab is a report, which has no such row; move it to another tab, or delete it"
		w.holds(0, `a name "Ash"`, `b name "Box"`, `c name "Cork"`)
		w.shows(`urn:x:a|Ash|Conflict: name was "Elm" here, but the pod's value stands (the column is read-only).`,
			"urn:x:c|Cork", added, "urn:x:b|Box")
		w.update(0, `DELETE DATA { x:a x:name "Ash". x:b x:name "Box". x:c x:name "Cork" }`)
		sync()
		w.shows(added)
	})
}

func TestAllowAppliesToAPod(t *testing.T) {
	for op, want := range map[merge.Op][]string{
		merge.Update: {`a name "Elm"`, `b name "Box"`, `c name "Cork"`},
		merge.Insert: {`a name "Ash"`, `b name "Box"`, `c name "Cork"`, `d name "Date"`},
		merge.Delete: {`a name "Ash"`, `c name "Cork"`},
	} {
		editAll(t, func(s *agent.Settings) { s.Allow = []merge.Op{op} }, func(w *world, _ func()) { w.holds(0, want...) })
	}
}
