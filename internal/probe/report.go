package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/terminal"
)

// Report is what a run found. It has no results if the run could not start.
type Report struct {
	Results []Result
	// Calls counts one that had to be sent again only once.
	Calls int
	Took  time.Duration
}

// Result is what became of one assumption.
type Result struct {
	Name, Claim string
	// IfWrong is what goes wrong in sheetsync. It is empty if only the sandbox takes the claim for true.
	IfWrong string
	Verdict Verdict
	// Seen is what Google did, or why nothing was tried.
	Seen string
}

// matters is false for a claim that sheetsync does not need, or finds false by itself and then does without.
func (r Result) matters() bool {
	fallsBack := []string{"gzip", "metadata-id-reused", "reply-holds-new-tab", "reads-side-by-side", "large-batch", "cell-limit-wording"}
	return r.IfWrong != "" && !slices.Contains(fallsBack, r.Name)
}

// Count returns how many results have a verdict.
func (r Report) Count(verdict Verdict) (count int) {
	for _, result := range r.Results {
		if result.Verdict == verdict {
			count++
		}
	}
	return count
}

// String lists the results, the worst first.
func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Of %d assumptions, %d hold, %d differ and %d were not tried. It took %s and %d calls.\n",
		len(r.Results), r.Count(Holds), r.Count(Differs), r.Count(NotTried), r.Took.Round(time.Second), r.Calls)
	section := func(heading string, belongs func(Result) bool) {
		results := slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool { return !belongs(result) })
		if len(results) > 0 {
			fmt.Fprintf(&text, "\n## %s\n\n", heading)
		}
		for _, result := range results {
			text.WriteString(result.entry())
		}
	}
	section("Differences that matter", func(r Result) bool { return r.Verdict == Differs && r.matters() })
	section("Differences that sheetsync copes with", func(r Result) bool { return r.Verdict == Differs && !r.matters() })
	section("Not tried", func(r Result) bool { return r.Verdict == NotTried })
	section("As assumed", func(r Result) bool { return r.Verdict == Holds })
	return text.String()
}

func (r Result) entry() string {
	label := "Seen"
	if r.Verdict == NotTried {
		label = "Why"
	}
	ifWrong := cmp.Or(r.IfWrong, "only the sandbox is off")
	return fmt.Sprintf("- %s (%s): %s\n  %s: %s\n  If wrong: %s\n", r.Name, r.Verdict, r.Claim, label, terminal.Safe(r.Seen), ifWrong)
}
