// Command pod runs `sheetsync sync` on the files in this folder, between the sandbox and a Solid server on this machine.
// With -pod-only it runs just an empty Solid server, for docs/guides/pod.md.
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/internal/sandbox/grid"
	"github.com/sheetsync/sheetsync/internal/sandbox/trigger"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/solidtest"
	"github.com/sheetsync/sheetsync/internal/testenv"
)

//go:embed sync.yaml rules.yml *.ttl
var files embed.FS

const (
	module = "github.com/sheetsync/sheetsync"
	// The sandbox accepts any.
	credentials = `{"client_id": "example", "client_secret": "not-a-secret", "refresh_token": "not-a-token"}`
)

const guide = `
The tab "Seeds" and the pod are syncing. Nothing here calls Google.

  Spreadsheet:  %s
  Status page:  %s

Edit a cell in the spreadsheet, and look at the pod from another terminal:

  curl %[3]sseeds

Or change the pod, and watch the spreadsheet:

  curl -X PATCH %[3]sseeds -H 'Content-Type: application/sparql-update' -d 'INSERT DATA { <#bean> <https://schema.org/keywords> "red flowers" }'

Ctrl-C stops the example and removes its data.

`

const podOnlyGuide = `A pod is running, which only this machine can reach. In another terminal, run:

  export POD=%sgarden/

Ctrl-C stops it and removes its data.
`

func main() {
	podOnly := flag.Bool("pod-only", false, "run only an empty Solid server")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *podOnly)
	// A signal is the usual way to end.
	failed := err != nil && ctx.Err() == nil
	stop()
	if failed {
		fmt.Fprintln(os.Stderr, "example:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, podOnly bool) error {
	if err := installServer(ctx); err != nil {
		return fmt.Errorf("install Community Solid Server: %w; the example needs Node.js 20 or later, with npm", err)
	}
	if podOnly {
		return servePod(ctx)
	}
	// The agent keeps its state beside its config, so it gets a copy.
	dir, err := os.MkdirTemp("", "sheetsync-example")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.Join(os.CopyFS(dir, files), os.WriteFile(filepath.Join(dir, "credentials.json"), []byte(credentials), 0o600))
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Building sheetsync and starting the Solid server. The first time takes longer.")
	if err := command(ctx, "go", "build", "-o", dir, module+"/cmd/sheetsync").Run(); err != nil {
		return fmt.Errorf("build sheetsync: %w", err)
	}
	server, err := solidtest.Start()
	if err != nil {
		return err
	}
	defer server.Stop()
	pod := server.URL + "library/"
	for _, name := range []string{"seeds", "drawers"} {
		if err := load(server, pod+name, name+".ttl"); err != nil {
			return fmt.Errorf("load %s.ttl: %w", name, err)
		}
	}
	return runAgent(ctx, dir, pod)
}

func servePod(ctx context.Context) error {
	fmt.Fprintln(os.Stderr, "Starting the Solid server. The first time takes longer.")
	server, err := solidtest.Start()
	if err != nil {
		return err
	}
	defer server.Stop()
	fmt.Printf(podOnlyGuide, server.URL)
	<-ctx.Done()
	return nil
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

func installServer(ctx context.Context) error {
	if _, err := testenv.NodeModules(); err == nil {
		return nil
	}
	output, err := command(ctx, "go", "list", "-f", "{{.Dir}}", module+"/internal/testenv").Output()
	if err != nil {
		return err
	}
	folder := strings.TrimSpace(string(output))
	fmt.Fprintln(os.Stderr, "Installing Community Solid Server into", filepath.Join(folder, "node_modules"))
	return command(ctx, "npm", "ci", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel", "error").Run()
}

func load(server *solidtest.Server, url, file string) error {
	turtle, err := files.ReadFile(file)
	if err != nil {
		return err
	}
	status, reply, err := server.Do(http.MethodPut, url, "text/turtle", string(turtle))
	if err == nil && status != http.StatusCreated {
		err = fmt.Errorf("the server answered %d: %s", status, reply)
	}
	return err
}

// runAgent serves a spreadsheet for as long as the agent runs.
func runAgent(ctx context.Context, dir, pod string) error {
	google := sandbox.New(sandbox.Options{})
	sheet := google.Create("Seed library")
	sheet.Rename(sheet.Tabs()[0].Title, "Seeds")
	hints := &trigger.Trigger{Secret: rand.Text()}
	// It has its port, and answers once the agent has said where hints go.
	site := httptest.NewUnstartedServer(grid.Handler(google, hints))
	defer site.Close()
	siteURL := "http://" + site.Listener.Addr().String()

	agent := command(ctx, filepath.Join(dir, "sheetsync"), "sync", "--config", filepath.Join(dir, "sync.yaml"))
	agent.Env = append(os.Environ(), "SHEETSYNC_API_URL="+siteURL, "SPREADSHEET="+sheet.ID, "POD="+pod, "WEBHOOK_SECRET="+hints.Secret)
	output, err := agent.StdoutPipe()
	if err != nil {
		return err
	}
	if err := agent.Start(); err != nil {
		return err
	}
	var statusPage string
	lines := bufio.NewReader(output)
	// If it says something else, it has failed, and says why on standard error.
	if _, err := fmt.Fscanf(lines, "Status page: %s\nWebhook: %s\n", &statusPage, &hints.URL); err == nil {
		site.Start()
		fmt.Printf(guide, siteURL+grid.Path, statusPage, pod)
	}
	_, _ = io.Copy(os.Stdout, lines) // until the agent ends
	if err := agent.Wait(); err != nil {
		return fmt.Errorf("run the agent: %w", err)
	}
	return nil
}
