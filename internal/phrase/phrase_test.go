package phrase

import "testing"

func TestClipKeepsWholeCharacters(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clip("añb", 4), "añb"}, {Clip("añb", 3), "añ…"}, {Clip("añb", 2), "a…"},
		{ClipRunes("añb", 3), "añb"}, {ClipRunes("añb", 2), "añ…"}, {ClipRunes("", 0), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{"cluade": "claude", "CODEX": "codex", "claude-code": "claude", "gem": "gemini", "aider": "", "": ""} {
		if got := Nearest(word, []string{"claude", "codex", "gemini"}); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
