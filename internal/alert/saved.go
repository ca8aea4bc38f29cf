package alert

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/sheetsync/sheetsync/internal/agent/status"
)

// What has been told of a sync outlasts the process, in a file. So a restart repeats nothing, and can tell that it has helped.
// The store cannot keep it, since its failure is one of the things to tell.

type savedRecord struct {
	Version int              `json:"v"`
	Courses map[news]*course `json:"troubles"`
}

const savedVersion = 1

// nameOf tells a sync from all others, and stays when its tab is renamed.
func nameOf(s status.SyncStatus) string {
	return fmt.Sprintf("%q", []string{s.Spreadsheet, s.NamedTab, s.Address, s.Database, s.Table})
}

func (a *Alerter) pathOf(s status.SyncStatus) string {
	return filepath.Join(a.Dir, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(a.Receiver.address+nameOf(s)))))
}

// load takes a file that is missing or cannot be read for one that has told nothing, which at worst repeats an alert.
// The file of a sync that this instance has not claimed may be that of another.
func (a *Alerter) load(s status.SyncStatus) *record {
	var saved savedRecord
	text, err := os.ReadFile(a.pathOf(s))
	if a.Dir == "" || s.Unclaimed || err != nil || json.Unmarshal(text, &saved) != nil || saved.Version != savedVersion {
		saved = savedRecord{}
	}
	r := &record{courses: map[news]*course{}}
	for _, trouble := range troubles {
		r.courses[trouble] = saved.Courses[trouble]
		if r.courses[trouble] == nil {
			r.courses[trouble] = &course{}
		}
	}
	return r
}

func (a *Alerter) save(r *record) {
	text, err := json.Marshal(savedRecord{savedVersion, r.courses}, json.Deterministic(true))
	if a.Dir == "" {
		err = errors.New("there is no cache folder")
	}
	if err == nil {
		err = os.MkdirAll(a.Dir, 0o700)
	}
	if err == nil {
		err = os.WriteFile(a.pathOf(r.sync), text, 0o600)
	}
	if err != nil {
		a.Log.Once(slog.LevelWarn, "alert folder", "Could not note which alerts were sent, so the next start may repeat them; "+
			"set XDG_CACHE_HOME, or on macOS HOME, to a folder that can be written and lasts")
	}
}
