// Package loader publishes staged rows in the tabs of one spreadsheet.
//
// Rows go to hidden staging tabs as they arrive. A TabWrite then moves them into the tab that people see, with batches that
// each happen at most once. Each write mode has a publisher: appender, deduper and overwriter. People may edit the
// spreadsheet meanwhile, so the work is done in passes, each planned from a fresh reading.
//
// docs/project/loader.md shows how this package and those below its folder work together.
package loader

import (
	"context"
	"errors"

	"github.com/sheetsync/sheetsync/connector/loader/staging"
	"github.com/sheetsync/sheetsync/connector/loader/stream"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/gsheets/lease"
	"github.com/sheetsync/sheetsync/internal/gsheets/table"
	"github.com/sheetsync/sheetsync/normalize"
	"github.com/sheetsync/sheetsync/protocol"
)

// Limits say how much is sent, held or committed at once.
type Limits struct {
	table.Limits
	// BodyBytes and BodyCells bound one upload.
	BodyBytes, BodyCells int
	// BookText is the most bytes of text that the spreadsheet may have.
	BookText int
	// InlineCells is the most cells that an overwrite sends in its batch, without a staging tab.
	InlineCells int
	// A commit is due once AppendCells are staged for appending, or once the
	// changes to merge or the states to echo take HeldBytes of memory.
	AppendCells, HeldBytes int
}

// DefaultLimits follow Google's advice of 2 MB a call.
var DefaultLimits = Limits{
	Limits:      table.DefaultLimits,
	BodyBytes:   gsheets.BodyBytes,
	BodyCells:   gsheets.BodyCells,
	BookText:    140_000_000,
	InlineCells: 15_000,
	AppendCells: 2_000_000,
	HeldBytes:   32 << 20,
}

// Settings configure a Loader.
type Settings struct {
	Client *gsheets.Client
	Out    *protocol.Emitter
	Limits Limits
	// Exclusive makes other runs wait for every stream, even one that both would only append to.
	Exclusive bool
	// TakesWhatFits says that the caller has other room for rows that do not fit, so that every freed cell is of use.
	TakesWhatFits bool
	// Titles, if set, returns the title for each stream's new tab. No tab of people's is then taken over.
	Titles func() []string
	// WrapError, if set, adds to an error which spreadsheet it is about.
	WrapError func(error) error
}

// Loader is a run's work in one spreadsheet, under a lease of its own. It is used from one goroutine.
type Loader struct {
	Editor  *table.Editor
	Staging *staging.Area
	// Targets has one for each stream, by its number.
	Targets []*Target

	settings   Settings
	text       textCount
	inputEnded bool
	// noBlankRows is set once all the blank rows that can be cut have been.
	noBlankRows bool
}

// Open starts from a book that was just read, and waits for rival runs. Each stream's tabs are marked with its hash.
// It returns the loader even if it fails, since its editor may have a place in the queue to give up.
func Open(ctx context.Context, settings Settings, book *gsheets.Book, streams []*stream.Stream, hashes []string) (*Loader, error) {
	var claims lease.Claims
	for i, s := range streams {
		claims.Add(hashes[i], s.Replaces || s.Keyed || s.Inherits || settings.Exclusive)
	}
	editor, err := table.NewEditor(ctx, table.Editor{
		Client: settings.Client,
		Lease:  lease.New(settings.Client, claims),
		Limits: settings.Limits.Limits,
		Book:   book,
		Notify: settings.Out.Infof,
		Warn:   settings.Out.Warnf,
	})
	l := &Loader{Editor: editor, Staging: staging.NewArea(editor, settings.Limits.BodyBytes, settings.Limits.BodyCells), settings: settings}
	l.Staging.Admit = func() error { return l.CheckText(0) }
	for i, s := range streams {
		l.Targets = append(l.Targets, &Target{Stream: s, Hash: hashes[i], Slot: l.Staging.NewSlot(s, hashes[i]), editor: editor})
	}
	return l, err
}

// ID returns the spreadsheet's.
func (l *Loader) ID() string { return l.Editor.Client.Spreadsheet() }

// EndInput says that no more records will come.
func (l *Loader) EndInput() { l.inputEnded = true }

// Wrap adds to an error which spreadsheet it is about, if the settings ask for that. It returns nil for nil.
func (l *Loader) Wrap(err error) error {
	if err == nil || l.settings.WrapError == nil {
		return err
	}
	return l.settings.WrapError(err)
}

// Join takes the lease if it is not held yet, and reads the spreadsheet's structure anew.
func (l *Loader) Join(ctx context.Context) error { return l.Wrap(l.Editor.Join(ctx)) }

// Apply lands steps that depend on no reading of people's tabs. Each call of plan starts from the staging tabs as they are.
func (l *Loader) Apply(ctx context.Context, plan func() []table.Step) error {
	return l.Persist(ctx, func() error {
		if err := l.Staging.StartPlan(); err != nil {
			return err
		}
		return l.Editor.Apply(ctx, plan())
	})
}

// TrimSteps give back the spare rows of the staging tabs. Only a plan may call it.
func (l *Loader) TrimSteps() []table.Step { return l.Staging.TrimSteps() }

// DeleteDiscarded sends a batch that does nothing but delete the tabs that were discarded.
func (l *Loader) DeleteDiscarded(ctx context.Context) error {
	return l.Apply(ctx, func() []table.Step { return []table.Step{{}} })
}

// Buffer returns the bytes to which a target's next row is to be appended.
func (l *Loader) Buffer(t *Target) []byte { return l.Staging.Buffer(t.Slot) }

// Stage takes Buffer's bytes with one more row, and reports whether it is time to Send.
func (l *Loader) Stage(t *Target, data []byte, traits normalize.Traits) (full bool) {
	return t.stage(l.Staging, data, traits)
}

// Send starts the upload of the unsent rows. more says that others will follow.
func (l *Loader) Send(ctx context.Context, more bool) error {
	return l.Staging.Send(ctx, func() error {
		// The rows must not take the room of a rival that started at the same time, and is to go first.
		if !l.Editor.Lease.HasTurn() && l.Staging.GrowsLarge() {
			if err := l.Join(ctx); err != nil {
				return err
			}
		}
		return l.Persist(ctx, func() error { return l.Staging.Grow(ctx, more) })
	})
}

// Unstage frees the cells of staged rows that a target also holds. If some were acknowledged, their tab stays, empty
// and spoiled, until the overwrite has landed. A retry then fails, rather than publish the rest as if they were all.
func (l *Loader) Unstage(ctx context.Context, t *Target) error {
	t.HeldIsStaged = false
	t.HeldOnly = true
	if !t.Slot.Phase().Durable() {
		l.Staging.Discard(t.Slot)
		return nil
	}
	l.Staging.TakeBack(t.Slot, 0)
	err := l.Apply(ctx, func() []table.Step {
		t.Slot.Planned.Empty()
		return []table.Step{t.Slot.Save(t.Slot.Resize(1))}
	})
	t.Slot.SetAside()
	return err
}

// MarkSpoiled is for a run that has found a tab not to hold what it sent. It checks
// the staging tabs that outlive the run, and keeps the next run from trusting one that differs.
func (l *Loader) MarkSpoiled(ctx context.Context) error {
	for _, t := range l.Targets {
		expected := t.Slot.Tab.Expectation()
		if expected == nil || !t.Slot.Phase().Durable() {
			continue
		}
		err := l.Editor.Check(ctx, *expected)
		if _, spoiled := errors.AsType[*table.MismatchError](err); spoiled {
			err = l.Apply(ctx, func() []table.Step {
				t.Slot.Planned.Spoil()
				return []table.Step{t.Slot.Save(table.Step{})}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
