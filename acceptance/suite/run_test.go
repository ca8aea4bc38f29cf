package suite

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/xeipuuv/gojsonschema"

	"github.com/sheetsync/sheetsync/acceptance/suite/launch"
)

// run is one connector command. All of its output passes through next and
// finish, which hold it to the protocol and look for secrets.
type run struct {
	story    *story
	verb     string
	process  *launch.Process
	lines    *bufio.Reader
	stderr   chan []byte
	messages []message

	// These are set by finish.
	exitCode  int
	complaint string
}

// commandTimeout ends a command that hangs, while there is time to say which.
func commandTimeout(verb string) time.Duration {
	if verb == "probe" {
		return 15 * time.Minute
	}
	if live != nil {
		return 2 * time.Minute
	}
	return 30 * time.Second
}

// start passes each file as the flag of its name. One that is not a string is saved as JSON.
func (s *story) start(role launch.Role, verb string, files object, flags ...string) *run {
	s.Helper()
	// An image opens the directory to its own user, so it needs a private parent.
	private, err := os.MkdirTemp("", "sheetsync-job")
	s.must(err)
	s.Cleanup(func() { os.RemoveAll(private) })
	job := launch.Job{Role: role, Dir: filepath.Join(private, "work"), Args: append([]string{verb}, flags...), APIURL: s.apiURL}
	s.must(os.Mkdir(job.Dir, 0o700))
	for _, flag := range slices.Sorted(maps.Keys(files)) {
		content, isText := files[flag].(string)
		if !isText {
			content = encode(files[flag])
		}
		path := filepath.Join(job.Dir, flag+".json")
		s.must(os.WriteFile(path, []byte(content), 0o600))
		s.must(os.Chmod(path, 0o644))
		job.Args = append(job.Args, "--"+flag, flag+".json")
	}

	ctx, stop := context.WithTimeout(s.ctx, commandTimeout(verb))
	s.Cleanup(stop)
	process, err := target.Start(ctx, job)
	s.must(err)
	r := &run{story: s, verb: verb, process: process, lines: bufio.NewReader(process.Stdout), stderr: make(chan []byte, 1)}
	go func() {
		text, _ := io.ReadAll(process.Stderr)
		r.stderr <- text
	}()
	// A command that outlived its case could add tabs after they were removed.
	s.Cleanup(func() {
		if r.process != nil {
			stop()
			_, _ = io.Copy(io.Discard, r.lines)
			_, _ = process.Wait()
		}
	})
	return r
}

// send writes to a command that is still reading.
func (r *run) send(input ...string) {
	_, err := io.WriteString(r.process.Stdin, strings.Join(input, ""))
	r.story.must(err)
}

// next reads one message, and reports whether there was one.
func (r *run) next() bool {
	s := r.story
	s.Helper()
	line, _ := r.lines.ReadBytes('\n')
	if len(line) == 0 {
		return false
	}
	m := message{line: r.withoutSecrets(line)}
	decoder := json.NewDecoder(strings.NewReader(m.line))
	decoder.UseNumber()
	if err := decoder.Decode(&m); err != nil || m.Type == "" || !json.Valid(line) || !bytes.HasSuffix(line, []byte("\n")) {
		s.Fatalf("%s printed a line that is not a message (%v): %.500q", r.verb, err, m.line)
	}
	if protocolSchema != nil {
		result, err := protocolSchema.Validate(gojsonschema.NewStringLoader(m.line))
		s.must(err)
		if !result.Valid() {
			s.Errorf("%s broke the protocol with %.500s: %v", r.verb, m.line, result.Errors())
		}
	}
	r.messages = append(r.messages, m)
	return true
}

// withoutSecrets fails the case for each secret in some output, and keeps it out of the test's own.
func (r *run) withoutSecrets(output []byte) string {
	text := string(output)
	for _, secret := range slices.Concat(r.story.secrets, r.story.fence.AccessTokens()) {
		// A shorter one, such as the last line of a key, could occur by chance.
		if len(secret) >= 12 && strings.Contains(text, secret) {
			r.story.Errorf("%s printed a secret", r.verb)
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}

// await reads up to the next message of a type.
func (r *run) await(kind string) message {
	r.story.Helper()
	for r.next() {
		if last := r.messages[len(r.messages)-1]; last.Type == kind {
			return last
		}
	}
	r.story.Fatalf("%s ended without a %s: %s", r.verb, kind, r.finish().complaint)
	return message{}
}

// finish sends the rest of the input, and waits for the command to end.
func (r *run) finish(input ...string) *run {
	r.story.Helper()
	process := r.process
	go func() {
		// A command that fails stops reading, and its exit code tells.
		_, _ = io.WriteString(process.Stdin, strings.Join(input, ""))
		process.Stdin.Close()
	}()
	for more := true; more; {
		more = r.next()
	}
	r.complaint, r.process = r.withoutSecrets(<-r.stderr), nil
	code, err := process.Wait()
	r.exitCode = code
	if err != nil {
		r.story.Fatalf("%s: %v\n%s", r.verb, err, r.complaint)
	}
	return r
}

// succeeded also wants a silent stderr, which the platform would log as errors.
func (r *run) succeeded() *run {
	r.story.Helper()
	if r.exitCode != 0 || r.complaint != "" || len(r.failures()) > 0 {
		r.story.Fatalf("%s exited with %d and the failures %v: %s", r.verb, r.exitCode, r.failures(), r.complaint)
	}
	return r
}

// failed wants a non-zero exit, and a first error trace of a type that has some words.
func (r *run) failed(failureType string, words ...string) *run {
	r.story.Helper()
	failures := r.failures()
	if r.exitCode == 0 || len(failures) == 0 || failures[0].Type != failureType {
		r.story.Fatalf("%s exited with %d and the failures %v, want a %s", r.verb, r.exitCode, failures, failureType)
	}
	r.story.contains("the failure", failures[0].Message, words...)
	return r
}
