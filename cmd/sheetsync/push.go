package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/sheetsync/sheetsync/connector"
	"github.com/sheetsync/sheetsync/internal/tablefile"
	"github.com/sheetsync/sheetsync/internal/terminal"
	"github.com/sheetsync/sheetsync/internal/userfile"
	"github.com/sheetsync/sheetsync/protocol"
)

// pushFlags are those of push.
type pushFlags struct {
	tab          *string
	mode, format string
	key          []string
	dryRun       bool
	file         tablefile.Options
	access       *access
}

func newPushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push FILE LINK",
		Short: "Put a CSV, TSV, JSON or xlsx file into a tab",
		Long: "Put a CSV, TSV, JSON Lines, JSON or xlsx file into a tab.\n\n" +
			"FILE may be - for standard input, with --format and --tab. LINK is a spreadsheet's link or id.\n" +
			"The whole file is checked first, so a bad one changes nothing.",
		Example: "  sheetsync push orders.csv SPREADSHEET_LINK\n  sheetsync push orders.csv SPREADSHEET_LINK --mode upsert --key " +
			"id\n  sheetsync push orders.csv --dry-run",
	}
	f := &pushFlags{mode: "overwrite"}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.tab = nameFlag(cmd, "tab", "the tab's `title` (default the file's name without its extension)")
	choiceFlag(cmd, &f.mode, "mode", "the `mode`: overwrite (default), append, or upsert by --key", "overwrite", "append", "upsert")
	flags.StringSliceVar(&f.key, "key", nil, "the `columns` by which upsert matches rows, with commas between")
	f.access = accessFlags(cmd)
	flags.BoolVar(&f.dryRun, "dry-run", false, "only show the columns and their types, which needs no account")
	choiceFlag(
		cmd,
		&f.format,
		"format",
		"the `format`: csv, tsv, jsonl, json or xlsx (default by the file's name)",
		"csv",
		"tsv",
		"jsonl",
		"json",
		"xlsx",
	)
	flags.IntVar(&f.file.HeaderRow, "header-row", 0, "the header's line or `row`, from 1")
	flags.Func("delimiter", "the `character` between fields, or tab", func(given string) (err error) {
		f.file.Delimiter, err = parseDelimiter(given)
		return err
	})
	choiceFlag(cmd, &f.file.Decimal, "decimal", "the decimal `mark`: point or comma", "point", "comma")
	choiceFlag(cmd, &f.file.Dates, "dates", "the `order` of a date such as 1/2/2027: dmy, mdy, or text to keep it so", "dmy", "mdy", "text")
	flags.StringVar(&f.file.Encoding, "encoding", "", "the `name` of an encoding other than UTF-8, such as windows-1252")
	flags.BoolVar(&f.file.LooseQuotes, "loose-quotes", false, "take a quote inside a field as part of its text")
	flags.BoolVar(&f.file.Raw, "raw", false, "keep the apostrophe of a field such as '=1+1, which pull puts there")
	flags.StringVar(&f.file.Sheet, "sheet", "", "the `name` of a workbook's sheet (default the first)")
	flags.BoolVar(&f.file.Hidden, "hidden", false, "take a workbook's hidden rows and columns too")

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 2 || (len(args) == 1 && f.dryRun) {
			return nil
		}
		return usageError(cmd, errors.New("push takes a file and a spreadsheet's link"))
	}
	cmd.RunE = runForPerson(f.run)
	return cmd
}

func parseDelimiter(given string) (rune, error) {
	if given == "tab" || given == `\t` {
		return '\t', nil
	}
	delimiter, size := utf8.DecodeRuneInString(given)
	if size != len(given) || strings.ContainsRune("\"\r\n\uFFFD", delimiter) {
		return 0, errors.New("it must be one character other than a quote, or the word tab")
	}
	return delimiter, nil
}

// target checks the flags against each other.
func (f *pushFlags) target(path string) (connector.Target, error) {
	modes := map[string]protocol.SyncMode{"overwrite": protocol.Overwrite, "append": protocol.Append, "upsert": protocol.AppendDedup}
	name := filepath.Base(path)
	target := connector.Target{Tab: cmp.Or(*f.tab, strings.TrimSuffix(name, filepath.Ext(name))), Mode: modes[f.mode], Key: f.key}
	f.file.Format = cmp.Or(tablefile.Format(f.format), tablefile.FormatOf(path))
	switch {
	case f.mode == "upsert" && len(f.key) == 0:
		return target, errors.New("--mode upsert needs the columns that identify a row, as in --key id")
	case f.mode != "upsert" && len(f.key) > 0:
		return target, errors.New("--key is only for --mode upsert; add that, or leave the key out")
	case f.file.Format == "":
		return target, errors.New("the file's name does not tell its format; add --format csv, tsv, jsonl, json or xlsx")
	case path == "-" && *f.tab == "" && !f.dryRun:
		return target, errors.New("standard input has no name to give the tab; add --tab")
	case f.file.HeaderRow < 0:
		return target, errors.New("--header-row counts from 1")
	}
	return target, nil
}

func (f *pushFlags) run(cmd *cobra.Command, args []string, c connector.Connector) error {
	target, err := f.target(args[0])
	if err != nil {
		return err
	}
	destination := connector.Destination{Connector: c}
	var config connector.Config
	if !f.dryRun {
		if config, err = f.access.config(destination, args[1]); err != nil {
			return err
		}
	}
	table, err := readTable(cmd, args[0], f.file)
	if err != nil {
		return err
	}
	defer table.Close()
	for _, note := range table.Notes {
		tell(cmd, note)
	}
	if f.dryRun {
		return describePush(cmd.OutOrStdout(), f.mode, target, table)
	}
	if target.Mode != protocol.AppendDedup {
		collectEarly()
	}
	if terminal.Is(cmd.ErrOrStderr()) {
		destination.Progress = func(rows int) { fmt.Fprintf(cmd.ErrOrStderr(), "%s%d of %d rows\r", eraseLine, rows, table.Rows) }
	}
	summary, err := destination.Push(cmd.Context(), config, target, table)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), summary.Link)
	return err
}

func readTable(cmd *cobra.Command, path string, options tablefile.Options) (*tablefile.Table, error) {
	name, input := "standard input", cmd.InOrStdin()
	if path != "-" {
		file, err := userfile.Open(path)
		if err != nil {
			return nil, fmt.Errorf("read the file: %w; give push the path of a file first, and then the link", err)
		}
		defer file.Close()
		name, input = path, file
	}
	type outcome struct {
		table *tablefile.Table
		err   error
	}
	// A signal does not interrupt the read.
	read := make(chan outcome, 1)
	go func() {
		table, err := tablefile.Read(input, options)
		read <- outcome{table, err}
	}()
	select {
	case o := <-read:
		if o.err != nil {
			return nil, fmt.Errorf("%s: %w. Nothing was changed", name, o.err)
		}
		return o.table, nil
	case <-cmd.Context().Done():
		return nil, errors.New("stopped by a signal. Nothing was changed")
	}
}

func describePush(out io.Writer, mode string, target connector.Target, table *tablefile.Table) error {
	if _, err := target.Catalog(table); err != nil {
		return err
	}
	fmt.Fprintf(
		out,
		"Would %s %s in tab %q, with these columns:\n",
		map[string]string{"overwrite": "put", "append": "append", "upsert": "upsert"}[mode],
		counted(table.Rows, "row"),
		target.Tab,
	)
	for _, c := range table.Columns() {
		fmt.Fprintf(out, "  %s: %s\n", terminal.Safe(c.Name), c.Type)
	}
	return nil
}
