package alert

import (
	"time"

	"github.com/sheetsync/sheetsync/internal/agent/status"
	"github.com/sheetsync/sheetsync/internal/wait"
)

// news is a kind of thing to tell of a sync. The first three are troubles, and are spelled so in the saved records.
type news string

const (
	halted  news = "halted"
	failing news = "failing"
	holding news = "holding"

	well news = "well"
	// moved and gone end a trouble of a sync that runs on another instance now, or nowhere.
	moved news = "moved"
	gone  news = "gone"
)

var troubles = []news{halted, failing, holding}

// patience is how long each trouble must last before it is told. People mend most held rows by themselves.
var patience = map[news]time.Duration{halted: 0, failing: time.Minute, holding: 5 * time.Minute}

const (
	// standbyPatience is for an instance that fails to take a sync over. While the database is down they all try,
	// and only the one that ran it should speak, but that one may be down too.
	standbyPatience = 15 * time.Minute

	// longWait is how long one call must have been failing or late to count. A large sync has shorter waits all the time.
	longWait = 30 * time.Second

	// A trouble is over once it has stayed away for firstCalm. Each time that it comes back within relapseWindow,
	// that takes four times as long, up to longestCalm.
	firstCalm     = 15 * time.Second
	longestCalm   = 30 * time.Minute
	relapseWindow = time.Hour
)

// course is how one trouble of one sync has gone.
type course struct {
	// Told is set from when the receiver has taken word of it, until it is over.
	Told bool `json:"told"`
	// Seen is when it was last there, and Over what Seen was when it last counted as over.
	Seen     time.Time `json:"seen,omitzero"`
	Over     time.Time `json:"over,omitzero"`
	Relapses int       `json:"relapses"`

	present bool
	since   time.Time
}

func (c *course) calm() time.Duration {
	calm := firstCalm
	for i := 0; i < c.Relapses && calm < longestCalm; i++ {
		calm *= 4
	}
	return min(calm, longestCalm)
}

func (c *course) begin() {
	c.Told = true
	if c.since.Sub(c.Over) < relapseWindow {
		c.Relapses++
	} else {
		c.Relapses = 0
	}
}

func (c *course) end() {
	if c.Told {
		c.Told = false
		c.Over = c.Seen
	}
}

// record is what is known of one sync, and what the receiver has been told of it.
type record struct {
	sync    status.SyncStatus
	courses map[news]*course
	// absent is set once the agent no longer has the sync.
	absent bool
	// final is set if the sync will not be looked at again, so that there is no time to wait for anything.
	final bool
}

func has(s status.SyncStatus, trouble news, now time.Time) bool {
	switch {
	case s.State == status.Standby:
		return false
	case trouble == halted:
		return s.Halt.Plan != "" && !s.Unclaimed
	case trouble == holding:
		return s.HeldRows > 0
	}
	return s.State == status.Failing || (s.Wait.For != "" && now.Sub(s.Wait.Since) >= longWait)
}

func (r *record) observe(s status.SyncStatus, now time.Time) {
	r.sync = s
	// A sync that has not got through a cycle may still have any trouble that it had.
	unknown := s.State == status.Starting || s.State == status.Failing || s.Wait.For != ""
	for _, trouble := range troubles {
		c := r.courses[trouble]
		c.present = has(s, trouble, now)
		if c.present && (c.since.IsZero() || now.Sub(c.Seen) >= firstCalm) {
			c.since = now
		}
		if c.present && trouble == failing {
			c.since = wait.Earlier(c.since, s.Wait.Since)
		}
		if c.present || (c.Told && unknown) {
			c.Seen = now
		}
	}
}

func (r *record) vanish() {
	r.absent = true
	for _, c := range r.courses {
		c.present = false
	}
}

// untold reports whether the sync has a trouble that the receiver does not know of.
func (r *record) untold(trouble news) bool {
	return r.courses[trouble].present && !r.courses[trouble].Told
}

// due reports whether such a trouble has lasted long enough.
func (r *record) due(trouble news, now time.Time) bool {
	needed := patience[trouble]
	if r.sync.Unclaimed {
		needed = standbyPatience
	}
	return r.untold(trouble) && (r.final || now.Sub(r.courses[trouble].since) >= needed)
}

func (r *record) lapsed(c *course, now time.Time) bool {
	return !c.present && (now.Sub(c.Seen) >= c.calm() || (r.final && c.Relapses == 0 && r.sync.State == status.InStep))
}

func (r *record) isTold() bool {
	return r.courses[halted].Told || r.courses[failing].Told || r.courses[holding].Told
}

// settle ends the troubles whose end is no news, and reports whether there were any.
func (r *record) settle(now time.Time) (changed bool) {
	goesOn := false
	for _, c := range r.courses {
		goesOn = goesOn || (c.Told && c.present)
	}
	for trouble, c := range r.courses {
		// The instance that runs the sync now finds its halt and its held rows, and tells of them.
		handedOver := r.sync.State == status.Standby && trouble != failing
		if c.Told && r.lapsed(c, now) && (goesOn || handedOver) {
			c.end()
			changed = true
		}
	}
	return changed
}

// ending returns what is to be told if all troubles are over, or else "".
func (r *record) ending(now time.Time) news {
	for _, c := range r.courses {
		if c.present || (c.Told && !r.lapsed(c, now)) {
			return ""
		}
	}
	switch {
	case !r.isTold():
		return ""
	case r.absent:
		return gone
	case r.sync.State == status.Standby:
		return moved
	}
	return well
}

// told notes that the receiver has taken some news.
func (r *record) told(n news) {
	if c := r.courses[n]; c != nil {
		c.begin()
		return
	}
	for _, c := range r.courses {
		c.end()
	}
}
