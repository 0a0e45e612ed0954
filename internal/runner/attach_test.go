package runner

import (
	"strings"
	"testing"
)

func TestAnyNameMakesAFile(t *testing.T) {
	for given, want := range map[string]string{
		"../a b.png": "a b.png", "": "attachment", ".\x00.": "attachment", "a\x00b": "ab",
		strings.Repeat("語", 100) + ".png": strings.Repeat("語", 83) + ".png",
	} {
		if got := Describe(given, "", nil).Name; got != want {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
}
