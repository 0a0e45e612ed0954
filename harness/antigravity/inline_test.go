package antigravity

import (
	"strings"
	"testing"
)

func TestInlinePromptFitsTheCommandLine(t *testing.T) {
	for _, test := range []struct {
		goos, prompt string
		fits         bool
	}{
		{"windows", strings.Repeat("a", 20_000), true},
		{"windows", strings.Repeat(`"`, 20_000), false}, // each is escaped
		{"linux", strings.Repeat(`"`, 100_000), true},
		{"linux", "a\x00b", false},
	} {
		if _, err := inline(test.prompt, test.goos); (err == nil) != test.fits {
			t.Errorf("%s, %.5q of %d bytes: got %v", test.goos, test.prompt, len(test.prompt), err)
		}
	}
}
