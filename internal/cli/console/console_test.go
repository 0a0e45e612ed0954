package console

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clean("a\tb\r\nc é 👩\u200d🔬"), "a\tb\nc é 👩\u200d🔬"},
		{Clean("\x1b[2J\a\rx\u009b\u202e\xff"), `\x1b[2J\x07\rx\u009b\u202e\xff`},
		{Reveal("rm\u200b\u00a0x\U000e0041"), `rm\u200b\u00a0x\U000e0041`},
		{OneLine(" a\n\tb\x1b "), `a b\x1b`},
		{Clip("abcd", 4), "abcd"},
		{Clip("abcde", 4), "abc…"},
		{Clip("日本語", 4), "日…"},
		{Quote("fix-1"), "fix-1"},
		{Quote(""), "''"},
		{Quote("it's $x"), `'it'\''s $x'`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzTerminalGetsNoControl(f *testing.F) {
	f.Add("\x1b]0;title\a", 1)
	f.Add("a\r\nb", 2)
	f.Add("\u009b31m", 1)
	f.Fuzz(func(t *testing.T, text string, cut int) {
		var screen strings.Builder
		c := New(Device{Writer: &screen, Terminal: true}, Device{Writer: &screen}, true)
		cut = min(max(cut, 0), len(text))
		_, _ = c.Out.Data(text[:cut]), c.Out.Data(text[cut:])
		c.Err.Line(Red(text))
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if got := screen.String(); !utf8.ValidString(got) || strings.ContainsFunc(got, control) {
			t.Errorf("%q reached the terminal as %q", text, got)
		}
	})
}

func TestJoinedStreamsKeepOrderAndLines(t *testing.T) {
	var screen strings.Builder
	d := Device{Writer: &screen, Terminal: true, Color: true, Width: 30}
	c := New(d, d, false)
	c.Out.Gap()
	c.Out.Print(Plain("half a line"))
	c.Err.Line(Red("note"))
	c.Err.Gap()
	c.Err.Gap()
	c.Err.Table([]string{"A", "B"}, [][]Span{{Plain("日本"), Plain(strings.Repeat("x", 40))}})
	want := "half a line\n\x1b[31mnote\x1b[0m\n\n\x1b[2mA\x1b[0m     \x1b[2mB\x1b[0m\n日本  " + strings.Repeat("x", 23) + "…\n"
	if got := screen.String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
