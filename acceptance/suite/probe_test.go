package suite

import (
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/acceptance/suite/launch"
)

// TestProbe runs the probe command, and fails only for a difference that sheetsync does not cope with.
func TestProbe(t *testing.T) {
	s := begin(t)
	// The command keeps to its own tabs, and the fence's pacing would spoil its races and timings.
	s.apiURL = s.baseURL
	if s.sandbox != nil {
		listener := httptest.NewServer(s.sandbox)
		defer listener.Close()
		s.apiURL = listener.URL
	}
	var flags []string
	if live != nil && os.Getenv("SHEETSYNC_PROBE_QUOTA") != "" {
		flags = append(flags, "--use-up-quota")
	}
	r := s.start(launch.Destination, "probe", object{"config": s.config}, flags...)
	output, err := io.ReadAll(r.lines)
	s.must(err)
	report := r.withoutSecrets(output)
	r.finish()
	fmt.Println(report)

	const someDiffer = 3
	if r.exitCode != 0 && (live == nil || r.exitCode != someDiffer) {
		t.Errorf("it exited with %d: %s", r.exitCode, r.complaint)
	}
	s.contains("the report", report, "## As assumed")
	if strings.Contains(report, "## Differences that matter") {
		t.Error("sheetsync relies on something that differs")
	}
	if strings.Contains(report+r.complaint, s.spreadsheet) {
		t.Error("it printed the spreadsheet's id")
	}
}
