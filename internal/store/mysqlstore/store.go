package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sheetsync/sheetsync/internal/store"
)

// openTable implements store.Table.
type openTable struct {
	*session
	target
	selection store.Selection
	own       ownTables
	locked    bool
	// table is as it was last described. It is nil before that, and if there was none.
	table *table
	// rightsReadAt is when the account's rights on it were last looked at.
	rightsReadAt time.Time
	// seen has the ids of the log's entries that the last Read or Changes returned.
	seen     []int64
	feeds    *feeds
	watch    watchState
	comparer comparer
	// offeredKey came from the default of the key, and no row has taken it yet.
	offeredKey string
	// allReturned is set while no entry of the archive is known to be of returningSide.
	allReturned bool
}

var _ store.Leased = (*openTable)(nil)

// Confirm implements store.Leased.
func (s *openTable) Confirm(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	rows, err := s.texts(ctx, "SELECT IS_USED_LOCK("+s.lockName(s.target)+") = CONNECTION_ID()")
	if err == nil && rows[0][0] != "1" {
		err = errors.New("the server has freed it; connect to MySQL without a proxy that shares connections")
	}
	if err != nil {
		return fmt.Errorf("confirm the lock of table %q: %w", s.name, err)
	}
	return nil
}

// Close implements store.Table.
func (s *openTable) Close() error {
	if s.locked {
		s.locked = false
		s.feeds.unsubscribe(s.records)
		// The server frees the lock by itself, but only some time after the connection has gone.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.exec(ctx, "DO RELEASE_LOCK("+s.lockName(s.target)+")")
	}
	return s.close()
}
