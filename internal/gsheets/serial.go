package gsheets

import (
	"strings"

	"github.com/go-json-experiment/json"
	"google.golang.org/api/sheets/v4"
)

// serialKey is followed by the id of a two-way sync.
const (
	serialKey     = "sheetsync serial "
	serialVersion = 1
)

type serialEntry struct {
	Version int    `json:"v"`
	Serial  int64  `json:"serial"`
	Home    string `json:"records,omitempty"`
}

func serialValue(home string, serial int64) string {
	value, _ := json.Marshal(serialEntry{serialVersion, serial, home}) // numbers always encode
	return string(value)
}

func (t *Tab) readSerial(entry *sheets.DeveloperMetadata) {
	sync, isSerial := strings.CutPrefix(entry.MetadataKey, serialKey)
	var value serialEntry
	if !isSerial || json.Unmarshal([]byte(entry.MetadataValue), &value) != nil {
		return
	}
	if t.Serials == nil {
		t.Serials = map[string]int64{}
		t.Homes = map[string]string{}
	}
	t.Serials[sync] = value.Serial
	t.Homes[sync] = value.Home
}

// SetSerial returns the requests that give a tab a sync's number. They may be sent twice.
func SetSerial(tab int64, sync, home string, serial int64) []Request {
	return append(
		DeleteSerial(sync),
		CreateMetadata(NewID(), serialKey+sync, serialValue(home, serial), &sheets.DeveloperMetadataLocation{SheetId: tab}),
	)
}

// RaiseSerial is SetSerial in one request, for a tab that has just been seen to have a number.
func RaiseSerial(sync, home string, serial int64) Request {
	lookup := &sheets.DeveloperMetadataLookup{MetadataKey: serialKey + sync}
	return encode(sheets.Request{UpdateDeveloperMetadata: &sheets.UpdateDeveloperMetadataRequest{
		DataFilters:       []*sheets.DataFilter{{DeveloperMetadataLookup: lookup}},
		DeveloperMetadata: &sheets.DeveloperMetadata{MetadataValue: serialValue(home, serial)},
		Fields:            "metadataValue",
	}})
}

// DeleteSerial returns the requests that remove a sync's number, if there is one.
func DeleteSerial(sync string) []Request { return DeleteAnyMetadata(serialKey+sync, "") }
