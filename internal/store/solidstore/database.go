// Package solidstore shows what a SPARQL query finds in Solid resources as a table, and writes its edits back.
//
// A pod has no transactions, and no room for the agent's records. Those are in a state file, which
// also has a journal of the patches on their way: see journal.
package solidstore

import (
	"context"
	"errors"
	"strings"

	"github.com/sheetsync/sheetsync/internal/rdf/sparql"
	"github.com/sheetsync/sheetsync/internal/rdf/yarrrml"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/mapping"
	"github.com/sheetsync/sheetsync/internal/store/solidstore/pod"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// Settings describe one sync.
type Settings struct {
	Client *pod.Client
	// Resources are distinct URLs with no fragment.
	Resources []string
	Query     *sparql.Query
	// Rules are nil if they are to be derived from the query.
	Rules []yarrrml.Rule
	// Key has names of variables, or is nil for the subjects.
	Key []string
	// StatePath is the state file. It is made when first needed.
	StatePath string
	// PollOnly turns notifications off.
	PollOnly bool
}

// Database is the one table of a sync, whatever name it is asked for by.
type Database struct {
	statefile.Records

	settings Settings
	mapping  *mapping.Mapping
	// agentRefusals is used only by the store that has the lock.
	agentRefusals refusedWrites
}

// New checks that the query, the rules and the key fit together. It connects to nothing, and opens no file.
func New(settings Settings) (*Database, error) {
	m, err := mapping.New(settings.Query, settings.Rules, settings.Key, settings.Resources)
	if err != nil {
		return nil, err
	}
	m.MaxRows = min(store.MaxRows, store.MaxCells/len(m.Columns))
	return &Database{Records: statefile.Records{File: statefile.At(settings.StatePath)}, settings: settings, mapping: m}, nil
}

// Traits implements store.Database.
func (d *Database) Traits() store.Traits {
	address := strings.Join(d.settings.Resources, ", ")
	return store.Traits{Table: "pod", Store: "pod", Address: address, WinsFirstSync: true, Local: true, Queried: true}
}

// Open implements store.Database. It first finishes or drops the patches that a crash has cut off.
func (d *Database) Open(ctx context.Context, table string) (store.Table, error) {
	unlock, err := d.Lock()
	if err != nil {
		return nil, err
	}
	s, err := d.newStore(table, unlock)
	if err == nil {
		err = s.recover(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	return s, nil
}

// Peek implements store.Database.
func (d *Database) Peek(_ context.Context, table string) (store.Table, error) {
	s, err := d.newStore(table, func() error { return nil })
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Listen implements store.Database.
func (d *Database) Listen(ctx context.Context, _ string, wake func(), say func(how string)) {
	if d.settings.PollOnly {
		say("polling the pod, since websockets are turned off")
		<-ctx.Done()
		return
	}
	d.settings.Client.Listen(ctx, d.settings.Resources, wake, say)
}
