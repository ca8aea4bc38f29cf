package solidstore_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sheetsync/sheetsync/internal/history"
)

func (w *world) history() (lines []string) {
	w.must(w.agent().History(w.Context(), "", history.Span{}, 0, func(_ string, e history.Entry) error {
		lines = append(lines, fmt.Sprint(e.Action, " ", e.Key, " ", e.Undone))
		return nil
	}))
	return lines
}

// undo takes all back, and wants no step to be skipped, in the preview or after it.
func (w *world) undo() error {
	w.Helper()
	check := func(steps []history.Step) error {
		for _, step := range steps {
			w.same("why "+step.Key+" is skipped", step.Skipped, "")
		}
		return nil
	}
	steps, err := w.agent().Undo(w.Context(), "plants", history.Span{}, check)
	w.must(check(steps))
	return err
}

func (w *world) allTriples() (all [][]string) {
	for resource := range w.settings.Resources {
		all = append(all, w.triples(resource))
	}
	return all
}

const linked = `SELECT ?s ?name ?n ?label { ?s a x:Plant; x:name ?name OPTIONAL { ?s x:n ?n } OPTIONAL { ?s x:bed ?bed . ?bed x:label ?label } } ORDER BY ?s`

// Each row has other kinds of term than its column, and its values in other resources.
var oddTerms = []string{
	`x:a a x:Plant; x:name "ash"@en, "es"@nl; x:n 1.50 . x:b a x:Plant; x:bed x:north . x:c a x:Plant; x:name "fig"; x:bed x:north . x:d a x:Plant; x:name "yew"; x:bed x:south .`,
	`x:b x:name "box"^^x:Code; x:n "007"^^xsd:byte . x:north x:label "N"@de . x:south x:label "S"@fr . x:c x:n "" . x:e x:n 5 .`,
}

func TestUndoRestoresTheVeryTriples(t *testing.T) {
	for name, edits := range map[string][]func(*world){
		"replaced values": {func(w *world) { w.set("B2", "elm\niep", 3); w.set("B3", "bay", 4, "M"); w.set("C4", 9) }},
		"cleared values":  {func(w *world) { w.set("C2", nil); w.set("C3", nil, nil); w.set("D5", nil) }},
		"a shared value":  {func(w *world) { w.set("D3", "M") }, func(w *world) { w.set("D4", "O") }},
		"deleted rows":    {func(w *world) { w.sheet.DeleteRows(tab, 1, 3) }},
		"added rows":      {func(w *world) { w.set("A6", "urn:x:e", "oak"); w.set("A7", "urn:x:f", "fir", 2, "W") }},
		"a retyped key":   {func(w *world) { w.set("A2", "urn:x:aa") }},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, linked, oddTerms, func(w *world) {
				w.syncInStep()
				before := w.allTriples()
				for _, edit := range edits {
					edit(w)
					w.syncInStep()
				}
				if slices.EqualFunc(before, w.allTriples(), slices.Equal) {
					w.Fatal("the edits changed nothing")
				}
				w.must(w.undo())
				w.syncInStep()
				w.same("the pod", w.allTriples(), before)
			})
		})
	}
}

func TestUndoGivesALostBlankNodeAName(t *testing.T) {
	story(t, linked, []string{`x:a a x:Plant; x:name "ash"; x:bed [ x:label "N"@de ] . x:b a x:Plant; x:name "box" .`}, func(w *world) {
		w.syncInStep()
		w.sheet.DeleteRows(tab, 1, 1)
		w.syncInStep()
		w.must(w.undo())
		w.syncInStep()
		w.shows("urn:x:b|box", "urn:x:a|ash||N")
		w.contains(w.triples(0), `label "N"@de`)
	})
}

func TestADeletedRowComesBackWholeWithCtrlZ(t *testing.T) {
	story(t, linked, oddTerms, func(w *world) {
		w.syncInStep()
		before, rows := w.allTriples(), w.sheet.Values(tab)
		w.sheet.DeleteRows(tab, 1, 3)
		w.syncInStep()
		w.same("archived rows", len(w.archive()), 3)
		w.sheet.InsertRows(tab, 1, 3)
		w.sheet.Set(tab, "A2", rows[1:4])
		w.syncInStep()
		w.same("the pod", w.allTriples(), before)
		w.same("the archive", w.archive(), []string{})
	})
}

func TestAnUndoThatIsCutOffIsFinishedByTheNext(t *testing.T) {
	for patch := 1; patch <= 3; patch++ {
		spread(t, func(w *world) {
			before := w.allTriples()
			w.set("B3", "bay")
			w.syncInStep()
			w.sheet.DeleteRows(tab, 2, 1)
			w.syncInStep()
			w.client.Transport = &patchHook{before: func(number int) bool { return number == patch }}
			w.contains(w.undo(), "the reply is lost", "run the undo again")
			w.syncInStep()
			w.must(w.undo())
			w.syncInStep()
			w.same("the pod", w.allTriples(), before)
			w.same("the history", w.history(), []string{"update urn:x:b true", "delete urn:x:b true"})
		})
	}
}

func TestAnUndoThatIsUnderWayIsNoRestoredBackup(t *testing.T) {
	const rows = 6
	var plants string
	for n := range rows {
		plants += fmt.Sprintf(`x:p%d x:name "plant %[1]d" . `, n)
	}
	story(t, threeCells, []string{plants}, func(w *world) {
		w.syncInStep()
		for n := range rows {
			w.set(fmt.Sprint("B", n+2), "oops")
		}
		w.syncInStep()
		w.client.Transport = &patchHook{before: func(number int) bool { return number == 1 }}
		w.contains(w.undo(), "the reply is lost")
		w.syncInStep()
		w.same("the first name", w.sheet.Values(tab)[1][1], any("plant 0"))
	})
}

func TestTheHistoryHasOnlyWritesThatLanded(t *testing.T) {
	spread(t, func(w *world) {
		w.set("B2", "elm")
		w.loseReply(1)
		w.syncInStep()
		w.same("the history after a lost reply", w.history(), []string{"update urn:x:a false"})

		w.sheet.DeleteRows(tab, 1, 1)
		w.beforePatch(1, func() { w.update(1, bedIsMoved) })
		w.syncInStep()
		w.same("the history after a delete that an edit beat", w.history(), []string{"update urn:x:a false"})
	})
}

func TestAFileWithoutAHistoryHasAnEmptyOne(t *testing.T) {
	story(t, threeCells, []string{``, ``}, func(w *world) {
		writeFormat1(w)
		w.same("the history", w.history(), []string{})
	})
}
