package lookup

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// Typed is a cell that does not show what its base has.
type Typed struct {
	// Text is as people see it.
	Text string
	Cell sheetcell.Cell
	// MayBeID is set if the cell may be from before the tab showed names. ShowedID is set if it is known to be.
	MayBeID, ShowedID bool
}

// Resolver finds the ids for the typed cells of one reading.
type Resolver struct {
	column *Column
	// shown has the ids that the tab is known to show under each of the typed names, by nameKey.
	shown map[string][]string
	// earlier has those that older versions of the tab show so.
	earlier map[string][]string
}

// Labels visits some labels of a column, each with the id that it stood for.
type Labels = iter.Seq2[string, string]

// Resolver reads what is needed to resolve some cells. shown are the labels that people may have seen as they typed those,
// and earlier the ones that older versions of the tab have. whole is set if the cells are all that are typed in the tab.
func (c *Column) Resolver(ctx context.Context, cells map[Typed]bool, shown, earlier Labels, whole bool) (*Resolver, error) {
	r := &Resolver{column: c, shown: map[string][]string{}, earlier: map[string][]string{}}
	names, ids := map[string]string{}, map[string]bool{}
	for typed := range cells {
		key := nameKey(typed.Text)
		names[key] = tidy(typed.Text)
		r.shown[key] = slices.Clone(c.formerly[key])
		r.earlier[key] = nil
		ids[c.bareID(typed)] = true
		_, id := c.spelledID(typed.Text)
		ids[id] = true
	}
	if len(cells) > 0 {
		noteOwners(r.shown, shown)
		noteOwners(r.earlier, earlier)
	}
	if whole || c.formerly == nil {
		c.formerly = map[string][]string{}
	}
	for key, some := range r.shown {
		c.formerly[key] = some
		for _, id := range slices.Concat(some, r.earlier[key]) {
			ids[id] = true
		}
	}
	if err := c.want(ctx, ids); err != nil {
		return nil, err
	}
	searched, err := c.search(ctx, names, restFactor)
	if searched || c.hasNewRows {
		c.index()
	}
	return r, err
}

// noteOwners adds the ids of some labels to the names that a map has already.
func noteOwners(owners map[string][]string, labels Labels) {
	keys := map[string]string{}
	for label, id := range labels {
		key, known := keys[label]
		if !known {
			key = nameKey(label)
			keys[label] = key
		}
		if ids, isTyped := owners[key]; isTyped && !slices.Contains(ids, id) {
			owners[key] = append(ids, id)
		}
	}
}

// spelledID is cutID with the id as the foreign key would have it.
func (c *Column) spelledID(text string) (name, id string) {
	name, id = cutID(text)
	id, _ = c.IDs.Parse(sheetcell.TextCell(id)) // what is no id counts as none
	return name, id
}

func (c *Column) bareID(typed Typed) string {
	if !typed.MayBeID {
		return ""
	}
	id, _ := c.IDs.Parse(typed.Cell)
	return id
}

// Resolve returns the id that a cell stands for, or a reason for the person who typed it. status is that of its row,
// and isOld is set if that is as an older version of the tab has it.
func (r *Resolver) Resolve(typed Typed, status string, isOld bool) (id string, err error) {
	c, key := r.column, nameKey(typed.Text)
	if key == "" {
		return "", nil
	}
	bare := c.byID[c.bareID(typed)]
	if typed.ShowedID && bare.ID != "" {
		return bare.ID, nil
	}
	if p, found := c.withSpelledID(typed.Text); found {
		return p.ID, nil
	}
	// Once the tab shows the new names, only the status still tells that this one was typed before.
	passed := merge.Quote(typed.Text) + " was the name of another row of " + c.table
	if at := strings.Index(status, passed); at >= 0 {
		return "", errors.New(strings.TrimSuffix(status[at:], "."))
	}
	named := c.named(typed, key, bare)
	former := r.formerOwners(key, named, isOld)
	switch {
	case len(named) > 1:
		return "", fmt.Errorf("%s could be several rows of %s; type the one that you mean with its id, %s",
			merge.Quote(typed.Text), c.table, examples(named))
	case len(named)+len(former) > 1:
		return "", fmt.Errorf("%s; type the one that you mean with its id, %s", passed, examples(slices.Concat(former, named)))
	case len(named)+len(former) == 1:
		return slices.Concat(named, former)[0].ID, nil
	}
	return "", c.unknown(typed.Text)
}

// withSpelledID finds the row whose id a text gives. A name before that must be the row's, since people edit one and leave the other.
func (c *Column) withSpelledID(text string) (p parent, found bool) {
	name, id := c.spelledID(text)
	p = c.byID[id]
	return p, p.ID != "" && (nameKey(name) == "" || nameKey(name) == p.key)
}

// named returns the rows that a cell may name. Sheets makes the number 7 of a typed 007.
func (c *Column) named(typed Typed, key string, bare parent) []parent {
	named := slices.Clone(c.byName[key])
	add := func(p parent) {
		if p.ID != "" && !slices.Contains(named, p) {
			named = append(named, p)
		}
	}
	add(bare)
	if typed.Cell.Kind != sheetcell.Number || !c.complete {
		return named
	}
	for _, p := range c.byID {
		if _, err := (valuetype.Domain{Class: valuetype.EnumClass, Choices: []string{p.name}}).Parse(typed.Cell); err == nil {
			add(p)
		}
	}
	return named
}

// formerOwners returns the rows that the tab shows under a name which they no longer have.
func (r *Resolver) formerOwners(key string, named []parent, isOld bool) (former []parent) {
	ids := r.shown[key]
	if isOld {
		ids = slices.Concat(ids, r.earlier[key])
	}
	for _, id := range ids {
		if p := r.column.byID[id]; p.ID != "" && !slices.Contains(named, p) && !slices.Contains(former, p) {
			former = append(former, p)
		}
	}
	return former
}

// examples spells the first few of some rows, which it sorts.
func examples(rows []parent) string {
	const most = 3
	slices.SortFunc(rows, func(a, b parent) int {
		if len(a.ID) != len(b.ID) {
			return len(a.ID) - len(b.ID)
		}
		return strings.Compare(a.ID, b.ID)
	})
	var spelled []string
	for _, p := range rows[:min(most, len(rows))] {
		spelled = append(spelled, `"`+withID(p.name, p.ID)+`"`)
	}
	return "such as " + strings.Join(spelled, " or ")
}

func (c *Column) unknown(text string) error {
	_, id := c.spelledID(text)
	if p := c.byID[id]; p.ID != "" {
		return fmt.Errorf("%s has the id of %s; type the name alone, or the id alone as %s",
			merge.Quote(text), merge.Quote(p.name), withID("", p.ID))
	}
	return fmt.Errorf(
		"%s names no row of %s; correct it, or add that row first. An id is typed as %s",
		merge.Quote(text),
		c.table,
		withID("", "7"),
	)
}
