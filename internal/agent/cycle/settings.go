package cycle

import (
	"cmp"
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/normalize"
)

// Settings describe one entry of the config. Columns are named as in the table, or by their header.
type Settings struct {
	Spreadsheet string
	// Credentials are nil for those of the agent.
	Credentials *gsheets.Credentials
	// RunsOn is set if only another instance, of this name, may run the sync.
	RunsOn string
	// Tab is empty for every visible tab, each with a table that we create.
	Tab      string
	Database store.Database
	// Table is empty for one that we create and name after its tab.
	Table string
	// Selection takes effect through agent.Select.
	Selection store.Selection
	// Report is set for direction: to_sheet, under which the tab only shows the table.
	Report bool

	Key      []string
	Columns  []string
	ReadOnly []string
	// Allow has what the sheet may do to the table, of Insert, Update and Delete. It is nil if the config does not say.
	Allow []merge.Op
	// AddColumns lets a new header add a column to the table, and NewColumns lets a column
	// that the table gains appear in the tab. Nil means so only for a table that we created.
	AddColumns, NewColumns *bool
	// Triggers has the store log its changes with triggers.
	Triggers bool
	// KeepHistory is how long the sheet's changes can be undone. Zero keeps them for ever.
	KeepHistory     time.Duration
	Conflicts       merge.Policy
	ColumnConflicts map[string]merge.Policy
	// Zone is the one in which cells show instants. Nil means UTC.
	Zone *time.Location

	// Poll is the time between looks at the tab. Zero makes it as short as the quota allows, while there is activity.
	Poll time.Duration
	// DraftGrace is how long a new row must be still before it is stored.
	DraftGrace time.Duration
	// DeleteGrace is how long a row or a column must be gone, or a new header still, before that counts.
	DeleteGrace time.Duration
	// MaxDeletes is the most rows that may go at once without approval. Zero scales it to the table.
	MaxDeletes int
	// MaxCells is the most cells that the spreadsheet may have. Zero means Google's limit.
	MaxCells int
}

// NamedTable returns the table of an entry that names its tab.
func (s *Settings) NamedTable() string { return cmp.Or(s.Table, normalize.ColumnName(s.Tab)) }

func (s *Settings) zone() *time.Location { return cmp.Or(s.Zone, time.UTC) }

func (s *Settings) bindingConfig() binding.Config {
	return binding.Config{
		Key:             s.Key,
		Columns:         s.Columns,
		ReadOnly:        s.ReadOnly,
		AddColumns:      s.AddColumns,
		NewColumns:      s.NewColumns,
		Conflicts:       s.Conflicts,
		ColumnConflicts: s.ColumnConflicts,
		Lookups:         s.Selection.Lookups,
		Report:          s.Report,
		EveryTab:        s.Tab == "",
	}
}
