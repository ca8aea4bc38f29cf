package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sheetsync/sheetsync/connector"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/probe"
	"github.com/sheetsync/sheetsync/internal/syncconfig"
	"github.com/sheetsync/sheetsync/internal/terminal"
	"github.com/sheetsync/sheetsync/protocol"
)

const probeCommand = "probe"

// probeFlags are those of probe.
type probeFlags struct {
	config     string
	access     access
	useUpQuota bool
}

func newProbeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   probeCommand + " [LINK]",
		Short: "Try on a spreadsheet what sheetsync assumes of Google",
		Long: "Try on a spreadsheet what sheetsync assumes of Google, and print a report that is safe to paste into\n" +
			"a bug: it names no spreadsheet, tab or account, and has none of your cells.\n\n" +
			"Give a config or a spreadsheet's link. The account must be an Editor, and there must be room for\n" +
			"150,000 cells. It takes about 5 minutes, and leaves a quarter of the quota to your syncs.\n\n" +
			"It works in hidden tabs of its own, and removes them at the end, also after Ctrl-C. If it is killed,\n" +
			"the next probe removes them. Google's version history will still list the edits.\n\n" +
			"The exit code is 0 if all that was tried holds, 3 if something differs, and 1 if it could not finish.",
		Example: "  sheetsync probe --config config.json",
	}
	f := &probeFlags{}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.config, "config", "", "a connector's config `file`, or a sync.yaml, whose first spreadsheet is used")
	flags.StringVar(
		&f.access.credentials,
		"credentials",
		"",
		"with LINK, a service account's key or the `file` that auth writes, as for push",
	)
	flags.BoolVar(
		&f.useUpQuota,
		"use-up-quota",
		false,
		"also probe the quota, which takes 4 more minutes and stalls the account's other work",
	)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		byConfig := f.config != "" && len(args) == 0 && f.access.credentials == ""
		byLink := f.config == "" && len(args) == 1
		if byConfig || byLink {
			return nil
		}
		return usageError(cmd, errors.New("probe takes either --config, or a spreadsheet's link and --credentials"))
	}
	cmd.RunE = f.run
	return cmd
}

// stopTime is how long a command may go on after a signal. Only probe waits for quota then, since no later run is due to tidy up after it.
func stopTime(root *cobra.Command) time.Duration {
	if cmd, _, err := root.Find(os.Args[1:]); err == nil && cmd.Name() == probeCommand {
		return probe.TidyTime + commandStopTime
	}
	return commandStopTime
}

func (f *probeFlags) run(cmd *cobra.Command, args []string) error {
	google, err := f.google(args)
	if err != nil {
		return errors.New(terminal.Safe(err.Error()))
	}
	google.BaseURL = apiURL()
	progress := func(line string) { tell(cmd, line) }
	report, err := probe.Run(cmd.Context(), probe.Settings{Google: google, UseUpQuota: f.useUpQuota, Progress: progress})
	if len(report.Results) > 0 {
		asked := "Google"
		if apiURL() != "" {
			asked = "the server in SHEETSYNC_API_URL, not Google"
		}
		fmt.Fprintf(cmd.OutOrStdout(), "sheetsync %s (%s/%s) probed %s.\n%s", version, runtime.GOOS, runtime.GOARCH, asked, report)
	}
	switch {
	case err != nil:
		return errors.New("the probe did not finish: " + terminal.Safe(err.Error()))
	case report.Count(probe.Differs) > 0:
		return errAttention
	}
	return nil
}

func (f *probeFlags) google(args []string) (gsheets.Settings, error) {
	if extension := strings.ToLower(filepath.Ext(f.config)); extension == ".yaml" || extension == ".yml" {
		return googleOfFirstSync(f.config)
	}
	// A source's config passes too, since the fields that only it has are ignored.
	role := connector.Destination{Connector: connector.Connector{Out: protocol.NewEmitter(io.Discard)}}
	var config connector.Config
	var err error
	if f.config != "" {
		config, err = role.ReadConfig(f.config)
	} else {
		config, err = f.access.config(role, args[0])
	}
	return gsheets.Settings{
		Spreadsheet:       config.Spreadsheet,
		Credentials:       config.Credentials,
		RequestsPerMinute: config.RequestsPerMinute,
	}, err
}

func googleOfFirstSync(path string) (gsheets.Settings, error) {
	config, err := syncconfig.Load(path, os.LookupEnv)
	if err == nil {
		err = config.ReadCredentials()
	}
	if err != nil {
		return gsheets.Settings{}, err
	}
	google, first := config.Google, config.Syncs[0]
	google.Spreadsheet = first.Spreadsheet
	if first.Credentials != nil {
		google.Credentials = *first.Credentials
	}
	return google, nil
}
