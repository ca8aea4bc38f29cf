package statefile

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
)

// Log is a list of JSON entries, each with a higher number than all before it.
type Log string

func numbered(number int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(number)) }

// Append adds an entry to a log.
func (t Tx) Append(log Log, entry any) error {
	bucket, err := t.tx.CreateBucketIfNotExists([]byte(log))
	if err != nil {
		return err
	}
	number, err := bucket.NextSequence()
	if err != nil {
		return err
	}
	return t.Replace(log, int64(number), entry)
}

// Entry decodes the entry with a number, if the log still has it.
func (t Tx) Entry(log Log, number int64, target any) (found bool, err error) {
	bucket := t.tx.Bucket([]byte(log))
	if bucket == nil {
		return false, nil
	}
	text := bucket.Get(numbered(number))
	if text == nil {
		return false, nil
	}
	return true, Decode(text, target)
}

// Replace saves an entry under the number of one that was read.
func (t Tx) Replace(log Log, number int64, entry any) error {
	text, err := json.Marshal(entry, json.Deterministic(true))
	if err != nil {
		return err
	}
	return t.tx.Bucket([]byte(log)).Put(numbered(number), text)
}

// Delete removes an entry that was read.
func (t Tx) Delete(log Log, number int64) error {
	return t.tx.Bucket([]byte(log)).Delete(numbered(number))
}

// NewestFirst yields each entry's number and text. The loop may replace or delete the entry in hand.
func (t Tx) NewestFirst(log Log) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		// The history is made with its first entry, so a file may lack it.
		bucket := t.tx.Bucket([]byte(log))
		if bucket == nil {
			return
		}
		// A cursor does not survive a change to its bucket.
		var numbers []int64
		cursor := bucket.Cursor()
		for key, _ := cursor.Last(); key != nil; key, _ = cursor.Prev() {
			numbers = append(numbers, int64(binary.BigEndian.Uint64(key)))
		}
		for _, number := range numbers {
			if !yield(number, bucket.Get(numbered(number))) {
				return
			}
		}
	}
}

// Numbered is an entry of a log, and its number there.
type Numbered[T any] struct {
	Number int64
	Entry  T
}

// Entries returns a log, oldest first, through the entry with a number unless that is 0. A limit above 0 takes only the newest of those.
func Entries[T any](f *File, log Log, through int64, limit int) (entries []Numbered[T], err error) {
	err = f.View(func(t Tx) error {
		for number, text := range t.NewestFirst(log) {
			if through != 0 && number > through {
				continue
			}
			var entry T
			if err := Decode(text, &entry); err != nil {
				return err
			}
			entries = append(entries, Numbered[T]{number, entry})
			if len(entries) == limit {
				break
			}
		}
		return nil
	})
	slices.Reverse(entries)
	return entries, err
}
