package mysqlstore

import (
	"slices"
	"sync"
	"time"
)

// echoes are the pauses between the repeats of a wake-up. The server sends a
// transaction to replicas before it shows it to readers, and does not tell when it has.
var echoes = []time.Duration{10 * time.Millisecond, 100 * time.Millisecond, time.Second}

// listener is one call of Listen.
type listener struct {
	table string
	// records returns the name under which the log has the table's changes.
	records func() string
	wake    func()
	say     func(how string)
	said    string

	echo *time.Timer
	// pauses are the echoes still to come after the one that is timed.
	pauses []time.Duration
}

// audience is the listeners that share one connection. It calls them under
// its lock, so that none is called after its removal.
type audience struct {
	mu        sync.Mutex
	listeners []*listener
	how       func(table string) string
}

func everyTable(string) bool { return true }

func (a *audience) add(l *listener) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.listeners = append(a.listeners, l)
	if a.how != nil {
		l.tell(a.how(l.table))
		a.wakeEchoing(l)
	}
}

func (a *audience) remove(l *listener) (left int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if l.echo != nil {
		l.echo.Stop()
	}
	a.listeners = slices.DeleteFunc(a.listeners, func(other *listener) bool { return other == l })
	return len(a.listeners)
}

func (a *audience) say(how string) { a.sayEach(func(string) string { return how }) }

// sayEach tells how each table's changes are noticed.
func (a *audience) sayEach(how func(table string) string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.how = how
	for _, l := range a.listeners {
		l.tell(how(l.table))
	}
}

// tell passes on only what is news.
func (l *listener) tell(how string) {
	if how != l.said {
		l.said = how
		l.say(how)
	}
}

func (a *audience) each(visit func(*listener)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, l := range a.listeners {
		visit(l)
	}
}

// wake is for changes that are visible.
func (a *audience) wake(changed func(records string) bool) {
	a.each(func(l *listener) {
		if changed(l.records()) {
			l.wake()
		}
	})
}

// announce is for changes that may not be visible yet.
func (a *audience) announce(changed func(table string) bool) {
	a.each(func(l *listener) {
		if changed(l.table) {
			a.wakeEchoing(l)
		}
	})
}

// wakeEchoing needs the lock.
func (a *audience) wakeEchoing(l *listener) {
	l.pauses = echoes
	a.sound(l)
}

func (a *audience) sound(l *listener) {
	l.wake()
	if len(l.pauses) == 0 {
		return
	}
	pause := l.pauses[0]
	l.pauses = l.pauses[1:]
	if l.echo != nil {
		l.echo.Reset(pause)
		return
	}
	l.echo = time.AfterFunc(pause, func() {
		a.each(func(present *listener) {
			if present == l {
				a.sound(l)
			}
		})
	})
}

func (a *audience) records() (names []string) {
	a.each(func(l *listener) { names = append(names, l.records()) })
	return names
}
