// Package binding is what the marker of a stream's tab remembers: which columns were written, by which
// generation, and in which time zone. The loader writes it, and the extractor reads it.
package binding

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"sort"
	"strings"

	"github.com/sheetsync/sheetsync/internal/gsheets"
)

// Binding is the detail of the marker that binds a tab to its stream, whatever its title.
type Binding struct {
	Revision int `json:"revision"`
	// Fields has a hash of each header whose column may hold values of the stream, in order.
	Fields []string `json:"fields,omitempty"`
	// AllFields stands for more of them than a marker has room for.
	AllFields bool `json:"allFields,omitzero"`
	// Short then has the beginnings of their hashes, one after the other and in order.
	Short []byte `json:"short,omitempty"`
	// ShortTab is the hidden tab that has those instead, if even they are too many.
	ShortTab int64 `json:"shortTab,omitzero"`
	// Generation is that of the last replacement, if it had one.
	Generation int64 `json:"generation,omitzero"`
	// Overwrite is the count of the last overwrite across spreadsheets that replaced this tab's rows.
	Overwrite int `json:"overwrite,omitzero"`
	// Mixed is set while an overwrite that no later run can finish may have left both old and new rows.
	Mixed bool `json:"mixed,omitzero"`
	// Text is the bytes of text in the stream's cells, when those ended after TextRows rows.
	Text     int `json:"text,omitzero"`
	TextRows int `json:"textRows,omitzero"`
	// Zone is the one whose time the cells of timestamps with an offset show.
	Zone string `json:"zone,omitempty"`
	// Zoneless then has a hash of each header whose timestamps came without an offset.
	Zoneless []string `json:"zoneless,omitempty"`
}

// A tab's metadata holds 30,000 characters, and pins need some.
const maxBoundFields, maxShortFields, shortBytes, maxZoneless = 1000, 4000, 4, 200

// Of returns the binding in a tab's marker, or the zero value if no stream is written to the tab.
func Of(marker gsheets.Marker) Binding {
	if marker.Role != gsheets.RoleStream {
		return Binding{}
	}
	return gsheets.DetailOf[Binding](marker)
}

func fieldHash(header string) string {
	sum := sha256.Sum256([]byte(header))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// HadField reports whether a column with this header was ever written.
func (b Binding) HadField(header string) bool {
	_, found := slices.BinarySearch(b.Fields, fieldHash(header))
	return found || b.AllFields
}

// SetZoneless lists the headers that Zone does not hold for, and reports whether that changes anything.
func (b *Binding) SetZoneless(headers []string) bool {
	before := b.Zoneless
	b.Zoneless = nil
	for _, header := range headers[:min(len(headers), maxZoneless)] {
		b.Zoneless = append(b.Zoneless, fieldHash(header))
	}
	return !slices.Equal(before, b.Zoneless)
}

// IsZoneless reports whether SetZoneless listed a header.
func (b Binding) IsZoneless(header string) bool {
	return slices.Contains(b.Zoneless, fieldHash(header))
}

// shorten returns the beginning of a field's hash.
func shorten(hash string) string {
	sum, _ := base64.RawURLEncoding.DecodeString(hash) // a damaged one only matches no header
	return string(append(sum, make([]byte, shortBytes)...)[:shortBytes])
}

func (b Binding) shortHashes() (hashes []string) {
	for hash := range slices.Chunk(b.Short, shortBytes) {
		hashes = append(hashes, string(hash))
	}
	return hashes
}

// Wrote is HadField without the guess that a tab of very many fields has had any.
func (b Binding) Wrote(header string) bool {
	if !b.AllFields {
		return b.HadField(header)
	}
	wanted := []byte(shorten(fieldHash(header)))
	_, found := sort.Find(len(b.Short)/shortBytes, func(i int) int { return bytes.Compare(wanted, b.Short[i*shortBytes:][:shortBytes]) })
	return found
}

// ShortFits reports whether a marker has room for Short.
func (b Binding) ShortFits() bool { return len(b.Short) <= maxShortFields*shortBytes }

// WroteOthers reports whether it lists a header beside these.
func (b Binding) WroteOthers(headers []string) bool { return b.KeepFields(headers) }

// KeepFields forgets all headers but these, and reports whether there were others.
func (b *Binding) KeepFields(headers []string) bool {
	kept := map[string]bool{}
	for _, header := range headers {
		hash := fieldHash(header)
		kept[hash], kept[shorten(hash)] = true, true
	}
	isGone := func(hash string) bool { return !kept[hash] }
	before := len(b.Fields) + len(b.Short)
	b.Fields = slices.DeleteFunc(slices.Clone(b.Fields), isGone)
	b.Short = []byte(strings.Join(slices.DeleteFunc(b.shortHashes(), isGone), ""))
	return len(b.Fields)+len(b.Short) < before
}

// AddFields notes headers as written, and reports whether that changes anything.
func (b *Binding) AddFields(headers []string) bool {
	before := *b
	hashes := slices.Clone(b.Fields)
	for _, header := range headers {
		hashes = append(hashes, fieldHash(header))
	}
	b.Fields = distinct(hashes)
	if b.AllFields || len(b.Fields) > maxBoundFields {
		short := b.shortHashes()
		for _, hash := range b.Fields {
			short = append(short, shorten(hash))
		}
		short = distinct(short)
		b.Fields, b.AllFields = nil, true
		b.Short = []byte(strings.Join(short, ""))
	}
	return len(b.Fields) != len(before.Fields) || b.AllFields != before.AllFields || len(b.Short) != len(before.Short)
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
