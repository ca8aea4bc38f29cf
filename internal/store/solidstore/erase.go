package solidstore

import (
	"github.com/sheetsync/sheetsync/internal/history"
	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

func keySet(keys []string) map[string]bool {
	set := map[string]bool{}
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// eraseHistory forgets the values that the application gave to rows which it has since deleted. It follows each row back through
// its keys, to where it began. Older entries of its key are about another row.
func eraseHistory(tx statefile.Tx, erased map[string]bool) error {
	if len(erased) == 0 {
		return nil
	}
	for id, text := range tx.NewestFirst(statefile.History) {
		var c change
		if err := statefile.Decode(text, &c); err != nil {
			return err
		}
		key := c.Key
		if c.Undone {
			key = c.OldKey
		}
		switch {
		case !erased[key]:
			continue
		case c.Undone:
		case c.Action == history.Update:
			delete(erased, c.Key)
			erased[c.OldKey] = true
		case c.Action == history.Insert:
			delete(erased, key)
		default:
			delete(erased, key)
			continue
		}
		c.Old, c.Trace = nil, nil
		if err := tx.Replace(statefile.History, id, c); err != nil {
			return err
		}
	}
	return nil
}
