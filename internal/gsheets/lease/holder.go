package lease

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/sheetsync/sheetsync/internal/gsheets"
)

// Claims are the streams that a run writes to.
type Claims struct {
	// Sole streams are replaced or edited, which one run at a time may do.
	Sole []string `json:"sole,omitempty"`
	// Shared streams are only appended to.
	Shared []string `json:"shared,omitempty"`
	// All stands for more streams than a marker has room for.
	All bool `json:"all,omitzero"`
}

const (
	claimLength = 8
	// A tab's metadata holds 30,000 characters.
	maxClaims = 2000
)

// Add claims the stream with this hash.
func (c *Claims) Add(stream string, sole bool) {
	switch {
	case c.All || len(c.Sole)+len(c.Shared) == maxClaims:
		*c = Claims{All: true}
	case sole:
		c.Sole = append(c.Sole, stream[:claimLength])
	default:
		c.Shared = append(c.Shared, stream[:claimLength])
	}
}

func (c Claims) excludes(other Claims) bool {
	return c.All || slices.ContainsFunc(c.Sole, func(stream string) bool {
		return slices.Contains(other.Sole, stream) || slices.Contains(other.Shared, stream)
	})
}

// conflictsWith reports whether two runs with these claims must take turns.
func (c Claims) conflictsWith(other Claims) bool { return c.excludes(other) || other.excludes(c) }

// Holder is what a lease tab says of its run.
type Holder struct {
	Claims
	// Awaits has the claims instead while the run is in the queue. Releases without a queue then see no rival in it.
	Awaits *Claims `json:"awaits,omitempty"`
	// Ticket orders rivals. It is higher than those that the run saw before it had a lease tab.
	Ticket int `json:"ticket,omitzero"`
	// Started is in Unix milliseconds. Only releases without tickets read it.
	Started int64 `json:"started"`
	// Until is in Unix seconds, by Google's clock if GoogleClock is set, and else by that of the run's machine.
	Until       int64  `json:"until"`
	GoogleClock bool   `json:"googleClock,omitzero"`
	Machine     string `json:"machine"`
	Process     int    `json:"process"`
	Target      string `json:"place,omitempty"`
}

// holder returns what the next lease tab is to say.
func (l *Lease) holder() Holder {
	l.judging.Lock()
	defer l.judging.Unlock()
	holder := Holder{
		Claims:      l.claims,
		Ticket:      l.ticket,
		Started:     l.started,
		Until:       l.clock.now().Add(Term).Unix(),
		GoogleClock: true,
		Machine:     machine(),
		Process:     os.Getpid(),
		Target:      l.Target,
	}
	if l.standing {
		holder.Until = never
	}
	if l.queued.Load() {
		holder.Claims = Claims{}
		holder.Awaits = &l.claims
	}
	return holder
}

// machine is equal for processes that share their process ids. It is a hash,
// since everyone with access to the spreadsheet can read it.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	sum := sha256.Sum256([]byte(host + string(boot) + namespace))
	return hex.EncodeToString(sum[:6])
})

// exited reports whether the holder ran on this machine and its process has ended. A rerun then need not wait for its term to end.
func (h Holder) exited() bool {
	if h.Machine != machine() || h.Process == os.Getpid() {
		return false
	}
	process, err := os.FindProcess(h.Process)
	if err != nil {
		return true
	}
	defer process.Release() //nolint:errcheck // It only frees a handle.
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// Predecessors returns the other runs that have a lease tab for the stream of this standing lease, and so can still write.
func (l *Lease) Predecessors(book *gsheets.Book) (runs []string) {
	for _, tab := range book.Tabs {
		if m := tab.Marker; m.Role == gsheets.RoleRun && m.Run != l.ID && slices.Equal(gsheets.DetailOf[Holder](m).Sole, l.claims.Sole) {
			runs = append(runs, m.Run)
		}
	}
	return runs
}

// Occupant returns the lease tab of a run that works on this lease's Target under another lock, or nil.
func (l *Lease) Occupant(book *gsheets.Book) *gsheets.Tab {
	for _, tab := range book.Tabs {
		if l.Target == "" || tab.Marker.Role != gsheets.RoleRun || tab.Marker.Run == l.ID {
			continue
		}
		holder := gsheets.DetailOf[Holder](tab.Marker)
		isPredecessor := slices.Equal(holder.Sole, l.claims.Sole) && (l.Succeeds == nil || l.Succeeds[tab.Marker.Run])
		if holder.Target == l.Target && !isPredecessor && !holder.exited() {
			return tab
		}
	}
	return nil
}

// Leftovers returns the tabs that are rubbish once a run has ended.
func Leftovers(book *gsheets.Book, run string) (tabs []*gsheets.Tab) {
	for _, tab := range book.Tabs {
		if tab.Marker.Run == run {
			tabs = append(tabs, tab)
		}
	}
	return tabs
}
