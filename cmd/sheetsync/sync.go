package main

import "github.com/spf13/cobra"

func newSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Keep tabs in step with MySQL tables or Solid pods, in both directions",
		Long: "Keep tabs in step with MySQL tables or Solid pods, in both directions, until Ctrl-C.\n\n" +
			"Whichever of the tab and the table is missing is made from the other; a pod wins the first sync.\n" +
			"Several processes that run the same config share its MySQL syncs, and take over from each other.\n" +
			"With --once or --dry-run, it exits with 0 when all is in step, " +
			"3 when rows are held or a sync is\nhalted, and 1 after an error.",
		Example: "  sheetsync sync --config sync.yaml --dry-run\n  sheetsync sync --config sync.yaml",
		Args:    onlyFlags,
	}
	cmd.PersistentFlags().String(syncConfigFlag, "sync.yaml", "the config `file`")
	once := cmd.Flags().Bool("once", false, "run until all has settled, waiting out grace periods, and exit")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the plan and change nothing")
	cmd.RunE = runAgent(withGoogle, func(cmd *cobra.Command, r *agentRun) error {
		limitGarbage()
		switch ctx := cmd.Context(); {
		case *dryRun:
			return r.conclude(r.DryRun(ctx, r.stdout), "")
		case *once:
			return r.syncOnce(ctx)
		default:
			return r.keepInStepUntilStopped(ctx)
		}
	})
	cmd.AddCommand(
		newApproveCommand(),
		newRejectCommand(),
		newHistoryCommand(),
		newUndoCommand(),
		newConflictsCommand(),
		newArchiveCommand(),
		newUninstallCommand(),
	)
	return cmd
}
