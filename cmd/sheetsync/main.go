// Command sheetsync gets data into and out of Google Sheets without losing a row.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/spf13/cobra"

	"github.com/sheetsync/sheetsync/internal/stdio"
)

// errReported ends a command that has already said why it failed.
var errReported = errors.New("reported")

func main() {
	ctx := untilStopped()
	stderr := stdio.NewLog(os.Stderr)
	stdout := stdio.NewOutput(ctx, os.Stdout, stderr)
	log.SetOutput(stderr) // libraries log there
	root := newRootCommand()
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := stopWithin(ctx, stopTime(root), func() error {
		failure := root.ExecuteContext(ctx)
		return cmp.Or(failure, stdout.Flush())
	})
	code := exitCode(err, stderr)
	stderr.Flush(ctx)
	os.Exit(code)
}

// exitCode also says why a command failed, unless that has been said.
func exitCode(err error, stderr io.Writer) int {
	switch {
	case err == nil, errors.Is(err, errStopped):
		return 0
	case errors.Is(err, errAttention):
		return 3
	case !errors.Is(err, errReported):
		fmt.Fprintln(stderr, "sheetsync:", err)
	}
	return 1
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sheetsync",
		Short: "Get data into and out of Google Sheets without losing a row",
		Example: "  sheetsync demo\n  sheetsync push orders.csv SPREADSHEET_LINK\n  sheetsync write --config config.json " +
			"--catalog catalog.json < messages.jsonl\n  sheetsync sync --config sync.yaml",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	role := root.PersistentFlags().String(roleFlag, "destination", "the connector that spec and check stand for: destination or source")
	offer(root, roleFlag, "destination", "source")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if *role != "destination" && *role != "source" {
			return fmt.Errorf("--role %s is not known; use destination or source", *role)
		}
		return usageError(cmd, cmd.ValidateRequiredFlags())
	}
	root.AddCommand(
		newPushCommand(),
		newPullCommand(),
		newSpecCommand(),
		newCheckCommand(),
		newDiscoverCommand(),
		newReadCommand(),
		newWriteCommand(),
		newSyncCommand(),
		newAppsScriptCommand(),
		newAuthCommand(),
		newProbeCommand(),
		newDemoCommand(),
		newSandboxCommand(),
	)
	addCompletionCommand(root)
	return root
}

// apiURL is empty for Google. Only the environment can send calls, and so credentials, elsewhere.
func apiURL() string { return os.Getenv("SHEETSYNC_API_URL") }
