package store

import "context"

// Referring is a Table whose foreign keys can be shown by the names of the rows that they refer to.
type Referring interface {
	// Parents returns the rows that a column of the described table refers to, or a fault.Refusal if the lookup cannot be made.
	Parents(ctx context.Context, lookup Lookup) (Parents, error)
}

// ParentsIn is the method of Referring, for any table.
func ParentsIn(ctx context.Context, table Reader, lookup Lookup) (Parents, error) {
	if referring, is := table.(Referring); is {
		return referring.Parents(ctx, lookup)
	}
	return nil, lookup.Refusef("only a table of MySQL has foreign keys; remove the lookup")
}

// Parents are the rows that a foreign key may refer to. Only their ids and names are read, and no lock is taken.
// They are used from the goroutine of their Table.
type Parents interface {
	// Table names theirs, and tells whether that is the referring table itself.
	Table() (name string, isOwn bool)
	// All returns them, unless there are more than a limit.
	All(ctx context.Context, limit int) (parents []Parent, fits bool, err error)
	// WithIDs returns those that some values of the foreign key refer to, by those values.
	WithIDs(ctx context.Context, ids []string) (map[string]Parent, error)
	// Named returns those that have one of some names, in any letter case. It may return others, and only a few of those that share a name.
	Named(ctx context.Context, names []string) ([]Parent, error)
}

// Parent is a row that a foreign key may refer to. ID is spelled as a value of that key.
type Parent struct{ ID, Name string }

// MaxNameLength is how many characters of a parent's name are shown. A store need read only one more.
const MaxNameLength = 200
