package mysqlstore

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"github.com/sheetsync/sheetsync/internal/store"
)

// Table maps and row events start with the table's number and two bytes of flags.
const tableIDBytes, tableHeaderBytes = 6, 8

var errBadEvent = errors.New("an event of the binary log is cut short")

// eventReader tells from the binary log which tables a transaction wrote, and which rows of those that have a feed.
type eventReader struct {
	database string
	home     home
	fold     func(name string) string
	audience *audience
	feeds    *feeds
	decoder  eventDecoder
	unpacker *zstd.Decoder
	packed   bytes.Buffer
	// distributed has the tables that XA transactions have written.
	distributed map[string]bool
	transaction
}

// transaction is what has been seen since the last commit.
type transaction struct {
	// tables are by name, and numbered by the number with which row events refer to them.
	tables, numbered map[string]*writtenTable
	// writer is the id of the table whose agent saved its base or state, if one did.
	writer int64
}

func newTransaction() transaction {
	return transaction{tables: map[string]*writtenTable{}, numbered: map[string]*writtenTable{}}
}

// writtenTable is a table that a transaction has opened for writing.
type writtenTable struct {
	// namesWriter is set for the base and the state, whose rows start with the id of a synced table.
	namesWriter bool
	hasRows     bool
	// shape is nil unless changes has all of its rows.
	shape   *rowShape
	changes []store.Change
}

func (t *writtenTable) stopDecoding() { t.shape, t.changes = nil, nil }

func newEventReader(s *session, a *audience, fs *feeds) *eventReader {
	return &eventReader{
		database: s.fold(s.database), home: s.home, fold: s.fold, audience: a, feeds: fs,
		decoder: newEventDecoder(), distributed: map[string]bool{}, transaction: newTransaction(),
	}
}

func (r *eventReader) close() {
	if r.unpacker != nil {
		r.unpacker.Close()
	}
}

// read takes an event without its header and checksum.
func (r *eventReader) read(kind replication.EventType, body []byte) error {
	switch kind {
	case replication.TABLE_MAP_EVENT:
		return r.readTableMap(body)
	case replication.WRITE_ROWS_EVENTv1, replication.WRITE_ROWS_EVENTv2, replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1,
		replication.UPDATE_ROWS_EVENTv1, replication.UPDATE_ROWS_EVENTv2, replication.MARIADB_UPDATE_ROWS_COMPRESSED_EVENT_V1,
		replication.DELETE_ROWS_EVENTv1, replication.DELETE_ROWS_EVENTv2, replication.MARIADB_DELETE_ROWS_COMPRESSED_EVENT_V1,
		replication.PARTIAL_UPDATE_ROWS_EVENT:
		return r.readRows(kind, body)
	case replication.XID_EVENT:
		r.commit()
	case replication.QUERY_EVENT:
		var event replication.QueryEvent
		if err := event.Decode(body); err != nil {
			return err
		}
		r.readStatement(&event)
	case replication.MARIADB_QUERY_COMPRESSED_EVENT:
		if event, ok := r.decoder.decode(kind, body).(*replication.QueryEvent); ok {
			r.readStatement(event)
		} else {
			r.announceUnknown(everyTable)
		}
	case replication.EXECUTE_LOAD_QUERY_EVENT, replication.INCIDENT_EVENT:
		// These are rare, and not worth reading.
		r.announceUnknown(everyTable)
	case replication.TRANSACTION_PAYLOAD_EVENT:
		return r.readCompressed(body)
	}
	return nil
}

// announceUnknown is for tables in which any row may have changed.
func (r *eventReader) announceUnknown(changed func(table string) bool) {
	r.feeds.miss(changed)
	r.audience.announce(changed)
}

func (r *eventReader) readTableMap(body []byte) error {
	var names [2]string
	at := tableHeaderBytes
	for i := range names {
		// A name has its length before it and a zero after.
		if at >= len(body) || at+1+int(body[at]) > len(body) {
			return errBadEvent
		}
		end := at + 1 + int(body[at])
		names[i] = r.fold(string(body[at+1 : end]))
		at = end + 1
	}
	database, name := names[0], names[1]
	t := r.written(database, name)
	if t == nil {
		return nil
	}
	r.numbered[string(body[:tableIDBytes])] = t
	if t.shape == nil && !t.namesWriter {
		return nil
	}
	tableMap, ok := r.decoder.decode(replication.TABLE_MAP_EVENT, body).(*replication.TableMapEvent)
	if !ok || t.shape != nil && !t.shape.fits(tableMap) {
		t.stopDecoding()
	}
	return nil
}

// written enters a table in the transaction. It returns nil for one that is neither the application's nor names the writer.
func (r *eventReader) written(database, name string) *writtenTable {
	mayNameWriter := database == r.home.database &&
		(slices.Contains(r.home.names(baseRole), name) || slices.Contains(r.home.names(stateRole), name))
	switch {
	case database != r.database && mayNameWriter:
		return &writtenTable{namesWriter: true}
	case database != r.database:
		return nil
	case r.tables[name] == nil:
		shape := r.feeds.shapeOf(name)
		r.tables[name] = &writtenTable{shape: shape, namesWriter: shape == nil && mayNameWriter}
	}
	return r.tables[name]
}

func (r *eventReader) readRows(kind replication.EventType, body []byte) error {
	if len(body) < tableHeaderBytes {
		return errBadEvent
	}
	t := r.numbered[string(body[:tableIDBytes])]
	if t == nil {
		return nil
	}
	t.hasRows = true
	seeksWriter := t.namesWriter && r.writer == 0
	if t.shape == nil && !seeksWriter {
		return nil
	}
	event, ok := r.decoder.decode(kind, body).(*replication.RowsEvent)
	switch {
	case !ok || len(event.Rows) == 0:
		t.stopDecoding()
	case seeksWriter:
		r.writer, _ = event.Rows[0][0].(int64)
	default:
		changes, certain := t.shape.changesIn(event)
		t.changes = append(t.changes, changes...)
		if !certain || len(t.changes) > maxFed {
			t.stopDecoding()
		}
	}
	return nil
}

// commit spares an agent its own writes. What they set off in another table is news to that table's agent, as they are to
// that of another tab of the same table.
func (r *eventReader) commit() {
	if len(r.numbered) == 0 {
		return
	}
	done := r.transaction
	r.transaction = newTransaction()
	for name, t := range done.tables {
		r.feeds.withEach(name, func(f *feed) {
			if t.hasRows && f.target.id != done.writer {
				f.add(t.shape, t.changes)
			}
		})
	}
	r.audience.each(func(l *listener) {
		if done.tables[r.fold(l.table)] != nil && digest(r.fold(l.records())) != done.writer {
			r.audience.wakeEchoing(l)
		}
	})
}

// readStatement wakes the tables that a statement may be about, such as DDL and TRUNCATE.
func (r *eventReader) readStatement(event *replication.QueryEvent) {
	// The server spells the statements that steer a transaction by itself.
	switch statement := string(event.Query); {
	case statement == "BEGIN", strings.HasPrefix(statement, "SAVEPOINT "), strings.HasPrefix(statement, "ROLLBACK TO "):
	case strings.HasPrefix(statement, "XA END "):
		for name := range r.tables {
			r.distributed[name] = true
		}
		r.commit()
	case strings.HasPrefix(statement, "XA COMMIT "):
		// Its rows came when it was prepared, perhaps before we listened.
		r.feeds.miss(func(table string) bool { return r.distributed[table] })
		r.audience.announce(everyTable)
	default:
		r.commit()
		statement = strings.ToLower(statement)
		if r.fold(string(event.Schema)) == r.database || mentions(statement, r.database) {
			r.announceUnknown(func(table string) bool { return mentions(statement, table) })
		}
	}
}

// mentions reports whether a statement in lower case has the name, other than as part of a longer word.
func mentions(statement, name string) bool {
	inWord := func(at int) bool {
		return at >= 0 && at < len(statement) && strings.IndexByte("abcdefghijklmnopqrstuvwxyz0123456789_$", statement[at]) >= 0
	}
	name = strings.ToLower(strings.ReplaceAll(name, "`", "``"))
	for at := 0; at < len(statement); at++ {
		ahead := strings.Index(statement[at:], name)
		at += ahead
		if ahead < 0 {
			break
		}
		if !inWord(at-1) && !inWord(at+len(name)) {
			return true
		}
	}
	return false
}

// readCompressed unpacks a transaction piece by piece, where the library would hold all of it in memory.
func (r *eventReader) readCompressed(body []byte) (err error) {
	events, err := r.unpack(body)
	for head := make([]byte, replication.EventHeaderSize); err == nil; {
		if _, err = io.ReadFull(events, head); errors.Is(err, io.EOF) {
			return nil
		}
		var header replication.EventHeader
		if err = errors.Join(err, header.Decode(head)); err != nil {
			break
		}
		size := int64(header.EventSize) - replication.EventHeaderSize
		r.packed.Reset()
		if _, err = io.CopyN(&r.packed, events, min(size, maxEventBytes)); err == nil {
			_, err = io.CopyN(io.Discard, events, size-int64(r.packed.Len()))
		}
		if err == nil {
			err = r.read(header.EventType, r.packed.Bytes())
		}
	}
	return err
}

// unpack reads the fields before the events. Each is a type, a length and a value, and type 0 ends them.
func (r *eventReader) unpack(body []byte) (events io.Reader, err error) {
	compression := uint64(replication.ZSTD)
	for len(body) > 0 && body[0] != replication.OTW_PAYLOAD_HEADER_END_MARK {
		value, _, size, err := gomysql.LengthEncodedString(body[1:])
		if err != nil {
			return nil, err
		}
		if body[0] == replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD {
			compression, _, _ = gomysql.LengthEncodedInt(value)
		}
		body = body[1+size:]
	}
	if len(body) == 0 {
		return nil, errBadEvent
	}
	events = bytes.NewReader(body[1:])
	if compression == replication.NONE {
		return events, nil
	}
	if r.unpacker == nil {
		if r.unpacker, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
			return nil, err
		}
	}
	return r.unpacker, r.unpacker.Reset(events)
}
