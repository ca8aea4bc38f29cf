package probe

import (
	"encoding/json"
	"reflect"
	"strings"
)

type object = map[string]any

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // probes encode only plain data
	return strings.TrimSpace(text.String())
}

// plain returns a value without its Go types, and so with the members of its objects in one order.
func plain(value any) (decoded any) {
	_ = json.Unmarshal([]byte(encode(value)), &decoded) // it was just encoded
	return decoded
}

func same(a, b any) bool { return reflect.DeepEqual(plain(a), plain(b)) }

func excerpt(value any, most int) string {
	text := []rune(encode(plain(value)))
	if len(text) > most {
		return string(text[:most]) + "..."
	}
	return string(text)
}
