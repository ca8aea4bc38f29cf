package tablefile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/sheetcell"
	"github.com/sheetsync/sheetsync/normalize"
)

func (t *Table) readDelimited(file io.Reader, options Options) error {
	t.unit = "line"
	r, delimiter, err := openDelimited(file, options)
	if err != nil {
		return err
	}
	head, err := readHead(r, options.HeaderRow)
	if err != nil {
		return err
	}
	at, err := t.findHeader(head, options)
	if err != nil {
		return err
	}
	for i, name := range head[at].fields {
		head[at].fields[i] = t.unguard(name, head[at].number, &options)
	}
	t.nameColumns(head[at].fields, head[at].number-1)
	for _, l := range head[at+1:] {
		if err := t.addLine(l, &options); err != nil {
			return err
		}
	}
	for {
		l, err := r.next()
		if errors.Is(err, io.EOF) {
			if header.IsBareTotalLabel(t.lastLabel) {
				t.notef(
					"The last row starts with %q. It is taken as a record, since a text file has no formula to show that it is none",
					t.lastLabel,
				)
			}
			t.noteGuards()
			return t.chooseSpellings(options, delimiter)
		}
		if err == nil {
			err = t.addLine(l, &options)
		}
		if err != nil {
			return err
		}
	}
}

func isBlank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return !header.IsBlank(field) })
}

// readHead returns the first lines that are not blank, from a line on. With an error, it returns those before it.
func readHead(r *lineReader, from int) (head []line, err error) {
	for len(head) < header.SearchRows {
		l, err := r.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return head, err
		}
		if l.number >= from && !isBlank(l.fields) {
			head = append(head, line{l.number, slices.Clone(l.fields)})
		}
	}
	switch {
	case head == nil && from > 1:
		return nil, errNoHeaderAt(from)
	case head == nil:
		return nil, errNoColumns
	}
	return head, nil
}

// headerAmong returns the index of the header, and whether another line could be it as well.
func headerAmong(head []line, options Options) (at int, unclear bool) {
	if options.HeaderRow > 0 {
		return 0, false
	}
	var rows []sheetcell.Row
	indexes := map[int]int{}
	for i, l := range head {
		// One blank row stands for any number. A quoted line break is none.
		if i > 0 && l.number > head[i-1].number+1+strings.Count(strings.Join(head[i-1].fields, ""), "\n") {
			rows = append(rows, nil)
		}
		cells := make(sheetcell.Row, len(l.fields))
		for at, field := range l.fields {
			cells[at], _ = (&column{}).cellOf(field, l.number, &options)
		}
		indexes[len(rows)] = i
		rows = append(rows, cells)
	}
	found, _ := header.Find(header.Head{Rows: rows}, header.Names{})
	return indexes[found.Row], found.Unclear
}

// findHeader returns its index in the head, and tells of the lines that it skips.
func (t *Table) findHeader(head []line, options Options) (int, error) {
	at, unclear := headerAmong(head, options)
	if unclear {
		return 0, fmt.Errorf("it is not clear whether line %d is its header; give the header's line with --header-row", head[at].number)
	}
	if at > 0 {
		t.notef("Line %d is taken as the header, and the lines above it as titles; if that is wrong, use --header-row", head[at].number)
	}
	return at, nil
}

// nameColumns takes the texts of a header, and its row from 0.
func (t *Table) nameColumns(texts []string, row int) {
	for at, name := range (normalize.Naming{}).Names(texts, row, 0) {
		t.columns = append(t.columns, &column{name: name, unnamed: header.IsBlank(texts[at])})
	}
}

func (t *Table) addLine(l line, options *Options) error {
	width := len(t.columns)
	if len(l.fields) != width && isBlank(l.fields) {
		return nil
	}
	if len(l.fields) < width || !isBlank(l.fields[width:]) {
		return fmt.Errorf(
			"line %d has %d fields, and the header has %d; the file may be cut off, "+
				"or a field with the delimiter in it may lack its quotes. "+
				"If the header or the delimiter is mistaken, use --header-row or --delimiter",
			l.number,
			len(l.fields),
			width,
		)
	}
	if isBlank(l.fields) {
		return nil
	}
	t.lastLabel = l.fields[0]
	for at, field := range l.fields[:width] {
		if field != "" {
			// The type goes by the field with its guard, since '-5 is a text.
			t.columns[at].seeText(field, l.number, options)
			addField(&t.rows, at, t.unguard(field, l.number, options))
		}
	}
	return t.endRow()
}

func (t *Table) endRow() error {
	kept, err := t.rows.endRow()
	if kept {
		t.Rows++
	}
	return err
}
