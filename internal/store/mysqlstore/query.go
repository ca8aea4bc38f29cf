package mysqlstore

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/fault"
	"github.com/sheetsync/sheetsync/internal/store"
)

// The server's errors and warnings that only a report meets.
const (
	erConcatCut        = 1260
	erRecursionCut     = 1931
	erStatementTimeout = 1969
	erQueryTimeout     = 3024
	erFunctionDenied   = 1370
)

// runQuery runs the config's query.
func (r *source) runQuery(ctx context.Context) (*result, error) {
	return r.inSession(ctx, r.Query, func(ctx context.Context, s *session) (rows *result, err error) {
		if err := s.prepareQuery(ctx, r.Query.Text); err != nil {
			return nil, err
		}
		statement := "EXECUTE " + preparedName(0)
		err = s.fetch(ctx, statement, func(m metadata) (visitor, error) {
			columns, err := m.columns(r.Query)
			if err == nil {
				rows, err = r.newResult(columns)
			}
			if err != nil {
				return nil, err
			}
			rows.rawBits = true
			return rows.add, nil
		})
		if err == nil {
			err = s.checkUncut(ctx, r.Query)
		}
		if err == nil {
			err = s.shiftToUTC(ctx, statement, rows)
		}
		return rows, err
	})
}

// prepareQuery has the server read a query as it would for any client, with its own SQL mode and collation. PREPARE takes
// one statement only, and one that can also stand in EXISTS is a SELECT without INTO.
func (s *session) prepareQuery(ctx context.Context, query string) error {
	settings := fmt.Sprintf("SET SESSION sql_mode = @@global.sql_mode, group_concat_max_len = %d; SET NAMES utf8mb4; ", s.maxPacket)
	return s.exec(ctx, prepare(settings+s.inZone(), query, "SELECT EXISTS (\n"+query+"\n)"))
}

// checkUncut fails if the server has left out a part of the last result, which it does with a mere warning.
func (s *session) checkUncut(ctx context.Context, query store.Setting) error {
	warnings, err := s.texts(ctx, "SHOW WARNINGS")
	for _, warning := range warnings {
		if code := number(warning[1]); code == erConcatCut || code == erRecursionCut {
			return query.Refusef("gives only a part of its result (%s); make it smaller, or raise that limit of the server", warning[2])
		}
	}
	return err
}

// inSession gives a run a connection of its own, so that no variable or lock of a query outlasts it. setting is what errors are about.
func (r *source) inSession(
	ctx context.Context,
	setting store.Setting,
	run func(context.Context, *session) (*result, error),
) (*result, error) {
	s, err := r.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	// A hint in a query can lift the server's limit, and MySQL lets a function that it has interrupted return as if it had finished.
	limited, cancel := context.WithTimeout(ctx, r.timeLimit)
	defer cancel()
	began := time.Now()
	rows, err := run(limited, s)
	r.pace.took = time.Since(began)
	if err == nil {
		err = limited.Err()
	}
	if err == nil {
		return rows, rows.checkKeys()
	}
	s.killQuery(ctx)
	reply := serverError(err)
	message := strings.Join(strings.Fields(reply.Message), " ")
	switch {
	case ctx.Err() != nil, fault.IsRefusal(err):
		return nil, err
	case limited.Err() != nil, reply.Number == erQueryTimeout, reply.Number == erStatementTimeout:
		return nil, setting.Refusef("takes longer than %g seconds, which is a report's limit; add an index, or ask for fewer rows",
			r.timeLimit.Seconds())
	case errors.Is(err, errResultTooLarge):
		return nil, setting.Refusef("gives %v; ask for fewer rows or columns", err)
	case reply.Number == erReadOnlyWork:
		return nil, setting.Refusef("would write to the database, perhaps in a function, and a report only reads; remove that part")
	case isDenied(err), reply.Number == erFunctionDenied:
		return nil, setting.Refusef("reads what the MySQL account may not (%s); grant it that", message)
	case reply.Number != 0:
		return nil, setting.Refusef("failed on the server (%s), so the tab stays as it is; try it there, and correct it", message)
	}
	return nil, fmt.Errorf("read the report's rows: %w", err)
}

// killQuery ends a statement that was given up, on which the server would otherwise go on working. Any account may end its own.
func (s *session) killQuery(ctx context.Context) {
	if s.conn.(driver.Validator).IsValid() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
	defer cancel()
	other, err := s.connectAgain(ctx)
	if err != nil {
		return
	}
	defer other.close()
	if other.server == s.server {
		_ = other.exec(ctx, fmt.Sprintf("KILL QUERY %d", s.connectionID)) // it may have ended
	}
}

// fetch runs a statement in a read-only transaction. begin sees its columns, and returns the visitor of its rows.
// After a failure the connection is closed, since the driver would otherwise read all the rows that are left.
func (s *session) fetch(ctx context.Context, statement string, begin func(metadata) (visitor, error)) error {
	err := s.exec(ctx, s.inZone()+fmt.Sprintf("SET SESSION sql_select_limit = %d; START TRANSACTION READ ONLY", store.MaxRows+1))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return s.use(ctx, statement, func() error {
		rows, err := s.conn.QueryContext(ctx, statement, nil)
		if err != nil {
			return err
		}
		visit, err := begin(metadata{rows})
		if err == nil {
			err = visitRows(rows, visit)
		}
		if err != nil {
			s.wire.Close()
		}
		return cmp.Or(err, rows.Close())
	})
}
