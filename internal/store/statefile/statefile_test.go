package statefile_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.etcd.io/bbolt"

	"github.com/sheetsync/sheetsync/internal/store/statefile"
)

// rig has a state file that does not exist yet.
type rig struct {
	*testing.T
	path string
	file *statefile.File
}

func newRig(t *testing.T) *rig {
	path := filepath.Join(t.TempDir(), "sync.state")
	return &rig{t, path, statefile.At(path)}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) same(what string, got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func (r *rig) update(change func(statefile.Tx) error) {
	r.Helper()
	r.must(r.file.Update(change))
}

// rows reads the file as another process would.
func (r *rig) rows(rows statefile.Rows) map[string]string {
	r.Helper()
	all := map[string]string{}
	r.must(statefile.At(r.path).View(func(tx statefile.Tx) error {
		return tx.EachRow(rows, func(key string, value []byte) error {
			all[key] = string(value)
			byKey, err := tx.Row(rows, key)
			r.same("the row by its key", byKey, value)
			return err
		})
	}))
	return all
}

func (r *rig) entries(log statefile.Log, limit int) (entries []string) {
	r.Helper()
	numbered, err := statefile.Entries[string](statefile.At(r.path), log, 0, limit)
	r.must(err)
	for _, each := range numbered {
		entries = append(entries, each.Entry)
	}
	return entries
}

func (r *rig) folder() (names []string) {
	entries, err := os.ReadDir(filepath.Dir(r.path))
	r.must(err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestReadingMakesNoFileAndWritingMakesAPrivateOne(t *testing.T) {
	r := newRig(t)
	r.same("the base", r.rows(statefile.Base), map[string]string{})
	r.same("the archive", r.entries(statefile.Archive, 0), []string{})
	r.same("the folder", r.folder(), []string{})

	r.update(func(tx statefile.Tx) error { return tx.Set("count", 7) })
	info, err := os.Stat(r.path)
	r.must(err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
	count, absent := 0, 5
	r.must(r.file.View(func(tx statefile.Tx) error { return errors.Join(tx.Get("count", &count), tx.Get("absent", &absent)) }))
	r.same("a value, and the target of one that is absent", []int{count, absent}, []int{7, 5})
}

func TestRows(t *testing.T) {
	long := strings.Repeat("k", 100_000)
	set := func(key, value string) func(statefile.Tx) error {
		return func(tx statefile.Tx) error { return tx.SetRows(statefile.Base, map[string][]byte{key: []byte(value)}) }
	}
	for name, tc := range map[string]struct {
		change func(statefile.Tx) error
		want   map[string]string
	}{
		"a new key":                 {set("b", "2"), map[string]string{"a": "1", "b": "2"}},
		"a new value":               {set("a", "2"), map[string]string{"a": "2"}},
		"an empty value":            {set("a", ""), nil},
		"an empty key":              {set("", "2"), map[string]string{"a": "1", "": "2"}},
		"a key too long for bbolt":  {set(long, "2"), map[string]string{"a": "1", long: "2"}},
		"all rows are cleared away": {func(tx statefile.Tx) error { return tx.ClearRows(statefile.Base) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.update(set("a", "1"))
			r.update(func(tx statefile.Tx) error {
				return tx.SetRows(statefile.Terms, map[string][]byte{"a": []byte("term")})
			})
			r.update(tc.change)
			r.same("the base", r.rows(statefile.Base), tc.want)
			r.same("the terms", r.rows(statefile.Terms), map[string]string{"a": "term"})
		})
	}
}

func TestALogKeepsItsOrderAndReusesNoNumber(t *testing.T) {
	r := newRig(t)
	r.update(func(tx statefile.Tx) error { return tx.Append(statefile.Archive, "elsewhere") })
	r.same("a log that was never written", r.entries(statefile.History, 0), []string{})
	r.update(func(tx statefile.Tx) (err error) {
		for n := 1; n <= 300; n++ {
			err = errors.Join(err, tx.Append(statefile.History, fmt.Sprint(n)))
		}
		return err
	})
	r.same("the newest three", r.entries(statefile.History, 3), []string{"298", "299", "300"})

	r.update(func(tx statefile.Tx) (err error) {
		for number := range tx.NewestFirst(statefile.History) {
			if number == 2 {
				err = errors.Join(err, tx.Replace(statefile.History, number, "replaced"))
			} else if number > 3 {
				err = errors.Join(err, tx.Delete(statefile.History, number))
			}
		}
		return errors.Join(err, tx.Append(statefile.History, "last"))
	})
	r.same("the log", r.entries(statefile.History, 0), []string{"1", "replaced", "3", "last"})
	for number, want := range map[int64]string{2: "replaced", 4: "", 301: "last"} {
		r.must(r.file.View(func(tx statefile.Tx) error {
			var entry string
			found, err := tx.Entry(statefile.History, number, &entry)
			r.same(fmt.Sprint("entry ", number), []any{entry, found}, []any{want, want != ""})
			return err
		}))
	}
}

func TestAChangeThatFailsLeavesNothing(t *testing.T) {
	r := newRig(t)
	r.update(func(tx statefile.Tx) error { return tx.Append(statefile.Archive, "kept") })
	failure := errors.New("the pod is gone")
	err := r.file.Update(func(tx statefile.Tx) error {
		return errors.Join(tx.Append(statefile.Archive, "lost"), tx.SetRows(statefile.Base, map[string][]byte{"a": {1}}), failure)
	})
	r.same("whether the failure came back", errors.Is(err, failure), true)
	r.same("the archive", r.entries(statefile.Archive, 0), []string{"kept"})
	r.same("the base", r.rows(statefile.Base), map[string]string{})
}

func TestTwoUsersOfOneFileLoseNoChange(t *testing.T) {
	r := newRig(t)
	var users sync.WaitGroup
	for _, file := range []*statefile.File{r.file, r.file, statefile.At(r.path)} {
		users.Go(func() {
			for range 5 {
				if err := file.Update(func(tx statefile.Tx) error { return tx.Append(statefile.Conflicts, "one") }); err != nil {
					t.Error(err)
				}
			}
		})
	}
	users.Wait()
	r.same("entries", len(r.entries(statefile.Conflicts, 0)), 15)
}

func TestLocksKeepOffOnlyTheirOwnKind(t *testing.T) {
	r := newRig(t)
	other := statefile.At(r.path)
	unlock, err := r.file.Lock()
	r.must(err)
	unlockUndo, err := other.LockForUndo()
	r.must(err)
	r.must(other.Update(func(tx statefile.Tx) error { return tx.Append(statefile.Archive, "kept") }))

	_, secondAgent := other.Lock()
	_, secondUndo := r.file.LockForUndo()
	for what, err := range map[string]error{"a second agent": secondAgent, "a second undo": secondUndo, "removing the file": other.Remove()} {
		if !errors.Is(err, statefile.ErrLocked) {
			t.Errorf("%s: got %v, want ErrLocked", what, err)
		}
	}
	r.same("the archive", r.entries(statefile.Archive, 0), []string{"kept"})

	r.must(errors.Join(unlock(), unlockUndo(), other.Remove()))
	r.same("the folder", r.folder(), []string{})
}

func TestAFileThatCannotBeUsedIsExplainedAndLeftAlone(t *testing.T) {
	const damaged = "it is damaged or no state file"
	for name, tc := range map[string]struct {
		spoil func(*rig)
		want  string
	}{
		"a text file": {func(r *rig) { r.must(os.WriteFile(r.path, bytes.Repeat([]byte("syncs: []\n"), 5000), 0o600)) }, damaged},
		"another program's database": {func(r *rig) {
			r.must(os.Remove(r.path))
			db, err := bbolt.Open(r.path, 0o600, nil)
			r.must(err)
			r.must(db.Update(func(tx *bbolt.Tx) error {
				_, err := tx.CreateBucket([]byte("theirs"))
				return err
			}))
			r.must(db.Close())
		}, damaged},
		"overwritten pages": {func(r *rig) {
			content, err := os.ReadFile(r.path)
			r.must(err)
			for i := 2 * os.Getpagesize(); i < len(content); i++ {
				content[i] = 0xAB
			}
			r.must(os.WriteFile(r.path, content, 0o600))
		}, damaged},
		"a value that is no JSON": {func(r *rig) { r.update(func(tx statefile.Tx) error { return tx.SetBytes("count", []byte("{")) }) }, damaged},
		"a newer format":          {func(r *rig) { r.update(func(tx statefile.Tx) error { return tx.Set("version", 2) }) }, "upgrade this one"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.update(func(tx statefile.Tx) error { return tx.Set("count", 7) })
			tc.spoil(r)
			before, err := os.ReadFile(r.path)
			r.must(err)
			read := func(tx statefile.Tx) error { return tx.Get("count", new(int)) }
			// The second update would wait in vain if the first had left the file open.
			for _, err := range []error{r.file.View(read), r.file.Update(read), r.file.Update(read)} {
				if err == nil || !strings.Contains(err.Error(), tc.want) || !strings.Contains(err.Error(), r.path) {
					t.Errorf("got %v, want the path and %q", err, tc.want)
				}
			}
			after, err := os.ReadFile(r.path)
			r.must(err)
			r.same("whether the file is as it was", bytes.Equal(after, before), true)
		})
	}
}
