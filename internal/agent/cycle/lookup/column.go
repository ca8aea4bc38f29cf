package lookup

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// MaxChoices is the most rows of a table whose names are all read, and offered as choices. Of a longer one,
// only those are read that the tab shows or that people type.
const MaxChoices = 500

// After a read, the same is not asked again for so many times as long. A search by name may scan a whole table, and
// only makes a label clearer unless someone has typed that name.
const restFactor, namesakeRestFactor = 20, 200

// slowSearch is how long one takes that no index serves. After that, new names wait for their namesakes too.
const slowSearch = 200 * time.Millisecond

// Column is what is known of the rows that one foreign key refers to.
type Column struct {
	name string
	// IDs is the domain of the foreign key itself.
	IDs     valuetype.Domain
	parents store.Parents
	table   string
	isOwn   bool

	// wanted has the ids that are kept up to date, and byID their rows. That of a dangling id is the zero value.
	wanted map[string]bool
	byID   map[string]parent
	// complete is set if byID has the whole table. Otherwise searched has the rows with each of some names, by nameKey.
	complete bool
	searched map[string]search
	loaded   timing
	// namesakes is the last search for those of the known rows, and hasNewRows is set if more have become known since.
	namesakes  timing
	hasNewRows bool

	// byName, labels and choices follow from those.
	byName  map[string][]parent
	labels  map[string]string
	choices []string
	// changed is set once a label or a choice is another than before.
	changed bool

	// formerly has, by nameKey, the rows that the tab showed under a name when that was typed, for as long as it waits to be stored.
	formerly map[string][]string
}

type search struct {
	found []parent
	timing
}

// timing is when a read ended, and how long it took.
type timing struct {
	ended time.Time
	took  time.Duration
}

func timingSince(began time.Time) timing { return timing{time.Now(), time.Since(began)} }

func (t timing) hasRested(factor time.Duration) bool { return time.Since(t.ended) >= factor*t.took }

func newColumn(foreignKey store.Column, parents store.Parents) *Column {
	c := &Column{name: foreignKey.Name, IDs: foreignKey.Domain, parents: parents, wanted: map[string]bool{}, searched: map[string]search{}}
	c.table, c.isOwn = parents.Table()
	return c
}

// Label returns the text that shows an id. Anything that is not known to be one stands for itself.
func (c *Column) Label(id string) string {
	if label, known := c.labels[id]; known {
		return label
	}
	return id
}

func (c *Column) refresh(ctx context.Context) error {
	if !c.loaded.hasRested(restFactor) {
		return nil
	}
	return c.load(ctx)
}

// load reads the names again.
func (c *Column) load(ctx context.Context) error {
	began := time.Now()
	all, fits, err := c.parents.All(ctx, MaxChoices)
	if err != nil {
		return err
	}
	byID := make(map[string]parent, len(c.byID))
	for _, row := range all {
		byID[row.ID] = c.parentOf(row)
	}
	if err := c.addWanted(ctx, byID, c.wanted); err != nil {
		return err
	}
	c.byID = byID
	c.complete = fits
	c.loaded = timingSince(began)
	return c.searchNamesakes(ctx)
}

// parentOf spares the work of a name that has not changed.
func (c *Column) parentOf(row store.Parent) parent {
	if known := c.byID[row.ID]; known.Parent == row {
		return known
	}
	return newParent(row)
}

// want has some ids kept up to date, and reads those that are new.
func (c *Column) want(ctx context.Context, ids map[string]bool) error {
	delete(ids, "")
	maps.Copy(c.wanted, ids)
	before := len(c.byID)
	err := c.addWanted(ctx, c.byID, ids)
	c.hasNewRows = c.hasNewRows || len(c.byID) > before
	return err
}

// learn is want for the ids that the tab is to show.
func (c *Column) learn(ctx context.Context, ids map[string]bool) error {
	if err := c.want(ctx, ids); err != nil || !c.hasNewRows {
		return err
	}
	return c.searchNamesakes(ctx)
}

// addWanted reads those of some ids that a map lacks.
func (c *Column) addWanted(ctx context.Context, byID map[string]parent, ids map[string]bool) error {
	var lacking []string
	for id := range ids {
		if _, has := byID[id]; !has {
			lacking = append(lacking, id)
		}
	}
	if lacking == nil {
		return nil
	}
	found, err := c.parents.WithIDs(ctx, lacking)
	if err != nil {
		return err
	}
	for _, id := range lacking {
		byID[id] = c.parentOf(found[id])
	}
	return nil
}

// searchNamesakes looks for the rows that share a name with a known one, and forgets the searches that are of no more use.
// It leaves the labels up to date.
func (c *Column) searchNamesakes(ctx context.Context) error {
	defer c.index()
	c.hasNewRows = false
	if c.complete {
		clear(c.searched)
		return nil
	}
	if c.namesakes.took > slowSearch && !c.namesakes.hasRested(restFactor) {
		return nil
	}
	names := map[string]string{}
	for _, p := range c.byID {
		names[p.key] = p.name
	}
	maps.DeleteFunc(c.searched, func(key string, s search) bool { return names[key] == "" && s.hasRested(restFactor) })
	began := time.Now()
	searched, err := c.search(ctx, names, namesakeRestFactor)
	if searched {
		c.namesakes = timingSince(began)
	}
	return err
}

// search looks for some names, which are by their nameKey, but for those that are resting. It reports whether there were any.
func (c *Column) search(ctx context.Context, names map[string]string, rest time.Duration) (some bool, err error) {
	due := maps.Clone(names)
	maps.DeleteFunc(due, func(key, _ string) bool { return key == "" || !c.searched[key].hasRested(rest) })
	if c.complete || len(due) == 0 {
		return false, nil
	}
	began := time.Now()
	rows, err := c.parents.Named(ctx, slices.Collect(maps.Values(due)))
	if err != nil {
		return false, err
	}
	took := timingSince(began)
	found := map[string][]parent{}
	for _, row := range rows {
		p := c.parentOf(row)
		found[p.key] = append(found[p.key], p)
	}
	for key := range due {
		c.searched[key] = search{found[key], took}
	}
	return true, nil
}

// index works out all that follows from the rows that were read.
func (c *Column) index() {
	rows := make(map[string]parent, len(c.byID))
	for _, s := range c.searched {
		for _, p := range s.found {
			rows[p.ID] = p
		}
	}
	// What is kept up to date counts for more than an old search.
	for id, p := range c.byID {
		delete(rows, id)
		if p.ID != "" {
			rows[p.ID] = p
		}
	}
	c.byName = make(map[string][]parent, len(rows))
	for _, p := range rows {
		if p.key != "" {
			c.byName[p.key] = append(c.byName[p.key], p)
		}
	}
	labels := make(map[string]string, len(rows))
	for id, p := range rows {
		labels[id] = p.label(len(c.byName[p.key]) > 1)
	}
	for id, p := range c.byID {
		if p.ID == "" {
			labels[id] = withID("", id)
		} else {
			labels[id] = labels[p.ID]
		}
		if old, had := c.labels[id]; had && old != labels[id] {
			c.changed = true
		}
	}
	c.labels = labels
	c.offer(rows)
}

// offer makes the choices, in the order of the names.
func (c *Column) offer(rows map[string]parent) {
	var choices []string
	if c.complete && len(rows) <= MaxChoices {
		inOrder := func(a, b parent) int { return strings.Compare(a.key+"\x00"+a.ID, b.key+"\x00"+b.ID) }
		for _, p := range slices.SortedFunc(maps.Values(rows), inOrder) {
			choices = append(choices, c.labels[p.ID])
		}
	}
	c.changed = c.changed || !slices.Equal(choices, c.choices)
	c.choices = choices
}
