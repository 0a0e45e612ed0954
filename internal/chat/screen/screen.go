// Package screen keeps a small live area below a terminal's scrollback.
//
// It stands in for Bubble Tea's renderer, which loses lines that are printed
// more than a window at a time, and leaves copies of the live area behind when a
// terminal rewraps it. Two rules avoid that here. Live rows are drawn with
// wrapping off, so each is one row whatever the terminal makes of its width. And
// while output is arriving the cursor rests at the top of the live area, where
// it stays through any resize.
package screen

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
)

// eraseDown clears from the start of the cursor's row. It steps aside first,
// since tmux takes an erasure from the top left corner for a page to be kept.
const eraseDown = "\r" + ansi.EraseEntireLine + ansi.CUF1 + ansi.EraseScreenBelow + "\r"

// dragging is how long after a resize another is expected, which may come before it is reported.
const dragging = time.Second

// A Frame is what the live area shows.
type Frame struct {
	Lines []layout.Line
	// Cursor is nil if there is none.
	Cursor *Cursor
	// Moving is set while output may arrive. The cursor is then only painted.
	Moving bool
}

// A Cursor is before a span of a line.
type Cursor struct{ Line, Span int }

// A Screen is a terminal. It is not safe for concurrent use.
type Screen struct {
	in, out *os.File
	color   bool
	// cooked is the state to go back to, while the terminal is taken.
	cooked *term.State

	columns, height int
	resized         time.Time
	// rows are those last drawn, and at is where the terminal's cursor was left.
	rows []string
	at   point
}

type point struct {
	x, y  int
	shown bool
}

// New returns the screen of a terminal, which is yet to be taken.
func New(in, out *os.File, color bool) *Screen { return &Screen{in: in, out: out, color: color} }

// Take has keys and pastes reported as they come. It asks the terminal nothing.
func (s *Screen) Take() (err error) {
	if s.Taken() {
		return nil
	}
	if s.cooked, err = term.MakeRaw(int(s.in.Fd())); err != nil {
		return err
	}
	enableSequences(s.out)
	_, err = s.out.WriteString(ansi.SetModeBracketedPaste + ansi.SetModifyOtherKeys2 + ansi.PushKittyKeyboard(ansi.KittyDisambiguateEscapeCodes))
	return err
}

// Taken reports whether the screen may be drawn on.
func (s *Screen) Taken() bool { return s.cooked != nil }

// Release erases the live area, and leaves the terminal as it was found.
func (s *Screen) Release() {
	if !s.Taken() {
		return
	}
	_ = s.Draw("", Frame{}) // a terminal that has gone needs no restoring
	_, _ = s.out.WriteString(ansi.PopKittyKeyboard(1) + ansi.ResetModifyOtherKeys + ansi.ResetModeBracketedPaste + ansi.ShowCursor)
	_ = term.Restore(int(s.in.Fd()), s.cooked)
	s.cooked = nil
}

// Size returns the terminal's, as it is now.
func (s *Screen) Size() (columns, rows int) {
	columns, rows, err := term.GetSize(int(s.out.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return 80, 24
	}
	return columns, rows
}

// Clear scrolls all that is finished out of the window.
func (s *Screen) Clear() error {
	if err := s.Draw("", Frame{}); err != nil {
		return err
	}
	_, err := s.out.WriteString(strings.Repeat("\n", s.height-1) + ansi.CursorHomePosition)
	return err
}

// Draw adds whole lines to the scrollback, and shows a frame below them.
func (s *Screen) Draw(finished string, f Frame) error {
	columns, height := s.Size()
	resized := s.columns > 0 && (columns != s.columns || height != s.height)
	if resized {
		s.resized = time.Now()
	}
	f.Moving = f.Moving || time.Since(s.resized) < dragging
	rows, at := s.paint(f, columns, height)
	afresh := finished != "" || resized || len(rows) != len(s.rows)
	if !afresh && at == s.at && slices.Equal(rows, s.rows) {
		return nil
	}
	var out strings.Builder
	out.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor + up(s.rowsAbove(columns)) + "\r")
	if afresh {
		out.WriteString(eraseDown + strings.ReplaceAll(finished, "\n", "\r\n"))
	}
	out.WriteString(ansi.ResetModeAutoWrap)
	for i, row := range rows {
		if i > 0 {
			out.WriteString("\r\n")
		}
		if afresh || row != s.rows[i] {
			out.WriteString(ansi.EraseEntireLine + row)
		}
	}
	out.WriteString(ansi.SetModeAutoWrap + up(len(rows)-1-at.y) + fmt.Sprintf("\x1b[%dG", at.x+1))
	if at.shown {
		out.WriteString(ansi.ShowCursor)
	}
	s.columns, s.height, s.rows, s.at = columns, height, rows, at
	_, err := s.out.WriteString(out.String() + ansi.ResetModeSynchronizedOutput)
	return err
}

// paint returns as many of a frame's last lines as fit, and where the cursor rests.
func (s *Screen) paint(f Frame, columns, height int) (rows []string, at point) {
	for i := max(0, len(f.Lines)-max(height-1, 1)); i < len(f.Lines); i++ {
		line := layout.Fit(f.Lines[i], columns)
		if f.Cursor == nil || f.Cursor.Line != i || f.Cursor.Span > len(line) {
			rows = append(rows, console.Paint(s.color, line...))
			continue
		}
		before, after := line[:f.Cursor.Span], line[f.Cursor.Span:]
		if !f.Moving {
			at = point{layout.Width(console.Text(before...)), len(rows), true}
			rows = append(rows, console.Paint(s.color, line...))
			continue
		}
		under := " "
		if len(after) > 0 && after[0].Text != "" {
			under, _ = layout.Next(after[0].Text)
			after[0].Text = after[0].Text[len(under):]
		}
		rows = append(rows, console.Paint(s.color, before...)+"\x1b[7m"+under+"\x1b[27m"+console.Paint(s.color, after...))
	}
	return rows, at
}

// rowsAbove counts those of the live area that are above the cursor, now that
// the terminal is that wide. Nearly all rewrap when they narrow.
func (s *Screen) rowsAbove(columns int) (n int) {
	if columns >= s.columns || !s.at.shown || os.Getenv("XTERM_VERSION") != "" && os.Getenv("TMUX") == "" {
		return s.at.y
	}
	for _, row := range s.rows[:s.at.y] {
		n += 1 + max(ansi.StringWidth(row)-1, 0)/columns
	}
	return n + min(s.at.x, ansi.StringWidth(s.rows[s.at.y])-1)/columns
}

func up(rows int) string {
	if rows <= 0 {
		return ""
	}
	return ansi.CursorUp(rows)
}
