package tablefile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sheetsync/sheetsync/internal/header"
	"github.com/sheetsync/sheetsync/internal/lazy"
)

// sampleBytes are looked at to find the delimiter.
const sampleBytes = 256 << 10

// Excel honours a first line such as sep=; and some programs write one for it.
var delimiterLine = lazy.Regexp(`^"?sep=([^"\r\n])"?\r?\n`)

// line is a record of a delimited file.
type line struct {
	number int
	fields []string
}

// lineReader reads lines, and says where and why one is bad.
type lineReader struct {
	csv     *csv.Reader
	limiter *rowLimiter
	checker textChecker
	last    int
	// loose is set if quotes may stand anywhere. It then has the text of the line being read.
	loose *recorder
}

// recorder keeps what is read through it, until that is taken.
type recorder struct {
	io.Reader
	kept  bytes.Buffer
	taken int64
}

func (r *recorder) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.kept.Write(buffer[:n])
	return n, err
}

// take returns the text from the last call's offset up to this one.
func (r *recorder) take(offset int64) []byte {
	text := r.kept.Next(int(offset - r.taken))
	r.taken = offset
	return text
}

func newCSVReader(text io.Reader, delimiter rune, looseQuotes bool) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.LazyQuotes = looseQuotes
	r.ReuseRecord = true
	return r
}

// next returns a line whose fields last until the next call.
func (r *lineReader) next() (line, error) {
	r.limiter.count = 0
	fields, err := r.csv.Read()
	if bad, isSyntax := errors.AsType[*csv.ParseError](err); isSyntax {
		return line{}, quoteError(bad)
	} else if errors.Is(err, io.EOF) {
		return line{}, err
	} else if err != nil {
		return line{}, fmt.Errorf("after line %d: %w", r.last, err)
	}
	r.last, _ = r.csv.FieldPos(0)
	if r.checker.doubtful && slices.ContainsFunc(fields, func(field string) bool { return !isText([]byte(field)) }) {
		return line{}, fmt.Errorf("line %d is not UTF-8 text, or has a NUL; %s", r.last, encodingAdvice)
	}
	return line{r.last, fields}, r.checkLooseQuotes(fields)
}

// checkLooseQuotes refuses a field that goes on over a line end, unless the quotes around it are in order.
// Otherwise one quote that is never closed would take in the rows after it.
func (r *lineReader) checkLooseQuotes(fields []string) error {
	if r.loose == nil {
		return nil
	}
	text := r.loose.take(r.csv.InputOffset())
	if !slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(field, "\n") }) {
		return nil
	}
	strict := newCSVReader(bytes.NewReader(text), r.csv.Comma, false)
	strict.TrimLeadingSpace = r.csv.TrimLeadingSpace
	if _, err := strict.Read(); err != nil {
		return unclosedQuote(r.last)
	}
	return nil
}

func unclosedQuote(line int) error {
	return fmt.Errorf("the quoted field in line %d does not end where it should, so the file may be cut off; "+
		"if it is whole, put quotes around that field, and double those inside it", line)
}

func quoteError(bad *csv.ParseError) error {
	const advice = "if that is part of the text, add --loose-quotes"
	switch {
	case errors.Is(bad.Err, csv.ErrBareQuote):
		return fmt.Errorf("line %d has a quote inside a field that is not quoted; %s", bad.Line, advice)
	case bad.Line == bad.StartLine:
		return fmt.Errorf("line %d has a quote inside a quoted field that is not doubled; %s", bad.Line, advice)
	}
	return unclosedQuote(bad.StartLine)
}

// findDelimiter takes the one that splits most of the first lines alike. A lone column has none.
func findDelimiter(sample []byte, options Options) (rune, error) {
	candidates := []rune{',', ';', '\t', '|'}
	if options.Format == TSV {
		return '\t', nil
	}
	best := ','
	bestLines := 0
	bestWidth := 0
	tied := false
	for _, delimiter := range candidates {
		lines, width := splitAlike(sample, delimiter)
		switch {
		case lines == 0:
		case lines > bestLines || (lines == bestLines && width > bestWidth):
			best = delimiter
			bestLines = lines
			bestWidth = width
			tied = false
		case lines == bestLines && width == bestWidth:
			tied = true
		}
	}
	if tied {
		return 0, fmt.Errorf("its fields could be separated by %q or by another character; name the right one with --delimiter", best)
	}
	return best, nil
}

// splitAlike returns the commonest number of fields above 1, and how many lines have it. That is
// 0 if a first line of one field is followed by others, as under a header of a single name.
func splitAlike(sample []byte, delimiter rune) (lines, width int) {
	r := newCSVReader(bytes.NewReader(sample), delimiter, true)
	counts := map[int]int{}
	total := 0
	for ; total < 2*header.SearchRows; total++ {
		fields, err := r.Read()
		if err != nil {
			break
		}
		if n := len(fields); n > 1 {
			counts[n]++
			if counts[n] > lines {
				lines, width = counts[n], n
			}
		}
	}
	// A comma that only a few lines have still makes them ragged, and is reported so.
	if delimiter != ',' && 2*lines < total {
		return 0, 0
	}
	return lines, width
}

// oldMacLines reads a file whose lines end in a carriage return alone.
type oldMacLines struct{ io.Reader }

func (r oldMacLines) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	copy(buffer, bytes.ReplaceAll(buffer[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func openDelimited(file io.Reader, options Options) (r *lineReader, delimiter rune, err error) {
	text, err := decoded(file, options.Encoding)
	if err != nil {
		return nil, 0, err
	}
	r = &lineReader{checker: textChecker{Reader: text}}
	r.limiter = &rowLimiter{Reader: &r.checker}
	buffered := bufio.NewReaderSize(r.limiter, sampleBytes)
	sample, err := buffered.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	var lines io.Reader = buffered
	if !bytes.Contains(sample, []byte("\n")) && bytes.Contains(sample, []byte("\r")) {
		lines = oldMacLines{buffered}
		sample = bytes.ReplaceAll(sample, []byte("\r"), []byte("\n"))
	}
	switch named := delimiterLine().FindSubmatch(sample); {
	case bytes.HasPrefix(sample, []byte("PK\x03\x04")):
		return nil, 0, errors.New("it is a workbook or an archive, not text; if it is a workbook, add --format xlsx")
	case named != nil:
		delimiter, _ = utf8.DecodeRune(named[1])
		// Its line end stays, so that the lines keep their numbers.
		sample = sample[len(named[0])-1:]
		_, err = buffered.Discard(len(named[0]) - 1)
	case options.Delimiter == 0:
		delimiter, err = findDelimiter(sample, options)
	default:
		err = nil
	}
	if options.Delimiter != 0 {
		delimiter = options.Delimiter
	}
	// With these line ends, a quote that is open at the end of the file always goes on over one.
	lines = io.MultiReader(lines, strings.NewReader("\n\n"))
	if options.LooseQuotes {
		r.loose = &recorder{Reader: lines}
		lines = r.loose
	}
	r.csv = newCSVReader(lines, delimiter, options.LooseQuotes)
	r.csv.TrimLeadingSpace = headerHasSpaces(sample, delimiter, options)
	return r, delimiter, err
}

var quotedText = lazy.Regexp(`"[^"]*"?`)

// headerHasSpaces reports whether a name in the header has a space before it, as in "id, name".
// Such spaces are then layout in every line, and no part of the fields.
func headerHasSpaces(sample []byte, delimiter rune, options Options) bool {
	if unicode.IsSpace(delimiter) {
		return false
	}
	r := &lineReader{csv: newCSVReader(bytes.NewReader(sample), delimiter, true), limiter: &rowLimiter{}}
	r.csv.TrimLeadingSpace = true
	head, _ := readHead(r, options.HeaderRow) // the sample may end anywhere, and the real reading reports any error
	if head == nil {
		return false
	}
	at, _ := headerAmong(head, options)
	text := bytes.SplitN(sample, []byte("\n"), head[at].number+1)[head[at].number-1]
	names := strings.Split(quotedText().ReplaceAllString(string(text), "name"), string(delimiter))
	return slices.ContainsFunc(names[1:], func(name string) bool { return strings.HasPrefix(name, " ") && !header.IsBlank(name) })
}
