package syncconfig

import (
	"strings"
	"testing"
)

func TestRecords(t *testing.T) {
	config := func(first, second string) string {
		return save(t, t.TempDir(), "sync.yaml", "syncs:\n"+
			"  - {spreadsheet: abc, tab: A, mysql: {dsn: '${MYSQL_DSN}'"+first+"}}\n"+
			"  - {spreadsheet: abc, tab: B, mysql: {dsn: '${MYSQL_DSN}'"+second+"}}\n")
	}
	for records, want := range map[string]string{"": "", ", records: meta": "meta", ", records: shop": ""} {
		for _, s := range mustLoad(t, config(records, records)).Syncs {
			if got := s.Database.Traits().RecordsIn; got != want {
				t.Errorf("with %q, tab %s has its records in %q", records, s.Tab, got)
			}
		}
	}
	for _, test := range []struct{ first, second, want string }{
		{", records: meta", "", ":3: mysql has the same dsn as the one on line 2"},
		{"", ", records: meta", ":3: mysql has the same dsn as the one on line 2"},
		{", records: " + strings.Repeat("x", 65), "", ":2: records must be the name of a database"},
		{", records: [a]", "", ":2: records must be"},
	} {
		if _, err := Load(config(test.first, test.second), lookUp); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v gives %v", test, err)
		}
	}
}
