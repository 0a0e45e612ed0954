package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/google/go-cmp/cmp"
)

// at returns an editor whose cursor is where text has a bar.
func at(text string) *Editor {
	before, after, _ := strings.Cut(text, "|")
	return &Editor{before: before, after: after}
}

func TestKeys(t *testing.T) {
	ctrl := func(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Mod: tea.ModCtrl} }
	alt := func(r rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: r, Mod: tea.ModAlt} }
	type keys = []tea.KeyPressMsg
	for _, c := range []struct {
		from string
		keys keys
		want string
	}{
		{"a👩‍👩‍👧|b", keys{{Code: tea.KeyBackspace}}, "a|b"},
		{"|e\u0301x", keys{{Code: tea.KeyRight}, {Code: 'z', Text: "z"}}, "e\u0301z|x"},
		{"a\n|b", keys{{Code: tea.KeyBackspace}}, "a|b"},
		{"|", keys{{Code: tea.KeyBackspace}, {Code: tea.KeyDelete}, ctrl('w'), ctrl('k'), ctrl('u')}, "|"},
		{"go a/b.go |", keys{ctrl('w')}, "go |"},
		{"go a/b.go|", keys{alt(tea.KeyBackspace), alt('b')}, "go a/|b."},
		{"a\nb c|d\ne", keys{ctrl('u'), ctrl('e'), ctrl('y')}, "a\ndb c|\ne"},
		{"a|b\nc", keys{ctrl('k'), ctrl('k')}, "a|c"},
	} {
		e := at(c.from)
		for _, key := range c.keys {
			e.Press(key)
		}
		if got := e.before + "|" + e.after; got != c.want {
			t.Errorf("%q after %v: got %q, want %q", c.from, c.keys, got, c.want)
		}
	}
}

func TestClimbGoesByRowsAndColumns(t *testing.T) {
	e := at("語語語\none two thr|ee")
	for _, want := range []string{"語語語\none| two three", "語|語語\none two three"} {
		if moved := e.Climb(-1, 8); !moved || e.before+"|"+e.after != want {
			t.Errorf("got %q, want %q", e.before+"|"+e.after, want)
		}
	}
	if e.Climb(-1, 8) {
		t.Error("climbed above the first row")
	}
}

func TestViewIsAroundTheCursor(t *testing.T) {
	got := at("1\n2\n3\n4\n5\nsi|x\n7\n8\n9\n10\n11").View(20, 3)
	if want := (View{Rows: []string{"5", "six", "7"}, Row: 1, Byte: 2, Above: 4, Below: 4}); !cmp.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHistoryIsPrivateAndBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	h, err := OpenHistory(path)
	var want []string
	for i := 0; i <= 2*historyEntries && err == nil; i++ {
		want = append(want, "two\nlines "+strconv.Itoa(i))
		err = h.Add(want[i])
	}
	for range 2 { // the first trims the file
		if err == nil {
			h, err = OpenHistory(path)
		}
		if err != nil || !slices.Equal(h.Entries(), want[len(want)-historyEntries:]) {
			t.Fatalf("got %d entries and the error %v", len(h.Entries()), err)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Size() > 20*historyEntries || os.PathSeparator == '/' && info.Mode().Perm() != 0o600 {
		t.Errorf("got the file %+v and the error %v", info, err)
	}

	e := at("draft|")
	h.Step(e, -1)
	if h.Step(e, 1); e.Text() != "draft" {
		t.Errorf("got %q, want the draft back", e.Text())
	}
}
