package proc

import (
	"slices"
	"testing"
)

func TestEnviron(t *testing.T) {
	base := []string{"A=1", "CLAUDECODE=1", "REINS_TOKEN=secret", "KEY=stray", "B=x=y", "A=2", "GEMINI_CLI=1", "GEMINI_CLI_HOME=h"}
	got := Environ(base, []string{"KEY", "C=1", "EMPTY="}, []string{"C=2", "GEMINI_CLI=asked for"})
	want := []string{"B=x=y", "A=2", "GEMINI_CLI_HOME=h", "EMPTY=", "C=2", "GEMINI_CLI=asked for"}
	if !slices.Equal(got, want) {
		t.Errorf("Environ() = %q, want %q", got, want)
	}
}

func TestFingerprint(t *testing.T) {
	base := Fingerprint([]string{"PATH=/bin", "KEY=1", "PWD=/a"})
	for _, c := range []struct {
		env  []string
		same bool
	}{
		{[]string{"KEY=0", "KEY=1", "PATH=/bin"}, true},
		{[]string{"PATH=/bin", "KEY=1", "PWD=/b", "_=x", "SHLVL=3", "TMUX_PANE=%1", "CLAUDECODE=1"}, true},
		{[]string{"PATH=/bin", "KEY=2"}, false},
		{[]string{"PATH=/bin"}, false},
		{[]string{"PATH=/bin", "KEY=1", "SSH_AUTH_SOCK=/s"}, false},
		{[]string{"KEY=1PATH=/bin"}, false},
	} {
		if got := Fingerprint(c.env) == base; got != c.same {
			t.Errorf("%q is the same = %v, want %v", c.env, got, c.same)
		}
	}
}
