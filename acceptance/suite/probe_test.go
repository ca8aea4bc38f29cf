package suite

import (
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/acceptance/suite/launch"
	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// probe runs that command, and returns its report.
func (s *story) probe(flags ...string) (*run, string) {
	// The command keeps to its own tabs, and the fence's pacing would spoil its races and timings.
	s.apiURL = s.baseURL
	if s.sandbox != nil {
		listener := httptest.NewServer(s.sandbox)
		defer listener.Close()
		s.apiURL = listener.URL
	}
	r := s.start(launch.Destination, "probe", object{"config": s.config}, flags...)
	output, err := io.ReadAll(r.lines)
	s.must(err)
	report := r.withoutSecrets(output)
	r.finish()
	if strings.Contains(report+r.complaint, s.spreadsheet) {
		s.Error("it printed the spreadsheet's id")
	}
	return r, report
}

const someDiffer, relevantDifferences = 3, "## Differences that matter"

// Against Google, TestProbe fails only for a difference that sheetsync does not cope with.
func TestProbe(t *testing.T) {
	s := begin(t)
	var flags []string
	if live != nil && os.Getenv("SHEETSYNC_PROBE_QUOTA") != "" {
		flags = append(flags, "--use-up-quota")
	}
	r, report := s.probe(flags...)
	fmt.Println(report)
	if r.exitCode != 0 && (live == nil || r.exitCode != someDiffer) {
		t.Errorf("it exited with %d: %s", r.exitCode, r.complaint)
	}
	s.contains("the report", report, "## As assumed")
	if strings.Contains(report, relevantDifferences) {
		t.Error("sheetsync relies on something that differs")
	}
}

func TestProbeTellsByItsExitCode(t *testing.T) {
	if live != nil {
		t.Skip("this needs the sandbox's switches")
	}
	t.Parallel()
	s := newStory(t, siteFor(t, sandbox.Options{Assume: sandbox.Assumptions{PasteParsesText: true, RejectGzip: true}}))
	r, report := s.probe()
	s.same("the exit code", r.exitCode, someDiffer)
	s.contains("the report", report, relevantDifferences+"\n\n- paste-keeps-text (differs)", "copes with\n\n- gzip (differs)")

	s.sandbox.Open(s.spreadsheet).SetAccess(sandbox.Viewer)
	r, report = s.probe()
	s.same("a viewer's exit code and report", row{r.exitCode, report}, row{1, ""})
	s.contains("the complaint", r.complaint, "can only view")
}
