package secret

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestOnlyItsKeyOpensAValue(t *testing.T) {
	key, other := KeyIn(t.TempDir()), KeyIn(t.TempDir())
	sealed := make([]string, 8)
	var firstUsers sync.WaitGroup
	for i := range sealed {
		firstUsers.Go(func() { sealed[i], _ = key.Seal("hunter2") })
	}
	firstUsers.Wait()
	if _, err := other.Seal(""); err != nil {
		t.Fatal(err)
	}
	for _, text := range sealed {
		cut := text[:len(text)-4]
		if strings.Contains(text, "hunter2") || key.Open(text) != "hunter2" || other.Open(text) != text || key.Open(cut) != cut {
			t.Errorf("%q opens as %q, and with another key as %q", text, key.Open(text), other.Open(text))
		}
	}
	if info, err := os.Stat(string(key)); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the key's file is %v (%v)", info, err)
	}

	text, _ := os.ReadFile(string(key))
	if err := os.WriteFile(string(other), []byte("\ufeff"+strings.ReplaceAll(string(text), "\n", "\r\n\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := other.Open(sealed[0]); got != "hunter2" {
		t.Errorf("a copy of the key gave %q", got)
	}
}
