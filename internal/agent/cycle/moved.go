package cycle

import (
	"context"

	"github.com/sheetsync/sheetsync/internal/agent/cycle/push"
	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// A store finds records that are in another place than the config says only if the account may still see them.
// The mark that their sync has left on the tab tells of them in any case.

// markedElsewhere returns the syncs that have marked a tab, and keep their records in another place than a store does.
func markedElsewhere(tab *gsheets.Tab, traits store.Traits) (streams []string) {
	if tab == nil || traits.Local {
		return nil
	}
	for stream, home := range tab.Homes {
		if home != push.Home(traits) {
			streams = append(streams, stream)
		}
	}
	return streams
}

// checkNotMoved refuses a first sync of a tab that has records elsewhere.
func (p *planner) checkNotMoved(ctx context.Context, tab *gsheets.Tab) error {
	if p.memory.IsSaved || markedElsewhere(tab, p.subject.Traits) == nil {
		return nil
	}
	// The binding lets Uninstall find the tab. A state would pass for the sync's own.
	ledger := store.Ledger{Binding: &store.Binding{Spreadsheet: p.pair.Spreadsheet, Tab: tab.ID}}
	if err := p.table.Commit(ctx, store.View{}, nil, func([]merge.Outcome) store.Ledger { return ledger }); err != nil {
		return err
	}
	return fault.Refusef("tab %q was synced with another mysql.records, and without those records deleted rows would come back; "+
		"set it back, or run this once with an account that may read both places, to be told how to move them. "+
		"If they are gone for good, %s", tab.Title, p.subject.StartAfresh())
}

// forgetMoved removes the marks that checkNotMoved objects to.
func (p *planner) forgetMoved(ctx context.Context) error {
	if p.pair.FoundTab == gsheets.NoTab {
		return nil
	}
	book, err := p.reader.Client.Book(ctx)
	if err != nil {
		return err
	}
	for _, stream := range markedElsewhere(book.Tab(p.pair.FoundTab), p.subject.Traits) {
		if _, err := p.reader.Client.Batch(ctx, gsheets.DeleteSerial(stream), gsheets.Load{}); err != nil {
			return err
		}
	}
	return nil
}
