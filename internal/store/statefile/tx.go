package statefile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/go-json-experiment/json"
	"go.etcd.io/bbolt"
)

// Rows is a set of values by the key of a row.
type Rows string

// The parts of a file.
const (
	Base      Rows = "base"
	Terms     Rows = "terms"
	Conflicts Log  = "conflicts"
	Archive   Log  = "archive"
	History   Log  = "history"
	named          = "named"
)

var buckets = []string{named, string(Base), string(Terms), string(Conflicts), string(Archive)}

// Tx is a transaction. The bytes that it returns are good until it ends.
type Tx struct{ tx *bbolt.Tx }

// Bytes returns the value with a name, or nil.
func (t Tx) Bytes(name string) []byte { return t.tx.Bucket([]byte(named)).Get([]byte(name)) }

// SetBytes sets the value with a name. Nil removes it.
func (t Tx) SetBytes(name string, value []byte) error {
	if value == nil {
		return t.tx.Bucket([]byte(named)).Delete([]byte(name))
	}
	return t.tx.Bucket([]byte(named)).Put([]byte(name), value)
}

// Get decodes the value with a name. It leaves the target alone if there is none.
func (t Tx) Get(name string, target any) error {
	if text := t.Bytes(name); text != nil {
		return Decode(text, target)
	}
	return nil
}

// Decode reads a value of the file.
func Decode(text []byte, target any) error {
	if json.Unmarshal(text, target) != nil {
		return errDamaged
	}
	return nil
}

// Set saves a value as JSON.
func (t Tx) Set(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.SetBytes(name, text)
}

// digest stands for a key, which may be longer than bbolt allows.
func digest(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:16]
}

func splitEntry(entry []byte) (key string, value []byte, err error) {
	length, n := binary.Uvarint(entry)
	if n <= 0 || length > uint64(len(entry)-n) {
		return "", nil, errDamaged
	}
	return string(entry[n : n+int(length)]), entry[n+int(length):], nil
}

// Row returns the value of a key, or nil.
func (t Tx) Row(rows Rows, key string) (value []byte, err error) {
	if entry := t.tx.Bucket([]byte(rows)).Get(digest(key)); entry != nil {
		_, value, err = splitEntry(entry)
	}
	return value, err
}

// EachRow visits all keys and their values.
func (t Tx) EachRow(rows Rows, visit func(key string, value []byte) error) error {
	return t.tx.Bucket([]byte(rows)).ForEach(func(_, entry []byte) error {
		key, value, err := splitEntry(entry)
		if err != nil {
			return err
		}
		return visit(key, value)
	})
}

// SetRows sets the values of some keys. An empty one removes its key.
func (t Tx) SetRows(rows Rows, values map[string][]byte) (err error) {
	type keyed struct {
		digest []byte
		key    string
	}
	keys := make([]keyed, 0, len(values))
	for key := range values {
		keys = append(keys, keyed{digest(key), key})
	}
	// bbolt splits a page only as it commits, so any other order takes time by the square.
	slices.SortFunc(keys, func(a, b keyed) int { return bytes.Compare(a.digest, b.digest) })
	bucket := t.tx.Bucket([]byte(rows))
	for i := 0; err == nil && i < len(keys); i++ {
		if k, value := keys[i], values[keys[i].key]; len(value) == 0 {
			err = bucket.Delete(k.digest)
		} else {
			err = bucket.Put(k.digest, slices.Concat(binary.AppendUvarint(nil, uint64(len(k.key))), []byte(k.key), value))
		}
	}
	return err
}

// ClearRows removes all keys.
func (t Tx) ClearRows(rows Rows) error {
	err := t.tx.DeleteBucket([]byte(rows))
	if err == nil {
		_, err = t.tx.CreateBucket([]byte(rows))
	}
	return err
}
