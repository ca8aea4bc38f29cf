package main

import (
	"fmt"
	"time"

	"github.com/sheetsync/sheetsync/internal/sandbox"
)

// change changes the row with an id on one side, and returns how to see that on the other.
// Until rows come or go, a row's id is its index in the tab.
type change func(p *pair, id int) (arrived func() (bool, error), err error)

// timeChange starts the clock before a change is made, so the commit and the hint are part of the figure.
func (l *live) timeChange(apply change, p *pair, id int, look time.Duration) (time.Duration, error) {
	start := time.Now()
	arrived, err := apply(p, id)
	if err == nil {
		err = l.await(fmt.Sprintf("id %d of %s", id, p.title), look, arrived)
	}
	return time.Since(start), err
}

func (l *live) updateRow(p *pair, id int) (func() (bool, error), error) {
	value := l.newValue()
	_, err := l.db.Exec("UPDATE "+p.table+" SET quantity = ? WHERE id = ?", value, p.id(id))
	return p.shows(id, value), err
}

func (p *pair) shows(id, quantity int) func() (bool, error) {
	return func() (bool, error) { return p.number(id, quantityColumn) == quantity, nil }
}

func (l *live) editCell(p *pair, id int) (func() (bool, error), error) {
	value := l.newValue()
	_, err := l.act(p, typing(id, quantityColumn, value))
	return l.tableHas(p, 1, "id = ? AND quantity = ?", p.id(id), value), err
}

func (l *live) tableHas(p *pair, rows int, condition string, args ...any) func() (bool, error) {
	return func() (bool, error) {
		n, err := l.count(p.table+" WHERE "+condition, args...)
		return n == rows, err
	}
}

// findNew returns the index of the first row below the original ones that has an id, or -1. A blank row has the id 0.
func (l *live) findNew(p *pair, id int) int {
	newRows := sandbox.Window{Tab: p.tab, Top: l.rows + 1, Left: idColumn, Rows: 4 * rowSamples, Columns: 1}
	for _, row := range p.sheet.Screen(newRows).Rows {
		if wholeNumber(row.Cells[0].Entry) == id {
			return row.Index
		}
	}
	return -1
}

func (l *live) insertRow(p *pair, id int) (func() (bool, error), error) {
	_, err := l.db.Exec("INSERT INTO "+p.table+" (id, quantity) VALUES (?, 1)", id)
	return func() (bool, error) { return l.findNew(p, id) >= 0, nil }, err
}

func (l *live) deleteRow(p *pair, id int) (func() (bool, error), error) {
	_, err := l.db.Exec("DELETE FROM "+p.table+" WHERE id = ?", id)
	return func() (bool, error) { return l.findNew(p, id) < 0, nil }, err
}

func (l *live) typeRow(p *pair, id int) (func() (bool, error), error) {
	row := l.findNew(p, 0)
	var actions []sandbox.Action
	if row < 0 {
		tab, _ := p.sheet.Tab(p.title)
		row = tab.Rows
		actions = []sandbox.Action{{Verb: sandbox.InsertBelow, Row: tab.Rows - 1}}
	}
	for _, action := range append(actions, typing(row, idColumn, id), typing(row, quantityColumn, 1)) {
		if _, err := l.act(p, action); err != nil {
			return nil, err
		}
	}
	return l.tableHas(p, 1, "id = ? AND quantity = 1", id), nil
}

func (l *live) removeRow(p *pair, id int) (func() (bool, error), error) {
	_, err := l.act(p, sandbox.Action{Verb: sandbox.DeleteRow, Row: l.findNew(p, id)})
	return l.tableHas(p, 0, "id = ?", id), err
}
