package syncconfig

import "github.com/sheetsync/sheetsync/internal/store"

// setting reads a text that the store will check, with its place for the store's errors.
func setting(v value) (store.Setting, error) {
	text, err := v.Word()
	return store.Setting{Text: text, Place: v.Place()}, err
}

func lookups(v value) ([]store.Lookup, error) {
	members, err := v.Members()
	if err != nil {
		return nil, err
	}
	all := make([]store.Lookup, len(members))
	for i, m := range members {
		all[i].Column = m.Key.Name
		if all[i].Name, err = setting(m.Value.Named("a column in lookups")); err != nil {
			return nil, err
		}
	}
	return all, nil
}
