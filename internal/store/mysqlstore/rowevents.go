package mysqlstore

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"golang.org/x/text/encoding/charmap"

	"github.com/sheetsync/sheetsync/internal/merge"
	"github.com/sheetsync/sheetsync/internal/store"
	"github.com/sheetsync/sheetsync/internal/valuetype"
)

// maxEventBytes is the size from which an event is not decoded.
const maxEventBytes = 1 << 22

// unsizedTypes have values whose length the library may get wrong: MariaDB's compressed columns, and its old forms of time.
var unsizedTypes = []byte{140, 141, gomysql.MYSQL_TYPE_TIMESTAMP, gomysql.MYSQL_TYPE_DATETIME, gomysql.MYSQL_TYPE_TIME}

// eventDecoder decodes chosen events, where the library's own stream would decode those of every table.
type eventDecoder struct{ parser *replication.BinlogParser }

func newEventDecoder() eventDecoder {
	parser := replication.NewBinlogParser()
	parser.SetTimestampStringLocation(time.UTC)
	// Few servers log names and signs, so those are always taken from the table's description.
	parser.SetTableMapOptionalMetaDecodeFunc(func([]byte) error { return nil })
	return eventDecoder{parser}
}

// setFormat takes the event that starts each file of the log, whole.
func (d eventDecoder) setFormat(raw []byte) error {
	event, err := d.parser.Parse(raw)
	if err != nil {
		return err
	}
	if format, ok := event.Event.(*replication.FormatDescriptionEvent); ok {
		// The parser keeps this value, and decode is given no checksums.
		format.ChecksumAlgorithm = replication.BINLOG_CHECKSUM_ALG_OFF
	}
	return nil
}

// decode takes an event without its header and checksum, and returns nil if it cannot be decoded.
func (d eventDecoder) decode(kind replication.EventType, body []byte) replication.Event {
	const kindAt, sizeAt = 4, 9
	if len(body) >= maxEventBytes {
		return nil
	}
	raw := slices.Concat(make([]byte, replication.EventHeaderSize), body)
	raw[kindAt] = byte(kind)
	binary.LittleEndian.PutUint32(raw[sizeAt:], uint32(len(raw)))
	event, err := d.parser.Parse(raw)
	if err != nil {
		return nil
	}
	return event.Event
}

// rowShape says what the values of a row event are. It never changes.
type rowShape struct {
	table *table
	key   []*column
}

func newRowShape(v *view) *rowShape { return &rowShape{v.table, v.keyColumns} }

func (s *rowShape) isOf(v *view) bool { return s.table == v.table && slices.Equal(s.key, v.keyColumns) }

// decodesLike reports whether another shape, which may be nil, makes the same changes of an event.
func (s *rowShape) decodesLike(other *rowShape) bool {
	return s == other || (other != nil && s.table.definition == other.table.definition && columnNames(s.key) == columnNames(other.key))
}

// fits is false for a table that has been altered, or that has columns which the server does not list.
func (s *rowShape) fits(tableMap *replication.TableMapEvent) bool {
	isUnsized := func(columnType byte) bool { return slices.Contains(unsizedTypes, columnType) }
	return len(tableMap.ColumnType) == len(s.table.columns) && !slices.ContainsFunc(tableMap.ColumnType, isUnsized)
}

// notLogged stands for a value that binlog_row_image has left out.
type notLogged struct{}

// changesIn tells of an event's rows as the triggers would, unless some key is not known for certain.
func (s *rowShape) changesIn(event *replication.RowsEvent) (changes []store.Change, certain bool) {
	for i, row := range event.Rows {
		for _, at := range event.SkippedColumns[i] {
			row[at] = notLogged{}
		}
	}
	// An update has each row twice: before and after.
	images := 1
	if event.ColumnBitmap2 != nil {
		images = 2
	}
	for rows := range slices.Chunk(event.Rows, images) {
		before, after := rows[0], rows[len(rows)-1]
		var changed []string
		for at, value := range after {
			if value == (notLogged{}) {
				after[at] = before[at]
			} else if images == 2 && !reflect.DeepEqual(value, before[at]) {
				changed = append(changed, s.table.columns[at].Name)
			}
		}
		oldKey, oldIsKnown := s.keyOf(before)
		newKey, newIsKnown := s.keyOf(after)
		switch {
		case !oldIsKnown || !newIsKnown:
			return nil, false
		case oldKey != newKey:
			changes = append(changes, store.Change{Key: oldKey}, store.Change{Key: newKey})
		case images == 1 || changed != nil:
			changes = append(changes, store.Change{Key: newKey, Columns: changed})
		}
	}
	return changes, true
}

func (s *rowShape) keyOf(row []any) (key string, known bool) {
	parts, places := make(merge.Row, len(s.key)), make([]int, len(s.key))
	for i, c := range s.key {
		stored, known := c.fromEvent(row[slices.Index(s.table.columns, c)])
		if !known {
			return "", false
		}
		// The text must not keep its event in memory.
		parts[i] = c.spell(strings.Clone(stored))
		places[i] = i
	}
	return parts.Key(places), true
}

// fromEvent returns what a SELECT would for a value of a row event.
func (c *column) fromEvent(value any) (stored string, known bool) {
	switch value := value.(type) {
	case int, int8, int16, int32, int64:
		return c.fromLoggedInteger(reflect.ValueOf(value).Int())
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 64), c.dataType == "double"
	case []byte:
		return c.fromLoggedText(string(value))
	case string:
		return c.fromLoggedText(value)
	}
	return "", false
}

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64, "bit": 64, "year": 16}

func (c *column) fromLoggedInteger(n int64) (stored string, known bool) {
	choices := c.Domain.Choices
	switch bits := integerBits[c.dataType]; {
	case bits > 0 && c.unsigned:
		return strconv.FormatUint(uint64(n)<<(64-bits)>>(64-bits), 10), true
	case bits > 0:
		return strconv.FormatInt(n, 10), true
	case c.Domain.Class == valuetype.EnumClass && n >= 1 && n <= int64(len(choices)):
		return choices[n-1], true
	case c.Domain.Class == valuetype.SetClass:
		var chosen []string
		for i, choice := range choices {
			if n>>i&1 == 1 {
				chosen = append(chosen, choice)
			}
		}
		return strings.Join(chosen, ","), true
	}
	return "", false
}

func (c *column) fromLoggedText(text string) (stored string, known bool) {
	switch c.Domain.Class {
	case valuetype.DecimalClass, valuetype.DateClass, valuetype.TimeClass, valuetype.DateTimeClass, valuetype.InstantClass:
		return text, true
	case valuetype.BinaryClass:
		if c.dataType == "binary" {
			// The log leaves out the padding.
			text += strings.Repeat("\x00", max(0, int(c.length)-len(text)))
		}
		return text, true
	}
	switch c.charset {
	case "utf8mb4", "utf8mb3", "utf8", "ascii":
		return text, utf8.ValidString(text)
	case "latin1":
		// It is Windows-1252, but for five bytes which that lacks.
		decoded, err := charmap.Windows1252.NewDecoder().String(text)
		return decoded, err == nil && !strings.ContainsRune(decoded, utf8.RuneError)
	}
	return "", false
}
