package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/agent/cycle"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/terminal"
)

// advisor spells the commands that a message tells a person to run on one sync. They reach that sync and no other, from any folder.
type advisor struct {
	// flags are --table and --config, as a shell takes them.
	flags string
	// table is the sync's, with its database.
	table string
	// sheetWins is set if a first sync would let the tab overwrite the table.
	sheetWins bool
}

func (a *Agent) newAdvisor(pair *cycle.Pair) advisor {
	name := pair.TableName
	// An entry that names no tab may come to have a table of any name.
	mayShareName := func(other Settings) bool {
		return other.Database != pair.Database && (other.Tab == "" || other.NamedTable() == name)
	}
	if slices.ContainsFunc(a.Syncs, mayShareName) {
		name = fullName(pair.Settings, name)
	}
	policies := slices.AppendSeq([]merge.Policy{pair.Conflicts}, maps.Values(pair.ColumnConflicts))
	return advisor{
		flags:     "--table " + terminal.ShellWord(name) + a.configFlag(),
		table:     qualifiedName(pair),
		sheetWins: slices.Contains(policies, merge.SheetWins),
	}
}

// configFlag starts with a space, unless it is empty.
func (a *Agent) configFlag() string {
	if a.ConfigPath == "" {
		return ""
	}
	return " --config " + terminal.ShellWord(a.ConfigPath)
}

// qualifiedName is that of a pair's table, after its database's if there is one. A query is in none.
func qualifiedName(pair *cycle.Pair) string {
	if traits := pair.Database.Traits(); traits.Name != "" && !traits.Queried {
		return traits.Name + "." + pair.TableName
	}
	return pair.TableName
}

// onHalt gives the reason for a halt, and what each verdict would do. It returns "" if there is no halt.
func (a advisor) onHalt(halt store.Halt) string {
	if halt.Plan == "" {
		return ""
	}
	return cycle.HaltAdvice(halt, a.flags, func(verdict merge.Verdict) string { return halt.Detailed().Preview.Describe(verdict, a.table) })
}

// onError adds the steps to an error that says to start afresh.
func (a advisor) onError(err error) error {
	if err == nil || !strings.Contains(err.Error(), binding.StartAfresh) {
		return err
	}
	steps := fmt.Sprintf(
		"To start afresh: stop the agent, save the deleted rows with `sheetsync sync archive --json %s >> deleted-rows.jsonl`, "+
			"and run `sheetsync sync uninstall %[1]s`, which deletes its history, conflict log and archive",
		a.flags,
	)
	if a.sheetWins {
		steps += ". Then run once without sheet_wins, or the tab's values overwrite the table's"
	}
	return fmt.Errorf("%w. %s", err, steps)
}
