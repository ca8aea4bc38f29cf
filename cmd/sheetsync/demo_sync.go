package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/sheetsync/sheetsync/internal/demo"
	"github.com/sheetsync/sheetsync/internal/sandbox/grid"
	"github.com/sheetsync/sheetsync/internal/sandbox/trigger"
	"github.com/sheetsync/sheetsync/internal/syncconfig"
	"github.com/sheetsync/sheetsync/internal/terminal"
)

const (
	demoTab      = "Orders"
	anyLocalPort = "127.0.0.1:0"
	// demoQuota is ten times Google's, so that someone who tries things quickly does not wait for it.
	demoQuota = 600
)

const demoGuide = `
The tab %q and the table %s are syncing. Nothing here calls Google.

  Spreadsheet:  %s
  Status page:  %s

The tab has the orders that are not shipped. Pick "shipped" as an order's state, and it leaves the tab 10 seconds later.
customer_id shows names from the table customers. Pick or type another, and its id is stored.

Edit a cell in the spreadsheet, or change the table from another terminal:

  %s -e "UPDATE orders SET quantity = quantity + 1 WHERE id = 1; SELECT * FROM orders"

See what the sheet has changed, the deleted rows and the conflicts, or take the changes back:

  %s
  %s
  %s
  %s

Ctrl-C stops the demo and removes its data.

`

func newDemoSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Watch edits flow between a spreadsheet page and a MySQL table",
		Long: "Start a private MySQL or MariaDB server, the sandbox and the agent, all on this machine, and sync a\n" +
			"small table until Ctrl-C. It needs no Google account.",
		Example: "  sheetsync demo sync\n  sheetsync demo sync --dsn 'user:password@tcp(127.0.0.1:3306)/scratch'",
		Args:    onlyFlags,
	}
	dsn := nameFlag(cmd, "dsn", "use the server at this `address`: its database if that is empty, or else a new one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var database demo.Database
		err := database.SetUp(cmd.Context(), *dsn, cmd.ErrOrStderr())
		if err == nil {
			err = runSyncDemo(cmd, &database)
		}
		if cmd.Context().Err() != nil {
			err = nil // a signal is the usual way to end
		}
		return errors.Join(err, database.TearDown())
	}
	return cmd
}

func runSyncDemo(cmd *cobra.Command, database *demo.Database) error {
	google := demo.NewGoogle("Shop", demoTab)
	listener, err := net.Listen("tcp", anyLocalPort)
	if err != nil {
		return fmt.Errorf("start the sandbox: %w", err)
	}
	defer listener.Close()

	dir, err := os.MkdirTemp("", "sheetsync-demo-")
	if err != nil {
		return fmt.Errorf("make a folder for the demo's config: %w", err)
	}
	defer os.RemoveAll(dir)
	path, err := demo.SaveConfig(dir, google.Sheet.ID, demoTab, database)
	if err != nil {
		return err
	}
	config, err := syncconfig.Load(path, os.LookupEnv)
	if err != nil {
		return err
	}
	database.SyncedBy(config.Syncs[0].Database)
	config.Google.RequestsPerMinute = demoQuota
	config.Google.Credentials = demo.Credentials
	config.Web.Listen = anyLocalPort
	config.Web.WebhookSecret = rand.Text()

	r := newAgentRun(cmd, config)
	r.Google.Endpoint = google.Endpoint()
	r.web.SpreadsheetLink = sandboxLinks("http://" + listener.Addr().String())
	status, err := r.listen()
	if err != nil {
		return err
	}
	defer status.Close()
	fmt.Fprintf(cmd.OutOrStdout(), demoGuide, demoTab, terminal.Safe(database.Name()+"."+demo.Table),
		"http://"+listener.Addr().String()+grid.Path, status.Link(), database.Client(),
		demo.SyncCommand(path, "history"), demo.SyncCommand(path, "archive"), demo.SyncCommand(path, "conflicts"),
		demo.SyncCommand(path, "undo", "--table", demo.Table, "--since", "10m"))

	// The API stays off the port: it takes any credentials, and what it writes reaches the database.
	page := http.NewServeMux()
	handler := grid.Handler(google.Server, &trigger.Trigger{URL: status.WebhookURL(), Secret: r.web.WebhookSecret})
	page.Handle("/{$}", handler)
	page.Handle(grid.Path, handler)
	running, ctx := errgroup.WithContext(cmd.Context())
	running.Go(func() error { return serveSandbox(ctx, listener, page) })
	running.Go(func() error { return r.serve(ctx, status) })
	return running.Wait()
}
