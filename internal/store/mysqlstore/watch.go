package mysqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sheetsync/sheetsync/internal/lazy"
	"github.com/sheetsync/sheetsync/internal/store"
)

const (
	triggerPrefix = "sheetsync_"
	// An attempt may hold up the application for a moment, so attempts get rarer.
	firstRetry, lastRetry = 30 * time.Second, 10 * time.Minute
)

// triggerName has the target's id, hashes of the trigger's body and of its maker, and its event. Another
// account's triggers are made again, since they fail every write once that account has gone.
var triggerName = lazy.Regexp(`^(` + triggerPrefix + `[0-9a-f]{16}_[0-9a-f]{8})[0-9a-f]{8}(_insert|_update|_delete)$`)

// trigger is a trigger of the database. After a rename, one of ours is no longer on its target.
type trigger struct{ name, table string }

func (t trigger) isForeign() bool { return !triggerName().MatchString(t.name) }

// serves reports whether there is each wanted trigger, whichever account made it.
func serves(present []trigger, wanted map[string]string) bool {
	withoutMaker := func(name string) string { return triggerName().ReplaceAllString(name, "$1$2") }
	for name := range wanted {
		if !slices.ContainsFunc(present, func(t trigger) bool { return withoutMaker(t.name) == withoutMaker(name) }) {
			return false
		}
	}
	return true
}

// watchState is what a store knows of its triggers.
type watchState struct {
	// triggered is set if they log every write.
	triggered bool
	// swept is set once none is left on any table, as one may be after a rename.
	swept bool
	// backlog is set if the log may have entries that the last read did not return.
	backlog bool
	// obstacle is why the last attempt to make or remove them failed. The next comes a pause later.
	obstacle string
	failedAt time.Time
	pause    time.Duration
}

func (t target) triggerPrefix() string { return fmt.Sprintf("%s%016x_", triggerPrefix, t.id) }

// Watch implements store.Table.
func (s *openTable) Watch(ctx context.Context, key []string, triggers bool) (watching store.Watching, err error) {
	defer annotate(&err, "watch", s.name)
	if time.Since(s.watch.failedAt) >= s.watch.pause {
		if watching.Altered, err = s.setTriggers(ctx, key, triggers); err != nil {
			return watching, err
		}
	}
	if s.watch.triggered && s.locked {
		s.feeds.unsubscribe(s.records)
	}
	watching.Logged = s.isLogged()
	watching.Compared = !watching.Logged
	watching.Backlog, watching.Obstacle = s.watch.backlog, s.watch.obstacle
	return watching, nil
}

func (s *openTable) isLogged() bool { return s.watch.triggered || s.feeds.isFollowing() }

// setTriggers makes or removes the triggers. It reports whether it did, or without the lock whether it would.
func (s *openTable) setTriggers(ctx context.Context, key []string, keep bool) (altered bool, err error) {
	if err := s.described(ctx); err != nil {
		return false, err
	}
	on := s.name
	if !keep && !s.watch.swept {
		on = ""
	}
	present, err := s.triggers(ctx, s.triggerPrefix(), on)
	if err != nil {
		return false, err
	}
	if !keep && len(present) == 0 {
		s.watch = watchState{swept: true, backlog: s.watch.backlog}
		return false, nil
	}
	wanted, err := s.wantedTriggers(key)
	if err != nil {
		return false, err
	}
	altered = !keep || !upToDate(present, wanted)
	switch {
	case !s.locked:
		return altered, nil
	case !keep:
		err = s.dropTriggers(ctx, s.target, func(trigger) bool { return true })
	case altered:
		err = s.makeTriggers(ctx, present, wanted)
	}
	if err == nil {
		s.watch = watchState{triggered: keep, backlog: s.watch.backlog || !keep}
		return altered, nil
	}
	obstacle, err := triggerObstacle(err)
	if err != nil {
		return false, err
	}
	if present, err = s.triggers(ctx, s.triggerPrefix(), s.name); err != nil {
		return false, err
	}
	s.watch.triggered = serves(present, wanted)
	if keep && s.watch.triggered {
		obstacle = ""
	}
	s.watch.obstacle = obstacle
	s.watch.failedAt = time.Now()
	s.watch.pause = min(max(2*s.watch.pause, firstRetry), lastRetry)
	return false, nil
}

// triggerObstacle explains a failure to make or remove triggers, or returns it if the sync cannot go on.
func triggerObstacle(failure error) (string, error) {
	switch reply := serverError(failure); reply.Number {
	case 0:
		if errors.Is(failure, errTooLarge) {
			return "the triggers for so many columns are larger than the server's max_allowed_packet; raise that setting", nil
		}
		return "", failure
	case erNoTable:
		return "", store.ErrChanged
	case erBinlogNeedsSuper:
		return "MySQL lets only an administrator create or drop triggers while its binary log is on (error 1419); " + trustAdvice, nil
	case erTableDenied, erDatabaseDenied, erRightNeeded:
		return fmt.Sprintf(
			"the MySQL account may not create triggers or drop them (error %d); grant it TRIGGER on the table",
			reply.Number,
		), nil
	case erLockTimeout, erDeadlock:
		return "an open transaction is using the table, and the application would have to wait for it too", nil
	default:
		return fmt.Sprintf("MySQL refused (error %d: %s)", reply.Number, reply.Message), nil
	}
}

func upToDate(present []trigger, wanted map[string]string) bool {
	return len(present) == len(wanted) && !slices.ContainsFunc(present, func(t trigger) bool { return wanted[t.name] == "" })
}

// makeTriggers takes statements by the names of the triggers they create.
func (s *openTable) makeTriggers(ctx context.Context, present []trigger, wanted map[string]string) error {
	outdated := func(t trigger) bool { return wanted[t.name] == "" }
	// Those that a rename took along have the names that are needed.
	if err := s.dropTriggers(ctx, s.target, func(t trigger) bool { return t.table != s.name }); err != nil {
		return err
	}
	// The new come before the old go, so that no write is missed.
	for name, create := range wanted {
		if !slices.Contains(present, trigger{name, s.name}) {
			if err := s.execBriefly(ctx, create); err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(present, outdated) {
		return nil
	}
	return s.dropTriggers(ctx, s.target, outdated)
}

// triggers lists ours whose names have a prefix, on one table or, if that is empty, on any.
func (s *session) triggers(ctx context.Context, prefix, table string) ([]trigger, error) {
	all, err := s.allTriggers(ctx, table)
	return slices.DeleteFunc(all, func(t trigger) bool { return t.isForeign() || !strings.HasPrefix(t.name, prefix) }), err
}

func (s *session) allTriggers(ctx context.Context, table string) ([]trigger, error) {
	query := "SELECT trigger_name, event_object_table FROM information_schema.triggers WHERE event_object_schema = DATABASE()"
	if table != "" {
		query += " AND event_object_table = " + quoteText(table)
	}
	rows, err := s.texts(ctx, query)
	var found []trigger
	for _, row := range rows {
		found = append(found, trigger{row[0], s.fold(row[1])})
	}
	return found, err
}

func (s *session) dropTriggers(ctx context.Context, t target, unwanted func(trigger) bool) error {
	triggers, err := s.triggers(ctx, t.triggerPrefix(), "")
	if err != nil {
		return err
	}
	for _, each := range triggers {
		if !unwanted(each) {
			continue
		}
		if err := s.execBriefly(ctx, "DROP TRIGGER IF EXISTS "+quoteName(each.name)); serverError(err).Number == erLockTimeout {
			return fmt.Errorf("%w; an open transaction is using table %s, so try again when it has ended", err, each.table)
		} else if err != nil {
			return err
		}
	}
	return nil
}
