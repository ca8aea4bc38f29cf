package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestPodChangesReachARunningAgent(t *testing.T) {
	for name, c := range map[string]struct {
		podConfig
		how string
	}{
		"by WebSocket": {podConfig{poll: "24h"}, `how="WebSocket notifications"`},
		"by polling":   {podConfig{solid: "websockets: false,"}, "websockets are turned off"},
	} {
		t.Run(name, func(t *testing.T) {
			r, rows := newGarden(t, 2, c.podConfig)
			agent := r.newSync().start()
			r.awaitTab(rows...)
			// Each new connection wakes the agent once, which could explain the first changes.
			for n := 2; n < 6; n++ {
				r.change(r.beds, fmt.Sprintf(":b2 :label 'bed%d'", n), fmt.Sprintf(":b2 :label 'bed%d'", n+1))
				r.awaitTab(rows[0], fmt.Sprint("plant2 bed", n+1))
			}
			r.change(r.plants, ":p1 :name 'plant1'@en", ":p1 :name 'fennel'@en")
			r.awaitTab("fennel bed1", "plant2 bed6")
			agent.stop()
			r.contains(agent.stderr.String(), c.how)
		})
	}
}

func TestPodExitCodes(t *testing.T) {
	r, rows := newGarden(t, 2, podConfig{})
	r.contains(r.sync(0, "--once").stdout.String(), `Tab "Plants" and pod plants: in step`)
	r.same("the tab", r.plantRows(), rows)

	r.sheet.Set("Plants", "A2", [][]any{{""}, {"sorrel"}})
	r.contains(r.sync(3, "--once").stdout.String(), "held", "Plants row 2")
	r.same(
		"the plants",
		r.triples(r.plants),
		[]string{`<p1> <bed> <b1>`, `<p1> <name> "plant1"@en`, `<p2> <bed> <b2>`, `<p2> <name> "sorrel"@en`},
	)
	r.sheet.Set("Plants", "A2", [][]any{{"fennel"}})
	r.sync(0, "--once")

	r.solid.Delete(t, r.beds)
	r.contains(r.sync(1, "--once").stderr.String(), r.beds, "no such resource")
	r.configure(podConfig{via: "http://127.0.0.1:1/", solid: "state: another.state,"})
	r.contains(r.sync(1, "--dry-run").stderr.String(), "127.0.0.1:1")
	r.configure(podConfig{solid: "websocket: false,"})
	r.contains(r.sync(1, "--once").stderr.String(), "sync.yaml:3", "websockets")
	r.same("the tab", r.plantRows(), []string{"fennel bed1", "sorrel bed2"})
}

func TestPodDryRunChangesNothing(t *testing.T) {
	r, _ := newGarden(t, 2, podConfig{})
	dryRun := func(words ...string) {
		t.Helper()
		all := func() []any { return []any{r.files(), r.triples(r.plants), r.triples(r.beds), r.server.Stats().Writes} }
		before := all()
		r.contains(r.sync(0, "--dry-run").stdout.String(), words...)
		r.same("the files, the resources and the count of writes", all(), before)
	}
	dryRun("Plants")

	r.sync(0, "--once")
	r.sheet.Set("Plants", "A2", [][]any{{"fennel"}})
	r.change(r.beds, ":b2 :label 'bed2'", ":b2 :label 'north'")
	dryRun("fennel", "north", "in the pod")
	r.sync(0, "--once")
	r.same("the tab", r.plantRows(), []string{"fennel bed1", "plant2 north"})
}

func TestPodCommandsWorkBesideARunningAgent(t *testing.T) {
	r, rows := newGarden(t, 8, podConfig{})
	r.sync(0, "--once")
	r.sheet.Set("Plants", "A2", [][]any{{"from the tab"}})
	r.change(r.plants, ":p1 :name 'plant1'@en", ":p1 :name 'fennel'@en")
	rows[0] = "fennel bed1"
	agent := r.newSync().start()
	r.awaitTab(rows...)
	r.await("the conflict", func() bool { return strings.Contains(r.sync(0, "conflicts").stdout.String(), "from the tab") })

	for _, command := range []string{"--once", "uninstall"} {
		r.contains(r.sync(1, command).stderr.String(), "another agent", ".state")
	}

	awaitHalt := func() {
		r.await("a halt", func() bool { return strings.Contains(strings.Join(r.columns("Plants", "_status"), ""), "halted") })
	}
	plants, beds := r.triples(r.plants), r.triples(r.beds)
	r.solid.Put(t, r.plants, "")
	awaitHalt()
	r.sync(0, "reject")
	r.await("the plants", func() bool { return len(r.triples(r.plants)) == len(plants) })
	r.same("the plants", r.triples(r.plants), plants)
	r.same("the beds", r.triples(r.beds), beds)
	r.await("the end of the halt", func() bool { return !strings.Contains(strings.Join(r.columns("Plants", "_status"), ""), "halted") })

	r.sheet.DeleteRows("Plants", 2, 7)
	awaitHalt()
	r.same("the plants", r.triples(r.plants), plants)
	r.sync(0, "approve", "--table", "plants")
	r.await("the deletes", func() bool { return len(r.triples(r.beds)) == 1 })
	r.same("the plants", r.triples(r.plants), plants[:2])
	r.await("the archive", func() bool { return strings.Count(r.sync(0, "archive", "--json").stdout.String(), "\n") == 7 })
	r.contains(r.sync(0, "archive", "--json").stdout.String(), "plant8", "bed8", "triples of "+r.beds)

	agent.stop()
	r.sync(0, "--once")
}

func TestPodListingsTellLongKeysApart(t *testing.T) {
	r, _ := newGarden(t, 1, podConfig{})
	const long = "<https://pod.example/allotments/north-field/plants#fennel>"
	r.change(r.plants, "", long+" :name 'fennel'; :bed :b1")
	r.sync(0, "--once")
	r.change(r.plants, long+" :name 'fennel'", long+" :name 'dill'")
	r.sheet.Set("Plants", "A3", [][]any{{"anise"}})
	r.sync(0, "--once")
	r.contains(r.sync(0, "conflicts").stdout.String(), "/plants#fennel", "anise", "--json")
}

func TestPodUninstallLeavesOnlyTheData(t *testing.T) {
	r, rows := newGarden(t, 2, podConfig{})
	plants := r.triples(r.plants)
	r.sync(0, "--once")
	r.same("the count of files", len(r.files()), 4)
	r.sheet.Set("Plants", "D2", [][]any{{"Not saved: some reason"}})
	tab, _ := r.sheet.Tab("Plants")
	r.same("the color of a held row", r.sheet.ScreenCell(tab.ID, 1, 3).Fill, "#ffcccc")

	r.contains(r.sync(0, "uninstall").stdout.String(), "Pod plants", "conflict log and archive")
	r.same("the files", slices.Sorted(maps.Keys(r.files())), []string{"credentials.json", "sync.yaml"})
	r.same("the header", r.sheet.Values("Plants")[0], row{"name", "label", "plant"})
	r.same("tabs", r.titles(), []string{"Sheet1", "Plants"})
	r.same("the tab", r.plantRows(), rows)
	r.contains(r.sync(0, "uninstall").stdout.String(), "Nothing to remove")

	// The next sync is a first one.
	r.sheet.Set("Plants", "A2", [][]any{{"fennel"}})
	if log := r.sync(0, "--once").stderr.String(); strings.Contains(log, "Changed the pod") {
		t.Errorf("the log claims a change:\n%s", log)
	}
	r.same("the tab", r.plantRows(), rows)
	r.same("the plants", r.triples(r.plants), plants)
	r.contains(r.sync(0, "conflicts").stdout.String(), "fennel")
}
