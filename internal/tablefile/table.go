// Package tablefile reads tables from files as people save them, and writes them: CSV, TSV, JSON Lines, JSON and xlsx.
//
// A file is read to its end, and kept in a temporary one, before any row is given out. So a bad
// line changes nothing, and types fit all rows. What could mean two things is refused, with the flag that decides it.
package tablefile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/jsonscan"
	"github.com/sheetsync/sheetsync/internal/secret"
	"github.com/sheetsync/sheetsync/internal/valuetype"
	"github.com/sheetsync/sheetsync/normalize"
	"github.com/sheetsync/sheetsync/protocol"
)

// Format is a kind of file.
type Format string

// The formats, as the flag spells them.
const (
	CSV   Format = "csv"
	TSV   Format = "tsv"
	JSONL Format = "jsonl"
	JSON  Format = "json"
	XLSX  Format = "xlsx"
)

// FormatOf goes by a file's name, and returns "" for one that says nothing.
func FormatOf(path string) Format {
	return map[string]Format{
		".csv": CSV, ".txt": CSV, ".tsv": TSV, ".tab": TSV, ".jsonl": JSONL, ".ndjson": JSONL, ".json": JSON, ".xlsx": XLSX, ".xlsm": XLSX,
	}[strings.ToLower(filepath.Ext(path))]
}

// Options say what a file cannot. The zero value of each leaves it to be worked out.
type Options struct {
	Format Format
	// Encoding is a name such as windows-1252. A byte-order mark overrides it.
	Encoding  string
	Delimiter rune
	// LooseQuotes lets a quote stand inside a field without being doubled.
	LooseQuotes bool
	// Raw keeps the apostrophe of a field such as '=1+1.
	Raw bool
	// Decimal is point or comma, and Dates is dmy, mdy or text.
	Decimal, Dates string
	// HeaderRow is a line of the file, or a row of the sheet, from 1.
	HeaderRow int
	Sheet     string
	// Hidden takes a workbook's hidden rows and columns too.
	Hidden bool
}

// check refuses an option that the format has no use for, so that nobody relies on it.
func (o Options) check() error {
	delimited := []Format{CSV, TSV}
	for _, option := range []struct {
		flag    string
		given   bool
		formats []Format
	}{
		{"--encoding", o.Encoding != "", []Format{CSV, TSV, JSONL, JSON}},
		{"--delimiter", o.Delimiter != 0, delimited},
		{"--loose-quotes", o.LooseQuotes, delimited},
		{"--raw", o.Raw, delimited},
		{"--decimal", o.Decimal != "", delimited},
		{"--dates", o.Dates != "", delimited},
		{"--header-row", o.HeaderRow != 0, []Format{CSV, TSV, XLSX}},
		{"--sheet", o.Sheet != "", []Format{XLSX}},
		{"--hidden", o.Hidden, []Format{XLSX}},
	} {
		if option.given && !slices.Contains(option.formats, o.Format) {
			return fmt.Errorf("%s does nothing for the format %s; leave it out, or correct --format", option.flag, o.Format)
		}
	}
	return nil
}

// Table is a file that has been read. It must be closed.
type Table struct {
	Rows int
	// Notes tell what was left out, and why a column is text.
	Notes []string

	columns []*column
	rows    rowSpool
	// typed is set if the spool has JSON values, and not text.
	typed bool
	// lastLabel is the first field of the last line so far.
	lastLabel string
	// guarded counts the fields whose guard was taken off.
	guarded      int
	firstGuarded example
	// unit is what messages call a row, such as "line".
	unit string
}

// Read reads a whole file.
func Read(file io.Reader, options Options) (*Table, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	t := &Table{}
	var err error
	switch options.Format {
	case CSV, TSV:
		err = t.readDelimited(file, options)
	case JSONL, JSON:
		err = t.readJSON(file, options)
	case XLSX:
		err = t.readWorkbook(file, options)
	default:
		err = fmt.Errorf("--format %q is not known; use csv, tsv, jsonl, json or xlsx", secret.Excerpt(string(options.Format), 20))
	}
	if err == nil {
		err = t.finish()
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

var (
	errNoColumns   = errors.New("it is empty, without even a header; check that it is the right file")
	errManyColumns = fmt.Errorf("it has more than %d columns, which is Google's limit; leave some out", normalize.MaxColumns)
)

func errNoHeaderAt(row int) error {
	return fmt.Errorf("it has nothing from row %d on; correct --header-row, or leave it out", row)
}

func (t *Table) finish() error {
	for _, c := range t.columns {
		c.chooseType(t.typed)
		if odd := c.inference.Odd(func(row int) string { return fmt.Sprint(t.unit, " ", row) }); odd != "" && !t.typed && !c.codes {
			t.notef("Column %q %s, so all of it is text", secret.Excerpt(c.name, 100), odd)
		}
	}
	switch count := len(t.Columns()); {
	case count == 0:
		return errNoColumns
	case count > normalize.MaxColumns:
		return errManyColumns
	}
	return nil
}

func (t *Table) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// Close removes the temporary file.
func (t *Table) Close() { t.rows.Reset() }

// Column is one of a table's, in the order of the file.
type Column struct {
	Name string
	Type valuetype.Type
}

// Columns leaves out those with neither a name nor a value.
func (t *Table) Columns() (columns []Column) {
	for _, c := range t.columns {
		if !c.unnamed || c.inference.Filled() {
			columns = append(columns, Column{c.name, c.declared})
		}
	}
	return columns
}

// Schema returns the JSON schema of the records.
func (t *Table) Schema() []byte {
	var members []string
	for _, c := range t.Columns() {
		members = append(members, string(appendName(nil, c.Name))+c.Type.JSONSchema())
	}
	return []byte(`{"type":"object","properties":{` + strings.Join(members, ",") + "}}")
}

// appendName starts a member of a JSON object.
func appendName(dst []byte, name string) []byte { return append(jsonscan.Quote(dst, name), ':') }

var errStopped = errors.New("no more records are wanted")

// Records gives the fields of each row, which last until the next. It ends after an error.
func (t *Table) Records() iter.Seq2[[]protocol.Field, error] {
	return func(yield func([]protocol.Field, error) bool) {
		names := make([][]byte, len(t.columns))
		for i, c := range t.columns {
			names[i] = []byte(c.name)
		}
		var fields []protocol.Field
		var values []byte
		err := t.rows.each(func(row spooledRow) error {
			fields, values = fields[:0], values[:0]
			for at, value := range row.fields {
				if !t.typed {
					start := len(values)
					values = t.columns[at].appendValue(values, value)
					value = values[start:]
				}
				fields = append(fields, protocol.Field{Name: names[at], Value: value})
			}
			if !yield(fields, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}
