package binding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
)

// Why a column of the table is not shown. Each completes "leave out the column x, ".
const (
	notListed    = "since columns does not name it"
	seemsSecret  = "since its name looks like a secret's; to show it, name it in the config under columns"
	addedToTable = "since the table has gained it; to show it, name it in the config under columns, or set new_columns: true"
)

// filter decides which of a table's columns the tab shows.
type filter struct {
	// listed are the columns that the config names, or nil.
	key, listed []string
	// offered are those that were there at the first sync, or have been shown since.
	offered []string
	// takesNew is set if any other may be shown too, and hidesSecrets unless every column was made or asked for by name.
	takesNew, hidesSecrets bool
}

// objection returns why a column is not shown, or nothing if it is.
func (f filter) objection(name string) string {
	switch {
	case slices.Contains(f.key, name) || slices.Contains(f.listed, name):
		return ""
	case f.listed != nil:
		return notListed
	case f.hidesSecrets && LooksSecret(name):
		return seemsSecret
	case !f.takesNew && !slices.Contains(f.offered, name):
		return addedToTable
	}
	return ""
}

// shown returns the columns to show, in the order of the config or else of the table.
func (f filter) shown(all []string) (names []string) {
	if f.listed != nil {
		all = f.listed
	}
	unlisted := slices.DeleteFunc(slices.Clone(f.key), func(name string) bool { return slices.Contains(all, name) })
	for _, name := range slices.Concat(unlisted, all) {
		if f.objection(name) == "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// choice is the columns that the tab is to show, and the config's settings for single ones, by their names in the table.
type choice struct {
	columns  []store.Column
	oneWay   []string
	policies map[string]merge.Policy
}

func (in *Input) hidesSecrets() bool { return !in.Schema.Created && !in.Subject.Traits.Queried }

// ourDefault returns a setting, which is on by default only for a table that we created.
func (in *Input) ourDefault(setting *bool) bool { return *cmp.Or(setting, &in.Schema.Created) }

// chooseColumns also notes the key, and which columns are hidden, in the binding.
func (b *binder) chooseColumns() (chosen choice, err error) {
	key, err := b.resolveKey()
	if err != nil {
		return chosen, err
	}
	if err := b.CheckLookups(); err != nil {
		return chosen, err
	}
	f, err := b.newFilter(key)
	if err != nil {
		return chosen, err
	}
	all := store.Names(b.Schema.Columns)
	shown := f.shown(all)
	b.Saved.Key = key
	b.Saved.Offered = nil
	b.Saved.Hidden = nil
	for _, name := range all {
		if slices.Contains(shown, name) || slices.Contains(f.offered, name) {
			b.Saved.Offered = append(b.Saved.Offered, name)
		}
		if !slices.Contains(shown, name) {
			b.Saved.Hidden = append(b.Saved.Hidden, name)
		}
	}
	for _, name := range shown {
		chosen.columns = append(chosen.columns, b.Schema.Columns[b.Schema.Index(name)])
	}
	b.plan.Notes = append(b.plan.Notes, b.notesOnChoice(f, chosen.columns)...)
	if err := b.checkNames(chosen.columns); err != nil {
		return chosen, err
	}
	chosen.policies = map[string]merge.Policy{}
	for name, policy := range b.Config.ColumnConflicts {
		resolved, err := b.resolve("conflicts", []string{name})
		if err != nil {
			return chosen, err
		}
		chosen.policies[resolved[0]] = policy
	}
	chosen.oneWay, err = b.resolve("read_only", b.Config.ReadOnly)
	return chosen, err
}

// resolveKey returns the config's key, else the one used so far, else the table's first.
func (in *Input) resolveKey() ([]string, error) {
	wanted, err := in.resolve("key", in.Config.Key)
	if err != nil {
		return nil, err
	}
	matching := func(wanted []string) int {
		return slices.IndexFunc(in.Schema.Keys, func(key []string) bool {
			return slices.Equal(slices.Sorted(slices.Values(key)), slices.Sorted(slices.Values(wanted)))
		})
	}
	advice := "correct the config"
	if advise := in.Subject.Traits.KeyAdvice; advise != nil {
		advice = advise(in.Subject.Name, wanted)
	}
	switch {
	case wanted != nil && matching(wanted) < 0:
		return nil, fault.Refusef("the key must be unique and NOT NULL in %s; %s", in.Subject, advice)
	case wanted != nil:
		return in.Schema.Keys[matching(wanted)], nil
	case len(in.Schema.Keys) == 0:
		return nil, fault.Refusef("%s has no key, so its rows cannot be told apart; %s", in.Subject, advice)
	}
	return in.Schema.Keys[max(0, matching(in.Saved.Key))], nil
}

// CheckLookups refuses one in the key. A row is known by the cells of its key, so a new name would make it another row.
func (in *Input) CheckLookups() error {
	key, _ := in.resolveKey() // Bind reports its error
	for _, lookup := range in.Config.Lookups {
		if slices.ContainsFunc(key, func(name string) bool { return in.Schema.Index(name) == in.Schema.Index(lookup.Column) }) {
			return lookup.Refusef("that column is part of the key, which must show ids; remove the lookup, or name another key")
		}
	}
	return nil
}

func (in *Input) newFilter(key []string) (f filter, err error) {
	f = filter{key: key, takesNew: in.Subject.Traits.Queried || in.ourDefault(in.Config.NewColumns), hidesSecrets: in.hidesSecrets()}
	if f.listed, err = in.resolve("columns", in.Config.Columns); err != nil {
		return f, err
	}
	for _, name := range key {
		if f.hidesSecrets && LooksSecret(name) && in.Config.Key == nil && !slices.Contains(f.listed, name) {
			return f, fault.Refusef("the key of %s is %q, which looks like a secret, and a tab must show its key; "+
				"name another unique column in the config under key, or this one if all who see the tab may know it", in.Subject, name)
		}
	}
	saved := &in.Saved
	f.offered = slices.Concat(saved.Offered, saved.Names(), namesOf(saved.Former), namesOf(saved.Awaited))
	if firstSync := saved.Offered == nil && len(saved.Columns) == 0; firstSync {
		f.offered = in.offeredAtFirst()
	}
	return f, nil
}

func (in *Input) notesOnChoice(f filter, wanted []store.Column) []Note {
	shown := store.Names(slices.DeleteFunc(slices.Clone(wanted), in.isLeftOut))
	notes := []Note{{
		Topic:   "shown",
		Message: "The tab shows the columns " + strings.Join(shown, ", "),
		Phrase:  fmt.Sprintf("show the columns %q", shown),
	}}
	for _, name := range in.Saved.Hidden {
		why := f.objection(name)
		notes = append(notes, Note{
			Topic:   "hidden " + name,
			Message: fmt.Sprintf("The column %s is not shown, %s", name, why),
			Phrase:  fmt.Sprintf("leave out the column %q, %s", name, why),
		})
	}
	for _, c := range wanted {
		if c.Why != "" {
			notes = append(notes, Note{Topic: "read-only " + c.Name, Message: fmt.Sprintf("The column %s is read-only: %s", c.Name, c.Why)})
		}
	}
	return notes
}

// checkNames refuses a new column whose header would pass for none. Google may drop control characters.
func (in *Input) checkNames(columns []store.Column) error {
	visible := func(r rune) bool { return !unicode.IsSpace(r) && !unicode.IsControl(r) }
	for _, c := range columns {
		if !strings.ContainsFunc(c.Name, visible) && in.Saved.Index(c.Name) < 0 {
			return fault.Refusef("%s has a column named %q, which would be a blank header; "+
				"rename it, or list the other columns in the config under columns", in.Subject, c.Name)
		}
	}
	return nil
}
