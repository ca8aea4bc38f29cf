package book

import (
	"slices"

	"github.com/sheetsync/sheetsync/internal/sandbox/wire"
)

// Caller is the address of whoever calls the API, whatever their credentials.
const Caller = "caller@sandbox.test"

func protectedError() error {
	return wire.Invalid("You are trying to edit a protected cell or object. " +
		"Please contact the spreadsheet owner to remove protection if you need to edit.")
}

func admitsCaller(p wire.ProtectedRange) bool {
	return p.WarningOnly || p.Editors.DomainUsersCanEdit || slices.Contains(p.Editors.Users, Caller)
}

// refuse fails if a protection that shuts the actor out is in the way.
func (tx *Tx) refuse(t *tab, inTheWay func(p wire.ProtectedRange, protected area) bool) error {
	for _, p := range t.protected {
		if !tx.actor.Person && !admitsCaller(p) && inTheWay(p, t.area(*p.Range)) {
			return protectedError()
		}
	}
	return nil
}

func (tx *Tx) mayEdit(a area) error {
	return tx.refuse(a.tab, func(p wire.ProtectedRange, protected area) bool {
		return protected.overlaps(a) && !slices.ContainsFunc(p.UnprotectedRanges, func(r wire.GridRange) bool {
			return a.tab.area(r).covers(a.within(protected))
		})
	})
}

// mayCover refuses a conditional format or a protection over cells that the actor may not edit.
func (tx *Tx) mayCover(a area) error {
	if tx.rules.Assume.ProtectionAllowsCovering {
		return nil
	}
	return tx.mayEdit(a)
}

// mayInsert refuses new lines that would become part of a protected range.
func (tx *Tx) mayInsert(t *tab, dimension wire.Dimension, at int) error {
	return tx.refuse(t, func(_ wire.ProtectedRange, protected area) bool {
		s := *protected.along(dimension)
		return s.start < at && at < s.end || s == span{0, endless}
	})
}

// mayAlter refuses changes to the settings of a tab that is protected as a whole.
func (tx *Tx) mayAlter(t *tab) error {
	return tx.refuse(t, func(p wire.ProtectedRange, _ area) bool { return *p.Range == wire.GridRange{SheetID: t.id} })
}

func (b *Book) findProtectedRange(id int) (*tab, int) {
	for _, t := range b.tabs {
		if i := slices.IndexFunc(t.protected, func(p wire.ProtectedRange) bool { return *p.ProtectedRangeID == id }); i >= 0 {
			return t, i
		}
	}
	return nil, 0
}

func (tx *Tx) addProtectedRange(p wire.ProtectedRange) (*wire.OneProtectedRange, error) {
	a, err := tx.clipped(p.Range)
	if err != nil {
		return nil, err
	}
	if err := tx.mayCover(a); err != nil {
		return nil, err
	}
	taken := func(id int) bool {
		t, _ := tx.findProtectedRange(id)
		return t != nil
	}
	if p.ProtectedRangeID == nil {
		p.ProtectedRangeID = new(tx.freshID(taken))
	}
	if taken(*p.ProtectedRangeID) {
		return nil, guard(wire.Invalid("A protected range with id %d already exists.", *p.ProtectedRangeID))
	}
	editors := valueOr(p.Editors, wire.Editors{})
	p.Editors, p.RequestingUserCanEdit = new(editors), true
	reply := wire.OneProtectedRange{ProtectedRange: p}
	// Nobody can shut themselves out, though Google's reply does not show it yet.
	if !tx.actor.Person && !slices.Contains(editors.Users, Caller) {
		editors.Users = slices.Concat(editors.Users, []string{Caller})
	}
	p.Editors = &editors
	a.tab.protected = append(a.tab.protected, p)
	return &reply, nil
}

// takeProtectedRange removes a protection and returns it.
func (tx *Tx) takeProtectedRange(id int) (wire.ProtectedRange, error) {
	t, i := tx.findProtectedRange(id)
	if t == nil {
		return wire.ProtectedRange{}, wire.Invalid("No protected range with id: %d", id)
	}
	p := t.protected[i]
	if !tx.actor.Person && !admitsCaller(p) {
		return p, protectedError()
	}
	t.protected = slices.Delete(t.protected, i, i+1)
	return p, nil
}

func (tx *Tx) updateProtectedRange(r *wire.UpdateProtectedRangeRequest) error {
	mask, err := updateMask[wire.ProtectedRange](r.Fields)
	if err != nil {
		return err
	}
	old, err := tx.takeProtectedRange(valueOr(r.ProtectedRange.ProtectedRangeID, 0))
	if err != nil {
		return err
	}
	_, err = tx.addProtectedRange(wire.Merge(old, r.ProtectedRange, mask))
	return err
}

// describeProtection shows the editors only to one of them.
func (t *tab) describeProtection() []wire.ProtectedRange {
	described := slices.Clone(t.protected)
	for i, p := range described {
		if !admitsCaller(p) {
			described[i].RequestingUserCanEdit, described[i].Editors = false, nil
		}
	}
	return described
}
