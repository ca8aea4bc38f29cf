package main

import (
	"github.com/spf13/cobra"

	"github.com/sheetsync/sheetsync/connector"
)

func newReadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "read",
		Short:   "Print a spreadsheet's rows as Airbyte messages",
		Example: "  sheetsync read --config config.json\n  sheetsync read --config config.json --catalog catalog.json --state state.jsonl",
		Args:    onlyFlags,
	}
	configPath := pathFlag(cmd, "config", "the config `file`")
	catalogPath := nameFlag(cmd, "catalog", "a configured catalog, or a `file` with the output of discover (default every tab)")
	statePath := cmd.Flags().String("state", "", "a `file` with the states of the last read")
	cmd.RunE = runConnector(func(cmd *cobra.Command, c connector.Connector) error {
		source := connector.Source{Connector: c}
		config, err := source.ReadConfig(*configPath)
		if err != nil {
			return err
		}
		// A read makes little garbage beside its pages, so it can afford to collect more often.
		collectAt(15)
		return source.Read(cmd.Context(), config, *catalogPath, *statePath)
	})
	return cmd
}
