package cycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/agent/binding"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/normalize"
)

// Pair is one tab and its table. An entry of the config that names no tab stands for several.
type Pair struct {
	Settings

	// TableName is the table's, whether the config names it or the tab does.
	TableName string
	// Title is the tab's as it was first seen, and FoundTab its id, if the config names no tab.
	Title    string
	FoundTab int64
	// Reserved is set if another entry of the config has a table of that name.
	Reserved bool
}

// Subject returns the table as messages name it.
func (p *Pair) Subject() binding.Subject {
	return binding.Subject{Name: p.TableName, Traits: p.Database.Traits()}
}

// IsOwnTab reports whether a tab is one that sheetsync keeps for itself.
func IsOwnTab(tab *gsheets.Tab) bool {
	return tab.Marker.Role == gsheets.RoleUnplaced || strings.HasPrefix(sheetcell.Fold(tab.Title), normalize.ReservedPrefix)
}

// Any editor can name a tab. So a table that the config does not name is synced only if we made it for that tab.

// RivalError means that another instance saw another title of the tab, and has named its table after that.
type RivalError struct{ error }

func (e RivalError) Unwrap() error { return e.error }

// checkBeforeLock looks before the table's lock is taken, and before anything is added to the database. Another instance may be running
// the sync, so it makes no call to Google for a table that is bound to the spreadsheet, or on standby, and then returns no book.
func (p *Pair) checkBeforeLock(ctx context.Context, client *gsheets.Client, standby bool) (*gsheets.Book, error) {
	if p.RunsOn != "" {
		return nil, fmt.Errorf("%w: run_on gives it to the instance %q", store.ErrBusy, p.RunsOn)
	}
	bindings, _ := p.Database.Bindings(ctx) // opening the table meets the same fault, and explains it
	if !p.Reserved && slices.ContainsFunc(bindings, p.isOwn) {
		return nil, nil
	}
	if err := p.checkUntaken(bindings); err != nil {
		return nil, err
	}
	if err := p.checkLookups(ctx); err != nil {
		return nil, err
	}
	if standby && p.checkName(ctx, nil) == nil {
		return nil, nil
	}
	book, err := client.Book(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.checkUnclaimed(bindings, book); err != nil {
		return nil, err
	}
	return book, p.checkName(ctx, book)
}

// checkUnclaimed refuses a tab whose records were saved under another title. To start afresh would lose sight of its history.
func (p *Pair) checkUnclaimed(bindings []store.Binding, book *gsheets.Book) error {
	tab := book.TabTitled(p.Tab)
	claims := func(b store.Binding) bool { return b.OtherTab && b.Spreadsheet == p.Spreadsheet && b.Tab == tab.ID }
	if tab == nil || !slices.ContainsFunc(bindings, claims) {
		return nil
	}
	return fault.Refusef("tab %q has been synced with %s under another title, by which its records are found; "+
		"put that title back in the config, since a sync follows a renamed tab by itself", tab.Title, p.Subject())
}

// isOwn reports whether a binding shows that this pair has been synced before.
func (p *Pair) isOwn(b store.Binding) bool {
	madeForTab := b.Created && (p.Tab != "" || b.Tab == p.FoundTab)
	return b.Table == p.TableName && b.Spreadsheet == p.Spreadsheet && (p.Table != "" || madeForTab)
}

func (p *Pair) isRival(b store.Binding) bool {
	return p.Tab == "" && b.Spreadsheet == p.Spreadsheet && b.Tab == p.FoundTab && b.Table != p.TableName
}

func (p *Pair) checkUntaken(bindings []store.Binding) error {
	for _, b := range bindings {
		if b.Created && p.isRival(b) {
			return RivalError{fmt.Errorf("%w, and has made the table %s for it", store.ErrBusy, b.Table)}
		}
	}
	return nil
}

// checkRivals comes after our binding is saved and before a table is made, since rivals have different locks.
// Of two that do so, at least one finds the other, still at work or with its table made.
func (p *Pair) checkRivals(ctx context.Context) error {
	bindings, err := p.Database.Bindings(ctx)
	if err != nil || !slices.ContainsFunc(bindings, p.isRival) {
		return err
	}
	for _, b := range bindings {
		if !p.isRival(b) {
			continue
		}
		rival, err := p.Database.Open(ctx, b.Table)
		if err != nil {
			return RivalError{err}
		}
		_ = rival.Close() // nothing was done with it
	}
	if bindings, err = p.Database.Bindings(ctx); err != nil {
		return err
	}
	return p.checkUntaken(bindings)
}

func (p *Pair) checkName(ctx context.Context, book *gsheets.Book) error {
	if p.Table != "" {
		return nil
	}
	if p.Reserved {
		return p.notOurs()
	}
	table, err := p.Database.Peek(ctx, p.TableName)
	if err != nil {
		return err
	}
	schema, err := table.Describe(ctx)
	if err = errors.Join(err, table.Close()); err != nil || schema.Columns == nil {
		return err
	}
	return p.checkOwnership(ctx, book)
}

// checkOwnership is for a table that exists. Without a book it takes no tab for deleted.
func (p *Pair) checkOwnership(ctx context.Context, book *gsheets.Book) error {
	if p.Table != "" {
		return nil
	}
	bindings, err := p.Database.Bindings(ctx)
	if err != nil {
		return err
	}
	for _, b := range bindings {
		deleted := book != nil && book.Tab(b.Tab) == nil
		forThisTab := b.Spreadsheet == p.Spreadsheet && (p.Tab != "" || b.Tab == p.FoundTab || deleted)
		// A tab that the config names may take up a table that no sync has any more.
		abandoned := b.Spreadsheet == "" && p.Tab != ""
		if b.Table == p.TableName && b.Created && (forThisTab || abandoned) {
			return nil
		}
	}
	return p.notOurs()
}

func (p *Pair) notOurs() error {
	return fmt.Errorf("a table named %s exists, and was not created for this tab; "+
		"rename the tab, or name both in the config with tab and table", p.TableName)
}
