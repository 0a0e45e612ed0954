package noproxy

import (
	"strings"
	"testing"

	"github.com/reins/reins/driver"
)

func TestEnv(t *testing.T) {
	if got := Env(driver.Harness{Env: []string{"A=b"}}, "me"); got != nil {
		t.Errorf("with no proxy: got %s", got)
	}
	for env, want := range map[string]string{
		"A=b":                   "NO_PROXY=me no_proxy=me",
		"no_proxy=a":            "NO_PROXY=a,me no_proxy=a,me",
		"NO_PROXY=a no_proxy=b": "NO_PROXY=a,me no_proxy=b,me",
		"NO_PROXY=me,a":         "NO_PROXY=me,a no_proxy=me,a",
		"NO_PROXY=*":            "NO_PROXY=* no_proxy=*",
	} {
		if got := strings.Join(Env(driver.Harness{Env: strings.Fields(env + " https_proxy=p")}, "me"), " "); got != want {
			t.Errorf("after %s: got %s, want %s", env, got, want)
		}
	}
}
