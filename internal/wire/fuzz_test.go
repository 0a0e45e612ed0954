package wire

import (
	"io"
	"slices"
	"strings"
	"testing"
)

// A chopper ends each read after the next of its sizes, over and over.
type chopper struct {
	io.Reader
	sizes []byte
	reads int
}

func (c *chopper) Read(p []byte) (int, error) {
	if c.reads++; len(c.sizes) > 0 {
		p = p[:min(len(p), 1+int(c.sizes[c.reads%len(c.sizes)]))]
	}
	return c.Reader.Read(p)
}

// FuzzLinesDoNotDependOnReads has each "~" stand for nearly a whole buffer.
func FuzzLinesDoNotDependOnReads(f *testing.F) {
	const limit = 150 << 10
	f.Add("Welcome!\r\n\n{\"text\":\"a\u2028b\"}\n{\"cut", []byte{0})
	f.Add("~1234567\r\n~~\n\r\r\na\rb\n~~~\nlost", []byte{255, 100})
	f.Fuzz(func(t *testing.T, text string, sizes []byte) {
		text = strings.Replace(text, "~", strings.Repeat("x", 64<<10-8), 6)
		var want, got []string
		for line := range strings.Lines(text) {
			if len(line) > limit+len("\r\n") {
				want = append(want, "\n")
				break
			}
			if line = strings.TrimRight(line, "\r\n"); line != "" {
				want = append(want, line)
			}
		}
		for line, err := range lines(&chopper{Reader: strings.NewReader(text), sizes: sizes}, limit) {
			if err != nil {
				line = []byte("\n") // which no line is
			}
			got = append(got, string(line))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %.20q, want %.20q", got, want)
		}
	})
}

func FuzzTextIsSentOnOneLine(f *testing.F) {
	f.Add("a\r\nb\u2028c\u2029\x00\xff\"")
	f.Fuzz(func(t *testing.T, text string) {
		var back string
		line, err := Marshal(text)
		if err != nil || strings.ContainsAny(string(line), "\r\n\u2028\u2029") || Unmarshal(line, &back) != nil || back != string([]rune(text)) {
			t.Errorf("%q was sent as %q and read as %q (%v)", text, line, back, err)
		}
	})
}
