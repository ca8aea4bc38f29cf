package lease

import (
	"context"
	"sync"
	"time"

	"github.com/sheetsync/sheetsync/internal/gsheets"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// Meanwhile is work for the time in which a batch is overdue. It may read, and must not write to the spreadsheet.
// It returns nil, or what to do with its reading. That is called only if the batch had not landed when the reading ended.
type Meanwhile func(context.Context) (use func())

// lookEvery is about the least time between two looks for an overdue batch.
const lookEvery = 4 * time.Second

// sendWatched sends a batch that adds some tab. Its answer may take three minutes to time out, and no second copy
// may go before that. So once the batch is overdue, the list of tabs is watched for that tab.
func (l *Lease) sendWatched(ctx context.Context, tab int64, load gsheets.Load, send func(context.Context) error) error {
	unanswered, stop := context.WithCancel(ctx)
	defer stop()
	landed := false
	var watching sync.WaitGroup
	watching.Go(func() {
		landed = l.watchFor(unanswered, tab, load)
		stop()
	})
	err := send(unanswered)
	stop()
	watching.Wait()
	if landed {
		return nil
	}
	return err
}

// watchFor returns true once a tab is there, and false once the context has ended.
func (l *Lease) watchFor(ctx context.Context, tab int64, load gsheets.Load) bool {
	for pause := lookEvery + load.Time(); wait.For(ctx, wait.UntilBeat(pause)) == nil; {
		began := time.Now()
		var use func()
		if l.Meanwhile != nil {
			use = l.Meanwhile(ctx)
		}
		book, err := l.client.Book(ctx)
		switch {
		case err != nil: // the batch meets the same fault, and reports it
		case book.Tab(tab) != nil:
			return true
		case use != nil:
			use()
		}
		// Reading a large tab takes at most a fifth of the time.
		pause = max(lookEvery, 4*time.Since(began), l.client.Pacer().TurnDelay(gsheets.Asked))
	}
	return false
}
