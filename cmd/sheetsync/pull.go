package main

import (
	"errors"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sheetsync/sheetsync/connector"
	"github.com/sheetsync/sheetsync/connector/extractor"
	"github.com/sheetsync/sheetsync/internal/tablefile"
)

// tabInLink finds the id of the tab that was open when a link was copied.
var tabInLink = regexp.MustCompile(`[#?&]gid=(\d{1,10})`)

func newPullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull LINK",
		Short: "Print a tab as CSV, TSV or JSON Lines",
		Long:  "Print a tab as CSV, TSV or JSON Lines, with ISO dates and exact numbers.\n\nLINK is a spreadsheet's link or id.",
		Example: "  sheetsync pull SPREADSHEET_LINK --tab Orders > orders.csv\n  sheetsync pull " +
			"SPREADSHEET_LINK --tab Orders --format jsonl",
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	tab := nameFlag(cmd, "tab", "the tab's `title` (default the tab of the link, or else the first)")
	format := string(tablefile.CSV)
	choiceFlag(cmd, &format, "format", "the `format`: csv (default), tsv or jsonl", "csv", "tsv", "jsonl")
	raw := flags.Bool("raw", false, "leave text such as =1+1 as it is, although a spreadsheet that opens the file would run it")
	access := accessFlags(cmd)
	headerRow := flags.Uint16("header-row", 0, "the header's `row`, from 1")

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, errors.New("pull takes a spreadsheet's link"))
		}
		return nil
	}
	cmd.RunE = runForPerson(func(cmd *cobra.Command, args []string, c connector.Connector) error {
		source := connector.Source{Connector: c}
		config, err := access.config(source, args[0])
		if err != nil {
			return err
		}
		config.Streams.HeaderRow, config.Streams.Flags = int(*headerRow), true
		choice := extractor.Choice{Title: *tab}
		if found := tabInLink.FindStringSubmatch(args[0]); found != nil {
			id, _ := strconv.ParseInt(found[1], 10, 64) // ten digits fit
			choice.ID = &id
		}
		collectEarly()
		var output tablefile.Output
		defer output.Close()
		if err := source.Pull(cmd.Context(), config, choice, &output); err != nil {
			return err
		}
		guarded, err := output.Write(cmd.OutOrStdout(), tablefile.Format(format), *raw)
		if guarded > 0 {
			cells := counted(guarded, "cell")
			tell(cmd, "Put an apostrophe in front of "+cells+" that a spreadsheet could take for a formula; "+
				"push takes it off, and --raw leaves it out")
		}
		return err
	})
	return cmd
}
