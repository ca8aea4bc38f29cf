package memory

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/merge"
)

// A row of the base is a list of texts, each after its length: alias, note, verdict, marks, and the values.
// The marks are "shown" or nothing, then "=" and the labels in base64, and then a space and the former states, each if there are any.
const leadingTexts = 4

// encodeKnown returns nil for a row that need not be remembered.
func encodeKnown(known merge.Known) []byte {
	if known.Empty() {
		return nil
	}
	leading := [leadingTexts]string{known.Alias, known.Note, string(known.Verdict)}
	if known.Shown {
		leading[3] = "shown"
	}
	if known.Labels != "" {
		leading[3] += "=" + base64.RawStdEncoding.EncodeToString([]byte(known.Labels))
	}
	if known.Former != "" {
		leading[3] += " " + string(known.Former)
	}
	size := len(leading[3])
	for _, value := range known.Values {
		size += len(value) + 1
	}
	row := make([]byte, 0, size+2*leadingTexts)
	for _, texts := range [][]string{leading[:], known.Values} {
		for _, text := range texts {
			row = append(binary.AppendUvarint(row, uint64(len(text))), text...)
		}
	}
	return row
}

func decodeKnown(row []byte) (merge.Known, error) {
	var room [32]string
	all, texts := string(row), room[:0]
	for at := 0; at < len(row) || len(texts) < leadingTexts; {
		length, n := binary.Uvarint(row[at:])
		at += n
		if n <= 0 || length > uint64(len(row)-at) {
			return merge.Known{}, fmt.Errorf("a row of its base is %w", ErrDamaged)
		}
		texts = append(texts, all[at:at+int(length)])
		at += int(length)
	}
	shown, former, _ := strings.Cut(texts[3], " ")
	shown, encoded, _ := strings.Cut(shown, "=")
	labels, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return merge.Known{}, fmt.Errorf("a row of its base is %w", ErrDamaged)
	}
	known := merge.Known{
		Alias:   texts[0],
		Note:    texts[1],
		Verdict: merge.Verdict(texts[2]),
		Shown:   shown != "",
		Former:  merge.Former(former),
		Labels:  merge.Labels(labels),
	}
	if len(texts) > leadingTexts {
		known.Values = slices.Clone(texts[leadingTexts:])
	}
	return known, nil
}
