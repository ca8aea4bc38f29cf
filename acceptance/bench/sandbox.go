package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// sandboxProcess is a running sandbox with one spreadsheet, and any to overflow into.
type sandboxProcess struct {
	cmd              *exec.Cmd
	url, spreadsheet string
	overflow         []string
	of               benchCase
}

// config is the connector's.
func (s *sandboxProcess) config() []byte {
	quota := 60
	if s.of.noQuota {
		quota = 1_000_000
	}
	// A spreadsheet with more cells than Google's gets as much more room for text.
	characters := max(140_000_000, 7*s.of.maxCells)
	const text = `{"spreadsheet_id":%q,"overflow_spreadsheets":[%s],"requests_per_minute":%d,"max_cells":%d,"max_characters":%d,` +
		`"credentials":{"client_id":"a","client_secret":"b","refresh_token":"c"}}`
	return fmt.Appendf(nil, text, s.spreadsheet, strings.Join(s.overflow, ","), quota, s.of.maxCells, characters)
}

func (b *bench) startSandbox(c benchCase) (s *sandboxProcess, err error) {
	c.maxCells = cmp.Or(c.maxCells, 20_000_000)
	args := []string{"sandbox", "--listen", "127.0.0.1:0", "--max-cells", strconv.Itoa(c.maxCells)}
	if c.noQuota {
		args = append(args, "--quota", "0")
	}
	if c.modelled {
		args = append(args, "--latency", "google")
	}
	s = &sandboxProcess{cmd: b.command(args...), of: c}
	if s.url, err = firstLine(s.cmd); err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	var reply struct {
		Token string `json:"access_token"`
		ID    string `json:"spreadsheetId"`
	}
	grant := url.Values{"grant_type": {"refresh_token"}, "client_id": {"a"}, "client_secret": {"b"}, "refresh_token": {"c"}}
	err = s.call(http.MethodPost, "/token", http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, grant.Encode(), &reply)
	for n := 0; err == nil && n <= c.overflow; n++ {
		err = s.call(
			http.MethodPost,
			"/v4/spreadsheets",
			http.Header{"Authorization": {"Bearer " + reply.Token}, "Content-Type": {"application/json"}},
			"{}",
			&reply,
		)
		if n == 0 {
			s.spreadsheet = reply.ID
		} else {
			s.overflow = append(s.overflow, strconv.Quote(reply.ID))
		}
	}
	if err != nil {
		s.stop()
	}
	return s, err
}

func (s *sandboxProcess) stop() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func (s *sandboxProcess) call(method, path string, header http.Header, body string, reply any) error {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

type stats struct{ Reads, Writes, BodyBytes int }

func (s stats) calls() int { return s.Reads + s.Writes }

func (s *sandboxProcess) stats() (counts stats, err error) {
	err = s.call(http.MethodGet, "/sandbox/stats", http.Header{}, "", &counts)
	return counts, err
}

func firstLine(cmd *exec.Cmd) (string, error) {
	out, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(line), err
}

// measure runs a command against the sandbox, and counts its calls.
func (s *sandboxProcess) measure(cmd *exec.Cmd) (result, error) {
	cmd.Env = append(os.Environ(), "SHEETSYNC_API_URL="+s.url)
	before, err := s.stats()
	if err != nil {
		return result{}, err
	}
	r, err := measure(cmd)
	after, statsErr := s.stats()
	r.calls = float64(after.calls() - before.calls())
	r.megabytes = float64(after.BodyBytes-before.BodyBytes) / 1e6
	return r, cmp.Or(err, statsErr)
}
