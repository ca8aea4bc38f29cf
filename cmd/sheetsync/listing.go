package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/sheetsync/sheetsync/internal/terminal"
)

// listing prints one of the logs that syncs keep.
type listing struct {
	header table.Row
	none   string
	// exact is set if its JSON is a backup, in which nothing is masked.
	exact bool
	// each visits the entries. Their lines must have their secrets hidden already, since cutting or escaping
	// one would keep it from being found. So must their JSON, unless that is exact.
	each func(ctx context.Context, r *agentRun, only string, limit int, visit func(logEntry) error) error
}

// logEntry is printed as JSON, or as a line of a grid: its time, values that may be cut, and a remark that is not.
type logEntry interface {
	line() (at time.Time, values []string, remark string)
}

func (l listing) attachTo(cmd *cobra.Command) *cobra.Command {
	only := tableFlag(cmd)
	limit := cmd.Flags().Int("limit", 0, "only this `number` of each sync's newest; 0 lists all")
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object a line, with whole values")
	cmd.Args = onlyFlags
	cmd.RunE = runAgent(withoutGoogle, func(cmd *cobra.Command, r *agentRun) error {
		if *limit < 0 {
			return errors.New("--limit must be 0 or more")
		}
		if *asJSON {
			out := r.stdout
			if l.exact {
				out = cmd.OutOrStdout()
			}
			encoder := json.NewEncoder(out)
			encoder.SetEscapeHTML(false)
			return l.each(cmd.Context(), r, *only, *limit, func(entry logEntry) error { return encoder.Encode(entry) })
		}
		grid := terminal.NewGrid()
		grid.AppendHeader(append(table.Row{"Time (UTC)"}, l.header...))
		if err := l.each(cmd.Context(), r, *only, *limit, func(entry logEntry) error { appendEntry(grid, entry); return nil }); err != nil {
			return err
		}
		shown := l.none
		if grid.Length() > 0 {
			shown = grid.Render()
		}
		_, err := fmt.Fprintln(r.stdout, shown)
		return err
	})
	return cmd
}

// endOfKey cuts a long IRI at its start, which all the keys of a pod may share.
func endOfKey(key string) string {
	if characters := []rune(key); len(characters) > terminal.CellWidth && strings.Contains(key, "://") {
		return "…" + string(characters[len(characters)-terminal.CellWidth+1:])
	}
	return key
}

func appendEntry(grid *table.Table, entry logEntry) {
	at, values, remark := entry.line()
	row := table.Row{at.Format(time.DateTime)}
	for _, value := range values {
		shown := terminal.Cell(value)
		if shown != terminal.Safe(value) || strings.HasPrefix(shown, "…") {
			grid.SetCaption("Long values are cut; --json prints them whole.")
		}
		row = append(row, shown)
	}
	grid.AppendRow(append(row, terminal.Safe(remark)))
}
