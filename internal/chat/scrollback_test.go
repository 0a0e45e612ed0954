//go:build unix

package chat_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// numbered requires the lines that match to count from 1 to n.
func numbered(t *testing.T, text, pattern string, n int) {
	t.Helper()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	for i, match := range found {
		if match[1] != strconv.Itoa(i+1) {
			t.Fatalf("got %q in place %d", match[0], i+1)
		}
	}
	equal(t, len(found), n)
}

func TestAFloodReachesTheScrollbackOnce(t *testing.T) {
	tty := newUser(t).chat("flood 20000")
	tty.shows("✓ Done in", idle)
	all := tty.all()
	numbered(t, all, `(?m)^(\d+) x+ *$`, 20000)
	counts(t, all, 1, "❯", "› flood 20000", "load · ask · agent")
	counts(t, all, 0, "Esc stops")
}

func TestResizingInMidStreamLosesAndDoublesNothing(t *testing.T) {
	tty := newUser(t).chat("pace 400 5")
	draft := "a draft that is wider than the narrow window will be"
	tty.write(draft)
	sizes := [][2]int{{30, 24}, {120, 40}, {45, 10}, {80, 24}}
	tty.await("the end", func() bool {
		sizes = append(sizes[1:], sizes[0])
		tty.resize(sizes[0][0], sizes[0][1])
		return strings.Contains(tty.window(), "✓ Done in")
	})
	tty.resize(80, 24)
	tty.shows("❯ " + draft + "\n" + strings.Repeat("─", 80))
	all := tty.all()
	numbered(t, all, `(?m)^(\d+) \d{19} *$`, 400)
	counts(t, all, 0, "Esc stops")
}

func TestNarrowingRewrapsTheDraft(t *testing.T) {
	tty := newUser(t).chat("echo above")
	tty.finishes(1)
	tty.write("one two three four five six seven eight nine ten eleven twelve")
	tty.shows("twelve")
	tty.resize(24, 24)
	tty.shows("❯ one two three four\n  five six", "load · ask · agent")
	counts(t, tty.all(), 1, "❯", "twelve", "✓ Done in")
}

func TestLongAndWideLinesAreWhole(t *testing.T) {
	var text strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&text, "w%d;語語語 ", i+1)
	}
	text.WriteString(strings.Repeat("é", 5000))
	u := newUser(t)
	tty := u.chat("-s", "a")
	tty.paste("echo " + text.String())
	tty.shows("more lines")
	tty.press("Enter")
	tty.finishes(1)
	all := tty.all()
	counts(t, all, 2*4500, "語") // the prompt and the answer
	counts(t, all, 2*5000, "é")
	numbered(t, all[strings.LastIndex(all, "w1;"):], `w(\d+);`, 1500)
}

func TestNoColorKeepsMarkdownsMarks(t *testing.T) {
	u := newUser(t)
	styled := u.chat("echo a **bold** word")
	styled.shows("\na bold word", idle)
	counts(t, styled.tmux("capture-pane", "-p", "-e"), 1, "a \x1b[1mbold")
	u.Setenv("NO_COLOR=1")
	plain := u.chat("echo a **bold** word")
	plain.shows("\na **bold** word", idle)
	counts(t, plain.tmux("capture-pane", "-p", "-e"), 0, "\x1b")
}
