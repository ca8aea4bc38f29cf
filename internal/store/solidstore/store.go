package solidstore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/rdf"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

type openTable struct {
	*Database
	name   string
	unlock func() error
	// saved are the resources that the state file is about, and cells the sort of each column.
	saved  []string
	cells  map[string]string
	memory mapping.Memory
	// halt is the file's as last saved. While it has a plan, a command may add a verdict there.
	halt   store.Halt
	serial int64
	// refusedWrites are an undo's own, since it may run beside the agent in one process.
	refusedWrites *refusedWrites
	// undo is nil for the agent's store.
	undo                      *undoing
	journalName, progressName string

	// documents has nil for a resource that is to be read anew.
	documents []*pod.Document
	// table is nil until the first reading, and outdated if documents are ahead of it.
	table    *mapping.Table
	outdated bool
	schema   store.Schema
	// shown is the table as the agent last read it.
	shown *mapping.Table
	// changes are those that others were seen to make. The agent has been given as many of them as told says.
	changes []seenChange
	told    int
}

type seenChange struct {
	store.Change
	at time.Time
}

func (d *Database) newStore(name string, unlock func() error) (*openTable, error) {
	s := &openTable{
		Database:      d,
		name:          name,
		unlock:        unlock,
		refusedWrites: &d.agentRefusals,
		cells:         map[string]string{},
		journalName:   journalName,
		progressName:  progressName,
	}
	s.documents = make([]*pod.Document, len(d.settings.Resources))
	return s, d.File.View(func(tx statefile.Tx) error {
		h, err := readHead(tx)
		s.serial = h.Serial
		s.saved = h.Resources
		s.memory = h.Memory
		s.halt = store.Halt(h.Halt)
		if h.Cells != nil {
			s.cells = h.Cells
		}
		return err
	})
}

func (s *openTable) Close() error { return s.unlock() }

// refresh brings the table up to date, and notes how that has changed.
func (s *openTable) refresh(ctx context.Context) error {
	changed := make([]bool, len(s.documents))
	var fetches errgroup.Group
	fetches.SetLimit(pod.Parallel)
	for i, url := range s.settings.Resources {
		fetches.Go(func() error {
			document, differs, err := s.settings.Client.Fetch(ctx, url, s.documents[i])
			if err == nil {
				s.documents[i], changed[i] = document, differs
			}
			return err
		})
	}
	err := fetches.Wait()
	s.outdated = s.outdated || s.table == nil || slices.Contains(changed, true)
	if err != nil || !s.outdated {
		return err
	}
	table, err := s.tableWith(ctx, nil)
	if err != nil {
		return err
	}
	s.adopt(table, nil)
	s.outdated = false
	return nil
}

// tableWith runs the query on the documents, with what some writes have left to do.
func (s *openTable) tableWith(ctx context.Context, writes []write) (*mapping.Table, error) {
	var edits []mapping.Edit
	for _, w := range writes {
		edits = append(edits, mapping.Edit{Changes: w.Left})
	}
	triples := make([][]rdf.Triple, len(s.documents))
	for i, document := range s.documents {
		triples[i] = mapping.Applied(mapping.Sum(edits, i), slices.Clip(document.Triples))
	}
	table, err := s.mapping.Table(ctx, triples)
	if err != nil {
		return nil, fmt.Errorf("run the query: %w", err)
	}
	return table, nil
}

// adopt notes the rows that differ in a newer table, but for those that we have written.
// A pod does not say when a triple changed, so that is taken to be when it was first seen.
func (s *openTable) adopt(table *mapping.Table, written map[string]bool) {
	if now := time.Now(); s.table != nil {
		table.Changed(s.table, func(key string, columns []string) {
			if !written[key] {
				s.changes = append(s.changes, seenChange{store.Change{Key: key, Columns: columns}, now})
			}
		})
	}
	s.table = table
	s.memory = table.Recall(s.memory)
}

// cellSorts has the names by which a state file keeps the classes of columns.
var cellSorts = map[string]valuetype.Class{
	"text":    valuetype.TextClass,
	"decimal": valuetype.DecimalClass,
	"float":   valuetype.FloatClass,
	"boolean": valuetype.BooleanClass,
	"date":    valuetype.DateClass,
}

func (s *openTable) Describe(ctx context.Context) (store.Schema, error) {
	if s.schema.Columns != nil {
		return s.schema, nil
	}
	// Rows of other resources would pass for deleted, and edited ones be written to the new resources.
	if s.saved != nil && !slices.ContainsFunc(s.saved, func(url string) bool { return slices.Contains(s.settings.Resources, url) }) {
		return s.schema, fault.Refusal(fmt.Sprintf("the state file %s is about %s, which the config names no more; "+
			"name it again, or name a new file with state to start afresh", s.settings.StatePath, s.saved[0]))
	}
	if err := s.refresh(ctx); err != nil {
		return s.schema, err
	}
	for i, c := range s.mapping.Columns {
		for name, class := range cellSorts {
			if s.cells[c.Name] == "" && class == s.table.Class(i) {
				s.cells[c.Name] = name
			}
		}
		domain := valuetype.Domain{Class: cellSorts[s.cells[c.Name]], Loose: true}
		s.schema.Columns = append(
			s.schema.Columns,
			store.Column{Name: c.Name, Domain: domain, Mint: s.table.Mint(i), ReadOnly: c.ReadOnly != "", Why: c.ReadOnly},
		)
	}
	// The mapping refuses variables that differ only in letter case.
	s.schema.IgnoresCase = true
	s.schema.Keys = [][]string{nil}
	for _, i := range s.mapping.Key {
		s.schema.Keys[0] = append(s.schema.Keys[0], s.mapping.Columns[i].Name)
	}
	return s.schema, nil
}

const fixedColumns = fault.Refusal("a pod's columns are the variables of its query")

func (s *openTable) Create(context.Context, []store.Column, []string) error { return fixedColumns }

func (s *openTable) AddColumn(context.Context, store.Column) error { return fixedColumns }

func (s *openTable) WidenColumn(context.Context, store.Column) error { return fixedColumns }

func (s *openTable) Watch(context.Context, []string, bool) (store.Watching, error) {
	return store.Watching{Logged: true}, nil
}

// Reach is always empty: a delete spares the triples that other rows need, and is refused if one of them would go even so.
func (s *openTable) Reach(_ context.Context, _ store.View, rows []merge.Row) ([]store.Reach, bool, error) {
	return make([]store.Reach, len(rows)), false, nil
}

// columnsOf returns the index in the mapping of each of a view's columns.
func (s *openTable) columnsOf(view store.View) ([]int, error) {
	columns := make([]int, len(view.Columns))
	for i, name := range view.Columns {
		columns[i] = slices.IndexFunc(s.mapping.Columns, func(c mapping.Column) bool { return c.Name == name })
		if columns[i] < 0 {
			return nil, store.ErrChanged
		}
	}
	return columns, nil
}

func (s *openTable) Read(ctx context.Context, view store.View) (snapshot store.Snapshot, err error) {
	if snapshot, err = s.Changes(ctx, view); err != nil {
		return snapshot, err
	}
	if rows := len(s.table.Keys); view.MaxRows > 0 && rows > view.MaxRows {
		return snapshot, fault.Refusal(
			fmt.Sprintf(
				"the query returns %d rows, and a tab of these columns syncs at most %d; narrow it with FILTER",
				rows,
				view.MaxRows,
			),
		)
	}
	snapshot.Rows, err = s.ReadKeys(ctx, view, s.table.Keys)
	return snapshot, err
}

func (s *openTable) Changes(ctx context.Context, _ store.View) (snapshot store.Snapshot, err error) {
	if err := s.refresh(ctx); err != nil {
		return snapshot, err
	}
	for _, c := range s.changes {
		c.Age = time.Since(c.at)
		snapshot.Changes = append(snapshot.Changes, c.Change)
	}
	snapshot.Serial = s.serial
	s.told, s.shown = len(s.changes), s.table
	snapshot.Halt = s.halt
	if s.halt.Plan == "" {
		return snapshot, nil
	}
	h, err := s.Head()
	snapshot.Halt = store.Halt(h.Halt)
	return snapshot, err
}

// ReadKeys gives the rows as the last reading found them, which always comes just before.
func (s *openTable) ReadKeys(_ context.Context, view store.View, keys []string) (rows []merge.Row, err error) {
	columns, err := s.columnsOf(view)
	for i := 0; err == nil && i < len(keys); i++ {
		if row := s.table.Row(keys[i], columns); row != nil {
			rows = append(rows, row)
		}
	}
	return rows, err
}
