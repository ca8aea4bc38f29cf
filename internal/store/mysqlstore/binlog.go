package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/go-sql-driver/mysql"
)

// binlogHeartbeat is how often an idle server shows that it is there. That is also how it finds that we have gone.
const binlogHeartbeat = 2 * time.Second

const binlogOff = "the server's binary log is off; to have changes noticed at once, start it with --log-bin --binlog-format=ROW"

// binlog is one attempt to follow the binary log.
type binlog struct {
	config *mysql.Config
	// session asks where to start, and is closed once events come.
	session  *session
	audience *audience
	feeds    *feeds
	events   *eventReader
	// position is the end of the last event.
	position gomysql.Position
	// begun is set by the first event.
	begun bool
}

// follow wakes the audience for as long as it can, and returns why it could not go on. An error is the session's.
func (b *binlog) follow(ctx context.Context) (obstacle string, err error) {
	asking, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	start, obstacle, err := b.session.binlogEnd(asking)
	if err != nil || obstacle != "" {
		return obstacle, err
	}
	settings, err := b.settings(asking)
	if err != nil {
		return "", err
	}
	err = b.stream(ctx, settings, start)
	if b.begun {
		b.feeds.setFollowing(false)
	}
	reply, replied := errors.AsType[*gomysql.MyError](err)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case b.begun:
		return "the connection to the binary log was lost", nil
	case replied && (reply.Code == erLoginDenied || reply.Code == erRightNeeded):
		return b.session.binlogDenial(), nil
	}
	return fmt.Sprintf("the binary log could not be opened (%v)", err), nil
}

// binlogEnd returns the place of the next event, or why the log would not show the database's changes.
func (s *session) binlogEnd(ctx context.Context) (end gomysql.Position, obstacle string, err error) {
	rows, err := s.texts(ctx, "SELECT @@global.log_bin, @@global.binlog_format")
	switch {
	case err != nil:
		return end, "", err
	case rows[0][0] != "1":
		return end, binlogOff, nil
	case rows[0][1] != "ROW":
		return end, "the server's binlog_format is " + rows[0][1] + ", not ROW; set it to ROW", nil
	}
	// MySQL 8.2 brought the first spelling, and 8.4 dropped the second.
	if rows, err = s.texts(ctx, "SHOW BINARY LOG STATUS"); serverError(err).Number == erSyntax {
		rows, err = s.texts(ctx, "SHOW MASTER STATUS")
	}
	switch reply := serverError(err); {
	case reply.Number == erRightNeeded:
		return end, s.binlogDenial(), nil
	case reply.Number != 0:
		return end, fmt.Sprintf("the binary log could not be found (%v)", reply), nil
	case err != nil:
		return end, "", err
	case len(rows) == 0:
		return end, binlogOff, nil
	}
	leftOut := func(database string) bool {
		lists := func(names string) bool { return slices.Contains(strings.Split(s.fold(names), ","), s.fold(database)) }
		only, ignored := rows[0][2], rows[0][3]
		return only != "" && !lists(only) || only == "" && lists(ignored)
	}
	switch {
	case leftOut(s.database):
		return end, "the server leaves this database out of its binary log", nil
	case leftOut(s.home.database):
		// Our own writes would pass for the application's.
		return end, "the server leaves the database of mysql.records out of its binary log", nil
	}
	return gomysql.Position{Name: rows[0][0], Pos: uint32(number(rows[0][1]))}, "", nil
}

func (s *session) binlogDenial() string {
	// MariaDB takes REPLICATION CLIENT for BINLOG MONITOR.
	return "the account may not read the binary log; to allow it, run GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " +
		s.quotedAccount()
}

// quotedAccount spells the account for a GRANT.
func (s *session) quotedAccount() string {
	at := strings.LastIndex(s.account, "@")
	return quoteText(s.account[:max(at, 0)]) + "@" + quoteText(s.account[at+1:])
}

func (b *binlog) settings(ctx context.Context) (replication.BinlogSyncerConfig, error) {
	settings := replication.BinlogSyncerConfig{
		// The server drops a replica when another comes with its id. People choose low ones.
		ServerID: 1<<31 | rand.Uint32(),
		Flavor:   gomysql.MySQLFlavor,
		Host:     b.config.Addr, User: b.config.User, Password: b.config.Passwd, TLSConfig: b.config.TLS,
		Localhost:       "sheetsync",
		HeartbeatPeriod: binlogHeartbeat, ReadTimeout: answerTimeout, DisableRetrySync: true,
		// The reader picks the events to decode, so no type of column can end the stream.
		RawModeEnabled: true, SynchronousEventHandler: b, EventCacheCount: 1,
		Logger: slog.New(slog.DiscardHandler),
	}
	if b.session.mariaDB {
		settings.Flavor = gomysql.MariaDBFlavor
	}
	if !b.config.AllowFallbackToPlaintext {
		return settings, nil
	}
	// The library has no fallback of its own, so it does as the session did.
	rows, err := b.session.texts(ctx, "SHOW SESSION STATUS LIKE 'Ssl_cipher'")
	if len(rows) > 0 && rows[0][1] == "" {
		settings.TLSConfig = nil
	}
	return settings, err
}

// stream handles events until the context ends or the connection fails.
func (b *binlog) stream(ctx context.Context, settings replication.BinlogSyncerConfig, start gomysql.Position) error {
	b.events = newEventReader(b.session, b.audience, b.feeds)
	b.position = start
	defer b.events.close()

	ctx, hangUp := context.WithCancel(ctx)
	dialed := false
	settings.Dialer = func(context.Context, string, string) (net.Conn, error) {
		// On closing, the library connects again to KILL its first connection by
		// number. After a restart of the server that number is someone else's.
		if dialed {
			return nil, net.ErrClosed
		}
		dialed = true
		dialing, cancel := context.WithTimeout(ctx, b.config.Timeout)
		defer cancel()
		conn, err := b.config.DialFunc(dialing, b.config.Net, b.config.Addr)
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	}
	syncer := replication.NewBinlogSyncer(settings)
	defer syncer.Close()
	defer hangUp()
	streamer, err := syncer.StartSync(start)
	if err == nil {
		// Events go to HandleEvent, so this only waits for the end.
		_, err = streamer.GetEvent(ctx)
	}
	return err
}

// HandleEvent implements replication.EventHandler.
func (b *binlog) HandleEvent(event *replication.BinlogEvent) error {
	if !b.begun {
		b.begun = true
		b.session.close()
		b.feeds.setFollowing(true)
		b.audience.say(followingPhrase)
		b.audience.announce(everyTable)
	}
	var err error
	switch body := event.Event.(type) {
	case *replication.FormatDescriptionEvent:
		err = b.events.decoder.setFormat(event.RawData)
	case *replication.RotateEvent:
		b.position = gomysql.Position{Name: string(body.NextLogName), Pos: uint32(body.Position)}
	case *replication.GenericEvent:
		err = b.events.read(event.Header.EventType, body.Data)
		b.position.Pos = max(b.position.Pos, event.Header.LogPos)
	}
	b.feeds.advance(b.position)
	return err
}
