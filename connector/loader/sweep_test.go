package loader_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheetsync/sheetsync/internal/sandbox"
	"github.com/sheetsync/sheetsync/protocol"
)

// scenario is a run of several batches into tab t, and what it must leave.
type scenario struct {
	name   string
	stream protocol.ConfiguredStream
	// old are the tab's records before the run. Without any there is no tab.
	old   []record
	lines []string
	want  []record
	// notes gives people's column a value beside the records with these ids.
	notes []int
}

func item(id, version int) record {
	return record{"id": float64(id), "name": fmt.Sprintf("n%d.%d", id, version), "v": float64(version)}
}

func items(from, to, version int) (records []record) {
	for id := from; id <= to; id++ {
		records = append(records, item(id, version))
	}
	return records
}

// feed returns the records with a state and a pause after every fourth.
func feed(records []record) (lines []string) {
	for i, r := range records {
		lines = append(lines, rec("t", r))
		if i%4 == 3 {
			lines = append(lines, state("t", i+1), pause)
		}
	}
	return append(lines, state("t", 1000), status("t", "COMPLETE"))
}

func deletion(id, version int) record {
	return record{"id": id, "v": version, "_ab_cdc_deleted_at": "2027-01-01T00:00:00Z"}
}

func scenarios() (all []scenario) {
	plain := func(mode protocol.SyncMode) protocol.ConfiguredStream {
		s := streamOf("t", mode, "id", "name", "v:integer")
		s.PrimaryKey = [][]string{{"id"}}
		return s
	}
	old, fresh := items(1, 9, 1), items(4, 16, 2)
	changes := slices.Concat(
		items(10, 12, 2),
		[]record{item(2, 2), deletion(5, 2), item(8, 0), item(7, 2), item(3, 2), deletion(9, 2), item(11, 3)},
		items(13, 14, 2),
	)
	merged := []record{
		item(1, 1),
		item(2, 2),
		item(3, 2),
		item(4, 1),
		item(6, 1),
		item(7, 2),
		item(8, 1),
		item(10, 2),
		item(11, 3),
		item(12, 2),
		item(13, 2),
		item(14, 2),
	}
	collapsed := []record{item(10, 2), item(12, 2), item(2, 2), item(8, 0), item(7, 2), item(3, 2), item(11, 3), item(13, 2), item(14, 2)}
	renamed := items(1, 9, 1)
	for _, i := range []int{1, 2, 3, 6, 8} {
		renamed[i]["name"] = "the same for all"
	}
	all = []scenario{
		{"append to a new tab", plain(protocol.Append), nil, feed(fresh), fresh, nil},
		{"append", plain(protocol.Append), old, feed(items(10, 22, 2)), slices.Concat(old, items(10, 22, 2)), []int{2, 7}},
		{"overwrite a new tab", plain(protocol.Overwrite), nil, feed(fresh), fresh, nil},
		{"overwrite", plain(protocol.Overwrite), old, feed(fresh), fresh, nil},
		{"overwrite with fewer rows", plain(protocol.Overwrite), items(1, 20, 1), feed(fresh), fresh, nil},
		{"overwrite beside notes", plain(protocol.Overwrite), old, feed(fresh), fresh, []int{4, 7, 8}},
		{"dedup", keyed("t", "name"), append(old, item(3, 0), item(6, 0)), feed(changes), merged, []int{2, 4, 7}},
		{"dedup of single cells", keyed("t", "name"), old, feed(renamed[1:]), renamed, []int{2, 7}},
		{"truncate", truncating(plain(protocol.Append), 3), old, feed(fresh), fresh, nil},
		{"truncate and dedup", truncating(keyed("t", "name"), 3), old, feed(changes), collapsed, []int{2, 7}},
	}
	return slices.Concat(all, patchScenarios(), templateScenarios(), overflowScenarios())
}

// One note looks like a formula, which takes further reads to tell.
func noteOn(id int) string {
	if id == 7 {
		return "=seven"
	}
	return fmt.Sprint("about ", id)
}

func (sc scenario) prepare(w *world) {
	if sc.overflows() {
		w.overflow(2)
	}
	if sc.isTemplate() {
		sc.prepareTemplate(w)
	} else if sc.old != nil {
		w.sync(streamOf("t", protocol.Append, "id", "name", "v:integer"), recs(sc.old)...)
	}
	if sc.notes != nil {
		w.set("t", "D1", row{"note"})
		for _, id := range sc.notes {
			w.set("t", fmt.Sprint("D", id+1), row{noteOn(id)})
		}
	}
	w.inSmallBatches()
	sc.tuneForPatch(w)
	if sc.overflows() {
		w.limits.BodyBytes, w.limits.AppendCells, w.limits.HeldBytes, w.limits.Cells, w.limits.EditedRows = 400, 60, 4000, 45, 6
	}
}

func (sc scenario) expected() (records []record) {
	for _, r := range sc.want {
		r = maps.Clone(r)
		if id := int(r["id"].(float64)); slices.Contains(sc.notes, id) {
			r["note"] = noteOn(id)
		}
		if sc.isTemplate() {
			withTemplateNotes(r)
		}
		records = append(records, r)
	}
	return records
}

func (sc scenario) wantRecords(w *world) {
	w.Helper()
	if strings.HasSuffix(sc.name, "new field") {
		w.same("records, of which some have moved", unordered(w.records("t")), unordered(sc.expected()))
	} else {
		w.same("records", w.records("t"), sc.expected())
	}
}

func checksumOf(t *testing.T) int { return int(crc32.ChecksumIEEE([]byte(t.Name()))) }

// skipMostIfShort leaves one in so many of a group of like tests under -short, and always the same ones.
func skipMostIfShort(t *testing.T, oneIn int) {
	if testing.Short() && checksumOf(t)%oneIn != 0 {
		t.Skip("only a sample runs with -short")
	}
}

func fullOrShort(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

var sweepStride = flag.Int("stride", 0, "each sweep acts at one call in so many, in place of 5, or 23 with several spreadsheets")

// sweep plays the story for some calls n, until the run has no nth call.
func sweep(t *testing.T, sc scenario, story func(w *world, n int) (reached bool)) {
	t.Parallel()
	skipMostIfShort(t, 12)
	stride := fullOrShort(5, 13)
	if sc.overflows() {
		stride = fullOrShort(23, 53)
	}
	stride = cmp.Or(*sweepStride, stride)
	// Each sweep starts at another call, so that together they meet all.
	first := 1 + checksumOf(t)%stride
	for n, reached := first, true; reached; n += stride {
		sc.inWorld(t, func(w *world) {
			defer func() {
				if w.Failed() {
					w.Logf("at call %d of %s", n, methods(w.server.Calls()))
				}
			}()
			sc.prepare(w)
			reached = story(w, n)
			if !reached && n < 8 {
				w.Errorf("the run made only %d calls, so it had no batches to speak of", n-1)
			}
			if sc.isTemplate() {
				w.wantTemplateIntact()
			}
		})
	}
}

func methods(calls []sandbox.Call) (list []string) {
	for _, call := range calls {
		list = append(list, fmt.Sprint(strings.TrimPrefix(call.Method, "spreadsheets."), ":", call.Status))
	}
	return list
}

func statesIn(lines []string) (ids []int) {
	for _, line := range lines {
		var id int
		if _, err := fmt.Sscanf(line, `{"type":"STATE","state":{"type":"STREAM","id":%d`, &id); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestEveryFaultAtEveryCall(t *testing.T) {
	for _, sc := range scenarios() {
		for _, fault := range sandbox.Faults {
			t.Run(sc.name+"/"+fault.String(), func(t *testing.T) {
				sweep(t, sc, func(w *world, n int) bool {
					struck := w.atCall(n, func(sandbox.Call) sandbox.Fault { return fault })
					o := w.sync(sc.stream, sc.lines...)
					w.server.LandLate()
					if fault != sandbox.Late {
						w.wantNoLeftovers()
					}
					sc.wantRecords(w)
					w.same("states", o.states, statesIn(sc.lines))
					return struck.Load()
				})
			})
		}
	}
}

// A call that seemed lost lands after its resend, and after some more calls.
func TestALateCallAtEveryCall(t *testing.T) {
	for _, sc := range scenarios() {
		for _, delay := range []int{1, 3, 9} {
			t.Run(fmt.Sprint(sc.name, "/", delay), func(t *testing.T) {
				sweep(t, sc, func(w *world, n int) bool {
					first := len(w.server.Calls())
					w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
						switch call.N - first {
						case n:
							return sandbox.Late
						case n + delay:
							w.server.LandLate()
						}
						return sandbox.NoFault
					})
					w.sync(sc.stream, sc.lines...)
					sc.wantRecords(w)
					return len(w.server.Calls())-first >= n
				})
			})
		}
	}
}

// action is something that a person does to tab t. It returns the tab's title afterwards.
type action func(w *world) string

func request(requests string) action {
	return func(w *world) string {
		w.do("t", requests)
		w.rowsMoved = w.rowsMoved || strings.Contains(requests, "sortRange") || strings.Contains(requests, `"ROWS"`)
		return "t"
	}
}

var actions = map[string]action{
	"sort": request(
		`{"sortRange":{"range":{"sheetId":$TAB,"startRowIndex":1},"sortSpecs":[{"dimensionIndex":0,"sortOrder":"DESCENDING"}]}}`,
	),
	"filter": request(
		`{"setBasicFilter":{"filter":{"range":{"sheetId":$TAB},"filterSpecs":[{"columnIndex":2,"filterCriteria":{"hiddenValues":["1"]}}]}}}`,
	),
	"insert a row":     request(`{"insertDimension":{"range":{"sheetId":$TAB,"dimension":"ROWS","startIndex":2,"endIndex":3}}}`),
	"insert a top row": request(`{"insertDimension":{"range":{"sheetId":$TAB,"dimension":"ROWS","startIndex":0,"endIndex":1}}}`),
	"insert a column":  request(`{"insertDimension":{"range":{"sheetId":$TAB,"dimension":"COLUMNS","startIndex":1,"endIndex":2}}}`),
	"move a column": request(
		`{"moveDimension":{"source":{"sheetId":$TAB,"dimension":"COLUMNS","startIndex":0,"endIndex":1},"destinationIndex":3}}`,
	),
	"move a row": request(
		`{"moveDimension":{"source":{"sheetId":$TAB,"dimension":"ROWS","startIndex":1,"endIndex":2},"destinationIndex":4}}`,
	),
	"rename": func(w *world) string {
		w.do("t", `{"updateSheetProperties":{"properties":{"sheetId":$TAB,"title":"Renamed"},"fields":"title"}}`)
		return "Renamed"
	},
}

func TestEveryActionOfAPersonBetweenEveryTwoCalls(t *testing.T) {
	for _, sc := range scenarios() {
		for name, act := range actions {
			if sc.overflows() && name == "insert a column" {
				continue // a full spreadsheet has no room for one
			}
			t.Run(sc.name+"/"+name, func(t *testing.T) {
				sweep(t, sc, func(w *world, n int) bool {
					title := "t"
					acted := w.atCall(n, func(sandbox.Call) sandbox.Fault {
						if len(w.tabsLike("t")) > 0 && (!sc.overflows() || w.tab("t").Rows > 4) {
							title = act(w)
						}
						return sandbox.NoFault
					})
					w.sync(sc.stream, sc.lines...)
					w.same("records", unordered(w.records(title)), unordered(sc.expected()))
					w.same("tabs", len(w.sheet.Tabs())-len(w.tabsLike(indexTitle))-len(w.tabsLike(deletedTitle)), 2)
					w.wantNoLeftovers()
					return acted.Load()
				})
			})
		}
	}
}

// The record with id 1 is one that no run sends, so its deletion must hold.
func TestAPersonDeletesARowBetweenEveryTwoCalls(t *testing.T) {
	for _, sc := range scenarios() {
		if sc.old == nil {
			continue
		}
		t.Run(sc.name, func(t *testing.T) {
			sweep(t, sc, func(w *world, n int) bool {
				isFirst := func(r record) bool { return r["id"] == 1.0 }
				acted := w.atCall(n, func(sandbox.Call) sandbox.Fault {
					if i := slices.IndexFunc(recordsIn(w.sheet.Values("t")), isFirst); i >= 0 {
						w.do(
							"t",
							fmt.Sprintf(
								`{"deleteDimension":{"range":{"sheetId":$TAB,"dimension":"ROWS","startIndex":%d,"endIndex":%d}}}`,
								i+1,
								i+2,
							),
						)
						w.rowsMoved = true
					}
					return sandbox.NoFault
				})
				w.sync(sc.stream, sc.lines...)
				if acted.Load() {
					w.same("records", unordered(w.records("t")), unordered(slices.DeleteFunc(sc.expected(), isFirst)))
				}
				w.wantNoLeftovers()
				return acted.Load()
			})
		})
	}
}

// after returns what a source sends when it is given the last of the states.
func (sc scenario) after(states []int) []string {
	// Without generation ids, the platform starts a full refresh over.
	if len(states) == 0 || sc.stream.Mode == protocol.Overwrite {
		return sc.lines
	}
	return sc.lines[slices.Index(sc.lines, state("t", states[len(states)-1]))+1:]
}

func (sc scenario) wantAfterRerun(w *world, crashed outcome) {
	w.Helper()
	w.server.Intercept(nil)
	time.Sleep(time.Minute)
	if sc.overflows() && sc.stream.Mode != protocol.AppendDedup {
		w.overflow(3) // the rows that have landed may now be sent once more
	}
	w.sync(sc.stream, sc.after(crashed.states)...)
	got := w.records("t")
	if sc.stream.Mode == protocol.Append && sc.stream.MinimumGeneration == 0 {
		// Only records that no echoed state covers may come twice.
		resent, seen := sc.after(crashed.states), map[string]bool{}
		got = slices.DeleteFunc(got, func(r record) bool {
			line := rec("t", r)
			repeated := seen[line] && slices.Contains(resent, line)
			seen[line] = true
			return repeated
		})
	} else {
		w.wantNoLeftovers()
	}
	w.same("records", unordered(got), unordered(sc.expected()))
}

func TestACrashAtEveryCall(t *testing.T) {
	for _, sc := range scenarios() {
		for _, fault := range []sandbox.Fault{sandbox.DropBefore, sandbox.DropAfter} {
			t.Run(sc.name+"/"+fault.String(), func(t *testing.T) {
				sweep(t, sc, func(w *world, n int) bool {
					p := w.newProcess()
					killed := w.atCall(n, func(sandbox.Call) sandbox.Fault {
						p.dead.Store(true)
						time.AfterFunc(time.Millisecond, p.stop)
						return fault
					})
					sc.wantAfterRerun(w, p.write(catalog(sc.stream), sc.lines...))
					return killed.Load()
				})
			})
		}
	}
}

func TestACrashBeforeEveryEcho(t *testing.T) {
	for _, sc := range scenarios() {
		for _, id := range statesIn(sc.lines) {
			t.Run(fmt.Sprint(sc.name, "/", id), func(t *testing.T) {
				skipMostIfShort(t, 6)
				sc.inWorld(t, func(w *world) {
					sc.prepare(w)
					p := w.newProcess()
					p.onOutput = func(lines []byte) {
						if bytes.Contains(lines, fmt.Appendf(nil, `"id":%d,`, id)) {
							p.kill()
						}
					}
					crashed := p.write(catalog(sc.stream), sc.lines...)
					if crashed.err == nil {
						w.Fatal("the run did not crash")
					}
					sc.wantAfterRerun(w, crashed)
				})
			})
		}
	}
}

func TestASignalAtEveryCall(t *testing.T) {
	for _, sc := range scenarios() {
		t.Run(sc.name, func(t *testing.T) {
			sweep(t, sc, func(w *world, n int) bool {
				p := w.newProcess()
				stopped := w.atCall(n, func(sandbox.Call) sandbox.Fault {
					p.stop()
					return sandbox.NoFault
				})
				sc.wantAfterRerun(w, p.write(catalog(sc.stream), sc.lines...))
				return stopped.Load()
			})
		})
	}
}

// A sort makes an edit miss, and the run dies at some point of the repair.
func TestASortAndThenACrash(t *testing.T) {
	for _, sc := range scenarios() {
		if sc.notes == nil && !sc.isTemplate() {
			continue
		}
		for _, gap := range []int{1, 2, 4, 7} {
			t.Run(fmt.Sprint(sc.name, "/", gap), func(t *testing.T) {
				sweep(t, sc, func(w *world, n int) bool {
					p, first := w.newProcess(), len(w.server.Calls())
					w.server.Intercept(func(call sandbox.Call) sandbox.Fault {
						switch call.N - first {
						case n:
							actions["sort"](w)
						case n + gap:
							p.kill()
							return sandbox.DropBefore
						}
						return sandbox.NoFault
					})
					crashed := p.write(catalog(sc.stream), sc.lines...)
					reached := len(w.server.Calls())-first >= n
					sc.wantAfterRerun(w, crashed)
					return reached
				})
			})
		}
	}
}
