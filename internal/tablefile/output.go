package tablefile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/numeral"
)

// Output collects the rows of a table, and writes them once all are there. A table may come in parts
// with columns of their own. It must be closed.
type Output struct {
	parts []*outputPart
	// open is the part that is taking rows.
	open *outputPart
	// names has each column of any part, in order.
	names []string
}

type outputPart struct {
	rows rowSpool
	// columns has the index in names of each of its columns.
	columns []int
}

// Begin starts a part, and drops the rows of one that was not ended.
func (o *Output) Begin() {
	if o.open != nil {
		o.open.rows.Reset()
	}
	o.open = &outputPart{}
}

// Add puts a JSON value into the next row.
func (o *Output) Add(column int, value []byte) { addField(&o.open.rows, column, value) }

// EndRow drops a row without values.
func (o *Output) EndRow() error {
	_, err := o.open.rows.endRow()
	return err
}

// End takes the name of each of the part's columns, which is "" for one that is not used.
func (o *Output) End(names []string) {
	for _, name := range names {
		at := slices.Index(o.names, name)
		if at < 0 && name != "" {
			at = len(o.names)
			o.names = append(o.names, name)
		}
		o.open.columns = append(o.open.columns, at)
	}
	o.parts = append(o.parts, o.open)
	o.open = nil
}

// Close removes the temporary files.
func (o *Output) Close() { o.Reset() }

// Reset drops all parts.
func (o *Output) Reset() {
	o.Begin()
	for _, p := range o.parts {
		p.rows.Reset()
	}
	*o = Output{}
}

// writeRows writes the first line, and then the one that spell appends for each row.
// A row has a JSON value, or nil, for each of the names.
func (o *Output) writeRows(to io.Writer, first []byte, spell func(dst []byte, values [][]byte) []byte) error {
	buffered := bufio.NewWriterSize(to, 256<<10)
	if _, err := buffered.Write(first); err != nil {
		return err
	}
	values := make([][]byte, len(o.names))
	for _, p := range o.parts {
		err := p.rows.each(func(row spooledRow) error {
			clear(values)
			for column, value := range row.fields {
				values[p.columns[column]] = value
			}
			_, err := buffered.Write(spell(buffered.AvailableBuffer(), values))
			return err
		})
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Write writes CSV, TSV or JSON Lines. Unless raw is set, a text in the first two that a spreadsheet
// would run as a formula gets an apostrophe in front. guarded counts those.
func (o *Output) Write(to io.Writer, format Format, raw bool) (guarded int, err error) {
	names := make([][]byte, len(o.names))
	for i, name := range o.names {
		names[i] = jsonscan.Quote(nil, name)
	}
	w := &lineWriter{raw: raw}
	switch format {
	case JSONL:
		return 0, o.writeRows(to, nil, func(dst []byte, values [][]byte) []byte { return appendObject(dst, names, values) })
	case CSV:
		w.delimiter = ','
	case TSV:
		w.delimiter = '\t'
	default:
		return 0, fmt.Errorf("the format %q cannot be written; use csv, tsv or jsonl", format)
	}
	w.showsDecimals = slices.Repeat([]bool{pointIsDecimal(rune(w.delimiter), len(names))}, len(names))
	err = o.writeRows(to, w.appendLine(nil, names), w.appendLine)
	return w.guarded, err
}

// appendObject gives every object every column, so that the first tells them all.
func appendObject(dst []byte, names, values [][]byte) []byte {
	dst = append(dst, '{')
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, names[i]...)
		dst = append(dst, ':')
		if value == nil {
			dst = append(dst, "null"...)
		}
		dst = append(dst, value...)
	}
	return append(dst, "}\n"...)
}

// lineWriter spells JSON values as the fields of a delimited file. encoding/csv would need each as a string of its own.
type lineWriter struct {
	delimiter byte
	raw       bool
	guarded   int
	// showsDecimals is set for each column once a reader can tell that its points are decimal points.
	showsDecimals []bool
	unescaped     []byte
}

func (w *lineWriter) appendLine(dst []byte, values [][]byte) []byte {
	for column, value := range values {
		if column > 0 {
			dst = append(dst, w.delimiter)
		}
		if jsonscan.IsText(value) {
			dst = w.appendText(dst, value)
			continue
		}
		dst = append(dst, value...)
		if !w.showsDecimals[column] && bytes.IndexByte(value, '.') >= 0 {
			w.showsDecimals[column] = true
			// Unlike 1.234, nobody can take 1.2340 for thousands.
			digits := bytes.TrimPrefix(value, []byte("-"))
			if pointMayGroup(digits, bytes.IndexByte(digits, '.')) && !numeral.HasExponent(digits) {
				dst = append(dst, '0')
			}
		}
	}
	return append(dst, '\n')
}

func (w *lineWriter) appendText(dst, quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	needsQuotes := false
	// Quotes, tabs and line ends are all escaped in JSON.
	if jsonscan.HasEscape(quoted) {
		w.unescaped = jsonscan.AppendUnquoted(w.unescaped[:0], quoted)
		text = w.unescaped
		needsQuotes = bytes.ContainsAny(text, "\"\r\n")
	}
	prefix := ""
	if !w.raw && needsGuard(text) {
		prefix = guard
		w.guarded++
	}
	first, _ := utf8.DecodeRune(text)
	if !needsQuotes && bytes.IndexByte(text, w.delimiter) < 0 && (prefix != "" || !unicode.IsSpace(first)) {
		return append(append(dst, prefix...), text...)
	}
	dst = append(append(dst, '"'), prefix...)
	for _, c := range text {
		if c == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
