// Package statefile keeps the records of a sync whose store has no room for them, in one bbolt file.
//
// A change is on disk, whole, before its call returns. The file is open only during a
// call, so that a command can read the logs or record a verdict beside a running agent.
package statefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// version is the format of the file.
const version = 1

// openTimeout is how long another process may keep the file open.
const openTimeout = 30 * time.Second

// ErrLocked marks a file that another agent syncs with.
var ErrLocked = errors.New("the state file is locked")

var errDamaged = errors.New("a part of it cannot be read")

// File is a state file, which need not exist. It is safe for concurrent use.
type File struct {
	path string
	// mu spares this process's callers the polling of bbolt's lock.
	mu sync.Mutex
	// crashed is the file as it was when bbolt could not even open it. That leaves it locked.
	crashed fs.FileInfo
}

// At returns the file at a path, and opens nothing.
func At(path string) *File { return &File{path: path} }

// Lock keeps other agents off until it is given up, or until the process ends.
func (f *File) Lock() (unlock func() error, err error) { return f.lock(agentLock) }

// LockForUndo keeps other undos off in the same way. It does not stop an agent.
func (f *File) LockForUndo() (unlock func() error, err error) { return f.lock(undoLock) }

// The endings of the locks' names.
const agentLock, undoLock = ".lock", ".undo.lock"

func (f *File) lock(ending string) (unlock func() error, err error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, f.explain(err)
	}
	lock := flock.New(f.path + ending)
	if locked, err := lock.TryLock(); err != nil {
		return nil, f.explain(err)
	} else if !locked {
		return nil, ErrLocked
	}
	return lock.Unlock, nil
}

// Remove deletes the file, and its locks.
func (f *File) Remove() error {
	unlock, err := f.Lock()
	if err != nil {
		return err
	}
	if err = os.Remove(f.path); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	err = errors.Join(err, unlock())
	// An empty file that is left does no harm.
	_ = os.Remove(f.path + agentLock)
	_ = os.Remove(f.path + undoLock)
	return err
}

// View reads the file. It does not call read if there is none.
func (f *File) View(read func(Tx) error) error {
	if info, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0) {
		return nil
	}
	return f.open(true, func(db *bbolt.DB) error {
		return db.View(func(tx *bbolt.Tx) error {
			if written, err := f.checkVersion(tx); err != nil || !written {
				return err
			}
			return read(Tx{tx})
		})
	})
}

// Update changes the file, or makes it. If change fails, nothing is changed.
func (f *File) Update(change func(Tx) error) error {
	return f.open(false, func(db *bbolt.DB) error {
		return db.Update(func(tx *bbolt.Tx) error {
			written, err := f.checkVersion(tx)
			for i := 0; err == nil && !written && i < len(buckets); i++ {
				_, err = tx.CreateBucket([]byte(buckets[i]))
			}
			if err == nil && !written {
				err = Tx{tx}.SetBytes("version", []byte(strconv.Itoa(version)))
			}
			if err != nil {
				return err
			}
			return change(Tx{tx})
		})
	})
}

func (f *File) open(readOnly bool, use func(*bbolt.DB) error) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if info, err := os.Stat(f.path); err == nil && f.crashed != nil && os.SameFile(info, f.crashed) {
		return f.explain(errDamaged)
	}
	// bbolt trusts its pages, and reads them straight from the mapped file.
	var db *bbolt.DB
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			if err = f.explain(errDamaged); db == nil {
				f.crashed, _ = os.Stat(f.path)
			}
		}
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}()
	// It holds the store's data, which may be private.
	db, err = bbolt.Open(f.path, 0o600, &bbolt.Options{ReadOnly: readOnly, Timeout: openTimeout})
	if err != nil {
		return f.explain(err)
	}
	if err = use(db); errors.Is(err, errDamaged) {
		return f.explain(err)
	}
	return err
}

func (f *File) checkVersion(tx *bbolt.Tx) (written bool, err error) {
	if first, _ := tx.Cursor().First(); first == nil {
		return false, nil
	}
	if tx.Bucket([]byte(named)) == nil {
		return false, f.explain(bolterrors.ErrInvalid)
	}
	switch saved, err := strconv.Atoi(string(Tx{tx}.Bytes("version"))); {
	case err != nil:
		return false, f.explain(bolterrors.ErrInvalid)
	case saved > version:
		return false, fmt.Errorf("the state file %s was saved by a newer sheetsync; upgrade this one", f.path)
	}
	return true, nil
}

func (f *File) explain(err error) error {
	advice := "it is damaged or no state file; put a copy back, or move it away to start afresh, when the tab takes the rows of the pod or the report"
	if _, isPath := errors.AsType[*fs.PathError](err); isPath {
		advice = "let the agent write there, or name another path with state"
	} else if errors.Is(err, bolterrors.ErrTimeout) {
		advice = "another process keeps it open"
	}
	return fmt.Errorf("open the state file %s: %w; %s", f.path, err, advice)
}
