// Command bench times the built binary beside a peer script, against the sandbox.
//
// It prints a Markdown table for each group, and then each target as met or missed.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/acceptance/suite/launch"
)

type group struct {
	name   string
	run    func(*bench) error
	header string
	// runs is how often a case is timed, unless the flag says otherwise.
	runs int
}

const costHeader = "| Case | Program | Calls | MB sent | CPU s | Peak MiB | Seconds |\n|---|---|--:|--:|--:|--:|--:|"

// Groups run in this order. Those that hold a sandbox in this process come last, as it would count toward a child's peak memory.
var groups = []group{
	{"write", benchWrite, costHeader, 5},
	{"read", benchRead, costHeader, 5},
	{"files", benchFiles, costHeader, 3},
	{"start", benchStart, costHeader, 5},
	{"shapes", benchShapes, shapesHeader, 3},
	{"scale", benchScale, costHeader, 5},
	{"overflow", benchOverflow, costHeader, 1},
	{"latency", benchLatency, costHeader, 1},
	{"refresh", benchRefresh, costHeader, 5},
	{"refresh-latency", benchRefreshLatency, costHeader, 1},
	{"refresh-scale", benchRefreshScale, costHeader, 1},
	{"refresh-shapes", benchRefreshShapes, costHeader, 1},
	{"sync", benchSync, costHeader, 3},
	{"sync-shapes", benchSyncShapes, syncShapeHeader, 1},
	{"sync-scale", benchSyncScale, costHeader, 1},
	{"commands", benchCommands, costHeader, 1},
	{"pod", benchPod, costHeader, 3},
	{"pod-shapes", benchPodShapes, costHeader, 1},
	{"realtime", benchRealtime, delayHeader, 1},
	{"load", benchLoad, loadHeader, 1},
	{"sync-bulk", benchSyncBulk, bulkHeader, 1},
	{"slice", benchSlice, sliceHeader, 1},
	{"quota", benchQuota, "At Google's quota, with modelled latency.", 1},
}

type flags struct {
	runs, edits, rows, triples int
	duration                   time.Duration
	showLog                    bool
	cases                      *regexp.Regexp
}

func main() {
	f := flags{cases: regexp.MustCompile("")}
	flag.TextVar(f.cases, "cases", f.cases, "a pattern for the cases of refresh-shapes and quota, such as '^S[12] plain'")
	flag.IntVar(&f.runs, "runs", 0, "how often to time each case, in place of 1 to 5 times by group; the median counts")
	flag.IntVar(&f.edits, "edits", 200, "single edits each way in realtime and pod; larger pods get fewer")
	flag.IntVar(&f.rows, "rows", 0, "the one size of table for realtime, in place of 1,000 and 100,000, and for quota, in place of 60")
	flag.IntVar(&f.triples, "triples", 0, "the one size of resource for pod, in place of 1,000, 10,000 and 100,000")
	flag.DurationVar(&f.duration, "duration", 2*time.Minute, "how long load writes, and slice and the busy cases of quota edit")
	flag.BoolVar(&f.showLog, "log", false, "show the log of a running agent")
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run ./acceptance/bench [flags] [%s]...\n", strings.Join(names, "|"))
		flag.PrintDefaults()
	}
	flag.Parse()
	unknown := slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) })
	if unknown || f.runs < 0 || f.edits < 1 || f.rows != 0 && f.rows < f.edits || f.triples != 0 && f.triples < triplesPerRow ||
		f.duration < time.Second {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Args(), f); err != nil {
		log.Fatal(err)
	}
}

func run(names []string, f flags) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	// As in the images and the archives.
	if err := os.Setenv("CGO_ENABLED", "0"); err != nil {
		return err
	}
	binary, remove, err := launch.Build()
	if err != nil {
		return err
	}
	defer func() { _ = remove() }()
	b := &bench{ctx: ctx, dir: filepath.Dir(string(binary)), flags: f}
	for _, g := range groups {
		if len(names) > 0 && !slices.Contains(names, g.name) {
			continue
		}
		b.runs = cmp.Or(f.runs, g.runs)
		fmt.Printf("\n## %s\n\n%s\n", g.name, g.header)
		if err := g.run(b); err != nil {
			return err
		}
	}
	fmt.Printf("\n## targets\n\n%s\n", strings.Join(b.verdicts, "\n"))
	return nil
}
