package transcript_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/transcript"
)

func TestReadSkipsWhatIsBrokenAndSaysSo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	var got []string
	var notices []event.Data
	long := strings.Repeat("x", 200_000)
	read := func() error {
		f, err := transcript.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		defer f.Report(func(e event.Event) { notices = append(notices, e.Data) })
		return transcript.Rows(t.Context(), f, func(row *string) bool {
			got = append(got, *row)
			return true
		})
	}
	if err := read(); !errors.Is(err, driver.ErrSessionGone) {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(path, []byte("\ufeff\"a\"\r\n \r\n\""+long+"\"\n1\n\"b\u2028c\"\n\"cut"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := read(); err != nil || !slices.Equal(got, []string{"a", long, "b\u2028c"}) {
		t.Errorf("got %.20q and %v", got, err)
	}
	if len(notices) != 1 || !strings.Contains(notices[0].(event.Notice).Text, "Skipped 2 ") {
		t.Errorf("got the notices %v, want one of two lines", notices)
	}
}

func TestTitle(t *testing.T) {
	for prompt, want := range map[string]string{
		"one \r\ntwo": "one",
		"<reins-tools>a\nb</reins-tools>\n\nmine": "mine",
		strings.Repeat("€", 100):                  strings.Repeat("€", 80),
	} {
		if got := transcript.Title(prompt); got != want {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}
