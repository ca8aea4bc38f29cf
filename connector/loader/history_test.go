package loader_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/protocol"
)

// unknown stands for a value that may or may not have followed its record as a note.
type unknown struct{}

var optionalFields = []string{"a", "j", "z"}

// model is what a tab should hold, worked out in the plainest way.
type model []record

// after keeps in deletedAt the highest cursor with which each id was deleted.
func (m model) after(s protocol.ConfiguredStream, fields []string, records []record, deletedAt map[any]float64) model {
	replaces := s.Mode == protocol.Overwrite || s.MinimumGeneration > 0
	if replaces {
		m = nil
		clear(deletedAt)
	}
	old := len(m)
	deletedBefore := maps.Clone(deletedAt)
	for _, r := range records {
		if v := r["v"].(float64); s.Mode == protocol.AppendDedup && v < deletedBefore[r["id"]] {
			continue
		} else if s.Mode == protocol.AppendDedup && r["_ab_cdc_deleted_at"] != nil {
			deletedAt[r["id"]] = max(deletedAt[r["id"]], v)
		}
		kept := record{"id": r["id"], "v": r["v"], "deleted": s.Mode == protocol.AppendDedup && r["_ab_cdc_deleted_at"] != nil}
		for _, field := range optionalFields {
			if slices.Contains(fields, field) {
				kept[field] = r[field]
			} else if replaces {
				kept[field] = unknown{}
			}
		}
		m = append(m, kept)
	}
	if s.Mode != protocol.AppendDedup {
		return m
	}
	var result model
	for i, r := range m {
		at := slices.IndexFunc(result, func(other record) bool { return other["id"] == r["id"] })
		if at < 0 {
			result = append(result, r)
			continue
		}
		winner := maps.Clone(result[at])
		if r["v"].(float64) >= winner["v"].(float64) {
			if i < old {
				clear(winner)
			}
			maps.Copy(winner, r)
		}
		for _, field := range optionalFields {
			if !slices.Contains(fields, field) && (i < old || r["deleted"] == true) {
				winner[field] = unknown{}
			}
		}
		result[at] = winner
	}
	return slices.DeleteFunc(result, func(r record) bool { return r["deleted"] == true })
}

// matches reports whether the records pair up with the model's, in any order.
func (m model) matches(records []record) bool {
	if len(m) == 0 || len(m) != len(records) {
		return len(m) == len(records)
	}
	for i, r := range records {
		fits := !slices.ContainsFunc(append([]string{"id", "v"}, optionalFields...), func(field string) bool {
			return m[0][field] != unknown{} && m[0][field] != r[field]
		})
		if fits && m[1:].matches(slices.Delete(slices.Clone(records), i, i+1)) {
			return true
		}
	}
	return false
}

func randomRun(random *rand.Rand, generation int) (s protocol.ConfiguredStream, fields []string, records []record) {
	fields = slices.DeleteFunc(slices.Clone(optionalFields), func(string) bool { return random.IntN(3) == 0 })
	s = keyed("t", fields...)
	s.Mode = modes[random.IntN(len(modes))]
	if random.IntN(4) == 0 {
		s = truncating(s, int64(generation))
	}
	values := []any{nil, "=1+1", "007", 0.0, 1.5, true, "text"}
	for range random.IntN(14) {
		r := record{"id": float64(random.IntN(10)), "v": float64(random.IntN(4))}
		for _, field := range optionalFields {
			r[field] = values[random.IntN(len(values))]
		}
		if random.IntN(6) == 0 {
			r["_ab_cdc_deleted_at"] = "now"
		}
		records = append(records, r)
	}
	return s, fields, records
}

// SHEETSYNC_HISTORIES sets the number of seeds, for a longer search.
func TestRandomHistoriesMatchAModel(t *testing.T) {
	seeds, err := strconv.Atoi(os.Getenv("SHEETSYNC_HISTORIES"))
	if err != nil {
		seeds = fullOrShort(200, 12)
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			inWorld(t, func(w *world) {
				random, mishaps := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
				if seed%2 == 0 {
					w.inSmallBatches()
				}
				var turn sync.Mutex
				w.server.Intercept(func(sandbox.Call) sandbox.Fault {
					turn.Lock()
					defer turn.Unlock()
					switch luck := mishaps.IntN(40); {
					case luck < 3:
						return sandbox.Faults[mishaps.IntN(len(sandbox.Faults))]
					case luck == 3:
						w.server.LandLate()
					}
					return sandbox.NoFault
				})
				var want model
				deletedAt := map[any]float64{}
				for run := 1; run <= 6 && !w.Failed(); run++ {
					s, fields, records := randomRun(random, run)
					w.sync(s, feed(records)...)
					w.server.LandLate()
					want = want.after(s, fields, records, deletedAt)
					if !want.matches(w.records("t")) {
						w.Errorf(
							"run %d (%s, generation %d, fields %v) of\n%v\nleft\n%v\nwant\n%v",
							run,
							s.Mode,
							s.Generation,
							fields,
							records,
							w.records("t"),
							want,
						)
					}
				}
			})
		})
	}
}
