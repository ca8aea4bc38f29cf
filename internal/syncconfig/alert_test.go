package syncconfig

import (
	"slices"
	"strings"
	"testing"
)

func TestAlertURL(t *testing.T) {
	config := func(address string) string {
		return save(t, t.TempDir(), "sync.yaml", minimal+"alert_url: "+address+"\n")
	}
	const address = "https://chat.test/hooks/hunter2?key=a&token=b"
	if secrets := mustLoad(t, config(address)).Secrets(); !slices.Contains(secrets, address) {
		t.Errorf("the secrets are %q", secrets)
	}
	for _, bad := range []string{"chat.test/hunter2", "ftp://chat.test/hunter2", "https:///hunter2", "https://chat.test/%hunter2", "[hunter2]", "$ALERT_URL"} {
		_, err := Load(config(bad), lookUp)
		if err == nil || !strings.Contains(err.Error(), ":4: alert_url ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", bad, err)
		}
	}
}
