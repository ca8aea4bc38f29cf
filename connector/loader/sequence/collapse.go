package sequence

import (
	"context"
	"reflect"
	"slices"

	"github.com/sheetsync/sheetsync/connector/loader/changes"
	"github.com/sheetsync/sheetsync/connector/loader/staging"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

// Keys returns what a later run would need to collapse this run's rows, or nil if they may have a key twice.
func (s *Sequence) Keys() *staging.Keys {
	st := s.Stream
	if !st.Keyed || !st.Replaces {
		return nil
	}
	return &staging.Keys{
		Key:    st.PrimaryKey,
		Cursor: st.Cursor,
		Whole:  st.Schema.WholeRecord,
		Marks:  len(st.Staged.Fields) > len(st.Layout.Fields),
	}
}

// Overwrite is a sequence that has all the rows of an overwrite.
type Overwrite struct {
	*Sequence
	Generation int64
}

// collapsing is an overwrite whose staged rows may have a key twice.
type collapsing struct {
	Overwrite
	keys     *staging.Keys
	identity *normalize.Identity
	// staged are the columns in which the rows are judged, and published those that they end with.
	staged, published []normalize.Column
	// superseded and deletions are the rows to delete from each part, in this order.
	superseded, deletions [][]int
}

// newCollapsing returns nil if there is nothing to do. Rows that an earlier run began to collapse go by that run's keys.
func newCollapsing(o Overwrite) *collapsing {
	s, first := o.Stream, o.First().Slot.Tab
	if first == nil {
		return nil
	}
	keys := first.Uncollapsed
	if keys == nil || reflect.DeepEqual(keys, o.Keys()) {
		if !s.Keyed {
			return nil
		}
		return &collapsing{Overwrite: o, keys: o.Keys(), identity: s.Staged.Identity, staged: s.Staged.Fields, published: s.Layout.Fields}
	}
	published := slices.Clone(first.Fields)
	if keys.Marks {
		published = slices.DeleteFunc(published, stream.IsDeletionMark)
	}
	schema := normalize.Schema{Columns: published, WholeRecord: keys.Whole}.WithFields([]string{normalize.DeletedField})
	identity := s.NewIdentity(schema, keys.Key, keys.Cursor)
	return &collapsing{Overwrite: o, keys: keys, identity: identity, staged: schema.Columns, published: published}
}

// Collapse leaves one staged row for each key of the overwrites that have keys, and none for
// a record that was deleted. Nobody sorts a staging tab, so this needs no receipts.
func Collapse(ctx context.Context, overwrites ...Overwrite) error {
	var all []*collapsing
	for _, o := range overwrites {
		if c := newCollapsing(o); c != nil {
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return nil
	}
	if err := applyToEachPart(ctx, all, (*collapsing).sealSteps); err != nil {
		return err
	}
	if err := findLosers(ctx, all); err != nil {
		return err
	}
	if err := applyToEachPart(ctx, all, (*collapsing).supersededSteps); err != nil {
		return err
	}
	// Deletions go last, so that a crash in between revives nothing.
	return applyToEachPart(ctx, all, (*collapsing).lastSteps)
}

func applyToEachPart(ctx context.Context, all []*collapsing, plan func(*collapsing, Part) []table.Step) error {
	return applyFirstLast(ctx, all[0].Parts, func(index int) (steps []table.Step) {
		for _, c := range all {
			if p := c.Parts[index]; p.Slot.Tab != nil {
				steps = append(steps, plan(c, p)...)
			}
		}
		return steps
	})
}

// sealSteps make a retry take all the rows or none, since those that states cover are about to mix with later ones.
func (c *collapsing) sealSteps(p Part) []table.Step {
	p.Slot.Planned.Seal(c.Generation)
	if p.Index == 0 {
		p.Slot.Planned.Uncollapsed = c.keys
	}
	return []table.Step{p.Slot.Reshape(c.staged)}
}

// supersededSteps also store the deleted keys, which a retry would no longer find once their rows are gone.
func (c *collapsing) supersededSteps(p Part) []table.Step {
	steps := removalSteps(p, &c.superseded[p.Index])
	if step := p.ReplaceDeletedKeys(c.Generation); len(step.Requests) > 0 {
		steps = append(steps, step)
	}
	return steps
}

func (c *collapsing) lastSteps(p Part) []table.Step {
	steps := removalSteps(p, &c.deletions[p.Index])
	p.Slot.Planned.Uncollapsed = nil
	return append(steps, p.Slot.Reshape(c.published))
}

// removalSteps take the rows off the list as they land, so that the rest can be planned again.
func removalSteps(p Part, rows *[]int) (steps []table.Step) {
	for spans := range slices.Chunk(table.SpansFromBottom(*rows), p.Loader.Editor.Limits.Requests) {
		step, removed := table.Step{}, 0
		for _, span := range spans {
			p.Slot.Planned.RemoveRows(&step, span.Top, span.Count)
			removed += span.Count
		}
		steps = append(steps, p.Slot.Save(step).Then(table.Step{Done: func() { *rows = (*rows)[:len(*rows)-removed] }}))
	}
	return steps
}

// findLosers reads the keys and cursors of all staged rows, and sets the rows that are to be deleted.
func findLosers(ctx context.Context, all []*collapsing) error {
	for _, c := range all {
		if c.Parts.Rows() > 0 {
			if err := c.Stream.LoadTexts(ctx); err != nil {
				return err
			}
		}
	}
	contests := make([]changes.Contest, len(all))
	for index, spreadsheet := range all[0].Parts {
		ranges, firstRows := make([]gsheets.Range, len(all)), make([]int, len(all))
		for i, c := range all {
			if staged, columns := c.Parts[index].Slot.Tab, c.identity.Columns(); staged != nil {
				ranges[i] = staged.Range(0, staged.Rows)
				ranges[i].Left, ranges[i].Right = columns[0], columns[len(columns)-1]+1
				firstRows[i] = c.Parts[:index].Rows()
			}
		}
		err := spreadsheet.Loader.Editor.Client.Scan(ctx, ranges, func(i, row int, cells sheetcell.Row) error {
			c := all[i]
			version := changes.VersionOf(c.identity, cells)
			c.Stream.NoteCursor(version.Cursor)
			contests[i].Enter(c.identity.Key(cells), version, firstRows[i]+row-ranges[i].Top)
			return nil
		})
		if err != nil {
			return err
		}
	}
	for i, c := range all {
		c.Stream.RememberDeletions(c.identity, &contests[i])
		c.divide(contests[i].Losers())
	}
	return nil
}

// divide gives each part its own losers. Its deletions are numbered as they will be once the superseded rows are gone.
func (c *collapsing) divide(superseded, deletions []int) {
	for index := range c.Parts {
		earlier := c.Parts.within(index, superseded)
		later := c.Parts.within(index, deletions)
		for n, row := range later {
			above, _ := slices.BinarySearch(earlier, row)
			later[n] -= above
		}
		c.superseded = append(c.superseded, earlier)
		c.deletions = append(c.deletions, later)
	}
}
